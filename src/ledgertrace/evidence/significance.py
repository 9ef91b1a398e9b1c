"""P-values: from an e-value, from a count, and after a search."""

import math

from scipy.special import bdtrc

# Stronger evidence than this changes no decision, and a float could not hold much more.
SMALLEST_P = 1e-300


def from_log_evidence(log_e_value: float) -> float:
    """Turn a log Bayes factor, or any log e-value, into a p-value, by Markov's inequality."""
    return max(math.exp(-max(log_e_value, 0.0)), SMALLEST_P)


def at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial chance of so many hits or more."""
    return float(bdtrc(hits - 1, trials, min(chance, 1.0))) if hits else 1.0


def after_search(p_value: float, searched: float) -> float:
    """Allow for having looked in `searched` places (Bonferroni), whatever their dependence."""
    return min(1.0, max(p_value, SMALLEST_P) * max(searched, 1))
