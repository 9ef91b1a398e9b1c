"""Journals: a line of a double-entry ledger in each row, or both of its sides."""

import re

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, AccountClass
from ledgertrace.books.classes.names import match_names
from ledgertrace.books.source import Check
from ledgertrace.books.tables.kinds.entries import number_entries
from ledgertrace.books.tables.kinds.signs import refuse_unsigned, size, with_signs, word_meanings
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.type_words import SIDES, bare, meaning

# Account types that settle a class. Broad ones such as "Asset" or "Expense" leave it to the account's name.
_STATED_CLASSES = {
    AccountClass.CASH: r"bank|cash( (and|at) (bank|cash equivalents))?",
    AccountClass.RECEIVABLE: r"(accounts? )?receivables?( a r)?|acct rec",
    AccountClass.PAYABLE: r"(accounts? )?payables?( a p)?|acct pay",
    AccountClass.REVENUE: r"income|revenues?|sales",
    AccountClass.INVENTORY: r"inventory",
    AccountClass.DEBT: r"credit card",
    AccountClass.EQUITY: r"equity",
}
# Three lines in four on one side. Closing entries and reversals come nowhere near it.
LEAST_LEANING = 0.5


def build(rows: Rows) -> None:
    """Set each line's amount, account, party and entry."""
    if rows.has("debit"):
        rows.set(amount=size("debit") - size("credit"))
        rows.drop(["debit", "credit"])
    elif rows.has("side"):
        _sign_by_side(rows)
    if rows.has("debit_account", "credit_account"):
        both = rows.frame.with_row_index("run")
        rows.frame = pl.concat(
            both.with_columns(account=f"{side}_account", amount=pl.col("amount") * sign)
            for side, sign in (("debit", 1), ("credit", -1))
        )
    elif not rows.has("side") and "debit" not in rows.layout.columns and not (rows.frame["amount"] < 0).any():
        raise rows.error(
            f"no amount in {quote(rows.layout.columns['amount'])} is negative, and no column tells "
            f"debits from credits",
            f"Export that column too, or name it with {setting(rows.file, 'columns', 'side')}.",
        )
    rows.set(
        account=rows.first("account", "account_name"),
        party=rows.first("party", "vendor", "employee", "party_code", "vendor_code"),
        party_code=rows.first("party_code", "vendor_code"),
        entry_type=rows.first("entry_type", "source", "type", "journal"),
    )
    if not rows.layout.columns.keys() & {"debit", "side", "debit_account"} and _credits_are_positive(rows):
        rows.set(amount=-pl.col("amount"))
        detail = "Revenue is positive and costs are negative, so positive amounts are read as credits."
        rows.checks.append(Check(name="Signs", outcome="note", detail=detail))
    if rows.has("account_type"):
        classes = {name: _stated_class(name) for name in rows.values("account_type")}
        rows.set(account_class=rows.mapped("account_type", classes, ACCOUNT_CLASS))
    if rows.has("entry") and _numbers_nothing(rows.frame):
        rows.drop(["entry"])
    rows.set(entry_id=number_entries(rows.frame))


def _sign_by_side(rows: Rows) -> None:
    def guess(word: str) -> str | None:
        return {"+": "debit", "+1": "debit", "1": "debit", "-": "credit", "-1": "credit"}.get(
            word
        ) or meaning(word, SIDES)

    signs = {
        word: {"debit": 1, "credit": -1}.get(side or "")
        for word, side in word_meanings(rows, "side", guess).items()
    }
    amounts = with_signs(rows, "side", signs)
    refuse_unsigned(rows, amounts, "side", '"debit" or "credit"')
    rows.set(amount=amounts.fill_null(0))


def _credits_are_positive(rows: Rows) -> bool:
    """Tell whether the accounts that are named as revenue and as costs both lean the wrong way."""
    name = "account_name" if rows.has("account_name") else "account"
    signs = pl.col("amount").sign()
    accounts = rows.frame.group_by(name).agg(leaning=signs.sum(), lines=signs.abs().sum()).drop_nulls()
    classes = [rule and str(rule.account_class) for rule in match_names(accounts[name].cast(pl.String))]
    for account_class, usual in ((AccountClass.REVENUE, -1), (AccountClass.EXPENSE, 1)):
        named = accounts.filter(pl.Series([found == account_class for found in classes], dtype=pl.Boolean))
        if -usual * named["leaning"].sum() <= LEAST_LEANING * float(named["lines"].sum()):
            return False
    return True


def _stated_class(account_type: str) -> str | None:
    return next(
        (str(name) for name, words in _STATED_CLASSES.items() if re.fullmatch(words, bare(account_type))),
        None,
    )


def _numbers_nothing(lines: pl.DataFrame) -> bool:
    """Tell whether one entry number stands on every day, as when a program writes 0 throughout."""
    entry, day = lines["entry"], lines["date"]
    return bool(entry.head(1000).n_unique() == 1 and entry.n_unique() == 1 and day.n_unique() > 1)
