"""What the terms of one trip say about the next, as log likelihood ratios against chance.

A trip's terms are its lag, the log ratio of its two amounts and, in a journal, how fast its invoice was
settled. Matches can be found by chance, but chance gives their terms no memory.
"""

import math

import numpy as np

from ledgertrace.schemes.links import Floats, Indices
from ledgertrace.schemes.paths import closeness
from ledgertrace.schemes.round_tripping.chance import Chance, neighbours

# First-order models: how far the lag and the ratio move from one trip to the next.
_LAG_STEPS = (1.5, 4.0, 10.0)
_RATIO_STEPS = (0.0003, 0.003, 0.01, 0.025)

# Models with a longer memory: how far the lag and the ratio stray from their averages so far.
_LAG_SPREADS = (1.5, 3.0, 6.0)
_RATIO_SPREADS = (0.0002, 0.002, 0.005, 0.01, 0.02, 0.035)

_SETTLING_SPREAD = 5.0  # days
_ODD_SHARE = 0.05  # of trips, which may break the habit


def without_memory(terms: Floats, chance: Chance) -> Floats:
    """Score links on their own: a return is likeliest within a fortnight, and a few per cent short."""
    lag, ratio = terms
    lag_density = np.where(lag < 0, 0.6, 1.35) * closeness(lag, (8.0, 30.0)).mean(axis=0, keepdims=True)
    ratio_density = np.where(ratio < 0, 1.5, 0.5) * closeness(ratio, (0.025, 0.06)).mean(
        axis=0, keepdims=True
    )
    return _gains(chance, lag_density, ratio_density).ravel()


def around(terms: Floats, known: Floats, chance: Chance) -> Floats:
    """Score links by their distance from the terms of known trips. This only guides a search."""
    lag, ratio = terms - np.median(known, axis=1, keepdims=True)
    lag_scale, ratio_scale = np.maximum(known.std(axis=1), (_LAG_STEPS[0], _RATIO_STEPS[0]))
    return _gains(chance, closeness(lag, (lag_scale,)), closeness(ratio, (ratio_scale,))).ravel()


def after_last_trip(change: Floats, chance: Chance) -> Floats:
    """Score links by the change in their terms since the trip before, in one row for each model."""
    return _gains(chance, closeness(change[0], _LAG_STEPS), closeness(change[1], _RATIO_STEPS))


def after_all_trips(terms: Floats, chance: Chance) -> Floats:
    """Score each trip but the first against the average of those before it, in one row for each model."""
    seen = np.arange(1, terms.shape[1])
    lag, ratio = terms[:, 1:] - np.cumsum(terms, axis=1)[:, :-1] / seen

    def density(surprise: Floats, spreads: tuple[float, ...]) -> Floats:
        spread = np.outer(spreads, np.sqrt(1 + 1 / seen))
        bell = np.exp(-0.5 * (surprise / spread) ** 2) / (spread * math.sqrt(2 * math.pi))
        return np.asarray((1 - _ODD_SHARE) * bell + _ODD_SHARE * closeness(surprise, spreads))

    return _gains(chance, density(lag, _LAG_SPREADS), density(ratio, _RATIO_SPREADS))


def settled_alike(days: Floats, earlier: Indices, later: Indices) -> Floats:
    """Score an invoice for being settled as fast as the last trip's, and not as its payer's usually are."""

    def likeness(others: Floats) -> Floats:
        bell = np.exp(-0.5 * ((others - days[earlier, None]) / _SETTLING_SPREAD) ** 2)
        return np.asarray(_ODD_SHARE + bell.mean(axis=1))

    return np.asarray(np.log(likeness(days[later, None]) / likeness(days[neighbours(len(days), later)])))


def _gains(chance: Chance, lag_densities: Floats, ratio_densities: Floats) -> Floats:
    """Compare the null with every pairing of a row of lag densities and a row of ratio densities."""
    date = np.log(np.maximum(chance.per_day / lag_densities, chance.of_date))
    amount = np.log(np.maximum(chance.per_log_amount / ratio_densities, chance.of_amount))
    gains = -np.maximum(date[:, None] + amount, np.log(chance.of_both + 1e-100))
    return np.asarray(np.concatenate(gains))
