"""What a transition matrix says about cycling and rigidity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats
from ledgertrace.models.labels import State
from ledgertrace.models.threads import one_thread

# The textbook's rules: dominance over 0.9 suggests round trips, and entropy under ln 2 suggests lapping.
TEXTBOOK_DOMINANCE = 0.9
TEXTBOOK_ENTROPY = math.log(2)
# Eigenvalues that agree to this many digits count as equal, and angles smaller than this as none.
DIGITS = 6
# A state is visited if it is expected to be entered or left at least this often.
VISITED = 0.5


@dataclass(frozen=True)
class Signature:
    """The marks of a first-order chain.

    Attributes:
        dominance: The second-largest eigenvalue modulus: how slowly the chain forgets where it was.
        angle: That eigenvalue's angle in radians, from 0 (staying put) to pi (alternating).
        period: Steps to one turn at that angle, or None if the angle is 0.
        rotation: The largest modulus among eigenvalues that do turn. A sticky chain scores low here.
        cycle: The loop of two or more states that the likeliest moves lead round, or () if there is none.
        cycle_strength: The geometric mean of the probabilities round that loop.
        entropy: The unweighted mean of the rows' entropies, in nats.
    """

    dominance: float
    angle: float
    period: float | None
    rotation: float
    cycle: tuple[State, ...]
    cycle_strength: float
    entropy: float


@one_thread
def signature(transitions: ArrayLike, states: Sequence[State] | None = None) -> Signature:
    """Read the signature of a square matrix of chances or counts. Each row is scaled to sum to 1.

    Parameters
    ----------
    transitions
        A row of zeros is a state that is never left. It closes no cycle, and has no entropy to average.
    states
        The names of its rows and columns.

    Returns
    -------
    A `Signature`: the cycle `dominance`, its `angle` and `period`, the strongest `cycle`, and the `entropy`.

    >>> marks = signature([[0.05, 0.9, 0.05], [0.05, 0.05, 0.9], [0.9, 0.05, 0.05]], "abc")
    >>> round(marks.dominance, 2), round(marks.period, 2), marks.cycle
    (0.85, 3.0, ('a', 'b', 'c'))
    >>> sticky = signature([[0.95, 0.05], [0.05, 0.95]])
    >>> round(sticky.dominance, 2), sticky.period, sticky.cycle
    (0.9, None, ())
    """
    matrix = stochastic(transitions)
    names = range(len(matrix)) if states is None else states
    if len(names) != len(matrix):
        raise InputError(f"There are {len(names)} states for a matrix of {len(matrix)} rows.")
    eigenvalues = np.linalg.eigvals(matrix)
    others = np.delete(eigenvalues, np.abs(eigenvalues - 1).argmin())
    others = others[np.abs(others).round(DIGITS) > 0]
    moduli, angles = np.minimum(np.abs(others), 1.0), np.abs(np.angle(others))
    turns = angles.round(DIGITS) > 0
    dominance = angle = 0.0
    if len(others):
        # A pure cycle has all its eigenvalues on the unit circle. The slowest turn is the cycle's own.
        leading = np.lexsort((angles, ~turns, -moduli.round(DIGITS)))[0]
        dominance, angle = float(moduli[leading]), float(angles[leading] * turns[leading])
    loop, strength = _strongest_loop(matrix)
    entropy = np.sum(matrix * np.log(np.where(matrix > 0, matrix, 1.0))) / max(matrix.any(axis=1).sum(), 1)
    return Signature(
        dominance=dominance,
        angle=angle,
        period=2 * math.pi / angle if angle else None,
        rotation=float(moduli[turns].max(initial=0.0)),
        cycle=tuple(names[state] for state in loop),
        cycle_strength=strength,
        entropy=abs(float(entropy)),
    )


def signature_of_visited(counts: Floats, states: Sequence[State]) -> Signature:
    """Read the signature of expected counts, over only the states that they visit."""
    leaves = counts.sum(axis=1) >= VISITED
    visited = np.flatnonzero(leaves | (counts.sum(axis=0) >= min(VISITED, counts.max())))
    table = (counts * leaves[:, None])[np.ix_(visited, visited)]
    return signature(table, [states[state] for state in visited.tolist()])


def stochastic(transitions: ArrayLike) -> Floats:
    """Check a square matrix and scale its rows to sum to 1. An empty row stays empty."""
    matrix = np.array(transitions, dtype=np.float64)
    square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0
    if not square or not np.isfinite(matrix).all() or (matrix < 0).any():
        raise InputError("A transition matrix must be square, with finite entries of zero or more.")
    totals = matrix.sum(axis=1, keepdims=True)
    matrix /= np.where(totals > 0, totals, 1.0)
    return matrix


def _strongest_loop(matrix: Floats) -> tuple[list[int], float]:
    """Follow the likeliest move from every state, and return the best loop that this falls into."""
    moves = np.where(matrix.any(axis=1), matrix.round(DIGITS).argmax(axis=1), range(len(matrix))).tolist()
    best: tuple[list[int], float] = [], 0.0
    visited: set[int] = set()
    for state in range(len(moves)):
        path = []
        while state not in visited:
            visited.add(state)
            path.append(state)
            state = moves[state]
        loop = path[path.index(state) :] if state in path else []
        if len(loop) > 1:
            strength = float(np.exp(np.mean([np.log(matrix[stop, moves[stop]]) for stop in loop])))
            if strength > best[1]:
                first = loop.index(min(loop))
                best = loop[first:] + loop[:first], strength
    return best
