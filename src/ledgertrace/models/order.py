"""Choosing the order of a chain, by held-out likelihood or by BIC."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import whole_number
from ledgertrace.models.chain import MarkovChain, bic, parameter_count
from ledgertrace.models.counts import CountTree, Level
from ledgertrace.models.held_out import leave_one_out, simplest_near_best
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.summary import Shown, Summary
from ledgertrace.models.windows import Windows

# The first steps of sequences get a count of their own if they are over this share of all steps.
NOTABLE_SHARE = 0.01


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
    """The chosen order, and the table of all candidates.

    `held_out` maps each order to its leave-one-out log-likelihood. It is empty if BIC made the choice.
    """

    order: int
    table: tuple[OrderScore, ...]
    data: Sequences
    held_out: dict[int, float]

    @property
    def bic_order(self) -> int:
        """The order with the lowest BIC."""
        return min(self.table, key=lambda row: row.bic).order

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
        if not self.held_out:
            return Summary(f"BIC selects order {self.order}", columns, rows)
        scored = [(*row, f"{score:,.1f}") for row, score in zip(rows, self.held_out.values(), strict=True)]
        headline = f"Held-out likelihood selects order {self.order}, and BIC order {self.bic_order}"
        return Summary(headline, (*columns, "held out"), scored)

    def draw(self, title: str | None = None) -> str:
        """Draw how far each order lies behind the best, by the criterion that chose, in SVG."""
        from ledgertrace import drawing

        losses = {order: -2 * score for order, score in self.held_out.items()}
        scores = losses or {row.order: row.bic for row in self.table}
        title = title or ("Held-out deviance by order" if losses else "BIC by order")
        return drawing.score_chart({f"order {order}": score for order, score in scores.items()}, title=title)


def select_order(
    data: Data,
    orders: Iterable[int] = range(6),
    *,
    textbook: bool = False,
    criterion: Literal["held-out", "bic"] = "held-out",
) -> OrderSelection:
    """Choose a chain's order. Orders that no sequence is long enough for are left out.

    Parameters
    ----------
    data
        `Sequences`, or lists of states.
    orders
        The orders to try.
    textbook
        The table scores every order on the same steps: those that the highest order can predict. True scores
        each on all of its own, which favours high orders when sequences are short, and chooses by BIC.
    criterion
        By default, the lowest order that predicts left-out steps about as well as the best does. `"bic"`
        takes the lowest BIC instead, which is too low an order where few transitions occur.

    Returns
    -------
    The chosen `order`, its `model`, and a `table` of all orders. `bic_order` is BIC's choice.

    >>> select_order("aab" * 40).order
    2
    """
    if criterion not in ("held-out", "bic"):
        raise InputError(f"criterion must be 'held-out' or 'bic', not {criterion!r}.")
    sequences = to_fit(data)
    supported = supported_orders(sequences, orders)
    levels = CountTree.grow(Windows.of(sequences, supported[-1], every_step=textbook)).levels
    table = tuple(_score(order, levels[order]) for order in supported)
    if textbook or criterion == "bic":
        return OrderSelection(min(table, key=lambda row: row.bic).order, table, sequences, {})
    if table[0].steps < (1 - NOTABLE_SHARE) * len(sequences.codes):
        levels = CountTree.grow(Windows.of(sequences, supported[-1], every_step=True)).levels
    totals, errors = leave_one_out(levels)
    held_out = {order: float(totals[order]) for order in supported}
    return OrderSelection(simplest_near_best(supported, totals, errors), table, sequences, held_out)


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
