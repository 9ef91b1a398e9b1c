"""Honest ways to raise, hold and pass on money, which look like a kite or like a cash advance."""

from ledgertrace.simulate.days import period_totals, workday
from ledgertrace.simulate.honest.firm import Firm


def run_financing(firm: Firm, turnover: float) -> None:
    """Post the arrangements that this firm has. `turnover` is a month's sales, in middling invoices."""
    for arrangement in (_royalty, _tax_set_aside, _floor_plan, _owner_loans):
        if firm.chance(0.25):
            arrangement(firm, turnover)


def _royalty(firm: Firm, turnover: float) -> None:
    """Pay a franchisor a share of each week's takings at a counter, which may open during the year."""
    days, bank = firm.span.workdays, firm.operating[0]
    days = days[firm.rng.integers(len(days) // 2) * firm.chance(0.5) :]
    takings = firm.sums(turnover * 0.003, len(days), 0.3)
    firm.daybook.post(days, bank, firm["goods"], takings, "Receipt", via="cheque")
    weeks = takings[: len(days) // 5 * 5].reshape(-1, 5).sum(1)
    due = workday(days[4::5][: len(weeks)], 1)
    firm.daybook.post(due, firm["marketing"], bank, weeks * 0.06, "Direct debit", firm.name())


def _tax_set_aside(firm: Firm, turnover: float) -> None:
    """Put something by each week, and bring it back to pay the tax after each quarter."""
    book, bank, savings, ends = firm.daybook, firm.operating[0], firm["deposit"], firm.span.quarter_ends
    if len(book.turnover(savings, firm.span)[0]):
        return  # The account is used for overnight deposits.
    days = firm.span.workdays[2::5]
    saved = firm.sums(turnover * 0.01, len(days), 0.2)
    book.post(days, savings, bank, saved, "Transfer", via="transfer")
    owed, due = period_totals(ends, days, saved), workday(ends + 20)
    book.post(due, bank, savings, owed, "Transfer", via="transfer")
    book.post(due, firm["tax"], bank, owed, "Payment", "Tax Office")


def _floor_plan(firm: Firm, turnover: float) -> None:
    """Borrow against each costly item of stock, and repay the lender when it is sold."""
    book, lender, bank, days = firm.daybook, firm.name(), firm.operating[0], firm.some_days(30)
    lent = firm.sums(turnover * 0.03, len(days), 0.25)
    book.post(days, bank, firm["line"], lent, "Wire", lender, via="wire")
    sold = workday(days + firm.rng.integers(5, 90, len(days)))
    book.post(sold, firm["line"], bank, lent, "Direct debit", lender)


def _owner_loans(firm: Firm, turnover: float) -> None:
    """Borrow from the owner for a week or two now and then, by cheque."""
    book, owner, bank, days = firm.daybook, firm.name(), firm.operating[0], firm.some_days(10)
    lent = firm.sums(turnover * 0.05, len(days)).round(-2)
    book.post(days, bank, firm["loan"], lent, "Receipt", owner, via="cheque")
    repaid = workday(days + firm.rng.integers(3, 20, len(days)))
    book.post(repaid, firm["loan"], bank, lent, "Payment", owner, via="cheque")
