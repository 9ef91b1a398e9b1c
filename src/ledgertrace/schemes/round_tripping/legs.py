"""The two sides of a possible round trip: what went out as a cost, and what came in as income."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.schemes.codes import day_numbers, name_codes
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Floats, Indices, Integers

# Three matches are too few to call a habit, and most names in a large book have no more.
FEWEST_TRIPS = 4

_BAND = 0.1  # amounts within this log ratio are of one size

_COSTS = [AccountClass.EXPENSE, AccountClass.INVENTORY, AccountClass.OTHER_ASSET]
_PAID_THROUGH = [*_COSTS, AccountClass.PAYABLE, AccountClass.UNKNOWN]
_RECEIVED_THROUGH = [AccountClass.REVENUE, AccountClass.RECEIVABLE, AccountClass.UNKNOWN]


class Movements(NamedTuple):
    """Some of one party's movements in one direction. Amounts are positive."""

    key: Integers
    day: Indices
    amount: Indices
    gross: Indices  # with sales tax, as the cash settles it

    def take(self, positions: Integers) -> "Movements":
        """Keep the movements at some positions."""
        return Movements._make(column[positions] for column in self)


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
        self.gross = np.abs(frame["gross"].to_numpy()[rows])

    @cached_property
    def _sizes(self) -> Indices:
        return np.sort(self.amount)

    def density(self, amounts: Indices) -> Floats:
        """Give the density of log amounts, over all parties, at some of this side's amounts."""
        low, high = np.searchsorted(self._sizes, (np.exp([[-_BAND], [_BAND]]) * amounts).astype(np.int64))
        return np.asarray(np.maximum(high - low, 1) / (2 * _BAND * len(self._sizes)))

    def of(self, party: int) -> Movements:
        """List a party's movements by date, and within a day by amount."""
        own = slice(self.start[party], self.start[party + 1])
        movements = Movements(
            self.key[own], self.day[own].astype(np.int64), self.amount[own], self.gross[own]
        )
        return movements.take(np.lexsort((movements.gross, movements.amount, movements.day)))


@dataclass(frozen=True)
class View:
    """One way to see both sides. Party numbers are positions in `names`."""

    out_noun: str
    in_noun: str
    names: list[str]
    outs: Side
    ins: Side
    settled_by: Side | None = None  # the invoices behind the receipts, or the receipts behind the invoices


def views(ledger: Ledger) -> list[View]:
    """See a book by its cash and, in a journal, also by its bills and invoices.

    Bills and invoices are net of sales tax, and stay apart when several are settled at once. The
    third view catches an invoice that is raised as soon as the money has gone out.
    """
    cash = ledger.cash.lazy().with_columns(gross="amount")
    payments, receipts = cash.filter(pl.col("amount") < 0), cash.filter(pl.col("amount") > 0)
    if ledger.book.kind is Kind.BANK:
        names, (outs, ins) = _sides(
            [payments, receipts], [*ledger.engagement.own_accounts, *ledger.account_names]
        )
        return [View("payment", "receipt", names, outs, ins)]

    postings, debit, credit = ledger.postings.lazy(), pl.col("debit_class"), pl.col("credit_class")
    purchases = postings.filter(debit.is_in(_COSTS), credit.is_in([AccountClass.PAYABLE, AccountClass.CASH]))
    sales = postings.filter(
        credit == AccountClass.REVENUE, debit.is_in([AccountClass.RECEIVABLE, AccountClass.CASH])
    )
    frames = [
        payments.filter(pl.col("contra_class").is_in(_PAID_THROUGH)),
        receipts.filter(pl.col("contra_class").is_in(_RECEIVED_THROUGH)),
        purchases.with_columns(amount="debit", gross="credit"),
        sales.with_columns(amount="credit", gross="debit"),
    ]
    names, (paid, received, bought, sold) = _sides(frames, ledger.engagement.own_accounts)
    return [
        View("payment", "receipt", names, paid, received, settled_by=sold),
        View("purchase", "sale", names, bought, sold, settled_by=received),
        View("payment", "sale", names, paid, sold, settled_by=received),
    ]


def _sides(frames: list[pl.LazyFrame], own_accounts: list[str]) -> tuple[list[str], list[Side]]:
    """Number the outside parties of several frames together, and group each frame by them."""
    outsider = ~pl.col("party").is_in(own_accounts) if own_accounts else pl.col("party").is_not_null()
    tables = pl.collect_all(
        frame.filter(outsider).select("key", "date", "party", "amount", "gross") for frame in frames
    )
    party, names = name_codes(pl.concat(table["party"] for table in tables))
    parts = np.split(party, np.cumsum([table.height for table in tables[:-1]]))
    return names, [Side(table, part, len(names)) for table, part in zip(tables, parts, strict=True)]
