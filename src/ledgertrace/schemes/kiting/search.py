"""The search for kites: money that circles with float, or that is in transit only over period ends."""

from dataclasses import replace

import numpy as np
import polars as pl

from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import match
from ledgertrace.matching.transfers import bank_lines, describe
from ledgertrace.schemes.kiting.legs import Legs, find_legs, shaped
from ledgertrace.schemes.kiting.period_ends import over_period_ends
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.rings import Circling, Null, Ring, hops_of, likeliest_rings, weigh
from ledgertrace.schemes.kiting.schedule import daily_float, parties_of, schedule_of
from ledgertrace.schemes.schedule import Curve, Money, Schedule
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Search
from ledgertrace.wording import counted

_MOST_MISSES = 5
_ROUTE = ["source", "target"]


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
        if reason := _no_float(rows):
            cleared |= dict.fromkeys(parties_of(ledger, rows), reason)
        elif lead := _lead(ledger, ring, legs, _on(ring, hops), calendar):
            leads.append(replace(lead, terms=(*lead.terms, allowance)))
            if leads[-1].p_value <= WORTH_A_LOOK:
                taken.update(ring)
            else:
                misses += 1
    leads += over_period_ends(ledger, legs.rows)
    accounts, traced = lines["account"].n_unique(), int((legs.rows["way"] == "traced").sum())
    searched = f"{counted(lines.height, 'line')} of {counted(accounts, 'bank account')}"
    return Search(f"{searched}, with {counted(traced, 'transfer')} that no routine explains", leads, cleared)


def _on(ring: Ring, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.any_horizontal((pl.col("source") == s) & (pl.col("target") == t) for s, t in ring))


def _floats(rows: pl.DataFrame) -> bool:
    """Tell whether, on some route, most of the money is credited before it is debited."""
    early = pl.col("amount").filter(pl.col("float") > 0).sum()
    return bool(rows.group_by(_ROUTE).agg(early=2 * early > pl.sum("amount"))["early"].any())


def _no_float(rows: pl.DataFrame) -> str | None:
    """Give the fact that shows that a ring gains no float, if there is one."""
    if _floats(rows):
        return None
    if 2 * rows["float"].null_count() < rows.height and (rows["way"] != "outside").all():
        return "Money goes both ways, but each sum leaves one account no later than it reaches the other."
    taken_in = pl.col("amount") * (pl.col("paid").is_null().cast(pl.Int8) - pl.col("received").is_null())
    owed = rows.sort(pl.coalesce("debited", "date")).select(taken_in.cum_sum())["amount"].to_numpy()
    if owed.sum() < 0:
        return "Money goes out and comes back, but it leaves first, so the balance never rests on it."
    return None


def _lead(ledger: Ledger, ring: Ring, legs: Legs, hops: pl.DataFrame, calendar: WorkingDays) -> Lead | None:
    rows = _on(ring, legs.rows)
    inferred = [legs.inferred[route] for route in ring if route in legs.inferred]
    # Borrowing from an outsider also comes first and props up the balance, so it gets the hardest null.
    null: Null = "route" if _floats(rows) or (rows["way"] != "outside").all() else "calendar"
    short = _overdrawn(ledger, rows)
    if null == "route" and 2 * rows.filter(short)["amount"].sum() > rows["amount"].sum():
        # Busy honest transfers are the rival explanation only while the funds are there.
        null = "payments"
    payments = bank_lines(ledger).filter(pl.col("amount") < 0).select("date", -pl.col("amount"))
    circling = weigh(ring, hops, payments, calendar, null)
    kited = _kited(
        rows, hops, circling, short if null == "payments" else pl.repeat(False, len(rows), eager=True)
    )
    if kited.is_empty():
        return None
    kited = _completed(ledger, kited, legs.loose)
    schedule = schedule_of(ledger, kited)
    followed = (
        f"{int((circling.active & circling.chained).sum()):,} of the {counted(hops.height, 'daily sum')}"
    )
    detail = f"{followed} on these routes came within two weeks of one of like size on the next route round"
    if inferred:
        detail += ", and deposits foretold the cheques that were paid some days later"
    term = Term(
        name="The same money went round",
        kind="coupled-streams" if inferred or circling.coupled else "linked-items",
        weight=min([circling.weight, *inferred]),
        detail=f"{detail}, more often than unrelated sums would.",
    )
    curves, facts = _balances(ledger, kited, schedule)
    return Lead(_form(ledger, kited), parties_of(ledger, kited), schedule, (term, *facts), curves)


def _own_accounts(rows: pl.DataFrame) -> list[str]:
    return sorted({*rows.drop_nulls("paid")["source"], *rows.drop_nulls("received")["target"]})


def _net_of_float(ledger: Ledger, rows: pl.DataFrame, schedule: Schedule) -> pl.DataFrame | None:
    """Give the ring's combined balance on each day, as `shown` and `net` of the float."""
    floats = pl.DataFrame(list(daily_float(schedule).items()), schema=["date", "float"], orient="row")
    shown = balances(ledger, _own_accounts(rows), floats["date"].to_physical().to_numpy())
    return None if shown is None else floats.with_columns(shown=shown, net=shown - floats["float"].to_numpy())


def _overdrawn(ledger: Ledger, rows: pl.DataFrame) -> pl.Series:
    """Mark the legs of the days on which the accounts together had nothing but the float."""
    days = _net_of_float(ledger, rows, schedule_of(ledger, rows))
    if days is None:
        return pl.repeat(False, len(rows), eager=True)
    # An overdraft that the bank sees and allows is borrowing.
    hidden = (pl.col("shown") >= 0) | (not _floats(rows))
    return rows["date"].is_in(days.filter(pl.col("net") < 0, hidden)["date"].implode())


def _kited(rows: pl.DataFrame, hops: pl.DataFrame, circling: Circling, short: pl.Series) -> pl.DataFrame:
    """Keep the legs of the kite's runs. Where nearly all hops are of a size, a stray one is left out."""
    active = circling.active
    if not active.any():
        return rows.filter(short)
    days = hops["date"].to_physical().to_numpy()
    # A run takes in the hops that lie within a clearing period of it.
    near = (
        np.sort(days[active & circling.chained])
        if (active & circling.chained).any()
        else np.sort(days[active])
    )
    reach = PRIORS.days_to_next[-1]
    after, before = (np.searchsorted(near, days + shift, side="right") for shift in (reach, -reach - 1))
    close = after > before
    inside = close & (days >= near[0]) & (days <= near[-1])
    is_regular = circling.chained[inside].mean() > 1 - PRIORS.tolerances[1]
    kept = hops.with_columns(kept=(close & circling.chained) | (inside & (not is_regular)))
    marks = rows.join(kept, on=[*_ROUTE, "date"], how="left", maintain_order="left")["kept"].fill_null(False)
    return rows.filter(marks | short)


def _completed(ledger: Ledger, kited: pl.DataFrame, loose: pl.DataFrame) -> pl.DataFrame:
    """Add the pairs that were too common in amount to trust, now that their route and float are known."""
    parts = [kited]
    loose = loose.filter(pl.col("party").is_null(), pl.col("contra_class").is_null())
    for (source, target), own in kited.filter(way="traced").partition_by(_ROUTE, as_dict=True).items():
        first, last, least, slowest, fastest = own.select(
            pl.min("date"), pl.max("debited"), pl.min("amount"), pl.max("float"), quickest=pl.min("float")
        ).row(0)
        lines = loose.filter(pl.col("date").is_between(first, last), pl.col("amount").abs() >= least)
        deposits = lines.filter(pl.col("amount") > 0, account=target)
        cheques = lines.filter(pl.col("amount") < 0, account=source).with_columns(-pl.col("amount"))
        if slowest is not None and deposits.height and cheques.height:
            pairs = match(deposits, cheques, days=(fastest, slowest))
            ids = {"paid": cheques["id"][pairs["right"]], "received": deposits["id"][pairs["left"]]}
            parts.append(shaped(describe(ledger, pl.DataFrame(ids)), "traced"))
    return pl.concat(parts).sort("date", "received", "paid")


def _balances(ledger: Ledger, rows: pl.DataFrame, schedule: Schedule) -> tuple[tuple[Curve, ...], list[Term]]:
    days = _net_of_float(ledger, rows, schedule)
    if days is None:
        return (), []
    curve = Curve(
        "Balance without the float", tuple((d, Money(n)) for d, n in days.select("date", "net").rows())
    )
    short = int((days["net"] < 0).sum())
    detail = f"Without it, the accounts together were overdrawn on {short:,} of {counted(len(days), 'day')}."
    fact = Term(name="The balance rested on the float", kind="behaviour", weight=0.0, detail=detail)
    return (curve,), [fact] * bool(short)


def _form(ledger: Ledger, rows: pl.DataFrame) -> str:
    own, ways = _own_accounts(rows), rows["way"]
    if len(parties_of(ledger, rows)) > len(own):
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
    return "odd-cheques" if len(rows) > 1.5 * rows.n_unique([*_ROUTE, "date"]) else "circle"
