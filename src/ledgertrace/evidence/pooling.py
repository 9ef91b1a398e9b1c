"""Evidence from many subjects together, where a scheme uses an unknown few of them."""

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.models.arrays import Floats

# How many subjects a scheme is expected to use. The evidence is averaged over these.
_USED = np.array([0.5, 2.0, 8.0])


def log_mean(weights: Floats, axis: int = -1) -> Floats:
    """Average e-values that are given as logarithms. The average is an e-value too.

    >>> float(np.exp(log_mean(np.log(np.array([1.0, 3.0])))).round(6))
    2.0
    """
    top = weights.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(weights - top).mean(axis=axis)) + top.squeeze(axis))


def hedged(weights: ArrayLike, doubt: float) -> Floats:
    """Weigh a sign that a scheme need not show. `doubt` is the prior chance that it does not.

    This mixes the e-value with 1, so the lack of the sign costs no more than `log(doubt)`.

    >>> np.exp(hedged([-np.inf, 0.0, np.log(11)], doubt=0.1)).round(6).tolist()
    [0.1, 1.0, 10.0]
    """
    return np.asarray(np.logaddexp(np.asarray(weights) + np.log(1 - doubt), np.log(doubt)))


def pool(weights: Floats, subjects: int | None = None) -> tuple[Floats, Floats]:
    """Join the log e-values of independent subjects, which lie along the last axis.

    Each subject is taken to be in the scheme with a small chance. So one strong subject pays for the search
    as it would alone, and several moderate ones add up. `subjects` counts all that were searched, where
    `weights` leaves out those with no evidence at all.

    The results are the log e-value of them all, and each subject's chance of being in the scheme.

    >>> weight, chances = pool(np.array([9.0, 9.0, -2.0]), subjects=100)
    >>> bool(weight > 6), chances.round().tolist()
    (True, [1.0, 1.0, 0.0])
    """
    subjects = subjects or weights.shape[-1]
    shares = (_USED / (_USED + subjects - 1 + 1e-9)).reshape(-1, *[1] * weights.ndim)
    inside = np.log(shares) + weights
    either = np.logaddexp(inside, np.log1p(-shares))
    totals = either.sum(axis=-1) + (subjects - weights.shape[-1]) * np.log1p(-shares[..., 0])
    weight = log_mean(totals, axis=0)
    belief = np.exp(totals - weight) / len(_USED)
    return weight, (belief[..., None] * np.exp(inside - either)).sum(axis=0)
