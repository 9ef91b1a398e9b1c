"""Excel and OpenDocument workbooks."""

import html
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import fastexcel

from ledgertrace.books.tables.grids.grid import HeldGrid, cell_names
from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A full sheet of a million rows and twenty columns unpacks to about 0.8 GB.
MAX_UNPACKED_BYTES = 4 * 2**30
# A sheet is held as a rectangle, so one stray cell in its far corner would take 16 billion.
MAX_CELLS = 200_000_000

_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)(?<!/)>(<f[^>]*?(?:/>|>([^<]*)</f>))?(?:<v>([^<]*)</v>)?')
_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')

Fault = tuple[int, int, str]  # a row, a column, and the text to show for the cell


def read_workbook(path: Path, name: str) -> list[HeldGrid]:
    """Read every sheet as text."""
    try:
        faults = _scan_package(path, name) if zipfile.is_zipfile(path) else {}
        book = fastexcel.read_excel(path.read_bytes())  # by content, since the extension may be wrong
        return [_grid(book, sheet, faults.get(sheet, [])) for sheet in book.sheet_names]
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


def _grid(book: fastexcel.ExcelReader, name: str, faults: list[Fault]) -> HeldGrid:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    cells = sheet.to_polars()
    for position, column in enumerate(sheet.selected_columns):
        texts = {row: text for row, i, text in faults if i == column.absolute_index and row < cells.height}
        if texts:
            cells.replace_column(position, cells[:, position].scatter(list(texts), list(texts.values())))
    cells.columns = cell_names(cells.width)
    return HeldGrid(cells.with_row_index("line", 1), name)


def _scan_package(path: Path, name: str) -> dict[str, list[Fault]]:
    """Check a workbook's size, and list by sheet the cells that would be read as blank or zero in error."""
    with zipfile.ZipFile(path) as package:
        if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{place(name)}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB. "
                "Export it as CSV."
            )
        if "xl/workbook.xml" not in package.namelist():
            return {}
        index = package.read("xl/workbook.xml").decode()
        links = _tags(package.read("xl/_rels/workbook.xml.rels").decode(), "Relationship")
        parts = {link["Id"]: "xl/" + link["Target"].removeprefix("/xl/") for link in links}
        # Excel names itself in a workbook that it has calculated. Some programs store 0 for every result.
        is_calculated = "fullCalcOnLoad" not in index and "<fileVersion" in index
        return {
            sheet["name"]: _faults(package, parts[sheet["id"]], place(name, sheet["name"]), is_calculated)
            for sheet in _tags(index, "sheet")
            if sheet.get("id") in parts
        }


def _tags(xml: str, tag: str) -> list[dict[str, str]]:
    return [
        {key: html.unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', attributes)}
        for attributes in re.findall(rf"<(?:\w+:)?{tag}\s([^>]*)>", xml)
    ]


def _faults(package: zipfile.ZipFile, part: str, where: str, is_calculated: bool) -> list[Fault]:
    """List each error, and each formula that has no result."""
    faults: list[Fault] = []
    zeros: list[Fault] = []
    for letters, row, attributes, formula, source, value in _special_cells(package, part, where):
        spot, text = (int(row) - 1, _column(letters)), html.unescape(source.decode())
        # QuickBooks writes an amount as a formula that is just the number.
        text = text if re.fullmatch(r"-?[\d.]+", text) else f"={text}"
        if b't="e"' in attributes:
            faults.append((*spot, value.decode() or "#N/A"))
        elif formula and value in (b"0", b"0.0"):
            zeros.append((*spot, text))
        elif formula and value:
            is_calculated = True
        elif formula and b't="str"' not in attributes:
            faults.append((*spot, text))
    return faults if is_calculated else faults + zeros


def _special_cells(package: zipfile.ZipFile, part: str, where: str) -> Iterator[tuple[bytes, ...]]:
    """Give the cells of those stretches of a sheet that hold a formula or an error."""
    with package.open(part) as sheet:
        rest = b""
        while piece := sheet.read(2**22):
            xml, _, rest = (rest[-(2**22) :] + piece).rpartition(b"</row>")
            extent = _EXTENT.search(xml, 0, 4096)
            if extent and (_column(extent[1]) + 1) * int(extent[2]) > MAX_CELLS:
                raise InputError(
                    f"{where}: it spans more than the limit of {MAX_CELLS:,} cells. Delete the rows and "
                    "columns beyond the table, or export it as CSV."
                )
            if b"<f" in xml or b't="e"' in xml:
                yield from _CELL.findall(xml)


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
