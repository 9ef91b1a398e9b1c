"""Which of a line's amounts and dates are those of a row, by the columns in which they stand."""

import re

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.cells import AmountStyle, PdfCell, PrintedDate, as_amount
from ledgertrace.books.pdf.columns import MONEY_ROLES, REACH, Header


def row_figures(cells: list[PdfCell], header: Header | None, is_dated: bool) -> list[tuple[str, PdfCell]]:
    """Give a line's amounts under the roles of their columns."""
    amounts = [cell for cell in cells if cell.value is not None]
    if header:
        roles = [(header.role(cell), cell) for cell in amounts]
        found = [(role, cell) for role, cell in roles if role in MONEY_ROLES and not _is_in_text(cell, cells)]
        if found or not is_dated or any(role for role, _ in roles):
            return [(role, cell) for role, cell in found if role]
    ending = [cell for cell in cells[-2:] if cell in amounts and not _is_in_text(cell, cells)]
    if not ending or ending[-1] is not cells[-1]:
        return []
    return [(f"{ending[0].right:.0f}", ending[0]), *(("balance", cell) for cell in ending[1:])]


def posted_and_value(
    dates: list[PdfCell], header: Header | None
) -> tuple[PrintedDate | None, PrintedDate | None]:
    """Pick the day of posting and the value date among a row's dates, by their headings."""
    if len(dates) < 2 or not header:
        return dates[0].date if dates else None, None
    titled = [(header.above(cell), cell.date) for cell in dates]
    value = next((date for title, date in titled if words.VALUE_DATE.search(title)), None)
    titled.sort(
        key=lambda pair: bool(words.VALUE_DATE.search(pair[0])) - bool(words.POSTING_DATE.search(pair[0]))
    )
    return titled[0][1], value


def _is_in_text(amount: PdfCell, cells: list[PdfCell]) -> bool:
    """Whether an amount is part of a sentence, with words close on either side."""
    place = cells.index(amount)
    space = 1.2 * (amount.right - amount.left) / len(amount.text)
    if place + 1 < len(cells) and cells[place + 1].is_text and cells[place + 1].left - amount.right < space:
        return bool(re.search(r"[^\W\d]{2}", cells[place + 1].text))
    return False


def side_by_side(cells: list[PdfCell]) -> list[list[PdfCell]]:
    """Part a line that holds several rows, as lists of cheques and of daily balances do."""
    shape = "".join("d" if cell.date else "t" if cell.is_text else "a" for cell in cells)
    for piece in ("t{0,2}dt{0,2}a", "t{0,2}at?d"):
        if re.fullmatch(f"(?:{piece}){{2,}}t?", shape) and all(len(words.squash(c.text)) < 9 for c in cells):
            return [cells[found.start() : found.end()] for found in re.finditer(piece, shape)]
    return []


def with_short_amounts(cells: list[PdfCell], header: Header, style: AmountStyle) -> list[PdfCell]:
    """Read whole numbers in the money columns of a row as amounts. A page's number has no row around it."""
    columns = [heading.word for heading in header.headings if heading.role in MONEY_ROLES]
    starts_in_text = cells[0].right < min(word.left - REACH * word.height for word in columns)
    if len(cells) < 3 or not starts_in_text or not (cells[0].date or any(cell.value for cell in cells)):
        return cells
    return [
        as_amount(c, style) if any(header.is_under(role, c) for role in MONEY_ROLES) else c for c in cells
    ]
