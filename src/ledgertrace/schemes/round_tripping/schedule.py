"""The schedule of trips, and what it adds up to."""

from collections import defaultdict
from itertools import accumulate
from statistics import median_low

import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.flows.codes import enum_names, to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.schemes.round_tripping.legs import Legs, Trip
from ledgertrace.schemes.round_tripping.paperwork import Paperwork
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Share, Step, in_date_order
from ledgertrace.wording import COMPANY, long_date

# By whether a leg is cash, and whether it went out.
ROLES = {(1, 1): "payment", (1, 0): "return", (0, 1): "purchase", (0, 0): "sale"}
_OUT = ("payment", "purchase")


def in_cash(legs: Legs, paperwork: Paperwork, trip: Trip) -> Trip:
    """Give a trip as the money that moved, if both of its documents were settled."""
    out, back = (paperwork.tied_to(side) for side in trip)
    return (out, back) if out and back and not legs.is_cash[trip[0][0]] else trip


def schedule_of(ledger: Ledger, legs: Legs, paperwork: Paperwork, trips: list[Trip]) -> Schedule:
    """Write a step for each leg, with its bill or invoice. Trips are numbered by their first legs."""
    trips = sorted(trips, key=lambda trip: (legs.day[[*trip[0], *trip[1]]].min(), trip))
    cited = sorted(
        {each for out, back in trips for leg in (*out, *back) for each in (leg, *paperwork.tied_to([leg]))}
    )
    keys = legs.frame[cited].select("leg", "entry", "party")
    rows = {leg: legs.rows(leg) for leg in cited}
    own = pl.Series([row for each in rows.values() for row in each], dtype=pl.UInt32)
    entries = keys.join(paperwork.moves, on=["entry", "party"]).sort("id").group_by("leg")
    lines, numbers = {}, {}
    for leg, ids, number in entries.agg("id", pl.col("reference").drop_nulls().first()).rows():
        lines[leg], numbers[leg] = ids, number
    at_bank = dict(cash(ledger).select("id", "bank_ids").filter(pl.col("id").is_in(own.implode())).rows())
    offsets, names = _offsets(legs, paperwork, trips), enum_names(ledger.movements["party"])
    steps = []
    for number, (out, back) in enumerate(trips, 1):
        for leg in (*out, *back):
            tied, name = paperwork.tied_to([leg]), names[int(legs.party[leg])]
            support = {line for each in (leg, *tied) for line in (*rows[each], *lines.get(each, ()))}
            support |= {line for row in support for line in at_bank.get(row) or ()} | {*offsets.get(out, ())}
            # Cash that was posted straight to a cost or to sales has no document of its own.
            papers = (
                [each for each in tied if lines.get(each) != lines.get(leg)] if legs.is_cash[leg] else [leg]
            )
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


def _offsets(legs: Legs, paperwork: Paperwork, trips: list[Trip]) -> dict[tuple[int, ...], list[int]]:
    """Find, by a trip's purchases, the lines of the entry that set them off against its sales."""
    unpaid = [out for out, _ in trips if not legs.is_cash[out[0]] and not paperwork.tied_to(out)]
    if not unpaid:
        return {}
    moves = paperwork.moves
    netted = moves.filter(pl.col("amount") > 0, account_class="payable", contra_class="receivable")
    bills = legs.frame[[out[0] for out in unpaid]]
    pairs = candidates(bills, netted, days=(0, 180), ratio=PRIORS.ratio, on=["party"])
    pairs = assign(pairs.sort((pl.col("ratio") - 1).abs().round(3), "lag", "left", "right"))
    by_entry = dict(
        moves.filter(pl.col("entry").is_in(netted["entry"].implode())).group_by("entry").agg("id").rows()
    )
    return {
        unpaid[left]: by_entry[netted["entry"][right]] for left, right in pairs.select("left", "right").rows()
    }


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
