"""The search for kites: money that circles with float, or that is in transit only over period ends."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.evidence.coupling import WorkingDays, couple
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import count
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.schemes.kiting.funds import (
    comes_back_whole,
    floating_routes,
    lacks_float,
    overdrawn,
    rolls_over,
    stays_outstanding,
)
from ledgertrace.schemes.kiting.legs import KiteLegs, find_legs, own_accounts
from ledgertrace.schemes.kiting.period_ends import over_period_ends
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
from ledgertrace.schemes.kiting.routes import ROUTE
from ledgertrace.schemes.kiting.schedule import daily_float, parties_of, schedule_of
from ledgertrace.schemes.schedule import Curve, Money, Schedule
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Search
from ledgertrace.wording import counted

_MOST_MISSES = 5
_NO_FLOAT = "Money goes round, but each sum leaves one account no later than it reaches the next."


def search(ledger: Ledger) -> Search:
    """Weigh the likeliest rings, and then the transfers that are in transit at reporting dates."""
    lines = bank_lines(ledger)
    if lines.is_empty():
        raise CannotTestError("no account is classed as a bank account")
    calendar = WorkingDays(*active_days(ledger))
    legs = find_legs(ledger, calendar)
    hops = hops_of(legs.rows) if len(calendar.days) > 1 else hops_of(legs.rows.clear())
    rings = likeliest_rings(hops, calendar)
    # The test of period ends is one more place to look for each ring.
    allowance = search_term(2 * len(rings), "rings of accounts and ways to test them")
    leads, cleared = list[Lead](), dict[str, str]()
    taken, misses = set[tuple[str, str]](), 0
    for ring, is_likely in rings:
        if not is_likely or taken.intersection(ring) or misses == _MOST_MISSES:
            continue
        rows = _on(ring, legs.rows)
        if lacks_float(rows):
            cleared |= dict.fromkeys(parties_of(ledger, rows), _NO_FLOAT)
            continue
        if lead := _lead(ledger, ring, legs, _on(ring, hops), calendar):
            leads.append(replace(lead, terms=(*lead.terms, allowance)))
        if lead and leads[-1].p_value <= WORTH_A_LOOK:
            taken.update(ring)
        else:
            misses += 1
    leads += over_period_ends(ledger, legs.rows)
    accounts, traced = lines["account"].n_unique(), int((legs.rows["way"] == "traced").sum())
    searched = f"{counted(lines.height, 'line')} of {counted(accounts, 'bank account')}"
    return Search(f"{searched}, with {counted(traced, 'transfer')} that no routine explains", leads, cleared)


def _on(ring: Ring, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.any_horizontal((pl.col("source") == s) & (pl.col("target") == t) for s, t in ring))


def _lead(
    ledger: Ledger, ring: Ring, legs: KiteLegs, hops: pl.DataFrame, calendar: WorkingDays
) -> Lead | None:
    rows = _on(ring, legs.rows)
    floats, is_closed = floating_routes(rows.filter(way="traced")), (rows["way"] != "outside").all()
    short = overdrawn(ledger, rows)
    # Borrowing from an outsider also comes first and props up the balance, so it meets the hardest null.
    null: Null = "route" if floats or is_closed else "calendar"
    if null == "route" and len(ring) > 1 and 2 * rows.filter(short)["amount"].sum() > rows["amount"].sum():
        # Busy honest transfers are the rival explanation only while the funds are there.
        null = "payments"
    # In a pair, one sum and its return must not count for both turns, unless they cross in transit.
    soonest = int(len(ring) == 1 or (len(ring) == 2 and not is_closed))
    if floats == len(ring) == 2:
        soonest = -PRIORS.crossing_days
    payments = bank_lines(ledger).filter(pl.col("amount") < 0).select("date", -pl.col("amount"))
    evidence = weigh(ring, hops, payments, calendar, null, soonest)
    if len(ring) == 1:
        # These cheques were picked for following a deposit. What is left to test is that another met them.
        deposits = bank_lines(ledger).filter(pl.col("amount") > 0, account=ring[0][0])
        streams = (calendar.totals(part) for part in (rows.with_columns(date="debited"), deposits))
        met = couple(next(streams), next(streams), calendar, range(-1, 1), ranks=True)
        is_met = np.isin(calendar.position(rows["debited"]), met.days)
        active = evidence.active | hops["date"].is_in(rows.filter(is_met)["date"].implode()).to_numpy()
        evidence = replace(evidence, turns=np.array([met.weight]), active=active)
    kited = _kited(rows, hops, evidence, short & (null == "payments"))
    if not keeps_going(ring, kited):
        return None
    is_rolled = (floats > 0 or not is_closed) and rolls_over(ledger, kited)
    is_owed = floats or is_closed or stays_outstanding(kited)
    # Drawings that look like the circuit's own payments hide what is owed. Then every turn must show.
    if not is_owed and (not is_rolled or comes_back_whole(kited)):
        return None

    # One turn is honest enough, as a loan comes back and funding is passed on. So the strongest is left
    # out, and an inferred route must stand by itself, unless each cheque is seen to be paid from the next.
    inferred = [legs.inferred[route] for route in ring if route in legs.inferred]
    weight = min([evidence.turns[: max(len(ring) - 1, 1)].sum(), *inferred])
    # Funding that is passed down a chain by cheque also rolls over, so a mere hint cannot close the chain.
    is_hinted = floats and min(inferred, default=math.inf) < -math.log(WORTH_A_LOOK)
    if is_rolled and is_owed and not is_hinted:
        weight = max(weight, evidence.turns.sum()) - math.log(2)
    followed = (
        f"{int((evidence.active & evidence.chained).sum()):,} of the {counted(hops.height, 'daily sum')}"
    )
    detail = f"{followed} on these routes came within two weeks of one of like size on the next route round"
    if inferred:
        detail += ", and deposits foretold the cheques that were paid some days later"
    term = Term(
        name="The same money went round",
        kind="coupled-streams" if inferred or evidence.coupled else "linked-items",
        weight=weight,
        detail=f"{detail}, more often than unrelated sums would.",
    )
    schedule = schedule_of(ledger, kited)
    curves, facts = _without_the_float(ledger, kited, schedule, is_rolled)
    return Lead(_form(ledger, kited), parties_of(ledger, kited), schedule, (term, *facts), curves)


def _kited(
    rows: pl.DataFrame, hops: pl.DataFrame, evidence: RingEvidence, short: NDArray[np.bool_]
) -> pl.DataFrame:
    """Keep the legs of the kite's runs. Where nearly all hops are of a size, a stray one is left out."""
    active = evidence.active
    if not active.any():
        return rows.filter(short)
    days = hops["date"].to_physical().to_numpy()
    # A run takes in the hops that lie within a clearing period of it.
    near = (
        np.sort(days[active & evidence.chained])
        if (active & evidence.chained).any()
        else np.sort(days[active])
    )
    reach = PRIORS.days_to_next[-1]
    after, before = (np.searchsorted(near, days + shift, side="right") for shift in (reach, -reach - 1))
    close = after > before
    inside = close & (days >= near[0]) & (days <= near[-1])
    # An outsider's legs are all kept, as the float is what they add up to.
    is_regular = evidence.chained[inside].mean() > 1 - PRIORS.tolerances[1] and "outside" not in rows["way"]
    kept = hops.with_columns(kept=(close & evidence.chained) | (inside & (not is_regular)))
    marks = rows.join(kept, on=[*ROUTE, "date"], how="left", maintain_order="left")["kept"].fill_null(False)
    # Two laps may fall on one day, and then only their single cheques are of a size with the rest.
    margin = PRIORS.tolerances[1]
    is_like = count(rows, rows.filter(marks), days=(-reach, reach), ratio=(1 - margin, 1 + margin)) > 0
    return rows.filter(marks.to_numpy() | is_like | short)


def _without_the_float(
    ledger: Ledger, rows: pl.DataFrame, schedule: Schedule, is_rolled: bool
) -> tuple[tuple[Curve, ...], list[Term]]:
    """Draw the true balance, and say what it shows. The facts chose the null, and add no weight."""
    floats = daily_float(schedule)
    shown = balances(ledger, own_accounts(rows), np.array(list(floats), "M8[D]").astype(np.int64))
    facts = ["Most cheques could be paid only from the next deposit."] * is_rolled
    curves = []
    if shown is not None:
        net = {day: Money(held - floats[day]) for day, held in zip(floats, shown.tolist(), strict=True)}
        curves.append(Curve("Balance without the float", tuple(net.items())))
        if short := sum(held < 0 for held in net.values()):
            facts.append(f"Without the float, the accounts were overdrawn on {short:,} of {len(net):,} days.")
    fact = Term(name="The balance rested on it", kind="behaviour", weight=0.0, detail=" ".join(facts))
    return tuple(curves), [fact] * bool(facts)


def _form(ledger: Ledger, rows: pl.DataFrame) -> str:
    own, ways = own_accounts(rows), rows["way"]
    # A suspense account stands in for a bank account that the books leave out.
    in_suspense = (
        ledger.movements["contra_class"].gather(rows["paid"].drop_nulls()).is_in(["other-asset", "unknown"])
    )
    if len(parties_of(ledger, rows)) > len(own) and not in_suspense.any():
        return "affiliate"
    if len(own) == 1:
        return "one-statement"
    if (ways == "outside").any():
        return "missing-statement"
    if 4 * (ways == "inferred").sum() > len(rows):
        # A cheque is no larger than the deposit that holds it, unless another account lay between them.
        guessed = rows.filter(way="inferred").group_by("received").agg(pl.col("paid"))
        amounts = ledger.movements["amount"]
        drawn = guessed.explode("paid").with_columns(cheque=-amounts.gather(guessed["paid"].explode()))
        drawn = drawn.group_by("received").agg(pl.sum("cheque"))
        held = (drawn["cheque"] <= amounts.gather(drawn["received"])).to_numpy().mean()
        return "mixed-deposits" if held > 3 / 4 else "missing-statement"
    return "odd-cheques" if len(rows) > 1.5 * rows.n_unique([*ROUTE, "date"]) else "circle"
