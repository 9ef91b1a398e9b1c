"""Tally's Day Book."""

from ledgertrace.books.tables.columns.accounts import account_types, amounts_cancel
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import place
from ledgertrace.books.tables.table import Table
from ledgertrace.errors import InputError

_COLUMNS = {"account": "Particulars", "entry": "Vch No.", "journal": "Vch Type", "entry_type": ""}


def recognise(table: Table) -> Plan | None:
    """Know the report by its title and columns, and refuse its condensed form."""
    if not table.has("Particulars", "Vch Type", "Vch No.") or "Day Book" not in table.titles:
        return None
    columns = map_columns(table, JOURNAL, _COLUMNS)
    if not amounts_cancel(table, columns):
        raise InputError(
            f"{place(table.file, table.grid.sheet, table.header.line)}: this is a condensed Tally Day Book, "
            "which holds only one side of each voucher. Export it again in its detailed format."
        )
    return Plan(Layout("Tally Day Book", JOURNAL, columns | account_types(table, columns)))
