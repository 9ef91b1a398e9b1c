"""The two sides of a possible round trip: what went out as a cost, and what came in as income."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.schemes.codes import day_numbers, name_codes
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Indices, Integers

# Three matches are too few to call a habit, and most names in a large book have no more.
FEWEST_TRIPS = 4

COSTS = [AccountClass.EXPENSE, AccountClass.INVENTORY, AccountClass.OTHER_ASSET]
_PAID_THROUGH = [*COSTS, AccountClass.PAYABLE, AccountClass.UNKNOWN]
_RECEIVED_THROUGH = [AccountClass.REVENUE, AccountClass.RECEIVABLE, AccountClass.UNKNOWN]


class Movements(NamedTuple):
    """Some of one party's movements in one direction. Amounts are positive."""

    key: Integers
    day: Indices
    amount: Indices

    def take(self, positions: Integers) -> "Movements":
        """Keep the movements at some positions."""
        return Movements(self.key[positions], self.day[positions], self.amount[positions])


class Side:
    """All movements in one direction, grouped by party, for the parties that have enough of them."""

    def __init__(self, frame: pl.DataFrame, party: Integers, parties: int) -> None:
        self.count = np.bincount(party, minlength=parties)
        self.count[self.count < FEWEST_TRIPS] = 0
        rows = np.flatnonzero(self.count[party])
        rows = np.sort(party[rows].astype(np.int64) << 32 | rows) & 0xFFFFFFFF
        self.start = np.concatenate([[0], np.cumsum(self.count)])
        self.party = party[rows]
        self.key = frame["key"].to_numpy()[rows]
        self.day = day_numbers(frame["date"])[rows]
        self.amount = np.abs(frame["amount"].to_numpy()[rows])

    def of(self, party: int) -> Movements:
        """List a party's movements by date, and within a day by amount."""
        own = slice(self.start[party], self.start[party + 1])
        movements = Movements(self.key[own], self.day[own].astype(np.int64), self.amount[own])
        return movements.take(np.lexsort((movements.amount, movements.day)))


@dataclass(frozen=True)
class View:
    """One way to see both sides. Party numbers are positions in `names`."""

    out_noun: str
    in_noun: str
    names: list[str]
    outs: Side
    ins: Side


def views(ledger: Ledger) -> list[View]:
    """See a book by its cash and, in a journal, also by its bills and invoices.

    Bills and invoices are net of sales tax, and stay apart when several are settled at once.
    """
    paid, received = pl.col("amount") < 0, pl.col("amount") > 0
    if ledger.book.kind is Kind.BANK:
        return [_view(ledger, "payment", "receipt", ledger.cash, paid, received)]
    paid &= pl.col("contra_class").is_in(_PAID_THROUGH)
    received &= pl.col("contra_class").is_in(_RECEIVED_THROUGH)
    cash = _view(ledger, "payment", "receipt", ledger.cash, paid, received)

    debit, credit = pl.col("debit_class"), pl.col("credit_class")
    bought = debit.is_in(COSTS) & credit.is_in([AccountClass.PAYABLE, AccountClass.CASH])
    sold = (credit == AccountClass.REVENUE) & debit.is_in([AccountClass.RECEIVABLE, AccountClass.CASH])
    postings = ledger.postings.with_columns(amount=pl.when(bought).then("debit").otherwise("credit"))
    return [cash, _view(ledger, "purchase", "sale", postings, bought, sold)]


def _view(ledger: Ledger, out_noun: str, in_noun: str, frame: pl.DataFrame, *sides: pl.Expr) -> View:
    own = [*ledger.engagement.own_accounts]
    if ledger.book.kind is Kind.BANK:
        own += ledger.account_names
    outsider = ~pl.col("party").is_in(own) if own else pl.col("party").is_not_null()
    outs, ins = pl.collect_all(
        frame.lazy().filter(side & outsider).select("key", "date", "party", "amount") for side in sides
    )
    party, names = name_codes(pl.concat([outs["party"], ins["party"]]))
    return View(
        out_noun,
        in_noun,
        names,
        Side(outs, party[: outs.height], len(names)),
        Side(ins, party[outs.height :], len(names)),
    )
