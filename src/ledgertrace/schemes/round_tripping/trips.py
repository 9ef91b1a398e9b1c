"""The test of one payee against one payer: a Markov chain over the terms of successive trips.

Under the null, the payer's receipts owe nothing to the payments. Under the alternative, some payments come
back, each on terms close to those of the trips before.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ledgertrace.schemes.links import Events, Floats, Indices, expand, link_near, one_to_one
from ledgertrace.schemes.paths import Path, best_path
from ledgertrace.schemes.round_tripping import terms as scores
from ledgertrace.schemes.round_tripping.chance import Chance, chance_of, settlement_days
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, Movements, View

LONGEST_LAG = 55

# The widest gap between the two amounts, as a log ratio. Under one name it leaves room for a sales tax.
_RELAYED_GAP = 0.12
DIRECT_GAP = 0.25

# Each model is tried with each of these shares of payments that come back.
_SHARES = np.array([[0.95], [0.55], [0.12]])

# These bound the work on a pair of very busy parties.
_MOST_RIVALS = 60
_MOST_LINKS = 600
_LOOK_AHEAD = 40

# A link off the path is listed with its trips if it has their terms, within this leeway in lag and ratio,
# and chance would seldom put one there.
_LEEWAY = np.array([[3], [0.003]])
_DOUBTFUL = 0.25


@dataclass(frozen=True)
class Trips:
    """Matched movements, one pair for each trip, and their log Bayes factors against chance."""

    outs: Movements
    ins: Movements
    log_evidence: float
    money_log_evidence: float  # with each trip's terms judged alone, as if the chain had no memory

    @property
    def lags(self) -> Indices:
        """Days from each payment to its return; negative where the money came in first."""
        return self.ins.day - self.outs.day

    @property
    def returned(self) -> Floats:
        """Each return as a share of its payment."""
        return self.ins.amount / self.outs.amount


class _Links(NamedTuple):
    """Payments and receipts that could be trips, in the order of both. `terms` has lags above log ratios."""

    out: Indices
    back: Indices
    terms: Floats
    chance: Chance

    def take(self, rows: Indices) -> "_Links":
        chance = Chance(*(column[rows] for column in self.chance))
        return _Links(self.out[rows], self.back[rows], self.terms[:, rows], chance)


def trace_trips(view: View, payee: int, payer: int) -> Trips | None:
    """Find the run of trips with the most evidence, if there is one."""
    outs, ins = view.outs.of(payee), view.ins.of(payer)
    links = _near_links(outs, ins, DIRECT_GAP if payee == payer else _RELAYED_GAP)
    if links is None:
        return None
    earlier, later = _steps(links)
    alone = scores.without_memory(links.terms, links.chance)
    # A payer of the right size is a coincidence in itself, so the first return is judged by the whole book.
    anyones = links.chance.from_anyone(ins.amount[links.back], view.ins)
    # A name that was set up for the purpose starts with its first payment.
    opening = scores.without_memory(links.terms, anyones) + np.log(
        0.5 / len(outs.day) + 0.5 * (links.out == 0)
    )
    skips = np.log(_SHARES) + np.log1p(-_SHARES) * (links.out[later] - links.out[earlier] - 1)
    settling = np.zeros(len(later))
    if view.settled_by:
        days = settlement_days(ins, view.settled_by.of(payer))
        settling = scores.settled_alike(days, links.back[earlier], links.back[later])

    change = links.terms[:, later] - links.terms[:, earlier]
    models = np.vstack([alone[later], scores.after_last_trip(change, links.take(later).chance) + settling])
    path = best_path(opening, earlier, later, np.concatenate(models[:, None] + skips))
    if len(path.events) < FEWEST_TRIPS:
        return None

    def steady_evidence(run: Path) -> float:
        steady = scores.after_all_trips(links.terms[:, run.events], links.take(run.events[1:]).chance)
        so_far = np.concatenate(steady[:, None] + (skips + settling)[:, run.steps]).cumsum(axis=1)
        return float(opening[run.events[0]] + np.logaddexp.reduce(so_far).max() - math.log(len(so_far)))

    # Loose terms break a first-order path into pieces, so the search is made again around its usual terms.
    usual = scores.around(links.terms, links.terms[:, path.events], links.chance)
    again = best_path(usual, earlier, later, usual[later] + settling + skips)
    run = max((run for run in (path, again) if len(run.events) >= FEWEST_TRIPS), key=steady_evidence)
    trips = links.take(_complete(links, run.events))
    return Trips(
        outs.take(trips.out),
        ins.take(trips.back),
        log_evidence=float(np.logaddexp(path.log_evidence, steady_evidence(run))) - math.log(2),
        money_log_evidence=best_path(opening, earlier, later, alone[later] + skips).log_evidence,
    )


def _near_links(outs: Movements, ins: Movements, gap: float) -> _Links | None:
    paid, received = (Events(np.zeros_like(side.day), side.day) for side in (outs, ins))
    lags = (-LONGEST_LAG, LONGEST_LAG)
    out, back = link_near(paid, received, (outs.amount, ins.amount), gap, lags, _MOST_RIVALS)
    if min(len(set(out.tolist())), len(set(back.tolist()))) < FEWEST_TRIPS:
        return None
    terms = np.array([ins.day[back] - outs.day[out], np.log(ins.amount[back] / outs.amount[out])])
    links = _Links(out, back, terms, chance_of(ins, back))
    if len(out) <= _MOST_LINKS:
        return links
    strongest = np.argsort(-scores.without_memory(terms, links.chance), kind="stable")
    return links.take(np.sort(strongest[:_MOST_LINKS]))


def _steps(links: _Links) -> tuple[Indices, Indices]:
    """List the links that could follow each one: a later payment, and a later receipt."""
    following = np.searchsorted(links.out, links.out, side="right")
    earlier, later = expand(following, np.minimum(len(following) - following, _LOOK_AHEAD))
    onward = links.back[later] > links.back[earlier]
    return earlier[onward], later[onward]


def _complete(links: _Links, path: Indices) -> Indices:
    """Add the trips on a path's terms that it could not take, as when one overtook another."""
    low, high = np.quantile(links.terms[:, path], [0.05, 0.95], axis=1)[:, :, None]
    low, high = low - _LEEWAY, high + _LEEWAY
    inside = ((links.terms >= low) & (links.terms <= high)).all(axis=0)
    inside &= links.chance.per_day * links.chance.per_log_amount * np.prod(high - low) < _DOUBTFUL
    inside[path] = True
    rows = np.flatnonzero(inside)
    cost = np.abs(links.terms[1, rows] - np.median(links.terms[1, path])) - np.isin(rows, path)
    return rows[one_to_one(links.out[rows], links.back[rows], cost)]
