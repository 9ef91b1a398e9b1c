"""Plain-text accounting: the CSV that hledger's `print` and `register` write, and that of Ledger's `csv`."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.numbers import SYMBOLS
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "entry": "txnidx",
    "date": "date",
    "reference": "code",
    "memo": "description",
    "account": "account",
    "amount": "amount",
    "currency": "commodity",
}


def recognise(table: Table) -> Plan | None:
    """Know the export by its columns. Ledger's has no header, and is given these by its contents."""
    if not table.has("code", "description", "account", "amount") or not table.find("txnidx", "commodity"):
        return None
    columns = map_columns(table, JOURNAL, _COLUMNS, guess=False)
    return Plan(Layout("hledger" if "entry" in columns else "Ledger", JOURNAL, columns), _arrange)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    # An account in round brackets is an envelope or a budget, and one in square brackets must balance.
    rows = rows.leaving_out(rows.matches("account", r"^\(.*\)$"), "virtual posting")
    rows = rows.respelled("account", lambda name: name.removeprefix("[").removesuffix("]"))
    if rows.has("currency"):
        rows = rows.respelled("currency", lambda symbol: SYMBOLS.get(symbol, symbol))
    if not rows.has("memo"):
        return rows
    # A description is the payee, and after a bar a note.
    return rows.with_columns(party=pl.col("memo").str.extract(r"^([^|]*[^| ])").cast(NAME))
