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
    "party_code": "ACCOUNT_REF",
    "amount": "AMOUNT|NET_AMOUNT",
    "reference": "INV_REF",
    "memo": "DETAILS",
    "user": "USER_NAME",
    "currency": "",
    "type": "TYPE",
    "deleted": "DELETED_FLAG",
}
# In bank, cash, card and journal transactions, Sage puts a nominal code in ACCOUNT_REF.
_TYPES_WITHOUT_PARTY = ["BP", "BR", "CP", "CR", "VP", "VR", "JD", "JC"]


def recognise(table: Table) -> Plan | None:
    """Know the table by its field names."""
    is_unnumbered = {"NOMINAL_CODE", "ACCOUNT_REF", "TYPE"} <= table.columns.keys()
    if not is_unnumbered and not table.has("TRAN_NUMBER", "NOMINAL_CODE"):
        return None
    return Plan(Layout("Sage 50", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), arrange=_arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    rows = rows.leaving_out(rows.any_matches(["deleted"], "^(-?1|true)$"), "deleted in Sage")
    roles = rows.present("party_code", "party")
    if not roles or not rows.has("type", "account"):
        return rows
    is_nominal = rows.matches(roles[0], r"^\d+$") | pl.col(roles[0]).is_in(rows.values("account"))
    is_nobody = (pl.col("type").is_in(_TYPES_WITHOUT_PARTY) & is_nominal).fill_null(False)
    return rows.with_columns(**{role: pl.when(~is_nobody).then(role) for role in roles})
