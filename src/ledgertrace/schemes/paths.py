"""The likeliest path of one sum of money through linked events, under several Markov models at once."""

import math
from typing import NamedTuple

import numba
import numpy as np

from ledgertrace.schemes.links import Floats, Indices

# The share of steps that may ignore the step before, so that one odd step does not end a path.
_STRAY = 0.03
_STRAY_SCALE = 8.0


class Path(NamedTuple):
    """Events in order along the money, and the log Bayes factor that they earn against chance."""

    events: Indices
    steps: Indices  # the step that led to each event but the first
    model: int
    log_evidence: float


def best_path(opening: Floats, earlier: Indices, later: Indices, gains: Floats) -> Path:
    """Find the path with the most evidence, and charge it for the choice of model (Viterbi's algorithm).

    A path earns `opening[event]` for its first event, and `gains[model, step]` for each step from
    `earlier[step]` to `later[step]`. The steps must be sorted by `earlier`, and lead to higher events.
    If the gains are log likelihood ratios times the prior of each step, the evidence of the best path is
    at most that of the sum over all paths, so it already allows for the search among them.
    """
    score = np.tile(opening, (len(gains), 1))
    arrival = np.full(score.shape, -1, dtype=np.int64)
    _relax(score, arrival, earlier, later, np.ascontiguousarray(gains))
    model, last = divmod(int(score.argmax()), len(opening))
    events, steps = [last], []
    while (step := arrival[model, events[-1]]) >= 0:
        steps.append(step)
        events.append(earlier[step])
    evidence = float(score[model, last]) - math.log(len(gains))
    return Path(np.array(events[::-1]), np.array(steps[::-1], dtype=np.int64), model, evidence)


def closeness(change: Floats, scales: tuple[float, ...]) -> Floats:
    """Give the density of each change under a Laplace law with long tails, in one row for each scale."""
    scale = np.array(scales)[:, None]
    distance = np.abs(change) / scale
    shape = (1 - _STRAY) * np.exp(-distance) + _STRAY / _STRAY_SCALE * np.exp(-distance / _STRAY_SCALE)
    return np.asarray(np.maximum(shape / (2 * scale), 1e-100))  # never zero, as callers take its log


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _relax(score: Floats, arrival: Indices, earlier: Indices, later: Indices, gains: Floats) -> None:
    for model in range(gains.shape[0]):
        for step in range(gains.shape[1]):
            reached = score[model, earlier[step]] + gains[model, step]
            if reached > score[model, later[step]]:
                score[model, later[step]] = reached
                arrival[model, later[step]] = step
