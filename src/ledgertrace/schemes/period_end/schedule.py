"""A period-end schedule: each entry by reporting date, the balances at that date, and the effect on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers, to_date
from ledgertrace.matching.lines import Lines, Posting
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.schemes.open_lines import line_steps
from ledgertrace.schemes.period_end.timing import TimingVerdict
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step, cents, in_date_order
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import long_date

DATE, REPORTED, AVERAGE = "Reporting date", "Reported balance", "Average balance"

# These flatter one date and are then undone, so the largest date's total is at risk.
_TEMPORARY = ("pay-down", "temporary sale")
# These flatter a period's profit, and add up. An accrued cost or a filled reserve lowers it.
_RAISING = ("reversal", "held sale", "top-side", "release")
_LOWERING = ("accrued cost", "fill", "written back")
_SIGNS = dict.fromkeys((*_TEMPORARY, *_RAISING), 1) | dict.fromkeys(_LOWERING, -1)
_SHOWN_AS_CREDITS = ["debt", "payable", "other-liability", "accrual", "unknown"]
_REQUESTS = {
    "pay-down": "The bank's advice, showing who sent the money, for",
    "temporary sale": "The contract, and any side agreement to buy back, for",
    "reversed sale": "The order, proof of delivery and return papers for",
    "held sale": "The shipping papers, and the customer's request to hold the goods, for",
    "top-side": "The support and approval for",
    "accrued cost": "The support and approval for",
    "release": "The estimate that justified",
}


class Entries(NamedTuple):
    """Movements of one role, each with a day in the period that it `dressed`."""

    role: str
    ids: Ints
    dressed: Ints


def balance_of(lines: Lines, whole: Mask | bool = False) -> Lines:
    """Give all movements on the balances of some lines: their parties' own, or their `whole` accounts'."""
    is_whole, account = np.broadcast_to(whole, len(lines)), pl.col("account").to_physical()
    accounts, parties = np.unique(lines.account[is_whole]), np.unique(lines.party[~is_whole])
    is_party = pl.col("party").to_physical().cast(pl.Int32).fill_null(-1).is_in(parties.tolist())
    # Few lines have these accounts or parties, and only those are looked at closely.
    is_near = lines.ledger.movements.select(account.is_in(accounts.tolist()) | is_party).to_series()
    near = Lines(lines.ledger, integers(is_near.arg_true()))
    is_own = np.isin(near.account, accounts) | np.isin(near.balance, lines.balance)
    return near[is_own & (near.column("book") == lines.column("book")[0]).to_numpy()]


def journal_lead(
    form: str, verdict: TimingVerdict, entries: Sequence[Entries], balance: Lines, name: str
) -> Lead:
    """Build a lead from its entries, and from the movements of the `balance` that was dressed."""
    ledger, calendar = balance.ledger, verdict.calendar
    first, last = active_days(ledger)
    days = np.arange(first, max(last, calendar.days[-1]) + 1)
    change = np.bincount((balance.date - first).clip(0), balance.amount, len(days))
    daily = np.cumsum(change[: len(days)], dtype=np.float64)
    if daily.mean() < 0 and balance.are(Posting(_SHOWN_AS_CREDITS)).all():
        daily = -daily
    period = calendar.period_of(days)
    averages = np.bincount(period, daily) / np.maximum(np.bincount(period), 1)
    figures = [dated(day, daily[day - first], averages[at]) for at, day in enumerate(calendar.days.tolist())]
    steps, parties = [], set[str]()
    for role, ids, dressed in (each for each in entries if len(each.ids)):
        order = np.argsort(ids, kind="stable")
        periods = calendar.period_of(dressed[order]).clip(max=len(calendar.days) - 1).tolist()
        for (holder, step), at in zip(line_steps(Lines(ledger, ids[order]), role), periods, strict=True):
            steps.append(replace(step, details=figures[at]))
            # A cost may name the carrier or the warehouse, which has no part in the scheme.
            if role != "cost of goods":
                parties.add(holder)
    shown = np.union1d(np.flatnonzero(np.diff(daily, prepend=np.nan)), calendar.days - first)
    dates, levels = map(to_date, first + shown), map(cents, daily[shown].tolist())
    curve = Curve(name, tuple(zip(dates, levels, strict=True)), calendar.dates)
    return Lead(form, tuple(sorted(parties)), numbered(steps), verdict.terms, (curve,))


def dated(day: int, reported: float, average: float) -> dict[str, Figure]:
    """Give the columns that tie a step to its reporting date."""
    return {DATE: to_date(day), REPORTED: cents(reported), AVERAGE: cents(average)}


def numbered(steps: Sequence[Step]) -> Schedule:
    """Put steps in date order, and number them by their reporting dates."""
    numbers = {day: number for number, day in enumerate(sorted({_date(step) for step in steps}), 1)}
    return in_date_order(replace(step, group=numbers[_date(step)]) for step in steps)


def _date(step: Step) -> date:
    day = step.details[DATE]
    assert isinstance(day, date)
    return day


def measure(schedule: Schedule) -> Measures:
    """Add up a schedule's effect on each reporting date."""
    effects, temporary, asked = Counter[date](), Counter[date](), Counter[tuple[date, str, str]]()
    lasting = 0
    for step in schedule:
        closing, sign = _date(step), _SIGNS.get(step.role, 0)
        effects[closing] += sign * step.amount
        if step.role in _TEMPORARY:
            temporary[closing] += step.amount
        elif step.role == "accrued cost":
            lasting += step.amount  # it misstates profit too, though downwards
        elif step.role != "fill":  # a reserve is at risk for what it released
            lasting += sign * step.amount
        if step.role in _REQUESTS and step.date:
            ends = (("from", step.source), ("to", step.target))
            way = " ".join(f"{word} {name}" for word, name in ends if name)
            asked[step.date, step.role, way] += step.amount
    points = tuple((day, Money(effect)) for day, effect in sorted(effects.items()))
    return Measures(
        amount=max(lasting, 0) + max(temporary.values(), default=0),
        figures={
            "Reporting dates": len(effects),
            "Entries": len(schedule),
            "Largest effect on a period": Money(max(effects.values(), key=abs)),
        },
        running={"Effect on the period": tuple(Money(effects[_date(step)]) for step in schedule)},
        curves=(Curve("Effect on each period", points, tuple(sorted(effects))),),
        requests=tuple(
            f"{_REQUESTS[role]} {spell(amount)} on {long_date(day)}, {way}."
            for (day, role, way), amount in asked.items()
        ),
    )
