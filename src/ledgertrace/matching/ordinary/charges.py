"""Fees and royalties on sales, and standing charges: frequent debits that never begin and never end."""

import polars as pl

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.matching.transfers import bank_lines, transfers, without

_BLOCK_DAYS = 28  # four whole weeks, so that each block holds as many of each weekday
_FEWEST_BLOCKS, _FEWEST_A_BLOCK = 6, 3
_STEADY = 1.6  # the highest block over the lowest, which allows for a holiday in four weekly debits
_LUMP = 2  # blocks' worth of debits in one receipt


def claims(ledger: Ledger) -> list[Claim]:
    """Claim debits that take a steady sum or share of receipts all through the books, and repay no lump."""
    first, last = active_days(ledger)
    blocks = (last - first + 1) // _BLOCK_DAYS
    if blocks < _FEWEST_BLOCKS:
        return []
    block = (pl.col("date").to_physical() - first) // _BLOCK_DAYS
    lines = bank_lines(ledger).select("id", "party", "amount", "contra_class", block=block)
    lines = without(lines, transfers(ledger))
    contra, whole = pl.col("contra_class"), pl.col("block").is_between(0, blocks - 1)
    receipts = lines.filter(pl.col("amount") > 0)
    debits = lines.filter(pl.col("amount") < 0, contra.is_null() | (contra == "expense")).drop_nulls("party")
    paid = debits.filter(whole).group_by("party", "block").agg(paid=-pl.sum("amount"), count=pl.len())
    paid = paid.filter(((pl.col("count") >= _FEWEST_A_BLOCK).sum() == blocks).over("party"))
    if paid.is_empty():
        return []
    paid = paid.join(receipts.group_by("block").agg(taken=pl.sum("amount")), on="block", how="left")
    share = pl.col("paid") / pl.col("taken")
    payees = paid.group_by("party").agg(
        usual=pl.median("paid"),
        is_fixed=pl.max("paid") <= _STEADY * pl.min("paid"),
        is_share=share.max() <= _STEADY * share.min(),
    )
    payees = payees.join(receipts.group_by("party").agg(largest=pl.max("amount")), on="party", how="left")
    # A card processor's payouts are large beside its fees, but none stands out from the rest.
    middling = receipts.group_by("party").agg(middle=pl.median("amount"), count=pl.len())
    payees = payees.join(middling, on="party", how="left").fill_null(0)
    ordinary = pl.max_horizontal(_LUMP * pl.col("usual"), 5 * pl.col("middle") * (pl.col("count") >= blocks))
    payees = payees.filter(pl.col("is_fixed") | pl.col("is_share"), pl.col("largest") <= ordinary)
    return [
        Claim(
            "Fees, royalties and standing charges",
            "The debits take a steady sum, or share of receipts, from first to last, and repay no lump.",
            with_other_sides(ledger, debits.join(payees, on="party", how="semi")["id"]),
        )
    ]
