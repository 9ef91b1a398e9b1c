"""What every bank format comes down to: statements, their movements, and the checks on their figures."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import NAME, SCHEMAS, Kind, conform
from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.descriptions import are_descriptions, cheque_number, counterparties
from ledgertrace.books.source import Check, LeftOut, Reading, Source
from ledgertrace.books.structured.fields import DamageError


class Movement(NamedTuple):
    """One statement line, in the account's currency. Deposits are positive."""

    line: int
    date: datetime.date
    amount: int
    value_date: datetime.date | None = None
    party: str | None = None
    reference: str | None = None
    memo: str | None = None
    cheque: str | None = None
    balance: int | None = None
    sheet: str | None = None
    # The rest are not columns.
    identifier: str | None = None  # the bank's own, which it may use again
    corrects: str | None = None  # the identifier of a movement that this one replaces
    is_deletion: bool = False  # it only withdraws the movement that it corrects
    is_further_part: bool = False  # of a batch, which counts as one record


_COLUMNS = Movement._fields[: Movement._fields.index("identifier")]


class Balance(NamedTuple):
    """A balance that the bank states."""

    date: datetime.date
    amount: int


@dataclass
class Statement:
    """One account over one period, or one page of that."""

    line: int
    account: str | None = None
    currency: str | None = None
    opening: Balance | None = None
    closing: Balance | None = None
    movements: list[Movement] = field(default_factory=list)
    # What tells apart two accounts of one number, such as the bank, under a name that is the format's own.
    held_at: dict[str, str] = field(default_factory=dict)
    period: tuple[datetime.date, datetime.date] | None = None
    number: int | None = None
    page: int | None = None
    has_earlier_page: bool = False
    has_later_page: bool = False
    issued: str = ""  # sorts as time does
    day: datetime.date | None = None  # in a format that reports by the day
    replaces_day: bool = False  # it withdraws all that was reported before for its account and day
    is_interim: bool = False
    is_withdrawn: bool = False


@dataclass
class BankFile:
    """The statements of one file. `left_out` lists the lines that are no records, by reason and page."""

    format: str
    statements: list[Statement]
    checks: list[Check] = field(default_factory=list)
    left_out: dict[tuple[str, str | None], list[int]] = field(default_factory=lambda: defaultdict(list))
    date_order: str | None = None

    def __post_init__(self) -> None:
        if not self.statements:
            raise DamageError(
                None, f"this {self.format} file holds no statement", "Download the statements again."
            )

    def leave_out(self, reason: str, lines: Sequence[int], sheet: str | None = None) -> "BankFile":
        """Note some lines as no records."""
        self.left_out[reason, sheet] += lines
        return self


@dataclass(frozen=True)
class BankReading(Reading):
    """A reading that keeps its statements, so that their balances can be followed from file to file."""

    statements: Sequence[Statement] = ()


def bank_reading(name: str, file: BankFile) -> BankReading:
    """Turn a file's statements into records."""
    rows = [
        (*movement[: len(_COLUMNS)], statement.currency, statement.account)
        for statement in file.statements
        for movement in statement.movements
    ]
    schema = {column: SCHEMAS[Kind.BANK][column] for column in (*_COLUMNS, "currency", "account")}
    records = pl.DataFrame(rows, schema, orient="row").with_columns(
        file=pl.lit(name), cheque=pl.coalesce("cheque", cheque_number(pl.col("memo")))
    )
    own = records["account"].drop_nulls().unique().to_list()
    # A PDF names a party on some rows only. In other formats, a row without one is a fee or the like.
    is_unnamed = not records["party"].count() or records["sheet"].count()
    if is_described := are_descriptions(records["party"]):
        names = records["party"].cast(pl.String)
        is_account = names.str.contains(r"^\S*\d{4}\S*$").fill_null(False)
        records = records.with_columns(
            party=names.zip_with(is_account, counterparties(names, own)).cast(NAME)
        )
    if is_unnamed or is_described:
        records = records.with_columns(
            pl.col("party").fill_null(counterparties(records["memo"], own).cast(NAME))
        )
    source = Source(
        file=name,
        format=file.format,
        kind=Kind.BANK,
        records=sum(not one.is_further_part for statement in file.statements for one in statement.movements),
        date_order=file.date_order,
        checks=[*file.checks, *_balance_checks(file.statements)],
        left_out=[
            LeftOut(reason=reason, sheet=sheet, lines=sorted(set(lines)))
            for (reason, sheet), lines in file.left_out.items()
            if lines
        ],
    )
    return BankReading(source, conform(records, Kind.BANK), file.statements)


def _balance_checks(statements: list[Statement]) -> list[Check]:
    name = "Opening and closing balances"
    figures = [
        Comparison(
            f"closing balance of {statement.account or 'the account'} on {statement.closing.date}",
            statement.closing.amount,
            statement.opening.amount + sum(movement.amount for movement in statement.movements),
            statement.line,
        )
        for statement in statements
        if statement.opening and statement.closing
    ]
    checks = compare(name, figures)
    if unproved := [
        statement.line for statement in statements if not (statement.opening and statement.closing)
    ]:
        detail = (
            f"Statements with no opening or no closing balance: {len(unproved):,} of {len(statements):,}. "
            "The file cannot show that they hold every movement: agree them to the bank's own statements."
        )
        checks.append(Check(name=name, outcome="note", detail=detail, lines=unproved))
    return checks
