"""The probabilistic suffix tree of Ron, Singer and Tishby."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Ints, Mask, whole_number
from ledgertrace.models.contexts import ContextModel
from ledgertrace.models.counts import CountTree, Level
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.windows import Windows

# The published method's settings.
MAX_DEPTH, MIN_COUNT, THRESHOLD = 4, 10, 0.15


def grow_informative(windows: Windows, min_count: int, threshold: float) -> CountTree:
    """Count the contexts that a `SuffixTree` keeps."""

    def informative(levels: list[Level], candidates: Level, _first_rows: Ints) -> Mask:
        kept = candidates.totals >= min_count
        kept[kept] = candidates.divergences(levels[-1], np.flatnonzero(kept)) > threshold
        return kept

    return CountTree.grow(windows, informative)


@dataclass(frozen=True, eq=False, repr=False)
class SuffixTree(ContextModel):
    """A tree grown greedily into the past, wherever one more step changes what comes next.

    It is a heuristic with no guarantee, and it cannot see past an uninformative parent.
    `ContextTreeWeighting` and `BicTree` can.

    >>> tree = SuffixTree.fit("aab" * 40, max_depth=3)
    >>> tree.contexts
    [(), ('b',)]
    >>> tree.node("b").counts
    {'a': 39}
    """

    min_count: int
    threshold: float
    _counts: CountTree

    @classmethod
    def fit(
        cls, data: Data, max_depth: int = MAX_DEPTH, min_count: int = MIN_COUNT, threshold: float = THRESHOLD
    ) -> Self:
        """Keep, and grow in turn, each child that occurs `min_count` times and diverges by over `threshold`.

        A context is counted wherever it occurs, so a depth beyond the longest sequence does no harm.
        """
        depth, least = whole_number("max_depth", max_depth), whole_number("min_count", min_count)
        if not math.isfinite(threshold):
            raise InputError(f"threshold must be a finite number, not {threshold!r}.")
        sequences = to_fit(data)
        depth = min(depth, int(sequences.lengths.max()) - 1)
        counts = grow_informative(Windows.of(sequences, depth, every_step=True), least, threshold)
        return cls(sequences.states, depth, sequences, least, float(threshold), counts)

    @property
    def contexts(self) -> list[tuple[State, ...]]:
        """Every node's context, most recent state first, starting with the root's empty one."""
        return [
            self._spell(path) for path in sorted(path for paths in self._counts.paths() for path in paths)
        ]

    @property
    def size(self) -> int:
        """The number of nodes, with the root."""
        return len(self._counts)

    @property
    def _tree(self) -> CountTree:
        return self._counts

    @property
    def _skipped(self) -> int:
        return 0

    def _headline(self) -> str:
        return (
            f"SuffixTree of {self.size:,} node{'' if self.size == 1 else 's'}: depth up to {self.depth}, "
            f"count at least {self.min_count}, divergence over {self.threshold:g}"
        )

    def _fields(self) -> dict[str, Any]:
        settings = {"depth": self.depth, "min_count": self.min_count, "threshold": self.threshold}
        return settings | {"levels": self._counts.to_json()}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        counts = CountTree.from_json(fields["levels"], len(states))
        return cls(states, fields["depth"], None, fields["min_count"], fields["threshold"], counts)
