"""The interface that every scheme implements."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.book import Kind
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.method import Method
from ledgertrace.schemes.pattern import Pattern

# A lead this unlikely within its own test is shown, as secondary if no more. With seven tests, an honest
# book then averages under one such finding.
WORTH_A_LOOK = 0.1

# The scheme that reports repetition which no named scheme explains.
GENERAL_SCREEN = "sequence"


class CannotTestError(Exception):
    """The book lacks what the test needs. The message is the reason that the workpaper gives."""


@dataclass(frozen=True)
class Step:
    """One traced movement of money, in `money.UNIT`, between parties or accounts named as in the file."""

    date: date
    source: str
    target: str
    amount: int


@dataclass(frozen=True)
class Lead:
    """Something that one scheme saw in one book.

    Both p-values allow for everything that the scheme searched in that book: parties, pairs and windows.
    `p_value` rests on the traced money and the sequence together, and `money_p_value` on the money alone.
    """

    parties: tuple[str, ...]
    p_value: float
    money_p_value: float
    amount: int  # at risk, in money.UNIT; 0 where the book holds no money
    summary: str  # a paragraph in plain words, with the parties, dates and amount
    rows: pl.DataFrame  # the book's own records, from `Ledger.rows`
    pattern: Pattern
    trace: tuple[Step, ...] = ()
    cycle: tuple[str, ...] = ()  # the stops that the money or the states go round, each named once
    facts: dict[str, str] = field(default_factory=dict)  # such as {"Implied factor": "1.38"}


class Routine(BaseModel):
    """Repetition that was recognised as ordinary business, and why."""

    name: str
    parties: list[str]
    occurrences: int
    reason: str


@dataclass(frozen=True)
class Screening:
    """The outcome of one scheme on one book."""

    searched: str  # such as "412 customers and 6,830 receipts"
    leads: list[Lead]
    routines: list[Routine] = field(default_factory=list)
    method: Method | None = None
    cleared: frozenset[str] = frozenset()  # parties that this book shows to be innocent in other books too


@dataclass(frozen=True)
class Scheme:
    """A test, and the words that explain it to an auditor."""

    name: str
    title: str
    kinds: frozenset[Kind]
    screen: Callable[[Ledger], Screening]
    criterion: str  # what is flagged, what it is compared with, and why
    innocent_cause: str
    next_steps: tuple[str, ...]
    subjects: tuple[str, ...]  # keys of `standards.STANDARDS`
