"""What a statement's lines turn out to be: rows, stated figures and remarks."""

from dataclasses import dataclass

from ledgertrace.books.pdf.cells import PdfCell, PrintedDate
from ledgertrace.books.pdf.labels import Stated
from ledgertrace.books.pdf.lines import TextLine


@dataclass(eq=False)
class Section:
    """Rows under one title, which is squashed. It runs on over page breaks."""

    title: str = ""


@dataclass(eq=False)
class PrintedRow:
    """An amount that may be a movement. A `loose` one has no date and stands apart from the rows that do."""

    line: TextLine
    section: Section
    amount: PdfCell
    column: str  # "in", "out", "amount", or the position of a column that has no heading
    text: list[str]
    date: PrintedDate | None = None
    value_date: PrintedDate | None = None
    balance: PdfCell | None = None
    party: str | None = None
    loose: bool = False
    has_bad_date: bool = False  # something else stands where its date should


@dataclass
class Remark:
    """A line that is no row: it may name the account, the currency or the period."""

    line: TextLine
    cells: list[PdfCell]


PrintedItem = PrintedRow | Stated | Remark
