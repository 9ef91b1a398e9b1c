"""Odoo's General Ledger report. An account's row has its totals, and its lines name their entries."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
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


def recognise(table: Table) -> Plan | None:
    """Know the report by its columns."""
    if not table.has("Code", "Account Name", "Date", "Communication", "Partner", "Debit", "Credit"):
        return None
    return Plan(
        Layout("Odoo General Ledger", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), arrange=_arrange
    )


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    is_account = IS_ODD & pl.col("account").is_not_null()
    is_summary = is_account | (IS_ODD & rows.matches("entry", r"^(Initial Balance|Total)\b"))
    name = pl.when(is_account).then(pl.col("entry").cast(pl.String)).forward_fill().cast(NAME)
    rows = rows.leaving_out(is_summary, BALANCE_ROW)
    return rows.with_columns(account_name=name, account=pl.col("account").forward_fill())
