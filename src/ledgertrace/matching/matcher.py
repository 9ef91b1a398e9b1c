"""The matcher: pairs items by amount, date, name and reference.

An item is a row of any frame with a `date` and a positive `amount`: one movement, or a group from `totals`.
Results give items by their positions in the two frames. Ties go to the earlier position, so sort the
frames by content, as the movements are.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ledgertrace.matching import kernels

Ints = NDArray[np.int64]
Days = tuple[int, int]
Ratio = tuple[float, float]
RatioOfEach = tuple[float | NDArray[np.float64], float | NDArray[np.float64]]

EXACT: Ratio = (1.0, 1.0)
ANY_AMOUNT: Ratio = (0.0, 1e18)
# Give items this amount to match them by date and key alone.
SAME_AMOUNT = pl.lit(1, pl.Int64).alias("amount")
ANY_DAY: Days = (-100_000, 100_000)

_NO_PAIRS = pl.DataFrame(schema={"left": pl.UInt32, "right": pl.UInt32, "lag": pl.Int64, "ratio": pl.Float64})


def totals(movements: pl.DataFrame, *by: str | pl.Expr) -> pl.DataFrame:
    """Add up groups of movements into items, each with its `ids` and its first `date`.

    Matching totals with totals pairs many movements with many.
    """
    dated = () if any(isinstance(key, str) and key == "date" for key in by) else (pl.min("date"),)
    return movements.group_by(*by, maintain_order=True).agg(*dated, pl.sum("amount"), ids="id")


def candidates(
    left: pl.DataFrame,
    right: pl.DataFrame,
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
    if left.is_empty() or right.is_empty():
        return _NO_PAIRS.clone()
    index = _Index(left, right, on, ratio)
    nearest = min(int(nearest), len(right))
    lefts, found = _listed(partial(kernels.nearest_pairs, *index.arrays(days), nearest), len(left), nearest)
    return _pairs(left, right, lefts, index.order[found])


def count(
    left: pl.DataFrame, right: pl.DataFrame, *, days: Days, ratio: Ratio = EXACT, on: Sequence[str] = ()
) -> Ints:
    """Count each left item's candidates, all of them. The arguments are those of `candidates`."""
    counts = np.zeros(len(left), np.int64)
    if left.height and right.height:
        kernels.count_pairs(*_Index(left, right, on, ratio).arrays(days), counts)
    return counts


def count_amounts(
    left: pl.DataFrame, right: pl.DataFrame, ratios: Sequence[RatioOfEach], *, on: Sequence[str] = ()
) -> list[Ints]:
    """Count each left item's candidates on any date, once for each band of amounts."""
    keys, right_keys = _keys(left, right, on)
    order = sort_order(right_keys, amounts := _ints(right["amount"]))
    right_keys, amounts = right_keys[order], amounts[order]
    counts = np.empty((len(ratios), len(left)), np.int64)
    for ratio, counted in zip(ratios, counts, strict=True):
        kernels.count_bands(keys, *_band(left, ratio), right_keys, amounts, counted)
    return list(counts)


def match(left: pl.DataFrame, right: pl.DataFrame, *, days: Days, on: Sequence[str] = ()) -> pl.DataFrame:
    """Pair items of equal amount one to one, closest in time first, and the later of two as close.

    The result is that of `candidates`. For amounts that differ, such as a sum less a fee, sort the
    candidates by how well they fit and `assign` them.
    """
    if not left.height or not right.height:
        return _NO_PAIRS.clone()
    index = _Index(left, right, on, EXACT)
    days_left, days_right = index.left[1], index.right[2]
    first = max(days[0], int(days_right.min() - days_left.max()))
    lags = np.arange(first, min(days[1], int(days_right.max() - days_left.min())) + 1)
    lags = lags[np.lexsort((-lags, np.abs(lags)))]
    found = np.full(len(left), -1, np.int64)
    work = (*np.empty((3, len(left)), np.int64), np.zeros(len(right) + 1, np.int64), np.array(days, np.int64))
    kernels.equal_pairs(index.left[:3], index.right[:3], lags, work, found)
    lefts = np.flatnonzero(found >= 0)
    return _pairs(left, right, lefts, index.order[found[lefts]])


def assign(pairs: pl.DataFrame) -> pl.DataFrame:
    """Go down a list of pairs, best first, and keep each whose two items are both still free."""
    lefts, rights, kept = _ints(pairs["left"]), _ints(pairs["right"]), np.zeros(len(pairs), np.bool_)
    used_left, used_right = (np.zeros(side.max(initial=0) + 1, np.bool_) for side in (lefts, rights))
    kernels.first_come(lefts, rights, used_left, used_right, kept)
    return pairs if kept.all() else pairs.filter(kept)


def match_sums(
    wholes: pl.DataFrame,
    pieces: pl.DataFrame,
    *,
    days: Days,
    ratio: Ratio = EXACT,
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
    if wholes.is_empty() or pieces.is_empty():
        return _NO_PAIRS.hstack([pl.Series("tried", dtype=pl.Float64)])
    keys, piece_keys = _keys(wholes, pieces, on)
    order = sort_order(piece_keys, _days(pieces))
    tried = np.zeros(len(wholes))
    search = partial(
        kernels.sum_pairs,
        (keys, _days(wholes), *_band(wholes, ratio)),
        (piece_keys[order], _days(pieces)[order], _ints(pieces["amount"])[order]),
        (int(days[0]), int(days[1]), int(most), int(pool), bool(reuse)),
        (np.zeros(len(pieces), np.int64), *np.empty((3, 2 * kernels.LONGEST_RUN), np.int64)),
        tried,
    )
    lefts, found = _listed(search, len(wholes), kernels.LONGEST_RUN)
    found = found[sort_order(lefts, found)]
    return _pairs(wholes, pieces, lefts, order[found]).hstack([pl.Series("tried", tried[lefts])])


def unmatched(items: pl.DataFrame, positions: ArrayLike | pl.Series) -> pl.DataFrame:
    """Give the items that are left once those at some positions have been paired."""
    free = np.ones(len(items), dtype=np.bool_)
    free[np.asarray(positions, dtype=np.int64)] = False
    return items if free.all() else items.filter(free)


class _Index:
    """The right items sorted by key, cell of amount and day, so that a left item's are a few short runs."""

    def __init__(self, left: pl.DataFrame, right: pl.DataFrame, on: Sequence[str], ratio: Ratio) -> None:
        keys, right_keys = _keys(left, right, on)
        low, high = _band(left, ratio)
        amounts, right_days = _ints(right["amount"]), _days(right)

        def cell(values: Ints) -> Ints:
            if ratio == EXACT:
                return values
            width = max(float(np.log(ratio[1] / max(ratio[0], 1e-30))), 1e-6)
            return (np.log(np.maximum(values, 1)) / width).astype(np.int64)

        cells = cell(amounts)
        self.order = order = sort_order(right_keys, cells, right_days)
        self.left = (keys, _days(left), low, high, cell(low), cell(high))
        self.right = (right_keys[order], cells[order], right_days[order], amounts[order])

    def arrays(self, days: Days) -> tuple[tuple[Ints, ...], tuple[Ints, ...], int, int]:
        return self.left, self.right, int(days[0]), int(days[1])


def sort_order(*keys: Ints) -> Ints:
    """Give the order that sorts by some integer keys, the first foremost, and then by position.

    Sorting plain integers is many times as fast as sorting by columns. So as many key bits as fit are
    packed above each position, least significant first, in one pass or a few.

    >>> sort_order(np.array([2, 1, 1]), np.array([0, 9, -9])).tolist()
    [2, 1, 0]
    """
    order = places = np.arange(len(keys[0]))
    if not len(order):
        return order
    low = len(order).bit_length()
    packed, used = places.copy(), low
    for key in reversed(keys):
        bits = (int(key.max()) - (least := int(key.min()))).bit_length()
        rest = key.astype(np.int64, copy=False) - least if bits else key
        while bits:
            if used == 63:
                order, packed, used = order[np.sort(packed) & (2**low - 1)], places.copy(), low
            step = min(bits, 63 - used)
            packed |= ((rest if order is places else rest[order]) & (2**step - 1)) << used
            used, bits, rest = used + step, bits - step, rest >> step
    return np.asarray(order[np.sort(packed) & (2**low - 1)])


def _listed(search: Callable[[int, Ints], tuple[int, int]], items: int, most_each: int) -> tuple[Ints, Ints]:
    """Collect the pairs of a kernel that stops whenever its array is full."""
    parts, done = [np.empty((0, 2), np.int64)], 0
    while done < items:
        pairs = np.empty((2 * items + 16 * most_each + 1, 2), np.int64)
        done, size = search(done, pairs)
        parts.append(pairs[:size])
    lefts, rights = np.concatenate(parts).T
    return lefts, rights


def _ints(column: pl.Series) -> Ints:
    return column.to_numpy().astype(np.int64)


def _days(items: pl.DataFrame) -> Ints:
    return _ints(items["date"].cast(pl.Int64))


def _band(items: pl.DataFrame, ratio: RatioOfEach) -> tuple[Ints, Ints]:
    amounts = _ints(items["amount"])
    if np.ndim(ratio[0]) == 0 and ratio == EXACT:
        return amounts, amounts
    low, high = (np.minimum(amounts * bound, 4e18) for bound in ratio)
    return np.rint(low).astype(np.int64), np.rint(high).astype(np.int64)


def _keys(left: pl.DataFrame, right: pl.DataFrame, on: Sequence[str]) -> tuple[Ints, Ints]:
    """Number the values of the columns that must agree. Nulls get a number that the other side lacks."""
    if not on:
        return np.zeros(len(left), np.int64), np.zeros(len(right), np.int64)
    keys = np.zeros(len(left) + len(right), np.int64)
    blank = np.zeros(len(keys), np.bool_)
    for name in on:
        column = pl.concat([left[name], right[name]])
        if column.null_count():
            blank |= column.is_null().to_numpy()
        codes = _codes(column)
        if int(keys.max(initial=0)) >= 2**30:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * (int(codes.max(initial=0)) + 1) + codes
    cut = len(left)
    return np.where(blank[:cut], -1, keys[:cut]), np.where(blank[cut:], -2, keys[cut:])


def _codes(column: pl.Series) -> Ints:
    """Number a column's values, in their order unless they are categories. A null's number means nothing."""
    if (dtype := column.dtype) == pl.String:
        # Ranking text is slow, and most of it repeats.
        column = column.cast(pl.Enum(column.unique().drop_nulls().sort()))
    elif dtype.is_signed_integer() or dtype in (pl.Date, pl.Boolean):
        values = _ints(column.cast(pl.Int64).fill_null(0) if column.null_count() else column)
        values -= values.min(initial=0)
        return values if values.max(initial=0) < 2**32 else np.unique(values, return_inverse=True)[1]
    if not column.dtype.is_unsigned_integer():
        column = column.to_physical()
    if not column.dtype.is_unsigned_integer():
        column = column.rank("dense")
    return _ints(column.fill_null(0) if column.null_count() else column)


def _pairs(left: pl.DataFrame, right: pl.DataFrame, lefts: Ints, rights: Ints) -> pl.DataFrame:
    if not len(lefts):
        return _NO_PAIRS.clone()
    return pl.DataFrame(
        [
            pl.Series("left", lefts.astype(np.uint32)),
            pl.Series("right", rights.astype(np.uint32)),
            pl.Series("lag", _days(right)[rights] - _days(left)[lefts]),
            pl.Series("ratio", right["amount"].to_numpy()[rights] / left["amount"].to_numpy()[lefts]),
        ]
    )
