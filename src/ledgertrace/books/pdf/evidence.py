"""What one statement offers as proof: its rows beside its stated balances and totals."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.cells import PdfCell
from ledgertrace.books.pdf.items import PrintedRow
from ledgertrace.books.pdf.labels import Stated
from ledgertrace.books.pdf.vocabulary import IN, OUT


class UnprovedError(Exception):
    """Why a reading fails. `progress` is the number of stated figures that it did reproduce."""

    def __init__(self, cause: str, progress: int = 0) -> None:
        super().__init__(cause)
        self.progress = progress


@dataclass
class Evidence:
    """A statement's rows and stated figures, in the order printed."""

    items: Sequence[PrintedRow | Stated]
    dates: Sequence[date]
    is_card: bool

    def __post_init__(self) -> None:
        self.rows = [item for item in self.items if isinstance(item, PrintedRow)]
        self.stated = [item for item in self.items if isinstance(item, Stated)]
        self.place = {row: place for place, row in enumerate(self.rows)}
        self.hints = [words.row_direction(" ".join(row.text)) for row in self.rows]
        self.totals: dict[int, set[int]] = {IN: set(), OUT: set()}
        for figure in self.stated:
            if figure.role in ("total", "other") and not words.NOT_THIS_PERIOD.search(figure.label):
                by_column = (
                    {"in": IN, "out": OUT}.get(figure.column or "") if figure.role == "total" else None
                )
                if way := words.direction(figure.label, self.is_card) or by_column:
                    self.totals[way].add(figure.amount.value or 0)

    def ends(self, role: str, balance_sign: int) -> list[int]:
        """List the opening or the closing balances that are stated."""
        return [balance(figure, balance_sign) for figure in self.stated if figure.role == role]

    def pages(self) -> str:
        """Name the pages of the rows."""
        first, last = self.rows[0].line.page, self.rows[-1].line.page
        return f"page {first}" if first == last else f"pages {first} to {last}"


def balance(figure: Stated | PdfCell, balance_sign: int) -> int:
    """Give a balance as the holder sees it. `balance_sign` is OUT where an unmarked balance is owed."""
    cell = figure.amount if isinstance(figure, Stated) else figure
    way = {"CR": IN, "DR": OUT, "-": -balance_sign}.get(cell.mark, balance_sign)
    if isinstance(figure, Stated) and not cell.mark:
        is_debit = words.OVERDRAWN.search(figure.label) or (figure.column == "out" and figure.in_table)
        way = OUT if is_debit else way
    return way * (cell.value or 0)
