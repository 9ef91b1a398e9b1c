"""Links by identity: a payer's name, a cheque's number or a shared receipt shows whose money it was.

Honest books have such credits too, from parents, insurers and slips. So one counts only by how much
rarer it is among the credits of customers who were not waiting for a cover.
"""

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import usual_rate
from ledgertrace.matching.matcher import SAME_AMOUNT, candidates
from ledgertrace.matching.settlement import COLLECTION_DAYS
from ledgertrace.schemes.lapping.links import LINK, as_links
from ledgertrace.schemes.lapping.priors import PRIORS

# A series of cheques has at least this many, and a number is compared with this many of the nearest.
_FEWEST_CHEQUES, _NEAREST = 3, 8
# So many of the days on which a customer was first credited show its habit.
_FIRST_DAYS = 4


def payer_links(payments: pl.DataFrame) -> tuple[pl.DataFrame, list[int]]:
    """Give the links of each kind of identity on record, and the customers whom others pay for."""
    kinds = {"payer": _named, "cheque": _by_series, "receipt": _by_receipt}
    marked = ((basis, find(payments)) for basis, find in kinds.items())
    found = {
        basis: _weigh(credits, basis)
        for basis, credits in marked
        if credits is not None and credits["payer"].count()
    }
    links = pl.concat([pl.DataFrame(schema=LINK), *(links for links, _ in found.values())])
    # Kinds that could each show the same receipt share its prior.
    paid_for = found["payer"][1] if "payer" in found else []
    return links.with_columns(pl.col("odds") / max(len(found), 1)), paid_for


def _weigh(credits: pl.DataFrame, basis: str) -> tuple[pl.DataFrame, list[int]]:
    """Turn marked credits into links. `foreign` ones hold another's money, which is `payer`'s if known."""
    credits = credits.select("customer", "date", "payer", "foreign", "receipt", "piece")
    robbed = credits.drop_nulls("payer").select("date", SAME_AMOUNT, customer="payer")
    days = credits.group_by("customer", "date").agg(pl.col("foreign").any()).sort("customer", "date")
    # Once its money has gone elsewhere, a customer waits for a while, and at least until it is next credited.
    before = days.select("customer", "date", SAME_AMOUNT)
    since = pl.col("date").diff().over("customer").dt.total_days().fill_null(COLLECTION_DAYS)
    last = candidates(before, robbed, days=(-COLLECTION_DAYS, -1), on=["customer"], nearest=1)
    waited = np.full(len(days), np.inf)
    waited[last["left"].to_numpy()] = -last["lag"].to_numpy()
    # Customers who pay for one another do so from the start.
    is_habit = pl.col("foreign").head(_FIRST_DAYS).mean().over("customer") >= 0.5
    days = days.with_columns(habit=is_habit, calm=pl.Series(waited) > since.clip(PRIORS.days_to_cover))
    habits = days.filter("habit")["customer"].unique().sort().to_list()
    links = credits.drop_nulls("payer").filter(~pl.col("customer").is_in(habits))
    rate = usual_rate(links, days.filter("calm", ~pl.col("habit")), "foreign", on="customer")
    links = links.with_columns(odds=1 / rate)
    grouped = links.group_by("date", "payer", "receipt", maintain_order=True).agg(
        pl.max("odds"), pieces="piece", trial=pl.min("piece")
    )
    return as_links(grouped.with_columns(invoice=None, split=basis == "receipt", rivals=1), basis), habits


def _named(payments: pl.DataFrame) -> pl.DataFrame:
    """Mark the credits whose payer, as the bank or the ledger names it, is another customer."""
    foreign = (pl.col("paid_by") != pl.col("customer")) & pl.col("paid_by").is_in(
        payments["customer"].implode()
    )
    return payments.with_columns(foreign=foreign.fill_null(False), payer=pl.when(foreign).then("paid_by"))


def _by_receipt(payments: pl.DataFrame) -> pl.DataFrame | None:
    """Mark the credits that share a receipt with another customer, who is the payer if it alone is short."""
    credits, short = payments.drop_nulls("receipt"), pl.col("short_payer")
    shared = (
        credits.with_columns(short_payer=pl.when(pl.col("open") > 0).then("customer"))
        .group_by("receipt")
        .agg(low=pl.min("customer"), high=pl.max("customer"), first=short.min(), last=short.max())
        .filter(pl.col("low") != pl.col("high"))
        .select("receipt", shared=True, guess=pl.when(pl.col("first") == pl.col("last")).then("first"))
    )
    if shared.is_empty():
        return None
    # A payer who is named overrules the guess.
    is_named = pl.col("paid_by").is_in(payments["customer"].implode()) & pl.col("guess").is_not_null()
    payer = pl.when(is_named).then("paid_by").otherwise("guess")
    return credits.join(shared, on="receipt", how="left", maintain_order="left").with_columns(
        foreign=pl.col("shared").is_not_null() & payer.ne_missing(pl.col("customer")),
        payer=pl.when(payer != pl.col("customer")).then(payer),
    )


def _by_series(payments: pl.DataFrame) -> pl.DataFrame | None:
    """Mark the cheques whose number is out of their own customer's series, and next in another's."""
    if not payments["cheque"].count():
        return None
    number = pl.col("cheque").str.extract(r"(\d{2,9})\D*$").cast(pl.Int32)
    credits = payments.with_columns(number=number).drop_nulls("number")
    cheques = credits.select("customer", "date", "number").unique().sort("number", "date", "customer")
    # A firm's own receipt numbers run on from one customer to the next, and show nothing.
    if _runs_with_time(cheques):
        return None

    cheques = _with_series(cheques)
    own, strays = cheques.filter("in_series"), cheques.filter(~pl.col("in_series"))
    by_number = [frame.select(SAME_AMOUNT, date=pl.col("number").cast(pl.Date)) for frame in (strays, own)]
    reach = int(own["reach"].to_numpy().max(initial=0))
    near = candidates(*by_number, days=(-reach, reach), nearest=_NEAREST)
    other = own.select("reach", "pace", payer="customer", then="date")[near["right"]]
    apart = (pl.col("then") - pl.col("date")).dt.total_days()
    misfit = (pl.col("lag") - apart * pl.col("pace")).abs() / (apart.abs() * pl.col("pace") + 1).sqrt()
    owners = (
        strays.select("customer", "date", "number")[near["left"]]
        .with_columns(*other, near["lag"])
        .filter(pl.col("lag").abs() <= pl.col("reach"), pl.col("lag").sign() == apart.sign())
        .sort(misfit, "payer")
        .unique(["customer", "date", "number"], keep="first")
        .filter(pl.col("payer") != pl.col("customer"))
        .select("customer", "date", "number", "payer")
    )
    marked = credits.join(owners, on=["customer", "date", "number"], how="left", maintain_order="left")
    return marked.with_columns(foreign=pl.col("payer").is_not_null())


def _runs_with_time(cheques: pl.DataFrame) -> bool:
    """Tell whether most numbers follow one that came in within a week, as a receipt book's do."""
    gaps = cheques.unique("number", maintain_order=True).select(pl.col("date").diff().dt.total_days().abs())
    return bool((gaps["date"] <= 7).sum() * 2 >= len(gaps))


def _with_series(cheques: pl.DataFrame) -> pl.DataFrame:
    """Mark each customer's first run of close numbers as its own, with that run's `pace` a day."""
    step = pl.col("number").diff().abs().over("customer", order_by=("date", "number"))
    cheques = cheques.with_columns(step=pl.when(step > 0).then(step))
    usual = pl.max_horizontal(
        pl.col("step").quantile(0.25), pl.col("step").quantile(0.25).over("customer"), 1
    )
    cheques = cheques.with_columns(reach=(usual * PRIORS.skipped_steps).clip(0, 10_000)).sort(
        "customer", "number"
    )
    starts = (pl.col("number").diff() > pl.col("reach")) | (pl.col("customer").diff() != 0)
    cheques = cheques.with_columns(run=starts.fill_null(True).cum_sum())
    begun = pl.when(pl.len().over("run") >= _FEWEST_CHEQUES).then(pl.min("date").over("run"))
    days = (pl.max("date") - pl.min("date")).dt.total_days().over("run")
    return cheques.with_columns(begun=begun).with_columns(
        in_series=(pl.col("begun") == pl.min("begun").over("customer")).fill_null(False),
        pace=(pl.max("number") - pl.min("number")).over("run") / (days + 1),
    )
