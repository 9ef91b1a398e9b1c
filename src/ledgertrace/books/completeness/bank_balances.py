"""The balance at which a run of statement lines starts, whatever the order of its rows."""

from collections import Counter

import polars as pl

# A day that ends where it began does not show which balance that is, and then the next is tried.
_MOST_DAYS = 10


def balance_before(lines: pl.DataFrame) -> int | None:
    """Give the balance before the first of one account's lines, or None if they state no balance."""
    stated = lines.drop_nulls(["date", "amount", "balance"])
    if stated.is_empty():
        return None
    days = stated["date"].unique().sort().head(_MOST_DAYS)
    for last in days:
        so_far = lines.drop_nulls("amount").filter(pl.col("date") <= last)
        day = so_far.filter(date=last)
        balances = Counter(day["balance"].drop_nulls())
        if day["balance"].has_nulls() or len(balances) == 1:  # only the day's closing balance is printed
            ends = list(balances) if len(balances) == 1 else []
        else:  # it is the one balance of the day that no line starts from
            ends = list(balances - Counter(day["balance"] - day["amount"]))
        if len(ends) == 1:
            return int(ends[0] - so_far["amount"].sum())
    return None
