"""Movements as arrays, for searches that would otherwise ask Polars many small questions."""

from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass
from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.models.arrays import Ints, Mask

_BITS: dict[str | None, int] = {name: 1 << code for code, name in enumerate([*AccountClass, None])}


class Classes:
    """Each line's class, or its other side's. A test may list None, for a line that shows no class.

    >>> from ledgertrace.books.book import ACCOUNT_CLASS
    >>> Classes(pl.Series(["tax", None, "cash"], dtype=ACCOUNT_CLASS)).of("cash", None).tolist()
    [False, True, True]
    """

    def __init__(self, column: pl.Series) -> None:
        self._bits = np.uint16(1) << column.to_physical().fill_null(len(AccountClass)).to_numpy()

    def of(self, *classes: str | None, at: Ints | slice = slice(None)) -> Mask:
        """Mark the lines that have one of some classes, among all or among those `at` some positions."""
        return np.asarray(self._bits[at] & sum(_BITS[name] for name in classes) != 0)


class Columns:
    """A whole table of movements, by position. A party or account is its code, or -1 if there is none."""

    def __init__(self, movements: pl.DataFrame) -> None:
        self._movements = movements
        self.amount, self.entry = movements["amount"].to_numpy(), movements["entry"].to_numpy()
        self.day = day_numbers(movements["date"])

    @cached_property
    def is_active(self) -> Mask:
        """Which lines bring no balance forward."""
        return ~self._movements["opening"].to_numpy()

    @cached_property
    def in_journal(self) -> Mask:
        """Which lines are a journal's."""
        return (self._movements["book"] == "journal").to_numpy()

    @cached_property
    def party(self) -> Ints:
        """Each line's party."""
        return enum_codes(self._movements["party"])

    @cached_property
    def account(self) -> Ints:
        """Each line's account."""
        return enum_codes(self._movements["account"])

    @cached_property
    def contra_account(self) -> Ints:
        """The account of each line's other side."""
        return enum_codes(self._movements["contra_account"])

    @cached_property
    def own(self) -> Classes:
        """The class of each line's account."""
        return Classes(self._movements["account_class"])

    @cached_property
    def contra(self) -> Classes:
        """The class of each line's other side."""
        return Classes(self._movements["contra_class"])

    def items(self, at: Ints) -> dict[str, Ints]:
        """Give some lines as items for the matcher, with their sizes as amounts."""
        return {"date": self.day[at], "amount": np.abs(self.amount[at]), "party": self.party[at]}

    def sharing_entries(self, ids: Ints, others: Ints) -> Ints:
        """Keep those of some lines that share an entry with any of some others."""
        if not len(ids) or not len(others):
            return ids[:0]
        marks = np.zeros(int(self.entry.max()) + 1, np.bool_)
        marks[self.entry[others]] = True
        return np.compress(marks[self.entry[ids]], ids)
