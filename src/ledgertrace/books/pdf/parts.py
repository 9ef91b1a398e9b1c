"""Part a document into its statements: one for each account and period."""

import re
from collections import Counter
from dataclasses import dataclass, field

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.items import PrintedItem, PrintedRow, Remark
from ledgertrace.books.pdf.labels import Stated
from ledgertrace.books.pdf.lines import TextLine

PAGE_NUMBER = re.compile(
    r"(?i)\b(?:page|seite|blatt|pagina|página|sida):? ?(\d{1,4}) ?(?:of|/|von|sur|de|van|di|av) ?(\d{1,4})\b"
)


@dataclass
class StatementPart:
    """A stretch of a document that seems to be one statement."""

    items: list[PrintedItem] = field(default_factory=list)

    @property
    def remarks(self) -> list[Remark]:
        """List the lines that are not rows."""
        return [item for item in self.items if isinstance(item, Remark)]

    @property
    def account(self) -> str | None:
        """Give the account that is named last before the rows, or else first after them."""
        found = None
        for item in self.items:
            if _is_dated(item) and found:
                break
            found = _account(item) or found
        return found

    @property
    def currency(self) -> str | None:
        """Give the currency on most amounts, or else the one that is named last before the rows."""
        cells = [i.amount for i in self.items if isinstance(i, PrintedRow) and not i.loose]
        cells += [i.amount for i in self.items if isinstance(i, Stated) and i.role != "other"]
        if counts := Counter(cell.currency for cell in cells if cell.currency):
            return counts.most_common(1)[0][0]
        found = None
        for item in self.items:
            if _is_dated(item):
                break
            if isinstance(item, Remark) and re.search(
                r"(?i)currency|account|amount|balance|w.hrung|devise|betrag|konto", item.line.text
            ):
                codes = words.CURRENCIES.intersection(re.findall(r"\b[A-Z]{3}\b", item.line.text))
                codes |= {words.SYMBOLS[sign] for sign in "€£₹" if sign in item.line.text}
                found = min(codes) if len(codes) == 1 and len(item.line.words) < 14 else found
        return found

    @property
    def is_card(self) -> bool:
        """Whether it has a card's labels. One alone may be an advertisement, or an overdraft's limit."""
        labels = (
            words.squash(cell.text) for r in self.remarks for cell in r.cells if cell.text.count(" ") < 6
        )
        found = {match for label in labels for match in words.CARD.findall(label)}
        return len(found) > 1 or any(match.startswith(("minimum", "creditcard", "kredit")) for match in found)


def _is_dated(item: PrintedItem) -> bool:
    return isinstance(item, PrintedRow) and item.date is not None


def _account(item: PrintedItem) -> str | None:
    if not isinstance(item, Remark) or len(item.line.words) > 16:
        return None
    text = "  ".join(cell.text for cell in item.cells if cell.date is None)
    numbers = (re.sub(r"\s", "", found) for found in words.ACCOUNT.findall(text))
    return next((number for number in numbers if sum(map(str.isdigit, number)) > 3), None)


def split_into_statements(items: list[PrintedItem]) -> list[StatementPart]:
    """Start a part, once there are rows, at a new account, an opening balance or a page numbered 1."""
    parts = [StatementPart()]
    accounts: set[str] = set()
    openings: set[int | None] = set()
    row_page, is_closed = 0, False  # `row_page` is that of the part's latest dated row, or 0
    for item in items:
        account, page = _account(item), item.line.page
        role = item.role if isinstance(item, Stated) else None
        numbered = PAGE_NUMBER.search(item.line.text) if isinstance(item, Remark) else None
        is_first_page = bool(numbered and int(numbered[1]) == 1 and page > row_page)
        is_new = (account and account not in accounts) or role == "opening"
        # A summary may be printed again on each page, or after the rows.
        figure = item.amount.value if isinstance(item, Stated) else None
        if role == "opening" and figure and figure in openings and not is_closed:
            is_new = False
        if row_page and (is_new or is_first_page):
            takes_page = page > row_page and (is_first_page or _has_closing(parts[-1].items, page))
            parts.append(_split_off(parts[-1], item.line, takes_page))
            row_page, openings = 0, set()
        parts[-1].items.append(item)
        accounts.add(account or "")
        if role == "opening":
            openings.add(figure)
        is_closed = role == "closing" or (is_closed and not _is_dated(item))
        row_page = page if _is_dated(item) else row_page
    return parts


def _split_off(part: StatementPart, line: TextLine, takes_page: bool) -> StatementPart:
    """Move to a new part what the last one holds of a line, or of that line's whole page."""
    kept, start = part.items, len(part.items)
    while start and (kept[start - 1].line.page == line.page if takes_page else kept[start - 1].line is line):
        start -= 1
    part.items = kept[:start]
    return StatementPart(kept[start:])


def _has_closing(items: list[PrintedItem], before_page: int) -> bool:
    return any(isinstance(i, Stated) and i.role == "closing" and i.line.page < before_page for i in items)
