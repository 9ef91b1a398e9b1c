"""Names as small integers that do not depend on the order in which rows were read."""

from datetime import date, timedelta
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ledgertrace.books.book import distinct


def name_codes(column: pl.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Number the names of a categorical column alphabetically. A null becomes -1."""
    names = distinct(column).sort()
    physical = names.to_physical().to_numpy()
    null_code = int(physical.max(initial=0)) + 1
    rank = np.full(null_code + 1, -1, dtype=np.int32)
    rank[physical] = np.arange(len(names))
    return rank[column.to_physical().fill_null(null_code).to_numpy()], names.to_list()


def integers(column: pl.Series, null: int = -1) -> NDArray[np.int64]:
    """Give amounts, codes or day numbers as an array of its own, with a number in place of each null."""
    if column.has_nulls():
        return _filled(column, pl.Int64, null)
    try:
        numbers = column.cast(pl.Int64)  # a tenth of the fixed cost of `to_physical`
    except pl.exceptions.ComputeError:  # it holds categories
        numbers = column.to_physical()
    return numbers.to_numpy().astype(np.int64)


def day_numbers(column: pl.Series) -> NDArray[np.int32]:
    """Give dates as days since 1970-01-01, which was a Thursday."""
    return column.cast(pl.Int32).to_numpy()


def month_numbers(days: ArrayLike) -> NDArray[np.int64]:
    """Give the months of some day numbers, counted from January 1970."""
    return np.asarray(days).astype("M8[D]").astype("M8[M]").astype(np.int64)


def to_date(day: int | np.integer[Any]) -> date:
    """Turn a day number back into a date."""
    return date(1970, 1, 1) + timedelta(int(day))


def as_enums(*columns: pl.Series) -> list[pl.Series | pl.Expr]:
    """Give categorical columns one enum type, which lists the names that they use in alphabetical order."""
    used = [distinct(column) for column in columns]
    names = pl.Enum(pl.concat(part.cast(pl.String) for part in used).unique().sort())
    recoded: list[pl.Series | pl.Expr] = []
    for column, part in zip(columns, used, strict=True):
        if part.is_empty():
            recoded.append(pl.lit(None, names).alias(column.name))  # which takes no memory
            continue
        physical = part.to_physical().to_numpy()
        lookup = pl.repeat(None, int(physical.max(initial=0)) + 1, dtype=pl.UInt32, eager=True)
        lookup = lookup.scatter(physical, np.arange(len(part), dtype=np.uint32))
        recoded.append(part.cast(pl.String).cast(names).gather(lookup).gather(column.to_physical()))
    return recoded


def name_hashes(column: pl.Series) -> NDArray[np.uint64]:
    """Hash an enum column by its names, so that one name's hash does not depend on the others."""
    hashes = np.append(enum_names(column).hash().to_numpy(), np.uint64(0))
    return np.asarray(hashes[enum_codes(column)])


def enum_codes(column: pl.Series) -> NDArray[np.int32]:
    """Give an enum column's codes as an array of its own. A null becomes -1."""
    return _filled(column, pl.Int32, -1)


def _filled(column: pl.Series, dtype: type[pl.DataType], null: int) -> NDArray[Any]:
    if not column.count():
        return np.full(len(column), null, np.int32 if dtype is pl.Int32 else np.int64)
    # Nothing can overflow here, and checking for it would take thirty times as long.
    numbers = column.to_physical().cast(dtype, wrap_numerical=True)
    if numbers.has_nulls():  # `fill_null` has three times the fixed cost
        numbers = numbers.zip_with(numbers.is_not_null(), pl.Series([null], dtype=dtype))
    return numbers.to_numpy(writable=True)


def enum_names(column: pl.Series) -> pl.Series:
    """Give the names that an enum column can hold, in the order of their codes."""
    return cast(pl.Enum, column.dtype).categories
