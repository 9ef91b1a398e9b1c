"""What every bank format comes down to: statements, their movements, and the checks on their figures."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import NAME, SCHEMAS, Kind, conform
from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.source import Check, LeftOut, Reading, Source
from ledgertrace.books.structured.fields import DamageError
from ledgertrace.books.tables.kinds.descriptions import counterparties


class Movement(NamedTuple):
    """One statement line. Deposits are positive. `currency` is set where it may not be the statement's."""

    line: int
    date: datetime.date
    amount: int
    value_date: datetime.date | None = None
    party: str | None = None
    reference: str | None = None
    memo: str | None = None
    currency: str | None = None


class Balance(NamedTuple):
    """A balance that the bank states."""

    date: datetime.date
    amount: int


@dataclass
class Statement:
    """One account over one period."""

    line: int
    account: str | None = None
    currency: str | None = None
    opening: Balance | None = None
    closing: Balance | None = None
    movements: list[Movement] = field(default_factory=list)


@dataclass(frozen=True)
class BankReading(Reading):
    """A reading that keeps its statements, so that their balances can be followed from file to file."""

    statements: Sequence[Statement] = ()


def bank_reading(
    name: str,
    format_name: str,
    statements: list[Statement],
    checks: Sequence[Check] = (),
    left_out: dict[str, list[int]] | None = None,
) -> BankReading:
    """Turn statements into records. `left_out` lists lines by the reason that they are not records."""
    if not statements:
        raise DamageError(
            None, f"this {format_name} file holds no statement", "Download the statements again."
        )
    rows = [
        (*movement[:-1], movement.currency or statement.currency, statement.account)
        for statement in statements
        for movement in statement.movements
    ]
    schema = {column: SCHEMAS[Kind.BANK][column] for column in (*Movement._fields, "account")}
    records = conform(pl.DataFrame(rows, schema, orient="row").with_columns(file=pl.lit(name)), Kind.BANK)
    if not records["party"].count():
        own = records["account"].drop_nulls().unique().to_list()
        records = records.with_columns(party=counterparties(records["memo"], own).cast(NAME))
    source = Source(
        file=name,
        format=format_name,
        kind=Kind.BANK,
        records=len(rows),
        checks=[*checks, *_balance_checks(statements)],
        left_out=[LeftOut(reason=reason, lines=lines) for reason, lines in (left_out or {}).items() if lines],
    )
    return BankReading(source, records, statements)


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
