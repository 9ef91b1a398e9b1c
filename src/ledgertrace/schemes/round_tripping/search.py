"""The search: lay out the legs, weigh the pairs, set honest trade aside, and write up the rest."""

import math
from collections.abc import Iterator

import numpy as np

from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Ints
from ledgertrace.schemes.round_tripping.behaviour import NameProfiles, Peers
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs, codes_for, flat
from ledgertrace.schemes.round_tripping.look_alikes import LINE_OF_BUSINESS, LookAlikes
from ledgertrace.schemes.round_tripping.one_amount import circuits_of_one_amount
from ledgertrace.schemes.round_tripping.paperwork import Paperwork
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.schedule import in_cash, schedule_of
from ledgertrace.schemes.round_tripping.streams import Streams
from ledgertrace.schemes.round_tripping.tracing import committed, complete
from ledgertrace.schemes.round_tripping.weighing import Circuit, weigh
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.wording import counted

_NEAR_MISSES = 5
_FEW_TRIPS = 5
_STRONG = -math.log(WORTH_A_LOOK)


def gather_legs(ledger: Ledger) -> tuple[tuple[Ledger, TripLegs, list[Peers]], str]:
    """Lay out what each name was paid and paid in, with its peers in cash and on paper."""
    legs = TripLegs(ledger)
    related = codes_for(legs.names, ledger.related)
    sides = [[legs.names_of_kind(is_cash, is_out) for is_out in (True, False)] for is_cash in (True, False)]
    bases = [
        Peers(*(NameProfiles(legs, side, related) for side in both)) for both in sides if all(map(len, both))
    ]
    if not bases:
        raise CannotTestError("it needs records that name both those who were paid and those who paid")
    searched = " and ".join(
        counted(int(np.count_nonzero(np.bincount(legs.party[legs.start[np.concatenate(side)]]))), noun)
        for side, noun in zip(zip(*sides, strict=True), ("payee", "payer"), strict=True)
    )
    return (ledger, legs, bases), searched


def search_trips(records: tuple[Ledger, TripLegs, list[Peers]]) -> Iterator[Lead | Cleared]:
    """Look for money that went out and came back as revenue."""
    ledger, legs, bases = records
    names, related = legs.names, codes_for(legs.names, ledger.related)
    weighed = weigh(Streams(legs, bases))
    for peers in bases:
        weighed += circuits_of_one_amount(legs, peers, PRIORS.one_amount / len(bases))
    circuits = _worth_tracing(legs, weighed, ledger.engagement.alpha)
    if not circuits:
        return
    tested = legs.parties([trip for circuit in circuits for trip in circuit.trips])
    paperwork = Paperwork(legs, tested)
    found, cleared = _sort_out(legs, paperwork, circuits, related)
    reported = legs.parties([trip for _, trips in found for trip in trips])
    if not np.isin(reported, tested).all():
        paperwork = Paperwork(legs, reported)
    for circuit, traced in found:
        trips = [in_cash(legs, paperwork, trip) for trip in traced]
        parties = tuple(names[party] for party in legs.parties(trips).tolist())
        schedule = schedule_of(ledger, legs, paperwork, trips)
        yield Lead(_form(legs, paperwork, trips, related), parties, schedule, circuit.terms)
    yield from (Cleared(names[party], reason) for party, reason in cleared.items())


def _worth_tracing(legs: TripLegs, circuits: list[Circuit], alpha: float) -> list[Circuit]:
    """Put clear pairs of names first, so that a pool only reports what no pair does.

    Of those, the one with most money goes first, since some of a sum's instalments may fit as well as all.
    """
    circuits = sorted(circuits, key=lambda circuit: -circuit.weight)
    strong = [circuit for circuit in circuits if circuit.weight >= _STRONG]
    clear = -2 * math.log(alpha)  # significant even when the scan runs many tests
    strong.sort(
        key=lambda c: 0 if c.grouping == "pool" or c.weight < clear else -legs.amount[flat(c.trips)[1]].sum()
    )
    # A near miss has some evidence of its own, though less than the search costs.
    near = [c for c in circuits if -clear < c.weight < _STRONG and c.grouping != "pool"]
    return strong + near[:_NEAR_MISSES]


def _sort_out(
    legs: TripLegs, paperwork: Paperwork, circuits: list[Circuit], related: Ints
) -> tuple[list[tuple[Circuit, list[Trip]]], dict[int, str]]:
    """Give the circuits to report with all of their trips, and the reason for each cleared party."""
    look_alikes = LookAlikes(legs, paperwork, related)
    found, cleared = [], dict[int, str]()
    taken, settled, margins = set[int](), set[tuple[int, int]](), list[list[Trip]]()
    for circuit in circuits:
        trips = [
            (out, back)
            for out, back in circuit.trips
            if taken.isdisjoint((*out, *back)) and (legs.party[out[0]], legs.party[back[0]]) not in settled
        ]
        if circuit.grouping == "pool":
            trips = committed(legs, trips)
        if len(trips) < max(PRIORS.fewest_trips, len(circuit.trips) / 2):
            continue
        strong = circuit.weight >= _STRONG
        reason = look_alikes.reason(trips, whole=not strong)
        if strong and not reason:
            trips = complete(legs, circuit, trips, taken)
            reason = look_alikes.reason(trips, whole=True)
        outs, backs = flat(trips)
        taken.update(
            each for leg in (*outs.tolist(), *backs.tolist()) for each in (leg, *paperwork.tied_to([leg]))
        )
        settled.update((legs.party[out[0]], legs.party[back[0]]) for out, back in trips)
        if strong and look_alikes.earns_a_margin(trips):
            margins.append(trips)
        if not reason:
            found.append((circuit, trips))
        elif strong:
            cleared |= dict.fromkeys(legs.parties(trips).tolist(), reason)
    if len(margins) >= PRIORS.fewest_trips:
        cleared = {
            int(party): LINE_OF_BUSINESS for trips in margins for party in legs.parties(trips)
        } | cleared
        found = [(circuit, trips) for circuit, trips in found if trips not in margins]
    return found, cleared


def _form(legs: TripLegs, paperwork: Paperwork, trips: list[Trip], related: Ints) -> str:
    """Name the form by the feature that says most about how the trips were hidden."""
    outs = flat(trips)[0]
    parties = legs.parties(trips)
    unpaid = sum(not legs.is_cash[out[0]] and not paperwork.tied_to(out) for out, _ in trips)
    not_costs = legs.booked_as(outs, "loan-asset", "other-asset", "revenue").sum()
    features = {
        "group": np.isin(parties, related).any(),
        "investment": 2 * not_costs > len(outs),
        "swap": 2 * unpaid > len(trips) and legs.never_in_cash(outs),
        "intermediaries": len(parties) > 2,
        "instalments": 2 * sum(len(out) + len(back) > 2 for out, back in trips) > len(trips),
        "fixed-amount": len(np.unique(legs.amount[outs])) == 1,
        "few-trips": len(trips) <= _FEW_TRIPS,
        "relayed": len(parties) > 1,
    }
    return next((form for form, present in features.items() if present), "direct")
