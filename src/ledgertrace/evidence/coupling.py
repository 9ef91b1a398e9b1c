"""Coupled streams: does one daily total predict another, some working days later?

Each day of the first stream scores the second stream's total on the day in question, and on other days like
it. The day's odds are how much better the real total scores than those others do. So the test needs no model
of either stream, and neither a weekly or monthly rhythm nor a trend earns anything. Hidden regimes over the
days then find when the coupling held.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ledgertrace.evidence.spells import SHARES, find_spells
from ledgertrace.matching.matcher import Items, column
from ledgertrace.models.arrays import Floats, Ints

# Scores the second stream at some positions, with a row for each day that is tried.
Score = Callable[[Ints], Floats]

_WEEK = 5
# The days that stand in for the real one: those on either side, and the same weekday in nearby weeks
# or fortnights.
_NEARBY = np.arange(-6, 7)
_CALENDARS = [_NEARBY, _WEEK * _NEARBY, 2 * _WEEK * _NEARBY[2:-2]]
_FORTNIGHT = np.arange(-10, 11)
_MONTHS = np.array([-3, -2, -1, 1, 2, 3])
# Totals may agree all but exactly, or nearly, as a log ratio. Amid other business, only their ranks do.
_CLOSENESS = (0.03, 0.25)
_CORRELATION = 0.7
_EXCESS = 0.5  # by how much a total exceeds one that it holds, as a log ratio
_WIDEST_GAP = {"amount": 0.4, "held": math.log(10), "rank": math.log(10)}  # for a day to be listed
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
        days = dates[np.is_busday(dates)].astype(np.int64)
        self.days: Ints = days[: np.searchsorted(days, last) + 1]
        self._first = first

    def position(self, days: ArrayLike | pl.Series) -> Ints:
        """Give each date's place among the working days, or -1 if it is outside them."""
        numbers = np.asarray(days.to_physical() if isinstance(days, pl.Series) else days)
        at = np.searchsorted(self.days, numbers)
        return np.where((numbers < self._first) | (at == len(self.days)), -1, at)

    def totals(self, items: Items) -> Floats:
        """Add up the `amount` of some items by their `date`."""
        amounts = column(items, "amount").astype(np.float64)
        return np.bincount(self.position(column(items, "date")) + 1, amounts, len(self.days) + 1)[1:].astype(
            float
        )

    @cached_property
    def other_months(self) -> Ints:
        """For each day, the positions of the same date in the months on either side."""
        dates = self.days.astype("M8[D]")[:, None]
        month = dates.astype("M8[M]")
        return self.position(((month + _MONTHS).astype("M8[D]") + (dates - month)).astype(np.int64))

    def surprises(self, totals: Floats) -> Floats:
        """Give the normal scores of some totals, less their trend and their rhythms."""
        ranks = pl.Series(totals).rank().to_numpy()
        scores = ndtri(ranks / (len(ranks) + 1))
        reach = _FORTNIGHT[-1]
        around = sliding_window_view(np.pad(scores, reach, mode="reflect"), len(_FORTNIGHT))
        scores = scores - np.sort(around)[:, reach]
        scores = scores - self._rhythms @ (self._rhythms.T @ scores)
        # What is left of a stream that its rhythm explains is not blown up into surprises.
        return np.asarray(scores / max(scores.std(), 0.7))

    @cached_property
    def _rhythms(self) -> Floats:
        """An orthonormal basis for the effects of each day in a fortnight, each date, and the month's end."""
        dates = np.arange(self._first, self.days[-1] + 1).astype("M8[D]")
        marks = np.zeros((len(self.days), 31))
        marks[self.position(dates.astype(np.int64)), (dates - dates.astype("M8[M]")).astype(np.int64)] = 1
        month = self.days.astype("M8[D]").astype("M8[M]")
        left = np.searchsorted(month, month, side="right") - np.arange(len(month))
        effects = np.column_stack([marks, left[:, None] == [1, 2], self.days[:, None] % 14 == np.arange(14)])
        sizes, axes = np.linalg.eigh(effects.T @ effects)
        return np.asarray(effects @ axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6]))


class _Scoring(NamedTuple):
    """One way to score the second stream: by amounts that agree, that hold the first's, or by rank."""

    basis: Literal["amount", "held", "rank"]
    score: Score


class _ScoredDelays(NamedTuple):
    """A scoring at its most promising delays. The arrays have a row a day and a column a delay."""

    scoring: _Scoring
    promise: float
    delays: Ints
    real: Floats
    usual: Floats


def couple(
    first: Floats,
    second: Floats,
    calendar: WorkingDays,
    lags: range,
    *,
    ranks: bool = False,
    held: bool = False,
) -> Coupling:
    """Test whether the second stream repeats the totals of the first, after one of some delays.

    The streams are totals for the days of `calendar`. To test for a steady share, scale one of them first.
    With `ranks`, it is also enough that a high day foretells a high day, whatever the amounts.
    With `held`, it is also enough that the second total could hold the first, as a deposit holds a cheque.

    >>> calendar = WorkingDays(0, 200)
    >>> takings = np.random.default_rng(0).lognormal(8, 1, len(calendar.days))
    >>> found = couple(takings, np.roll(takings, 2), calendar, range(5))
    >>> bool(found.weight > 50), set(found.lags.tolist())
    (True, {2})
    """
    days, delays = np.flatnonzero(first > 0), np.array(lags)
    if not len(days) or not (second > 0).any():
        return Coupling(0.0, days[:0], days[:0])
    # The last place stands for any day outside the stream.
    logs, sizes = np.log(np.append(np.maximum(second, 1e-9), 1e-9)), np.log(first[days])[:, None]

    def log_ratios(at: Ints) -> Floats:
        return np.asarray(logs[at] - sizes)

    scorings = [_Scoring("amount", partial(_closeness, log_ratios, width)) for width in _CLOSENESS]
    if held:
        scorings.append(_Scoring("held", partial(_holding, log_ratios)))
    if ranks:
        before, after = calendar.surprises(first)[days, None], np.append(calendar.surprises(second), 0)
        scorings.append(_Scoring("rank", partial(_copula, before, after)))
    trials = [_try(scoring, days, delays, len(second)) for scoring in scorings]
    best = max(trials, key=lambda trial: trial.promise)
    search = math.log(len(trials) * len(_spans(delays)))
    if best.promise < search:
        return Coupling(-search, days[:0], days[:0])
    basis = best.scoring.basis
    usual = best.usual if basis == "rank" else np.maximum(best.usual, _monthly_habit(best, days, calendar))
    spells = find_spells((best.real / usual).mean(1))
    # Within the spells, a day was followed at the delay whose total comes closest, if that is close enough.
    later = days[:, None] + best.delays
    gaps = log_ratios(np.where((later >= 0) & (later < len(second)), later, -1))
    gaps = np.where(gaps < 0, np.inf, gaps) if basis == "held" else np.abs(gaps)
    followed = spells.active & (gaps.min(1) < _WIDEST_GAP[basis])
    return Coupling(float(spells.weights[0]) - search, days[followed], best.delays[gaps.argmin(1)][followed])


def _closeness(log_ratios: Score, width: float, at: Ints) -> Floats:
    return np.asarray(1 / np.square(1 + np.square(log_ratios(at) / width)) + _FAR)


def _holding(log_ratios: Score, at: Ints) -> Floats:
    excess = log_ratios(at)
    return np.asarray((excess >= 0) / np.square(1 + np.square(excess / _EXCESS)) + _FAR)


def _copula(before: Floats, after: Floats, at: Ints) -> Floats:
    """Give the density of a Gaussian copula, but for a factor that is the same for all of a day's trials."""
    slope = _CORRELATION / (1 - _CORRELATION**2)
    return np.asarray(np.exp(slope * after[at] * (before - _CORRELATION * after[at] / 2)))


def likeliest_pairs(firsts: list[Floats], seconds: list[Floats], calendar: WorkingDays, lags: range) -> Ints:
    """Order all pairs of positions in two lists of streams, so that `couple` need try only the first few.

    A pair ranks by its best run of days on which a surprise in one foretold a surprise in the other.
    """
    if not firsts or not seconds:
        return np.empty((0, 2), np.int64)
    before, after = (np.clip([calendar.surprises(s) for s in part], -2, 2) for part in (firsts, seconds))
    before = before * (np.array(firsts) > 0)
    best = np.zeros((len(firsts), len(seconds)))
    for lag in lags:
        products = before[:, None] * np.roll(after, -lag, axis=1)
        best = np.maximum(best, _best_run(np.moveaxis(products - products**2 / 4 - 0.02, 2, 0)))
    return np.column_stack(np.unravel_index(np.argsort(-best.round(9), axis=None, kind="stable"), best.shape))


def _best_run(gains: Floats) -> Floats:
    """Give the largest sum of consecutive rows."""
    so_far = np.cumsum(gains, axis=0)
    return np.asarray((so_far - np.minimum(np.minimum.accumulate(so_far), 0)).max(0))


def _spans(delays: Ints) -> list[slice]:
    return [slice(at, at + n) for n in range(1, _LAG_SPREAD + 1) for at in range(len(delays) - n + 1)]


def _try(scoring: _Scoring, days: Ints, delays: Ints, length: int) -> _ScoredDelays:
    """Score every delay against the calendar that does best, and pick the delays for the hidden regimes."""
    calendars = [_FORTNIGHT] if scoring.basis == "rank" else _CALENDARS
    offsets = np.unique(np.concatenate(calendars) + delays[:, None])
    reach = days[:, None] + offsets
    inside = (reach >= 0) & (reach < length)
    scores = scoring.score(np.where(inside, reach, -1))
    real = scores[:, np.searchsorted(offsets, delays)]
    # The real day is always among those that it is compared with, so the odds average 1.
    likes = [((offsets[:, None] - delays)[..., None] == shifts).any(2).astype(float) for shifts in calendars]
    usual = np.maximum.reduce([(scores * inside) @ like / np.maximum(inside @ like, 1) for like in likes])
    usual = np.where(inside[:, np.searchsorted(offsets, delays)], usual, real)
    spans = _spans(delays)
    averages = np.zeros((len(delays), len(spans)))
    for at, span in enumerate(spans):
        averages[span, at] = 1 / (span.stop - span.start)
    odds = real / usual @ averages
    promise = _best_run(np.log1p(SHARES[3::2, None] * (odds[:, None] - 1))).max(0)
    span = spans[int(promise.argmax())]
    return _ScoredDelays(scoring, float(promise.max()), delays[span], real[:, span], usual[:, span])


def _monthly_habit(trial: _ScoredDelays, days: Ints, calendar: WorkingDays) -> Floats:
    """Give the score that most other months reach. A habit moves by a day or so with the weekends."""
    last, habits = len(calendar.days) - 1, []
    for delay in trial.delays:
        months = calendar.other_months[np.clip(days + delay, 0, last)]
        scores = np.maximum.reduce(
            [trial.scoring.score(np.clip(months + slip, 0, last)) for slip in (-1, 0, 1)]
        )
        falling = -np.sort(np.where(months >= 0, -scores, 0), axis=1)
        habits.append(falling[np.arange(len(months)), (months >= 0).sum(1) // 2])
    return np.column_stack(habits)
