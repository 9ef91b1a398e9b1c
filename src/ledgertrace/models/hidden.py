"""Hidden Markov models: an unseen regime follows a chain, and sets the chances of each state."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.models import regimes as inference
from ledgertrace.models.arrays import Floats, Ints, check_cells, distributions, frozen, whole_number
from ledgertrace.models.baum_welch import best_ascent, random_starts
from ledgertrace.models.chain import bic
from ledgertrace.models.em import largest_first
from ledgertrace.models.labels import State
from ledgertrace.models.model import Model
from ledgertrace.models.sequences import Data, Sequences, declared, to_fit
from ledgertrace.models.summary import Summary
from ledgertrace.models.walks import walk

MOST_REGIMES = 64


@dataclass(frozen=True, eq=False, repr=False)
class HiddenMarkov(Model):
    """A hidden Markov model. A fit numbers its regimes from the most used, so labels agree between runs.

    `start[r]` is the chance of regime r at a first step, `transitions[r, s]` that of regime s after r, and
    `emissions[r, i]` that of `states[i]` in regime r. `log_likelihood` is that of the `steps` fitted.

    >>> data = "aaba" * 20 + "cdcc" * 10
    >>> model = HiddenMarkov.fit(data, regimes=2)
    >>> model.decode(data).tolist() == [0] * 80 + [1] * 40
    True
    """

    start: Floats
    transitions: Floats
    emissions: Floats
    log_likelihood: float
    steps: int
    converged: bool
    iterations: int

    @classmethod
    def fit(
        cls,
        data: Data,
        regimes: int = 2,
        restarts: int = 10,
        seed: int | None = 0,
        *,
        max_iterations: int = 500,
        tolerance: float = 1e-4,
    ) -> Self:
        """Fit `regimes` regimes by EM, from the best of `restarts` random starts, which `seed` fixes.

        EM has `converged` when a step gains under `tolerance` nats. It stops there or at `max_iterations`.
        """
        sequences, count = to_fit(data), whole_number("regimes", regimes, 1, MOST_REGIMES)
        cells = count * max(int(sequences.lengths.max()), len(sequences.states) * restarts)
        check_cells(f"A fit of {count} regimes", cells, "Use fewer regimes, or split the longest sequence.")
        random = np.random.default_rng(seed)
        starts = random_starts(sequences, count, whole_number("restarts", restarts, 1), random)
        best = best_ascent(sequences, starts, whole_number("max_iterations", max_iterations, 1), tolerance)
        start, transitions, emissions = best.parameters
        order = largest_first(best.counts.emissions.sum(axis=1).round(3), emissions)
        start, transitions, emissions = start[order], transitions[np.ix_(order, order)], emissions[order]
        facts = best.log_likelihood, len(sequences.codes), best.converged, best.iterations
        return cls(sequences.states, frozen(start), frozen(transitions), frozen(emissions), *facts)

    @classmethod
    def from_matrices(
        cls, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike, states: Iterable[State]
    ) -> Self:
        """Build a model from known chances. It has fitted no steps.

        >>> HiddenMarkov.from_matrices([1, 0], [[0, 1], [1, 0]], [[1, 0], [0, 1]], "ab").sample(3)
        ['a', 'b', 'a']
        """
        known, count = declared(states), np.size(start)
        arrays = (
            frozen(distributions("start", start, (count,))),
            frozen(distributions("transitions", transitions, (count, count))),
            frozen(distributions("emissions", emissions, (count, len(known)))),
        )
        return cls(known, *arrays, log_likelihood=0.0, steps=0, converged=True, iterations=0)

    @property
    def regimes(self) -> int:
        """The number of regimes."""
        return len(self.start)

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return self.regimes**2 - 1 + self.regimes * (len(self.states) - 1)

    @property
    def bic(self) -> float:
        """BIC on the fitted steps. The number of regimes with the lowest is preferred."""
        return bic(self.log_likelihood, self.parameters, max(self.steps, 1))

    def decode(self, data: Data) -> Ints:
        """Return each step's regime on the most probable (Viterbi) path. Sequences come end to end."""
        return inference.viterbi(*self._observe(Sequences(data, self.states)))

    def posteriors(self, data: Data) -> Floats:
        """Return each regime's chance at each step, as (steps, regimes). Sequences come end to end."""
        return inference.posteriors(*self._observe(Sequences(data, self.states)))

    def _observe(self, data: Sequences) -> tuple[Floats, Floats, Floats, Ints]:
        check_cells("Every regime at every step", len(data.codes) * self.regimes, "Give the data in parts.")
        with np.errstate(divide="ignore"):
            # The last row is for an unknown state.
            table = np.log(np.vstack([self.emissions.T, np.zeros(self.regimes)]))
        return table[data.codes], self.start, self.transitions, data.lengths

    @property
    def _unscored(self) -> int:
        return 0

    def _score(self, data: Sequences) -> float:
        return float(self._score_steps(data).sum())

    def _score_steps(self, data: Sequences) -> Floats:
        return inference.filtered(*self._observe(data))[1]

    def _next_regime(self, history: list[int]) -> Floats:
        beliefs = inference.filtered(*self._observe(Sequences.from_codes(history, states=self.states)))[0]
        return beliefs[-1] @ self.transitions if history else self.start

    def _predict(self, history: list[int]) -> Floats:
        return self._next_regime(history) @ self.emissions

    def _sample(self, lengths: Ints, random: np.random.Generator, history: list[int]) -> Ints:
        moves = np.vstack([self.transitions, self._next_regime(history)])[None]
        path = walk(moves, np.full(len(lengths), self.regimes), lengths, random)
        return walk(self.emissions[None], path, np.ones(len(path), dtype=np.int64), random)

    def summary(self) -> Summary:
        """List the regimes, with how long each lasts and its likeliest states."""
        rows = []
        for regime, chances in enumerate(self.emissions):
            stay, likeliest = self.transitions[regime, regime], np.argsort(-chances, stable=True)[:4]
            lasts = f"{1 / (1 - stay):,.1f}" if stay < 1 - 1e-9 else "for ever"
            states = ", ".join(f"{self.states[code]} {chances[code]:.0%}" for code in likeliest)
            rows.append((str(regime), lasts, states))
        headline = f"HiddenMarkov of {self.regimes} regimes: {len(self.states)} states"
        if self.steps:
            headline += (
                f", {self.steps:,} steps, log-likelihood {self.log_likelihood:,.2f}, BIC {self.bic:,.2f}, "
                f"{'' if self.converged else 'not '}converged"
            )
        return Summary(headline, ("regime", "mean steps", "likeliest states"), rows)

    def draw(self) -> str:
        """Draw the moves between regimes, and the states in each, as heat maps, in SVG."""
        from ledgertrace import drawing

        names = [f"regime {regime}" for regime in range(self.regimes)]
        moves = drawing.heat_map(names, self.transitions, "Moves between regimes")
        return drawing.side_by_side(
            [moves, drawing.heat_map(self.states, self.emissions, "Emissions", names)]
        )

    def _fields(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in _ARRAYS}
        return arrays | {name: getattr(self, name) for name in _SCALARS}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        arrays: dict[str, Any] = {name: frozen(np.array(fields[name], dtype=np.float64)) for name in _ARRAYS}
        return cls(states, **arrays, **{name: fields[name] for name in _SCALARS})


_ARRAYS = ("start", "transitions", "emissions")
_SCALARS = ("log_likelihood", "steps", "converged", "iterations")
