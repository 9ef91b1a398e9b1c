"""Dressing the books at reporting dates. Each planter returns its parties or accounts."""

from collections import Counter

from .books import AR, COGS, SALES, STOCK, weekday

RESERVE = "2250 Warranty Reserve"


def around(b):
    """Yield a day just before each quarter's end, one just after, and a growing amount."""
    for n, last in enumerate(b.quarters[1:]):
        amount = b.about(b.monthly * (0.35 + 0.05 * n), 0.15)
        yield weekday(last - b.rng.randint(0, 4), -1), b.after(last, 2, 9), amount


def parked(b):
    """Lend to rotating outsiders who repay an affiliate's debt just over each date.

    The affiliate's balance dips only at quarter ends, by the amount of that week's loan.
    """
    affiliate, helpers = b.firm("Holdings"), [b.firm("Partners") for _ in range(3)]
    due, notes = "1410 Due from Related Company", "1420 Notes Receivable"
    b.post(b.start, due, "3900 Retained Earnings", b.monthly, affiliate, "Opening balances", planted=False)
    for n, (before, after, size) in enumerate(around(b)):
        helper, amount = helpers[n % 3], min(size, b.monthly) // 100_000 * 100_000
        b.pay(before, notes, amount, helper, how="WIRE OUT")
        b.take(before, due, amount, affiliate, how="WIRE IN")
        b.pay(after, due, amount, affiliate, how="WIRE OUT")
        b.take(after, notes, amount, helper, how="WIRE IN")
        b.pay(after, "7000 Interest Expense", amount // 400, helper)
    return [affiliate, *helpers]


def repo(b):
    """Sell stock before each date and buy it back days later, for the price plus interest."""
    name = b.firm("Trading")
    for before, after, amount in around(b):
        b.take(before, AR, amount, name, b.invoice(before, name, amount), "WIRE IN")
        b.post(before, COGS, STOCK, int(amount * 0.8))
        b.bill(after, name, int(amount * 1.006), STOCK, after, "WIRE OUT")
    return [name]


def late_sales(b, returned=True):
    """Invoice outsized orders to friendly customers in each quarter's last days.

    They are credited after the date and never paid. Or they are held: the freight and cost are
    booked months later, and payment waits for that, far beyond the customer's usual terms.
    """
    names = b.rng.sample(b.customers, 3)
    for before, after, total in around(b):
        for name in names:
            amount = b.about(total / 3, 0.2)
            doc = b.invoice(before, name, amount)
            if returned:
                account = "4900 Returns and Allowances"
                b.post(b.after(after, 0, 18), account, AR, amount, name, doc, "Credit Memo")
            else:
                shipped = b.after(after, 55, 75)
                b.post(shipped, COGS, STOCK, int(amount * 0.55), name, f"Shipment {doc}")
                b.pay(shipped, "5200 Freight Out", amount // 60, b.vendors[0], doc)
                b.take(b.after(shipped, 25, 45), AR, amount, name, doc)
    return names


def top_side(b):
    """Move costs to assets in many small entries at each date; no bill or cash ever follows."""
    assets = ("1500 Equipment", "1350 Prepaid Expenses", "1360 Accrued Revenue")
    for last, (_, _, total) in zip(b.quarters[1:], around(b), strict=True):
        for _ in range(total // 2 // 350_000):
            asset = b.rng.choice(assets)
            credit = SALES if asset == assets[2] else b.rng.choice((COGS, "6000 Wages", "6310 Repairs"))
            b.post(
                last - b.rng.choice((0, 0, 1)), asset, credit, b.rng.randint(200_000, 499_000), memo="Reclass"
            )
    return [a[5:] for a in assets]


def reserves(b, monthly=False):
    """Fill a reserve in good periods and raid it in bad ones.

    No claim is ever paid from it, and each entry is nearly the gap between that period's profit
    and a smooth target, so reported profit is far steadier than the cash flow.
    """
    profit = Counter()
    for e in b.entries:
        profit[e.day] -= sum(v for a, v, _ in e.lines if a >= "4")
    ends = [last for _, last in b.months] if monthly else b.quarters
    starts = [b.start, *(last + 1 for last in ends[:-1])]
    results = [sum(profit[d] for d in range(s, e + 1)) for s, e in zip(starts, ends, strict=True)]
    mean = sum(results) / len(results)
    b.post(b.start, "3900 Retained Earnings", RESERVE, b.monthly * 4, memo="Opening balances", planted=False)
    for n, (last, result) in enumerate(zip(ends, results, strict=True)):
        target = mean * (0.93 + 0.14 * n / len(ends)) * b.rng.uniform(0.985, 1.015)
        change = int(result - target) // 10_000 * 10_000
        accounts = ("6700 Warranty Expense", RESERVE)
        b.post(last, *(accounts if change > 0 else accounts[::-1]), abs(change), memo="Adjust estimate")
    return [RESERVE[5:]]
