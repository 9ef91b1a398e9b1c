"""Money goes out as a cost and comes back, less a cut, as revenue."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import Ladder, Planter

_IN_CASH = (
    *("direct", "relayed", "receipt-first", "few-trips", "steep-cut"),
    *("mark-up", "fixed-amount", "instalments", "intermediaries"),
)
_IN_THE_JOURNAL = ("group", "swap", "investment")
_ONE_NAME = ("direct", "mark-up", "swap", "investment")


class _Leg(NamedTuple):
    """One side of every trip."""

    days: Ints
    amounts: Floats
    names: pl.Series


def plant_round_trips(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Send money to one name, and get it back from the same name or from another."""
    if not host.parties:
        raise CannotPlantError("the records do not name who was paid or who paid")
    out, back = _trips(host, variant, repeats, scale)
    if variant in ("swap", "group"):
        _net_off(host, out, back, between_companies=variant == "group")
    else:
        _pay(host, variant, out, back)
    days = np.concatenate([out.days, back.days])
    return planted(
        "round-tripping", variant, (*out.names, *back.names), len(out.days), back.amounts.sum(), days
    )


def _trips(host: Host, variant: str, repeats: int | None, scale: float | None) -> tuple[_Leg, _Leg]:
    rng = host.rng
    trips = repeats or int(rng.integers(3, 6) if variant == "few-trips" else rng.integers(9, 26))
    if variant in ("few-trips", "fixed-amount", "instalments", "intermediaries", "group"):
        # These are run through companies that are set up or kept for the purpose.
        names = host.strangers(2 * int(rng.integers(2, 4)) if variant == "intermediaries" else 2)
        customers, suppliers = (pl.Series(rng.choice(names[side::2], trips)) for side in (0, 1))
    else:
        customer = host.accomplice(AccountClass.RECEIVABLE, known=0.5)
        supplier = customer if variant in _ONE_NAME else host.accomplice(AccountClass.PAYABLE, known=0.3)
        customers, suppliers = pl.Series([customer] * trips), pl.Series([supplier] * trips)

    longest_wait = int(rng.integers(3, 12))
    held = {"intermediaries": 6, "investment": 8}.get(variant, 0)  # each hand that it passes takes days
    room = 2 * (longest_wait + held) + 30 * (variant in ("instalments", "swap", "group"))
    paid = host.schedule(trips, pace=rng.uniform(10, 35), room=room)
    returned = workday(paid, held + rng.integers(1, longest_wait + 1, trips))
    if variant == "receipt-first":
        paid, returned = returned, paid
    sent = host.amounts(host.usual_amount * host.boldness(scale, 1, 4), trips, rng.uniform(0.15, 0.6))
    if variant == "fixed-amount":
        sent[:] = float(f"{sent[0]:.2g}")
    if rng.random() < 0.2 and sent.min() > 1000:
        sent = sent.round(-2)
    cut = rng.uniform(0.005, 0.04) * (1 + rng.choice([0, 0.3, 0.8]) * rng.uniform(-1, 1, trips))
    if variant in ("few-trips", "fixed-amount", "steep-cut"):
        cut[:] = rng.uniform(0.1, 0.25) if variant == "steep-cut" else cut[0]
    cut *= {"mark-up": -1, "swap": 0, "group": 0}.get(variant, 1)
    return _Leg(paid, sent, suppliers), _Leg(returned, np.round(sent * (1 - cut), 2), customers)


def _pay(host: Host, variant: str, out: _Leg, back: _Leg) -> None:
    rng, book, bank, trips = host.rng, host.daybook, host.banks[0], len(out.days)
    expense, revenue = host.usual("advice"), host.usual("services", among=2)
    if variant == "investment":
        expense = host.open_account(str(rng.choice(["notes", "suspense", "returns"]))).code
    bills = invoices = None
    if rng.random() < 0.7:  # with paperwork: a bill before each payment and an invoice before each receipt
        creditors, debtors = host.usual("suppliers", among=1), host.usual("customers", among=1)
        bills, invoices = host.document_numbers("B", trips), host.document_numbers("INV-", trips)
        billed, invoiced = (
            np.maximum(workday(leg.days, -rng.integers(1, 12, trips)), host.span.first) for leg in (out, back)
        )
        if variant != "investment":
            book.post(billed, expense, creditors, out.amounts, "Bill", out.names, reference=bills)
            expense = creditors
        book.post(invoiced, debtors, revenue, back.amounts, "Invoice", back.names, reference=invoices)
        revenue = debtors
    book.post(out.days, expense, bank, out.amounts, "Payment", out.names, reference=bills)
    days, owed = back.days, back.amounts
    if variant == "instalments":
        for left in range(int(rng.integers(2, 5)), 1, -1):
            part = np.round(owed / left * rng.uniform(0.6, 1.4, trips), 2)
            book.post(days, bank, revenue, part, "Receipt", back.names, reference=invoices)
            days, owed = workday(days, rng.integers(1, 6, trips)), owed - part
    book.post(days, bank, revenue, owed, "Receipt", back.names, reference=invoices)


def _net_off(host: Host, out: _Leg, back: _Leg, *, between_companies: bool) -> None:
    """Bill each other and move no cash. A swap is set off later, and a group leaves the balance."""
    book, trips = host.daybook, len(out.days)
    expense, revenue = host.usual("marketing"), host.usual("services", among=2)
    creditors, debtors = host.usual("suppliers", among=1), host.usual("customers", among=1)
    if between_companies:
        creditors = debtors = host.open_account("affiliates").code
    bills, invoices = host.document_numbers("B", trips), host.document_numbers("INV-", trips)
    book.post(out.days, expense, creditors, out.amounts, "Bill", out.names, reference=bills)
    book.post(back.days, debtors, revenue, back.amounts, "Invoice", back.names, reference=invoices)
    if not between_companies:
        days = workday(back.days, host.rng.integers(3, 20, trips))
        book.post(days, creditors, debtors, back.amounts, "Adjustment", back.names)


PLANTER = Planter(
    plant_round_trips,
    {Kind.JOURNAL: _IN_CASH + _IN_THE_JOURNAL, Kind.BANK: _IN_CASH},
    ladders={
        form: Ladder(form, repeats, "trips", "returned")
        for form, repeats in {
            "direct": (6, 16),
            "relayed": (8, 20),
            "few-trips": (3, 5),
            "fixed-amount": (12, 24),
            "instalments": (6, 16),
            "intermediaries": (10, 24),
            "group": (6, 16),
            "swap": (5, 12),
            "investment": (6, 16),
        }.items()
    },
    together=3,
)
