"""Hidden regimes behind any observations: how likely the data are, and which regime held when.

Every function but `through_moves` takes the same arguments:

- `log_likelihoods` has a row a step and a column a regime: the log-probability, or log-density, of what was
  observed if that regime held. Minus infinity rules a regime out. Ratios against one regime also serve.
- `start` holds each regime's chance at a sequence's first step.
- `transitions[a, b]` is the chance that regime b follows regime a. Zeros are allowed.
- `lengths` splits the rows into independent sequences. The default is one sequence.

The sums are kept in logarithms, so a regime that falls thousands of nats behind can still recover.
See Rabiner (1989), A tutorial on hidden Markov models, Proceedings of the IEEE 77(2).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, distributions, sum_runs
from ledgertrace.models.compiled import inner_kernel, kernel


def forward(
    log_likelihoods: ArrayLike, start: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None = None
) -> Floats:
    """Return each sequence's log-likelihood, summed over all paths through the regimes.

    >>> seen = np.log([[0.9, 0.1], [0.2, 0.8]])
    >>> np.exp(forward(seen, [1, 0], [[0.5, 0.5], [0, 1]])).round(2).tolist()
    [0.45]
    """
    checked = _checked(log_likelihoods, start, transitions, lengths)
    return sum_runs(_filter(*checked)[1], checked[3])


def filtered(
    log_likelihoods: ArrayLike, start: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """Return each regime's chance given the steps up to each one, and each step's log-likelihood given those
    before it. A step that no regime allows scores minus infinity, and tells nothing about the regime.

    >>> chances, scores = filtered(np.log([[0.9, 0.1], [0.2, 0.8]]), [1, 0], [[0.5, 0.5], [0, 1]])
    >>> chances.round(2).tolist(), np.exp(scores).round(2).tolist()
    ([[1.0, 0.0], [0.2, 0.8]], [0.9, 0.5])
    """
    beliefs, scores = _filter(*_checked(log_likelihoods, start, transitions, lengths))
    return np.exp(beliefs), scores


def posteriors(
    log_likelihoods: ArrayLike, start: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None = None
) -> Floats:
    """Return each regime's chance at each step, given the whole sequence, as (steps, regimes).

    A step that no regime allows is passed over.

    >>> posteriors(np.log([[0.5, 0.5], [0.2, 0.8]]), [0.5, 0.5], np.eye(2)).round(2).tolist()
    [[0.2, 0.8], [0.2, 0.8]]
    """
    seen, first, moves, sizes = _checked(log_likelihoods, start, transitions, lengths)
    beliefs, scores = _filter(seen, first, moves, sizes)
    _smooth(beliefs, scores, seen, moves, sizes)
    return np.exp(beliefs, out=beliefs)


def viterbi(
    log_likelihoods: ArrayLike, start: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None = None
) -> Ints:
    """Return the regime of each step on the most probable path. A tie goes to the lower regime.

    A step that no regime allows is passed over.

    >>> seen = np.log([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1], [0.01, 0.99]])
    >>> viterbi(seen, [1, 0], [[0.9, 0.1], [0.1, 0.9]]).tolist()
    [0, 0, 0, 1]
    """
    seen, first, moves, sizes = _checked(log_likelihoods, start, transitions, lengths)
    origins, path = np.zeros(seen.shape, dtype=np.int32), np.empty(len(seen), dtype=np.int64)
    _best_path(seen, first, moves, sizes, np.empty(len(first)), np.empty(len(first)), origins, path)
    return path


def through_moves(weights: ArrayLike, start: ArrayLike) -> tuple[float, Floats]:
    """Return one sequence's log-likelihood and each move's chance, where what is seen depends on the move.

    `weights[step, a, b]` is the chance of moving from a to b at that step, times the likelihood of what was
    seen. `start` holds the chances before the first step. The moves' chances, given the whole sequence, have
    the shape of `weights`. Each step is rescaled and not kept in logarithms, which suits many regimes. If no
    path is possible, the log-likelihood is minus infinity and the chances are 0.

    >>> score, chances = through_moves([[[0.1, 0.3], [0, 1]], [[0.5, 0.5], [0, 1]]], [1, 0])
    >>> round(math.exp(score), 2), chances[0].round(2).tolist()
    (0.4, [[0.25, 0.75], [0.0, 0.0]])
    """
    moves = np.array(weights, dtype=np.float64)
    if (
        moves.ndim != 3
        or moves.shape[1] != moves.shape[2]
        or not 0 <= moves.min(initial=0) <= moves.sum() < np.inf
    ):
        raise InputError("The weights need a square table for each step, of finite numbers from 0 up.")
    beliefs, score = [distributions("start", start, moves.shape[1:2])], 0.0
    for move in moves:
        reached = beliefs[-1] @ move
        if not (total := reached.sum()):
            return -math.inf, np.zeros_like(moves)
        beliefs.append(reached / total)
        score += math.log(total)
    after = beliefs.pop()
    for move, belief in zip(moves[::-1], beliefs[::-1], strict=True):
        move *= belief[:, None]
        move *= after / np.maximum(move.sum(axis=0), 1e-300)
        after = move.sum(axis=1)
    return score, moves


def _checked(
    log_likelihoods: ArrayLike, start: ArrayLike, transitions: ArrayLike, lengths: ArrayLike | None
) -> tuple[Floats, Floats, Floats, Ints]:
    seen = np.ascontiguousarray(log_likelihoods, dtype=np.float64)
    if seen.ndim != 2 or not (seen < np.inf).all():
        raise InputError("The log-likelihoods need a row a step and a column a regime, and no NaN or +inf.")
    count = seen.shape[1]
    first = distributions("start", start, (count,))
    moves = distributions("transitions", transitions, (count, count))
    sizes = np.array([len(seen)] if lengths is None else lengths, dtype=np.int64)
    if sizes.ndim != 1 or sizes.sum() != len(seen) or (sizes < 0).any():
        raise InputError(f"The lengths must be counts that add up to the {len(seen)} steps.")
    with np.errstate(divide="ignore"):
        return seen, np.log(first), np.log(moves), sizes


@inner_kernel
def _log_add(one: float, other: float) -> float:
    high, low = (one, other) if one > other else (other, one)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def _filter(seen: Floats, first: Floats, moves: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    beliefs, scores = np.empty(seen.shape), np.empty(len(seen))
    _forward_pass(seen, first, moves, lengths, beliefs, scores)
    return beliefs, scores


@kernel
def _forward_pass(
    seen: Floats, first: Floats, moves: Floats, lengths: Ints, beliefs: Floats, scores: Floats
) -> None:
    count = len(first)
    stop = 0
    for length in lengths:
        begin, stop = stop, stop + length
        for step in range(begin, stop):
            total = -math.inf
            for now in range(count):
                prior = first[now] if step == begin else -math.inf
                for before in range(count if step > begin else 0):
                    prior = _log_add(prior, beliefs[step - 1, before] + moves[before, now])
                beliefs[step, now] = prior
                total = _log_add(total, prior + seen[step, now])
            scores[step] = total
            for now in range(count if total > -math.inf else 0):
                beliefs[step, now] += seen[step, now] - total


@kernel
def _smooth(beliefs: Floats, scores: Floats, seen: Floats, moves: Floats, lengths: Ints) -> None:
    """Turn filtered beliefs into posteriors, in place, by the backward recursion."""
    count = len(moves)
    future, ahead = np.empty(count), np.empty(count)
    stop = 0
    for length in lengths:
        begin, stop = stop, stop + length
        future[:] = 0.0
        for step in range(stop - 1, begin, -1):
            for now in range(count):
                evidence = seen[step, now] - scores[step] if scores[step] > -math.inf else 0.0
                ahead[now] = future[now] + evidence
            for before in range(count):
                total = -math.inf
                for now in range(count):
                    total = _log_add(total, moves[before, now] + ahead[now])
                future[before] = total
                beliefs[step - 1, before] += total


@kernel
def _best_path(
    seen: Floats,
    first: Floats,
    moves: Floats,
    lengths: Ints,
    best: Floats,
    reached: Floats,
    origins: Ints,
    path: Ints,
) -> None:
    count = len(first)
    stop = 0
    for length in lengths:
        begin, stop = stop, stop + length
        for step in range(begin, stop):
            possible = False
            for now in range(count):
                reached[now] = first[now] if step == begin else -math.inf
                for before in range(count if step > begin else 0):
                    if best[before] + moves[before, now] > reached[now]:
                        reached[now], origins[step, now] = best[before] + moves[before, now], before
                possible |= reached[now] + seen[step, now] > -math.inf
            for now in range(count):
                best[now] = reached[now] + (seen[step, now] if possible else 0.0)
        regime = 0
        for now in range(count):
            regime = now if best[now] > best[regime] else regime
        for step in range(stop - 1, begin - 1, -1):
            path[step] = regime
            regime = origins[step, regime]
