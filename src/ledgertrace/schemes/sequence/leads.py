"""A suspect circuit, told in words that an auditor can follow."""

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import Lead, Step
from ledgertrace.schemes.sequence.circuits import Circuit, days_as_states
from ledgertrace.schemes.sequence.flows import Flow, closed_loop, spell_flow
from ledgertrace.schemes.sequence.judgement import Shape, Suspicion
from ledgertrace.schemes.sequence.movements import LEVEL_SCALE
from ledgertrace.schemes.sequence.turns import LARGEST_GROUP
from ledgertrace.schemes.wording import listed, long_date

_ENCODING = "A state is what moved on one day, among the postings that are traced. Days are in date order."


def circuit_lead(ledger: Ledger, circuit: Circuit, suspicion: Suspicion) -> Lead:
    """Spell out a circuit's parties, dates, amounts and rows."""
    moves, traced, flows, shape = circuit.moves, circuit.traced, circuit.flows, suspicion.shape
    across = shape in (Shape.ROTATION, Shape.CONDUIT, Shape.TURNS)
    ends = {stream: f.ends_by_party if across else (f.source, f.target) for stream, f in flows.items()}
    days = moves.day[traced].astype("datetime64[D]").tolist()
    movements = zip(days, moves.stream[traced].tolist(), moves.amount[traced].tolist(), strict=True)
    states = [" and ".join(" to ".join(ends[s]) for s in day) for day in days_as_states(moves, traced)]
    laps = int(np.median([len(circuit.of_stream(stream)) for stream in flows]))
    laps = len(states) // len(suspicion.steps) if suspicion.steps else laps
    stops, story = _story(circuit, suspicion)
    amount, basis = _at_risk(circuit, shape)
    smallest, largest = spell(moves.amount[traced].min()), spell(moves.amount[traced].max())
    size = (
        f"Every posting is for {largest}"
        if smallest == largest
        else f"Amounts run from {smallest} to {largest}"
    )
    summary = (
        f"{story} This happens about {laps:,} times between {long_date(days[0])} and {long_date(days[-1])}. "
        f"{size}. The amount at risk is {spell(amount)}, {basis}."
    )
    facts = {"Laps": f"{laps:,}"}
    if circuit.ties:
        share = circuit.tolerance / LEVEL_SCALE
        facts["Amounts match"] = "exactly" if circuit.tolerance == 1 else f"within {share:.1%}"
    return Lead(
        parties=tuple(circuit.parties or sorted(stops)),
        p_value=suspicion.p_value,
        money_p_value=suspicion.money_p_value,
        amount=amount,
        summary=summary,
        rows=ledger.rows(moves.key[traced]),
        pattern=describe(states, _ENCODING),
        trace=tuple(Step(day, *ends[stream], units) for day, stream, units in movements),
        cycle=() if shape in (Shape.DETOUR, Shape.CONDUIT) else tuple(stops),
        facts=facts,
    )


def _story(circuit: Circuit, suspicion: Suspicion) -> tuple[list[str], str]:
    """Give the stops that the money makes, and a sentence on its way round them."""
    flows, shape = list(circuit.flows.values()), suspicion.shape
    whose = f"Postings for {listed(circuit.parties)}" if circuit.parties else "Postings that name no party"
    if shape is Shape.LOOP:
        loop = _from_ordinary_start(closed_loop(flows))
        stops = [flow.source for flow in loop]
        return stops, (
            f"{whose} move {'an amount' if circuit.ties else 'amounts'} from {' to '.join(stops)} and back "
            f"to {stops[0]}, so that each lap undoes itself. The rest of the book seldom or never does this."
        )
    if shape is Shape.DRILL:
        return list(dict.fromkeys(suspicion.steps)), (
            f"{whose} go through the same steps in the same order: {', then '.join(suspicion.steps)}, and "
            "back to the start. They keep to no calendar, and real trade is not so orderly."
        )
    if shape is Shape.DETOUR:
        stops = list(dict.fromkeys(place for flow in flows for place in (flow.source, flow.target)))
        return stops, (
            f"{whose} pass an amount along several accounts ({listed(list(map(str, flows)))}), by a way that "
            "other parties' postings seldom or never take."
        )
    if shape is Shape.CONDUIT:
        payers = sorted({flow.party or "" for flow in flows if flow.is_receipt})
        payees = sorted({flow.party or "" for flow in flows if flow.is_payment})
        return circuit.parties, (
            f"Money comes in from {listed(payers)}, and within days about the same amount goes out to "
            f"{listed(payees)}."
        )
    in_turn = (circuit.flows[stream].party or "" for day in circuit.rotation.cycle for stream in day)
    stops = list(dict.fromkeys([*in_turn, *circuit.parties]))
    if shape is Shape.TURNS:
        return stops, (
            f"{listed(stops, most=LARGEST_GROUP)} take strict turns, in that order, at one kind of posting "
            f"({spell_flow(circuit.moves.flow[circuit.traced[0]])}). They keep to no calendar, and "
            "parties that act on their own do not wait for one another."
        )
    return stops, f"About the same amount is posted in turn for {listed(stops, most=8)}, and then again."


def _from_ordinary_start(loop: list[Flow]) -> list[Flow]:
    """Begin a loop with its ordinary step, if it has one, as a sale comes before its credit note."""
    start = next((at for at, flow in enumerate(loop) if flow.ordinary), 0)
    return loop[start:] + loop[:start]


def _at_risk(circuit: Circuit, shape: Shape) -> tuple[int, str]:
    """Count money once, however many postings it passes through."""
    moves, traced = circuit.moves, circuit.traced
    unusual = traced[~moves.ordinary[traced]]
    if circuit.is_steady and len(unusual) and shape in (Shape.LOOP, Shape.ROTATION):
        return int(moves.amount[traced].max()), "the one sum that keeps going round"
    counted = unusual if len(unusual) else traced
    # Ordinary postings each move new money. Unusual ones hand the same money on from stream to stream.
    step = moves.stream[counted] if len(unusual) and shape is not Shape.TURNS else moves.flow[counted]
    total = max(int(moves.amount[counted[step == each]].sum()) for each in np.unique(step))
    return total, "the total that passed through"
