"""The stretch of a series that best repeats an earlier one, exactly or with small changes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ledgertrace.schemes.links import Floats, Indices

# A copy is taken to keep this share of its figures.
COPIED = 0.9
# A calm or rounded series hovers round a few values for a while, so a figure's chance is judged among this
# many before it as well as in the whole series.
RECENT = 12
# Comparing every lag is quadratic. A very long series is compared at the shortest lags that fit in this.
MOST_COMPARISONS = 2_000_000


class Copy(NamedTuple):
    """Figures `start` to `stop` repeat those `lag` earlier. The evidence allows for every start and lag."""

    start: int
    stop: int
    lag: int
    log_evidence: float


def best_copy(values: Floats, tolerance: float, lags: Indices) -> Copy:
    """Bet on each figure being within `tolerance` of the one some lag before, and find the best run."""
    lags = lags[: max(MOST_COMPARISONS // len(values), RECENT)]
    if not len(lags):
        return Copy(0, 0, 0, 0.0)
    reach = max(int(lags[-1]), RECENT)
    # Row k holds the series as it stood k periods earlier.
    earlier = sliding_window_view(np.append(np.full(reach, np.nan), values), len(values))[::-1]
    ordered = np.sort(values)
    alike = np.searchsorted(ordered, values + tolerance, "right") - np.searchsorted(
        ordered, values - tolerance
    )
    recently = (np.abs(earlier[1 : RECENT + 1] - values) <= tolerance).mean(axis=0)
    chance = np.maximum(alike / len(values), recently)
    # A figure that stays as it was, like a fixed rent, says nothing.
    gain = np.log(COPIED / chance + 1 - COPIED) * ~(np.abs(earlier[1] - values) <= tolerance)
    score = np.where(np.abs(earlier[lags] - values) <= tolerance, gain, math.log(1 - COPIED))
    running = np.cumsum(np.pad(score, ((0, 0), (1, 0))), axis=1)
    height = running - np.minimum.accumulate(running, axis=1)
    row, stop = divmod(int(height.argmax()), height.shape[1])
    start = stop - int(np.argmin(running[row, stop::-1]))
    return Copy(start, stop, int(lags[row]), float(height[row, stop]) - math.log(score.size))
