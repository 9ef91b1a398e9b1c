"""The search for stretches that follow a rule: one quick pass proposes them, and each is then fitted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ledgertrace.evidence.episodes import rules
from ledgertrace.evidence.episodes.background import Background, CopyingBackground, JoinedSequences
from ledgertrace.evidence.episodes.habits import Habits, copied_lags, find_habits, first_order_contexts
from ledgertrace.evidence.episodes.proposals import Fit, proposals
from ledgertrace.evidence.episodes.rules import SILENT, SequenceRule
from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.models.arrays import Floats

# Edges are placed twice: for a rule kept without fail, and for one broken now and then.
ADHERENCE_RATES = (0.9999, 0.8)
# A rule could as well have begun a step or two later. Those starts add to its evidence.
STARTS = 3
# Each refit can triple a stretch, so this many reach any length.
MOST_REFITS = 12
# Several kinds of rule propose the same episode. The best few are enough.
TRIES_PER_EPISODE = 4
# Episodes that are found leave the data, which can bring weaker ones to light.
MOST_ROUNDS = 3
# A scheme starts or stops at once, whereas drift fades in and out. So a long stretch needs a sharp edge.
LONG_STRETCH = 150  # steps
EDGE_PREDICTIONS = 50  # how many predictions are compared on each side of an edge
SHARP_EDGE = 12.0  # the deviance between the two sides' rates of adherence that makes an edge sharp


@dataclass(frozen=True)
class Stretch:
    """Steps `start` to `stop` follow a rule, which held `hits` times in `predictions`."""

    start: int
    stop: int
    cycle: tuple[int, ...]
    rule: rules.RuleKind
    moves: rules.Moves
    hits: int
    predictions: int
    log_evidence: float  # allows for the whole search
    fades: bool = False

    @property
    def p_value(self) -> float:
        """A bound on the chance of such evidence anywhere in data with no episode."""
        return from_log_evidence(self.log_evidence)


def find_stretches(
    steps: JoinedSequences, alpha: float, baseline: JoinedSequences | None = None, *, memoryless: bool = False
) -> list[Stretch]:
    """Find the stretches that are significant at `alpha`. They do not overlap, and come in order.

    If the steps outside them show a habit that the null lacks, the search is run again with it.
    """
    if memoryless:
        return _search(steps, alpha, partial(Background, baseline=baseline, memoryless=True))
    found = _search(steps, alpha, partial(Background, baseline=baseline))
    habits = _habits(steps, baseline, found) if found else None
    if habits is None:
        return found
    if habits.copied:
        return _search(habits.steps, alpha, partial(CopyingBackground, baseline=baseline, lags=habits.copied))
    return _search(habits.steps, alpha, Background)


def _habits(steps: JoinedSequences, baseline: JoinedSequences | None, found: list[Stretch]) -> Habits | None:
    if baseline is not None:
        # To have drifted from a baseline is to differ from it, so only its copying carries over.
        everywhere = np.arange(len(baseline.states))
        lags = copied_lags(baseline, everywhere, first_order_contexts(baseline, everywhere))[1]
        return Habits(steps, lags) if lags else None
    ordinary = np.ones(len(steps.states), dtype=np.bool_)
    for stretch in found:
        ordinary[stretch.start : stretch.stop] = stretch.fades
    return find_habits(steps, np.flatnonzero(ordinary))


def _search(
    steps: JoinedSequences, alpha: float, null: Callable[[JoinedSequences], Background]
) -> list[Stretch]:
    found: list[Stretch] = []
    kept = np.arange(len(steps.states))
    search_penalty = math.log(max(len(kept), 1))
    for _ in range(MOST_ROUNDS):
        if not len(kept):
            break
        background = null(steps.select(kept))
        taken = np.zeros(len(kept), dtype=np.bool_)
        fitted = _significant(background, search_penalty, alpha)
        if not fitted:
            break
        # A long episode makes the ordinary steps around it look odd, so they wait for the next round.
        longest = max(fitted, key=lambda stretch: stretch.log_evidence)
        dominant = 5 * (longest.stop - longest.start) > len(kept)
        for stretch in [longest] if dominant else sorted(fitted, key=lambda each: -each.log_evidence):
            if not taken[stretch.start : stretch.stop].any():
                taken[stretch.start : stretch.stop] = True
                start, last = kept[[stretch.start, stretch.stop - 1]].tolist()
                found.append(replace(stretch, start=start, stop=last + 1))
        kept = kept[~taken]
    return sorted(found, key=lambda stretch: stretch.start)


def _significant(background: Background, search_penalty: float, alpha: float) -> list[Stretch]:
    position = background.steps.position
    starts = np.append(np.flatnonzero(position == 0), len(position))
    tries = np.zeros(len(position), dtype=np.int32)
    fitted = []
    needed = search_penalty - math.log(alpha)
    for _, start, stop, fit in sorted(proposals(background, needed), key=lambda each: -each[0]):
        if tries[(start + stop) // 2] >= TRIES_PER_EPISODE:
            continue
        following = np.searchsorted(starts, start, side="right")
        bounds = int(starts[following - 1]), int(starts[following])
        for rate in ADHERENCE_RATES:
            settled = _settle(background, fit, (start, stop), bounds, rate)
            if settled and (evidence := _log_evidence(background, *settled, needed)) >= needed:
                stretch = _stretch(background, *settled, evidence - search_penalty)
                fitted.append(replace(stretch, fades=_fades(background, *settled, bounds)))
                tries[stretch.start : stretch.stop] += rate == ADHERENCE_RATES[-1]
    return fitted


def _settle(
    background: Background, fit: Fit, span: tuple[int, int], bounds: tuple[int, int], rate: float
) -> tuple[SequenceRule, int, int] | None:
    """Fit a rule to a stretch and the stretch's edges to the rule, in turn, until they agree."""
    start, stop = span
    for _ in range(MOST_REFITS):
        rule = fit(background, start, stop)
        if rule is None:
            return None
        reach = stop - start + 16
        first, last = max(start - reach, bounds[0]), min(stop + reach, bounds[1])
        kept, broken, otherwise = _outcomes(background, rule, first, last)
        usual = background.probability_elsewhere(slice(first, last), slice(start - first, stop - first))
        score = kept * np.log(rate / usual) + broken * np.log((1 - rate) * otherwise / usual)
        running = np.concatenate(([0.0], np.cumsum(score)))
        end = int(np.argmax(running - np.minimum.accumulate(running)))
        if end == 0:
            return None
        edges = first + end - int(np.argmin(running[end::-1])), first + end
        if edges == (start, stop):
            break
        start, stop = edges
    assert rule is not None
    return rule, start, stop


def _fades(
    background: Background, rule: SequenceRule, start: int, stop: int, bounds: tuple[int, int]
) -> bool:
    """Say whether a long stretch's rule is kept nearly as well just outside its edges as just inside."""
    if stop - start <= LONG_STRETCH:
        return False
    first, last = max(2 * start - stop, bounds[0]), min(2 * stop - start, bounds[1])
    kept, broken, _ = _outcomes(background, rule, first, last)
    predicted = np.flatnonzero(kept | broken)
    before, inside, after = np.split(kept[predicted], predicted.searchsorted([start - first, stop - first]))
    edges = (inside, before[::-1]), (inside[::-1], after)
    sides = [(own[:EDGE_PREDICTIONS], other[:EDGE_PREDICTIONS]) for own, other in edges]
    deviances = [
        2 * (_log_likelihood(own) + _log_likelihood(other) - _log_likelihood(np.append(own, other)))
        for own, other in sides
        if 2 * len(other) >= len(own)
    ]
    return bool(deviances) and max(deviances) < SHARP_EDGE


def _log_likelihood(kept: NDArray[np.bool_]) -> float:
    return sum(count * math.log(count / len(kept)) for count in np.bincount(kept).tolist() if count)


def _outcomes(
    background: Background, rule: SequenceRule, start: int, stop: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Floats]:
    """Mark where a rule is kept and where broken, and give each state's chance of being what breaks it."""
    expected, states = rule.predict(start, stop), background.steps.states[start:stop]
    kept = expected == states
    otherwise = background.frequency[states] / (1 - background.frequency[expected])
    return kept, ~kept & (expected != SILENT), otherwise


def _log_evidence(background: Background, rule: SequenceRule, start: int, stop: int, needed: float) -> float:
    """Weigh a rule against the background, summed over its first few possible starts.

    The sum over all rules and starts, each with its prior weight, is a martingale under the null (Shiryaev
    and Roberts). So by Ville's inequality the choice of `stop` is free, and any part of the sum is a bound.
    """
    kept, broken, otherwise = _outcomes(background, rule, start, stop)
    # Only the steps that the rule predicts count, so that nothing else in the stretch can earn its p-value.
    predicted = np.flatnonzero(kept | broken)

    def from_step(skipped: int) -> float:
        steps = predicted[predicted >= skipped]
        missed = steps[broken[steps]]
        by_rule = rules.log_adherence(len(steps) - len(missed), len(missed)) + np.log(otherwise[missed]).sum()
        return float(by_rule) - background.log_probability(start + steps) - rule.penalty(start + skipped)

    if (evidence := from_step(0)) < needed - math.log(STARTS):
        return evidence  # the best start is so weak that the others cannot make up for it
    return float(np.logaddexp.reduce([evidence, *map(from_step, range(1, min(STARTS, stop - start)))]))


def _stretch(background: Background, rule: SequenceRule, start: int, stop: int, evidence: float) -> Stretch:
    kept, broken, _ = _outcomes(background, rule, start, stop)
    first = background.steps.states[start - rule.memory]
    opening = rule.cycle.index(first) if first in rule.cycle else 0
    cycle, counts = rule.cycle[opening:] + rule.cycle[:opening], (int(kept.sum()), int((kept | broken).sum()))
    return Stretch(start - rule.memory, stop, cycle, rule.kind, rule.moves, *counts, evidence)
