"""One compiled pass over sorted windows that weighs every context tree and finds the best."""

import math
from typing import Any

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.compiled import inner_kernel, kernel

# Nearly all contexts are rare, so the terms for counts below this are worked out once.
SMALL_COUNT = 64


@inner_kernel
def _term(count: int, prior: float) -> float:
    """A count's share of a leaf's score: Dirichlet evidence, or with no prior the maximised likelihood."""
    if prior > 0:
        return math.lgamma(count + prior) - math.lgamma(prior)
    return count * math.log(count) if count > 0 else 0.0


def sweep(
    words: Ints, layout: Ints, size: int, prior: float, costs: Floats, top: int, first: int, leaf_depths: Ints
) -> tuple[float, float]:
    """Score the subtree of one context of length `top`, whose rows start at `first`, from the leaves up.

    `layout` has a column a digit: its word, its shift, and the depth at which a subtree that holds at most
    one step is best ended. `costs` has a column a depth: the log prior of a leaf, that of a split, and the
    same two measured against the best empty subtree, which lets children that never occur be left out.

    Returns the log of the weighted sum over trees, and the gain of the best tree over the best empty one.
    For each row, `leaf_depths` receives the least depth at which a context that starts there is best a leaf.
    """
    # One context is open at each depth. Index d + 1 holds its sums, and index `top` receives the result.
    slots = layout.shape[1] + 1
    tallies = np.zeros((2, slots, size + 1), dtype=np.int64)
    sums, terms = np.zeros((2, slots)), np.empty((2, SMALL_COUNT))
    work = (*tallies, *np.zeros((2, slots), dtype=np.int64), *sums, *terms)
    _sweep(words, layout, size, float(prior), costs, top, first, leaf_depths, work)
    return float(sums[0, top]), float(sums[1, top])


@kernel
def _sweep(
    words: Ints,
    layout: Ints,
    size: int,
    prior: float,
    costs: Floats,
    top: int,
    first: int,
    leaf_depths: Ints,
    work: tuple[Any, ...],
) -> None:
    counts, seen, kinds, opened, weighted, best, state_terms, total_terms = work
    depth, rows = layout.shape[1] - 1, len(leaf_depths)
    for count in range(rows + 1 if rows < SMALL_COUNT else SMALL_COUNT):
        state_terms[count], total_terms[count] = _term(count, prior), _term(count, prior * size)
    lone_step = state_terms[1] - total_terms[1]
    mask = 1
    while mask < size - 1:
        mask = 2 * mask + 1

    before = top
    for row in range(rows):
        # How many digits of context this row shares with the next.
        after = top - 1
        if row + 1 < rows:
            after, word = 0, 0
            differs = words[0, first + row] ^ words[0, first + row + 1]
            while differs == 0 and word + 1 < len(words):
                word += 1
                differs = words[word, first + row] ^ words[word, first + row + 1]
            for place in range(depth):
                after += (layout[0, place] < word) | (
                    (layout[0, place] == word) & (differs >> layout[1, place] == 0)
                )
        for level in range(before + 1, after + 1):
            opened[level + 1] = row
        deepest = before if before > after else after

        # Below `deepest` the row is alone, and every subtree gives a lone step the same chance.
        slot, state = deepest + 1, words[len(words) - 1, first + row] & mask
        seen[slot, kinds[slot]] = state
        kinds[slot] += counts[slot, state] == 0
        counts[slot, state] += 1
        weighted[slot] += lone_step
        best[slot] += lone_step
        leaf_depths[row] = layout[2, slot if slot < depth else depth]

        for level in range(deepest, after, -1):
            slot, total = level + 1, row + 1 - opened[level + 1]
            leaf = -(total_terms[total] if total < SMALL_COUNT else _term(total, prior * size))
            for kind in range(kinds[slot]):
                state = seen[slot, kind]
                count = counts[slot, state]
                leaf += state_terms[count] if count < SMALL_COUNT else _term(count, prior)
                seen[level, kinds[level]] = state
                kinds[level] += counts[level, state] == 0
                counts[level, state] += count
                counts[slot, state] = 0
            stay, split = leaf + costs[0, level], weighted[slot] + costs[1, level]
            if prior > 0 and level < depth:
                stay = max(stay, split) + math.log1p(math.exp(-abs(stay - split)))
            weighted[level] += stay
            stay, split = leaf + costs[2, level], best[slot] + costs[3, level]
            # Rounding must not break a tie in favour of the larger tree.
            if stay >= split - 1e-13 * (1 + abs(stay)):
                leaf_depths[opened[slot]] = level
            best[level] += max(stay, split)
            kinds[slot], weighted[slot], best[slot] = 0, 0.0, 0.0
        before = after
