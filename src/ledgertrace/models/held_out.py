"""How well each order of chain predicts steps that it has not seen, by leave-one-out cross-validation."""

from collections.abc import Sequence

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, ranges
from ledgertrace.models.counts import HALF, Level

# Each context gets one of these numbers of extra steps, shared by the states' frequencies. An order is judged
# with the one that suits it best.
SMOOTHINGS = (0.25, 1.0, 4.0)
# A more complex model must be about twenty times as probable, so that one coincidence cannot decide.
CLEAR_GAIN = 3.0


def leave_one_out(levels: Sequence[Level]) -> tuple[Floats, Floats]:
    """Score each step under the chain fitted to all other steps, for each order up to the deepest level.

    As in `MarkovChain`, a step whose context is too short, or occurs nowhere else, uses a shorter one.
    Returns each order's total, and the standard error of each difference between two totals.
    """
    root, size = levels[0], levels[0].size
    frequency = np.zeros(size)
    frequency[root.cells] = (root.counts - 1 + HALF) / (root.totals[0] - 1 + HALF * size)
    # A row for each cell that is still in play, and a column for each order so far.
    cells, scores = root.cells, np.log(frequency[root.cells])[:, None]
    totals, squares = np.zeros(len(levels)), np.zeros((len(levels), len(levels)))
    totals[:] = root.counts @ scores[:, 0]
    for order, level in enumerate(levels[1:], start=1):
        repeated = np.flatnonzero(level.totals > 1)
        chosen = ranges(level.bounds[repeated], level.bounds[repeated + 1] - level.bounds[repeated])
        contexts, states = np.divmod(level.cells[chosen], size)
        counts = level.counts[chosen]
        earlier = scores[np.searchsorted(cells, level.edges[contexts] // size * size + states)]
        own = _best_smoothed(counts, level.totals[contexts], frequency[states])
        totals[order:] += counts @ (own - earlier[:, -1])
        # These steps' differences from each lower order are replaced. The other steps keep theirs.
        change = (own[:, None] - earlier) ** 2 - (earlier[:, -1:] - earlier) ** 2
        squares[order, :order] = squares[order - 1, :order] + counts @ change
        cells, scores = level.cells[chosen], np.column_stack([earlier, own])
    variances = squares + squares.T - (totals[:, None] - totals) ** 2 / root.totals[0]
    return totals, np.sqrt(np.maximum(variances, 0.0))


def _best_smoothed(counts: Ints, totals: Ints, frequency: Floats) -> Floats:
    options = (np.log((counts - 1 + extra * frequency) / (totals - 1 + extra)) for extra in SMOOTHINGS)
    best: Floats = max(options, key=lambda scores: float(counts @ scores))
    return best


def simplest_near_best(orders: Sequence[int], totals: Floats, errors: Floats) -> int:
    """Choose the lowest order that comes within one standard error, and a few nats, of the best."""
    best = max(orders, key=lambda order: totals[order])
    return next(order for order in orders if totals[best] - totals[order] <= errors[best, order] + CLEAR_GAIN)
