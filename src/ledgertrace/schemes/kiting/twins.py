"""The honest treasury routines that move money among own accounts."""

import numpy as np
import polars as pl

from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Events, Mask, link_near, one_to_one
from ledgertrace.schemes.scheme import Routine

SWEEPS = "Sweeps and zero-balance accounts"
DEPOSITS = "Overnight and term deposits"
FUNDING = "One-way funding"
LOANS = "Loans between accounts"
NO_FLOAT = "Circular transfers without float"
CHEQUES = "Other transfers between own accounts"
_REASONS = {
    SWEEPS: "Each transfer offsets the day's other movements on an account, and gains no float.",
    DEPOSITS: "Each sum came back whole or with interest, and gained no float.",
    FUNDING: "The money moves one way, as in funding a payroll account, and does not come round again.",
    LOANS: "Each sum came back whole, and the next was unrelated to it.",
    NO_FLOAT: "The money goes round, but leaves each account no later than it reaches the next.",
    CHEQUES: "Their amounts and order show no sum going round the accounts.",
}

HIGHEST_INTEREST = 0.2  # a year
_LONGEST_DEPOSIT = 35

# Fewer transfers than this on a route may be coincidences, and so may one amount that recurs for a while.
_FEWEST_AMOUNTS = 4
_FEWEST_REPEATS = 24

HAS_FLOAT = (pl.col("clears") > pl.col("date")).fill_null(False)


def mark_routines(ledger: Ledger, transfers: pl.DataFrame) -> pl.DataFrame:
    """Add a `routine` column that names the sweeps and deposits, and is null for other transfers."""
    transfers = transfers.sort("date", "amount", "source", "target", "clears")
    keys = pl.concat([transfers["in_key"], transfers["out_key"]]).implode()
    days = (
        ledger.cash.lazy()
        .group_by("account", "date")
        .agg(
            net=pl.col("amount").sum(),
            outside=pl.col("amount").abs().cast(pl.Int128).filter(~pl.col("key").is_in(keys)).sum(),
        )
        .with_columns(pl.col("account").cast(pl.String))
        .collect()
    )
    zeroed = days.filter(pl.col("net") == 0, pl.col("outside") > 0).select(pl.struct("account", "date"))
    swept = pl.any_horizontal(
        pl.struct(account=end, date="date").is_in(zeroed.to_series().implode())
        for end in ("source", "target")
    )
    outside = dict(days.group_by("account").agg(pl.col("outside").sum()).iter_rows())
    deposit = pl.Series(_are_deposits(transfers, outside))
    routine = (
        pl.when(HAS_FLOAT).then(None).when(deposit).then(pl.lit(DEPOSITS)).when(swept).then(pl.lit(SWEEPS))
    )
    return transfers.with_columns(routine=routine)


def _are_deposits(transfers: pl.DataFrame, outside: dict[str, int]) -> Mask:
    """Mark sums that were placed and returned, on routes where that is the rule.

    A slowly growing kite also returns each sum with a little more. It does so in both directions, between
    accounts that have other business.
    """
    names, ends = np.unique(transfers.select("source", "target").to_numpy().astype(str), return_inverse=True)
    source, target = ends.reshape(-1, 2).T
    both_ways = np.concatenate([source * len(names) + target, target * len(names) + source])
    route, reverse = np.unique(both_ways, return_inverse=True)[1].reshape(2, -1)
    day, amount = transfers["date"].to_physical().to_numpy(), transfers["amount"].to_numpy()
    placed, back = link_near(
        Events(reverse, day), Events(route, day), (amount, amount), 0.02, (0, _LONGEST_DEPOSIT), most=40
    )
    gain, lag = amount[back] / amount[placed] - 1, day[back] - day[placed]
    fair = np.flatnonzero((gain >= 0) & (gain <= HIGHEST_INTEREST * np.maximum(lag, 1) / 365))
    # A sum that is placed again on the day that it came back is not a return of that return.
    fair = fair[one_to_one(placed[fair], back[fair], np.where(lag == 0, 4.5, lag)[fair] + gain[fair])]
    placed, back, gain = placed[fair], back[fair], gain[fair]

    size = len(both_ways)
    traffic = np.maximum(np.bincount(route, minlength=size), 1)
    returns = np.bincount(route[back], minlength=size) / traffic
    with_interest = np.bincount(route[back], gain > 0, size) / traffic
    business = np.array([outside.get(name, 0) for name in names], dtype=np.float64)
    idle = business < 0.02 * np.bincount(source, amount, len(names))
    lopsided = with_interest[route[back]] > np.maximum(0.5, 2 * returns[route[placed]])
    usual = (returns[route[back]] > 0.5) & (idle[source[back]] | lopsided)
    return np.isin(np.arange(len(day)), [placed[usual], back[usual]])


def list_routines(transfers: pl.DataFrame, names: dict[str, str]) -> list[Routine]:
    """Group the transfers that are in no kite by the routine that explains them."""
    ends = [pl.min_horizontal("source", "target"), pl.max_horizontal("source", "target")]
    lopsided = pl.len().over("source", "target") > 0.9 * pl.len().over(ends)
    unexplained = pl.when(lopsided & ~HAS_FLOAT).then(pl.lit(FUNDING)).otherwise(pl.lit(CHEQUES))
    listed = transfers.with_columns(pl.col("routine").fill_null(unexplained)).filter(
        ((pl.col("amount").n_unique() >= _FEWEST_AMOUNTS) | (pl.len() >= _FEWEST_REPEATS)).over(
            "routine", *ends
        )
    )
    return [
        Routine(
            name=name,
            parties=sorted({names.get(account, account) for account in {*rows["source"], *rows["target"]}}),
            occurrences=rows.height,
            reason=reason,
        )
        for name, reason in _REASONS.items()
        if (rows := listed.filter(pl.col("routine") == name)).height
    ]
