"""Dates and amounts in formats that write them as the user's own computer does."""

import re
from collections.abc import Mapping
from datetime import date

from ledgertrace.books.structured.fields import DamageError, DateOrderError, amount
from ledgertrace.books.tables.dates import PLACEHOLDER, likely_orders, possible_dates


def local_dates(lines: Mapping[str, int], chosen: str | None) -> tuple[dict[str, date], str | None]:
    """Read dates, each given with a line where it stands, in the one order that fits them all."""
    found = {text: possible_dates(_plain(text)) for text in lines}
    if not found:
        return {}, None
    orders = [chosen] if chosen else likely_orders(found, periods=False)[0]
    for text, days in found.items():
        if days.get(orders[0], PLACEHOLDER) == PLACEHOLDER:
            kind = f"{orders[0]} date, as the others are" if days.keys() - {orders[0]} else "date"
            raise DamageError(lines[text], f"{text[:40]!r} is not a {kind}" if text else "a date is missing")
    if len(orders) > 1:
        raise DateOrderError(orders)
    is_ambiguous = chosen or any(len(set(days.values())) > 1 or len(days) < 3 for days in found.values())
    return {text: days[orders[0]] for text, days in found.items()}, orders[0] if is_ambiguous else None


def _plain(text: str) -> str:
    """Quicken pads with spaces, and writes 2004 as `' 4`."""
    text = re.sub(r"' ?(\d\d?)$", lambda year: f"/{2000 + int(year[1])}", text).replace("'", "/")
    return re.sub(r"(?<=[./-]) +", "", text)


def local_amounts(lines: Mapping[str, int], chosen: str | None) -> dict[str, int]:
    """Read amounts, each given with a line where it stands, with the one decimal mark that fits them all."""
    has_comma = chosen == "decimal-comma" if chosen else any(re.search(r",\d\d?$", text) for text in lines)
    point, group = ",." if has_comma else ".,"
    grouped = re.compile(rf"[+-]?(?:\d{{1,3}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}|\d*)(?:\{point}\d*)?")
    values = {}
    for text, line in lines.items():
        bare = re.sub(r"^\((.*)\)$", r"-\1", re.sub(r"[\s$£€']", "", text))
        if not grouped.fullmatch(bare):
            raise DamageError(line, f"{text[:40]!r} is not an amount")
        values[text] = amount(bare.replace(group, "").replace(point, "."), line)
    return values
