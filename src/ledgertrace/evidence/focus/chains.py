"""The steps that a Markov chain finds most surprising: the whole book's chain, or a subject's own."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.encoding.flows import one, plural
from ledgertrace.evidence.focus.peers import among_peers, peer_weight, sums
from ledgertrace.evidence.focus.signals import Reason, Signal, UnusualCount, score, strongest, unusual_cells
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.flows.codes import to_date
from ledgertrace.models import MarkovChain, Sequences
from ledgertrace.models.arrays import Floats, Ints, run_starts, tally
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.wording import counted, long_date

# Parties differ in how their common transactions interleave, by their volume and terms alone. So only a step
# that the book's chain gives less than this chance says anything about one.
RARE_IN_BOOK = 0.1
# A user or an account surprises with a step that its own chain gives less than this chance.
RARE_FOR_ITSELF = 0.01
# With less than this much `peer_weight` among the peers, there is nobody to be unlike.
_FEWEST_PEERS = 2.0

# Makes a clause from the times in one state, that state, and the times that another state followed.
Words = Callable[[int, str, int, str], str]


def flows_followed(total: int, before: str, count: int, after: str) -> str:
    """Word a transition between two flows."""
    those = f"{count:,} of {total:,} {before if total == 1 else plural(before)}"
    return f"{those} {'was' if count == 1 else 'were'} followed by {one(after)}"


def states_followed(total: int, before: str, count: int, after: str) -> str:
    """Word a transition between two states that a file names."""
    return f'after "{before}" came "{after}" {counted(count, "time")} in {total:,}'


def _log_chances(states: Ints, subjects: Ints) -> Floats:
    """Fit one chain to some subjects' steps, which come end to end, and score each step. A first scores 0."""
    lengths = np.diff(run_starts(subjects), append=len(subjects))
    if lengths.max(initial=0) < 2:
        return np.zeros(len(states))
    data = Sequences.from_codes(states, lengths)
    return MarkovChain.fit(data).score_steps(data)


def unlike_peers(steps: Steps, order: Ints, words: Words, rare: float = 1.0) -> Iterator[Signal]:
    """Find the subjects that often take a step which is rare in the book. `order` sorts them, by time.

    With a `rare` below 1, to stay in one state is no signal.
    """
    state, subject = steps.state[order], steps.subject[order]
    places = np.flatnonzero(_log_chances(state, subject) < math.log(rare))
    if rare < 1:
        places = places[state[places] != state[places - 1]]
    if not len(places):
        return
    at, before = order[places], order[places - 1]
    # A cell is one subject's steps from one state to another, so it belongs to the stream that it leaves.
    first = first_rows(cell := group_numbers(steps.stream[before], steps.state[at]))
    left, target = steps.stream[before[first]], steps.state[at[first]]
    source, ends = steps.stream_states[left], order[np.append(run_starts(subject)[1:], len(order)) - 1]

    departures = steps.sizes - steps.count(ends)
    hits = sums(cell, steps.judged[at])
    trials = np.maximum(departures[left], hits)
    all_peers = sums(steps.stream_states, peer_weight(departures))[source]
    moves, kinds = group_numbers(source, target), max(len(tally(steps.stream_states)[0]), 2)
    peers = among_peers(hits, trials, moves, all_peers, 1 / kinds)
    money = sums(cell, steps.weights[at] * steps.judged[at]) * (
        all_peers - peer_weight(trials) >= _FEWEST_PEERS
    )
    earlier = None
    if steps.baseline is not None:
        hits_before = sums(cell, steps.baseline[at])
        earlier = hits_before, np.maximum(steps.count_baseline()[left], hits_before)

    def tell(found: UnusualCount, _own: Ints) -> Reason:
        names = steps.states[source[found.index]], steps.states[target[found.index]]
        clause = words(found.total, names[0], found.count, names[1]) + found.comparison
        own = at[cell == found.index]
        return steps.reason(clause, own[steps.judged[own]], found.transition(*names))

    for found in unusual_cells(hits, trials, money * (hits > 1), peers, earlier):
        yield Signal(
            int(steps.owners[left[found.index]]), "order", found.score, found.basis, partial(tell, found)
        )


def unlike_itself(steps: Steps, order: Ints) -> Iterator[Signal]:
    """Find the transactions that a subject's own chain did not expect. Users and accounts each have a role.

    A chain whose states are the streams is each subject's own, since no step leads to another's stream.
    """
    log_chances = _log_chances(steps.stream[order], steps.subject[order])
    places = np.flatnonzero(log_chances < math.log(RARE_FOR_ITSELF))
    places = places[steps.judged[order[places]]]
    at, size = order[places], len(steps.sizes)
    counts, money = steps.count(at), steps.count(at, weighed=True)
    mean_surprise = sums(steps.stream[at], -log_chances[places], size) / counts.clip(1)
    # A rare step that recurs, such as a monthly tax payment, is a routine.
    scores = score(mean_surprise - 2 * np.log(counts.clip(1)), money)

    def tell(stream: int, _own: Ints) -> Reason:
        assert steps.day is not None
        mine = places[steps.stream[at] == stream]
        top = mine[steps.weights[order[mine]].argmax()]
        step, chance = order[top], math.exp(log_chances[top])
        name, when = steps.states[steps.state[step]], long_date(to_date(steps.day[step]))
        others = f", like {counted(len(mine) - 1, 'other')},"
        clause = (
            f"{one(name)} of {spell(steps.amounts[step])} on {when}"
            f"{others if len(mine) > 1 else ''} is out of character: "
            f"its own history gives that step a chance of 1 in {1 / chance:,.0f}"
        )
        return steps.reason(clause, order[mine])

    for stream in strongest(scores).tolist():
        yield Signal(int(steps.owners[stream]), "order", scores[stream], "past", partial(tell, stream))
