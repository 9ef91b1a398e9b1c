"""Common charts of accounts, as the class of each range of numbers, and which of them a ledger follows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, Flows


@dataclass(frozen=True)
class Chart:
    """`ranges` lists the leading digits of each class; the longest match decides."""

    name: str
    ranges: Mapping[Class, str]
    digits: int | None = None  # the length of a number, where leading zeros count
    standard: bool = False  # set by law or a national body, so that firms do not move the ranges
    personal: bool = False  # one digit more makes a customer's (1 to 6) or a supplier's own account

    @cached_property
    def _prefixes(self) -> dict[str, Class]:
        return {prefix: kind for kind, prefixes in self.ranges.items() for prefix in prefixes.split()}

    def classify(self, number: str | None) -> Class | None:
        """Give the class of an account number, if the chart has a place for it."""
        if not number:
            return None
        if self.digits:
            number = number.lstrip("0").zfill(self.digits)
            if len(number) == self.digits + 1 and self.personal:
                return Class.RECEIVABLE if number < "7" else Class.PAYABLE
            if len(number) > self.digits:
                return None
        else:
            number = number.lstrip("0")
        return next((self._prefixes[p] for n in (4, 3, 2, 1) if (p := number[:n]) in self._prefixes), None)


def _chart(name: str, digits: int | None = None, *, standard: bool = False, **ranges: str) -> Chart:
    classes = {Class[key.upper()]: prefixes for key, prefixes in ranges.items()}
    return Chart(name, classes, digits, standard, personal=name.startswith("SKR"))


# Of charts that fit equally well, the first is taken.
CHARTS = [
    _chart("common US", cash="10", receivable="11 12", inventory="13", other_asset="1", payable="20",
           accrual="21", other_liability="2", debt="25 26 27", equity="3", revenue="4", expense="5 6 7"),
    _chart("French PCG", standard=True, equity="1", accrual="15 29 39 408 418 428 438 448 468 48 49 518",
           debt="16 17 455 519", other_asset="2 409 46 47 5", loan_asset="267 274 45", inventory="3",
           payable="40", receivable="41", other_liability="419 42 43 457", tax="44", cash="51 53 54",
           expense="6", payroll="64", revenue="7"),
    _chart("Sage UK", 4, other_asset="0 1", inventory="10", receivable="1100 1101", accrual="1103 2109",
           cash="12",
           debt="124 23", payable="210", tax="220 221", other_liability="2", equity="3", revenue="4",
           expense="5 6 7 8", payroll="700"),
    _chart("Xero", 3, cash="09", revenue="2", expense="3 4 5", payroll="477 478 479", receivable="610",
           accrual="611 620 805", inventory="63", other_asset="6 7", payable="800", tax="82 830",
           other_liability="8", debt="90", equity="95 96 97 98"),
    _chart("SKR03", 4, standard=True, other_asset="0 13 15", loan_asset="052 054 055 058 1550", debt="06 07",
           equity="08 18 19", accrual="095 096 097 098 099", cash="10 11 12", receivable="14",
           tax="157 158 177 178", payable="16", other_liability="17", expense="20 21 22 23 24 3 4",
           revenue="25 26 27 8", inventory="397 398 7", payroll="41"),
    _chart("SKR04", 4, standard=True, other_asset="0 13 14 15", inventory="10 11", receivable="12",
           loan_asset="126 136", tax="140 38", cash="16 17 18", accrual="19 30 39", equity="2", debt="31 34",
           payable="33", other_liability="3", revenue="4 70 71", expense="5 6 72 73 76", payroll="60 61"),
    _chart("Norwegian NS 4102", standard=True, other_asset="1", loan_asset="132 156", inventory="14",
           receivable="15", accrual="153 158 17 21 293 294 295 296 297", cash="19", equity="20",
           debt="22 23 292", payable="24", tax="16 25 26 27", other_liability="2", revenue="3 80 84",
           expense="4 6 7 81 83 85 86", payroll="5"),
    _chart("Swedish BAS", standard=True, other_asset="1", loan_asset="132 166", inventory="14",
           receivable="15", accrual="17 22 29", cash="19", equity="20 21", debt="23 241 248 286",
           payable="244", tax="25 26 27", other_liability="2", revenue="3 83", expense="4 5 6 77 78 79 84 89",
           payroll="7"),
    _chart("Spanish PGC", standard=True, equity="1", accrual="14 48 49 529", debt="16 17 51 52",
           other_asset="2 407 5", inventory="3", payable="40 41", receivable="43 44",
           other_liability="438 46", tax="47", loan_asset="532 542 551 552",
           cash="57", expense="6", payroll="64", revenue="7"),
    _chart("Belgian PCMN", standard=True, equity="1", accrual="16 404 409 444 49", debt="17 42 43",
           other_asset="2 406 41 5", inventory="3",
           receivable="40", payable="44", tax="411 45", other_liability="454 455 46 47 48",
           cash="55 56 57", expense="6", payroll="62", revenue="7"),
    _chart("Portuguese SNC", standard=True, cash="11 12 13", receivable="21", payable="22", tax="24",
           debt="25", other_liability="23 27", loan_asset="26", accrual="272 28 29", inventory="3",
           other_asset="14 4", equity="5", expense="31 6", payroll="63", revenue="7"),
    _chart("SAP international", 6, other_asset="0", equity="07", cash="10 11", receivable="14", tax="154 175",
           payable="16", other_liability="17", accrual="19", expense="20 21 22 23 4 89", revenue="25 27 28 8",
           inventory="3 79", payroll="42 43 44"),
]  # fmt: skip
# DATEV lets a firm lengthen its account numbers, by adding digits on the right.
CHARTS += [replace(chart, digits=digits) for digits in (5, 6) for chart in CHARTS if chart.personal]

# What the main debit and the main credit of an everyday entry are.
_COSTS = (Class.EXPENSE, Class.PAYROLL, Class.INVENTORY)
USUAL_FLOWS = {
    (Class.RECEIVABLE, Class.REVENUE),
    (Class.CASH, Class.REVENUE),
    (Class.CASH, Class.RECEIVABLE),
    (Class.PAYABLE, Class.CASH),
    (Class.EXPENSE, Class.INVENTORY),
    (Class.PAYROLL, Class.OTHER_LIABILITY),
    (Class.OTHER_LIABILITY, Class.CASH),
    (Class.TAX, Class.CASH),
    (Class.DEBT, Class.CASH),
    (Class.EXPENSE, Class.PAYABLE),
    (Class.INVENTORY, Class.PAYABLE),
    *((cost, Class.CASH) for cost in _COSTS),
}

# Classes that two sources may confuse without either being wrong about the chart.
_FAMILIES = [
    {Class.EXPENSE, Class.PAYROLL},
    {Class.OTHER_ASSET, Class.INVENTORY, Class.LOAN_ASSET, Class.ACCRUAL, Class.TAX},
    {Class.OTHER_LIABILITY, Class.DEBT, Class.ACCRUAL, Class.TAX},
]

# The right chart fits most of the evidence; a wrong one gets a third or so by luck.
LEAST_FIT = 0.6
# Fewer names than this may all be odd ones.
LEAST_NAMED = 5


def recognise(accounts: list[Activity], known: Mapping[str, Class], flows: Flows) -> Chart | None:
    """Find the chart that best fits the classes already known, the accounts' sides and the entries."""
    numbered = [account for account in accounts if account.number]
    fits = [_fit(chart, numbered, known, flows) for chart in CHARTS]
    return CHARTS[fits.index(max(fits))] if max(fits) >= LEAST_FIT else None


def gain_if_reversed(accounts: list[Activity], flows: Flows) -> float:
    """Give how much better some chart fits once every sign is changed, or 0 if none fits either way."""
    numbered = [account for account in accounts if account.number]
    backwards = {(credit, debit): entries for (debit, credit), entries in flows.items()}
    usual, other = (
        max(_fit(chart, described, {}, posted) for chart in CHARTS)
        for described, posted in ((numbered, flows), ([each.reversed() for each in numbered], backwards))
    )
    return other - usual if max(usual, other) >= LEAST_FIT else 0.0


def _fit(chart: Chart, accounts: list[Activity], known: Mapping[str, Class], flows: Flows) -> float:
    """Average the shares of each kind of evidence that the chart explains."""
    # Customers' and suppliers' own accounts may be numbered apart from the chart.
    personal = {a.account: a.stated for a in accounts if a.stated in (Class.RECEIVABLE, Class.PAYABLE)}
    placed = {account.account: chart.classify(account.number) for account in accounts}
    apart = {name: kind for name, kind in personal.items() if placed[name] is not kind}
    placed |= apart
    # Weighing by the root of the lines keeps thousands of customers' own accounts from deciding alone.
    named = [
        (_class_similarity(placed[a.account], known[a.account]), a.lines**0.5)
        for a in accounts
        if a.account in known and a.account not in apart
    ]
    sides = [
        (float(placed[a.account] in ((Class.REVENUE,) if a.leans_to_credit else _COSTS)), a.lines**0.5)
        for a in accounts
        if a.one_sided and a.account not in known
    ]
    usual = [
        (float((placed.get(debit), placed.get(credit)) in USUAL_FLOWS), float(entries))
        for (debit, credit), entries in flows.items()
    ]
    shares = [
        sum(score * weight for score, weight in evidence) / sum(weight for _, weight in evidence)
        for evidence in (named, sides, usual)
        if evidence
    ]
    if len(named) >= LEAST_NAMED and shares[0] < 0.5:  # names contradict it, however the entries fall
        return 0.0
    # No firm that keeps to a national chart has its debtors in the place of the bank.
    debtors = [a for a in accounts if known.get(a.account) is Class.RECEIVABLE and a.account not in apart]
    if chart.standard and debtors and placed[max(debtors, key=lambda a: a.lines).account] is Class.CASH:
        return 0.0
    return sum(shares) / len(shares) if shares else 0.0


def _class_similarity(first: Class | None, second: Class) -> float:
    if first is second:
        return 1.0
    return 0.7 if any(first in family and second in family for family in _FAMILIES) else 0.0
