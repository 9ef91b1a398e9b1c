"""Delimited text. Polars splits each regular block, and the `csv` module splits the others."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.completeness.report import flag
from ledgertrace.books.source import Check
from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.grids.grid import TOP_ROWS, Row, cell_names, check_width, to_frame
from ledgertrace.books.tables.grids.ragged import SEPARATORS, Mender, check_ending
from ledgertrace.books.tables.grids.text import blocks
from ledgertrace.books.tables.header import header_scores
from ledgertrace.books.tables.headless import first_record
from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError
from ledgertrace.parallel import map_ahead

TOP_CHARACTERS = 2**18


class _Block(NamedTuple):
    text: str
    utf8: bytes
    line: int
    last_line: int


class Delimited:
    """A text file with one row a line, under whichever separator gives it the best header."""

    def __init__(self, path: Path, name: str, encoding: str) -> None:
        self._file = (path, name, encoding)
        self.sheet: str | None = None
        self.checks: list[Check] = []
        self.counts_from_1904 = False
        start = next(blocks(*self._file, size=TOP_CHARACTERS), "")
        check_width(max(_usual_count(start, separator) for separator in SEPARATORS) + 1, place(name))
        tops = {
            separator: [
                Row(line, [cell.strip() for cell in cells])
                for line, cells in islice(split(start, separator, 1), TOP_ROWS)
            ]
            for separator in SEPARATORS
            if separator in start or separator == ","
        }
        scores = {
            separator: (first_record(top) is not None, max(header_scores(top), default=0))
            for separator, top in tops.items()
        }
        self._separator = max(scores, key=scores.__getitem__)
        self.separator: str | None = self._separator
        self.top = tops[self._separator]
        check_width(max((len(row.cells) for row in self.top), default=0), place(name))

    def batches(self, header: int, width: int) -> Iterator[pl.DataFrame]:
        """Give the rows below `top[header]`."""
        if header + 1 == len(self.top):
            return
        name, separator = self._file[1], self._separator
        mender = Mender(name, self.top[header], self.top[header + 1 :], width, separator)

        def try_regular(block: _Block) -> tuple[_Block, pl.DataFrame | None]:
            return block, _split_regular_block(block.utf8, separator, width, block.line)

        ending, last_line = "", 0
        for block, rows in map_ahead(try_regular, self._blocks_from(self.top[header + 1].line)):
            if rows is None:
                rows = to_frame(mender.mend(list(split(block.text, separator, block.line))), width)
            ending, last_line = (ending + block.text[-TOP_CHARACTERS:])[-TOP_CHARACTERS:], block.last_line
            yield rows
        self.checks = self._check_ending(ending, last_line, mender)
        if mender.mended:
            detail = (
                "These rows had a separator or line break inside a label, or another separator, "
                "and were mended."
            )
            self.checks.append(flag("Split rows", "note", detail, mender.mended))

    def _blocks_from(self, first: int) -> Iterator[_Block]:
        line = 1
        for text in blocks(*self._file):
            if line < first:
                *above, text = text.split("\n", first - line)
                line += len(above)
            if text:
                utf8 = text.encode()
                yield (block := _Block(text, utf8, line, line + _count(utf8, "\n")))
                line = block.last_line

    def _check_ending(self, ending: str, line: int, mender: Mender) -> list[Check]:
        if not ending.rpartition("\n")[2].strip():
            return []
        lines = ending.split("\n")[-TOP_ROWS:]
        *before, last = split("\n".join(lines), self._separator, line - len(lines) + 1)
        if (
            last.line == line
            and f"{self._separator}{lines[-1]}".count(f'{self._separator}"') > lines[-1].count('"') // 2
        ):
            raise InputError(
                f"{place(self._file[1], line=line)}: the file ends inside a quoted cell, so it has been "
                "truncated. Export or copy it again."
            )
        return check_ending(self._file[1], before, last, mender.width)


def _count(block: bytes, character: str) -> int:
    """Count an ASCII character, seven times as fast as `bytes.count` and without holding the interpreter."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _split_regular_block(block: bytes, separator: str, width: int, line: int) -> pl.DataFrame | None:
    """Split a block whose rows all have `width` cells. Any other block gives None."""
    has_quotes = b'"' in block
    if has_quotes and f'{separator} "'.encode() in block:
        return None
    schema = dict.fromkeys(cell_names(width), pl.String)
    try:
        rows = pl.read_csv(block, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None

    def inside_cells(character: str) -> pl.Expr:
        return pl.sum_horizontal(pl.all().str.count_matches(character, literal=True))

    if rows[:, -1].has_nulls():  # Polars pads a short row in silence
        quoted = rows.select(inside_cells(separator).sum()).item() if has_quotes else 0
        if _count(block, separator) != rows.height * (width - 1) + quoted:
            return None
    lines = pl.int_range(line, line + rows.height, dtype=pl.UInt32)
    if has_quotes and (extra := _count(block, "\n") + (not block.endswith(b"\n")) - rows.height):
        breaks = rows.select(inside_cells("\n")).to_series()
        # A stray quote may have swallowed whole rows.
        swallowed = rows.filter(breaks > 0).select(inside_cells(separator).max()).item()
        if breaks.sum() != extra or (swallowed or 0) >= width - 1:
            return None
        lines += breaks.cum_sum() - breaks
    return rows.select(lines.alias("line"), pl.all())


def split(text: str, separator: str, first_line: int) -> Iterator[Row]:
    """Split text into rows. A quote that opens no proper quoted cell affects its own line only."""
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    done = 0
    while done < len(lines):
        start = done
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = start + reader.line_num
                if end > done + 1 and _are_rows(lines[done:end], separator):
                    raise csv.Error
                yield Row(first_line + done, cells)
                done = end
        except csv.Error:
            yield Row(first_line + done, _split_loosely(lines[done][:-1], separator))
            done += 1


def _are_rows(lines: list[str], separator: str) -> bool:
    """Tell whether lines that two quotes enclose are rows in their own right, with a date in one column."""
    first, *others = (line.rstrip("\n").split(separator) for line in lines)
    dated = [i for i, cell in enumerate(first) if len(cell) > 5 and possible_dates(cell)]
    return len(first) > 2 and any(
        abs(len(cells) - len(first)) < 2 and any(i < len(cells) and possible_dates(cells[i]) for i in dated)
        for cells in others
    )


def _usual_count(text: str, separator: str) -> int:
    """Give the fewest separators that any of the first lines has, before time is spent on splitting them."""
    return min(
        (line.count(separator) for line in text.split("\n")[:TOP_ROWS] if separator in line), default=0
    )


def _split_loosely(line: str, separator: str) -> list[str]:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
