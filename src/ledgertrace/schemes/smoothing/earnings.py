"""A journal's monthly earnings, and the reserve that evens them out."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, AccountClass
from ledgertrace.books.money import UNIT
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import Step
from ledgertrace.schemes.series import Series

# A month at either end of the book counts if no more than this many of its days are missing.
_MISSING_DAYS = 5
# Accruals that match costs to revenue steady earnings a little. A reserve steadies them by this factor.
_LEAST_DAMPING = 2
_RESERVES = [
    member.value
    for member in (
        AccountClass.ACCRUAL,
        AccountClass.OTHER_LIABILITY,
        AccountClass.OTHER_ASSET,
        AccountClass.UNKNOWN,
    )
]


@dataclass(frozen=True)
class Reserve:
    """An account without whose entries the earnings would vary `damping` times as much."""

    name: str
    damping: float
    keys: list[int]
    trace: tuple[Step, ...]


def monthly_earnings(ledger: Ledger) -> Series:
    """Add up revenue less costs for each whole month."""
    first, last = ledger.period
    month = pl.col("date")
    months = (
        ledger.book.records.lazy()
        .filter(pl.col("account_class").is_in(INCOME_CLASSES))
        .group_by("date")
        .agg(pl.col("amount").cast(pl.Int128).sum())
        .group_by(month.dt.month_end())
        .agg(pl.sum("amount"))
        .filter((first - month.dt.month_start()).dt.total_days() <= _MISSING_DAYS)
        .filter((month - last).dt.total_days() <= _MISSING_DAYS)
        .sort("date")
        .collect()
    )
    profit = -months["amount"].cast(pl.Float64).to_numpy() / UNIT
    return Series("Monthly earnings", months["date"].to_list(), profit, np.empty(0, dtype=np.uint32))


def find_reserve(ledger: Ledger, earnings: Series) -> Reserve | None:
    """Find the account whose entries against income do most to steady the earnings."""
    entries = pl.concat(
        ledger.postings.filter(
            pl.col(f"{side}_class").is_in(_RESERVES), pl.col(f"{other}_class").is_in(INCOME_CLASSES)
        ).select("key", "date", account=f"{side}_account", gain=pl.col(side) * sign)
        for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1))
    ).sort("account", "date", "gain")
    roughness = max(float(np.diff(earnings.values).std()), 1 / UNIT)
    reserves = []
    for (account,), own in entries.group_by("account", maintain_order=True):
        month = pl.Series(earnings.days).search_sorted(own["date"]).to_numpy()
        gains = np.bincount(month, own["gain"].to_numpy() / UNIT, len(earnings.days))[: len(earnings.days)]
        damping = float(np.diff(earnings.values - gains).std()) / roughness
        if damping >= _LEAST_DAMPING:
            name = ledger.account_names[account]
            trace = tuple(
                Step(day, *((name, earnings.name) if gain > 0 else (earnings.name, name)), abs(gain))
                for day, gain in own.select("date", "gain").iter_rows()
            )
            reserves.append(Reserve(name, damping, own["key"].to_list(), trace))
    return max(reserves, key=lambda reserve: reserve.damping, default=None)
