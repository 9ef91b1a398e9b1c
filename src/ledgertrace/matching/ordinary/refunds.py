"""Money and bills that are taken back: refunds, suppliers' credit memos and rebates."""

import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import match
from ledgertrace.matching.ordinary.claim import Claim

_REFUNDED_WITHIN = 90  # days
_CANCELLED_WITHIN = 366


def claims(ledger: Ledger) -> list[Claim]:
    """Claim refunds, cancelled bills with their credit memos, and rebates."""
    named = cash(ledger)[["id", "date", "party", "amount", "contra_class"]].drop_nulls("party")
    return [
        Claim(
            "Refunds",
            "A few of a party's payments or receipts were returned to the cent, with no new bill or invoice.",
            _refunds(named),
        ),
        Claim(
            "Cancelled bills and credit memos",
            "A supplier's credit memo takes back its bill, so no cash moved and revenue did not rise.",
            _credit_memos(ledger),
        ),
        Claim(
            "Suppliers' rebates",
            "Money from a supplier was taken off the cost of purchases, and not booked as revenue.",
            _rebates(named),
        ),
    ]


def _refunds(named: pl.DataFrame) -> pl.Series:
    lines = named.select(
        "id", "date", "party", "contra_class", pl.col("amount").abs(), is_in=pl.col("amount") > 0
    )
    lines = lines.filter(~pl.col("contra_class").is_in(["cash", "debt", "loan-asset"]).fill_null(False))
    share_in = pl.col("is_in").mean().over("party")
    # A refund runs against the party's usual direction, which has at least three times as many movements.
    lines = lines.with_columns(share_in=share_in).filter(pl.col("share_in").is_between(0, 1, "none"))
    rare = pl.when("is_in").then(pl.col("share_in") <= 0.25).otherwise(pl.col("share_in") >= 0.75)
    contra = pl.col("contra_class")
    settles = pl.when("is_in").then(contra == "receivable").otherwise(contra == "payable").fill_null(False)
    refunds = lines.filter(rare, ~settles)
    if refunds.is_empty():
        return refunds["id"]
    originals = lines.filter(~rare, pl.col("party").is_in(refunds["party"].implode()))
    pairs = match(refunds, originals, days=(-_REFUNDED_WITHIN, 0), on=["party"])
    return pl.concat([refunds["id"].gather(pairs["left"]), originals["id"].gather(pairs["right"])])


def _credit_memos(ledger: Ledger) -> pl.Series:
    lines = (
        ledger.movements.lazy()
        .filter(
            pl.col("contra_class").is_in(["expense", "inventory"]),
            ~pl.col("opening"),
            account_class="payable",
        )
        .select("id", "entry", "date", "party", pl.col("amount").abs(), is_memo=pl.col("amount") > 0)
        .drop_nulls("party")
        .collect()
    )
    memos = lines.filter("is_memo")
    if memos.is_empty():
        return memos["id"]
    bills = lines.filter(~pl.col("is_memo"), pl.col("party").is_in(memos["party"].implode()))
    pairs = match(memos, bills, days=(-_CANCELLED_WITHIN, 0), on=["party"])
    both = pl.concat([memos[pairs["left"]], bills[pairs["right"]]])
    return ledger.movements.select("id", "entry", "party").join(both, on=["entry", "party"], how="semi")["id"]


def _rebates(named: pl.DataFrame) -> pl.Series:
    """A debit that bounces is credited to its cost too, but it equals a payment, which a rebate does not."""
    credited = named.filter(pl.col("amount") > 0, pl.col("contra_class").is_in(["expense", "inventory"]))
    if credited.is_empty():
        return credited["id"]
    paid = named.filter(pl.col("amount") < 0, pl.col("party").is_in(credited["party"].implode()))
    suppliers = credited.join(paid, on="party", how="semi")
    return suppliers.join(paid.with_columns(-pl.col("amount")), on=["party", "amount"], how="anti")["id"]
