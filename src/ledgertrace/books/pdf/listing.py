"""What the pages list: rows that may be movements, and the balances and totals that are stated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.cells import AmountStyle, PdfCell, cells_of
from ledgertrace.books.pdf.columns import Header, find_header
from ledgertrace.books.pdf.figures import posted_and_value, row_figures, side_by_side, with_short_amounts
from ledgertrace.books.pdf.items import PrintedItem, PrintedRow, Remark, Section
from ledgertrace.books.pdf.labels import Stated, stated_figures
from ledgertrace.books.pdf.lines import TextLine

# The lines of one description are at most this many type heights apart.
LEADING = 2.4
# Points by which a short date may stand to the right of the others.
INDENT = 8
_LIKE_A_DATE = re.compile(r"\d\d?[ ./-].{2,12}")


@dataclass
class _ListingReader:
    """Goes down the lines, keeping the header and the section that apply."""

    items: list[PrintedItem] = field(default_factory=list)
    header: Header | None = None
    section: Section = field(default_factory=Section)
    title: str = ""  # the latest title, which no row has followed yet
    last: PrintedRow | None = None  # the row that the next line may carry on
    begun: list[PdfCell] = field(default_factory=list)  # a dated line whose amount is still to come
    between: list[tuple[TextLine, str]] = field(default_factory=list)  # text since the last row
    amount_last: bool = False  # whether amounts stand on the last line of a description
    in_table: bool = False
    margin: float = 0  # where the dates end and descriptions may start
    page: int = 0  # of the last row

    def start_table(self, header: Header, line: TextLine) -> None:
        if header is self.header:  # its second line
            return
        self.end_description()
        is_carried_on = line.page != self.page and self.header and _roles(self.header) == _roles(header)
        if not is_carried_on or _names_kind_of_rows(self.title):
            self.start_section(self.title)
        self.header, self.in_table, self.title = header, True, ""
        first = min(header.headings, key=lambda heading: heading.word.left)
        self.margin = first.word.right if first.role == "date" else 0

    def start_section(self, title: str) -> None:
        if not title or title.removesuffix("continued").removesuffix("contd") != self.section.title:
            self.section = Section(title)

    def end_description(self) -> None:
        """Give the last row the text that has followed it, and leave the table."""
        if self.last:
            self.last.text += [text for _, text in self.between]
        self.last, self.begun, self.between, self.in_table = None, [], [], False

    def add(self, line: TextLine, cells: list[PdfCell], before: list[tuple[TextLine, list[PdfCell]]]) -> None:
        previous = before[-1][0] if before else line
        if previous.page != line.page:
            self.end_description()
        dated = self._dates(cells)
        if stated := stated_figures(
            line, cells, before, self.header, is_row=bool(dated) or self._is_shaped_as_row(cells)
        ):
            self.items += [Remark(line, cells), *stated]
            if any(figure.role != "other" for figure in stated):
                self._end_at(stated)
                return
        figures = row_figures(cells, self.header, bool(dated))
        if pieces := side_by_side(cells):
            for piece in pieces:
                self._add_row(line, piece, [("amount", cell) for cell in piece if cell.value is not None])
                self.last = None
        elif figures and (dated or self.begun or self.header or self.in_table):
            if stated and (dated or self.in_table):
                del self.items[-len(stated) - 1 :]
            self._add_row(line, cells, figures)
        elif self._begins_row(cells, bool(dated)):
            self.end_description()
            self.begun, self.in_table = cells, True
            self.items.append(Remark(line, cells))
        elif (
            self.in_table
            and cells[0].left > self.margin
            and line.depth - previous.depth < LEADING * line.words[0].height
        ):
            self.between.append((line, line.text))
        else:
            self._add_remark(line, cells)

    def _is_shaped_as_row(self, cells: list[PdfCell]) -> bool:
        """Whether a line with no date has words and one movement, in a table that has running balances."""
        if not (self.in_table and self.header and "balance" in _roles(self.header)):
            return False
        moved = [role for role, _ in row_figures(cells, self.header, False) if role != "balance"]
        label = words.squash("".join(cell.text for cell in cells if cell.is_text))
        return len(moved) == 1 and not words.PLAIN_TOTAL.search(label)

    def _begins_row(self, cells: list[PdfCell], is_dated: bool) -> bool:
        """Whether a line with no amount starts with a row's date, or with one that cannot be read."""
        at_margin = cells[0].left < self.margin
        if is_dated:
            return self.in_table or (self.header is not None and at_margin)
        return self.in_table and at_margin and len(cells) > 1 and bool(_LIKE_A_DATE.fullmatch(cells[0].text))

    def _end_at(self, stated: list[Stated]) -> None:
        was_in_table = self.in_table
        for figure in stated:  # only where there is no column of balances does another column give their sign
            figure.in_table = bool(self.header and "balance" not in _roles(self.header)) and (
                was_in_table or figure.line.page == self.page
            )
        self.end_description()
        roles = {figure.role for figure in stated}
        self.in_table = "carried" in roles or (
            was_in_table and "opening" in roles and stated[-1].column == "balance"
        )
        if "total" in roles and not any(word in stated[0].label for word in ("sub", "page")):
            self.title, self.section = "", Section()

    def _add_remark(self, line: TextLine, cells: list[PdfCell]) -> None:
        self.end_description()
        self.items.append(Remark(line, cells))
        title = words.squash(cells[0].text)
        if cells[0].text.count(" ") < 8 and len(title) > 3 and all(cell.value is None for cell in cells):
            self.title = title

    def _dates(self, cells: list[PdfCell]) -> list[PdfCell]:
        """Give the dates that stand where a row's would: first, after a number, or under their heading."""
        found: list[PdfCell] = []
        is_leading = True
        for cell in cells:
            if self.in_table and not found and 0 < self.margin < cell.left - INDENT:
                is_leading = False  # a date here is part of the description
            if cell.date and (is_leading or (self.header and self.header.is_under("date", cell))):
                found.append(cell)
            elif len(words.squash(cell.text)) > 2 * (not found) or cell.value is not None:
                is_leading = False
        return found

    def _add_row(self, line: TextLine, cells: list[PdfCell], figures: list[tuple[str, PdfCell]]) -> None:
        is_completing = bool(self.begun) and not self._dates(cells)
        balance = next((cell for role, cell in reversed(figures) if role == "balance"), None)
        amounts = [(role, cell) for role, cell in figures if role != "balance" and cell.value]
        # Of several amounts with no direction, the last is the one in the account's currency.
        amounts = [pair for pair in amounts[:-1] if pair[0] != "amount"] + amounts[-1:]
        if not amounts:
            self._add_balance_only(line, cells, balance)
            return
        first = self.begun if is_completing else cells
        dates = self._dates(first) or [cell for cell in cells if cell.date and len(cells) < 4]
        used = [*dates, *(cell for _, cell in figures)]
        text = self._description(line, cells, used, is_completing)
        if not dates and not balance and not any(text):  # a total that has no label
            self.items += [Stated(line, "total", "", cell, role) for role, cell in amounts]
            self.end_description()
            return
        if dates and self.title and (line.page == self.page or _names_kind_of_rows(self.title)):
            self.start_section(self.title)
        loose = not dates and not self.in_table
        row = PrintedRow(
            line, self.section, amounts[-1][1], amounts[-1][0], list(filter(None, text)), loose=loose
        )
        row.date, row.value_date = posted_and_value(dates, self.header)
        row.has_bad_date = (
            not dates and first[0].left < self.margin and bool(_LIKE_A_DATE.fullmatch(first[0].text))
        )
        row.party = next(
            (c.text for c in first if self.header and c.is_text and self.header.is_under("party", c)), None
        )
        # A fee may stand beside the amount, in a column of its own.
        self.items += [replace(row, amount=cell, column=column) for column, cell in amounts[:-1]]
        self.items.append(row)
        row.balance = balance
        self.begun, self.between = [], []
        if not loose:
            self.last, self.in_table, self.title, self.page = row, True, "", line.page
        starts_with_words = first[0].is_text and words.squash(first[0].text)
        if dates and first.index(dates[0]) < 2 and not starts_with_words:
            self.margin = dates[0].right

    def _description(
        self, line: TextLine, cells: list[PdfCell], used: list[PdfCell], is_completing: bool
    ) -> list[str]:
        """Gather a row's text: that of the lines above which belong to it, and then its own."""
        own = " ".join(cell.text for cell in cells if cell not in used)
        if not is_completing:
            return [*self._split_text_between_rows(line), own]
        self.amount_last |= bool(own)
        start = " ".join(cell.text for cell in self.begun if cell not in used)
        return [start, *(text for _, text in self.between), own]

    def _add_balance_only(self, line: TextLine, cells: list[PdfCell], balance: PdfCell | None) -> None:
        if balance and self.last and self.last.balance is None and not self._dates(cells):
            self.last.balance = balance
        elif balance and self.in_table and self.header and {"in", "out", "amount"} & _roles(self.header):
            self.end_description()
            self.items.append(Stated(line, "carried", "", balance, "balance"))
            self.in_table = True
        self.begun = []

    def _split_text_between_rows(self, line: TextLine) -> list[str]:
        """Part the text between two rows at its widest gap. Give the share of the lower row."""
        texts = [text for _, text in self.between]
        if not self.last:
            is_close = bool(texts) and line.depth - self.between[-1][0].depth < line.words[0].height
            return texts if self.amount_last or is_close else []
        depths = [self.last.line.depth, *(between.depth for between, _ in self.between), line.depth]
        gaps = [lower - upper for upper, lower in pairwise(depths)]
        cut = 0 if self.amount_last else len(texts)
        if max(gaps) > 1.2 * gaps[cut]:
            cut = gaps.index(max(gaps))
        self.last.text += texts[:cut]
        return texts[cut:]


def _roles(header: Header) -> set[str]:
    return {heading.role for heading in header.headings}


def _names_kind_of_rows(title: str) -> bool:
    """Whether a title says what kind of rows follow, unlike the other text at the top of a page."""
    return bool(words.direction(title) or words.DAILY_BALANCES.search(title) or words.PENDING.search(title))


def list_items(lines: list[TextLine], style: AmountStyle) -> list[PrintedItem]:
    """Go through a document's lines, and give what they hold in order."""
    pairs = [(line, cells) for line in lines if (cells := cells_of(line, style))]
    lines, cells_by_line = [line for line, _ in pairs], [cells for _, cells in pairs]
    headers = dict(_headers(lines, cells_by_line))
    reader = _ListingReader()
    for place, (line, cells) in enumerate(pairs):
        if place in headers:
            reader.start_table(headers[place], line)
            reader.items.append(Remark(line, cells))
        else:
            cells = with_short_amounts(cells, reader.header, style) if reader.header else cells
            reader.add(line, cells, pairs[max(place - 3, 0) : place])
    reader.end_description()
    return reader.items


def _headers(lines: list[TextLine], cells: list[list[PdfCell]]) -> Iterator[tuple[int, Header]]:
    done = 0
    for place in range(len(lines)):
        if place >= done and (found := find_header(lines, cells, place)):
            yield from ((at, found[0]) for at in found[1])
            done = found[1].stop
