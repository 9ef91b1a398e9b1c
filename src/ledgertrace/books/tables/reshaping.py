"""Sheets whose dates are in no one column: they run across the page, take two columns, or head entries."""

import re

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.dates import month_number, possible_dates
from ledgertrace.books.tables.entry_headings import with_entry_headings_in_columns
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid, cell_names
from ledgertrace.books.tables.header import LEAST_PERIODS, best_header, has_periods_across, repeats_sides
from ledgertrace.books.tables.words import TRIAL_BALANCE, concepts, parse

_YEAR = re.compile(r"(19|20)\d\d")
_MONTH_NUMBERS = [str(month) for month in range(1, 13)]
_LONG = ["series", "period", "value"]


def reshaped(grid: Grid, kind: Kind | None) -> Grid:
    """Give such a sheet in the usual form, on its own lines. Any other sheet is given back."""
    index = best_header(grid)
    if index is None or index + 1 == len(grid.top):
        return grid
    flat = with_entry_headings_in_columns(grid, index, kind)
    return _with_periods_in_rows(grid, index, kind) if flat is grid else flat


def _with_periods_in_rows(grid: Grid, index: int, kind: Kind | None) -> Grid:
    header = grid.top[index].cells
    is_titled = any(re.search(TRIAL_BALANCE, " ".join(row.cells)) for row in grid.top[:index])
    is_trial_balance = kind is Kind.TRIAL_BALANCE or (kind is None and is_titled)
    if repeats_sides(grid.top[index + 1].cells) or (is_trial_balance and has_periods_across(header)):
        return grid
    cells = dict(zip(cell_names(len(header)), header, strict=True))
    below = dict(zip(cells, grid.top[index + 1].cells, strict=False))
    first, *others = cells
    year, subperiod = (
        next((cell for cell, name in cells.items() if parse(name) == (frozenset({word}), 0)), None)
        for word in ("year", "period")
    )
    is_numbered = header[1:13] == _MONTH_NUMBERS
    months = others[:12] if is_numbered else [cell for cell in others if month_number(cells[cell])]
    years = [cell for cell in others if _YEAR.fullmatch(cells[cell])]
    year_column = next((cell for cell in below if cell not in months and _YEAR.fullmatch(below[cell])), None)
    titles = [row.cells[0] for row in grid.top[: index + 1] if row.cells and parse(row.cells[0])[1]]
    title = pl.lit(titles[0] if titles else grid.sheet or "series")

    def read() -> pl.DataFrame:
        return pl.concat(grid.batches(index, len(header)))

    # Where periods run across, "Date" in the corner labels them, and is no column of dates.
    if any("date" in concepts(name) for name in (header[1:] if has_periods_across(header) else header)):
        return grid
    if years and month_number(below.get(first, "")):  # a column for each year
        rows, names = _unpivot(read(), cells, years, title, pl.col(first)), _LONG
    elif has_periods_across(header):  # a column for each period, and a row for each series
        periods = [cell for cell in others if possible_dates(cells[cell], True)]
        rows, names = _unpivot(read(), cells, periods, pl.col(first), pl.lit("")), _LONG
    elif year_column and len(months) >= LEAST_PERIODS:  # a row for each year
        labels = [
            cell for cell, name in cells.items() if cell != year_column and concepts(name) & {"case", "name"}
        ]
        series = pl.col(labels[0]).forward_fill() if labels else title
        rows, names = _unpivot(read(), cells, months, series, pl.col(year_column)), _LONG
    elif subperiod and year:  # the year in one column, and the month or quarter in another
        prefix = " Q" if cells[subperiod].lower().startswith(("q", "t")) else " "
        period = pl.col(year) + prefix + pl.col(subperiod).str.strip_chars().str.strip_prefix("Q")
        rows = read().with_columns(
            pl.when(pl.col(subperiod).str.contains(r"\d{4}")).then(subperiod).otherwise(period)
        )
        rows, names = rows.drop(year), [name for cell, name in cells.items() if cell != year]
    else:
        return grid
    rows.columns = ["line", *cell_names(len(names))]
    return HeldGrid(rows, grid.sheet, names, grid.separator, grid.checks)


def _unpivot(
    rows: pl.DataFrame, cells: dict[str, str], periods: list[str], series: pl.Expr, year: pl.Expr
) -> pl.DataFrame:
    long = rows.select("line", *periods, series=series, year=year).unpivot(
        periods, index=["line", "series", "year"]
    )
    period = (pl.col("variable").replace(cells) + "-" + pl.col("year")).str.strip_chars("- ")
    return (
        long.drop_nulls("value").select("line", "series", period, "value").sort("line", maintain_order=True)
    )
