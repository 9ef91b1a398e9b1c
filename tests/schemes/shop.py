"""A shop's year, as a journal and as statements, built without the simulator."""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import CENT
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine

BANKS = ("First Bank", "Second Bank", "Third Bank")
FIRST, SECOND, THIRD = BANKS
CLASSES = dict.fromkeys(BANKS, "cash") | {
    "Card Clearing": "cash",
    "Outstanding Receipts": "cash",
    "Outstanding Payments": "cash",
    "Capital": "equity",
    "Sales": "revenue",
    "Costs": "expense",
    "Debtors": "receivable",
    "Cards": "other-asset",
    "Suspense": "other-asset",
    "Affiliates": "loan-asset",
    "Loans": "debt",
    "2900": "unknown",
}
DAYS = np.busday_offset("2025-01-01", np.arange(261)).astype(date)


class Entry(NamedTuple):
    day: int  # among the working days
    lines: list  # (account, cents), with debits positive
    party: str | None
    clears: int  # working days until the bank pays it


class Shop:
    def __init__(self, seed=0, opening=30_000):
        self.rng, self.entries = np.random.default_rng(seed), []
        self.opening = {FIRST: opening * 100, SECOND: 100_000, THIRD: 100_000}
        for day in range(len(DAYS)):
            sale = self.sum(1500, 0.5)
            self.post(day, FIRST, "Sales", sale)
            self.post(day, FIRST, "Debtors", self.sum(900), f"Customer {self.rng.integers(25):02}")
            self.post(day, "Costs", FIRST, self.sum(2300, 0.5), f"Supplier {self.rng.integers(25):02}")

    def sum(self, typical, spread=0.7):
        return round(typical * self.rng.lognormal(0, spread), 2)

    def post(self, day, debit, credit, amount, party=None, clears=0):
        self.book(day, [(debit, amount), (credit, -amount)], party, clears)

    def book(self, day, lines, party=None, clears=0):
        if day < len(DAYS):
            self.entries.append(Entry(day, [(name, round(100 * x)) for name, x in lines], party, clears))

    def at_bank(self, account):
        for entry in self.entries:
            for name, cents in entry.lines:
                if name == account:
                    yield entry.day + entry.clears * (cents < 0), cents, entry

    def net(self, account):
        days = Counter()
        for day, cents, _ in self.at_bank(account):
            days[day] += cents
        return days

    def journal(self):
        rows = []
        for account, cents in self.opening.items():
            lines = ((account, cents), ("Capital", -cents))
            rows += [(0, DAYS[0], None, name, x, "Opening balance") for name, x in lines]
        for number, entry in enumerate(self.entries, 1):
            rows += [(number, DAYS[entry.day], entry.party, name, x, None) for name, x in entry.lines]
        columns = ["entry_id", "date", "party", "account", "amount", "memo"]
        frame = pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)
        classes = pl.col("account").replace_strict(CLASSES)
        return _book(Kind.JOURNAL, frame.with_columns(account_name="account", account_class=classes))

    def statements(self, accounts=BANKS, daily_deposits=False):
        rows = []
        for account in accounts:
            items = defaultdict(int)
            for number, (day, cents, entry) in enumerate(self.at_bank(account)):
                together = daily_deposits and cents > 0 and not entry.party
                items[day, -1 if together else number, entry.party] += cents
            balance = self.opening[account]
            for (day, _, party), cents in sorted(items.items(), key=lambda item: item[0][:2]):
                balance += cents
                if day < len(DAYS):
                    rows.append((DAYS[day], account, party, cents, balance * CENT))
        columns = ["date", "account", "party", "amount", "balance"]
        return _book(Kind.BANK, pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None))


def _book(kind, frame):
    frame = frame.with_row_index("line", 2).with_columns(pl.col("amount") * CENT, file=pl.lit(f"{kind}.csv"))
    return Book(kind, conform(frame, kind))


def ledger_of(*books):
    [ledger] = unify(books, Engagement())
    return ledger


def findings(scheme, *books):
    """Give the primary findings of one scheme, at the share of alpha that it has in a whole scan."""
    found = examine([ledger_of(*books)], [scheme], searches=6).findings
    return [finding for finding in found if finding.tier == "primary"]


def shuffled(book):
    return Book(book.kind, book.records.sample(fraction=1, shuffle=True, seed=1))


def assert_steps_tie_to_rows(finding):
    amounts = finding.ledger.movements["amount"].abs()
    cited = [row for step in finding.schedule for row in step.rows]
    assert len(cited) == len(set(cited))
    assert all(amounts[list(step.rows)].sum() == step.amount for step in finding.schedule if step.rows)
