"""Round trips and hidden cash advances. Each planter returns its parties."""

from .books import AP, AR, COGS, FEES, SALES, SERVICES, weekday


def trip(b, count=10, cut=(0.0, 0.02), parts=1, names=(1, 1), wait=(3, 12), out=SERVICES, group=False):
    """Pay money out, and invoice it back less a steady cut.

    Each outsized payment is followed by a receipt of the same share of it, from a customer who
    buys nothing else and has no cost of sales. `names` counts the payees and the payers; with
    no separate payer, the payee pays. `out` is the account charged.
    """
    payees = [b.firm(b.rng.choice(("Consulting", "Media", "Logistics"))) for _ in range(names[0])]
    payers = [b.firm() for _ in range(names[1])] or payees
    if group:
        stem = b.owner.split()[1]
        payees, payers = [f"{stem} Services LLC"], [f"{stem} Trading Inc"]
    share, gap, used = 1 - b.rng.uniform(*cut), (b.end - b.start - 220) // count, set()
    for n in range(count):
        day = b.after(b.start + 130 + n * gap, 0, gap // 2)
        payee, payer = payees[n % len(payees)], b.rng.choice(payers)
        amount = b.about(b.monthly * 1.8 / count) // 5000 * 5000
        if out[0] == "1":
            b.pay(day, out, amount, payee, "Subscription", "WIRE OUT")
        else:
            b.bill(day - b.rng.randint(1, 9), payee, amount, out, day, "WIRE OUT")
        back = int(amount * (share + b.rng.uniform(-0.002, 0)))
        weights = [b.rng.uniform(1, 2) for _ in range(b.rng.randint(min(2, parts), parts))]
        for weight in weights:
            part, day = int(back * weight / sum(weights)), b.after(day, *wait)
            doc = b.invoice(weekday(day - b.rng.randint(1, 10), -1), payer, part)
            b.take(day, AR, part, payer, doc, "WIRE IN")
        used |= {payee, payer}
    return sorted(used)


def swap(b):
    """Exchange near-equal invoices with another firm, and net them; no cash ever settles them."""
    name = b.firm("Networks")
    for day in b.days(45, 85, 120):
        amount = b.about(b.monthly * 0.25) // 10_000 * 10_000
        b.invoice(day, name, amount)
        b.bill(b.after(day, 0, 6), name, amount + b.rng.choice((0, 0, 25_000)), SERVICES)
        b.post(b.after(day, 12, 30), AP, AR, amount, name, "Apply on account")
    return [name]


def advance(b, weekly=False, share=0.0, bounces=0.0, starts=(0,), affiliate=False, renew=False):
    """Book a funder's wire as sales, and its debits as costs.

    A lone wire with no invoice is followed at once by debits that stop at 1.3 to 1.45 times it.
    They are fixed, or a `share` of card sales. A renewal is funded net of the unpaid balance,
    and the debit steps up that day. Several `starts` stack advances from different funders.
    """
    begin, funder, owed, cards = b.after(b.start, 130, 220), b.firm("Capital"), 0, dict(b.cards)
    parties = [b.firm("Holdings")] if affiliate else []
    for n, offset in enumerate(starts):
        funder = b.firm(b.rng.choice(("Funding", "Business Svcs"))) if n and not renew else funder
        day = weekday(begin + offset)
        lump = b.about(b.monthly * 0.6 * (1 + n * 0.3 if renew else 1), 0.1) // 100_000 * 100_000
        net = int(lump * 0.975) - (owed if renew else 0)
        b.take(day, SALES, net, parties[0] if affiliate else funder, how="WIRE IN")
        owed = int(lump * b.rng.uniform(1.3, 1.41))
        fixed = owed // (b.rng.randint(28, 36) if weekly else b.rng.randint(130, 170)) + 1
        stop = weekday(begin + starts[n + 1]) if renew and n + 1 < len(starts) else b.end
        account = b.rng.choice((COGS, SERVICES, FEES))
        while owed and day < stop:
            previous, day = day, weekday(day + (7 if weekly else 1))
            sales = sum(cards.get(d, 0) for d in range(previous, day))
            amount = min(owed, int(sales * share) if share else fixed)
            if b.rng.random() < bounces:
                b.clear(day, -amount, f"ACH DEBIT {funder[:18]}")
                b.clear(day + 1, amount, "RETURNED ITEM NSF")
                b.pay(day + 1, FEES, 3500, "", how="NSF FEE")
            else:
                b.pay(day, account, amount, funder)
                owed -= amount
        parties.append(funder)
    return parties


def withheld(b):
    """Book an advance as sales while the card processor keeps a share for the funder.

    After the wire, the cost of card sales leaps from 3% to about 18%, and falls back when the
    excess adds up to the lump times its factor.
    """
    funder, begin = b.firm("Capital"), b.after(b.start, 150, 260)
    lump = b.about(b.monthly * 0.7, 0.1) // 100_000 * 100_000
    b.take(begin, SALES, lump, funder, how="WIRE IN")
    owed = int(lump * b.rng.uniform(1.3, 1.45))
    for day, gross in b.cards:
        if day > begin and owed:
            b.withheld[day] = min(owed, int(gross * 0.15))
            owed -= b.withheld[day]
    return [funder]
