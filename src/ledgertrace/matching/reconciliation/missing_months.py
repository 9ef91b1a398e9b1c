"""Whole months for which no statement was supplied, between months that have one."""

from datetime import date
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from ledgertrace.books.completeness.bank_balances import balance_before
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.reconciliation.ties import TiedAccount

# With no balances to go by, fewer ledger lines than this may be errors in a quiet month.
LEAST_LINES = 5


class MissingMonths(NamedTuple):
    """A run of months, and the change in the bank's balance across it, where the statements show that."""

    first: date
    last: date
    change: int | None


def statement_lines(ledger: Ledger, tied: TiedAccount) -> pl.DataFrame:
    """Give an account's statement lines with their balances."""
    ids = tied.lines["id"].filter(tied.lines["at_bank"] & ~tied.lines["is_fee"])
    lines = ledger.movements["row", "account", "date", "amount", "balance"][ids]
    # The deposits alone do not explain the balances.
    return lines.with_columns(balance=pl.lit(None, pl.Int64)) if tied.is_partial else lines


def missing_months(ledger: Ledger, tied: TiedAccount) -> list[MissingMonths]:
    """Tell the months that have no statement from those in which nothing moved.

    The balances decide. Where there are none, or the account is swept to nothing, a month is missing if the
    ledger has several lines in it that were not tied.
    """
    month = pl.col("date").dt.year() * 12 + pl.col("date").dt.month()
    lines = tied.lines
    days = lines["date"].filter(lines["at_bank"]).unique().sort().to_frame()
    if not days.select((month.diff() > 1).any()).item():
        return []
    untied = lines["date"].filter(lines["link"].is_null() & ~lines["at_bank"] & ~lines["opening"])
    statement = statement_lines(ledger, tied).sort("date", maintain_order=True)
    follows_a_gap = month.diff().fill_null(0) > 1
    stretches = statement.with_columns(stretch=follows_a_gap.cum_sum()).partition_by("stretch")
    found = []
    for before, after in pairwise(stretches):
        first = before["date"].tail(1).dt.month_end().dt.offset_by("1d").item()
        last = after["date"].head(1).dt.month_start().dt.offset_by("-1d").item()
        closing, opening = _closing(before), opening_balance(after)
        is_comparable = set(before["account"]) == set(after["account"])
        change = opening - closing if is_comparable and opening is not None and closing is not None else None
        is_busy = untied.is_between(first, last).sum() >= LEAST_LINES
        if change or (is_busy and (change is None or not closing)):
            found.append(MissingMonths(first, last, change))
    return found


def opening_balance(statement: pl.DataFrame) -> int | None:
    """Give the balance before some statement lines, over all their accounts, if each account shows it."""
    openings = [balance_before(part) for part in statement.partition_by("account")]
    return None if None in openings else sum(filter(None, openings))


def _closing(statement: pl.DataFrame) -> int | None:
    opening = opening_balance(statement)
    return None if opening is None else opening + int(statement["amount"].sum())
