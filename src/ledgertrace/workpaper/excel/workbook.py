"""Sheets as an Excel workbook, and as CSV where they are too long for one."""

import csv
import io
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

import xlsxwriter

from ledgertrace.review import entries
from ledgertrace.review.editions import WorkbookLayout
from ledgertrace.workpaper.excel.additions import Additions
from ledgertrace.workpaper.excel.sheet import Sheet
from ledgertrace.workpaper.tables.rows import CellValue

AUTHOR = "ledgertrace"
_CELL_LIMIT = 32_767  # Excel's own, in UTF-16 units
_FIRST_YEAR = 1900  # Excel has no earlier dates
_EXACT_DIGITS = 15  # Excel rounds numbers with more digits
_WIDEST_COLUMN = 60
_WIDTHS = {
    "Parties": 34,
    "Disposition": 16,
    "Notes": 50,
    entries.CHANGED: 60,
    entries.SEEN: 90,
    entries.DETAIL: 90,
}
_RECORDS = ("Rows", "Schedule", "Unmatched", "Focus rows", "Baseline rows", "Related dealings", "Cancelled")
_LINE_HEIGHT, _TALLEST_ROW = 15, 409  # in points
_NUMBER_FORMATS: dict[type, str] = {date: "yyyy-mm-dd", Decimal: "#,##0.00##", int: "0", str: "@"}


def workbook_bytes(sheets: Sequence[Sheet], additions: Additions | None = None) -> bytes:
    """Write the sheets, with filters, frozen headings and shaded cells for the reviewer."""
    buffer, additions = io.BytesIO(), additions or Additions()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"title": "Workpaper", "author": AUTHOR})
        writer = _WorkbookWriter(book)
        for sheet in sheets:
            writer.add(sheet, additions.marks.get(sheet.name, {}))
        for name, grid in additions.sheets.items():
            writer.add_reviewers_sheet(name, grid)
    return buffer.getvalue()


def layout_of(sheets: Sequence[Sheet]) -> WorkbookLayout:
    """List the headings that belong to each sheet. Those that a reviewer added earlier are not among them."""
    return {sheet.name: [h for h in sheet.headings if h not in sheet.added] for sheet in sheets}


def entry_columns(sheet: Sheet) -> list[str]:
    """Name the columns of a sheet that are the reviewer's to fill."""
    if entries.ID not in sheet.headings:
        return []
    own = (
        (*entries.ON_FINDINGS, *sheet.added) if entries.DISPOSITION in sheet.headings else (entries.VOUCHED,)
    )
    return [heading for heading in sheet.headings if heading in own]


def csv_bytes(sheet: Sheet) -> bytes:
    """Write a whole table. An apostrophe goes before text that a spreadsheet would take for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(sheet.headings)
    writer.writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@") else cell
            for cell in row
        ]
        for row in sheet.rows
    )
    return buffer.getvalue().encode("utf-8-sig")


class _WorkbookWriter:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._style: Callable[..., Any] = cache(self._new_style)
        self._heading = book.add_format({"bold": True, "font_color": "white", "bg_color": "#1F3A5F"})

    def add_reviewers_sheet(self, name: str, grid: list[list[CellValue]]) -> None:
        page = self._book.add_worksheet(name)
        for row, cells in enumerate(grid):
            for column, value in enumerate(cells):
                if value is not None:
                    _write(page, row, column, value, self._style(type(value)))
        page.autofit()

    def add(self, sheet: Sheet, marks: dict[str, dict[int, CellValue]]) -> None:
        page, rows = self._book.add_worksheet(sheet.name), sheet.shown
        headings = [*sheet.headings, *marks]
        if marks:
            rows = [(*row, *(own.get(place) for own in marks.values())) for place, row in enumerate(rows)]
        shaded_columns = {*entry_columns(sheet), *marks}
        is_summary = sheet.name == entries.SUMMARY
        # A sheet of records keeps one line to a row, so that it can be scanned by eye.
        wrap = sheet.name not in _RECORDS
        lines = [1] * len(rows)
        for column, heading in enumerate(headings):
            _write_text(page, 0, column, heading, self._heading)
            values = [row[column] for row in rows]
            width = _width(heading, values)
            page.set_column(column, column, width)
            is_entry = heading in shaded_columns
            for place, value in enumerate(values):
                label = str(rows[place][0]) if is_summary and column else heading
                shaded = is_entry or (is_summary and label in entries.ON_SUMMARY)
                if value is not None or shaded:
                    kind = type(value) if value is not None else date if label.endswith(" on") else str
                    _write(page, place + 1, column, value, self._style(kind, shaded, wrap, left=is_summary))
                    if wrap and kind is str:
                        lines[place] = max(
                            lines[place], _wrapped_lines(str(value), width), 4 * (label == "Conclusion")
                        )
        # Only some programs fit a row to its wrapped text when they open a file.
        for place, number in enumerate(lines, 1):
            if number > 1:
                page.set_row(place, min(number * _LINE_HEIGHT, _TALLEST_ROW))
        self._finish(page, sheet, len(headings))

    def _new_style(self, kind: type, shaded: bool = False, wrap: bool = False, left: bool = False) -> Any:
        return self._book.add_format(
            {"num_format": _NUMBER_FORMATS.get(kind, "General"), "valign": "top", "text_wrap": wrap}
            | ({"bg_color": "#FFF9E5", "border": 1, "border_color": "#D9D2B8"} if shaded else {})
            | ({"align": "right", "indent": 1} if kind is Decimal and not left else {"align": "left"})
        )

    def _finish(self, page: Any, sheet: Sheet, columns: int) -> None:
        rows = len(sheet.shown)
        page.freeze_panes(1, int(sheet.headings[0] == entries.ID))
        if sheet.name != entries.SUMMARY:
            page.autofilter(0, 0, rows, columns - 1)
        if entries.DISPOSITION in sheet.headings and rows:
            column = sheet.headings.index("Disposition")
            choices = {"validate": "list", "source": list(entries.DISPOSITIONS), "show_error": False}
            page.data_validation(1, column, rows, column, choices)
        page.set_landscape()
        page.fit_to_pages(2 if sheet.name == entries.FINDINGS else 1, 0)
        page.repeat_rows(0)
        page.set_footer("&L&A&RPage &P of &N")


def _width(heading: str, values: list[CellValue]) -> int:
    """Size a column in characters, with room for a filter button and thousands separators."""
    longest = max((len(str(value)) for value in values if value is not None), default=0)
    return _WIDTHS.get(heading) or min(max(len(heading), longest) + 4, _WIDEST_COLUMN)


def _wrapped_lines(text: str, width: int) -> int:
    return sum(len(line) // (width - 2) + 1 for line in text.split("\n"))


def _write(page: Any, row: int, column: int, value: CellValue, style: Any) -> None:
    if value is None or value == "":
        page.write_blank(row, column, None, style)
    elif isinstance(value, date) and value.year >= _FIRST_YEAR:
        page.write_datetime(row, column, value, style)
    elif isinstance(value, float | Decimal) or (isinstance(value, int) and abs(value) < 10**_EXACT_DIGITS):
        page.write_number(row, column, value, style)
    else:
        _write_text(page, row, column, str(value), style)


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > _CELL_LIMIT // 2 and len(units := text.encode("utf-16-le")) > 2 * _CELL_LIMIT:
        text = (
            units[: 2 * (_CELL_LIMIT - len(entries.CUT_SHORT))].decode("utf-16-le", errors="ignore")
            + entries.CUT_SHORT
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup. In pieces, it is escaped like any other text.
        page.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        page.write_string(row, column, text, style)
