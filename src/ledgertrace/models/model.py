"""What every fitted model can do: score, predict, sample, save, load, print and draw."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models import labels
from ledgertrace.models.arrays import Floats, Ints, whole_number
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data, Sequences
from ledgertrace.models.summary import Shown

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown, ABC):
    """A fitted, immutable model of sequences over `states`."""

    states: tuple[State, ...]

    def score(self, data: Data) -> float:
        """Return the log-probability of new data, on the steps that fitting would have scored."""
        return self._score(Sequences(data, self.states))

    def predict(self, history: Iterable[State] = ()) -> dict[State, float]:
        """Give the chance of each state coming next after a history, which is oldest first."""
        codes = labels.recode(*labels.encode(list(history)), self.states)
        return dict(zip(self.states, self._predict(codes.tolist()).tolist(), strict=True))

    def sample(self, steps: int, seed: int | None = 0) -> list[State]:
        """Draw one sequence."""
        return self.sample_many([steps], seed)[0]

    def sample_many(self, lengths: Iterable[int], seed: int | None = 0) -> Sequences:
        """Draw one independent sequence of each length."""
        sizes = np.array([whole_number("A length", length) for length in lengths], dtype=np.int64)
        return Sequences.from_codes(self._sample(sizes, np.random.default_rng(seed)), sizes, self.states)

    def to_json(self) -> str:
        """Describe the model as versioned JSON."""
        head = {"format": FORMAT, "model": type(self).__name__, "states": self.states}
        try:
            return json.dumps(head | self._fields(), allow_nan=False)
        except TypeError as error:
            raise InputError(f"Only states that are strings or numbers can be saved: {error}.") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Rebuild a model from `to_json`."""
        try:
            fields = json.loads(text)
            found = fields["model"], fields["format"]
            if found == (cls.__name__, FORMAT):
                return cls._from_fields(_tupled(fields["states"]), fields)
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise InputError(f"This is not a saved {cls.__name__}, or it is damaged: {error!r}.") from None
        raise InputError(
            f"This is a {found[0]} in format {found[1]}, and {cls.__name__} reads its own format {FORMAT}. "
            "Load it with its own class, in the version that saved it."
        )

    def save(self, path: str | Path) -> None:
        """Write `to_json` to a file."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote."""
        try:
            return cls.from_json(Path(path).read_bytes())
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {error}") from None

    @abstractmethod
    def _score(self, data: Sequences) -> float: ...

    @abstractmethod
    def _predict(self, history: Sequence[int]) -> Floats: ...

    @abstractmethod
    def _sample(self, lengths: Ints, random: np.random.Generator) -> Ints: ...

    @abstractmethod
    def _fields(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self: ...


def _tupled(value: Any) -> Any:
    return tuple(map(_tupled, value)) if isinstance(value, list) else value
