"""How long each transition takes: the waiting times of a semi-Markov process."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, frozen, run_starts
from ledgertrace.models.labels import State
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.summary import MOST_ROWS, Shown, Summary


class Wait(NamedTuple):
    """The `steps` from `source` to `target`, and how long they took."""

    source: State
    target: State
    steps: int
    mean: float
    lower_quartile: float
    median: float
    upper_quartile: float


@dataclass(frozen=True, eq=False, repr=False)
class WaitingTimes(Shown, Saved):
    """The observed waits between each pair of states, in days if the times are dates.

    Only waits that ended are seen, so items that are still open make the true waits longer than these.

    >>> model = WaitingTimes.fit(["invoice", "paid", "invoice", "paid"], times=[0, 30, 35, 75])
    >>> model.waits("invoice", "paid").tolist(), model.table[0].median
    ([30.0, 40.0], 35.0)
    """

    states: tuple[State, ...]
    _moves: Ints  # source * len(states) + target, sorted
    _waits: Floats  # sorted within each move

    @classmethod
    def fit(cls, data: Data, times: Any = None) -> Self:
        """Gather the waits. `times` are as in `Sequences`, and a frame's come from its `date` or `step`."""
        sequences = to_fit(Sequences(data, times=times))
        _, moves, waits = _timed_moves(sequences)
        if not len(moves):
            raise InputError("No sequence has two steps, so there are no waits to fit.")
        order = np.lexsort((waits, moves))
        return cls(sequences.states, frozen(moves[order]), frozen(waits[order]))

    @property
    def table(self) -> tuple[Wait, ...]:
        """A row for each transition that occurred, the most frequent first."""
        starts, rows = run_starts(self._moves), []
        for move, waits in zip(self._moves[starts].tolist(), np.split(self._waits, starts[1:]), strict=True):
            source, target = (self.states[code] for code in divmod(move, len(self.states)))
            quartiles = np.quantile(waits, [0.25, 0.5, 0.75]).tolist()
            rows.append(Wait(source, target, len(waits), float(waits.mean()), *quartiles))
        return tuple(sorted(rows, key=lambda row: -row.steps))

    def waits(self, source: State, target: State) -> Floats:
        """Return one transition's waits, shortest first."""
        first, second = Sequences([[source, target]], self.states).codes.tolist()
        return self._waits_of(first * len(self.states) + second)

    def percentiles(self, data: Data, times: Any = None) -> Floats:
        """Place each step's wait among the fitted waits of its transition, from near 0 (quick) to near 1.

        Sequences come end to end. A first step, or a transition that was never seen, gets one half.

        >>> model = WaitingTimes.fit(["invoice", "paid", "invoice", "paid"], times=[0, 30, 35, 75])
        >>> model.percentiles(["invoice", "paid"], times=[0, 1]).round(2).tolist()
        [0.5, 0.17]
        """
        sequences = Sequences(data, self.states, times=times)
        steps, moves, waits = _timed_moves(sequences)
        places, order = np.full(len(sequences.codes), 0.5), np.argsort(moves, kind="stable")
        for same in np.split(order, run_starts(moves[order]))[1:]:
            known = self._waits_of(moves[same[0]])
            shorter, no_longer = known.searchsorted(waits[same]), known.searchsorted(waits[same], "right")
            places[steps[same]] = (shorter + no_longer + 1) / (2 * len(known) + 2)
        return places

    def _waits_of(self, move: int) -> Floats:
        return self._waits[slice(*self._moves.searchsorted([move, move + 1]))]

    def summary(self) -> Summary:
        """List the most frequent transitions."""
        table = self.table
        rows = [
            (str(row.source), str(row.target), f"{row.steps:,}", *(f"{value:,.1f}" for value in row[3:]))
            for row in table[:MOST_ROWS]
        ]
        columns = ("from", "to", "count", "mean", "lower quartile", "median", "upper quartile")
        return Summary(f"WaitingTimes of {len(self._waits):,} steps", columns, rows, len(table))

    def draw(self) -> str:
        """Draw the median wait of the most frequent transitions, in SVG."""
        from ledgertrace import drawing

        bars = [(f"{row.source} > {row.target}", row.median) for row in self.table[:MOST_ROWS]]
        return drawing.bar_chart(bars, "Median wait")

    def _saved(self) -> dict[str, Any]:
        return {"states": self.states, "moves": self._moves.tolist(), "waits": self._waits.tolist()}

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        return cls(
            tupled(fields["states"]), frozen(np.array(fields["moves"])), frozen(np.array(fields["waits"]))
        )


def _timed_moves(data: Sequences) -> tuple[Ints, Ints, Floats]:
    if data.times is None:
        raise InputError("Waiting times need a time for each step. Give times=, or a frame with dates.")
    steps = np.flatnonzero(data.past(1))
    gaps = data.times[steps] - data.times[steps - 1]
    if (data.times[steps] < data.times[steps - 1]).any():
        raise InputError("The times go backwards within a sequence. Put its steps in order, oldest first.")
    waits = gaps / np.timedelta64(1, "D") if gaps.dtype.kind == "m" else gaps.astype(np.float64)
    return steps, data.codes[steps - 1].astype(np.int64) * len(data.states) + data.codes[steps], waits
