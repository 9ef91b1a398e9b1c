"""A number for every history that a chain of some order can have, to index the rows of a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, distributions
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Sequences, declared


@dataclass(frozen=True)
class Histories:
    """The last `order` states are a number in base `size`, with the oldest as its highest digit.

    After those `full` rows come the shorter histories that open a sequence, from the empty one up.
    """

    size: int
    order: int

    @property
    def full(self) -> int:
        """How many histories have the full length. It is also the row of the empty history."""
        return int(self.size**self.order)

    def first_row(self, length: int) -> int:
        """Give the row at which the histories of some length begin."""
        return 0 if length == self.order else self.full + sum(self.size**short for short in range(length))

    def __len__(self) -> int:
        return sum(self.size**length for length in range(self.order + 1))

    def row(self, history: list[int]) -> int:
        """Number one history, which is oldest first."""
        recent = history[::-1][: self.order]
        return self.first_row(len(recent)) + sum(code * self.size**lag for lag, code in enumerate(recent))

    def rows(self, data: Sequences) -> Ints:
        """Number the history before each step."""
        rows: Ints = np.empty(len(data.codes), dtype=np.int32 if len(self) * self.size < 2**31 else np.int64)
        rows[1:] = data.codes[:-1]
        for lag in range(2, self.order + 1):
            rows[lag:] += data.codes[:-lag].astype(rows.dtype) * self.size ** (lag - 1)
        for length in range(self.order):
            opening = data.starts[data.lengths > length] + length
            rows[opening] = self.first_row(length) + rows[opening] % self.size**length
        return rows

    def successors(self) -> Ints:
        """Give the row that follows each row on each state, as (rows, states)."""
        parts = [
            self.first_row(min(length + 1, self.order)) + np.arange(self.size ** (length + 1)) % self.full
            for length in (self.order, *range(self.order))
        ]
        return np.concatenate(parts).reshape(-1, self.size)


def spell_histories(states: Iterable[State], order: int) -> list[str]:
    """Name the full histories, in the order of their rows."""
    return [", ".join(map(str, history)) for history in product(states, repeat=order)]


def given_chances(
    name: str, values: ArrayLike, states: Iterable[State] | None, leading: int = 0
) -> tuple[tuple[State, ...], Floats]:
    """Check a user's states and transition matrix, of any order, or `leading` axes of such matrices."""
    try:
        shape = np.shape(values)
    except ValueError:
        shape = ()
    if len(shape) < leading + 2 or 0 in shape:
        raise InputError(f"{name} must be an array of numbers with at least {leading + 2} dimensions.")
    known = tuple(range(shape[-1])) if states is None else declared(states)
    return known, distributions(name, values, shape[:leading] + (len(known),) * (len(shape) - leading))
