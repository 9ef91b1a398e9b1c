"""Accounts dressed for reporting dates. Planters return counterparties, or else the accounts used."""

from .books import Books, after, shift
from .kiting import cut
from .routines import ship


def parked_debt(b: Books) -> list[str]:
    """Lend to a third party over each quarter's end; it passes the money to an affiliate, which pays us.

    The affiliate's debt is large on every day but the reporting dates, when a like sum is owed by one
    of three borrowers. Both unwind within days, and the borrower is paid a fee.
    """
    rng, affiliate, helpers = b.rng, b.firm("Holdings"), [b.firm() for _ in range(3)]
    debt, b.planting = b.about(b.scale * 3, unit=10_000_00), False
    b.adjust(b.days[0], "related", "capital", debt, "Balance assumed", affiliate)
    for n, end in enumerate(b.quarter_ends):
        b.planting, more = False, b.about(b.scale * 0.1, unit=1000_00)
        b.pay(after(end, -rng.randint(25, 70)), affiliate, [("related", more)], "wire", "Advance")
        b.planting, debt, helper = True, debt + more, helpers[n % 3]
        amount = round(debt * rng.uniform(0.85, 0.98) / 5000_00) * 5000_00
        before, later = shift(end, -rng.randint(1, 4)), shift(end, rng.randint(2, 5))
        b.pay(before, helper, [("notes", amount)], "wire", "Loan")
        b.collect(before, affiliate, "related", amount, memo="Payment on account")
        b.pay(later, affiliate, [("related", amount)], "wire", "Advance")
        b.collect(later, helper, "notes", amount, memo="Loan repayment")
        b.pay(later, helper, [("interest", amount // 900)], "wire")
    return [affiliate, *helpers]


def repos_as_sales(b: Books) -> list[str]:
    """Sell bonds before each quarter's end, pay down debt, and buy them back after it.

    The same dealer returns the same sum plus a few days' interest, and the credit line is redrawn.
    """
    rng, dealers, b.planting = b.rng, [b.firm("Markets"), b.firm("Markets")], False
    b.adjust(b.days[0], "securities", "line", 9 * b.scale, "Securities financed")
    b.planting = True
    for n, end in enumerate(b.quarter_ends):
        before, later = shift(end, -rng.randint(1, 4)), shift(end, rng.randint(3, 6))
        total = b.about(b.scale * (3 + 0.4 * n), 0.1, 10_000_00)
        for dealer, amount in zip(dealers, cut(b, total, 2), strict=True):
            b.collect(before, dealer, "securities", amount, memo="Bond sale")
            b.pay(later, dealer, [("securities", amount + amount // 800)], "wire", "Bond purchase")
        b.pay(before, b.lender, [("line", total)], "wire", "Line payment")
        b.collect(later, b.lender, "line", total, memo="Line advance")
    return dealers


def early_sales(b: Books, form="reversed") -> list[str]:
    """Invoice a few real customers heavily in each quarter's last days.

    - reversed: nothing ships, and the invoices are credited in full early in the next quarter.
    - returned: goods ship, and most come back in several credits over the next six weeks.
    - held: the goods ship two or three months after the invoice, unlike all others, and are paid later still.
    """
    rng, friends = b.rng, b.rng.sample(b.customers, 3)
    for n, end in enumerate(b.quarter_ends[1:]):
        for customer in friends:
            day, amount = shift(end, -rng.randint(1, 3)), b.about(b.scale * (0.12 + 0.015 * n))
            invoice = b.invoice(day, customer, amount)
            if form == "reversed":
                b.credit(shift(end, rng.randint(2, 12)), customer, amount, invoice, "sales", "Credit")
            elif form == "held":
                ship(b, shipped := after(end, rng.randint(50, 80)), customer, amount, invoice)
                b.receive(after(shipped, rng.randint(25, 40)), customer, [(customer, invoice, amount)], "ach")
            else:
                ship(b, day, customer, amount, invoice)
                returned = round(amount * rng.uniform(0.75, 0.95))
                for part in cut(b, returned, rng.randint(2, 3)):
                    b.credit(back := after(end, rng.randint(6, 42)), customer, part, invoice, memo="Credit")
                    b.adjust(back, "stock", "cogs", part * 45 // 100, "Restock", customer)
                b.receive(after(end, 55), customer, [(customer, invoice, amount - returned)], "ach")
    return friends


def top_side(b: Books) -> list[str]:
    """Move costs into assets at each quarter's end, in dozens of entries under a review limit of 5,000.

    The controller's journals cluster on reporting dates, all raise profit, have no supplier, and are
    never reversed or settled.
    """
    rng, assets = b.rng, ["equipment", "prepaid", "stock"]
    for n, end in enumerate(b.quarter_ends[1:]):
        for _ in range(max(18, round(b.scale * (0.25 + 0.03 * n) / 3600_00))):
            cost, memo = (
                rng.choice(["cogs", "cogs", "wages", "wages", "rent"]),
                rng.choice(["Reclass", "Adjustment"]),
            )
            b.adjust(end, rng.choice(assets), cost, rng.randint(2200_00, 4990_00), memo)
    return assets


def unsettled_accruals(b: Books) -> list[str]:
    """Accrue revenue at each quarter's end that is never billed.

    The asset only grows, and only on reporting dates, while the honest accruals reverse next day.
    """
    for n, end in enumerate(b.quarter_ends[1:]):
        for amount in cut(b, b.about(b.scale * (0.25 + 0.04 * n), 0.15), b.rng.randint(2, 4)):
            b.adjust(end, "unbilled", "sales", amount, "Accrual")
    return ["unbilled"]


def raided_reserve(b: Books, monthly=False) -> list[str]:
    """Fill a reserve in good periods and release it in bad ones, to report a gently rising profit.

    The entries fall on reporting dates, bear no relation to claims paid, and mirror the profit before
    them. Reported profit is far steadier than cash flow.
    """
    ends = b.month_ends if monthly else b.quarter_ends
    profits = b.profits(ends)
    mean, balance, lowest = sum(profits) / len(profits), 0, 0
    for n, (end, profit) in enumerate(zip(ends, profits, strict=True)):
        excess = round(profit - mean * (1 + 0.2 * (n / len(ends) - 0.5) + b.rng.gauss(0, 0.015)), -4)
        sides = ("claims", "reserve") if excess > 0 else ("reserve", "claims")
        b.adjust(end, *sides, abs(int(excess)), "Provision")
        balance += int(excess)
        lowest = min(lowest, balance)
    b.planting = False
    b.adjust(b.days[0], "retained", "reserve", -lowest, "Reserve brought forward")
    return ["reserve"]
