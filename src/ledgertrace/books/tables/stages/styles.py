"""Decide a file's date order and number style from all of its cells, and apply them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from ledgertrace.books.tables.dates import (
    ORDERS,
    PLACEHOLDER,
    SERIAL,
    DatesByOrder,
    likely_orders,
    possible_dates,
)
from ledgertrace.books.tables.numbers import DECIMAL_COMMA, DECIMAL_POINT, Shape
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import Rows

# The days from the start of Excel's usual calendar to the start of its 1904 one.
DAYS_TO_1904 = timedelta(1462)
# That this many days all fall before the 13th is no chance: it happens less than once in a thousand files.
LEAST_EARLY_DAYS = 8

_DATE_CELL = re.compile(rf"\d{{4}}-\d\d-\d\d|{SERIAL}$")
ColumnDates = dict[str, DatesByOrder]


def read_dates(parts: Sequence[Rows]) -> list[Rows]:
    """Turn one file's date columns into dates. Text that is no date gives null, and sets `ROLE unread`."""
    columns = [{role: _possible_dates_of(rows, role) for role in rows.roles("date")} for rows in parts]
    found = {
        text: days for part in columns for column in part.values() for text, days in column.items() if days
    }
    given = parts[0].settings.date_order
    specifications = [rows.layout.specification for rows in parts]
    orders, why = likely_orders(
        found, all(each.has_periods and "state" not in each.roles for each in specifications)
    )
    if given and orders != [given]:
        orders, why = [given], None
    is_ordered = any(len(days) < len(ORDERS) or len(set(days.values())) > 1 for days in found.values())
    is_year_first = any(
        text[:4].isdecimal() and days.get(orders[0]) != PLACEHOLDER for text, days in found.items()
    )
    stated = orders[0] if is_ordered or given else "year-first" if is_year_first else None
    dated = []
    for rows, part in zip(parts, columns, strict=True):
        for role, column in part.items():
            rows = _with_dates(rows, role, column, orders)
        rows = (
            rows.with_file_check("Date order", f"Dates are read {orders[0]}, because {why}.") if why else rows
        )
        dated.append(replace(rows, date_order=stated))
    return dated


def _possible_dates_of(rows: Rows, role: str) -> ColumnDates:
    column = {text: possible_dates(text, rows.layout.specification.has_periods) for text in rows.values(role)}
    if rows.tables[0].grid.counts_from_1904:
        for text in filter(re.compile(SERIAL).fullmatch, column):
            column[text] = {order: day + DAYS_TO_1904 for order, day in column[text].items()}
    return column


def _with_dates(rows: Rows, role: str, column: ColumnDates, orders: list[str]) -> Rows:
    if len(orders) > 1:
        unsure = [text for text, days in column.items() if len({days.get(each) for each in orders}) > 1]
        rows.refuse(
            pl.col(role).is_in(unsure),
            role,
            f"could be {' or '.join(orders)}, and no date in the file shows which",
            f"Say which with the option --date-order, or with {setting(rows.file, 'date_order')} in the "
            "engagement file.",
            ("date_order",),
            orders,
        )
    read = {text: days[orders[0]] for text, days in column.items() if orders[0] in days}
    if swapped := _swapped_back(rows, role, column, read):
        detail = (
            "Dates whose day and month a spreadsheet had swapped, and which are put back: {count}. It left "
            "as text every date after the 12th, and no other."
        )
        rows = rows.with_row_check(pl.col(role).is_in(list(swapped)), "Swapped dates", "note", detail)
    days = rows.look_up(role, read | swapped, pl.Date())
    if len(read) < len(column):
        is_unread = pl.col(role).is_not_null() & days.is_null()
        if role != "date":  # "Open" or "n/a" in place of a second date means that there is none
            is_unread &= ~pl.col(role).is_in([text for text in column if not any(map(str.isdigit, text))])
        rows = rows.with_columns(**{f"{role} unread": is_unread})
    return rows.with_columns(**{role: days})


def _swapped_back(rows: Rows, role: str, column: ColumnDates, read: dict[str, date]) -> dict[str, date]:
    """Undo what a spreadsheet does to dates in the other order: it converts those that it can, wrongly."""
    cells = {text: day for text, day in read.items() if _DATE_CELL.match(text) and day != PLACEHOLDER}
    texts = {text: day for text, day in read.items() if text not in cells and day != PLACEHOLDER}
    is_split = all(day.day <= 12 for day in cells.values()) and all(
        len(column[text]) < len(ORDERS) and day.day > 12 for text, day in texts.items()
    )
    if not texts or not is_split:
        return {}
    swapped = {
        text: date(day.year, day.day, day.month) for text, day in cells.items() if day.day != day.month
    }
    before, after = (
        max(days.values()) - min(days.values()) for days in (cells | texts, cells | texts | swapped)
    )
    if len(set(cells.values())) >= LEAST_EARLY_DAYS or after < before:
        return swapped
    rows.refuse(
        pl.col(role).is_in(list(swapped) if after == before else []),
        role,
        "is a date cell among dates in text, so a spreadsheet may have swapped its day and month",
        "Ask for the file as it was exported, before it was opened and saved.",
    )
    return {}


_SURE = {DECIMAL_POINT: Shape.POINT, DECIMAL_COMMA: Shape.COMMA}
_THOUSANDS = {DECIMAL_POINT: Shape.COMMA_OR_THOUSANDS, DECIMAL_COMMA: Shape.POINT_OR_THOUSANDS}


def read_number_style(rows: Rows) -> Rows:
    """Settle whether `1,234` is above a thousand or below two."""
    roles = rows.roles("money", "number")
    counts = dict.fromkeys(Shape, 0)
    for role in roles:
        for shape, count in rows.frame[f"{role} shape"].value_counts().iter_rows():
            counts[Shape(shape)] += count
    separator = rows.tables[0].grid.separator
    key = setting(rows.file, "number_style")
    remedy = f'Set {key} to "{DECIMAL_POINT}" or "{DECIMAL_COMMA}" in the engagement file.'
    style: str | None = rows.settings.number_style
    # A workbook's true numbers have a decimal point, whatever the style of those that are stored as text.
    points = counts[Shape.POINT] if separator or not counts[Shape.COMMA] else 0
    if style is None and (points or counts[Shape.COMMA]):
        style = DECIMAL_COMMA if counts[Shape.COMMA] > points else DECIMAL_POINT
    elif style is None and separator in (",", None):  # files with decimal commas use another separator
        style = DECIMAL_POINT
    for role in roles:
        shape = pl.col(f"{role} shape")
        if style is None:
            cause = "could have a decimal mark or a thousands mark"
            rows.refuse(shape.is_in(list(_THOUSANDS.values())), role, cause, remedy, ("number_style",), _SURE)
            continue
        other = DECIMAL_COMMA if style == DECIMAL_POINT else DECIMAL_POINT
        if counts[_SURE[other]] and separator is not None:
            cause = f"is not in the {style} style of the file"
            rows.refuse(shape == _SURE[other], role, cause, f"Correct the cell. {remedy}")
        if counts[_THOUSANDS[style]]:
            scaled = pl.when(shape == _THOUSANDS[style]).then(pl.col(role) * 1000).otherwise(role)
            rows = rows.with_columns(**{role: scaled})
    return replace(rows, number_style=(style or DECIMAL_POINT) if set(roles) - {"step"} else None)
