"""P-values: how to get one from a sequence, join two, and pay for a search."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

import ledgertrace.models as models

# Stronger evidence than this changes no decision, and a float could not hold much more.
SMALLEST_P = 1e-300


def from_log_evidence(log_e_value: float) -> float:
    """Turn a log Bayes factor, or any log e-value, into a p-value, by Markov's inequality."""
    return max(math.exp(-max(log_e_value, 0.0)), SMALLEST_P)


def order_p_value(states: ArrayLike, depth: int = 2) -> float:
    """Test whether states come in a pattern, against the null that any order of them is as likely.

    Context-tree weighting bets on the observed order, so no replicates are needed. The test takes the
    number of each state as given, which makes it independent of any test of those numbers.
    """
    codes = np.unique(np.asarray(states), return_inverse=True)[1]
    counts = np.bincount(codes[depth:])
    if np.count_nonzero(counts) < 2:
        return 1.0
    log_orderings = math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts)
    tree = models.ContextTreeWeighting.fit(codes, depth=depth, beta=0.5)
    return from_log_evidence(tree.log_evidence + log_orderings)


def at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial chance of so many hits or more."""
    return float(bdtrc(hits - 1, trials, min(chance, 1.0))) if hits else 1.0


def combine(first: float, second: float) -> float:
    """Join two independent p-values by Fisher's method."""
    product = max(first * second, SMALLEST_P)
    return product * (1 - math.log(product))


def after_search(p_value: float, searched: float) -> float:
    """Allow for having looked in `searched` places (Bonferroni), whatever their dependence."""
    return min(1.0, max(p_value, SMALLEST_P) * max(searched, 1))
