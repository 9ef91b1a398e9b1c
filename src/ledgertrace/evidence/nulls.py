"""How often the client's own book would give a match by chance: one null for amounts, and one for dates."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.money import CENT
from ledgertrace.matching.matcher import (
    ANY_AMOUNT,
    ANY_DAY,
    SAME_AMOUNT,
    Days,
    RatioOfEach,
    count,
    count_amounts,
)
from ledgertrace.models.arrays import Floats

# Amounts within this factor of one another show how dense the book is at that size.
_NEIGHBOURHOOD = 1.5
# The steps that people round to, from a cent to 100,000.
_STEPS = CENT * np.array([1, 100, 500, 1_000, 5_000, 10_000, 50_000, 100_000, 500_000, 10**6, 10**7])
# The shifts that keep a date's weekday, or its place in the month or quarter.
_CALENDARS = (("D", (7, 14, 21, 28)), ("D", (14, 28, 42, 56)), ("M", (1, 2, 3)), ("M", (3, 6)))


def amount_chance(
    items: pl.DataFrame,
    among: pl.DataFrame,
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
    amounts = items["amount"].to_numpy()
    if not len(amounts):
        return np.empty(0)
    bands: list[RatioOfEach] = [(1 - tolerance, 1 + tolerance), (1 / _NEIGHBOURHOOD, _NEIGHBOURHOOD)]
    counts = count_amounts(items, among, [*bands, ANY_AMOUNT], on=on)
    same, near, others = (np.maximum(found - own, 0) for found in counts)
    density = (near + 1) / (others + 1) / (amounts * 2 * np.log(_NEIGHBOURHOOD))
    width = np.maximum(2 * tolerance * amounts, _rounding(items, among, on))
    return np.asarray(np.minimum(np.maximum(same / (others + 1), density * width), 1.0))


def _rounding(items: pl.DataFrame, among: pl.DataFrame, on: Sequence[str]) -> Floats:
    """Give the step to which each amount is rounded, times the share of amounts at least as round."""

    def steps(frame: pl.DataFrame) -> NDArray[np.int64]:
        amounts = frame["amount"].to_numpy()
        level = np.zeros(len(amounts), np.int64)
        for step in _STEPS[1:]:
            level += amounts % step == 0
        return level

    level = steps(items)
    # Levels stand in for amounts, so that the matcher counts each group's amounts at least as round.
    items, among = items.with_columns(amount=2**level), among.with_columns(amount=2 ** steps(among))
    as_round, in_all = count_amounts(items, among, [(1.0, ANY_AMOUNT[1]), ANY_AMOUNT], on=on)
    rounding: Floats = np.maximum(_STEPS[level] * (as_round + 1) / (in_all + 1), CENT)
    return rounding


def expected_nearby(
    items: pl.DataFrame,
    among: pl.DataFrame,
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
    if not items.height or not among.height:
        return np.zeros(len(items))
    items, among = (frame.select("date", SAME_AMOUNT, *on) for frame in (items, among))
    real, others = (frame["date"].to_physical().to_numpy() for frame in (items, among))
    first, last = min(real.min(), others.min()), max(real.max(), others.max())
    length = days[1] - days[0] + 1
    shifts = sorted({(unit, sign * n) for unit, steps in _CALENDARS for n in steps for sign in (1, -1)})
    day = np.array([real + n if unit == "D" else _months_later(real, n) for unit, n in shifts], np.int32)
    moved = items[np.tile(np.arange(len(items)), len(shifts))].with_columns(
        date=pl.Series(day.ravel()).cast(pl.Date)
    )
    counts = count(moved, among, days=days, on=on).reshape(day.shape)
    # A moved window must lie in the book, and clear of the real one, to be a fair trial.
    fair = (day >= first) & (day <= last) & (np.abs(day - real) >= length)
    group = np.arange(len(items)) if groups is None else groups
    expected: Floats = count(items, among, days=ANY_DAY, on=on) * min(length / (last - first + 1), 1.0)
    for unit, steps in _CALENDARS:
        rows = [shifts.index((unit, sign * n)) for n in steps for sign in (1, -1)]
        seen, trials = (np.bincount(group, values[rows].sum(0))[group] for values in (counts * fair, fair))
        expected = np.maximum(expected, seen / np.maximum(trials, 1))
    return expected


def _months_later(days: NDArray[np.int32], months: int) -> NDArray[np.int64]:
    """Move day numbers by whole months. A day that the new month lacks becomes its last."""
    month = days.astype("M8[D]").astype("M8[M]")
    old, new, after = ((month + n).astype("M8[D]").astype(np.int64) for n in (0, months, months + 1))
    return np.asarray(np.minimum(new + days - old, after - 1))


def usual_rate(items: pl.DataFrame, among: pl.DataFrame, event: str, *, on: str) -> Floats:
    """Give how often the Boolean column `event` holds in `among`, for each item's party or the like.

    It is the book's rate or, if that is higher, the rate of the rows that agree with the item in `on`.
    Both count one more event than was seen, so that a rate is never zero.
    """
    overall = (float(among[event].sum()) + 1) / (len(among) + 1)
    own = among.group_by(on).agg(rate=(pl.sum(event) + overall) / (pl.len() + 1))
    rates = items.select(on).join(own, on=on, how="left", maintain_order="left")["rate"]
    return np.asarray(np.maximum(rates.fill_null(overall).to_numpy(), overall))


def beyond_the_largest(amounts: NDArray[np.int64], among: pl.DataFrame, top: int = 20) -> Floats:
    """Give the share, at most 1, of `amount_chance` that is left once the book's upper tail is allowed for.

    That function grants every size one neighbour. Far above the largest amounts, the predictive density of
    a Pareto tail fitted to the `top` few grants less.

    >>> among = pl.DataFrame({"amount": range(100, 200)})
    >>> beyond_the_largest(np.array([150, 2000]), among).round(3).tolist()
    [1.0, 0.0]
    """
    logs = np.log(np.sort(among["amount"].top_k(top + 1).to_numpy()))
    if len(logs) <= top or not (spread := float(np.sum(logs - logs[0]))):
        return np.ones(len(amounts))
    excess = np.maximum(np.log(amounts) - logs[0], 0)
    neighbours = top * top / spread * (1 + excess / spread) ** -(top + 1) * 2 * np.log(_NEIGHBOURHOOD)
    return np.asarray(np.minimum(neighbours, 1.0))
