"""GnuCash's export of transactions, with a row for each split."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import IS_ODD, Rows
from ledgertrace.books.tables.table import Table

# The value is in the transaction's currency, in which it balances. The amount is in the account's.
_COLUMNS = {
    "entry": "Transaction ID",
    "date": "Date",
    "reference": "Number",
    "party": "Description",
    "memo": "Memo",
    "account": "Full Account Name",
    "account_name": "",  # only the last part of the full name
    "amount": "Value Num.|Amount Num.",
    "currency": "Commodity/Currency",
}


def recognise(table: Table) -> Plan | None:
    """Know the export by its columns."""
    if not table.has("Transaction ID", "Full Account Name", "Amount Num."):
        return None
    return Plan(Layout("GnuCash", JOURNAL, map_columns(table, JOURNAL, _COLUMNS, guess=False)), _arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    """Repeat what older versions give only on a transaction's first split."""
    first = pl.when(~IS_ODD).then(pl.int_range(pl.len())).forward_fill()
    rows = rows.with_columns(
        **{role: pl.col(role).gather(first) for role in rows.present("party", "currency")}
    )
    return rows.respelled("currency", lambda name: name.rpartition(":")[2]) if rows.has("currency") else rows
