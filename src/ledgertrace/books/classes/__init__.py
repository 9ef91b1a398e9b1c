"""The class of each ledger account: from its file, its name, its number, its neighbours or its postings."""

from bisect import bisect
from collections.abc import Iterable, Mapping

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, describe_accounts, main_flows, with_listed
from ledgertrace.books.classes.behaviour import infer_classes
from ledgertrace.books.classes.charts import Chart, recognise
from ledgertrace.books.classes.corrections import BY_NAME, INCOME_STATEMENT, Guess, corrected
from ledgertrace.books.classes.names import Rule, match_names
from ledgertrace.books.classes.types import class_within, root_section

_LIABILITIES = (Class.PAYABLE, Class.DEBT, Class.OTHER_LIABILITY, Class.EQUITY)
_ASSETS = (Class.CASH, Class.RECEIVABLE, Class.INVENTORY, Class.LOAN_ASSET, Class.OTHER_ASSET)

_FREELY_NUMBERED = (Class.RECEIVABLE, Class.INVENTORY, Class.OTHER_ASSET)
_IN_US_CHART = "its number, in the common US chart"


class Account(BaseModel):
    """A ledger account, its class, and what the class rests on."""

    account: str
    name: str | None
    account_class: Class
    basis: str


def classify(
    journal: pl.DataFrame,
    chosen: Mapping[str, Class],
    listed: pl.DataFrame | None = None,
    statements: Iterable[str] = (),
) -> list[Account]:
    """Class every account of a journal. The auditor's `chosen` classes replace guesses, and cause none.

    `listed` holds what charts and trial balances say of accounts, and adds those that have a balance.
    `statements` names the accounts whose bank statements were supplied.
    """
    accounts = describe_accounts(journal)
    accounts = accounts if listed is None else with_listed(accounts, listed)
    if not accounts:
        return []
    rules = match_names(pl.Series([account.name or account.account for account in accounts]))
    flows = main_flows(journal, [account.account for account in accounts])
    certain = {
        account.account: kind
        for account, rule in zip(accounts, rules, strict=True)
        if (
            kind := account.stated
            or (rule.account_class if rule and rule.is_decisive and not rule.if_credit else None)
        )
    }
    chart = recognise(accounts, certain, flows)
    guesses = {
        account.account: guess
        for account, rule in zip(accounts, rules, strict=True)
        if (guess := _from_labels(account, rule, chart))
    }
    guesses |= _from_neighbours(accounts, guesses)
    # Firms order their current assets as they please, so there a number stands only if postings are silent.
    loose: dict[str, tuple[Class, ...]] = {
        name: _ASSETS
        for name, (kind, basis) in guesses.items()
        if kind in _FREELY_NUMBERED and basis == _IN_US_CHART
    }
    # A topic such as "Contractors" may be part of a customer's or supplier's name.
    loose |= {
        account.account: (Class.RECEIVABLE, Class.PAYABLE)
        for account, rule in zip(accounts, rules, strict=True)
        if rule and not rule.is_decisive and not account.one_sided and guesses[account.account][1] in BY_NAME
    }
    banked = _with_statements(accounts, statements)
    guesses |= {
        name: (Class.CASH, "its statement") for name in banked if name in loose or name not in guesses
    }
    known = {name: kind for name, (kind, _) in guesses.items() if name not in loose or name in banked}
    for name, kind in infer_classes(journal, accounts, known, flows).items():
        if name not in loose or (kind in loose[name] and kind is not guesses[name][0]):
            guesses[name] = (kind, "its postings")
    guesses = corrected(accounts, rules, guesses, flows, chart, banked)

    classed = []
    for account in accounts:
        kind, basis = guesses.get(account.account, (Class.UNKNOWN, "nothing in the books shows its class"))
        if chosen.get(account.account, kind) is not kind:
            kind, basis = chosen[account.account], "the engagement file"
        classed.append(Account(account=account.account, name=account.name, account_class=kind, basis=basis))
    return classed


def _from_labels(account: Activity, rule: Rule | None, chart: Chart | None) -> Guess | None:
    if account.stated:
        return account.stated, "stated in the file"
    section = root_section(account.account) or root_section(account.name or "")
    if section and (within := class_within(section, rule)):
        return within, "its name and its place in the chart"
    numbered = chart.classify(account.number) if chart else None
    if chart and numbered and (rule is None or _number_wins(chart, numbered, rule)):
        return numbered, f"its number, in the {chart.name} chart"
    if rule is None:
        return None
    if rule.if_credit is None:
        return rule.account_class, "its name"
    if rule.if_credit is Class.DEBT and numbered in _ASSETS + _LIABILITIES:
        return (Class.DEBT if numbered in _LIABILITIES else rule.account_class), "its name and number"
    is_credit = account.is_owed if rule.if_credit is Class.DEBT else account.leans_to_credit
    return (rule.if_credit if is_credit else rule.account_class), "its name and postings"


def _number_wins(chart: Chart, numbered: Class, rule: Rule) -> bool:
    """Names beat numbers, unless the name is only a topic or a standard chart rules it out."""
    in_income_statement = rule.account_class in INCOME_STATEMENT
    if not rule.is_decisive:
        # Firms order their assets freely, and nobody calls the bank or the trade debtors "Equipment".
        if (
            numbered in (Class.CASH, Class.RECEIVABLE)
            and rule.account_class in _ASSETS
            and not chart.standard
        ):
            return False
        return (
            not (in_income_statement and numbered in INCOME_STATEMENT)
            or chart.standard
            or numbered is Class.REVENUE
        )
    # A customer's or supplier's own account bears the party's name, which may be "Bank of the North".
    personal = numbered in (Class.RECEIVABLE, Class.PAYABLE) and rule.account_class not in (
        numbered,
        Class.ACCRUAL,
    )
    return chart.standard and (personal or in_income_statement != (numbered in INCOME_STATEMENT))


def _from_neighbours(accounts: list[Activity], guesses: Mapping[str, Guess]) -> dict[str, Guess]:
    """Give an account the class of those numbered just before and after it, where the two agree."""
    numbers = {a.account: (len(a.number), a.number) for a in accounts if a.number}
    classed = sorted((number, guesses[name][0]) for name, number in numbers.items() if name in guesses)
    found = {}
    for name, number in numbers.items():
        place = bisect(classed, number, key=lambda pair: pair[0])
        if name not in guesses and 0 < place < len(classed) and classed[place - 1][1] is classed[place][1]:
            found[name] = (classed[place][1], "the accounts numbered next to it")
    return found


def _with_statements(accounts: list[Activity], statements: Iterable[str]) -> set[str]:
    """Give the accounts that have the code or the name of some statement's account."""
    names = {name.casefold() for name in statements}
    return {
        each.account
        for each in accounts
        if each.account.casefold() in names or (each.name or each.account).casefold() in names
    }
