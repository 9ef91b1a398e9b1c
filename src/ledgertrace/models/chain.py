"""Markov chains of a fixed order."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models import long_run
from ledgertrace.models.arrays import Floats, check_cells, distributions, frozen
from ledgertrace.models.contexts import ContextModel
from ledgertrace.models.counts import CountTree, Level, smooth
from ledgertrace.models.histories import Histories, given_chances, spell_histories
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.summary import MOST_ROWS, Summary
from ledgertrace.models.windows import Windows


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
    given: bool = False  # whether it came from a matrix, in which case `_counts` holds chances

    @classmethod
    def fit(cls, data: Data, order: int = 1, smoothing: float = 0.0) -> Self:
        """Fit by maximum likelihood. The first `order` steps of each sequence are context only.

        `smoothing` is added to every count when the chain predicts, scores or samples. Without it, new
        data with a transition that was never seen score minus infinity.
        """
        sequences, smoothing = to_fit(data), check_smoothing(smoothing)
        windows = Windows.of(sequences, order)
        return cls(sequences.states, windows.depth, sequences, smoothing, CountTree.grow(windows))

    @classmethod
    def from_matrix(
        cls, matrix: ArrayLike, states: Iterable[State] | None = None, initial: ArrayLike | None = None
    ) -> Self:
        """Build a chain from known chances, indexed like `transitions`. `states` default to 0, 1 and so on.

        `initial` gives the chances of a first state, which are otherwise equal. The chain has no counts.

        >>> MarkovChain.from_matrix([[0, 1], [1, 0]], ["sale", "cash"]).sample(3, start="cash")
        ['cash', 'sale', 'cash']
        """
        names, table = given_chances("matrix", matrix, states)
        size, order = len(names), table.ndim - 1
        first = distributions("initial", np.full(size, 1 / size) if initial is None else initial, (size,))
        levels = []
        for depth in range(order + 1):
            # A history that is too short gets the mean of the rows that it could belong to.
            rows = table.mean(axis=tuple(range(order - depth))) if depth else first
            weights: Any = rows.transpose(*reversed(range(depth)), depth).ravel() / size**depth
            levels.append(Level(size, np.arange(size**depth), np.flatnonzero(weights), weights[weights > 0]))
        return cls(names, order, None, 0.0, CountTree(tuple(levels)), given=True)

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
        return self._fitted.levels[-1].log_likelihood

    @property
    def steps(self) -> int:
        """How many steps were scored."""
        return 0 if self.given else int(self._counts.levels[0].totals[0])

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
        return self._dense(self._fitted, lambda counts: counts, inherit=False)

    @property
    def transitions(self) -> Floats:
        """Chances indexed like `counts`. For order 1 this is the transition matrix."""
        return self._dense(self._counts, lambda counts: smooth(counts, self.smoothing), inherit=True)

    def intervals(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """Give the lower and upper Clopper-Pearson limits of each chance, indexed like `transitions`.

        They take the steps as independent given their context. A context that never occurred gets 0 and 1.

        >>> lower, upper = MarkovChain.fit("aaab" * 50).intervals()
        >>> float(lower[0, 1].round(2)), float(upper[0, 1].round(2))
        (0.26, 0.41)
        """
        from scipy.special import betaincinv

        if not 0 < confidence < 1:
            raise InputError(f"confidence must lie strictly between 0 and 1, not {confidence!r}.")
        hits, tail = self.counts, (1 - confidence) / 2
        misses = hits.sum(axis=-1, keepdims=True) - hits
        lower = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0.0)
        return lower, np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1.0)

    def stationary(self) -> dict[State, float]:
        """Give the share of the steps that each state takes in the long run.

        >>> round(MarkovChain.from_matrix([[0.9, 0.1], [0.3, 0.7]], "ab").stationary()["a"], 2)
        0.75
        """
        size = len(self.states)
        histories = Histories(size, max(self.order, 1))
        check_cells("A matrix of all contexts", histories.full**2, "Fit a lower order.")
        matrix = np.zeros((histories.full, histories.full))
        following = histories.successors()[: histories.full]
        np.put_along_axis(matrix, following, self.transitions.reshape(-1, size), axis=1)
        shares = long_run.stationary(matrix).reshape(-1, size).sum(axis=0)
        return dict(zip(self.states, shares.tolist(), strict=True))

    def absorption(self, absorbing: Iterable[State] | None = None) -> long_run.Absorption:
        """Give each state's chance of ending in each `absorbing` state, and the mean steps until it does.

        By default the absorbing states are those that were never left for another.

        >>> rolls = [[0.5, 0.4, 0.1], [0, 1, 0], [0, 0, 1]]
        >>> ends = MarkovChain.from_matrix(rolls, ["open", "paid", "lost"]).absorption()
        >>> ends.probabilities["open"], ends.steps["open"]
        ({'paid': 0.8, 'lost': 0.2}, 2.0)
        """
        if self.order != 1:
            raise InputError(f"Absorption needs a chain of order 1, not {self.order}.")
        seen = self.transitions if self.given else self.counts
        ends = np.count_nonzero(seen * (1 - np.eye(len(seen))), axis=1) == 0
        if absorbing is not None:
            ends = np.isin(np.arange(len(seen)), self._coded(absorbing))
        if not ends.any():
            raise InputError("No state is absorbing. Name the final states, as in absorption(['paid']).")
        return long_run.absorption(self.transitions, ends, self.states)

    @property
    def _fitted(self) -> CountTree:
        if self.given:
            raise InputError("This chain came from a matrix, so it has no counts. Use MarkovChain.fit.")
        return self._counts

    def _dense(self, tree: CountTree, convert: Any, *, inherit: bool) -> Floats:
        size = len(self.states)
        check_cells(
            f"An array of {size} states at order {self.order}", size ** (self.order + 1), "Use .nodes."
        )
        table, places = np.zeros((1, size)), np.zeros(1, dtype=np.int64)
        for depth, level in enumerate(tree.levels):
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

    def summary(self) -> Summary:
        """List the most frequent contexts, with the state that most often follows each."""
        if not self.given:
            return super().summary()
        table = self.transitions.reshape(-1, len(self.states))
        rows = [
            (history, str(self.states[row.argmax()]), f"{row.max():.0%}")
            for history, row in zip(spell_histories(self.states, self.order), table[:MOST_ROWS], strict=False)
        ]
        headline = f"MarkovChain of order {self.order}: {len(self.states)} states, from a matrix"
        return Summary(headline, ("after (oldest first)", "comes", "chance"), rows, len(table))

    def draw(self) -> str:
        """Draw a chain that is first-order or given as a heat map, and any other as a tree, in SVG."""
        from ledgertrace import drawing

        if self.order != 1 and not self.given:
            return super().draw()
        return drawing.heat_map(self.states, self.transitions, rows=spell_histories(self.states, self.order))

    def _fields(self) -> dict[str, Any]:
        if self.given:
            return {"format": 2, "matrix": self.transitions.tolist(), "initial": self._predict([]).tolist()}
        return {"order": self.order, "smoothing": self.smoothing, "levels": self._counts.to_json()}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        if "matrix" in fields:
            return cls.from_matrix(fields["matrix"], states, fields["initial"])
        counts = CountTree.from_json(fields["levels"], len(states))
        return cls(states, fields["order"], None, fields["smoothing"], counts)
