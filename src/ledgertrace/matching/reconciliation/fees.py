"""Receipts that the ledger shows gross and the bank pays out net of a fee."""

import numpy as np
import polars as pl

from ledgertrace.matching.matcher import Ratio, assign, candidates, match_sums
from ledgertrace.matching.reconciliation.pool import Pool, summed, with_items

NET = "net of a fee"

_DAYS = (-1, 7)
_NET_SHARE: Ratio = (0.9, 1.0)  # no card processor keeps more than a tenth
_BAND = 0.004  # the spread of one processor's rate over a day's mix of cards
_LEAST_PAYOUTS = 5
_MOST_RATES = 3


def tie_net_of_fees(pool: Pool) -> bool:
    """Tie payouts to their gross receipts, and leave each fee among the bank's lines. Tell if any were."""
    before = len(pool.ways)
    for by in (("id",), ("date",), ("date", "party")):
        for _ in range(_MOST_RATES):
            if not _at_a_steady_rate(pool, by):
                break
    # A single transfer that arrives short, or leaves with its charge, is known by its name.
    book, bank = pool.book.drop_nulls("party"), pool.bank.drop_nulls("party")
    if book.height and bank.height:
        pairs = with_items(
            book, bank, candidates(book, bank, days=_DAYS, ratio=(0.95, 1.05), on=["inward", "party"])
        )
        pairs = pairs.filter(pl.col("signed_right") < pl.col("signed"))
        pool.tie(assign(pairs.sort(pl.col("lag").abs(), "left", "right")), NET)
    if len(pool.ways) == before:
        return False
    lines = pool.lines.with_row_index("id").with_columns(link=pool.links).filter(pl.col("link") >= before)
    fees = lines.group_by("link", maintain_order=True).agg(
        pl.col("id").filter("at_bank").first(),
        signed=pl.when("at_bank").then("amount").otherwise(-pl.col("amount")).sum(),
    )
    pool.add_fees(fees.filter(pl.col("signed") != 0))
    return True


def _at_a_steady_rate(pool: Pool, by: tuple[str, ...]) -> bool:
    """Find the share that many payouts bear to the receipts before them, and tie those that bear it."""

    def sides() -> tuple[pl.DataFrame, pl.DataFrame]:
        return summed(pool.book.filter("inward"), *by, least=1), pool.bank.filter("inward")

    if min(pool.book["inward"].sum(), pool.bank["inward"].sum()) < _LEAST_PAYOUTS:
        return False
    gross, net = sides()
    pairs = candidates(gross, net, days=_DAYS, ratio=_NET_SHARE)
    shares = np.sort(pairs["ratio"].to_numpy())
    counts = np.searchsorted(shares, shares + _BAND) - np.arange(len(shares))
    by_chance = len(shares) * _BAND / (_NET_SHARE[1] - _NET_SHARE[0])
    if counts.max(initial=0) < max(_LEAST_PAYOUTS, 3 * by_chance + 3):
        return False
    first = int(counts.argmax())
    rate = float(np.median(shares[first : first + counts[first]]))
    band = (rate - _BAND, min(rate + _BAND, 1.0))
    pairs = with_items(gross, net, pairs.filter(pl.col("ratio").is_between(*band)))
    pool.tie(assign(pairs.sort((pl.col("ratio") - rate).abs(), "lag", "left", "right")), NET)
    gross, net = sides()  # a weekend's takings are paid out together
    spread = max(3 * float(np.median(np.abs(pairs["ratio"].to_numpy() - rate))), 1e-4)
    ratio = (1 / min(rate + spread, 1.0), 1 / (rate - spread))
    pool.tie(with_items(net, gross, match_sums(net, gross, days=(-_DAYS[1], 0), ratio=ratio, most=0)), NET)
    return True
