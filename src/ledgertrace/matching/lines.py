"""Movements that are picked by the classes of their accounts, and read as arrays."""

from collections.abc import Collection
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import ACCOUNT_CLASS
from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers

# The last stands for a line with no other side.
CLASSES: list[str | None] = [*ACCOUNT_CLASS.categories.to_list(), None]
_ALL = slice(None)


def all_but(*classes: str | None) -> list[str | None]:
    """List the other classes."""
    return [name for name in CLASSES if name not in classes]


class Posting(NamedTuple):
    """A sort of line: the classes of its account and other side, and 1 for debits or -1 for credits."""

    classes: Collection[str | None] = CLASSES
    contras: Collection[str | None] = CLASSES
    sign: int = 0


class Lines:
    """Some movements, by their `ids`. A column is fetched when first used, and a null's code is -1."""

    def __init__(self, ledger: Ledger, ids: Ints) -> None:
        self.ledger, self.ids = ledger, ids

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, chosen: Mask | Ints) -> "Lines":
        at = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        part = Lines(self.ledger, self.ids[at])
        vars(part).update((name, values[at]) for name, values in vars(self).items() if name in _FETCHED)
        return part

    def column(self, name: str) -> pl.Series:
        """Give one column of the movements."""
        return self.ledger.movements[name][self._positions]

    def are(self, *postings: Posting, at: Ints | slice = _ALL) -> Mask:
        """Mark the lines of some sorts, among all or among those `at` some positions."""
        return _in_any_book(postings).take(_sorts(self.ledger)[self._ids_at(at)])

    def share_an_entry_with(self, others: "Lines") -> Mask:
        """Mark the lines that stand in one entry with any of some others."""
        return np.isin(self.ids, AllLines(self.ledger).sharing_entries(self.ids, others.ids), kind="table")

    def _ids_at(self, at: Ints | slice) -> Ints | slice:
        return self.ids[at]

    @cached_property
    def date(self) -> Ints:
        """Day numbers."""
        return day_numbers(self.column("date"))

    @cached_property
    def amount(self) -> Ints:
        """Debits are positive."""
        return self.column("amount").to_numpy()

    @cached_property
    def account(self) -> Ints:
        """Codes of the accounts."""
        return enum_codes(self.column("account"))

    @cached_property
    def party(self) -> Ints:
        """Codes of the parties."""
        return enum_codes(self.column("party"))

    @cached_property
    def contra_account(self) -> Ints:
        """Codes of the accounts on the other side."""
        return enum_codes(self.column("contra_account"))

    @cached_property
    def entry(self) -> Ints:
        """Numbers of the entries."""
        return self.column("entry").to_numpy()

    @cached_property
    def is_active(self) -> Mask:
        """Which lines bring no balance forward."""
        return ~self.column("opening").to_numpy()

    @property
    def balance(self) -> Ints:
        """One number for each party's balance on each account."""
        return (self.account.astype(np.int64) << 32) + self.party + 1

    @cached_property
    def _positions(self) -> pl.Series:
        return pl.Series(self.ids.astype(np.uint32))

    def items(self, at: Ints | slice = _ALL) -> dict[str, Ints]:
        """Give the lines, or those `at` some positions, as items for the matcher, with sizes as amounts."""
        return {"date": self.date[at], "amount": np.abs(self.amount[at]), "party": self.party[at]}

    def named(self) -> "Lines":
        """Keep the lines that have a party, and bring no balance forward."""
        return self[(self.party >= 0) & self.is_active] if len(self) else self

    def of_parties(self, others: "Lines") -> "Lines":
        """Keep the lines whose party has any of some others."""
        if not len(others):
            return others
        return self[np.isin(self.party, others.party, kind="table")]

    def with_own_lines(self) -> "Lines":
        """Give every line that shares both its entry and its party with one of these."""
        if not len(self):
            return self
        entries = self.ledger.movements["entry"].to_numpy()
        near = Lines(self.ledger, np.flatnonzero(entries_of(entries, self.ids).take(entries)))
        keys, wanted = ((entries[some.ids].astype(np.int64) << 32) + some.party for some in (near, self))
        return near[np.isin(keys, wanted)]

    def account_days(self) -> Ints:
        """Give each day once for each account that moved on it."""
        return self.date[first_rows(group_numbers(self.account, self.date))]


class AllLines(Lines):
    """Every movement of a ledger, so that a line's position is its id."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger, np.arange(len(ledger.movements), dtype=np.int32))

    def column(self, name: str) -> pl.Series:
        """Give one column of the movements, without a copy."""
        return self.ledger.movements[name]

    def _ids_at(self, at: Ints | slice) -> Ints | slice:
        return at

    def sharing_entries(self, ids: Ints, others: Ints) -> Ints:
        """Keep those of some lines that share an entry with any of some others."""
        if not len(ids) or not len(others):
            return ids[:0]
        return np.compress(entries_of(self.entry, others)[self.entry[ids]], ids)


_FETCHED = ("date", "amount", "account", "party", "contra_account")
_SORTS = 2 * len(CLASSES) ** 2


def journal_lines(ledger: Ledger, *postings: Posting, among: Mask | None = None) -> Lines:
    """Give the journal's lines of some sorts. `among` marks, by id, the only movements to choose from."""
    is_chosen = np.append(_table(postings), np.zeros(_SORTS, np.bool_)).take(_sorts(ledger))
    return Lines(ledger, np.flatnonzero(is_chosen if among is None else is_chosen & among))


def lines_of(ledger: Ledger, *postings: Posting) -> Lines:
    """Give the lines of some sorts, in any book."""
    return Lines(ledger, np.flatnonzero(_in_any_book(postings).take(_sorts(ledger))))


def entries_of(entries: Ints, ids: Ints) -> Mask:
    """Mark, by number, the entries that hold some lines. `entries` has every movement's."""
    marks = np.zeros(int(entries.max()) + 1, np.bool_)
    marks[entries[ids]] = True
    return marks


@view
def _sorts(ledger: Ledger) -> NDArray[np.uint16]:
    """Give each movement its place in `_table`, or that plus `_SORTS` if it is on no journal's account."""
    lines = ledger.movements
    own, contra = (
        lines[name].to_physical().fill_null(len(CLASSES) - 1).to_numpy().astype(np.uint16)
        for name in ("account_class", "contra_class")
    )
    in_journal = ((lines["book"] == "journal") & lines["account"].is_not_null()).to_numpy()
    sorts = (own * len(CLASSES) + contra) * 2 + (lines["amount"].to_numpy() > 0)
    return np.asarray(sorts + ~in_journal * np.uint16(_SORTS))


def _in_any_book(postings: Collection[Posting]) -> Mask:
    """Mark the `_sorts` that some postings cover, in a journal or out of one."""
    table = _table(postings)
    return np.concatenate([table, table])


def _table(postings: Collection[Posting]) -> Mask:
    """Mark the combinations of class, contra class and side that some postings cover."""
    table = np.zeros(_SORTS, np.bool_)
    for classes, contras, sign in postings:
        table |= _covered(tuple(classes), tuple(contras), sign)
    return table


@cache
def _covered(classes: tuple[str | None, ...], contras: tuple[str | None, ...], sign: int) -> Mask:
    own, other = (np.array([name in names for name in CLASSES]) for names in (classes, contras))
    return np.ravel(own[:, None, None] & other[:, None] & np.array([sign <= 0, sign >= 0]))
