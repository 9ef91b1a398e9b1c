"""Rank the pairs of names that deserve the full test, without trying every pair.

The score is a rough log likelihood ratio: each match earns more the less likely it was, and each pair pays
for the matches that it could have made. It only orders the work. No p-value rests on it.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ledgertrace.schemes.links import Events, Floats, Indices, Integers, Mask, link_near
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, Side, View
from ledgertrace.schemes.round_tripping.trips import DIRECT_GAP, LONGEST_LAG


class Window(NamedTuple):
    """Where a return may lie: days after the payment, and levels above it. Both ends are included."""

    earliest: int
    latest: int
    lowest: int
    highest: int


# Amounts are placed on a ladder of levels 1% apart. The likeliest windows come first.
_LEVELS_PER_LOG = 100
_WINDOWS = [
    Window(*days, *levels)
    for days in ((0, 14), (-14, 0), (8, LONGEST_LAG), (-LONGEST_LAG, -8))
    for levels in ((-4, 0), (0, 4), (-10, -3), (3, 10))
]

# Matches grow with the square of a book's size, so the first window may visit only so many for each
# movement, and each later one fewer. Books of up to some 200,000 lines are searched in full.
_VISITS_PER_MOVEMENT = 60
_FEWEST_VISITS = 1_000_000

_ASSUMED_SHARE = 0.3  # of the quieter party's movements that are trips
_POINTS = 16  # scores are whole sixteenths, so that their sums do not depend on the order of rows
_MOST_RIVALS = 30
_LONGEST_LIST = 5000
_MOST_DAYS = 4096  # in a longer book, the search grid counts time in coarser steps


class _Rated(NamedTuple):
    """One side's levels, and the movements that its party has near each one, per day and level."""

    side: Side
    level: Indices
    crowding: NDArray[np.float32]

    def points(self, window: Window) -> NDArray[np.int32]:
        area = (window.latest - window.earliest + 1) * (window.highest - window.lowest + 1)
        return (np.log1p(np.float32(_ASSUMED_SHARE / area) / self.crowding) * _POINTS).astype(np.int32)


def shortlist(view: View) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """List the direct and the relayed pairs of payee and payer, each with the most promising first."""
    outs, ins = _rate(view.outs), _rate(view.ins)
    return _direct(outs, ins), _relayed(outs, ins)


def _rate(side: Side) -> _Rated:
    level = np.rint(np.log(side.amount) * _LEVELS_PER_LOG).astype(np.int64)
    count = np.maximum(side.count, 1)
    mean = np.bincount(side.party, level, len(count)) / count
    spread = np.sqrt(np.maximum(np.bincount(side.party, level**2, len(count)) / count - mean**2, 1))
    early, late = np.quantile(side.day, [0.01, 0.99])  # a stray date must not stretch the period
    # A bell curve's average height is 1 / (3.5 deviations).
    crowding = count / (late - early + LONGEST_LAG) / (3.5 * spread)
    return _Rated(side, level, crowding.astype(np.float32)[side.party])


def _stakes(side: Side) -> Indices:
    """Charge each party for the trips that it could have made."""
    return (side.count * _ASSUMED_SHARE * _POINTS).astype(np.int64)


def _direct(outs: _Rated, ins: _Rated) -> list[tuple[int, int]]:
    paid = np.flatnonzero(ins.side.count[outs.side.party])
    received = np.flatnonzero(outs.side.count[ins.side.party])

    left, right = link_near(
        Events(outs.side.party[paid], outs.side.day[paid]),
        Events(ins.side.party[received], ins.side.day[received]),
        (outs.side.amount[paid], ins.side.amount[received]),
        DIRECT_GAP,
        (-LONGEST_LAG, LONGEST_LAG),
        _MOST_RIVALS,
    )
    left, right = paid[left], received[right]
    party, parties = outs.side.party[left], len(outs.side.count)
    lag, rise = ins.side.day[right] - outs.side.day[left], ins.level[right] - outs.level[left]
    matched = _Rated(outs.side, rise, np.maximum(outs.crowding[left], ins.crowding[right]))
    taxed = [Window(-21, 21, low, low + 6) for low in (-25, -20, -15, 9, 14, 19)]
    best = np.zeros(parties)
    for window in (*_WINDOWS, *taxed):
        inside = (lag >= window.earliest) & (lag <= window.latest)
        inside &= (rise >= window.lowest) & (rise <= window.highest)
        best = np.maximum(best, np.bincount(party[inside], matched.points(window)[inside], parties))
    best -= np.minimum(_stakes(outs.side), _stakes(ins.side))
    enough = np.flatnonzero(np.bincount(party) >= FEWEST_TRIPS)
    return [(name, name) for name in enough[np.argsort(-best[enough], kind="stable")].tolist()]


def _relayed(outs: _Rated, ins: _Rated) -> list[tuple[int, int]]:
    """Find each payee's best payer in each window, and rank those pairs."""
    # Receipts are laid out by level and day, so that a window is a few unbroken runs of them.
    calendar = np.unique(ins.side.day)
    stride = len(calendar) // _MOST_DAYS + 1
    calendar = calendar[::stride]
    width, margin = len(calendar) + 1, max(window.highest for window in _WINDOWS)
    floor = min(ins.level.min(), outs.level.min()) - margin
    levels = max(ins.level.max(), outs.level.max()) + margin + 1 - floor
    slot = np.searchsorted(calendar, np.arange(calendar[0], ins.side.day.max() + 1), side="right") - 1
    cell = (ins.level - floor) * width + slot[ins.side.day - calendar[0]]
    order = np.argsort(cell)
    starts = np.zeros(levels * width + 1, dtype=np.int32)
    np.cumsum(np.bincount(cell, minlength=levels * width), out=starts[1:])
    laid_out = ins._replace(crowding=ins.crowding[order])
    payers, level = ins.side.party[order], outs.level - floor
    days, day = np.unique(outs.side.day, return_inverse=True)

    per_day = np.diff(starts[::width]) / (calendar[-1] - calendar[0] + 1)
    payments = np.bincount(level, minlength=levels)
    budget = _VISITS_PER_MOVEMENT * (len(cell) + len(level))
    scores, pairs = [], []
    for number, window in enumerate(_WINDOWS, 1):
        visits = sum(np.roll(per_day, -rise) for rise in range(window.lowest, window.highest + 1))
        visits = visits * (window.latest - window.earliest + 1)
        rows = np.flatnonzero(_rarest(visits, payments, max(budget / number**1.5, _FEWEST_VISITS))[level])
        best = np.zeros((len(outs.side.count), 2), dtype=np.int64)
        _best_payers(
            (
                outs.side.party[rows],
                (level[rows] + window.lowest) * width,
                np.searchsorted(calendar, days + window.earliest)[day[rows]],
                np.searchsorted(calendar, days + window.latest, side="right")[day[rows]],
                outs._replace(crowding=outs.crowding[rows]).points(window),
            ),
            (starts, payers, laid_out.points(window)),
            (_stakes(outs.side), _stakes(ins.side)),
            np.arange(window.highest - window.lowest + 1) * width,
            best,
        )
        payees = np.flatnonzero(best[:, 0])
        scores.append(best[payees, 0])
        pairs.append(np.column_stack([payees, best[payees, 1]]))
    ranked = np.concatenate(pairs)[np.argsort(-np.concatenate(scores), kind="stable")]
    return list(dict.fromkeys(map(tuple, ranked[:_LONGEST_LIST].tolist())))


def _rarest(visits: Floats, payments: Indices, budget: float) -> Mask:
    """Mark the levels whose payments can be looked up within a budget, taking the rarest amounts first."""
    order = np.argsort(visits, kind="stable")
    affordable = np.empty(len(visits), dtype=np.bool_)
    affordable[order] = np.cumsum((visits * payments)[order]) <= budget
    return affordable


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _best_payers(
    payments: tuple[Integers, ...],
    receipts: tuple[Integers, ...],
    stakes: tuple[Indices, Indices],
    rungs: Indices,
    best: Indices,
) -> None:
    """Fill `best` with each payee's top score and the payer that makes it. Payments come grouped by payee."""
    payees, bases, firsts, lasts, out_points = payments
    starts, payers, in_points = receipts
    payee_stakes, payer_stakes = stakes
    score = np.zeros(len(payer_stakes), dtype=np.int64)
    scored_for = np.full(len(payer_stakes), -1, dtype=np.int32)
    for row in range(len(payees)):
        payee = payees[row]
        stake, points, top = payee_stakes[payee], out_points[row], max(best[payee, 0], 1)
        for rung in rungs:
            for receipt in range(
                starts[bases[row] + rung + firsts[row]], starts[bases[row] + rung + lasts[row]]
            ):
                payer = payers[receipt]
                total = score[payer] if scored_for[payer] == payee else -min(stake, payer_stakes[payer])
                total += min(points, in_points[receipt])
                score[payer], scored_for[payer] = total, payee
                if total >= top and payer != payee and (total > best[payee, 0] or payer < best[payee, 1]):
                    best[payee, 0], best[payee, 1], top = total, payer, total
