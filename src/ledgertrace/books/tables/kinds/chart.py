"""Charts of accounts: the name and type of each account, for the journals and trial balances beside them."""

import re

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.classes.types import section_of
from ledgertrace.books.tables.columns.accounts import listed_accounts
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.columns.roles import assign_roles
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.specification import ACCOUNT_ROLES, HeaderRule, Specification
from ledgertrace.books.tables.stages.ledger_accounts import name_accounts, state_classes
from ledgertrace.books.tables.stages.sifting import TEXT_ROW
from ledgertrace.books.tables.stages.totals import TOTAL_ROW
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.words import ONLY_TOTAL

_TITLE = re.compile(
    r"(?i)chart of accounts|account list|nominal list|kontenplan|plan comptable|plan de cuentas"
)
_NAME, _NUMBER = ACCOUNT_ROLES["account_name"], ACCOUNT_ROLES["account"]

SPECIFICATION = Specification(
    Kind.CHART,
    roles={
        "account": HeaderRule("name", f"{_NUMBER.patterns}|=number", _NUMBER.never),
        "account_name": HeaderRule("name", f"{_NAME.patterns}|=name|text", _NAME.never, "ledger"),
        "account_type": HeaderRule("name", "account type|type", "counter tax text", "ledger category"),
    },
    needs={"account": {"account", "account_name"}},
    holders=("account", "account_name"),
    has_movements=False,
    is_report=True,
)


def is_chart(table: Table) -> bool:
    """Tell a list of accounts, each named once, with no money but perhaps a balance."""
    columns = assign_roles(table, SPECIFICATION, {})
    key = columns.get("account") or columns.get("account_name")
    if key is None or table.variety(key) < 0.9 * table.cells(key).count():
        return False
    if any(map(_TITLE.search, table.titles)):
        return True
    has_types = (
        "account_type" in columns and table.columns[columns["account_type"]].share(section_of) >= LEAST_SHARE
    )
    others = [column for name, column in table.columns.items() if name not in columns.values()]
    if any(column.concepts & {"debit", "credit", "amount", "step"} and column.numbers for column in others):
        return False
    if any("date" in c.concepts for c in others) and table.concepts(*table.columns) & {"entry", "invoice"}:
        return False  # a register of documents, whose type may be "Sales"
    is_bare = not any(column.is_money or column.dates >= LEAST_SHARE for column in others)
    return has_types or (
        is_bare and len(columns) > 1 and bool(table.concepts(*columns.values()) & {"account"})
    )


def _layout(table: Table) -> Layout:
    columns = map_columns(table, SPECIFICATION, listed_accounts(table, map_columns(table, SPECIFICATION)))
    return Layout("chart of accounts", SPECIFICATION, columns)


def _sift(rows: Rows) -> Rows:
    rows = rows.leaving_out(rows.any_matches(SPECIFICATION.holders, ONLY_TOTAL), TOTAL_ROW)
    is_alone = pl.col("filled") < min(2, len(rows.layout.columns))
    return rows.leaving_out(is_alone | ~rows.any_filled(*SPECIFICATION.holders), TEXT_ROW)


READER = KindReader(SPECIFICATION, _layout, sift=(_sift,), build=(name_accounts, state_classes))
