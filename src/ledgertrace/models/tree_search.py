"""The search over all context trees that weighting and BIC share. They differ only in their costs."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.counts import CountTree, Level
from ledgertrace.models.windows import Windows

# A prior that favours splitting can make the best tree exponentially larger than the data.
MOST_LEAVES = 5_000_000


@dataclass(frozen=True)
class Costs:
    """What a tree pays, in logs, for a leaf, for a leaf at the full depth, and for a split.

    `prior` is the Dirichlet parameter of each leaf. With 0, a leaf scores its maximised likelihood.
    """

    leaf: float
    last_leaf: float
    split: float
    prior: float


@lru_cache(maxsize=256)
def _tables(
    costs: Costs, size: int, word_of: tuple[int, ...], shift_of: tuple[int, ...]
) -> tuple[Ints, Floats, float]:
    """Work out the tables that `sweep` takes, and the score of the best tree over no data."""
    depth = len(word_of) - 1
    empty, ends = costs.last_leaf, [depth]
    columns = [(costs.last_leaf, -math.inf, 0.0, -math.inf)]
    for level in reversed(range(depth)):
        split = costs.split + size * empty
        empty = max(costs.leaf, split)
        ends.append(level if costs.leaf >= split else ends[-1])
        columns.append((costs.leaf, costs.split, costs.leaf - empty, split - empty))
    return np.array([word_of, shift_of, ends[::-1]], dtype=np.int64), np.array(columns[::-1]).T.copy(), empty


@dataclass(frozen=True, eq=False)
class TreeSearch:
    """The outcome of scoring every proper tree over some windows."""

    windows: Windows
    costs: Costs
    log_sum: float
    log_best: float
    leaf_depths: Ints

    @classmethod
    def run(cls, windows: Windows, costs: Costs, depth: int = 0, rows: range | None = None) -> Self:
        """Search from the root, or below the context of length `depth` that has the given rows."""
        from ledgertrace.models.sweep import sweep

        # One width of word, so that the kernel is compiled once.
        if windows.words.dtype != np.int64:
            windows = replace(windows, words=windows.words.astype(np.int64))
        rows = rows or range(len(windows))
        layout, table, empty = _tables(costs, windows.size, windows.word_of, windows.shift_of)
        leaf_depths = np.empty(len(rows), dtype=np.int32)
        log_sum, gain = sweep(
            windows.words, layout, windows.size, costs.prior, table, depth, rows.start, leaf_depths
        )
        return cls(windows, costs, log_sum, gain + empty, leaf_depths)

    def leaves(self) -> list[tuple[int, ...]]:
        """List the best tree's leaves in order, with the siblings that never occurred."""
        windows = self.windows
        empty_ends = _tables(self.costs, windows.size, windows.word_of, windows.shift_of)[0][2]
        leaves: list[tuple[int, ...]] = []
        pending: list[tuple[tuple[int, ...], int, int]] = [((), 0, len(windows))]
        while pending:
            path, start, stop = pending.pop()
            if len(path) == (self.leaf_depths[start] if start < stop else empty_ends[len(path)]):
                leaves.append(path)
                continue
            if len(leaves) > MOST_LEAVES:
                raise InputError(f"The best tree has over {MOST_LEAVES:,} leaves. Choose a smaller depth.")
            edges = windows.split(start, stop, len(path))
            pending += [((*path, s), edges[s], edges[s + 1]) for s in reversed(range(windows.size))]
        return leaves

    def counts(self) -> CountTree:
        """Count the contexts of the best tree that occurred."""
        splits: Mask = self.leaf_depths[:1] > 0

        def parent_splits(levels: list[Level], candidates: Level, first_rows: Ints) -> Mask:
            nonlocal splits
            kept = splits[candidates.edges // candidates.size]
            splits = self.leaf_depths[first_rows[kept]] > len(levels)
            return kept

        return CountTree.grow(self.windows, parent_splits)
