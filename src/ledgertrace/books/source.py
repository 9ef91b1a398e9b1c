"""How one file was read, and the proof that nothing in it was lost."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.book import Kind

DEPOSIT_ITEMS = "deposit items"  # a format of the kind `bank`


class Totals(BaseModel):
    """The records and money of one currency."""

    currency: str | None
    records: int
    debits: Decimal
    credits: Decimal


class LeftOut(BaseModel):
    """Rows that are not records, for one reason."""

    reason: str
    lines: list[int]
    sheet: str | None = None


class Check(BaseModel):
    """One completeness check. A `gap` is something that the auditor should clear with the client."""

    name: str
    outcome: Literal["agrees", "gap", "note"]
    detail: str
    lines: list[int] = []


class Source(BaseModel):
    """One input file: what it is, what was decided about it, and what it adds up to."""

    file: str
    sha256: str = ""
    format: str
    kind: Kind
    records: int = 0
    repeated: int = 0  # of the records, those that overlapping exports hold elsewhere too
    party_count: int = 0
    account_count: int = 0
    debits: Decimal | None = None
    credits: Decimal | None = None
    totals: list[Totals] = []
    first_date: date | None = None
    last_date: date | None = None
    headers: list[str] = []  # every header of a table, whether it has a role or not
    columns: dict[str, str] = {}
    date_order: str | None = None
    number_style: str | None = None
    signs: str | None = None  # "reversed" if every sign was changed
    types: dict[str, str] = {}  # what each word of a column of types or sides was taken to mean
    left_out: list[LeftOut] = []
    checks: list[Check] = []
    is_tested: bool = True  # false for a report that is read and totalled, but joins no book

    @property
    def lists_deposit_items(self) -> bool:
        """Whether this is a bank's list of the cheques and cash in each deposit, and no statement."""
        return self.format == DEPOSIT_ITEMS


@dataclass(frozen=True)
class Reading:
    """What a format's reader returns: the file's description, and its records in the schema of its kind.

    `particulars` may hold, for each record as it was read, what only the file's own totals and checks need:
    the `excess` that it adds to both the debits and the credits, as a negative debit does, and a
    `fingerprint` of the cells that the record leaves out.
    """

    source: Source
    records: pl.DataFrame
    particulars: pl.DataFrame | None = field(default=None, kw_only=True)
