"""What ordinary steps do that one short-memory chain misses: drift, a season, or a long memory.

Any of these throws up stretches that look like rules. They differ from an episode in going on outside those
stretches too, so they are looked for there, and then built into the null.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ledgertrace.evidence.episodes.background import HIGHEST_ORDER, JoinedSequences
from ledgertrace.models.arrays import Floats, Ints, compact, look_up, tally
from ledgertrace.models.dirichlet import log_evidence

# The habits are judged on about this many steps at most.
SAMPLE_STEPS = 60_000
# A condition joins the null if its log Bayes factor is above this. Joining wrongly costs only a little power.
WORTHWHILE = 2.0
MOST_HABITS = 3
# The state this far back may be a condition. Copies are looked for further back, being quicker to test.
LONGEST_LAG, LONGEST_COPY = 12, 64
# A lag is copied if its matches exceed the chain's by this many standard deviations.
COPY_DEVIATIONS, MOST_COPIED = 4.0, 4
SHORTEST_BLOCK = 16
# A season is sought in the spectrum of this many steps and transitions, and split into this many phases.
SPECTRUM_STEPS, SPECTRUM_CELLS, PHASES = 1 << 15, 36, 8
LONGEST_EXACT_SEASON = 60

Condition = Callable[[Ints], Ints]  # gives a label to each of some steps


@dataclass(frozen=True)
class Habits:
    """`steps` has a group for each value of the conditions. `copied` lists the lags that steps often copy."""

    steps: JoinedSequences
    copied: tuple[int, ...] = ()


def find_habits(steps: JoinedSequences, ordinary: Ints) -> Habits | None:
    """Find what the `ordinary` steps depend on besides their group and the state before, if anything."""
    if len(ordinary) < 2 * SHORTEST_BLOCK:
        return None
    if len(ordinary) > SAMPLE_STEPS:
        ordinary = np.sort(np.random.default_rng(0).choice(ordinary, SAMPLE_STEPS, replace=False))
    group = steps.group
    context = first_order_contexts(steps, ordinary)
    copied: tuple[int, ...] = ()
    for _ in range(MOST_HABITS):
        gain, condition = _best_condition(steps, ordinary, context)
        copy_gain, lags = (0.0, ()) if copied else copied_lags(steps, ordinary, context)
        if lags and copy_gain > gain:
            copied, context = lags, reduce(_crossed, (steps.at_lag(lag, ordinary) for lag in lags), context)
        elif gain > WORTHWHILE:
            group = _crossed(group, condition(np.arange(len(group))))
            context = _crossed(context, condition(ordinary))
        else:
            break
    return Habits(replace(steps, group=group), copied) if copied or group is not steps.group else None


def first_order_contexts(steps: JoinedSequences, chosen: Ints) -> Ints:
    """Number some steps by their group and the state before."""
    return _crossed(steps.group[chosen], steps.previous[chosen])


def copied_lags(steps: JoinedSequences, ordinary: Ints, context: Ints) -> tuple[float, tuple[int, ...]]:
    """Give the best lag's log gain, and the lags whose state recurs more often than the chain expects."""
    states = steps.states[ordinary]
    cells, counts = tally(context * (steps.size + 1) + states)
    chances = counts / np.bincount(context)[cells // (steps.size + 1)]
    deviations = np.zeros(LONGEST_COPY + 1)
    for lag in range(2, min(LONGEST_COPY, int(steps.position.max())) + 1):
        earlier = steps.at_lag(lag, ordinary)
        index, seen = look_up(cells, context * (steps.size + 1) + earlier)
        expected = chances[index] * seen
        excess = np.count_nonzero(earlier == states) - expected.sum()
        deviations[lag] = excess / np.sqrt(expected @ (1 - expected) + 1)
    lags: list[int] = []
    # A copied lag echoes at its multiples, which must not crowd out another.
    for lag in np.argsort(-deviations.round(9), kind="stable").tolist():
        if deviations[lag] > COPY_DEVIATIONS and all(lag % other for other in lags):
            lags.append(lag)
    return float(deviations.max() ** 2 / 2), tuple(lags[:MOST_COPIED])


def _best_condition(steps: JoinedSequences, ordinary: Ints, context: Ints) -> tuple[float, Condition]:
    states = steps.states[ordinary]
    sequence = np.cumsum(steps.position == 0)
    pooled = _ContextFit(context, states, steps.size)
    scored = [(pooled.gain(each(ordinary)), each) for each in _conditions(steps, ordinary, pooled)]
    if sequence[-1] > 1:
        # Each sequence may drift in its own way. That they differ at all is no habit, but what is sought.
        apart = _ContextFit(_crossed(context, sequence[ordinary]), states, steps.size)
        for block in _blocks(steps):
            scored.append((apart.gain(block(ordinary)), partial(_within, sequence, block)))
    return max(scored, key=lambda pair: round(pair[0], 6))


class _ContextFit:
    """The fit of some steps' states to their contexts."""

    def __init__(self, context: Ints, states: Ints, size: int) -> None:
        self.context, self.states, self.size = context, states, size
        self.cell = compact(context * size + states)
        self.chance: Floats = np.bincount(self.cell)[self.cell] / np.bincount(context)[context]
        self.fit = float(np.log(self.chance).sum())

    def gain(self, labels: Ints) -> float:
        """Give the log Bayes factor for each label having its own chain, near this one."""
        rows = _crossed(self.context, labels)
        _, first, counts = np.unique(rows * self.size + self.states, return_index=True, return_counts=True)
        return log_evidence(counts.astype(np.float64), rows[first], self.chance[first]) - self.fit


def _conditions(steps: JoinedSequences, ordinary: Ints, chain: _ContextFit) -> Iterator[Condition]:
    yield from _blocks(steps)
    yield from (partial(steps.at_lag, lag) for lag in range(HIGHEST_ORDER + 1, LONGEST_LAG + 1))
    period = _strongest_period(steps.position[ordinary], chain)
    yield lambda at: (steps.position[at] / period % 1 * PHASES).astype(np.int64)
    # The strongest frequency of a short season may be one of its harmonics.
    for length in sorted({round(period * multiple) for multiple in range(1, 7)}):
        if length <= LONGEST_EXACT_SEASON:
            yield partial(_phase, steps, length)


def _blocks(steps: JoinedSequences) -> Iterator[Condition]:
    """Cut time into 2, 4, 8 and more equal blocks."""
    length, count = int(steps.position.max()) + 1, 2
    while length >= count * SHORTEST_BLOCK:
        yield partial(_block, steps, count / length)
        count *= 2


def _block(steps: JoinedSequences, per_step: float, at: Ints) -> Ints:
    return (steps.position[at] * per_step).astype(np.int64)


def _within(sequence: Ints, block: Condition, at: Ints) -> Ints:
    return _crossed(sequence[at], block(at))


def _phase(steps: JoinedSequences, length: int, at: Ints) -> Ints:
    return steps.position[at] % length


def _strongest_period(position: Ints, chain: _ContextFit) -> float:
    """Find the peak of the summed periodograms of the commonest transitions' residuals."""
    length = min(int(position.max()) + 1, SPECTRUM_STEPS)
    padded, early = 8 << length.bit_length(), position < length
    power = np.zeros(padded // 2 + 1)
    counts = np.bincount(chain.cell)
    for cell in np.argsort(-counts, kind="stable")[: min(SPECTRUM_CELLS, np.count_nonzero(counts))]:
        example = (chain.cell == cell).argmax()
        here = early & (chain.context == chain.context[example])
        residuals = np.bincount(
            position[here], (chain.cell[here] == cell) - chain.chance[example], minlength=1
        )
        power += np.abs(np.fft.rfft(residuals, padded)) ** 2 / counts[cell]
    return padded / (1 + int(power[1:].round(6).argmax()))


def _crossed(first: Ints, second: Ints) -> Ints:
    """Give each pair of two labels a number of its own."""
    return compact(first * (second.max() + 1) + second)
