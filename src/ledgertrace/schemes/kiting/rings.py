"""Rings of routes, and the evidence that the same money goes round one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from ledgertrace.evidence.coupling import WorkingDays, couple
from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.spells import find_spells
from ledgertrace.matching.matcher import Items, candidates, count, count_amounts
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges
from ledgertrace.models.groups import first_rows, group_numbers, group_sums, rows
from ledgertrace.schemes.kiting.legs import Legs
from ledgertrace.schemes.kiting.priors import PRIORS

# Routes in the order in which their cheques are written. Each either passes on the last or covers it.
Ring = tuple[int, ...]
# The `route`, `date` and `amount` of each day's transfers on each route, in that order.
Hops = dict[str, Ints]
# What the transfers are compared with: see `weigh`.
Null = Literal["payments", "route", "calendar"]

_MOST_RINGS = 5_000


@dataclass(frozen=True)
class RingEvidence:
    """The evidence for a ring: a weight for each of its `turns`, weakest first.

    A hop is one day's transfers on one route, and a turn is the passing of money from one route to the next.
    The other arrays mark the hops: those in a run of the kite, and those next to one of like size.
    """

    turns: Floats
    coupled: bool  # daily totals said more than single sums did
    active: Mask
    chained: Mask


def hops_of(legs: Legs) -> tuple[Hops, Ints]:
    """Add up each day's cheques on a route, so that a sum counts once however it is split.

    The second result is each leg's hop.
    """
    numbers = group_numbers(legs.route, legs.date)
    first = first_rows(numbers)
    hops = {"route": legs.route[first], "date": legs.date[first], "amount": group_sums(numbers, legs.amount)}
    return hops, numbers


def keeps_going(ring: Ring, legs: Legs) -> bool:
    """Tell whether some unbroken run of the legs goes all the way round the ring several times.

    An honest sum may be passed on and come back, but months go by before the next.
    """
    runs = np.cumsum(np.diff(legs.date, prepend=legs.date[:1]) > PRIORS.longest_pause)
    first = first_rows(hops_of(legs)[1])
    uses = group_numbers(runs[first], legs.route[first])
    is_busy = np.bincount(uses) >= PRIORS.fewest_laps
    return len(ring) in np.bincount(runs[first][first_rows(uses)][is_busy])


def likeliest_rings(legs: Legs, calendar: WorkingDays) -> list[tuple[Ring, bool]]:
    """List every ring, those first whose sums most often pass on. The flag says that enough of them do."""
    hops = hops_of(legs)[0]
    routes, starts, sizes = np.unique(hops["route"], return_index=True, return_counts=True)
    cycles = _cycles(routes[sizes >= PRIORS.fewest_laps].tolist(), len(legs.stops))
    # Cheques are written either in the direction of the money, or against it, each to cover the last.
    rings = [order for cycle in cycles for order in {cycle, cycle[:1] + cycle[:0:-1]}]
    if not rings or len(calendar.days) < 2:
        return []
    turns = sorted({turn for ring in rings for turn in _turns(ring)})
    before, after = np.array(turns).T
    before = np.searchsorted(routes, before)
    turn, own = np.repeat(np.arange(len(turns)), sizes[before]), ranges(starts[before], sizes[before])
    trials = {"route": after[turn], "date": hops["date"][own], "amount": hops["amount"][own]}
    tolerance, days = PRIORS.tolerances[-1], PRIORS.days_to_next[-1]
    band = (1 - tolerance, 1 + tolerance)
    hit = count(trials, hops, days=(0, days), ratio=band, on=["route"]) > 0
    chance = -np.expm1(-count_amounts(trials, hops, [band], on=["route"])[0] * days / np.ptp(calendar.days))
    hits, excess = (
        dict(zip(turns, np.bincount(turn, each).tolist(), strict=True)) for each in (hit, hit - chance)
    )
    rings.sort(key=lambda ring: (-round(min(excess[turn] for turn in _turns(ring)), 6), ring))
    return [(ring, min(hits[turn] for turn in _turns(ring)) >= PRIORS.fewest_laps - 1) for ring in rings]


def weigh(
    ring: Ring, hops: Hops, payments: Items, calendar: WorkingDays, null: Null, soonest: int
) -> RingEvidence:
    """Weigh how often each of a ring's hops is followed by one of like size on the next route.

    The next hop comes `soonest` days later or more. The null takes its route's transfers to come at a steady
    rate, with sizes drawn from the `route` itself or from all of the book's `payments`. With `calendar`, they
    keep their busy seasons and their weekly and monthly habits too.
    """
    routes, following = np.array(sorted(_turns(ring))).T
    own = np.searchsorted(routes, hops["route"])
    trials = hops | {"route": following[own]}
    weights, active, chained = _linked(trials, hops, payments, calendar, null, soonest)
    positions = calendar.position(hops["date"])
    streams = {route: calendar.totals(rows(hops, own == at)) for at, route in enumerate(routes)}
    lags, coupled = range(max(soonest, 0), PRIORS.clearing.stop), np.zeros(len(ring))
    for at, route in enumerate(routes):
        found = couple(streams[route], streams[following[at]], calendar, lags)
        coupled[at] = found.weight
        active |= (own == at) & np.isin(positions, found.days)
    turns = np.sort(np.logaddexp(weights, coupled) - math.log(2))
    return RingEvidence(turns, bool(coupled.sum() > weights.sum()), active, chained)


def _linked(
    trials: Hops, hops: Hops, payments: Items, calendar: WorkingDays, null: Null, soonest: int
) -> tuple[Floats, Mask, Mask]:
    """Give each turn's weight, averaged over the priors' windows, with the marks of `RingEvidence`."""
    widest, size = PRIORS.tolerances[-1], len(hops["date"])
    pairs = candidates(
        trials, hops, days=(soonest, PRIORS.days_to_next[-1]), ratio=(1 - widest, 1 + widest), on=["route"]
    )
    left, right, lag, ratio = (pairs[name].to_numpy() for name in ("left", "right", "lag", "ratio"))
    routes, lengths = np.unique(hops["route"], return_counts=True)
    steady = lengths[np.searchsorted(routes, trials["route"])] / np.ptp(calendar.days)
    expected = {
        days: expected_nearby(trials, hops, days=(soonest, days), on=["route"])
        if null == "calendar"
        else steady * (days - soonest + 1)
        for days in PRIORS.days_to_next
    }
    # One call serves every tolerance, since it sorts all of the book's payments.
    among, on = (payments, []) if null == "payments" else (hops, ["route"])
    repeated = {name: np.tile(values, len(PRIORS.tolerances)) for name, values in trials.items()}
    alike = amount_chance(repeated, among, tolerance=np.repeat(PRIORS.tolerances, size), on=on)
    odds = []
    for tolerance, like in zip(PRIORS.tolerances, alike.reshape(-1, size), strict=True):
        for days in PRIORS.days_to_next:
            hit = np.bincount(left[(lag <= days) & (np.abs(ratio - 1) <= tolerance)], minlength=size) > 0
            odds.append(hit / np.minimum(like * expected[days], 1))
    spells = find_spells(np.concatenate(odds), np.tile(lengths, len(odds)))
    weights = spells.weights.reshape(len(odds), -1)
    active = spells.active.reshape(len(odds), -1)[np.repeat(weights.argmax(0), lengths), np.arange(size)]
    active[right[active[left]]] = True
    return log_mean(weights, axis=0), active, np.bincount(np.append(left, right), minlength=size) > 0


def _turns(ring: Ring) -> Iterator[tuple[int, int]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def _cycles(routes: list[int], stops: int) -> list[Ring]:
    """List the simple cycles, shortest first, each from its lowest stop."""
    leaving: dict[int, list[int]] = {}
    for route in routes:
        leaving.setdefault(route // stops, []).append(route % stops)
    cycles: list[Ring] = []
    paths: list[tuple[int, ...]] = [
        (source, target) for source in leaving for target in leaving[source] if source <= target
    ]
    for _ in range(PRIORS.largest_ring):
        closed = (path for path in paths if path[-1] == path[0])
        cycles += [tuple(source * stops + target for source, target in pairwise(path)) for path in closed]
        paths = [
            (*path, stop)
            for path in paths[: 4 * _MOST_RINGS]
            if path[-1] != path[0]
            for stop in leaving.get(path[-1], ())
            if stop >= path[0] and stop not in path[1:]
        ]
    return cycles[:_MOST_RINGS]
