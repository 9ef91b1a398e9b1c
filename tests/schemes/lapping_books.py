"""Small receivables books, and clerks who lap in ways that the simulator does not."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.money import CENT

START = 20_000


def row(day, kind, party, cents, reference, receipt=None, user="desk"):
    sign = 1 if kind == "invoice" else -1
    return {
        "date": int(day),
        "type": kind,
        "party": party,
        "amount": sign * int(cents) * CENT,
        "reference": reference,
        "receipt": receipt,
        "user": user,
    }


def trade(seed, customers=60, invoices=1500):
    """A year in which most invoices are paid whole, and a tenth in two parts."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(invoices):
        customer = rng.integers(customers)
        party, reference = f"Customer {customer:03}", f"I{number}"
        day, cents = START + rng.integers(365), int(rng.lognormal(12, 0.8))
        paid = day + 25 + customer % 20 + rng.integers(8)
        held = int(cents * rng.uniform(0.05, 0.5)) if rng.random() < 0.1 else 0
        rows += [row(day, "invoice", party, cents, reference)]
        rows += [row(paid, "payment", party, cents - held, reference, f"{party}/{paid}")]
        if held:
            rows += [row(paid + 14, "payment", party, held, reference, f"{party}/{paid + 14}")]
    return rows


@dataclass
class Clerk:
    """Steals `theft` cents of a victim's receipt, and covers the oldest hole from each later one."""

    victims: list[str]
    theft: int = 70_123
    top_ups: float = 0.0  # how often a little more is taken
    skim: float = 0.0  # the largest share of each cover that is kept back as well
    lag: int = 0  # the most days between a receipt and the posting of its cover
    rest: int = 1  # the fewest days between two diverted receipts
    whole: bool = False  # post each receipt unsplit to the customer before
    in_turn: bool = False
    days: tuple[int, int] = (100, 330)

    def lap(self, rows, seed=0):
        """Give the rewritten rows, the customers touched, and the sum stolen in cents."""
        rng = np.random.default_rng(seed)
        chain = self._receipts(rows)
        holes, posted, stolen = deque(), [], 0
        for turn, receipt in enumerate(chain):
            cents = -receipt["amount"] // CENT
            wish = (
                self.theft
                if turn == 0
                else self.theft * rng.uniform(0.1, 0.4) * (rng.random() < self.top_ups)
            )
            wish += sum(owed for _, owed in holes) * self.skim * rng.random()
            taken = min(cents, int(wish)) if turn or not self.whole else cents
            stolen, money = stolen + taken, cents - taken
            holes.append((receipt, cents))
            day = receipt["date"] + rng.integers(self.lag + 1)
            while money:
                meant, owed = holes.popleft()
                piece = money if self.whole else min(owed, money)
                when = receipt["date"] if meant is receipt else day
                posted.append(
                    row(
                        when,
                        "payment",
                        meant["party"],
                        piece,
                        meant["reference"],
                        receipt["receipt"],
                        "thief",
                    )
                )
                money -= piece
                if piece < owed and not self.whole:
                    holes.appendleft((meant, owed - piece))
        diverted = {id(receipt) for receipt in chain}
        kept = [each for each in rows if id(each) not in diverted]
        return kept + posted, {receipt["party"] for receipt in chain}, stolen

    def _receipts(self, rows):
        chain = []
        for each in sorted(rows, key=lambda each: each["date"]):
            if each["type"] != "payment" or each["party"] not in self.victims:
                continue
            if chain:
                after = self.victims[(self.victims.index(chain[-1]["party"]) + 1) % len(self.victims)]
                is_next = each["party"] == after if self.in_turn else each["party"] != chain[-1]["party"]
                if not is_next or each["date"] < chain[-1]["date"] + self.rest:
                    continue
            if self.days[0] <= each["date"] - START <= self.days[1]:
                chain.append(each)
        return chain


def listing(seed, delays=None):
    """A year of invoices, each paid whole. Some customers add a delay, given the day and their usual wait."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(1500):
        party, day, cents = f"Customer {rng.integers(50):03}", rng.integers(365), rng.integers(10**4, 10**6)
        wait = 30 + rng.integers(10)
        wait += delays[party](day, wait) if party in (delays or {}) else 0
        rows.append(row(START + day, "invoice", party, cents, str(number)))
        rows.append(row(START + day + wait, "payment", party, cents, str(number)))
    return rows


def queued(rows, victims, steals):
    """From mid-year, settle the victims' invoices oldest first, from the receipts that are not stolen."""
    kept, waiting, cash, turn = [], deque(), 0, 0
    for each in sorted(rows, key=lambda each: each["date"]):
        if each["type"] != "payment" or each["party"] not in victims or each["date"] < START + 180:
            kept.append(each)
            continue
        waiting.append(each)
        cash, turn = cash - each["amount"] * (not steals(turn)), turn + 1
        while waiting and cash >= -waiting[0]["amount"]:
            cash += waiting[0]["amount"]
            kept.append(waiting.popleft() | {"date": each["date"]})
    return kept


def ledger(rows, *, without=()):
    """Make a receivables book, leaving out some columns."""
    frame = pl.DataFrame(rows, infer_schema_length=None).drop(without).with_row_index("line", 2)
    return Book(Kind.RECEIVABLES, conform(frame.with_columns(file=pl.lit("ar.csv")), Kind.RECEIVABLES))


def journal(rows):
    """Post the rows as a journal with one entry for each receipt, and an account for each customer."""
    frame = pl.DataFrame(rows, infer_schema_length=None).with_columns(
        entry=pl.coalesce("receipt", "reference"), matching="reference", reference=None
    )
    debtors = frame.with_columns(account="party", account_class=pl.lit("receivable"))
    side = pl.col("type").replace_strict({"invoice": "revenue", "payment": "cash", "credit": "revenue"})
    others = frame.with_columns(account=side, account_class=side, amount=-pl.col("amount"))
    lines = pl.concat([debtors, others]).drop("party").with_row_index("line", 2)
    lines = lines.with_columns(entry_id=pl.col("entry").rank("dense"), file=pl.lit("gl.csv"))
    return Book(Kind.JOURNAL, conform(lines, Kind.JOURNAL))


def _bill(rows, party, day, cents):
    reference = f"T{len(rows)}"
    rows.append(row(day, "invoice", party, cents, reference))
    return reference


def _pay(rows, party, day, cents, reference, payer=None):
    rows.append(row(day, "payment", party, cents, reference, f"{payer or party}/{day}"))


def _weekly(rng, customers):
    """Give a customer, an invoice day and an amount for most weeks of a year."""
    for week, customer in np.argwhere(rng.random((50, customers)) < 0.7):
        yield f"Twin {customer}", START + 7 * week, int(rng.lognormal(12, 0.6))


def bank_fees(rows, rng):
    """Each payment comes a fixed fee short, and the fee follows with a later one."""
    fee = rng.choice([2500, 1495])
    for party, day, cents in _weekly(rng, 5):
        reference = _bill(rows, party, day, cents)
        _pay(rows, party, day + 28, cents - fee, reference)
        _pay(rows, party, day + 28 + 7 * rng.integers(1, 3), fee, reference)


def discounts(rows, rng):
    """A parent pays for its subsidiaries, less 2%, and sometimes has to make the discount good."""
    for party, day, cents in _weekly(rng, 4):
        reference = _bill(rows, party, day, cents)
        _pay(rows, party, day + 7, cents - cents // 50, reference, "parent")
        if rng.random() < 0.5:
            _pay(rows, party, day + 21, cents // 50, reference, "parent")


def parent_credited(rows, rng):
    """A parent's payments for its subsidiaries stay on its own account."""
    for party, day, cents in _weekly(rng, 4):
        _pay(rows, "Twin 0", day + 28, cents, _bill(rows, party, day, cents))


def rents(rows, rng):
    """Tenants with the same rent pay what they can, and the rest a fortnight later."""
    for tenant, month in np.ndindex(12, 12):
        party, day = f"Twin {tenant}", START + 28 * month + 14 * (tenant % 2)
        reference, part = _bill(rows, party, day, 95_075), 5_000 * rng.integers(8, 14)
        _pay(rows, party, day + 1, part, reference)
        _pay(rows, party, day + 15, 95_075 - part, reference)


def arrears(rows, rng, held=1_495):
    """A few customers often hold back the same odd sum, on any day, and pay it some days later."""
    for _ in range(rng.choice([30, 80, 200])):
        party, day, cents = f"Twin {rng.integers(6)}", START + rng.integers(365), int(rng.lognormal(12, 0.6))
        reference = _bill(rows, party, day, cents + held)
        _pay(rows, party, day + 30, cents, reference)
        _pay(rows, party, day + 30 + rng.integers(3, 20), held, reference)


def split_billing(rows, rng):
    """Partners are each billed the same share of a job, and each pays 30% down and the rest later."""
    for party, day, cents in _weekly(rng, 1):
        for partner in "ABC":
            reference, paid = _bill(rows, party + partner, day, cents), day + rng.integers(5, 20)
            _pay(rows, party + partner, paid, cents * 3 // 10, reference)
            _pay(rows, party + partner, paid + 14, cents - cents * 3 // 10, reference)


def balance_forward(rows, rng):
    """Customers stay behind by one old sum, and each receipt is applied to the oldest debt first."""
    last = {}
    for party, day, cents in _weekly(rng, 5):
        reference, behind = _bill(rows, party, day, cents), 9_017 + 1_003 * int(party[-1])
        if party in last:
            _pay(rows, party, day + 28, behind, last[party])
        _pay(rows, party, day + 28, cents - behind, reference)
        last[party] = reference


def mispostings(rows, rng):
    """Receipts often go to a customer of a like name, and are reversed and reposted a few days later."""
    for party, day, cents in _weekly(rng, 2):
        reference, wrong = _bill(rows, party, day, cents), f"Twin {1 - int(party[-1])}"
        if rng.random() < 0.3:
            _pay(rows, wrong, day + 28, cents, None)
            _pay(rows, wrong, day + 33, -cents, None)
        _pay(rows, party, day + 33, cents, reference)


TWINS = [bank_fees, discounts, parent_credited, rents, arrears, split_billing, balance_forward, mispostings]
