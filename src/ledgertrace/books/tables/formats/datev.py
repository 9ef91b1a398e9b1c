"""A DATEV Buchungsstapel, and tables like it: each row posts to an account and to its contra account."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass
from ledgertrace.books.tables.columns.accounts import amounts_cancel
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.dates import DAY_FIRST, possible_dates
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

# The side is that of "Konto".
_COLUMNS = {
    "amount": "Umsatz (ohne Soll/Haben-Kz)|Umsatz (ohne Soll/Haben-Kennzeichen)|Umsatz|Betrag",
    "side": "Soll/Haben-Kennzeichen|S/H|Soll/Haben",
    "currency": "WKZ Umsatz",
    "base_amount": "Basis-Umsatz",
    "base_currency": "WKZ Basis-Umsatz",
    "discount": "Skonto",
    "debit_account": "Konto",
    "credit_account": "Gegenkonto (ohne BU-Schlüssel)|Gegenkonto",
    "reference": "Belegfeld 1|Belegnummer|Belegnr",
    "memo": "Buchungstext",
    "date": "Belegdatum|Buchungsdatum|Datum",
}
# Places in the line above the header: the fiscal year's first day, the digits of an account, the currency.
_YEAR_START, _ACCOUNT_DIGITS, _CURRENCY = 12, 13, 21
_SIDES = ("debit_account", "credit_account")
USUAL_DIGITS = 4
_FIRST_SUPPLIER = "7"  # whatever the chart, customers' own accounts start with 1 to 6


def recognise(table: Table) -> Plan | None:
    """Know the table by its two accounts and its side."""
    found = {role: name for role, names in _COLUMNS.items() if (name := table.find(*names.split("|")))}
    if not found.keys() >= {"amount", "side", "debit_account", "credit_account", "date"}:
        return None
    # A statement has one account, and account sheets already list each posting from both sides.
    if not _preamble(table) and (table.variety(found["debit_account"]) == 1 or amounts_cancel(table, found)):
        return None
    known = _COLUMNS | ({"date": "", "day": "Belegdatum"} if _preamble(table) else {})
    columns = map_columns(table, JOURNAL, known, guess=False)
    return Plan(
        Layout("DATEV", JOURNAL, columns, money=("base_amount", "discount")),
        _arrange,
        _finish,
        is_complete=True,
    )


def _preamble(table: Table) -> list[str]:
    cells = table.above[0].cells if table.above else []
    is_whole = (
        len(cells) > _ACCOUNT_DIGITS
        and cells[_ACCOUNT_DIGITS].isdecimal()
        and DAY_FIRST in possible_dates(cells[_YEAR_START])
    )
    return cells if is_whole and cells[0] in ("EXTF", "DTVF") else []


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    """Give each day its year, and take an account that is longer than the ledger's for the party."""
    preamble = _preamble(rows.tables[0])
    if rows.has("day"):
        start = possible_dates(preamble[_YEAR_START])[DAY_FIRST]
        days = rows.look_up(
            "day", {day: _day_in_fiscal_year(day, start) for day in rows.values("day")}, pl.Date()
        )
        rows = rows.with_columns(date=days)
        is_unread = pl.col("date").is_null() & pl.col("day").is_not_null()
        rows.refuse(
            is_unread, "day", "is not a day and a month", "Correct the cell or export the file again."
        )
    accounts = {account for side in _SIDES for account in rows.values(side) if account.isdecimal()}
    digits = (
        int(preamble[_ACCOUNT_DIGITS]) if preamble else max(USUAL_DIGITS, min(map(len, accounts), default=0))
    )
    personal = {
        account: str(AccountClass.RECEIVABLE if account < _FIRST_SUPPLIER else AccountClass.PAYABLE)
        for account in accounts
        if len(account) > digits
    }
    classes = {f"{side} class": rows.look_up(side, personal, ACCOUNT_CLASS) for side in _SIDES}
    code = pl.coalesce(pl.when(classes[f"{side} class"].is_not_null()).then(side) for side in _SIDES)
    return rows.with_columns(party_code=code, **classes)


def _day_in_fiscal_year(day: str, start: date) -> date | None:
    """Read DDMM as a day of the fiscal year."""
    found = (
        possible_dates(f"{day[:-2]}.{day[-2:]}.{year}").get(DAY_FIRST)
        for year in (start.year, start.year + 1)
    )
    return next((each for each in found if each and each >= start), None)


def _finish(rows: Rows) -> Rows:
    """Take each amount in the books' own currency, and post its discount."""
    own = "".join(_preamble(rows.tables[0])[_CURRENCY : _CURRENCY + 1]) or None
    currency = pl.coalesce(rows.first_filled("currency"), pl.lit(own, NAME))
    if rows.has("base_amount"):
        is_converted = pl.col("base_amount").fill_null(0) != 0
        currency = (
            pl.when(is_converted)
            .then(pl.coalesce(rows.first_filled("base_currency"), pl.lit(own, NAME)))
            .otherwise(currency)
        )
        rows = rows.with_columns(amount=pl.when(is_converted).then("base_amount").otherwise("amount"))
    rows = rows.with_columns(currency=currency)
    if not rows.has("discount"):
        return rows
    # A discount clears the party's account beside the payment. The batch does not name its other account.
    is_customer = pl.col("party_code").cast(pl.String) < _FIRST_SUPPLIER
    other = (
        pl.when(is_customer).then(pl.lit("Gewährte Skonti", NAME)).otherwise(pl.lit("Erhaltene Skonti", NAME))
    )
    discounts = rows.frame.filter(pl.col("discount") != 0, pl.col("party_code").is_not_null()).with_columns(
        *(
            pl.when(pl.col(side) == pl.col("party_code")).then(side).otherwise(other).alias(side)
            for side in _SIDES
        ),
        amount="discount",
    )
    return rows.with_frame(pl.concat([rows.frame, discounts]))
