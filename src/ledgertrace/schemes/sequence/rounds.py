"""An amount that passes between parties, in the same order again and again."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass
from ledgertrace.schemes.links import Indices, Integers, Mask
from ledgertrace.schemes.sequence.circuits import Circuit, join
from ledgertrace.schemes.sequence.flows import CLASSES
from ledgertrace.schemes.sequence.judgement import Habit, Judgement, Shape, Suspicion
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS, Tie, find_ties, neighbours

# Days between standing payments: weekly, fortnightly or twice a month, monthly, and quarterly.
CALENDAR = ((6.5, 7.5), (13.5, 16.0), (28.5, 32.5), (88.0, 95.0))
# An amount that occurs more often than this is a price, and no one sum of money.
COMMON_PRICE = 400
# Parties take turns when this share of days follow the cycle.
IN_TURN = 0.6
# Money passes straight through when this share of receipts is paid out again within this many days.
PASSED_ON, PASSING_DAYS = 0.8, 7
_OWN_TRANSFER = CLASSES.index(AccountClass.CASH) * (len(CLASSES) + 1)


def _on_calendar(gaps: Integers | np.floating) -> Mask:
    return np.any([(gaps >= low) & (gaps <= high) for low, high in CALENDAR], axis=0)


@dataclass(frozen=True)
class Rounds:
    """The search across parties."""

    moves: Movements

    def judge_all(self) -> Iterator[Judgement]:
        """Judge each circuit that joins parties."""
        moves, order = self.moves, self.moves.by_amount
        usable = (
            (moves.sizes[moves.stream] >= FEWEST_LAPS) & (moves.party >= 0) & (moves.flow != _OWN_TRANSFER)
        )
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
        span = np.maximum.reduceat(moves.day, starts) - np.minimum.reduceat(moves.day, starts)
        regular = (runs >= FEWEST_LAPS) & _on_calendar(span / (runs - 1).clip(1))
        return np.flatnonzero(np.repeat(regular, runs) & moves.ordinary)

    def _judge(self, circuit: Circuit, ties: list[Tie]) -> Judgement:
        flows = circuit.flows
        ordinary = all(flow.ordinary for flow in flows.values())
        if ordinary and circuit.is_steady and self._keeps_calendar(circuit):
            return Habit.STANDING, circuit
        rotation = circuit.rotation
        turns = {frozenset(flows[stream].party for stream in day) for day in rotation.cycle}
        in_turn = frozenset[str | None]().union(*turns)
        if len(turns) >= 3 and rotation.keeping >= IN_TURN:
            circuit, shape = self._narrowed(circuit, in_turn, ties), Shape.ROTATION
        elif len({flow.party for flow in flows.values() if not flow.ordinary}) >= 3 and not self._has_hub(
            circuit
        ):
            shape = Shape.ROTATION
        elif self._passes_through(circuit):
            shape = Shape.CONDUIT
        else:
            return Habit.SHARED_AMOUNTS, circuit
        return Suspicion.weigh(shape, circuit, self._ways(circuit)), circuit

    def _narrowed(self, circuit: Circuit, parties: frozenset[str | None], ties: list[Tie]) -> Circuit:
        """Drop the parties that share the amount but take no turn."""
        kept = {stream for stream, flow in circuit.flows.items() if flow.party in parties}
        parts = join(self.moves, [tie for tie in ties if kept.issuperset(tie.streams)])
        return max(parts, key=lambda part: len(part.traced), default=circuit)

    def _keeps_calendar(self, circuit: Circuit) -> bool:
        gaps = [np.diff(self.moves.day[circuit.of_stream(stream)]) for stream in circuit.flows]
        regular = [_on_calendar(np.median(each)) or _on_calendar(each.mean()) for each in gaps]
        return 2 * sum(map(bool, regular)) > len(regular)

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

    def _ways(self, circuit: Circuit) -> float:
        """Count the circuits that could have been tried: any stream, and then any with a matching amount."""
        moves = self.moves
        ways = float(np.count_nonzero(moves.sizes >= FEWEST_LAPS))
        for tie in circuit.ties:
            level = np.sort(moves.level[tie.pairs[:, 0]])[len(tie.pairs) // 2]
            low, high = np.searchsorted(self._levels, [level - tie.tolerance, level + tie.tolerance + 1])
            ways *= max(len(np.unique(moves.stream[moves.by_amount[low:high]])) - 1, 1)
        return ways
