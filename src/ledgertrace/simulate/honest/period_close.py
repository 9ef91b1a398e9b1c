"""Honest business that gathers round reporting dates, and so looks like a period-end scheme."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.honest.firm import Firm, numbered


def run_period_close(firm: Firm, turnover: float) -> None:
    """Post the habits that this firm has. `turnover` is a month's sales, in middling invoices."""
    if firm.kind is not Kind.JOURNAL:
        return
    for habit in (
        _progress_bills,
        _quarter_end_orders,
        _drawn_over_dates,
        _interest_at_maturity,
        _reclassified_debt,
    ):
        if firm.chance(0.3):
            habit(firm, turnover)


def _bill(firm: Firm, days: Ints, amounts: Floats, customers: pl.Series, prefix: str, credit: str) -> None:
    """Bill customers, and be paid on the usual terms."""
    numbers = numbered(prefix, firm.first_document + np.arange(len(days)))
    paid = workday(days + firm.rng.integers(25, 50, len(days)))
    firm.daybook.post(days, firm["customers"], credit, amounts, "Invoice", customers, reference=numbers)
    firm.daybook.post(
        paid, firm.operating[0], firm["customers"], amounts, "Receipt", customers, reference=numbers
    )


def _progress_bills(firm: Firm, turnover: float) -> None:
    """Bill long jobs at each month's or quarter's end, less a retainage that is billed after the job."""
    ends = firm.span.month_ends if firm.chance(0.6) else firm.span.quarter_ends
    for job in range(3):
        owner, days = firm.names(1), ends[firm.rng.integers(len(ends)) :][:9]
        work = firm.sums(turnover * 0.05, len(days), 0.3)
        held = np.round(work * firm.rng.choice([0.05, 0.1]), 2)
        _bill(firm, days, work - held, owner.gather([0] * len(days)), f"PB{job}-", firm["services"])
        firm.daybook.post(days, firm["retainage"], firm["services"], held, "Invoice", owner[0])
        _bill(firm, workday(days[-1:] + 90), held.sum(keepdims=True), owner, f"RB{job}-", firm["retainage"])


def _quarter_end_orders(firm: Firm, turnover: float) -> None:
    """Distributors order most in a quarter's last days, to reach their rebates, and pay as usual."""
    distributors, ends = firm.names(3), np.repeat(firm.span.quarter_ends, 3)
    days = np.r_[workday(ends + 1, -firm.rng.integers(1, 5, len(ends))), firm.some_days(24)]
    amounts = firm.sums(turnover * 0.01, len(days)) * np.where(np.arange(len(days)) < len(ends), 5, 1)
    _bill(firm, days, amounts, distributors.gather(np.arange(len(days)) % 3), "SO-", firm["goods"])


def _drawn_over_dates(firm: Firm, turnover: float) -> None:
    """Draw on a revolver for the payment run at each quarter's end, and repay it from the next receipts."""
    ends, lender, bank = firm.span.quarter_ends, firm.name(), firm.operating[0]
    drawn = firm.sums(turnover * 0.3, len(ends), 0.3).round(-2)
    firm.daybook.post(workday(ends, -3), bank, firm["line"], drawn, "Wire", lender, via="wire")
    firm.daybook.post(workday(ends, 6), firm["line"], bank, drawn, "Wire", lender, via="wire")


def _interest_at_maturity(firm: Firm, turnover: float) -> None:
    """Lend on a note whose interest is accrued each quarter, and paid only when it falls due."""
    borrower, lent = firm.name(), firm.sums(turnover).round(-2)
    firm.daybook.post(
        workday(firm.span.first + 1), firm["notes"], firm.operating[0], lent, "Wire", borrower, via="wire"
    )
    firm.daybook.post(
        firm.span.quarter_ends, firm["earned"], firm["yield"], lent * 0.015, "Accrual", borrower
    )


def _reclassified_debt(firm: Firm, turnover: float) -> None:
    """Show a loan's next instalments as current at each quarter's end, and reverse that the next day."""
    ends = firm.span.quarter_ends
    due = firm.sums(turnover * 0.2, len(ends), 0.05)
    firm.daybook.post(ends, firm["loan"], firm["line"], due, "Adjustment")
    firm.daybook.post(ends + 1, firm["line"], firm["loan"], due, "Reversal")
