"""HTML tables and Excel 2003 XML, which many systems save under an `.xls` name."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser

from ledgertrace.books.tables.grids.grid import MAX_COLUMNS, HeldGrid, Row, check_width, to_frame
from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError

SIGNATURE = re.compile(r"\s*<.*?<(?:\w+:)?(?:table|workbook|body)\b", re.IGNORECASE | re.DOTALL)
# Its cells are held in memory as Python text, at about ten times the size of the file.
MAX_MARKUP_BYTES = 2**29


class _TableParser(HTMLParser):
    """Collects rows by sheet. This parser knows no DTD, so it expands and fetches no entity of the file's."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets: dict[str | None, list[Row]] = {None: []}
        self.open_tables = 0
        self._sheet: str | None = None
        self._cell: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, rows = tag.rpartition(":")[2], self.sheets[self._sheet]
        given = {key.rpartition(":")[2]: value or "" for key, value in attrs}
        if tag == "worksheet":
            self._sheet = given.get("name")
            self.sheets.setdefault(self._sheet, [])
        elif tag == "table":
            self.open_tables += 1
        elif tag in ("tr", "row"):
            # A page may be one long line, so rows are numbered as a spreadsheet shows them.
            rows.append(Row(_number(given, "index", 2**31) or (rows[-1].line + 1 if rows else 1), []))
            self._cell = None
        elif tag in ("td", "th", "cell") and rows:
            cells = rows[-1].cells
            cells += [""] * (_number(given, "index") - 1 - len(cells))
            self._cell = len(cells)
            cells += [""] * max(_number(given, "colspan"), _number(given, "mergeacross") + 1)
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        self.open_tables -= tag == "table"
        if tag in ("td", "th", "cell", "table"):
            self._cell = None

    def handle_data(self, data: str) -> None:
        if self._cell is not None and (rows := self.sheets[self._sheet]) and self._cell < len(rows[-1].cells):
            rows[-1].cells[self._cell] += re.sub(r"[ \t\n]+", " ", data)


def _number(attributes: dict[str, str], key: str, most: int = MAX_COLUMNS) -> int:
    value = attributes.get(key, "")[:10]
    return min(int(value), most) if value.isdecimal() else 0


def read_markup(text: Iterable[str], size: int, name: str) -> list[HeldGrid]:
    """Read the rows of each sheet, or of all the tables of a page together."""
    if size > MAX_MARKUP_BYTES:
        raise InputError(
            f"{place(name)}: it is larger than the limit of {MAX_MARKUP_BYTES // 2**20} MB for a table saved "
            "as HTML or XML. Export it as CSV."
        )
    parser = _TableParser()
    for block in text:
        parser.feed(block)
    if parser.open_tables > 0:
        raise InputError(
            f"{place(name)}: it ends before its table does, so it has been truncated. Export or copy "
            f"it again."
        )
    widths = {sheet: max(len(row.cells) for row in rows) for sheet, rows in parser.sheets.items() if rows}
    for sheet, width in widths.items():
        check_width(width, place(name, sheet))
    return [HeldGrid(to_frame(parser.sheets[sheet], width), sheet) for sheet, width in widths.items()]
