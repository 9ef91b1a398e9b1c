"""One company's books in one currency, as every later stage sees them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, wraps
from threading import RLock
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.movements import MONEY_BOOKS
from ledgertrace.flows.parties import Merge, Parties
from ledgertrace.models.arrays import tally

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Ledger:
    """The movements of `movements.movements_of`, with the books that they came from and the settings."""

    books: Mapping[Kind, Book]
    movements: pl.DataFrame
    engagement: Engagement
    currency: str | None = None
    company: str | None = None
    related: frozenset[str] = frozenset()  # related parties and sister companies, as `party` spells them
    own_accounts: frozenset[str] = frozenset()  # the accounts that the auditor listed, as `party` spells them
    parties: Parties = field(default_factory=Parties, repr=False)
    # The records that cancel out: group, reason, file, sheet, line, date, account, party and amount.
    cancelled: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    aliases: frozenset[str] = frozenset()  # this company, as its sisters' books name it
    _group: list["Ledger"] = field(default_factory=list, repr=False)  # all the client's ledgers
    # A changed copy of a ledger starts without the original's views.
    _views: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    _locks: dict[object, Any] = field(default_factory=lambda: defaultdict(RLock), init=False, repr=False)

    @property
    def label(self) -> str:
        """Name the ledger for a reader, as in `Alder Ltd, journal and bank (EUR)`."""
        name = ", ".join(filter(None, [self.company, " and ".join(self.books)]))
        return f"{name} ({self.currency})" if self.currency else name

    @property
    def merges(self) -> tuple[Merge, ...]:
        """The spellings that were taken for one party, in any of the client's books."""
        return self.parties.merges

    @property
    def sisters(self) -> list["Ledger"]:
        """The ledgers of the client's other companies, in the same currency."""
        return [
            one
            for one in self._group
            if one.currency == self.currency and one.company not in (None, self.company)
        ]

    @cached_property
    def period(self) -> tuple[date, date]:
        """The first and last dates of the movements."""
        return self.movements["date"][0], self.movements["date"][-1]

    @cached_property
    def account_names(self) -> dict[str, str]:
        """Each account as a reader knows it: by its name in the journal, where it has one."""
        names = {account: account for account in distinct(self.movements["account"])}
        if journal := self.books.get(Kind.JOURNAL):
            pairs = journal.records.lazy().select("account", "account_name").unique().drop_nulls().collect()
            names |= dict(pairs.sort(pl.all()).iter_rows())
        return names

    @cached_property
    def party_names(self) -> frozenset[str]:
        """The parties that some movement names."""
        return frozenset(distinct(self.movements["party"]))

    def records(self, kind: Kind) -> pl.DataFrame:
        """Give a book that holds no movements, such as series or events, with an `id` to cite each row by."""
        records = self.books[kind].records.with_row_index("id", self._first_ids[kind])
        if "party" not in records.columns:
            return records
        merged = records.with_columns(self.parties.of(records))
        if merged["party"].n_unique() < records["party"].n_unique() and kind in (Kind.SERIES, Kind.EVENTS):
            # Two series with a figure for the same period are two, however alike their names.
            place = ["party", "date", *(["step"] if kind is Kind.EVENTS else [])]
            if merged.select(place).n_unique() < records.select(place).n_unique():
                return records
        return merged

    def rows(self, ids: Iterable[int]) -> pl.DataFrame:
        """Fetch source records as the files give them, each with its `id`, `file`, `sheet` and `line`."""
        wanted = tally(np.asarray(ids if isinstance(ids, np.ndarray | pl.Series) else list(ids), np.int64))[0]
        moved = wanted[wanted < len(self.movements)]
        found = self.movements["book", "row"][moved]
        parts: list[pl.DataFrame] = []
        for kind, book in self.books.items():
            if kind in MONEY_BOOKS:
                is_own = (found["book"] == kind.value).to_numpy()
                own, rows = moved[is_own], found["row"].to_numpy()[is_own]
            else:
                first = self._first_ids[kind]
                own = wanted[(first <= wanted) & (wanted < first + len(book.records))]
                rows = own - first
            parts.append(book.records[rows].hstack([pl.Series("id", own.astype(np.uint32))]))
        parts = [part for part in parts if part.height] or parts
        return parts[0] if len(parts) == 1 else pl.concat(parts, how="diagonal_relaxed").sort("id")

    def forget(self, built: Callable[["Ledger"], object]) -> None:
        """Free the memory of a view that no later stage needs. It is built again if one does."""
        with self._locks[built]:
            self._views.pop(built, None)

    def memos(self, ids: pl.Series) -> pl.Series:
        """Fetch the memos of some movements."""
        found = self.movements["book", "row"][ids]
        memos = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
        for kind, book in self.books.items():
            if (is_own := found["book"] == kind.value).any():
                own = found["row"].clip(upper_bound=len(book.records) - 1)
                memos = book.records["memo"][own].zip_with(is_own, memos)
        return memos.alias("memo")

    @cached_property
    def _first_ids(self) -> dict[Kind, int]:
        """The first id in each book that holds no movements. Those ids follow the movements'."""
        firsts, taken = {}, len(self.movements)
        for kind in Kind:
            if kind in self.books and kind not in MONEY_BOOKS:
                firsts[kind], taken = taken, taken + len(self.books[kind].records)
        return firsts


def view(build: Callable[[Ledger], T]) -> Callable[[Ledger], T]:
    """Make a function of a ledger run once for that ledger, however many tests and threads ask for it."""

    @wraps(build)
    def cached(ledger: Ledger) -> T:
        with ledger._locks[cached]:
            if cached not in ledger._views:
                ledger._views[cached] = build(ledger)
            built: T = ledger._views[cached]
            return built

    return cached
