"""A hidden Markov model of the clerk's backlog: how many days of the victims' receipts wait to be posted.

The backlog ages by a day unless money comes in. The clerk then settles its oldest invoices, whoever
they belong to. So the victims share one delay, and are settled in lumps, in the order in which they paid.
"""

from dataclasses import dataclass

import numpy as np

from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.lapping.habits import PayingHabits
from ledgertrace.schemes.lapping.priors import PRIORS

# The days of backlog in each regime: before the scheme, while stealing, while lapping, and after the scheme.
_AGE = np.r_[np.arange(PRIORS.days_to_cover + 1), np.arange(PRIORS.longest_backlog + 1), 0]
_STEALING, _LAPPING = np.split(np.arange(1, len(_AGE) - 1), [PRIORS.days_to_cover])


@dataclass(frozen=True)
class Backlog:
    """The log likelihood that some customers wait in one backlog, and what each adds or would add."""

    weight: float
    gains: Floats
    ages: Floats  # for each receipt, the days of backlog that were left on its day


def weigh_backlog(habits: PayingHabits, members: Ints, volume: Floats) -> Backlog:
    """Follow the backlog of `members` through the days."""
    first = max(habits.day.min() - PRIORS.days_to_cover, 0)
    step, own = habits.day - first, np.isin(habits.member, members)
    pace = PRIORS.receipts_a_settlement * own.sum() / (np.ptp(np.quantile(step[own], [0.05, 0.95])) + 1)
    cash = -np.expm1(-pace * volume[first : habits.day.max() + 1])
    idle, clearing = _transitions(float(cash.mean()), len(cash))
    moves = cash[:, None, None] * (clearing - idle)
    moves += idle

    # A receipt is settled as the backlog's old end passes its true day. The end may stop within a day.
    older = habits.paid[:, ::-1].cumsum(axis=1)[:, ::-1]
    honest, half = PRIORS.share_left_alone, (_AGE > 0) / 2
    reached, passed = (
        (1 - honest) * (older[:, age] - half * habits.paid[:, age]) for age in (_AGE, _AGE + 1)
    )

    def emission(receipt: np.intp) -> Floats:
        seen: Floats = honest + np.maximum(reached[receipt] - passed[receipt, :, None], 0)
        return seen

    scaled = 0.0
    for receipt in np.flatnonzero(own):
        # Each emission is scaled down, so that a busy day's product stays within a float.
        moves[step[receipt]] *= emission(receipt) / (scale := np.sqrt(1 + older[receipt, 0]))
        scaled += np.log(scale)
    weight, chances = regimes.through_moves(moves, np.eye(len(_AGE))[0])
    before, after = chances.sum(axis=2)[step], chances.sum(axis=1)[step]
    gains = honest + np.maximum((after * reached - before * passed).sum(axis=1), 0)
    # A member's receipt is judged by the backlog as the other receipts show it.
    gains[own] = [1 / (chances[step[receipt]] / emission(receipt)).sum() for receipt in np.flatnonzero(own)]
    by_member = np.bincount(habits.member, np.log(gains)).astype(np.float64)
    return Backlog(weight + scaled, by_member, after @ _AGE)


def _transitions(cash: float, days: int) -> tuple[Floats, Floats]:
    """Give a day's transitions without money and with it. On average, money clears what has built up."""
    idle, ends, covers = np.zeros((len(_AGE), len(_AGE))), 1 / days, 2 / PRIORS.days_to_cover
    idle[0, :2] = 1 - ends, ends
    idle[_STEALING[:-1], _STEALING[1:]] = 1 - covers
    idle[_STEALING, _LAPPING[_AGE[_STEALING] + 1]] = covers
    idle[_LAPPING, -1], idle[-1, -1] = ends, 1
    clearing = idle.copy()
    idle[_LAPPING[:-1], _LAPPING[1:]] = 1 - ends
    cleared = np.tril((1 - cash) ** np.abs(_LAPPING[:, None] - _LAPPING))
    clearing[np.ix_(_LAPPING, _LAPPING)] = (1 - ends) * cleared / cleared.sum(axis=1, keepdims=True)
    return idle, clearing
