"""How likely each receipt was anyway, given its payer's own amounts, volume and calendar."""

from typing import NamedTuple

import numpy as np

from ledgertrace.schemes.links import Events, Floats, Indices, grain, link
from ledgertrace.schemes.round_tripping.legs import Movements, Side
from ledgertrace.schemes.sequence.rhythm import keep_calendar

# Volume and amounts drift, so each receipt is judged by those nearest to it in time.
_NEIGHBOURS = 24

# Weeks, fortnights, months and quarters: the length of each in days, and how far a date may slip.
_PERIODS = np.array([7, 14, 28, 30.4, 91.3])
_SLIPS = np.array([0, 0, 0, 2, 2])
_SHIFTS = np.rint(np.outer(_PERIODS, [-2, -1, 1, 2])).astype(np.int64)
_CLEAR_EXCESS = 0.3
_SAME_AMOUNT = 0.01  # amounts this close may be one standing charge
_FEWEST_IN_PHASE = 6  # fewer dates often fall in phase by chance

_WIDTHS = np.array([0.002, 0.008, 0.025, 0.07, 0.2, 0.5])

SETTLEMENT_DAYS = 120


class Chance(NamedTuple):
    """The null model at some receipts: two smooth rates, and three chances that no precision can beat."""

    per_day: Floats
    per_log_amount: Floats
    of_date: Floats  # that a calendar puts a receipt on this date
    of_amount: Floats  # of this very amount, if it is round or recurs
    of_both: Floats  # that this very amount recurs on a calendar

    def from_anyone(self, amounts: Indices, receipts: Side) -> "Chance":
        """Judge the amounts as if nothing were known of their payer."""
        density = receipts.density(amounts)
        return self._replace(per_log_amount=density, of_amount=np.minimum(grain(amounts) * density, 1))


def neighbours(count: int, rows: Indices) -> Indices:
    """Give, for each of some rows, the rows around it, itself included."""
    size = min(_NEIGHBOURS + 1, count)
    return np.asarray(np.clip(rows - size // 2, 0, count - size)[:, None] + np.arange(size))


def chance_of(receipts: Movements, rows: Indices) -> Chance:
    """Estimate the null at some of a payer's receipts, from its other receipts."""
    near = neighbours(len(receipts.day), rows)
    others = near.shape[1] - 1
    per_day = others / (receipts.day[near[:, -1]] - receipts.day[near[:, 0]] + 1)
    amount = receipts.amount[rows]
    density = np.maximum(_density(amount, receipts.amount[near]), _trend_density(receipts.amount, rows, near))
    repeats = (np.count_nonzero(receipts.amount[near] == amount[:, None], axis=1) - 1) / others
    on_calendar = _recurrences(receipts.day, receipts.day)[near].mean(axis=1)
    return Chance(
        per_day=per_day,
        per_log_amount=density,
        of_date=_calendar_chance(on_calendar, per_day),
        of_amount=np.maximum(repeats, np.minimum(grain(amount) * density, 1)),
        of_both=_standing(receipts)[rows],
    )


def _density(amounts: Indices, peers: Indices) -> Floats:
    """Estimate the density of log amounts at each amount, from a row of peers that includes it.

    The highest estimate over several widths is taken, so a tight cluster is not mistaken for a rare one.
    """
    distance = np.abs(np.log(peers / amounts[:, None]))
    within = np.count_nonzero(distance[:, :, None] <= _WIDTHS, axis=1)
    # A narrow width counts neither the amount itself nor the one neighbour that luck often puts there.
    within[:, :-1] -= 2
    return np.asarray((within / (2 * _WIDTHS)).max(axis=1) / peers.shape[1])


def _trend_density(amounts: Indices, rows: Indices, near: Indices) -> Floats:
    """Give the density of an amount that follows from the one before, where the amounts move smoothly."""
    level = np.log(amounts)
    steps = np.abs(np.diff(level))
    usual = np.maximum(np.median(steps[near[:, :-1]], axis=1), _WIDTHS[0])
    own = np.minimum(steps[np.maximum(rows - 1, 0)], steps[np.minimum(rows, len(steps) - 1)])
    smooth = (usual < 0.4 * level[near].std(axis=1)) & (own < 4 * usual)
    return np.where(smooth, 0.5 / usual, 0.0)


def _calendar_chance(recurs: Floats, per_day: Floats) -> Floats:
    """Believe in a calendar where dates recur clearly more often than their volume would make them."""
    by_volume = -np.expm1(-per_day[:, None] * (2 * _SLIPS + 1))
    return np.asarray(np.where(recurs > by_volume + _CLEAR_EXCESS, recurs, 0).max(axis=1))


def _recurrences(stamps: Indices, days: Indices) -> Floats:
    """Shift each stamp by whole periods, and give the share of shifts that land on another, for each period.

    Shifts past either end of `days` are left out, as the book could not have shown them.
    """
    ordered, shifted, slips = np.sort(stamps), stamps[:, None, None] + _SHIFTS, _SLIPS[:, None]
    lands = np.searchsorted(ordered, shifted + slips, side="right") > np.searchsorted(
        ordered, shifted - slips
    )
    target = days[:, None, None] + _SHIFTS
    shown = (target >= days[0] - slips) & (target <= days[-1] + slips)
    return np.asarray(lands.sum(axis=2) / np.maximum(shown.sum(axis=2), 2))


def _standing(receipts: Movements) -> Floats:
    """Mark the receipts of a standing amount on a calendar, which the payer's other receipts may hide."""
    order = np.argsort(receipts.amount, kind="stable")
    size = receipts.amount[order]
    series = np.empty(len(order), dtype=np.int64)
    series[order] = np.cumsum(np.diff(size, prepend=size[0]) > _SAME_AMOUNT * size)
    # Setting the series far apart in time lets each recur only with itself.
    recurs, count = _recurrences(series * 10**8 + receipts.day, receipts.day), np.bincount(series)
    share = np.column_stack([np.bincount(series, period) / count for period in recurs.T])
    # A payer who is a few days early or late each month seldom lands on a shifted date, but keeps in phase.
    in_phase = keep_calendar(receipts.day[order], np.cumsum(count) - count) & (count >= _FEWEST_IN_PHASE)
    return np.maximum(_calendar_chance(share, count / (np.ptp(receipts.day) + 1)), in_phase)[series]


def settlement_days(ins: Movements, halves: Movements) -> Floats:
    """Count the days between each invoice and its receipt, by gross amount. Unsettled ones stand apart."""
    label = np.unique(np.concatenate([ins.gross, halves.gross]), return_inverse=True)[1]
    own, other = link(
        Events(label[: len(ins.day)], ins.day),
        Events(label[len(ins.day) :], halves.day),
        (-SETTLEMENT_DAYS, SETTLEMENT_DAYS),
        most=50,
    )
    days = np.full(len(ins.day), 2.0 * SETTLEMENT_DAYS)
    np.minimum.at(days, own, np.abs(halves.day[other] - ins.day[own]))
    return days
