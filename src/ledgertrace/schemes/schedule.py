"""A finding's schedule: the steps that prove it, from which every one of its figures is derived."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

from ledgertrace.books.money import CENT


class Money(int):
    """An amount in `money.UNIT`, marked so that it is written as money."""


def cents(units: float) -> Money:
    """Round a sum in `money.UNIT` to the cent."""
    return Money(round(units / CENT) * CENT)


class Share(float):
    """A fraction, marked so that it is written as a percentage."""


Figure = Money | Share | int | float | date | str | None


@dataclass(frozen=True)
class Step:
    """One row of a schedule.

    `rows` and `support` hold ids for `Ledger.rows`. The amounts of `rows` add up to `amount`, sign aside.
    `support` is the rest of the evidence: the other leg, the invoice, the statement's line. A step that the
    books omit, such as a theft, has no `rows`, and its `support` shows where the money is missing.
    """

    role: str  # a key of `Wording.roles`
    date: date | None  # none only for events that are numbered and not dated
    amount: int  # positive, in money.UNIT; 0 where the book holds no money
    source: str | None  # where the money came from, as the ledger spells it
    target: str | None
    rows: tuple[int, ...] = ()
    support: tuple[int, ...] = ()
    group: int | None = None  # the number of the trip, advance or reporting date, from 1
    details: Mapping[str, Figure] = field(default_factory=dict, hash=False)  # further columns, by heading


Schedule = tuple[Step, ...]


def in_date_order(steps: Iterable[Step]) -> Schedule:
    """Sort steps by date. Those of one day keep the order given, which must rest on their content."""
    return tuple(sorted(steps, key=lambda step: step.date or date.min))


@dataclass(frozen=True)
class Curve:
    """A figure over time, to be drawn: the shortfall, the float, a balance or a return."""

    name: str
    points: tuple[tuple[date, Money | Share | float], ...]
    marks: tuple[date, ...] = ()  # days to point out, such as reporting dates


@dataclass(frozen=True)
class Measures:
    """What a schedule adds up to."""

    amount: int  # at risk, in money.UNIT
    figures: Mapping[str, Figure]  # by heading, as in {"Peak float": Money(...)}
    running: Mapping[str, tuple[Figure, ...]] = field(default_factory=dict)  # columns with a figure a step
    curves: tuple[Curve, ...] = ()
    requests: tuple[str, ...] = ()  # the items to request from the bank or the client, one to a line
