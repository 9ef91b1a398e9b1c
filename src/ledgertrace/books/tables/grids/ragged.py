"""Rows with too many or too few cells: labels that were saved without quotes, and files that were cut off."""

import csv
import re

from ledgertrace.books.source import Check
from ledgertrace.books.tables.cells import CellType, content_of, main_content
from ledgertrace.books.tables.grids.grid import Row
from ledgertrace.books.tables.refusals import place
from ledgertrace.books.tables.words import TOTAL, concepts
from ledgertrace.errors import InputError

SEPARATORS = ",;\t|"
# In a narrower table, any remark with a comma could pass for a row.
LEAST_WIDTH = 3


class Mender:
    """Puts shifted cells back, where the columns of dates and numbers leave only one way to do it."""

    def __init__(self, name: str, header: Row, sample: list[Row], width: int, separator: str) -> None:
        self.name, self.width, self._separator = name, width, separator
        self.mended: list[int] = []
        whole = [row.cells for row in sample if len(row.cells) == width]
        self._patterns = set(map(_filled_pattern, whole))
        # Where no row is whole, the last label may run on over more cells. A comma may be an amount's
        # instead.
        long = [row.cells for row in sample if len(row.cells) > width and separator != ","]
        contents = [main_content([row[i] for row in whole or long if row[i]]) for i in range(width)]
        self._typed = [i for i, content in enumerate(contents) if content not in (CellType.TEXT, None)]
        self._dates = [i for i in self._typed if contents[i] is CellType.DATE]
        labels = [i for i, content in enumerate(contents[: len(header.cells)]) if content is CellType.TEXT]
        self._labels = sorted(labels, key=lambda i: "text" not in concepts(header.cells[i]))
        self._is_regular = 2 * len(whole) > sum(any(row.cells) for row in sample)

    def mend(self, rows: list[Row]) -> list[Row]:
        """Give rows of at most `width` cells."""
        mended: list[Row] = []
        for row in map(self._split_again, rows):
            if len(row.cells) > self.width:
                mended.append(self._rejoin_split_label(row))
            elif len(row.cells) < self.width and (count := self._count_pieces_above(mended, row)):
                mended[-count:] = [_join_pieces([*mended[-count:], row])]
                self.mended.append(mended[-1].line)
            else:
                mended.append(row)
        return mended

    def _split_again(self, row: Row) -> Row:
        """Split a short row that has another separator, or whose quotes are part of its labels."""
        if len(row.cells) >= self.width or self.width < LEAST_WIDTH:
            return row
        text = self._separator.join(row.cells)
        for separator in SEPARATORS:
            if text.count(separator) >= self.width - 1 and "\n" not in text:
                cells = (
                    text.split(separator)
                    if separator == self._separator
                    else next(csv.reader([text], delimiter=separator))
                )
                if len(cells) >= self.width and self._fits(cells):
                    self.mended.append(row.line)
                    return Row(row.line, cells)
            if (
                separator != self._separator
                and 2 * text.count(separator) >= self.width
                and len(row.cells) == 1
            ):
                contents = [content_of(cell) for cell in text.split(separator)]
                if (
                    CellType.DATE in contents
                    and CellType.NUMBER in contents
                    and re.search(r"\d[.,]\d\d\b", text)
                ):
                    raise InputError(
                        f"{place(self.name, line=row.line)}: the row has another separator "
                        "than the table, and "
                        "does not fit its columns. Export the file again in one piece."
                    )
        return row

    def _count_pieces_above(self, before: list[Row], last: Row) -> int:
        """Count the rows above that make one row with this one, having been split by breaks in a label."""
        if not self._is_regular or not last.cells:
            return 0
        for count in range(1, min(len(before), _MAX_BREAKS) + 1):
            first = before[-count]
            if len(first.cells) > 1:
                cells = _join_pieces([*before[-count:], last]).cells
                is_split = len(cells) == self.width and len(first.cells) - 1 in self._labels
                return count if is_split and self._fits(cells) and len(last.cells) > 1 else 0
        return 0

    def _rejoin_split_label(self, row: Row) -> Row:
        cells, extra = row.cells, len(row.cells) - self.width
        is_padded = not "".join(cells[self.width :]).strip()
        if not any(map(content_of, filter(None, cells))) or (is_padded and not self._is_regular):
            return Row(row.line, [*cells[: self.width - 1], " ".join(cells[self.width - 1 :])])  # a remark
        ways = [cells[: self.width]] if is_padded else []
        ways += [
            [*cells[:i], " ".join(cells[i : i + extra + 1]), *cells[i + extra + 1 :]]
            for i in self._labels
            # After a comma, a number may be the thousands of an amount, so it is never joined to a label.
            if self._separator != ","
            or not any(content_of(cell) for cell in cells[i + 1 : i + extra + 1] if cell)
        ]
        fitting = [way for way in ways if self._fits(way)] or ways[:is_padded]
        fitting = [way for way in fitting if _filled_pattern(way) in self._patterns] or fitting
        if len({tuple(way[i] for i in self._typed) for way in fitting}) != 1:
            raise InputError(
                f"{place(self.name, line=row.line)}: the row has {len(cells)} cells where the table has "
                f"{self.width}, so a label or an amount holds the separator. Export it again with quotes "
                "around cells, or as Excel."
            )
        if fitting[0] != cells[: self.width]:
            self.mended.append(row.line)
        return Row(row.line, fitting[0])

    def _fits(self, cells: list[str]) -> bool:
        filled = [i for i in self._typed if cells[i].strip()]
        return bool(filled) and all(
            content_of(cells[i]) is CellType.DATE if i in self._dates else content_of(cells[i])
            for i in filled
        )


# An address in a label has about this many line breaks.
_MAX_BREAKS = 5


def _filled_pattern(cells: list[str]) -> tuple[bool, ...]:
    return tuple(bool(cell.strip()) for cell in cells)


def _join_pieces(pieces: list[Row]) -> Row:
    cells = list(pieces[0].cells)
    for piece in pieces[1:]:
        cells[-1:] = [" ".join([cells[-1], *piece.cells[:1]]), *piece.cells[1:]]
    return Row(pieces[0].line, cells)


def check_ending(name: str, before: list[Row], last: Row, width: int) -> list[Check]:
    """Judge a last line that has no line ending, against the rows before it."""
    rows = [row.cells for row in before if len(row.cells) > 1]
    whole = [cells for cells in rows if len(cells) == width]
    if not rows or 10 * len(whole) < 9 * len(rows) or re.match(TOTAL, " ".join(last.cells).strip().lower()):
        return []
    if 1 < len(last.cells) < width and len(before[-1].cells) == width:
        raise InputError(
            f"{place(name, line=last.line)}: the file ends after {len(last.cells)} of the row's "
            f"{width} cells, "
            "so it has been truncated. Export or copy it again."
        )
    if len(last.cells) == width:
        shapes = {_decimals_shape(cells[-1]) for cells in whole}
        is_cut = _decimals_shape(last.cells[-1]) not in shapes and len(shapes - {""}) == 1 and len(whole) > 2
    else:
        is_cut = len(before[-1].cells) == width
    detail = "The last line has no line ending and is unlike those above it. The file may be truncated."
    return [Check(name="End of file", outcome="gap", detail=detail, lines=[last.line])] if is_cut else []


def _decimals_shape(cell: str) -> str:
    """Keep what a cut would change in a number: its decimals."""
    found = re.search(r"\d([.,]\d*)?\D?$", cell)
    return re.sub(r"\d", "0", found[0]).rstrip(")-") if found and content_of(cell) else "text" * bool(cell)
