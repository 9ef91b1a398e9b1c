"""The test of one payee against one payer: a Markov chain over the terms of successive trips.

A trip's terms are its lag and the ratio of its two amounts. Under the null, the payer's receipts owe nothing
to the payments. Under the alternative, some payments come back, each on terms close to those of the trip
before. Matches can be found by chance, but chance gives their terms no memory.
"""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.schemes.links import Events, Floats, Indices, expand, link_near, one_to_one
from ledgertrace.schemes.paths import best_path, closeness
from ledgertrace.schemes.round_tripping.chance import Chance, chance_of, neighbours, settlement_days
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, Movements, View

LONGEST_LAG = 45

# The widest gap between the two amounts, as a log ratio. Under one name it leaves room for a sales tax.
_RELAYED_GAP = 0.12
DIRECT_GAP = 0.25

# The models: how far the ratio and the lag move between trips, and the share of payments that come back.
_RATIO_SCALES = (0.0003, 0.003, 0.01, 0.025)
_LAG_SCALES = (1.5, 4.0, 10.0)
_SHARES = np.array([0.95, 0.55, 0.12])

# Models with a longer memory: how far the ratio and the lag stray from their averages so far.
_RATIO_SPREADS = (0.0002, 0.002, 0.005, 0.01, 0.02)
_LAG_SPREADS = (1.5, 3.0, 6.0)
_SETTLING_SCALE = 5.0

# These bound the work on a pair of very busy parties.
_MOST_RIVALS = 60
_MOST_LINKS = 600
_LOOK_AHEAD = 40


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


def trace_trips(view: View, payee: int, payer: int) -> Trips | None:
    """Find the run of trips with the most evidence, if there is one."""
    outs, ins = view.outs.of(payee), view.ins.of(payer)
    widest_gap = DIRECT_GAP if payee == payer else _RELAYED_GAP
    paid, received = (Events(np.zeros_like(side.day), side.day) for side in (outs, ins))
    lags = (-LONGEST_LAG, LONGEST_LAG)
    out, back = link_near(paid, received, (outs.amount, ins.amount), widest_gap, lags, _MOST_RIVALS)
    if min(len(set(out.tolist())), len(set(back.tolist()))) < FEWEST_TRIPS:
        return None
    lag, ratio = ins.day[back] - outs.day[out], np.log(ins.amount[back] / outs.amount[out])
    chance = chance_of(ins, back)
    alone = _gain(chance, _first_ratio(ratio), _first_lag(lag))
    if len(out) > _MOST_LINKS:
        keep = np.sort(np.argsort(-alone, kind="stable")[:_MOST_LINKS])
        out, back, lag, ratio, alone = out[keep], back[keep], lag[keep], ratio[keep], alone[keep]
        chance = Chance(*(column[keep] for column in chance))

    following = np.searchsorted(out, out, side="right")
    earlier, later = expand(following, np.minimum(len(out) - following, _LOOK_AHEAD))
    onward = back[later] > back[earlier]
    earlier, later = earlier[onward], later[onward]
    skips = np.log(_SHARES)[:, None] + np.log1p(-_SHARES)[:, None] * (out[later] - out[earlier] - 1)
    remembered = _gain(
        Chance(*(column[later] for column in chance)),
        closeness(ratio[later] - ratio[earlier], _RATIO_SCALES)[:, None],
        closeness((lag[later] - lag[earlier]).astype(np.float64), _LAG_SCALES),
    )
    settling = np.zeros(len(later))
    if view.settled_by:
        settling = _settled_alike(settlement_days(ins, view.settled_by.of(payer)), back[earlier], back[later])
    # A name set up for the purpose starts with its first payment.
    opening = alone + np.log(0.5 / len(outs.day) + 0.5 * (out == 0))
    models = np.vstack([alone[later], *(remembered + settling)])
    path = best_path(opening, earlier, later, np.vstack(models[:, None] + skips))
    if len(path.events) < FEWEST_TRIPS:
        return None
    money = best_path(opening, earlier, later, alone[later] + skips)
    terms = np.array([lag, ratio])
    steady = _long_memory(terms[:, path.events], Chance(*(column[path.events[1:]] for column in chance)))
    steady = steady[:, None] + (skips + settling)[:, path.steps]
    steady_evidence = opening[path.events[0]] + _log_mean_exp(np.cumsum(np.vstack(steady), axis=1)).max()
    evidence = float(_log_mean_exp(np.array([path.log_evidence, steady_evidence])))
    trips = _complete(path.events, out, back, terms, chance)
    return Trips(outs.take(out[trips]), ins.take(back[trips]), evidence, money.log_evidence)


def _log_mean_exp(values: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(values) - math.log(len(values)))


def _settled_alike(days: Floats, earlier: Indices, later: Indices) -> Floats:
    """Give the log likelihood ratio that an invoice is settled as fast as the last trip's, not as usual."""

    def likeness(others: Floats) -> Floats:
        return np.asarray(0.05 + np.exp(-0.5 * ((others - days[earlier, None]) / _SETTLING_SCALE) ** 2))

    return np.asarray(
        np.log(likeness(days[later, None])[:, 0] / likeness(days[neighbours(len(days), later)]).mean(axis=1))
    )


def _long_memory(terms: Floats, chance: Chance) -> Floats:
    """Score each trip but the first against the average of all before it, in one row for each model."""
    seen = np.arange(1, terms.shape[1])
    surprise = terms[:, 1:] - np.cumsum(terms, axis=1)[:, :-1] / seen

    def density(change: Floats, scales: tuple[float, ...]) -> Floats:
        spread = np.outer(scales, np.sqrt(1 + 1 / seen))
        bell = np.exp(-0.5 * (change / spread) ** 2) / (spread * math.sqrt(2 * math.pi))
        return np.asarray(0.95 * bell + 0.05 * closeness(change, scales))

    return np.vstack(
        _gain(chance, density(surprise[1], _RATIO_SPREADS)[:, None], density(surprise[0], _LAG_SPREADS))
    )


def _first_ratio(ratio: Floats) -> Floats:
    """Give the prior density of a log ratio: mostly within a few per cent, and a loss more often than not."""
    return np.where(ratio < 0, 1.3, 0.7) * closeness(ratio, (0.04,))[0]


def _first_lag(lag: Indices) -> Floats:
    """Give the prior density of a lag: mostly within a fortnight, and out first more often than not."""
    return np.where(lag < 0, 0.6, 1.35) * closeness(lag.astype(np.float64), (12.0,))[0]


def _gain(chance: Chance, ratio_density: Floats, lag_density: Floats) -> Floats:
    """Give the log likelihood ratio of receipts that a model expected with these densities."""
    amount = np.log(np.maximum(chance.per_log_amount / ratio_density, chance.of_amount))
    date = np.log(np.maximum(chance.per_day / lag_density, chance.of_date))
    return np.asarray(-np.maximum(amount + date, np.log(chance.of_both + 1e-100)))


def _complete(path: Indices, out: Indices, back: Indices, terms: Floats, chance: Chance) -> Indices:
    """Add the trips on the path's terms that it could not take, as when one overtook another."""
    slack = np.array([[3], [0.003]])
    low, high = np.quantile(terms[:, path], [0.05, 0.95], axis=1)[:, :, None]
    inside = ((terms >= low - slack) & (terms <= high + slack)).all(axis=0)
    inside &= chance.per_day * chance.per_log_amount * np.prod(high - low + 2 * slack) < 0.25
    inside[path] = True
    links = np.flatnonzero(inside)
    cost = np.abs(terms[1, links] - np.median(terms[1, path])) - np.isin(links, path)
    return links[one_to_one(out[links], back[links], cost)]
