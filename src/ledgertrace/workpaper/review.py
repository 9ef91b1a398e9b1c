"""What reviewers have entered in the workbook, and how it is read back."""

import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import fastexcel
from pydantic import BaseModel

from ledgertrace.errors import InputError

SUMMARY, FINDINGS = "Summary", "Findings"
ITEM, DETAIL = "Item", "Detail"
ID, SEEN, CHANGED = "Finding id", "What was seen", "Changed since review"

SIGNATURES = ("Preparer", "Prepared on", "Reviewer", "Reviewed on")
ON_FINDINGS = ("Disposition", "Notes", *SIGNATURES)
ON_SUMMARY = ("Conclusion", *SIGNATURES)
DISPOSITIONS = ("Open", "In progress", "Explained", "Misstatement", "Escalated")

# What a finding that has gone is remembered by, and the columns that only a scan fills in.
REMEMBERED = ("Scheme", "Parties", SEEN)
_FIGURES = ("No.", "Tier", "Amount at risk", "Currency", "First date", "Last date", "p-value", "Source rows")
FROM_THE_SCAN = (ID, *REMEMBERED, *_FIGURES)
GONE = "No longer found"

_KNOWN = {name.casefold(): name for name in (ITEM, DETAIL, *ON_FINDINGS, *FROM_THE_SCAN)}
_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 00:00:00$")

Entries = dict[str, str]


class Note(BaseModel):
    """The entries against one finding, by column, with any columns that the reviewer has added."""

    entries: Entries = {}
    about: Entries = {}


class Review(BaseModel):
    """The sign-off of the whole workpaper, and the notes by finding id."""

    overall: Entries = {}
    notes: dict[str, Note] = {}

    def entries(self, finding_id: str, summary: str) -> Entries:
        """Give what has been entered against a finding, with a flag if its story has changed since."""
        note = self.notes.get(finding_id, Note())
        reviewed = note.about.get(SEEN, summary)
        if "Disposition" not in note.entries or reviewed.split() == summary.split():
            return note.entries
        flag = (
            f"Check the disposition, then clear this cell. When it was entered, the finding read: {reviewed}"
        )
        return {CHANGED: flag} | note.entries


class UnreadableError(Exception):
    """A workbook is damaged, or lacks a sheet or column. The message says which."""


class Workbook:
    """A saved workbook, in which columns are found by their headings and rows in any order."""

    def __init__(self, content: bytes) -> None:
        try:
            # The reader skips the checksums, and could return garbled notes as if nothing were wrong.
            if zipfile.ZipFile(io.BytesIO(content)).testzip():
                raise zipfile.BadZipFile
            self._reader = fastexcel.read_excel(content)
        except Exception as error:  # A damaged archive can raise almost anything.
            raise UnreadableError("it is damaged or protected by a password") from error

    def table(self, sheet: str, key: str, *, exact: bool = False) -> list[Entries]:
        """Read the filled cells below the heading `key`. `exact` keeps the digits of tiny numbers."""
        grid = self._grid(sheet, exact)
        for top, row in enumerate(grid):
            headings = [_KNOWN.get(text.strip().casefold(), text) for text in row]
            if key in headings:
                headings = [heading or f"Column {place}" for place, heading in enumerate(headings, 1)]
                return [_join(zip(headings, cells, strict=True)) for cells in grid[top + 1 :] if any(cells)]
        raise UnreadableError(f'it has no sheet "{sheet}" with a column "{key}"')

    def _cells(self, sheet: str, kind: Literal["string", "float"]) -> list[tuple[Any, ...]]:
        try:
            return self._reader.load_sheet(sheet, header_row=None, dtypes=kind).to_polars().rows()
        except fastexcel.FastExcelError as error:
            raise UnreadableError(f'its sheet "{sheet}" is damaged') from error

    def _grid(self, sheet: str, exact: bool) -> list[list[str]]:
        if sheet not in self._reader.sheet_names:
            return []
        texts = self._cells(sheet, "string")
        grid = [[_MIDNIGHT.sub("", text or "") for text in row] for row in texts]
        if not exact:
            return grid
        numbers = self._cells(sheet, "float")
        return [
            [f"{n:.9g}" if n and abs(n) < 1 else text for text, n in zip(*row, strict=True)]
            for row in zip(grid, numbers, strict=True)
        ]


def read_review(content: bytes, path: Path) -> Review:
    """Collect the reviewers' entries from a workbook, or raise `InputError` if any could be missed."""
    try:
        workbook = Workbook(content)
        summary, findings = workbook.table(SUMMARY, ITEM), workbook.table(FINDINGS, ID)
    except UnreadableError as error:
        raise InputError(
            f"{path} may hold review notes and cannot be read: {error}. "
            "Repair it, or move it out of the folder to start afresh."
        ) from error
    overall = _join(
        (row[ITEM], text)
        for row in summary
        if row.get(ITEM) in ON_SUMMARY
        for heading, text in row.items()
        if heading != ITEM
    )
    notes: dict[str, Note] = {}
    for row in findings:
        entered = [pair for pair in row.items() if pair[0] not in FROM_THE_SCAN]
        if entered and ID in row:
            finding_id = row[ID].strip()
            earlier = notes.get(finding_id, Note())
            notes[finding_id] = Note(
                entries=_join([*earlier.entries.items(), *entered]),
                about=earlier.about or {name: row[name] for name in REMEMBERED if name in row},
            )
    return Review(overall=overall, notes=dict(sorted(notes.items())))


def _join(pairs: Iterable[tuple[str, str]]) -> Entries:
    """Make a mapping of the filled cells. Where a row or column was copied, keep what each copy says."""
    texts: dict[str, list[str]] = {}
    for name, text in pairs:
        if text.strip() and text not in texts.setdefault(name, []):
            texts[name].append(text)
    return {name: "\n".join(parts) for name, parts in texts.items()}
