"""Source records as a table that fits a page: the figures keep their columns, and the rest become notes."""

import polars as pl

from ledgertrace.workpaper.tables.exhibit import Exhibit, Field, source_fields
from ledgertrace.workpaper.tables.rows import HEADINGS, MONEY

_NOTES = (
    "entry",
    "type",
    "reference",
    "cheque",
    "receipt",
    "matching",
    "payer",
    "bucket",
    "value_date",
    "due",
    "currency",
    "user",
    "memo",
)


def records_exhibit(rows: pl.DataFrame, sheet: str) -> Exhibit:
    """Lay out records that `rows.readable` has prepared."""

    held, blank = rows.to_dict(), pl.repeat(None, len(rows), eager=True)

    def column(name: str) -> pl.Series:
        return held.get(name, blank)

    return Exhibit(
        sheet,
        [
            *source_fields(rows),
            Field("Role", column("role")),
            Field("Date", column("date"), "date"),
            Field("Step", column("step"), "code"),
            Field("Account", column("account")),
            Field("Account name", column("account_name"), joined_by=" "),
            Field("Party", column("party"), title="Party and particulars"),
            *(Field(HEADINGS[name], column(name), "code", is_note=True) for name in _NOTES),
            Field("State", column("state")),
            Field("Value", column("value"), "number"),
            *(Field(HEADINGS[name], column(name), "money", adds_up=name != "balance") for name in MONEY),
        ],
    )
