"""Trial balances: each account's balance at one date, or at the end of each of several periods."""

import re

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.books.tables.columns.accounts import indent_columns, listed_accounts
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.columns.money import amounts
from ledgertrace.books.tables.columns.roles import assign_roles
from ledgertrace.books.tables.dates import find_date
from ledgertrace.books.tables.kinds import chart
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.specification import (
    MONEY,
    MOVEMENT_ROLES,
    OWNER_ROLES,
    HeaderRule,
    Specification,
)
from ledgertrace.books.tables.stages.ledger_accounts import name_accounts, orient_ledger, state_classes
from ledgertrace.books.tables.stages.reports import report_date, report_missing_date, sift_report
from ledgertrace.books.tables.stages.signs import (
    AMOUNT,
    join_sides,
    reverse_signs_if,
    side_amount,
    sign_by_side,
)
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.type_words import SIDES, meaning
from ledgertrace.books.tables.words import TRIAL_BALANCE, concepts

# With fewer accounts to a date than this, a table may be a journal that has one entry a month.
LEAST_ACCOUNTS = 5

_FREE = "amount value local currency iso balance total net"
_NOT_CLOSING = "opening rate foreign"

SPECIFICATION = Specification(
    Kind.TRIAL_BALANCE,
    roles={
        "date": HeaderRule("date", "date|period", "changed entered", "period closing"),
        **chart.SPECIFICATION.roles,
        "amount": HeaderRule(
            "money",
            "closing balance|closing|balance|amount|net|total|year",
            f"{_NOT_CLOSING} debit credit transaction",
            _FREE,
        ),
        **{
            side: HeaderRule(
                "money", f"closing {side}|balance {side}|{side}", f"{_NOT_CLOSING} {other}", _FREE
            )
            for side, other in (("debit", "credit"), ("credit", "debit"))
        },
        "side": MOVEMENT_ROLES["side"],
        "opening": HeaderRule("money", "opening", "debit credit", _FREE),
        "opening_debit": HeaderRule("money", "opening debit", "credit", _FREE),
        "opening_credit": HeaderRule("money", "opening credit", "debit", _FREE),
        **OWNER_ROLES,
    },
    needs={"amount": MONEY, "account": {"account", "account_name"}},
    holders=("account", "account_name"),
    has_periods=True,
    has_movements=False,
    is_report=True,
)


def is_trial_balance(table: Table) -> bool:
    """Tell a table that gives each account once, or once in each period, with balances that cancel."""
    if any(re.search(TRIAL_BALANCE, title) for title in table.titles) or any(
        "debit" in concepts(name) for name in _periods(table)
    ):
        return True
    columns = assign_roles(table, SPECIFICATION, {})
    key = columns.get("account") or columns.get("account_name") or next(iter(table.texts), None)
    if key is None or not ("amount" in columns or {"debit", "credit"} <= columns.keys()):
        return False
    others = table.concepts(
        *(name for name in table.columns if name not in columns.values() and table.variety(name) > 1)
    )
    dated = [name for name, column in table.columns.items() if column.dates >= LEAST_SHARE > column.numbers]
    keys = [columns[role] for role in ("date", "company") if role in columns]
    if others & {"entry", "journal", "reference", "document", "party", "customer", "vendor", "invoice"}:
        return False
    if set(dated) - set(keys) or table.variety(key, *keys) < 0.9 * table.cells(key).count():
        return False
    least_to_a_date = max(LEAST_ACCOUNTS, table.variety(key) / 2)
    if "date" in columns and table.variety(key, *keys) < least_to_a_date * table.variety(*keys):
        return False
    has_sides = "side" in columns or {"debit", "credit"} <= columns.keys()
    return (
        has_sides
        or _cancels(table, columns["amount"])
        or table.concepts(columns["amount"], key) >= {"closing", "account"}
    )


def _cancels(table: Table, header: str) -> bool:
    """Tell whether a column's balances cancel, but for rounding."""
    figures = amounts(table, header)
    return bool((figures < 0).any() and (abs(int(figures.sum())) < UNIT or not table.is_whole))


def _periods(table: Table) -> dict[str, str]:
    """Give the period in the header of each column of figures, if the table has several."""
    found = {
        name: period
        for name, column in table.columns.items()
        if (column.numbers or not column.sample)
        and (period := find_date(name, years=True))
        and "opening" not in column.concepts
    }
    return found if len(set(found.values())) > 1 else {}


def _layout(table: Table) -> Layout:
    periods = _periods(table)
    columns = map_columns(table, SPECIFICATION)
    known = listed_accounts(table, columns)
    # Beside debits and credits that have no date, dated columns are comparatives.
    if periods and columns.get("debit", next(iter(periods))) in periods:
        known |= {f"amount {index}": name for index, name in enumerate(periods, 1)} | dict.fromkeys(MONEY, "")
    elif {"debit", "credit"} <= columns.keys():
        is_closing = table.concepts(columns["debit"]) & {"closing", "balance"}
        has_balance = "amount" in columns and ("side" in columns or _cancels(table, columns["amount"]))
        is_stated = has_balance and table.concepts(columns["amount"]) & {"closing", "balance"}
        prefers_amount = "amount" in table.settings.columns or (is_stated and not is_closing)
        known |= {"debit": "", "credit": ""} if prefers_amount else {"amount": "", "side": ""}
    else:
        known |= {"debit": "", "credit": ""}
    columns = map_columns(table, SPECIFICATION, known)
    return Layout("trial balance", SPECIFICATION, columns | indent_columns(table, columns, "account_name"))


def _unpivot_periods(rows: Rows) -> Rows:
    """Make a row of each account and period."""
    periods: dict[str, dict[str, str]] = {}
    for role in rows.roles("money"):
        if role.startswith("amount "):
            header = rows.layout.columns[role]
            side = next((side for side in ("debit", "credit") if side in concepts(header)), "amount")
            periods.setdefault(find_date(header, years=True) or "", {})[side] = role
    if not periods:
        return rows
    stated, parts = rows.frame["date"].max(), []
    for text, roles in periods.items():
        day = pl.lit(report_date(rows, text))
        if stated and text.isdecimal() and len(text) == 4:  # a year ends on the day that the title gives
            day = pl.lit(stated).dt.offset_by((int(text) - pl.lit(stated).dt.year()).cast(pl.String) + "y")
        sides = {
            side: pl.col(role) if side == "amount" else side_amount(role) for side, role in roles.items()
        }
        parts.append(rows.frame.with_columns(date=day, **sides).filter(rows.any_filled(*roles.values())))
    return rows.with_frame(pl.concat(parts, how="diagonal"))


def _sign_balances(rows: Rows) -> Rows:
    if rows.has("opening_debit", "opening_credit"):
        rows = rows.with_columns(opening=side_amount("opening_debit") - side_amount("opening_credit"))
    if rows.has("debit", "credit"):
        rows = join_sides(rows, "debit", "credit")
        are_balances = concepts(rows.layout.columns.get("debit", "closing")) & {"closing", "balance"}
        if rows.has("opening") and not are_balances:
            # Beside an opening balance, plain debits and credits are the movements since.
            rows = rows.with_columns(amount=pl.col("opening").fill_null(0) + AMOUNT).without("excess")
        return reverse_signs_if(rows, None)
    rows = rows.with_columns(amount=AMOUNT.fill_null(0))
    if rows.has("side"):
        return reverse_signs_if(sign_by_side(rows, lambda word: meaning(word, SIDES)), None)
    if not rows.count(AMOUNT < 0):
        raise rows.error(
            "no balance is negative, and no column tells debits from credits",
            "Export the trial balance again with its debit and credit columns.",
        )
    return orient_ledger(rows, rows.frame["amount"].sum() == 0)


def _orient_opening(rows: Rows) -> Rows:
    return rows.with_columns(opening=-pl.col("opening")) if rows.signs and rows.has("opening") else rows


READER = KindReader(
    SPECIFICATION,
    _layout,
    sift=(sift_report,),
    build=(
        name_accounts,
        _unpivot_periods,
        report_missing_date,
        _sign_balances,
        _orient_opening,
        state_classes,
    ),
)
