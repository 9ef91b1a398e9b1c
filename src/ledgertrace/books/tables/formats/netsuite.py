"""A NetSuite saved search of transaction lines, or its General Ledger report."""

from collections.abc import Sequence

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

# Each type of transaction has its own run of document numbers, so only the internal ID is unique.
_COLUMNS = {
    "entry": "Internal ID|Transaction Number|Document Number",
    "journal": "Type",
    "company": "Subsidiary",
    "party": "Name|Entity",
    "posting": "Posting",
    "status": "",  # "Pending Fulfillment" and the like say nothing of what was posted
}


def recognise(table: Table) -> Plan | None:
    """Know the table by a document number beside one of NetSuite's own fields."""
    if not table.has("Document Number", "Account") or not table.find(
        "Internal ID", "Subsidiary", "Split", "Posting"
    ):
        return None
    # Amounts are in the subsidiary's currency, whatever that of the transaction.
    columns = map_columns(table, JOURNAL, _COLUMNS | {"currency": ""})
    return Plan(Layout("NetSuite", JOURNAL, columns), arrange=_leave_out_orders)


def _leave_out_orders(rows: Rows, _others: Sequence[Rows]) -> Rows:
    return rows.leaving_out(rows.any_matches(["posting"], "^(no|f|false)$"), "not posted to the ledger")
