"""A NetSuite saved search of transaction lines, or its General Ledger report."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.layout import Layout, map_columns
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

# Each type of transaction has its own run of document numbers, so only the internal ID is unique.
_COLUMNS = {
    "entry": "Internal ID|Transaction Number|Document Number",
    "journal": "Type",
    "company": "Subsidiary",
    "party": "Name|Entity",
    "posting": "Posting",
}


def recognise(table: Table) -> Layout | None:
    """Know the table by a document number beside one of NetSuite's own fields."""
    if not table.has("Document Number", "Account") or not table.find(
        "Internal ID", "Subsidiary", "Split", "Posting"
    ):
        return None
    # Amounts are in the subsidiary's currency, whatever that of the transaction.
    columns = map_columns(table, Kind.JOURNAL, _COLUMNS | {"currency": ""})
    return Layout("NetSuite", Kind.JOURNAL, columns, arrange=_leave_out_orders)


def _leave_out_orders(rows: Rows, _others: Sequence[Rows]) -> None:
    if rows.has("posting"):
        rows.leave_out(pl.col("posting").is_in(["No", "F", "false"]), "not posted to the ledger")
