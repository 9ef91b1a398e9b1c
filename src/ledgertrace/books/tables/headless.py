"""Statements and series that were saved with no header: their columns are named by what they hold."""

import re
from collections import Counter
from itertools import count, permutations

import polars as pl

from ledgertrace.books.tables.cells import CellType, content_of, main_content
from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.grids.grid import Row
from ledgertrace.books.tables.numbers import read_numbers

# A statement has a description, and perhaps a type and a name. A table with more text is some other book.
MOST_TEXTS = 3
# What the `csv` command of Ledger writes.
_LEDGER = ("date", "code", "description", "account", "commodity", "amount", "cleared", "note")


def first_record(top: list[Row]) -> int | None:
    """Give the index of the first record if every row has a date, or is a total, so that none is a header."""
    places: dict[int, int] = {}
    for index, row in enumerate(top):
        place = next((i for i, cell in enumerate(row.cells) if _is_date(cell, i)), None)
        if place is not None and len(row.cells) > 1:
            places[index] = place
        elif sum(map(bool, row.cells)) > 1 and not (places and any(map(_is_money, row.cells))):
            return None
    if len(places) < max(2, sum(any(row.cells) for row in top) / 2):
        return None
    usual = Counter(places.values()).most_common(1)[0][0]
    return next(index for index, place in places.items() if place == usual)


def _is_date(cell: str, place: int) -> bool:
    """Tell a day or, in the first column, a month or a quarter."""
    if content_of(cell) is CellType.NUMBER:
        return bool(re.fullmatch(r"(19|20)\d{6}", cell) and possible_dates(cell))
    return bool(possible_dates(cell, periods=not place))


def _is_money(cell: str) -> bool:
    return content_of(cell) is CellType.NUMBER and bool(re.search(r"^-|\d[.,]\d\d?\D*$", cell))


def name_columns(records: list[Row]) -> list[str]:
    """Name the date, the description and the money. Money that is in doubt is left unnamed."""
    width = Counter(len(row.cells) for row in records if len(row.cells) > 1).most_common(1)[0][0]
    rows = [
        row.cells for row in records if len(row.cells) == width and any(map(_is_date, row.cells, count()))
    ]
    columns = list(zip(*rows, strict=True))
    if (
        width == len(_LEDGER)
        and set(columns[6]) <= {"", "*", "!"}
        and any(":" in cell for cell in columns[3])
    ):
        return list(_LEDGER)
    filled = [[cell for cell in cells if cell] for cells in columns]
    dates = [i for i, cells in enumerate(filled) if cells and _is_date(cells[0], i)]
    varied = [i for i, cells in enumerate(filled) if len(set(cells)) > 1 and i not in dates]
    texts = [i for i in varied if main_content(filled[i]) is CellType.TEXT]
    money = {
        i: read_numbers(pl.Series(columns[i]), money=True)["value"].fill_null(0)
        for i, cells in enumerate(filled)
        if main_content(cells) is CellType.NUMBER and any(map(_is_money, cells))
    }
    names = dict.fromkeys(dates[:1], "Date")
    if texts and money:
        names[max(texts, key=lambda i: len("".join(filled[i])))] = "Description"
        has_invoices = any(cell.lower() in ("invoice", "inv") for i in texts for cell in filled[i])
        names |= _name_money(money) if len(texts) <= MOST_TEXTS and not has_invoices else {}
    return [names.get(i, f"column {i + 1}") for i in range(width)]


def _name_money(money: dict[int, pl.Series]) -> dict[int, str]:
    """Name a lone signed column, or the columns that a running balance bears out."""
    if len(money) == 1:
        ((place, amounts),) = money.items()
        return {place: "Amount"} if (amounts < 0).any() and amounts.sum() else {}
    for balance in reversed(money) if len(money) < 5 else ():  # of two balances, the last is the closing one
        others = [place for place in money if place != balance]
        options = [({i: "Amount"}, money[i]) for i in others] + [
            ({out: "Debit", into: "Credit"}, money[into].abs() - money[out].abs())
            for out, into in permutations(others, 2)
        ]
        # The balance may be the one after each movement or the one before, and the rows may run either way.
        changes = [money[balance].diff(step) for step in (1, -1)]
        fits = [max((change == net).sum() for change in changes) for _, net in options]
        before = [max((-change == net).sum() for change in changes) for _, net in options[: len(others)]]
        if before and 2 * max(before) >= len(money[balance]) and max(before) > max(fits):
            return options[before.index(max(before))][0]
        if fits and 2 * max(fits) >= len(money[balance]):
            return options[fits.index(max(fits))][0] | {balance: "Balance"}
    return {}
