"""Streams of repayments: daily or weekly debits to one payee, or of one amount, from when they began."""

import polars as pl

from ledgertrace.books.money import UNIT
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.matching.ordinary import unexplained
from ledgertrace.matching.transfers import transfers, without
from ledgertrace.schemes.cash_advance.priors import PRIORS

# A bounced debit looks like a refund, and a lump from the payee like a rebate.
NO_EXCUSE = ("Refunds", "Suppliers' rebates")
WITHHELD = "withheld"  # the kind of a stream that is kept out of card payouts

_WEEK = 7
_MOST = 0.6  # of the working days, the weeks or the amounts, for debits to count as daily, weekly or fixed


@view
def dealings(ledger: Ledger) -> pl.DataFrame:
    """Give the cash that came from others or went to them, named as the bank names it if the books do not."""
    lines = without(cash(ledger), transfers(ledger)).filter(pl.col("contra_class").ne_missing("cash"))
    return lines.select(
        "id",
        "entry",
        "date",
        "amount",
        pl.coalesce("party", "bank_party"),
        "contra_account",
        "contra_class",
        "bank_ids",
    )


def debit_streams(ledger: Ledger) -> pl.DataFrame:
    """Give a row for each stream that no routine explains.

    The columns are `party`, the first `date` and the `last`, the `amount` paid net of bounced debits, their
    `count`, the `ids` of the debits and of those `returned`, the `kind`, and whether it is `running` when
    the books end. `whole` says that the stream is all that the payee was paid in that time, and
    `billed` that it settles bills.
    """
    lines = dealings(ledger)
    debits = lines.filter(
        pl.col("amount") < 0, ~pl.col("contra_class").is_in(["payroll", "tax"]).fill_null(False)
    )
    billed = pl.col("contra_class").eq_missing("payable").alias("billed")
    debits = unexplained(ledger, debits.select("id", "date", "party", -pl.col("amount"), billed), NO_EXCUSE)
    by_payee = _runs(ledger, debits.drop_nulls("party"), "party").with_columns(whole=True)
    # A funder's debits may hide among other payments to the same name, or carry no name.
    by_amount = _runs(ledger, debits, "party", "amount").with_columns(whole=False)
    by_amount = by_amount.join(by_payee, on=["party", "date", "count"], how="anti")
    streams = (
        pl.concat([by_payee, by_amount]).sort("date", "party", "amount", "whole").with_row_index("stream")
    )
    return _net_of_returns(streams, debits, lines.filter(pl.col("amount") > 0))


def _runs(ledger: Ledger, debits: pl.DataFrame, *by: str) -> pl.DataFrame:
    debits = debits.filter(pl.len().over(by) >= PRIORS.fewest_debits).sort(*by, "id")
    gap = pl.col("date").diff().dt.total_days()
    starts = pl.any_horizontal(
        gap > PRIORS.longest_pause, *(pl.col(n).ne_missing(pl.col(n).shift()) for n in by)
    )
    debits = debits.with_columns(
        run=starts.fill_null(True).cum_sum(),
        gap=pl.when(~starts).then(gap),
        repeats=~starts
        & ((pl.col("amount") == pl.col("amount").shift()) | (pl.col("amount") == pl.col("amount").shift(2))),
    )
    runs = (
        debits.filter(pl.len().over("run") >= PRIORS.fewest_debits)
        .group_by("run")
        .agg(
            pl.first("party", "date"),
            pl.sum("amount"),
            last=pl.last("date"),
            count=pl.len(),
            days=(pl.col("gap") > 0).sum() + 1,
            ids="id",
            billed=pl.mean("billed") >= _MOST,
            fixed=pl.mean("repeats") >= _MOST,
            weekly=pl.col("gap").filter(pl.col("gap") > 0).is_between(_WEEK - 1, _WEEK + 1).mean() >= _MOST,
        )
    )
    working = pl.business_day_count("date", "last") + 1
    daily = pl.col("days") >= _MOST * working
    often = pl.col("fixed") & (pl.col("days") * 5 >= working)
    pause = pl.when(daily).then(_WEEK).otherwise(2 * _WEEK - 1)
    return runs.filter(pl.col("days") >= PRIORS.fewest_debits, daily | pl.col("weekly") | often).select(
        *("party", "date", "last", "amount", "count", "ids", "billed"),
        kind=pl.format(
            "{} {}",
            pl.when("fixed").then(pl.lit("fixed")).otherwise(pl.lit("varying")),
            pl.when(daily).then(pl.lit("daily")).otherwise(pl.lit("weekly")),
        ),
        running=pl.col("last").to_physical() + pause > active_days(ledger)[1],
    )


def _net_of_returns(streams: pl.DataFrame, debits: pl.DataFrame, receipts: pl.DataFrame) -> pl.DataFrame:
    """Take off each debit that came back within a week. A bank may word the return in its own way."""
    members = streams.select("stream", id="ids").explode("id")
    debits = debits.join(members, on="id", how="semi", maintain_order="left")
    receipts = receipts.filter(
        pl.col("amount").is_in(debits["amount"].implode()), pl.col("contra_class").ne_missing("receivable")
    )
    pairs = candidates(debits, receipts, days=(0, _WEEK))
    back, out = receipts[pairs["right"]], debits[pairs["left"]]
    fits = back["party"].eq_missing(out["party"]) | (back["amount"] % UNIT != 0)
    pairs = assign(pairs.filter(fits).sort("lag", "left", "right"))
    bounced = receipts[pairs["right"]].select(id=debits["id"][pairs["left"]], returned="id", back="amount")
    bounced = (
        members.join(bounced, on="id").sort("returned").group_by("stream").agg("returned", pl.sum("back"))
    )
    streams = streams.join(bounced, on="stream", how="left", maintain_order="left")
    net = streams.with_columns(
        pl.col("returned").fill_null([]), pl.col("amount") - pl.col("back").fill_null(0)
    )
    return net.filter(pl.col("amount") > 0).drop("stream", "back")
