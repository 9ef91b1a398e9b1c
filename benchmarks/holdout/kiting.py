"""Kiting. Each planter returns the accounts and outsiders in the ring."""

from .books import BANK, COGS, SECOND, THIRD, weekday

LOAN = "2300 Due to Related Parties"


def hop(b, day, source, target, amount, outsider, rail, mixed):
    """Deposit at `target` an item that `source` will pay two banking days later."""
    clears = weekday(weekday(day + 1) + 1)
    n = b.number(source) if rail == "CHECK" and source != LOAN else ""
    party = outsider if LOAN in (source, target) else ""
    kind = "Check" if n else "Deposit" if source == LOAN else "Transfer"
    b.post(day, target, source, amount, party, "" if party else "Transfer", kind, cheque=n)
    if source != LOAN:
        text = {"CHECK": "CHECK", "ACH": "ACH DEBIT EXT TRNSFR", "CARD": "DEBIT CARD PURCHASE"}
        b.clear(clears, -amount, text[rail], source, n)
    if target != LOAN:
        extra = b.about(b.monthly * 0.006, 0.6) if mixed else 0
        if extra:
            b.post(day, target, "4000 Sales", extra, "", "Counter sales", "Deposit", planted=False)
            if target != BANK:
                b.planting = False
                b.pay(day + 1, COGS, extra, b.rng.choice(b.vendors), "", "CHECK", target)
                b.planting = True
        text = {"CHECK": "BRANCH DEPOSIT", "ACH": "ACH CREDIT EXT TRNSFR", "CARD": "MERCHANT DEP"}
        b.clear(day, amount + extra, text[rail], target)
    return clears


def kite(b, ring=(SECOND,), pieces=1, rail="CHECK", mixed=False, owner=False, stops=False):
    """Cover each uncleared item with a new one, and spend the growing float.

    Deposits meet withdrawals of the same amount two days later all round the ring, turnover
    dwarfs trade, and the balances net of float are negative. LOAN in `ring` is the unseen
    account of an affiliate or the owner. A kite that `stops` is made good with new capital.
    """
    outsider = b.owner if owner else b.firm("Holdings")
    day, last = b.after(b.start, 150, 260), b.end - (b.rng.randint(90, 150) if stops else 0)
    level, spent, route = b.about(b.monthly * 0.25, 0.1), 0, [BANK, *ring]
    while day <= last:
        # Each account is fed by the next, on the day that its own cheques are presented.
        for n, target in enumerate(route):
            source = route[(n + 1) % len(route)]
            level += b.about(level * 0.0075, 0.6)
            weights = [b.rng.uniform(1, 2) for _ in range(b.rng.randint(min(2, pieces), pieces))]
            parts = [int(level * w / sum(weights)) for w in weights]
            if pieces == 1 and rail == "CHECK":
                parts = [level // 5000 * 5000]
            for part in parts:
                clears = hop(b, day, source, target, part, outsider, rail, mixed)
            if target == BANK:
                held = sum(parts)
                if held - spent > b.monthly * 0.05:
                    amount = (held - spent) // 10_000 * 9000
                    b.pay(day + 1, "3100 Owner Distributions", amount, b.owner, how="WIRE OUT")
                    spent += amount
            day = clears
        for bank in ring:
            if bank != LOAN and b.rng.random() < 0.5:
                b.pay(day, COGS, int(level * 0.01), b.rng.choice(b.vendors), "", "CHECK", bank)
    if stops:
        b.take(day, "3000 Contributed Capital", level, b.owner, how="WIRE IN")
    return [outsider if bank == LOAN else bank[5:] for bank in route]


def over_period_ends(b):
    """Count cheques drawn on thin accounts as cash in two places at each quarter's end.

    The deposit is booked and banked before the date, the withdrawal is booked after it, the
    drawn account never held the money, and a cheque back covers it as it is presented.
    """
    transit = "4700 Other Income"
    for n, last in enumerate(b.quarters[1:]):
        day = weekday(last, -1)
        for bank in (SECOND, THIRD):
            amount, cheque = b.about(b.monthly * (0.25 + 0.06 * n), 0.1), b.number(bank)
            clears = weekday(weekday(day + 1) + 1)
            b.post(day, BANK, transit, amount, kind="Deposit")
            b.clear(day, amount, "BRANCH DEPOSIT")
            b.post(clears, transit, bank, amount, kind="Check", cheque=cheque)
            b.clear(clears, -amount, "CHECK", bank, cheque)
            hop(b, clears, BANK, bank, amount, "", "CHECK", False)
    return [bank[5:] for bank in (BANK, SECOND, THIRD)]
