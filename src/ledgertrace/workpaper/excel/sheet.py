"""One sheet of the workbook, and how exhibits become one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ledgertrace.workpaper.tables.exhibit import Exhibit
from ledgertrace.workpaper.tables.rows import CellValue, fair_share

SheetRow = tuple[CellValue, ...]

# A workbook takes a second to write for every few thousand rows. A longer table goes whole into a CSV file.
SHEET_ROWS = 5_000


@dataclass(frozen=True)
class Sheet:
    """A table. `excerpt` is what the workbook shows of it, where that is not simply its first rows."""

    name: str
    headings: Sequence[str]
    rows: list[SheetRow]
    excerpt: list[SheetRow] | None = None
    added: Sequence[str] = ()  # columns of entries beyond the usual ones

    @property
    def shown(self) -> list[SheetRow]:
        """The rows that go into the workbook."""
        return self.rows[:SHEET_ROWS] if self.excerpt is None else self.excerpt

    @property
    def is_cut(self) -> bool:
        """Whether the workbook lacks some of the rows."""
        return len(self.shown) < len(self.rows)


def overflow_name(sheet: str) -> str:
    """Name the file that holds the whole of a table too long for its sheet."""
    return f"workpaper-{sheet.lower().replace(' ', '-')}.csv"


def share_of_a_sheet(sizes: Sequence[int]) -> int:
    """Find the most rows that each of several tables may have, if they are to share a sheet."""
    return fair_share(sizes, SHEET_ROWS)


def stacked(name: str, parts: Iterable[tuple[Mapping[str, CellValue], Exhibit]]) -> Sheet:
    """Put exhibits beneath one another, each row after the cells that say whose it is.

    Columns are matched by heading, and empty ones are left out.
    """
    records: list[dict[str, CellValue]] = []
    headings: dict[str, None] = {}
    for labels, exhibit in parts:
        filled = Exhibit(
            name, [column for column in exhibit.fields if column.keep_if_empty or not column.is_empty]
        )
        own = filled.headings
        headings |= dict.fromkeys([*(heading for heading, label in labels.items() if label), *own])
        records += [{**labels, **dict(zip(own, row, strict=True))} for row in filled.cells()]
    return Sheet(name, list(headings), [tuple(map(record.get, headings)) for record in records])


def sheet_of(exhibit: Exhibit) -> Sheet:
    """Give one exhibit a sheet of its own."""
    return stacked(exhibit.sheet, [({}, exhibit)])
