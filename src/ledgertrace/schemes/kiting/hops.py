"""Follow one sum from account to account.

A hop is all that moved from one account to another on one day. Under the null, a hop's amount owes nothing
to the hop before. In a kite, each hop covers the last cheque or passes it on, for about the same amount.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.schemes.kiting.twins import HAS_FLOAT
from ledgertrace.schemes.links import Events, Floats, Indices, grain, link_near
from ledgertrace.schemes.paths import best_path, closeness

HOP = ("date", "source", "target")

# A cheque needs cover within about a week, so hops further apart than this may just follow a calendar.
BRISK_DAYS = 8
_LONGEST_WAIT = 35

# Only hops within a factor of two can follow each other. The null spreads them evenly over that range.
_GAP = 0.7
_NULL_DENSITY = 1 / (2 * _GAP)
_TIGHTEST_SPREAD = 0.2
_MOST_RIVALS = 120

# The models: a drift and a scale for the log amount from one hop to the next.
_GROWTH = ((0.0, 0.004), (0.0, 0.02), (0.0, 0.06), (0.0, 0.15), (0.04, 0.025), (0.12, 0.06))

# The ends that two hops may share. The first covers the last cheque and the second passes it on. The others
# bridge a hop that was not seen. Each row of priors is a model, since a kite keeps to one direction.
_RELATIONS = (("source", "target"), ("target", "source"), ("source", "source"), ("target", "target"))
_RELATION_PRIORS = np.log([[0.91, 0.05, 0.02, 0.02], [0.05, 0.91, 0.02, 0.02]])

# The prior that the next hop is the first, second, third... of those that could be.
_RANK_PRIORS = np.log([0.76, 0.12, 0.05, 0.03, 0.015, 0.01, 0.008, 0.007])
_CLOSE = 0.15  # a bridge, or a hop far down that order, is only worth trying if its log amount is this close

# Even an amount that never varies is evidence when it keeps coming round at a brisk pace.
_LEVEL_CHANCE = 0.3


@dataclass(frozen=True)
class Flight:
    """The hops that one sum seems to make, and its log Bayes factors after the search for it."""

    hops: pl.DataFrame
    log_shape: float  # takes a level amount as a sign, which is enough to look further
    log_money: float  # does so only where the book shows float


def to_hops(transfers: pl.DataFrame) -> pl.DataFrame:
    """Add up each day's transfers on each route, since a kiter may split a sum among cheques."""
    hops = transfers.group_by(HOP).agg(pl.col("amount").sum(), floats=HAS_FLOAT.any())
    return hops.sort("date", "amount", "source", "target")


def follow(hops: pl.DataFrame) -> Flight:
    """Find the path through some hops that is least like chance."""
    day, amount = hops["date"].to_physical().to_numpy(), hops["amount"].to_numpy()
    earlier, later, relation, rank = _steps(hops)
    change = np.log(amount[later] / amount[earlier])
    near = _NULL_DENSITY / np.vstack([closeness(change - drift, (scale,)) for drift, scale in _GROWTH])

    # A round or habitual amount repeats by chance, however close the match.
    route = ("source", "target")
    habit = hops.select((pl.len().over(*route, "amount") - 1) / pl.len().over(route)).to_series().to_numpy()
    repeat = np.maximum(habit, grain(amount) * _NULL_DENSITY)[later]
    level = np.where(day[later] - day[earlier] <= BRISK_DAYS, np.minimum(repeat, _LEVEL_CHANCE), repeat)
    prior = _RELATION_PRIORS[:, None, relation] + _RANK_PRIORS[rank]

    def gains(repeats: Floats) -> Floats:
        gain = np.vstack(prior - np.log(np.maximum(near, repeats)))
        return np.where(relation < 2, gain, np.minimum(gain, -0.5))  # a bridge must not earn its way

    path = best_path(np.full(hops.height, -math.log(hops.height)), earlier, later, shape := gains(level))
    money = gains(np.where(hops["floats"].to_numpy()[later], level, repeat))
    doubt = (shape - money)[path.model, path.steps].sum()
    return Flight(hops[path.events], path.log_evidence, path.log_evidence - doubt)


def _steps(hops: pl.DataFrame) -> tuple[Indices, Indices, Indices, Indices]:
    """List the hops that could follow each one, with their relation to it and their rank in time."""
    day, amount = hops["date"].to_physical().to_numpy(), hops["amount"].to_numpy()
    codes = pl.concat([hops["source"], hops["target"]]).rank("dense").to_numpy().reshape(2, -1)
    ends = {"source": Events(codes[0], day), "target": Events(codes[1], day)}
    found = []
    for relation, (last, following) in enumerate(_RELATIONS):
        earlier, later = link_near(
            ends[last], ends[following], (amount, amount), _GAP, (0, _LONGEST_WAIT), _MOST_RIVALS
        )
        earlier, later = earlier[later > earlier], later[later > earlier]
        rank = np.arange(len(earlier)) - np.searchsorted(earlier, earlier)
        close = np.abs(np.log(amount[later] / amount[earlier])) < _CLOSE
        kept = rank < (np.where(close, len(_RANK_PRIORS), 2) if relation < 2 else 2 * close)
        found.append(np.array([earlier, later, np.full(len(rank), relation), rank])[:, kept])
    steps = np.hstack(found)
    earlier, later, relations, rank = np.ascontiguousarray(steps[:, np.argsort(steps[0], kind="stable")])
    return earlier, later, relations, rank


def without_stragglers(path: pl.DataFrame) -> pl.DataFrame:
    """Drop hops at either end that stand far apart in time. They are likelier to be honest cheques."""
    waits = np.diff(path["date"].to_physical().to_numpy())
    if not len(waits):
        return path
    close = np.flatnonzero(waits <= max(BRISK_DAYS, 2 * np.quantile(waits, 0.8)))
    return path[int(close[0]) : int(close[-1]) + 2]


def log_sameness(hops: pl.DataFrame) -> float:
    """Give the evidence that each step owes merely to a ring's amounts all being much alike.

    It is capped, since a kite that hardly grows makes them alike itself.
    """
    # Two draws from a bell curve differ by nothing with a density of 0.28 over its deviation.
    density = 0.28 / max(float(np.log(hops["amount"].to_numpy()).std()), _TIGHTEST_SPREAD)
    return max(math.log(density / _NULL_DENSITY), 0.0)


def on_usual_route(path: pl.DataFrame) -> pl.Expr:
    """Select the hops, or transfers, on the routes that a path takes time after time."""
    route = pl.struct("source", "target")
    uses = pl.len().over(route)
    return route.is_in(path.filter(4 * uses > uses.max()).select(route).to_series().implode())


def is_like(path: pl.DataFrame) -> pl.Expr:
    """Select those on a path's usual routes whose amounts lie within three usual steps of its range."""
    amounts = path["amount"].to_numpy()
    leeway = np.exp(3 * np.median(np.abs(np.diff(np.log(amounts)))) + 0.001)
    size = pl.col("amount").sum().over(HOP)
    return on_usual_route(path) & size.is_between(
        float(amounts.min() / leeway), float(amounts.max() * leeway)
    )


def is_brisk(path: pl.DataFrame) -> bool:
    """Tell whether hops follow each other fast enough to keep a float in the air."""
    return bool(np.diff(path["date"].to_physical().to_numpy()).mean() <= BRISK_DAYS)
