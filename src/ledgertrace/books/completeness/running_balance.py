"""Whether a bank table's movements explain its balance column."""

from itertools import pairwise

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.completeness.report import MAX_EXAMPLES, examples, flag
from ledgertrace.books.money import UNIT, spell
from ledgertrace.books.source import Check, Reading

# Some exports round amounts and balances apart. A difference under one unit of currency is no lost movement.
ROUNDING = UNIT


def check_running_balance(records: pl.DataFrame) -> list[Check]:
    """Check that the movements lead from each day's balance to the next.

    Any of a day's balances may be its last, so each implies an opening balance for the account. The days
    agree when one of those is also implied by the day before.
    """
    if records["balance"].null_count() == records.height:
        return []
    account = pl.struct(pl.col("account", "currency").to_physical()).hash()
    days = (
        records.lazy()
        .drop_nulls("date")
        .group_by("date", account=account)
        .agg(pl.sum("amount"), pl.min("line"), pl.col("balance").drop_nulls())
        .sort("account", "date")
        .with_columns(moved=pl.col("amount").cum_sum())
        .filter(pl.col("balance").list.len() > 0)
        .with_row_index("day")
        .collect()
    )
    later = days.filter(pl.col("account") == pl.col("account").shift())
    if later.is_empty():
        return []
    # A card or loan statement may show what is owed as a positive balance.
    breaks = later.join(_balance_breaks(days, 1), on="day")
    if breaks.height:
        breaks = min(breaks, later.join(_balance_breaks(days, -1), on="day"), key=len)
    name = "Running balance"
    if breaks.is_empty():
        detail = f"Each day's balance equals the one before plus the movements ({later.height:,} checked)."
        return [Check(name=name, outcome="agrees", detail=detail)]
    large = breaks.filter(pl.col("by") >= ROUNDING).sort("date", "by")
    if large.is_empty():
        detail = (
            f"Days whose balance is off by rounding, {spell(breaks.select(pl.max('by')).item())} at most: "
            f"{breaks.height:,} of {later.height:,}. The others follow exactly from the day before."
        )
        return [flag(name, "note", detail, breaks["line"])]
    named = [
        f"{day} is out by {spell(by)}"
        for day, by in large.head(MAX_EXAMPLES).select("date", "by").iter_rows()
    ]
    detail = (
        f"Days whose balance does not follow from the day before: {large.height:,} of {later.height:,}; "
        f"{examples(named, '; ', large.height)}. Movements may be missing or altered."
    )
    return [flag(name, "gap", detail, large["line"])]


def check_across_files(readings: list[Reading]) -> None:
    """Add to a bank table whether its balances follow on from those of the account's other tables."""
    tables = [each for each in readings if each.source.kind is Kind.BANK and each.source.headers]
    frames = [each.records.drop_nulls("account") for each in tables if each.records["balance"].count()]
    if len(frames) < 2:
        return
    records = pl.concat(frames)
    for (account,), lines in records.group_by("account", maintain_order=True):
        spans = (
            lines.group_by("file")
            .agg(first=pl.min("date"), last=pl.max("date"))
            .sort("first", "last", pl.col("file").cast(pl.String))
        )
        for (earlier, _, end), (later, start, _) in pairwise(spans.iter_rows()):
            boundary = lines.filter(
                pl.col("file").is_in([earlier, later]), pl.col("date").is_between(end, start)
            )
            if end < start and any(check.outcome == "gap" for check in check_running_balance(boundary)):
                detail = (
                    f"The balance of {account} on {start} does not follow from that on {end} in {earlier}. "
                    "A statement may be missing."
                )
                source = next(each.source for each in tables if each.source.file == later)
                source.checks.append(Check(name="Statements follow on", outcome="gap", detail=detail))


def _balance_breaks(days: pl.DataFrame, sign: int) -> pl.DataFrame:
    """List each `day` that does not agree with the one before, and `by` how much at the least."""
    implied = days.select("day", "moved", "balance").explode("balance")
    implied = implied.select("day", opening=pl.col("balance") - sign * pl.col("moved"))
    before = implied.with_columns(pl.col("day") + 1, before="opening")
    # Nearly every day agrees exactly, which is much quicker to find than the nearest miss.
    is_open = ~pl.col("day").is_in(implied.join(before, on=["day", "opening"], how="semi")["day"].implode())
    implied, before = (frame.filter(is_open).sort("opening") for frame in (implied, before))
    return (
        implied.join_asof(before, on="opening", by="day", strategy="nearest", check_sortedness=False)
        .group_by("day")
        .agg(by=(pl.col("opening") - pl.col("before")).abs().min())
        .filter(pl.col("by") > 0)
    )
