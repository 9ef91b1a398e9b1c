"""The interbank transfer schedule, and the float that follows from it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.flows.calendar import next_period_end
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.schemes.kiting.legs import INFERRED, TRACED, UNSEEN, Legs
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step, in_date_order
from ledgertrace.wording import listed, long_date, short_date

_OUT, _IN = ("Paid, per books", "Paid, per bank"), ("Received, per books", "Received, per bank")
_PERIOD_END = "Next period end"
_LARGEST_REQUESTED = 10
_ROLES = {TRACED: "transfer", INFERRED: "inferred transfer"}


class _Line(NamedTuple):
    """One end of a leg. The defaults stand for a line in an outsider's books."""

    amount: int = 0
    booked: date | None = None
    cleared: date | None = None
    bank_ids: Sequence[int] = ()
    cheque: str | None = None


def _ends(ledger: Ledger, legs: Legs, *columns: str | pl.Expr) -> dict[int, tuple[Any, ...]]:
    """Give some columns of the withdrawals and deposits of some legs, by id."""
    lines, ids = bank_lines(ledger), np.setdiff1d(np.append(legs.paid, legs.received), UNSEEN)
    found = lines[np.searchsorted(lines["id"].to_numpy(), ids.astype(np.uint32))].select(columns)
    return dict(zip(ids.tolist(), found.rows(), strict=True))


def schedule_of(ledger: Ledger, legs: Legs) -> Schedule:
    """Give a step for each cheque. Its row is the leg that has its amount, and the rest are support."""
    booked = pl.when(pl.col("book") == "journal").then("date")
    rows = _ends(ledger, legs, pl.col("amount").abs(), booked, "cleared", "bank_ids", "cheque")
    known = {UNSEEN: _Line()} | {at: _Line(*row) for at, row in rows.items()}
    names = [ledger.account_names.get(stop, stop) for stop in legs.stops]
    days = np.where(legs.received == UNSEEN, legs.debited, legs.date)
    table = np.array([legs.source, legs.target, legs.amount, legs.paid, legs.received, days, legs.way])
    steps = []
    for source, target, amount, paid, received, number, way in table.T.tolist():
        out, into, day = known[paid], known[received], to_date(number)
        own, other = (paid, received) if out.amount == amount else (received, paid)
        role = _ROLES.get(way) or ("deposit" if paid == UNSEEN else "payment")
        details: dict[str, Figure] = {
            "Cheque": out.cheque,
            **dict(zip(_OUT + _IN, (out.booked, out.cleared, into.booked, into.cleared), strict=True)),
            _PERIOD_END: next_period_end(ledger, day),
        }
        support = tuple(row for row in (other, *out.bank_ids, *into.bank_ids) if row != UNSEEN)
        steps.append(Step(role, day, amount, names[source], names[target], (own,), support, details=details))
    return in_date_order(steps)


def daily_float(schedule: Schedule) -> dict[date, int]:
    """Give the money that was counted twice at the end of each day, from the first step to the last.

    A transfer floats from its deposit until it is paid. What came from an outsider floats until it is paid
    back, as the outsider's own account is not seen.
    """
    between, outside = Counter[date](), Counter[date]()
    for step in schedule:
        paid, received = _day(step, _OUT), _day(step, _IN)
        if paid and received:
            between[received] += step.amount * (paid > received)
            between[paid] -= step.amount * (paid > received)
        elif day := paid or received:
            outside[day] += step.amount if received else -step.amount
    first, last = min([*between, *outside]), max([*between, *outside])
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    own, others = (accumulate([changes[day] for day in days]) for changes in (between, outside))
    return {day: one + max(other, 0) for day, one, other in zip(days, own, others, strict=True)}


def measure(schedule: Schedule) -> Measures:
    """Add up a schedule. The amount is the peak float, or the most moved in a day if no float shows."""
    floats = daily_float(schedule)
    peak_day = max(floats, key=lambda day: floats[day])
    moved = Counter[date | None]()
    for step in schedule:
        moved[step.date] += step.amount
    ends = sorted({end for step in schedule if isinstance(end := step.details[_PERIOD_END], date)})
    figures: dict[str, Figure] = {
        "Transfers": len(schedule),
        "Moved in all": Money(moved.total()),
        "Largest transfer": Money(max(step.amount for step in schedule)),
    }
    largest = sorted(schedule, key=lambda step: -step.amount)[:_LARGEST_REQUESTED]
    accounts = sorted({name for step in schedule for name in (step.source, step.target) if name})
    requests = (
        f"Statements with daily ledger and collected balances for {listed(accounts)}, "
        f"from {long_date(min(floats))} to two weeks after {long_date(max(floats))}, straight from each bank",
        *(
            f"The paid cheque and deposit slip for {spell(step.amount)} from {step.source} to {step.target}, "
            f"{long_date(step.date)}"
            for step in in_date_order(largest)
            if step.date
        ),
    )
    if not floats[peak_day]:
        figures["Most moved in one day"] = Money(max(moved.values()))
        return Measures(max(moved.values()), figures, requests=requests)
    figures |= {"Peak float": Money(floats[peak_day]), "Day of the peak": peak_day}
    figures |= {f"In transit at {short_date(end)}": Money(floats.get(end, 0)) for end in ends}
    return Measures(
        floats[peak_day],
        figures,
        running={
            "Float that day": tuple(Money(floats[step.date]) if step.date else None for step in schedule)
        },
        curves=(Curve("Float", tuple((day, Money(total)) for day, total in floats.items()), tuple(ends)),),
        requests=requests,
    )


def _day(step: Step, headings: tuple[str, str]) -> date | None:
    """The bank's date for one leg, or else the books'."""
    day = step.details[headings[1]] or step.details[headings[0]]
    return day if isinstance(day, date) else None


def parties_of(ledger: Ledger, legs: Legs) -> tuple[str, ...]:
    """Name the own accounts of some legs, and any affiliate or owner that the money passed through.

    A name that statements print all the way round is the firm's own, or the bank's word for a transfer.
    """
    own, lines = set(legs.own_accounts), _ends(ledger, legs, "party", "contra_class")
    outsiders = {legs.stops[stop] for stop in np.union1d(legs.source, legs.target)} - own
    # A name counts for a route's deposits, or its withdrawals, if it is on most of them.
    routes, booked = defaultdict[str, list[int]](list), set[str]()
    for ids in (legs.paid, legs.received):
        for route in np.unique(legs.route[ids != UNSEEN]):
            side = [lines[at] for at in ids[(legs.route == route) & (ids != UNSEEN)].tolist()]
            [(name, times)] = Counter(party for party, _ in side).most_common(1)
            if name is not None and 2 * times > len(side):
                routes[name].append(route)
                booked.update(
                    name for party, contra in side if party == name and contra not in (None, "cash")
                )
    named, declared = outsiders & ledger.account_names.keys(), {*ledger.related, *ledger.own_accounts}
    for name, its in routes.items():
        passes = name in outsiders or (not outsiders and len(its) > 1)
        if passes and (name in booked or name in declared or len(set(its)) < len(np.unique(legs.route))):
            named.add(name)
    return tuple(sorted({ledger.account_names.get(name, name) for name in own | named}))
