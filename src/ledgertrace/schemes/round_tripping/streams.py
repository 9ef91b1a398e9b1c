"""Legs as streams of sums to compare: one name's whole sums, its instalments added up, or a pool of names."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ledgertrace.matching.matcher import EXACT, count_amounts
from ledgertrace.models.arrays import Floats
from ledgertrace.schemes.round_tripping.behaviour import Names, Peers, outline
from ledgertrace.schemes.round_tripping.legs import Ints, Legs, narrow
from ledgertrace.schemes.round_tripping.priors import PRIORS

POOL = -1  # the party of a stream that holds several names
_NEAR = 1.5  # amounts within this factor show how dense a stream is at that size

_Sums = tuple[Ints, Ints, Floats]  # each sum's first leg, its number of legs, and its name's prominence


class Route(NamedTuple):
    """One way to compare what went out with what came in. `belief` is its share of the search."""

    grouping: Literal["whole", "pieces", "pool"]
    belief: float
    peers: Peers


class Streams:
    """The sums of every route, sorted by stream and date. The first `cut` went out, and the rest came in.

    A sum is a run of `pieces` legs from its `first`, which dates it. `start`, `size`, `route`, `party` and
    `prominence` describe the streams.
    """

    def __init__(self, legs: Legs, related: Ints) -> None:
        kinds = legs.frame.select("is_cash", "is_out", "leg", "party", "date", "amount")
        named = {
            kind: Names(own, related, legs.span)
            for kind, own in kinds.partition_by("is_cash", "is_out", as_dict=True).items()
        }
        bases = [
            Peers(named[is_cash, True], named[is_cash, False])
            for is_cash in (True, False)
            if (is_cash, True) in named and (is_cash, False) in named
        ]
        laid = [each for peers in bases for each in _routes(peers, 1 / len(bases))]
        self.routes, self.span = [route for route, _, _ in laid], legs.span
        if not laid:
            return
        parts = [out for _, out, _ in laid] + [back for _, _, back in laid]
        self.first, self.pieces, prominence = map(np.concatenate, zip(*parts, strict=True))
        self.pieces = narrow(self.pieces)
        part = np.repeat(narrow(np.arange(len(parts))), [len(first) for first, _, _ in parts])
        del parts
        route, self.cut = part % len(laid), int(np.searchsorted(part, len(laid)))
        pooled = np.array([each.grouping == "pool" for each in self.routes])[route]
        party = np.where(pooled, POOL, legs.party[self.first])
        opens = np.r_[True, (np.diff(party) != 0) | (np.diff(part) != 0)]
        self.stream, self.start = np.cumsum(opens) - 1, np.flatnonzero(opens)
        self.size = np.bincount(self.stream)
        self.route, self.party, self.prominence = route[self.start], party[self.start], prominence[self.start]
        # A running total may wrap around, and the difference of two is right all the same.
        running = np.r_[0, np.cumsum(legs.amount)]
        self.amount, self.day = running[self.first + self.pieces] - running[self.first], legs.day[self.first]
        codes = {"route": route, "stream": self.stream, "party": party + 1}
        self.sums = pl.DataFrame(
            {"date": legs.frame["date"].gather(self.first), "amount": self.amount}
            | {name: values.astype(np.uint32) for name, values in codes.items()}
        )

    def positions(self, streams: Ints) -> Ints:
        """Give all the sums of some streams, one stream after another."""
        size = self.size[streams]
        return np.asarray(
            np.arange(size.sum()) + np.repeat(self.start[streams] - np.cumsum(size) + size, size)
        )

    def legs(self, sums: Ints) -> list[tuple[int, ...]]:
        """Give the legs that each of some sums is made of."""
        runs = zip(self.first[sums].tolist(), self.pieces[sums].tolist(), strict=True)
        return [tuple(range(first, first + pieces)) for first, pieces in runs]

    def neighbours(self, sums: Ints) -> Floats:
        """Give the amounts before and after some sums, among their stream's of as many pieces, or NaN."""
        among = self.positions(np.unique(self.stream[sums]))
        kind = self.stream[among] * (self.pieces.max() + 1) + self.pieces[among]
        order = np.argsort(kind, kind="stable")
        place = np.argsort(order)[np.searchsorted(among, sums)] + 1
        kinds, amounts = np.pad(kind[order], 1, constant_values=-1), np.pad(self.amount[among[order]], 1)
        beside = place + np.array([[-1], [1]])
        return np.where(kinds[beside] == kinds[place], amounts[beside], np.nan)

    def likeness(self, payee: Ints, payer: Ints) -> Floats:
        """Tell how alike pairs of streams are in their totals and their first and last days, from 0 to 1."""
        totals = np.log(np.bincount(self.stream, self.amount))
        placed = outline(totals, self.day[self.start], self.day[self.start + self.size - 1])
        return np.asarray(np.exp(-np.abs(placed[:, payee] - placed[:, payer]).sum(0)))

    def places(self, payee: Ints, payer: Ints) -> Floats:
        """Count the pairs searched alongside each of some, over their route's share of the search.

        Half of a route is for trips under one name, and half for trips under two.
        """
        counts = np.array(self._pairs)
        second_name = self.party[payee] != self.party[payer]
        return np.asarray(counts[self.route[payee], second_name.astype(np.int64)])

    @cached_property
    def _pairs(self) -> list[tuple[float, float]]:
        return [
            (1 / belief, 1 / belief)
            if grouping == "pool"
            else (
                2 * len(peers.two_way[0]) / belief,
                2 * len(peers.payees.party) * len(peers.payers.party) / belief,
            )
            for grouping, belief, peers in self.routes
        ]

    def crowding(self, sums: Ints) -> tuple[Floats, Ints]:
        """Give, for some sums, their stream's sums per unit of log amount there, and the equal ones."""
        asked = np.bincount(sums, minlength=len(self.day)) > 0
        wanted, where = np.flatnonzero(asked), np.cumsum(asked)[sums] - 1
        among = self.sums[self.positions(np.flatnonzero(np.bincount(self.stream[wanted])))]
        near, same = count_amounts(self.sums[wanted], among, [(1 / _NEAR, _NEAR), EXACT], on=["stream"])
        return near[where] / (2 * np.log(_NEAR)), same[where] - 1


def _routes(peers: Peers, share: float) -> Iterator[tuple[Route, _Sums, _Sums]]:
    payees, payers = peers.payees, peers.payers
    yield Route("whole", share * PRIORS.whole_sums, peers), _runs(payees), _runs(payers)
    top, most, (paid, paying) = PRIORS.prominent_names, PRIORS.most_pieces, peers.two_way
    both = np.argsort(-payees.prominence[paid] * payers.prominence[paying], kind="stable")[: top // 2]
    # Pieces are small, so a name that deals in them may only stand out as the mirror of another.
    paid = np.r_[payees.ranked[:top], paid[both], payees.mirrors(payers, top // 2)]
    paying = np.r_[payers.ranked[:top], paying[both], payers.mirrors(payees, top // 2)]
    yield Route("pieces", share * PRIORS.instalments, peers), _runs(payees, paid), _runs(payers, paying, most)
    yield Route("pieces", share * PRIORS.bursts, peers), _runs(payees, paid), _bursts(payers, paying)
    yield (
        Route("pieces", share * PRIORS.split_payments, peers),
        _runs(payees, paid, most),
        _runs(payers, paying),
    )
    for size, belief in PRIORS.pools:
        yield Route("pool", share * belief, peers), _pool(payees, size), _pool(payers, size)


def _legs_of(names: Names, chosen: Ints | None) -> Ints:
    wanted = np.zeros(len(names.party), np.bool_)
    wanted[slice(None) if chosen is None else chosen] = True
    return np.flatnonzero(wanted[names.name])


def _runs(names: Names, chosen: Ints | None = None, most: int = 1) -> _Sums:
    """List every run of up to `most` consecutive legs of some names."""
    at = _legs_of(names, chosen)
    follows = np.r_[(np.diff(names.name[at]) == 0) & (np.diff(names.day[at]) <= PRIORS.longest_gap), False]
    runs = [np.arange(len(at))]
    for length in range(1, most):
        runs.append(runs[-1][follows[runs[-1] + length - 1]])
    first, pieces = at[np.concatenate(runs)], np.repeat(np.arange(most) + 1, [len(run) for run in runs])
    order = np.argsort(first, kind="stable")
    return names.leg[first[order]], pieces[order], names.prominence[names.name[first[order]]]


def _bursts(names: Names, chosen: Ints) -> _Sums:
    """Cut some names' legs at each pause. Bursts are fewer than runs, so a match of one counts for more."""
    at = _legs_of(names, chosen)
    opens = np.r_[True, (np.diff(names.name[at]) != 0) | (np.diff(names.day[at]) > PRIORS.burst_gap)]
    first, pieces = at[opens], np.bincount(np.cumsum(opens) - 1)
    short = pieces <= 2 * PRIORS.most_pieces
    return names.leg[first[short]], pieces[short], names.prominence[names.name[first[short]]]


def _pool(names: Names, size: int) -> _Sums:
    at = _legs_of(names, names.ranked[np.bincount(names.name)[names.ranked] <= PRIORS.pooled_legs][:size])
    return names.leg[at[np.argsort(names.day[at], kind="stable")]], np.ones_like(at), np.ones(len(at))
