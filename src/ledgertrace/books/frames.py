"""What a program may pass in place of a file."""

from os import PathLike
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import polars as pl

from ledgertrace.errors import InputError


@runtime_checkable
class PandasFrame(Protocol):
    """A pandas data frame, known by its methods so that pandas need not be installed."""

    index: Any

    def to_csv(self, *arguments: Any, **options: Any) -> Any: ...


def as_input(source: object) -> Path | pl.DataFrame:
    """Turn a path or a frame into one of the two forms that the readers take."""
    if isinstance(source, str | PathLike):
        return Path(source)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if isinstance(source, PandasFrame):
        return _from_pandas(source)
    raise InputError(f"A {type(source).__name__} cannot be scanned. Pass paths or data frames, one by one.")


def _from_pandas(frame: PandasFrame) -> pl.DataFrame:
    # Text needs no PyArrow and copes with columns of mixed types.
    # An index is data, unless it just counts rows.
    has_index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    return pl.read_csv(frame.to_csv(index=has_index).encode(), infer_schema=False, raise_if_empty=False)
