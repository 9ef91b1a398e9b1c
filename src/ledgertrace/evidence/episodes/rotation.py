"""Whether dated steps keep to a cycle more closely than each one's own rhythm would make them.

Three monthly bills on different days take perfect turns, and nobody arranged it. So the null moves each
state's dates by whole weeks, months or laps: that keeps its volume, gaps and calendar, and breaks only its
tie to the others.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.episodes.rules import log_adherence
from ledgertrace.models.arrays import Ints, Mask

_CALENDAR = (7.0, 365.25 / 12)
_SHIFTS = 12  # resamples for each length of shift


@dataclass(frozen=True)
class Adherence:
    """The next step of a cycle was taken `hits` times in `trials`, where `chance` is its rate by rhythm."""

    hits: int
    trials: int
    chance: float

    @property
    def weight(self) -> float:
        """The log likelihood ratio of a cycle that is kept on purpose."""
        misses = self.trials - self.hits
        if self.hits <= self.chance * self.trials:
            return -math.log(self.trials + 1)
        by_rhythm = self.hits * math.log(self.chance) + misses * math.log1p(-self.chance)
        return log_adherence(self.hits, misses) - by_rhythm

    @classmethod
    def pooled(cls, parts: Sequence["Adherence"]) -> "Adherence":
        """Add up several sequences."""
        trials = sum(part.trials for part in parts)
        chance = (sum(part.chance * part.trials for part in parts) + 0.5) / (trials + 1)
        return cls(sum(part.hits for part in parts), trials, chance)


def on_cycle(states: Ints, cycle: Sequence[int], length: int) -> Mask:
    """Mark, along the last axis, the steps that end a run of `length` which follows the cycle."""
    size, marks = len(cycle), np.zeros(states.shape, np.bool_)
    if (count := states.shape[-1] - length + 1) > 0:
        for phase in range(size):
            fits = [states[..., at : at + count] == cycle[(phase + at) % size] for at in range(length)]
            marks[..., length - 1 :] |= np.logical_and.reduce(fits)
    return marks


def laps(states: Ints, cycle: Sequence[int]) -> Ints:
    """Give the positions of the complete laps, a row for each, that follow one another without overlap."""
    ends, free = [], 0
    for end in np.flatnonzero(on_cycle(states, cycle, len(cycle))).tolist():
        if end - len(cycle) + 1 >= free:
            ends.append(end)
            free = end + 1
    return np.array(ends, np.int64)[:, None] + np.arange(1 - len(cycle), 1)


def adherence(states: Ints, days: Ints, cycle: Sequence[int], seed: int) -> Adherence:
    """Count how a sequence keeps to a cycle, and resample the rate at which its rhythms alone would.

    >>> monthly = np.arange(36) // 3 * 30 + np.arange(36) % 3 * 9
    >>> found = adherence(np.arange(36) % 3, monthly, (0, 1, 2), seed=0)
    >>> found.hits == found.trials, found.weight < 0
    (True, True)
    """
    # Two steps show where one is on a cycle, unless a state comes twice in it.
    memory = 2 if len(set(cycle)) == len(cycle) else len(cycle) - 1

    def count(sequences: Ints) -> tuple[int, int]:
        trials = on_cycle(sequences[..., :-1], cycle, memory)
        return int(on_cycle(sequences, cycle, memory + 1).sum()), int(trials.sum())

    states, days = _while_all_go_on(states, days, cycle)
    random, days = np.random.default_rng(seed), days - days[0]
    kinds, kind = np.unique(states, return_inverse=True)
    span = max(float(days[-1]), 1.0) * len(days) / max(len(days) - 1, 1)
    lap = span * len(cycle) / max(int(np.isin(states, cycle).sum()), 1)
    chance = 0.0
    for period in (lap, *_CALENDAR):
        if (periods := round(span / period)) >= len(set(cycle)):
            turns = random.permuted(np.tile(np.arange(max(periods, len(kinds))), (_SHIFTS, 1)), axis=1)
            moved = np.rint((days + turns[:, kind] * period + 0.25) % (periods * period) - 0.25)
            hits, trials = count(states[np.argsort(moved + random.random(moved.shape), axis=1)])
            chance = max(chance, (hits + 1) / (trials + 2))
    return Adherence(*count(states), chance or 0.99)


def _while_all_go_on(states: Ints, days: Ints, cycle: Sequence[int]) -> tuple[Ints, Ints]:
    """Drop what lies over a lap beyond any state's span, or moving dates would part states that overlap."""
    spans = [np.flatnonzero(states == state) for state in set(cycle) if state in states]
    start = max((span[0] + 1 - len(cycle) for span in spans), default=0)
    stop = min((span[-1] + len(cycle) for span in spans), default=0)
    kept = slice(max(start, 0), stop) if stop > max(start, 0) else slice(None)
    return states[kept], days[kept]
