"""Read a workbook that a reviewer has saved, from whichever program."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import fastexcel

from ledgertrace.review.entries import ReviewEntries

_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 00:00:00$")


class UnreadableError(Exception):
    """A workbook is damaged, or lacks a sheet or column. The message says which."""


class SavedWorkbook:
    """A workbook in which columns are found by their headings, and rows in any order."""

    def __init__(self, content: bytes) -> None:
        try:
            # The reader skips the checksums, and could return garbled notes as if nothing were wrong.
            if zipfile.ZipFile(io.BytesIO(content)).testzip():
                raise zipfile.BadZipFile
            self._reader = fastexcel.read_excel(content)
        except Exception as error:  # A damaged archive can raise almost anything.
            raise UnreadableError("it is damaged or protected by a password") from error
        self.sheets: list[str] = self._reader.sheet_names
        self.saved_by = document_property(io.BytesIO(content), "cp:lastModifiedBy")

    def table(
        self, sheet: str, key: str, known: Iterable[str] = (), *, exact: bool = False
    ) -> list[ReviewEntries]:
        """Read the filled cells below the heading `key`. The `known` headings are found in any case."""
        spelled = {name.casefold(): name for name in (key, *known)}
        grid = self.grid(sheet, exact=exact)
        for top, row in enumerate(grid):
            headings = [spelled.get(text.strip().casefold(), text) for text in row]
            if key in headings:
                headings = [heading or f"Column {place}" for place, heading in enumerate(headings, 1)]
                return [
                    filled_cells(zip(headings, cells, strict=True)) for cells in grid[top + 1 :] if any(cells)
                ]
        raise UnreadableError(f'it has no sheet "{sheet}" with a column "{key}"')

    def grid(self, sheet: str, *, exact: bool = False) -> list[list[str]]:
        """Read every cell as text. `exact` keeps the digits of tiny numbers."""
        if sheet not in self.sheets:
            return []
        grid = [[_MIDNIGHT.sub("", text or "") for text in row] for row in self._cells(sheet, "string")]
        if not exact:
            return grid
        return [
            [f"{n:.9g}" if n and abs(n) < 1 else text for text, n in zip(*row, strict=True)]
            for row in zip(grid, self._cells(sheet, "float"), strict=True)
        ]

    def _cells(self, sheet: str, kind: Literal["string", "float"]) -> list[tuple[Any, ...]]:
        try:
            return self._reader.load_sheet(sheet, header_row=None, dtypes=kind).to_polars().rows()
        except fastexcel.FastExcelError as error:
            raise UnreadableError(f'its sheet "{sheet}" is damaged') from error


def document_property(workbook: Path | io.BytesIO, tag: str) -> str:
    """Give a core property of a workbook, such as `dc:creator`, or nothing if it is no workbook."""
    try:
        with zipfile.ZipFile(workbook) as parts:
            text = parts.read("docProps/core.xml").decode(errors="replace")
    except (KeyError, OSError, zipfile.BadZipFile, zlib.error):
        return ""
    found = re.search(f">([^<]*)</{tag}>", text)
    return html.unescape(found[1]) if found else ""


def filled_cells(pairs: Iterable[tuple[str, str]]) -> ReviewEntries:
    """Make a mapping of the filled cells. Where a row or column was copied, keep what each copy says."""
    texts: dict[str, list[str]] = {}
    for name, text in pairs:
        if text.strip() and text not in texts.setdefault(name, []):
            texts[name].append(text)
    return {name: "\n".join(parts) for name, parts in texts.items()}
