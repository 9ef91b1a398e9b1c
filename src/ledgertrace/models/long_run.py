"""Where a chain ends up: its stationary distribution, and the chances of absorption behind roll rates."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.models.labels import State
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.summary import MOST_ROWS, Shown, Summary
from ledgertrace.models.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class Absorption(Shown, Saved):
    """`probabilities[a][b]` is the chance that a chain now in state a ends in the absorbing state b.

    `steps[a]` is the expected number of steps until it ends, and is infinite if it may never end.
    """

    probabilities: dict[State, dict[State, float]]
    steps: dict[State, float]

    def summary(self) -> Summary:
        """List each state's chances of each ending."""
        rows = [
            (str(state), *(f"{chance:.1%}" for chance in chances.values()), f"{self.steps[state]:,.1f}")
            for state, chances in self.probabilities.items()
        ]
        columns = ("from", *(f"ends {state}" for state in self._endings), "mean steps")
        return Summary("Where each state ends", columns, rows[:MOST_ROWS], len(rows))

    def draw(self) -> str:
        """Draw the chances as a heat map, in SVG."""
        from ledgertrace import drawing

        table = [list(chances.values()) for chances in self.probabilities.values()]
        return drawing.heat_map(self._endings, table, "Where each state ends", list(self.probabilities))

    def _saved(self) -> dict[str, Any]:
        return {
            "states": list(self.steps),
            "endings": self._endings,
            "probabilities": [list(chances.values()) for chances in self.probabilities.values()],
            "steps": [steps if math.isfinite(steps) else None for steps in self.steps.values()],
        }

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        states, endings = tupled(fields["states"]), tupled(fields["endings"])
        rows = (dict(zip(endings, row, strict=True)) for row in fields["probabilities"])
        steps = (math.inf if each is None else each for each in fields["steps"])
        return cls(dict(zip(states, rows, strict=True)), dict(zip(states, steps, strict=True)))

    @property
    def _endings(self) -> list[State]:
        return list(next(iter(self.probabilities.values())))


@one_thread
def stationary(matrix: Floats) -> Floats:
    """Solve for the one distribution that a step of the chain leaves unchanged."""
    from scipy.sparse.csgraph import connected_components

    count, classes = connected_components(matrix > 0, connection="strong")
    leaks = ((matrix > 0) & (classes[:, None] != classes)).any(axis=1)
    closed = np.setdiff1d(np.arange(count), classes[leaks])
    if len(closed) > 1:
        raise InputError(
            f"The chain can end up in any of {len(closed)} separate sets of states, so it has no single "
            "stationary distribution. Use absorption() for the chance of each ending."
        )
    inside = classes == closed[0]
    shares = np.zeros(len(matrix))
    # The added ones make the shares sum to 1, and the system regular.
    system = np.eye(inside.sum()) - matrix[np.ix_(inside, inside)].T + 1
    shares[inside] = np.linalg.solve(system, np.ones(len(system)))
    return shares


@one_thread
def absorption(matrix: Floats, absorbing: Mask, states: tuple[State, ...]) -> Absorption:
    """Solve for the endings, through the fundamental matrix. Moves out of an absorbing state are ignored."""
    moves = (matrix > 0) & ~absorbing[:, None]
    can_end = _can_reach(moves, absorbing)
    passing = can_end & ~absorbing
    system = np.eye(passing.sum()) - matrix[np.ix_(passing, passing)]
    # A column for each ending, and a last one that counts steps.
    solved = np.column_stack([np.eye(len(matrix))[:, absorbing], passing])
    solved[passing] = np.linalg.solve(system, np.column_stack([matrix[:, absorbing], passing])[passing])
    solved[_can_reach(moves, ~can_end), -1] = np.inf
    endings = [states[index] for index in np.flatnonzero(absorbing)]
    rows = dict(zip(states, solved.tolist(), strict=True))
    return Absorption(
        {state: dict(zip(endings, row[:-1], strict=True)) for state, row in rows.items()},
        {state: row[-1] for state, row in rows.items()},
    )


def _can_reach(moves: Mask, targets: Mask) -> Mask:
    from scipy.sparse.csgraph import dijkstra

    if not targets.any():
        return targets
    distances: Any = dijkstra(moves.T.astype(np.float64), indices=np.flatnonzero(targets), min_only=True)
    return np.asarray(distances < np.inf)
