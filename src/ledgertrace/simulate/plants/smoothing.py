"""Returns or earnings are reported as steadier than they were."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.money import UNIT
from ledgertrace.simulate.days import Floats
from ledgertrace.simulate.plants.columns import free_columns, read_column, write_column
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import Planter

_FEWEST_MONTHS = 12
_PROFIT = "(profit)"
_LARGEST_RETURN = 1.0  # a series that mostly stays below this is a return, not money


def plant_smoothing(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Report `invented` figures, or hold gains in a `reserve` and release them to hide losses."""
    if host.kind is Kind.JOURNAL:
        return _smooth_journal(host, repeats, scale)
    (name,) = free_columns(host, 1)
    days, values = read_column(host, name)
    stretch = slice(-min(repeats or len(days), len(days)), None)
    if np.median(np.abs(values)) >= _LARGEST_RETURN:
        values[stretch] = _steady_growth(host, values[stretch], scale)
    elif variant == "invented":
        values[stretch] = _invented_returns(host, len(days[stretch]), scale)
    else:
        values[stretch] = _reserved_returns(host, values[stretch], scale)
    write_column(host, name, values)
    return planted("smoothing", variant, [name], len(days[stretch]), None, days[stretch])


def _invented_returns(host: Host, count: int, scale: float | None) -> Floats:
    """Make up a return like that of shares, with a few small losses for show."""
    mean = host.rng.uniform(0.007, 0.013)
    returns = host.rng.normal(mean, mean / host.boldness(scale, 1.4, 2.5), count)
    return np.where(returns < 0, returns / 3, returns)


def _reserved_returns(host: Host, actual: Floats, scale: float | None) -> Floats:
    """Report a target, with a faint echo of the true result and of what the reserve holds."""
    target = max(float(actual.mean()), host.rng.uniform(0.007, 0.011))
    echo = (actual - actual.mean()) / (actual.std() or 1) * target / host.boldness(scale, 1.6, 2.8)
    reported = target + echo
    hidden = (reported < 0) & (host.rng.random(len(actual)) < 0.6)
    return np.where(hidden, host.rng.uniform(0, target / 4, len(actual)), reported)


def _steady_growth(host: Host, actual: Floats, scale: float | None) -> Floats:
    """Beat the last period by a little, nearly every time, for about the same total."""
    growth = host.rng.uniform(0.005, 0.015)
    path = np.cumprod(1 + host.rng.normal(growth, growth / host.boldness(scale, 1.5, 2.5), len(actual)))
    return np.asarray(path / path.mean() * max(actual.mean(), np.abs(actual).mean() / 2))


def _smooth_journal(host: Host, repeats: int | None, scale: float | None) -> Planted:
    """Top up or release a reserve at each month's end, so that profit rises steadily."""
    if _PROFIT in host.involved:
        raise CannotPlantError("a journal has only one profit to smooth")
    host.involved.add(_PROFIT)
    ends = host.span.month_ends
    classes = [AccountClass.REVENUE.value, AccountClass.EXPENSE.value, AccountClass.PAYROLL.value]
    lines = host.book().records.filter(pl.col("account_class").is_in(classes)).drop_nulls(["date", "amount"])
    if len(ends) < _FEWEST_MONTHS or lines.is_empty():
        raise CannotPlantError("the journal holds less than a year of earnings")
    daily = lines.group_by("date").agg(pl.col("amount").sum()).sort("date")
    month = np.searchsorted(ends, daily["date"].to_physical().to_numpy())
    profit = -np.bincount(month, daily["amount"].to_numpy() / UNIT, len(ends) + 1)[: len(ends)].astype(float)
    stretch = slice(-min(repeats or len(ends), len(ends)), None)
    held = profit[stretch] - _steady_growth(host, profit[stretch], scale)
    reserve = host.open_account("reserve")
    host.daybook.post(ends[stretch], host.usual("cost"), reserve.code, held, "Adjustment")
    return planted("smoothing", "reserve", [reserve.name], len(held), np.abs(held).max(), ends[stretch])


PLANTER = Planter(
    plant_smoothing, {Kind.SERIES: ("invented", "reserve"), Kind.JOURNAL: ("reserve",)}, ladders={}
)
