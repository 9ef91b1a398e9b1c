"""The quick pass of the episode search, which proposes stretches for rules to be fitted to."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ledgertrace.evidence.episodes import rules
from ledgertrace.evidence.episodes.background import Background, JoinedSequences
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.compiled import kernel

Fit = Callable[[Background, int, int], rules.SequenceRule | None]

# The quick pass's alternative to the null: a step repeats an earlier one with this probability.
REPEAT_PROBABILITY = 0.75
# A proposal's log odds may fall this far short of the evidence needed, since fitting a rule gains as much.
PROPOSAL_SLACK = 4.5
# An episode that fills much of the data makes its own moves look likely. So the few best stretches are also
# proposed as they would score if no move were likelier than this.
CAPPED_PROBABILITY, CAPPED_PROPOSALS = 1 / 3, 2


def proposals(background: Background, needed: float) -> Iterator[tuple[float, int, int, Fit]]:
    """Propose stretches that could earn `needed` nats, where steps repeat what like steps did before."""
    steps = background.steps
    index = np.arange(len(steps.states))
    sequence = np.cumsum(steps.position == 0)
    moved = steps.states != steps.previous
    gain = np.log(REPEAT_PROBABILITY / background.probability + 1 - REPEAT_PROBABILITY) * moved
    capped_gain = np.maximum(
        gain, math.log(REPEAT_PROBABILITY / CAPPED_PROBABILITY + 1 - REPEAT_PROBABILITY) * moved
    )

    def propose(
        expected: Ints, fit: Fit, lead_in: int, order: Ints | slice, lane: Ints
    ) -> Iterator[tuple[float, int, int, Fit]]:
        outcome = np.where(expected == steps.size, 0, np.where(expected == steps.states, 1, -1))
        outcome, places = outcome.astype(np.int8)[order], index[order]
        for gains, limit in ((gain, None), (capped_gain, CAPPED_PROPOSALS)):
            peaks = _peaks(outcome, gains[order], lane, max(needed - PROPOSAL_SLACK, 1.0))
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


def _what_followed_last_time(steps: JoinedSequences, keys: Ints, sequence: Ints) -> Ints:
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
        total += gain[step] if outcome[step] > 0 else -outcome[step] * math.log(1 - REPEAT_PROBABILITY)
        if total > best:
            best, summit = total, step
        ends_lane = step + 1 == len(outcome) or lane[step + 1] != lane[step]
        if total <= 0 or total < best - 3 * threshold or ends_lane:
            if best >= threshold:
                peaks.append((best, first, summit))
            total, best, first = 0.0, 0.0, step + 1
    return peaks
