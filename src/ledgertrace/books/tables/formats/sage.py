"""The audit tables of Sage 50, as its ODBC driver gives them."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.layout import Layout, map_columns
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


def recognise(table: Table) -> Layout | None:
    """Know the table by its field names."""
    if not table.has("TRAN_NUMBER", "NOMINAL_CODE"):
        return None
    return Layout("Sage 50", Kind.JOURNAL, map_columns(table, Kind.JOURNAL, _COLUMNS), arrange=_arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> None:
    if rows.has("deleted"):
        rows.leave_out(pl.col("deleted").is_in(["1", "-1", "true", "True", "TRUE"]), "deleted in Sage")
    if rows.has("type", "party"):
        rows.set(party=pl.when(~pl.col("type").is_in(_TYPES_WITHOUT_PARTY).fill_null(False)).then("party"))
