"""Coupled streams: does one daily total predict another, some working days later?

Each day's total in the first stream is compared with the second stream's total on the day in question, and
on other days like it. The day's odds are how much closer the real total is than those others. So the test
needs no model of either stream, and neither a weekly or monthly rhythm nor a trend earns anything.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ledgertrace.evidence.spells import SHARES, find_spells

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_WEEK = 5
# The days that stand in for the real one: the same weekday in nearby weeks, and the days on either side.
_NEARBY = np.arange(-6, 7)
_MONTHS = np.array([-3, -2, -1, 1, 2, 3])
# How closely the totals may agree, as a log ratio: all but exactly, nearly, or amid other business.
_CLOSENESS = (0.03, 0.2, 0.6)
_LAG_SPREAD = 3  # a delay may vary over this many days
_FAR = 1e-4  # the closeness of totals that have nothing to do with each other


@dataclass(frozen=True)
class Coupling:
    """How one stream follows another.

    `weight` is a log e-value, which allows for the delays tried. `days` are the positions in the first
    stream that the second followed while the coupling lasted, each after its delay in `lags`.
    """

    weight: float
    days: Ints
    lags: Ints


class WorkingDays:
    """The Mondays to Fridays from one day number to another. A weekend counts with the Monday after it.

    >>> WorkingDays(0, 6).totals(pl.DataFrame({"date": [0, 2, 4], "amount": [1, 2, 3]})).tolist()
    [1.0, 0.0, 5.0, 0.0, 0.0]
    """

    def __init__(self, first: int, last: int) -> None:
        dates = np.arange(first, last + 3).astype("M8[D]")
        dates = dates[np.is_busday(dates)]
        self.days: Ints = dates[: np.searchsorted(dates.astype(np.int64), last) + 1].astype(np.int64)
        self._first = first
        dates = self.days.astype("M8[D]")[:, None]
        month = dates.astype("M8[M]")
        self.other_months = self.position(
            ((month + _MONTHS).astype("M8[D]") + (dates - month)).astype(np.int64)
        )

    def position(self, days: ArrayLike | pl.Series) -> Ints:
        """Give each date's place among the working days, or -1 if it is outside them."""
        numbers = np.asarray(days.to_physical() if isinstance(days, pl.Series) else days)
        at = np.searchsorted(self.days, numbers)
        return np.where((numbers < self._first) | (at == len(self.days)), -1, at)

    def totals(self, items: pl.DataFrame) -> Floats:
        """Add up the `amount` of some items by their `date`."""
        amounts = items["amount"].to_numpy().astype(np.float64)
        return np.bincount(self.position(items["date"]) + 1, amounts, len(self.days) + 1)[1:].astype(
            np.float64
        )


def couple(first: Floats, second: Floats, calendar: WorkingDays, lags: range) -> Coupling:
    """Test whether the second stream repeats the totals of the first, after one of some delays.

    The streams are totals for the days of `calendar`. To test for a steady share, scale one of them first.

    >>> calendar = WorkingDays(0, 200)
    >>> takings = np.random.default_rng(0).lognormal(8, 1, len(calendar.days))
    >>> found = couple(takings, np.roll(takings, 2), calendar, range(5))
    >>> bool(found.weight > 50), set(found.lags.tolist())
    (True, {2})
    """
    days = np.flatnonzero(first > 0)
    nothing = Coupling(0.0, days[:0], days[:0])
    if not len(days) or not (second > 0).any():
        return nothing
    size = np.log(first[days]).astype(np.float32)[:, None]
    # The last place stands for any day outside the stream.
    logs = np.log(np.append(np.maximum(second, 1e-9), 1e-9)).astype(np.float32)

    def closeness(positions: Ints, width: float) -> NDArray[np.float32]:
        gap = logs[np.where((positions < 0) | (positions >= len(second)), -1, positions)] - size
        return np.asarray(1 / np.square(1 + np.square(gap / width)) + _FAR)

    delays = np.array(lags)
    offsets = np.arange(delays[0] + _WEEK * _NEARBY[0], delays[-1] + _WEEK * _NEARBY[-1] + 1)
    reach = days[:, None] + offsets
    inside = ((reach >= 0) & (reach < len(second))).astype(np.float32)
    calendars = [np.isin(offsets[:, None] - delays, step * _NEARBY).astype(np.float32) for step in (1, _WEEK)]
    spans = [slice(at, at + n) for n in range(1, _LAG_SPREAD + 1) for at in range(len(delays) - n + 1)]
    averages = np.array([np.isin(delays, delays[span]) / len(delays[span]) for span in spans], np.float32).T

    # Only the most promising delay and closeness go on to the hidden regimes.
    trials = []
    for width in _CLOSENESS:
        near = closeness(reach, width)
        real = near[:, delays - offsets[0]]
        usual = np.maximum.reduce([near @ like / np.maximum(inside @ like, 1) for like in calendars])
        odds = real / usual @ averages
        promise = np.maximum.reduce([_best_run(np.log1p(share * (odds - 1))) for share in SHARES[3::2]])
        trials.append((float(promise.max()), width, spans[int(promise.argmax())], real, usual))
    promise, width, span, real, usual = max(trials, key=lambda trial: trial[0])
    search = math.log(len(spans) * len(_CLOSENESS))
    if promise < search + math.log(len(days)) / 2:
        return Coupling(-search, days[:0], days[:0])

    # A monthly habit moves by a day or so with the weekends, and shows in most other months.
    for lag in range(span.start, span.stop):
        months = calendar.other_months[np.clip(days + delays[lag], 0, len(second) - 1)]
        habit = np.maximum.reduce([closeness(months + slip, width) for slip in (-1, 0, 1)])
        known = (months >= 0).sum(1)
        middle = np.sort(np.where(months >= 0, -habit, 0), axis=1)[np.arange(len(days)), known // 2]
        usual[:, lag] = np.maximum(usual[:, lag], -middle)
    odds = (real / usual)[:, span]
    spells = find_spells(odds.mean(1))
    followed = spells.active & (real[:, span].max(1) > 0.1)
    best = delays[span][real[:, span].argmax(1)]
    return Coupling(float(spells.weights[0]) - search, days[followed], best[followed])


def _best_run(gains: NDArray[np.floating]) -> NDArray[np.floating]:
    """Give each column's largest sum over consecutive rows."""
    so_far = np.cumsum(gains, axis=0)
    return np.asarray((so_far - np.minimum(np.minimum.accumulate(so_far), 0)).max(0))
