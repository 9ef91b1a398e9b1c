"""A sheet of text cells, whatever it was saved as."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import polars as pl

from ledgertrace.books.source import Check
from ledgertrace.errors import InputError

# A header is looked for in this many rows.
TOP_ROWS = 100
# Tables are converted in pieces of about this many rows, so that their text is never held whole.
BATCH_ROWS = 100_000
# Four times as wide as SAP's widest table of lines. The time to judge a table grows with its columns.
MAX_COLUMNS = 2_000


class Row(NamedTuple):
    """One of a sheet's first rows. A blank cell is "". Line 0 is a header that the file lacks."""

    line: int
    cells: list[str]


class Grid(Protocol):
    """Rows of cells, read from the top."""

    sheet: str | None
    separator: str | None  # None where cells are not delimited text, and so hold numbers in the plain style
    counts_from_1904: bool  # whether serial dates count from 1904, as in workbooks from early Macs
    top: list[Row]
    checks: list[Check]  # signs of damage, which are complete once the batches have been read

    def batches(self, header: int, width: int) -> Iterator[pl.DataFrame]:
        """Give the rows below `top[header]`: `line`, and text or null in `cell_names(width)`."""


def check_width(width: int, where: str) -> None:
    """Refuse a table that is wider than the limit."""
    if width > MAX_COLUMNS:
        raise InputError(
            f"{where}: it has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Export "
            "only those that are needed."
        )


def cell_names(width: int) -> list[str]:
    """Name columns by position, since headers may be blank or repeated."""
    return [f"cell {index}" for index in range(width)]


def to_frame(rows: list[Row], width: int) -> pl.DataFrame:
    """Turn rows of at most `width` cells into a batch."""
    columns = {
        name: pl.Series(
            [row.cells[i] or None if i < len(row.cells) else None for row in rows], dtype=pl.String
        )
        for i, name in enumerate(cell_names(width))
    }
    return pl.DataFrame({"line": pl.Series([row.line for row in rows], dtype=pl.UInt32), **columns})


@dataclass
class HeldGrid:
    """A grid that is in memory, as one frame with `line` first."""

    cells: pl.DataFrame
    sheet: str | None = None
    names: list[str] | None = None  # the header of a data frame, which is not among its rows
    separator: str | None = None
    checks: list[Check] = field(default_factory=list)
    counts_from_1904: bool = False
    top: list[Row] = field(init=False)

    def __post_init__(self) -> None:
        rows = _as_text(self.cells.head(TOP_ROWS)).iter_rows()
        self.top = [Row(line, [(cell or "").strip() for cell in cells]) for line, *cells in rows]
        if self.names is not None:
            self.top.insert(0, Row(1, self.names))

    def batches(self, header: int, width: int) -> Iterator[pl.DataFrame]:
        """Give the rows below `top[header]`."""
        below = self.cells.slice(header + (self.names is None and self.top[header].line > 0))
        for batch in below.iter_slices(BATCH_ROWS):
            missing = (pl.lit(None, pl.String).alias(name) for name in cell_names(width)[batch.width - 1 :])
            yield _as_text(batch).with_columns(missing)


def frame_grid(frame: pl.DataFrame) -> HeldGrid:
    """Take a data frame as the file that it would be saved as: its first row is line 2."""
    flat = frame.select(~(pl.selectors.nested() | pl.selectors.object() | pl.selectors.binary()))
    cells = flat.rename(dict(zip(flat.columns, cell_names(flat.width), strict=True)))
    return HeldGrid(cells.with_row_index("line", 2), names=flat.columns)


def _as_text(cells: pl.DataFrame) -> pl.DataFrame:
    # Pandas marks a blank with NaN, and turns a column of codes that has one into floats.
    floats = pl.selectors.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    spans = pl.selectors.duration().dt.total_days()
    return cells.with_columns(floats, spans).with_columns(pl.exclude("line").cast(pl.String))
