"""A kite flown for the balance sheet: transfers in transit at reporting dates, and seldom otherwise."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import Calendar, active_days, calendars
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import candidates
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.routes import ROUTE
from ledgertrace.schemes.kiting.schedule import parties_of, schedule_of
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import counted

_LARGEST = 48  # the transfers that are tried: two years of month ends, with two routes at each


def over_period_ends(ledger: Ledger, legs: pl.DataFrame) -> list[Lead]:
    """Test whether the largest transfers that lack substance are in transit at reporting dates.

    A transfer made on a day picked at random spans a reporting date as often as its days of float allow.
    """
    legs = legs.filter(pl.col("way") != "outside", pl.col("source") != pl.col("target"))
    legs = legs.with_columns(hop=pl.sum("amount").over(*ROUTE, "date"))
    floating, reporting = legs.filter(pl.col("float") > 0), calendars(ledger)
    if floating.height < 2 or not reporting:
        return []
    undone = _undone(floating, legs)
    hollow = floating.with_row_index("left").filter(
        _hollow(ledger, floating) | np.isin(np.arange(len(floating)), undone["left"])
    )
    hops = hollow.group_by(*ROUTE, "date").agg(pl.max("debited", "float"), pl.sum("amount"))
    hops = hops.sort("amount", "date", *ROUTE, descending=True).head(_LARGEST)
    if hops.height < 2:
        return []
    span = np.ptp(active_days(ledger)) + 1
    weights, share = [], PRIORS.timed_to_the_date
    for calendar in reporting:
        chance = np.minimum(hops["float"].to_numpy() * len(calendar.days) / span, 1)
        odds = 1 - share + share * _crosses(hops, calendar) / chance
        # The kite is the largest two, or three, and so on, each with a lower prior than the last.
        sizes = np.arange(2, len(odds) + 1)
        weights.append(np.cumsum(np.log(odds))[1:] + np.log(calendar.weight / sizes / np.sum(1 / sizes)))
    best, size = np.unravel_index(np.argmax(weights), (len(reporting), len(hops) - 1))
    calendar, largest = reporting[best], hops.head(int(size) + 2)
    crossing = largest.filter(_crosses(largest, calendar))
    # An everyday cheque may be in transit at the same date.
    crossing = crossing.filter(10 * pl.col("amount") > pl.median("amount"))
    dates = len(set(calendar.period_of(day_numbers(crossing["date"]))))
    if dates < 2:
        return []
    kited = hollow.join(crossing, on=[*ROUTE, "date"], how="semi")
    rows = pl.concat([kited.drop("left"), legs[undone.join(kited, on="left", how="semi")["right"]]])
    rows = rows.unique(["paid", "received"]).sort("date", "received", "paid")
    term = Term(
        name="In transit at reporting dates",
        kind="behaviour",
        weight=float(np.logaddexp.reduce(np.ravel(weights))),
        detail=f"{crossing.height} of the {largest.height} largest such transfers were in transit at one of "
        f"{counted(dates, calendar.name)}. Each was booked late, drawn on no funds, or soon sent back.",
    )
    terms = (term, search_term(2, "ways to test the transfers"))
    return [Lead("period-ends", parties_of(ledger, rows), schedule_of(ledger, rows), terms)]


def _crosses(hops: pl.DataFrame, calendar: Calendar) -> NDArray[np.bool_]:
    return calendar.period_of(day_numbers(hops["date"])) < calendar.period_of(day_numbers(hops["debited"]))


def _undone(floating: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """Pair transfers with those of about their size that soon made good the account they were drawn on."""
    margin = PRIORS.tolerances[1]
    sent = floating.select("date", amount="hop", account="source")
    back = legs.select("date", amount="hop", account="target")
    return candidates(
        sent, back, days=(0, PRIORS.days_to_next[-1]), ratio=(1 - margin, 1 + margin), on=["account"]
    )


def _hollow(ledger: Ledger, floating: pl.DataFrame) -> NDArray[np.bool_]:
    """Mark transfers whose payment was booked after their receipt, or that were drawn on funds not there.

    A habit, such as a cheque at each month's end, is neither, and stays where it went.
    """
    paid, received = (ledger.movements.select("date", "book")[floating[leg]] for leg in ("paid", "received"))
    marks = ((paid["date"] > received["date"]) & (paid["book"] == "journal")).to_numpy().copy()
    for source in floating["source"].unique():
        held = balances(ledger, [source], day_numbers(floating["date"]).astype(np.int64))
        if held is not None:
            marks |= (
                (floating["source"] == source).to_numpy()
                & (held >= 0)
                & (2 * held < floating["hop"].to_numpy())
            )
    return np.asarray(marks)
