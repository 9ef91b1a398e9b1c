"""Standing payments, borrowing, closing entries and treasury: the repetition that every honest firm has."""

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.simulate.days import period_totals, workday
from ledgertrace.simulate.honest.firm import Firm


def run_routines(firm: Firm, turnover: float) -> None:
    """Post the routines that this firm has. `turnover` is a month's sales, in middling invoices."""
    _opening_balances(firm, turnover)
    _payroll(firm, turnover)
    _standing_payments(firm, turnover)
    _closing_entries(firm, turnover)
    for routine, share_of_firms in (
        (_card_fees, 0.6),
        (_term_loan, 0.7),
        (_advance_as_debt, 0.5 if firm.kind is Kind.JOURNAL else 0),  # a statement cannot show the booking
        (_credit_line, 0.6),
        (_recharges, 0.7),
        (_loan_to_affiliate, 0.4),
        (_intercompany_cheques, 0.8),
        (_overnight_deposits, 0.5),
    ):
        if firm.chance(share_of_firms):
            routine(firm, turnover)
    _sweeps(firm)


def _opening_balances(firm: Firm, turnover: float) -> None:
    if firm.kind is not Kind.JOURNAL:
        return
    entry = firm.daybook.open_entries(1)
    for account in (*firm.operating, firm["equipment"]):
        amount = firm.sums(turnover)
        firm.daybook.post(firm.span.first, account, firm["capital"], amount, "Opening balance", entries=entry)


def _payroll(firm: Firm, turnover: float) -> None:
    """Fund the payroll account just before each pay day."""
    span, book = firm.span, firm.daybook
    days = span.workdays[int(firm.rng.integers(3, 10)) :: 10] if firm.chance(0.6) else span.monthly(25)
    usual = firm.sums(turnover * 0.2 * span.length / 30 / max(len(days), 1))
    wages = usual * firm.rng.normal(1, 0.02, len(days))
    funded = workday(days, -firm.rng.integers(3))
    book.post(funded, firm["payroll"], firm.operating[0], wages, "Transfer", via="transfer")
    bureau = firm.name() if firm.chance(0.5) else None
    book.post(days, firm["wages"], firm["payroll"], wages, "Payroll", bureau)


def _standing_payments(firm: Firm, turnover: float) -> None:
    """Pay rent, leases and sales tax."""
    span, book, bank = firm.span, firm.daybook, firm.operating[0]
    rent = firm.sums(turnover * 0.03).round(-1)
    book.post(span.monthly(1), firm["rent"], bank, rent, "Direct debit", firm.name())
    for _ in range(firm.rng.integers(1, 4)):
        weekly = firm.chance(0.4)
        days = (
            span.workdays[firm.rng.integers(5) :: 5]
            if weekly
            else span.monthly(int(firm.rng.integers(1, 28)))
        )
        days = days[firm.rng.integers(len(days) // 2 + 1) :] if firm.chance(0.5) else days
        book.post(days, firm["leases"], bank, firm.sums(0.5), "Direct debit", firm.name())
    if firm.tax_rate:
        days = span.monthly(20)
        owed = firm.sums(turnover * firm.tax_rate * 0.8, len(days), 0.15)
        book.post(days, firm["tax"], bank, owed, "Payment", "Tax Office")


def _card_fees(firm: Firm, turnover: float) -> None:
    """Take card sales each day, and pay the processor a share of them or a flat daily fee."""
    days, processor, bank = firm.span.workdays, firm.name(), firm.operating[-1]
    takings = firm.sums(turnover * 0.004, len(days))
    fees = takings * 0.027 if firm.chance(0.6) else firm.sums(0.02)
    firm.daybook.post(days, bank, firm["goods"], takings, "Receipt", processor)
    firm.daybook.post(days, firm["fees"], bank, fees, "Direct debit", processor)


def _term_loan(firm: Firm, turnover: float) -> None:
    """Borrow, and repay in level monthly payments of principal and interest."""
    book, lender, bank = firm.daybook, firm.name(), firm.operating[0]
    days = firm.span.monthly(int(firm.rng.integers(1, 28)))
    days = days[firm.rng.integers(len(days) // 2 + 1) :]
    principal, rate = firm.sums(turnover * 0.6).round(-2), firm.rng.uniform(0.05, 0.12) / 12
    term = int(firm.rng.choice([12, 24, 36, 60]))
    book.post(days[:1], bank, firm["loan"], principal, "Wire", lender, via="wire")
    days = days[1 : term + 1]
    level = np.round(principal * rate / (1 - (1 + rate) ** -term), 2)
    interest = np.round(level * (1 - (1 + rate) ** (np.arange(len(days)) - term)), 2)
    entries = book.post(days, firm["loan"], bank, level - interest, "Direct debit", lender)
    book.post(days, firm["interest"], bank, interest, "Direct debit", lender, entries=entries)


def _advance_as_debt(firm: Firm, turnover: float) -> None:
    """Take a merchant cash advance, and book it for what it is."""
    book, funder, bank = firm.daybook, firm.name(), firm.operating[0]
    days = firm.span.workdays
    days = days[firm.rng.integers(len(days) // 2) :][: firm.rng.integers(80, 160)]
    lump, factor = firm.sums(turnover * 0.2).round(-2), firm.rng.uniform(1.25, 1.45)
    book.post(days[0], bank, firm["loan"], lump, "Wire", funder, via="wire")
    days = days[2 :: firm.rng.choice([1, 5])]
    debit = np.round(lump * factor / len(days), 2)
    charge = np.round(debit * (1 - 1 / factor), 2) * firm.chance(0.5)
    entries = book.post(days, firm["loan"], bank, debit - charge, "Direct debit", funder)
    book.post(days, firm["interest"], bank, charge, "Direct debit", funder, entries=entries)


def _credit_line(firm: Firm, turnover: float) -> None:
    """Draw on a credit line, and clean it down before each quarter's or year's end."""
    book, lender, bank, rng = firm.daybook, firm.name(), firm.operating[0], firm.rng
    ends = firm.span.quarter_ends if firm.chance(0.6) else firm.span.quarter_ends[3::4]
    starts = np.concatenate([[firm.span.first], ends + 1])
    early, late = (starts + rng.integers(*wait, len(starts)) for wait in ((2, 12), (15, 60)))
    draws = np.sort(workday(np.concatenate([early, late])))
    drawn = firm.sums(turnover * 0.15, len(draws)).round(-2)
    book.post(draws, bank, firm["line"], drawn, "Wire", lender, via="wire")
    repaid = workday(ends, -rng.integers(1, 6, len(ends)))
    book.post(repaid, firm["line"], bank, period_totals(ends, draws, drawn), "Wire", lender, via="wire")


def _recharges(firm: Firm, turnover: float) -> None:
    """Pay a shared cost each month, recharge an affiliate at the month's end, and be paid in the next."""
    book, affiliate, bank, ends = firm.daybook, firm.name(), firm.operating[0], firm.span.month_ends
    cost = firm.sums(turnover * 0.02, len(ends) if firm.chance(0.6) else 1, 0.25)
    share = cost * firm.rng.choice([1, 1, 0.5, 0.35])
    book.post(firm.span.monthly(18), firm["utilities"], bank, cost, "Direct debit", firm.name())
    book.post(ends, firm["affiliates"], firm["utilities"], share, "Recharge", affiliate)
    paid = workday(ends + firm.rng.integers(3, 20, len(ends)))
    book.post(paid, bank, firm["affiliates"], share, "Receipt", affiliate)


def _loan_to_affiliate(firm: Firm, turnover: float) -> None:
    """Lend to an affiliate now and then, and be repaid whenever it can."""
    book, affiliate, bank, days = firm.daybook, firm.name(), firm.operating[0], firm.some_days(3)
    lent = firm.sums(turnover * 0.1, len(days)).round(-2)
    book.post(days, firm["affiliates"], bank, lent, "Wire", affiliate, via="wire")
    repaid = workday(days + firm.rng.integers(30, 240, len(days)))
    book.post(repaid, bank, firm["affiliates"], lent, "Wire", affiliate, via="wire")


def _closing_entries(firm: Firm, turnover: float) -> None:
    """Raise accruals that reverse or are paid, and spread prepayments and depreciation."""
    book, bank = firm.daybook, firm.operating[0]
    months, quarters = firm.span.month_ends, firm.span.quarter_ends
    for debit, credit, ends in (
        (firm["utilities"], firm["accrued"], months),
        (firm["earned"], firm["yield"], quarters),
    ):
        amounts = firm.sums(turnover * 0.02, len(ends), 0.3)
        book.post(ends, debit, credit, amounts, "Accrual")
        book.post(ends + 1, credit, debit, amounts, "Reversal")
    bonus = firm.sums(turnover * 0.04, len(quarters), 0.3)
    book.post(quarters, firm["wages"], firm["bonus"], bonus, "Accrual")
    book.post(workday(quarters + 25), firm["bonus"], bank, bonus, "Payroll")
    premium = firm.sums(turnover * 0.005)
    book.post(firm.span.monthly(3)[::12], firm["prepaid"], bank, premium * 12, "Payment", firm.name())
    book.post(months, firm["insurance"], firm["prepaid"], premium, "Adjustment")
    book.post(months, firm["depreciation"], firm["wear"], firm.sums(turnover * 0.01), "Adjustment")
    if firm.chance(0.5):
        needed = firm.sums(turnover * 0.02, len(quarters) + 1, 0.3)
        book.post(quarters, firm["losses"], firm["allowance"], np.diff(needed), "Adjustment")


def _intercompany_cheques(firm: Firm, turnover: float) -> None:
    """Now and then, move a round sum between own accounts by cheque, which takes days to clear."""
    for day in firm.some_days(firm.rng.uniform(6, 30)):
        source, target = firm.rng.choice(firm.operating, 2, replace=False).tolist()
        amount, clears = firm.sums(turnover * 0.02).round(-2) + 100, workday(day, firm.rng.integers(1, 4))
        firm.daybook.post(day, target, source, amount, "Transfer", via="cheque", clears=clears)


def _overnight_deposits(firm: Firm, turnover: float) -> None:
    """Place spare cash overnight, and get it back with interest."""
    book, bank, deposit = firm.daybook, firm.operating[0], firm["deposit"]
    days = firm.span.workdays
    days = days[firm.rng.random(len(days)) < firm.rng.choice([0.3, 1])]
    drift = np.exp(np.cumsum(firm.rng.normal(0.001, 0.03, len(days))))
    placed = (firm.sums(turnover * 0.5, len(days), 0.1) * drift).round(-2)
    interest, back = np.round(placed * firm.rng.uniform(0.5e-4, 1.5e-4), 2), workday(days, 1)
    book.post(days, deposit, bank, placed, "Transfer", via="transfer")
    book.post(back, deposit, firm["yield"], interest, "Interest")
    book.post(back, bank, deposit, placed + interest, "Transfer", via="transfer")


def _sweeps(firm: Firm) -> None:
    """Bring some accounts to zero each day, against the concentration account."""
    hub = firm["concentration"]
    for account in firm.operating[2:][: firm.rng.integers(3)]:
        days, net = firm.daybook.turnover(account, firm.span)
        firm.daybook.post(days, hub, account, net / UNIT, "Transfer", via="transfer")
