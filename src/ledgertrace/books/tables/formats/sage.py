"""The audit tables of Sage 50, as its ODBC driver gives them."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "entry": "TRAN_NUMBER",
    "date": "DATE",
    "account": "NOMINAL_CODE",
    "account_name": "NOMINAL_NAME|NAME",
    "party": "ACCOUNT_REF",
    "amount": "AMOUNT|NET_AMOUNT",
    "reference": "INV_REF",
    "memo": "DETAILS",
    "user": "USER_NAME",
    "currency": "",
    "party_code": "",
    "type": "TYPE",
    "deleted": "DELETED_FLAG",
}
# In bank, cash, card and journal transactions, ACCOUNT_REF is a nominal code and not a customer or supplier.
_TYPES_WITHOUT_PARTY = ["BP", "BR", "CP", "CR", "VP", "VR", "JD", "JC"]


def recognise(table: Table) -> Plan | None:
    """Know the table by its field names."""
    if not table.has("TRAN_NUMBER", "NOMINAL_CODE"):
        return None
    return Plan(Layout("Sage 50", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), arrange=_arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    rows = rows.leaving_out(rows.any_matches(["deleted"], "^(-?1|true)$"), "deleted in Sage")
    if not rows.has("type", "party"):
        return rows
    return rows.with_columns(
        party=pl.when(~pl.col("type").is_in(_TYPES_WITHOUT_PARTY).fill_null(False)).then("party")
    )
