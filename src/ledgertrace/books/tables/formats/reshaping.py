"""Series whose periods run across the page or take two columns, rewritten with each period in one cell."""

import polars as pl

from ledgertrace.books.tables.dates import month_number, readings
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid, cell_names
from ledgertrace.books.tables.header import LEAST_PERIODS, best_header, runs_across
from ledgertrace.books.tables.words import concepts, parse


def upright(grid: Grid) -> Grid:
    """Give such a sheet in the usual form, on its own lines. Any other sheet is given back."""
    index = best_header(grid)
    if index is None or index + 1 == len(grid.top):
        return grid
    header = grid.top[index].cells
    cells = dict(zip(cell_names(len(header)), header, strict=True))
    year, part = (
        next((cell for cell, name in cells.items() if parse(name) == (frozenset({word}), 0)), None)
        for word in ("year", "period")
    )
    months = [cell for cell, name in cells.items() if month_number(name)]
    has_dates = any("date" in concepts(name) for name in header)
    if not (runs_across(header) or (year and not has_dates and (part or len(months) >= LEAST_PERIODS))):
        return grid
    rows = pl.concat(grid.batches(index, len(header)))
    if runs_across(header):
        label, *others = cells
        periods = [cell for cell in others if readings(cells[cell], True)]
        rows, names = _long(rows, cells, periods, pl.col(label), pl.lit("")), ["series", "period", "value"]
    elif part and year:
        prefix = " Q" if cells[part].lower().startswith(("q", "t")) else " "
        period = pl.col(year) + prefix + pl.col(part).str.strip_chars().str.strip_prefix("Q")
        rows = rows.with_columns(
            pl.when(pl.col(part).str.contains(r"\d{4}")).then(part).otherwise(period)
        ).drop(year)
        names = [name for cell, name in cells.items() if cell != year]
    else:
        labels = [cell for cell, name in cells.items() if cell != year and concepts(name) & {"case", "name"}]
        series = pl.col(labels[0]).forward_fill() if labels else pl.lit(grid.sheet or "series")
        rows, names = _long(rows, cells, months, series, pl.col(str(year))), ["series", "period", "value"]
    rows.columns = ["line", *cell_names(len(names))]
    return HeldGrid(rows, grid.sheet, names, grid.separator, grid.checks)


def _long(
    rows: pl.DataFrame, cells: dict[str, str], periods: list[str], series: pl.Expr, year: pl.Expr
) -> pl.DataFrame:
    long = rows.select("line", *periods, series=series, year=year).unpivot(
        periods, index=["line", "series", "year"]
    )
    period = (pl.col("variable").replace(cells) + " " + pl.col("year")).str.strip_chars()
    return (
        long.drop_nulls("value").select("line", "series", period, "value").sort("line", maintain_order=True)
    )
