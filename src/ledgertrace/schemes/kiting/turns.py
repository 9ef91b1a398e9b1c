"""The sequence evidence of a kite: its routes take turns, in one spell. Neither depends on the amounts."""

import math

import polars as pl
from scipy.special import betaln, gammaln

from ledgertrace.models import MarkovChain
from ledgertrace.schemes.kiting.hops import is_brisk, is_like, on_usual_route

# The weight of each row's Dirichlet prior. It is small because, in a ring, each route has one successor.
_SPARSE_PRIOR = 0.4
_MOST_STATES = 100  # days that differ this much are not taking turns


def _daily_states(hops: pl.DataFrame) -> list[str]:
    """Encode each day's hops as one state, since the hops of one day have no order."""
    route = pl.format("{} to {}", "source", "target").sort().str.join(", ")
    return hops.group_by("date").agg(state=route).sort("date")["state"].to_list()


def log_sequence_evidence(hops: pl.DataFrame, path: pl.DataFrame, business_share: float) -> float:
    """Weigh all the hops on a path's routes, taken by it or not, so that the pattern is not built in.

    `business_share` is the part of the accounts' movements that fell while the path lasted. The log Bayes
    factor allows for the choice of accounts, routes and period.
    """
    if not is_brisk(path):  # slow hops take turns if they merely follow a calendar
        return 0.0
    alike, on_route = hops.filter(is_like(path)), hops.filter(on_usual_route(path))
    during = pl.col("date").is_between(path["date"][0], path["date"][-1])
    spell = _log_spell(on_route.filter(during).height, on_route.height, business_share)
    evidence = [spell - _log_periods(on_route, path)]
    # A routine that outnumbers the path may take turns of its own.
    if (turns := alike.filter(during)).height <= 2 * path.height:
        evidence.append(_log_turn_taking(_daily_states(turns)) - _log_periods(alike, path))

    # Each choice pays a price whose inverses add up to one or less, such as k (k - 1) for a ring of k.
    accounts, size = len({*hops["source"], *hops["target"]}), path["source"].n_unique()
    used, possible = on_route.n_unique(["source", "target"]), size * (size - 1)
    routes = 2 * (math.factorial(size - 1) if used == size else size**2 * math.comb(possible, used))
    return max(evidence) - math.log(2 * math.comb(accounts, size) * possible * routes)


def _log_periods(hops: pl.DataFrame, path: pl.DataFrame) -> float:
    """Give the log of the price of leaving out the hops before and after a path."""
    outside = (hops["date"] < path["date"][0]).sum(), (hops["date"] > path["date"][-1]).sum()
    return sum(math.log((count + 1) * (count + 2)) for count in outside)


def _log_turn_taking(states: list[str]) -> float:
    """Give the log Bayes factor of a first-order chain against every order of the states being as likely."""
    if not 2 <= len(set(states)) <= _MOST_STATES:
        return 0.0
    counts = MarkovChain.fit(states, order=1).counts
    arrivals, prior = counts.sum(axis=0), _SPARSE_PRIOR / len(counts)
    chain = (gammaln(counts + prior) - gammaln(prior)).sum()
    chain -= (gammaln(counts.sum(axis=1) + _SPARSE_PRIOR) - gammaln(_SPARSE_PRIOR)).sum()
    return float(chain + gammaln(arrivals.sum() + 1) - gammaln(arrivals + 1).sum())


def _log_spell(inside: int, total: int, share: float) -> float:
    """Give the log Bayes factor for some of the hops being packed into a share of the accounts' business.

    If hops keep pace with that business, the share spanned by successive ones has a beta distribution.
    """
    if inside < 2 or not 0 < share < (inside - 1) / (total + 1):
        return 0.0
    a, b = inside - 1, total - inside + 2
    return float(betaln(a, b)) - (a - 1) * math.log(share) - (b - 1) * math.log1p(-share)
