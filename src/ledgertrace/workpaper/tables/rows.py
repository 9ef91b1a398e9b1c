"""Source records as a reader sees them, on the page and in the workbook."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

import polars as pl

from ledgertrace.books.money import to_decimal

CellValue = str | int | float | Decimal | date | None

HEADINGS = {
    "file": "File",
    "sheet": "Sheet",
    "line": "Line",
    "role": "Role",
    "date": "Date",
    "value_date": "Value date",
    "step": "Step",
    "entry": "Entry",
    "type": "Type",
    "account": "Account",
    "account_name": "Account name",
    "party": "Party",
    "payer": "Payer",
    "state": "State",
    "bucket": "Age",
    "value": "Value",
    "debit": "Debit",
    "credit": "Credit",
    "amount": "Amount",
    "balance": "Balance",
    "currency": "Currency",
    "reference": "Reference",
    "cheque": "Cheque",
    "receipt": "Receipt",
    "matching": "Matching",
    "due": "Due",
    "user": "User",
    "memo": "Memo",
}
MONEY = ("debit", "credit", "amount", "balance")
FIGURES = frozenset(("line", "step", "value", *MONEY))


def readable(records: pl.DataFrame) -> pl.DataFrame:
    """Keep the columns that say something, with debits and credits if a journal is among the records.

    Rows come in order of date, in which the story can be followed from one account or file to another.
    """
    if "entry_id" in records.columns:
        amount = pl.col("amount")
        sides = {"debit": pl.when(amount >= 0).then(amount), "credit": pl.when(amount < 0).then(-amount)}
        records = records.with_columns(**sides).drop("amount")
    filled = {column.name for column in records if column.null_count() < len(column)}
    in_order = records.sort("date", nulls_last=True, maintain_order=True)
    return in_order[[name for name in HEADINGS if name in filled]]


def cells(rows: pl.DataFrame, columns: Sequence[str]) -> Iterator[tuple[CellValue, ...]]:
    """Give some columns row by row, with exact money, and blanks for a column that these rows lack."""

    def values(name: str) -> list[CellValue]:
        if name not in rows.columns:
            return [None] * len(rows)
        if name in MONEY:
            return [None if units is None else to_decimal(units) for units in rows[name].to_list()]
        return rows[name].to_list()

    return zip(*map(values, columns), strict=True)


def fair_share(sizes: Sequence[int], budget: int) -> int:
    """Find the most rows that each of several tables may show, if together they are to fit a budget."""
    for placed, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - placed)
        if size > share:
            return max(share, 1)
        budget -= size
    return max(sizes, default=0)
