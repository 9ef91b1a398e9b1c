"""The matcher's compiled loops.

`left` holds each item's key, day, lowest and highest amount, and first and last cell of amount. `right` holds
keys, cells, days and amounts, sorted by the first three. The caller provides every array, as the note on
`kernel` advises.
"""

from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.compiled import inner_kernel, kernel

Arrays = tuple[Ints, ...]

# A run of pieces is sought among this many of the closest.
LONGEST_RUN = 256


@inner_kernel
def _seek(keys: Ints, cells: Ints, days: Ints, key: int, cell: int, day: int) -> int:
    """Find the first position that does not sort before (key, cell, day)."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] != key:
            is_before = keys[middle] < key
        else:
            is_before = cells[middle] < cell if cells[middle] != cell else days[middle] < day
        if is_before:
            low = middle + 1
        else:
            high = middle
    return low


@inner_kernel
def _seek_end(keys: Ints, cells: Ints, days: Ints, start: int, key: int, cell: int, day: int) -> int:
    """Find the end of the run from `start` that has a key and cell, up to a day. Most runs are short."""
    step, stop = 1, len(keys)
    while start < stop:
        at = min(start + step - 1, (start + stop) >> 1)
        if keys[at] == key and cells[at] == cell and days[at] <= day:
            start, step = at + 1, 2 * step
        else:
            stop = at
    return start


@inner_kernel
def _seek_day(days: Ints, start: int, stop: int, day: int) -> int:
    """Find the first position from `start` to `stop` that is not before a day."""
    while start < stop:
        middle = (start + stop) >> 1
        if days[middle] < day:
            start = middle + 1
        else:
            stop = middle
    return start


@kernel
def count_pairs(left: Arrays, right: Arrays, first_lag: int, last_lag: int, counts: Ints) -> None:
    """Add each left item's candidates to its count."""
    key, day, low, high, first_cell, last_cell = left
    keys, cells, days, amounts = right
    for item in range(len(key)):
        for cell in range(first_cell[item], last_cell[item] + 1):
            start = _seek(keys, cells, days, key[item], cell, day[item] + first_lag)
            stop = _seek_end(keys, cells, days, start, key[item], cell, day[item] + last_lag)
            if low[item] == high[item] == cell:
                counts[item] += stop - start
                continue
            for at in range(start, stop):
                counts[item] += low[item] <= amounts[at] <= high[item]


@kernel
def nearest_pairs(
    left: Arrays, right: Arrays, first_lag: int, last_lag: int, nearest: int, first: int, pairs: Ints
) -> tuple[int, int]:
    """List each left item's `nearest` candidates in time, from item `first` on, while `pairs` has room.

    The result is the item to go on from, and the number of pairs.
    """
    key, day, low, high, first_cell, last_cell = left
    keys, cells, days, amounts = right
    size = 0
    for item in range(first, len(key)):
        if size + nearest >= len(pairs):
            return item, size
        mark = size
        for cell in range(first_cell[item], last_cell[item] + 1):
            start = _seek(keys, cells, days, key[item], cell, day[item] + first_lag)
            stop = _seek_end(keys, cells, days, start, key[item], cell, day[item] + last_lag)
            after = _seek_day(days, start, stop, day[item])
            before, taken = after - 1, 0
            while taken < nearest and (after < stop or before >= start):
                if after < stop and (before < start or days[after] - day[item] <= day[item] - days[before]):
                    at, after = after, after + 1
                else:
                    at, before = before, before - 1
                if not low[item] <= amounts[at] <= high[item]:
                    continue
                pairs[size, 0], pairs[size, 1] = item, at
                size, taken = size + 1, taken + 1
                if size - mark > nearest:
                    furthest, size = mark, size - 1
                    for pair in range(mark, size + 1):
                        if abs(days[pairs[pair, 1]] - day[item]) >= abs(days[pairs[furthest, 1]] - day[item]):
                            furthest = pair
                    if furthest == size:  # and the rest of this cell is further still
                        break
                    for pair in range(furthest, size):
                        pairs[pair, 1] = pairs[pair + 1, 1]
    return len(key), size


@kernel
def equal_pairs(left: Arrays, right: Arrays, lags: Ints, work: Arrays, found: Ints) -> None:
    """Give left items a right item of their amount in `found`, trying the lags in their order.

    `work` has three arrays as long as `left`, zeros for each right item and one more, and the lags' limits.
    """
    key, day, amount = left
    keys, cells, days = right
    starts, stops, waiting, taken, limits = work
    count = 0
    for item in range(len(key)):
        starts[item] = _seek(keys, cells, days, key[item], amount[item], day[item] + limits[0])
        stops[item] = _seek_end(
            keys, cells, days, starts[item], key[item], amount[item], day[item] + limits[1]
        )
        waiting[count] = item
        count += stops[item] > starts[item]
    for turn in range(len(lags)):
        left_over = 0
        for place in range(count):
            item = waiting[place]
            # Right items of one day and amount are alike, so the first of them counts how many are taken.
            first = _seek_day(days, starts[item], stops[item], day[item] + lags[turn])
            at = first + taken[first]
            if at < stops[item] and days[at] == day[item] + lags[turn]:
                found[item] = at
                taken[first] += 1
            else:
                waiting[left_over] = item
                left_over += 1
        count = left_over


@kernel
def first_come(lefts: Ints, rights: Ints, used_left: Mask, used_right: Mask, kept: Mask) -> None:
    """Mark in `kept` the pairs whose items no earlier marked pair has used."""
    for pair in range(len(lefts)):
        if not used_left[lefts[pair]] and not used_right[rights[pair]]:
            kept[pair] = used_left[lefts[pair]] = used_right[rights[pair]] = True


@inner_kernel
def _run(amounts: Ints, offered: Ints, first: int, last: int, low: int, high: int, chosen: Ints) -> int:
    """Choose and count two or more pieces in a row of `offered[first:last]` whose sum is in a band."""
    stop, total = first, 0
    for start in range(first, last):
        while stop < last and (total < low or stop < start + 2):
            total += amounts[offered[stop]]
            stop += 1
        if low <= total <= high and stop >= start + 2:
            for place in range(start, stop):
                chosen[place - start] = offered[place]
            return stop - start
        total -= amounts[offered[start]]
    return 0


@inner_kernel
def _subset(amounts: Ints, offered: Ints, count: int, size: int, low: int, high: int, chosen: Ints) -> int:
    """Choose `size` of the first `count` pieces offered, which rise in amount, whose sum is in a band."""
    depth = total = chosen[0] = 0
    while depth >= 0:
        at, wanted = chosen[depth], size - depth
        if at + wanted > count or total + wanted * amounts[offered[at]] > high:
            depth -= 1
            if depth >= 0:
                total -= amounts[offered[chosen[depth]]]
                chosen[depth] += 1
        elif total + amounts[offered[at]] + (wanted - 1) * amounts[offered[count - 1]] < low:
            chosen[depth] += 1
        elif wanted == 1:
            for place in range(size):
                chosen[place] = offered[chosen[place]]
            return size
        else:
            total += amounts[offered[at]]
            depth += 1
            chosen[depth] = at + 1
    return 0


@kernel
def sum_pairs(  # noqa: C901 - calls between kernels are slow to compile
    wholes: Arrays,
    pieces: Arrays,
    rules: tuple[int, int, int, int, bool],
    work: Arrays,
    tried: Floats,
    first: int,
    pairs: Ints,
) -> tuple[int, int]:
    """Find pieces that add up to each whole, and fill `pairs` as `nearest_pairs` does.

    The pieces are sorted by key and day. `work` has zeros for each piece, and three arrays of twice
    `LONGEST_RUN`.
    """
    key, day, low, high = wholes
    keys, days, amounts = pieces
    first_lag, last_lag, most, pool, reuse = rules
    used, by_day, by_amount, chosen = work
    size = 0
    for item in range(first, len(key)):
        if size + LONGEST_RUN >= len(pairs):
            return item, size
        start = _seek(keys, keys, days, key[item], key[item], day[item] + first_lag)
        stop = _seek_end(keys, keys, days, start, key[item], key[item], day[item] + last_lag)
        after = _seek_day(days, start, stop, day[item])
        # The walk goes outward from the whole's day, so `by_day` fills from its middle.
        before, head, tail, pooled = after - 1, LONGEST_RUN, LONGEST_RUN, 0
        while (after < stop or before >= start) and after - before <= 4 * LONGEST_RUN:
            if after < stop and (before < start or days[after] - day[item] <= day[item] - days[before]):
                at, after = after, after + 1
            else:
                at, before = before, before - 1
            if used[at] or amounts[at] > high[item]:
                continue
            if days[at] >= day[item]:
                by_day[tail], tail = at, tail + 1
            else:
                by_day[head - 1], head = at, head - 1
            if pooled < pool:
                place, pooled = pooled, pooled + 1
                while place and amounts[by_amount[place - 1]] > amounts[at]:
                    by_amount[place], place = by_amount[place - 1], place - 1
                by_amount[place] = at
            if tail - head == LONGEST_RUN:
                break
        found = _run(amounts, by_day, head, tail, low[item], high[item], chosen)
        tried[item], sets = (tail - head) * (tail - head - 1) / 2, 1.0 * pooled
        for count in range(2, most + 1):
            if found or count > pooled:
                break
            sets *= (pooled - count + 1) / count
            tried[item] += sets
            found = _subset(amounts, by_amount, pooled, count, low[item], high[item], chosen)
        for place in range(found):
            used[chosen[place]] = not reuse
            pairs[size, 0], pairs[size, 1] = item, chosen[place]
            size += 1
    return len(key), size
