"""Double-entry books, and what the bank sees of them. Money is in cents, and debits are positive."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from random import Random

from .names import CHART, FIRST, LAST, PLACES, TRADES, in_profit, words

HOLIDAYS = {(1, 1), (7, 4), (11, 11), (12, 25)}
WARM_UP = 2  # Months traded before the export starts, so that it opens with debtors and uncleared cheques.


def is_open(day: date) -> bool:
    """Whether banks and offices work on the day."""
    return day.weekday() < 5 and (day.month, day.day) not in HOLIDAYS


def after(day: date, days: float = 0) -> date:
    """The first working day at least `days` calendar days later."""
    day += timedelta(round(days))
    while not is_open(day):
        day += timedelta(1)
    return day


def shift(day: date, count: int) -> date:
    """The day `count` working days later, or earlier if negative."""
    step = timedelta(1 if count > 0 else -1)
    for _ in range(abs(count)):
        day += step
        while not is_open(day):
            day += step
    return day


@dataclass(eq=False)
class Number:
    """A document's number. It is filled in last, so that planted documents fall in sequence."""

    day: date
    text: str = ""


@dataclass
class Line:
    """One line of an entry; `applies` is the invoice or bill that it settles."""

    account: str
    amount: int
    party: str = ""
    applies: Number | None = None
    planted: bool = False


@dataclass
class Entry:
    """A balanced journal entry."""

    day: date
    kind: str
    memo: str
    lines: list[Line]
    ref: Number | None
    user: str
    entity: str


@dataclass
class Item:
    """A movement at the bank. Items that share a `batch` and a day appear as one deposit."""

    bank: str
    day: date
    amount: int
    how: str
    party: str = ""
    ref: Number | None = None
    planted: bool = False
    batch: str = ""


@dataclass
class Bank:
    """A bank account. Its role is operating, side, trust, zero (balance) or card."""

    name: str
    label: str
    digits: str
    role: str
    entity: str


@dataclass
class Receipt:
    """A customer's payment before it is posted: `credits` lists (customer, invoice, amount)."""

    day: date
    payer: str
    how: str
    credits: list[tuple[str, Number | None, int]]
    bank: str
    entity: str
    clerk: str
    ref: Number | None
    banked: date
    planted: bool = False
    allowances: list[tuple[str, int]] = field(default_factory=list)

    @property
    def amount(self) -> int:
        """The money received."""
        return sum(c[2] for c in self.credits) - sum(a[1] for a in self.allowances)


class Books:
    """One business's records while they are being written. Whatever is added while `planting` is fraud."""

    def __init__(self, rng: Random, months: int) -> None:
        self.rng = rng
        first = rng.randint(2019, 2023) * 12 + rng.choice([0, 0, 3, 6]) - WARM_UP
        firsts = [date(m // 12, m % 12 + 1, 1) for m in range(first, first + WARM_UP + months + 1)]
        self.months = [[a + timedelta(n) for n in range((z - a).days)] for a, z in pairwise(firsts)]
        self.start, self.end = firsts[WARM_UP], self.months[-1][-1]
        self.month_ends = [month[-1] for month in self.months[WARM_UP:]]
        self.quarter_ends = self.month_ends[2::3]
        self.days = [day for month in self.months for day in month if is_open(day)]
        self.demand = [rng.lognormvariate(0, 0.1) * (1 + 0.004 * n) for n in range(len(self.months))]
        self.scale = self.about(300_000_00, 0.3)  # A month's revenue.
        self.chart = rng.randrange(3)
        self.accounts = {key: (number, words(names)[self.chart]) for key, (number, names) in CHART.items()}
        self.taken: set[str] = set()
        self.entity, self.owner = self.firm(), self.person()
        self.lender = f"{rng.choice(PLACES)} Bank"
        staff = [self.person().lower().split() for _ in range(4)]
        self.controller, self.payables, *self.clerks = [given[0] + family for given, family in staff]
        self.entries: list[Entry] = []
        self.items: list[Item] = []
        self.receipts: list[Receipt] = []
        self.card_days: list[tuple[int, Entry, Item]] = []
        self.customers: list[str] = []
        self.series: dict[str, list[Number]] = {}
        self.banks: dict[str, Bank] = {}
        self.last_steps: list[Callable[[], None]] = []
        self.planting = False
        self.itemised = rng.random() < 0.3  # Whether the bank lists each cheque of a deposit.
        self.posting = rng.choice(["direct", "undeposited", "daily"])
        self.main = self.open_bank("Operating", "operating", self.lender)

    def about(self, cents: float, spread: float = 0.3, unit: int = 1) -> int:
        """A log-normal amount with this mean, in whole units."""
        return max(1, round(cents * self.rng.lognormvariate(-spread * spread / 2, spread) / unit)) * unit

    def when(self, low: float, high: float) -> date:
        """A working day between two fractions of the exported period."""
        return after(self.start, (self.end - self.start).days * self.rng.uniform(low, high))

    def workday(self, month: list[date]) -> date:
        """Any working day of the month."""
        return self.rng.choice([day for day in month if is_open(day)])

    def firm(self, trade: str = "") -> str:
        """A new company name."""
        pick = self.rng.choice
        while (name := f"{pick(PLACES)} {trade or pick(TRADES)}") in self.taken:
            pass
        self.taken.add(name)
        return name + pick([" Inc", " LLC", " Co", " Ltd", " Corp", ""])

    def person(self) -> str:
        """A new person's name, distinct even when cut to an initial."""
        while True:
            given, family = self.rng.choice(FIRST), self.rng.choice(LAST)
            if given[0] + family not in self.taken:
                self.taken.add(given[0] + family)
                return f"{given} {family}"

    def open_bank(self, purpose: str, role: str = "side", house: str = "") -> str:
        """Open an account and return its key."""
        house = house or f"{self.rng.choice(PLACES)} Bank"
        count = len(self.banks)
        digits = f"{self.rng.randint(100, 999)}{count}"
        name = [f"{house} {purpose} {digits}", f"Bank - {purpose}", f"Cash - {purpose} x{digits}"][self.chart]
        name = f"{purpose} {digits}" if role == "card" else name
        key = f"bank{count}"
        self.banks[key] = Bank(name, f"{house} {digits}".upper(), digits, role, self.entity)
        self.accounts[key] = ((2050 if role == "card" else 1000) + 10 * count, name)
        return key

    def number(self, series: str, day: date) -> Number:
        """The next document of a series."""
        self.series.setdefault(series, []).append(number := Number(day))
        return number

    def post(self, day: date, kind: str, memo: str, lines: list[tuple], ref=None, user: str = "") -> Entry:
        """Post lines given as (account, amount[, party[, document settled]])."""
        usual = {"bill": self.payables, "payment": self.payables, "invoice": self.clerks[1]}
        made = [Line(*line, planted=self.planting) for line in lines if line[1]]
        entry = Entry(day, kind, memo, made, ref, user or usual.get(kind, self.controller), self.entity)
        self.entries.append(entry)
        return entry

    def adjust(self, day: date, debit: str, credit: str, amount: int, memo: str, party: str = "") -> Entry:
        """Post a two-line general journal."""
        return self.post(day, "journal", memo, [(debit, amount, party), (credit, -amount, party)])

    def clear(self, bank: str, day: date, amount: int, how: str, party="", ref=None, batch="") -> Item:
        """Record a movement at the bank."""
        self.items.append(item := Item(bank, after(day), amount, how, party, ref, self.planting, batch))
        return item

    def pay(self, day: date, party: str, debits: list[tuple], how="ach", memo="", bank="") -> None:
        """Pay out the sum of `debits`, each (account, amount[, bill]). Cheques clear late."""
        bank, total = bank or self.main, sum(debit[1] for debit in debits)
        ref = self.number(bank, day) if how == "cheque" else None
        lines = [(account, amount, party, *bill) for account, amount, *bill in debits]
        self.post(day, "payment", memo, [*lines, (bank, -total, party)], ref)
        lag = 2 + self.rng.expovariate(1 / 4) if how == "cheque" else 0
        self.clear(bank, after(day, lag), -total, how, party, ref)

    def collect(self, day: date, party: str, account: str, amount: int, how="wire", memo="", bank="") -> None:
        """Bank money that does not pass through receivables."""
        bank = bank or self.main
        self.post(day, "deposit", memo, [(bank, amount, party), (account, -amount, party)])
        self.clear(bank, day, amount, how, party)

    def transfer(self, day: date, source: str, target: str, amount: int, how="transfer") -> None:
        """Move money between own accounts on one day."""
        self.post(day, "transfer", "Transfer", [(target, amount), (source, -amount)])
        self.clear(source, day, -amount, how, self.banks[target].digits)
        self.clear(target, day, amount, how, self.banks[source].digits)

    def invoice(self, day: date, customer: str, amount: int, account="sales", memo="") -> Number:
        """Bill a customer."""
        ref = self.number("INV-", day)
        self.post(day, "invoice", memo, [("ar", amount, customer), (account, -amount, customer)], ref)
        return ref

    def credit(self, day: date, customer: str, amount: int, invoice, account="returns", memo="", user=""):
        """Issue a credit memo against an invoice."""
        lines = [(account, amount, customer), ("ar", -amount, customer, invoice)]
        self.post(day, "credit", memo, lines, self.number("CM-", day), user or self.rng.choice(self.clerks))

    def bill(self, day: date, vendor: str, amount: int, account: str, memo="") -> Number:
        """Enter a supplier's bill."""
        ref = self.number(f"from {vendor}", day)
        self.post(day, "bill", memo, [(account, amount, vendor), ("ap", -amount, vendor)], ref)
        return ref

    def buy(self, day: date, vendor: str, amount: int, account: str, wait: float, how="ach", memo="") -> date:
        """Enter a bill, pay it `wait` days later, and return the day of payment."""
        bill, paid = self.bill(day, vendor, amount, account, memo), after(day, wait)
        self.pay(paid, vendor, [("ap", amount, bill)], how)
        return paid

    def receive(self, day: date, payer: str, credits: list[tuple], how="cheque") -> Receipt:
        """Take a customer's payment. The clerks divide the ledger by alphabet."""
        day = after(day)
        ref = {"cheque": f"by {payer}", "cash": "R"}.get(how)
        banked = shift(day, 1) if ref and day.toordinal() % 3 else day
        clerk = self.clerks[payer >= "N"]
        number = self.number(ref, day) if ref else None
        receipt = Receipt(
            day, payer, how, credits, self.main, self.entity, clerk, number, banked, self.planting
        )
        self.receipts.append(receipt)
        return receipt

    def sell(self, day: date, customer: str, amount: int, wait: float, how="ach", account="sales", memo=""):
        """Invoice a customer who pays in full `wait` days later."""
        invoice = self.invoice(day, customer, amount, account, memo)
        return self.receive(after(day, wait), customer, [(customer, invoice, amount)], how)

    def profits(self, ends: list[date]) -> list[int]:
        """The profit so far posted to each of the periods that end on these days."""
        totals = [0] * (len(ends) + 1)
        for entry in self.entries:
            if entry.day >= self.start:
                totals[bisect_left(ends, entry.day)] -= sum(
                    x.amount for x in entry.lines if in_profit(x.account)
                )
        return totals[:-1]
