"""Finish the books: post receipts, add the clerks' mistakes, fund the banks, open and close the years."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from itertools import accumulate

from .books import Books, Entry, Line, Receipt, after, shift
from .names import in_profit


def finish(b: Books) -> None:
    """Turn what was traded into the records that an auditor would be sent."""
    b.planting = False
    post_receipts(b)
    for step in b.last_steps:
        step()
    for key in b.banks:
        fund(b, key)
    make_mistakes(b)
    b.entries = [entry for entry in b.entries if entry.day <= b.end and entry.lines]
    b.rng.shuffle(b.entries)
    b.entries.sort(key=lambda entry: entry.day)
    for entity in dict.fromkeys(bank.entity for bank in b.banks.values()):
        open_and_close(b, entity)
    b.entries = sorted((e for e in b.entries if e.day >= b.start), key=lambda entry: entry.day)
    number_documents(b)


def post_receipts(b: Books) -> None:
    """Post customers' payments singly, through undeposited funds, or in one alphabetical batch a day."""
    batches = defaultdict(list)
    for r in sorted(b.receipts, key=lambda r: (r.day, r.credits[0][0])):
        paper = r.how in ("cheque", "cash")
        b.planting, b.entity = r.planted, r.entity
        batch = f"receipts {r.day}" if paper and (r.how == "cash" or not b.itemised) else ""
        b.clear(r.bank, r.banked, r.amount, r.how, r.payer, r.ref, batch)
        if paper and b.posting != "direct":
            batches[r.day, r.bank, r.clerk if b.posting == "daily" else ""].append(r)
        if not paper or b.posting != "daily":
            post_receipt(b, r, "undeposited" if paper and b.posting == "undeposited" else r.bank)
    b.planting = False
    for (day, bank, clerk), batch in batches.items():
        total, b.entity = sum(r.amount for r in batch), batch[0].entity
        if b.posting == "undeposited":
            b.post(day, "deposit", "Deposit", [(bank, total), ("undeposited", -total)], user=batch[0].clerk)
            continue
        entry = b.post(day, "receipt", "Receipts batch", [(bank, total)], user=clerk)
        entry.lines += [Line(*line, planted=r.planted) for r in batch for line in credit_lines(r)]


def credit_lines(r: Receipt) -> list[tuple]:
    """A receipt's lines other than the cash."""
    allowed = [(account, amount, r.credits[0][0]) for account, amount in r.allowances]
    return allowed + [("ar", -amount, customer, invoice) for customer, invoice, amount in r.credits]


def post_receipt(b: Books, r: Receipt, debit: str) -> None:
    """Post one payment. A few sit unapplied, go to the wrong customer, or bounce."""
    customer, invoice, _ = r.credits[0]
    luck = 1.0 if r.planted or r.allowances or len(r.credits) > 1 else b.rng.random()
    later = after(r.day, b.rng.randint(3, 25))
    lines = credit_lines(r)
    if luck < 0.012:
        lines = [("unapplied", -r.amount, customer)]
        if luck < 0.01:
            b.post(later, "journal", "Apply payment", [("unapplied", r.amount, customer), *credit_lines(r)])
    elif luck < 0.022 and b.customers:
        wrong = b.rng.choice(b.customers)
        lines = [("ar", -r.amount, wrong)]
        b.post(later, "journal", "Correct posting", [("ar", r.amount, wrong), *credit_lines(r)], user=r.clerk)
    elif luck < 0.028 and r.how == "cheque":
        bounced, again = shift(r.banked, 3), shift(r.banked, b.rng.randint(6, 12))
        for day, amount, how in ((bounced, -r.amount, "returned"), (again, r.amount, "cheque")):
            back = [(r.bank, amount, customer), ("ar", -amount, customer, invoice)]
            b.post(day, "receipt", "Returned item" if amount < 0 else "Redeposit", back, r.ref, r.clerk)
            b.clear(r.bank, day, amount, how, r.payer, r.ref)
    b.post(r.day, "receipt", "Payment", [(debit, r.amount, lines[-1][2]), *lines], r.ref, r.clerk)


def fund(b: Books, key: str) -> None:
    """Start an account with the capital that it needs, and pay out what it will never need."""
    bank = b.banks[key]
    if bank.role in ("zero", "card"):
        return
    b.entity, moved = bank.entity, Counter()
    for item in b.items:
        if item.bank == key:
            # An honest cheque is provided for when it is written, so that no honest balance rests on float.
            written = item.how == "cheque" and item.amount < 0 and not item.planted
            moved[after(item.ref.day) if written else item.day] += item.amount
    balances = list(accumulate(moved[day] for day in b.days))
    lowest_ahead = list(accumulate(reversed(balances), min))[::-1]
    cushion = {"operating": b.about(b.scale * 0.08), "side": b.about(4000_00), "trust": 0}[bank.role]
    if capital := max(0, cushion - lowest_ahead[0]):
        b.collect(b.days[0], b.owner, "capital", capital, bank=key)
    drawn = 0
    for n in range(10, len(b.days) - 10, 21) if bank.role == "operating" else ():
        n += b.rng.randint(-6, 6)
        spare = min(lowest_ahead[n] + capital - cushion - drawn, b.about(b.scale * 0.4)) // 500_00 * 500_00
        if spare > 0:
            b.pay(b.days[n], b.owner, [("draws", spare)], "ach", "Distribution", key)
            drawn += spare


def reversal(entry: Entry, day: date) -> Entry:
    """The entry with its signs changed."""
    lines = [replace(line, amount=-line.amount) for line in entry.lines]
    return replace(entry, day=day, memo=f"Reversal {entry.memo}".strip(), lines=lines)


def make_mistakes(b: Books) -> None:
    """Void, reverse and repost, duplicate, and miscode a few documents."""
    for entry in list(b.entries):
        if entry.kind not in ("bill", "invoice", "payment") or any(line.planted for line in entry.lines):
            continue
        luck, later, first = b.rng.random(), after(entry.day, b.rng.randint(0, 12)), entry.lines[0]
        if luck < 0.005:
            b.entries.append(replace(entry, memo="VOID", lines=[replace(x, amount=0) for x in entry.lines]))
        elif luck < 0.012:
            b.entries += [reversal(entry, later), replace(entry, day=later)]
        elif luck < 0.017 and entry.kind == "bill":
            b.entries.append(replace(entry, day=later))
            if luck < 0.015:
                b.entries.append(reversal(entry, after(later, 20)))
        elif luck < 0.03 and entry.kind == "bill" and first.account != "supplies":
            b.entity = entry.entity
            b.adjust(later, first.account, "supplies", first.amount, "Reclass", first.party)
            entry.lines = [replace(first, account="supplies"), *entry.lines[1:]]


def open_and_close(b: Books, entity: str) -> None:
    """Bring the warm-up forward as opening balances, and close each year to retained earnings."""
    b.entity = entity
    own = [(entry.day, line) for entry in b.entries if entry.entity == entity for line in entry.lines]
    opening = Counter()
    for day, line in own:
        if day < b.start:
            party = line.party if line.account in ("ar", "ap", "related", "clients") else ""
            opening["retained" if in_profit(line.account) else line.account, party] += line.amount
    lines = [(account, amount, party) for (account, party), amount in sorted(opening.items())]
    b.post(b.start, "journal", "Opening balances", lines)
    b.entries.insert(0, b.entries.pop())
    since = b.start
    for end in b.month_ends[11::12]:
        year = Counter()
        for day, line in own:
            if since <= day <= end and in_profit(line.account):
                year[line.account] -= line.amount
        b.post(end, "journal", "Year-end close", [*year.items(), ("retained", -sum(year.values()))])
        since = date.fromordinal(end.toordinal() + 1)


def number_documents(b: Books) -> None:
    """Number each series by date. Outsiders' numbers have gaps, as they write to others too."""
    for series, numbers in b.series.items():
        count, outside = b.rng.randint(1000, 9000), series.startswith(("by ", "from "))
        prefix = "" if outside or series in b.banks else series
        b.rng.shuffle(numbers)
        for number in sorted(numbers, key=lambda number: number.day):
            count += b.rng.randint(1, 14) if outside else 1
            number.text = f"{prefix}{count}"
