"""One way in which one subject stands out, and the search for the strongest in a table of counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.focus.items import Basis, UnusualTransition
from ledgertrace.evidence.focus.peers import Norm, against_baseline
from ledgertrace.models.arrays import Floats, Ints

# Each subject is looked at in a dozen ways, so surprise up to this many nats is to be expected.
EXPECTED_SURPRISE = 2.5
_DOZEN, _MOST_TRIED = 12, 300
# Past this, a subject is simply unlike the rest, and the money decides.
_AMPLE_SURPRISE = 10.0
# Each search keeps this many signals, from this many of the likeliest.
KEPT, _WEIGHED = 60, 3_000
# An outcome stands out if it comes this many times as often as is usual.
_LIFT = 2.0
# A baseline shows what is usual once it has this many trials.
_FEWEST_IN_BASELINE = 5


@dataclass(frozen=True)
class Reason:
    """A signal spelled out, with the records behind it and the money in each."""

    clause: str
    ids: Ints
    amounts: Ints
    transitions: tuple[UnusualTransition, ...] = ()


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


def search_allowance(tried: int) -> float:
    """Give the further surprise that the luckiest of so many subjects has, beyond that of a dozen.

    In a large book the money sorts out the lucky ones, so this levels off.
    """
    return math.log(min(max(tried, _DOZEN), _MOST_TRIED) / _DOZEN)


def percent(share: float) -> str:
    """Word a share, which is never shown as none."""
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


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
        where = "for its peers" if self.basis == "peers" else "in its baseline"
        return f", against {percent(self.usual)} {where}"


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
        excess = money * (1 - 1 / lift.clip(1)) * (lift >= _LIFT)
        shown = norm.share
        if basis == "baseline" and before is not None:
            excess *= before[1] >= _FEWEST_IN_BASELINE
            shown = before[0] / before[1].clip(1)
        likely = strongest(np.sqrt(excess) * (hits * np.log(lift.clip(1))).clip(0, _AMPLE_SURPRISE), _WEIGHED)
        scores = score(norm.surprise(hits, trials, likely), excess[likely])
        for at in strongest(scores):
            index = int(likely[at])
            counts = int(hits[index]), int(trials[index])
            cells.append(UnusualCount(index, *counts, float(shown[index]), scores[at], basis))
    return cells
