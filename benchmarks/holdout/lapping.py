"""Lapping. Each planter alters the receipts and returns the victims."""

from collections import Counter

from .books import AR, CLERKS, weekday


def handled(b, method, size):
    """Return, in date order, the receipts from the regular payers whom the clerk looks after."""
    receipts = [r for r in b.receipts if r.method == method and r.account == AR and r.day <= b.end]
    counts = Counter(r.payer for r in receipts)
    pool = {name for name, _ in counts.most_common(size)}
    begin = b.start + b.rng.randint(120, 200)
    return sorted((r for r in receipts if r.payer in pool and r.day > begin), key=lambda r: r.day)


def cover(holes, amount):
    """Take `amount` off the front of a queue of uncredited items, and return the credits."""
    credits = []
    while holes and amount:
        day, (party, owed, doc, slip) = holes.pop(0)
        part = min(owed, amount)
        credits.append((party, part, doc, slip))
        amount -= part
        if owed > part:
            holes.insert(0, (day, (party, owed - part, doc, slip)))
    return credits


def lap(b, method="CHECK", whole=False, substitute=False, write_off=False, pause=False):
    """Steal receipts and credit the victims from other customers' later payments.

    The credits carry another payer's cheque number, differ from the payer on an itemised
    statement, and come later as the hole grows. Cash is credited under slip numbers that are
    long out of sequence. With `whole`, only equal cheques are swapped. With `substitute`, the
    cheque is banked uncredited in place of till cash, so the cash deposit is short by just that
    much. With `write_off`, old holes become credit memos by the same clerk. With `pause`, the
    clerk repays in cash before the year's end, and begins again after the audit.
    """
    receipts = handled(b, method, 45 if whole else 14)
    if whole:
        receipts = [r for r in receipts if r.banked == 18_900]
    tills = {r.day: r for r in b.receipts if not r.payer}
    holes, victims, theft, clerk, year_end = [], set(), 0, CLERKS[0], b.months[11][1]
    for r in receipts:
        if pause and year_end - 20 < r.day < year_end + 70:
            for _, (party, owed, doc, _) in holes:
                b.receive(b.after(year_end, -19, -6), party, [(party, owed, doc)], "CASH")
                b.receipts[-1].planted, b.receipts[-1].user = True, clerk
            holes = []
            continue
        if write_off and len(holes) > 3 and b.rng.random() < 0.04:
            _, (party, owed, doc, _) = holes.pop(0)
            b.post(r.day, "6900 Bad Debts", AR, owed, party, doc, "Credit Memo", user=clerk)
        own, till = [(r.day, c) for c in r.credits], tills.get(r.day)
        if r.day >= theft and (not substitute or (till and till.banked > r.banked)):
            theft = b.after(r.day, *((12, 28) if whole or method == "CASH" else (25, 50)))
            robbed = till if substitute else r
            robbed.banked -= r.banked
            robbed.planted, r.credits = True, []
            holes += own
        elif holes and r.day - holes[0][0] >= b.rng.randint(4, 10):
            holes += own
            r.credits = cover(holes, r.banked)
            if method == "CHECK":
                r.credits = [(*c[:3], own[0][1][3]) for c in r.credits]
        else:
            continue
        r.planted, r.user = True, clerk
        victims.add(r.payer)
    return sorted(victims)


def hold_back(b):
    """Credit customers on time, but keep their money and bank it out of later receipts.

    One clerk's deposits reach the statement ever later, and the last weeks' never do.
    """
    receipts = handled(b, "CHECK", 14)
    for r in receipts:
        lag = 4 + 40 * (r.day - receipts[0].day) // (b.end - receipts[0].day)
        r.delay, r.planted, r.user = weekday(r.day + lag) - r.day, True, CLERKS[0]
    return sorted({r.payer for r in receipts})
