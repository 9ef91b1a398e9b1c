"""Follow one sum from account to account, and test the order in which the accounts take turns.

A hop is all that moved from one account to another on one day. Under the null, a hop's amount owes nothing
to the hop before. In a kite, each hop covers the last cheque or passes it on, for about the same amount.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammaln

from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.models import MarkovChain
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
_MOST_RIVALS = 120

# The models: a drift and a scale for the log amount from one hop to the next.
_GROWTH = ((0.0, 0.004), (0.0, 0.02), (0.0, 0.06), (0.0, 0.15), (0.04, 0.025), (0.12, 0.06))

# The ends that two hops may share. The first covers the last cheque and the second passes it on. The others
# bridge a hop that was not seen. Each row of priors is a model, since a kite keeps to one direction.
_RELATIONS = (("source", "target"), ("target", "source"), ("source", "source"), ("target", "target"))
_RELATION_PRIORS = np.log([[0.91, 0.05, 0.02, 0.02], [0.05, 0.91, 0.02, 0.02]])

# The prior that the next hop is the first, second, third... of those that could be.
_RANK_PRIORS = np.log([0.76, 0.12, 0.05, 0.03, 0.015, 0.01, 0.008, 0.007])

# Even an amount that never varies is evidence when it keeps coming round at a brisk pace.
_LEVEL_CHANCE = 0.3

# The weight of each row's Dirichlet prior. It is small because, in a ring, each route has one successor.
_SPARSE_PRIOR = 0.4
_MOST_STATES = 100  # days that differ this much are not taking turns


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
        kept = rank < (len(_RANK_PRIORS) if relation < 2 else 2)
        found.append(np.array([earlier, later, np.full(len(rank), relation), rank])[:, kept])
    steps = np.hstack(found)
    earlier, later, relations, rank = np.ascontiguousarray(steps[:, np.argsort(steps[0], kind="stable")])
    return earlier, later, relations, rank


def daily_states(hops: pl.DataFrame) -> list[str]:
    """Encode each day's hops as one state, since the hops of one day have no order."""
    route = pl.format("{} to {}", "source", "target").sort().str.join(", ")
    return hops.group_by("date").agg(state=route).sort("date")["state"].to_list()


def is_like(path: pl.DataFrame) -> pl.Expr:
    """Select the hops, or transfers, that take a path's usual routes with amounts in its range."""
    route = pl.struct("source", "target")
    uses = pl.len().over(route)
    usual = path.filter(4 * uses > uses.max()).select(route).to_series().implode()
    size = pl.col("amount").sum().over(HOP)
    amounts = path["amount"].to_numpy()
    leeway = np.exp(3 * np.median(np.abs(np.diff(np.log(amounts)))) + 0.001)
    return route.is_in(usual) & size.is_between(float(amounts.min() / leeway), float(amounts.max() * leeway))


def turn_taking_p_value(hops: pl.DataFrame, path: pl.DataFrame) -> float:
    """Test the order of all the hops like a path's while it lasted, whether it took them or not.

    The result allows for the choice of accounts, routes and period.
    """
    first, last = path["date"][0], path["date"][-1]
    alike = hops.filter(is_like(path))
    during = alike.filter(pl.col("date").is_between(first, last))
    # Slow hops take turns if they follow a calendar, and so may a routine that outnumbers the path.
    if not is_brisk(path) or during.height > 2 * path.height:
        return 1.0
    accounts, size = len({*hops["source"], *hops["target"]}), path["source"].n_unique()
    # Each choice pays a price whose inverses add up to one or less, such as k (k - 1) for a size of k.
    rings = math.comb(accounts, size) * size * (size - 1)
    used = during.n_unique(["source", "target"])
    routes = 2 * (math.factorial(size - 1) if used == size else size**2 * math.comb(size * (size - 1), used))
    outside = int((alike["date"] < first).sum()), int((alike["date"] > last).sum())
    periods = math.prod((count + 1) * (count + 2) for count in outside)
    return from_log_evidence(_log_turn_taking(daily_states(during)) - math.log(rings * routes * periods))


def _log_turn_taking(states: list[str]) -> float:
    """Give the log Bayes factor of a first-order chain against every order of the states being as likely."""
    if not 2 <= len(set(states)) <= _MOST_STATES:
        return 0.0
    counts = MarkovChain.fit(states, order=1).counts
    arrivals, prior = counts.sum(axis=0), _SPARSE_PRIOR / len(counts)
    chain = (gammaln(counts + prior) - gammaln(prior)).sum()
    chain -= (gammaln(counts.sum(axis=1) + _SPARSE_PRIOR) - gammaln(_SPARSE_PRIOR)).sum()
    return float(chain + gammaln(arrivals.sum() + 1) - gammaln(arrivals + 1).sum())


def is_brisk(path: pl.DataFrame) -> bool:
    """Tell whether hops follow each other fast enough to keep a float in the air."""
    return bool(np.diff(path["date"].to_physical().to_numpy()).mean() <= BRISK_DAYS)
