"""A scan's whole results, kept in its folder so that they can be shown again without reading the files.

The file is a ZIP archive of one JSON document and the Arrow tables that it refers to. It holds data only:
reading it builds the result types of this package, and runs nothing else.
"""

import dataclasses
import json
import sys
import zipfile
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from ledgertrace.schemes.registry import BY_NAME
from ledgertrace.schemes.results import Results
from ledgertrace.schemes.scheme import Scheme

_DOCUMENT = "results.json"
_PACKAGES = tuple(f"ledgertrace.{name}." for name in ("books", "flows", "matching", "evidence", "schemes"))
_PLAIN = (str, int, float, bool, type(None))
_COLLECTIONS: dict[str, Callable[[Any], object]] = {"tuple": tuple, "frozenset": frozenset, "set": set}
_TEXTS: dict[str, Callable[[str], object]] = {"date": date.fromisoformat, "Decimal": Decimal, "Path": Path}


def write_results(results: Results, digest: str, file: IO[bytes]) -> None:
    """Store results, with the digest by which the review record knows them."""
    # Where the inputs lie is kept relative to the folder, in `findings.json`.
    results = dataclasses.replace(results, population=dataclasses.replace(results.population, paths={}))
    with zipfile.ZipFile(file, "w") as archive:
        document = json.dumps(_Writer(archive).encode(results))
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, zipfile.ZIP_DEFLATED, 1)
        archive.comment = _archive_comment(digest)


def read_results(path: Path, digest: str) -> Results | None:
    """Load the stored results, unless they are missing, damaged, another scan's or another version's."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != _archive_comment(digest):
                return None
            results = json.loads(archive.read(_DOCUMENT), object_hook=_Reader(archive).decode)
    except (OSError, zipfile.BadZipFile, LookupError, TypeError, ValueError, pl.exceptions.PolarsError):
        return None
    return results if isinstance(results, Results) else None


def _archive_comment(digest: str) -> bytes:
    return f"ledgertrace {version('ledgertrace')} {digest}".encode()


class _Writer:
    """Turns a value into JSON. Whatever JSON lacks becomes an object of a `type` and a `value`."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._numbers: dict[int, int] = {}
        self._held: list[object] = []  # An id is unique only while its object lives.

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, list):
            return [item if type(item) in _PLAIN else self.encode(item) for item in value]
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if id(value) in self._numbers:
            return {"type": "same", "value": self._numbers[id(value)]}
        kind, content = self._type_and_content(value)
        if not (isinstance(value, pl.DataFrame) or dataclasses.is_dataclass(value)):
            return {"type": kind, "value": content}
        # Many findings share one ledger, which is stored once.
        self._held.append(value)
        self._numbers[id(value)] = len(self._held)
        return {"type": kind, "value": content, "number": len(self._held)}

    def _type_and_content(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, Scheme):
            return "Scheme", value.name
        if isinstance(value, pl.DataFrame):
            # Many columns of a book are blank, and only their types are worth storing.
            blank = [column.name for column in value if column.null_count() == len(column) > 0]
            blank = blank[: value.width - 1]  # one column must stay, to hold the number of rows
            return "DataFrame", [
                value.columns,
                self._table(value.drop(blank)),
                self._table(value.clear().select(blank)),
            ]
        if isinstance(value, pl.Series | np.ndarray):
            return type(value).__name__, self._table(pl.Series(value).to_frame())
        if isinstance(value, Mapping):
            return "dict", self.encode([list(pair) for pair in value.items()])
        if type(value).__name__ in _COLLECTIONS:
            return type(value).__name__, self.encode(list(value) if type(value) is tuple else sorted(value))
        if type(value).__name__ in _TEXTS or isinstance(value, PurePath):
            return "Path" if isinstance(value, PurePath) else type(value).__name__, str(value)
        return f"{type(value).__module__}:{type(value).__name__}", self.encode(_contents(value))

    def _table(self, frame: pl.DataFrame) -> str:
        name = f"table-{len(self._archive.filelist)}.arrow"
        with self._archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
            frame.write_ipc(member, compression="lz4")
        return name


def _contents(value: Any) -> Any:
    if not f"{type(value).__module__}.".startswith(_PACKAGES):
        raise TypeError(f"A scan's results cannot hold a {type(value).__name__}.")
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        return {name: getattr(value, name) for name in fields if not name.startswith("_")}
    if isinstance(value, Enum):
        return value.value
    return list(value) if isinstance(value, tuple) else int(value) if isinstance(value, int) else float(value)


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._numbered: dict[int, object] = {}

        def table(name: str) -> pl.DataFrame:
            return pl.read_ipc(archive.read(name)).rechunk()

        def frame(columns: list[str], filled: str, blank: str) -> pl.DataFrame:
            nulls = (pl.lit(None, dtype).alias(name) for name, dtype in table(blank).schema.items())
            return table(filled).with_columns(nulls).select(pl.selectors.by_name(columns))

        self._constructors: dict[str, Callable[[Any], object]] = {
            **_COLLECTIONS,
            **_TEXTS,
            "dict": dict,
            "same": self._numbered.__getitem__,
            "Scheme": BY_NAME.__getitem__,
            "DataFrame": lambda parts: frame(*parts),
            "Series": lambda name: table(name).to_series(),
            "ndarray": lambda name: table(name).to_series().to_numpy(),
        }

    def decode(self, stored: dict[str, Any]) -> object:
        if stored["type"] not in self._constructors:
            self._constructors[stored["type"]] = _constructor_of(*stored["type"].split(":"))
        value = self._constructors[stored["type"]](stored["value"])
        if "number" in stored:
            self._numbered[stored["number"]] = value
        return value


def _constructor_of(module: str, name: str) -> Callable[[Any], object]:
    """Find how to build a result type. Nothing is imported, and only this package's plain data is built."""
    kind = vars(sys.modules[module])[name]
    if isinstance(kind, type) and f"{kind.__module__}.".startswith(_PACKAGES):
        if issubclass(kind, BaseModel):
            return lambda fields: kind.model_construct(**fields)
        if dataclasses.is_dataclass(kind):
            return lambda fields: kind(**fields)
        if issubclass(kind, tuple):
            return lambda items: kind(*items)
        if issubclass(kind, Enum | int | float):
            return kind
    raise TypeError(f"{name} is no part of a scan's results.")
