"""The matcher: pairs items by amount, date, name and reference.

An item is a row of any frame with a `date` and a positive `amount`: one movement, or the total of several.
Results give items by their positions in the two frames. Ties go to the earlier position, so sort the
frames by content, as the movements are. Integer arrays, by column name, can stand in for a frame.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ledgertrace.flows.codes import integers
from ledgertrace.matching import kernels
from ledgertrace.models.arrays import Ints, Mask, compact
from ledgertrace.models.groups import sort_order

Items = pl.DataFrame | Mapping[str, NDArray[Any]]
Days = tuple[int, int]
Ratio = tuple[float, float]
RatioOfEach = tuple[float | NDArray[np.float64], float | NDArray[np.float64]]

EXACT: Ratio = (1.0, 1.0)
LIKE_SIZE: Ratio = (0.5, 2.0)
ANY_AMOUNT: Ratio = (0.0, 1e18)
# Give items this amount to match them by date and key alone.
SAME_AMOUNT = pl.lit(1, pl.Int64).alias("amount")
ANY_DAY: Days = (-100_000, 100_000)

_LARGEST_CODE = 2**31 - 1  # so that two codes can share an integer
_FEW = 256  # items, among which a short cut costs more than it saves
_NO_PAIRS = pl.DataFrame(schema={"left": pl.UInt32, "right": pl.UInt32, "lag": pl.Int64, "ratio": pl.Float64})


def candidates(
    left: Items,
    right: Items,
    *,
    days: Days,
    ratio: Ratio = EXACT,
    on: Sequence[str] = (),
    nearest: int = 16,
) -> pl.DataFrame:
    """List the pairs that could be links, with the columns `left`, `right`, `lag` and `ratio`.

    The right item is dated from `days[0]` to `days[1]` days after the left one, its amount is from
    `ratio[0]` to `ratio[1]` times as large, and the two agree in the columns `on`, where a null agrees
    with nothing. A left item keeps only the `nearest` in time, which bounds the work on a price list.

    >>> import datetime
    >>> items = pl.DataFrame({"date": [datetime.date(2025, 1, d) for d in (1, 4)], "amount": [100, 98]})
    >>> candidates(items, items, days=(1, 7), ratio=(0.95, 1)).row(0)
    (0, 1, 3, 0.98)
    """
    index = _Index(left, right, on, ratio)
    if not len(index.order):
        return _NO_PAIRS.clone()
    nearest = min(int(nearest), len(index.order))
    search = partial(kernels.nearest_pairs, *index.arrays(days), nearest)
    return index.pairs(*_listed(search, len(index.days), nearest))


def count(left: Items, right: Items, *, days: Days, ratio: Ratio = EXACT, on: Sequence[str] = ()) -> Ints:
    """Count each left item's candidates, all of them. The arguments are those of `candidates`."""
    index = _Index(left, right, on, ratio)
    counts = np.zeros(len(index.days), np.int64)
    if len(index.order):
        kernels.count_pairs(*index.arrays(days), counts)
    return counts


def count_amounts(
    left: Items, right: Items, ratios: Sequence[RatioOfEach], *, on: Sequence[str] = ()
) -> list[Ints]:
    """Count each left item's candidates on any date, once for each band of amounts."""
    amounts = column(left, "amount")
    keys = shared_keys(left, right, on)
    low, high = np.array([band(amounts, ratio) for ratio in ratios]).swapaxes(0, 1)
    return list(count_between(*keys, column(right, "amount"), low, high))


def count_between(keys: Ints, right_keys: Ints, values: Ints, low: Ints, high: Ints) -> Ints:
    """Count the right items that have each left item's key, and a value from its `low` to its `high`.

    The keys are those of `shared_keys`. The bounds may have a row for each of several ranges.

    >>> one, three = np.zeros(1, int), np.zeros(3, int)
    >>> count_between(one, three, np.array([5, 9, 2]), one + 2, one + 8).tolist()
    [2]
    """
    wanted = _wanted(keys, right_keys)
    right_keys, values = right_keys[wanted], values[wanted]
    least, most = int(values.min(initial=0)), int(values.max(initial=0))
    if (most - least + 2) * (int(keys.max(initial=0)) + 2) >= 2**63:
        # Ranks stand in for values that are too large to share an integer with a key.
        ordered, least, most = np.sort(values), 0, len(values)
        values, low = np.searchsorted(ordered, values), np.searchsorted(ordered, low)
        high = np.searchsorted(ordered, high, "right") - 1
    width = most - least + 2
    packed, base = np.sort(right_keys * width + (values - least)), keys * width - least
    start = packed.searchsorted(base + np.minimum(np.maximum(low, least), most + 1))
    return packed.searchsorted(base + np.minimum(np.maximum(high + 1, least), most + 1)) - start


def match(left: Items, right: Items, *, days: Days, on: Sequence[str] = ()) -> pl.DataFrame:
    """Pair items of equal amount one to one, closest in time first, and the later of two as close.

    The result is that of `candidates`. For amounts that differ, such as a sum less a fee, sort the
    candidates by how well they fit and `assign` them.
    """
    index = _Index(left, right, on, EXACT)
    if not len(index.order):
        return _NO_PAIRS.clone()
    days_left, (_, _, days_right, _), size = index.days, index.right, len(index.days)
    first = max(days[0], int(days_right.min() - days_left.max()))
    lags = np.arange(first, min(days[1], int(days_right.max() - days_left.min())) + 1)
    lags = lags[np.argsort(2 * np.abs(lags) - (lags > 0))]  # 0, 1, -1, 2, -2 and so on
    found = np.full(size, -1, np.int64)
    work = (*np.empty((3, size), np.int64), np.zeros(len(days_right) + 1, np.int64), np.array(days, np.int64))
    kernels.equal_pairs(index.left[:3], index.right[:3], lags, work, found)
    lefts = np.flatnonzero(found >= 0)
    return index.pairs(lefts, found[lefts])


def assign(pairs: pl.DataFrame) -> pl.DataFrame:
    """Go down a list of pairs, best first, and keep each whose two items are both still free."""
    lefts, rights, kept = integers(pairs["left"]), integers(pairs["right"]), np.zeros(len(pairs), np.bool_)
    used_left, used_right = (np.zeros(side.max(initial=0) + 1, np.bool_) for side in (lefts, rights))
    kernels.first_come(lefts, rights, used_left, used_right, kept)
    return pairs if kept.all() else pairs[np.flatnonzero(kept)]


def match_sums(
    wholes: Items,
    pieces: Items,
    *,
    days: Days,
    ratio: RatioOfEach = EXACT,
    on: Sequence[str] = (),
    most: int = 4,
    pool: int = 16,
    reuse: bool = False,
) -> pl.DataFrame:
    """Pair each whole with two or more pieces that add up to it, as a deposit with its cheques.

    A run of consecutive pieces is tried first, and then every set of up to `most` among the `pool` pieces
    closest in time. Wholes choose in their order, and a piece is used once unless `reuse` is set.

    The result has a row for each piece used: `left` is the whole and `right` the piece. `tried` counts
    the sums that could have been chosen, which a null must allow for.
    """
    index = _Index(wholes, pieces, on, ratio, by_amount=False)
    if not len(index.order):
        return _NO_PAIRS.hstack([pl.Series("tried", dtype=pl.Float64)])
    keys, _, piece_days, amounts = index.right
    tried = np.zeros(len(index.days))
    search = partial(
        kernels.sum_pairs,
        index.left[:4],
        (keys, piece_days, amounts),
        (int(days[0]), int(days[1]), int(most), int(pool), bool(reuse)),
        (np.zeros(len(keys), np.int64), *np.empty((3, 2 * kernels.LONGEST_RUN), np.int64)),
        tried,
    )
    lefts, found = _listed(search, len(tried), kernels.LONGEST_RUN)
    return index.pairs(lefts, found[sort_order(lefts, found)]).hstack([pl.Series("tried", tried[lefts])])


def paired(pairs: pl.DataFrame, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Give the two sides of some pairs by the items' own numbers, such as their ids."""
    return left[integers(pairs["left"])], right[integers(pairs["right"])]


def unmatched(items: pl.DataFrame, positions: ArrayLike | pl.Series) -> pl.DataFrame:
    """Give the items that are left once those at some positions have been paired."""
    free = np.ones(len(items), dtype=np.bool_)
    free[np.asarray(positions, dtype=np.int64)] = False
    return items if free.all() else items.filter(pl.Series(free))


class _Index:
    """The right items sorted by key, cell of amount and day, so that a left item's are a few short runs.

    A cell is one amount where amounts must be equal, and otherwise a band as wide as the `ratio`. `left` and
    `right` are as the kernels take them, and `order` has the position of each right item in its frame.
    """

    def __init__(
        self, left: Items, right: Items, on: Sequence[str], ratio: RatioOfEach, *, by_amount: bool = True
    ) -> None:
        if not _length(left) or not _length(right):
            self.order, self.days = np.empty(0, np.int64), np.zeros(_length(left), np.int64)
            return
        keys, right_keys = shared_keys(left, right, on)
        self.days, self._amounts = column(left, "date"), column(left, "amount")
        low, high = band(self._amounts, ratio)
        wanted = _wanted(keys, right_keys)
        right_keys = right_keys[wanted]
        amounts, days = column(right, "amount")[wanted], column(right, "date")[wanted]

        def cell(values: Ints) -> Ints:
            if not by_amount:
                return np.zeros(len(values), np.int64)
            if ratio == EXACT:
                return values
            width = max(math.log(ratio[1] / max(ratio[0], 1e-30)), 1e-6)
            return (np.log(np.maximum(values, 1)) / width).astype(np.int64)

        cells = cell(amounts)
        order = sort_order(right_keys, cells, days)
        self.order = order if isinstance(wanted, slice) else wanted[order]
        self.left = (keys, self.days, low, high, cell(low), cell(high))
        self.right = (right_keys[order], cells[order], days[order], amounts[order])

    def arrays(self, days: Days) -> tuple[tuple[Ints, ...], tuple[Ints, ...], int, int]:
        return self.left, self.right, int(days[0]), int(days[1])

    def pairs(self, lefts: Ints, found: Ints) -> pl.DataFrame:
        """Describe some pairs, whose right items are given by their places in the index."""
        if not len(lefts):
            return _NO_PAIRS.clone()
        _, _, days, amounts = self.right
        return pl.DataFrame(
            [
                pl.Series("left", lefts.astype(np.uint32)),
                pl.Series("right", self.order[found].astype(np.uint32)),
                pl.Series("lag", days[found] - self.days[lefts]),
                pl.Series("ratio", amounts[found] / self._amounts[lefts]),
            ]
        )


def _listed(search: Callable[[int, Ints], tuple[int, int]], items: int, most_each: int) -> tuple[Ints, Ints]:
    """Collect the pairs of a kernel that stops whenever its array is full."""
    parts, done = [np.empty((0, 2), np.int64)], 0
    while done < items:
        pairs = np.empty((2 * items + 16 * most_each + 1, 2), np.int64)
        done, size = search(done, pairs)
        parts.append(pairs[:size])
    lefts, rights = np.concatenate(parts).T
    return lefts, rights


def column(items: Items, name: str) -> Ints:
    """Give a column of some items as integers."""
    values = items[name]
    # Numba would compile each kernel again for arrays that are read-only or not contiguous.
    return integers(values) if isinstance(values, pl.Series) else np.require(values, np.int64, ["C", "W"])


def _length(items: Items) -> int:
    return items.height if isinstance(items, pl.DataFrame) else len(next(iter(items.values())))


def band(amounts: Ints, ratio: RatioOfEach) -> tuple[Ints, Ints]:
    """Give the lowest and highest amounts that stand in a ratio to each of some."""
    if not isinstance(ratio[0], np.ndarray) and ratio == EXACT:
        return amounts, amounts
    low, high = (np.rint(np.minimum(amounts * bound, 4e18)).astype(np.int64) for bound in ratio)
    return low, high


def _wanted(keys: Ints, right_keys: Ints) -> Ints | slice:
    """Pick the right items whose keys are asked for, where they are many more than the left ones."""
    if len(right_keys) < 4 * len(keys) + 4 * _FEW or not right_keys.any():
        return slice(None)
    return np.flatnonzero(np.isin(right_keys, keys))


def shared_keys(left: Items, right: Items, on: Sequence[str]) -> tuple[Ints, Ints]:
    """Number the values of the columns that must agree. Nulls get a number that the other side lacks."""
    cut = _length(left)
    keys, blanks = np.zeros(cut + _length(right), np.int64), []
    for name in on:
        codes, blank = _codes(left[name], right[name])
        keys = compact(keys * (int(codes.max(initial=0)) + 1) + codes, _LARGEST_CODE)
        if blank is not None:
            blanks.append(blank)
    for blank in blanks:
        keys[:cut][blank[:cut]], keys[cut:][blank[cut:]] = -1, -2
    return keys[:cut], keys[cut:]


def _codes(left: pl.Series | Ints, right: pl.Series | Ints) -> tuple[Ints, Mask | None]:
    """Number the values of two columns from 0, and mark the nulls if there are any."""
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        values, blank = np.concatenate([left, right], dtype=np.int64), None
    else:
        # An enum is slow to tell its type, and its codes are not.
        both = pl.concat([left, right]).to_physical()
        blank = both.is_null().to_numpy() if both.null_count() else None
        if both.dtype == pl.String:
            # Ranking text is slow, and most of it repeats.
            both = both.cast(pl.Enum(both.unique().drop_nulls())).to_physical()
        elif not (both.dtype.is_integer() or both.dtype == pl.Boolean) or both.dtype == pl.UInt64:
            both = both.rank("dense")
        values = integers(both, null=0)
    return compact(values - values.min(initial=0), _LARGEST_CODE), blank
