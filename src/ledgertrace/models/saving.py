"""Saving models and results as versioned JSON."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from ledgertrace.errors import InputError

# A model is saved in the oldest format that can hold it. Format 2 added chains from given matrices and
# mixtures of higher order, which a reader of format 1 would get wrong.
FORMATS = (1, 2)


class Saved(ABC):
    """Gives a class `save`, `load`, `to_json` and `from_json`."""

    def to_json(self) -> str:
        """Describe this as versioned JSON."""
        try:
            return json.dumps({"format": 1, "model": type(self).__name__} | self._saved(), allow_nan=False)
        except TypeError as error:
            raise InputError(f"Only states that are strings or numbers can be saved: {error}.") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Undo `to_json`."""
        try:
            fields = json.loads(text)
            name, version = fields.pop("model"), fields.pop("format")
            if name == cls.__name__ and version in FORMATS:
                return cls._loaded(fields)
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise InputError(f"This is not a saved {cls.__name__}, or it is damaged: {error!r}.") from None
        raise InputError(
            f"This is a {name} in format {version}, and {cls.__name__} reads its own, up to format "
            f"{FORMATS[-1]}. Load it with its own class, in the version that saved it."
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
    def _saved(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self: ...


def tupled(value: Any) -> Any:
    """Turn the lists of JSON back into tuples, at every depth."""
    return tuple(map(tupled, value)) if isinstance(value, list) else value
