"""The balances and totals that a statement prints, known by their labels."""

from dataclasses import dataclass

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.cells import PdfCell, PrintedDate
from ledgertrace.books.pdf.columns import Header
from ledgertrace.books.pdf.lines import TextLine

_ROLES = {
    "carried": words.CARRIED,
    "opening": words.OPENING,
    "closing": words.CLOSING,
    "dated": words.DATED_BALANCE,
    "total": words.TOTAL,
}


@dataclass(eq=False)
class Stated:
    """A labelled amount: an `opening`, `closing`, `carried` or `dated` balance, a `total`, or `other`."""

    line: TextLine
    role: str
    label: str
    amount: PdfCell
    column: str | None = None
    date: PrintedDate | None = None
    in_table: bool = False


def _role(label: str) -> str:
    if words.NOT_THIS_PERIOD.search(label) or len(label) > 60:
        return "other"
    return next((role for role, pattern in _ROLES.items() if pattern.search(label)), "other")


def stated_figures(
    line: TextLine,
    cells: list[PdfCell],
    before: list[tuple[TextLine, list[PdfCell]]],
    header: Header | None,
    is_row: bool,
) -> list[Stated]:
    """Give a line's amounts with the labels to their left, or else those on the lines `before`."""
    groups: list[tuple[list[PdfCell], list[PdfCell]]] = [([], [])]
    for cell in cells:
        if cell.value is None and groups[-1][1]:
            groups.append(([], []))
        groups[-1][cell.value is not None].append(cell)
    found: list[Stated] = []
    for leading, amounts in groups:
        if not amounts:
            continue
        texts = [label for cell in leading if cell.is_text and (label := words.squash(cell.text))]
        date = next((cell.date for cell in reversed(leading) if cell.date), None)
        # Another box may stand to the left, so the nearest words count first.
        labels = ["".join(texts[start:]) for start in reversed(range(len(texts)))][:8] or [""]
        label = min(labels, key=lambda label: {"other": 2, "dated": 1}.get(_role(label), 0))
        role = _role(label)
        if is_row and not _is_balance_row(role, "".join(texts)):
            continue
        columns = [header.role(cell) if header else None for cell in amounts]
        has_totals = role not in ("total", "other") and (
            role == "carried" or len(amounts) > 2 or columns[-1] == "balance"
        )
        for place, (cell, column) in enumerate(zip(amounts, columns, strict=True)):
            if not texts:
                above, when = _above(line, cell, before)
                found.append(Stated(line, _role(above), above, cell, None, when))
            elif place == len(amounts) - 1 or not has_totals:
                found.append(Stated(line, role, label, cell, column, date))
            else:  # the totals of the columns, beside a balance
                found.append(Stated(line, "total", "", cell, column))
    return found


def _is_balance_row(role: str, text: str) -> bool:
    """A row may be a payment to Total or to New Balance, so the label must be nearly all its text."""
    if role in ("total", "other") or ("newbalance" in text and text != "newbalance"):
        return False
    found = _ROLES[role].search(text)
    return found is not None and len(text) - len(found[0]) < 18


def _above(
    line: TextLine, amount: PdfCell, before: list[tuple[TextLine, list[PdfCell]]]
) -> tuple[str, PrintedDate | None]:
    """Give the label that stands over an amount, as in a summary that runs across the page."""
    over: list[PdfCell] = []
    for upper, cells in reversed(before):
        is_near = upper.page == line.page and line.depth - upper.depth < 4 * line.words[0].height
        if not is_near or any(cell.value is not None for cell in cells) or (over and len(cells) < 2):
            break
        over = [cell for cell in cells if cell.left < amount.right and cell.right > amount.left] + over
        if _role(words.squash("".join(cell.text for cell in over if cell.is_text))) in ("opening", "closing"):
            break
    label = words.squash("".join(cell.text for cell in over if cell.is_text))
    date = next((cell.date for cell in over if cell.date), None)
    return ("" if _role(label) == "dated" and not date else label), date
