"""Everything that the table reader needs in order to read one kind of book."""

from collections.abc import Callable
from dataclasses import dataclass

from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Stage
from ledgertrace.books.tables.specification import Specification
from ledgertrace.books.tables.table import Table


@dataclass(frozen=True)
class KindReader:
    """`layout` maps a table that no vendor's format claims.

    The `sift` stages give a reason to every row that is not a record. The `build` stages get the rows that
    are left, and set the columns of the kind's schema.
    """

    specification: Specification
    layout: Callable[[Table], Layout]
    sift: tuple[Stage, ...]
    build: tuple[Stage, ...]
