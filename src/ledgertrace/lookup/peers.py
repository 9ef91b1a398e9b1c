"""A party's sequence of entries, beside the sequences of parties like it."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.lookup.listings import is_named, presentable

_SEQUENCE = pl.Schema({"ledger": pl.String(), "date": pl.Date(), "state": pl.String(), "peers": pl.String()})
_STEPS = pl.Schema(
    {
        "ledger": pl.String(),
        "state": pl.String(),
        "next": pl.String(),
        "count": pl.UInt32(),
        "share": pl.Float64(),
        "peer_share": pl.Float64(),
    }
)


def sequence(ledgers: Sequence[Ledger], party: str) -> pl.DataFrame:
    """Give a party's states in order of date, with the name of its group of `peers`."""
    parts = (
        _own(ledger, party).select(pl.lit(ledger.label).alias("ledger"), *list(_SEQUENCE)[1:])
        for ledger in ledgers
    )
    return pl.concat([pl.DataFrame(schema=_SEQUENCE), *map(presentable, parts)])


def steps_beside_peers(ledgers: Sequence[Ledger], party: str) -> pl.DataFrame:
    """Give each step that a party took, with its share of the steps from that state, and its peers' share.

    The peers' share leaves the party out, and is null where no peer has been in the state.
    """
    parts = [pl.DataFrame(schema=_STEPS)]
    for ledger in ledgers:
        own = _counted(_own(ledger, party))
        both = _all_steps(ledger).join(own, on=["peers", "state", "next"], how="left", suffix="_own")
        count = pl.col("count_own").fill_null(0)
        others = pl.col("count") - count
        shares = both.filter(pl.col("peers").is_in(own["peers"].implode())).select(
            pl.lit(ledger.label).alias("ledger"),
            "state",
            "next",
            count.alias("count"),
            share=count / count.sum().over("state"),
            peer_share=(others / others.sum().over("state")).fill_nan(None),
        )
        parts.append(
            presentable(shares.filter(pl.col("count") > 0)).sort(
                -pl.col("count").cast(pl.Int64), "state", "next"
            )
        )
    return pl.concat(parts)


def _own(ledger: Ledger, party: str) -> pl.DataFrame:
    return _states(ledger).filter(is_named(ledger, "party", party))


def _counted(states: pl.DataFrame) -> pl.DataFrame:
    steps = states.with_columns(next=pl.col("state").shift(-1).over("party")).drop_nulls("next")
    return steps.group_by("peers", "state", "next").len("count")


@view
def _all_steps(ledger: Ledger) -> pl.DataFrame:
    return _counted(_states(ledger))


@view
def _states(ledger: Ledger) -> pl.DataFrame:
    lines = ledger.movements.select("party", "date", "amount", "account_class", "contra_class").drop_nulls(
        "party"
    )
    own, other = (
        pl.col("account_class").cast(pl.String),
        pl.col("contra_class").cast(pl.String).fill_null("bank"),
    )
    state = pl.when(pl.col("amount") > 0).then(own + " / " + other).otherwise(other + " / " + own)
    days = lines.sort("amount").unique(["party", "date"], keep="last").sort("date")
    return days.select("party", "date", state=state, peers=pl.lit("all parties"))
