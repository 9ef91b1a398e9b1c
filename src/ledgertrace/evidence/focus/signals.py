"""One way in which one subject stands out, and the search for the strongest in a table of counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ledgertrace.encoding.encoded import first_of_each, number_groups
from ledgertrace.evidence.focus.items import Basis, UnusualTransition
from ledgertrace.evidence.focus.peers import Norm, against_baseline, among_peers, say, sums
from ledgertrace.models.arrays import Floats, Ints, Mask

# Each subject is looked at in a dozen ways, so surprise up to this many nats is to be expected.
EXPECTED_SURPRISE = 2.5
# Past this, a subject is simply unlike the rest, and the money decides.
_AMPLE_SURPRISE = 10.0
# Each search keeps this many signals, from this many of the likeliest.
KEPT, _WEIGHED = 60, 3_000
# An outcome stands out if it comes this many times as often as is usual.
_LIFT = 2.0
# With less than this much `say` among the peers, there is nobody to be unlike.
_FEWEST_PEERS = 2.0


@dataclass(frozen=True)
class Reason:
    """A signal spelled out. `steps` are positions among the steps that were searched."""

    clause: str
    steps: Ints
    transition: UnusualTransition | None = None


@dataclass(frozen=True)
class Signal:
    """A subject, by its code, stands out. `tell` is given the positions of all of that subject's steps."""

    subject: int
    topic: str  # of several signals on one topic, only the strongest counts
    score: float
    basis: Basis
    tell: Callable[[Ints], Reason]


def score(surprise: Floats, money: Floats) -> Floats:
    """Weigh surprise by money. The root keeps the largest accounts from filling the list by size alone."""
    return np.asarray(np.tanh((surprise - EXPECTED_SURPRISE).clip(0) / _AMPLE_SURPRISE) * np.sqrt(money))


def strongest(scores: Floats, most: int = KEPT) -> Ints:
    """Give the positions of the highest positive scores, in order."""
    at = np.flatnonzero(scores > 0)
    if len(at) > most:
        at = at[scores[at] >= np.partition(scores[at], -most)[-most]]
    return at[np.argsort(-scores[at], kind="stable")[:most]]


@dataclass(frozen=True)
class UnusualCount:
    """A subject had some outcome `count` times in `total`, where `usual` would be the share."""

    index: int
    count: int
    total: int
    usual: float
    score: float
    basis: Basis

    def transition(self, before: str, after: str) -> UnusualTransition:
        """Name the two states."""
        return UnusualTransition(before, after, self.count, self.count / self.total, round(self.usual, 4))

    @property
    def comparison(self) -> str:
        """Say what is usual, as the end of a clause."""
        usual = f"{self.usual:.0%}" if self.usual >= 0.01 else "under 1%"
        return f", against {usual} {'for its peers' if self.basis == 'peers' else 'in its baseline'}"


def unusual_cells(
    hits: Floats, trials: Floats, money: Floats, peers: Norm, before: tuple[Floats, Floats] | None
) -> list[UnusualCount]:
    """Find the strongest cells against their peers, and against the baseline's hits and trials, if any."""
    norms: dict[Basis, Norm] = {"peers": peers}
    if before is not None:
        norms["baseline"] = against_baseline(*before, peers)
    cells = []
    for basis, norm in norms.items():
        lift = hits / trials.clip(1) / norm.share.clip(1e-9)
        excess = (
            money
            * (1 - 1 / lift.clip(1))
            * (lift >= _LIFT)
            * (before is None or basis == "peers" or before[1] >= 5)
        )
        likely = strongest(np.sqrt(excess) * (hits * np.log(lift.clip(1))).clip(0, _AMPLE_SURPRISE), _WEIGHED)
        scores = score(norm.surprise(hits, trials, likely), excess[likely])
        for at in strongest(scores):
            index = int(likely[at])
            usual = (
                norm.share[index] if basis == "peers" or not before else before[0][index] / before[1][index]
            )
            cells.append(
                UnusualCount(index, int(hits[index]), int(trials[index]), float(usual), scores[at], basis)
            )
    return cells


def chain_signals(
    subject: Ints,
    last: Ints,
    state: Ints,
    money: Floats,
    periods: tuple[Mask, Mask | None],
    states: tuple[str, ...],
    words: Callable[[int, str, int, str], str],
) -> list[Signal]:
    """Compare each subject's first-order chain with everyone else's. `last` is -1 for a first step.

    `periods` marks the steps to judge, and those of the baseline. `words` makes a clause from the number of
    times in one state, that state, and the number of those times that it was followed by another.
    """
    size = len(states)
    move = (last + 1) * size + state
    first = first_of_each(cell := number_groups(subject, move))
    owner, moves = subject[first], move[first]
    context = moves // size
    row = number_groups(owner, context)

    def counts(kept: Mask) -> tuple[Floats, Floats]:
        hits = sums(cell, kept) * (context > 0)
        return hits, sums(row, hits)[row]

    judged, baseline = periods
    hits, trials = counts(judged)
    says = sums(context, say(trials) * hits / trials.clip(1))[context]
    peers = among_peers(hits, trials, moves, says, 1 / max(len(np.unique(moves % size)), 2))
    money = sums(cell, money * judged) * (says - say(trials) >= _FEWEST_PEERS) * (hits > 1)

    def signal(found: UnusualCount) -> Signal:
        before, after = states[context[found.index] - 1], states[moves[found.index] % size]

        def tell(own: Ints) -> Reason:
            clause = words(found.total, before, found.count, after) + found.comparison
            steps = own[(cell[own] == found.index) & judged[own]]
            return Reason(clause, steps, found.transition(before, after))

        return Signal(int(owner[found.index]), "order", found.score, found.basis, tell)

    earlier = None if baseline is None else counts(baseline)
    return [signal(found) for found in unusual_cells(hits, trials, money, peers, earlier)]
