"""Two checks on order selection and the suffix tree: what clean data would show, and whether they agree."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models import ContextTreeWeighting, MarkovChain, Sequences, SuffixTree, select_order
from ledgertrace.models.arrays import whole_number
from ledgertrace.models.chain import bic, parameter_count
from ledgertrace.models.contexts import Context, ContextModel
from ledgertrace.models.counts import CountTree
from ledgertrace.models.order import supported_orders
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.suffix_tree import MAX_DEPTH, MIN_COUNT, THRESHOLD, grow_informative
from ledgertrace.models.walks import walk
from ledgertrace.models.windows import Windows

# Replicates are drawn side by side, in batches of about this many steps.
BATCH_STEPS = 50_000
ORDERS = range(6)


@dataclass(frozen=True)
class FalsePositiveStudy:
    """The order selected, and the size of the suffix tree, in each clean replicate."""

    orders: tuple[int, ...]
    tree_sizes: tuple[int, ...]

    @property
    def replicates(self) -> int:
        """How many replicates were studied."""
        return len(self.orders)

    @property
    def share_above_first_order(self) -> float:
        """How often a clean replicate appears to have a long memory."""
        return sum(order > 1 for order in self.orders) / self.replicates

    @property
    def mean_tree_size(self) -> float:
        """The mean number of nodes."""
        return float(np.mean(self.tree_sizes))

    @property
    def tree_size_deviation(self) -> float:
        """The standard deviation of the number of nodes."""
        return float(np.std(self.tree_sizes, ddof=min(1, self.replicates - 1)))

    @property
    def tree_size_95th_percentile(self) -> float:
        """The number of nodes that one clean tree in twenty exceeds."""
        return float(np.percentile(self.tree_sizes, 95))


def false_positive_study(
    data: Data, baseline: Data | None = None, *, replicates: int = 100, seed: int = 0
) -> FalsePositiveStudy:
    """Run order selection by BIC, and the default suffix tree, on clean data of the same shape as `data`.

    Clean means drawn from the first-order chain of `baseline`, or of the data themselves if there is none.
    The time grows with replicates times steps, so study a sample of a very large book.

    >>> false_positive_study("aab" * 100, replicates=20).share_above_first_order
    0.0
    """
    sequences = to_fit(data)
    source = sequences if baseline is None else to_fit(baseline)
    count = whole_number("replicates", replicates, 1)
    orders, sizes = [], []
    for batch, parts in _replicates(source, sequences, count, np.random.default_rng(seed)):
        orders += _bic_orders(batch, parts)
        sizes += _tree_sizes(batch, parts)
    return FalsePositiveStudy(tuple(orders), tuple(sizes))


def _replicates(
    source: Sequences, shape: Sequences, count: int, random: np.random.Generator
) -> Iterator[tuple[Sequences, int]]:
    """Give batches of replicates laid end to end, and the number in each."""
    size = len(source.states)
    firsts = np.bincount(source.codes[source.starts[source.lengths > 0]], minlength=size)
    chances = np.vstack([MarkovChain.fit(source).transitions, firsts])[None]
    batch = max(BATCH_STEPS // len(shape.codes), 1)
    for done in range(0, count, batch):
        lengths = np.tile(shape.lengths, parts := min(batch, count - done))
        drawn = walk(chances, np.full(len(lengths), size), lengths, random)
        yield Sequences.from_codes(drawn, lengths, source.states), parts


def _bic_orders(batch: Sequences, parts: int) -> list[int]:
    """Do as `select_order` with BIC, for all of a batch's replicates at once."""
    orders, size = supported_orders(batch, ORDERS), len(batch.states)
    windows = Windows.of(batch, orders[-1], parts=parts)
    steps = len(windows) // parts
    penalties = [bic(0.0, parameter_count(size, order), steps) for order in orders]
    # An order whose penalty is more than a perfect fit could repay need not be counted.
    possible = sum(penalty - penalties[0] <= 2 * steps * math.log(size) for penalty in penalties)
    forest = CountTree.grow(windows, depth=possible - 1)
    scores = [
        penalty - 2 * np.bincount(roots, level.log_likelihoods)
        for penalty, roots, level in zip(penalties, forest.roots(), forest.levels, strict=False)
    ]
    selected: list[int] = np.argmin(scores, axis=0).tolist()
    return selected


def _tree_sizes(batch: Sequences, parts: int) -> list[int]:
    """Count the nodes of each replicate's `SuffixTree`."""
    windows = Windows.of(batch, min(MAX_DEPTH, int(batch.lengths.max()) - 1), every_step=True, parts=parts)
    roots = grow_informative(windows, MIN_COUNT, THRESHOLD).roots()
    sizes: list[int] = np.bincount(np.concatenate(list(roots))).tolist()
    return sizes


def study_replicates(
    replicates: Iterable[Data],
    orders: Iterable[int] = ORDERS,
    *,
    textbook: bool = False,
    max_depth: int = MAX_DEPTH,
    min_count: int = MIN_COUNT,
    threshold: float = THRESHOLD,
) -> FalsePositiveStudy:
    """Study replicates from any source, with the settings of `select_order` and `SuffixTree.fit`."""
    selected, sizes, orders = [], [], list(orders)
    for replicate in map(to_fit, replicates):
        selected.append(select_order(replicate, orders, textbook=textbook, criterion="bic").order)
        sizes.append(SuffixTree.fit(replicate, max_depth, min_count, threshold).size)
    if not selected:
        raise InputError("A study needs at least one replicate.")
    return FalsePositiveStudy(tuple(selected), tuple(sizes))


@dataclass(frozen=True)
class CrossReference:
    """Whether the selected order and the retained contexts point at the same structure, and why."""

    agree: bool
    long_contexts: tuple[Context, ...]  # those of two or more states, most informative first
    statement: str


def cross_reference(
    order: int, tree: SuffixTree, weighted: ContextTreeWeighting | None = None
) -> CrossReference:
    """Compare the selected order with a suffix tree. Where they differ, the weighted tree arbitrates.

    >>> data = "abac" * 100
    >>> cross_reference(select_order(data).order, SuffixTree.fit(data)).agree
    True
    """
    found = _long_contexts(tree)
    agree = (order > 1) == bool(found)
    if found:
        count = "1 context" if len(found) == 1 else f"{len(found):,} contexts"
        kept = f"keeps {count} of two or more steps. In the strongest, {_in_words(found[0])}"
    else:
        kept = "keeps no context of more than one step"
    sentences = [f"BIC selects order {order}, {'and' if agree else 'but'} the suffix tree {kept}."]
    if agree:
        sentences.append(
            "Both point to a memory beyond one step." if found else "Neither shows a longer memory."
        )
    elif found:
        sentences.append(
            "BIC misses a pattern confined to a few contexts, and the tree keeps some by chance."
        )
    else:
        sentences.append("The tree cannot see past an uninformative step, or a change below its threshold.")
    if weighted is not None:
        sentences.append(_second_opinion(_long_contexts(weighted)))
    return CrossReference(agree, found, " ".join(sentences))


def _long_contexts(tree: ContextModel) -> tuple[Context, ...]:
    long = (node for node in tree.nodes if len(node.context) > 1)
    return tuple(sorted(long, key=lambda node: -round(node.total * node.divergence, 6)))


def _in_words(node: Context) -> str:
    past = " then ".join(f'"{state}"' for state in reversed(node.context))
    return f'{past} is followed by "{node.follows}" in {node.counts[node.follows]:,} of {node.total:,} cases'


def _second_opinion(confirmed: tuple[Context, ...]) -> str:
    finding = f"a longer memory: {_in_words(confirmed[0])}" if confirmed else "no memory beyond one step"
    return f"Context-tree weighting, which guards against chance, finds {finding}."
