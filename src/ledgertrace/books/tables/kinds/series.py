"""Series: a period in each row, with one column for each series or with the series named beside its value."""

import polars as pl

from ledgertrace.books.book import NAME, Kind
from ledgertrace.books.tables.columns.periods import series_columns
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.specification import HeaderRule, Specification
from ledgertrace.books.tables.stages.dating import settle_dates
from ledgertrace.books.tables.stages.sifting import (
    all_blank,
    figures,
    refuse_unread_numbers,
    sift_undated_rows,
)
from ledgertrace.books.tables.table import Table

SPECIFICATION = Specification(
    Kind.SERIES,
    roles={
        "date": HeaderRule("date", "date|period|year|time", free="period"),
        "party": HeaderRule("name", "case|name|company|party|account", free="name number case"),
        "value": HeaderRule("number", "return|value|balance|amount", free="net total period"),
    },
    needs={"date": {"date"}},
    has_periods=True,
    has_movements=False,
)


def _layout(table: Table) -> Layout:
    return Layout("series table", SPECIFICATION, series_columns(table, SPECIFICATION))


def _sift_summaries(rows: Rows) -> Rows:
    """Leave out rows such as "Average" or "Volatility"."""
    if not rows.has("date unread"):
        return rows
    return rows.leaving_out(pl.col("date unread") & ~rows.matches("label", r"^\S*\d"), "summary row")


def _sift_blank_periods(rows: Rows) -> Rows:
    return rows.leaving_out(all_blank(figures(rows)), "no figure")


def _unpivot(rows: Rows) -> Rows:
    """Make a record of each figure."""
    parts = []
    roles = rows.roles("number")
    for role in roles:
        header = rows.layout.columns[role]
        party = pl.lit(header, NAME)
        if rows.has("party"):
            party = (
                pl.col("party")
                if len(roles) == 1
                else (pl.col("party").cast(pl.String) + f" {header}").cast(NAME)
            )
        parts.append(rows.frame.select("sheet", "line", "date", party=party, value=role).drop_nulls("value"))
    return rows.with_frame(pl.concat(parts))


READER = KindReader(
    SPECIFICATION,
    _layout,
    sift=(sift_undated_rows, _sift_summaries, settle_dates, refuse_unread_numbers, _sift_blank_periods),
    build=(_unpivot,),
)
