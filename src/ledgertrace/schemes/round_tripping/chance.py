"""How likely each receipt was anyway, given its payer's own amounts, volume and calendar."""

from typing import NamedTuple

import numpy as np

from ledgertrace.schemes.links import Floats, Indices, crowding, grain
from ledgertrace.schemes.round_tripping.legs import Movements

# Volume and amounts drift, so each receipt is judged by those nearest to it in time.
_NEIGHBOURS = 24

# Weeks, fortnights, months and quarters: the length of each in days, and how far a date may slip.
_PERIODS = np.array([7, 14, 28, 30.4, 91.3])
_SLIPS = np.array([0, 0, 0, 2, 2])
_SHIFTS = np.rint(np.outer(_PERIODS, [-2, -1, 1, 2])).astype(np.int64)


class Chance(NamedTuple):
    """The null model at some receipts: two smooth rates, and three chances that no precision can beat."""

    per_day: Floats
    per_log_amount: Floats
    of_date: Floats  # that a calendar puts a receipt on this date
    of_amount: Floats  # of this very amount, if it is round or recurs
    of_both: Floats  # that this very amount recurs on a calendar


def chance_of(receipts: Movements, rows: Indices) -> Chance:
    """Estimate the null at some of a payer's receipts, from its other receipts."""
    size = min(_NEIGHBOURS + 1, len(receipts.day))
    near = np.clip(rows - size // 2, 0, len(receipts.day) - size)[:, None] + np.arange(size)
    span = receipts.day[near[:, -1]] - receipts.day[near[:, 0]] + 1
    amount = receipts.amount[rows]
    density = crowding(amount, receipts.amount[near])
    repeats = (np.count_nonzero(receipts.amount[near] == amount[:, None], axis=1) - 1) / (size - 1)
    same_amount = np.unique(receipts.amount, return_inverse=True)[1]
    return Chance(
        per_day=(size - 1) / span,
        per_log_amount=density,
        of_date=_recurrence(receipts.day, rows),
        of_amount=np.maximum(repeats, np.minimum(grain(amount) * density, 1)),
        # Setting the amounts far apart in time lets each recur only with itself.
        of_both=_recurrence(np.int64(10**8) * same_amount + receipts.day, rows),
    )


def _recurrence(days: Indices, rows: Indices) -> Floats:
    """Shift some dates by whole periods, and give the share that land on another, for the best period."""
    ordered, shifted = np.sort(days), days[rows, None, None] + _SHIFTS
    slips = _SLIPS[:, None]
    lands = np.searchsorted(ordered, shifted + slips, side="right") > np.searchsorted(
        ordered, shifted - slips
    )
    # One landing in four is common by chance. Two are all that the first or last of a series can show.
    return np.array([0, 0, 0.6, 1, 1])[lands.sum(axis=2).max(axis=1)]
