"""A sheet with its header found, and a sample of what each column holds."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import polars as pl

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.tables.cells import CellType, content_of
from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.grids.grid import Grid, cell_names
from ledgertrace.books.tables.header import best_header, column_names
from ledgertrace.books.tables.headings import CODE, CODED, LABELLED, heading_name
from ledgertrace.books.tables.numbers import MISSING, is_number
from ledgertrace.books.tables.refusals import LayoutError, LayoutQuestionError, place, quote
from ledgertrace.books.tables.words import BALANCE, TOTAL, concepts, squash

# A column is judged by this many of its filled cells.
SAMPLE_CELLS = 120
# The share of those that must suit the column's role. Totals and damage make up the rest.
LEAST_SHARE = 0.6
LEAST_CENTS_SHARE = 0.2
# Reading a date is slow, so a column with none among this many cells is taken to have none.
GLANCE_CELLS = 20
SHOWN_HEADERS = 20
_BALANCE = re.compile(f"{BALANCE}|balance|saldo|solde|kontostand", re.IGNORECASE)
_TOTAL = re.compile(TOTAL, re.IGNORECASE)
# A lone ".0" is what a spreadsheet adds to a code.
_CENTS = re.compile(r"\d[.,](?:\d\d|[1-9])\D*$")


@dataclass
class Column:
    """A header, and some filled cells from under it, chosen by content and not by position."""

    name: str
    cell: str  # its name in a batch
    shuffled: pl.DataFrame

    @cached_property
    def sample(self) -> list[str]:
        """Some filled cells."""
        cells = self.shuffled[self.cell].drop_nulls().head(20 * SAMPLE_CELLS).str.strip_chars()
        return (
            cells.filter(~cells.is_in(["", "NULL", self.name]) & ~cells.str.contains(MISSING))
            .head(SAMPLE_CELLS)
            .to_list()
        )

    @cached_property
    def concepts(self) -> frozenset[str]:
        """What the header means."""
        return concepts(self.name)

    def share(self, test: Callable[[str], object]) -> float:
        """Give the share of the filled cells that pass a test."""
        return sum(bool(test(cell)) for cell in self.sample) / max(len(self.sample), 1)

    @cached_property
    def numbers(self) -> float:
        """The share of cells that are numbers."""
        return self.share(is_number)

    @cached_property
    def is_money(self) -> bool:
        """Whether the cells are numbers, and many have cents."""
        return self.numbers >= LEAST_SHARE and self.share(_CENTS.search) >= LEAST_CENTS_SHARE

    @cached_property
    def marks_credits(self) -> bool:
        """Whether some amounts are marked CR and the rest have no sign, as on a card statement."""
        cells = self.shuffled[self.cell]
        is_marked = cells.str.contains(r"(?i)\d ?cr\.?\s*$")
        return bool(
            is_marked.any() and not is_marked.all() and not cells.str.contains(r"(?i)[-(]|d[rb]").any()
        )

    @cached_property
    def dates(self) -> float:
        """The share of cells that are days, of those that do not label a total."""
        return self.share(possible_dates) / (1 - self.share(_TOTAL.match) or 1) if self.periods else 0.0

    @cached_property
    def periods(self) -> float:
        """The share of cells that are days, months, quarters or years."""
        if not any(possible_dates(cell, True) for cell in self.sample[:GLANCE_CELLS]):
            return 0.0
        return self.share(lambda cell: possible_dates(cell, True))


class Table:
    """The rows under a header. They can be read through once; `cell` goes back for the text of one."""

    def __init__(self, grid: Grid, file: str, settings: FileSettings) -> None:
        self.grid, self.file, self.settings = grid, file, settings
        if not any(any(row.cells) for row in grid.top):
            raise LayoutError(f"{place(file, grid.sheet)}: it is empty. Export it again.")
        index = best_header(grid)
        if index is None:
            raise LayoutError(
                f"{place(file, grid.sheet, 1)}: it has no header. Add a row that names the columns."
            )
        self._header, names = column_names(grid.top, index)
        self.header = grid.top[self._header]
        self.above = grid.top[: self._header]
        self._rest = grid.batches(self._header, len(names))
        first = next(self._rest, None)
        if first is None or first.drop("line").select(pl.all_horizontal(pl.all().is_null()).all()).item():
            raise self.unusable("there are no rows under the header", "Export a period that has records.")
        self.sample, self._second = first, list(islice(self._rest, 1))
        self.is_whole = not self._second  # whether the sample has all the rows
        # Headings can be as many as the records under them.
        is_wide = pl.sum_horizontal(pl.exclude("line").is_not_null()) > (len(names) > 3)
        wide = first.filter(is_wide)
        shuffled = wide.sort(wide.drop("line").hash_rows())
        self.columns = {
            name: Column(name, cell, shuffled)
            for name, cell in zip(names, cell_names(len(names)), strict=True)
        }
        self._squashed = {squash(name): name for name in reversed(names)}

    @property
    def titles(self) -> list[str]:
        """The text of each row above the header."""
        return [" ".join(filter(None, row.cells)) for row in self.above if any(row.cells)]

    @cached_property
    def has_headings(self) -> bool:
        """Whether the rows stand under headings. One above the header is a title, unless others follow."""
        return bool(self._heading_below or (self.heading_above and len(self.headings) > 1))

    @cached_property
    def heading_above(self) -> str | None:
        """The last title, if it may be the first heading of a report that has a header under each."""
        title = "" if self._heading_below else "".join(self.titles[-1:])
        is_repeated = re.match(CODED, title) and any(self.cells(name).eq(name).any() for name in self.columns)
        return title if is_repeated or re.match(LABELLED, title) else None

    @property
    def first_heading(self) -> str:
        """The text that may head the first records."""
        return self._heading_below or self.heading_above or ""

    @cached_property
    def headings(self) -> list[str]:
        """What the sample's headings name, if they have a label or a code."""
        cells, label = pl.exclude("line"), pl.col("label")
        rows = self.sample.select(cells.str.strip_chars().replace("", None)).select(
            label=pl.concat_str(cells, separator=" ", ignore_nulls=True),
            filled=pl.sum_horizontal(cells.is_not_null()),
        )
        is_heading = label.str.contains(CODED) & (pl.col("filled") <= 2)
        found = rows.filter(
            label.str.contains(LABELLED) if re.match(LABELLED, self.first_heading) else is_heading
        )
        labels = pl.Series("label", [self.heading_above], pl.String).append(found["label"]).drop_nulls()
        return labels.to_frame().select(heading_name(label).unique())["label"].to_list()

    @cached_property
    def _heading_below(self) -> str | None:
        """The first filled row, if it has a label, or else a name with a code or a balance at most."""
        rows = [
            [cell for cell in row.cells if cell.strip("-=_")] for row in self.grid.top[self._header + 1 :]
        ]
        first = next(filter(None, rows), [])
        if first and len(self.columns) > 3 and re.match(LABELLED, first[0]):
            return " ".join(first)
        has_balance = "balance" in self.concepts(*self.columns) and len(first) == 2 and is_number(first[1])
        if has_balance and not is_number(first[0]) and not _BALANCE.search(first[0].partition("(")[0]):
            first = first[:1]
        elif len(first) == 2 and re.fullmatch(CODE, first[0]) and not content_of(first[1]):
            is_account = len(self.columns) > 3 and content_of(first[0]) is not CellType.DATE
            return " ".join(first) if is_account else None
        is_dated = bool(first and possible_dates(first[0], True) and not first[0].isdecimal())
        return first[0] if len(first) == 1 and len(self.columns) > 2 and not is_dated else None

    def find(self, *headers: str) -> str | None:
        """Give the first of some headers that the table has, in any case or punctuation."""
        found = (
            header if header in self.columns else self._squashed.get(squash(header)) for header in headers
        )
        return next(filter(None, found), None)

    def concepts(self, *headers: str | None) -> frozenset[str]:
        """Give the concepts in any of some headers."""
        return frozenset(concept for header in headers if header for concept in self.columns[header].concepts)

    def has(self, *headers: str) -> bool:
        """Tell whether the table has all of some headers."""
        return all(map(self.find, headers))

    def cells(self, header: str) -> pl.Series:
        """Give a column of the sample."""
        return self.sample[self.columns[header].cell]

    def variety(self, *headers: str) -> int:
        """Count the different values of some columns, in the rows of the sample that have them all."""
        return (
            self.sample.select(self.columns[header].cell for header in set(headers)).drop_nulls().n_unique()
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        """Give all the rows."""
        return chain([self.sample], self._second, self._rest)

    def cell(self, line: int, header: str) -> str:
        """Fetch one cell as the file spells it, for a message."""
        for batch in self.grid.batches(self._header, len(self.columns)):
            for text in batch.filter(pl.col("line") == line)[self.columns[header].cell]:
                return str(text or "").strip()
        return ""

    @property
    def headers(self) -> str:
        """The first headers, listed for a message."""
        return ", ".join(map(quote, list(self.columns)[:SHOWN_HEADERS])) + ", ..." * (
            len(self.columns) > SHOWN_HEADERS
        )

    @property
    def texts(self) -> list[str]:
        """The headers of the columns that hold neither numbers nor dates."""
        return [
            name for name, c in self.columns.items() if c.sample and max(c.numbers, c.periods) < LEAST_SHARE
        ]

    def unusable(
        self, cause: str, remedy: str, key: Sequence[str] = (), choices: Iterable[str] = ()
    ) -> LayoutError:
        """Refuse the table at its header. With the `key` of a setting that would settle the matter, ask."""
        message = f"{place(self.file, self.grid.sheet, self.header.line)}: {cause}. {remedy}"
        return LayoutQuestionError(message, self.file, key, list(choices)) if key else LayoutError(message)
