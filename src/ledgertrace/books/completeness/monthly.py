"""Statements that name no account, joined where one follows on from another."""

import re
from dataclasses import dataclass
from datetime import date
from os.path import commonprefix

import polars as pl

from ledgertrace.books.completeness.bank_balances import balance_before

_A_MONTH = 25  # days; statements further apart may have a missing one between them
# What changes in a file's name from month to month. A longer number is the account's.
_PERIOD = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:\d\d){0,2}|\d\d?)(?!\d)|[\W_]+|"
    r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
)


@dataclass(frozen=True)
class _StatementSummary:
    name: str
    first: date
    last: date
    opening: int | None
    closing: int | None
    whose: tuple[frozenset[str], ...]  # its currencies and companies
    parties: frozenset[str]


def joined_accounts(statements: dict[str, pl.DataFrame], unnamed: set[str]) -> dict[str, str]:
    """Map each `unnamed` statement that follows on from another, or is followed, to their shared account.

    `statements` holds the lines of each account. One that names no account goes by its file's name.
    """
    summaries = [
        _summarise(name, lines) for name, lines in sorted(statements.items()) if lines["date"].count()
    ]
    fits = [
        (fit, before.name, after.name)
        for before in summaries
        for after in summaries
        if before is not after and unnamed & {before.name, after.name}
        if (fit := _succession_score(before, after, unnamed >= {before.name, after.name}))
    ]
    follows: dict[str, str] = {}
    for _, before, after in sorted(fits, reverse=True):
        if before not in follows and after not in follows.values():
            follows[before] = after
    accounts: dict[str, str] = {}
    for start in sorted(follows.keys() - follows.values()):
        run = [start]
        while run[-1] in follows:
            run.append(follows[run[-1]])
        name = next((name for name in run if name not in unnamed), None) or _shared_name(run)
        is_taken = name in accounts.values() or (name in statements and name not in run)
        accounts |= dict.fromkeys(unnamed.intersection(run), start if is_taken else name)
    return accounts


def _summarise(name: str, lines: pl.DataFrame) -> _StatementSummary:
    first, last = lines.select(first=pl.min("date"), last=pl.max("date")).row(0)
    opening = balance_before(lines)
    currencies, companies, parties = (
        frozenset(lines[c].unique().drop_nulls()) for c in ("currency", "company", "party")
    )
    closing = None if opening is None else opening + int(lines["amount"].sum())
    return _StatementSummary(name, first, last, opening, closing, (currencies, companies), parties)


def _succession_score(
    before: _StatementSummary, after: _StatementSummary, both_unnamed: bool
) -> tuple[float, ...] | None:
    """Score how well one statement follows another, as a tuple to sort by, or give None if it cannot."""
    gap = (after.first - before.last).days
    differ = any(
        ours and theirs and ours != theirs for ours, theirs in zip(before.whose, after.whose, strict=True)
    )
    if gap < 0 or after.last <= before.first or differ:
        return None
    has_balances = before.closing is not None and after.opening is not None
    carries_over = has_balances and before.closing == after.opening
    shared = len(before.parties & after.parties) / max(min(len(before.parties), len(after.parties)), 1)
    same_name = _PERIOD.sub("", before.name.lower()) == _PERIOD.sub("", after.name.lower())
    if not carries_over:
        is_alike = same_name or shared >= 0.5
        is_plausible = (
            (gap >= _A_MONTH and is_alike) if has_balances else (0 < gap < _A_MONTH or (gap and is_alike))
        )
        if not (both_unnamed and is_plausible):
            return None
    months = (after.first.year - before.last.year) * 12 + after.first.month - before.last.month
    return (
        carries_over or (same_name and not has_balances),
        -max(months, 1),
        carries_over,
        same_name,
        shared,
        -gap,
    )


def _shared_name(run: list[str]) -> str:
    """Name a run by what its files' names start with, as `checking` for `checking-2025-01`."""
    start = commonprefix(run)  # noqa: RUF071 (these are names, and not paths)
    if any(name[len(start) : len(start) + 1].isalpha() for name in run):
        start = re.sub(r"[^\W\d_]+$", "", start)
    start = re.sub(r"(?:[\W_]*(?<!\d)(?:19|20)\d{0,6}(?:[\W_]\d?)?|[\W_]+\d?)$", "", start)
    return start if re.search(r"[^\W\d_]{2}", start) else run[0]
