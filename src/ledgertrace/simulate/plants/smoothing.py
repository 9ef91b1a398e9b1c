"""Returns or earnings are reported as steadier than they were."""

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, AccountClass, Kind
from ledgertrace.books.money import UNIT
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.series import LARGEST_FRACTION, LARGEST_PERCENTAGE
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.smoothing.names import is_table_of_results, measures
from ledgertrace.simulate.days import period_totals
from ledgertrace.simulate.plants.columns import free_columns, read_column, write_column
from ledgertrace.simulate.plants.host import CannotPlantError, Host, NoPlaceToHideError, Planted, planted
from ledgertrace.simulate.plants.planter import Ladder, Planter

_FEWEST_MONTHS = 12
_PROFIT = "(profit)"  # among `Host.involved` once a scheme has set the profit


def plant_smoothing(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Report `invented` figures, hide `small-losses`, or hold gains in a `reserve` to release later."""
    if host.kind is Kind.JOURNAL:
        return _smooth_journal(host, repeats, scale)
    name = (
        _profit_column(host, variant)
        or free_columns(host, 1, "returns" if variant == "small-losses" else None)[0]
    )
    days, values = read_column(host, name)
    stretch = slice(-min(repeats or len(days), len(days)), None)
    typical = np.median(np.abs(values))
    # Returns may be written in percent with no sign.
    unit = 100 if typical > LARGEST_FRACTION else 1
    if typical > LARGEST_PERCENTAGE:
        values[stretch] = _steady_growth(host, values[stretch], scale)
    elif variant == "invented":
        values[stretch] = unit * _invented_returns(host, len(days[stretch]), scale)
    elif variant == "small-losses":
        values[stretch] = _without_small_losses(host, values[stretch], scale)
    else:
        values[stretch] = unit * _reserved_returns(host, values[stretch] / unit, scale)
    write_column(host, name, values)
    return planted("smoothing", variant, [name], len(days[stretch]), None, days[stretch])


def _profit_column(host: Host, variant: str) -> str | None:
    """Pick the series that a table of results calls its profit. Any other table has none."""
    held = measures(host.parties)
    if not is_table_of_results(held):
        return None
    if variant != "reserve":
        raise NoPlaceToHideError("it reports its results, and no returns")
    profits = [name for name, measure in zip(host.parties, held, strict=True) if measure == "profit"]
    if not (free := [name for name in profits if name not in host.involved]):
        raise CannotPlantError("every series that could hold it already holds a scheme")
    host.involved.add(free[0])
    return free[0]


def _without_small_losses(host: Host, actual: Floats, scale: float | None) -> Floats:
    """Report nearly every loss that is small enough to be valued away as a small gain."""
    swing = actual.std() * host.boldness(scale, 0.7, 1.1)
    hidden = (actual < 0) & (actual > -swing) & (host.rng.random(len(actual)) < 0.92)
    return np.where(hidden, host.rng.uniform(0.03, 0.5, len(actual)) * swing, actual)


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


def profit_of(host: Host, ends: Ints) -> Floats:
    """Give the profit of the periods that end on some days, with all that has been planted so far."""
    if _PROFIT in host.involved:
        raise CannotPlantError("a journal has only one profit to smooth")
    host.involved.add(_PROFIT)
    records = host.book().records if host.daybook else host.records
    is_closing = (pl.col("account_class") == AccountClass.EQUITY.value).any().over("entry_id")
    lines = records.filter(pl.col("account_class").is_in(INCOME_CLASSES), ~is_closing).drop_nulls(
        ["date", "amount"]
    )
    if lines.is_empty():
        raise CannotPlantError("the journal shows no revenue or costs")
    daily = lines.group_by("date").agg(pl.col("amount").sum()).sort("date")
    return -period_totals(ends, day_numbers(daily["date"]), daily["amount"].to_numpy() / UNIT)


def _smooth_journal(host: Host, repeats: int | None, scale: float | None) -> Planted:
    """Top up or release a reserve at each month's end, so that profit rises steadily."""
    ends = host.span.month_ends
    if len(ends) < _FEWEST_MONTHS:
        raise CannotPlantError("the journal holds less than a year of earnings")
    stretch = slice(-min(repeats or len(ends), len(ends)), None)
    profit = profit_of(host, ends)[stretch]
    # A reserve can move profit between months, but cannot make a losing firm look profitable for long.
    steady = _steady_growth(host, profit, scale)
    held = profit - (steady - steady.mean() + profit.mean())
    reserve = host.open_account("reserve")
    host.daybook.post(ends[stretch], host.usual("cost"), reserve.code, held, "Adjustment")
    return planted("smoothing", "reserve", [reserve.name], len(held), -held[held < 0].sum(), ends[stretch])


PLANTER = Planter(
    plant_smoothing,
    {Kind.SERIES: ("invented", "reserve", "small-losses"), Kind.JOURNAL: ("reserve",)},
    ladders={
        "few-losses": Ladder("invented", (48, 180), "periods"),
        "no-small-losses": Ladder("small-losses", (96, 240), "periods"),
        "steady-profit": Ladder("reserve", (12, 48), "periods", "released"),
    },
)
