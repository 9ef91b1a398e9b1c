"""What a format adds to the reading of its kind of book."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows, Stage


@dataclass(frozen=True)
class Plan:
    """How to read a table.

    `arrange` gets its rows, and those of all the tables of the scan, before totals and headings are sifted
    out. `finish` gets the rows that are left.
    """

    layout: Layout
    arrange: Callable[[Rows, Sequence[Rows]], Rows] | None = None
    finish: Stage | None = None
    is_complete: bool = False  # true if the format itself sees to it that the rows get dates and amounts
    holds_records: bool = True  # false for a table that only describes the records of another
