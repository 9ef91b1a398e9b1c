"""Journals that give each entry's date and memo in a row above its lines, rewritten with these in columns."""

import re

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.cells import CellType, content_of
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid, Row, cell_names, to_frame
from ledgertrace.books.tables.words import ONLY_TOTAL, TRIAL_BALANCE, concepts

_PAGE = r"(?i)\bpage:? \d"


def with_entry_headings_in_columns(grid: Grid, index: int, kind: Kind | None) -> Grid:
    """Give such a sheet with further columns, under the header at `index`. Any other is given back."""
    if kind not in (None, Kind.JOURNAL):
        return grid
    header = grid.top[index].cells
    sides = [place for place, name in enumerate(header) if concepts(name) & {"debit", "credit"}]
    is_titled = any(re.search(TRIAL_BALANCE, " ".join(row.cells)) for row in grid.top[:index])
    if len(sides) < 2 or is_titled or any("date" in concepts(name) for name in header):
        return grid
    below = [row.cells + [""] * len(header) for row in grid.top[index + 1 :] if any(row.cells)]
    dates = [i for i, cell in enumerate(below[0] if below else []) if content_of(cell) is CellType.DATE]
    if len(dates) != 1:
        return grid
    headings = [cells for cells in below if content_of(cells[dates[0]]) is CellType.DATE]
    fields = _name_fields(headings, dates[0], len(header))
    if len(fields) < 2 or any(cells[side] for cells in headings for side in sides):
        return grid
    lines = _carry_down(pl.concat(grid.batches(index, len(header))), fields, sides)
    top = to_frame([*grid.top[:index], Row(grid.top[index].line, [*header, *fields])], lines.width - 1)
    lines.columns = top.columns
    return HeldGrid(pl.concat([top, lines]), grid.sheet, None, grid.separator, grid.checks)


def _name_fields(headings: list[list[str]], date: int, width: int) -> dict[str, list[int]]:
    """Give the places of the headings' fields: perhaps a type, a date, perhaps a number, and text."""
    places = [place for place in range(width) if any(cells[place] for cells in headings)]
    before, after = [place for place in places if place < date], [place for place in places if place > date]
    fields = {"Date": [date], "Entry Type": before, "Entry No": [], "Description": after[-1:]}
    if len(after) > 1 and all(re.fullmatch(r"\S*\d", cells[after[0]]) for cells in headings):
        fields["Entry No"] = [after.pop(0)]
    return {name: found for name, found in (fields | {"Reference": after[:-1]}).items() if found}


def _carry_down(rows: pl.DataFrame, fields: dict[str, list[int]], sides: list[int]) -> pl.DataFrame:
    """Add the fields to each line. A heading is left as one cell of text, and a total as it is."""
    names = cell_names(rows.width - 1)
    cells = [pl.col(name).str.strip_chars().replace("", None) for name in names]

    def joined(places: list[int]) -> pl.Expr:
        return pl.concat_str((cells[i] for i in places), separator=" ", ignore_nulls=True).replace("", None)

    text, day = joined([i for i in range(len(cells)) if i not in sides]), cells[fields["Date"][0]]
    spellings = rows.filter(joined(sides).is_null()).select(day.drop_nulls().unique()).to_series()
    days = [spelling for spelling in spellings if content_of(spelling) is CellType.DATE]
    # A heading whose date is spoilt must not pass its lines to the entry above.
    own = [cells[place].is_not_null() for places in fields.values() for place in places]
    is_alike = pl.sum_horizontal(own) == pl.sum_horizontal(cell.is_not_null() for cell in cells).clip(2)
    is_heading = (day.is_in(days) | is_alike) & joined(sides).is_null() & ~text.str.contains(_PAGE)
    is_heading = is_heading.fill_null(False)
    is_total = pl.any_horizontal(cell.str.contains(f"(?i){ONLY_TOTAL}") for cell in cells).fill_null(False)
    is_line = ~joined(sides).str.contains(r"^[\p{L} ]+$") & text.is_not_null() & ~is_total
    heading = pl.when(is_heading).then(pl.int_range(pl.len())).forward_fill()
    return rows.select(
        "line",
        pl.when(is_heading).then(text).otherwise(names[0]).alias(names[0]),
        *(pl.when(~is_heading).then(name) for name in names[1:]),
        **{name: pl.when(is_line).then(joined(places).gather(heading)) for name, places in fields.items()},
    )
