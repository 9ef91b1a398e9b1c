"""Rings of routes, and the evidence that the same money goes round one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.evidence.coupling import WorkingDays, couple
from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.spells import find_spells
from ledgertrace.matching.matcher import candidates, count, count_amounts
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.routes import Route

# Routes in the order in which their cheques are written. Each either passes on the last or covers it.
Ring = tuple[Route, ...]
# What the transfers are compared with: see `weigh`.
Null = Literal["payments", "route", "calendar"]

_MOST_RINGS = 5_000


@dataclass(frozen=True)
class RingEvidence:
    """The evidence for a ring: a weight for each of its `turns`, weakest first.

    A hop is one day's transfers on one route, and a turn is the passing of money from one route to the next.
    The other arrays mark the hops: those in a run of the kite, and those next to one of like size.
    """

    turns: NDArray[np.float64]
    coupled: bool  # daily totals said more than single sums did
    active: NDArray[np.bool_]
    chained: NDArray[np.bool_]


def hops_of(legs: pl.DataFrame) -> pl.DataFrame:
    """Add up each day's cheques on a route, so that a sum counts once however it is split."""
    hops = legs.group_by("source", "target", "date").agg(pl.sum("amount")).sort("source", "target", "date")
    hops = hops.filter(pl.len().over("source", "target") >= PRIORS.fewest_laps)
    return hops.with_columns(route=pl.struct("source", "target").rle_id())


def keeps_going(ring: Ring, legs: pl.DataFrame) -> bool:
    """Tell whether some unbroken run of the legs goes all the way round the ring several times.

    An honest sum may be passed on and come back, but months go by before the next.
    """
    pause = pl.col("date").diff().dt.total_days().fill_null(0) > PRIORS.longest_pause
    runs = legs.sort("date").with_columns(run=pause.cum_sum())
    laps = runs.group_by("run", "source", "target").agg(laps=pl.n_unique("date"))
    return bool(
        (laps.filter(pl.col("laps") >= PRIORS.fewest_laps)["run"].value_counts()["count"] == len(ring)).any()
    )


def likeliest_rings(hops: pl.DataFrame, calendar: WorkingDays) -> list[tuple[Ring, bool]]:
    """List every ring, those first whose sums most often pass on. The flag says that enough of them do."""
    numbers = {
        (s, t): n for s, t, n in hops.select("source", "target", "route").unique().sort("route").rows()
    }
    rings = [order for cycle in _cycles(list(numbers)) for order in {cycle, cycle[:1] + cycle[:0:-1]}]
    if not rings:
        return []
    turns = {(numbers[one], numbers[other]) for ring in rings for one, other in _turns(ring)}
    table = pl.DataFrame(sorted(turns), schema={"before": pl.UInt32, "route": pl.UInt32}, orient="row")
    trials = table.join(hops.select("date", "amount", before="route"), on="before")
    tolerance, days = PRIORS.tolerances[-1], PRIORS.days_to_next[-1]
    band = (1 - tolerance, 1 + tolerance)
    hit = count(trials, hops, days=(0, days), ratio=band, on=["route"]) > 0
    chance = -np.expm1(-count_amounts(trials, hops, [band], on=["route"])[0] * days / np.ptp(calendar.days))
    tally = (
        trials.with_columns(hit=hit, excess=hit - chance)
        .group_by("before", "route")
        .agg(pl.sum("hit", "excess"))
    )
    scores = {(before, route): (excess, hits) for before, route, hits, excess in tally.iter_rows()}

    def weakest(ring: Ring, part: int) -> float:
        return float(min(scores[numbers[one], numbers[other]][part] for one, other in _turns(ring)))

    rings.sort(key=lambda ring: (-round(weakest(ring, 0), 6), ring))
    return [(ring, weakest(ring, 1) >= PRIORS.fewest_laps - 1) for ring in rings]


def weigh(
    ring: Ring, hops: pl.DataFrame, payments: pl.DataFrame, calendar: WorkingDays, null: Null, soonest: int
) -> RingEvidence:
    """Weigh how often each of a ring's hops is followed by one of like size on the next route.

    The next hop comes `soonest` days later or more. The null takes its route's transfers to come at a steady
    rate, with sizes drawn from the `route` itself or from all of the book's `payments`. With `calendar`, they
    keep their busy seasons and their weekly and monthly habits too.
    """
    numbers = np.array([hops.filter(source=source, target=target)["route"][0] for source, target in ring])
    following = dict(zip(numbers.tolist(), np.roll(numbers, -1).tolist(), strict=True))
    trials = hops.with_columns(pl.col("route").replace_strict(following, return_dtype=pl.UInt32))
    weights, active, chained = _linked(trials, hops, payments, calendar, null, soonest)
    streams = {
        key[0]: calendar.totals(part) for key, part in hops.partition_by("route", as_dict=True).items()
    }
    coupled = np.zeros(len(ring))
    positions, routes = calendar.position(hops["date"]), hops["route"].to_numpy()
    for at, route in enumerate(np.sort(numbers).tolist()):
        found = couple(
            streams[route], streams[following[route]], calendar, range(max(soonest, 0), PRIORS.clearing.stop)
        )
        coupled[at] = found.weight
        active |= (routes == route) & np.isin(positions, found.days)
    turns = np.sort(np.logaddexp(weights, coupled) - math.log(2))
    return RingEvidence(turns, bool(coupled.sum() > weights.sum()), active, chained)


def _linked(
    trials: pl.DataFrame,
    hops: pl.DataFrame,
    payments: pl.DataFrame,
    calendar: WorkingDays,
    null: Null,
    soonest: int,
) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
    """Give each turn's weight under the best of the priors' windows, with the marks of `RingEvidence`."""
    widest = PRIORS.tolerances[-1]
    pairs = candidates(
        trials, hops, days=(soonest, PRIORS.days_to_next[-1]), ratio=(1 - widest, 1 + widest), on=["route"]
    )
    left, right, lag, ratio = (pairs[name].to_numpy() for name in ("left", "right", "lag", "ratio"))
    sizes = np.bincount(hops["route"].to_numpy())
    steady = sizes[trials["route"].to_numpy()] / np.ptp(calendar.days)
    expected = {
        days: expected_nearby(trials, hops, days=(soonest, days), on=["route"])
        if null == "calendar"
        else steady * (days - soonest + 1)
        for days in PRIORS.days_to_next
    }
    odds = []
    for tolerance in PRIORS.tolerances:
        among, on = (payments, []) if null == "payments" else (hops, ["route"])
        like = amount_chance(trials, among, tolerance=tolerance, on=on)
        for days in PRIORS.days_to_next:
            hit = np.bincount(left[(lag <= days) & (np.abs(ratio - 1) <= tolerance)], minlength=len(hops)) > 0
            odds.append(hit / np.minimum(like * expected[days], 1))
    lengths = sizes[sizes > 0]
    spells = find_spells(np.concatenate(odds), np.tile(lengths, len(odds)))
    weights = spells.weights.reshape(len(odds), -1)
    best = np.repeat(weights.argmax(0), lengths)
    active = spells.active.reshape(len(odds), -1)[best, np.arange(len(hops))]
    active[right[active[left]]] = True
    chained = np.isin(np.arange(len(hops)), np.r_[left, right])
    return log_mean(weights, axis=0), active, chained


def _turns(ring: Ring) -> Iterator[tuple[Route, Route]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def _cycles(routes: list[Route]) -> list[Ring]:
    """List the simple cycles, shortest first, each from its first account in alphabetical order."""
    leaving: dict[str, list[Route]] = {}
    for route in routes:
        leaving.setdefault(route[0], []).append(route)
    cycles: list[Ring] = []
    paths: list[Ring] = [(route,) for route in routes if route[0] <= route[1]]
    for _ in range(PRIORS.largest_ring):
        cycles += [path for path in paths if path[-1][1] == path[0][0]]
        paths = [
            (*path, step)
            for path in paths[: 4 * _MOST_RINGS]
            if path[-1][1] != path[0][0]
            for step in leaving.get(path[-1][1], ())
            if step[1] >= path[0][0] and all(step[1] != target for _, target in path)
        ]
    return cycles[:_MOST_RINGS]
