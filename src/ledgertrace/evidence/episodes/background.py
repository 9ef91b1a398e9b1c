"""The null of the episode search: one Markov chain that explains every stretch of the data equally well."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, xlogy

from ledgertrace.models.arrays import Floats, Ints, compact

# The rules that are searched look back two steps, so one more covers the memory that could mimic them.
HIGHEST_ORDER = 3
# Jeffreys' prior, for moves that a baseline never saw.
PSEUDO_COUNT = 0.5
COPYING_EM_STEPS = 15


@dataclass(frozen=True)
class JoinedSequences:
    """Sequences laid end to end. `position` counts from 0 in each, and `group` says whose chain applies."""

    states: Ints
    position: Ints
    group: Ints
    size: int  # the number of states

    @classmethod
    def of(cls, states: Ints, lengths: Ints, size: int, groups: Ints | None = None) -> "JoinedSequences":
        """Lay out sequences of the given lengths, each with its group."""
        position = np.arange(len(states)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        group = np.zeros_like(position) if groups is None else np.repeat(groups, lengths)
        return cls(states.astype(np.int64), position, group, size)

    def before(self, lag: int) -> Ints:
        """Give the state `lag` steps earlier, or `size` where the sequence had not begun."""
        return np.where(self.position >= lag, np.roll(self.states, lag), self.size)

    def at_lag(self, lag: int, chosen: Ints) -> Ints:
        """Do as `before`, for some of the steps."""
        return np.where(self.position[chosen] >= lag, self.states.take(chosen - lag, mode="clip"), self.size)

    @cached_property
    def previous(self) -> Ints:
        """The state one step earlier."""
        return self.before(1)

    @cached_property
    def last_two(self) -> Ints:
        """The two states before each step, as one number."""
        return self.before(2) * (self.size + 1) + self.previous

    def select(self, kept: Ints) -> "JoinedSequences":
        """Keep some steps. A sequence starts afresh after each gap."""
        index = np.arange(len(kept))
        starts = (self.position[kept] == 0) | (np.diff(kept, prepend=-2) != 1)
        position = index - np.maximum.accumulate(index * starts)
        return JoinedSequences(self.states[kept], position, self.group[kept], self.size)

    def joined(self, other: "JoinedSequences") -> "JoinedSequences":
        """Put other sequences after these."""
        pairs = (self.states, other.states), (self.position, other.position), (self.group, other.group)
        states, position, group = (np.concatenate(pair) for pair in pairs)
        return JoinedSequences(states, position, group, self.size)


class Background:
    """The chain against which a stretch is judged.

    Without a baseline the test takes the data's own transition counts as given, and asks how likely a
    stretch is when its moves are drawn from those counts without replacement. So an episode cannot hide by
    bending the fit, however much of the data it fills. With a baseline, the chain is the baseline's.
    A `memoryless` chain keeps only how often each state occurs in each group.
    """

    def __init__(
        self, steps: JoinedSequences, baseline: JoinedSequences | None = None, memoryless: bool = False
    ) -> None:
        self.steps = steps
        self._own_counts, self._memoryless = baseline is None, memoryless
        tested = len(steps.states)
        both = steps if baseline is None else steps.joined(baseline)
        training = slice(0 if baseline is None else tested, None)
        context, cell = _contexts_of_best_order(both, training, memoryless)
        self._context, self._cell = context[:tested], cell[:tested]
        prior = 0.0 if baseline is None else PSEUDO_COUNT
        self._context_counts = _count(context, training) + prior * steps.size
        self._cell_counts = _count(cell, training) + prior
        self.probability: Floats = self._cell_counts[self._cell] / self._context_counts[self._context]

        states = both.states[training]
        self.frequency: Floats = (np.bincount(states, minlength=steps.size) + 1) / (len(states) + steps.size)
        self._moves, self._move_counts = np.unique(
            both.previous[training] * steps.size + states, return_counts=True
        )
        self._departures = np.bincount(both.previous[training], minlength=steps.size)

    def log_probability(self, chosen: Ints) -> float:
        """Give the log probability of some steps."""
        cells = self._log_draws(self._cell[chosen], self._cell_counts)
        return cells - self._log_draws(self._context[chosen], self._context_counts)

    def _log_draws(self, drawn: Ints, counts: Floats) -> float:
        kinds, times = np.unique(drawn, return_counts=True)
        if self._own_counts:
            return float(np.sum(gammaln(counts[kinds] + 1) - gammaln(counts[kinds] + 1 - times)))
        return float(np.sum(gammaln(counts[kinds] + times) - gammaln(counts[kinds])))

    def probability_elsewhere(self, around: slice, inside: slice) -> Floats:
        """Give each step of `around` its probability under a fit that leaves out the part `inside` it."""
        if not self._own_counts:
            return self.probability[around]

        def left(ids: Ints, counts: Floats) -> Floats:
            local = np.unique(ids, return_inverse=True)[1]
            remaining: Floats = counts[ids] - _count(local, inside)[local]
            return remaining

        cells = left(self._cell[around], self._cell_counts)
        contexts = left(self._context[around], self._context_counts)
        return (cells + self.frequency[self.steps.states[around]]) / (contexts + 1)

    def naming_cost(self, sources: Ints, targets: Ints) -> Floats:
        """Give the nats that it takes to name the target of each move, among the moves from its source."""
        if self._memoryless:  # its null leaves the counts of moves to chance, so a prior may not use them
            return -np.log(self.frequency[targets])
        moves = sources * self.steps.size + targets
        found = np.searchsorted(self._moves, moves).clip(max=len(self._moves) - 1)
        counts = np.where(self._moves[found] == moves, self._move_counts[found], 0)
        cost: Floats = -np.log((counts + self.frequency[targets]) / (self._departures[sources] + 1))
        return cost


class CopyingBackground(Background):
    """A chain whose steps sometimes copy the state some `lags` back instead. EM fits how often each does."""

    def __init__(
        self, steps: JoinedSequences, baseline: JoinedSequences | None, lags: tuple[int, ...]
    ) -> None:
        super().__init__(steps, baseline)
        tested = len(steps.states)
        both = steps if baseline is None else steps.joined(baseline)
        training = slice(0 if baseline is None else tested, None)
        context = compact(both.group * (steps.size + 1) + both.previous)
        cell = compact(context * steps.size + both.states)
        frequency = self.frequency[both.states]
        # A row for each lag, and a last one for the chain. A lag that reaches too far back acts as the chain.
        matches = np.array([both.before(lag) == both.states for lag in lags])
        too_far = np.array([both.position < lag for lag in lags])
        shares, own = np.full((len(lags) + 1, 1), 1 / (len(lags) + 1)), np.ones(len(cell))
        for _ in range(COPYING_EM_STEPS):
            cells, contexts = (
                np.bincount(ids[training], own[training], ids.max() + 1)[ids] for ids in (cell, context)
            )
            chain = (cells + frequency) / (contexts + 1)
            joint = shares * np.vstack([np.where(too_far, chain, matches), chain])
            mixed = joint.sum(axis=0)
            shares = (joint / mixed)[:, training].mean(axis=1, keepdims=True)
            own = (joint[-1] + (joint[:-1] * too_far).sum(axis=0)) / mixed
        self.probability = mixed[:tested]

    def log_probability(self, chosen: Ints) -> float:
        """Give the log probability of some steps, with copying or without, whichever is higher."""
        return max(float(np.log(self.probability[chosen]).sum()), super().log_probability(chosen))

    def probability_elsewhere(self, around: slice, inside: slice) -> Floats:  # noqa: ARG002
        """Give each step of `around` its probability. A few shares are too few for a stretch to bend."""
        return self.probability[around]


def _count(ids: Ints, part: slice) -> Floats:
    return np.bincount(ids[part], minlength=ids.max() + 1).astype(np.float64)


def _contexts_of_best_order(steps: JoinedSequences, training: slice, memoryless: bool) -> tuple[Ints, Ints]:
    """Number each step's context, and its context with its state, at the order that AIC picks.

    AIC adds memory more readily than BIC. That is the safe side: honest memory that the null lacked would
    be reported as an episode.
    """

    def fit(history: Ints) -> tuple[Ints, Ints, float]:
        context = compact(history)
        cell = compact(context * steps.size + steps.states)
        cells, contexts = _count(cell, training), _count(context, training)
        return context, cell, float(xlogy(cells, cells).sum() - xlogy(contexts, contexts).sum())

    if memoryless:
        return fit(steps.group)[:2]
    context, cell, log_likelihood = fit(steps.group * (steps.size + 1) + steps.previous)
    longer = context
    # An order that adds nothing is no reason to stop: a chain may look back three steps and not two.
    for order in range(2, HIGHEST_ORDER + 1):
        longer, longer_cell, improved = fit(longer * (steps.size + 1) + steps.before(order))
        outcomes = _distinct(cell[training], context[training])
        pasts = _distinct(longer[training], context[training])
        if improved - log_likelihood > np.sum((outcomes - 1).clip(0) * (pasts - 1)) + 1:
            context, cell, log_likelihood = longer, longer_cell, improved
    return context, cell


def _distinct(children: Ints, parents: Ints) -> Ints:
    """Count the different children that each parent has."""
    parent_of = np.full(children.max() + 1, -1)
    parent_of[children] = parents
    return np.bincount(parent_of[parent_of >= 0])
