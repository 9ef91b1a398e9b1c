"""Which components of a mixture to queue: those that are both real and suspect.

Different is not suspect. A component is suspect when it is a minority that goes round a cycle, more
tightly than ordinary business does, which the rest of the population does not go round.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln

from ledgertrace.evidence.episodes.background import PSEUDO_COUNT
from ledgertrace.evidence.significance import SMALLEST_P, after_search, at_least, from_log_evidence
from ledgertrace.models import MarkovMixture, Sequences
from ledgertrace.models.arrays import Floats, Ints, marked_runs
from ledgertrace.models.labels import State
from ledgertrace.models.sequences import Data

# Ordinary business has mild cycles: the likeliest move is often made three times in five. Going back and
# forth between two states, as with invoice and payment, is ordinary at a higher rate still.
MILD_CYCLE, MILD_ALTERNATION = 0.62, 0.8
# What more than this share of the population does is the way that the population works.
LARGEST_MINORITY = 1 / 3
# Members must complete a lap this many times as readily as everyone else.
LAP_CONTRAST = 3.0
# Members must spend this share of their steps on the cycle, or it is not what sets them apart.
TIME_ON_CYCLE = 0.2
# A sequence is a member only if it goes right round the cycle this often, and most of a component's must.
FEWEST_LAPS = 2


@dataclass(frozen=True)
class Verdict:
    """The judgement of one component. Components that go round the same cycle are judged together.

    `keeping` is how often members in a state of the cycle move to the next, and `keeping_elsewhere` is the
    same for everyone else. `p_value` is 1 for a component that is not suspect.
    """

    cycle: tuple[State, ...]
    components: tuple[int, ...]
    p_value: float
    reason: str
    keeping: float = 0.0
    keeping_elsewhere: float = 0.0


@dataclass(frozen=True, eq=False)
class Triage:
    """A verdict for each component, and each sequence's posterior for each component."""

    verdicts: tuple[Verdict, ...]
    posteriors: Floats
    _laps: dict[tuple[State, ...], Ints]

    def laps(self, verdict: Verdict) -> Ints:
        """Count the times that each sequence goes right round a verdict's cycle, without a stray step."""
        return self._laps[verdict.cycle]

    def membership(self, verdict: Verdict) -> Floats:
        """Give each sequence's posterior for a verdict's components, or 0 if it makes under two laps."""
        together: Floats = self.posteriors[:, verdict.components].sum(axis=1)
        return together * (self.laps(verdict) >= FEWEST_LAPS) if verdict.cycle else together

    def suspects(self, alpha: float = 0.01) -> list[Verdict]:
        """List the verdicts that are significant at `alpha`, each once."""
        return [verdict for verdict in dict.fromkeys(self.verdicts) if verdict.p_value <= alpha]


def triage(data: Data, mixture: MarkovMixture) -> Triage:
    """Judge each component of a mixture on some data, which may be more than it was fitted to.

    >>> data = [list("aabbcc" * 9)] * 40 + [list("acb" * 18)] * 6
    >>> [verdict.cycle for verdict in triage(data, MarkovMixture.fit(data, components=2)).suspects()]
    [('a', 'c', 'b')]
    """
    sequences = Sequences(data, mixture.states)
    posteriors = mixture.classify(sequences)
    size, assigned = len(mixture.states), posteriors.round(9).argmax(axis=1)
    cells = np.repeat(assigned * (size + 1) * size, sequences.lengths)
    cells += sequences.before(1, size) * size + sequences.codes
    shape = mixture.components, size + 1, size
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)[:, :size]
    cycles = [marks.cycle for marks in mixture.signatures]
    laps = {cycle: _count_laps(sequences, cycle) for cycle in dict.fromkeys(cycles)}
    verdicts = (
        _judge(index, cycles, mixture.states, counts, assigned, laps[cycle])
        for index, cycle in enumerate(cycles)
    )
    return Triage(tuple(verdicts), posteriors, laps)


def _count_laps(data: Sequences, cycle: tuple[State, ...]) -> Ints:
    codes = np.array([data.states.index(state) for state in cycle], dtype=np.int64)
    following = np.full(len(data.states) + 1, -1)  # the last is for a sequence's first step
    following[codes] = np.roll(codes, -1)
    kept = following.take(data.before(1, len(data.states))) == data.codes
    starts, stops = marked_runs(kept)
    owners = np.searchsorted(data.starts, starts, side="right") - 1
    return np.bincount(owners, (stops - starts) // max(len(cycle), 1), len(data)).astype(np.int64)


def tighter_than_mild(hits: int, chances: int, length: int) -> float:
    """Test whether a cycle of some length is kept more closely than ordinary business keeps one."""
    mild = MILD_ALTERNATION if length == 2 else MILD_CYCLE
    return max(at_least(hits, chances, mild), SMALLEST_P)


def _judge(
    index: int,
    cycles: list[tuple[State, ...]],
    states: tuple[State, ...],
    counts: Ints,
    assigned: Ints,
    laps: Ints,
) -> Verdict:
    cycle, members = cycles[index], np.bincount(assigned, minlength=len(cycles))
    if not cycle:
        stays = 2 * np.trace(counts[index]) > counts[index].sum()
        return Verdict(cycle, (index,), 1.0, "it mostly stays put" if stays else "it goes round no cycle")
    stops = np.array([states.index(state) for state in cycle])
    kept, chances = counts[:, stops, np.roll(stops, -1)], counts[:, stops].sum(axis=2)
    rates = kept.sum(axis=1) / chances.sum(axis=1).clip(1)
    tight = (rates > MILD_CYCLE) & np.array([other == cycle for other in cycles])
    group = tight if tight[index] else np.arange(len(cycles)) == index
    hits, tries = int(kept[group].sum()), int(chances[group].sum())
    p_tight = after_search(tighter_than_mild(hits, tries, len(cycle)), len(cycles))

    def log_lap_chance(chosen: Ints) -> float:
        return float(np.log((kept[chosen].sum(axis=0) + 1) / (chances[chosen].sum(axis=0) + 2)).sum())

    inside, outside = np.flatnonzero(group), np.flatnonzero(~group)
    p_real = _p_real(counts, members, inside, outside)
    size, going_round = members[group].sum(), np.sum(laps[group[assigned]] >= FEWEST_LAPS)
    contrast = log_lap_chance(inside) - log_lap_chance(outside)
    doubts = {
        "its cycle is no tighter than those of ordinary business": p_tight > 0.5,
        "it spends little of its time on its cycle": hits < TIME_ON_CYCLE * counts[group].sum(),
        "most of its members never go round its cycle twice": 2 * going_round < size,
        "too much of the population goes round its cycle": size > LARGEST_MINORITY * members.sum(),
        "the rest of the population goes round the same cycle": contrast < math.log(LAP_CONTRAST),
        "chance could have produced it": p_real > 0.5,
    }
    doubt = next((text for text, applies in doubts.items() if applies), None)
    return Verdict(
        cycle,
        tuple(inside.tolist()),
        1.0 if doubt else max(p_tight, p_real),  # both must hold, so the weaker decides
        doubt or "it is a minority that goes round a cycle which the rest of the population does not",
        hits / max(tries, 1),
        float(kept[outside].sum() / max(chances[outside].sum(), 1)),
    )


def _p_real(counts: Ints, members: Ints, inside: Ints, outside: Ints) -> float:
    """Test whether members have a chain of their own, against their belonging to the nearest other component.

    The Bayes factor pays for every way of choosing members from the two, since the mixture chose them.
    """
    own, chosen = counts[inside].sum(axis=0), members[inside].sum()

    def apart_from(other: int) -> float:
        split = _log_marginal(own) + _log_marginal(counts[other]) - _log_marginal(own + counts[other])
        # The number of members, and which they are, under a uniform prior on their share.
        return split + float(betaln(chosen + 1, members[other] + 1))

    return from_log_evidence(min((apart_from(other) for other in outside if members[other]), default=0.0))


def _log_marginal(counts: Ints) -> float:
    row_prior = PSEUDO_COUNT * len(counts)
    cells = gammaln(counts + PSEUDO_COUNT) - math.lgamma(PSEUDO_COUNT)
    return float(cells.sum() - np.sum(gammaln(counts.sum(axis=1) + row_prior) - math.lgamma(row_prior)))
