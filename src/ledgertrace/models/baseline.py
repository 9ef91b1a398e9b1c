"""Comparing a period with a baseline: by the order that each selects, and by one-step counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats
from ledgertrace.models.chain import MarkovChain
from ledgertrace.models.order import OrderSelection, select_order, supported_orders
from ledgertrace.models.rao_scott import clustered_p_value
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.signatures import stochastic
from ledgertrace.models.summary import Shown, Summary

# The textbook widens an audit's scope when a higher order than the baseline's lowers BIC by about this much.
DECISIVE_DROP = 100.0


class ChiSquared(NamedTuple):
    """Pearson's test of one-step counts.

    `impossible` counts steps to which a baseline matrix gives no chance. They cannot enter the statistic,
    and any one of them refutes the matrix, so the p-value is then 0.
    """

    statistic: float
    degrees_of_freedom: int
    p_value: float
    impossible: int = 0


def chi_squared(data: Data, baseline: ArrayLike | MarkovChain, *, clustered: bool = True) -> ChiSquared:
    """Test one-step counts against a known matrix, or against a first-order chain fitted to other data.

    Parameters
    ----------
    data
        `Sequences`, or lists of states.
    baseline
        A matrix is taken as exact, with rows and columns in the order of the data's states. A fitted chain
        has sampling error of its own, so the test is then whether both samples share one matrix.
    clustered
        Whether to allow for each sequence being an entity with habits of its own. False takes every step as
        independent, and is quicker.

    Returns
    -------
    The `statistic`, its `degrees_of_freedom` and `p_value`, and the count of steps that the baseline makes
    `impossible`.

    >>> chi_squared("aabb" * 10 + "a", [[0.5, 0.5], [0.5, 0.5]])
    ChiSquared(statistic=0.0, degrees_of_freedom=2, p_value=1.0, impossible=0)
    """
    if isinstance(baseline, MarkovChain):
        if baseline.order != 1:
            raise InputError(f"The baseline chain must be of order 1, not {baseline.order}.")
        if not baseline.given:
            return _homogeneity(Sequences(data, baseline.states), baseline, clustered)
        data, baseline = Sequences(data, baseline.states), baseline.transitions
    matrix, sequences = stochastic(baseline), to_fit(data)
    if len(sequences.states) != len(matrix):
        raise InputError(
            f"The data have {len(sequences.states)} states and the matrix {len(matrix)}. "
            "Give the matrix's states, in its order, with Sequences(data, states=...)."
        )
    counts = MarkovChain.fit(sequences).counts
    expected = counts.sum(axis=1, keepdims=True) * matrix
    test = _pearson(counts, expected, expected > 0, impossible=int(counts[expected == 0].sum()))
    if test.impossible or not clustered:
        return test
    return _clustered(test, [sequences], matrix, counts.any(axis=1))


def _homogeneity(data: Sequences, baseline: MarkovChain, clustered: bool) -> ChiSquared:
    counts = np.stack([MarkovChain.fit(data).counts, baseline.counts])
    totals = counts.sum(axis=2, keepdims=True)
    pooled = counts.sum(axis=0) / np.maximum(totals.sum(axis=0), 1)
    test = _pearson(counts, totals * pooled, (totals * pooled > 0).all(axis=0), impossible=0)
    # A chain that was loaded has lost its entities, and is taken to be as clustered as the data.
    samples = [data] if baseline.data is None else [data, baseline.data]
    return _clustered(test, samples, pooled, counts.any(axis=2).all(axis=0)) if clustered else test


def _clustered(test: ChiSquared, samples: list[Sequences], chances: Floats, tested: ArrayLike) -> ChiSquared:
    p_value = clustered_p_value(test.statistic, test.degrees_of_freedom, samples, chances, tested)
    return test._replace(p_value=max(test.p_value, p_value))


def _pearson(counts: Floats, expected: Floats, free: ArrayLike, impossible: int) -> ChiSquared:
    from scipy.special import chdtrc

    possible = expected > 0
    statistic = float(np.sum((counts - expected)[possible] ** 2 / expected[possible]))
    degrees = int(np.maximum(np.sum(free, axis=1) - 1, 0).sum())
    p_value = float(chdtrc(degrees, statistic)) if degrees else 1.0
    return ChiSquared(statistic, degrees, 0.0 if impossible else p_value, impossible)


@dataclass(frozen=True, eq=False, repr=False)
class BaselineComparison(Shown):
    """Order selection in a period and in its baseline, with first-order chi-squared beside it."""

    current: OrderSelection
    baseline: OrderSelection

    @cached_property
    def chi_squared(self) -> ChiSquared:
        """The test of whether both periods share one first-order chain."""
        return chi_squared(self.current.data, MarkovChain.fit(self.baseline.data))

    @property
    def bic_drop(self) -> float:
        """How much lower the period's BIC is at its own order than at the baseline's."""
        scores = {row.order: row.bic for row in self.current.table}
        return scores[self.baseline.order] - scores[self.current.order]

    @property
    def widens_scope(self) -> bool:
        """Whether the period has a longer memory than the baseline, by at least 100 points of BIC."""
        return self.current.order > self.baseline.order and self.bic_drop >= DECISIVE_DROP

    def summary(self) -> Summary:
        """List BIC by order for both periods."""
        test = self.chi_squared
        headline = (
            f"Order {self.current.order} against {self.baseline.order} in the baseline, BIC lower by "
            f"{self.bic_drop:,.1f}; chi-squared {test.statistic:,.1f} on {test.degrees_of_freedom} "
            f"degrees of freedom, p = {test.p_value:.2g}"
        )
        pairs = zip(self.current.table, self.baseline.table, strict=True)
        rows = [(str(now.order), f"{now.bic:,.1f}", f"{before.bic:,.1f}") for now, before in pairs]
        return Summary(headline, ("order", "BIC", "baseline BIC"), rows)

    def draw(self) -> str:
        """Draw BIC by order for both periods, in SVG."""
        from ledgertrace import drawing

        return drawing.side_by_side([self.current.draw("This period"), self.baseline.draw("Baseline")])


def compare_with_baseline(
    data: Data, baseline: Data, orders: Iterable[int] = range(6), *, textbook: bool = False
) -> BaselineComparison:
    """Select an order by BIC in each of two periods, over the states of both and the orders that both allow.

    Parameters
    ----------
    data, baseline
        The period under audit and an earlier one, each as `Sequences` or lists of states.
    orders, textbook
        As for `select_order`.

    Returns
    -------
    Each period's table (`current` and `baseline`), the `bic_drop`, whether the published rule `widens_scope`,
    and `chi_squared`.

    >>> comparison = compare_with_baseline("aab" * 200, baseline="ab" * 300)
    >>> comparison.current.order, comparison.baseline.order, comparison.widens_scope
    (2, 1, True)
    """
    periods = [to_fit(data), to_fit(baseline)]
    states = tuple(dict.fromkeys(periods[0].states + periods[1].states))
    now, before = (Sequences(period, states) for period in periods)
    for period in periods:
        orders = supported_orders(period, orders)
    selections = (
        select_order(period, orders, textbook=textbook, criterion="bic") for period in (now, before)
    )
    return BaselineComparison(next(selections), next(selections))
