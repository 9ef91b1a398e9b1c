"""The GL_Detail file of the AICPA Audit Data Standards."""

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "entry": "Journal_ID",
    "date": "Effective_Date",
    "other_date": "Document_Date|Entered_Date",
    "account": "GL_Account_Number",
    "account_name": "GL_Account_Name",
    "amount": "Amount",
    "side": "Amount_Credit_Debit_Indicator",
    "currency": "Amount_Currency",
    "memo": "JE_Line_Description|JE_Header_Description",
    "user": "Entered_By",
    "year": "Fiscal_Year",
}


def recognise(table: Table) -> Plan | None:
    """Know the file by the standard's field names."""
    if not table.has("Journal_ID", "GL_Account_Number", "Amount_Credit_Debit_Indicator"):
        return None
    return Plan(Layout("AICPA Audit Data Standards", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)))
