"""Excel and OpenDocument workbooks."""

import html
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase

import fastexcel
import polars as pl

from ledgertrace.books.tables.grids.grid import HeldGrid, cell_names, check_width
from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A full sheet of a million rows and twenty columns unpacks to about 0.8 GB.
MAX_UNPACKED_BYTES = 4 * 2**30
# A sheet is held as a rectangle, at 32 bytes a cell whether it is filled or not.
MAX_CELLS = 60_000_000
# A rectangle above this size, with this many times more cells than values, is the work of a stray cell.
MAX_SPARSE_CELLS, MAX_SPARSENESS = 5_000_000, 100
_MEASURED_BYTES = 2**28

_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)(?<!/)>(<f[^>]*?(?:/>|>([^<]*)</f>))?(?:<v>([^<]*)</v>)?')
_WIDE_CELL = re.compile(rb' r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')
_LAST_CELL = re.compile(rb' r="([A-Z]+)(\d+)"')
_THREE_DECIMALS = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: s="\d+"| t="n")*><v>-?[1-9]\d?\d?\.\d{3}')
_UNSURE, _COMMA = r"^-?[1-9]\d?\d?\.\d{3}$", r"^\W*[\d. ]+,\d\d?\W*$"

Fault = tuple[int, int, str]  # a row, a column, and the text to show for the cell


@dataclass
class _CellFixes:
    """What a sheet's XML shows that its text does not."""

    faults: list[Fault] = field(default_factory=list)
    decimals: set[tuple[int, int]] = field(default_factory=set)  # true numbers that look like 1.234


def read_workbook(path: Path, name: str) -> list[HeldGrid]:
    """Read every sheet as text."""
    try:
        fixes, counts_from_1904 = _scan_package(path, name) if zipfile.is_zipfile(path) else ({}, False)
        book = fastexcel.read_excel(path.read_bytes())  # by content, since the extension may be wrong
        return [
            HeldGrid(
                _cells(book, sheet, fixes.get(sheet, _CellFixes()), name),
                sheet,
                counts_from_1904=counts_from_1904,
            )
            for sheet in book.sheet_names
        ]
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        UnicodeError,
    ):
        raise InputError(
            f"{place(name)}: it cannot be opened as a workbook. It is truncated, damaged, protected by a "
            "password, or an archive of other files. Unpack it, or save it again without a password."
        ) from None


def _cells(book: fastexcel.ExcelReader, name: str, fixes: _CellFixes, file: str) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    check_width(sheet.width, place(file, name))
    cells = sheet.to_polars()
    has_commas = bool(fixes.decimals) and any(column.str.contains(_COMMA).any() for column in cells)
    for position, column in enumerate(sheet.selected_columns):
        index, text = column.absolute_index, cells[:, position]
        texts = {row: shown for row, i, shown in fixes.faults if i == index and row < cells.height}
        if has_commas:  # a fourth decimal keeps a true number from being read as thousands
            unsure = text.str.contains(_UNSURE).arg_true()
            texts |= {row: f"{text[row]}0" for row in unsure if (row, index) in fixes.decimals}
        if texts:
            cells.replace_column(position, text.scatter(list(texts), list(texts.values())))
    cells.columns = cell_names(cells.width)
    return cells.with_row_index("line", 1)


def _scan_package(path: Path, name: str) -> tuple[dict[str, _CellFixes], bool]:
    """Check a workbook's size, look through each sheet, and tell whether its dates count from 1904."""
    with zipfile.ZipFile(path) as package:
        if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{place(name)}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB. "
                "Export it as CSV."
            )
        if "content.xml" in package.namelist():
            _check_open_document(package, place(name))
        if "xl/workbook.xml" not in package.namelist():
            return {}, False
        index = package.read("xl/workbook.xml").decode()
        links = _tags(package.read("xl/_rels/workbook.xml.rels").decode(), "Relationship")
        parts = {link["Id"]: "xl/" + link["Target"].removeprefix("/xl/") for link in links}
        # Excel names itself in a workbook that it has calculated. Some programs store 0 for every result.
        is_calculated = "fullCalcOnLoad" not in index and "<fileVersion" in index
        fixes = {
            sheet["name"]: _find_cell_fixes(
                _xml_chunks(package, parts[sheet["id"]], place(name, sheet["name"])), is_calculated
            )
            for sheet in _tags(index, "sheet")
            if sheet.get("id") in parts
        }
        return fixes, any(tag.get("date1904") in ("1", "true") for tag in _tags(index, "workbookPr"))


def _tags(xml: str, tag: str) -> list[dict[str, str]]:
    return [
        {key: html.unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', attributes)}
        for attributes in re.findall(rf"<(?:\w+:)?{tag}\s([^>]*)>", xml)
    ]


def _find_cell_fixes(chunks: Iterator[bytes], is_calculated: bool) -> _CellFixes:
    """List each error, each formula that has no result, and each number with three decimals."""
    found, zeros = _CellFixes(), []
    for xml in chunks:
        found.decimals |= {(int(row) - 1, _column(letters)) for letters, row in _THREE_DECIMALS.findall(xml)}
        special = _CELL.findall(xml) if b"<f" in xml or b't="e"' in xml else ()
        for letters, row, attributes, formula, source, value in special:
            spot, text = (int(row) - 1, _column(letters)), html.unescape(source.decode())
            # QuickBooks writes an amount as a formula that is just the number.
            text = text if re.fullmatch(r"-?[\d.]+", text) else f"={text}"
            if b't="e"' in attributes:
                found.faults.append((*spot, value.decode() or "#N/A"))
            elif formula and value in (b"0", b"0.0"):
                zeros.append((*spot, text))
            elif formula and value:
                is_calculated = True
            elif formula and b't="str"' not in attributes:
                found.faults.append((*spot, text))
    found.faults += [] if is_calculated else zeros
    return found


def _xml_chunks(package: zipfile.ZipFile, part: str, where: str) -> Iterator[bytes]:
    """Give a sheet's XML in runs of whole rows, and refuse it if its cells span too large a rectangle.

    The extent that a sheet declares may be wrong either way, so the cells themselves are measured.
    """
    values, last_row, width, corner = 0, 0, len(ascii_uppercase), ""
    with package.open(part) as sheet:
        rest = b""
        while piece := sheet.read(2**22):
            xml, _, rest = (rest[-(2**22) :] + piece).rpartition(b"row>")
            values += (xml.count(b"v>") + xml.count(b"is>")) // 2
            width = max([width, *(_column(letters) + 1 for letters in set(_WIDE_CELL.findall(xml)))])
            last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"), 0)
            if last := _LAST_CELL.match(xml, max(xml.rfind(b' r="', 0, last_value), 0)):
                last_row, corner = max(last_row, int(last[2])), (last[1] + last[2]).decode()
            check_width(width, where)
            yield xml
    _check_extent(last_row * width, values, corner, where)


def _check_open_document(package: zipfile.ZipFile, where: str) -> None:
    """Measure the sheets of an OpenDocument workbook, in which one tag can stand for a million rows."""
    with package.open("content.xml") as content:
        for sheet in content.read(_MEASURED_BYTES).split(b"<table:table "):
            xml = sheet[: sheet.rfind(b"value-type=") + 1]
            repeats = re.findall(rb'rows-repeated="(\d{1,9})"', xml)
            rows = xml.count(b"<table:table-row") + sum(int(count) - 1 for count in repeats)
            skipped = re.findall(rb'columns-repeated="(\d{2,9})"[^>]*>(?!\s*</table:table-row)', xml)
            width = len(ascii_uppercase) + max(map(int, skipped), default=0)
            _check_extent(rows * width, xml.count(b"value-type=") + 1, f"row {rows:,}", where)


def _check_extent(cells: int, values: int, corner: str, where: str) -> None:
    if cells > MAX_CELLS or cells > max(MAX_SPARSE_CELLS, MAX_SPARSENESS * values):
        limit = MAX_CELLS if cells > MAX_CELLS else MAX_SPARSE_CELLS
        raise InputError(
            f"{where}: its {values:,} values reach as far as {corner}, and span more than "
            f"the limit of {limit:,} "
            "cells. Delete any stray cell beyond the table, or export it as CSV."
        )


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
