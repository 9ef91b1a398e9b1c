"""The names under which notes and tick marks are kept, for things that have no id of their own."""

import hashlib
from collections import Counter

import polars as pl

from ledgertrace.books.money import as_decimals, to_decimal
from ledgertrace.schemes.schedule import Schedule


def step_keys(schedule: Schedule) -> list[str]:
    """Name each step of a schedule by what it says, so that a tick survives a new export."""
    seen: Counter[str] = Counter()
    keys = []
    for step in schedule:
        said = f"{step.role} {step.date or 'undated'} {to_decimal(step.amount)}"
        seen[whole := f"{said} {step.source} {step.target}"] += 1
        keys.append(f"{said} {_short_hash(f'{whole} {seen[whole]}')[:5]}")
    return keys


def item_keys(unmatched: pl.DataFrame) -> pl.Series:
    """Name each unmatched item of a reconciliation. Pass them all, since equal ones are numbered."""
    repeat = pl.int_range(pl.len()).over("side", "date", "amount") + 1
    amount = as_decimals(pl.col("amount")).cast(pl.String).str.strip_suffix("00")
    return unmatched.select(
        pl.concat_str("side", "date", amount, repeat, separator=" ").alias("key")
    ).to_series()


def focus_id(kind: str, subject: str) -> str:
    """Name an item of the focus list."""
    return f"focus-{_short_hash(f'{kind} {subject}')}"


def reconciliation_id(account: str | None, statement_account: str) -> str:
    """Name the reconciliation of a ledger account with the statements of a bank account."""
    return f"reconciliation-{_short_hash(f'{account} {statement_account}')}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
