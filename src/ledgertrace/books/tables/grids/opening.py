"""Open a table by its content, whatever its name ends with."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ledgertrace.books.tables.grids import markup, workbook
from ledgertrace.books.tables.grids.delimited import Delimited
from ledgertrace.books.tables.grids.grid import Grid, frame_grid
from ledgertrace.books.tables.grids.text import encoding_of, pieces
from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError

# Enough to get past the styles at the top of a page.
HEAD_CHARACTERS = 2**17

_NOT_TABLES = {b"%PDF": "a PDF document", b"\x1f\x8b": "a compressed file", b"PAR1": "a Parquet file"}


def open_grids(source: Path | pl.DataFrame, name: str) -> Sequence[Grid]:
    """Give each sheet of a table."""
    if isinstance(source, pl.DataFrame):
        return [frame_grid(source)]
    with source.open("rb") as file:
        signature = file.read(4)
    if signature in workbook.SIGNATURES:
        return workbook.read_workbook(source, name)
    for start, what in _NOT_TABLES.items():
        if signature.startswith(start):
            raise InputError(f"{place(name)}: it is {what}. Supply the records as CSV or Excel.")
    encoding = encoding_of(source)
    if markup.SIGNATURE.match(next(pieces(source, name, encoding, HEAD_CHARACTERS), "")):
        return markup.read_markup(pieces(source, name, encoding), source.stat().st_size, name)
    return [Delimited(source, name, encoding)]
