"""Parties that take strict turns at one kind of posting, whatever the amounts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.links import Floats, Indices, Integers, Mask
from ledgertrace.schemes.sequence.circuits import Circuit
from ledgertrace.schemes.sequence.judgement import SEARCHES, Habit, Judgement, Shape, Suspicion
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.rhythm import is_standing, keep_calendar

# With no amounts to go on, fewer laps could not stand out among all the ways of choosing parties.
FEWEST_TURNS = 8
# This many streams, with this many days among them, are compared each with each. That is all of a small book.
MOST_COMPARED, MOST_DAYS = 700, 20_000
# To choose them in a large book, each stream is tried at a few of its postings against this many others.
PROBES, NEIGHBOURS = 8, 100
# Two streams alternate when this share of each one's gaps holds exactly one posting of the other.
ALTERNATING = 0.55
# Groups are grown from this many of the best pairs, and this many groups are tested.
MOST_PAIRS, MOST_GROUPS = 300, 8
LARGEST_GROUP = 12
# Parties take strict turns when this share of their postings follow the cycle.
STRICT = 0.7


@dataclass(frozen=True)
class Turns:
    """The search for streams of one kind that interleave as A, B, C, A, B, C."""

    moves: Movements

    def judge_all(self) -> Iterator[Judgement]:
        """Grow groups from the best-alternating triples, and judge each."""
        if not len(self._days[0]) or len(streams := self._promising()) < 3:
            return
        weight = self._alternation(streams)
        # A stream may keep the calendar by chance, so it can join a group. It cannot found one.
        free = ~np.isin(streams, self._on_calendar)
        first, second = np.nonzero(np.triu(weight > 0) & free[:, None] & free)
        best = np.argsort(-weight[first, second], kind="stable")[:MOST_PAIRS]
        first, second = first[best], second[best]
        if not len(first):
            return
        with_third = weight[first] + weight[second] + weight[first, second][:, None]
        third, total = with_third.argmax(axis=1), with_third.max(axis=1)
        used: set[int] = set()
        groups = 0
        for at in np.argsort(-total, kind="stable"):
            group = [int(first[at]), int(second[at]), int(third[at])]
            if total[at] > 0 and groups < MOST_GROUPS and used.isdisjoint(group):
                group = self._grow(group, streams, weight)
                used.update(group)
                groups += 1
                yield from self._judge(streams[group])

    @cached_property
    def _days(self) -> tuple[Indices, Indices]:
        """The distinct days of each stream that could take turns, in order, and the stream of each."""
        moves, span = self.moves, int(np.ptp(self.moves.day)) + 1
        able = (moves.sizes[moves.stream] >= FEWEST_TURNS) & (moves.party >= 0) & ~moves.own_transfer
        stamps = np.sort(moves.stream[able].astype(np.int64) * span + (moves.day[able] - moves.day.min()))
        stream, day = np.divmod(stamps[np.diff(stamps, prepend=-1) > 0], span)
        return day, stream

    @cached_property
    def _on_calendar(self) -> Indices:
        day, stream = self._days
        starts = np.flatnonzero(np.diff(stream, prepend=-1))
        return stream[starts[keep_calendar(day, starts)]]

    def _promising(self) -> Indices:
        """Choose streams to compare: first those with a likely partner, then those of the rarer kinds."""
        day, stream = self._days
        starts = np.flatnonzero(np.diff(stream, prepend=-1))
        counts = np.diff(starts, append=len(day))
        roomy = day[starts + counts - 1] - day[starts] >= 3 * (counts - 1)  # for two others in each gap
        able = (counts >= FEWEST_TURNS) & roomy
        starts, counts = starts[able], counts[able]
        streams = stream[starts]
        flow = self.moves.flow[self.moves.bounds[streams]]
        partnered = _has_partner(day, starts, counts, flow)
        order = np.lexsort((self._rivals[flow], -counts * partnered, np.isin(streams, self._on_calendar)))
        order = order[:MOST_COMPARED]
        return np.sort(streams[order[np.cumsum(counts[order]) <= MOST_DAYS]])

    def _alternation(self, streams: Indices) -> Floats:
        """Score each pair of streams by how much better than chance they alternate, or minus infinity."""
        day, stream = self._days
        chosen = np.isin(stream, streams)
        owner = np.searchsorted(streams, stream[chosen])
        calendar, day = np.unique(day[chosen], return_inverse=True)
        table = np.zeros((len(calendar) + 1, len(streams)), dtype=np.int16)
        table[day + 1, owner] = 1
        before = np.cumsum(table, axis=0, dtype=np.int16)
        firsts, bounds = self.moves.bounds[streams], np.searchsorted(owner, np.arange(len(streams) + 1))
        once = np.empty((len(streams), len(streams)))
        for row in range(len(streams)):
            own = day[bounds[row] : bounds[row + 1]]
            once[row] = (before[own[1:]] - before[own[:-1] + 1] == 1).sum(axis=0)
        gaps = np.diff(bounds) - 1
        hits, chances = np.minimum(once, once.T), np.maximum.outer(gaps, gaps)
        flow, party = self.moves.flow[firsts], self.moves.party[firsts]
        able = (hits >= ALTERNATING * chances) & (flow[:, None] == flow) & (party[:, None] != party)
        return np.where(able, hits - ALTERNATING * chances, -np.inf)

    def _grow(self, group: list[int], streams: Indices, weight: Floats) -> list[int]:
        """Add streams for as long as each one pays for its own search."""
        best = self._p_value(self._circuit(streams[group]))
        while len(group) < LARGEST_GROUP and (fit := weight[group].sum(axis=0)).max() > 0:
            larger = [*group, int(fit.argmax())]
            p_value = self._p_value(self._circuit(streams[larger]))
            if p_value > best:
                break
            group, best = larger, p_value
        return group

    def _circuit(self, streams: Indices) -> Circuit:
        members = np.concatenate([self.moves.members(stream) for stream in streams])
        return Circuit.of(self.moves, [], members, members)

    @cached_property
    def _rivals(self) -> Indices:
        """How many streams of each kind could have taken turns."""
        return np.bincount(self.moves.flow[self.moves.bounds[:-1][self.moves.sizes >= FEWEST_TURNS]])

    def _p_value(self, circuit: Circuit) -> float:
        """Pay for the kind of posting, the size of the group and the choice of its members."""
        size, rivals = len(circuit.flows), int(self._rivals[self.moves.flow[circuit.traced[0]]])
        ways = int(np.count_nonzero(self._rivals)) * LARGEST_GROUP * math.comb(rivals, size)
        return after_search(circuit.rotation.p_value, SEARCHES * float(ways))

    def _judge(self, streams: Indices) -> Iterator[Judgement]:
        circuit = self._circuit(streams)
        rotation, p_value = circuit.rotation, self._p_value(circuit)
        if p_value == 1 or rotation.keeping < STRICT or len(rotation.cycle) < len(streams):
            return
        if is_standing(circuit):
            yield Habit.STANDING, circuit
        else:
            yield Suspicion(Shape.TURNS, p_value, 1.0), circuit


def _has_partner(day: Indices, starts: Indices, counts: Indices, flow: Integers) -> Mask:
    """Mark the streams that alternate with another at every probe: its kth day falls in their kth gap.

    Partners have about as many days, at about the same times, so they sort close together.
    """
    length = counts // 4 * 4
    probes = starts + np.arange(PROBES)[:, None] * (length - 2) // (PROBES - 1)
    order = np.lexsort((day[probes].sum(axis=0), length, flow))
    opens, closes = (day[probes[:, order] + step].astype(np.int32, order="C") for step in (0, 1))
    kind, partnered = flow[order] + (length[order] << 16), np.zeros(len(starts), dtype=np.bool_)
    for shift in range(1, NEIGHBOURS + 1):
        inside = (opens[:, :-shift] < opens[:, shift:]) & (opens[:, shift:] < closes[:, :-shift])
        found = np.flatnonzero(inside.all(axis=0) & (kind[shift:] == kind[:-shift]))
        partnered[order[found]] = partnered[order[found + shift]] = True
    return partnered
