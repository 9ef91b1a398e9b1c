"""A clerk steals receipts and covers the holes with later ones. Planters return the victims."""

from dataclasses import dataclass, field, replace
from datetime import date

from .books import Books, Number, Receipt, after


@dataclass
class Hole:
    """Money that a customer has paid and not been credited with."""

    customer: str
    invoice: Number | None
    amount: int
    since: date


@dataclass
class Lapper:
    """The clerk's private list of who is still to be credited."""

    b: Books
    patience: int
    holes: list[Hole] = field(default_factory=list)
    victims: set[str] = field(default_factory=set)

    def short(self, credits: list[tuple], day: date) -> None:
        """Leave these credits unposted."""
        self.holes += [Hole(*credit, day) for credit in credits if credit[2]]
        self.victims.update(credit[0] for credit in credits if credit[2])

    def pressing(self, r: Receipt) -> list[Hole]:
        """Others' holes that are old enough to draw a reminder."""
        return [h for h in self.holes if (r.day - h.since).days >= self.patience and h.customer != r.payer]

    def split(self, r: Receipt) -> None:
        """Spread a receipt over the oldest holes; its payer gets what is left."""
        left, covers, kept, lost = r.amount, [], [], []
        for hole in self.pressing(r):
            if part := min(left, hole.amount):
                covers.append((hole.customer, hole.invoice, part))
                hole.amount, left = hole.amount - part, left - part
        for customer, invoice, amount in r.credits if covers else ():
            part = min(left, amount)
            left -= part
            kept += [(customer, invoice, part)] if part else []
            lost.append((customer, invoice, amount - part))
        self.repost(r, covers + kept, lost)

    def swap(self, r: Receipt) -> None:
        """Credit a whole cheque to someone who was shorted the same sum."""
        if hole := next((h for h in self.pressing(r) if h.amount == r.amount), None):
            hole.amount = 0
            self.repost(r, [(hole.customer, hole.invoice, r.amount)], r.credits)

    def repost(self, r: Receipt, credits: list[tuple], lost: list[tuple]) -> None:
        """Give a receipt false credits, if there are any."""
        if credits:
            self.holes = [hole for hole in self.holes if hole.amount]
            self.short(lost, r.day)
            r.credits, r.planted = credits, True

    def write_off(self, day: date, clerk: str) -> None:
        """Close the oldest hole with a credit memo."""
        hole, account = self.holes.pop(0), self.b.rng.choice(["baddebt", "returns", "discounts"])
        memo = "Write-off" if account == "baddebt" else "Credit"
        self.b.credit(day, hole.customer, hole.amount, hole.invoice, account, memo, clerk)

    def make_good(self, r: Receipt) -> None:
        """Fill every hole with borrowed cash over a few days."""
        for hole in self.holes:
            credit = (hole.customer, hole.invoice, hole.amount)
            self.b.receive(
                after(r.day, self.b.rng.randint(0, 9)), hole.customer, [credit], "cash"
            ).clerk = r.clerk
        self.holes = []

    def substitute(self, r: Receipt) -> bool:
        """Bank a cheque unrecorded in place of till cash, if the till has that much."""
        till = [item for item in self.b.items if item.batch == "till" and item.day == r.banked]
        if sum(item.amount for item in till) <= r.amount:
            return False
        left = r.amount
        for item in till:
            taken = min(left, item.amount)
            item.amount, item.planted, left = item.amount - taken, True, left - taken
        self.b.clear(r.bank, r.banked, r.amount, "cheque", r.payer, r.ref)
        return True


def lap(b: Books, form="split", how="cheque", posting="direct", itemised=True) -> list[str]:
    """Steal until the shortfall is half a month or more of the clerk's receipts.

    An examiner sees payers credited ever later, mostly by one clerk, and the last victims unpaid. By form:

    - split: one cheque or numbered cash receipt is spread in odd parts over others' invoices. Where deposits
      are batched, the odd parts of different customers still add up to the invoice of the true payer.
    - swap: a cheque's number, and its payer at the bank, belong to another customer with an equal bill.
    - substitute: the bank lists a cheque that the books omit, and cash short by the same sum.
    - write-off: the clerk's credit memos equal the unpaid remainders to the cent.
    - pause: the holes are filled in cash before the year's end, and reopen after the audit.
    """
    rng, b.posting, b.itemised = b.rng, posting, itemised
    begin = b.when(0.05, 0.12) if form == "pause" else b.when(0.15, 0.35)
    usable = [r for r in b.receipts if r.how == how and not r.allowances and begin <= r.day <= b.end]
    clerk = max(b.clerks, key=lambda clerk: sum(r.amount for r in usable if r.clerk == clerk))
    pool = sorted((r for r in usable if r.clerk == clerk), key=lambda r: r.day)
    span = (b.end - begin).days
    peak = sum(r.amount for r in pool) * 30 / span * rng.uniform(0.6, 1.0)
    lapper, stolen = Lapper(b, rng.randint(6, 14)), set()
    for r in pool:
        if form == "pause" and after(b.month_ends[10], 5) <= r.day <= b.month_ends[13]:
            lapper.make_good(r)
            continue
        room = peak * (0.12 + 0.88 * (r.day - begin).days / span) - sum(h.amount for h in lapper.holes)
        if r.amount <= room and rng.random() < 0.4 and (form != "substitute" or lapper.substitute(r)):
            lapper.short(r.credits, r.day)
            stolen.add(id(r))
            continue
        (lapper.swap if form == "swap" else lapper.split)(r)
        if form == "write-off" and len(lapper.holes) > 2 and rng.random() < 0.07:
            lapper.write_off(r.day, clerk)
    b.receipts = [r for r in b.receipts if id(r) not in stolen]
    if not itemised and posting == "direct":
        key_separately(b)
    return sorted(lapper.victims)


def key_separately(b: Books) -> None:
    """Post each part of a split receipt as if it were a payment of its own."""
    b.receipts = [
        replace(r, credits=credits)
        for r in b.receipts
        for credits in ([[credit] for credit in r.credits] if r.planted else [r.credits])
    ]


def hold_deposits(b: Books) -> list[str]:
    """Credit customers on time, keep the cash, and make up each day's deposit from later takings.

    Cash deposits reach the bank ever later while cheques do not, and the last weeks' never arrive.
    The victims are those whose money is a week late or more.
    """
    b.posting, b.itemised = "undeposited", True
    begin, longest, victims = b.when(0.2, 0.35), b.rng.randint(28, 45), set()
    for r in b.receipts:
        if r.how == "cash" and begin <= r.day <= b.end:
            delay = 2 + longest * (r.day - begin).days / (b.end - begin).days
            r.banked, r.planted = after(r.day, delay), True
            victims.update([r.payer] if delay >= 7 else [])
    return sorted(victims)
