"""The cheques that could be in a kite: traced between own accounts, passed through others, or inferred."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.matching.ordinary import explained
from ledgertrace.matching.ordinary.borrowing import BORROWING
from ledgertrace.matching.ordinary.treasury import OUTSIDE_TRADE
from ledgertrace.matching.transfers import bank_lines, describe, pair_legs, transfers, without
from ledgertrace.schemes.kiting.inferred import infer_cheques
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.routes import ROUTE, Route

SCHEMA = {
    "source": pl.String,  # an own account's code, or the name of an affiliate, an owner or a card
    "target": pl.String,
    "amount": pl.Int64,
    "paid": pl.UInt32,  # the ids of the two legs. An outsider's leg is null
    "received": pl.UInt32,
    "date": pl.Date,
    "debited": pl.Date,
    "float": pl.Int64,
    "way": pl.String,  # "traced", "outside" or "inferred"
}
# A bound on the work in a large book. A kite is among the largest flows of the accounts that it uses.
_LARGEST_LINES = 20_000


@dataclass(frozen=True)
class KiteLegs:
    """`rows` follow `SCHEMA`. `inferred` has the weight of each route that only daily totals show."""

    rows: pl.DataFrame
    inferred: dict[Route, float]


def find_legs(ledger: Ledger, calendar: WorkingDays) -> KiteLegs:
    """Gather the legs that no routine explains. Being booked as a loan is no excuse for a kited cheque."""
    claimed = pl.Series(
        np.flatnonzero(explained(ledger, despite=[BORROWING, "Loans made"])), dtype=pl.UInt32
    ).implode()
    traced = transfers(ledger)
    loose = without(bank_lines(ledger), traced).filter(~pl.col("id").is_in(claimed))
    disguised = _disguised(ledger, loose)
    traced = pl.concat([traced.filter(~pl.col("paid").is_in(claimed)), disguised])
    loose = without(loose, disguised).with_columns(date=pl.coalesce("cleared", "date"))
    traced = pl.concat([traced, _completed(ledger, traced, loose)])
    loose = without(loose, traced)
    outside = _outside(loose)
    loose = without(loose, outside)
    guessed, weights = infer_cheques(loose, traced, calendar)
    rows = pl.concat([shaped(traced, "traced"), outside, shaped(describe(ledger, guessed), "inferred")])
    return KiteLegs(rows.sort("date", "received", "paid"), weights)


def own_accounts(legs: pl.DataFrame) -> list[str]:
    """List the accounts of some legs that the books hold."""
    return sorted({*legs.drop_nulls("paid")["source"], *legs.drop_nulls("received")["target"]})


def running_total(legs: pl.DataFrame, by: str, days: NDArray[np.integer]) -> NDArray[np.int64]:
    """Add up the legs whose date in the column `by` is no later than each of some day numbers."""
    dates = day_numbers(legs[by])
    order = np.argsort(dates)
    totals = np.r_[0, np.cumsum(legs["amount"].to_numpy()[order])]
    return np.asarray(totals[np.searchsorted(dates[order], days, side="right")])


def shaped(rows: pl.DataFrame, way: str) -> pl.DataFrame:
    """Give transfers the columns and types of `SCHEMA`."""
    return rows.with_columns(way=pl.lit(way)).select(pl.col(name).cast(kind) for name, kind in SCHEMA.items())


def _disguised(ledger: Ledger, loose: pl.DataFrame) -> pl.DataFrame:
    """Trace cheques that the journal books as trade, which only their float gives away."""
    booked = loose.drop_nulls("contra_class")
    if booked.height > _LARGEST_LINES:
        booked = booked.top_k(_LARGEST_LINES, by=[pl.col("amount").abs(), "id"]).sort("id")
    return describe(ledger, pair_legs(ledger, booked, sums=False)).filter(pl.col("float") > 0)


def _completed(ledger: Ledger, traced: pl.DataFrame, loose: pl.DataFrame) -> pl.DataFrame:
    """Add the pairs whose amounts were too common to trust, on routes whose float and sizes are now known."""
    routes = (
        traced.filter(pl.col("float") > 0)
        .group_by(ROUTE)
        .agg(
            pl.len(),
            first=pl.min("date"),
            last=pl.max("date"),
            least=pl.quantile("amount", 0.1),
            floats="float",
        )
    )
    if (routes := routes.filter(pl.col("len") >= PRIORS.fewest_laps)).is_empty():
        return traced.clear()
    lines = loose.filter(pl.col("party").is_null(), pl.col("contra_class").is_null())
    deposits = lines.filter(pl.col("amount") > 0).select("date", "amount", received="id", target="account")
    cheques = lines.filter(pl.col("amount") < 0).select(
        "date", -pl.col("amount"), paid="id", source="account"
    )
    reach = PRIORS.days_to_next[-1]
    pairs = candidates(deposits, cheques, days=(1, reach))
    pairs = pairs.hstack(deposits[pairs["left"]]).hstack(cheques[pairs["right"]].select("paid", "source"))
    margin = pl.duration(days=2 * reach)
    pairs = pairs.join(routes, on=ROUTE).filter(
        pl.col("date").is_between(pl.col("first") - margin, pl.col("last") + margin),
        2 * pl.col("amount") >= pl.col("least"),
        pl.col("lag").is_between(pl.col("floats").list.min(), pl.col("floats").list.max()),
    )
    return describe(ledger, assign(pairs.sort("lag", "left", "right")).select("paid", "received"))


def _outside(loose: pl.DataFrame) -> pl.DataFrame:
    """Take the dealings with any name, or else any ledger account, that pays in about as much as it gets."""
    contra, money_in = pl.col("contra_class"), pl.col("amount") > 0
    lines = _without_drawings(loose.filter(contra.is_null() | contra.is_in(OUTSIDE_TRADE)))

    def two_way(key: str) -> pl.Expr:
        sides = (money_in, ~money_in)
        sums = [(pl.col("amount").abs() * side).sum().over(key) for side in sides]
        often = pl.min_horizontal(side.sum().over(key) for side in sides) >= PRIORS.fewest_laps
        return pl.col(key).is_not_null() & often & (2 * pl.min_horizontal(sums) > pl.max_horizontal(sums))

    lines = lines.with_columns(outsider=pl.when(two_way("party")).then(pl.col("party").cast(pl.String)))
    lines = lines.with_columns(
        other=pl.when(pl.col("outsider").is_null(), contra != "cash").then("contra_account")
    )
    by_account = pl.when(two_way("other")).then(pl.col("other").cast(pl.String))
    lines = lines.with_columns(pl.coalesce("outsider", by_account), pl.col("account").cast(pl.String))
    lines = lines.filter(pl.col("outsider") != pl.col("account"))
    legs = lines.select(
        source=pl.when(money_in).then("outsider").otherwise("account"),
        target=pl.when(money_in).then("account").otherwise("outsider"),
        amount=pl.col("amount").abs(),
        paid=pl.when(~money_in).then("id"),
        received=pl.when(money_in).then("id"),
        # The outsider banked the firm's cheque at least a day before it was paid.
        date=pl.when(money_in).then("date").otherwise(pl.col("date") - pl.duration(days=1)),
        debited=pl.when(~money_in).then("date"),
        float=None,
    )
    return shaped(legs, "outside")


def _without_drawings(lines: pl.DataFrame) -> pl.DataFrame:
    """Leave out what a name is paid apart from the circuit, as an owner draws the float that it creates.

    Such payments are booked to an account of their own, or are wires among cheques. None of that money
    comes back that way, and without it the name is even, but for the sums in transit.
    """
    channel = ["party", "contra_account", "by_cheque"]
    lines = lines.with_columns(by_cheque=pl.col("contra_account").is_null() & pl.col("cheque").is_not_null())
    amount, is_out = pl.col("amount"), pl.col("amount") < 0
    in_transit = 2 * pl.col("banked").max().over("party")
    lines = lines.with_columns(
        banked=amount.clip(0).sum().over("party", "date"),
        paid=amount.clip(upper_bound=0).sum().over(channel),
        came=amount.clip(0).sum().over(channel),
    )
    is_circuit = ((pl.col("came") + pl.col("paid")).abs() <= in_transit) & (pl.col("came") > in_transit)
    rest = amount.sum().over("party") - pl.col("paid")
    lines = lines.with_columns(is_circuit=is_circuit, is_rest_even=rest.abs() <= in_transit)
    apart = pl.col("is_circuit").any().over("party") | pl.col("is_rest_even")
    is_busy = amount.clip(0).sum().over("party") > 2 * in_transit
    return lines.filter(~(is_out & ~pl.col("is_circuit") & apart & is_busy & pl.col("party").is_not_null()))
