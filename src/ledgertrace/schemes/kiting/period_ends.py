"""A kite flown for the balance sheet: transfers in transit at reporting dates, and seldom otherwise."""

from typing import NamedTuple

import numpy as np

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.calendar import Calendar, active_days, calendars
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import candidates
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import rows, sort_order
from ledgertrace.schemes.kiting.legs import OUTSIDE, Legs
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.rings import Hops, hops_of
from ledgertrace.schemes.kiting.schedule import parties_of, schedule_of
from ledgertrace.schemes.kiting.tracing import TracedLedger
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import counted


class _Timing(NamedTuple):
    """The evidence over all calendars, the one that fits best, and the hops that it fits."""

    weight: float
    calendar: Calendar
    tried: int  # how many of the largest hops
    crossing: int  # how many of those were in transit at one of its dates
    legs: Ints  # the legs of the latter


def over_period_ends(traced: TracedLedger) -> list[Lead]:
    """Test whether the largest transfers that lack substance are in transit at reporting dates.

    A transfer made on a day picked at random spans a reporting date as often as its days of float allow.
    """
    ledger, legs = traced.ledger, traced.legs
    legs = legs[(legs.way != OUTSIDE) & (legs.source != legs.target)]
    if legs.floats.sum() < 2 or not calendars(ledger):
        return []
    sent, back = _undone(legs)
    hollow = np.union1d(np.flatnonzero(_is_hollow(ledger, legs)), sent)
    # Larger honest cheques may be booked late too, so those that came back to the cent are also tried alone.
    is_exact = legs.amount[sent] == legs.amount[back]
    exact = np.unique(sent[is_exact])
    kinds = [hollow, exact] if 2 <= len(exact) < len(hollow) else [hollow]
    timings = [_timing(ledger, legs, kind) for kind in kinds]
    weights = np.array([timing.weight for timing in timings])
    best = timings[weights.argmax()]
    if (dates := len(np.unique(best.calendar.period_of(legs.date[best.legs])))) < 2:
        return []
    returns = back[np.isin(sent, best.legs) & (is_exact | (best is timings[0]))]
    kited = legs[np.union1d(best.legs, returns)]
    term = Term(
        name="In transit at reporting dates",
        kind="behaviour",
        weight=float(log_mean(weights)),
        detail=f"{best.crossing} of the {best.tried} largest such transfers were in transit at one of "
        f"{counted(dates, best.calendar.name)}. Each was booked late, drawn on no funds, or soon sent back.",
    )
    return [Lead("period-ends", parties_of(ledger, kited), schedule_of(ledger, kited), (term,))]


def _timing(ledger: Ledger, legs: Legs, chosen: Ints) -> _Timing:
    """Weigh the largest two hops of some legs, or three, and so on, each with a lower prior than the last."""
    hops, own_hop = hops_of(legs[chosen])
    order = sort_order(hops["amount"], hops["date"])[::-1][: PRIORS.most_at_period_ends]
    reporting = calendars(ledger)
    if len(order) < 2:
        return _Timing(0.0, reporting[0], 0, 0, chosen[:0])
    paid = hops["date"].copy()
    np.maximum.at(paid, own_hop, legs.debited[chosen])
    banked, days = hops["date"][order], (paid - hops["date"])[order]
    crosses = np.array([calendar.days_left(banked) < days for calendar in reporting])
    rates = np.array([[len(calendar.days)] for calendar in reporting]) / (np.ptp(active_days(ledger)) + 1)
    odds = 1 - PRIORS.timed_to_the_date + PRIORS.timed_to_the_date * crosses / np.minimum(days * rates, 1)
    by_size = 1 / np.arange(2, len(order) + 1)
    priors = np.outer([calendar.weight for calendar in reporting], by_size / by_size.sum())
    weights = np.cumsum(np.log(odds), axis=1)[:, 1:] + np.log(priors)
    best, size = np.unravel_index(weights.argmax(), weights.shape)
    crossing = order[: size + 2][crosses[best, : size + 2]]
    if len(crossing):
        crossing = crossing[_belongs(rows(hops, crossing), len(legs.stops), reporting[best])]
    weight = float(np.logaddexp.reduce(weights.ravel()))
    return _Timing(weight, reporting[best], int(size) + 2, len(crossing), chosen[np.isin(own_hop, crossing)])


def _belongs(hops: Hops, stops: int, calendar: Calendar) -> Mask:
    """Leave out everyday cheques that are in transit too: small ones, or those of an account seen once."""
    is_large = 10 * hops["amount"] > np.median(hops["amount"])
    ends, periods = np.array(np.divmod(hops["route"], stops)), calendar.period_of(hops["date"])
    is_used = np.zeros((stops, periods.max() + 1), np.bool_)
    is_used[ends, periods] = True
    recurs = (is_used.sum(axis=1) > 1)[ends].all(axis=0)
    return np.asarray(is_large & (recurs | (recurs.mean() <= 1 / 2)))


def _undone(legs: Legs) -> tuple[Ints, Ints]:
    """Pair floating legs with those of like size that soon made good the account they were drawn on."""
    floating, margin = np.flatnonzero(legs.floats), PRIORS.tolerances[1]
    days, ratio, found = (0, PRIORS.days_to_next[-1]), (1 - margin, 1 + margin), []
    # A sum may be split into several cheques, or share its day with an honest one.
    for sizes in (legs.hop_sizes(), legs.amount):
        sent = {"date": legs.date[floating], "amount": sizes[floating], "stop": legs.source[floating]}
        back = {"date": legs.date, "amount": sizes, "stop": legs.target}
        found.append(candidates(sent, back, days=days, ratio=ratio, on=["stop"]))
    lefts, rights = (np.concatenate([integers(pairs[side]) for pairs in found]) for side in ("left", "right"))
    return floating[lefts], rights


def _is_hollow(ledger: Ledger, legs: Legs) -> Mask:
    """Mark floating legs whose payment was booked after their receipt, or that were drawn on funds not there.

    A habit, such as a cheque at each month's end, is neither, and stays where it went.
    """
    dates, books = ledger.movements["date"], ledger.movements["book"]
    is_late = (dates.gather(legs.paid) > dates.gather(legs.received)) & (books.gather(legs.paid) == "journal")
    marks, sizes = is_late.to_numpy(writable=True), legs.hop_sizes()
    for stop in np.unique(legs.source[legs.floats]):
        if (held := balances(ledger, [legs.stops[stop]], legs.date)) is not None:
            marks |= (legs.source == stop) & (held >= 0) & (2 * held < sizes)
    return np.asarray(marks & legs.floats)
