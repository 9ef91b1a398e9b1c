"""Sums that are undone within weeks, whole or in pieces."""

import polars as pl

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import Ratio, assign, candidates, count, unmatched
from ledgertrace.schemes.period_end.priors import PRIORS

_amount = pl.col("amount")


def two_way(lines: pl.DataFrame, key: str) -> pl.DataFrame:
    """Keep the lines of the keys that have both debits and credits."""
    debits, credits = (lines.filter(side)[key].unique() for side in (_amount > 0, _amount < 0))
    return lines.filter(pl.col(key).is_in(debits.filter(debits.is_in(credits.implode())).implode()))


def by_day(lines: pl.DataFrame, key: str) -> pl.DataFrame:
    """Add up each day's debits, and its credits, for each key."""
    return lines.group_by(key, "date", debit=_amount > 0, maintain_order=True).agg(
        pl.col("account", "account_class").first(), _amount.abs().sum(), ids="id"
    )


def _in_bursts(items: pl.DataFrame, key: str, day: pl.Expr) -> pl.DataFrame:
    """Add up each key's items that follow one another within days, as the pieces of one sum do."""
    is_new = (pl.col("date").diff().dt.total_days() > PRIORS.leg_days) | (pl.col(key) != pl.col(key).shift())
    return (
        items.with_row_index("at")
        .sort(key, "date")
        .group_by(key, burst=is_new.fill_null(True).cum_sum(), maintain_order=True)
        .agg(
            day,
            pl.col("debit", "account", "account_class").first(),
            _amount.sum(),
            pl.col("ids").explode(),
            "at",
        )
    )


def _paired(
    firsts: pl.DataFrame, seconds: pl.DataFrame, key: str, ratio: Ratio
) -> tuple[pl.DataFrame, pl.DataFrame]:
    pairs = candidates(firsts, seconds, days=(1, PRIORS.longest_parking), ratio=ratio, on=[key])
    is_close = pl.col("ratio").is_between(*PRIORS.same_sum)
    pairs = assign(pairs.sort(~is_close, "lag", pl.col("ratio").log().abs(), "left", "right"))
    later = seconds[pairs["right"]]
    return firsts[pairs["left"]].with_columns(
        back=later["amount"], back_ids=later["ids"], gap=pairs["lag"]
    ), later


def undone(
    ledger: Ledger, firsts: pl.DataFrame, seconds: pl.DataFrame, key: str, ratio: Ratio
) -> pl.DataFrame:
    """Pair items with those that undo them within weeks, whole or in pieces.

    The result has a row for each first item, with the amount that came `back`, its `back_ids` and the `gap`
    in days. An item in the book's last days is kept unpaired if its key has had a like item undone before.
    """
    bursts = _in_bursts(firsts, key, pl.max("date")), _in_bursts(seconds, key, pl.min("date"))
    done = []
    if len(bursts[0]) < len(firsts) or len(bursts[1]) < len(seconds):
        wholes, later = _paired(*bursts, key, PRIORS.same_sum)
        firsts = unmatched(firsts, wholes["at"].explode().drop_nulls())
        seconds = unmatched(seconds, later["at"].explode().drop_nulls())
        done.append(wholes)
    singles = _paired(firsts, seconds, key, ratio)[0]
    paired = pl.concat([part.select(singles.columns) for part in (*done, singles)])
    last, day = active_days(ledger)[1], pl.col("date").to_physical().cast(pl.Int64)
    ending = bursts[0].filter(day > last - max(PRIORS.windows))
    if ending.height and paired.height:
        ending = ending.filter(~pl.col("ids").list.last().is_in(paired["ids"].explode().implode()))
        ending = ending.filter(count(ending, paired, days=(-400, 0), ratio=(0.5, 2), on=[key]) > 0)
        ending = ending.select(*firsts.columns, gap=last + PRIORS.leg_days - day)
        paired = pl.concat([paired, ending], how="diagonal")
    return paired.sort("date", key, "amount")


def second_legs(items: pl.DataFrame) -> pl.DataFrame:
    """Give the movements that undid some items."""
    return items.with_columns(ids="back_ids")
