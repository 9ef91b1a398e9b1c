"""When a subject's behaviour changed, and which of its transitions did. It needs no baseline."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ledgertrace.evidence.changes import Change, find_changes
from ledgertrace.evidence.focus.items import UnusualTransition
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.signals import Signal, percent, score, strongest
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.flows.codes import to_date
from ledgertrace.models import Sequences
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.wording import long_date

# The screen takes about this many steps, and passes this many subjects to the search for changes.
_SCREENED, _SEARCHED = 100_000, 4
# It passes a state whose dates differ from the subject's others, in mean or in spread, by this share of the
# subject's standard deviation. Receipts that trail their invoices by a month differ by less.
_APART = 0.25
# A change is sought among this many of a subject's steps at least, and this many of each state at most.
_FEWEST_STEPS, _MOST_OF_A_STATE = 30, 150
# A state must come this many times as often, both as a share of the steps and by the day.
_LIFT = 3.0
# The time that it is compared with must have this many days, and this share of the subject's whole time.
_FEWEST_DAYS, _LEAST_SHARE = 60, 0.15
_TRANSITIONS_TOLD = 3


def changed(steps: Steps, called: Callable[[str], str], also: Ints | None = None) -> Iterator[Signal]:
    """Find states that took over a subject's chain for a time. `called` words several steps of a state.

    `also` gives each step a second subject, or -1, as a transaction has two accounts.
    """
    if steps.day is None:
        return
    kept = steps.judged if steps.baseline is None else steps.judged | steps.baseline
    for subject, state in _screen(steps, also).items():
        own = np.flatnonzero((steps.subject == subject) | (also is not None and also == subject))
        own = steps.in_order(own[kept[own]])
        if len(own) >= _FEWEST_STEPS and (signal := _signal(steps, subject, own, state, called)):
            yield signal


def _screen(steps: Steps, also: Ints | None) -> dict[int, int]:
    """Give the likeliest subjects, each with a state whose dates lie apart from those of its other steps."""
    assert steps.day is not None
    every = len(steps.leading) // _SCREENED + 1
    at = steps.leading[::every]
    subject = steps.subject[at]
    if also is not None:
        second = at[(also[at] >= 0) & (also[at] != subject)]
        at, subject = np.append(at, second), np.append(subject, also[second])
    if not len(at):
        return {}
    total, stream = sums(subject).clip(1), group_numbers(subject, steps.state[at])
    # Each step's date, in standard deviations from the mean of its subject's.
    time = steps.day[at] - (sums(subject, steps.day[at]) / total)[subject]
    time /= np.sqrt(sums(subject, time**2) / total).clip(1)[subject]
    first, count = first_rows(stream), sums(stream)
    owner = subject[first]
    rest = (1 - count / total[owner]).clip(1e-9)
    # How far each state's dates lie from the others', in their mean and in their variance.
    gaps = np.array([sums(stream, time), sums(stream, time**2 - 1)]) / count / rest
    is_apart = (np.abs(gaps).max(axis=0) >= _APART) & (count < total[owner])
    surprise = every * count * rest * (gaps**2).sum(axis=0) / 2 - np.log(total[owner])
    money = sums(stream, steps.weights[at]) * is_apart * (every * total[owner] >= _FEWEST_STEPS)
    chosen: dict[int, int] = {}
    for each in strongest(score(surprise, money), _SEARCHED).tolist():
        chosen.setdefault(int(owner[each]), int(steps.state[at[first[each]]]))
    return chosen


def _find(states: Ints, days: Ints) -> Sequence[Change]:
    """Search one subject's steps. Each busy state is thinned evenly, which keeps its timing."""
    kinds = [np.flatnonzero(states == state) for state in np.flatnonzero(np.bincount(states))]
    at = np.sort(np.concatenate([own[:: math.ceil(len(own) / _MOST_OF_A_STATE)] for own in kinds]))
    return find_changes(Sequences(states[at], times=days[at]), order=1, pooled=True)


def _signal(steps: Steps, subject: int, own: Ints, state: int, called: Callable[[str], str]) -> Signal | None:
    """Take the stretch between changes in which a state is commoner than it is overall."""
    assert steps.day is not None
    states, days = steps.state[own], steps.day[own]
    if not (changes := _find(states, days)):
        return None
    in_state, edges = states == state, np.array([days[0], *(change.time for change in changes), days[-1] + 1])
    part = edges.searchsorted(days, side="right") - 1
    if not len(busy := np.flatnonzero(sums(part, in_state) > in_state.mean() * sums(part))):
        return None
    opens, closes = busy[0], busy[-1] + 1
    inside, span, whole = (part >= opens) & (part < closes), edges[closes] - edges[opens], np.ptp(edges)
    if whole - span < max(_FEWEST_DAYS, _LEAST_SHARE * whole):
        return None
    share, usual = in_state[inside].mean(), in_state[~inside].mean()
    ratio = max(usual / share, in_state[~inside].sum() / (whole - span) / (in_state[inside].sum() / span))
    if ratio * _LIFT > 1:
        return None
    cited, change = own[inside & in_state & steps.judged[own]], changes[opens - 1 if opens else closes - 1]
    first, last = (long_date(to_date(day)) for day in days[inside & in_state][[0, -1]])
    name, now, before = called(steps.states[state]), percent(share), percent(usual)
    if closes > len(changes):
        clause = f"on {first}: {name} have been {now} of its records since, against {before} before"
    elif opens:
        clause = f"from {first} to {last}: {name} were {now} of its records, against {before} otherwise"
    else:
        clause = f"after {last}: {name} were {now} of its records until then, against {before} since"
    reason = steps.reason(f"it changed {clause}", cited, *_transitions(steps, change, states, inside))
    strength = score(np.array(-math.log(change.p_value)), steps.weights[cited].sum() * (1 - ratio))
    return Signal(subject, "change", float(strength), "past", lambda _: reason) if len(cited) else None


def _transitions(steps: Steps, change: Change, states: Ints, inside: Mask) -> list[UnusualTransition]:
    """Count, in all of the steps, the changed transitions that are commoner inside the stretch."""
    found = []
    for shift in change.transitions[: 2 * _TRANSITIONS_TOLD]:
        left, side = states[:-1] == shift.source, inside[1:]
        hits: Floats = sums(side[left], states[1:][left] == shift.target, 2)
        usual, share = hits / sums(side[left], None, 2).clip(1)
        if share > usual:
            names = steps.states[shift.source], steps.states[shift.target]
            found.append(UnusualTransition(*names, int(hits[1]), float(share), round(float(usual), 4)))
    return found[:_TRANSITIONS_TOLD]
