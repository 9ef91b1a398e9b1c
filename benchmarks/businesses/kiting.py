"""Cheques circle between accounts to hide a hole in cash. Planters return account keys and outsiders."""

from collections import Counter
from datetime import date

from .books import Books, shift


def draw(b: Books, day: date, source: str, target: str, amount: int, lag: int, how: str, mixed=False) -> date:
    """Credit `target` today with an item that reaches `source` later, and return that day.

    Either end may be an outsider, whose bank we cannot see.
    """
    cleared = shift(day, lag)
    ref = b.number(source if source in b.banks else f"by {source}", day) if how == "cheque" else None
    outsider = next((end for end in (source, target) if end not in b.banks), "")
    current = "owner" if outsider == b.owner else "related"
    debit, credit = (end if end in b.banks else current for end in (target, source))
    kind = "transfer" if not outsider else "payment" if outsider == target else "deposit"
    b.post(
        day,
        kind,
        "" if outsider else "Transfer",
        [(debit, amount, outsider), (credit, -amount, outsider)],
        ref,
    )
    if target in b.banks:
        batch = "till" if mixed else f"receipts {day}" if how == "cheque" and not b.itemised else ""
        b.clear(target, day, amount, how, outsider or b.entity, ref, batch)
    if source in b.banks:
        b.clear(source, cleared, -amount, how, outsider or b.entity, ref)
    return cleared


def cut(b: Books, total: int, count: int) -> list[int]:
    """Break a sum into odd amounts."""
    weights = [b.rng.uniform(0.6, 1.4) for _ in range(count)]
    parts = [round(total * weight / sum(weights)) for weight in weights[1:]]
    return [total - sum(parts), *parts]


def spending(b: Books, days: list[date], peak: int, stops: bool) -> Counter:
    """The owner takes out money that the business lacks and, if the kite stops, borrows to put it back."""
    b.planting, needs = False, Counter()
    chosen = days[: -20 if stops else None : 7]
    for day in chosen:
        needs[day] = b.about(peak / len(chosen), 0.5, 100_00)
        b.pay(day, b.owner, [("draws", needs[day])], "wire", "Distribution")
    if stops:
        b.collect(days[-1], b.lender, "loan", sum(needs.values()), memo="Loan proceeds")
    b.planting = True
    return needs


def kite(b: Books, accounts=2, through="", pieces=1, how="cheque", mixed=False, stops=False) -> list[str]:
    """Cover each day's presented items with new ones drawn on the next account of the ring.

    A transfer schedule shows every deposit credited days before it is debited, turnover far above trade,
    and bank balances that are negative net of float. Where a statement is missing or a leg is outside, the
    journal gives that leg: the book balance is overdrawn while the bank's is not.
    """
    rng = b.rng
    ring = [b.main] + [b.open_bank(name) for name in ("General", "Reserve")[: accounts - 1]]
    ring += {"": [], "owner": [b.owner], "affiliate": [b.firm("Holdings")]}[through]
    b.itemised = b.itemised and not mixed
    first, last = b.when(0.2, 0.4), b.when(0.7, 0.8) if stops else b.end
    days, peak = [day for day in b.days if first <= day <= last], b.about(b.scale * 2, 0.15)
    needs, due, spare = spending(b, days, peak, stops), Counter(), Counter()
    lags = {end: rng.choice([1, 2] if how == "ach" else [2, 2, 3]) for end in ring}
    for day in days:
        for n, target in enumerate(ring):
            spare[target] -= due[target, day] + (needs[day] if n == 0 else 0)
            if spare[target] >= 0:
                continue
            total = -spare[target] + b.about(-spare[target] * 0.01, 0.8)
            total += -total % 100_00 if pieces == 1 else 0
            spare[target] += total
            count = rng.randint(2, pieces) if pieces > 1 else 1 + total * 3 // peak
            source = ring[n - 1]
            for amount in cut(b, total, count):
                lag = lags[source] + (how == "cheque" and rng.random() < 0.12)
                due[source, draw(b, day, source, target, amount, lag, how, mixed and n == 0)] += amount
    for end in ring[1:] if stops else ():
        owed = sum(amount for (source, day), amount in due.items() if source == end and day > days[-1])
        if owed > spare[end]:
            b.transfer(days[-1], b.main, end, owed - spare[end], "wire")
    return ring


def card_kite(b: Books) -> list[str]:
    """Run the company's card through its own terminal, and pay the card from the proceeds.

    The card's statement shows charges to the company itself. Each arrives at the bank as an extra payout,
    and is repaid by a debit that clears days after the card was credited.
    """
    rng, card, processor = b.rng, b.open_bank("Business Credit Card", "card"), b.card_days[0][2].party
    first, peak = b.when(0.35, 0.5), b.about(b.scale * 0.9, 0.15)
    days = [day for day in b.days if day >= first]
    needs, hole, day = spending(b, days, peak, False), 0, days[0]
    while day <= b.end:
        following = shift(day, rng.randint(3, 5))
        hole = sum(amount for spent, amount in needs.items() if spent <= following)
        for amount in cut(b, b.about(hole * 1.03, 0.02), 1 + hole // 40_000_00):
            fee = amount // 45
            b.post(day, "deposit", "Card batch", [(b.main, amount - fee), ("cardfees", fee), (card, -amount)])
            b.clear(card, day, -amount, "card", b.entity)
            b.clear(b.main, shift(day, 1), amount - fee, "card", processor)
            draw(b, shift(following, -1), b.main, card, amount, 2, "ach")
        day = following
    return [b.main, card]


def period_end_kite(b: Books) -> list[str]:
    """Deposit cheques on a nearly empty account just before each quarter's end, and book them out after it.

    At each date the same money is in both accounts, in the books and at the banks; the cheques are
    covered by others going back in the first days of the next quarter.
    """
    other = b.open_bank("General")
    for n, end in enumerate(b.quarter_ends):
        for amount in cut(b, b.about(b.scale * (0.7 + 0.15 * n), 0.1), b.rng.randint(2, 4)):
            day = shift(end, -b.rng.randint(1, 2))
            cleared, ref = shift(end, b.rng.randint(2, 3)), b.number(other, day)
            b.post(day, "deposit", "Deposit", [(b.main, amount), ("suspense", -amount)])
            b.clear(b.main, day, amount, "cheque", b.entity, ref, "" if b.itemised else f"receipts {day}")
            b.post(shift(end, 1), "payment", "Transfer", [("suspense", amount), (other, -amount)], ref)
            b.clear(other, cleared, -amount, "cheque", b.entity, ref)
            draw(b, shift(cleared, -1), b.main, other, amount, 2, "cheque")
    return [b.main, other]
