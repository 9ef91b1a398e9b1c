"""E-values for figures that are roughly normal: that two move together, or that one is too high."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ledgertrace.evidence.pooling import log_mean

# The ratio of explained to unexplained variance that is expected. The evidence is averaged over these.
_STRENGTHS = np.array([1.0, 10.0, 100.0, 1000.0])
# Likewise, how many standard errors a figure is expected to be too high by.
_SHIFTS = np.array([3.0, 4.5, 7.0, 12.0])


def detrended(figures: NDArray[np.float64], terms: int = 2) -> NDArray[np.float64]:
    """Take a fitted line out of each column of figures, or with one term only its mean."""
    trend = np.vander(np.arange(len(figures)), terms)
    return np.asarray(figures - trend @ np.linalg.lstsq(trend, figures)[0])


def dependence(correlation: ArrayLike, freedom: ArrayLike) -> NDArray[np.float64]:
    """Give the log e-value of a correlation, against the null of independent normal figures.

    `freedom` is the number of pairs, less the terms (such as a mean and a trend) taken out of both. This is
    the Bayes factor of Zellner's g-prior. Only a positive correlation counts.

    >>> bool(dependence(0.9, 20) > 10), bool(dependence(0.1, 20) < 0)
    (True, True)
    """
    explained = np.clip(np.asarray(correlation, dtype=np.float64), 0, 1)[..., None] ** 2
    pairs = np.asarray(freedom, dtype=np.float64)[..., None]
    scale = pairs * _STRENGTHS
    return log_mean((pairs - 1) / 2 * np.log1p(scale) - pairs / 2 * np.log1p(scale * (1 - explained)))


def excess(score: ArrayLike) -> NDArray[np.float64]:
    """Give the log e-value of a figure that lies `score` standard errors above the most that the null allows.

    >>> bool(excess(5.0) > 10), bool(excess(0.0) < 0)
    (True, True)
    """
    scores = np.minimum(np.asarray(score, dtype=np.float64), 2 * _SHIFTS[-1])[..., None]
    return log_mean(_SHIFTS * scores - _SHIFTS**2 / 2)
