"""The context tree that BIC chooses among all trees, after Csiszar and Talata."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ledgertrace.models.contexts import ContextModel
from ledgertrace.models.counts import CountTree
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.tree_search import Costs, TreeSearch
from ledgertrace.models.windows import Windows


@dataclass(frozen=True, eq=False, repr=False)
class BicTree(ContextModel):
    """The proper tree that maximises its log-likelihood less (m - 1) / 2 ln n for each leaf.

    >>> BicTree.fit("aab" * 40, depth=4).contexts
    [('a', 'a'), ('a', 'b'), ('b',)]
    """

    penalised_log_likelihood: float
    steps: int
    _leaves: tuple[tuple[int, ...], ...]
    _source: TreeSearch | CountTree  # counts are made from the search only when they are asked for

    @classmethod
    def fit(cls, data: Data, depth: int = 8) -> Self:
        """Search every tree up to `depth`. The first `depth` steps of each sequence are context only."""
        sequences = to_fit(data)
        windows = Windows.of(sequences, depth)
        penalty = _penalty(windows.size, len(windows))
        search = TreeSearch.run(windows, Costs(leaf=-penalty, last_leaf=-penalty, split=0.0, prior=0.0))
        leaves = tuple(search.leaves())
        return cls(sequences.states, windows.depth, sequences, search.log_best, len(windows), leaves, search)

    @property
    def contexts(self) -> list[tuple[State, ...]]:
        """The leaves, most recent state first. Siblings that never occurred are listed, and paid for."""
        return [self._spell(path) for path in self._leaves]

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood of the chosen tree."""
        return self.penalised_log_likelihood + len(self._leaves) * _penalty(len(self.states), self.steps)

    @property
    def bic(self) -> float:
        """BIC on the scale of `select_order`, where lower is better."""
        return -2 * self.penalised_log_likelihood

    @cached_property
    def _tree(self) -> CountTree:
        return self._source.counts() if isinstance(self._source, TreeSearch) else self._source

    def _headline(self) -> str:
        return (
            f"BicTree of {len(self._leaves):,} leaves: depth up to {self.depth}, {self.steps:,} steps, "
            f"log-likelihood {self.log_likelihood:,.2f}, BIC {self.bic:,.2f}"
        )

    def _fields(self) -> dict[str, Any]:
        fit = {"depth": self.depth, "score": self.penalised_log_likelihood, "steps": self.steps}
        return fit | {"leaves": self._leaves, "levels": self._tree.to_json()}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        leaves = tuple(map(tuple, fields["leaves"]))
        counts = CountTree.from_json(fields["levels"], len(states))
        return cls(states, fields["depth"], None, fields["score"], fields["steps"], leaves, counts)


def _penalty(size: int, steps: int) -> float:
    return (size - 1) / 2 * math.log(steps)
