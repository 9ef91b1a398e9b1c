"""Rules that a stretch of a sequence may follow, each with a penalty for having searched for it.

A penalty is minus the log of a prior weight. The weights of all rules sum to at most 1, so a log likelihood
ratio less its rule's penalty is a log e-value for the whole search, however the rule was found.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from scipy.special import betaln

from ledgertrace.evidence.episodes.background import Background
from ledgertrace.models.arrays import Ints

Node = TypeVar("Node")
RuleKind = Literal["periodic", "successor", "memory"]
# Each move is the states that a rule looks at, oldest first, and then the state that it expects.
Moves = tuple[tuple[Any, ...], ...]

# A short cycle gives little evidence in each lap, so it gets most of the weight. Going back and forth
# (period 2) is seldom of interest. Cycles too long for this table are found by the other two kinds of rule.
PERIOD_WEIGHTS = {2: 0.03, 3: 0.6, 4: 0.08, 5: 0.03} | dict.fromkeys(range(6, 13), 0.02)
SUCCESSOR_WEIGHT = 0.06
MEMORY_WEIGHT = 0.06
# The prior on how closely a rule is kept: perfectly, or else at a rate drawn from Beta(4, 1).
FLAWLESS_WEIGHT = 0.8
KEPT_PRIOR = 4
# About what one broken prediction costs, in nats, when a rule is kept four times in five.
MISS_COST = 1.6
# A memory rule is said to go round a loop if this share of its kept predictions lie on it.
ON_LOOP = 0.8
SILENT = -1


@dataclass(frozen=True)
class SequenceRule:
    """`predict` gives the state that the rule expects at each step of a stretch, or `SILENT`.

    `penalty` gives the rule's penalty if it starts at some step. It may rest on the steps before that one.
    """

    predict: Callable[[int, int], Ints]
    cycle: tuple[int, ...]
    penalty: Callable[[int], float]
    memory: int  # how many steps before a stretch its first prediction rests on
    kind: RuleKind
    moves: Moves = ()


def log_adherence(hits: int, misses: int) -> float:
    """Give the log probability of one run of kept and broken predictions, over the prior on their rate."""
    sloppy = float(betaln(KEPT_PRIOR + hits, 1 + misses)) + math.log(KEPT_PRIOR * (1 - FLAWLESS_WEIGHT))
    return sloppy if misses else math.log(FLAWLESS_WEIGHT + math.exp(sloppy))


def loop_from(start: Node, successor: Mapping[Node, Node]) -> list[Node]:
    """Follow successors until one repeats, and give the loop. It is empty if the path ends first."""
    seen: dict[Node, int] = {}
    node = start
    while node not in seen:
        if node not in successor:
            return []
        seen[node] = len(seen)
        node = successor[node]
    return list(seen)[seen[node] :]


def canonical(cycle: tuple[Any, ...]) -> tuple[Any, ...]:
    """Write a cycle in the one way that does not depend on where it was entered."""
    return min((cycle[at:] + cycle[:at] for at in range(len(cycle))), default=())


def periodic_rule(period: int, background: Background, start: int, stop: int) -> SequenceRule | None:
    """Fit a cycle that keeps time: a stray step replaces one of its states, and the next is back in place."""
    states = background.steps.states[start:stop]
    if len(states) < 2 * period:
        return None
    template = _commonest(np.arange(len(states)) % period, states, background.steps.size)[1]
    if 2 * np.count_nonzero(template != np.roll(template, 1)) < period:
        return None  # mostly staying put

    def predict(first: int, last: int) -> Ints:
        return template[np.arange(first - start, last - start) % period]

    def penalty(first: int) -> float:
        # The prior draws a first lap from the chain, so that lap neither earns evidence nor costs any.
        path = np.append(background.steps.previous[first], predict(first, first + period))
        return float(background.naming_cost(path[:-1], path[1:]).sum()) - math.log(PERIOD_WEIGHTS[period])

    return SequenceRule(predict, _shortest_repeat(template.tolist()), penalty, 0, "periodic")


def successor_rule(background: Background, start: int, stop: int) -> SequenceRule | None:
    """Fit a cycle that may slip: each of its states leads to the next, wherever a stray step lands."""
    steps = background.steps
    sources, targets, hits = _commonest(steps.previous[start:stop], steps.states[start:stop], steps.size)
    successor = dict(zip(sources.tolist(), targets.tolist(), strict=True))
    cycle = loop_from(int(sources[hits.argmax()]), successor)
    if len(cycle) < 2:
        return None
    table = np.full(steps.size + 1, SILENT)
    table[cycle] = np.roll(cycle, -1)
    weight = SUCCESSOR_WEIGHT / (len(cycle) * (len(cycle) - 1))
    naming = background.naming_cost(np.array(cycle[:-1]), np.array(cycle[1:])).sum()
    penalty = float(naming) - math.log(background.frequency[cycle[0]] * weight)

    def predict(first: int, last: int) -> Ints:
        return table[steps.previous[first:last]]

    moves = tuple((state, successor[state]) for state in cycle)
    return SequenceRule(predict, tuple(cycle), lambda _: penalty, 1, "successor", moves)


def memory_rule(background: Background, start: int, stop: int) -> SequenceRule | None:
    """Fit a rule by which some pairs of states fix the next. It can leave one-step frequencies unchanged."""
    steps, base = background.steps, background.steps.size + 1
    pairs, states = steps.last_two[start:stop], steps.states[start:stop]
    keys, targets, hits = _commonest(pairs, states, steps.size)
    key_of_step = np.searchsorted(keys, pairs)
    surprise = -np.log(background.probability[start:stop]) * (states == targets[key_of_step])
    gain = np.bincount(key_of_step, surprise) - MISS_COST * (np.bincount(key_of_step) - hits)
    usable = np.flatnonzero((keys // base < steps.size) & (keys % base != targets))
    costs = background.naming_cost(keys[usable] % base, targets[usable])
    worthwhile = gain[usable] > costs + math.log(steps.size)
    chosen = usable[worthwhile]
    if len(chosen) < 2:
        return None

    def predict(first: int, last: int) -> Ints:
        seen = steps.last_two[first:last]
        found = chosen[np.searchsorted(keys[chosen], seen).clip(max=len(chosen) - 1)]
        return np.where(keys[found] == seen, targets[found], SILENT)

    rows = np.column_stack([*np.divmod(keys, base), targets])[
        chosen[np.argsort(-hits[chosen], kind="stable")]
    ]
    moves = tuple(map(tuple, rows.tolist()))
    loop = loop_from(moves[0][:2], {move[:2]: move[1:] for move in moves})
    on_loop = hits[np.isin(keys, [older * base + newer for older, newer in loop])].sum()
    cycle = tuple(newer for _, newer in loop) if on_loop >= ON_LOOP * hits[chosen].sum() else ()
    count, possible = len(chosen), steps.size**2
    subsets = math.lgamma(possible + 1) - math.lgamma(count + 1) - math.lgamma(possible - count + 1)
    penalty = costs[worthwhile].sum() + subsets + math.log(count * (count - 1) / MEMORY_WEIGHT)
    return SequenceRule(predict, cycle, lambda _: float(penalty), 2, "memory", moves)


def _commonest(keys: Ints, states: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Give the distinct keys in order, the commonest state under each, and how often it came."""
    cells, counts = np.unique(keys * size + states, return_counts=True)
    order = np.lexsort((-counts, cells // size))
    best = order[np.diff(cells[order] // size, prepend=-1) != 0]
    return cells[best] // size, cells[best] % size, counts[best]


def _shortest_repeat(cycle: list[int]) -> tuple[int, ...]:
    length = next(shift for shift in range(1, len(cycle) + 1) if cycle[shift:] + cycle[:shift] == cycle)
    return tuple(cycle[:length])
