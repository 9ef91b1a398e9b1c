"""General ledger entries from Microsoft Dynamics 365 Business Central, through its API or its list page."""

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.table import Table

# Its "entry number" numbers lines. The lines of an entry share a document number and a date.
_COLUMNS = {
    "entry": "documentNumber|Document No.",
    "date": "postingDate",
    "account": "accountNumber|G/L Account No.",
    "account_name": "G/L Account Name|accountName",
    "party": "Source Name",
    "party_code": "Source No.",
    "reference": "External Document No.",
    "line_number": "entryNumber|Entry No.",
}


def recognise(table: Table) -> Plan | None:
    """Know the table by the names of the API, or by the captions of the page."""
    is_api = {"postingDate", "documentNumber", "accountNumber"} <= table.columns.keys()
    if not is_api and not table.has("Posting Date", "Document No.", "G/L Account No."):
        return None
    return Plan(Layout("Business Central", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)))
