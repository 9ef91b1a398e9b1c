"""Calendar arithmetic on days counted from 1970-01-01."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.flows.codes import month_numbers
from ledgertrace.models.arrays import Floats, Ints


def workday(days: ArrayLike, ahead: ArrayLike = 0) -> Ints:
    """Move weekend days to Monday, and then `ahead` working days on."""
    dates = np.asarray(days).astype(np.int64).astype("M8[D]")
    return np.busday_offset(dates, np.asarray(ahead), roll="forward").astype(np.int64)


def month_start(months: ArrayLike) -> Ints:
    """Give the first day of each month."""
    return np.asarray(months).astype("M8[M]").astype("M8[D]").astype(np.int64)


def period_totals(ends: Ints, days: Ints, amounts: Floats) -> Floats:
    """Add up some amounts by the period that their days fall in. Those after the last end are left out."""
    return np.bincount(np.searchsorted(ends, days), amounts, len(ends) + 1)[: len(ends)].astype(np.float64)


@dataclass(frozen=True)
class Span:
    """The days that a book covers, with both ends included. `closing_month` is 12 for a calendar year."""

    first: int
    last: int
    closing_month: int

    @property
    def length(self) -> int:
        """The number of days."""
        return self.last - self.first + 1

    @property
    def workdays(self) -> Ints:
        """Every Monday to Friday."""
        days = np.arange(self.first, self.last + 1)
        return days[np.is_busday(days.astype("M8[D]"))]

    @property
    def month_ends(self) -> Ints:
        """The last day of every month that ends in the span."""
        return month_start(np.arange(*month_numbers([self.first, self.last + 1])) + 1) - 1

    @property
    def quarter_ends(self) -> Ints:
        """The last day of every fiscal quarter that ends in the span."""
        ends = self.month_ends
        return np.compress((month_numbers(ends) + 1 - self.closing_month) % 3 == 0, ends)

    def monthly(self, day_of_month: int) -> Ints:
        """The first working day from a given day of each month."""
        return workday(month_start(month_numbers(self.month_ends)) + day_of_month - 1)
