"""Recognise a table of periods and figures."""

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.header import LEAST_PERIODS
from ledgertrace.books.tables.specification import Specification
from ledgertrace.books.tables.table import LEAST_SHARE, Column, Table

# Totals and repeated headers aside, a series has one row for each period.
LEAST_DISTINCT_SHARE = 0.9
# A series may say its currency and its unit. A table with more columns of text is some other book.
MOST_LABELS = 2


def series_columns(table: Table, specification: Specification, *, strictly: bool = False) -> dict[str, str]:
    """Map the period, the series' name if it has a column, and the figures. Other tables give nothing.

    With `strictly`, for a table that might be a statement, the periods must also be a month or more apart.
    """
    given = table.settings.columns
    named = map_columns(table, specification) if table.settings.kind or not given else {}
    periods = [column for column in table.columns.values() if column.periods >= LEAST_SHARE]
    if not periods and "date" not in named:
        return {}
    date = (
        table.columns[named["date"]] if "date" in named else min(periods, key=lambda column: column.numbers)
    )
    others = [column for column in table.columns.values() if column is not date and column.sample]
    labels = [column.name for column in others if column.numbers < LEAST_SHARE]
    columns = {"date": date.name}
    is_named = any(table.concepts(label) - {"name"} == {"case"} for label in labels)
    if "party" in given or is_named or _repeats(table, [date.name]):
        party = named.get("party") or next(iter(labels), None)
        columns |= {"party": party} if party and given.get("party") != "" else {}
    figures = [
        column.name
        for column in others
        if column.name not in (*labels, *columns.values()) and not _counts_rows(column)
    ]
    # A series has no text that changes from row to row, as a statement's descriptions do.
    key = [columns["party"]] if "party" in columns else []
    spare = [label for label in labels if label not in key and table.columns[label].dates < LEAST_SHARE]
    strictly |= len(spare) > MOST_LABELS or any(
        table.variety(*key, label) > (table.variety(*key) if key else 1) for label in spare
    )
    if table.settings.kind is None and (
        _repeats(table, list(columns.values())) or (strictly and not _is_periodic(date))
    ):
        return {}
    if "value" in named and ("value" in given or "party" in columns):
        return columns | {"value": named["value"]}
    if not figures and table.settings.kind:
        raise table.unusable("no column holds figures", "Export the series with its values.")
    return columns | {f"value {index}": name for index, name in enumerate(figures, 1)} if figures else {}


def _counts_rows(column: Column) -> bool:
    return column.concepts in ({"year"}, {"period"}, {"number"}, {"step"}, {"line"}) and all(
        map(str.isdecimal, column.sample)
    )


def _repeats(table: Table, headers: list[str]) -> bool:
    keys = table.sample.select(table.columns[header].cell for header in headers).drop_nulls()
    return keys.n_unique() < LEAST_DISTINCT_SHARE * keys.height


def _is_periodic(column: Column) -> bool:
    if column.dates < LEAST_SHARE:  # months, quarters or years
        return True
    found = [days for cell in set(column.sample) if (days := possible_dates(cell, True))]
    return len(found) >= LEAST_PERIODS and any(
        len({(days[order].year, days[order].month) for days in found if order in days}) == len(found)
        for order in found[0]
    )
