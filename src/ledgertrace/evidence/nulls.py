"""How often the client's own book would give a match by chance: one null for amounts, and one for dates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ledgertrace.books.money import CENT
from ledgertrace.matching.matcher import (
    ANY_AMOUNT,
    Days,
    Items,
    band,
    column,
    count_between,
    shared_keys,
)
from ledgertrace.models.arrays import Floats, Ints

# Amounts within this factor of one another show how dense the book is at that size.
NEIGHBOURHOOD = 1.5
# The steps that people round to, from a cent to 100,000.
_STEPS = CENT * np.array([1, 100, 500, 1_000, 5_000, 10_000, 50_000, 100_000, 500_000, 10**6, 10**7])
# The shifts that keep a date's weekday, or its place in the month or quarter.
_DAY_SHIFTS = np.outer([7, 14, 21, 28, 42, 56], [1, -1]).reshape(-1, 1)
_MONTH_SHIFTS = np.outer([1, 2, 3, 6], [1, -1]).reshape(-1, 1)
# Which of those shifts make up each calendar: weeks, fortnights, months and quarters.
_CALENDARS = np.array(
    [
        np.r_[np.isin(np.abs(_DAY_SHIFTS[:, 0]), days), np.isin(np.abs(_MONTH_SHIFTS[:, 0]), months)]
        for days, months in (((7, 14, 21, 28), ()), ((14, 28, 42, 56), ()), ((), (1, 2, 3)), ((), (3, 6)))
    ]
)


def amount_chance(
    items: Items,
    among: Items,
    *,
    tolerance: float | Floats = 0.0,
    on: Sequence[str] = (),
    own: int | NDArray[np.int64] = 1,
) -> Floats:
    """Give the chance that a movement like those in `among` has each item's amount, within a tolerance.

    It is the larger of two estimates. One is how often the amount recurs, which is high on a price list.
    The other is the density of amounts of that size, times the width of the band or, if that is more, the
    step to which such amounts are rounded. Each item may have a tolerance of its own.

    `on` narrows `among` to the movements that agree with the item, such as the same party's. `own` is how
    many of those with the amount are the match itself, and so no sign that it is common.
    """
    amounts = column(items, "amount")
    if not len(amounts):
        return np.empty(0)
    keys, book = shared_keys(items, among, on), column(among, "amount")
    ratios = (1 - tolerance, 1 + tolerance), (1 / NEIGHBOURHOOD, NEIGHBOURHOOD), ANY_AMOUNT
    low, high = np.array([band(amounts, ratio) for ratio in ratios]).swapaxes(0, 1)
    counts = count_between(*keys, book, low, high)
    same, near, others = np.maximum(counts - own, 0)
    density = (near + 1) / (others + 1) / (amounts * 2 * np.log(NEIGHBOURHOOD))
    # The step to which an amount is rounded counts by the share of amounts that are at least as round.
    level = _roundness(amounts)
    as_round = count_between(*keys, _roundness(book), level, np.full(len(level), len(_STEPS)))
    rounding = np.maximum(_STEPS[level] * (as_round + 1) / (counts[2] + 1), CENT)
    width = np.maximum(2 * tolerance * amounts, rounding)
    return np.asarray(np.minimum(np.maximum(same / (others + 1), density * width), 1.0))


def _roundness(amounts: Ints) -> Ints:
    """Give the position in `_STEPS` of the largest step that each amount is a multiple of."""
    level = np.zeros(len(amounts), np.int64)
    whole = np.flatnonzero(amounts // _STEPS[1] * _STEPS[1] == amounts)
    level[whole] = (amounts[whole] % _STEPS[1:, None] == 0).sum(0)
    return level


def expected_nearby(
    items: Items,
    among: Items,
    *,
    days: Days,
    on: Sequence[str] = (),
    groups: NDArray[np.int64] | None = None,
) -> Floats:
    """Give how many movements of `among` would fall, by chance, in each item's window of days.

    The window is moved by whole weeks, fortnights, months and quarters, and the busiest of those calendars
    is taken, or the average rate if that is higher. So a payment run or a month-end habit earns nothing.
    Times `amount_chance`, this bounds the chance of a match.

    Items with the same number in `groups` share one figure, which is steadier than each item's own.
    """
    real, others = column(items, "date"), column(among, "date")
    if not len(real) or not len(others):
        return np.zeros(len(real))
    first, last = min(real.min(), others.min()), max(real.max(), others.max())
    length = days[1] - days[0] + 1
    distinct, where = np.unique(real, return_inverse=True)
    day = np.concatenate([distinct + _DAY_SHIFTS, _months_later(distinct, _MONTH_SHIFTS)]).T[where]
    # The last window is the whole book. Each item's are side by side, as they are looked up close together.
    low, high = (
        np.c_[day + lag, np.full(len(real), end)] for lag, end in zip(days, (first, last), strict=True)
    )
    keys, other_keys = shared_keys(items, among, on)
    counts = count_between(keys[:, None], other_keys, others, low, high)
    # A moved window must lie in the book, and clear of the real one, to be a fair trial.
    fair = (day >= first) & (day <= last) & (np.abs(day - real[:, None]) >= length)
    seen, trials = (_CALENDARS @ values.T.astype(float) for values in (counts[:, :-1] * fair, fair))
    if groups is not None:
        seen, trials = (
            np.array([np.bincount(groups, row)[groups] for row in each]) for each in (seen, trials)
        )
    average = counts[:, -1] * min(length / (last - first + 1), 1.0)
    return np.asarray(np.maximum(average, (seen / np.maximum(trials, 1)).max(0)))


def _months_later(days: Ints, months: Ints) -> Ints:
    """Move day numbers by whole months. A day that the new month lacks becomes its last."""
    month = days.astype("M8[D]").astype("M8[M]")
    old, new, after = ((month + n).astype("M8[D]").astype(np.int64) for n in (0, months, months + 1))
    return np.asarray(np.minimum(new + days - old, after - 1))


def beyond_the_largest(amounts: NDArray[np.int64], among: Items, top: int = 20) -> Floats:
    """Give the share, at most 1, of `amount_chance` that is left once the book's upper tail is allowed for.

    That function grants every size one neighbour. Far above the largest amounts, the predictive density of
    a Pareto tail fitted to the `top` few grants less.

    >>> among = {"amount": np.arange(100, 200)}
    >>> beyond_the_largest(np.array([150, 2000]), among).round(3).tolist()
    [1.0, 0.0]
    """
    logs = np.log(np.sort(column(among, "amount"))[-top - 1 :])
    if len(logs) <= top or not (spread := float(np.sum(logs - logs[0]))):
        return np.ones(len(amounts))
    excess = np.maximum(np.log(amounts) - logs[0], 0)
    neighbours = top * top / spread * (1 + excess / spread) ** -(top + 1) * 2 * np.log(NEIGHBOURHOOD)
    return np.asarray(np.minimum(neighbours, 1.0))
