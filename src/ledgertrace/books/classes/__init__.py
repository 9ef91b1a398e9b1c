"""The class of each ledger account: from its file, its name, its number, its neighbours or its postings."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, Flows, describe_accounts, main_flows, with_listed
from ledgertrace.books.classes.behaviour import LEAST_ENTRIES, infer_classes
from ledgertrace.books.classes.charts import Chart, recognise
from ledgertrace.books.classes.names import Rule, match_names
from ledgertrace.books.classes.types import class_within, root_section

_INCOME_STATEMENT = (Class.REVENUE, Class.EXPENSE, Class.PAYROLL)
_LIABILITIES = (Class.PAYABLE, Class.DEBT, Class.OTHER_LIABILITY, Class.EQUITY)
_ASSETS = (Class.CASH, Class.RECEIVABLE, Class.INVENTORY, Class.LOAN_ASSET, Class.OTHER_ASSET)

_MAY_BE_A_BANK = (Class.DEBT, Class.REVENUE)  # an overdraft, or one such as Cash - Revenue
_FREELY_NUMBERED = (Class.RECEIVABLE, Class.INVENTORY, Class.OTHER_ASSET)
_IN_US_CHART = "its number, in the common US chart"
_BY_NAME = ("its name", "its name and postings")
# It takes a year of monthly lines for postings to overrule a name.
_MANY_LINES = 12
# A bank's charges are under this share of the usual receipt, and sums that are put by are not.
_SMALL_CHARGE = 0.1

_Guess = tuple[Class, str]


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
        if rule and not rule.is_decisive and not account.one_sided and guesses[account.account][1] in _BY_NAME
    }
    banked = _with_statements(accounts, statements)
    guesses |= {
        name: (Class.CASH, "its statement") for name in banked if name in loose or name not in guesses
    }
    known = {name: kind for name, (kind, _) in guesses.items() if name not in loose or name in banked}
    for name, kind in infer_classes(journal, accounts, known, flows).items():
        if name not in loose or (kind in loose[name] and kind is not guesses[name][0]):
            guesses[name] = (kind, "its postings")
    guesses |= _correct_contradicted(
        accounts, rules, guesses, flows, _placed(accounts, guesses, chart, banked)
    )
    for account, rule in zip(accounts, rules, strict=True):
        if (
            rule
            and rule.in_transit
            and not account.stated
            and _banks_receipts(account.account, guesses, flows)
        ):
            guesses[account.account] = (Class.CASH, "its name and postings")

    classed = []
    for account in accounts:
        kind, basis = guesses.get(account.account, (Class.UNKNOWN, "nothing in the books shows its class"))
        if chosen.get(account.account, kind) is not kind:
            kind, basis = chosen[account.account], "the engagement file"
        classed.append(Account(account=account.account, name=account.name, account_class=kind, basis=basis))
    return classed


def _from_labels(account: Activity, rule: Rule | None, chart: Chart | None) -> _Guess | None:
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


def _correct_contradicted(
    accounts: list[Activity],
    rules: list[Rule | None],
    guesses: Mapping[str, _Guess],
    flows: Flows,
    placed: Mapping[str, _Guess],
) -> dict[str, _Guess]:
    """Correct the classes that a name or a number suggests and that the balance or the postings rule out."""
    paid: Counter[str] = Counter()
    # A few reclassifications also move sums to a cost, but leave most of the account where it was.
    used_up = {credit for debit, credit in flows if guesses.get(debit, (None,))[0] is Class.EXPENSE}
    used_up -= {account.account for account in accounts if account.piles_up}
    for (debit, credit), entries in flows.items():
        paid[debit] += entries * (guesses.get(credit, (None,))[0] in (Class.CASH, Class.PAYABLE))
    found = {}
    for account, rule in zip(accounts, rules, strict=True):
        name = account.account
        kind = None if account.stated or name not in guesses else guesses[name][0]
        # Instalments on a loan that was drawn before the period look like a cost.
        is_repaid = kind is Class.EXPENSE and guesses[name][1] == "its postings"
        is_only_named = kind and guesses[name][1] in _BY_NAME and name not in used_up
        if (kind is Class.LOAN_ASSET or is_repaid) and (account.closing or 0) < 0:
            found[name] = (Class.DEBT, "its credit balance")
        elif kind is Class.CASH and is_only_named and _is_bank_charge(account, accounts, guesses, flows):
            found[name] = (Class.EXPENSE, "its postings")
        elif kind and is_only_named and name in placed and _is_posted_as(account, placed[name][0], kind):
            found[name] = placed[name]
        elif kind is Class.EXPENSE and is_only_named and _is_charged_to_customers(account, guesses, flows):
            found[name] = (Class.REVENUE, "its postings")
        elif kind in _MAY_BE_A_BANK and not account.one_sided and _is_main_bank(name, guesses, flows):
            found[name] = (Class.CASH, "its postings")
        elif kind is Class.TAX and _is_billed_and_collected(name, guesses, flows):
            found[name] = (Class.RECEIVABLE, "its postings")
        elif rule and kind and guesses[name][1] == "its name":
            is_spent = account.one_sided and paid[name] >= max(LEAST_ENTRIES, account.lines / 2)
            # "Raw Materials" may be the stock, or what was bought.
            may_be_purchases = not rule.is_decisive or placed.get(name, (None,))[0] is Class.EXPENSE
            is_purchases = kind is Class.INVENTORY and may_be_purchases and name not in used_up
            if is_spent and (is_purchases or (kind is Class.REVENUE and not rule.is_contra)):
                found[name] = (Class.EXPENSE, "its postings")
    return found


def _with_statements(accounts: list[Activity], statements: Iterable[str]) -> set[str]:
    """Give the accounts that have the code or the name of some statement's account."""
    names = {name.casefold() for name in statements}
    return {
        each.account
        for each in accounts
        if each.account.casefold() in names or (each.name or each.account).casefold() in names
    }


def _placed(
    accounts: list[Activity], guesses: Mapping[str, _Guess], chart: Chart | None, banked: set[str]
) -> dict[str, _Guess]:
    """Give the class that each account would have by a statement of its name, or else by its number.

    A chart of the firm's own still keeps a class together, in a block of numbers with one first digit.
    """
    blocks = defaultdict[tuple[int, str], Counter[Class]](Counter)
    for account in accounts:
        if account.number and account.account in guesses:
            blocks[len(account.number), account.number[0]][guesses[account.account][0]] += 1
    placed: dict[str, _Guess] = {}
    for account in accounts:
        name, number = account.account, account.number
        kind = chart.classify(number) if chart else None
        if number and not chart and name in guesses:
            others = blocks[len(number), number[0]] - Counter([guesses[name][0]])
            kind = next(iter(others)) if len(others) == 1 else None
        if name in banked:
            placed[name] = (Class.CASH, "its statement and postings")
        elif kind:
            placed[name] = (kind, "its number and postings")
    return placed


def _is_posted_as(account: Activity, placed: Class, named: Class) -> bool:
    """Tell whether an account's postings side with its place, against a word such as "Loan" in its name."""
    if account.lines < _MANY_LINES or named is Class.EQUITY:
        return False
    if placed in _INCOME_STATEMENT:
        is_posted_so = account.one_sided and account.leans_to_credit == (placed is Class.REVENUE)
        return is_posted_so and named not in _INCOME_STATEMENT
    # A bank account or a liability that is called "Payroll" is emptied again and again, and a cost is not.
    is_emptied = account.is_emptied and (account.leans_to_credit or not account.one_sided)
    return is_emptied and named in (Class.EXPENSE, Class.PAYROLL)


def _is_bank_charge(
    account: Activity, accounts: list[Activity], guesses: Mapping[str, _Guess], flows: Flows
) -> bool:
    """Tell a cost that is named after the bank from money that is put by there."""
    if account.debit_lines < _MANY_LINES or account.leans_to_credit or not account.one_sided:
        return False
    came, went = _other_sides(account.account, guesses, flows)
    if 2 * came.total() < account.debit_lines and not went[Class.CASH]:
        return True  # it is the lesser part of each payout, and is never banked
    banks = (each for each in accounts if guesses.get(each.account, (None,))[0] is Class.CASH)
    main = max(banks, key=lambda each: each.debits)
    return account.debits / account.debit_lines < _SMALL_CHARGE * main.debits / main.debit_lines


def _is_charged_to_customers(account: Activity, guesses: Mapping[str, _Guess], flows: Flows) -> bool:
    """Tell income that is named like a cost, as a lender's Finance Charges are, from a supplier's rebates."""
    if not (account.one_sided and account.leans_to_credit and account.lines >= _MANY_LINES):
        return False
    _, debited = _other_sides(account.account, guesses, flows)
    charged = debited[Class.RECEIVABLE] + debited[Class.LOAN_ASSET]
    return charged >= _MANY_LINES and 2 * charged > debited.total()


def _is_main_bank(name: str, guesses: Mapping[str, _Guess], flows: Flows) -> bool:
    """Tell an account on which the firm does its banking: customers pay into it, and it pays suppliers."""
    came, went = _other_sides(name, guesses, flows)
    return min(came[Class.RECEIVABLE], went[Class.PAYABLE]) >= max(_MANY_LINES, (came + went).total() / 10)


def _is_billed_and_collected(name: str, guesses: Mapping[str, _Guess], flows: Flows) -> bool:
    """Tell the taxes that a town levies from those that a firm pays."""
    came, went = _other_sides(name, guesses, flows)
    billed, collected = came[Class.REVENUE] + came[Class.ACCRUAL], went[Class.CASH]
    return 2 * billed > came.total() and 2 * collected > went.total() and collected >= _MANY_LINES


def _other_sides(
    name: str, guesses: Mapping[str, _Guess], flows: Flows
) -> tuple[Counter[Class | None], Counter[Class | None]]:
    """Count the entries that debit an account, and those that credit it, by the class of their other side."""
    came, went = Counter[Class | None](), Counter[Class | None]()
    for (debit, credit), entries in flows.items():
        if debit == name:
            came[guesses.get(credit, (None,))[0]] += entries
        elif credit == name:
            went[guesses.get(debit, (None,))[0]] += entries
    return came, went


def _banks_receipts(name: str, guesses: Mapping[str, _Guess], flows: Flows) -> bool:
    """Tell whether an account mostly takes what customers pay and passes it to a bank, as a till does."""
    came, went = _other_sides(name, guesses, flows)
    return 2 * came[Class.RECEIVABLE] > came.total() and 2 * went[Class.CASH] > went.total()


def _number_wins(chart: Chart, numbered: Class, rule: Rule) -> bool:
    """Names beat numbers, unless the name is only a topic or a standard chart rules it out."""
    in_income_statement = rule.account_class in _INCOME_STATEMENT
    if not rule.is_decisive:
        # Firms order their assets freely, and nobody calls the bank or the trade debtors "Equipment".
        if (
            numbered in (Class.CASH, Class.RECEIVABLE)
            and rule.account_class in _ASSETS
            and not chart.standard
        ):
            return False
        return (
            not (in_income_statement and numbered in _INCOME_STATEMENT)
            or chart.standard
            or numbered is Class.REVENUE
        )
    # A customer's or supplier's own account bears the party's name, which may be "Bank of the North".
    personal = numbered in (Class.RECEIVABLE, Class.PAYABLE) and rule.account_class not in (
        numbered,
        Class.ACCRUAL,
    )
    return chart.standard and (personal or in_income_statement != (numbered in _INCOME_STATEMENT))


def _from_neighbours(accounts: list[Activity], guesses: Mapping[str, _Guess]) -> dict[str, _Guess]:
    """Give an account the class of those numbered just before and after it, where the two agree."""
    numbers = {a.account: (len(a.number), a.number) for a in accounts if a.number}
    classed = sorted((number, guesses[name][0]) for name, number in numbers.items() if name in guesses)
    found = {}
    for name, number in numbers.items():
        place = bisect(classed, number, key=lambda pair: pair[0])
        if name not in guesses and 0 < place < len(classed) and classed[place - 1][1] is classed[place][1]:
            found[name] = (classed[place][1], "the accounts numbered next to it")
    return found
