"""An amount that passes between parties, in the same order again and again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.links import Indices, Integers
from ledgertrace.schemes.sequence.circuits import Circuit, join
from ledgertrace.schemes.sequence.judgement import Habit, Judgement, Shape, Suspicion
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.rhythm import is_standing, keep_calendar
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS, Tie, find_ties, neighbours

# An amount that occurs more often than this is a price, and no one sum of money.
COMMON_PRICE = 400
# Parties take turns when this share of days follow the cycle.
IN_TURN = 0.6
# Money passes straight through when this share of receipts is paid out again within this many days.
PASSED_ON, PASSING_DAYS = 0.8, 7


@dataclass(frozen=True)
class Rounds:
    """The search across parties."""

    moves: Movements

    def judge_all(self) -> Iterator[Judgement]:
        """Judge each circuit that joins parties."""
        moves, order = self.moves, self.moves.by_amount
        usable = (moves.sizes[moves.stream] >= FEWEST_LAPS) & (moves.party >= 0) & ~moves.own_transfer
        usable[self.standing] = False
        usable[order[self._repeats > COMMON_PRICE]] = False
        ties: dict[tuple[int, int], Tie] = {}
        # Unusual postings are few, so on their own they can be compared over a wider range of amounts.
        for chosen in (usable, usable & ~moves.ordinary):
            first, second = neighbours(moves, order[chosen[order]])
            apart = moves.party[first] != moves.party[second]
            ties |= {tie.streams: tie for tie in find_ties(moves, first[apart], second[apart])}
        for circuit in join(moves, list(ties.values())):
            yield self._judge(circuit, list(ties.values()))

    @cached_property
    def _levels(self) -> Integers:
        return self.moves.level[self.moves.by_amount]

    @cached_property
    def _repeats(self) -> Indices:
        """How often each amount occurs, in order of amount."""
        runs = np.diff(np.flatnonzero(np.diff(self._levels, prepend=-1, append=-1)))
        return np.repeat(runs, runs)

    @cached_property
    def standing(self) -> Indices:
        """The ordinary movements that repeat one amount, for one party, by the calendar."""
        moves = self.moves
        starts = np.flatnonzero(np.diff(moves.level, prepend=-1) | np.diff(moves.stream, prepend=-1))
        runs = np.diff(starts, append=len(moves.level))
        repeated = (runs >= FEWEST_LAPS) & moves.ordinary[starts]
        chosen, runs = np.flatnonzero(np.repeat(repeated, runs)), runs[repeated]
        return chosen[np.repeat(keep_calendar(moves.day[chosen], np.cumsum(runs) - runs), runs)]

    def _judge(self, circuit: Circuit, ties: list[Tie]) -> Judgement:
        flows = circuit.flows
        ordinary = all(flow.ordinary for flow in flows.values())
        if ordinary and circuit.is_steady and is_standing(circuit):
            return Habit.STANDING, circuit
        if circuit.is_bulk:
            return Habit.WORKFLOW, circuit
        rotation = circuit.rotation
        turns = {frozenset(flows[stream].party for stream in day) for day in rotation.cycle}
        in_turn = frozenset[str | None]().union(*turns)
        # Ordinary postings that share a day are a batch, such as a parent's payment for its group.
        batched = ordinary and any(len(turn) > 1 for turn in turns)
        if len(turns) >= 3 and rotation.keeping >= IN_TURN and not batched:
            circuit, shape = self._narrowed(circuit, in_turn, ties), Shape.ROTATION
        elif len({flow.party for flow in flows.values() if not flow.ordinary}) >= 3 and not self._has_hub(
            circuit
        ):
            shape = Shape.ROTATION
        elif self._passes_through(circuit):
            shape = Shape.CONDUIT
        else:
            return Habit.SHARED_AMOUNTS, circuit
        # Customers on one price list match in amount, and often in date. Only their order could be odd.
        priced = ordinary and circuit.is_steady and shape is Shape.ROTATION
        streams = float(np.count_nonzero(self.moves.sizes >= FEWEST_LAPS))
        money = (
            1.0 if priced else after_search(circuit.money_p_value, math.prod([streams] * len(circuit.flows)))
        )
        order = after_search(circuit.rotation.p_value, streams * self._rivals(circuit))
        return Suspicion.weigh(shape, money, order), circuit

    def _narrowed(self, circuit: Circuit, parties: frozenset[str | None], ties: list[Tie]) -> Circuit:
        """Drop the parties that share the amount but take no turn."""
        kept = {stream for stream, flow in circuit.flows.items() if flow.party in parties}
        parts = join(self.moves, [tie for tie in ties if kept.issuperset(tie.streams)])
        return max(parts, key=lambda part: len(part.traced), default=circuit)

    def _has_hub(self, circuit: Circuit) -> bool:
        """Tell whether one party is in most of the matches, as a parent is that settles for its group."""
        counts = np.sort(np.unique(self.moves.party[circuit.traced], return_counts=True)[1])
        return bool(counts[-1] > 0.8 * counts[:-1].sum())

    def _passes_through(self, circuit: Circuit) -> bool:
        """Tell whether receipts are paid on at once. With bills and invoices as well, it is a recharge."""
        receipts = [stream for stream, flow in circuit.flows.items() if flow.is_receipt]
        payments = [stream for stream, flow in circuit.flows.items() if flow.is_payment]
        if not receipts or not payments or len(receipts) + len(payments) < len(circuit.flows):
            return False
        moves, traced = self.moves, circuit.traced
        columns = {"day": moves.day[traced], "level": moves.level[traced]}
        table, incoming = pl.DataFrame(columns), np.isin(moves.stream[traced], receipts)
        onward = (
            table.filter(incoming)
            .with_row_index()
            .join_where(
                table.filter(~incoming),
                pl.col("day_right") >= pl.col("day"),
                pl.col("day_right") <= pl.col("day") + PASSING_DAYS,
                (pl.col("level") - pl.col("level_right")).abs() <= circuit.tolerance,
            )
        )
        return bool(onward["index"].n_unique() >= PASSED_ON * incoming.sum())

    def _rivals(self, circuit: Circuit) -> float:
        """Count the ways of joining to one stream as many others that have a matching amount."""
        moves = self.moves
        ways = 1.0
        for tie in circuit.ties:
            level = np.sort(moves.level[tie.pairs[:, 0]])[len(tie.pairs) // 2]
            low, high = np.searchsorted(self._levels, [level - tie.tolerance, level + tie.tolerance + 1])
            ways *= max(len(np.unique(moves.stream[moves.by_amount[low:high]])) - 1, 1)
        return ways
