"""What a scan concludes, across all schemes and books."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.population import Population
from ledgertrace.schemes.method import Method
from ledgertrace.schemes.scheme import Lead, Routine, Scheme

Tier = Literal["primary", "secondary"]


@dataclass(frozen=True)
class Finding:
    """One case to vouch: the leads of one scheme that share parties or money, strongest first.

    `p_value` allows for the whole scan. `amount` counts money that two books both show once.
    """

    id: str
    scheme: str
    tier: Tier
    p_value: float
    parties: tuple[str, ...]
    amount: Decimal
    currency: str | None
    first_date: date | None
    last_date: date | None
    leads: tuple[Lead, ...] = field(repr=False)

    @property
    def rows(self) -> pl.DataFrame:
        """The source records, in file order."""
        rows = pl.concat((lead.rows for lead in self.leads), how="diagonal")
        return rows.unique().sort(
            "file", "sheet", "line", "date", pl.exclude("file", "sheet", "line", "date")
        )


class Test(BaseModel):
    """Whether a scheme could be tested, on which books, and if not, why."""

    scheme: str
    status: Literal["run", "not-run"]
    reason: str | None = None  # also set where it ran on some books and not on others
    searched: list[str] = []


class Sensitivity(BaseModel):
    """What happened when schemes of known size were planted in a copy of the client's book."""

    scheme: str
    book: str
    smallest_found: Decimal | None
    largest_missed: Decimal | None
    statement: str


@dataclass(frozen=True)
class Results:
    """All that a workpaper shows. Findings come in the order in which to work them."""

    population: Population
    schemes: tuple[Scheme, ...]
    findings: list[Finding]
    tests: list[Test]
    routines: list[Routine]
    methods: list[Method]
    sensitivity: list[Sensitivity]
