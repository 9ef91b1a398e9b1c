"""Decide a file's date order and number style from all of its cells, and apply them."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.source import Check
from ledgertrace.books.tables.dates import ORDERS, PLACEHOLDER, likely_orders, readings
from ledgertrace.books.tables.numbers import DECIMAL_COMMA, DECIMAL_POINT, Shape
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import Rows


def read_dates(parts: Sequence[Rows]) -> None:
    """Turn one file's date columns into dates. Text that is no date gives null, and sets `ROLE unread`."""
    periods = all(rows.layout.kind is Kind.SERIES for rows in parts)
    texts = {
        (index, role): {text: readings(text, rows.layout.has_periods) for text in rows.values(role)}
        for index, rows in enumerate(parts)
        for role in rows.roles("date")
    }
    found = {text: days for column in texts.values() for text, days in column.items() if days}
    given = parts[0].settings.date_order
    orders, why = likely_orders(found, periods)
    if given and orders != [given]:
        orders, why = [given], None
    order = orders[0]
    for (index, role), column in texts.items():
        rows = parts[index]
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
        days = rows.mapped(role, {text: days.get(order) for text, days in column.items()}, pl.Date())
        marks = [text for text, days in column.items() if not days and not any(map(str.isdigit, text))]
        if any(order not in days for days in column.values()):
            is_unread = pl.col(role).is_not_null() & days.is_null()
            # "Open" or "n/a" in place of a second date means that there is none.
            rows.set(
                **{f"{role} unread": is_unread if role == "date" else is_unread & ~pl.col(role).is_in(marks)}
            )
        rows.set(**{role: days})
    is_ordered = any(len(days) < len(ORDERS) or len(set(days.values())) > 1 for days in found.values())
    is_year_first = any(
        text[:4].isdecimal() and days.get(order) != PLACEHOLDER for text, days in found.items()
    )
    for rows in parts:
        rows.date_order = order if is_ordered or given else "year-first" if is_year_first else None
        if why:
            rows.checks.append(
                Check(name="Date order", outcome="note", detail=f"Dates are read {order}, because {why}.")
            )


_SURE = {DECIMAL_POINT: Shape.POINT, DECIMAL_COMMA: Shape.COMMA}
_THOUSANDS = {DECIMAL_POINT: Shape.COMMA_OR_THOUSANDS, DECIMAL_COMMA: Shape.POINT_OR_THOUSANDS}


def read_number_style(rows: Rows) -> None:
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
    if style is None and (counts[Shape.POINT] or counts[Shape.COMMA]):
        style = DECIMAL_COMMA if counts[Shape.COMMA] > counts[Shape.POINT] else DECIMAL_POINT
    elif style is None and separator in (",", None):  # files with decimal commas use another separator
        style = DECIMAL_POINT
    for role in roles:
        shape = pl.col(f"{role} shape")
        if style is None:
            rows.refuse(
                shape.is_in(list(_THOUSANDS.values())),
                role,
                "could have a decimal mark or a thousands mark",
                remedy,
                ("number_style",),
                _SURE,
            )
            continue
        other = DECIMAL_COMMA if style == DECIMAL_POINT else DECIMAL_POINT
        # A workbook's true numbers have a decimal point, whatever the style of those that are stored as text.
        if counts[_SURE[other]] and separator is not None:
            rows.refuse(
                shape == _SURE[other],
                role,
                f"is not in the {style} style of the file",
                f"Correct the cell. {remedy}",
            )
        if counts[_THOUSANDS[style]]:
            rows.set(**{role: pl.when(shape == _THOUSANDS[style]).then(pl.col(role) * 1000).otherwise(role)})
    rows.number_style = (style or DECIMAL_POINT) if roles and rows.layout.kind is not Kind.EVENTS else None
