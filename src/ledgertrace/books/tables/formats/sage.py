"""Sage 50's Nominal Activity report, and its audit tables as the ODBC driver gives them."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import place
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.errors import InputError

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
# The report's headings give the accounts, and "Account" is its ACCOUNT_REF.
_REPORT_COLUMNS = {
    "entry": "No",
    "type": "Type",
    "party_code": "Account",
    "account": "",
    "account_name": "",
    "amount": "",
}
# In bank, cash, card and journal transactions, Sage puts a nominal code in ACCOUNT_REF.
_TYPES_WITHOUT_PARTY = ["BP", "BR", "CP", "CR", "VP", "VR", "JD", "JC"]


def recognise(table: Table) -> Plan | None:
    """Know a table by its field names, and a report by its columns."""
    if table.has("No", "Type", "Date", "Details", "T/C") and (plan := _report(table)):
        return plan
    is_unnumbered = {"NOMINAL_CODE", "ACCOUNT_REF", "TYPE"} <= table.columns.keys()
    if not is_unnumbered and not table.has("TRAN_NUMBER", "NOMINAL_CODE"):
        return None
    return Plan(Layout("Sage 50", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), arrange=_arrange)


def _report(table: Table) -> Plan | None:
    if table.has("Debit", "Credit") and table.first_heading.startswith("N/C:"):
        sides = {side: _figures_under(table, side) for side in ("debit", "credit")}
        columns = map_columns(table, JOURNAL, _REPORT_COLUMNS | sides)
        return Plan(Layout("Sage 50 Nominal Activity", JOURNAL, columns, "account"), finish=_blank_nominals)
    is_activity = any("Nominal Activity" in title for title in table.titles)
    if any("Audit Trail" in title for title in table.titles) and not table.has("Debit", "Credit"):
        cause = "this is Sage 50's Audit Trail, which holds only one side of each entry"
    elif is_activity and table.has("Account") and not table.has("N/C") and not table.settings.columns:
        cause = 'this Nominal Activity report lacks its debits and credits, or its first "N/C:" heading'
    else:
        return None
    raise InputError(
        f"{place(table.file, table.grid.sheet, table.header.line)}: {cause}. Export the Nominal Activity "
        "report for all accounts, and leave it as Sage saves it."
    )


def _figures_under(table: Table, side: str) -> str:
    """Find a side's column. In Excel, merged cells may put its figures beside its header."""
    names = list(table.columns)
    place = names.index(table.find(side) or side)
    beside = (name for name in (f"column {place + 2}", f"column {place}") if name in names)
    return next(
        (name for name in (names[place], *beside) if table.columns[name].numbers >= LEAST_SHARE), side
    )


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    return _blank_nominals(rows.leaving_out(rows.any_matches(["deleted"], "^(-?1|true)$"), "deleted in Sage"))


def _blank_nominals(rows: Rows) -> Rows:
    roles = rows.present("party_code", "party")
    if not roles or not rows.has("type", "account"):
        return rows
    is_nominal = rows.matches(roles[0], r"^\d+$") | pl.col(roles[0]).is_in(rows.values("account"))
    is_nobody = (pl.col("type").is_in(_TYPES_WITHOUT_PARTY) & is_nominal).fill_null(False)
    return rows.with_columns(**{role: pl.when(~is_nobody).then(role) for role in roles})
