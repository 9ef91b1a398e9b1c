"""Tests of a column of account classes, at the cost of one pass over an array."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass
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
