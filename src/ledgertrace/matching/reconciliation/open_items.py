"""The items that were not tied, and whether the edge of the period explains each."""

from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl

from ledgertrace.matching.reconciliation.missing_months import MissingMonths
from ledgertrace.matching.reconciliation.pool import last_number

_IN_TRANSIT = 4  # days that a deposit or transfer may take over a long weekend
_OUTSTANDING = 31  # days that a payee may hold a cheque before anyone would ask
_STALE = 186
_FIRST_CHEQUES = 50


def lags(lines: pl.DataFrame) -> pl.DataFrame:
    """Give each tied line's side, cheque and direction with its `days`: the bank's date less the ledger's."""
    day = pl.col("date").to_physical()
    days = pl.when("at_bank").then(day - pl.col("booked")).otherwise(pl.col("shown") - day)
    lagged = lines.select("at_bank", "cheque", "opening", inward=pl.col("amount") > 0, days=days)
    return lagged.filter(~pl.col("opening"), pl.col("days").is_not_null())


def open_items(
    lines: pl.DataFrame,
    period: tuple[date, date],
    booked: tuple[date, date],
    shown: tuple[date, date],
    missing: Sequence[MissingMonths],
) -> pl.DataFrame:
    """Give the period's untied lines, each with its `age` at the period's end and its `timing`.

    An item is timing if its partner would fall before or after the dates that the other side covers (`booked`
    in the ledger, `shown` by the bank), at a lag that this account's like items have had. If a ledger line's
    partner would fall in some `missing` months, `missed_by` is their last day.
    """
    kind = {"inward": pl.col("amount") > 0, "is_cheque": pl.col("cheque").is_not_null()}
    tied = lags(lines).with_columns(is_cheque=kind["is_cheque"])
    usual = tied.group_by("at_bank", *kind).agg(
        slowest=pl.col("days").quantile(0.995, "higher"), earliest=pl.col("days").quantile(0.005, "lower")
    )
    free = lines.with_row_index("position").filter(
        pl.col("link").is_null(), ~pl.col("opening"), pl.col("date").is_between(*period)
    )
    free = free.with_columns(**kind).join(usual, ["at_bank", *kind], "left", maintain_order="left")

    def since(day: date) -> pl.Expr:
        return (pl.col("date") - day).dt.total_days()

    own_cheque = pl.col("is_cheque") & ~pl.col("inward")
    allowed = pl.when(own_cheque).then(_OUTSTANDING).otherwise(_IN_TRANSIT)
    slowest, earliest = pl.col("slowest"), pl.col("earliest").fill_null(0)
    # A cheque's number says whether it was written before the ledger starts.
    number = last_number("cheque")
    written = tied.filter("at_bank", "is_cheque", ~pl.col("inward")).head(10 * _FIRST_CHEQUES)
    # The odd number is a returned cheque's, or from another chequebook.
    early = written.select(number).to_series().drop_nulls().head(_FIRST_CHEQUES)
    first = early.filter((early - early.median()).abs() <= 10 * _FIRST_CHEQUES).min() if len(early) else None
    is_older = (number < pl.lit(first, pl.Int64)) & (since(booked[0]) < _STALE)
    from_before = pl.coalesce(
        pl.when(own_cheque).then(is_older),
        since(booked[0]) < (slowest + _IN_TRANSIT * slowest.sign()).fill_null(allowed),
    )
    at_bank = pl.col("at_bank")
    is_brought_in = pl.when(at_bank).then(from_before).otherwise(since(shown[0]) < -earliest)
    # The first deposit may hold the first day's takings along with those from before the ledger starts.
    is_first_deposit = (at_bank & is_brought_in & pl.col("inward")).any() & (since(booked[0]) < _IN_TRANSIT)
    is_brought_in |= ~at_bank & pl.col("inward") & is_first_deposit
    wait = pl.max_horizontal(slowest, allowed)
    is_awaited = -since(shown[1]) < wait
    missed_by = [
        pl.when(
            ~at_bank, -since(months.first) <= wait, since(months.last) <= -earliest.clip(upper_bound=0)
        ).then(months.last)
        for months in missing
    ]
    is_carried_out = (
        pl.when(at_bank).then(since(booked[1]) > earliest.clip(upper_bound=0)).otherwise(is_awaited)
    )
    return free.with_columns(
        age=-since(period[1]),
        missed_by=pl.coalesce(*missed_by, pl.lit(None, pl.Date)),
        timing=is_brought_in | is_carried_out,
        is_brought_in=is_brought_in & ~pl.col("is_fee"),
    )


def covered(dates: pl.Series) -> tuple[date, date]:
    """Give the dates that some records cover: whole months, unless they stop unusually short."""
    days = (dates.set_sorted() if dates.is_sorted() else dates).unique().sort()
    first, last = days[0], days[-1]
    gap = timedelta(max(days.to_physical().diff().drop_nulls().to_numpy().max(initial=0).item(), _IN_TRANSIT))
    start, end = days.dt.month_start()[0], days.dt.month_end()[-1]
    return start if first - start <= gap else first, end if end - last <= gap else last
