"""How an engagement's files were read, in a form small enough to keep and to show at once."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from ledgertrace.app.text import text
from ledgertrace.books.book import Kind
from ledgertrace.books.population import Account, Population
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.books.source import Source
from ledgertrace.books.tables.grids.opening import open_grids
from ledgertrace.errors import InputError
from ledgertrace.flows.ledger import Ledger
from ledgertrace.lookup.search import directory
from ledgertrace.workpaper.tables import rows

_ROWS, _LONGEST_CELL = 12, 120
# Names to suggest while one is typed, the busiest first.
_MOST_NAMES = 3_000
_HOW_TO_ANSWER = re.compile(r"(?<=[.?]) [A-Z](?:(?![.?] [A-Z]).)*engagement file[^.]*\.$")


class Question(BaseModel):
    """A setting that the reader needs before it can go on."""

    file: str
    key: list[str]
    choices: list[str]


class Excerpt(BaseModel):
    """The first rows of a table, as text. Headings that end in `#` are of figures."""

    headings: list[str]
    rows: list[list[str]]

    @property
    def likely_headers(self) -> list[str]:
        """The cells of the first of the fullest rows, after its line number."""
        return max(([cell for cell in row[1:] if cell] for row in self.rows), key=len, default=[])


class MergedName(BaseModel):
    """Spellings that were taken for one party."""

    name: str
    spellings: list[str]
    reasons: list[str]


class Preview(BaseModel):
    """What reading the files gave: all about them, or else an `error`, which may put a `question`."""

    error: str = ""
    remedy: str = ""
    question: Question | None = None
    sources: list[Source] = []
    as_saved: dict[str, Excerpt] = {}  # by file
    as_read: list[Excerpt] = []  # one for each source
    accounts: list[Account] = []
    statement_accounts: dict[str, list[str]] = {}  # the files that show each
    merges: list[MergedName] = []
    parties: list[str] = []


def describe(population: Population, ledgers: Sequence[Ledger]) -> Preview:
    """Sum up files that have been read."""
    statements: dict[str, list[str]] = {}
    for book in population.books:
        if book.kind is Kind.BANK:
            pairs = book.records.select("account", "file").unique().cast(pl.String).drop_nulls()
            for account, file in sorted(pairs.iter_rows()):
                statements.setdefault(account, []).append(file)
    parties = pl.concat(map(directory, ledgers)).filter(kind="party").top_k(_MOST_NAMES, by="records")
    merges = {merge.name: merge for ledger in ledgers for merge in ledger.merges}
    return Preview(
        sources=population.sources,
        as_read=[_as_read(source, population) for source in population.sources],
        accounts=population.accounts,
        statement_accounts=statements,
        merges=[MergedName.model_validate(merge, from_attributes=True) for merge in merges.values()],
        parties=sorted(set(parties["name"])),
    )


def refusal(error: InputError) -> Preview:
    """Sum up files that could not be read."""
    if isinstance(error, OpenQuestionError):
        # Its last sentence tells how to answer in a terminal, which the app shows less prominently.
        asked = _HOW_TO_ANSWER.sub("", str(error))
        question = Question.model_validate(error, from_attributes=True)
        return Preview(error=asked, remedy=str(error).removeprefix(asked), question=question)
    return Preview(error=str(error))


def as_saved(inputs: Mapping[str, Path]) -> dict[str, Excerpt]:
    """Give the first rows of each file that is a table, before anything is made of them."""
    excerpts = {}
    for name, path in inputs.items():
        with suppress(InputError, OSError):
            top = next((grid.top[:_ROWS] for grid in open_grids(path, name) if grid.top), [])
            width = max((len(row.cells) for row in top), default=0)
            lines = [[str(row.line or ""), *row.cells, *[""] * (width - len(row.cells))] for row in top]
            excerpts[name] = Excerpt(
                headings=[], rows=[[cell[:_LONGEST_CELL] for cell in row] for row in lines]
            )
    return excerpts


def _as_read(source: Source, population: Population) -> Excerpt:
    own = pl.col("file") == source.file
    parts = [
        book.records.lazy().filter(own).head(_ROWS) for book in population.books if book.kind is source.kind
    ]
    if not parts:
        return Excerpt(headings=[], rows=[])
    records = pl.concat(parts).collect().head(_ROWS)
    filled = {column.name for column in records if column.null_count() < len(column)} - {"file"}
    columns = [name for name in rows.HEADINGS if name in filled]
    return Excerpt(
        headings=[rows.HEADINGS[name] + "#" * (name in rows.FIGURES) for name in columns],
        rows=[
            [text(cell)[:_LONGEST_CELL] for cell in row] for row in rows.cells(records.sort("line"), columns)
        ],
    )
