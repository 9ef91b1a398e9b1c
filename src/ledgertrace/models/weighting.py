"""Context-tree weighting: the Bayesian average over all context trees, and the most probable one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any, NamedTuple, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.contexts import ContextModel
from ledgertrace.models.counts import HALF, CountTree, smooth
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.tree_search import Costs, TreeSearch
from ledgertrace.models.windows import Windows

# Once less posterior weight than this lies deeper, going on cannot change a prediction's digits.
NEGLIGIBLE = 1e-15


class _SeenContext(NamedTuple):
    """What followed a context, the posterior log odds that it is a leaf, and its children's rows."""

    counts: Floats
    log_odds: float
    edges: list[int]


def _chance(log_odds: float) -> float:
    return math.exp(min(log_odds, 0.0)) / (1 + math.exp(-abs(log_odds)))


@dataclass(frozen=True, eq=False, repr=False)
class ContextTreeWeighting(ContextModel):
    """The average over every context tree up to `depth`, with a Dirichlet(1/2) prior at each leaf.

    `predict` and `sample` use the posterior average, and `score` is the evidence of new data given the
    fitted data. `nodes` and the picture show the most probable tree.

    >>> model = ContextTreeWeighting.fit("aab" * 40, depth=4)
    >>> model.map_contexts
    [('a', 'a'), ('a', 'b'), ('b',)]
    >>> round(model.log_evidence, 2), round(model.map_posterior, 2)
    (-8.6, 0.12)
    """

    data: Sequences
    _beta: float | None
    _search: TreeSearch

    @classmethod
    def fit(cls, data: Data, depth: int = 10, beta: float | None = None) -> Self:
        """Weigh every tree. The first `depth` steps of each sequence are context only.

        A node above the full depth is a leaf with prior chance `beta`, by default 1 - 2^(1 - m) for m states.
        """
        if beta is not None and not 0 < beta < 1:
            raise InputError(f"beta must lie strictly between 0 and 1, not {beta!r}.")
        sequences = to_fit(data)
        if beta is None:
            # In logs, because with many states beta itself rounds to 1.
            split = -max(len(sequences.states) - 1, 1) * math.log(2)
            leaf = math.log1p(-math.exp(split))
        else:
            beta, leaf, split = float(beta), math.log(beta), math.log1p(-beta)
        windows = Windows.of(sequences, depth)
        search = TreeSearch.run(windows, Costs(leaf=leaf, last_leaf=0.0, split=split, prior=HALF))
        return cls(sequences.states, windows.depth, sequences, beta, search)

    @property
    def beta(self) -> float:
        """The prior chance that a node is a leaf."""
        return self._beta or math.exp(self._search.costs.leaf)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the scored steps, over all trees and their parameters."""
        return self._search.log_sum

    @property
    def steps(self) -> int:
        """How many steps were scored."""
        return len(self._search.windows)

    @property
    def map_contexts(self) -> list[tuple[State, ...]]:
        """The most probable tree's leaves, most recent state first, with siblings that never occurred."""
        return [self._spell(path) for path in self._leaves]

    @property
    def map_prior(self) -> float:
        """The prior probability of the most probable tree."""
        costs, leaves = self._search.costs, self._leaves
        splits = len({path[:length] for path in leaves for length in range(len(path))})
        return math.exp(splits * costs.split + sum(len(path) < self.depth for path in leaves) * costs.leaf)

    @property
    def map_posterior(self) -> float:
        """The posterior probability of the most probable tree."""
        return math.exp(min(self._search.log_best - self._search.log_sum, 0.0))

    @cached_property
    def _leaves(self) -> list[tuple[int, ...]]:
        return self._search.leaves()

    @cached_property
    def _tree(self) -> CountTree:
        return self._search.counts()

    @property
    def _memory(self) -> int:
        return self.depth

    def _score(self, data: Sequences) -> float:
        Windows.of(data, self.depth)  # refuses data too short to be scored
        codes, lengths = np.append(self.data.codes, data.codes), np.append(self.data.lengths, data.lengths)
        both = self.fit(Sequences.from_codes(codes, lengths, self.states), self.depth, self._beta)
        return both.log_evidence - self.log_evidence

    def _score_steps(self, data: Sequences) -> Floats:
        parts = np.split(data.codes, data.starts[1:])
        return np.array([score for part in parts for score in self._learn_along(part.tolist())])

    def _learn_along(self, codes: list[int]) -> Iterator[float]:
        """Score one sequence's steps in turn, learning from each, so that the scores sum to its evidence."""
        size = len(self.states)
        learnt: dict[tuple[int, ...], _SeenContext] = {}
        for step, code in enumerate(codes):
            if step < self.depth or code == size:
                yield -math.inf
                continue
            recent = tuple(takewhile(lambda older: older < size, codes[step - self.depth : step][::-1]))
            rows = range(self.steps)
            for depth in range(len(recent) + 1):
                if recent[:depth] not in learnt:
                    visit = self._visit(depth, rows)
                    learnt[recent[:depth]] = visit._replace(counts=visit.counts.copy())
                if depth < len(recent):
                    rows = range(*learnt[recent[:depth]].edges[recent[depth] : recent[depth] + 2])
            chance = 0.0
            for depth in reversed(range(len(recent) + 1)):
                counts, log_odds, edges = learnt[recent[:depth]]
                own = float(counts[code] + HALF) / float(counts.sum() + HALF * size)
                deeper = chance or own
                chance = _chance(log_odds) * own + _chance(-log_odds) * deeper
                counts[code] += 1
                learnt[recent[:depth]] = _SeenContext(counts, log_odds + math.log(own / deeper), edges)
            yield math.log(chance)

    def _predict(self, history: list[int]) -> Floats:
        size, recent = len(self.states), history[::-1][: self.depth]
        chances, deeper, rows = np.zeros(size), 1.0, range(self.steps)
        for depth, code in enumerate(recent):
            if not rows or deeper < NEGLIGIBLE:
                return chances + deeper / size
            counts, log_odds, edges = self._visit(depth, rows)
            chances += deeper * _chance(log_odds) * smooth(counts, HALF)
            deeper *= _chance(-log_odds)
            rows = range(edges[code], edges[code + 1])
        return chances + deeper * smooth(self._visit(len(recent), rows).counts, HALF)

    def _sample(self, lengths: Ints, random: np.random.Generator, history: list[int]) -> Ints:
        return self._sample_by_predicting(lengths, random, history)

    def _visit(self, depth: int, rows: range) -> _SeenContext:
        if (depth, rows) not in self._visited:
            windows, costs = self._search.windows, self._search.costs
            following = windows.digit(self.depth, slice(rows.start, rows.stop))
            counts = np.bincount(following, minlength=windows.size).astype(np.float64)
            as_leaf = sum(math.lgamma(count + HALF) - math.lgamma(HALF) for count in counts[counts > 0])
            as_leaf -= math.lgamma(len(rows) + HALF * windows.size) - math.lgamma(HALF * windows.size)
            edges = windows.split(rows.start, rows.stop, depth)
            children = [range(*pair) for pair in pairwise(edges) if pair[0] < pair[1] and depth < self.depth]
            as_split = sum(TreeSearch.run(windows, costs, depth + 1, child).log_sum for child in children)
            log_odds = costs.leaf + as_leaf - costs.split - as_split
            self._visited[depth, rows] = _SeenContext(counts, log_odds, edges)
        return self._visited[depth, rows]

    @cached_property
    def _visited(self) -> dict[tuple[int, range], _SeenContext]:
        return {}

    def _headline(self) -> str:
        return (
            f"ContextTreeWeighting to depth {self.depth}: log evidence {self.log_evidence:,.2f}; "
            f"the most probable tree has {len(self._leaves):,} leaves and posterior {self.map_posterior:.3g}"
        )

    def _fields(self) -> dict[str, Any]:
        # The average depends on every context that occurred, and the data are the shortest record of those.
        data = {"codes": self.data.codes.tolist(), "lengths": self.data.lengths.tolist()}
        return {"depth": self.depth, "beta": self._beta} | data

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        data = Sequences.from_codes(fields["codes"], fields["lengths"], states)
        return cls.fit(data, fields["depth"], fields["beta"])
