"""The names under which notes and tick marks are kept, for things that have no id of their own."""

import hashlib
from collections import Counter
from collections.abc import Iterable

import polars as pl

from ledgertrace.schemes.schedule import Schedule


def row_keys(rows: Iterable[tuple[object, ...]]) -> list[str]:
    """Name each row of a table by what it says, so that a tick survives a new export. Twins are numbered."""
    seen: Counter[str] = Counter()
    keys = []
    for row in rows:
        seen[text := "\x1f".join(map(str, row))] += 1
        keys.append(f"r{_short(f'{text} {seen[text]}')}")
    return keys


def step_keys(schedule: Schedule) -> list[str]:
    """Name each step of a schedule."""
    return row_keys((step.role, step.date, int(step.amount), step.source, step.target) for step in schedule)


def item_keys(unmatched: pl.DataFrame) -> pl.Series:
    """Name each unmatched item of a reconciliation. Pass them all, since twins are numbered."""
    said = "side", "date", "amount"
    twin = pl.int_range(pl.len()).over(said) + 1
    return unmatched.select(pl.concat_str(*said, twin, separator=":").alias("key")).to_series()


def focus_id(kind: str, subject: str) -> str:
    """Name an item of the focus list."""
    return f"focus-{_short(f'{kind} {subject}')}"


def reconciliation_id(account: str | None, statement_account: str) -> str:
    """Name the reconciliation of a ledger account with the statements of a bank account."""
    return f"reconciliation-{_short(f'{account} {statement_account}')}"


def _short(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
