"""The search for stretches that follow a rule: one quick pass proposes them, and each is then fitted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ledgertrace.evidence import rules
from ledgertrace.evidence.background import Background, Floats, Ints, Steps
from ledgertrace.evidence.rules import SILENT, Rule
from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.models.compiled import kernel

Fit = Callable[[Background, int, int], Rule | None]

# The quick pass bets this much on each step repeating an earlier one.
STAKE = 0.75
# It proposes stretches this many nats short of the search's size, since fitting a rule gains about as much.
PROPOSAL_SLACK = 2.0
# An episode that fills much of the data makes its own moves look likely. So the few best stretches are also
# proposed as they would score if no move were likelier than this.
CAPPED_PROBABILITY, CAPPED_PROPOSALS = 1 / 3, 2
# Edges are placed twice: for a rule kept without fail, and for one broken now and then.
KEEPING_RATES = (0.9999, 0.8)
# Each refit can triple a stretch, so this many reach any length.
MOST_REFITS = 12
# Several kinds of rule propose the same episode. The best few are enough.
TRIES_PER_EPISODE = 4
# Episodes that are found leave the data, which can bring weaker ones to light.
MOST_ROUNDS = 3


@dataclass(frozen=True)
class Stretch:
    """Steps `start` to `stop` follow a rule, which held `hits` times in `predictions`."""

    start: int
    stop: int
    cycle: tuple[int, ...]
    hits: int
    predictions: int
    log_evidence: float  # allows for the whole search

    @property
    def p_value(self) -> float:
        """A bound on the chance of such evidence anywhere in data with no episode."""
        return from_log_evidence(self.log_evidence)


def find_stretches(
    steps: Steps, alpha: float, baseline: Steps | None = None, *, memoryless: bool = False
) -> list[Stretch]:
    """Find the stretches that are significant at `alpha`. They do not overlap, and come in order."""
    found: list[Stretch] = []
    kept = np.arange(len(steps.states))
    search_price = math.log(max(len(kept), 1))
    for _ in range(MOST_ROUNDS):
        if not len(kept):
            break
        background = Background(steps.select(kept), baseline, memoryless)
        taken = np.zeros(len(kept), dtype=np.bool_)
        fitted = _significant(background, search_price, alpha)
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


def _significant(background: Background, search_price: float, alpha: float) -> list[Stretch]:
    position = background.steps.position
    starts = np.append(np.flatnonzero(position == 0), len(position))
    tries = np.zeros(len(position), dtype=np.int32)
    fitted = []
    for _, start, stop, fit in sorted(_proposals(background, search_price), key=lambda each: -each[0]):
        if tries[(start + stop) // 2] >= TRIES_PER_EPISODE:
            continue
        following = np.searchsorted(starts, start, side="right")
        bounds = int(starts[following - 1]), int(starts[following])
        for rate in KEEPING_RATES:
            settled = _settle(background, fit, (start, stop), bounds, rate)
            stretch = settled and _weigh(background, *settled, search_price)
            if stretch and stretch.p_value <= alpha:
                fitted.append(stretch)
                tries[stretch.start : stretch.stop] += rate == KEEPING_RATES[-1]
    return fitted


def _proposals(background: Background, search_price: float) -> Iterator[tuple[float, int, int, Fit]]:
    """Propose stretches in which steps repeat what an earlier, comparable step did."""
    steps = background.steps
    index = np.arange(len(steps.states))
    sequence = np.cumsum(steps.position == 0)
    moved = steps.states != steps.previous
    gain = np.log(STAKE / background.probability + 1 - STAKE) * moved
    capped_gain = np.maximum(gain, math.log(STAKE / CAPPED_PROBABILITY + 1 - STAKE) * moved)

    def propose(
        expected: Ints, fit: Fit, lead_in: int, order: Ints | slice, lane: Ints
    ) -> Iterator[tuple[float, int, int, Fit]]:
        outcome = np.where(expected == steps.size, 0, np.where(expected == steps.states, 1, -1))
        outcome, places = outcome.astype(np.int8)[order], index[order]
        for gains, limit in ((gain, None), (capped_gain, CAPPED_PROPOSALS)):
            peaks = _peaks(outcome, gains[order], lane, max(search_price - PROPOSAL_SLACK, 1.0))
            for score, first, last in sorted(peaks, reverse=True)[:limit]:
                start = places[first] - min(lead_in, steps.position[places[first]])
                yield score, int(start), int(places[last]) + 1, fit

    everywhere = slice(None)
    for period in rules.PERIOD_WEIGHTS:
        fit = partial(rules.periodic_rule, period)
        yield from propose(steps.before(period), fit, period, everywhere, sequence)
    last_time = _what_followed_last_time(steps, steps.previous, sequence)
    yield from propose(last_time, rules.successor_rule, 0, everywhere, sequence)
    # A rule may hold after one state only, such as cash, so each state gets a lane of its own.
    by_state = _stable_order(steps.previous)
    lane = (sequence * (steps.size + 1) + steps.previous)[by_state]
    last_time = _what_followed_last_time(steps, steps.last_two, sequence)
    yield from propose(last_time, rules.memory_rule, 0, by_state, lane)


def _stable_order(keys: Ints) -> Ints:
    # NumPy sorts narrow integers by radix, in linear time.
    return np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")


def _what_followed_last_time(steps: Steps, keys: Ints, sequence: Ints) -> Ints:
    order = _stable_order(keys)
    again = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(sequence[order]) == 0))
    expected = np.full(len(keys), steps.size)
    expected[order[again + 1]] = steps.states[order[again]]
    return expected


@kernel
def _peaks(
    outcome: NDArray[np.int8], gain: Floats, lane: Ints, threshold: float
) -> list[tuple[float, int, int]]:
    """Run Page's CUSUM along each lane, and give the height, start and summit of each high excursion.

    An excursion also ends once it has fallen well below its summit, so that neighbours stay apart.
    """
    peaks = []
    total, best, first, summit = 0.0, 0.0, 0, 0
    for step in range(len(outcome)):
        total += gain[step] if outcome[step] > 0 else -outcome[step] * math.log(1 - STAKE)
        if total > best:
            best, summit = total, step
        ends_lane = step + 1 == len(outcome) or lane[step + 1] != lane[step]
        if total <= 0 or total < best - 3 * threshold or ends_lane:
            if best >= threshold:
                peaks.append((best, first, summit))
            total, best, first = 0.0, 0.0, step + 1
    return peaks


def _settle(
    background: Background, fit: Fit, span: tuple[int, int], bounds: tuple[int, int], rate: float
) -> tuple[Rule, int, int] | None:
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


def _outcomes(
    background: Background, rule: Rule, start: int, stop: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Floats]:
    """Mark where a rule is kept and where broken, and give each state's chance of being what breaks it."""
    expected, states = rule.predict(start, stop), background.steps.states[start:stop]
    kept = expected == states
    otherwise = background.frequency[states] / (1 - background.frequency[expected])
    return kept, ~kept & (expected != SILENT), otherwise


def _weigh(background: Background, rule: Rule, start: int, stop: int, search_price: float) -> Stretch:
    """Weigh a rule against the background. By Ville's inequality the choice of `stop` is free."""
    kept, broken, otherwise = _outcomes(background, rule, start, stop)
    hits, misses = int(kept.sum()), int(broken.sum())
    rest = np.where(broken, otherwise, background.probability[start:stop])[~kept]
    log_likelihood = rules.log_keeping(hits, misses) + float(np.log(rest).sum())
    evidence = log_likelihood - background.log_probability(start, stop) - rule.price - search_price
    opening = (
        rule.cycle.index(first)
        if (first := background.steps.states[start - rule.memory]) in rule.cycle
        else 0
    )
    cycle = rule.cycle[opening:] + rule.cycle[:opening]
    return Stretch(start - rule.memory, stop, cycle, hits, hits + misses, evidence)
