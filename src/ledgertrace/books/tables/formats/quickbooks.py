"""The Journal report of QuickBooks Online and Desktop."""

import re
from collections.abc import Sequence

import polars as pl

from ledgertrace.books.source import Check
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import place
from ledgertrace.books.tables.rows import IS_ODD, Rows
from ledgertrace.books.tables.table import Table
from ledgertrace.errors import InputError

_COLUMNS = {
    "entry": "Trans #|Transaction ID",
    "account": "Account #|Full name|Account full name|Account|Distribution account",
    "account_name": "Full name|Account full name|Account",
    "reference": "Num|No.|#",
    "party": "Name",
}
# Half of the cells in the column of IDs close an entry.
LEAST_CLOSING_SHARE = 0.25
_CLOSING = re.compile(r"Total for \d+")


def recognise(table: Table) -> Plan | None:
    """Know a report by its columns, and refuse the General Ledger."""
    if (
        not table.find("Transaction type", "Type")
        or not table.find("Num", "No.", "#")
        or not table.has("Name")
    ):
        return None
    has_sides = table.has("Debit", "Credit")
    if (
        table.find("Split", "Split account", "Item split account full name")
        and table.has_headings
        and not (has_sides and table.has("Trans #"))
    ):
        raise InputError(
            f"{place(table.file, table.grid.sheet, table.header.line)}: this is the QuickBooks "
            f"General Ledger "
            "report, which has no entry numbers and signs each amount by its account's natural side. "
            "Export the Journal report instead (Reports > Journal)."
        )
    if not has_sides:
        return None
    # QuickBooks Online opens each entry with a row that has only its ID, in a column with no header.
    ids = [
        name
        for name, column in table.columns.items()
        if column.share(_CLOSING.fullmatch) > LEAST_CLOSING_SHARE
    ]
    known = _COLUMNS | {"entry": "|".join([_COLUMNS["entry"], *ids])}
    columns = map_columns(table, JOURNAL, known)
    if not table.find("Trans #", *_COLUMNS["account"].split("|")):
        return None
    name = "QuickBooks Desktop Journal" if table.has("Trans #") else "QuickBooks Online Journal"
    return Plan(Layout(name, JOURNAL, columns), _arrange, _find_cheques)


def _arrange(rows: Rows, _others: Sequence[Rows]) -> Rows:
    if rows.has("entry"):
        rows = rows.with_columns(
            entry=pl.coalesce("entry", pl.when(~IS_ODD).then(pl.col("entry").forward_fill()))
        )
    # A report that totals each entry ends with a grand total, unless it has been cut off.
    labels = rows.frame["label"].drop_nulls().cast(pl.String)
    has_totals = labels.str.contains(r"^Total for |^\W*[\d,.]+ \W*[\d,.]+$").any()
    if not has_totals or labels.str.contains(r"(?i)^total( \W*\d|$| =)").any():
        return rows
    detail = "The report does not end with its TOTAL row, so it may be truncated. Export it again."
    return rows.with_checks(
        Check(name="End of file", outcome="gap", detail=detail, lines=[rows.frame["line"][-1]])
    )


def _find_cheques(rows: Rows) -> Rows:
    """On a payment, the number is that of the cheque."""
    if not rows.has("reference") or rows.has("cheque"):
        return rows
    is_cheque = rows.any_matches(["entry_type"], r"che(ck|que)|^payment$") & rows.matches(
        "reference", r"^\d+$"
    )
    return rows.with_columns(cheque=pl.when(is_cheque).then("reference"))
