"""The search for round trips, whose steps each have a module.

`legs` lays out what each name was paid and paid in, and `names` ranks the names. `streams` groups the legs
into sums, `shortlist` nominates pairs of streams, and `weighing` tests them. `chains`, `interleaved` and
`one_amount` add forms that this cannot see. `look_alikes` then clears honest trade, and `tracing` and
`schedule` write up the rest.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.groups import sums_by
from ledgertrace.schemes.round_tripping.chains import chains_from
from ledgertrace.schemes.round_tripping.interleaved import interleaved_circuits
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs, flat
from ledgertrace.schemes.round_tripping.look_alikes import LINE_OF_BUSINESS, LookAlikes
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.one_amount import circuits_of_one_amount
from ledgertrace.schemes.round_tripping.paperwork import Paperwork
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.schedule import in_cash, schedule_of
from ledgertrace.schemes.round_tripping.shortlist import shortlist
from ledgertrace.schemes.round_tripping.streams import Streams, every_grouping
from ledgertrace.schemes.round_tripping.tracing import Tracer
from ledgertrace.schemes.round_tripping.weighing import Circuit, weigh
from ledgertrace.schemes.scheme import NEAR_MISSES, WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.wording import counted

_FEW_TRIPS = 5
_STRONG = -math.log(WORTH_A_LOOK)


def gather_legs(ledger: Ledger) -> tuple[Names, str]:
    """Lay out what each name was paid and paid in, and set the names against their peers."""
    legs = TripLegs(ledger)
    if not legs.bases:
        raise CannotTestError("it needs records that name both those who were paid and those who paid")
    names, is_out = Names(legs), legs.is_out[legs.start] == 1
    payees, payers = (int(np.count_nonzero(np.bincount(names.party[side]))) for side in (is_out, ~is_out))
    return names, f"{counted(payees, 'payee')} and {counted(payers, 'payer')}"


def search_trips(names: Names) -> Iterator[Lead | Cleared]:
    """Look for money that went out and came back as revenue."""
    legs = names.legs
    clear = -2 * math.log(legs.ledger.engagement.alpha)  # significant even when the scan runs many tests
    streams = Streams(names, every_grouping(names))
    circuits = weigh(streams, *shortlist(streams))
    circuits += chains_from(names, [circuit for circuit in circuits if circuit.weight < clear])
    circuits += circuits_of_one_amount(names)
    circuits += interleaved_circuits(names)
    if not (circuits := _worth_tracing(legs, circuits, clear)):
        return
    paperwork = Paperwork(legs, [trip for circuit in circuits for trip in circuit.trips])
    found, cleared = _sort_out(names, paperwork, circuits)
    paperwork = paperwork.covering([trip for circuit in found for trip in circuit.trips])
    for circuit in found:
        trips = [in_cash(legs, paperwork, trip) for trip in circuit.trips]
        parties = tuple(legs.party_names[party] for party in legs.parties(trips).tolist())
        yield Lead(_form(legs, paperwork, trips), parties, schedule_of(legs, paperwork, trips), circuit.terms)
    yield from (Cleared(legs.party_names[party], reason) for party, reason in cleared.items())


def _worth_tracing(legs: TripLegs, circuits: list[Circuit], clear: float) -> list[Circuit]:
    """Put `clear` pairs of names first, so that a pool only reports what no pair does.

    Of those, the one with most money goes first, since some of a sum's instalments may fit as well as all.
    """

    def clear_money(circuit: Circuit) -> int:
        is_clear = circuit.grouping != "pool" and circuit.weight >= clear
        return int(legs.amount[flat(circuit.trips)[1]].sum()) if is_clear else 0

    circuits = sorted(circuits, key=lambda circuit: (-clear_money(circuit), -circuit.weight))
    strong = [circuit for circuit in circuits if circuit.weight >= _STRONG]
    # A near miss has some evidence of its own, though less than the search costs.
    near = [each for each in circuits if -clear < each.weight < _STRONG and each.grouping != "pool"]
    return strong + near[:NEAR_MISSES]


def _sort_out(
    names: Names, paperwork: Paperwork, circuits: list[Circuit]
) -> tuple[list[Circuit], dict[int, str]]:
    """Give the circuits to report with all of their trips, and the reason for each cleared party."""
    legs, is_free = names.legs, np.ones(len(names.legs.day), np.bool_)
    look_alikes, tracer = LookAlikes(legs, paperwork), Tracer(names, is_free)
    found, with_margins, cleared = list[Circuit](), list[Circuit](), dict[int, str]()
    settled: set[tuple[int, int]] = set()  # the payees and payers of earlier circuits
    for tested in circuits:
        trips = [trip for trip in tested.trips if is_free[[*trip[0], *trip[1]]].all()]
        trips = [_without_trifles(legs, trip) for trip in trips if legs.ends(trip) not in settled]
        if tested.grouping == "pool":
            trips = _committed(legs, trips)
        if len(trips) < max(PRIORS.fewest_trips, len(tested.trips) / 2):
            continue
        circuit, is_strong = replace(tested, trips=trips), tested.weight >= _STRONG
        reason = look_alikes.reason(trips, whole=not is_strong)
        if is_strong and not reason:
            circuit = replace(circuit, trips=tracer.complete(circuit))
            reason = look_alikes.reason(circuit.trips, whole=True)
        is_free[paperwork.with_tied(circuit.trips)] = False
        settled.update(map(legs.ends, circuit.trips))
        if is_strong and look_alikes.earns_a_margin(circuit.trips):
            with_margins.append(circuit)
        if not reason:
            found.append(circuit)
        elif is_strong:
            cleared |= dict.fromkeys(legs.parties(circuit.trips).tolist(), reason)
    if len(with_margins) < PRIORS.trading_pairs:
        return found, cleared
    traders = legs.parties([trip for circuit in with_margins for trip in circuit.trips]).tolist()
    found = [circuit for circuit in found if circuit not in with_margins]
    return found, dict.fromkeys(traders, LINE_OF_BUSINESS) | cleared


def _without_trifles(legs: TripLegs, trip: Trip) -> Trip:
    """Drop pieces such as a credit of interest, which only disguise a whole sum as instalments."""
    least = PRIORS.least_piece * legs.amount[[*trip[0], *trip[1]]].max()
    out, back = (tuple(leg for leg in side if legs.amount[leg] >= least) for side in trip)
    return out, back


def _committed(legs: TripLegs, trips: list[Trip]) -> list[Trip]:
    """Keep a pool's trips between names that take part again and again, or do little else."""
    is_kept = np.ones(len(trips), np.bool_)
    for side in flat(trips):
        count = sums_by(np.ones(len(side), np.bool_), legs.name[side])
        is_kept &= (count >= PRIORS.fewest_trips) | (2 * count >= legs.size[legs.name[side]])
    return list(compress(trips, is_kept))


def _form(legs: TripLegs, paperwork: Paperwork, trips: list[Trip]) -> str:
    """Name the form by the feature that says most about how the trips were hidden."""
    outs = flat(trips)[0]
    parties = legs.parties(trips)
    not_costs = legs.booked_as(outs, "loan-asset", "other-asset", "revenue").sum()
    features = {
        "group": np.isin(parties, legs.related).any(),
        "investment": 2 * not_costs > len(outs),
        "swap": 2 * len(paperwork.unpaid(trips)) > len(trips) and legs.never_in_cash(outs),
        "intermediaries": len(parties) > 2,
        "instalments": 2 * sum(len(out) + len(back) > 2 for out, back in trips) > len(trips),
        "fixed-amount": len(np.unique(legs.amount[outs])) == 1,
        "few-trips": len(trips) <= _FEW_TRIPS,
        "relayed": len(parties) > 1,
    }
    return next((form for form, present in features.items() if present), "direct")
