"""Dates as people and systems spell them, and the choice between day-first and month-first."""

import calendar
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

from ledgertrace.books.tables.words import fold

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day-first", "month-first", "year-first")
TIME = r"(?:[T_]|,?\s+)\d{1,2}:\d\d.*$"
SERIAL = r"(\d{5})(?:\.\d+)?"

# What systems write for "no date": zeros, the start of a calendar (1753, 1899, 1900), or 9999.
PLACEHOLDER = date.min
FIRST_YEAR, LAST_YEAR = 1902, 2199
# Two-digit years run from 1969 to 2068, as in POSIX.
CENTURY_PIVOT = 69
# Spreadsheets count days from here. Counts are accepted for the years 1954 to 2064.
SERIAL_START, SERIALS = date(1899, 12, 30), range(20_000, 60_000)

_MONTHS = [
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz maerz mrz mars marzo maart mrt marco marts",
    "april avril abril aprile",
    "may mai mayo maggio mei maio maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro desember",
]
_MONTH = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in (3, 4, len(name))
}
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:de|of)\b")
# Business Central's mark for a closing date, the zone of an OFX time stamp, and the time of a Db2 one.
_MARKS = re.compile(r"^C(?=\d\d?[./-]\d)|(?<=\d{14})(\.\d+)?\[.*\]$|(?<=\d{4}-\d\d-\d\d)-\d\d\.\d\d\.[\d.]+$")
_DIGIT = re.compile(r"\d")
_WORD = r"[^\W\d]{3,10}\.?"
_IN_TEXT = (
    rf"\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}}|\d\d?(?:st|nd|rd|th|\.)?[ -]{_WORD},?[ -]\d{{2,4}}|"
    rf"{_WORD} \d\d?,? \d{{2,4}}",
    rf"{_WORD}[ -]\d{{4}}|{_WORD}[ -]\d\d|\d{{4}}-\d\d|\d\d?/\d{{4}}|Q[1-4] \d{{4}}",
)
_QUARTER = re.compile(
    r"(?:fy)?(\d{4}|\d\d(?=\W*q))?\W*(?:(?:q|t|qtr|quarter) ?([1-4])|([1-4])q)\W*(?:fy)?(\d{4}|\d\d)?"
)

DatesByOrder = Mapping[str, date]


@lru_cache(maxsize=2**16)
def possible_dates(cell: str, periods: bool = False) -> DatesByOrder:
    """Give the date that a cell means under each order that can read it.

    With `periods`, a month, quarter or year is read too, as its last day.
    """
    if len(cell) > 50 or not _DIGIT.search(cell):
        return {}
    text = _FILLER.sub("", fold(re.sub(TIME, "", _MARKS.sub("", cell.strip())))).strip(" ,'")
    if periods and (end := _period_end(text)):
        return dict.fromkeys(ORDERS, end)
    if re.fullmatch(r"0+([./-]0+){0,2}", text):
        return dict.fromkeys(ORDERS, PLACEHOLDER) if len(text) > 5 else {}
    if found := re.fullmatch(SERIAL, text, re.ASCII):
        serial = int(found[1])
        return dict.fromkeys(ORDERS, SERIAL_START + timedelta(serial)) if serial in SERIALS else {}
    if found := re.fullmatch(r"(\d{6}|\d{8})(?:\.0|(?<=\d{8})\d{6})?", text, re.ASCII):
        return _read_digits_only(found[1])
    if re.fullmatch(r"\d{1,4}([./-] ?| )\d{1,2}\1\d{1,4}\.?(?:z|[+-]\d\d:\d\d)?", text, re.ASCII):
        first, second, third, *_ = re.findall(r"\d+", text)
        return _read_with_separators(first, second, third, with_dashes="-" in text[:5])
    return _read_with_month_name(text)


def find_date(text: str, *, years: bool = False) -> str | None:
    """Give the last day that a title or a header names or, failing that, the last month or quarter."""
    for pattern in (*_IN_TEXT, *[r"(?:19|20)\d\d"] * years):
        candidates = re.findall(rf"\b(?=({pattern})\b)", text[:200])
        if found := [each for each in candidates if possible_dates(each, True)]:
            return str(found[-1])
    return None


def _read_digits_only(digits: str) -> DatesByOrder:
    size = len(digits) - 4
    found = _valid({YEAR_FIRST: _date(digits[:size], digits[size:-2], digits[-2:])})
    if size == 4 and found and (found[YEAR_FIRST] != PLACEHOLDER or digits[:2] in ("18", "19", "99", "00")):
        return dict.fromkeys(ORDERS, found[YEAR_FIRST])
    others = _year_last(digits[:2], digits[2:4], digits[4:])
    return (
        found | others if size == 2 else {order: day for order, day in others.items() if day != PLACEHOLDER}
    )


def _read_with_separators(first: str, second: str, third: str, with_dashes: bool) -> DatesByOrder:
    year_first = _date(first, second, third) if len(third) < 3 else None
    if len(first) == 4:
        return _valid(dict.fromkeys(ORDERS, year_first))
    found = _year_last(first, second, third)
    # 24/01/31 is rarely meant year-first, and 24-01-31 often is.
    return found | _valid({YEAR_FIRST: year_first}) if with_dashes or not found else found


def _year_last(first: str, second: str, year: str) -> dict[str, date]:
    return _valid({DAY_FIRST: _date(year, second, first), MONTH_FIRST: _date(year, first, second)})


def _read_with_month_name(text: str) -> DatesByOrder:
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"[0-9]+", text)
    if len(words) != 1 or words[0] not in _MONTH or len(numbers) != 2:
        return {}
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _valid(dict.fromkeys(ORDERS, _date(year, str(_MONTH[words[0]]), day)))


def month_number(word: str) -> int | None:
    """Give the number of the month that a word names."""
    return _MONTH.get(fold(word).rstrip("."))


def _valid(found: Mapping[str, date | None]) -> dict[str, date]:
    return {order: day for order, day in found.items() if day}


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    full = int(year) + (0 if len(year) == 4 else 1900 if int(year) >= CENTURY_PIVOT else 2000)
    try:
        found = date(full, int(month), int(day))
    except ValueError:
        return None
    if FIRST_YEAR <= full <= LAST_YEAR:
        return found
    return PLACEHOLDER if full in (1, 1753, 1800, 1899, 1900, 1901, 2999, 4712, 9999) else None


def _period_end(text: str) -> date | None:
    year, month = "", 0
    if found := _QUARTER.fullmatch(text):
        year, month = found[1] or found[4] or "", 3 * int(found[2] or found[3])
    elif found := re.fullmatch(r"(?:fy ?)?((?:19|20)\d\d)(?:(?:[-/. ]?[mp]|[-/. ]|(?=\d\d$))(\d\d?))?", text):
        year, month = found[1], int(found[2] or 12)
    elif found := re.fullmatch(r"(\d\d?)[-/.]((?:19|20)\d\d)", text):
        year, month = found[2], int(found[1])
    elif found := re.fullmatch(r"(\d{4})?\W*([a-z]+)\W*(\d{4}|\d\d)?", text):
        year, month = found[1] or found[3] or "", _MONTH.get(found[2], 0)
    first = _date(year, str(month), "1")
    return first and first.replace(day=calendar.monthrange(first.year, first.month)[1])


def likely_orders(found: Mapping[str, DatesByOrder], periods: bool) -> tuple[list[str], str | None]:
    """Give the orders that the dates leave open, with the reason if anything but the calendar ruled one out.

    Orders that give the same dates count as one.
    """
    counts = {order: sum(order in days for days in found.values()) for order in reversed(ORDERS)}
    by_dates: dict[tuple[date | None, ...], str] = {}
    for order in (YEAR_FIRST, DAY_FIRST, MONTH_FIRST):
        if counts[order] == max(counts.values()):
            by_dates.setdefault(tuple(days.get(order) for days in found.values()), order)
    options = {order: {day for day in days if day and day != PLACEHOLDER} for days, order in by_dates.items()}
    if len(options) == 1:
        return list(options), None
    if periods and len(monthly := [order for order, days in options.items() if _is_monthly(days)]) == 1:
        return monthly, "only that order gives evenly spaced months"
    years = {order: len({day.year for day in days}) for order, days in options.items()}
    orders = [order for order in options if years[order] == min(years.values())]
    if len(orders) == 1:
        return orders, "the other order would scatter them over more years"
    if DAY_FIRST in orders and all(
        "." in text[:3] for text, days in found.items() if len(set(days.values())) > 1
    ):
        return [DAY_FIRST], "dates with dots are written that way"
    return orders, None


def _is_monthly(days: Iterable[date]) -> bool:
    months = sorted(day.year * 12 + day.month for day in days)
    steps = {later - earlier for earlier, later in pairwise(months)}
    return len(months) > 3 and len(steps) == 1 and steps != {0}
