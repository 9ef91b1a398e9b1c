"""Carry into a new workbook the sheets and tick marks that a reviewer added to the last one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from ledgertrace.review import entries
from ledgertrace.review.editions import WorkbookLayout
from ledgertrace.review.entries import ReviewEntries
from ledgertrace.review.spreadsheet import SavedWorkbook, UnreadableError
from ledgertrace.workpaper.excel.review_cells import date_or_text
from ledgertrace.workpaper.excel.sheet import Sheet
from ledgertrace.workpaper.tables.rows import CellValue

# These can change from scan to scan while the row stays the same record.
_POSITION_HEADINGS = (entries.ID, "No.", "Line", "Rank")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


@dataclass
class Additions:
    """The reviewer's own sheets, and own cells beside the scan's rows, by sheet, heading and row number."""

    sheets: dict[str, list[list[CellValue]]] = field(default_factory=dict)
    marks: dict[str, dict[str, dict[int, CellValue]]] = field(default_factory=dict)
    left_behind: int = 0  # marks beside rows that are no longer there


def find_additions(saved: SavedWorkbook, layout: WorkbookLayout, sheets: Sequence[Sheet]) -> Additions:
    """Collect what a workbook holds beyond the `layout` that it was given, and place it on new sheets."""
    found, new = Additions(), {sheet.name: sheet for sheet in sheets}
    for name in saved.sheets:
        if name not in layout:
            taken = {other.casefold() for other in new}
            title = f"{name[:25]} (own)" if name.casefold() in taken else name
            with suppress(UnreadableError):  # a sheet that is only a chart
                found.sheets[title] = [list(map(_as_typed, row)) for row in saved.grid(name, exact=True)]
        elif name != entries.SUMMARY and entries.DISPOSITION not in layout[name]:
            with suppress(UnreadableError):
                rows = saved.table(name, layout[name][0], layout[name], exact=True)
                _place_marks(found, rows, layout[name], new.get(name))
    return found


def _as_typed(text: str) -> CellValue:
    """Give a cell's text back as it was entered, so that a date stays a date and a figure a figure."""
    return float(text) if _NUMBER.fullmatch(text) else date_or_text(text)


def _place_marks(
    found: Additions, rows: list[ReviewEntries], written: list[str], sheet: Sheet | None
) -> None:
    marked = [row for row in rows if row.keys() - set(written)]
    if sheet is None or not marked:
        found.left_behind += len(marked)
        return
    shared = [heading for heading in sheet.headings if heading in written and heading != entries.VOUCHED]
    cells = [dict(zip(sheet.headings, row, strict=True)) for row in sheet.shown]
    free = set(range(len(cells)))
    # A row is known first by all of its cells, and failing that by those that are not its place.
    for headings in (shared, [heading for heading in shared if heading not in _POSITION_HEADINGS]):
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place in sorted(free, reverse=True):
            places[tuple(_comparable(cells[place][heading]) for heading in headings)].append(place)
        unplaced = []
        for row in marked:
            if not (alike := places[tuple(_comparable(row.get(heading)) for heading in headings)]):
                unplaced.append(row)
                continue
            free.remove(place := alike.pop())
            for heading in (heading for heading in row if heading not in written):
                title = f"{heading} (own)" if heading in sheet.headings else heading
                found.marks.setdefault(sheet.name, {}).setdefault(title, {})[place] = _as_typed(row[heading])
        marked = unplaced
    found.left_behind += len(marked)


def _comparable(cell: CellValue) -> str:
    value = _as_typed(cell) if isinstance(cell, str) else cell
    return f"{float(value):.12g}" if isinstance(value, int | float | Decimal) else str(value or "").strip()
