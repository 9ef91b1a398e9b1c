"""The search for change points: neighbouring windows of every width, compared by a Bayes factor."""

import math
from bisect import bisect, insort
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from ledgertrace.models.arrays import Floats, Ints, ranges, run_starts, tally

# Windows double from this many steps. Those of one width are tried at this many places within that width.
NARROWEST, PLACES_PER_WIDTH = 32, 4
# The prior: each context changes with this chance, by a Dirichlet draw worth one of these numbers of steps.
CHANGE_CHANCE = 0.4
STRENGTHS = np.array([[2.0], [16.0], [128.0]])
# This many windows are weighed at once, which bounds the memory.
BATCH = 1024


@dataclass(frozen=True)
class Timeline:
    """Steps in order of time. `cells[t]` numbers step t's context with its state, from 0.

    `contexts[c]` numbers cell c's context, in rising order. A change may fall only at `cuts`, which
    include both ends.
    """

    cells: Ints
    contexts: Ints
    cuts: Ints

    def counts(self, start: int, stop: int) -> Ints:
        """Count each cell in a stretch."""
        return np.bincount(self.cells[start:stop], minlength=len(self.contexts))

    def snap(self, places: Ints) -> Ints:
        """Move places forward to where a change may fall."""
        return self.cuts[self.cuts.searchsorted(places.clip(0, len(self.cells)))]


def find_breaks(line: Timeline, log_threshold: float) -> list[tuple[int, float]]:
    """Give each change's place and its log evidence, which has paid for the whole search.

    Narrow windows are believed first, because a wide one may hold several changes.
    """
    tests = _significant_tests(line, log_threshold)
    places = [0, len(line.cells)]
    for start, _, stop, _ in tests:
        following = bisect(places, start)
        if places[following] >= stop:
            insort(places, _best_cut(line, start, stop))
    # A test that holds one change alone is evidence for it.
    evidence = dict.fromkeys(places[1:-1], log_threshold)
    for start, _, stop, weight in tests:
        following = bisect(places, start)
        if places[following] < stop <= places[following + 1]:
            evidence[places[following]] = max(evidence[places[following]], weight)
    for index in range(1, len(places) - 1):
        places[index] = _best_cut(line, places[index - 1], places[index + 1], near=places[index])
    return list(zip(places[1:-1], evidence.values(), strict=True))


def _significant_tests(line: Timeline, log_threshold: float) -> list[tuple[int, int, int, float]]:
    """List (start, cut, stop, log evidence), narrowest first and then strongest first."""
    steps = len(line.cells)
    widths = NARROWEST << np.arange(max(math.ceil(math.log2(max(steps, 1) / NARROWEST)), 0) + 1)
    windows = [_windows(line, width) for width in widths.tolist()]
    counts = np.array([each.shape[1] for each in windows])
    tests = np.hstack(windows)
    batches = (tests[:, first : first + BATCH] for first in range(0, tests.shape[1], BATCH))
    evidence = np.concatenate(
        [[], *(log_bayes_factors(line.cells, line.contexts, *each) for each in batches)]
    )
    # Each width has an equal share of the search, which its windows share in turn.
    evidence -= np.log(len(widths) * np.repeat(counts, counts))
    strong = np.flatnonzero(evidence >= log_threshold)
    strong = strong[np.lexsort((-evidence[strong].round(9), np.repeat(widths, counts)[strong]))]
    return list(zip(*tests[:, strong].tolist(), evidence[strong].tolist(), strict=True))


def _windows(line: Timeline, width: int) -> Ints:
    """Give three rows: the start, cut and stop of each window that reaches `width` steps to each side."""
    steps = len(line.cells)
    stride = min(width, max(steps // 4, NARROWEST)) // PLACES_PER_WIDTH
    cuts = line.snap(np.arange(stride, steps, stride))
    cuts = cuts[run_starts(cuts)]
    cuts = cuts[cuts < steps]
    starts = line.cuts[line.cuts.searchsorted(np.maximum(cuts - width, 0), side="right") - 1]
    return np.array([starts, cuts, line.snap(cuts + width)])


def _best_cut(line: Timeline, start: int, stop: int, near: int | None = None) -> int:
    """Find the cut that gives two chains the highest likelihood. It moves at most halfway from `near`."""
    cells = line.cells[start:stop]
    fit = _running_fit(cells, line.contexts) + _running_fit(cells[::-1], line.contexts)[::-1]
    low, high = (start + 1, stop) if near is None else ((start + near + 1) // 2, (near + stop) // 2 + 1)
    allowed = line.cuts[slice(*line.cuts.searchsorted([low, high]))]
    return int(allowed[fit[allowed - start].round(9).argmax()])


def _running_fit(cells: Ints, contexts: Ints) -> Floats:
    """Give the maximised log-likelihood of the first 0, 1, 2, ... steps."""
    return np.append(0.0, np.cumsum(_growth(cells) - _growth(contexts[cells])))


def _growth(keys: Ints) -> Floats:
    """Give what each step adds to the sum of n log n, over the number of times n that each key has come."""
    counts, growth = np.bincount(keys), np.empty(len(keys))
    times = np.arange(counts.max() + 1)
    order = np.argsort(keys.astype(np.min_scalar_type(len(counts))), kind="stable")
    growth[order] = np.diff(xlogy(times, times))[ranges(np.zeros_like(counts), counts)]
    return growth


def log_bayes_factors(cells: Ints, contexts: Ints, starts: Ints, cuts: Ints, stops: Ints) -> Floats:
    """Weigh a change at each cut against none, taking the counts from its start to its stop as given.

    With no change, what follows a context on its rarer side is drawn from those counts without replacement.
    With one, it is drawn from chances of its own. The ratio's mean is at most 1 if nothing changed.
    """
    window, cell, whole, later = _count_sides(cells, len(contexts), starts, cuts, stops)
    # A row is one context in one window.
    rows = run_starts(window * len(contexts) + contexts[cell])
    widths = np.diff(rows, append=len(cell))
    total, total_later = np.add.reduceat(whole, rows), np.add.reduceat(later, rows)
    drawn = np.where(np.repeat(2 * total_later < total, widths), later, whole - later)
    of_cells = _log_ratio(drawn, whole, whole / np.repeat(total, widths))
    of_rows = _log_ratio(np.minimum(total_later, total - total_later), total, np.ones(len(rows)))
    changed = np.logaddexp.reduce(np.add.reduceat(of_cells, rows, axis=1) - of_rows)
    mixed = np.logaddexp(math.log(1 - CHANGE_CHANCE), changed + math.log(CHANGE_CHANCE / len(STRENGTHS)))
    return np.bincount(window[rows], mixed, len(cuts)).astype(np.float64)


def _count_sides(
    cells: Ints, size: int, starts: Ints, cuts: Ints, stops: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """List the cells of each window: the window, the cell, its count, and its count from the cut on."""
    # Windows overlap, so the pieces between their edges are counted once and then added up.
    edges = tally(np.concatenate([starts, cuts, stops]))[0]
    piece = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    keys, counts = tally(piece * size + cells[edges[0] : edges[-1]])
    first, middle, last = (keys.searchsorted(edges.searchsorted(at) * size) for at in (starts, cuts, stops))
    entries, window = ranges(first, last - first), np.repeat(np.arange(len(cuts)), last - first)
    pairs, counts = window * size + (keys % size)[entries], counts[entries]
    found, whole = tally(pairs, counts)
    is_later = entries >= middle[window]
    found_later, counts_later = tally(pairs[is_later], counts[is_later])
    later = np.zeros(len(found))
    later[found.searchsorted(found_later)] = counts_later
    return found // size, found % size, whole.astype(np.float64), later


def _log_ratio(drawn: Floats, whole: Floats, share: Floats) -> Floats:
    """Compare the ways to draw so many under each Dirichlet prior, and without replacement from `whole`."""
    ratios, some = np.zeros((len(STRENGTHS), len(drawn))), np.flatnonzero(drawn)
    drawn, whole, prior = drawn[some], whole[some], STRENGTHS * share[some]
    ratios[:, some] = (
        gammaln(prior + drawn) - gammaln(prior) - gammaln(whole + 1) + gammaln(whole + 1 - drawn)
    )
    return ratios
