"""A period-end schedule: each entry by reporting date, the balances at that date, and the effect on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.calendar import Calendar, active_days
from ledgertrace.flows.codes import integers, to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.period_end.lines import line_steps
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step, cents, in_date_order
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import long_date

DATE, REPORTED, AVERAGE = "Reporting date", "Reported balance", "Average balance"

# These flatter one date and are then undone, so the largest date's total is at risk.
_TEMPORARY = ("pay-down", "temporary sale")
# These flatter a period's profit, and add up. An accrued cost or a filled reserve lowers it.
_RAISING = ("reversal", "held sale", "top-side", "release")
_LOWERING = ("accrued cost", "fill", "written back")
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
    """Items of one role, each with its movements' `ids` and a day in the period that it `dressed`."""

    role: str
    items: pl.DataFrame


def journal_lead(
    ledger: Ledger,
    form: str,
    calendar: Calendar,
    terms: Sequence[Term],
    entries: Sequence[Entries],
    balance: pl.Expr,
    name: str,
) -> Lead:
    """Build a lead from its entries. `balance` picks the movements of the balance that was dressed."""
    first, last = active_days(ledger)
    book = ledger.movements["book"][next(ids[0] for _, items in entries for ids in items["ids"])]
    moved = (
        ledger.movements.lazy().filter(balance, book=book).select("date", "amount", "account_class").collect()
    )
    days = np.arange(first, max(last, calendar.days[-1]) + 1)
    change = np.bincount((integers(moved["date"]) - first).clip(0), moved["amount"].to_numpy(), len(days))
    daily = np.cumsum(change[: len(days)], dtype=np.float64)
    if daily.mean() < 0 and moved["account_class"].is_in(_SHOWN_AS_CREDITS).all():
        daily = -daily
    period = calendar.period_of(days)
    averages = np.bincount(period, daily) / np.maximum(np.bincount(period), 1)
    steps, parties = [], set[str]()
    for role, items in entries:
        ids = items.select("ids", "dressed").explode("ids").drop_nulls().sort("ids")
        periods = calendar.period_of(integers(ids["dressed"])).clip(max=len(calendar.days) - 1)
        for (holder, step), at in zip(line_steps(ledger, role, ids["ids"]), periods, strict=True):
            figures = dated(calendar.days[at], daily[calendar.days[at] - first], averages[at])
            steps.append(replace(step, details=figures))
            # A cost may name the carrier or the warehouse, which has no part in the scheme.
            parties.update([holder] * (role != "cost of goods"))
    shown = np.union1d(np.flatnonzero(np.diff(daily, prepend=np.nan)), calendar.days - first)
    points = tuple(
        zip((first + shown).astype("M8[D]").tolist(), map(cents, daily[shown].tolist()), strict=True)
    )
    curve = Curve(name, points, calendar.dates)
    return Lead(form, tuple(sorted(parties)), numbered(steps), tuple(terms), (curve,))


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
        effects[_date(step)] += step.amount * (
            (step.role in (*_TEMPORARY, *_RAISING)) - (step.role in _LOWERING)
        )
        temporary[_date(step)] += step.amount * (step.role in _TEMPORARY)
        lasting += step.amount * ((step.role in (*_RAISING, "accrued cost")) - (step.role == "written back"))
        if step.role in _REQUESTS and step.date:
            ends = (("from", step.source), ("to", step.target))
            way = " ".join(f"{word} {name}" for word, name in ends if name)
            asked[step.date, step.role, way] += step.amount
    points = tuple((day, Money(effect)) for day, effect in sorted(effects.items()))
    return Measures(
        amount=max(lasting, 0) + max(temporary.values()),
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
