"""The schema of `findings.json`. Fields that 0.1.0 lacked have defaults, so that its files load."""

import json
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.source import Source
from ledgertrace.errors import InputError
from ledgertrace.evidence.terms import Term
from ledgertrace.schemes.results import Routine, Sensitivity, Test, Tier

Day = date
# Money is a decimal string, a date is in ISO form, and a share is a fraction.
ReportedFigure = str | int | float | None


class InputFile(Source):
    """One input: where it lies, how it was read, and what it adds up to."""

    path: str | None = Field(description="Relative to the output folder. Null for a data frame.")


class RowReference(BaseModel):
    """Where a source record stands in the client's files."""

    file: str
    sheet: str | None = Field(default=None, exclude_if=lambda sheet: sheet is None)
    line: int = Field(description="The line or sheet row that an editor shows.")


class ReportedStep(BaseModel):
    """One row of a finding's schedule."""

    role: str
    date: Day | None
    amount: Decimal = Field(description="Positive. Zero where the book holds no money.")
    source: str | None = Field(description="Where the money came from.")
    target: str | None
    rows: list[RowReference] = Field(
        description="They add up to the amount. None for a step that the books omit."
    )
    support: list[RowReference] = Field(description="The other leg, the invoice, the statement's line.")
    group: int | None = Field(description="The number of its trip, advance, lap or reporting date.")
    details: dict[str, ReportedFigure]
    running: dict[str, ReportedFigure] = Field(description="Figures that follow from the steps so far.")


class ReportedGroup(BaseModel):
    """One trip, advance, lap or reporting date."""

    group: int
    totals: dict[str, Decimal] = Field(description="By role.")


class ReportedFinding(BaseModel):
    """One case to vouch. It is a lead, and not proof."""

    id: str = Field(description="Survives a rerun and a re-sort of the inputs.")
    scheme: str
    form: str | None = None
    tier: Tier = Field(description="Primary is significant at alpha for the whole scan.")
    p_value: float = Field(ge=0, le=1, description="Allows for everything that the scan searched.")
    parties: list[str] = Field(description="Spelled as in the files.")
    amount: Decimal = Field(description="At risk. Zero where the book holds no money.")
    currency: str | None
    company: str | None = None
    first_date: date | None
    last_date: date | None
    summary: str
    figures: dict[str, ReportedFigure] = Field(default={}, description="What the schedule adds up to.")
    evidence: list[Term] = Field(
        default=[], description="The weights add up to minus the log of the p-value."
    )
    requests: list[str] = Field(default=[], description="What to request from the bank or the client.")
    confirm: str | None = Field(default=None, description="Whom to send confirmations to.")
    schedule: list[ReportedStep] = Field(default=[], description="In date order.")
    groups: list[ReportedGroup] = []
    rows: list[RowReference] = Field(description="Every row that the schedule cites.")


class UnmatchedItem(RowReference):
    """A line of the ledger or of a statement that the other lacks. Receipts are positive."""

    amount: Decimal
    timing: bool = Field(description="In transit or outstanding at an edge of the period.")
    side: Literal["bank", "ledger"]
    date: Day
    age: int | None = Field(description="In days.")
    note: str


class ReportedReconciliation(BaseModel):
    """How one ledger account agrees with its statements."""

    account: str | None = Field(description="Null where the statement fits no ledger account.")
    statement: str
    statement_account: str
    company: str | None
    currency: str | None
    agrees: bool = Field(description="Timing accounts for every difference.")
    bank_lines: int
    matched: int = Field(description="The statement's lines that were tied to the ledger.")
    not_covered: list[tuple[date, date]] = Field(
        default=[], description="The first and last day of each run of months with no statement."
    )
    unmatched: list[UnmatchedItem]
    months: list[dict[str, ReportedFigure]] = Field(description="The proof of cash.")
    lags: list[dict[str, ReportedFigure]] = Field(
        description="Items by the days from the ledger to the bank."
    )
    payers: list[dict[str, ReportedFigure]] = Field(description="Receipts not credited to the bank's payer.")


class ReportedTransition(BaseModel):
    """A step that a subject took `count` times, as a `share` of its steps from the state `before`."""

    before: str | None
    after: str
    count: int
    share: float
    usual_share: float = Field(description="The same share for its peers, its baseline or its other times.")


class ReportedFocus(BaseModel):
    """A party, user or account to look at first. It is no finding."""

    subject: str
    kind: Literal["party", "user", "account"]
    amount: Decimal
    reason: str
    transitions: list[ReportedTransition] = []
    finding: str | None = Field(description="The id of the finding that put it on the list, if one did.")
    rows: list[RowReference]


class ReportedParty(BaseModel):
    """A related party's dealings. A balance is positive where the party owes."""

    name: str
    received: Decimal
    paid: Decimal
    sales: Decimal
    costs: Decimal
    closing_balance: Decimal
    peak_balance: Decimal
    schedule: list[dict[str, ReportedFigure]]


class ReportedChange(BaseModel):
    """A flow between two accounts that differs from the baseline's."""

    kind: Literal["accounts", "party", "user"]
    subject: str | None
    source: str
    target: str
    status: Literal["new", "gone", "larger", "smaller"]
    baseline_amount: Decimal
    expected: Decimal = Field(description="The baseline's amount, scaled to the length of the period.")
    amount: Decimal
    statement: str
    rows: list[RowReference] = Field(description="The first of them, if `row_count` is larger.")
    row_count: int


class ReportedBaseline(BaseModel):
    """One ledger against its baseline."""

    book: str
    statement: str
    found: int = Field(description="How many flows changed. The largest are listed.")
    changes: list[ReportedChange]


class ReportedMerge(BaseModel):
    """Spellings that were taken for one party."""

    name: str
    spellings: list[str]
    files: list[str]
    reasons: list[str]


class Report(BaseModel):
    """The outcome of one ledgertrace scan. Money is a decimal string."""

    format: Literal[1] = Field(description="Changes only when a field is removed or changes its meaning.")
    version: str = Field(description="The release of ledgertrace that ran the scan.")
    inputs: list[InputFile]
    tests: list[Test]
    findings: list[ReportedFinding] = Field(description="In the order in which to work them.")
    routines: list[Routine]
    sensitivity: list[Sensitivity]
    reconciliations: list[ReportedReconciliation] = []
    balances: list[dict[str, bool | ReportedFigure]] = Field(
        default=[], description="Each account's roll-forward."
    )
    intercompany: list[dict[str, ReportedFigure]] = Field(default=[], description="By pair of companies.")
    merges: list[ReportedMerge] = []
    cancelled: list[dict[str, ReportedFigure]] = Field(default=[], description="Records that cancel out.")
    focus: list[ReportedFocus] = Field(default=[], description="Ranked. These are not findings.")
    related_parties: list[ReportedParty] = []
    baselines: list[ReportedBaseline] = []
    settings: Engagement = Field(description="The settings that repeat the scan, the seed among them.")

    def text(self) -> str:
        """Write the report as it stands in the file."""
        return self.model_dump_json(indent=2) + "\n"


def read_report(path: Path) -> Report:
    """Load a `findings.json`, or raise `InputError` with the first thing that is wrong with it."""
    try:
        return Report.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top level"
        raise InputError(f"{path} is not as a scan writes it: at {place}, {fault['msg']}.") from error


def json_schema() -> str:
    """Give the JSON Schema of `findings.json`, as published in the docs."""
    schema = Report.model_json_schema(mode="serialization")
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"
