"""Payables: suppliers' bills, payments and credits, and lists of spending by card."""

from dataclasses import replace

import polars as pl

from ledgertrace.books.book import RECEIVABLE_TYPE, Kind
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.columns.money import is_listing
from ledgertrace.books.tables.kinds import receivables
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.specification import MONEY_FREE, NOT_MOVED, NOT_NAMED, NOT_PARTY, HeaderRule
from ledgertrace.books.tables.stages.open_items import SIFT, read_items
from ledgertrace.books.tables.table import Table

_SHARED = receivables.SPECIFICATION.roles

SPECIFICATION = replace(
    receivables.SPECIFICATION,
    kind=Kind.PAYABLES,
    roles={
        **{role: rule for role, rule in _SHARED.items() if role != "payer"},
        "debit": HeaderRule(
            "money",
            "payment|debit|settled|applied amount",
            f"{NOT_MOVED} credit invoice reference",
            MONEY_FREE,
        ),
        "credit": HeaderRule(
            "money", "credit|invoice", f"{NOT_MOVED} debit payment applied reference document", MONEY_FREE
        ),
        "type": HeaderRule(
            "name", "transaction type|document type|=type|entry type", "vendor account payment tax category"
        ),
        "party": HeaderRule(
            "name",
            "vendor name|vendor|payee|party name|party|=name|account name",
            f"{NOT_PARTY} number user",
            "name merchant",
        ),
        "party_code": HeaderRule(
            "name", "vendor number|party number|vendor account", NOT_NAMED, "number account"
        ),
        "account": HeaderRule(
            "name",
            "expense type|category|ledger account|account|expense",
            "vendor bank amount payee",
            "name text type merchant",
            is_spare=True,
        ),
        "user": HeaderRule(
            "name", f"{_SHARED['user'].patterns}|card name|employee", "changed", "name number card"
        ),
    },
    credit_sign=1,
)


def _layout(table: Table) -> Layout:
    columns = map_columns(table, SPECIFICATION)
    is_unheld = not columns.keys() & SPECIFICATION.holders and not table.has_headings
    if (
        is_unheld
        and table.concepts(columns.get("account")) == {"account"}
        and "account" not in table.settings.columns
    ):
        columns["party_code"] = columns.pop("account")  # as SAP heads a supplier's number
    if is_listing(table, columns, SPECIFICATION):
        return Layout("listing of bills", SPECIFICATION, columns)
    columns.pop("settled", None)
    is_ledger = columns.keys() & {"type", "side", "debit", "due", "applied_to"}
    return Layout("payables ledger" if is_ledger else "list of spending", SPECIFICATION, columns)


def _read_refunds(rows: Rows) -> Rows:
    """In a list of spending, the few negative amounts that name a merchant are refunds and not payments."""
    is_payment = (pl.col("type") == "payment") & pl.col("party").is_not_null()
    if rows.layout.format != "list of spending" or 4 * rows.count(is_payment) > rows.frame.height:
        return rows
    return rows.with_columns(
        type=pl.when(is_payment).then(pl.lit("credit", RECEIVABLE_TYPE)).otherwise("type")
    )


READER = KindReader(SPECIFICATION, _layout, sift=SIFT, build=(read_items, _read_refunds))
