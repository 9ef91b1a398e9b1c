"""The search for kites: money that goes round a ring of accounts, with float."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.evidence.terms import Term, p_value, search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.models.groups import sums_by
from ledgertrace.schemes.kiting import funds
from ledgertrace.schemes.kiting.legs import INFERRED, OUTSIDE, TRACED, UNSEEN, Legs
from ledgertrace.schemes.kiting.rings import (
    hops_of,
    likeliest_rings,
)
from ledgertrace.schemes.kiting.schedule import daily_float, parties_of, schedule_of
from ledgertrace.schemes.kiting.tracing import TracedLedger, find_legs
from ledgertrace.schemes.kiting.weighing import Kite, RingTest
from ledgertrace.schemes.schedule import Curve, Money, Schedule
from ledgertrace.schemes.scheme import NEAR_MISSES, WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.wording import counted

_NO_FLOAT = "Money goes round, but each sum leaves one account no later than it reaches the next."


def gather_legs(ledger: Ledger) -> tuple[TracedLedger, str]:
    """Trace the transfers that no routine explains."""
    lines = bank_lines(ledger)
    if lines.is_empty():
        raise CannotTestError("no account is classed as a bank account")
    calendar = WorkingDays(*active_days(ledger))
    legs, inference = find_legs(ledger, calendar)
    accounts, traced = lines["account"].n_unique(), int((legs.way == TRACED).sum())
    searched = f"{counted(lines.height, 'line')} of {counted(accounts, 'bank account')}"
    searched += f", with {counted(traced, 'transfer')} that no routine explains"
    return TracedLedger(ledger, calendar, legs, inference), searched


def search_rings(traced: TracedLedger) -> Iterator[Lead | Cleared]:
    """Weigh the likeliest rings. A route is reported in one ring at most."""
    ledger, legs = traced.ledger, traced.legs
    rings = likeliest_rings(legs, traced.calendar)
    allowance = search_term(len(rings), "rings of accounts")
    taken, misses = set[int](), 0
    for ring, is_likely in rings:
        if not is_likely or taken.intersection(ring) or misses == NEAR_MISSES:
            continue
        own = legs[np.isin(legs.route, ring)]
        if funds.lacks_float(own):
            yield from (Cleared(party, _NO_FLOAT) for party in parties_of(ledger, own))
            continue
        if kite := RingTest(traced, ring, own).kite():
            yield _lead(ledger, kite).allowing(allowance)
        if kite and p_value([kite.term, allowance]) <= WORTH_A_LOOK:
            taken.update(ring)
        else:
            misses += 1


def _lead(ledger: Ledger, kite: Kite) -> Lead:
    schedule, parties = schedule_of(ledger, kite.legs), parties_of(ledger, kite.legs)
    facts = ["Most cheques could be paid only from the next deposit."] if kite.rolls_over else []
    curves, terms = [], [kite.term]
    if net := _without_the_float(ledger, kite.legs, schedule):
        curves.append(Curve("Balance without the float", tuple(net.items())))
        if short := sum(held < 0 for held in net.values()):
            facts.append(f"Without the float, the accounts were overdrawn on {short:,} of {len(net):,} days.")
    if facts:  # they chose the null, and add no weight
        terms.append(
            Term(name="The balance rested on it", kind="behaviour", weight=0, detail=" ".join(facts))
        )
    return Lead(_form(ledger, kite.legs, parties), parties, schedule, tuple(terms), tuple(curves))


def _without_the_float(ledger: Ledger, legs: Legs, schedule: Schedule) -> dict[date, Money]:
    """Give the accounts' true balance on each day, if the books show balances."""
    floats = daily_float(schedule)
    shown = balances(ledger, legs.own_accounts, np.array(list(floats), "M8[D]").astype(np.int64))
    if shown is None:
        return {}
    return {day: Money(held - floats[day]) for day, held in zip(floats, shown.tolist(), strict=True)}


def _form(ledger: Ledger, legs: Legs, parties: tuple[str, ...]) -> str:
    # A suspense account stands in for a bank account that the books leave out.
    classes = set(ledger.movements["contra_class"].gather(legs.paid[legs.paid != UNSEEN]).to_list())
    if len(parties) > len(legs.own_accounts) and classes.isdisjoint(["other-asset", "unknown"]):
        return "affiliate"
    if len(legs.own_accounts) == 1:
        return "one-statement"
    if OUTSIDE in legs.way:
        return "missing-statement"
    if 4 * len(guessed := legs[legs.way == INFERRED]) > len(legs):
        # A cheque is no larger than the deposit that holds it, unless another account lay between them.
        cheques, deposits = (
            integers(ledger.movements["amount"].gather(ids)) for ids in (guessed.paid, guessed.received)
        )
        is_held = sums_by(-cheques, guessed.received) <= deposits
        return "mixed-deposits" if is_held.mean() > 3 / 4 else "missing-statement"
    return "odd-cheques" if len(legs) > 1.5 * len(hops_of(legs)[0]["date"]) else "circle"
