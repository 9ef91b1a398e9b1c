"""How long each customer takes to settle, and when some of them slowed down together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.lapping.priors import PRIORS

# A receipt may have been paid any of these numbers of days before it was settled.
DELAYS = np.arange(PRIORS.longest_backlog + 2)
# The book's time is cut into slices, of which the first few are left to show habits. A slowdown is a step
# that lasts for some of the rest, or a ramp up to the end.
_SLICES = 24
_TIME = np.arange(_SLICES)
_SHAPES = np.array(
    [(start <= _TIME) & (stop > _TIME) for start in _TIME[3:] for stop in range(start + 2, _SLICES + 1)]
    + [np.maximum(_TIME - start + 1, 0) for start in _TIME[3:-2]]
)
# Days to pay follow Student's t, since anyone is far out now and then.
_FREEDOM = 8
# The days by which an honest customer may have slowed, and the cycles in which it may run its payments.
_LEVELS, _CYCLES = DELAYS[::4], (7, 14, 28)


def likeliest_span(receipts: pl.DataFrame, prior: Floats) -> tuple[float, pl.Series, Floats]:
    """Screen for a slowdown: give its log odds, the receipts due in it, and each customer's log odds.

    `prior` holds each `member`'s log odds of being a victim.
    """
    member, late = receipts["member"].to_numpy(), receipts["late"].to_numpy()
    time = receipts["expected"].rank("min").to_numpy().astype(np.int64) * _SLICES // (len(receipts) + 1)
    counts, sums = (
        np.bincount(member * _SLICES + time, each, len(prior) * _SLICES).reshape(-1, _SLICES)
        for each in (None, late)
    )
    shapes, sizes = np.vstack([_TIME, _SHAPES]).T * 1.0, counts.sum(axis=1, keepdims=True)
    variance = counts @ shapes**2 - (counts @ shapes) ** 2 / sizes + 0.01
    explained = np.maximum(sums @ shapes, 0) ** 2 / variance / np.bincount(member, late**2 + 1)[:, None]
    fits = _log_factor(explained, sizes)
    odds = fits[:, 1:] - np.logaddexp(0, fits[:, :1] + np.log(PRIORS.share_slowing)) + prior[:, None]
    # One customer's own change of habit must not choose the span.
    promise = np.logaddexp(0, np.minimum(odds, np.log(len(_SHAPES)))).sum(axis=0)
    best = int(promise.argmax())
    # A scheme starts small, so the slice before may not be clean either.
    inside = pl.Series(_SHAPES[best, time] + _SHAPES[best, np.minimum(time + 1, _SLICES - 1)] > 0)
    return float(promise[best] - np.logaddexp(0, prior).sum()), inside, odds[:, best]


def _log_factor(explained: Floats, sizes: Floats | Ints) -> Floats:
    """Give the log Bayes factor of a regressor that explains a share of the variance (Zellner's prior)."""
    shrink = 1 / (1 + sizes)
    factor: Floats = (np.log(shrink) - (sizes - 1) * np.log1p(-np.minimum(explained, 1) * (1 - shrink))) / 2
    return factor


@dataclass(frozen=True)
class PayingHabits:
    """The receipts of a span, in the order expected, judged by their customers' habits outside it.

    All likelihoods are ratios against a customer who keeps its habit.
    """

    member: Ints
    day: Ints
    late: Floats  # days beyond the habit
    paid: Floats  # for each of `DELAYS`, the likelihood that the money came so many days earlier
    slowed: Floats  # for each of `_LEVELS`, the log likelihood if the customer now takes so much longer
    off_cycle: Floats  # each member's log likelihood if it is free to give up its payment runs

    @cached_property
    def apart(self) -> Floats:
        """Each customer's log likelihood if it may slow down by itself."""
        lengths = np.bincount(self.member, minlength=len(self.off_cycle))
        order = np.argsort(self.member, kind="stable")
        return self.off_cycle + _wandering(self.slowed[order], lengths, PRIORS.share_slowing)

    def together(self, members: Ints) -> float:
        """Give the log likelihood that some customers slowed down as one, each still paying when it chose."""
        seen = self.slowed[np.isin(self.member, members)]
        return float(self.off_cycle[members].sum() + _wandering(seen, np.array([len(seen)]), 1.0)[0])


def _wandering(seen: Floats, lengths: Ints, share: float) -> Floats:
    """Sum over the paths of a hidden extra delay, which starts in some `share` of the sequences."""
    moves = (1 - np.eye(len(_LEVELS))) / np.maximum(np.abs(_LEVELS[:, None] - _LEVELS), 1)
    fits = []
    for changes in (1, 8):
        rate = np.r_[share, np.full(len(_LEVELS) - 1, changes)] / (lengths.mean() + changes)
        transitions = np.diag(1 - rate) + rate[:, None] * moves / moves.sum(axis=1, keepdims=True)
        fits.append(regimes.forward(seen, transitions[0], transitions, lengths))
    return log_mean(np.array(fits), axis=0)


def _beyond_habit(receipts: pl.DataFrame, suspects: Ints) -> Floats:
    """Give each receipt's days beyond its customer's habit outside the span, which may be a steady drift."""
    member, inside = receipts["member"].to_numpy(), receipts["inside"].to_numpy()

    def centred(values: Floats, by: Mask) -> Floats:
        return np.asarray(values - (np.bincount(member, values * by) / np.bincount(member, by))[member])

    late, time = (centred(receipts[name].to_numpy(), ~inside) for name in ("late", "expected"))
    # The drift is fitted to the whole book, less the delay that the suspects share within the span.
    theirs = pl.col("late").filter(pl.col("member").is_in(suspects))
    median = theirs.median().over("fortnight").fill_null(0).clip(0)
    shared = receipts.with_columns(late=late).select(median).to_series().to_numpy()
    own, day = (centred(each, np.ones_like(inside)) for each in (late - shared * inside, time))
    rise = np.maximum(np.bincount(member, own * day), 0)
    slope = rise / (np.bincount(member, day**2) + 1)
    drifts = _log_factor(slope * rise / np.bincount(member, own**2 + 1), np.bincount(member))
    return np.asarray(late - (slope * expit(drifts + np.log(PRIORS.share_slowing)))[member] * time)


def paying_habits(receipts: pl.DataFrame, suspects: Ints, volume: Floats, customers: int) -> PayingHabits:
    """Learn habits from the receipts that are not `inside` the span. `volume` says how busy each day was."""
    member, day, inside = (receipts[name].to_numpy() for name in ("member", "day", "inside"))

    def total(values: Floats) -> Floats:
        return np.asarray(np.bincount(member, values * ~inside)[member], np.float64)

    size, late = total(np.ones(len(day))), _beyond_habit(receipts, suspects)
    # A short history is filled out with the others' scatter, and dates are exact only to a day.
    scale = (total(np.abs(late)) + 2 * np.abs(late[~inside]).mean()) / (size + 1) + 0.5

    def log_density(earlier: Ints) -> Floats:
        density: Floats = (
            -(_FREEDOM + 1) / 2 * np.log1p(((late[:, None] - earlier) / scale[:, None]) ** 2 / _FREEDOM)
        )
        return np.asarray((density - density[:, :1])[inside])

    days = np.maximum(day[:, None] - DELAYS, 0)
    calendar, best = volume[days], np.log(size * customers)
    for cycle in _CYCLES:
        counts = np.bincount(member * cycle + day % cycle, ~inside, (member.max() + 1) * cycle).reshape(
            -1, cycle
        )
        kept = (counts.max(axis=1)[member] / (size + 1))[:, None]
        on_run = days % cycle == counts.argmax(axis=1)[member, None]
        runs = (1 - kept) * volume[days] + kept * cycle * on_run
        gain = total(np.log(runs[:, 0] / volume[day])) - np.log(cycle)
        calendar, best = np.where((gain > best)[:, None], runs, calendar), np.maximum(gain, best)
    # About one customer in a book may honestly give up its runs.
    dropped = np.bincount(member, inside * np.log(volume[day] / calendar[:, 0])) - np.log(customers)
    # A run's invoices may leave the backlog on several days, which blurs the day on which it was paid.
    calendar[:, 1:] += PRIORS.share_in_pieces * (1 - calendar[:, 1:])
    paid = np.exp(log_density(DELAYS)) * (calendar / calendar[:, :1])[inside]
    return PayingHabits(
        member[inside], day[inside], late[inside], paid, log_density(_LEVELS), np.logaddexp(0, dropped)
    )
