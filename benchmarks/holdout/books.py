"""A small firm's double-entry books and its bank's records.

Days are date ordinals, money is in cents, debits are positive, and an account is "number name".
"""

import random
from dataclasses import dataclass, field
from datetime import date

BANK, SECOND, THIRD = "1010 Operating Checking", "1020 Lakeside Bank", "1030 Farmers State Bank"
UNDEPOSITED, AR, AP = "1090 Undeposited Funds", "1200 Accounts Receivable", "2000 Accounts Payable"
SALES, COGS, FEES = "4000 Sales", "5000 Cost of Sales", "6400 Bank and Merchant Fees"
ACCRUED, EQUITY = "2200 Accrued Liabilities", "3900 Retained Earnings"
INTEREST, STOCK, SERVICES = "7000 Interest Expense", "1300 Inventory", "6300 Outside Services"
CLERKS, CONTROLLER = ("dpatel", "mruiz"), "kolsen"

STEMS = ("Al", "Bran", "Cal", "Dun", "Ever", "Fair", "Glen", "Har", "Kings", "Lang", "Mar", "Nor")
STEMS += ("Oak", "Pem", "Red", "Stan", "Thorn", "Wes", "Yar", "Ash", "Whit", "Rad", "Sel", "Hol")
ENDS = ("ford", "ley", "wick", "ton", "field", "more", "wood", "by", "dale", "croft", "well", "ham")
LINES = ("Foods", "Supply", "Industries", "Partners", "Builders", "Systems", "Products", "Group")
GIVEN = ("Ana", "Ben", "Carla", "Dev", "Elena", "Frank", "Grace", "Hugo", "Iris", "Joel", "Mei")


def weekday(day, step=1):
    """Return the day, or the nearest banking day in the direction of `step`."""
    while (day - 1) % 7 > 4:
        day += step
    return day


@dataclass
class Entry:
    """A journal entry, whose lines are (account, amount, party)."""

    day: int
    kind: str
    memo: str
    lines: list
    doc: str = ""
    cheque: str = ""
    user: str = CONTROLLER
    planted: bool = False


@dataclass
class Receipt:
    """Money handed in: what reached the bank, and the (party, amount, invoice, slip) credited."""

    day: int
    payer: str
    banked: int
    method: str
    cheque: str
    user: str
    credits: list = field(default_factory=list)
    account: str = AR
    delay: int = 0
    planted: bool = False


class Books:
    """The records of one business. Whatever is posted while `planting` is set is fraud."""

    def __init__(self, key):
        self.rng = rng = random.Random(key)
        year, months = rng.randint(2021, 2023), rng.choice((21, 24, 24))
        firsts = [date(year + m // 12, m % 12 + 1, 1).toordinal() for m in range(months + 1)]
        self.months = [(firsts[m], firsts[m + 1] - 1) for m in range(months)]
        self.start, self.end = firsts[0], firsts[-1] - 1
        self.quarters = [last for _, last in self.months[2::3]]
        self.entries, self.items, self.receipts, self.cards = [], [], [], []
        self.customers, self.vendors, self.counters, self.withheld = [], [], {}, {}
        self.planting, self.itemised, self.monthly = False, False, 0
        self.slip_days, self.payroll_bank = {}, BANK
        self.surnames = rng.sample([s + e for s in STEMS for e in ENDS], len(STEMS) * len(ENDS))
        self.owner = self.person()
        self.surplus = ("3100 Owner Distributions", self.owner)

    def firm(self, line=None):
        """Return an unused company name."""
        line = line or self.rng.choice(LINES)
        return f"{self.surnames.pop()} {line} {self.rng.choice(('Inc', 'LLC', 'Co', 'Corp'))}"

    def person(self):
        """Return an unused personal name."""
        return f"{self.rng.choice(GIVEN)} {self.surnames.pop()}"

    def number(self, series):
        """Return the next number of a series of documents or cheques."""
        self.counters[series] = self.counters.get(series, self.rng.randint(1000, 6000)) + 1
        return str(self.counters[series])

    def about(self, cents, spread=0.3):
        """Return a lognormal amount near `cents`."""
        return max(100, int(cents * self.rng.lognormvariate(-(spread**2) / 2, spread)))

    def after(self, day, low, high):
        """Return a banking day some days later."""
        return weekday(day + self.rng.randint(low, high))

    def days(self, low, high, skip=0):
        """Yield banking days at uneven gaps, beginning `skip` days into the books."""
        day = self.after(self.start + skip, 0, high)
        while day <= self.end:
            yield day
            day = self.after(day, low, high)

    def entry(self, day, kind, memo, lines, **more):
        """Record a compound entry."""
        more.setdefault("planted", self.planting)
        self.entries.append(Entry(day, kind, memo, lines, **more))

    def post(self, day, debit, credit, amount, party="", memo="", kind="Journal", **more):
        """Record an entry of two lines."""
        self.entry(day, kind, memo, [(debit, amount, party), (credit, -amount, party)], **more)

    def clear(self, day, amount, text, bank=BANK, cheque="", planted=False):
        """Record an item on a bank's statement."""
        self.items.append((bank, weekday(day), amount, text, cheque, planted or self.planting))

    def pay(self, day, account, amount, party, memo="", how="ACH DEBIT", bank=BANK):
        """Pay by cheque, which clears late and nameless, or electronically."""
        day, user = weekday(day), self.rng.choice(CLERKS)
        if how == "CHECK":
            n = self.number(bank)
            self.post(day, account, bank, amount, party, memo, "Check", cheque=n, user=user)
            self.clear(day + 2 + int(self.rng.expovariate(0.22)), -amount, "CHECK", bank, n)
        else:
            self.post(day, account, bank, amount, party, memo, "Expense", user=user)
            self.clear(day, -amount, f"{how} {party[:18]}", bank)

    def take(self, day, account, amount, party, memo="", how="ACH CREDIT", bank=BANK):
        """Receive money electronically."""
        day, kind = weekday(day), "Payment" if account == AR else "Deposit"
        self.post(day, bank, account, amount, party, memo, kind, user=self.rng.choice(CLERKS))
        self.clear(day, amount, f"{how} {party[:18]}", bank)

    def transfer(self, day, source, target, amount, text="ONLINE TRANSFER"):
        """Move money between own accounts within a day."""
        self.post(weekday(day), target, source, amount, "", "Transfer", "Transfer")
        self.clear(day, -amount, f"{text} DEBIT", source)
        self.clear(day, amount, f"{text} CREDIT", target)

    def invoice(self, day, party, amount, account=SALES, memo=""):
        """Bill a customer, and return a token that the export turns into the invoice number."""
        doc = f"<INV{self.number('invoice')}>"
        user = self.rng.choice(CLERKS)
        self.post(day, AR, account, amount, party, memo, "Invoice", doc=doc, user=user)
        return doc

    def bill(self, day, party, amount, account=COGS, paid=None, how="CHECK"):
        """Enter a vendor's bill and, if `paid` is a day, pay it then."""
        doc = party[:2].upper() + self.number(party)
        self.post(day, account, AP, amount, party, "", "Bill", doc=doc, user=CLERKS[1])
        if paid:
            self.pay(paid, AP, amount, party, doc, how)

    def receive(self, day, payer, credits, method="CHECK", account=AR):
        """Take in a payment for (party, amount, invoice) items; it is banked at the close."""
        cheque = self.number("from " + payer) if method == "CHECK" else ""
        slip = f"<RC{self.number('slip')}>"
        total, user = sum(c[1] for c in credits), self.rng.choice(CLERKS)
        rows = [(*c, slip) for c in credits]
        self.slip_days[slip] = weekday(day)
        self.receipts.append(Receipt(weekday(day), payer, total, method, cheque, user, rows, account))
