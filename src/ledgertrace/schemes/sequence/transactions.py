"""Journals, receivables and bank books: trace amounts from posting to posting, and report their cycles."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ledgertrace.models import Sequences
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Indices, expand
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Routine, Screening
from ledgertrace.schemes.sequence.circuits import Circuit
from ledgertrace.schemes.sequence.drills import judge_drills
from ledgertrace.schemes.sequence.encoded import FEWEST_SEQUENCES, Encoded, evenly_spaced, order_steps
from ledgertrace.schemes.sequence.flows import spell_flow
from ledgertrace.schemes.sequence.judgement import Habit, Suspicion
from ledgertrace.schemes.sequence.leads import circuit_lead
from ledgertrace.schemes.sequence.loops import Loops
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.rounds import Rounds
from ledgertrace.schemes.sequence.tables import TABLE_STEPS, describe_book
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS, WINDOWS
from ledgertrace.schemes.sequence.turns import Turns
from ledgertrace.schemes.wording import counted

# A routine names its busiest parties, up to this many.
MOST_NAMED = 8
# Below this p-value, one account of a case is as sure as another.
CERTAIN = 1e-5
_LINKS = ("", " (sum repeats)", " (another's sum)")
_ENCODING = (
    "A state is the kind of posting (the class of account credited, to the class debited), and whether the "
    f"same amount moved in the {WINDOWS[-1]} days before, for this party or another. Each party's postings "
    "are in order of date, and in a random order within a day."
)


def screen_transactions(ledger: Ledger) -> Screening:
    """Judge the circuits within and across parties."""
    moves = Movements.of(ledger)
    if len(moves.key) < 2 * FEWEST_LAPS or len(np.unique(moves.day)) < FEWEST_LAPS:
        raise CannotTestError(
            f"it takes {2 * FEWEST_LAPS} postings with both a debit and a credit, on {FEWEST_LAPS} or more "
            "dates, to see a cycle repeat"
        )
    rounds = Rounds(moves)
    habits: dict[Habit, list[Indices]] = defaultdict(list)
    habits[Habit.TRADE].append(np.flatnonzero(moves.ordinary))
    habits[Habit.STANDING].append(rounds.standing)
    suspects = []
    searches = rounds.judge_all(), Loops(moves).judge_all(), judge_drills(moves), Turns(moves).judge_all()
    for outcome, circuit in chain(*searches):
        if isinstance(outcome, Habit):
            habits[outcome].append(circuit.traced)
        elif outcome.p_value <= WORTH_A_LOOK:
            suspects.append((outcome, circuit))
    leads = [circuit_lead(ledger, circuit, suspicion) for suspicion, circuit in _told_once(suspects)]
    routines = [_routine(moves, habit, found) for habit, found in habits.items()]
    flagged = {party for lead in leads for party in lead.parties}
    names = counted(len(moves.parties), "name") if len(moves.parties) else "no party's name"
    searched = f"{counted(len(moves.key), 'posting')} under {names}"
    method = describe_book(ledger, _encode_sample(moves, ledger.engagement.seed), flagged)
    return Screening(searched, leads, [routine for routine in routines if routine.occurrences], method)


def _told_once(suspects: list[tuple[Suspicion, Circuit]]) -> Iterator[tuple[Suspicion, Circuit]]:
    """Of several accounts of the same parties, prefer the sure, then the widest, then the traced."""
    told: set[str] = set()
    for suspicion, circuit in sorted(
        suspects,
        key=lambda each: (
            max(each[0].p_value, CERTAIN),
            -len(each[1].parties),
            not each[1].ties,
            each[0].p_value,
        ),
    ):
        subjects = set(circuit.parties or map(str, circuit.flows.values()))
        if not subjects <= told:
            told |= subjects
            yield suspicion, circuit


def _routine(moves: Movements, habit: Habit, found: list[Indices]) -> Routine:
    chosen = np.zeros(len(moves.key), dtype=np.bool_)
    chosen[np.concatenate(found)] = True
    counts = np.bincount(moves.party[chosen] + 1, minlength=1)[1:]
    busiest = np.argsort(-counts, kind="stable")[: min(MOST_NAMED, np.count_nonzero(counts))]
    name, reason = habit.value
    parties = [moves.parties[party] for party in busiest]
    return Routine(name=name, parties=parties, occurrences=int(chosen.sum()), reason=reason)


def _encode_sample(moves: Movements, seed: int) -> Encoded:
    """Encode the parties that the method tables describe."""
    sizes, names = np.bincount(moves.party + 1), ["(no party)", *moves.parties]
    present = np.flatnonzero(sizes)
    longest = TABLE_STEPS // min(len(present), FEWEST_SEQUENCES)
    sampled = evenly_spaced(present, sizes.clip(max=longest), TABLE_STEPS)
    chosen = expand((np.cumsum(sizes) - sizes)[sampled], sizes[sampled])[1]

    place = np.empty(len(moves.key), dtype=np.int32)
    place[moves.by_amount] = np.arange(len(place))
    before = moves.by_amount[place[chosen] - 1]
    lag = moves.day[chosen] - moves.day[before]
    linked = (moves.level[before] == moves.level[chosen]) & (lag > 0) & (lag <= WINDOWS[-1])
    link = linked * (1 + (moves.party[before] != moves.party[chosen]))
    used, state = np.unique(moves.flow[chosen] * len(_LINKS) + link, return_inverse=True)
    states = [spell_flow(code // len(_LINKS)) + _LINKS[code % len(_LINKS)] for code in used.tolist()]
    order = order_steps(moves.party[chosen], moves.day[chosen], state, seed)
    sequences = Sequences.from_codes(state[order], sizes[sampled], states, (names[at] for at in sampled))
    encoded = Encoded(sequences, moves.key[chosen[order]], moves.day[chosen[order]], _ENCODING)
    encoded = encoded.take(np.arange(len(sampled)), longest)
    return encoded if len(encoded.keys) == len(moves.key) else encoded.noting_sample(len(present), longest)
