"""Markov chains of a fixed order."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, frozen
from ledgertrace.models.contexts import ContextModel
from ledgertrace.models.counts import CountTree, smooth
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.windows import Windows

# `counts` and `transitions` spell out every context, seen or not. This many cells take 800 MB.
MOST_DENSE_CELLS = 10**8


def parameter_count(size: int, order: int) -> int:
    """Count the free parameters of a chain over `size` states."""
    return int(size**order * (size - 1))


def bic(log_likelihood: float, parameters: int, observations: int) -> float:
    """Compute the Bayesian information criterion. Lower is better."""
    too_many = parameters.bit_length() > 1000  # for a float to hold
    return math.inf if too_many else parameters * math.log(observations) - 2 * log_likelihood


def check_smoothing(smoothing: float) -> float:
    """Check a pseudo-count."""
    if not 0 <= smoothing < math.inf:
        raise InputError(f"smoothing must be zero or more, not {smoothing!r}.")
    return float(smoothing)


@dataclass(frozen=True, eq=False, repr=False)
class MarkovChain(ContextModel):
    """A chain in which each state depends on the `order` states before it.

    After a context that never occurred, or a history shorter than the order, it uses the longest
    shorter context that did occur.

    >>> chain = MarkovChain.fit("abacabab", order=1)
    >>> chain.predict("ba")
    {'a': 0.0, 'b': 0.75, 'c': 0.25}
    """

    smoothing: float
    _counts: CountTree

    @classmethod
    def fit(cls, data: Data, order: int = 1, smoothing: float = 0.0) -> Self:
        """Fit by maximum likelihood. The first `order` steps of each sequence are context only.

        `smoothing` is added to every count when the chain predicts, scores or samples. Without it, new
        data with a transition that was never seen score minus infinity.
        """
        sequences, smoothing = to_fit(data), check_smoothing(smoothing)
        windows = Windows.of(sequences, order)
        return cls(sequences.states, windows.depth, sequences, smoothing, CountTree.grow(windows))

    @property
    def order(self) -> int:
        """How many steps the chain remembers."""
        return self.depth

    @property
    def contexts(self) -> list[tuple[State, ...]]:
        """The contexts of full length that occurred, most recent state first."""
        *_, paths = self._counts.paths()
        return [self._spell(path) for path in paths]

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood, which ignores `smoothing`."""
        return self._counts.levels[-1].log_likelihood

    @property
    def steps(self) -> int:
        """How many steps were scored."""
        return int(self._counts.levels[0].totals[0])

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return parameter_count(len(self.states), self.order)

    @property
    def bic(self) -> float:
        """BIC on this chain's own steps. To compare orders, use `select_order`."""
        return bic(self.log_likelihood, self.parameters, self.steps)

    @property
    def counts(self) -> Floats:
        """Counts of each run of states, indexed oldest first: `counts[a, b, c]` for a, then b, then c."""
        return self._dense(lambda counts: counts, inherit=False)

    @property
    def transitions(self) -> Floats:
        """Chances indexed like `counts`. For order 1 this is the transition matrix."""
        return self._dense(lambda counts: smooth(counts, self.smoothing), inherit=True)

    def _dense(self, convert: Any, *, inherit: bool) -> Floats:
        size = len(self.states)
        if size ** (self.order + 1) > MOST_DENSE_CELLS:
            raise InputError(f"{size} states at order {self.order} are too many for an array. Use .nodes.")
        table, places = np.zeros((1, size)), np.zeros(1, dtype=np.int64)
        for depth, level in enumerate(self._counts.levels):
            if depth:
                table = np.tile(table if inherit else 0 * table, (size, 1))
                places = places[level.edges // size] + level.edges % size * size ** (depth - 1)
            table[places] = convert(level.dense(np.arange(len(places))))
        return frozen(table.reshape((size,) * (self.order + 1)))

    @property
    def _tree(self) -> CountTree:
        return self._counts

    @property
    def _smoothing(self) -> float:
        return self.smoothing

    def _headline(self) -> str:
        return (
            f"MarkovChain of order {self.order}: {len(self.states)} states, {self.steps:,} steps, "
            f"log-likelihood {self.log_likelihood:,.2f}, BIC {self.bic:,.2f}"
        )

    def draw(self) -> str:
        """Draw a first-order chain as a heat map, and any other as a tree, in SVG."""
        from ledgertrace import drawing

        if self.order != 1:
            return super().draw()
        return drawing.heat_map(self.states, self.transitions, title="Transition probabilities")

    def _fields(self) -> dict[str, Any]:
        return {"order": self.order, "smoothing": self.smoothing, "levels": self._counts.to_json()}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        counts = CountTree.from_json(fields["levels"], len(states))
        return cls(states, fields["order"], None, fields["smoothing"], counts)
