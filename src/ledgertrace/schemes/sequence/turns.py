"""Parties that take strict turns at being paid or credited, whatever the amounts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.flows import DEBITED, FLOWS, SIDES, plural
from ledgertrace.encoding.transactions import transactions
from ledgertrace.evidence.episodes.rotation import Adherence, adherence, laps
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges, runs
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.scheme import Lead
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.routine import accounted_for
from ledgertrace.schemes.sequence.schedule import lead_of

# Customers do not arrange whose turn it is, and receipts applied in turn are lapping's to test.
_ARRANGED = ~np.isin(DEBITED, [SIDES.index("cash"), SIDES.index("receivable")])
# The search narrows in three stages, which bounds its work on a large book.
_PAIRS, _PROBES = 150_000, 6  # pairs of streams that get a quick look, and the gaps looked at in each
_FULL = 2_000  # the best of those pairs, which are compared at every gap
_SEEDS = 5  # the best of those in turn, which are grown into groups
# Partners have one transaction in this share of each other's gaps, and so about as many in all.
_ALTERNATING = 0.7


@dataclass(frozen=True)
class _PartyFlows:
    """Each party's transactions of one flow, end to end. `stamps` rise, and hold both stream and day."""

    made: pl.DataFrame
    days: Ints  # since the first of all
    stamps: Ints
    width: int
    starts: Ints
    counts: Ints
    flows: Ints

    def holds_one(self, gaps: Ints, other: Ints, shift: Ints | int = 0) -> Mask:
        """Mark the gaps, each given by its first position, that have one transaction of `other` inside."""
        opens, closes = (
            other * self.width + (self.days[gaps + at] + shift).clip(0, self.width - 1) for at in (0, 1)
        )
        following = self.stamps.searchsorted(opens, side="right")
        first, second = (
            (self.stamps.take(following + at, mode="clip") < closes) & (following + at < len(self.stamps))
            for at in (0, 1)
        )
        return np.asarray(first & ~second)

    def alternation(self, own: Ints, other: Ints, laps_away: int = 0) -> Floats:
        """Give the share of each stream's gaps that hold one transaction of the other, perhaps once moved."""
        gaps = self.counts[own] - 1
        lap = (self.stamps[self.starts[own] + gaps] - self.stamps[self.starts[own]]) / gaps
        shift = np.repeat(np.rint(laps_away * lap).astype(np.int64), gaps)
        once = self.holds_one(ranges(self.starts[own], gaps), np.repeat(other, gaps), shift)
        return np.bincount(np.repeat(np.arange(len(own)), gaps), once, len(own)) / (gaps - abs(laps_away))

    def rivals(self, stream: int) -> Ints:
        """List the streams that could take turns with one, going by their counts and spans alone."""
        first, last = (self.days[at] for at in (self.starts, self.starts + self.counts - 1))
        overlap = np.minimum(last, last[stream]) - np.maximum(first, first[stream])
        fewer, more = (
            np.minimum(self.counts, self.counts[stream]),
            np.maximum(self.counts, self.counts[stream]),
        )
        alike = fewer >= _ALTERNATING * more
        alike &= overlap >= _ALTERNATING * (last[stream] - first[stream])
        return np.flatnonzero(alike & (self.flows == self.flows[stream]))


def _streams(ledger: Ledger) -> _PartyFlows | None:
    made = transactions(ledger)
    flow, party = made["flow"].to_numpy(), enum_codes(made["party"])
    at = np.flatnonzero(_ARRANGED[flow] & (party >= 0) & ~accounted_for(ledger)[made["id"].to_numpy()])
    keys = flow[at].astype(np.int64) * (int(party.max(initial=0)) + 1) + party[at]
    at = at[order := sort_order(keys)]
    days, (starts, counts) = day_numbers(made["date"])[at], runs(keys[order])
    # Each gap needs room for the others' turns.
    able = (counts >= PRIORS.fewest_turns) & (days[starts + counts - 1] - days[starts] >= 3 * (counts - 1))
    if able.sum() < PRIORS.shortest_cycle:
        return None
    kept, counts = np.repeat(able, counts), counts[able]
    width, starts = int(np.ptp(days)) + 2, np.cumsum(counts) - counts
    days = days[kept] - days.min()
    stamps = np.repeat(np.arange(len(counts)), counts) * width + days
    return _PartyFlows(
        made.select("id", "date", "amount", "party")[at[kept]],
        days,
        stamps,
        width,
        starts,
        counts,
        flow[at[kept][starts]],
    )


def _seeds(streams: _PartyFlows) -> Iterator[tuple[int, int]]:
    """Give pairs that alternate, and do so less once one is moved. Partners sort close together."""
    counts, size = streams.counts, len(streams.counts)
    middle = np.add.reduceat(streams.days, streams.starts, dtype=np.int64) / counts
    order = np.lexsort((middle, counts // 4, streams.flows))
    reach = np.minimum(size - 1 - np.arange(size), max(_PAIRS // size, PRIORS.most_parties_in_turn))
    own, other = np.repeat(order, reach), order[ranges(np.arange(size) + 1, reach)]
    alike = (streams.flows[own] == streams.flows[other]) & (counts[own] >= _ALTERNATING * counts[other])
    own, other = own[alike], other[alike]
    misses = np.zeros(len(own), np.int64)
    for probe in np.linspace(0, 1, _PROBES + 2)[1:-1]:
        misses += ~streams.holds_one(
            streams.starts[own] + (probe * (counts[own] - 1)).astype(np.int64), other
        )
        own, other, misses = own[misses <= 1], other[misses <= 1], misses[misses <= 1]
    # Streams with even gaps alternate by rhythm, so the uneven ones come first.
    gaps = np.diff(streams.stamps, append=0).astype(np.float64)
    gaps[streams.starts + counts - 1] = 0
    uneven = (
        np.add.reduceat(gaps**2, streams.starts) * (counts - 1) / np.add.reduceat(gaps, streams.starts) ** 2
    )
    best = np.lexsort((-np.minimum(uneven[own], uneven[other]), misses))[:_FULL]
    own, other = own[best], other[best]
    share = streams.alternation(own, other)
    moved = np.mean([streams.alternation(own, other, away) for away in (-3, -2, 2, 3)], axis=0)
    gain = (share**3 - moved**3) * counts[own] * (share >= _ALTERNATING)
    yield from (
        (own[at], other[at]) for at in np.argsort(-gain, kind="stable")[: 10 * _SEEDS] if gain[at] > 0
    )


@dataclass(frozen=True)
class _Rotation:
    data: Encoded  # one sequence, whose states are the parties
    cycle: list[int]
    kept: Adherence
    ways: float  # how many such groups the search could have chosen

    @property
    def weight(self) -> float:
        return self.kept.weight - math.log(self.ways)


def turn_leads(ledger: Ledger) -> Iterator[Lead]:
    """Grow the best pairs into groups, and report those that keep to their turns."""
    if not (streams := _streams(ledger)):
        return
    tried: set[int] = set()
    fresh = (pair for pair in _seeds(streams) if tried.isdisjoint(pair))
    for pair in islice(fresh, _SEEDS):
        group, rotation = _grown(ledger, streams, pair)
        tried.update(group)
        if not rotation or rotation.kept.weight <= 0:
            continue
        if len(lap_steps := laps(rotation.data.codes, rotation.cycle)) < PRIORS.fewest_laps:
            continue
        kept, flows = rotation.kept, plural(FLOWS[streams.flows[group[0]]])
        detail = (
            f"The next of these {flows} went to the party whose turn it was {kept.hits:,} times in "
            f"{kept.trials:,}. With each party's dates moved by whole weeks, months or laps, it does so "
            f"{kept.chance:.0%} of the time."
        )
        term = Term(name="Strict turns", kind="behaviour", weight=kept.weight, detail=detail)
        search = search_term(rotation.ways, "groups of parties with like numbers of transactions")
        yield lead_of("turns", rotation.data, lap_steps, [term, search], rotation.data.states)


def _grown(ledger: Ledger, streams: _PartyFlows, pair: tuple[int, int]) -> tuple[list[int], _Rotation | None]:
    """Add the stream that alternates best with all members, for as long as that adds to the evidence."""
    group, rivals, best = list(pair), streams.rivals(pair[0]), None

    def alternation_with(member: int) -> Floats:
        return streams.alternation(np.full(len(rivals), member), rivals)

    fit = np.minimum(*map(alternation_with, pair))
    while len(group) < PRIORS.most_parties_in_turn and fit.max() >= _ALTERNATING:
        larger = [*group, rivals[fit.argmax()]]
        weighed = _weigh(ledger, streams, larger, len(rivals))
        if best and weighed.weight <= best.weight:
            break
        group, best = larger, weighed
        fit = np.minimum(fit, alternation_with(group[-1]))
    return group, best


def _weigh(ledger: Ledger, streams: _PartyFlows, group: list[int], rivals: int) -> _Rotation:
    size, starts, counts = len(group), streams.starts[group], streams.counts[group]
    steps = streams.made[ranges(starts, counts)].with_columns(
        owner=0, state=np.repeat(np.arange(size), counts)
    )
    names = streams.made["party"].gather(starts).to_list()
    data = Encoded.of(ledger, steps, [""], names, "A state is the party to a transaction, in order of date.")
    follows = np.bincount(data.codes[:-1] * size + data.codes[1:], minlength=size**2).reshape(size, size)
    cycle = [0]
    while len(cycle) < size:
        cycle.append(max((at for at in range(size) if at not in cycle), key=follows[cycle[-1]].__getitem__))
    assert data.days is not None
    # Any stream could lead, and any of its rivals follow in any order. Larger groups get less of the search.
    ways = len(streams.counts) / size * math.perm(max(rivals, size) - 1, size - 1) * 2.0 ** (size - 2)
    return _Rotation(data, cycle, adherence(data.codes, data.days, cycle, ledger.engagement.seed), ways)
