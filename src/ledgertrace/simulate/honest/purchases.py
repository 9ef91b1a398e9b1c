"""Supplier bills and payments, and the honest ways in which money that went out comes back."""

import numpy as np
import polars as pl

from ledgertrace.books.money import UNIT
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.days import period_totals, workday
from ledgertrace.simulate.honest.firm import Firm, next_run, numbered

_TWO_WAY_SHARE = 0.08  # of suppliers, who are customers too
_REFUNDED_SHARE = 0.006  # of sales and of purchases
_REBATING_SUPPLIERS = 2


def buy(firm: Firm, bills: int, suppliers: int, sales: pl.DataFrame) -> None:
    """Post bills and their payments, with two-way trade, refunds and rebates."""
    rng, book = firm.rng, firm.daybook
    customers = sales["party"].unique(maintain_order=True)
    two_way = min(int(suppliers * _TWO_WAY_SHARE) + 1, len(customers))
    both = customers.gather(rng.choice(len(customers), two_way, replace=False))
    names = pl.concat([firm.names(suppliers - two_way), both])
    roles = ["stock" if firm.keeps_stock else "cost"] * 3 + ["advice", "marketing", "utilities"]
    accounts = pl.Series([firm[role] for role in roles]).gather(rng.integers(len(roles), size=suppliers))
    weight = rng.lognormal(0, 1, suppliers)
    seller = rng.choice(suppliers, bills, p=weight / weight.sum())

    day = firm.trading_days(bills)
    amount = np.round(firm.sums(1.2, suppliers, 0.7)[seller] * rng.lognormal(0, 0.7, bills), 2)
    party, account, bank = (each.gather(seller) for each in (names, accounts, firm.bank_of_each(suppliers)))
    reference = numbered("B", firm.first_document + np.arange(bills))
    book.post(day, account, firm["suppliers"], amount, "Bill", party, reference=reference)

    due = day + rng.choice([7, 14, 30, 30, 45], suppliers)[seller] + rng.integers(-3, 6, bills)
    paid = next_run(due, np.asarray(rng.choice([1, 7, 7, 14])), np.asarray(rng.integers(14)))
    payment = np.unique(paid * suppliers + seller, return_inverse=True)[1]
    via = pl.Series(["cheque", "ach"]).gather(rng.integers(2, size=suppliers)[seller])
    entries = book.open_entries(bills)[payment]
    book.post(
        paid, firm["suppliers"], bank, amount, "Payment", party, via=via, reference=reference, entries=entries
    )

    back = np.flatnonzero(rng.random(bills) < _REFUNDED_SHARE)
    when = workday(paid[back] + rng.integers(3, 30, len(back)))
    book.post(when, bank[back], account[back], amount[back], "Refund", party[back])
    for supplier in np.argsort(-weight)[:_REBATING_SUPPLIERS].tolist():
        own = seller == supplier
        _rebate(firm, names[supplier], accounts[supplier], day[own], amount[own])
    _refund_customers(firm, sales)


def _rebate(firm: Firm, supplier: str, account: str, days: Ints, amounts: Floats) -> None:
    """Receive a share of each quarter's purchases back."""
    ends = firm.span.quarter_ends
    rebate = period_totals(ends, days, amounts) * firm.rng.uniform(0.01, 0.05)
    firm.daybook.post(workday(ends + 20), firm.operating[0], account, rebate, "Rebate", supplier)


def _refund_customers(firm: Firm, sales: pl.DataFrame) -> None:
    payments = sales.filter(type="payment")
    returned = payments.filter(firm.rng.random(len(payments)) < _REFUNDED_SHARE)
    when = workday(returned["date"].to_numpy() + firm.rng.integers(2, 25, len(returned)))
    amounts = -returned["amount"].to_numpy() / UNIT
    firm.daybook.post(when, firm["returns"], firm.operating[0], amounts, "Refund", returned["party"])
