"""Where the marks of the app's one chart go: a running balance over time."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from ledgertrace.lookup.listings import Listing

WIDTH, HEIGHT = 1000, 100


@dataclass(frozen=True)
class BalanceChart:
    """A step line in a box of `WIDTH` by `HEIGHT`, with the dates and amounts at its edges."""

    path: str
    zero: float
    first: date
    last: date
    lowest: int
    highest: int
    closing: int


def balance_chart(listing: Listing) -> BalanceChart | None:
    """Draw the balance at the end of each day, which unlike the order within a day is a fact."""
    if "balance" not in listing.picked.columns:
        return None
    lines = listing.picked.drop_nulls("balance")
    lines = lines.with_columns(listing.ledger.movements["date"].gather(lines["id"]))
    days = lines.filter(pl.col("date").ne_missing(pl.col("date").shift(-1))).select("date", "balance").rows()
    if len(days) < 2:
        return None
    (first, _), (last, closing) = days[0], days[-1]
    lowest, highest = min(0, *(units for _, units in days)), max(0, *(units for _, units in days))

    def height(units: int) -> float:
        return round(HEIGHT * (highest - units) / (highest - lowest or 1), 1)

    steps = (f"H{WIDTH * (day - first) / (last - first):.1f}V{height(units)}" for day, units in days)
    return BalanceChart(f"M0 {height(0)}{''.join(steps)}", height(0), first, last, lowest, highest, closing)
