"""Reading and rewriting single series in a table of series."""

from typing import Literal

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.series import LARGEST_PERCENTAGE
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.plants.host import CannotPlantError, Host

_FEWEST_PERIODS = 6


def free_columns(
    host: Host, count: int, holding: Literal["balances", "returns", "money", None] = None
) -> list[str]:
    """Pick series that no scheme uses yet, from those that vary most for their size.

    `holding` narrows them to returns, to money, or to balances, which are money that is never negative.
    """
    value = pl.col("value").sort()
    is_money = value.abs().median() > LARGEST_PERCENTAGE
    fits = {
        "balances": is_money & (value.min() >= 0),
        "returns": ~is_money,
        "money": is_money,
        None: pl.lit(True),
    }
    table = (
        host.records.drop_nulls(["party", "date", "value"])
        .group_by(pl.col("party").cast(pl.String))
        .agg(
            pl.len(),
            lively=value.std() / value.abs().mean(),
            gaps=(value == 0).any() & (value >= 0).all(),
            fits=fits[holding],
        )
        .filter(pl.col("len") >= _FEWEST_PERIODS, pl.col("lively") > 0, pl.col("lively").is_finite())
        .sort("gaps", -pl.col("lively"), "party")
    )
    if table.height and not table["fits"].any():
        raise CannotPlantError(f"the series do not hold {holding}")
    free = [name for name in table.filter("fits")["party"] if name not in host.involved]
    if not free and table["fits"].any():
        raise CannotPlantError("every series that could hold it already holds a scheme")
    if len(free) < count:
        raise CannotPlantError("the table has too few series, or they are too short")
    chosen: list[str] = host.rng.choice(free[: max(count, len(free) // 2)], count, replace=False).tolist()
    host.involved.update(chosen)
    return chosen


def _positions(host: Host, name: str) -> pl.Series:
    rows = host.records.with_row_index().filter(pl.col("party") == name).drop_nulls(["date", "value"])
    return rows.sort("date", "value")["index"]


def read_column(host: Host, name: str) -> tuple[Ints, Floats]:
    """Give the days and values of one series, in order of time."""
    rows = host.records[_positions(host, name)]
    return integers(rows["date"]), rows["value"].to_numpy().copy()


def write_column(host: Host, name: str, values: Floats) -> None:
    """Replace the values of one series, given in order of time."""
    places = 4 if np.abs(values).max() < 10 else 2  # a return, or money
    column = host.records["value"].clone().scatter(_positions(host, name), values.round(places))
    host.records = host.records.with_columns(column)
