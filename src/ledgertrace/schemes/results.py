"""What a scan concludes, across all schemes and ledgers."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Literal

import polars as pl
from pydantic import BaseModel, Field

from ledgertrace.books.money import to_decimal
from ledgertrace.books.population import Population
from ledgertrace.evidence.baseline import BaselineChanges
from ledgertrace.evidence.focus.items import FocusItem
from ledgertrace.evidence.related import RelatedParty
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.parties import Merge
from ledgertrace.flows.unify import cancelled_records
from ledgertrace.matching.intercompany import intercompany_totals
from ledgertrace.matching.reconciliation import Reconciliation, roll_forward
from ledgertrace.schemes.method import Method
from ledgertrace.schemes.pattern import Pattern
from ledgertrace.schemes.schedule import Measures, Schedule
from ledgertrace.schemes.scheme import Lead, Scheme

Tier = Literal["primary", "secondary"]


@dataclass(frozen=True)
class Finding:
    """One case to vouch. Its amount, dates and rows all come from its `schedule`.

    Attributes
    ----------
    id
        Stays the same when the scan is repeated, or the files are sorted or exported again.
    scheme, form
        The test that found it, and the way in which the scheme was run.
    tier
        "primary" if it is significant at `alpha` and material, and otherwise "secondary".
    p_value, evidence
        The chance of such evidence anywhere in an honest scan, and the named terms that make it up.
    parties
        The customers, suppliers or accounts involved, as the books spell them.
    schedule, measures
        The steps in date order, each with its source rows, and the figures that they add up to.
    ledger
        The books of the company and currency in which it was found.
    pattern
        The sequence of states, where their order is itself the evidence.

    >>> from pathlib import Path
    >>> import ledgertrace as lt
    >>> from ledgertrace.simulate import simulate
    >>> files = simulate("bank", ["kiting"], seed=1).write(Path("books"))
    >>> finding = lt.scan(*files, schemes=["kiting"], sensitivity=False).findings[0]
    >>> finding.tier, finding.first_date == finding.schedule[0].date
    ('primary', True)
    """

    id: str
    scheme: str
    form: str
    tier: Tier
    p_value: float
    parties: tuple[str, ...]
    schedule: Schedule = field(repr=False)
    measures: Measures = field(repr=False)
    evidence: tuple[Term, ...] = field(repr=False)
    ledger: Ledger = field(repr=False, compare=False)
    pattern: Pattern | None = field(default=None, repr=False)

    @property
    def amount(self) -> Decimal:
        """The amount at risk. It is zero where the book holds no money."""
        return to_decimal(self.measures.amount)

    @property
    def currency(self) -> str | None:
        """The currency of the amounts, if the files state one."""
        return self.ledger.currency

    @property
    def company(self) -> str | None:
        """The company whose books hold the case, if several were scanned."""
        return self.ledger.company

    @property
    def first_date(self) -> date | None:
        """The date of the first step."""
        return min((step.date for step in self.schedule if step.date), default=None)

    @property
    def last_date(self) -> date | None:
        """The date of the last step."""
        return max((step.date for step in self.schedule if step.date), default=None)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The source records that the schedule cites, in file order, each with its `id` and `role`."""
        roles = {row: f"supports {step.role}" for step in reversed(self.schedule) for row in step.support}
        roles |= {row: step.role for step in reversed(self.schedule) for row in step.rows}
        role = pl.col("id").replace_strict(roles, return_dtype=pl.String)
        return self.ledger.rows(roles).with_columns(role=role).sort("file", "sheet", "line", "id")


@dataclass(frozen=True)
class NearMiss:
    """A lead that chance explains well enough. It is no finding, but it may belong on the focus list."""

    scheme: str
    lead: Lead
    ledger: Ledger


class Routine(BaseModel):
    """Repetition that was recognised as ordinary business, and why."""

    name: str
    parties: list[str]
    occurrences: int
    reason: str


class Test(BaseModel):
    """Whether a scheme could be tested, on which books, and if not, why."""

    scheme: str
    status: Literal["run", "not-run"]
    reason: str | None = None  # also set where it ran on some ledgers and not on others
    searched: list[str] = []


class Sensitivity(BaseModel):
    """What happened when one form of a scheme was planted in a copy of the client's books."""

    scheme: str
    form: str | None = None
    book: str
    outcome: Literal["found", "missed", "cannot-show", "not-applicable"] | None = Field(
        default=None, description="Whether any planted size was found, or why none could be planted."
    )
    is_weak: bool = Field(default=False, description="A material scheme in this form could have gone unseen.")
    smallest_found: Decimal | None
    largest_missed: Decimal | None
    statement: str
    request: str | None = Field(default=None, description="The record that would show this form better.")


@dataclass(frozen=True)
class Results:
    """All that a workpaper shows. Findings come in the order in which to work them."""

    population: Population
    ledgers: list[Ledger]
    schemes: tuple[Scheme, ...]
    findings: list[Finding]
    near_misses: list[NearMiss]
    tests: list[Test]
    routines: list[Routine]
    methods: list[Method]
    sensitivity: list[Sensitivity]
    focus: list[FocusItem] = field(default_factory=list)
    related: list[RelatedParty] = field(default_factory=list)
    baselines: list[BaselineChanges] = field(default_factory=list)
    reconciliations: list[Reconciliation] = field(default_factory=list)
    balances: pl.DataFrame = field(default_factory=lambda: roll_forward([]))
    intercompany: pl.DataFrame = field(default_factory=lambda: intercompany_totals([]))

    @property
    def merges(self) -> list[Merge]:
        """The spellings that were taken for one party."""
        return list(self.ledgers[0].merges) if self.ledgers else []

    @property
    def cancelled(self) -> pl.DataFrame:
        """The records that cancel out, and so were not tested, with the `reason`."""
        return cancelled_records(self.ledgers)
