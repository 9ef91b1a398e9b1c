"""Give every record a date that can be believed."""

from datetime import date

import polars as pl

from ledgertrace.books.tables.dates import PLACEHOLDER
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import IS_ODD, IS_RECORD, Rows

# When this share of a statement's lines has no date, it gives each day's date once.
LEAST_UNDATED_SHARE = 0.1
# Dates stray if they are this few, and lie a year or more from the rest. After five years none is credible.
MOST_STRAY_SHARE, STRAY_DAYS, INCREDIBLE_DAYS = 0.01, 366, 5 * 365

_DATE = pl.col("date")
_OF_AN_ENTRY = ("entry", "reference", "cheque", "journal", "entry_type", "company", "user")


def continue_dates(rows: Rows) -> Rows:
    """Fill in the fields that a report gives only on the first line of an entry or a day."""
    if not rows.has("date") or not rows.frame["label"].count():
        return rows
    has_entries = "entry" in rows.layout.specification.roles
    is_blank = IS_RECORD & IS_ODD & ~rows.first_filled("date unread").fill_null(False)
    is_blank &= ~rows.first_filled("is summary").fill_null(False)
    if not has_entries:  # a line with only its other date has not been booked yet
        is_blank &= ~rows.any_filled("other_date")
    if not (blanks := rows.count(is_blank)):
        return rows
    are_many = blanks >= LEAST_UNDATED_SHARE * rows.count(IS_RECORD)
    continues, is_first = is_blank & are_many, IS_RECORD & ~IS_ODD
    start = pl.when(is_first).then(pl.int_range(pl.len())).forward_fill()
    if rows.has("entry"):
        continues &= pl.col("entry").is_null() | (pl.col("entry") == pl.col("entry").gather(start))
    elif has_entries and are_many:
        rows = rows.with_columns(run=is_first.cum_sum())
    roles = ["date", *(rows.present(*_OF_AN_ENTRY) if has_entries else ())]
    rows = rows.with_columns(
        **{role: pl.coalesce(role, pl.when(continues).then(pl.col(role).gather(start))) for role in roles}
    )
    if not rows.has("entry"):
        return rows
    of_entry = pl.when(pl.col("entry").is_not_null() & is_blank).then(_DATE.min().over("entry"))
    return rows.with_columns(date=pl.coalesce("date", of_entry))


def refuse_unread_dates(rows: Rows) -> Rows:
    """Refuse a record whose date cannot be read."""
    order = f" in the {rows.date_order} order of the file" if rows.date_order else ""
    for role in rows.roles("date"):
        if role != "other_date" and rows.has(f"{role} unread"):
            remedy = f"Correct the cell, or name another column with {setting(rows.file, 'columns', role)}."
            rows.refuse(pl.col(f"{role} unread"), role, f"cannot be read as a date{order}", remedy)
    return rows


def settle_dates(rows: Rows) -> Rows:
    """Replace placeholders, and leave out the rows that still have no date."""
    if not rows.has("date"):
        return rows
    rows = refuse_unread_dates(rows)
    is_placeholder = _DATE == PLACEHOLDER
    if placeholders := rows.count(is_placeholder & IS_RECORD):
        other = next((role for role in ("other_date", "value_date") if role in rows.layout.columns), None)
        detail = "Rows with a placeholder such as 1900-01-01 for a date: {count}."
        # When most dates are placeholders, the rest of that column cannot be trusted either.
        are_most = 2 * placeholders > rows.count(IS_RECORD)
        if other:
            detail += (
                f" {'All rows' if are_most else 'They'} are dated from {quote(rows.layout.columns[other])}."
            )
        rows = rows.with_row_check(is_placeholder & IS_RECORD, "Placeholder dates", "gap", detail)
        if other:
            is_replaced = (is_placeholder | are_most) & (pl.col(other) != PLACEHOLDER)
            rows = rows.with_columns(date=pl.when(is_replaced).then(other).otherwise("date"))
    for role in rows.roles("date"):
        if rows.frame[role].min() == PLACEHOLDER:
            rows = rows.with_columns(**{role: pl.when(pl.col(role) != PLACEHOLDER).then(role)})
    if rows.has("step"):
        return rows
    return rows.leaving_out(
        _DATE.is_null(), "no date", "Rows that have no date, and are not tested: {count}."
    )


def question_stray_dates(rows: Rows) -> Rows:
    """Report a few dates that lie far from the rest, and ask about any that lie years after them."""
    days = rows.frame.select(_DATE.filter(IS_RECORD).drop_nulls()).to_series().value_counts().sort("date")
    if not (span := _main_span(days)):
        return rows
    first, last = span
    is_stray = IS_RECORD & ~_DATE.is_between(first, last)
    detail = f"Rows dated far outside {first} to {last}, where all the others fall: {{count}}."
    if rows.settings.stray_dates == "leave-out":
        return rows.leaving_out(is_stray, "date far from the rest", f"{detail} They are not tested.")
    if rows.settings.stray_dates is None and "date" in rows.layout.columns:
        rows.refuse(
            (_DATE - last).dt.total_days() > INCREDIBLE_DAYS,
            "date",
            f"is years after {last}, where the other dates end",
            f'Correct the cell, or set {setting(rows.file, "stray_dates")} to "keep" or "leave-out".',
            ("stray_dates",),
            ("keep", "leave-out"),
        )
    return rows.with_row_check(is_stray, "Stray dates", "gap", detail)


def _main_span(days: pl.DataFrame) -> tuple[date, date] | None:
    """Give the first and last day of the main run of dates, if a few lie outside it."""
    run = (_DATE.diff().dt.total_days() >= STRAY_DAYS).fill_null(False).cum_sum().alias("run")
    runs = days.group_by(run).agg(pl.sum("count"), first=_DATE.min(), last=_DATE.max(), days=pl.len())
    if runs.height < 2:
        return None
    _, count, first, last, main_days = runs.sort("days", "count", "first").row(-1)
    are_few = count >= (1 - MOST_STRAY_SHARE) * int(days["count"].sum()) or 1 < main_days == days.height - 1
    return (first, last) if are_few else None
