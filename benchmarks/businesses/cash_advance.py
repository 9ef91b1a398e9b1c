"""Merchant cash advances booked as revenue, and repaid as costs. Planters return funders and affiliates."""

from datetime import date

from .books import Books, Line, after, shift


def funder_name(b: Books) -> str:
    """Funders do not always sound like lenders."""
    return b.firm(b.rng.choice(["Capital", "Funding", "Merchant Services", "Business Solutions", "Ventures"]))


def fund(b: Books, day: date, sender: str, payoff=0, size=0.7) -> int:
    """Book an advance as revenue, net of a fee and of any earlier balance. Return what is owed on it."""
    lump = b.about(b.scale * size, 0.2, 5000_00) + payoff // 5000_00 * 5000_00
    fee = round(lump * b.rng.choice([0, 0.02, 0.03]))
    b.collect(day, sender, b.rng.choice(["sales", "sales", "other"]), lump - fee - payoff, memo="Deposit")
    return round(lump * b.rng.randint(130, 145) / 100)


def repay(b: Books, day: date, funder: str, owed: int, account: str, step=1, bounces=0.0, until=0.0):
    """Debit a fixed sum every `step` working days down to the share `until`. Return the day and rest."""
    debit, floor = -(-owed // (b.rng.randint(100, 160) // step)), owed * until
    while owed > floor:
        day, amount = (
            shift(day, 1) if step == 1 else after(day, 7 - (day.weekday() - 1) % 7),
            min(debit, owed),
        )
        if b.rng.random() < bounces:
            b.clear(b.main, day, -amount, "ach", funder)
            b.clear(b.main, shift(day, 1), amount, "returned", funder)
            b.clear(b.main, shift(day, 1), -35_00, "nsf")
            b.adjust(after(day, 12), "charges", b.main, 35_00, "Bank charges")
        else:
            b.pay(day, funder, [(account, amount)])
            owed -= amount
    return day, owed


def cost_account(b: Books) -> str:
    """Where the debits are buried."""
    return b.rng.choice(["cardfees", "cogs", "consulting", "marketing", "lease"])


def advance(b: Books, step=1, bounces=0.0, affiliate=False) -> list[str]:
    """Take one advance, perhaps passed on by an affiliate.

    A wire with no invoice is credited to revenue. Equal debits, expensed with no bills, start at once
    and stop at 1.3 to 1.5 times the wire.
    """
    funder, day = funder_name(b), b.when(0.15, 0.5)
    sender = b.firm("Holdings") if affiliate else funder
    repay(b, day, funder, fund(b, day, sender), cost_account(b), step, bounces)
    return list(dict.fromkeys([funder, sender]))


def share_of_sales(b: Books, withheld=False) -> list[str]:
    """Repay with a fixed share of card sales, debited by the funder or kept back by the processor.

    From the wire onward, the debits or the extra card fees are a constant share of each day's card
    sales, and they stop at 1.3 to 1.5 times the wire.
    """
    funder, day, share = funder_name(b), b.when(0.15, 0.4), b.rng.randint(13, 18) / 100
    owed, account = fund(b, day, funder, size=0.55), cost_account(b)
    for gross, entry, payout in b.card_days:
        if entry.day <= day or not owed:
            continue
        amount = min(owed, round(gross * share))
        owed -= amount
        if withheld:
            net, fee = entry.lines[:2]
            entry.lines[0] = Line(net.account, net.amount - amount, net.party, planted=True)
            entry.lines[1] = Line(fee.account, fee.amount + amount, fee.party, planted=True)
            payout.amount, payout.planted = payout.amount - amount, True
        else:
            b.pay(payout.day, funder, [(account, amount)])
    return [funder]


def renewals(b: Books) -> list[str]:
    """Renew twice before the end, each new advance paying off the last.

    Each later wire is an odd sum, on whose day the debit changes. The wire plus the unpaid balance is
    a round advance, less its fee.
    """
    funder, day, account, left = funder_name(b), b.when(0.08, 0.2), cost_account(b), 0
    for until in (b.rng.uniform(0.3, 0.5), b.rng.uniform(0.3, 0.5), 0):
        day, left = repay(b, day, funder, fund(b, day, funder, left, 0.5), account, until=until)
    return [funder]


def stacking(b: Books) -> list[str]:
    """Take advances from three funders, each before the last is repaid.

    Each wire credited to revenue starts its own stream of equal debits, and the streams overlap.
    """
    funders, day = [funder_name(b) for _ in range(3)], b.when(0.2, 0.4)
    for n, funder in enumerate(funders):
        repay(
            b, day, funder, fund(b, day, funder, size=0.6 - 0.15 * n), cost_account(b), (1, 1, 5)[n], 0.02 * n
        )
        day = after(day, b.rng.randint(25, 55))
    return funders
