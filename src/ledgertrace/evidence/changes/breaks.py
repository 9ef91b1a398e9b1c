"""The search for change points: neighbouring windows of every width, compared by a Bayes factor."""

import math
from bisect import bisect, insort
from dataclasses import dataclass

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.compiled import inner_kernel, kernel

# Windows double from this many steps. Those of one width are tried at this many places within that width.
NARROWEST, PLACES_PER_WIDTH = 32, 4
# The prior: each context changes with this chance, by a Dirichlet draw worth one of these numbers of steps.
CHANGE_CHANCE = 0.4
STRENGTHS = (2.0, 16.0, 128.0)


@dataclass(frozen=True)
class Timeline:
    """Steps in order of time. `cells[t]` numbers step t's context with its state, from 0.

    `contexts[c]` numbers cell c's context. A change may fall only at `cuts`, which include both ends.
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
    found: list[tuple[int, int, int, float]] = []
    for width in widths.tolist():
        stride = min(width, max(steps // 4, NARROWEST)) // PLACES_PER_WIDTH
        cuts = np.unique(line.snap(np.arange(stride, steps, stride)))
        cuts = cuts[cuts < steps]
        starts = line.cuts[line.cuts.searchsorted(np.maximum(cuts - width, 0), side="right") - 1]
        stops = line.snap(cuts + width)
        penalty = math.log(len(widths) * max(len(cuts), 1))
        evidence = log_bayes_factors(line.cells, line.contexts, starts, cuts, stops) - penalty
        strong = np.flatnonzero(evidence >= log_threshold)
        strong = strong[np.argsort(-evidence[strong].round(9), kind="stable")]
        found += zip(*(each[strong].tolist() for each in (starts, cuts, stops, evidence)), strict=True)
    return found


def _best_cut(line: Timeline, start: int, stop: int, near: int | None = None) -> int:
    """Find the cut that gives two chains the highest likelihood. It moves at most halfway from `near`."""
    cells = line.cells[start:stop]
    fit = _running_fit(cells, line.contexts) + _running_fit(cells[::-1].copy(), line.contexts)[::-1]
    low, high = (start + 1, stop) if near is None else ((start + near + 1) // 2, (near + stop) // 2 + 1)
    allowed = line.cuts[slice(*line.cuts.searchsorted([low, high]))]
    return int(allowed[fit[allowed - start].round(9).argmax()])


@kernel
def _running_fit(cells: Ints, contexts: Ints) -> Floats:
    """Give the maximised log-likelihood of the first 0, 1, 2, ... steps."""
    counts, totals, fit = np.zeros(len(contexts)), np.zeros(len(contexts)), np.zeros(len(cells) + 1)
    for step, cell in enumerate(cells):
        fit[step + 1] = fit[step] + _growth(counts[cell]) - _growth(totals[contexts[cell]])
        counts[cell] += 1
        totals[contexts[cell]] += 1
    return fit


@inner_kernel
def _growth(count: float) -> float:
    return (count + 1) * math.log(count + 1) - count * math.log(max(count, 1.0))


@kernel
def log_bayes_factors(cells: Ints, contexts: Ints, starts: Ints, cuts: Ints, stops: Ints) -> Floats:
    """Weigh a change at each cut against none, taking the counts from its start to its stop as given.

    With no change, what follows a context on its rarer side is drawn from those counts without replacement.
    With one, it is drawn from chances of its own. The ratio's mean is at most 1 if nothing changed.
    """
    counts, totals = np.zeros((len(contexts), 2)), np.zeros((len(contexts), 2))
    ratios, seen = np.zeros((len(contexts), len(STRENGTHS))), np.empty(len(contexts), dtype=np.int64)
    result = np.zeros(len(cuts))
    for test in range(len(cuts)):
        kinds = 0
        for step in range(starts[test], stops[test]):
            cell, side = cells[step], int(step >= cuts[test])
            if counts[cell, 0] + counts[cell, 1] == 0:
                seen[kinds], kinds = cell, kinds + 1
            counts[cell, side] += 1
            totals[contexts[cell], side] += 1
        for cell in seen[:kinds]:
            row, whole = contexts[cell], counts[cell, 0] + counts[cell, 1]
            drawn = counts[cell, int(totals[row, 1] < totals[row, 0])]
            _add_draws(ratios, row, drawn, whole, whole / (totals[row, 0] + totals[row, 1]), 1.0)
            counts[cell, 0] = counts[cell, 1] = 0
        for cell in seen[:kinds]:
            row = contexts[cell]
            if totals[row, 0] + totals[row, 1]:
                drawn = min(totals[row, 0], totals[row, 1])
                _add_draws(ratios, row, drawn, totals[row, 0] + totals[row, 1], 1.0, -1.0)
                result[test] += _mixed(ratios, row)
                totals[row, 0] = totals[row, 1] = 0
    return result


@inner_kernel
def _add_draws(ratios: Floats, row: int, drawn: float, whole: float, share: float, sign: float) -> None:
    """Add a cell's term to its context's log ratios, or with `sign` -1 take off the context's own."""
    if drawn:
        null = math.lgamma(whole + 1) - math.lgamma(whole + 1 - drawn)
        for index in range(len(STRENGTHS)):
            prior = STRENGTHS[index] * share
            ratios[row, index] += sign * (math.lgamma(prior + drawn) - math.lgamma(prior) - null)


@inner_kernel
def _mixed(ratios: Floats, row: int) -> float:
    """Average a context's ratios over the prior, and clear them."""
    top = 0.0
    for index in range(len(STRENGTHS)):
        top = max(top, ratios[row, index])
    total = (1 - CHANGE_CHANCE) * math.exp(-top)
    for index in range(len(STRENGTHS)):
        total += CHANGE_CHANCE / len(STRENGTHS) * math.exp(ratios[row, index] - top)
        ratios[row, index] = 0.0
    return top + math.log(total)
