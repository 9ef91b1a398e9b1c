"""Classes that a name or a number suggests, and that the balance or the postings rule out."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, Flows
from ledgertrace.books.classes.behaviour import LEAST_ENTRIES
from ledgertrace.books.classes.charts import Chart
from ledgertrace.books.classes.names import Rule

INCOME_STATEMENT = (Class.REVENUE, Class.EXPENSE, Class.PAYROLL)
BY_NAME = ("its name", "its name and postings")
_MAY_BE_A_BANK = (Class.DEBT, Class.REVENUE)  # an overdraft, or one such as Cash - Revenue
# It takes a year of monthly lines for postings to overrule a name.
_MANY_LINES = 12
# A bank's charges are under this share of the usual receipt, and sums that are put by are not.
_SMALL_CHARGE = 0.1
_PLAINLY_CASH = re.compile(r"(?i)\b(checking|chequing|savings|current|account|acct|a/c|cash)\b")

Guess = tuple[Class, str]  # a class, and what it rests on


def corrected(
    accounts: list[Activity],
    rules: list[Rule | None],
    guesses: Mapping[str, Guess],
    flows: Flows,
    chart: Chart | None,
    banked: set[str],
) -> dict[str, Guess]:
    """Give the guesses with their corrections. `banked` holds the accounts that have a statement."""
    placed = _placed(accounts, guesses, chart, banked)
    found = {**guesses, **_correct_contradicted(accounts, rules, guesses, flows, placed)}
    for account, rule in zip(accounts, rules, strict=True):
        name = account.account
        is_in_transit = rule and rule.in_transit and not account.stated
        if is_in_transit and _banks_receipts(name, found, flows):
            found[name] = (Class.CASH, "its name and postings")
        elif name in banked and guesses[name][0] is Class.CASH:
            found[name] = guesses[name]  # however small its deposits
    return found


def _correct_contradicted(
    accounts: list[Activity],
    rules: list[Rule | None],
    guesses: Mapping[str, Guess],
    flows: Flows,
    placed: Mapping[str, Guess],
) -> dict[str, Guess]:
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
        is_only_named = kind and guesses[name][1] in BY_NAME and name not in used_up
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


def _placed(
    accounts: list[Activity], guesses: Mapping[str, Guess], chart: Chart | None, banked: set[str]
) -> dict[str, Guess]:
    """Give the class that each account would have by a statement of its name, or else by its number.

    A chart of the firm's own still keeps a class together, in a block of numbers with one first digit.
    """
    blocks = defaultdict[tuple[int, str], Counter[Class]](Counter)
    for account in accounts:
        if account.number and account.account in guesses:
            blocks[len(account.number), account.number[0]][guesses[account.account][0]] += 1
    placed: dict[str, Guess] = {}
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
    if placed in INCOME_STATEMENT:
        is_posted_so = account.one_sided and account.leans_to_credit == (placed is Class.REVENUE)
        return is_posted_so and named not in INCOME_STATEMENT
    # A bank account or a liability that is called "Payroll" is emptied again and again, and a cost is not.
    is_emptied = account.is_emptied and (account.leans_to_credit or not account.one_sided)
    return is_emptied and named in (Class.EXPENSE, Class.PAYROLL)


def _is_bank_charge(
    account: Activity, accounts: list[Activity], guesses: Mapping[str, Guess], flows: Flows
) -> bool:
    """Tell a cost that is named after the bank from money that is put by there."""
    if account.debit_lines < _MANY_LINES or account.leans_to_credit or not account.one_sided:
        return False
    came, went = _other_sides(account.account, guesses, flows)
    takes_receipts = came[Class.RECEIVABLE] + came[Class.REVENUE] >= account.debit_lines / 4
    if takes_receipts or went[Class.CASH] or _PLAINLY_CASH.search(account.name or account.account):
        return False
    if 2 * came.total() < account.debit_lines:
        return True  # it is the lesser part of each payout
    banks = (each for each in accounts if guesses.get(each.account, (None,))[0] is Class.CASH)
    main = max(banks, key=lambda each: each.debits)
    return account.debits / account.debit_lines < _SMALL_CHARGE * main.debits / main.debit_lines


def _is_charged_to_customers(account: Activity, guesses: Mapping[str, Guess], flows: Flows) -> bool:
    """Tell income that is named like a cost, as a lender's Finance Charges are, from a supplier's rebates."""
    if not (account.one_sided and account.leans_to_credit and account.lines >= _MANY_LINES):
        return False
    _, debited = _other_sides(account.account, guesses, flows)
    charged = debited[Class.RECEIVABLE] + debited[Class.LOAN_ASSET]
    return charged >= _MANY_LINES and 2 * charged > debited.total()


def _is_main_bank(name: str, guesses: Mapping[str, Guess], flows: Flows) -> bool:
    """Tell an account on which the firm does its banking: customers pay into it, and it pays suppliers."""
    came, went = _other_sides(name, guesses, flows)
    return min(came[Class.RECEIVABLE], went[Class.PAYABLE]) >= max(_MANY_LINES, (came + went).total() / 10)


def _is_billed_and_collected(name: str, guesses: Mapping[str, Guess], flows: Flows) -> bool:
    """Tell the taxes that a town levies from those that a firm pays."""
    came, went = _other_sides(name, guesses, flows)
    billed, collected = came[Class.REVENUE] + came[Class.ACCRUAL], went[Class.CASH]
    return 2 * billed > came.total() and 2 * collected > went.total() and collected >= _MANY_LINES


def _other_sides(
    name: str, guesses: Mapping[str, Guess], flows: Flows
) -> tuple[Counter[Class | None], Counter[Class | None]]:
    """Count the entries that debit an account, and those that credit it, by the class of their other side."""
    came, went = Counter[Class | None](), Counter[Class | None]()
    for (debit, credit), entries in flows.items():
        if debit == name:
            came[guesses.get(credit, (None,))[0]] += entries
        elif credit == name:
            went[guesses.get(debit, (None,))[0]] += entries
    return came, went


def _banks_receipts(name: str, guesses: Mapping[str, Guess], flows: Flows) -> bool:
    """Tell whether an account mostly takes what customers pay and passes it to a bank, as a till does."""
    came, went = _other_sides(name, guesses, flows)
    return 2 * came[Class.RECEIVABLE] > came.total() and 2 * went[Class.CASH] > went.total()
