"""Where a chain changed, and which of its transitions did."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtri, xlogy

from ledgertrace.errors import InputError
from ledgertrace.evidence.changes.breaks import Timeline, find_breaks
from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.models import Sequences, select_order
from ledgertrace.models.arrays import Floats, Ints, Mask, run_starts, whole_number
from ledgertrace.models.frames import Times
from ledgertrace.models.histories import Histories
from ledgertrace.models.labels import State
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.summary import MOST_ROWS, Shown, Summary

ORDERS = range(1, 4)
# No shorter sequence could hold significant evidence of a change.
FEWEST_STEPS = 16


class Shift(NamedTuple):
    """The chance of `target` after `source` went from `before` to `after`.

    `context` is the whole history that the chain remembers, most recent first, so it opens with `source`.
    """

    source: State
    target: State
    before: float
    after: float
    context: tuple[State, ...]


@dataclass(frozen=True)
class Change:
    """A new chain takes over at `step`, counted from 0 in its own sequence.

    Attributes:
        p_value: A bound on the chance of evidence this strong anywhere in data that never change.
        transitions: Those that changed, the clearest first, measured as far as the neighbouring changes.
        sequence: The index of the sequence. If sequences are pooled it is None, and `step` counts all the
            steps that came earlier.
        name: That sequence's name, if the data have names, and otherwise its index.
        time: The step's time, if the data have times: a number, or ISO text for a date.
    """

    step: int
    p_value: float
    transitions: tuple[Shift, ...]
    sequence: int | None
    name: Any
    time: Any


class Changes(Shown, Saved, list[Change]):
    """A list of changes, in order of sequence and then of time, that prints, draws itself and saves."""

    def __init__(self, changes: Iterable[Change], lengths: Iterable[int]) -> None:
        super().__init__(changes)
        self._lengths = list(lengths)

    def summary(self) -> Summary:
        """List the changes, each with its clearest transitions."""
        rows = [
            (_who(each), f"{each.step:,}", str(each.time or ""), f"{each.p_value:.2g}", _spell(each))
            for each in self[:MOST_ROWS]
        ]
        headline = f"{len(self):,} change{'' if len(self) == 1 else 's'} in {sum(self._lengths):,} steps"
        return Summary(headline, ("sequence", "step", "time", "p-value", "transitions"), rows, len(self))

    def draw(self) -> str:
        """Draw where each change lies in its sequence, in SVG."""
        from ledgertrace.drawing.timeline import Lane, timeline

        lanes = (
            Lane(who, self._lengths[index], [(each.step, each.step + 1, _spell(each)) for each in own])
            for (index, who), own in groupby(self, lambda change: (change.sequence or 0, _who(change)))
        )
        return timeline(list(islice(lanes, MOST_ROWS)), self.summary().headline)

    def _saved(self) -> dict[str, Any]:
        return {"changes": [astuple(change) for change in self], "lengths": self._lengths}

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        changes = (
            Change(step, p_value, tuple(Shift(*shift) for shift in shifts), *where)
            for step, p_value, shifts, *where in tupled(fields["changes"])
        )
        return cls(changes, fields["lengths"])


def find_changes(
    data: Data, alpha: float = 0.01, *, order: int | None = None, pooled: bool = False
) -> Changes:
    """Find the steps at which a sequence's transition probabilities change, and name the transitions.

    Parameters
    ----------
    data
        `Sequences`, or lists of states.
    alpha
        About the greatest chance of any change being found in sequences that each keep to one chain.
    order
        The chain's order. By default it is chosen from 1 to 3.
    pooled
        Whether all sequences share one chain and change together, by their times if they have them and
        otherwise by step.

    Returns
    -------
    A list of the changes, each with its place, its p-value and the transitions that changed.

    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> data = [*random.choice(list("ab"), 500), *random.choice(list("ab"), 500, p=[0.9, 0.1])]
    >>> (change,) = find_changes(data)
    >>> abs(change.step - 500) < 15, change.transitions[0].source
    (True, 'a')
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie strictly between 0 and 1, not {alpha!r}.")
    sequences = to_fit(data)
    tracks = _tracks(sequences, pooled)
    found = _search(sequences, tracks, alpha, 1 if order is None else whole_number("order", order, 1))
    if order is None and found and (better := _order_between(sequences, tracks, found)) > 1:
        found = _search(sequences, tracks, alpha, better)
    changes = []
    for track, place, p_value, shifts in found:
        time = None if sequences.times is None else sequences.times[tracks[track].steps[place]]
        if time is not None:
            time = str(np.datetime_as_string(time, "auto")) if time.dtype.kind == "M" else time.item()
        index = None if pooled else track
        name = sequences.names[track] if sequences.names and not pooled else index
        changes.append(Change(place, p_value, shifts, index, name, time))
    return Changes(changes, [len(steps) for steps, _ in tracks])


class _Track(NamedTuple):
    """Steps that are searched together, in order of time. A change cannot split those that tie on `clock`."""

    steps: Ints
    clock: Times | None


class _Found(NamedTuple):
    track: int
    place: int
    p_value: float
    shifts: tuple[Shift, ...]


def _tracks(data: Sequences, pooled: bool) -> list[_Track]:
    if not pooled:
        return [_Track(steps, None) for steps in np.split(np.arange(len(data.codes)), data.starts[1:])]
    clock = data.positions if data.times is None else data.times
    steps = np.argsort(clock, kind="stable")
    return [_Track(steps, clock[steps])]


def _search(data: Sequences, tracks: list[_Track], alpha: float, order: int) -> list[_Found]:
    size = len(data.states)
    if (size + 1) ** (order + 1) >= 2**62:
        raise InputError(f"An order of {order} is too high for {size} states. Choose a lower one.")
    histories = Histories(size, order)
    keys, found = histories.rows(data) * size + data.codes, []
    for track, (steps, clock) in enumerate(tracks):
        if len(steps) < FEWEST_STEPS:
            continue
        kinds, cells = np.unique(keys[steps], return_inverse=True)
        cuts = np.arange(len(steps) + 1) if clock is None else np.append(run_starts(clock), len(steps))
        line = Timeline(cells, np.unique(kinds // size, return_inverse=True)[1], cuts)
        # Each track has a share of the false-alarm rate in proportion to its steps.
        penalty = math.log(len(keys) / len(steps))
        breaks = find_breaks(line, penalty - math.log(alpha))
        edges = [0, *(place for place, _ in breaks), len(steps)]
        segments = pairwise(line.counts(*span) for span in pairwise(edges))
        has_full_history = kinds < histories.full * size
        for (place, evidence), (before, after) in zip(breaks, segments, strict=True):
            shifts = []
            for cell, was, became in _changed(before, after, line.contexts, has_full_history, alpha):
                target, *context = (data.states[kinds[cell] // size**lag % size] for lag in range(order + 1))
                shifts.append(Shift(context[0], target, was, became, tuple(context)))
            p_value = min(from_log_evidence(evidence - penalty), alpha)
            found.append(_Found(track, place, p_value, tuple(shifts)))
    return found


def _order_between(data: Sequences, tracks: list[_Track], found: list[_Found]) -> int:
    """Choose the order within the stretches between changes, since a change itself looks like memory."""
    segments = np.zeros(len(data.codes), dtype=np.int64)
    for track, (steps, _) in enumerate(tracks):
        segments[steps] = track * (len(found) + 1)
    for track, place, *_ in found:
        segments[tracks[track].steps[place:]] += 1
    codes = np.unique(segments * len(data.states) + data.codes, return_inverse=True)[1]
    return select_order(Sequences.from_codes(codes, data.lengths), ORDERS).order


def _changed(
    before: Ints, after: Ints, contexts: Ints, eligible: Mask, alpha: float
) -> list[tuple[int, float, float]]:
    """List the cells whose chance differs by a likelihood-ratio test, and always the clearest."""
    hits = np.array([before, after])
    totals = np.array([np.bincount(contexts, side)[contexts] for side in hits])

    def log_likelihood(some: Ints, of: Ints) -> Floats:
        return np.asarray(xlogy(some, some) + xlogy(of - some, of - some) - xlogy(of, of))

    apart = log_likelihood(hits, totals).sum(axis=0)
    together = log_likelihood(hits.sum(axis=0), totals.sum(axis=0))
    deviance = (2 * (apart - together) * eligible).round(6)
    chances = hits / np.maximum(totals, 1)
    # Where two transitions tell the same story, the one that rose comes first.
    ranked = np.lexsort((chances[0] - chances[1], -deviance))
    count = max(np.count_nonzero(deviance > chdtri(1, alpha / len(contexts))), int(deviance.max() > 0))
    return [(cell, float(chances[0, cell]), float(chances[1, cell])) for cell in ranked[:count].tolist()]


def _who(change: Change) -> str:
    return "all" if change.sequence is None else str(change.name)


def _spell(change: Change) -> str:
    return "; ".join(
        f"{', '.join(map(str, context[::-1]))} > {target}: {before:.0%} to {after:.0%}"
        for _, target, before, after, context in change.transitions[:3]
    )
