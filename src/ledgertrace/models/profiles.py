"""Each sequence's transition counts: all that a mixture of chains needs to know."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, ranges, runs, tally
from ledgertrace.models.histories import Histories
from ledgertrace.models.sequences import Sequences

# A dense table is faster than a sparse one while it has at most this many cells a step, or is small anyway.
CELLS_PER_STEP = 3
SMALL_TABLE = 1 << 18
CELLS_PER_COUNT = 20
# Counting goes by blocks of about this many steps, which stay in the processor's cache.
BLOCK = 1 << 16
# Equal rows are worth looking for among this many sequences, if they are this short on average.
MERGE_FROM_ROWS = 500
MERGE_UP_TO_STEPS = 16


@dataclass(frozen=True, eq=False)
class Profiles:
    """A table with a row a sequence, and a column for each transition that occurs.

    Column j counts steps to state `cells[j] % size` after the history that `Histories` numbers
    `cells[j] // size`. Row i stands for `weights[i]` sequences.
    """

    size: int
    cells: Ints
    table: Any  # a NumPy array, or a SciPy sparse array when most counts are zero
    weights: Floats

    @classmethod
    def of(cls, data: Sequences, *, initial: bool, order: int = 1) -> Self:
        """Count each sequence's transitions. With `initial`, those of its first `order` steps count too."""
        size = len(data.states)
        histories = Histories(size, order)
        width, full = len(histories) * size, histories.full * size
        keys = histories.rows(data)
        keys *= size
        keys += data.codes
        if len(data) * width <= max(CELLS_PER_STEP * len(keys), SMALL_TABLE):
            cells, table = _dense_table(keys, data, width, width if initial else full)
        elif initial:
            cells, table = _sparse_table(keys, data.lengths)
        else:
            cells, table = _sparse_table(keys[keys < full], np.maximum(data.lengths - order, 0))
        return cls(size, cells, table, np.ones(len(data)))

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints, weights: Floats) -> Self:
        """Keep some sequences, to stand for as many as `weights` says."""
        return replace(self, table=self.table[rows], weights=weights)

    def merged(self) -> tuple[Self, Ints | slice]:
        """Merge equal rows, which many short sequences have. Also return each old row's new place."""
        if len(self) < MERGE_FROM_ROWS or self.steps.mean() > MERGE_UP_TO_STEPS:
            return self, slice(None)
        # Sums of whole numbers this small are exact, so equal rows get equal hashes on any machine.
        # Unequal rows do so by a chance of 2^-96 at most.
        hashes = self.project(
            np.random.default_rng(0).integers(2**32, size=(3, len(self.cells))).astype(float)
        )
        order = np.lexsort(hashes)
        starts, lengths = runs(hashes[:, order].astype(np.int64))
        places = np.empty(len(self), dtype=np.int64)
        places[order] = np.repeat(np.arange(len(starts)), lengths)
        return self.take(order[starts], np.bincount(places, self.weights).astype(np.float64)), places

    def project(self, values: Floats) -> Floats:
        """Sum a value a transition over each sequence: (..., transitions) to (..., sequences)."""
        flat = values.reshape(int(np.prod(values.shape[:-1])), len(self.cells))
        return _product(flat, self._transposed, self.table).reshape(*values.shape[:-1], len(self))

    def pool(self, shares: Floats) -> Floats:
        """Add up the sequences' counts, each times its share: (..., sequences) to (..., transitions)."""
        flat = shares.reshape(-1, len(self))
        return _product(flat, self.table, self._transposed).reshape(*shares.shape[:-1], len(self.cells))

    def normalise(self, counts: Floats) -> Floats:
        """Turn counts of transitions into chances, given the history that each one follows."""
        starts, widths = self._runs_of_histories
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
    def _runs_of_histories(self) -> tuple[Ints, Ints]:
        return runs(self.cells // self.size)


def _product(rows: Floats, table: Any, transposed: Any) -> Floats:
    # With a sparse table on the right, SciPy would build its transpose for every product.
    return np.ascontiguousarray(rows @ table if isinstance(table, np.ndarray) else (transposed @ rows.T).T)


def count_openings(data: Sequences, order: int) -> tuple[Ints, Floats]:
    """Count all sequences' first `order` steps together: the cells that occur, and how often."""
    lengths = np.minimum(data.lengths, order)
    heads = Sequences.from_codes(data.codes[ranges(data.starts, lengths)], lengths, data.states)
    cells, counts = tally(Histories(len(data.states), order).rows(heads) * len(data.states) + heads.codes)
    return cells, counts.astype(np.float64)


def _dense_table(keys: Ints, data: Sequences, width: int, scored: int) -> tuple[Ints, Floats]:
    # Laid out a transition a row, which is the faster way round for both matrix products.
    table = np.empty((scored, len(data)))
    step = max(BLOCK * len(data) // max(len(keys), 1), 1)
    for first in range(0, len(data), step):
        lengths, start = data.lengths[first : first + step], data.starts[first]
        slots = np.repeat(np.arange(len(lengths)) * width, lengths)
        slots += keys[start : start + len(slots)]
        counts = np.bincount(slots, minlength=len(lengths) * width).reshape(-1, width)
        table[:, first : first + step] = counts[:, :scored].T
    cells = np.flatnonzero(table.max(axis=1, initial=0))
    return cells, (table if len(cells) == scored else table[cells]).T


def _places(cells: Ints, keys: Ints) -> Ints:
    """Find each key among the sorted cells, through a table if that is no larger than the keys."""
    if not len(cells) or cells[-1] > len(keys):
        return np.searchsorted(cells, keys)
    return np.searchsorted(cells, np.arange(cells[-1] + 1)).astype(np.int32).take(keys)


def _sparse_table(keys: Ints, lengths: Ints) -> tuple[Ints, Any]:
    from scipy.sparse import csr_array

    cells = tally(keys)[0].astype(keys.dtype)
    parts = np.ones(len(keys)), _places(cells, keys), np.append(0, np.cumsum(lengths))
    table = csr_array(parts, shape=(len(lengths), len(cells)))
    table.sum_duplicates()
    # Without the transitions that never occur, a process log's table is often narrow after all.
    narrow = len(lengths) * len(cells) <= min(CELLS_PER_COUNT * table.nnz, 4 * SMALL_TABLE)
    return cells.astype(np.int64), table.toarray(order="F") if narrow else table
