"""Legs as streams of sums to compare: one name's whole sums, its instalments added up, or a pool of names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, ranges, run_starts
from ledgertrace.schemes.round_tripping.behaviour import NameProfiles, Peers
from ledgertrace.schemes.round_tripping.legs import TripLegs
from ledgertrace.schemes.round_tripping.priors import PRIORS

Grouping = Literal["whole", "pieces", "pool"]

POOL = -1  # the party of a stream that holds several names
_MIRROR = 50  # the odds that two names earn by dealings alike in total and dates, roughly


@dataclass(frozen=True, eq=False)
class Route:
    """One way to compare what went out with what came in. `belief` is its share of the search."""

    grouping: Grouping
    belief: float
    peers: Peers

    def places(self, *, one_name: bool) -> float:
        """Count the pairs searched, over the route's share. Half of that is for trips under one name."""
        if self.grouping == "pool":
            return 1 / self.belief
        payees, payers = self.peers.payees, self.peers.payers
        return (
            2
            * (len(self.peers.two_way[0]) if one_name else len(payees.name) * len(payers.name))
            / self.belief
        )


class _RouteSums(NamedTuple):
    """One side's sums on one route. A sum is a run of `pieces` legs from its `first`, which dates it."""

    route: Route
    is_out: bool
    first: Ints
    pieces: Ints | int = 1


class Streams:
    """The sums of every route, sorted by stream and date. The first `cut` streams went out.

    `first`, `pieces`, `amount`, `day` and `stream` describe the sums, and the other arrays the streams.
    A stream of pieces is compared with the whole sums of the other side, and a pool with its like.
    """

    def __init__(self, legs: TripLegs, bases: list[Peers]) -> None:
        laid = [part for peers in bases for part in _parts(legs, peers, 1 / len(bases)) if len(part.first)]
        self.routes, self.span = list(dict.fromkeys(part.route for part in laid)), legs.span
        parts = sorted(laid, key=lambda part: not part.is_out)
        self.first = np.concatenate([part.first for part in parts], dtype=np.int32)
        self.pieces = np.concatenate([np.full(len(part.first), part.pieces, np.int8) for part in parts])
        self.amount, self.day = legs.amount[self.first], legs.day[self.first]
        several = np.flatnonzero(self.pieces > 1)
        for piece in range(1, self.pieces.max()):
            several = several[self.pieces[several] > piece]
            self.amount[several] += legs.amount[self.first[several] + piece]

        opens = [
            run_starts(legs.name[part.first[:1] if part.route.grouping == "pool" else part.first])
            for part in parts
        ]
        counts, offsets = [len(each) for each in opens], np.cumsum([0, *(len(part.first) for part in parts)])
        self.start = np.concatenate(opens) + np.repeat(offsets[:-1], counts)
        self.size = np.diff(self.start, append=len(self.first))
        self.stream = np.repeat(np.arange(len(self.start), dtype=np.int32), self.size)
        self.cut = sum(count for count, part in zip(counts, parts, strict=True) if part.is_out)
        self.route = np.repeat([self.routes.index(part.route) for part in parts], counts)
        grouping = np.array([route.grouping for route in self.routes])
        self.is_whole, is_pool = (grouping == "whole")[self.route], (grouping == "pool")[self.route]
        leg = self.first[self.start]
        self.is_cash, self.party = legs.is_cash[leg], np.where(is_pool, POOL, legs.party[leg])
        prominence, outline = np.ones(len(legs.start)), np.zeros((3, len(legs.start)))
        for names in (names for peers in bases for names in (peers.payees, peers.payers)):
            prominence[names.name], outline[:, names.name] = names.prominence, names.outline
        self.prominence: Floats = np.where(is_pool, 1, prominence[legs.name[leg]])
        self._outline = outline[:, legs.name[leg]]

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

    def neighbours(self, sums: Ints) -> Floats:
        """Give the amounts before and after some sums, among their stream's of as many pieces, or NaN."""
        among = self.positions(np.unique(self.stream[sums]))
        kind = self.stream[among].astype(np.int64) << 8 | self.pieces[among]
        order = np.argsort(kind, kind="stable")
        place = np.argsort(order)[np.searchsorted(among, sums)] + 1
        kinds, amounts = np.r_[-1, kind[order], -1], np.r_[0, self.amount[among[order]], 0]
        beside = place + np.array([[-1], [1]])
        return np.where(kinds[beside] == kinds[place], amounts[beside], np.nan)

    def hope(self, payee: Ints, payer: Ints) -> Floats:
        """Estimate what the names' behaviour and the allowance for the search add to some pairs' log odds."""
        alike = np.exp(-np.abs(self._outline[:, payee] - self._outline[:, payer]).sum(0))
        odds = self.prominence[payee] * self.prominence[payer] * (1 + _MIRROR * alike)
        return np.asarray(np.log(odds / self.places(payee, payer)))

    def route_of(self, payee: Ints, payer: Ints) -> Ints:
        """Give the route of each pair of streams: that of the one which is not of whole sums, if either."""
        return np.where(self.is_whole[payee], self.route[payer], self.route[payee])

    def places(self, payee: Ints, payer: Ints) -> Floats:
        """Count the pairs searched alongside each of some, over their route's share of the search."""
        counts = np.array([[route.places(one_name=one) for one in (False, True)] for route in self.routes])
        return np.asarray(counts[self.route_of(payee, payer), 1 * (self.party[payee] == self.party[payer])])


def _parts(legs: TripLegs, peers: Peers, share: float) -> Iterator[_RouteSums]:
    payees, payers = peers.payees, peers.payers
    whole = Route("whole", share * PRIORS.whole_sums, peers)
    pools = {size: Route("pool", share * belief, peers) for size, belief in PRIORS.pools}
    for is_out, names in ((True, payees), (False, payers)):
        span = legs.span_of(names.name)
        yield _RouteSums(whole, is_out, np.arange(span.start, span.stop, dtype=np.int32))
        seldom = names.name[names.ranked[legs.size[names.name[names.ranked]] <= PRIORS.pooled_legs]]
        for size, pool in pools.items():
            pooled = legs.of_names(np.sort(seldom[:size]))
            yield _RouteSums(pool, is_out, pooled[np.argsort(legs.day[pooled], kind="stable")])
    top, (paid, paying) = PRIORS.prominent_names, peers.two_way
    both = np.argsort(-payees.prominence[paid] * payers.prominence[paying], kind="stable")[: top // 2]
    paid, paying = _likely(payees, payers, paid[both]), _likely(payers, payees, paying[both])
    yield _RouteSums(Route("pieces", share * PRIORS.split_payments, peers), True, *_runs(legs, paid))
    yield _RouteSums(Route("pieces", share * PRIORS.instalments, peers), False, *_runs(legs, paying))
    first, pieces = _bursts(legs, payers.name, paying)
    yield _RouteSums(Route("pieces", share * PRIORS.bursts, peers), False, first, pieces)
    split = np.unique(legs.name[first])
    for count in (counts := range(2, PRIORS.most_pieces + 1)):
        sums = legs.size[split] // count
        first = np.repeat(legs.start[split], sums) + count * ranges(np.zeros_like(sums), sums)
        yield _RouteSums(
            Route("pieces", share * PRIORS.equal_counts / len(counts), peers), False, first, count
        )


def _likely(names: NameProfiles, others: NameProfiles, two_way: Ints) -> Ints:
    """Pick the names whose legs may be pieces. Those are small, so a name may only stand out as a mirror."""
    top = PRIORS.prominent_names
    chosen = np.concatenate([names.ranked[:top], two_way, names.mirrors(others, top // 2)])
    return np.unique(names.name[chosen])


def _runs(legs: TripLegs, names: Ints) -> tuple[Ints, Ints]:
    """List every run of a few consecutive legs of some names, by its first leg and its length."""
    at = legs.of_names(names)
    follows = np.append((np.diff(legs.name[at]) == 0) & (np.diff(legs.day[at]) <= PRIORS.longest_gap), False)
    ends = np.flatnonzero(~follows)
    room = np.minimum(
        ends[np.searchsorted(ends, np.arange(len(at)))] - np.arange(len(at)) + 1, PRIORS.most_pieces
    )
    return np.repeat(at, room), ranges(np.ones_like(room), room)


def _bursts(legs: TripLegs, names: Ints, likely: Ints) -> tuple[Ints, Ints]:
    """Cut the legs of `likely` names at each pause, and those of any name that pays in like bursts.

    Bursts are fewer than runs, so a match of one counts for more.
    """
    span = legs.span_of(names)
    name = legs.name[span]
    pause = (name[1:] != name[:-1]) | (np.diff(legs.day[span]) > PRIORS.burst_gap)
    first = np.flatnonzero(np.append(True, pause))
    pieces, name = np.diff(first, append=len(name)), name[first]
    short = pieces <= 2 * PRIORS.most_pieces
    lengths = np.bincount(name * np.int64(8) + np.minimum(pieces, 7), minlength=8 * name[-1] + 8).reshape(
        -1, 8
    )
    alike = lengths[:, 2 : PRIORS.most_pieces + 1].max(1)
    chosen = (alike > PRIORS.fewest_trips) & (alike >= PRIORS.like_bursts * lengths.sum(1))
    chosen[likely] = True
    kept = short & chosen[name]
    return span.start + first[kept], pieces[kept]
