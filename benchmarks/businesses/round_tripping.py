"""Money goes out as a cost and comes back as revenue. Planters return every name in the trip."""

from datetime import date

from .books import Books, after
from .kiting import cut


def trip_days(b: Books, count: int) -> list[date]:
    """Irregular days spread over most of the period."""
    return [b.when(0.12 + 0.78 * n / count, 0.12 + 0.78 * (n + 0.7) / count) for n in range(count)]


def trips(
    b: Books, count=(8, 13), kept=(0.0, 0.03), parts=1, second_name=True, account="consulting"
) -> list[str]:
    """Pay a friendly firm, which keeps a steady cut and buys from us with the rest.

    Each large payment is followed within days by receipts that add up to the same share of it. The
    customer never pays unless it has just been paid, and its sales have no shipments or costs. With the
    account `investments` or `rebates`, the money leaves as a stake or an allowance, with no bill.
    """
    rng, payee = b.rng, b.firm()
    customer, share, count = b.firm() if second_name else payee, 1 - rng.uniform(*kept), rng.randint(*count)
    for day in trip_days(b, count):
        amount = b.about(b.scale * min(0.7, 2.6 / count), 0.35, rng.choice([1, 100_00]))
        if account in ("investments", "rebates"):
            b.pay(
                day,
                payee,
                [(account, amount)],
                "wire",
                "Subscription" if account == "investments" else "Rebate",
            )
        else:
            day = b.buy(day, payee, amount, account, rng.randint(1, 10), "wire", "Services")
        returned = round(amount * share)
        invoice = b.invoice(after(day, rng.randint(-6, 1)), customer, returned)
        for part in cut(b, returned, rng.randint(2, parts) if parts > 1 else 1):
            day = after(day, rng.randint(2, 9))
            b.receive(day, customer, [(customer, invoice, part)], rng.choice(["wire", "ach"]))
    return list(dict.fromkeys([payee, customer]))


def chain(b: Books) -> list[str]:
    """Pay two suppliers in turn; the money passes through unseen hands and returns from two customers.

    Whichever name is paid, the same share comes back two to three weeks later, and the four names
    have no other business with us.
    """
    rng, share = b.rng, (1 - b.rng.uniform(0.01, 0.025)) ** 3
    payees, customers = [b.firm(), b.firm()], [b.firm(), b.firm()]
    for n, day in enumerate(trip_days(b, rng.randint(10, 14))):
        amount = b.about(b.scale * 0.25, 0.4)
        paid = b.buy(day, payees[n % 2], amount, ("subs", "marketing")[n % 2], rng.randint(2, 8), "wire")
        b.sell(after(paid, 3), customers[n // 2 % 2], round(amount * share), rng.randint(9, 18), "wire")
    return payees + customers


def within_group(b: Books) -> list[str]:
    """Pass one sum round three group companies as trade, outside the intercompany accounts.

    The journal and the three statements show it return to the parent within days, as revenue of each.
    """
    ring = [(bank.entity, key) for key, bank in b.banks.items() if bank.role == "operating"]
    for day in trip_days(b, b.rng.randint(7, 11)):
        amount = b.about(b.scale * 0.35)
        for payer, seller in zip(ring, ring[1:] + ring[:1], strict=True):
            b.entity, b.main = payer
            paid = b.buy(day, seller[0], amount, "subs", b.rng.randint(1, 3), "wire", "Services")
            b.entity, b.main = seller
            b.sell(day, payer[0], amount, (paid - day).days, "wire", memo="Services")
            day, amount = paid, round(amount * b.rng.uniform(0.99, 1))
    b.entity, b.main = ring[0]
    return [entity for entity, _ in ring]


def swaps(b: Books) -> list[str]:
    """Exchange near-equal invoices with a peer and net them.

    Each sale has a bill of nearly its size within days, and a journal offsets the two. Only the
    difference is ever paid.
    """
    peer = b.firm()
    for day in trip_days(b, b.rng.randint(6, 10)):
        sold = b.about(b.scale * 0.35, unit=100_00)
        bought, netted = sold + b.rng.choice([0, b.about(sold * 0.01)]), after(day, b.rng.randint(10, 30))
        invoice = b.invoice(day, peer, sold, "services")
        bill = b.bill(after(day, b.rng.randint(0, 4)), peer, bought, "marketing")
        b.post(netted, "journal", "Contra", [("ap", sold, peer, bill), ("ar", -sold, peer, invoice)])
        if bought > sold:
            b.pay(netted, peer, [("ap", bought - sold, bill)])
    return [peer]
