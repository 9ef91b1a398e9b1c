"""Groups of the rows of some arrays. Each call costs a tenth of what a frame's grouping costs on few rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ledgertrace.models.arrays import SLOTS_PER_KEY, Floats, Ints, Mask

# A table of arrays of one length, by name.
Columns = dict[str, NDArray[Any]]

_FEW_ROWS = 256  # which NumPy sorts by columns sooner than they are packed
_SMALL_TABLE = 10_000  # slots, which are counted sooner than any keys are sorted


def sort_order(*keys: Ints) -> Ints:
    """Give the order that sorts by some integer keys, the first foremost, and then by position.

    Sorting plain integers is many times as fast as sorting by columns. So as many leading bits of the keys
    as fit are packed above each position. Only the items that still tie are sorted by the other bits.

    >>> sort_order(np.array([2, 1, 1]), np.array([0, 9, -9])).tolist()
    [2, 1, 0]
    """
    size = len(keys[0])
    if size < _FEW_ROWS:
        return np.lexsort(keys[::-1])
    low = size.bit_length()
    packed, free, unused = np.arange(size), 63 - low, list[Ints]()
    part = np.empty(size, np.uint64)
    for key in keys:
        bits = (int(key.max()) - (least := int(key.min()))).bit_length()
        if bits > free:
            unused.append(key)
        if step := min(bits, free):
            free -= step
            np.subtract(key, least, out=part.view(np.int64), dtype=np.int64)
            part >>= bits - step
            part <<= low + free
            packed |= part.view(np.int64)
    packed.sort()
    order: Ints = np.bitwise_and(packed, 2**low - 1, out=part.view(np.int64))
    if unused:
        packed >>= low
        follows = np.append(False, packed[1:] == packed[:-1])
        tied = np.flatnonzero(follows | np.append(follows[1:], False))
        items, ties = order[tied], np.cumsum(~follows[tied])
        cut, *later = (key[items].astype(np.int64, copy=False) for key in unused)
        # Within a tie the leading bits agree, so the distance from its least value is a shorter key.
        cut -= np.minimum.reduceat(cut, np.flatnonzero(~follows[tied]))[ties - 1] if len(tied) else 0
        order[tied] = items[sort_order(ties, cut, *later)]
    return order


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
    sums = np.zeros(max(_count(groups), size), np.int64)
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


def first_rows(groups: Ints, dtype: DTypeLike = np.int64) -> Ints:
    """Give the position of each group's first row, or the number of rows for a group that has none."""
    firsts = np.full(_count(groups), len(groups), dtype)
    np.minimum.at(firsts, groups, np.arange(len(groups), dtype=dtype))
    return firsts


def rows(table: Columns, chosen: Ints | Mask) -> Columns:
    """Take some rows of a table."""
    at = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen  # a mask is slow to apply
    return {name: values[at] for name, values in table.items()}


def stacked(*tables: Columns) -> Columns:
    """Join tables end to end, with the columns of the first."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _count(groups: Ints) -> int:
    return int(groups.max()) + 1 if len(groups) else 0
