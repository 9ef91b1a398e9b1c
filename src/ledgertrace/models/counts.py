"""A tree of contexts with what followed each, stored level by level and only where it occurs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, Mask, look_up, ranges, run_starts, runs, tally
from ledgertrace.models.windows import Windows

# The Krichevsky-Trofimov estimate adds a half to each count.
HALF = 0.5
# Divergences need every state of a context at once. Working in blocks of this many cells bounds the memory.
DENSE_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class Level:
    """The contexts of one length, in sorted order.

    Context i extends context `edges[i] // size` of the level above by the older state `edges[i] % size`.
    It was followed by state s as often as `counts` says where `cells` is `i * size + s`.
    """

    size: int
    edges: Ints
    cells: Ints
    counts: Ints

    @cached_property
    def bounds(self) -> Ints:
        """Context i has cells `bounds[i]` to `bounds[i + 1]`."""
        return np.append(run_starts(self.cells // self.size), len(self.cells))

    @cached_property
    def totals(self) -> Ints:
        """How often each context occurred."""
        return np.add.reduceat(self.counts, self.bounds[:-1])

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood of the steps that these contexts cover."""
        return float(self.log_likelihoods.sum())

    @property
    def log_likelihoods(self) -> Floats:
        """The same for each context."""
        cells = self.counts * np.log(self.counts / self.totals[self.cells // self.size])
        return np.add.reduceat(cells, self.bounds[:-1])

    def followers(self, context: int) -> list[tuple[int, int]]:
        """List the states that followed a context, with their counts, most frequent first."""
        cells = slice(self.bounds[context], self.bounds[context + 1])
        pairs = zip((self.cells[cells] % self.size).tolist(), self.counts[cells].tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])

    def dense(self, contexts: Ints) -> Floats:
        """Spell out the counts of some contexts: a row a context, a column a state."""
        widths = self.bounds[contexts + 1] - self.bounds[contexts]
        cells = ranges(self.bounds[contexts], widths)
        table = np.zeros((len(contexts), self.size))
        table[np.repeat(np.arange(len(contexts)), widths), self.cells[cells] % self.size] = self.counts[cells]
        return table

    def divergences(self, parents: "Level", contexts: Ints) -> Floats:
        """Measure KL(child || parent), with the parent smoothed as if it had the child's sample size."""
        result = np.empty(len(contexts))
        step = max(DENSE_CELLS // self.size, 1)
        for start in range(0, len(contexts), step):
            block = contexts[start : start + step]
            counts, totals = self.dense(block), self.totals[block, None]
            expected = smooth(parents.dense(self.edges[block] // self.size), HALF) * totals
            ratio = (counts + HALF) / (expected + HALF)
            result[start : start + step] = (smooth(counts, HALF) * np.log(ratio)).sum(axis=1)
        return np.maximum(result, 0.0)

    def only(self, kept: Mask) -> "Level":
        """Drop the other contexts, and renumber."""
        contexts, states = np.divmod(self.cells, self.size)
        cells, renumbered = kept[contexts], np.cumsum(kept) - 1
        return Level(
            self.size,
            self.edges[kept],
            (renumbered[contexts] * self.size + states)[cells],
            self.counts[cells],
        )


def smooth(counts: Floats, smoothing: float) -> Floats:
    """Turn rows of counts into probabilities, after adding `smoothing` to each count."""
    probabilities: Floats = (counts + smoothing) / (counts + smoothing).sum(axis=-1, keepdims=True)
    return probabilities


# Given the levels so far, the candidates for the next, and each candidate's first row: which to keep.
Keep = Callable[[list[Level], Level, Ints], Mask]


@dataclass(frozen=True, eq=False)
class CountTree:
    """Levels of contexts, from the root, whose context is empty, into the past."""

    levels: tuple[Level, ...]

    @classmethod
    def grow(cls, windows: Windows, keep: Keep | None = None, depth: int | None = None) -> Self:
        """Count every context that occurs, or those that `keep` accepts along with all their ancestors.

        `depth` stops the tree short of the windows' own.
        """
        size = windows.size
        rows, weights = windows.distinct()
        following = windows.digit(windows.depth, rows)
        contexts: Ints = rows // (len(windows) // windows.parts)
        levels = [Level(size, np.arange(windows.parts), *tally(contexts * size + following, weights))]
        alive: Mask = np.ones(len(rows), dtype=bool)
        for place in range(windows.depth if depth is None else depth):
            older = windows.digit(place, rows)
            alive &= older < size
            edges = contexts * size + older
            if not alive.all():
                rows, weights, following, edges = rows[alive], weights[alive], following[alive], edges[alive]
            if not len(rows):
                break
            starts, lengths = runs(edges)
            contexts = np.repeat(np.arange(len(starts)), lengths)
            level = Level(size, edges[starts], *tally(contexts * size + following, weights))
            kept: Mask = keep(levels, level, rows[starts]) if keep else np.ones(len(starts), dtype=bool)
            if not kept.any():
                break
            alive = kept[contexts]
            if not kept.all():
                level, contexts = level.only(kept), (np.cumsum(kept) - 1)[contexts]
            levels.append(level)
        return cls(tuple(levels))

    def __len__(self) -> int:
        return sum(len(level.edges) for level in self.levels)

    def roots(self) -> Iterator[Ints]:
        """Give each level's contexts their root. Windows of several parts grow a root for each."""
        yield (roots := self.levels[0].edges)
        for level in self.levels[1:]:
            yield (roots := roots[level.edges // level.size])

    def paths(self) -> Iterator[list[tuple[int, ...]]]:
        """Spell out each level's contexts as codes, most recent first."""
        paths: list[tuple[int, ...]] = [()]
        yield paths
        for level in self.levels[1:]:
            paths = [(*paths[edge // level.size], edge % level.size) for edge in level.edges.tolist()]
            yield paths

    def most_frequent(self, limit: int) -> list[Ints]:
        """Choose the most frequent contexts, level by level. A parent wins a tie, so they form a tree."""
        totals = [level.totals for level in self.levels]
        chosen = np.zeros(len(self), dtype=bool)
        chosen[np.argsort(-np.concatenate(totals), kind="stable")[:limit]] = True
        return [np.flatnonzero(part) for part in np.split(chosen, np.cumsum(list(map(len, totals)))[:-1])]

    def deepest(self, recent: Sequence[int]) -> tuple[int, int]:
        """Find the longest context that matches a history: its depth, and its index in that level."""
        depth = index = 0
        for level, code in zip(self.levels[1:], recent, strict=False):
            edge = index * level.size + code
            child = int(level.edges.searchsorted(edge))
            if child == len(level.edges) or level.edges[child] != edge:
                break
            depth, index = depth + 1, child
        return depth, index

    def score(self, windows: Windows, smoothing: float) -> float:
        """Sum the log-probabilities of new steps, each under the longest context that matches it."""
        rows, weights = windows.distinct()
        following = windows.digit(windows.depth, rows)
        chances = self.chances(following, lambda lag, steps: windows.digit(lag - 1, rows[steps]), smoothing)
        with np.errstate(divide="ignore"):
            return float(np.sum(weights * np.log(chances)))

    def chances(self, following: Ints, before: Callable[[int, Ints], Ints], smoothing: float) -> Floats:
        """Give each state in `following` its chance under the longest context that matches its past.

        `before(lag, steps)` gives the earlier states of some of the steps. A code beyond the last state is
        one that is unknown, or lies before the sequence began.
        """
        size = self.levels[0].size
        chances, matched = np.zeros(len(following)), np.flatnonzero(following < size)
        contexts: Ints = np.zeros(len(matched), dtype=np.int64)
        for depth, level in enumerate(self.levels):
            if depth:
                older = before(depth, matched)
                contexts, found = look_up(level.edges, np.where(older < size, contexts * size + older, -1))
                matched, contexts = matched[found], contexts[found]
            cells, seen = look_up(level.cells, contexts * size + following[matched])
            counts = level.counts[cells] * seen
            chances[matched] = (counts + smoothing) / (level.totals[contexts] + smoothing * size)
        return chances

    def to_json(self) -> list[dict[str, Any]]:
        """Return the levels as plain lists."""
        return [{name: getattr(level, name).tolist() for name in _ARRAYS} for level in self.levels]

    @classmethod
    def from_json(cls, levels: list[dict[str, Any]], size: int) -> Self:
        """Undo `to_json`."""
        arrays = ([np.array(level[name], dtype=np.int64) for name in _ARRAYS] for level in levels)
        return cls(tuple(Level(size, *level) for level in arrays))


_ARRAYS = ("edges", "cells", "counts")
