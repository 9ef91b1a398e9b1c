"""Names as small integers that do not depend on the order in which rows were read."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


def name_codes(column: pl.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Number the names of a categorical column alphabetically. A null becomes -1."""
    names = column.drop_nulls().unique().sort()
    physical = names.to_physical().to_numpy()
    null_code = int(physical.max(initial=0)) + 1
    rank = np.full(null_code + 1, -1, dtype=np.int32)
    rank[physical] = np.arange(len(names))
    return rank[column.to_physical().fill_null(null_code).to_numpy()], names.to_list()


def day_numbers(column: pl.Series) -> NDArray[np.int32]:
    """Give dates as days since 1970-01-01, which was a Thursday."""
    return column.to_physical().to_numpy()


def to_date(day: int | np.integer[Any]) -> date:
    """Turn a day number back into a date."""
    return date(1970, 1, 1) + timedelta(int(day))
