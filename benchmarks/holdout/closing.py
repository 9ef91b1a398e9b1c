"""Banking the takings, everyday mistakes, the owner's drawings, and opening and closing entries."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate

from .books import AR, BANK, EQUITY, FEES, SALES, STOCK, UNDEPOSITED, weekday


def bank_receipts(b):
    """Post receipts and deposit them, singly or in batches; a few bounce or are misposted."""
    batches = defaultdict(list)
    for r in b.receipts:
        direct = b.itemised or r.method == "ACH"
        mark = {"user": r.user, "planted": r.planted, "cheque": r.cheque}
        luck = b.rng.random() if r.account == AR and r.payer and not r.planted else 1
        for party, amount, doc, slip in r.credits:
            name = party
            if luck < 0.012:
                name = b.rng.choice([c for c in b.customers if c != party])
                lines = [(AR, amount, name), (AR, -amount, party)]
                b.entry(b.after(r.day, 2, 25), "Journal", "Correct customer", lines)
            credit = r.account
            if 0.012 <= luck < 0.022:
                credit = "2150 Unapplied Cash"
                b.post(b.after(r.day, 3, 40), credit, AR, amount, party, f"Apply to {doc}")
            debit, kind = BANK if direct else UNDEPOSITED, "Payment" if party else "Sales Receipt"
            b.post(r.day, debit, credit, amount, name, doc, kind, doc=slip, **mark)
        if not direct:
            batches[r.day, r.delay].append(r)
        elif r.banked:
            text = {"ACH": "ACH CREDIT", "CHECK": "REMOTE DEP", "CASH": "CASH DEPOSIT"}[r.method]
            text += "" if r.method == "CASH" else f" {r.payer[:18]}"
            lag = r.delay + (r.method != "ACH")
            b.clear(r.day + lag, r.banked, text, cheque=r.cheque, planted=r.planted)
        if 0.022 <= luck < 0.028 and r.cheque:
            day = b.after(r.day, 4, 6)
            b.post(day, AR, BANK, r.banked, r.payer, "Returned check")
            b.clear(day, -r.banked, "DEPOSITED ITEM RETURNED")
            b.take(b.after(day, 5, 15), AR, r.banked, r.payer, "Replacement")
    for (day, delay), batch in batches.items():
        total, planted = sum(r.banked for r in batch), any(r.planted for r in batch)
        if total:
            b.post(day, BANK, UNDEPOSITED, total, kind="Deposit", user=batch[0].user, planted=delay > 0)
            b.clear(b.after(day + delay, 0, 2), total, "BRANCH DEPOSIT", planted=planted)


def settle_cards(b):
    """Pay out card sales net of fees, and of any share withheld for a funder."""
    clearing = "1150 Card Clearing"
    for day, gross in b.cards:
        b.post(day, clearing, SALES, gross, "", "Daily card sales", "Sales Receipt", user="pos")
        fee = int(gross * b.rng.uniform(0.025, 0.031)) + b.withheld.get(day, 0)
        lines = [(BANK, gross - fee), (FEES, fee), (clearing, -gross)]
        lines = [(*line, "Paystream Merchant Services") for line in lines]
        planted = day in b.withheld
        b.entry(weekday(day + 2), "Deposit", "Card payout", lines, user="pos", planted=planted)
        b.clear(day + 2, gross - fee, "PAYSTREAM MERCH DEP", planted=planted)


def make_mistakes(b):
    """Void some cheques, and reverse and repost some bills and invoices."""
    for e in list(b.entries):
        if e.planted or e.kind not in ("Bill", "Invoice", "Check") or b.rng.random() > 0.015:
            continue
        if e.kind == "Check":
            zero = [(a, 0, p) for a, _, p in e.lines]
            b.entries.append(replace(e, memo="VOID", lines=zero, cheque=b.number(BANK)))
            continue
        slip = b.rng.choice((900, 9000, 27000))
        wrong = [(a, v + slip if v > 0 else v - slip, p) for a, v, p in e.lines]
        b.entries.append(replace(e, lines=wrong))
        undone = [(a, -v, p) for a, v, p in wrong]
        b.entries.append(replace(e, day=b.after(e.day, 0, 4), memo="Reversal", lines=undone))


def fund(b):
    """Charge bank fees, let the owner draw spare cash, and return the opening bank balances."""
    opening = {}
    for bank in sorted({item[0] for item in b.items}):
        for _, last in b.months if bank == BANK else ():
            charge = b.about(6500)
            b.clear(weekday(last, -1), -charge, "ANALYSIS SERVICE CHARGE")
            b.post(b.after(last, 3, 12), FEES, BANK, charge, "", "Service charge")
        flows = [0] * (b.end - b.start + 1)
        for account, day, amount, *_ in b.items:
            if account == bank and day <= b.end:
                flows[day - b.start] += amount
        path = list(accumulate(flows))
        low = min(0, *path)
        cushion = b.about(b.monthly * 0.15) if bank == BANK else b.about(250_000)
        opening[bank] = 0 if "ZBA" in bank else cushion - low
        drawn = 0
        for first, _ in b.months if bank == BANK else ():
            day = b.after(first, 8, 20)
            spare = (min(path[day - b.start :]) - low - drawn) // 100_000 * 90_000
            if spare > 0:
                b.pay(day, b.surplus[0], spare, b.surplus[1], how="WIRE OUT")
                drawn += spare
    return opening


def close(b):
    """Finish the books, and return the opening bank balances."""
    b.planting = False
    bank_receipts(b)
    settle_cards(b)
    make_mistakes(b)
    opening = fund(b)
    others = {STOCK: b.monthly * 2, "1500 Equipment": b.monthly * 3}
    lines = [(a, v, "") for a, v in (opening | others).items() if v]
    lines.append((EQUITY, -sum(v for _, v, _ in lines), ""))
    b.entry(b.start, "Journal", "Opening balances", lines)
    for _, last in b.months[11::12]:
        totals = Counter()
        for e in b.entries:
            for account, amount, _ in e.lines:
                if account >= "4" and e.day <= last:
                    totals[account] += amount
        lines = [(a, -v, "") for a, v in sorted(totals.items()) if v]
        b.entry(last, "Journal", "Year-end close", [*lines, (EQUITY, totals.total(), "")])
    return opening
