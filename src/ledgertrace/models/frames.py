"""Reading steps from a Polars or pandas frame, and the times that put them in order."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Ints
from ledgertrace.models.labels import GAP, Coded, encode

Times = NDArray[Any]  # numbers, or datetime64 in UTC

ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(\.(?:\d{3}){1,3})?)?)(Z|[+-]\d\d:?\d\d)?")


def read_frame(
    frame: Any, state: str | None, entity: str | None, order: str | None
) -> tuple[Coded, Ints, tuple[Any, ...] | None, Times | None]:
    """Read a long frame: the coded states, each entity's length and name, and each step's time."""
    columns = list(frame.columns)
    state = state or (columns[0] if len(columns) == 1 else "state")
    entity = entity or ("entity" if "entity" in columns and state != "entity" else None)
    order = order or next((name for name in ("step", "date") if name in columns and name != state), None)
    for name in (state, entity, order):
        if name is not None and name not in columns:
            raise InputError(
                f"The frame has no column {name!r}, only {columns}. Name the columns with "
                "Sequences.from_frame(frame, state=..., entity=..., order=...), or pass frame.to_numpy() "
                "if each row is a whole sequence."
            )
    codes, states = encode(frame[state].to_numpy())
    owners, names = encode(frame[entity].to_numpy()) if entity else (np.zeros_like(codes), None)
    times = read_times(frame[order]) if order else None
    rows = np.lexsort([owners] if times is None else [times, owners])
    return (
        (codes[rows], states),
        np.bincount(owners, minlength=1),
        names,
        None if times is None else times[rows],
    )


def read_times(column: Any) -> Times:
    """Turn numbers, dates, zoned times or ISO text into an array that sorts in order of time."""
    if getattr(getattr(column, "dtype", None), "tz", None):
        column = column.dt.tz_convert(None)  # pandas would otherwise make an object of each value
    first = next(iter(column.head(1) if hasattr(column, "head") else column), None)
    if isinstance(first, str) and (parsed := _uniform_iso(column, first)) is not None:
        column = parsed
    values = column.to_numpy() if hasattr(column, "to_numpy") else np.asarray(column)
    if values.dtype.kind in "OU":
        values = _from_objects(values.tolist())
    if (values != values).any():
        raise InputError(GAP)
    return values


def _uniform_iso(column: Any, first: str) -> Any:
    """Parse ISO text at once, if all of it is written like the first value."""
    import polars as pl

    if not (match := ISO_DATE.fullmatch(first)):
        return None
    local, separator, fraction, zone = match.groups("")
    form = "%Y-%m-%d" + (separator and f"{separator}%H:%M:%S") + (fraction and f".%{len(fraction) - 1}f")
    with suppress(pl.exceptions.PolarsError, TypeError, ValueError):
        text = column if isinstance(column, pl.Series) else pl.Series(np.asarray(column), dtype=pl.String)
        if not zone:
            return text.str.strptime(pl.Datetime if separator else pl.Date, form, cache=False)
        # Polars is several times faster on a format of fixed width, so the few offsets are read apart.
        zones = text.str.slice(len(local))
        zones = zones.cast(pl.Enum(known := zones.unique().drop_nulls()))
        offsets = pl.Series([datetime.strptime(each, "%z").utcoffset() for each in known])
        moments = text.str.head(len(local)).str.to_datetime(form, cache=False)
        return moments - offsets.gather(zones.to_physical())
    return None


def _from_objects(objects: list[Any]) -> Times:
    def in_utc(value: Any) -> Any:
        # Text of a year, or of a year and a month, is left to NumPy.
        moment = datetime.fromisoformat(value) if isinstance(value, str) and value[7:8] == "-" else value
        return moment.astimezone(UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment

    codes, values = encode(objects)
    if not any(isinstance(value, str | date) for value in values):
        numbers = all(isinstance(value, int | float) for value in values)
        return np.array(values)[codes] if numbers else codes
    try:
        return np.array([in_utc(value) for value in values], dtype="datetime64[us]")[codes]
    except ValueError:
        # Sorted as text, 1/12/2025 would come before 2/1/2025.
        raise InputError(
            f"The steps cannot be put in order by text such as {values[0]!r}. "
            "Convert that column to numbers or dates first."
        ) from None
