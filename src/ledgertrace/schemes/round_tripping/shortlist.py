"""Rank the pairs of names that deserve the full test, without trying every pair.

The score is a rough log likelihood ratio: each match earns more the less likely it was, and each pair pays
for the matches that it could have made. It only orders the work. No p-value rests on it.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ledgertrace.schemes.links import Events, Indices, Integers, Mask, link_near
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, Side, View
from ledgertrace.schemes.round_tripping.trips import DIRECT_GAP, LONGEST_LAG


class _Window(NamedTuple):
    """Where a return may lie: days after the payment, and levels above it. Both ends are included."""

    earliest: int
    latest: int
    lowest: int
    highest: int

    @property
    def days(self) -> int:
        return self.latest - self.earliest + 1

    @property
    def levels(self) -> int:
        return self.highest - self.lowest + 1

    def points(self, crowding: NDArray[np.float32]) -> NDArray[np.int16]:
        """Score matches in this window: the fewer movements a party has around one, the more it earns."""
        odds = np.float32(_ASSUMED_SHARE / (self.days * self.levels)) / crowding
        return (np.log(1 + odds) * _POINTS).astype(np.int16)


# Amounts are placed on a ladder of levels 1% apart. The likeliest windows come first.
_LEVELS_PER_LOG = 100
_WINDOWS = [
    _Window(*days, *levels)
    for days in ((0, 14), (-14, 0), (8, LONGEST_LAG), (-LONGEST_LAG, -8))
    for levels in ((-4, 0), (0, 4), (-10, -3), (3, 10))
]

# Matches grow with the square of a book's size, so the first window may visit only so many for each
# movement, and each later one fewer. Books of up to some 200,000 lines are searched in full.
_VISITS_PER_MOVEMENT = 60
_FEWEST_VISITS = 1_000_000

_ASSUMED_SHARE = 0.3  # of the quieter party's movements that are trips
_NARROWEST = 15  # levels; taken at their word, amounts that never vary would earn nothing for their dates
_POINTS = 16  # scores are whole sixteenths, so that their sums do not depend on the order of rows
_MOST_RIVALS = 30
_LONGEST_LIST = 2000
_MOST_DAYS = 4096  # in a longer book, the search grid counts time in coarser steps


class _Rated(NamedTuple):
    """One side's levels, and the movements that its party has near each one, per day and level."""

    side: Side
    level: Indices
    crowding: NDArray[np.float32]


def shortlist(view: View) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """List the direct and the relayed pairs of payee and payer, each with the most promising first."""
    outs, ins = _rate(view.outs), _rate(view.ins)
    return _direct(outs, ins), _relayed(outs, ins)


def _rate(side: Side) -> _Rated:
    level = np.rint(np.log(side.amount) * _LEVELS_PER_LOG).astype(np.int64)
    count = np.maximum(side.count, 1)
    mean = np.bincount(side.party, level, len(count)) / count
    spread = np.sqrt(
        np.maximum(np.bincount(side.party, level**2, len(count)) / count - mean**2, _NARROWEST**2)
    )
    # A bell curve's average height is 1 / (3.5 deviations).
    crowding = count / _period(side) / (3.5 * spread)
    return _Rated(side, level, crowding.astype(np.float32)[side.party])


def _period(side: Side) -> float:
    """Count the days that a side spans, leaving out stray dates at either end."""
    early, late = np.quantile(side.day, [0.01, 0.99])
    return float(late - early) + 30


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
    crowding = np.maximum(outs.crowding[left], ins.crowding[right])
    taxed = [_Window(-21, 21, low, low + 6) for low in (-25, -20, -15, 9, 14, 19)]
    best = np.zeros(parties)
    for window in (*_WINDOWS, *taxed):
        inside = (lag >= window.earliest) & (lag <= window.latest)
        inside &= (rise >= window.lowest) & (rise <= window.highest)
        best = np.maximum(best, np.bincount(party[inside], window.points(crowding[inside]), parties))
    best -= np.minimum(_stakes(outs.side), _stakes(ins.side))
    enough = np.flatnonzero(np.bincount(party) >= FEWEST_TRIPS)
    ranked = enough[np.argsort(-best[enough], kind="stable")]
    return [(name, name) for name in ranked[:_LONGEST_LIST].tolist()]


class _Grid:
    """Receipts laid out by level and day, so that a window holds a few unbroken runs of them."""

    def __init__(self, ins: _Rated, floor: int, levels: int) -> None:
        days = np.unique(ins.side.day)
        self.calendar = days[:: len(days) // _MOST_DAYS + 1]
        self.width = len(self.calendar) + 1
        slot = np.searchsorted(self.calendar, np.arange(days[0], days[-1] + 1), side="right") - 1
        cell = (ins.level - floor) * self.width + slot[ins.side.day - days[0]]
        order = np.argsort(cell)
        self.starts = np.zeros(levels * self.width + 1, dtype=np.uint32)
        self.starts[1:] = np.cumsum(np.bincount(cell, minlength=levels * self.width))
        self.per_day = np.diff(self.starts[:: self.width]) / _period(ins.side)
        self.payers = ins.side.party[order].astype(np.uint32)
        self.stakes = _stakes(ins.side)[self.payers].astype(np.int32)
        self.crowding = ins.crowding[order]

    def affordable(self, window: _Window, payments: Indices, budget: float) -> Mask:
        """Mark the levels whose payments can be looked up within a budget, the rarest amounts first."""
        rises = range(window.lowest, window.highest + 1)
        visits = np.sum([np.roll(self.per_day, -rise) for rise in rises], axis=0) * window.days
        order = np.argsort(visits, kind="stable")
        within = np.empty(len(visits), dtype=np.bool_)
        within[order] = np.cumsum((visits * payments)[order]) <= budget
        return within


def _relayed(outs: _Rated, ins: _Rated) -> list[tuple[int, int]]:
    """Find each payee's best payer in each window, and rank those pairs."""
    margin = max(window.highest for window in _WINDOWS)
    floor = min(ins.level.min(), outs.level.min()) - margin
    levels = max(ins.level.max(), outs.level.max()) + margin + 1 - floor
    grid, level = _Grid(ins, floor, levels), outs.level - floor
    days, day = np.unique(outs.side.day, return_inverse=True)
    payments, stakes = np.bincount(level, minlength=levels), _stakes(outs.side)
    budget = _VISITS_PER_MOVEMENT * (len(ins.level) + len(level))
    found = []
    for number, window in enumerate(_WINDOWS, 1):
        rows = np.flatnonzero(
            grid.affordable(window, payments, max(budget / number**1.5, _FEWEST_VISITS))[level]
        )
        base = (level[rows] + window.lowest) * grid.width
        first = base + np.searchsorted(grid.calendar, days + window.earliest)[day[rows]]
        last = base + np.searchsorted(grid.calendar, days + window.latest, side="right")[day[rows]]
        best = np.zeros((2, len(stakes)), dtype=np.int64)
        _best_payers(
            (outs.side.party[rows], first, last, window.points(outs.crowding[rows]), stakes),
            (grid.starts, grid.payers, window.points(grid.crowding), grid.stakes),
            np.arange(window.levels) * grid.width,
            best,
        )
        payees = np.flatnonzero(best[0])
        found.append(np.vstack([payees, best[1, payees], best[0, payees]]))
    payee, payer, score = np.hstack(found)
    top = np.argsort(-score, kind="stable")[:_LONGEST_LIST]
    return list(dict.fromkeys(zip(payee[top].tolist(), payer[top].tolist(), strict=True)))


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _best_payers(
    payments: tuple[Integers, ...], receipts: tuple[Integers, ...], rungs: Indices, best: Indices
) -> None:
    """Fill `best` with each payee's top score and the payer that makes it. Payees come in ascending order."""
    payees, firsts, lasts, out_points, payee_stakes = payments
    starts, payers, in_points, payer_stakes = receipts
    score = np.full(best.shape[1], -(1 << 40))
    for row in range(len(payees)):
        payee = payees[row]
        # Each payee's scores start far above the last one's, so that none has to be cleared.
        zero = np.int64(payee) << 36
        stake, points, top = payee_stakes[payee], out_points[row], zero + max(best[0, payee], 1)
        for rung in rungs:
            for receipt in range(starts[firsts[row] + rung], starts[lasts[row] + rung]):
                payer = payers[receipt]
                total = max(score[payer], zero - min(stake, payer_stakes[receipt])) + min(
                    points, in_points[receipt]
                )
                score[payer] = total
                if total >= top and payer != payee and (total > top or payer < best[1, payee]):
                    best[0, payee], best[1, payee], top = total - zero, payer, total
