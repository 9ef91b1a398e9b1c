"""What an export's account types say of a class. A broad type, such as "Asset", only narrows it."""

import re
from typing import NamedTuple

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.names import Rule


class AccountSection(NamedTuple):
    """A part of the financial statements: the classes in it, and that of an account which is none of them."""

    classes: frozenset[Class]
    otherwise: Class


_EITHER_SIDE = {Class.ACCRUAL, Class.TAX}
_ASSETS = AccountSection(
    frozenset(
        {Class.CASH, Class.RECEIVABLE, Class.INVENTORY, Class.LOAN_ASSET, Class.OTHER_ASSET} | _EITHER_SIDE
    ),
    Class.OTHER_ASSET,
)
_LIABILITIES = AccountSection(
    frozenset({Class.PAYABLE, Class.DEBT, Class.OTHER_LIABILITY} | _EITHER_SIDE), Class.OTHER_LIABILITY
)
_COSTS = AccountSection(frozenset({Class.EXPENSE, Class.PAYROLL}), Class.EXPENSE)


def _only(account_class: Class) -> AccountSection:
    return AccountSection(frozenset({account_class}), account_class)


_TERM = "(other )?(non ?current |current |curr |long term |short term |term )?"
_TYPES = {
    r"bank( accounts?)?|(asset )?cash( (and|at) (bank|cash equivalents))?|bank and cash|cash in hand":
        _only(Class.CASH),
    r"(asset |accounts? |trade )?receivables?( a r)?|acct ?rec|ar|(sundry )?debtors": _only(Class.RECEIVABLE),
    r"(liability |accounts? |trade )?payables?( a p)?|acct ?pay|ap|(sundry )?creditors": _only(Class.PAYABLE),
    r"(other |operating |(in)?direct )?(incomes?|revenues?)|sales( accounts)?|turnover|"
    r"ertrage|erlose|produits|ingresos":
        _only(Class.REVENUE),
    r"inventory|stock in hand": _only(Class.INVENTORY),
    r"credit cards?|(un)?secured loans|loans liability|bank (od|occ) a c": _only(Class.DEBT),
    r"duties (and )?taxes": _only(Class.TAX),
    r"equity|capital( account)?|eigenkapital": _only(Class.EQUITY),
    r"prepayments?": _only(Class.ACCRUAL),
    r"fixed assets?": _only(Class.OTHER_ASSET),
    rf"{_TERM}assets?|aktiva|actifs?|activos?": _ASSETS,
    rf"{_TERM}liabilit(y|ies)|termliab|currliab|verbindlichkeiten|pasivos?": _LIABILITIES,
    r"(other |operating |(in)?direct )?expenses?|expenditure|overheads?|direct costs?|cogs|purchase accounts|"
    r"cost of (goods sold|sales|revenue)|aufwand|aufwendungen|charges|gastos": _COSTS,
}  # fmt: skip


def section_of(account_type: str | None) -> AccountSection | None:
    """Give the section that a type names, as in `Other Current Asset`."""
    words = " ".join(re.findall(r"[^\W\d_]+", (account_type or "").lower()))
    return next((section for pattern, section in _TYPES.items() if re.fullmatch(pattern, words)), None)


def root_section(name: str) -> AccountSection | None:
    """Give the section at the root of a path such as `Expenses:Operating:Staff`."""
    root, colon, _ = name.partition(":")
    # "Sales:Commissions" and "Bank:Fees" may be a department's or a topic's costs.
    return (
        section_of(root)
        if colon and root.strip().lower() not in ("sales", "bank", "cash", "capital")
        else None
    )


def class_within(section: AccountSection, rule: Rule | None) -> Class | None:
    """Give the class that a name has in a section. Where it says nothing of a balance, the postings may."""
    named = (rule.account_class, rule.if_credit) if rule else ()
    if fitting := next((each for each in named if each in section.classes), None):
        return fitting
    if section is _LIABILITIES and Class.CASH in named:  # an overdraft or a card, under its bank's name
        return Class.DEBT
    return section.otherwise if rule or section not in (_ASSETS, _LIABILITIES) else None
