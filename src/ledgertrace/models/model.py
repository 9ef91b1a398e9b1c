"""What every model of sequences can do: score, predict, sample, save, load, print and draw."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models import labels
from ledgertrace.models.arrays import Floats, Ints, check_cells, ranges, sum_runs, whole_number
from ledgertrace.models.labels import State
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.sequences import Data, Sequences
from ledgertrace.models.summary import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown, Saved):
    """An immutable model of sequences over `states`."""

    states: tuple[State, ...]

    def score(self, data: Data) -> float:
        """Return the log-probability of new data, on the steps that fitting would have scored."""
        return self._score(Sequences(data, self.states))

    def score_each(self, data: Data, unseen: float = 0.0) -> Floats:
        """Return one log-probability for each sequence: the sum of its `score_steps`.

        >>> from ledgertrace import MarkovChain
        >>> MarkovChain.fit("aabaa").score_each([["a", "b", "a"], ["a", "a"]]).round(2).tolist()
        [-1.1, -0.41]
        """
        sequences = Sequences(data)
        return sum_runs(self.score_steps(sequences, unseen), sequences.lengths)

    def score_steps(self, data: Data, unseen: float = 0.0) -> Floats:
        """Return each step's log-probability, given the steps before it. Sequences come end to end.

        Steps that are context only score 0. `unseen` is a share of each step's probability to spread evenly
        over the known states and one more, which stands for any other. If it is above 0, every score is
        finite, and the data may hold states that the model does not know.

        >>> from ledgertrace import MarkovChain
        >>> MarkovChain.fit("ababa").score_steps("abz", unseen=0.03).round(2).tolist()
        [0.0, -0.02, -4.61]
        """
        if not 0 <= unseen < 1:
            raise InputError(f"unseen must be a share from 0 to under 1, not {unseen!r}.")
        given, size = Sequences(data), len(self.states)
        unknown = size if unseen else None
        codes = labels.recode(given.codes, given.states, self.states, unknown)
        scores = self._score_steps(Sequences.from_codes(codes, given.lengths, range(size + 1)))
        if unseen:
            scores = np.logaddexp(scores + np.log1p(-unseen), np.log(unseen / (size + 1)))
        scores[ranges(given.starts, np.minimum(given.lengths, self._unscored))] = 0.0
        return scores

    def predict(self, history: Iterable[State] = ()) -> dict[State, float]:
        """Give the chance of each state coming next after a history, which is oldest first."""
        return dict(zip(self.states, self._predict(self._coded(history)).tolist(), strict=True))

    def sample(self, steps: int, seed: int | None = 0, *, start: State | None = None) -> list[State]:
        """Draw one sequence. It opens with `start`, if given: one state, or a list of them."""
        return self.sample_many([steps], seed, start=start)[0]

    def sample_many(
        self, lengths: Iterable[int], seed: int | None = 0, *, start: State | None = None
    ) -> Sequences:
        """Draw one independent sequence of each length. Each opens with `start`, as in `sample`."""
        asked = [whole_number("A length", length) for length in lengths]
        check_cells("The sample", sum(asked) // 2, "Draw it in parts.")
        sizes = np.array(asked, dtype=np.int64)
        opening = self._coded([] if start is None else start if isinstance(start, list) else [start])
        given = np.minimum(sizes, len(opening))
        codes = self._sample(sizes - given, np.random.default_rng(seed), opening)
        if opening:
            places = np.repeat(np.cumsum(sizes - given) - (sizes - given), given)
            codes = np.insert(codes, places, np.array(opening)[ranges(np.zeros_like(given), given)])
        return Sequences.from_codes(codes, sizes, self.states)

    def _coded(self, history: Iterable[State]) -> list[int]:
        codes: list[int] = labels.recode(*labels.encode(list(history)), self.states).tolist()
        return codes

    def _saved(self) -> dict[str, Any]:
        return {"states": self.states} | self._fields()

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        return cls._from_fields(tupled(fields["states"]), fields)

    @property
    @abstractmethod
    def _unscored(self) -> int:
        """How many steps at the start of each sequence are context only."""

    @abstractmethod
    def _score(self, data: Sequences) -> float: ...

    @abstractmethod
    def _score_steps(self, data: Sequences) -> Floats:
        """Score every step. The code `len(states)` is an unknown state, which scores minus infinity."""

    @abstractmethod
    def _predict(self, history: list[int]) -> Floats: ...

    @abstractmethod
    def _sample(self, lengths: Ints, random: np.random.Generator, history: list[int]) -> Ints:
        """Draw what follows one history, once for each length."""

    @abstractmethod
    def _fields(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self: ...
