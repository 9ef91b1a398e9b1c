"""Books of money: parties whose transactions go through the same steps in the same order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.flows import FLOWS, OPPOSITE
from ledgertrace.encoding.money import party_flows
from ledgertrace.evidence.episodes.background import JoinedSequences
from ledgertrace.evidence.episodes.rotation import adherence, laps
from ledgertrace.evidence.episodes.rules import canonical
from ledgertrace.evidence.episodes.stretches import find_stretches
from ledgertrace.evidence.terms import Term, p_value, search_term
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Floats, Ints, look_up, marked_runs, tally
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead
from ledgertrace.schemes.sequence.groups import MIXTURE_STEPS, MOST_STATES, TriagedMixture, spread_sample
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.routine import TRIED, is_routine
from ledgertrace.schemes.sequence.schedule import lead_of
from ledgertrace.wording import counted

# A party is shortlisted if its repeats reach this log likelihood ratio against a random order.
_PROMISING = 6.0
# These bound the work: the cycles on the shortlist, and the parties for each.
_MOST_CYCLES, _MOST_PARTIES = 12, 2_000

# Episodes with a p-value this small leave a mixture nothing to add.
_SETTLED = 1e-6

Cycle = tuple[int, ...]


def gather_transactions(ledger: Ledger) -> tuple[Ledger, str]:
    """Check that some named party has enough transactions, and count them."""
    data, fewest = party_flows(ledger), PRIORS.fewest_turns
    if data.lengths.max(initial=0) < fewest:
        raise CannotTestError(f"no named party has the {fewest} transactions that it takes to see repetition")
    return ledger, f"{counted(len(data.codes), 'transaction')} of {counted(len(data), 'name')}"


@view
def _shortlist(ledger: Ledger) -> tuple[dict[Cycle, list[int]], int]:
    """Give the parties that repeat each cycle, and count those that have the steps for any."""
    whole = party_flows(ledger)
    able, sameness = _with_enough_kinds(whole)
    found: dict[tuple[int, Cycle], float] = defaultdict(float)
    for party, cycle, gain in _repeats(whole.take(able), sameness) if len(able) else ():
        found[int(able[party]), canonical(cycle)] += gain
    parties: dict[Cycle, list[int]] = defaultdict(list)
    for (party, cycle), evidence in sorted(found.items(), key=lambda item: (-item[1], item[0])):
        if evidence >= _PROMISING and (cycle in parties or len(parties) < _MOST_CYCLES):
            parties[cycle].append(party)
    return {cycle: members[:_MOST_PARTIES] for cycle, members in parties.items()}, len(able)


def _flows_of(data: Encoded) -> Ints:
    """Give each state's position in `FLOWS`."""
    return np.array([FLOWS.index(state) for state in data.states], np.int64)


def _with_enough_kinds(data: Encoded) -> tuple[Ints, Floats]:
    """Give the parties whose steps could make a cycle, and the chance that two steps of each are alike."""
    keys, counts = tally(data.owners.astype(np.int64) * len(FLOWS) + _flows_of(data)[data.codes])
    (owner, flow), is_frequent = np.divmod(keys, len(FLOWS)), counts >= PRIORS.fewest_laps
    is_undone = (flow != OPPOSITE[flow]) & look_up(keys[is_frequent], owner * len(FLOWS) + OPPOSITE[flow])[1]
    # Two kinds of step are ordinary trade, unless one undoes the other. So those count double.
    kinds = np.bincount(owner, is_frequent * np.where(is_undone, 2, 1))
    able = np.flatnonzero(kinds >= PRIORS.shortest_cycle)
    return able, np.bincount(owner, (counts / data.lengths[owner]) ** 2)[able].astype(np.float64)


def _repeats(data: Encoded, sameness: Floats) -> Iterator[tuple[int, Cycle, float]]:
    """Give the runs in which a party repeats a whole lap, with their log odds against a random order."""
    codes, owners, position, flows = data.codes, data.owners, data.positions, _flows_of(data)
    # This rises wherever a run is more than two states in turn.
    changes = np.cumsum(codes != np.roll(codes, 2))
    for period in range(PRIORS.shortest_cycle, PRIORS.longest_cycle + 1):
        starts, stops = marked_runs((codes == np.roll(codes, period)) & (position >= period))
        party = owners[starts]
        gain = (starts - stops) * np.log(sameness[party]) - np.log(data.lengths[party])
        gain *= (stops - starts >= period) & (changes[stops - 1] > changes[stops - period + 1])
        is_promising = np.bincount(party, gain.clip(0), len(data)) >= _PROMISING
        best = np.flatnonzero(is_promising[party] & (gain > 0))
        for at in best[np.argsort(-gain[best], kind="stable")[: 5 * _MOST_PARTIES]].tolist():
            cycle = tuple(codes[starts[at] : starts[at] + period].tolist())
            is_doubled = cycle[: period // 2] * 2 == cycle
            is_trade = len(set(cycle)) <= 2 and OPPOSITE[flows[min(cycle)]] != flows[max(cycle)]
            if not is_doubled and not is_trade:
                yield int(party[at]), cycle, gain[at]


def _span(data: Encoded, party: int) -> Ints:
    return np.arange(data.starts[party], data.starts[party] + data.lengths[party])


@view
def money_groups(ledger: Ledger) -> TriagedMixture | None:
    """Fit and judge a mixture of the parties, if several share a cycle that is not yet accounted for."""
    data, shared = party_flows(ledger), []
    found = {party for lead in _episode_leads(ledger) if lead.p_value <= _SETTLED for party in lead.parties}
    for cycle, parties in _shortlist(ledger)[0].items():
        if len(parties) > PRIORS.a_few and not all(data.subjects[party] in found for party in parties):
            spans = [_span(data, party) for party in parties[:TRIED]]
            if not is_routine(data, [span[laps(data.codes[span], cycle)] for span in spans]):
                shared.append((cycle, parties))
    if not shared:
        return None
    coarse = data.with_common_states(
        MOST_STATES, also=(data.states[code] for cycle, _ in shared for code in cycle)
    )
    # A group too rare to be in a sample of a large book is put into it.
    also = np.concatenate([parties[:30] for _, parties in shared])
    return TriagedMixture.fit(
        coarse, spread_sample(coarse, MIXTURE_STEPS, also), ledger.engagement.seed, most=5, restarts=6
    )


@view
def group_leads(ledger: Ledger) -> list[Lead]:
    """Report the groups that triage finds suspect."""
    return list(groups.leads(is_routine)) if (groups := money_groups(ledger)) else []


def cycle_leads(ledger: Ledger) -> list[Lead]:
    """Report the episodes of the parties that are in no such group."""
    queued = {party for lead in group_leads(ledger) for party in lead.parties}
    return [lead for lead in _episode_leads(ledger) if queued.isdisjoint(lead.parties)]


@view
def _episode_leads(ledger: Ledger) -> list[Lead]:
    """Search, party by party, for episodes of each cycle that only a few share."""
    data, (shortlist, able), leads = party_flows(ledger), _shortlist(ledger), []
    search = search_term(able, "parties with enough kinds of transaction")
    for cycle, parties in shortlist.items():
        if len(parties) > PRIORS.a_workflow:
            continue
        found = [episode for party in parties for episode in _episodes(data, _span(data, party), cycle)]
        found.sort(key=lambda episode: -episode[0].weight)
        # The strongest stands for all, and the others join it only if they would be reported alone.
        found = found[:1] + [each for each in found[1:] if p_value([each[0], search]) <= WORTH_A_LOOK]
        if found:
            lead = lead_of(
                "cycle", data, np.concatenate([lap_steps for _, lap_steps in found]), [found[0][0], search]
            )
            leads.append(replace(lead, form="group") if len(lead.parties) > 1 else lead)
    return leads


def _episodes(data: Encoded, span: Ints, cycle: Cycle) -> Iterator[tuple[Term, Ints]]:
    """Weigh a party's episodes against a random order and against its own rhythms. The weaker decides."""
    assert data.times is not None
    if is_routine(data, [span[laps(data.codes[span], cycle)]], alone=True):
        return
    kinds, states = np.unique(data.codes[span], return_inverse=True)
    own, seed = JoinedSequences.of(states, np.array([len(span)]), len(kinds)), data.ledgers[0].engagement.seed
    for stretch in find_stretches(own, WORTH_A_LOOK, memoryless=True):
        steps = span[stretch.start : stretch.stop]
        if canonical(tuple(kinds[list(stretch.cycle)].tolist())) != cycle:
            continue
        kept = adherence(data.codes[steps], data.times[steps].astype(np.int64), cycle, seed)
        # The episode search has paid for the cycle and the stretch. The other test must do so here.
        places = len(span) / len(steps) * len(set(cycle)) ** len(cycle) / len(cycle)
        weight = min(stretch.log_evidence, kept.weight - np.log(places))
        detail = (
            f"The next step of the cycle came {kept.hits:,} times in {kept.trials:,}. With each kind of step "
            f"moved by whole weeks, months or laps, it comes {kept.chance:.0%} of the time."
        )
        if len(lap_steps := steps[laps(data.codes[steps], cycle)]) >= PRIORS.fewest_laps:
            yield (
                Term(name="Steps in a fixed order", kind="behaviour", weight=weight, detail=detail),
                lap_steps,
            )
