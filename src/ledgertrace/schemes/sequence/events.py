"""Ready-coded events: a few entities that go round a cycle, for their whole life or for a while."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ledgertrace.evidence.episodes import Episode, find_episodes
from ledgertrace.evidence.rules import canonical
from ledgertrace.evidence.triage import LARGEST_MINORITY, Verdict, tighter_than_mild
from ledgertrace.models import Sequences
from ledgertrace.models.mixture import PRIMARY_POSTERIOR, SECONDARY_POSTERIOR
from ledgertrace.schemes.codes import day_numbers, name_codes
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Indices, expand
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.sequence.encoded import Encoded, order_steps
from ledgertrace.schemes.sequence.tables import MIXTURES_JUDGED, MOST_STATES, THOROUGH, Groups, describe_book
from ledgertrace.schemes.wording import counted, listed, long_date

# Fewer steps than this could not show even a short cycle often enough to rule out chance.
FEWEST_STEPS = 20
# The mixture is fitted to about this many steps, and then judges every entity. A group too rare to be in the
# sample is left to the episode search.
MIXTURE_STEPS = 150_000
# Among many entities some have mild cycles of their own, and one of those can have a lucky run. So one
# episode of a cycle must also be tighter than mild, at this level.
LUCKY_RUN = 0.001
# This few entities are a minority however small the population.
A_FEW = 3
UNNAMED = "(no entity)"


def screen_events(ledger: Ledger) -> Screening:
    """Triage a mixture of the entities, then search everyone whom it does not queue for episodes."""
    encoded = _encode(ledger)
    coarse = encoded.with_common_states(MOST_STATES)
    groups = Groups.fit(
        coarse.sample(MIXTURE_STEPS), coarse, ledger.engagement.seed, THOROUGH
    ).looking_further(coarse)
    leads, unqueued = [], np.ones(len(encoded.sequences), dtype=np.bool_)
    for verdict in groups.triage.suspects(WORTH_A_LOOK):
        membership = groups.triage.membership(verdict)
        sure = membership > PRIMARY_POSTERIOR
        unqueued &= ~sure
        # A member who may belong elsewhere is worth a look and no more.
        for members, floor in ((sure, 0.0), (~sure & (membership >= SECONDARY_POSTERIOR), WORTH_A_LOOK)):
            if members.any():
                leads.append(_group_lead(ledger, encoded, np.flatnonzero(members), verdict, floor))

    rest, routines = encoded.take(np.flatnonzero(unqueued)), []
    components = groups.triage.posteriors.round(9).argmax(axis=1)[unqueued]
    episodes = find_episodes(rest.sequences, WORTH_A_LOOK / 2, groups=components)
    for cycle, found in _by_cycle(episodes).items():
        if not any(_stands_out(episode, rest) for episode in found):
            continue
        names = sorted({episode.name for episode in found})
        if len(names) > max(A_FEW, LARGEST_MINORITY * len(unqueued)):
            reason = "So many entities go round it that it is part of how this population works."
            title = f"The cycle {_spell(cycle)}"
            routines.append(Routine(name=title, parties=names, occurrences=len(found), reason=reason))
        else:
            leads.append(episode_lead(ledger, rest, found))

    flagged = {party for lead in leads for party in lead.parties}
    searched = f"{counted(len(encoded.keys), 'event')} in {counted(len(unqueued), 'sequence')}"
    return Screening(searched, leads, routines, describe_book(ledger, coarse, flagged, groups))


def _encode(ledger: Ledger) -> Encoded:
    records = ledger.records.drop_nulls("state")
    state, states = name_codes(records["state"])
    if len(records) < FEWEST_STEPS or len(states) < 2:
        raise CannotTestError(f"it needs at least {FEWEST_STEPS} events, in two or more states")
    dated, numbered = (records[column].null_count() == 0 for column in ("date", "step"))
    clocks = ["date"] * dated + ["step"] * numbered
    if not clocks:
        raise CannotTestError("some events have no step and some no date, so they cannot be put in order")
    # Where there are both, steps say what happened first within a day.
    time = records.select(
        pl.struct(clocks).rank("dense") if len(clocks) > 1 else pl.col(clocks[0]).rank("dense")
    )
    party, names = name_codes(records["party"])
    order = order_steps(party, time.to_series().to_numpy().astype(np.int64), state, ledger.engagement.seed)
    lengths = np.bincount(party + 1, minlength=1)
    if lengths.max() < 2:
        raise CannotTestError("no entity has more than one event")
    skip = int(lengths[0] == 0)
    sequences = Sequences.from_codes(state[order], lengths[skip:], states, [UNNAMED, *names][skip:])
    description = "A state is an event as the file codes it. Each entity's events are in order of " + (
        "their steps." if numbered else "date, and in a random order within a day."
    )
    days = day_numbers(records["date"])[order] if dated else None
    return Encoded(sequences, records["key"].to_numpy()[order], days, description)


def _stands_out(episode: Episode, searched: Encoded) -> bool:
    if len(searched.sequences) == 1:
        return True
    return tighter_than_mild(episode.hits, episode.predictions, len(episode.cycle)) <= LUCKY_RUN


def _by_cycle(episodes: Iterable[Episode]) -> dict[tuple[str, ...], list[Episode]]:
    """Gather the episodes that go round the same cycle, wherever on it they begin."""
    gathered = defaultdict(list)
    for episode in episodes:
        gathered[canonical(episode.cycle)].append(episode)
    return gathered


def _spell(cycle: Sequence[str]) -> str:
    """Write a cycle as in `A, then B, then C`."""
    return ", then ".join(cycle)


def _group_lead(ledger: Ledger, encoded: Encoded, members: Indices, verdict: Verdict, floor: float) -> Lead:
    group = encoded.take(members)
    doubt = "These fit that group better than any other, but not clearly. " if floor else ""
    summary = (
        f"A small group among the {len(encoded.sequences):,} entities keeps going round one cycle: "
        f"{_spell(verdict.cycle)}, and back to the start. It takes the next step of that cycle "
        f"{verdict.keeping:.0%} of the time, against {verdict.keeping_elsewhere:.0%} for everyone else. "
        f"{doubt}Look at {listed(group.names)}."
    )
    facts = {"Cycle kept": f"{verdict.keeping:.0%}", "Kept by the rest": f"{verdict.keeping_elsewhere:.0%}"}
    steps = np.arange(len(group.keys))
    # Any of the mixtures, or the episode search, could have found it.
    p_value = max(2 * MIXTURES_JUDGED * verdict.p_value, floor)
    return _lead(ledger, group, steps, verdict.cycle, p_value, summary, facts)


def episode_lead(ledger: Ledger, encoded: Encoded, episodes: list[Episode]) -> Lead:
    """Report episodes of one cycle together. The p-value is doubled, as each book gets two searches."""
    strongest = min(episodes, key=lambda episode: episode.p_value)
    starts = np.array([encoded.sequences.starts[episode.sequence] + episode.start for episode in episodes])
    steps = expand(starts, np.array([episode.stop - episode.start for episode in episodes]))[1]
    if encoded.days is None:
        when = f"from event {strongest.start + 1:,} to event {strongest.stop:,}"
    else:
        first = encoded.sequences.starts[strongest.sequence]
        days = encoded.days[[first + strongest.start, first + strongest.stop - 1]].astype("datetime64[D]")
        when = f"from {long_date(days[0].item())} to {long_date(days[1].item())}"
    who = "The sequence" if strongest.name == UNNAMED else strongest.name
    what = f"the same order, again and again: {_spell(strongest.cycle)}"
    summary = (
        f"{who}, {when}, follows {what if strongest.cycle else 'a fixed rule for what comes next'}. "
        f"It keeps to this {strongest.hits:,} times out of {strongest.predictions:,}, which is far more than "
        "the rest of the book would lead one to expect."
    )
    if len(episodes) > 1:
        names = sorted({episode.name for episode in episodes} - {UNNAMED})
        summary += (
            f" The pattern appears in {len(episodes):,} stretches{', of ' * bool(names)}{listed(names)}."
        )
    facts = {"Episodes": f"{len(episodes):,}", "Steps in them": f"{len(steps):,}"}
    return _lead(ledger, encoded, steps, strongest.cycle, 2 * strongest.p_value, summary, facts)


def _lead(
    ledger: Ledger,
    encoded: Encoded,
    steps: Indices,
    cycle: Sequence[str],
    p_value: float,
    summary: str,
    facts: dict[str, str],
) -> Lead:
    sequences, names = encoded.sequences, encoded.names
    owners = np.unique(np.searchsorted(sequences.starts, steps, side="right") - 1)
    return Lead(
        parties=tuple(names[owner] for owner in owners if names[owner] != UNNAMED),
        p_value=min(p_value, 1.0),
        money_p_value=1.0,
        amount=0,
        summary=summary,
        rows=ledger.rows(encoded.keys[steps]),
        pattern=describe([sequences.states[code] for code in sequences.codes[steps]], encoded.description),
        cycle=tuple(dict.fromkeys(cycle)),
        facts=facts,
    )
