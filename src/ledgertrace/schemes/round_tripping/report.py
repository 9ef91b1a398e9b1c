"""A run of trips as a lead that an auditor can follow."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.money import spell
from ledgertrace.schemes.codes import to_date
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Events, link, one_to_one
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.round_tripping.chance import SETTLEMENT_DAYS
from ledgertrace.schemes.round_tripping.legs import Movements
from ledgertrace.schemes.round_tripping.search import Match
from ledgertrace.schemes.round_tripping.trips import Trips
from ledgertrace.schemes.scheme import Lead, Step
from ledgertrace.schemes.wording import COMPANY, counted, listed, long_date

_PREPOSITIONS = {"payment": "to", "purchase": "from", "receipt": "from", "sale": "to"}


def report(ledger: Ledger, match: Match) -> Lead:
    """Write up the trips between a payee and a payer."""
    view, trips, (payee, payer) = match.view, match.trips, match.names
    parties = tuple(dict.fromkeys([payee, payer]))
    sent, returned = int(trips.outs.amount.sum()), int(trips.ins.amount.sum())
    days = np.concatenate([trips.outs.day, trips.ins.day])
    count, share, lag = len(trips.lags), _share_range(trips), _lag_range(trips)
    out, back = view.out_noun, view.in_noun
    summary = (
        f"Between {long_date(to_date(days.min()))} and {long_date(to_date(days.max()))}, {count} of the "
        f"{view.outs.count[match.payee]:,} {out}s {_PREPOSITIONS[out]} {payee} were each matched by a "
        f"{back} {_PREPOSITIONS[back]} {'the same party' if payer == payee else payer}, for {share} of the "
        f"amount, {lag}. The {out}s total {spell(sent)} and the {back}s {spell(returned)}. Separate trade "
        "seldom lines up so often on such similar terms, so the company may be funding its own revenue."
    )
    facts = {
        "Trips": str(count),
        "Route": "direct" if payer == payee else "relayed through a second name",
        "Matched": f"{out}s with {back}s",
        "Went out": spell(sent),
        "Came in": spell(returned),
        "Share returned": share,
        "Timing of the return": lag,
    }
    if related := [name for name in parties if name in ledger.engagement.related_parties]:
        facts["Related parties"] = listed(related)
        summary += f" The engagement file lists {listed(related)} as related to the company."
    keys = [*trips.outs.key, *trips.ins.key]
    if ledger.book.kind is Kind.JOURNAL:
        keys += _other_halves(ledger, payee, trips.outs, AccountClass.PAYABLE)
        keys += _other_halves(ledger, payer, trips.ins, AccountClass.RECEIVABLE)
    return Lead(
        parties=parties,
        p_value=match.p_value,
        money_p_value=match.money_p_value,
        amount=returned,
        summary=summary,
        rows=ledger.rows(keys),
        pattern=describe(
            _states(match),
            f"Each state is a {out}, or the {back} matched to it. They follow the dates of "
            f"the {out}s, so one that did not come back is followed by another.",
        ),
        trace=_trace(payee, payer, trips),
        cycle=(COMPANY, *parties),
        facts=facts,
    )


def _share_range(trips: Trips) -> str:
    low, high = (f"{share:.1%}" for share in (trips.returned.min(), trips.returned.max()))
    return low if low == high else f"{low} to {high}"


def _lag_range(trips: Trips) -> str:
    low, high = int(trips.lags.min()), int(trips.lags.max())
    if low == high == 0:
        return "on the same day"
    if low < 0 < high:
        return f"from {counted(-low, 'day')} earlier to {counted(high, 'day')} later"
    near, far = sorted([abs(low), abs(high)])
    return f"{'' if near == far else f'{near} to '}{counted(far, 'day')} {'later' if high > 0 else 'earlier'}"


def _states(match: Match) -> list[str]:
    trips, outs = match.trips, match.view.outs.of(match.payee)
    during = outs.key[(outs.day >= trips.outs.day[0]) & (outs.day <= trips.outs.day[-1])]
    out, back = f"Out to {match.names[0]}", f"In from {match.names[1]}"
    return [state for came_back in np.isin(during, trips.outs.key) for state in [out, back][: 1 + came_back]]


def _trace(payee: str, payer: str, trips: Trips) -> tuple[Step, ...]:
    steps = []
    for trip in range(len(trips.lags)):
        out = Step(to_date(trips.outs.day[trip]), COMPANY, payee, int(trips.outs.amount[trip]))
        back = Step(to_date(trips.ins.day[trip]), payer, COMPANY, int(trips.ins.amount[trip]))
        steps += [out, back] if out.date <= back.date else [back, out]
    return tuple(steps)


def _other_halves(ledger: Ledger, party: str, legs: Movements, through: AccountClass) -> list[int]:
    """Find the bills or invoices that some legs settle, or the cash that settles them, by gross amount."""
    debited, credited = pl.col("debit_class") == through, pl.col("credit_class") == through
    entries = (
        ledger.postings.filter(pl.col("party") == party, debited | credited)
        .select("key", "date", amount=pl.when(debited).then("debit").otherwise(-pl.col("credit")))
        .sort("date", "amount")
    )
    key, day, amount = (entries[name].to_physical().to_numpy() for name in entries.columns)
    known = np.flatnonzero(np.isin(key, legs.key))
    size = np.unique(np.abs(amount), return_inverse=True)[1] + 1
    label = size * np.sign(amount)
    left, right = link(
        Events(-label[known], day[known]), Events(label, day), (-SETTLEMENT_DAYS, SETTLEMENT_DAYS), most=50
    )
    return list(key[right[one_to_one(left, right, np.abs(day[right] - day[known[left]]))]])
