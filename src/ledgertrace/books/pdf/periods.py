"""The order of day and month, and the year of dates that are printed without one."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta

from ledgertrace.books.pdf.cells import PrintedDate
from ledgertrace.books.pdf.items import PrintedItem, PrintedRow, Remark
from ledgertrace.books.structured.fields import DamageError, DateOrderError
from ledgertrace.books.tables.dates import DAY_FIRST, MONTH_FIRST, month_number

# A statement is drawn up within this long of its rows.
NEAR = timedelta(45)
_ABOUT_PERIOD = re.compile(
    r"(?i)statement|period|closing|ending|balance|through|relev|solde|auszug|saldo|afschrift"
)
_MONTH_AND_YEAR = re.compile(r"\b([^\W\d]{3,10})\.? (20\d\d)\b")


def on_calendar(printed: PrintedDate, order: str, year: int | None = None) -> date | None:
    """Give the day that a printed date means, if there is one. A leap year stands in for a missing year."""
    day, month = printed[1::-1] if printed.is_ambiguous and order == MONTH_FIRST else printed[:2]
    try:
        return date(printed.year or year or 2000, month, day)
    except ValueError:
        return None


def nearest(printed: PrintedDate, order: str, to: date) -> date | None:
    """Give the day that a printed date means in the year that brings it closest to another day."""
    days = (on_calendar(printed, order, to.year + step) for step in (0, -1, 1))
    return min(filter(None, days), key=lambda day: abs(day - to), default=None)


def date_order(items: Sequence[PrintedItem], chosen: str | None) -> str:
    """Settle whether days or months come first, from the rows, or else from the other dates on the pages."""
    rows = {item.date for item in items if isinstance(item, PrintedRow) and item.date and not item.loose}
    if chosen and chosen in (DAY_FIRST, MONTH_FIRST):
        return chosen
    others = {
        cell.date
        for item in items
        if isinstance(item, Remark)
        for cell in item.cells
        if cell.date and cell.date.year
    }
    orders = [DAY_FIRST, MONTH_FIRST]
    for dates in (rows, others):
        invalid = {order: sum(not on_calendar(day, order) for day in dates) for order in orders}
        orders = [order for order in orders if invalid[order] == min(invalid.values())]
    if len(orders) == 1 or not any(day.is_ambiguous and day.day != day.month for day in rows):
        return orders[0]
    certain = [
        day for printed in others if not printed.is_ambiguous and (day := on_calendar(printed, DAY_FIRST))
    ]
    fitting = [
        order
        for order in orders
        if all(
            any(abs((nearest(row, order, day) or date.min) - day) <= NEAR for day in certain) for row in rows
        )
    ]
    if len(fitting) != 1:
        raise DateOrderError(orders)
    return fitting[0]


def row_dates(rows: Sequence[PrintedRow], remarks: Sequence[Remark], order: str) -> list[date]:
    """Date each row. One with no date takes that of the row before, as a day's date is often printed once."""
    printed = [row.date for row in rows if row.date]
    stated, periods = _stated_dates(remarks, order)
    stated.update({day: 1000 for one in printed if one.year and (day := on_calendar(one, order))})
    for row in rows:
        if row.date and not on_calendar(row.date, order):
            raise DamageError(
                None, f"page {row.line.page}, line {row.line.number} has a date that is not {order}"
            )
    if all(one.year for one in printed):
        stated = Counter({day: 1 for day in [on_calendar(printed[0], order)] if day})
    years = sorted({day.year + step for day in stated for step in (0, -1)})
    options = [days for year in years if (days := _in_sequence(printed, order, year, periods))]
    support = [
        sum(votes for day, votes in stated.items() if min(days) - NEAR <= day <= max(days) + NEAR)
        for days in options
    ]
    # Notices cite other years, so the winner needs a clear lead.
    best = {tuple(days) for days, votes in zip(options, support, strict=True) if 2 * votes > max(support)}
    if len(best) != 1:
        cause = (
            f"the dates on page {rows[0].line.page} have no year, and the statement does not show which it is"
        )
        raise DamageError(None, cause, "Supply every page, or download the statement as CSV or OFX.")
    found = best.pop()
    remaining, latest = iter(found), found[0]
    return [latest := next(remaining) if row.date else latest for row in rows]


def _stated_dates(remarks: Sequence[Remark], order: str) -> tuple[Counter[date], list[tuple[date, date]]]:
    """Weigh the full dates outside the rows: most the period's, least those in prose. List any ranges."""
    votes: Counter[date] = Counter()
    periods = []
    for remark in remarks:
        text = remark.line.text
        days = [day for c in remark.cells if c.date and c.date.year and (day := on_calendar(c.date, order))]
        if len(days) == 2 and timedelta(0) < days[1] - days[0] < timedelta(367):
            periods.append((days[0], days[1]))
        days = days or [
            date(int(year), month, 15)
            for name, year in _MONTH_AND_YEAR.findall(text)
            if (month := month_number(name))
        ]
        for day in days:
            votes[day] += 1 if len(remark.line.words) > 13 else 30 if _ABOUT_PERIOD.search(text) else 10
    return votes, periods


def _in_sequence(
    printed: list[PrintedDate], order: str, year: int, periods: list[tuple[date, date]]
) -> list[date]:
    """Date the first row in some year, and each other as close as may be to the one before."""
    first = on_calendar(printed[0], order, year)
    if first is None:
        return []
    # Over a long period, a new section may go back by more than half a year.
    start, end = max(
        (p for p in periods if p[0] <= first <= p[1]), key=lambda p: p[1] - p[0], default=(first, first)
    )
    days = [first]
    for one in printed[1:]:
        within = nearest(one, order, start + (end - start) / 2)
        day = within if within and start <= within <= end else nearest(one, order, days[-1])
        if day is None:
            return []
        days.append(day)
    return days
