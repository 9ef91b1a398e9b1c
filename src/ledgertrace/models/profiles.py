"""Each sequence's transition counts: all that a mixture of first-order chains needs to know."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, run_starts, tally
from ledgertrace.models.sequences import Sequences

# A dense table is faster than a sparse one while it has at most this many cells a step, or is small anyway.
CELLS_PER_STEP = 3
SMALL_TABLE = 1 << 18


@dataclass(frozen=True, eq=False)
class Profiles:
    """A table with a row a sequence, and a column for each transition that occurs.

    Column j counts steps from state `cells[j] // size` to `cells[j] % size`. A first state, if it is scored,
    is a step from the extra state `size`. Row i stands for `weights[i]` sequences.
    """

    size: int
    cells: Ints
    table: Any  # a NumPy array, or a SciPy sparse array when most counts are zero
    weights: Floats

    @classmethod
    def of(cls, data: Sequences, *, initial: bool) -> Self:
        """Count each sequence's transitions."""
        size, width = len(data.states), len(data.states) * (len(data.states) + 1)
        keys = np.empty(len(data.codes), dtype=np.int64)
        keys[1:] = data.codes[:-1]
        keys[data.starts[data.lengths > 0]] = size
        keys *= size
        keys += data.codes
        if len(data) * width <= max(CELLS_PER_STEP * len(keys), SMALL_TABLE):
            keys += np.repeat(np.arange(len(data)) * width, data.lengths)
            table = np.bincount(keys, minlength=len(data) * width).reshape(len(data), width)
            cells = np.flatnonzero(table[:, : width if initial else size * size].any(axis=0))
            return cls(size, cells, table[:, cells].astype(np.float64), np.ones(len(data)))

        from scipy.sparse import csr_array

        lengths = data.lengths if initial else np.maximum(data.lengths - 1, 0)
        keys = keys if initial else keys[keys < size * size]
        cells = tally(keys)[0]
        parts = np.ones(len(keys)), np.searchsorted(cells, keys), np.append(0, np.cumsum(lengths))
        sparse = csr_array(parts, shape=(len(data), len(cells)))
        sparse.sum_duplicates()
        return cls(size, cells, sparse, np.ones(len(data)))

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints, weights: Floats) -> Self:
        """Keep some sequences, to stand for as many as `weights` says."""
        return replace(self, table=self.table[rows], weights=weights)

    def project(self, values: Floats) -> Floats:
        """Sum a value a transition over each sequence: (..., transitions) to (..., sequences)."""
        flat = values.reshape(int(np.prod(values.shape[:-1])), len(self.cells))
        return np.ascontiguousarray(flat @ self._transposed).reshape(*values.shape[:-1], len(self))

    def pool(self, shares: Floats) -> Floats:
        """Add up the sequences' counts, each times its share: (..., sequences) to (..., transitions)."""
        flat = shares.reshape(-1, len(self))
        return np.ascontiguousarray(flat @ self.table).reshape(*shares.shape[:-1], len(self.cells))

    def normalise(self, counts: Floats) -> Floats:
        """Turn counts of transitions into chances, given the state that each one leaves."""
        starts, widths = self._origins
        chances: Floats = counts / np.repeat(np.add.reduceat(counts, starts, axis=-1), widths, axis=-1)
        return chances

    @cached_property
    def steps(self) -> Floats:
        """How many scored steps each sequence has."""
        return self.project(np.ones(len(self.cells)))

    @cached_property
    def _transposed(self) -> Any:
        return self.table.T

    @cached_property
    def _origins(self) -> tuple[Ints, Ints]:
        starts = run_starts(self.cells // self.size)
        return starts, np.diff(starts, append=len(self.cells))
