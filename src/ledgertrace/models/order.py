"""Choosing the order of a chain by BIC."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import whole_number
from ledgertrace.models.chain import MarkovChain, bic, parameter_count
from ledgertrace.models.counts import CountTree, Level
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.summary import Shown, Summary
from ledgertrace.models.windows import Windows


class OrderScore(NamedTuple):
    """How well one order fits the `steps` that it was scored on."""

    order: int
    parameters: int
    steps: int
    log_likelihood: float
    bic: float
    aic: float


@dataclass(frozen=True, eq=False, repr=False)
class OrderSelection(Shown):
    """The order with the lowest BIC, and the table of all candidates."""

    order: int
    table: tuple[OrderScore, ...]
    data: Sequences

    @cached_property
    def model(self) -> MarkovChain:
        """The chain of the chosen order, fitted to all the steps that it can use."""
        return MarkovChain.fit(self.data, self.order)

    def summary(self) -> Summary:
        """List the candidates."""
        rows = [
            (str(row.order), f"{row.parameters:,}", f"{row.steps:,}", *(f"{value:,.1f}" for value in row[3:]))
            for row in self.table
        ]
        columns = ("order", "parameters", "steps", "log-likelihood", "BIC", "AIC")
        return Summary(f"BIC selects order {self.order}", columns, rows)

    def draw(self, title: str = "BIC by order") -> str:
        """Draw how far each order's BIC lies above the lowest, in SVG."""
        from ledgertrace import drawing

        return drawing.score_chart({f"order {row.order}": row.bic for row in self.table}, title=title)


def select_order(data: Data, orders: Iterable[int] = range(6), *, textbook: bool = False) -> OrderSelection:
    """Choose a chain's order by BIC. Orders that no sequence is long enough for are left out.

    Every order is scored on the same steps: those that the highest order can predict. With `textbook`,
    each is scored on all of its own steps instead, which favours high orders when sequences are short.

    >>> select_order("aab" * 40).order
    2
    """
    sequences = to_fit(data)
    supported = supported_orders(sequences, orders)
    levels = CountTree.grow(Windows.of(sequences, supported[-1], every_step=textbook)).levels
    table = [_score(order, levels[order]) for order in supported]
    return OrderSelection(min(table, key=lambda row: row.bic).order, tuple(table), sequences)


def supported_orders(data: Sequences, orders: Iterable[int]) -> list[int]:
    """Sort the orders, and keep those that some sequence is long enough for."""
    asked = sorted({whole_number("An order", order) for order in orders})
    if not asked:
        raise InputError("There are no orders to choose from. Give some, such as orders=range(6).")
    # If none is supported, counting the lowest raises the error that explains why.
    longest = data.lengths.max()
    return [order for order in asked if order < longest] or asked[:1]


def _score(order: int, level: Level) -> OrderScore:
    parameters, steps, fit = parameter_count(level.size, order), int(level.counts.sum()), level.log_likelihood
    criterion = bic(fit, parameters, steps)
    aic = 2 * (parameters - fit) if criterion < float("inf") else criterion
    return OrderScore(order, parameters, steps, fit, criterion, aic)
