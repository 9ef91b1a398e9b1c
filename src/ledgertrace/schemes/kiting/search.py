"""The search for kites: money that goes round a ring of accounts, with float."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.groups import sums_by
from ledgertrace.matching.matcher import count
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.schemes.kiting import funds
from ledgertrace.schemes.kiting.inferred import HINT, Inference
from ledgertrace.schemes.kiting.legs import INFERRED, OUTSIDE, TRACED, UNSEEN, Legs
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.rings import (
    Null,
    Ring,
    RingEvidence,
    hops_of,
    keeps_going,
    likeliest_rings,
    weigh,
)
from ledgertrace.schemes.kiting.schedule import daily_float, parties_of, schedule_of
from ledgertrace.schemes.kiting.tracing import TracedLedger, find_legs
from ledgertrace.schemes.schedule import Curve, Money, Schedule
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.wording import counted

_MOST_MISSES = 5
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
    ledger, calendar, legs, inference = traced
    rings = likeliest_rings(legs, calendar)
    allowance = search_term(len(rings), "rings of accounts")
    taken, misses = set[int](), 0
    for ring, is_likely in rings:
        if not is_likely or taken.intersection(ring) or misses == _MOST_MISSES:
            continue
        own = legs[np.isin(legs.route, ring)]
        if funds.lacks_float(own):
            yield from (Cleared(party, _NO_FLOAT) for party in parties_of(ledger, own))
            continue
        if lead := _lead(ledger, ring, own, inference, calendar):
            lead = lead.allowing(allowance)
            yield lead
        if lead and lead.p_value <= WORTH_A_LOOK:
            taken.update(ring)
        else:
            misses += 1


def _lead(ledger: Ledger, ring: Ring, legs: Legs, inference: Inference, calendar: WorkingDays) -> Lead | None:
    floats, is_closed = funds.floating_routes(legs[legs.way == TRACED]), OUTSIDE not in legs.way
    short = funds.overdrawn(ledger, legs)
    # Borrowing from an outsider also comes first and props up the balance, so it meets the hardest null.
    null: Null = "route" if floats or is_closed else "calendar"
    if null == "route" and len(ring) > 1 and funds.mostly(legs, short):
        # Busy honest transfers are the rival explanation only while the funds are there.
        null = "payments"
    # In a pair, one sum and its return must not count for both turns, unless they cross in transit.
    soonest = int(len(ring) == 1 or (len(ring) == 2 and not is_closed))
    if floats == len(ring) == 2:
        soonest = -PRIORS.crossing_days
    (hops, own_hop), amounts = hops_of(legs), bank_lines(ledger)["amount"].to_numpy()
    payments = {"amount": -amounts[amounts < 0] if null == "payments" else amounts[:0]}
    evidence = weigh(ring, hops, payments, calendar, null, soonest)
    if len(ring) == 1:
        # These cheques were picked for following a deposit. What is left to test is that another met them.
        met = inference.meeting(
            legs.stops[legs.source[0]], {"date": legs.debited, "amount": legs.amount}, calendar
        )
        is_met = np.bincount(own_hop, np.isin(calendar.position(legs.debited), met.days)) > 0
        evidence = replace(evidence, turns=np.array([met.weight]), active=evidence.active | is_met)
    kited = legs[_is_kited(legs, hops["date"], own_hop, evidence) | (short & (null == "payments"))]
    if not keeps_going(ring, kited):
        return None
    is_rolled = (floats > 0 or not is_closed) and funds.rolls_over(ledger, kited)
    is_owed = floats > 0 or is_closed or funds.stays_outstanding(kited)
    # Drawings that look like the circuit's own payments hide what is owed. Then every turn must show.
    if not is_owed and (not is_rolled or funds.comes_back_whole(kited)):
        return None

    # One turn is honest enough, as a loan comes back and funding is passed on. So the strongest is left
    # out, and an inferred route must stand by itself, unless each cheque is seen to be paid from the next.
    ends = (
        (legs.stops[source], legs.stops[target])
        for source, target in (divmod(route, len(legs.stops)) for route in ring)
    )
    inferred = [inference.weights[route] for route in ends if route in inference.weights]
    weight = min([evidence.turns[: max(len(ring) - 1, 1)].sum(), *inferred])
    # Funding that is passed down a chain by cheque is paid from the next deposit too, but never comes round.
    # So a link that is inferred, or that passes through an outsider, must show a hint of its own.
    unseen = inferred if floats or is_closed else [*inferred, evidence.turns[0]]
    is_hinted = min(unseen, default=math.inf) >= HINT
    rests_on_it = is_rolled and (is_hinted or not floats)
    if is_owed and (rests_on_it or (is_hinted and (floats or unseen) and funds.is_refinanced(kited))):
        weight = max(weight, evidence.turns.sum()) - math.log(2)
    followed = int((evidence.active & evidence.chained).sum())
    detail = (
        f"{followed:,} of the {counted(len(evidence.active), 'daily sum')} on these routes came within "
        "two weeks of one of like size on the next route round"
    )
    if inferred:
        detail += ", and deposits foretold the cheques that were paid some days later"
    term = Term(
        name="The same money went round",
        kind="coupled-streams" if inferred or evidence.coupled else "linked-items",
        weight=weight,
        detail=f"{detail}, more often than unrelated sums would.",
    )
    schedule, parties = schedule_of(ledger, kited), parties_of(ledger, kited)
    curves, facts = _without_the_float(ledger, kited, schedule, is_rolled)
    return Lead(_form(ledger, kited, parties), parties, schedule, (term, *facts), curves)


def _is_kited(legs: Legs, days: Ints, own_hop: Ints, evidence: RingEvidence) -> Mask:
    """Mark the legs of the kite's runs. Where nearly all hops are of a size, a stray one is left out."""
    active, chained = evidence.active, evidence.chained
    if not active.any():
        return np.zeros(len(legs), np.bool_)
    # A run takes in the hops that lie within a clearing period of it.
    near, reach = (
        np.sort(days[active & chained if (active & chained).any() else active]),
        PRIORS.days_to_next[-1],
    )
    close = np.searchsorted(near, days + reach, side="right") > np.searchsorted(near, days - reach)
    inside, margin = close & (days >= near[0]) & (days <= near[-1]), PRIORS.tolerances[1]
    # An outsider's legs are all kept, as the float is what they add up to.
    is_regular = chained[inside].mean() > 1 - margin and OUTSIDE not in legs.way
    marks = ((close & chained) | (inside & (not is_regular)))[own_hop]
    # Two laps may fall on one day, and then only their single cheques are of a size with the rest.
    every, marked = ({"date": each.date, "amount": each.amount} for each in (legs, legs[marks]))
    return np.asarray(
        marks | (count(every, marked, days=(-reach, reach), ratio=(1 - margin, 1 + margin)) > 0)
    )


def _without_the_float(
    ledger: Ledger, legs: Legs, schedule: Schedule, is_rolled: bool
) -> tuple[tuple[Curve, ...], list[Term]]:
    """Draw the true balance, and say what it shows. The facts chose the null, and add no weight."""
    floats = daily_float(schedule)
    first = np.datetime64(next(iter(floats)), "D").astype(np.int64)
    shown = balances(ledger, legs.own_accounts, first + np.arange(len(floats)))
    facts = ["Most cheques could be paid only from the next deposit."] * is_rolled
    curves = []
    if shown is not None:
        net = {day: Money(held - floats[day]) for day, held in zip(floats, shown.tolist(), strict=True)}
        curves.append(Curve("Balance without the float", tuple(net.items())))
        if short := sum(held < 0 for held in net.values()):
            facts.append(f"Without the float, the accounts were overdrawn on {short:,} of {len(net):,} days.")
    fact = Term(name="The balance rested on it", kind="behaviour", weight=0.0, detail=" ".join(facts))
    return tuple(curves), [fact] * bool(facts)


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
