"""A kite flown for the balance sheet: transfers in transit at reporting dates, and seldom otherwise."""

import numpy as np
import polars as pl

from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import IDLE_DAYS, active_days, calendars
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import candidates
from ledgertrace.schemes.kiting.legs import running_total
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.schedule import parties_of, schedule_of
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import counted


def over_period_ends(ledger: Ledger, legs: pl.DataFrame) -> list[Lead]:
    """Compare the float at each reporting date with the float on all other days."""
    legs = legs.filter(pl.col("way") != "outside", pl.col("source") != pl.col("target"))
    floating, reporting = legs.filter(pl.col("float") > 0), calendars(ledger)
    if floating.height < 2 or not reporting:
        return []
    first, last = active_days(ledger)
    days = np.arange(first, last + IDLE_DAYS + 1)
    start, stop = (day_numbers(floating[name]) for name in ("date", "debited"))
    floats = running_total(floating, "date", days) - running_total(floating, "debited", days)
    # Each day's share of all days that have at least as much in transit.
    rarity = 1 - np.searchsorted(np.sort(floats), floats) / len(floats)
    tried = [(calendar, share) for calendar in reporting for share in PRIORS.shares_of_days]
    odds = [(rarity[calendar.days - first] <= share) / share for calendar, share in tried]
    weights = find_spells(np.concatenate(odds), [len(part) for part in odds]).weights
    weights += np.log([calendar.weight / len(PRIORS.shares_of_days) for calendar, _ in tried])
    best = int(weights.argmax())
    calendar = tried[best][0]
    ends = calendar.days[odds[best] > 0]
    crossing = floating.filter(np.searchsorted(ends, start) < np.searchsorted(ends, stop))
    if len(ends) < 2 or (rows := _without_substance(ledger, crossing, legs)) is None:
        return []
    term = Term(
        name="In transit at reporting dates",
        kind="behaviour",
        weight=float(np.logaddexp.reduce(weights)),
        detail=f"At {len(ends)} of {counted(len(calendar.days), calendar.name)}, more was in transit between "
        f"own accounts than on {1 - tried[best][1]:.0%} of all days.",
    )
    terms = (term, search_term(2, "ways to test the transfers"))
    return [Lead("period-ends", parties_of(ledger, rows), schedule_of(ledger, rows), terms)]


def _without_substance(ledger: Ledger, crossing: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame | None:
    """Give the transfers with those that undid them, unless they are a habit such as a month-end cheque.

    A habit is booked on both sides in one period, is drawn on funds that are there, and stays where it went.
    """
    dates = ledger.movements["date"].dt.month_start()
    booked_late = dates.gather(crossing["paid"]) > dates.gather(crossing["received"])
    booked_late &= ledger.movements["book"].gather(crossing["paid"]) == "journal"
    tolerance = PRIORS.tolerances[-1]
    sums = crossing.with_columns(pl.sum("amount").over("source", "target", "date"), back="source")
    others = legs.with_columns(pl.sum("amount").over("source", "target", "date"), back="target")
    window = (-PRIORS.days_to_next[1], PRIORS.days_to_next[-1])
    undone = candidates(sums, others, days=window, ratio=(1 - tolerance, 1 + tolerance), on=["back"])
    unfunded = np.zeros(len(crossing), dtype=np.bool_)
    for source in crossing["source"].unique():
        held = balances(ledger, [source], day_numbers(crossing["date"]).astype(np.int64))
        if held is not None:
            unfunded |= (
                (crossing["source"] == source).to_numpy() & (held >= 0) & (held < sums["amount"].to_numpy())
            )
    hollow = booked_late.to_numpy() | unfunded | np.isin(np.arange(len(crossing)), undone["left"].to_numpy())
    if 2 * crossing.filter(hollow)["amount"].sum() <= crossing["amount"].sum():
        return None
    rows = pl.concat([crossing.filter(hollow), legs[undone["right"]]])
    return rows.unique(["paid", "received"]).sort("date", "received", "paid")
