"""Lapping between the ledger and the bank: takings are banked late, or cheques are posted late."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.flows.codes import day_numbers
from ledgertrace.models.arrays import Ints
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted

_DELAY = (5, 21)  # days, at the start of the scheme and at its end


def hold_deposits(host: Host, payments: pl.DataFrame, weeks: int | None) -> Planted:
    """Bank the last weeks' deposits later and later, while the customers are credited on time."""
    lines, weeks, start = _last_weeks(host, weeks)
    is_held = (pl.col("amount") > 0) & (pl.col("date").to_physical() >= start)
    held = lines.filter(is_held).drop_nulls("date")
    days = _delayed(host, day_numbers(held["date"]), start)
    moved = held.with_columns(date=pl.Series(days, dtype=pl.Int32).cast(pl.Date)).filter(
        days <= host.span.last
    )
    host.statements = pl.concat([lines.filter(~is_held.fill_null(False)), moved]).with_columns(
        balance=pl.lit(None, pl.Int64)
    )
    victims = payments.filter(pl.col("date").to_physical() >= start)["customer"]
    missing = held["amount"].filter(days > host.span.last).sum()
    return planted("lapping", "held", victims, weeks, float(missing) / UNIT, days)


def post_late(host: Host, payments: pl.DataFrame, weeks: int | None) -> Planted:
    """Bank a few cheques each week in place of stolen cash, and credit their payers later and later."""
    _, weeks, start = _last_weeks(host, weeks)
    key = "entry_id" if host.kind is Kind.JOURNAL else "row"
    chosen = payments.filter(pl.col("date").to_physical() >= start).sort("date", "customer", "amount")
    chosen = chosen.filter(pl.col("customer").n_unique().over(key) == 1)
    chosen = chosen.group_by(pl.col("date").dt.truncate("1w").alias("week"), maintain_order=True).head(3)
    if chosen.is_empty():
        raise CannotPlantError("no receipt is posted by itself")
    chosen = chosen.unique(key, keep="first", maintain_order=True)
    days = _delayed(host, day_numbers(chosen["date"]), start)
    later = pl.col(key).replace_strict(chosen[key], days.astype(np.int32), default=None).cast(pl.Date)
    records = host.records.with_row_index("row").with_columns(later=later)
    kept = records.filter(pl.col("later").to_physical().fill_null(0) <= host.span.last)
    host.records = kept.with_columns(date=pl.coalesce("later", "date")).drop("row", "later")
    missing = -chosen["amount"].filter(days > host.span.last).sum()
    return planted("lapping", "substituted", chosen["customer"], weeks, float(missing) / UNIT, days)


def _last_weeks(host: Host, weeks: int | None) -> tuple[pl.DataFrame, int, int]:
    assert host.statements is not None
    weeks = min(weeks or int(host.rng.integers(16, 33)), host.span.length * 2 // 3 // 7)
    return host.statements, weeks, host.span.last - 7 * weeks


def _delayed(host: Host, days: Ints, start: int) -> Ints:
    return workday(days + np.interp(days, (start, host.span.last), _DELAY).astype(np.int64))
