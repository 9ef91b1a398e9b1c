"""The matcher's compiled loops.

`left` holds each item's key, day, lowest and highest amount, and first and last cell of amount. `right` holds
keys, cells, days and amounts, sorted by the first three.
"""

import numpy as np
from numpy.typing import NDArray

from ledgertrace.models.compiled import kernel

Ints = NDArray[np.int64]
Columns = tuple[Ints, ...]

# A run of pieces is sought among this many of the closest.
_LONGEST_RUN = 256


@kernel
def _seek(keys: Ints, cells: Ints, days: Ints, key: int, cell: int, day: int) -> int:
    """Find the first position that does not sort before (key, cell, day)."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if (keys[middle], cells[middle], days[middle]) < (key, cell, day):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _closer(days: Ints, day: int, before: int, after: int, start: int, stop: int) -> bool:
    """Tell whether a walk outward from a day should next take the item after it, and not the one before."""
    return bool(after < stop and (before < start or days[after] - day <= day - days[before]))


@kernel
def count_pairs(left: Columns, right: Columns, first_lag: int, last_lag: int) -> Ints:
    """Count each left item's candidates."""
    key, day, low, high, first_cell, last_cell = left
    keys, cells, days, amounts = right
    counts = np.zeros(len(key), np.int64)
    for item in range(len(key)):
        for cell in range(first_cell[item], last_cell[item] + 1):
            start = _seek(keys, cells, days, key[item], cell, day[item] + first_lag)
            stop = _seek(keys, cells, days, key[item], cell, day[item] + last_lag + 1)
            if low[item] == high[item] == cell:
                counts[item] += stop - start
                continue
            for at in range(start, stop):
                counts[item] += low[item] <= amounts[at] <= high[item]
    return counts


@kernel
def count_bands(key: Ints, low: Ints, high: Ints, keys: Ints, amounts: Ints) -> Ints:
    """Count the amounts in each item's band. They are sorted by key and amount."""
    counts = np.empty(len(key), np.int64)
    for item in range(len(key)):
        stop = _seek(keys, keys, amounts, key[item], key[item], high[item] + 1)
        counts[item] = stop - _seek(keys, keys, amounts, key[item], key[item], low[item])
    return counts


@kernel
def nearest_pairs(
    left: Columns, right: Columns, first_lag: int, last_lag: int, nearest: int
) -> tuple[Ints, Ints]:
    """List each left item's candidates, up to the `nearest` in time."""
    key, day, low, high, first_cell, last_cell = left
    keys, cells, days, amounts = right
    lefts, rights = [0][:0], [0][:0]
    for item in range(len(key)):
        mark = len(rights)
        for cell in range(first_cell[item], last_cell[item] + 1):
            start = _seek(keys, cells, days, key[item], cell, day[item] + first_lag)
            if start == len(keys) or keys[start] != key[item] or cells[start] != cell:
                continue
            stop = _seek(keys, cells, days, key[item], cell, day[item] + last_lag + 1)
            after = start + int(np.searchsorted(days[start:stop], day[item]))
            before, taken = after - 1, 0
            while taken < nearest and (after < stop or before >= start):
                if _closer(days, day[item], before, after, start, stop):
                    at, after = after, after + 1
                else:
                    at, before = before, before - 1
                if low[item] <= amounts[at] <= high[item]:
                    rights.append(at)
                    taken += 1
        while len(rights) - mark > nearest:
            furthest = mark
            for at in range(mark, len(rights)):
                if abs(days[rights[at]] - day[item]) >= abs(days[rights[furthest]] - day[item]):
                    furthest = at
            rights.pop(furthest)
        for _ in range(len(rights) - mark):
            lefts.append(item)
    return np.array(lefts, np.int64), np.array(rights, np.int64)


@kernel
def equal_pairs(left: Columns, right: Columns, first_lag: int, last_lag: int, lags: Ints) -> Ints:
    """Give each left item a right item of its amount, or -1, trying the lags in their order."""
    key, day, amount = left[0], left[1], left[2]
    keys, cells, days = right[0], right[1], right[2]
    found = np.full(len(key), -1, np.int64)
    starts, stops = np.empty(len(key), np.int64), np.empty(len(key), np.int64)
    for item in range(len(key)):
        starts[item] = _seek(keys, cells, days, key[item], amount[item], day[item] + first_lag)
        stops[item] = _seek(keys, cells, days, key[item], amount[item], day[item] + last_lag + 1)
    waiting = np.flatnonzero(stops > starts)
    # Right items of one day and amount are alike, so the first of them counts how many are taken.
    taken = np.zeros(len(keys) + 1, np.int64)
    for lag in lags:
        left_over = 0
        for item in waiting:
            first = starts[item] + np.searchsorted(days[starts[item] : stops[item]], day[item] + lag)
            at = first + taken[first]
            if at < stops[item] and days[at] == day[item] + lag:
                found[item] = at
                taken[first] += 1
            else:
                waiting[left_over] = item
                left_over += 1
        waiting = waiting[:left_over]
    return found


@kernel
def first_come(lefts: Ints, rights: Ints) -> NDArray[np.bool_]:
    """Mark the pairs whose items no earlier marked pair has used."""
    kept = np.zeros(len(lefts), np.bool_)
    if len(lefts):
        used_left, used_right = np.zeros(lefts.max() + 1, np.bool_), np.zeros(rights.max() + 1, np.bool_)
        for pair in range(len(lefts)):
            if not used_left[lefts[pair]] and not used_right[rights[pair]]:
                kept[pair] = used_left[lefts[pair]] = used_right[rights[pair]] = True
    return kept


@kernel
def _run(amounts: Ints, low: int, high: int) -> Ints:
    """Find two or more consecutive amounts whose sum is in a band."""
    stop, total = 0, 0
    for start in range(len(amounts)):
        while stop < len(amounts) and (total < low or stop < start + 2):
            total += amounts[stop]
            stop += 1
        if low <= total <= high and stop >= start + 2:
            return np.arange(start, stop)
        total -= amounts[start]
    return np.empty(0, np.int64)


@kernel
def _subset(amounts: Ints, size: int, low: int, high: int) -> Ints:
    """Find `size` of some amounts, which are in rising order, whose sum is in a band."""
    chosen = np.zeros(size, np.int64)
    depth, total = 0, 0
    while depth >= 0:
        at, wanted = chosen[depth], size - depth
        if at + wanted > len(amounts) or total + wanted * amounts[at] > high:
            depth -= 1
            if depth >= 0:
                total -= amounts[chosen[depth]]
                chosen[depth] += 1
        elif total + amounts[at] + (wanted - 1) * amounts[-1] < low:
            chosen[depth] += 1
        elif wanted == 1:
            return chosen
        else:
            total += amounts[at]
            depth += 1
            chosen[depth] = at + 1
    return chosen[:0]


@kernel
def sum_pairs(
    wholes: Columns, pieces: Columns, first_lag: int, last_lag: int, most: int, pool: int, reuse: bool
) -> tuple[Ints, Ints, NDArray[np.float64]]:
    """Find pieces that add up to each whole. The pieces are sorted by key and day."""
    key, day, low, high = wholes
    keys, days, amounts = pieces
    used, near = np.zeros(len(keys), np.bool_), np.empty(_LONGEST_RUN, np.int64)
    lefts, rights, counts = [0][:0], [0][:0], [0.0][:0]
    for item in range(len(key)):
        start = _seek(keys, keys, days, key[item], key[item], day[item] + first_lag)
        stop = _seek(keys, keys, days, key[item], key[item], day[item] + last_lag + 1)
        after = start + int(np.searchsorted(days[start:stop], day[item]))
        before, size = after - 1, 0
        for _ in range(min(stop - start, 4 * _LONGEST_RUN)):
            if _closer(days, day[item], before, after, start, stop):
                at, after = after, after + 1
            else:
                at, before = before, before - 1
            if not used[at] and amounts[at] <= high[item] and size < _LONGEST_RUN:
                near[size] = at
                size += 1
        if size < 2:
            continue
        offered = np.sort(near[:size])
        chosen, tried = offered[_run(amounts[offered], low[item], high[item])], size * (size - 1) / 2
        if not len(chosen):
            offered = near[: min(size, pool)]
            offered = offered[np.argsort(amounts[offered], kind="mergesort")]
            sets = float(len(offered))
            for count in range(2, min(most, len(offered)) + 1):
                sets *= (len(offered) - count + 1) / count
                tried += sets
                chosen = offered[_subset(amounts[offered], count, low[item], high[item])]
                if len(chosen):
                    break
        for at in np.sort(chosen):
            used[at] = not reuse
            lefts.append(item)
            rights.append(at)
            counts.append(tried)
    return np.array(lefts, np.int64), np.array(rights, np.int64), np.array(counts, np.float64)
