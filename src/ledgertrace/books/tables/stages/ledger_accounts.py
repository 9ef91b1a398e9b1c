"""What a ledger's accounts show: their names, their stated classes, and which way the signs go."""

import re

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass, Kind, conform
from ledgertrace.books.classes.activity import describe_accounts, main_flows
from ledgertrace.books.classes.charts import gain_if_reversed
from ledgertrace.books.classes.names import match_names
from ledgertrace.books.classes.types import class_within, root_section, section_of
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.stages.signs import AMOUNT, reverse_signs_if, sign_question

# Accounts lean to one side if it has three lines in four. Closing entries and reversals come nowhere near it.
LEAST_LEANING = 0.5
# How much better a chart of accounts must fit the reversed signs to prove them, and to raise the question.
PROVING_GAIN, DOUBTFUL_GAIN = 0.25, 0.1
# Fewer lines than this fit some chart by chance.
LEAST_LINES = 20

_NUMBERED = re.compile(r"\d[\d.-]{2,}[ :\u00b7\u2013-]+([^\W\d].*)")


def orient_ledger(rows: Rows, is_balanced: bool) -> Rows:
    """Settle whether positive amounts are debits, from the accounts' names or else from their numbers."""
    revenue, costs = _revenue_and_cost_signs(rows)
    if revenue > 0 and costs >= 0 and not is_balanced:
        raise rows.error(
            "revenue is positive and the amounts do not balance, so they are signed by each account's "
            "natural side, which does not tell debits from credits",
            "Export the report again with its debit and credit columns.",
        )
    if revenue > 0 > costs:
        return reverse_signs_if(rows, "revenue is positive and costs are negative")
    if revenue < 0 or costs > 0:
        return reverse_signs_if(rows, None)
    gain = _gain_in_chart_fit_if_reversed(rows)
    if gain >= PROVING_GAIN:
        return reverse_signs_if(
            rows, "the account numbers show that revenue is positive and costs are negative"
        )
    if not rows.settings.signs and (gain >= DOUBTFUL_GAIN or revenue > 0 or costs < 0):
        cause = "the accounts suggest that credits are positive, but do not prove it"
        raise sign_question(rows, cause, "positive amounts are debits")
    return reverse_signs_if(rows, None)


def _revenue_and_cost_signs(rows: Rows) -> tuple[int, int]:
    """Give the sign of the accounts named as revenue, and that of the costs, or 0 where it is mixed."""
    name = "account_name" if rows.has("account_name") else "account"
    signs = AMOUNT.sign()
    accounts = (
        rows.frame.lazy()
        .group_by(name)
        .agg(leaning=signs.sum(), lines=signs.abs().sum())
        .drop_nulls()
        .collect()
    )
    names = accounts[name].cast(pl.String)
    classes = []
    for text, rule in zip(names, match_names(names), strict=True):
        # A topic such as "Rent" may be income or a cost, and returns are debited.
        is_sure = (
            rule
            and not rule.is_contra
            and (
                (rule.is_decisive and not rule.if_credit)
                or "expense" in text.lower()
                or "cost" in text.lower()
            )
        )
        section = root_section(text)
        classes.append(
            class_within(section, rule) if section else rule.account_class if rule and is_sure else None
        )
    sides = []
    for wanted in ({AccountClass.REVENUE}, {AccountClass.EXPENSE, AccountClass.PAYROLL}):
        named = accounts.filter(pl.Series([found in wanted for found in classes], dtype=pl.Boolean))
        # Each account has one vote, so that a busy bank account called Payroll cannot outvote the costs.
        leaning, least = (named["leaning"] / named["lines"].clip(1)).sum(), LEAST_LEANING * named.height
        sides.append((leaning > least) - (leaning < -least))
    return sides[0], sides[1]


def _gain_in_chart_fit_if_reversed(rows: Rows) -> float:
    if not rows.has("entry_id") or (rows.frame.height < LEAST_LINES and rows.has("account_name")):
        return 0.0
    journal = conform(rows.frame.select("date", "account", "amount", "entry_id"), Kind.JOURNAL)
    accounts = describe_accounts(journal)
    return (
        gain_if_reversed(accounts, main_flows(journal, [each.account for each in accounts]))
        if accounts
        else 0.0
    )


def name_accounts(rows: Rows) -> Rows:
    """Let an account that has no number go by its name, and take the name out of one like `1000 Checking`.

    The account keeps the whole cell, since that is how settings and the client's other files spell it.
    """
    has_both = rows.has("account", "account_name")
    rows = rows.with_columns(account=rows.first_filled("account", "account_name"))
    names = {
        cell: found[1]
        for cell in ([] if has_both else rows.values("account"))
        if (found := _NUMBERED.fullmatch(cell))
    }
    if not names:
        return rows
    return rows.with_columns(
        account_name=pl.coalesce(rows.look_up("account", names, NAME), rows.first_filled("account_name"))
    )


def state_classes(rows: Rows) -> Rows:
    """Give each row the class that its account's type, with its name, settles."""
    if not rows.has("account_type"):
        return rows
    frame = rows.frame.select("account_type", name=rows.first_filled("account_name", "account"))
    pairs = frame.unique().drop_nulls()
    sections = {word: section_of(word) for word in rows.values("account_type")}
    rules = match_names(pairs["name"].cast(pl.String))
    classes = [
        (section := sections[word]) and class_within(section, rule)
        for word, rule in zip(pairs["account_type"], rules, strict=True)
    ]
    pairs = pairs.with_columns(
        stated=pl.Series([each and str(each) for each in classes], dtype=ACCOUNT_CLASS)
    )
    found = frame.join(pairs, on=frame.columns, how="left", maintain_order="left")
    return rows.with_columns(account_class=found["stated"])
