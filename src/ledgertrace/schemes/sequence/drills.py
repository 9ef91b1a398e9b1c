"""One party's postings that go through the same steps in the same order, whatever the amounts."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ledgertrace.evidence.background import Steps
from ledgertrace.evidence.rules import canonical
from ledgertrace.evidence.stretches import Stretch, find_stretches
from ledgertrace.schemes.links import Indices, Integers, Mask
from ledgertrace.schemes.scheme import WORTH_A_LOOK
from ledgertrace.schemes.sequence.circuits import Circuit
from ledgertrace.schemes.sequence.flows import ORDINARY, PAYMENT, RECEIPT, is_odd, spell_flow
from ledgertrace.schemes.sequence.judgement import SEARCHES, Habit, Judgement, Shape, Suspicion
from ledgertrace.schemes.sequence.movements import Movements
from ledgertrace.schemes.sequence.rhythm import WEEK, keep_calendar
from ledgertrace.schemes.sequence.ties import FEWEST_LAPS

# Invoice and payment alternate in every honest account, so a cycle needs a third step.
FEWEST_STEPS = 3
# Every step of the cycle must come in this share of laps, or the evidence is for some part of the cycle only.
FAITHFUL = 0.75
# A cycle that more parties than this go round is the way that the client works.
MOST_PARTIES = 8


def judge_drills(moves: Movements) -> Iterator[Judgement]:
    """Search each party's days for an episode, against the same days in a random order."""
    chosen = np.flatnonzero(_could_be_odd(moves)[moves.party + 1])
    if not len(chosen):
        return
    day = moves.day[chosen] - moves.day.min()
    moment = (moves.party[chosen] + 1).astype(np.int64) * (int(day.max()) + 1) + day
    order = np.argsort(moment, kind="stable")
    chosen, starts = chosen[order], np.flatnonzero(np.diff(moment[order], prepend=-1))
    # The postings of one day have no order, so a day's state is the lowest and highest kind that it holds.
    flow = moves.flow[chosen].astype(np.int64)
    ends = np.minimum.reduceat(flow, starts) * len(ORDINARY) + np.maximum.reduceat(flow, starts)
    kinds, states = np.unique(ends, return_inverse=True)
    lengths = np.unique(moves.party[chosen[starts]], return_counts=True)[1]
    steps = Steps.of(states, lengths, len(kinds), np.arange(len(lengths)))
    found = find_stretches(steps, WORTH_A_LOOK / SEARCHES, memoryless=True) if len(kinds) > 1 else []
    found = [stretch for stretch in found if _is_faithful(stretch, states)]

    bounds = np.append(starts, len(chosen))
    users = Counter(cycle for cycle, _ in {(canonical(s.cycle), steps.group[s.start]) for s in found})
    for stretch in found:
        traced = chosen[bounds[stretch.start] : bounds[stretch.stop]]
        circuit = Circuit.of(moves, [], traced, traced)
        cycle = [sorted(set(divmod(int(kinds[state]), len(ORDINARY)))) for state in stretch.cycle]
        days = moves.day[chosen[starts[stretch.start : stretch.stop]]]
        if not is_odd(chain(*cycle)):
            continue
        if users[canonical(stretch.cycle)] > MOST_PARTIES or circuit.is_bulk:
            yield Habit.WORKFLOW, circuit
        elif _laps_keep_calendar(stretch.cycle, states[stretch.start : stretch.stop], days):
            yield Habit.STANDING, circuit
        else:
            names = tuple(" with ".join(map(spell_flow, step)) for step in cycle)
            yield Suspicion(Shape.DRILL, SEARCHES * stretch.p_value, 1.0, names), circuit


def _could_be_odd(moves: Movements) -> Mask:
    """Mark the parties, with no party first, that have enough postings to pass `is_odd` in several laps."""
    flow, owner = moves.flow[moves.bounds[:-1]], moves.party[moves.bounds[:-1]] + 1

    def often(kinds: Mask) -> Mask:
        return np.bincount(owner, moves.sizes * kinds[flow]) >= FEWEST_LAPS

    return often(~ORDINARY) | (often(RECEIPT) & often(PAYMENT))


def _is_faithful(stretch: Stretch, states: Indices) -> bool:
    cycle, seen = stretch.cycle, Counter(states[stretch.start : stretch.stop].tolist())
    if len(cycle) < FEWEST_STEPS or stretch.hits < FAITHFUL * (stretch.stop - stretch.start):
        return False
    laps = (stretch.stop - stretch.start) / len(cycle)
    return laps >= FEWEST_LAPS and all(seen[state] >= FAITHFUL * laps * cycle.count(state) for state in cycle)


def _laps_keep_calendar(cycle: tuple[int, ...], states: Indices, days: Integers) -> bool:
    """A cycle is the calendar's if any one of its steps is, since the others may only answer that one."""
    laps = days[len(cycle) :] - days[: -len(cycle)]
    if np.isin(laps, (WEEK, 2 * WEEK)).mean() >= 0.5:
        return True
    runs = (days[states == state][::stride] for state in set(cycle) for stride in {1, cycle.count(state)})
    return any(keep_calendar(run, np.zeros(1, dtype=np.int64))[0] for run in runs)
