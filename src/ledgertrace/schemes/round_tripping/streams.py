"""Legs as streams of sums to compare: one name's whole sums, its instalments added up, or a pool of names."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from ledgertrace.matching.matcher import candidates, paired
from ledgertrace.models.arrays import Floats, Ints, ranges, run_starts
from ledgertrace.schemes.round_tripping.legs import TripLegs
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.priors import PRIORS

Grouping = Literal["whole", "pieces", "pool"]


class Sums(NamedTuple):
    """Legs of one kind, grouped in one way, which has a share of the search as its `belief`.

    A sum is a run of `pieces` legs from its `first`, which dates it. A pool's sums make one stream, and
    otherwise each name's do.
    """

    grouping: Grouping
    belief: float
    first: Ints
    pieces: Ints | int = 1


class Streams:
    """Sums sorted by stream and date. The streams that went out come first.

    `first`, `pieces`, `amount`, `day` and `stream` describe the sums, and the other arrays the streams.
    A stream of pieces is compared with the whole sums of the other side, and a pool with its like.
    """

    def __init__(self, names: Names, parts: Iterable[Sums]) -> None:
        self.names, legs = names, names.legs
        laid = [part for part in parts if len(part.first)]
        laid.sort(key=lambda part: not legs.is_out[part.first[0]])
        self.first = np.concatenate([part.first for part in laid], dtype=np.int32)
        self.pieces = np.concatenate([np.full(len(part.first), part.pieces, np.int8) for part in laid])
        self.amount, self.day = legs.amount[self.first], legs.day[self.first]
        several = np.flatnonzero(self.pieces > 1)
        for piece in range(1, self.pieces.max()):
            several = several[self.pieces[several] > piece]
            self.amount[several] += legs.amount[self.first[several] + piece]

        sizes = [_stream_sizes(legs, part) for part in laid]
        self.size, counts = np.concatenate(sizes), list(map(len, sizes))
        self.start = np.cumsum(self.size) - self.size
        self.stream = np.repeat(np.arange(len(self.size), dtype=np.int32), self.size)
        self.grouping = np.repeat([part.grouping for part in laid], counts)
        self.belief = np.repeat([part.belief for part in laid], counts) / len(legs.bases)
        self.is_whole, self.is_pool = self.grouping == "whole", self.grouping == "pool"
        leg = self.first[self.start]
        self.name, self.is_cash, self.is_out = legs.name[leg], legs.is_cash[leg], legs.is_out[leg] == 1

    def positions(self, streams: Ints) -> Ints:
        """Give all the sums of some streams, one stream after another."""
        return ranges(self.start[streams], self.size[streams])

    def items(self, sums: Ints) -> dict[str, Ints]:
        """Give some sums as items for the matcher."""
        return {"date": self.day[sums], "amount": self.amount[sums], "stream": self.stream[sums]}

    def legs(self, sums: Ints) -> list[tuple[int, ...]]:
        """Give the legs that each of some sums is made of."""
        runs = zip(self.first[sums].tolist(), self.pieces[sums].tolist(), strict=True)
        return [tuple(range(first, first + pieces)) for first, pieces in runs]

    def active_days(self, streams: Ints) -> Ints:
        """Give the days over which each of some streams ran, with a margin for a quiet start and end."""
        first = self.start[streams]
        return np.asarray(self.day[first + self.size[streams] - 1] - self.day[first] + PRIORS.like_days)

    def pools(self) -> tuple[Ints, Ints]:
        """Give the pools that went out, and the pool that each is compared with."""
        return np.flatnonzero(self.is_pool & self.is_out), np.flatnonzero(self.is_pool & ~self.is_out)

    def places(self, payee: Ints, payer: Ints) -> Floats:
        """Count the pairs searched alongside each of some, over their grouping's share of the search."""
        pairs = self.names.pairs_searched(self.name[payee], self.name[payer])
        belief = self.belief[np.where(self.is_whole[payee], payer, payee)]
        return np.asarray(np.where(self.is_pool[payee], 1, pairs) / belief)

    def prior(self, payee: Ints, payer: Ints) -> Floats:
        """Estimate what the names' behaviour and the allowance for the search add to some pairs' log odds."""
        odds = np.where(self.is_pool[payee], 1, self.names.rough_odds(self.name[payee], self.name[payer]))
        return np.asarray(np.log(odds / self.places(payee, payer)))


def _stream_sizes(legs: TripLegs, part: Sums) -> Ints:
    starts = np.zeros(1, np.int64) if part.grouping == "pool" else run_starts(legs.name[part.first])
    return np.diff(starts, append=len(part.first))


def every_grouping(names: Names) -> Iterator[Sums]:
    """Lay out the legs whole, in pools of seldom-seen names, and as the instalments of a few names."""
    legs = names.legs
    for is_cash in legs.bases:
        for span in map(legs.span_of, legs.sides(is_cash)):
            yield Sums("whole", PRIORS.whole_sums, np.arange(span.start, span.stop, dtype=np.int32))
        payees, payers = map(names.ranked, legs.sides(is_cash))
        seldom = [side[names.size[side] <= PRIORS.seldom] for side in (payees, payers)]
        for size, belief in PRIORS.pools if all(map(len, seldom)) else ():
            yield from (pooled(legs, side[:size], belief) for side in seldom)

        paid, paying = _in_pieces(names, payees, payers), _in_pieces(names, payers, payees)
        yield Sums("pieces", PRIORS.split_payments, *_every_run(legs, paid))
        yield Sums("pieces", PRIORS.instalments, *_every_run(legs, paying))
        counts = range(2, PRIORS.most_pieces + 1)
        for count in counts:
            split = np.union1d(paying, _with_times_the_legs(names, payees, payers, count))
            sums = legs.size[split] // count
            first = np.repeat(legs.start[split], sums) + count * ranges(np.zeros_like(sums), sums)
            yield Sums("pieces", PRIORS.equal_counts / len(counts), first, count)


def pooled(legs: TripLegs, names: Ints, belief: float) -> Sums:
    """Lay out the legs of several names as if they were one's."""
    own = legs.of_names(np.sort(names))
    return Sums("pool", belief, own[np.argsort(legs.day[own], kind="stable")])


def _in_pieces(names: Names, side: Ints, others: Ints) -> Ints:
    """Pick the names of one side whose legs may be pieces. Both sides have the most prominent first.

    Pieces are small, so a name may only stand out as the mirror of one on the other side.
    """
    mirrors = [side[names.likeness(side, other).argmax()] for other in others[: PRIORS.prominent_names // 2]]
    return np.unique([*side[: PRIORS.prominent_names], *mirrors])


def _with_times_the_legs(names: Names, payees: Ints, payers: Ints, count: int) -> Ints:
    """Find the payers that paid in just what some payee was paid, in `count` times as many legs."""
    payees = payees[names.size[payees] > PRIORS.fewest_trips]
    paid, came = (
        {"date": names.first[side], "amount": names.total[side], "legs": times * names.size[side]}
        for side, times in ((payees, count), (payers, 1))
    )
    ratio, days = PRIORS.core_terms
    return paired(candidates(paid, came, days=days, ratio=ratio, on=["legs"]), payees, payers)[1]


def _every_run(legs: TripLegs, names: Ints) -> tuple[Ints, Ints]:
    """List every run of a few consecutive legs of some names, by its first leg and its length."""
    own = legs.of_names(names)
    follows = (np.diff(legs.name[own]) == 0) & (np.diff(legs.day[own]) <= PRIORS.longest_gap)
    ends, places = np.flatnonzero(np.append(~follows, True)), np.arange(len(own))
    longest = np.minimum(ends[np.searchsorted(ends, places)] - places + 1, PRIORS.most_pieces)
    return np.repeat(own, longest), ranges(np.ones_like(longest), longest)
