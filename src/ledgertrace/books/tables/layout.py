"""What a format decides about a table, before its rows are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.roles import assign
from ledgertrace.books.tables.rules import RULES
from ledgertrace.books.tables.table import Table

if TYPE_CHECKING:
    from ledgertrace.books.tables.rows import Rows


@dataclass(frozen=True)
class Layout:
    """A table's format, its kind, and the header of the column that plays each role.

    A format may add roles of its own, which are read as names. Its `arrange` then gets the rows, and those
    of all the other tables of the scan, before totals and headings are sifted out. Its `finish` gets
    the rows that are left.
    """

    format: str
    kind: Kind
    columns: dict[str, str]
    heading: str | None = None  # the role that a heading row gives to the rows below it
    arrange: Callable[["Rows", Sequence["Rows"]], None] | None = field(default=None, compare=False)
    finish: Callable[["Rows"], None] | None = field(default=None, compare=False)
    is_complete: bool = False  # true if the format itself sees to it that the rows get dates and amounts
    holds_records: bool = True  # false for a table that only describes the records of another

    @property
    def has_periods(self) -> bool:
        """Whether a month, a quarter or a year may stand for a date."""
        return self.kind in (Kind.SERIES, Kind.EVENTS)


def map_columns(
    table: Table, kind: Kind, known: Mapping[str, str] | None = None, *, guess: bool = True
) -> dict[str, str]:
    """Map roles to headers: as the auditor says, then as a vendor names them, then by guessing.

    `known` gives a role's headers with bars between them, best first.
    """
    known = known or {}
    chosen = {}
    for role, header in table.settings.columns.items():
        key = setting(table.file, "columns", role)
        if role not in RULES[kind] and role not in known:
            roles = ", ".join({**RULES[kind], **known})
            raise table.unusable(
                f'{key} is not a role in a book of the kind "{kind}"', f"Use one of: {roles}."
            )
        if header and not table.find(header):
            raise table.unusable(
                f"{key} names {quote(header)}, which is not a header", f"Use one of: {headers(table)}."
            )
        chosen[role] = header and (table.find(header) or "")
    for role, names in known.items():
        found = table.find(*names.split("|")) if names else ""
        if found is not None and (not found or found not in chosen.values()):
            chosen.setdefault(role, found)
    if guess:
        chosen = assign(table, kind, chosen)
    order = list(table.columns)
    return dict(
        sorted(
            ((role, header) for role, header in chosen.items() if header),
            key=lambda item: order.index(item[1]),
        )
    )


def headers(table: Table, most: int = 20) -> str:
    """List a table's first headers for a message."""
    return ", ".join(map(quote, list(table.columns)[:most])) + (", ..." if len(table.columns) > most else "")
