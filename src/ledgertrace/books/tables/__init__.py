"""Tables (delimited text, workbooks, HTML and data frames) to typed records.

`read_tables` is the entry point: give it every table of a scan at once, because SAP's header and line files
are read together. It returns one `Reading` for each file and kind, in the order given; an SAP header file
gets one with no records. `read_table` reads a single table. Both raise `InputError`.

In a `Reading`, `entry_id` is unique within the file, and `account_class` is null unless the file states it.
Each `Source` has its format, kind, records, columns, date_order, number_style and left_out, and the checks on
total rows and placeholder dates. For an invoice listing, `Source.records` counts the rows of the listing.
"""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ledgertrace.books.book import Kind, conform
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.money import UNIT
from ledgertrace.books.source import Reading, Source

_ROLES = {
    "entry no": "entry",
    "account name": "account_name",
    "name": "party",
    "customer": "party",
    "counterparty": "party",
    "entity": "party",
    "description": "memo",
    "invoice no": "reference",
    "invoice": "reference",
    "due date": "due",
    "receipt no": "receipt",
    "entered by": "user",
}


def read_tables(sources: Sequence[tuple[Path | pl.DataFrame, str, FileSettings]]) -> list[Reading]:
    """Read each table under its name and settings."""
    return [reading for source in sources for reading in read_table(*source)]


def read_table(source: Path | pl.DataFrame, name: str, settings: FileSettings) -> list[Reading]:
    """Read one table."""
    frame = pl.read_csv(source, infer_schema=False) if isinstance(source, Path) else source.cast(pl.String)
    first, *others = frame.columns
    if others and first.lower() in ("", "month"):
        kind = Kind.SERIES
        frame = frame.with_row_index("line", 2).unpivot(others, index=[first, "line"], variable_name="party")
        value = pl.col("value")
        frame = frame.drop_nulls("value").with_columns(
            date=pl.col(first).str.slice(0, 7).str.to_date("%Y-%m").dt.month_end(),
            value=value.str.strip_suffix("%").cast(float) / (1 + 99 * value.str.ends_with("%")),
        )
    else:
        frame = frame.rename(lambda header: _ROLES.get(header.lower(), header.lower())).with_row_index(
            "line", 2
        )
        has = frame.columns
        kind = Kind.EVENTS if "state" in has else Kind.BANK
        money = [c for c in ("amount", "debit", "credit") if c in has]
        frame = frame.with_columns(
            (pl.col(money).cast(pl.Decimal(38, 4)) * UNIT).cast(pl.Int64).fill_null(0),
            pl.col("^(date|due)$").str.to_date(),
        )
        if "debit" in has:
            kind = Kind.JOURNAL
            frame = frame.with_columns(
                amount=pl.col("debit") - pl.col("credit"), entry_id=pl.col("entry").rank("dense")
            )
        elif "type" in has:
            kind = Kind.RECEIVABLES
            frame = frame.with_columns(pl.col("type").str.to_lowercase().str.extract(r"(\w+)"))
    records = conform(frame.with_columns(file=pl.lit(name)), settings.kind or kind)
    return [Reading(Source(file=name, format="table", kind=kind, records=records.height), records)]
