"""The items that were not tied, and whether the edge of the period explains each."""

from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl

from ledgertrace.matching.reconciliation.missing_months import MissingMonths
from ledgertrace.matching.reconciliation.pool import last_number

_IN_TRANSIT = 4  # days that a deposit or transfer may take over a long weekend
_OUTSTANDING = 31  # days that a payee may hold a cheque before anyone would ask
_STALE = 186  # days after which no bank would pay a cheque
_FIRST_CHEQUES = 50  # from which the ledger's first cheque number is judged

_IS_OWN_CHEQUE = pl.col("is_cheque") & ~pl.col("inward")
_ALLOWED = pl.when(_IS_OWN_CHEQUE).then(_OUTSTANDING).otherwise(_IN_TRANSIT)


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

    at_bank, earliest = pl.col("at_bank"), pl.col("earliest").fill_null(0)
    predates_ledger = _predates_the_ledger(booked[0], _first_cheque(tied))
    is_brought_in = pl.when(at_bank).then(predates_ledger).otherwise(_since(shown[0]) < -earliest)
    # The first deposit may hold the first day's takings along with those from before the ledger starts.
    has_older_deposit = (at_bank & is_brought_in & pl.col("inward")).any()
    is_brought_in |= ~at_bank & pl.col("inward") & has_older_deposit & (_since(booked[0]) < _IN_TRANSIT)

    # The bank may show an item from `lead` days before the ledger to `wait` days after it.
    lead, wait = -earliest.clip(upper_bound=0), pl.max_horizontal("slowest", _ALLOWED)
    is_carried_out = pl.when(at_bank).then(-_since(booked[1]) < lead).otherwise(-_since(shown[1]) < wait)
    missed_by = [
        pl.when(~at_bank, -_since(months.first) <= wait, _since(months.last) <= lead).then(months.last)
        for months in missing
    ]
    return free.with_columns(
        age=-_since(period[1]),
        missed_by=pl.coalesce(*missed_by, pl.lit(None, pl.Date)),
        timing=is_brought_in | is_carried_out,
        is_brought_in=is_brought_in & ~pl.col("is_fee"),
    )


def _since(day: date) -> pl.Expr:
    return (pl.col("date") - day).dt.total_days()


def _predates_the_ledger(start: date, first_cheque: int | None) -> pl.Expr:
    """Tell whether a bank line was booked before the ledger starts: by its cheque number, or else its lag."""
    by_number = (last_number("cheque") < pl.lit(first_cheque, pl.Int64)) & (_since(start) < _STALE)
    slowest = pl.col("slowest")
    by_lag = _since(start) < (slowest + _IN_TRANSIT * slowest.sign()).fill_null(_ALLOWED)
    return pl.coalesce(pl.when(_IS_OWN_CHEQUE).then(by_number), by_lag)


def _first_cheque(tied: pl.DataFrame) -> int | None:
    """Give the lowest number among the first cheques that both sides show."""
    written = tied.filter("at_bank", _IS_OWN_CHEQUE).head(10 * _FIRST_CHEQUES)
    numbers = written.select(last_number("cheque")).to_series().drop_nulls().head(_FIRST_CHEQUES)
    if numbers.is_empty():
        return None
    # The odd number is a returned cheque's, or from another chequebook.
    return min(numbers.filter((numbers - numbers.median()).abs() <= 10 * _FIRST_CHEQUES), default=None)


def covered(dates: pl.Series) -> tuple[date, date]:
    """Give the dates that some records cover: whole months, unless they stop unusually short."""
    days = (dates.set_sorted() if dates.is_sorted() else dates).unique().sort()
    first, last = days[0], days[-1]
    gap = timedelta(max(days.to_physical().diff().drop_nulls().to_numpy().max(initial=0).item(), _IN_TRANSIT))
    start, end = days.dt.month_start()[0], days.dt.month_end()[-1]
    return start if first - start <= gap else first, end if end - last <= gap else last
