"""Groups of the rows of some arrays. Each call costs a tenth of what a frame's grouping costs on few rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgertrace.matching.matcher import sort_order
from ledgertrace.models.arrays import SLOTS_PER_KEY, Floats, Ints, Mask

# A table of arrays of one length, by name.
Columns = dict[str, NDArray[Any]]

_SMALL_TABLE = 10_000  # slots, which are counted sooner than any keys are sorted


def group_numbers(*keys: Ints | Mask) -> Ints:
    """Number the distinct rows of some keys from 0, in their sorted order.

    >>> group_numbers(np.array([7, 3, 7, 7]), np.array([1, 5, 0, 1])).tolist()
    [2, 0, 1, 2]
    """
    if not len(keys[0]):
        return np.zeros(0, np.int64)
    columns = [key.astype(np.int64, copy=False) for key in keys]
    least = [int(column.min()) for column in columns]
    spans = [int(column.max()) - low + 1 for column, low in zip(columns, least, strict=True)]
    if math.prod(spans) < SLOTS_PER_KEY * len(columns[0]) + _SMALL_TABLE:
        cells = columns[0] - least[0]
        for column, low, span in zip(columns[1:], least[1:], spans[1:], strict=True):
            cells = cells * span + (column - low)
        return np.asarray((np.cumsum(np.bincount(cells) > 0) - 1)[cells])
    order = sort_order(*columns)
    is_new = np.zeros(len(order), np.bool_)
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new)
    return numbers


def group_sums(groups: Ints, values: Ints | Mask, size: int = 0) -> Ints:
    """Add up whole numbers exactly, by their `group_numbers`."""
    sums = np.zeros(max(int(groups.max(initial=-1)) + 1, size), np.int64)
    np.add.at(sums, groups, values.astype(np.int64, copy=False))
    return sums


def group_medians(groups: Ints, values: Ints, size: int = 0) -> Floats:
    """Give the median of some whole numbers by their groups, or NaN for a group that has none.

    >>> group_medians(np.array([2, 0, 2, 0, 2]), np.array([9, 1, 3, 2, 4])).tolist()
    [1.5, nan, 4.0]
    """
    ordered, counts = values[sort_order(groups, values)], np.bincount(groups, minlength=size)
    medians, used = np.full(len(counts), np.nan), np.flatnonzero(counts)
    starts = (np.cumsum(counts) - counts)[used]
    medians[used] = (ordered[starts + (counts[used] - 1) // 2] + ordered[starts + counts[used] // 2]) / 2
    return medians


def sums_by(values: Ints | Mask, *keys: Ints | Mask) -> Ints:
    """Give each row the total of the rows that share its keys.

    >>> sums_by(np.array([1, 2, 4]), np.array([7, 3, 7])).tolist()
    [5, 2, 5]
    """
    groups = group_numbers(*keys)
    return group_sums(groups, values)[groups]


def first_rows(groups: Ints) -> Ints:
    """Give the position of each group's first row."""
    firsts = np.full(int(groups.max(initial=-1)) + 1, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return firsts


def rows(table: Columns, chosen: Ints | Mask) -> Columns:
    """Take some rows of a table."""
    return {name: values[chosen] for name, values in table.items()}


def stacked(*tables: Columns) -> Columns:
    """Join tables end to end, with the columns of the first."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
