"""One party's postings that bring an amount back to where it began, again and again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import nbdtrc

from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.links import Indices
from ledgertrace.schemes.sequence.circuits import Circuit, join
from ledgertrace.schemes.sequence.flows import closed_loop, is_detour
from ledgertrace.schemes.sequence.judgement import Habit, Judgement, Shape, Suspicion
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS, TOLERANCES, find_ties, neighbours

# Honest parties differ in how often their postings are undone. Their rates are taken to follow a gamma law
# of this shape, under which one party in a hundred has nearly three times the usual rate.
PEER_SHAPE = 3
# Entries are reversing when this share of them fall on the first or last day of a month, one side on each.
ON_THE_TURN = 0.8
# Parties that post to loops with unrelated amounts are tested busiest first, up to this many.
MOST_UNTIED = 60


@dataclass(frozen=True)
class Loops:
    """The search within parties. Only a party with an unusual posting can have a loop."""

    moves: Movements

    def judge_all(self) -> Iterator[Judgement]:
        """Judge each circuit that stays within one party."""
        moves, (first, second) = self.moves, self._pairs
        repeated = (
            np.minimum(moves.sizes[moves.stream[first]], moves.sizes[moves.stream[second]]) >= FEWEST_LAPS
        )
        tied = list(join(moves, find_ties(moves, first[repeated], second[repeated])))
        yield from map(self._judge, tied)
        seen = {
            int(moves.party[circuit.traced[0]]) for circuit in tied if closed_loop([*circuit.flows.values()])
        }
        yield from map(self._judge, self._untied(seen))

    @cached_property
    def _pairs(self) -> tuple[Indices, Indices]:
        moves = self.moves
        unusual = np.bincount(moves.party[~moves.ordinary] + 1, minlength=len(moves.parties) + 1) > 0
        order = moves.by_amount[unusual[moves.party[moves.by_amount] + 1]]
        order = order[np.argsort(moves.party[order], kind="stable")]
        first, second = neighbours(moves, order, moves.party[order])
        keep = ~(moves.ordinary[first] & moves.ordinary[second])
        return first[keep], second[keep]

    @cached_property
    def _unusual(self) -> tuple[Indices, Indices]:
        """The unusual movements, and how near each comes to another amount of its party."""
        first, second = self._pairs
        nearest = np.full(len(self.moves.key), TOLERANCES[-1] + 1)
        for side in (first, second):
            np.minimum.at(nearest, side, np.abs(self.moves.level[first] - self.moves.level[second]))
        unusual = np.flatnonzero(~self.moves.ordinary)
        return unusual, nearest[unusual]

    @cached_property
    def _activity(self) -> Indices:
        return np.bincount(self.moves.party + 1)

    def _untied(self, seen: set[int]) -> Iterator[Circuit]:
        """Give the loops of three or more unusual streams, which need no matching amounts to be odd."""
        moves, firsts = self.moves, self.moves.bounds[:-1]
        streams = np.flatnonzero((moves.sizes >= FEWEST_LAPS) & ~moves.ordinary[firsts])
        owners, counts = np.unique(moves.party[firsts[streams]], return_counts=True)
        for at in np.argsort(-counts, kind="stable")[:MOST_UNTIED]:
            if 3 <= counts[at] <= MOST_UNTIED and owners[at] not in seen:
                own = {moves.flow_of(s): s for s in streams[moves.party[firsts[streams]] == owners[at]]}
                if len(loop := closed_loop(list(own))) >= 3:
                    members = np.concatenate([moves.members(own[flow]) for flow in loop])
                    yield Circuit.of(moves, [], members, members)

    def _judge(self, circuit: Circuit) -> Judgement:
        flows = list(circuit.flows.values())
        loop = closed_loop(flows)
        if not loop and not is_detour(flows):
            return Habit.CLEARING, circuit
        if len(loop) == 2 and self._reverses_at_month_end(circuit):
            return Habit.REVERSING, circuit
        # With no party there are no peers, to show how often this client's postings are undone or passed on.
        if (len(loop) < 3 and not circuit.parties) or circuit.is_bulk:
            return Habit.WORKFLOW, circuit
        moves = self.moves
        own_streams = np.count_nonzero(moves.party[moves.bounds[:-1]] == moves.party[circuit.traced[0]])
        ways = float(np.count_nonzero((moves.sizes >= FEWEST_LAPS) & ~moves.ordinary[moves.bounds[:-1]]))
        ways *= math.prod([float(own_streams)] * (len(flows) - 1))
        rarity = self._rarity(circuit)
        if rarity == 1:
            return Habit.CORRECTIONS, circuit
        money, order = (after_search(p, ways) for p in (circuit.money_p_value, circuit.rotation.p_value))
        return Suspicion.weigh(Shape.LOOP if loop else Shape.DETOUR, money, order, at_best=rarity), circuit

    def _reverses_at_month_end(self, circuit: Circuit) -> bool:
        def share(stream: int, shift: int) -> float:
            days = (self.moves.day[circuit.of_stream(stream)] + shift).astype("datetime64[D]")
            return float(np.mean(days == days.astype("datetime64[M]")))

        return all(any(share(stream, shift) >= ON_THE_TURN for stream in circuit.flows) for shift in (0, 1))

    def _rarity(self, circuit: Circuit) -> float:
        """Test the circuit's rarest kind of posting against how often other parties have the like."""
        moves, (unusual, nearest) = self.moves, self._unusual
        party = moves.party[circuit.traced[0]]
        alike = unusual[nearest <= circuit.tolerance] if circuit.ties else unusual
        peers = moves.flow[alike[moves.party[alike] != party]]
        own, total = self._activity[party + 1], self._activity.sum()
        traced = circuit.traced[~moves.ordinary[circuit.traced]]
        tails = []
        for flow, count in zip(*np.unique(moves.flow[traced], return_counts=True), strict=True):
            expected = np.count_nonzero(peers == flow) * own / max(total - own, 1) + 0.5 * own / total
            tails.append(float(nbdtrc(int(count) - 1, PEER_SHAPE, PEER_SHAPE / (PEER_SHAPE + expected))))
        return after_search(min(tails), len(tails) * len(self._activity))
