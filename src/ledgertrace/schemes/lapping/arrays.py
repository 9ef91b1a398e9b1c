"""Searching and grouping in sorted arrays."""

from itertools import accumulate, combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgertrace.schemes.links import expand

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

# Day numbers fit in 16 bits until the year 2149, so a value and a day pack into one sortable integer.
DAY_BITS = 16
NEVER = 64_000


def dated(values: Ints, days: Ints) -> Ints:
    """Pack values with days into keys that sort by value, then by day."""
    return (values << DAY_BITS) + days


def paired(first: Ints, second: Ints) -> Ints:
    """Hash two columns into one. Callers compare the columns themselves after a match."""
    return first * 0x2545F4914F6CDD1D + second


def spans(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every position of some ranges, beside the number of the range that holds it."""
    return expand(starts, np.maximum(stops - starts, 0))


def stable_order(keys: Ints) -> Ints:
    """Sort positions by key, then by position. NumPy's own stable sort takes several times as long."""
    order = np.argsort(keys)
    ranked = keys[order]
    run = np.cumsum(np.diff(ranked, prepend=ranked[:1]) != 0)
    settled: Ints = np.sort((run << 32) + order) & 0xFFFF_FFFF
    return settled


class Index:
    """Keys sorted once, to be searched by range."""

    def __init__(self, keys: Ints) -> None:
        self._order = stable_order(keys)
        self._keys = keys[self._order]

    def within(self, low: Ints, high: Ints, limit: int) -> tuple[Ints, Ints]:
        """Pair each range with the positions of its `limit` highest keys, ends included."""
        asked = np.argsort(low)  # searching in order is several times faster
        stops = np.searchsorted(self._keys, high[asked], side="right")
        owner, place = spans(np.maximum(np.searchsorted(self._keys, low[asked]), stops - limit), stops)
        return asked[owner], self._order[place]


def occurrences(pool: Ints, values: Ints) -> Ints:
    """Count how often each value occurs in a sorted pool."""
    return np.searchsorted(pool, values, side="right") - np.searchsorted(pool, values)


def bundles(items: Ints, group: Ints, size: int, reach: int) -> Ints:
    """List the sets of `size` items that lie in one run of `group`, at most `reach` apart, one to a row."""
    found = [np.empty((0, size), dtype=np.int64)]
    for last in range(size - 1, reach + 1):
        first = np.flatnonzero(group[last:] == group[:-last])[:, None]
        found += [first + np.array([0, *middle, last]) for middle in combinations(range(1, last), size - 2)]
    return items[np.concatenate(found)]


def runs(items: Ints, group: Ints, longest: int) -> Ints:
    """List the runs of `group` that hold from two to `longest` items, one to a row, padded with -1."""
    starts = np.flatnonzero(np.diff(group, prepend=group[:1] - 1))
    sizes = np.diff(starts, append=len(group))
    kept = (sizes > 1) & (sizes <= longest)
    row, position = spans(starts[kept], starts[kept] + sizes[kept])
    rows = np.full((kept.sum(), longest), -1)
    rows[row, position - starts[kept][row]] = items[position]
    return rows


def stacked(*parts: Ints) -> Ints:
    """Put rows of different widths under one another, padded with -1."""
    rows = np.full((sum(map(len, parts)), max(part.shape[1] for part in parts)), -1)
    for part, stop in zip(parts, accumulate(map(len, parts)), strict=True):
        rows[stop - len(part) : stop, : part.shape[1]] = part
    return rows


def gathered(values: Ints, members: Ints, fill: int) -> Ints:
    """Look up padded positions, with `fill` for the padding."""
    return np.where(members >= 0, values[members], fill)


def totals(values: Ints, members: Ints) -> Ints:
    """Add up the values of each padded row."""
    sums: Ints = gathered(values, members, 0).sum(axis=1)
    return sums


def means(group: Ints, values: Floats | Ints) -> Floats:
    """Average the values of each group. Groups are numbered from 0, and an empty one has the mean 0."""
    return np.bincount(group, values) / np.maximum(np.bincount(group), 1)
