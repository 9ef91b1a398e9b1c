"""Honest trade in which a sum that goes out is matched by one that comes in."""

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.honest.firm import Firm


def pass_costs_on(firm: Firm) -> None:
    """Post, in three firms of four, recharged costs, goods bought to order, or cancelled bills."""
    routines = (_recharged_costs, _bought_to_order, _cancelled_bills, None)
    if routine := routines[firm.seed % len(routines)]:
        routine(firm)


def _buy_and_sell(firm: Firm, client: str, supplier: str, account: str, margin: float) -> None:
    book, bank, days = firm.daybook, firm.operating[0], firm.some_days(12)
    cost = firm.sums(4, len(days), 0.7)
    price = np.round(cost * (1 + margin), 2)
    paid, received = (workday(days, firm.rng.integers(8, 25, len(days))) for _ in range(2))
    book.post(days, account, firm["suppliers"], cost, "Bill", supplier)
    book.post(paid, firm["suppliers"], bank, cost, "Payment", supplier)
    book.post(days, firm["customers"], firm["services"], price, "Invoice", client)
    book.post(received, bank, firm["customers"], price, "Receipt", client)


def _recharged_costs(firm: Firm) -> None:
    """Buy advertising for a client that also pays fees, and bill it at cost or with a handling charge."""
    client, ends = firm.name(), firm.span.month_ends
    _buy_and_sell(firm, client, firm.name(), firm["marketing"], float(firm.rng.choice([0, 0.03, 0.05, 0.1])))
    fees, received = firm.sums(2, len(ends)), workday(ends, firm.rng.integers(10, 30, len(ends)))
    firm.daybook.post(ends, firm["customers"], firm["services"], fees, "Invoice", client)
    firm.daybook.post(received, firm.operating[0], firm["customers"], fees, "Receipt", client)


def _bought_to_order(firm: Firm) -> None:
    """Fill several customers' orders from suppliers of their own, each at an agreed margin."""
    account = firm["stock" if firm.keeps_stock else "cost"]
    for _ in range(firm.rng.integers(4, 7)):
        _buy_and_sell(firm, firm.name(), firm.name(), account, firm.rng.uniform(0.02, 0.2))


def _cancelled_bills(firm: Firm) -> None:
    """Take a supplier's credit memo for each of a run of bills that were raised in error."""
    if firm.kind is not Kind.JOURNAL:
        return
    supplier, days = firm.name(), firm.some_days(9)
    amounts, credited = firm.sums(2, len(days)), workday(days, firm.rng.integers(5, 40, len(days)))
    firm.daybook.post(days, firm["advice"], firm["suppliers"], amounts, "Bill", supplier)
    firm.daybook.post(credited, firm["suppliers"], firm["advice"], amounts, "Credit memo", supplier)
