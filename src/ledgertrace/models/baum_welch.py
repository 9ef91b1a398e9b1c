"""Fitting a hidden Markov model by EM (Baum-Welch), from several starts."""

import math
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.compiled import kernel
from ledgertrace.models.counts import smooth
from ledgertrace.models.em import MOST_SHRINKAGE, REACH_GROWTH, TRACE
from ledgertrace.models.sequences import Sequences

# Forward sums are multiplied by this power of two, which is exact, whenever they fall below its inverse.
RESCALE = 2.0**200
# Every start gets this many iterations. Then the better half get as many again, and so on.
HEAT = 5
# On long data, the starts race on about this many steps, in pieces of at most this length. Those of the
# leaders that reach different peaks go on to all of the data.
SAMPLE_STEPS, PIECE = 30_000, 1000
FINALISTS, SAME_PEAK = 3, 0.1


class HiddenParameters(NamedTuple):
    """Chances, or expected counts, of first regimes, of moves between regimes, and of states in regimes."""

    start: Floats
    transitions: Floats
    emissions: Floats


@dataclass
class Ascent:
    """One run of EM. `counts` are those expected under `parameters`, whose fit is `log_likelihood`."""

    data: Sequences
    parameters: HiddenParameters
    counts: HiddenParameters
    log_likelihood: float
    iterations: int = 0
    converged: bool = False
    reach: float = REACH_GROWTH

    def advance(self, iterations: int, tolerance: float) -> None:
        """Iterate until one EM step gains under `tolerance` nats, or `iterations` are done in all.

        An iteration is two EM steps and a leap along them (SQUAREM), which is kept only if it does no harm.
        """
        while not self.converged and self.iterations < iterations:
            self.iterations += 1
            origin, before = self.parameters, self.log_likelihood
            self.parameters = maximise(self.counts)
            self.counts, self.log_likelihood = expect(self.data, self.parameters)
            self.converged = self.log_likelihood - before < tolerance
            if not self.converged:
                self._leap(origin, self.parameters, maximise(self.counts))

    def _leap(self, origin: HiddenParameters, once: HiddenParameters, twice: HiddenParameters) -> None:
        """Extrapolate from where EM was, and from where one step and two steps took it."""
        steps = [b - a for a, b in zip(origin, once, strict=True)]
        bends = [c - 2 * b + a for a, b, c in zip(origin, once, twice, strict=True)]
        step_size, bend_size = (sum(float((part**2).sum()) for part in parts) for parts in (steps, bends))
        stride = min(max(math.sqrt(step_size / max(bend_size, 1e-300)), 1.0), self.reach)
        leap = HiddenParameters._make(
            smooth(np.maximum(start + 2 * stride * step + stride**2 * bend, MOST_SHRINKAGE * end), 0)
            for start, step, bend, end in zip(origin, steps, bends, twice, strict=True)
        )
        counts, fit = expect(self.data, leap)
        if fit >= self.log_likelihood:
            self.parameters, self.counts, self.log_likelihood = leap, counts, fit
            self.reach = max(self.reach, stride * REACH_GROWTH)
        else:
            self.reach = max(stride / REACH_GROWTH, 1.0)


def best_ascent(data: Sequences, starts: list[HiddenParameters], iterations: int, tolerance: float) -> Ascent:
    """Race the starts, and run the winner to the end."""
    if len(data.codes) > 2 * SAMPLE_STEPS and len(starts) > 1:
        leaders = _race(_sample(data), starts, FINALISTS, iterations, tolerance)
        peaks = [
            ahead.log_likelihood - behind.log_likelihood > SAME_PEAK for ahead, behind in pairwise(leaders)
        ]
        starts = [_loosened(leader) for leader in compress(leaders, [True, *peaks])]
    (winner,) = _race(data, starts, 1, iterations, tolerance)
    winner.advance(iterations, tolerance)
    return winner


def _race(
    data: Sequences, starts: list[HiddenParameters], places: int, iterations: int, tolerance: float
) -> list[Ascent]:
    """Drop the worse half after each heat, until only `places` are left."""
    rivals, done = [Ascent(data, start, *expect(data, start)) for start in starts], 0
    while len(rivals) > places:
        done = min(done + HEAT, iterations)
        for rival in rivals:
            rival.advance(done, tolerance)
        # Rounding makes equal fits tie on every machine, so that the earlier start wins.
        rivals.sort(key=lambda rival: -round(rival.log_likelihood, 4))
        del rivals[max((len(rivals) + 1) // 2, places) :]
    return rivals


def _sample(data: Sequences) -> Sequences:
    """Take pieces of the sequences, spread evenly over the data."""
    starts = np.flatnonzero(data.positions % PIECE == 0)
    pieces = Sequences.from_codes(data.codes, np.diff(starts, append=len(data.codes)), data.states)
    count = math.ceil(len(pieces) * SAMPLE_STEPS / len(data.codes))
    return pieces.take(np.linspace(0, len(pieces) - 1, count).astype(np.int64))


def _loosened(ascent: Ascent) -> HiddenParameters:
    """Add a step to each row, since EM is slow to revive what the sample happened to lack."""
    return HiddenParameters(*(smooth(part, 1 / part.shape[-1]) for part in ascent.counts))


def random_starts(
    data: Sequences, regimes: int, count: int, random: np.random.Generator
) -> list[HiddenParameters]:
    """Draw starts around the states' frequencies. Two in three have regimes that last, as most do."""
    frequencies = smooth(np.bincount(data.codes, minlength=len(data.states)).astype(np.float64), TRACE)
    starts = []
    for index in range(count):
        stay = (0.9, 0.6, 0.0)[index % 3]
        moves = stay * np.eye(regimes) + (1 - stay) * random.dirichlet(np.ones(regimes), regimes)
        emissions = smooth(frequencies * random.gamma(2.0, size=(regimes, len(frequencies))), 0)
        starts.append(HiddenParameters(np.full(regimes, 1 / regimes), moves, emissions))
    return starts


def expect(data: Sequences, parameters: HiddenParameters) -> tuple[HiddenParameters, float]:
    """Return the expected counts under some parameters, none of which is zero, and the log-likelihood."""
    start, transitions, emissions = parameters
    firsts, moves, emitted = np.zeros(start.shape), np.zeros(transitions.shape), np.zeros(emissions.T.shape)
    work = np.empty((data.lengths.max(), len(start))), np.empty(data.lengths.max(), dtype=np.bool_)
    # As a tuple, `start` fixes the number of regimes at compile time, which unrolls the inner loops.
    model = tuple(start.tolist()), transitions, np.ascontiguousarray(emissions.T)
    fit = _count(data.codes, data.lengths, *model, *work, firsts, moves, emitted)
    return HiddenParameters(firsts, moves * transitions, emitted.T), fit


def maximise(counts: HiddenParameters) -> HiddenParameters:
    """Turn expected counts into chances, none of which is zero."""
    return HiddenParameters(*(smooth(part, TRACE) for part in counts))


@kernel
def _count(  # noqa: C901 - both passes over a sequence share its scaled sums
    codes: Ints,
    lengths: Ints,
    start: tuple[float, ...],
    transitions: Floats,
    emissions: Floats,
    alpha: Floats,
    rescaled: Ints,
    firsts: Floats,
    moves: Floats,
    emitted: Floats,
) -> float:
    """Run forward-backward on plain probabilities, and add up what each step is expected to have done.

    This is many times faster than the logarithms of `regimes`, and safe while no parameter is zero.
    """
    count = len(start)
    beta, ahead = np.empty(count), np.empty(count)
    fit, begin = 0.0, 0
    for length in lengths:
        steps = codes[begin : begin + length]
        begin += length
        total, scalings = 1.0, 0
        for step in range(length):
            total, code = 0.0, np.uint32(steps[step])
            for now in range(count):
                prior = start[now]
                if step:
                    prior = alpha[step - 1, 0] * transitions[0, now]
                    for before in range(1, count):
                        prior += alpha[step - 1, before] * transitions[before, now]
                ahead[now] = prior * emissions[code, now]
                total += ahead[now]
            rescaled[step] = total < 1 / RESCALE
            if rescaled[step]:
                total, scalings = total * RESCALE, scalings + 1
                for now in range(count):
                    ahead[now] *= RESCALE
            for now in range(count):
                alpha[step, now] = ahead[now]
        fit += math.log(total) - scalings * math.log(RESCALE)
        for now in range(count):
            beta[now] = 1 / total
        for step in range(length - 1, -1, -1):
            code = np.uint32(steps[step])
            for now in range(count):
                emitted[code, now] += alpha[step, now] * beta[now]
                ahead[now] = beta[now] * (emissions[code, now] * (RESCALE if rescaled[step] else 1.0))
            if not step:
                for now in range(count):
                    firsts[now] += alpha[0, now] * beta[now]
                break
            for before in range(count):
                onward = 0.0
                for now in range(count):
                    moves[before, now] += alpha[step - 1, before] * ahead[now]
                    onward += transitions[before, now] * ahead[now]
                beta[before] = onward
    return fit
