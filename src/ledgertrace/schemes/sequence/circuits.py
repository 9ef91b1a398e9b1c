"""Streams that ties join into one circuit, and the evidence that money goes round it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from ledgertrace.evidence.rules import log_keeping
from ledgertrace.evidence.significance import SMALLEST_P, after_search, from_log_evidence
from ledgertrace.models import signature
from ledgertrace.schemes.links import Indices
from ledgertrace.schemes.sequence.flows import Flow
from ledgertrace.schemes.sequence.movements import LEVEL_SCALE, Movements
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS, Tie

# Amounts are steady when half of them lie within this share of the middle one.
STEADY = 0.08
# More postings than this, for each stream on each of its days, are the output of a system.
BULK = 2
# A trace with more kinds of day than this goes round no one cycle.
MOST_STATES = 60


class Rotation(NamedTuple):
    """The streams that move on each day of a cycle, how often it is kept, and its p-value on its own."""

    cycle: tuple[tuple[int, ...], ...]
    keeping: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Circuit:
    """`ties` is a spanning tree of the streams, and `traced` holds the movements that any tie matched."""

    moves: Movements
    ties: list[Tie]
    traced: Indices  # in order of date
    alike: Indices  # the movements that have a matching amount, whether or not at a matching date

    @classmethod
    def of(cls, moves: Movements, tree: list[Tie], traced: Indices, alike: Indices) -> "Circuit":
        """Put movements in an order that depends on their content alone."""

        def by_date(chosen: Indices) -> Indices:
            chosen = np.unique(chosen)
            return chosen[np.lexsort((moves.amount[chosen], moves.stream[chosen], moves.day[chosen]))]

        return cls(moves, tree, by_date(traced), by_date(alike))

    @cached_property
    def flows(self) -> dict[int, Flow]:
        """What each stream of the circuit does."""
        return {
            stream: self.moves.flow_of(stream)
            for stream in np.unique(self.moves.stream[self.traced]).tolist()
        }

    @cached_property
    def parties(self) -> list[str]:
        """The parties that the circuit names."""
        return sorted({flow.party for flow in self.flows.values() if flow.party})

    @property
    def tolerance(self) -> int:
        """How far apart matching amounts may be, in levels."""
        return max((tie.tolerance for tie in self.ties), default=0)

    @property
    def is_steady(self) -> bool:
        """Whether the amount stays about the same from lap to lap."""
        levels = self.moves.level[self.traced]
        return bool(np.median(np.abs(levels - np.median(levels))) <= STEADY * LEVEL_SCALE)

    @property
    def is_bulk(self) -> bool:
        """Whether the postings come many to a day, as a system makes them, or on too few days for laps."""
        days = [len(np.unique(self.moves.day[self.of_stream(stream)])) for stream in self.flows]
        return len(self.traced) > BULK * sum(days) or max(days) < FEWEST_LAPS

    def of_stream(self, stream: int) -> Indices:
        """List the traced movements of one stream, in order of date."""
        return self.traced[np.equal(self.moves.stream[self.traced], stream)]

    @cached_property
    def rotation(self) -> Rotation:
        """The best-supported cycle among all the streams, or among those between one pair of classes.

        Bills may go round in order while their payments drift. The test reads `alike`, which was chosen
        without regard to dates, so the ties cannot have put it in order.
        """
        flow = self.moves.flow[self.alike]
        views = [self.alike, *(self.alike[flow == code] for code in np.unique(flow) if np.ptp(flow))]
        rotations = [_rotation(self.moves, view) for view in views]
        best = min(rotations, key=lambda rotation: rotation.p_value)
        return best._replace(
            p_value=after_search(best.p_value, max(sum(bool(r.cycle) for r in rotations), 1))
        )

    @property
    def money_p_value(self) -> float:
        """Join the ties by Fisher's method. Those of a tree are independent when streams shift apart."""
        surprise = -sum(math.log(tie.p_value) for tie in self.ties)
        return max(float(gammaincc(len(self.ties), surprise)), SMALLEST_P) if self.ties else 1.0


def join(moves: Movements, ties: list[Tie]) -> Iterator[Circuit]:
    """Gather ties that share streams, taking the strongest first (Kruskal's algorithm)."""
    leader: dict[int, int] = {}

    def root(stream: int) -> int:
        while stream in leader:
            stream = leader[stream]
        return stream

    tree = set()
    for tie in sorted(ties, key=lambda tie: (tie.p_value, tie.tolerance, tie.streams)):
        low, high = sorted(map(root, tie.streams))
        if low != high:
            leader[high] = low
            tree.add(tie)
    for _, members in groupby(sorted(ties, key=lambda t: root(t.streams[0])), lambda t: root(t.streams[0])):
        own = list(members)
        traced = np.concatenate([tie.pairs.ravel() for tie in own])
        alike = np.concatenate([tie.alike for tie in own])
        yield Circuit.of(moves, [tie for tie in own if tie in tree], traced, alike)


def days_as_states(moves: Movements, chosen: Indices) -> list[tuple[int, ...]]:
    """Give the set of streams that move on each day, since the movements of one day have no order."""
    pairs = zip(moves.day[chosen].tolist(), moves.stream[chosen].tolist(), strict=True)
    return [tuple(sorted({stream for _, stream in day})) for _, day in groupby(pairs, lambda pair: pair[0])]


def _rotation(moves: Movements, chosen: Indices) -> Rotation:
    """Fit a chain that keeps to one cycle, and weigh it against every order of the days being as likely."""
    days = days_as_states(moves, chosen)
    states = sorted(set(days))
    size = len(states)
    if not 2 <= size <= MOST_STATES:
        return Rotation((), 0.0, 1.0)
    codes = np.array([states.index(day) for day in days])
    counts = np.bincount(codes[:-1] * size + codes[1:], minlength=size * size).reshape(size, size)
    # Shrinking towards staying put keeps a loop through rare days from beating the real one.
    cycle = np.array(signature(counts + 1.5 * np.eye(size)).cycle, dtype=np.int64)
    if not len(cycle):
        return Rotation((), 0.0, 1.0)
    hits = int(counts[cycle, np.roll(cycle, -1)].sum())
    misses = int(counts[cycle].sum()) - hits
    cycles = math.lgamma(size + 1) - math.lgamma(size - len(cycle) + 1) + math.log((size - 1) / len(cycle))
    log_likelihood = log_keeping(hits, misses) - (len(days) - hits) * math.log(size)
    log_orderings = math.lgamma(len(days) + 1) - float(gammaln(np.bincount(codes) + 1).sum())
    p_value = from_log_evidence(log_likelihood + log_orderings - cycles)
    return Rotation(tuple(states[code] for code in cycle), hits / (len(days) - 1), p_value)
