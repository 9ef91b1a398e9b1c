"""Wave's Account Transactions report, in which each account is a heading."""

from collections.abc import Sequence

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import IS_ODD, Rows
from ledgertrace.books.tables.stages.sifting import BALANCE_ROW
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "account": "",
    "debit": "DEBIT (In Business Currency)",
    "credit": "CREDIT (In Business Currency)",
    "currency": "",
}


def recognise(table: Table) -> Plan | None:
    """Know the report by its columns."""
    if not table.has("ACCOUNT NUMBER", _COLUMNS["debit"], _COLUMNS["credit"]) or not table.has_headings:
        return None
    return Plan(Layout("Wave", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), arrange=_arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    return rows.leaving_out(
        IS_ODD & rows.matches("label", r"\b(Starting Balance|Ending Balance|Balance Change)\b"), BALANCE_ROW
    )
