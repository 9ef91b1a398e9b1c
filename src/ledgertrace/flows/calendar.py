"""The reporting calendar: when the client's year ends, and the dates on which it may report."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ledgertrace.flows.balances import CLOSING
from ledgertrace.flows.codes import day_numbers, to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Ints

# A book whose last entry is this close to a reporting date runs to that date.
IDLE_DAYS = 5
_STRAY_SHARE = 0.005  # of the dates at either end, which may be opening items or typing errors
_STRAY_DAYS = 45
# Each calendar's months, and its weight in a search. Most firms that report at all do so by the quarter.
_CALENDARS = {
    "quarter end": (3, 0.55),
    "month end": (1, 0.2),
    "half-year end": (6, 0.1),
    "year end": (12, 0.15),
}
# A calendar of weeks shows in so many closes. This share keep step, all within so many days of a month end.
_FEWEST_CLOSES, _REGULAR, _MOST_DRIFT = 10, 0.9, 12
# The weight kept for every other year end, where the engagement states none.
_DOUBT = 0.2


@dataclass(frozen=True)
class Calendar:
    """One way to report. `days` count from 1970, and `weight` is its share of a search of all calendars."""

    name: str
    months: int
    days: Ints
    weight: float

    @cached_property
    def dates(self) -> tuple[date, ...]:
        """The reporting dates."""
        return tuple(to_date(day) for day in self.days)

    def period_of(self, days: ArrayLike) -> Ints:
        """Give the position of the reporting date that closes each day's period."""
        return np.searchsorted(self.days, np.asarray(days))

    def days_left(self, days: ArrayLike) -> Ints:
        """Count the days to the next reporting date: 0 on the date itself, and very many after the last."""
        return np.asarray(np.append(self.days, 2**30)[self.period_of(days)] - np.asarray(days))


def without_strays(days: NDArray[np.int32]) -> tuple[int, int]:
    """Give the first and last of some sorted days, leaving out the few that lie far outside the rest."""
    stray = int(len(days) * _STRAY_SHARE)
    first = np.searchsorted(days, days[stray] - _STRAY_DAYS)
    last = np.searchsorted(days, days[-1 - stray] + _STRAY_DAYS, side="right") - 1
    return int(days[first]), int(days[last])


@view
def active_days(ledger: Ledger) -> tuple[int, int]:
    """Give the first and last day of the books' activity, without stray dates far outside it."""
    if ledger.movements.height:
        return without_strays(day_numbers(ledger.movements["date"]))
    dated = [day_numbers(book.records["date"].drop_nulls()) for book in ledger.books.values()]
    days = np.concatenate(dated)
    return (int(days.min()), int(days.max())) if len(days) else (0, 0)


@view
def fiscal_year_end(ledger: Ledger) -> tuple[int, int]:
    """Give the month and day on which the year ends. The last day of any month is given as 31.

    It is the engagement's, or else the month in which the journal closes its income to equity, or else the
    month before the books begin.
    """
    if stated := ledger.engagement.fiscal_year_end:
        month, day = map(int, stated.split("-"))
        return month, 31 if (date(2001, month, 1) + timedelta(day)).month != month else day
    if ledger.cancelled.height:
        # A close may be dated on the first day of the new year. A firm that closes every month shows nothing.
        closes = ledger.cancelled.filter(reason=CLOSING).select((pl.col("date") - timedelta(1)).dt.month())
        if closes.n_unique() == 1:
            return int(closes["date"][0]), 31
    # Books may open with a balance dated on the last day of the year before; a series, with its first close.
    start = to_date(active_days(ledger)[0] + (IDLE_DAYS if ledger.movements.height else 0))
    return start.month - 1 or 12, 31


@view
def calendars(ledger: Ledger) -> list[Calendar]:
    """List the calendars that the client may report by, likeliest first. Their weights sum to at most 1."""
    (first, last), (year_end, day) = active_days(ledger), fiscal_year_end(ledger)
    span = np.array([first, last + IDLE_DAYS]).astype("M8[D]").astype("M8[M]")
    months = np.arange(span[0], span[1] + 1)
    starts, next_starts = (edge.astype("M8[D]").astype(np.int64) for edge in (months, months + 1))
    ends = np.minimum(starts + day, next_starts) - 1
    ends = _by_weeks(ledger, ends)
    inside = (ends >= first + (IDLE_DAYS if ledger.movements.height else 0)) & (ends <= last + IDLE_DAYS)
    since_year_end = months.astype(np.int64) + 1 - year_end
    doubt = 0.0 if ledger.engagement.fiscal_year_end else _DOUBT
    found = []
    for name, (length, weight) in _CALENDARS.items():
        for shift in range(length if doubt else 1):
            share = doubt / length + (1 - doubt) * (shift == 0)
            if len(days := ends[inside & (since_year_end % length == shift)]):
                found.append(Calendar(name, length, days, weight * share))
    return sorted(found, key=lambda calendar: -calendar.weight)


def _by_weeks(ledger: Ledger, ends: Ints) -> Ints:
    """Move some month ends to the client's own, if its periods are whole weeks, as in a 4-4-5 calendar.

    Depreciation and prepayments show that: they are written off on one weekday, four or five weeks apart.
    """
    moved = ledger.movements
    if not moved.height or len(ends) < _FEWEST_CLOSES:
        return ends
    is_written_off = moved["account_class"].is_in(["other-asset", "accrual"]) & (
        moved["contra_class"] == "expense"
    )
    lines = moved["account", "date", "amount"].filter(is_written_off).filter(pl.col("amount") < 0)
    closes = lines.group_by("account").agg(pl.col("date").unique().sort()).sort("account")["date"]
    for dates in closes.filter(closes.list.len().is_between(_FEWEST_CLOSES, len(ends) + 1)):
        days = day_numbers(dates).astype(np.int64)
        nearest = np.abs(days[:, None] - ends).argmin(axis=1)
        is_by_weeks = np.isin(np.diff(days), (28, 35, 42)).mean() > _REGULAR and (np.diff(nearest) > 0).all()
        # A bookkeeper who posts on each month's last Friday is never late.
        late = days - ends[nearest]
        if is_by_weeks and (np.abs(late) <= _MOST_DRIFT).all() and (late > 0).any():
            ends = ends.copy()
            ends[nearest] = days
            break
    return ends


def count_month_ends(ledger: Ledger) -> int:
    """Count the month ends that the books span."""
    return max((len(calendar.days) for calendar in calendars(ledger)), default=0)


def next_period_end(ledger: Ledger, day: date) -> date | None:
    """Give the reporting date that closes a day's period in the likeliest calendar, if the books reach it."""
    ends = calendars(ledger)[0].dates if calendars(ledger) else ()
    return next((end for end in ends if end >= day), None)
