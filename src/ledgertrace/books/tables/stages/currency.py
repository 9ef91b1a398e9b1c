"""The currency of each row."""

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.words import currency_code

# Marks and names that mean one currency only. A bare $ or kr is left for the other files to settle.
_CODES = {
    spelling: code
    for code, spellings in {
        "EUR": "€,EURO,EUROS",
        "GBP": "£,STERLING,POUND STERLING,BRITISH POUND",
        "USD": "US$,US DOLLAR,US DOLLARS,UNITED STATES DOLLAR",
        "CAD": "C$,CA$,CANADIAN DOLLAR",
        "AUD": "A$,AU$,AUSTRALIAN DOLLAR",
        "CHF": "SFR,SWISS FRANC",
    }.items()
    for spelling in spellings.split(",")
}


def read_currency(rows: Rows) -> Rows:
    """Take currencies from their column, the marks beside amounts if these differ, or the amounts' header."""
    if rows.has("currency"):
        return rows.respelled("currency", _code)
    marks = rows.present(*(f"{role} currency" for role in rows.roles("money")))
    if len({mark for name in marks for mark in rows.values(name)}) > 1:
        return rows.with_columns(currency=pl.coalesce(marks).cast(NAME)).respelled("currency", _code)
    codes = {currency_code(rows.layout.columns[role]) for role in rows.roles("money")} - {None}
    return rows.with_columns(currency=pl.lit(codes.pop(), NAME)) if len(codes) == 1 else rows


def _code(spelling: str) -> str:
    return _CODES.get(spelling.upper(), spelling.upper())
