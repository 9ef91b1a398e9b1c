"""A DATEV Buchungsstapel, and tables like it: each row posts to an account and to its contra account."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.dates import DAY_FIRST, readings
from ledgertrace.books.tables.formats.accounts import cancel
from ledgertrace.books.tables.layout import Layout, map_columns
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

# The side is that of "Konto".
_COLUMNS = {
    "amount": "Umsatz (ohne Soll/Haben-Kz)|Umsatz|Betrag",
    "side": "Soll/Haben-Kennzeichen|S/H|Soll/Haben",
    "currency": "WKZ Umsatz",
    "debit_account": "Konto",
    "credit_account": "Gegenkonto (ohne BU-Schlüssel)|Gegenkonto",
    "reference": "Belegfeld 1|Belegnummer|Belegnr",
    "memo": "Buchungstext",
    "date": "Belegdatum|Buchungsdatum|Datum",
}
# Places in the line above the header: the digits of a ledger account, and the batch's last day.
_ACCOUNT_DIGITS, _LAST_DAY = 13, 15
USUAL_DIGITS = 4


def recognise(table: Table) -> Layout | None:
    """Know the table by its two accounts and its side."""
    found = {role: name for role, names in _COLUMNS.items() if (name := table.find(*names.split("|")))}
    if not found.keys() >= {"amount", "side", "debit_account", "credit_account", "date"}:
        return None
    # A statement has one account, and account sheets already list each posting from both sides.
    if not _preamble(table) and (table.variety(found["debit_account"]) == 1 or cancel(table, found)):
        return None
    known = _COLUMNS | ({"date": "", "day": "Belegdatum"} if _preamble(table) else {})
    columns = map_columns(table, Kind.JOURNAL, known, guess=False)
    return Layout("DATEV", Kind.JOURNAL, columns, arrange=_arrange, is_complete=True)


def _preamble(table: Table) -> list[str]:
    cells = table.above[0].cells if table.above else []
    is_whole = len(cells) > _LAST_DAY and cells[_ACCOUNT_DIGITS].isdecimal() and readings(cells[_LAST_DAY])
    return cells if is_whole and cells[0] in ("EXTF", "DTVF") else []


def _arrange(rows: Rows, _others: Sequence[Rows]) -> None:
    """Give each day its year, and take an account that is longer than the ledger's for the party."""
    preamble = _preamble(rows.tables[0])
    if rows.has("day"):
        last = next(iter(readings(preamble[_LAST_DAY]).values()))
        rows.set(date=rows.mapped("day", {day: _dated(day, last) for day in rows.values("day")}, pl.Date()))
        is_unread = pl.col("date").is_null() & pl.col("day").is_not_null()
        rows.refuse(
            is_unread, "day", "is not a day and a month", "Correct the cell or export the file again."
        )
    personal = rf"^\d{{{int(preamble[_ACCOUNT_DIGITS] if preamble else USUAL_DIGITS) + 1},}}$"
    sides = ("debit_account", "credit_account")
    rows.set(party=pl.coalesce(pl.when(rows.says(side, personal)).then(side) for side in sides))


def _dated(day: str, last: date) -> date | None:
    """Read DDMM as a day in the twelve months up to the batch's last."""
    found = (readings(f"{day[:-2]}.{day[-2:]}.{year}").get(DAY_FIRST) for year in (last.year, last.year - 1))
    return next((each for each in found if each and each <= last), None)
