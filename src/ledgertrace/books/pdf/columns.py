"""The headings of a table, and the column in which a cell stands."""

from dataclasses import dataclass
from typing import NamedTuple

from ledgertrace.books.pdf.cells import CELL_GAP, PdfCell
from ledgertrace.books.pdf.lines import TextLine, Word
from ledgertrace.books.pdf.vocabulary import COLUMNS, EITHER_WAY, squash

MONEY_ROLES = ("in", "out", "amount", "balance")
# Figures are set to the right and headings often to the left, so they may miss by this many type heights.
REACH = 5


class Heading(NamedTuple):
    """One word that says what its column holds."""

    role: str
    word: Word


@dataclass(frozen=True)
class Header:
    """The headings of a table, which may take up several lines."""

    headings: list[Heading]
    words: list[Word]

    def role(self, cell: PdfCell) -> str | None:
        """Say what the column of an amount holds, or give None if it stands among the text."""
        nearest = min(self.headings, key=lambda heading: _distance(heading.word, cell))
        if nearest.role not in (*MONEY_ROLES, "foreign"):
            return None
        return nearest.role if _distance(nearest.word, cell)[0] < REACH * nearest.word.height else None

    def is_under(self, role: str, cell: PdfCell) -> bool:
        """Whether a cell stands right under a heading of some role."""
        return any(h.role == role and _distance(h.word, cell)[0] == 0 for h in self.headings)

    def above(self, cell: PdfCell) -> str:
        """Give the squashed words that stand over a cell."""
        return squash("".join(word.text for word in self.words if _distance(word, cell)[0] == 0))


def _distance(word: Word, cell: PdfCell | Word) -> tuple[float, float]:
    """Give the gap between two extents, and then that between their right edges."""
    return max(word.left - cell.right, cell.left - word.right, 0), abs(word.right - cell.right)


def _role(text: str) -> str | None:
    label = squash(text)
    if EITHER_WAY.fullmatch(label):
        return "amount"
    return next((role for role, pattern in COLUMNS.items() if pattern.fullmatch(label)), None)


def find_header(lines: list[TextLine], cells: list[list[PdfCell]], place: int) -> tuple[Header, range] | None:
    """Read a header at some line, with the lines close above and below that carry on its headings."""

    def is_headings(at: int) -> bool:
        return all(cell.is_text and cell.text.count(" ") < 9 for cell in cells[at])

    def carries_on(at: int) -> bool:
        if not 0 <= at < len(lines) or lines[at].page != line.page or not is_headings(at):
            return False
        # A lone title at the margin names the section.
        is_title = len(cells[at]) == 1 and lines[at].words[0].left < line.words[0].right
        is_worded = any(_role(word.text) for word in lines[at].words)
        return is_worded and not is_title and abs(lines[at].depth - line.depth) < 1.5 * line.words[0].height

    line = lines[place]
    if len(cells[place]) < 2 or not is_headings(place):
        return None
    if not {"date", "text"} & {_role(word.text) for word in line.words}:
        return None
    span = range(place - carries_on(place - 1), place + 1 + carries_on(place + 1))
    words = [word for at in span for word in lines[at].words]
    found = [Heading(role, word) for word in words if (role := _role(word.text))]
    headings = [Heading(role, one.word) for one in found if (role := _role_among(one, found, words))]
    if not any(heading.role in MONEY_ROLES for heading in headings):
        return None
    return Header(headings, words), span


def _role_among(heading: Heading, others: list[Heading], words: list[Word]) -> str | None:
    """Read words that stand together as one heading, as in "Debit amount" or "Payments in"."""
    word, role = heading.word, heading.role
    near = [one for one in others if _distance(one.word, word)[0] < CELL_GAP * word.height]
    roles, texts = {one.role for one in near}, {squash(one.word.text) for one in near}
    if "in" in texts and "amount" in roles:
        return "amount"  # "Amount in" or "Amount in EUR": the balances will tell
    if squash(word.text) == "in" and "balance" in roles:
        return None
    if role == "amount":
        qualifiers = {one.role for one in near if one.role != "balance" or one.word.left < word.right}
        return next((other for other in ("foreign", "balance", "in", "out") if other in qualifiers), role)
    if "payments" in texts and texts & {"in", "credits"}:
        return "in"
    slashes = [one for one in words if one.text == "/" and _distance(one, word)[0] < word.height]
    beside = {one.role for one in others for slash in slashes if _distance(one.word, slash)[0] < word.height}
    if beside >= {"in", "out"}:  # as in "Debit / Credit"
        return "amount"
    return role
