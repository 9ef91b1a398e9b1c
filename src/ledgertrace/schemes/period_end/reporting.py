"""The dates on which a client may report, and the chance of hitting them."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from ledgertrace.evidence.significance import after_search, at_least
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError

Days = NDArray[np.int64]

# One dressed date is an anecdote; a scheme repeats.
FEWEST_DATES = 2
# A book whose last entry is this close to a month's end runs to that end.
_IDLE_DAYS = 5


@dataclass(frozen=True)
class Calendar:
    """One way to report: its dates, as days from the start of the book."""

    name: str
    days: Days


@dataclass(frozen=True)
class ReportingDates:
    """A book's month ends, and the calendars that can be made of them."""

    first: date
    length: int
    month_ends: Days
    calendars: tuple[Calendar, ...]

    @classmethod
    def of(cls, ledger: Ledger) -> "ReportingDates":
        """Without a stated year end, try each set of quarters, and take the book to end with its year."""
        first, last = ledger.period
        months = np.arange(np.datetime64(first, "M"), np.datetime64(last, "M") + 1)
        ends = ((months + 1).astype("datetime64[D]") - 1 - np.datetime64(first)).astype(np.int64)
        reached = ends <= (last - first).days + _IDLE_DAYS
        ends, month = ends[reached], months[reached].astype(np.int64) % 12 + 1
        if len(ends) <= FEWEST_DATES:
            raise CannotTestError(f"it needs a book that spans more than {FEWEST_DATES} month ends")
        stated = ledger.engagement.fiscal_year_end
        year_end = int(stated[:2]) if stated else int(month[-1])
        calendars = [Calendar("month end", ends)]
        calendars += [
            Calendar("quarter end", ends[(month - year_end) % 3 == shift])
            for shift in range(1 if stated else 3)
        ]
        calendars += [
            Calendar(name, ends[(month - year_end) % step == 0])
            for name, step in (("half-year end", 6), ("year end", 12))
        ]
        usable = tuple(calendar for calendar in calendars if len(calendar.days) >= FEWEST_DATES)
        return cls(first, max((last - first).days, int(ends[-1])) + 1, ends, usable)

    def date(self, day: int) -> date:
        """Turn a day of the book back into a date."""
        return self.first + timedelta(days=int(day))

    def best_calendar(self, marked: NDArray[np.bool_], chance: float) -> tuple[Calendar, float]:
        """Find the calendar that the marked days fit best, with a p-value that pays for the choice."""
        p_values = [at_least(marked[c.days].sum(), len(c.days), chance) for c in self.calendars]
        best = int(np.argmin(p_values))
        return self.calendars[best], after_search(p_values[best], len(self.calendars))
