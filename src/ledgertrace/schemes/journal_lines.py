"""The journal's lines that an honest close does not explain, picked by class and read as arrays."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import ACCOUNT_CLASS
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.groups import first_rows, group_numbers
from ledgertrace.matching.ordinary import claims, explained, period_close
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.schemes.schedule import Step
from ledgertrace.wording import COMPANY

# The last stands for a line with no other side.
CLASSES: list[str | None] = [*ACCOUNT_CLASS.categories.to_list(), None]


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
        return self.ledger.movements[name].gather(self._positions)

    def are(self, *postings: Posting) -> Mask:
        """Mark the lines of some sorts."""
        return _table(postings)[_sorts(self.ledger)[self.ids] % _SORTS]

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

    @property
    def balance(self) -> Ints:
        """One number for each party's balance on each account."""
        return (self.account.astype(np.int64) << 32) + self.party + 1

    @cached_property
    def _positions(self) -> pl.Series:
        return pl.Series(self.ids.astype(np.uint32))

    def account_days(self) -> Ints:
        """Give each day once for each account that moved on it."""
        span = int(self.date.max(initial=0)) - int(self.date.min(initial=2**30)) + 1
        return self.date[first_rows(group_numbers(self.account.astype(np.int64) * span + self.date))]

    def steps(self, role: str) -> list[tuple[str, Step]]:
        """Make a step of each line, and name whom it deals with: its party, or else its account."""
        names, steps = self.ledger.account_names, []
        columns = ["id", "date", "amount", "party", "account", "contra_account"]
        for row, day, amount, party, account, contra in self.ledger.movements[columns][
            self._positions
        ].rows():
            holder, other = party or names[account], names.get(contra, COMPANY)
            source, target = (other, holder) if amount > 0 else (holder, other)
            steps.append((holder, Step(role, day, abs(amount), source, target, (row,))))
        return steps


_FETCHED = ("date", "amount", "account", "party", "contra_account")
_SORTS = 2 * len(CLASSES) ** 2


@view
def is_open_to_test(ledger: Ledger) -> Mask:
    """Mark, by id, the movements of the period that an honest close does not explain.

    Other routines are no excuse here, since a loan or a credit memo is how these schemes are booked.
    """
    marks = ~explained(ledger, {claim.name for claim in claims(ledger)} - period_close.NAMES)
    first, last = active_days(ledger)
    start, stop = np.searchsorted(
        day_numbers(ledger.movements["date"]), np.array([first, last + 1], np.int32)
    )
    marks[:start] = marks[stop:] = False
    return np.asarray(marks & ~ledger.movements["opening"].to_numpy())


def activity(ledger: Ledger, *postings: Posting) -> Lines:
    """Give the journal's lines of some sorts that are open to test."""
    return Lines(
        ledger, np.flatnonzero(np.append(_table(postings), np.zeros(_SORTS, np.bool_)).take(_sorts(ledger)))
    )


def journal_lines(ledger: Ledger, *postings: Posting) -> Lines:
    """Give all of the journal's lines of some sorts, even the opening balances and the honest close."""
    is_chosen = np.tile(_table(postings), 2).take(_sorts(ledger))
    return Lines(ledger, np.flatnonzero(is_chosen & (ledger.movements["book"] == "journal").to_numpy()))


@view
def _sorts(ledger: Ledger) -> NDArray[np.uint16]:
    """Give each movement its place in `_table`, or that plus `_SORTS` if it is not for `activity`."""
    lines = ledger.movements
    own, contra = (
        lines[name].to_physical().cast(pl.UInt16).fill_null(len(CLASSES) - 1).to_numpy()
        for name in ("account_class", "contra_class")
    )
    is_tested = (
        is_open_to_test(ledger) & ((lines["book"] == "journal") & lines["account"].is_not_null()).to_numpy()
    )
    sorts = (own * len(CLASSES) + contra) * 2 + (lines["amount"].to_numpy() > 0)
    return np.asarray(sorts + ~is_tested * np.uint16(_SORTS))


def _table(postings: Collection[Posting]) -> Mask:
    """Mark the combinations of class, contra class and side that some postings cover."""
    table = np.zeros((len(CLASSES), len(CLASSES), 2), np.bool_)
    for classes, contras, sign in postings:
        own, other = (np.array([name in names for name in CLASSES]) for names in (classes, contras))
        table |= own[:, None, None] & other[:, None] & np.array([sign <= 0, sign >= 0])
    return table.ravel()
