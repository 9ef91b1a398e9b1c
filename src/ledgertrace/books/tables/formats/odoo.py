"""Odoo's General Ledger report. An account's row has its totals, and its lines name their entries."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.headings import CODED
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import IS_ODD, Rows
from ledgertrace.books.tables.stages.sifting import BALANCE_ROW
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "account": "Code",
    "entry": "Account Name",
    "account_name": "",
    "memo": "Communication",
    "party": "Partner",
}
# Older versions have each account's code and name, and each line's entry, under no header.
_OLDER_COLUMNS = _COLUMNS | {"account": "", "entry": "column 1"}


def recognise(table: Table) -> Plan | None:
    """Know the report by its columns, and by a first row that is an account's."""
    if not table.has("Date", "Communication", "Partner", "Debit", "Credit"):
        return None
    known = _COLUMNS if table.has("Code", "Account Name") else _OLDER_COLUMNS
    columns = map_columns(table, JOURNAL, known)
    if not columns.keys() >= {"entry", "date"} or table.cells(columns["date"])[0]:
        return None
    layout = Layout("Odoo General Ledger", JOURNAL, columns)
    return Plan(layout, arrange=_arrange, is_complete=known is _OLDER_COLUMNS)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    """Tell an account's own rows from a line that has lost its date."""
    entry, code = pl.col("entry"), pl.col("account")
    is_bare = IS_ODD & ~rows.any_filled("party", "memo") & ~entry.is_in(entry.filter(~IS_ODD).implode())
    if rows.has("account"):
        is_account = is_bare & code.is_not_null() & code.ne_missing(code.forward_fill().shift())
        title = pl.when(is_account).then(entry).cast(NAME).forward_fill()
        named = {"account_name": title, "account": code.forward_fill()}
    else:
        is_account = is_bare & rows.matches("entry", CODED) & rows.matches("entry", r"^\S+ ")
        named = {"account": pl.when(is_account).then(entry).cast(NAME).forward_fill()}
    is_summary = is_account | (IS_ODD & rows.matches("entry", r"^(Initial Balance|Total)\b"))
    return rows.leaving_out(is_summary, BALANCE_ROW).with_columns(**named)
