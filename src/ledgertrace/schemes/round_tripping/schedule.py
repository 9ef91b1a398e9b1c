"""The schedule of trips, and what it adds up to."""

from collections import defaultdict
from itertools import accumulate
from statistics import median_low

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.lines import Posting
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.models.arrays import look_up
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs
from ledgertrace.schemes.round_tripping.paperwork import Paperwork
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Share, Step, in_date_order
from ledgertrace.wording import COMPANY, long_date

# By whether a leg is cash, and whether it went out.
ROLES = {(1, 1): "payment", (1, 0): "return", (0, 1): "purchase", (0, 0): "sale"}
_OUT = ("payment", "purchase")


def in_cash(legs: TripLegs, paperwork: Paperwork, trip: Trip) -> Trip:
    """Give a trip as the money that moved, if both of its documents were settled."""
    out, back = (paperwork.tied_to(side) for side in trip)
    return (out, back) if out and back and not legs.is_cash[trip[0][0]] else trip


def schedule_of(legs: TripLegs, paperwork: Paperwork, trips: list[Trip]) -> Schedule:
    """Write a step for each leg, with its bill or invoice. Trips are numbered by their first legs."""
    trips = sorted(trips, key=lambda trip: (legs.day[[*trip[0], *trip[1]]].min(), trip))
    ledger, cited = legs.ledger, paperwork.with_tied(trips)
    rows = {leg: legs.rows(leg) for leg in cited}
    lines = {leg: paperwork.entry_of(rows[leg][0], legs.party[leg]).tolist() for leg in cited}
    references = ledger.movements["reference"]
    numbers = {leg: next(filter(None, (references[line] for line in lines[leg])), None) for leg in cited}
    at_bank = _at_bank(ledger, [row for each in rows.values() for row in each])
    offsets, names = _offsets(legs, paperwork, trips), legs.party_names
    steps = []
    for number, (out, back) in enumerate(trips, 1):
        for leg in (*out, *back):
            tied, name = paperwork.tied_to([leg]), names[int(legs.party[leg])]
            support = {line for each in (leg, *tied) for line in (*rows[each], *lines[each])}
            support |= {line for row in support for line in at_bank.get(row) or ()} | {*offsets.get(out, ())}
            # Cash that was posted straight to a cost or to sales has no document of its own.
            papers = [each for each in tied if lines[each] != lines[leg]] if legs.is_cash[leg] else [leg]
            paper = papers[0] if papers else None
            steps.append(
                Step(
                    role=ROLES[legs.is_cash[leg], legs.is_out[leg]],
                    date=to_date(legs.day[leg]),
                    amount=int(legs.amount[leg]),
                    source=COMPANY if leg in out else name,
                    target=name if leg in out else COMPANY,
                    rows=rows[leg],
                    support=tuple(sorted(support.difference(rows[leg]))),
                    group=number,
                    details={
                        "Bill or invoice": numbers.get(leg if paper is None else paper),
                        "Its date": None if paper is None else to_date(legs.day[paper]),
                    },
                )
            )
    return in_date_order(steps)


def _at_bank(ledger: Ledger, ids: list[int]) -> dict[int, list[int]]:
    """Give the statement lines that are tied to each of some movements."""
    if "bank" not in ledger.books:
        return {}
    moved = cash(ledger)
    known = moved["id"].to_numpy()
    at, is_cash = look_up(known, np.array(ids, known.dtype))
    return dict(
        zip(known[at[is_cash]].tolist(), moved["bank_ids"].gather(at[is_cash]).to_list(), strict=True)
    )


def _offsets(legs: TripLegs, paperwork: Paperwork, trips: list[Trip]) -> dict[tuple[int, ...], list[int]]:
    """Find, by a trip's purchases, the lines of the entry that set them off against its sales."""
    unpaid = paperwork.unpaid(trips)
    if not unpaid:
        return {}
    lines, ids = legs.lines, paperwork.ids
    ids = ids[lines.are(Posting(["payable"], ["receivable"], 1), at=ids)]
    first = np.array([out[0] for out in unpaid])
    bills = legs.items(first) | {"party": legs.party[first]}
    pairs = candidates(
        bills, lines.items(ids), days=(0, PRIORS.settled_within[1]), ratio=PRIORS.ratio, on=["party"]
    )
    misfit = np.abs(pairs["ratio"].to_numpy() - 1).round(3)
    pairs = assign(pairs[np.lexsort((pairs["lag"].to_numpy(), misfit))])
    return {unpaid[left]: paperwork.entry_of(ids[right]).tolist() for left, right, _, _ in pairs.rows()}


def measure(schedule: Schedule) -> Measures:
    """Add up the trips. The amount at risk is all that came back."""
    trips: dict[int | None, list[Step]] = defaultdict(list)
    for step in schedule:
        trips[step.group].append(step)
    sent = list(accumulate(step.amount * (step.role in _OUT) for step in schedule))
    came = list(accumulate(step.amount * (step.role not in _OUT) for step in schedule))
    shares: dict[int, Figure] = {}
    delays = []
    for steps in trips.values():
        outs, backs = ([step for step in steps if (step.role in _OUT) is out] for out in (True, False))
        if outs and backs and outs[0].date and backs[0].date:
            shares[id(steps[-1])] = Share(sum(s.amount for s in backs) / sum(s.amount for s in outs))
            delays.append((backs[0].date - outs[0].date).days)
    dated = [(step.date, at) for at, step in enumerate(schedule) if step.date]
    return Measures(
        amount=came[-1],
        figures={
            "Trips": len(trips),
            "Went out": Money(sent[-1]),
            "Came back": Money(came[-1]),
            "Share returned": Share(came[-1] / sent[-1]),
            "Usual days until the return": median_low(delays),
        },
        running={
            "Share returned": tuple(shares.get(id(step)) for step in schedule),
            "Out so far": tuple(map(Money, sent)),
            "Back so far": tuple(map(Money, came)),
        },
        curves=tuple(
            Curve(name, tuple({day: Money(totals[at]) for day, at in dated}.items()))
            for name, totals in (("Went out", sent), ("Came back", came))
        ),
        requests=tuple(_request(step) for step in schedule),
    )


def _request(step: Step) -> str:
    when = f"{spell(step.amount)} on {long_date(step.date)}" if step.date else spell(step.amount)
    return {
        "payment": f"From the bank: who received the payment to {step.target} of {when}",
        "return": f"From the bank: who sent the receipt from {step.source} of {when}",
        "purchase": f"From the client: the contract and delivery for {step.target}'s bill of {when}",
        "sale": f"From the client: the contract and delivery for the sale to {step.source} of {when}",
    }[step.role]
