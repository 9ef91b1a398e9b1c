"""Searching and grouping in sorted arrays."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Day numbers fit in 16 bits until the year 2149, so a value and a day pack into one sortable integer.
DAY_BITS = 16
NEVER = 64_000

# Most receipts are posted in at most three pieces, and each further piece makes coincidences far commoner.
BUNDLE = 3


def dated(values: Ints, days: Ints) -> Ints:
    """Pack values with days into keys that sort by value, then by day."""
    return (values << DAY_BITS) + days


def paired(first: Ints, second: Ints) -> Ints:
    """Hash two columns into one. Callers compare the columns themselves after a match."""
    return first * 0x2545F4914F6CDD1D + second


def spans(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every position of some ranges, beside the number of the range that holds it."""
    sizes = np.maximum(stops - starts, 0)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(sizes) + sizes)[owner]


def within(keys: Ints, low: Ints, high: Ints, limit: int) -> tuple[Ints, Ints]:
    """Pair each range with the keys inside it, ends included, keeping the `limit` highest of each."""
    order, asked = np.argsort(keys, kind="stable"), np.argsort(low)
    ranked = keys[order]
    stops = np.searchsorted(ranked, high[asked], side="right")
    owner, position = spans(np.maximum(np.searchsorted(ranked, low[asked]), stops - limit), stops)
    return asked[owner], order[position]


def occurrences(pool: Ints, values: Ints) -> Ints:
    """Count how often each value occurs in a sorted pool."""
    return np.searchsorted(pool, values, side="right") - np.searchsorted(pool, values)


def bundles(group: Ints, reach: int) -> Ints:
    """List the sets of two or three positions that lie in one run of `group`, at most `reach` apart.

    Each row is one set in rising order, padded with -1.
    """
    found = [np.empty((0, BUNDLE), dtype=np.int64)]
    for last in range(1, reach + 1):
        first = np.flatnonzero(group[last:] == group[:-last])
        for count in range(BUNDLE - 1):
            for middle in combinations(range(1, last), count):
                found.append(padded(first[:, None] + np.array([0, *middle, last])))
    return np.concatenate(found)


def padded(members: Ints) -> Ints:
    """Widen single positions, or rows of them, to the width of a bundle."""
    columns = members[:, None] if members.ndim == 1 else members
    rows = np.full((len(columns), BUNDLE), -1, dtype=np.int64)
    rows[:, : columns.shape[1]] = columns
    return rows


def gathered(values: Ints, members: Ints, fill: int) -> Ints:
    """Look up padded positions, with `fill` for the padding."""
    return np.where(members >= 0, values[members], fill)
