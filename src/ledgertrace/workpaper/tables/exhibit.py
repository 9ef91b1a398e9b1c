"""A table that is defined once, and is then shown on the page, in the app and in the workbook alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

import polars as pl

from ledgertrace.books.money import to_decimal
from ledgertrace.schemes.schedule import Figure, Money
from ledgertrace.workpaper import words
from ledgertrace.workpaper.tables.rows import CellValue

Value = Figure | Decimal


@dataclass(frozen=True)
class Field:
    """A column. In a spreadsheet each stands alone. To fit a page, some join the cell to their left.

    Attributes:
        kind: Its format. `money` is in `money.UNIT` unless it is a `Decimal`. A `code` has no separators.
        joined_by: If given, the column follows the one before in the same cell, after this text.
        is_note: It stands beneath the column before, in small type, after its own heading.
        title: The page's heading, where the cell holds several columns.
        adds_up: The page shows its total.
        keep_if_empty: It stays in a spreadsheet even if it is empty.
    """

    heading: str
    values: pl.Series | Sequence[Value]
    kind: Literal["text", "money", "number", "code", "date", "place"] = "text"
    joined_by: str | None = None
    is_note: bool = False
    title: str | None = None
    adds_up: bool = False
    keep_if_empty: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether no row has a value."""
        if isinstance(self.values, pl.Series):
            return self.values.null_count() == len(self.values)
        return all(value is None or value == "" for value in self.values)

    @property
    def total(self) -> int:
        """The sum of a column of money, in `money.UNIT`."""
        return sum(value for value in self.values if isinstance(value, int))

    def at(self, positions: Sequence[int]) -> list[Value]:
        """Give some of the values, with money as exact decimals."""
        if isinstance(self.values, pl.Series) and positions == range(len(self.values)):
            values: list[Value] = self.values.to_list()
        elif isinstance(self.values, pl.Series):
            values = self.values.gather(pl.Series(positions, dtype=pl.UInt32)).to_list()
        else:
            values = [self.values[position] for position in positions]
        in_units = int if self.kind == "money" else Money
        return [to_decimal(value) if isinstance(value, in_units) else value for value in values]


def field_of(heading: str, values: Sequence[Figure]) -> Field:
    """Make a column of a scheme's own figures, formatted by their type. Text becomes a note."""
    given = [value for value in values if value is not None]
    if all(isinstance(value, date) for value in given):
        return Field(heading, values, "date")
    if all(isinstance(value, int | float) for value in given):
        return Field(heading, values, "number")
    return Field(heading, values, is_note=True)


class PrintedCell(NamedTuple):
    """A cell of the page, with the notes beneath it as pairs of heading and text."""

    kind: str
    text: str
    notes: list[tuple[str, str]]


@dataclass(frozen=True)
class Exhibit:
    """Columns of one length. `sheet` is where the workbook has all the rows.

    `keys` name the rows that can be ticked as vouched. `total_by` gives each row's group, such as its
    currency, where one total of all the rows would mean nothing.
    """

    sheet: str
    fields: Sequence[Field]
    keys: pl.Series | Sequence[str] | None = None
    total_by: pl.Series | Sequence[str] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.fields[0].values) if self.fields else 0

    @property
    def headings(self) -> list[str]:
        """The headings of a spreadsheet."""
        return [column.heading for column in self.fields]

    def cells(self) -> Iterator[tuple[CellValue, ...]]:
        """Give every row for a spreadsheet."""
        positions = range(len(self))
        return zip(*(column.at(positions) for column in self.fields), strict=True)

    @property
    def layout(self) -> list[list[Field]]:
        """The page's columns, each with the fields that share its cells. Empty ones are left out."""
        columns: list[list[Field]] = []
        for column in self.fields:
            if columns and (column.is_note or column.joined_by is not None):
                columns[-1].append(column)
            else:
                columns.append([column])
        return [fields for fields in columns if not all(column.is_empty for column in fields)]

    def printed(self, positions: Sequence[int]) -> Iterator[tuple[int, tuple[PrintedCell, ...]]]:
        """Give some rows for the page, each after its position."""
        columns = (_printed(fields, positions) for fields in self.layout)
        return zip(positions, zip(*columns, strict=True), strict=True)


def _printed(fields: list[Field], positions: Sequence[int]) -> Iterator[PrintedCell]:
    texts = ([_text(value, column) for value in column.at(positions)] for column in fields)
    for row in zip(*texts, strict=True):
        line, notes = "", []
        for column, text in zip(fields, row, strict=True):
            if text and column.is_note:
                notes.append((column.heading, text))
            elif text:
                line += f"{column.joined_by or ''}{text}" if line else text
        yield PrintedCell(fields[0].kind, line, notes)


def _text(value: Value, column: Field) -> str:
    is_label = column.kind in ("code", "place") and isinstance(value, int)
    return str(value) if is_label else words.figure(value)


def source_fields(frame: pl.DataFrame, prefix: str = "", title: str = "Source") -> list[Field]:
    """Give the columns that say where each row stands in the client's files, as in `gl.csv:88`."""
    names = [name for name in ("file", "sheet", "line") if prefix + name in frame.columns]
    joints = {"file": None, "sheet": ", ", "line": ":"}
    return [
        Field(
            (prefix + name).replace("_", " ").capitalize(),
            frame[prefix + name],
            "place",
            joints[name],
            title=title,
        )
        for name in names
    ]
