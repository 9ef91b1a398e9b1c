"""Coded events and ageing reports: a few entities that go round a cycle, always or for a while."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ledgertrace.encoding.ageing import reported_ageing
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import coded_events
from ledgertrace.errors import InputError
from ledgertrace.evidence.episodes import Episode, find_episodes
from ledgertrace.evidence.episodes.rotation import laps
from ledgertrace.evidence.episodes.rules import canonical
from ledgertrace.evidence.terms import Term
from ledgertrace.evidence.triage import LARGEST_MINORITY, tighter_than_mild
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.schemes.sequence.groups import MIXTURE_STEPS, MOST_STATES, TriagedMixture, spread_sample
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.schedule import lead_of
from ledgertrace.wording import counted

# Fewer steps than this could not show even a short cycle often enough to rule out chance.
_FEWEST_STEPS = 20
# Among many entities some have mild cycles of their own, and one of those can have a lucky run. So one
# episode of a cycle must also be tighter than mild, at this level.
_LUCKY_RUN = 0.001
_SHARED = "So many entities go round this cycle that it is part of how the population works: {}."


def _groups(data: Encoded) -> TriagedMixture:
    coarse = data.with_common_states(MOST_STATES)
    return TriagedMixture.fit(coarse, spread_sample(coarse, MIXTURE_STEPS), data.ledgers[0].engagement.seed)


def gather_events(ledger: Ledger) -> tuple[Ledger, str]:
    """Check that the events have an order and are enough, and count them."""
    try:
        data = coded_events(ledger)
    except InputError:
        raise CannotTestError("some events have no step and some no date, so they have no order") from None
    if len(data.codes) < _FEWEST_STEPS or len(data.states) < 2:
        raise CannotTestError(f"it needs at least {_FEWEST_STEPS} events, in two or more states")
    if data.lengths.max() < 2:
        raise CannotTestError("no entity has more than one event")
    return ledger, f"{counted(len(data.codes), 'event')} in {counted(len(data), 'sequence')}"


def gather_ageing(ledger: Ledger) -> tuple[Ledger, str]:
    """Check that there are enough ageing reports, and count them."""
    data, fewest = reported_ageing(ledger), 2 * PRIORS.shortest_cycle
    if data.lengths.max(initial=0) < fewest or len(data.states) < 2:
        raise CannotTestError(f"it needs ageing reports at {fewest} or more dates")
    return ledger, f"{counted(len(data), 'customer')} in {counted(data.lengths.max(), 'ageing report')}"


@view
def event_groups(ledger: Ledger) -> TriagedMixture:
    """Fit and judge a mixture of the entities."""
    return _groups(coded_events(ledger))


@view
def ageing_groups(ledger: Ledger) -> TriagedMixture:
    """Fit and judge a mixture of the customers' ways through the buckets."""
    return _groups(reported_ageing(ledger))


def ageing_group_leads(ledger: Ledger) -> Iterator[Lead]:
    """Triage the customers. One slow payer with a steady habit is no case, so episodes are not searched."""
    return ageing_groups(ledger).leads(lambda _data, _laps: False)


@view
def event_group_leads(ledger: Ledger) -> list[Lead]:
    """Triage the entities."""
    return list(event_groups(ledger).leads())


def event_episode_leads(ledger: Ledger) -> Iterator[Lead | Cleared]:
    """Search everyone whom triage does not queue for episodes."""
    groups, data, leads = event_groups(ledger), coded_events(ledger), event_group_leads(ledger)
    queued = [party for lead in leads if lead.p_value <= ledger.engagement.alpha for party in lead.parties]
    unqueued = np.flatnonzero(~np.isin(data.subjects, queued))
    # A cycle kept for part of the time makes a doubtful group. Its own chain would hide the episodes.
    components = groups.triage.posteriors.round(9).argmax(axis=1)
    components[np.isin(data.subjects, [party for lead in leads for party in lead.parties])] = 0
    rest, components = data.take(unqueued), components[unqueued]
    by_cycle = defaultdict(list)
    for episode in find_episodes(rest, WORTH_A_LOOK, groups=components):
        by_cycle[canonical(episode.cycle)].append(episode)
    for cycle, found in by_cycle.items():
        tight = (tighter_than_mild(each.hits, each.predictions, len(cycle)) <= _LUCKY_RUN for each in found)
        names = {episode.name for episode in found}
        if len(names) > max(PRIORS.a_few, LARGEST_MINORITY * len(data)):
            yield from (Cleared(name, _SHARED.format(found[0].description)) for name in sorted(names))
        elif len(data) == 1 or any(tight):
            yield from episode_leads(rest, found)


def episode_leads(data: Encoded, episodes: Sequence[Episode]) -> Iterator[Lead]:
    """Report episodes of one rule together, by their laps if it has any."""
    best = min(episodes, key=lambda episode: episode.p_value)
    spans = [data.starts[each.sequence] + np.arange(each.start, each.stop) for each in episodes]
    cycle = [data.states.index(state) for state in best.cycle]
    lap_steps = [span[laps(data.codes[span], cycle)] for span in spans] if cycle else []
    detail = (
        f"The rule ({best.description}) held {best.hits:,} times in {best.predictions:,}, which the rest "
        "of the book would not lead one to expect anywhere in it."
    )
    term = Term(
        name="A stretch that keeps a rule", kind="behaviour", weight=-np.log(best.p_value), detail=detail
    )
    if lap_steps and all(2 * own.size >= len(span) for own, span in zip(lap_steps, spans, strict=True)):
        yield lead_of("cycle", data, np.concatenate(lap_steps), [term])
    else:
        yield lead_of("cycle", data, spans, [term], numbered=False)
