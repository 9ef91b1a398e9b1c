"""A party's balance that is passed through three or more accounts and back, with no cash at any step."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.flows import FLOWS, touching
from ledgertrace.encoding.transactions import transactions
from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.codes import enum_codes
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.models.arrays import Ints
from ledgertrace.schemes.scheme import Lead
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.routine import accounted_for
from ledgertrace.schemes.sequence.schedule import lead_of

_COLUMNS = ("id", "date", "amount", "party", "credit", "debit", "flow")
_DAYS = (0, PRIORS.parked_days)


def loop_leads(ledger: Ledger) -> Iterator[Lead]:
    """Link each posting to the one that takes its sum out of the account again, and follow the links."""
    made = transactions(ledger)
    is_free = ~touching("cash")[made["flow"].to_numpy()] & ~accounted_for(ledger)[made["id"].to_numpy()]
    made = made.select(*_COLUMNS).filter(is_free).drop_nulls(["party", "credit", "debit"])
    party = enum_codes(made["party"])
    busy = made.filter(np.bincount(party)[party] >= PRIORS.fewest_laps * PRIORS.shortest_cycle)
    # Only a party's accounts that are often both debited and credited can lie on a loop.
    routes = busy.group_by("party", "credit", "debit").len().filter(pl.col("len") >= PRIORS.fewest_laps)
    for side, other in (("credit", "debit"), ("debit", "credit")):
        routes = routes.join(routes, left_on=["party", side], right_on=["party", other], how="semi")
    routes = routes.filter(
        pl.col("credit") != pl.col("debit"), pl.len().over("party") >= PRIORS.shortest_cycle
    )
    if routes.is_empty():
        return
    steps = busy.join(routes, on=["party", "credit", "debit"], how="semi", maintain_order="left")
    ratio = (1 - PRIORS.parked_tolerance, 1 + PRIORS.parked_tolerance)
    sides = (steps.with_columns(account=side) for side in ("debit", "credit"))
    links = assign(
        candidates(*sides, days=_DAYS, ratio=ratio, on=["party", "account"]).sort("lag", "left", "right")
    )
    following = np.full(len(steps) + 1, len(steps))
    following[links["left"].to_numpy()] = links["right"].to_numpy()
    credit, party = enum_codes(steps["credit"]), enum_codes(steps["party"])
    by_route: dict[frozenset[int], dict[int, list[Ints]]] = defaultdict(lambda: defaultdict(list))
    for loop in _closed(following, credit, np.append(enum_codes(steps["debit"]), -1)):
        by_route[frozenset(credit[loop].tolist())][int(party[loop[0]])].append(loop)
    for parties in by_route.values():
        if len(parties) <= PRIORS.a_few:  # or else it is the client's way of working
            yield from (
                _weigh(ledger, made, steps, own) for own in parties.values() if len(own) >= PRIORS.fewest_laps
            )


def _closed(following: Ints, credit: Ints, debit: Ints) -> list[Ints]:
    """Find the paths that first come back to their account after three or more steps. None shares a step."""
    paths = [np.arange(len(credit))]
    for _ in range(PRIORS.longest_cycle - 1):
        paths.append(following[paths[-1]])
    lengths = (debit[paths] == credit).argmax(axis=0) + 1
    loops, used = [], set[int]()
    for start in np.flatnonzero(lengths >= PRIORS.shortest_cycle).tolist():
        loop = np.array([path[start] for path in paths[: lengths[start]]])
        if used.isdisjoint(loop.tolist()):
            used.update(loop.tolist())
            loops.append(loop)
    return loops


def _weigh(ledger: Ledger, made: pl.DataFrame, steps: pl.DataFrame, loops: list[Ints]) -> Lead:
    """Weigh one party's loops. Each posting between the same accounts as their first step is a trial."""
    first = steps.with_row_index("at")[int(loops[0][0])]
    own = steps.with_row_index("at").join(first, on="party", how="semi", maintain_order="left")
    trials = own.join(first, on=["credit", "debit"], how="semi", maintain_order="left")
    closed = np.isin(trials["at"], np.concatenate(loops))
    match = amount_chance(trials, made, tolerance=PRIORS.parked_tolerance, own=len(loops[0]))
    chance = (match * expected_nearby(trials, own, days=_DAYS)).clip(1e-12, 1) ** (len(loops[0]) - 1)
    parties = made["party"].n_unique()
    weight = float(find_spells(closed / chance).weights[0])
    detail = f"{closed.sum():,} of {len(trials):,} such sums came back to the account that they left."
    term = Term(name="Sums that came back", kind="linked-items", weight=weight, detail=detail)
    at = np.concatenate(loops)
    laid = steps[at].with_columns(owner=0, state="flow", time=np.arange(len(at)))
    description = "A state is the kind of a posting, in the order in which they pass one sum on."
    data = Encoded.of(ledger, laid, first["party"].to_list(), FLOWS, description)
    lap_steps = np.split(np.arange(len(at)), np.cumsum([len(loop) for loop in loops])[:-1])
    return lead_of("loop", data, lap_steps, [term, search_term(parties, "parties")])
