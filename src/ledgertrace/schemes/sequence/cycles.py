"""Books of money: parties whose transactions go through the same steps in the same order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.flows import FLOWS, OPPOSITE, touching
from ledgertrace.encoding.money import party_flows
from ledgertrace.encoding.transactions import is_ordinary, transactions
from ledgertrace.evidence.background import Steps
from ledgertrace.evidence.rotation import keeping, laps
from ledgertrace.evidence.rules import canonical
from ledgertrace.evidence.stretches import find_stretches
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.transfers import transfers
from ledgertrace.models.arrays import Ints, Mask, run_starts, tally
from ledgertrace.schemes.scheme import WORTH_A_LOOK, Lead
from ledgertrace.schemes.sequence.groups import MIXTURE_STEPS, MOST_STATES, Groups, spread_sample
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.schedule import lead_of

# The shortlist holds parties whose repeats have this many nats against a random order, and no more than so
# many parties and cycles.
_PROMISING, _MOST_PARTIES, _MOST_CYCLES = 6.0, 2_000, 12
_TRIED = 5  # of a cycle's parties, to see whether it is routine

Cycle = tuple[int, ...]


@view
def accounted_for(ledger: Ledger) -> Mask:
    """Mark, by id, ordinary business and transfers between own accounts, which are kiting's to test."""
    made, marks = transactions(ledger), np.zeros(len(ledger.movements), np.bool_)
    is_own = made["party"].is_in(sorted(ledger.own_accounts.intersection(party_flows(ledger).subjects)))
    marks[made["id"].to_numpy()] = is_ordinary(ledger) | is_own.fill_null(False).to_numpy()
    marks[pl.concat(transfers(ledger).select("paid", "received")).drop_nulls().to_numpy()] = True
    return marks


@view
def _shortlist(ledger: Ledger) -> tuple[dict[Cycle, list[int]], int]:
    """Give the parties that repeat each cycle, and count those that have the steps for any."""
    whole = party_flows(ledger)
    flows = np.array([FLOWS.index(state) for state in whole.states], np.int64)
    keys, counts = tally(whole.owners.astype(np.int64) * len(FLOWS) + flows[whole.codes])
    owner, often = keys // len(FLOWS), counts >= PRIORS.fewest_laps
    undone = often & (keys % len(FLOWS) != OPPOSITE[keys % len(FLOWS)])
    undone &= np.isin(owner * len(FLOWS) + OPPOSITE[keys % len(FLOWS)], keys[often])
    # Two kinds of step are ordinary trade, unless one undoes the other.
    able = np.flatnonzero(np.bincount(owner, often * 1 + undone) >= PRIORS.shortest_cycle)
    if not len(able):
        return {}, 0
    sameness = np.bincount(owner, (counts / whole.lengths[owner]) ** 2)[able]
    data = whole.take(able)
    codes, owners, position = data.codes, data.owners, data.positions
    changes = np.cumsum(codes != np.roll(codes, 2))
    found: dict[tuple[int, Cycle], float] = defaultdict(float)
    for period in range(PRIORS.shortest_cycle, PRIORS.longest_cycle + 1):
        repeats = (codes == np.roll(codes, period)) & (position >= period)
        starts, stops = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2).T
        who = owners[starts]
        gain = (starts - stops) * np.log(sameness[who]) - np.log(data.lengths[who])
        gain *= (stops - starts >= period) & (changes[stops - 1] > changes[stops - period + 1])
        best = np.flatnonzero(np.bincount(who, gain.clip(0), len(data))[who] * (gain > 0) >= _PROMISING)
        for at in best[np.argsort(-gain[best], kind="stable")[: 5 * _MOST_PARTIES]].tolist():
            cycle = tuple(codes[starts[at] : starts[at] + period].tolist())
            if cycle[: period // 2] * 2 != cycle and (
                len(set(cycle)) > 2 or OPPOSITE[flows[min(cycle)]] == flows[max(cycle)]
            ):
                found[int(able[who[at]]), canonical(cycle)] += gain[at]
    parties: dict[Cycle, list[int]] = defaultdict(list)
    for (party, cycle), evidence in sorted(found.items(), key=lambda item: (-item[1], item[0])):
        if evidence >= _PROMISING and (cycle in parties or len(parties) < _MOST_CYCLES):
            parties[cycle].append(party)
    return {cycle: members[:_MOST_PARTIES] for cycle, members in parties.items()}, len(able)


def _span(data: Encoded, party: int) -> Ints:
    return np.arange(data.starts[party], data.starts[party] + data.lengths[party])


def is_routine(data: Encoded, rounds: Sequence[Ints], *, alone: bool = False) -> bool:
    """Tell whether most of some parties' laps are ordinary business, or each one piece of it.

    A sale, its adjustment and its payment come in order because one causes the next, and then their amounts
    move together. Fixed sums cannot show that, so they pass, except in a group that both buys and sells.
    """
    claimed = accounted_for(data.ledgers[0])

    def judge(steps: Ints) -> bool:
        if len(steps) < PRIORS.fewest_laps or claimed[data.ids[steps]].mean() * steps.shape[1] >= 0.5:
            return True
        states, amounts = data.codes[steps], data.amounts[steps].astype(np.float64)
        order = np.argsort(states, axis=1, kind="stable")  # laps may begin anywhere on the cycle
        kinds, amounts = np.sort(states[0]), np.take_along_axis(amounts, order, axis=1)
        starts = run_starts(kinds)
        if (np.diff(amounts, axis=0) == 0).mean(axis=0).max() >= 0.5:
            flows = [FLOWS.index(name) for kind in kinds[starts] if (name := data.states[kind]) in FLOWS]
            both = (
                touching("revenue")[flows].any() and touching("expense", "payable", "inventory")[flows].any()
            )
            return alone or not both
        columns = np.log(np.hstack([amounts, np.add.reduceat(amounts, starts, axis=1)]))
        kinds = np.append(kinds, kinds[starts])
        for lag in range(3 if len(steps) > 2 * PRIORS.fewest_laps else 1):
            earlier, later = (
                part - part.mean(axis=0) for part in (columns[: len(columns) - lag], columns[lag:])
            )
            spread = np.outer(*(np.linalg.norm(part, axis=0) for part in (earlier, later))).clip(1e-12)
            if ((earlier.T @ later / spread)[kinds[:, None] != kinds] >= PRIORS.same_business).any():
                return True
        return False

    longest = sorted(rounds, key=len, reverse=True)[:_TRIED]
    return 2 * sum(map(judge, longest)) > len(longest)


@view
def money_groups(ledger: Ledger) -> Groups | None:
    """Fit and judge a mixture of the parties, if several share a cycle that is not routine."""
    data, shared = party_flows(ledger), []
    for cycle, parties in _shortlist(ledger)[0].items():
        if len(parties) > PRIORS.a_few:
            spans = [_span(data, party) for party in parties[:_TRIED]]
            if not is_routine(data, [span[laps(data.codes[span], cycle)] for span in spans]):
                shared.append((cycle, parties))
    if not shared:
        return None
    coarse = data.with_common_states(
        MOST_STATES, also=(data.states[code] for cycle, _ in shared for code in cycle)
    )
    # A group too rare to be in a sample of a large book is put into it.
    also = np.concatenate([parties[:30] for _, parties in shared])
    return Groups.fit(
        coarse, spread_sample(coarse, MIXTURE_STEPS, also), ledger.engagement.seed, most=5, restarts=6
    )


def cycle_leads(ledger: Ledger) -> Iterator[Lead]:
    """Triage the cycles that many parties share, and search for episodes of those that few do."""
    data, (shortlist, able) = party_flows(ledger), _shortlist(ledger)
    if groups := money_groups(ledger):
        yield from groups.leads(is_routine)
    for cycle, parties in shortlist.items():
        for party in parties if len(parties) <= PRIORS.a_few else []:
            span = _span(data, party)
            if is_routine(data, [span[laps(data.codes[span], cycle)]], alone=True):
                continue
            kinds, states = np.unique(data.codes[span], return_inverse=True)
            for stretch in find_stretches(
                Steps.of(states, np.array([len(span)]), len(kinds)), WORTH_A_LOOK, memoryless=True
            ):
                steps = span[stretch.start : stretch.stop]
                if canonical(tuple(kinds[list(stretch.cycle)].tolist())) == cycle:
                    yield _weigh(data, steps, cycle, stretch.log_evidence, len(span) / len(steps), able)


def _weigh(data: Encoded, steps: Ints, cycle: Cycle, by_order: float, places: float, able: int) -> Lead:
    """Weigh an episode against a random order and against its steps' own rhythms. The weaker decides."""
    assert data.times is not None
    kept = keeping(
        data.codes[steps], data.times[steps].astype(np.int64), cycle, data.ledgers[0].engagement.seed
    )
    # The episode search has paid for the cycle and the stretch. The other test must do so here.
    by_rhythm = kept.weight - np.log(places * len(set(cycle)) ** len(cycle) / len(cycle))
    detail = (
        f"The next step of the cycle came {kept.hits:,} times in {kept.trials:,}. With each kind of step "
        f"moved by whole weeks, months or laps, it comes {kept.chance:.0%} of the time."
    )
    term = Term(
        name="Steps in a fixed order", kind="behaviour", weight=min(by_order, by_rhythm), detail=detail
    )
    search = search_term(able, "parties with enough kinds of transaction")
    return lead_of("cycle", data, steps[laps(data.codes[steps], cycle)], [term, search])
