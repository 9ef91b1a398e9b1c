"""Legs as streams of sums to compare: one name's whole sums, its instalments added up, or a pool of names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import rankdata

from ledgertrace.schemes.round_tripping.legs import Legs
from ledgertrace.schemes.round_tripping.priors import PRIORS

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

POOL = -1  # the party of a stream that holds several names


class Route(NamedTuple):
    """One way to compare what went out with what came in. `belief` is its share of the search."""

    is_cash: bool
    grouping: Literal["whole", "pieces", "pool"]
    belief: float
    payees: int
    payers: int
    two_way: int


@dataclass(frozen=True)
class Side:
    """The sums that went one way, sorted by stream and date.

    `sums` has `route`, `stream`, `party`, `date`, `amount`, and the run of legs from `first` that its
    `pieces` are. The arrays describe each stream: where its sums start, how many there are, and its name's
    `prominence`.
    """

    sums: pl.DataFrame
    route: Ints
    party: Ints
    start: Ints
    size: Ints
    prominence: Floats


@dataclass(frozen=True)
class Streams:
    """Both sides of every route. `span` counts the days that the legs cover."""

    routes: list[Route]
    out: Side
    back: Side
    span: int


class _Names:
    """One kind of leg, by name."""

    def __init__(self, legs: pl.DataFrame, related: Ints, span: int) -> None:
        self.leg, self.day, self.amount, party = (
            legs[name].to_physical().cast(pl.Int64).to_numpy() for name in ("leg", "date", "amount", "party")
        )
        self.party, start, self.name, size = np.unique(party, True, True, True)
        typical = np.bincount(self.name, np.log(self.amount)) / size
        active = self.day[start + size - 1] - self.day[start] + PRIORS.longest_gap
        self.prominence = _prominence(typical, size * np.log(span / active), np.isin(self.party, related))
        self.ranked = np.argsort(-self.prominence, kind="stable")

    def sums(self, names: Ints | None = None, most: int = 1, *, pooled: bool = False) -> pl.DataFrame:
        """Add up every run of up to `most` consecutive legs of some names. A run is dated by its first."""
        at = np.arange(len(self.leg)) if names is None else np.flatnonzero(np.isin(self.name, names))
        follows = np.r_[(np.diff(self.name[at]) == 0) & (np.diff(self.day[at]) <= PRIORS.longest_gap), False]
        runs = [np.arange(len(at))]
        for length in range(1, most):
            runs.append(runs[-1][follows[runs[-1] + length - 1]])
        pieces = np.repeat(np.arange(1, most + 1), [len(run) for run in runs])
        first = at[np.concatenate(runs)]
        if pooled or most > 1:
            order = np.lexsort((first, self.day[first])) if pooled else np.argsort(first, kind="stable")
            first, pieces = first[order], pieces[order]
        return pl.DataFrame(
            {
                "party": np.full(len(first), POOL) if pooled else self.party[self.name[first]],
                "date": pl.Series(self.day[first].astype(np.int32)).cast(pl.Date),
                "amount": sum(self.amount[first + n * (n < pieces)] * (n < pieces) for n in range(most)),
                "first": self.leg[first],
                "pieces": pieces,
                "prominence": np.ones(len(first)) if pooled else self.prominence[self.name[first]],
            }
        )


def _prominence(typical: Floats, absence: Floats, related: NDArray[np.bool_]) -> Floats:
    """Share out the search among names, with more for those that are large, new or related. The mean is 1.

    `absence` is high for a name that is busy for a time and absent otherwise. The null takes each name's
    amounts and calendar as given, so favouring some names by them leaves the false-alarm rate as it was.
    """
    large, new = rankdata(-typical), rankdata(-absence)
    parts = [
        np.ones(len(large)),
        1 / large,
        1 / rankdata(large + new),
        *[related * 1.0] * bool(related.any()),
    ]
    return np.asarray(np.mean([part / part.mean() for part in parts], axis=0))


def streams_of(legs: Legs, related: Ints) -> Streams | None:
    """Lay out every route, or give None if no kind of leg goes both ways."""
    span, kinds = legs.span, legs.frame.partition_by("is_cash", "is_out", as_dict=True)
    bases = [is_cash for is_cash in (True, False) if (is_cash, True) in kinds and (is_cash, False) in kinds]
    routes, outs, backs = [], [], []
    for is_cash in bases:
        payees, payers = (_Names(kinds[is_cash, is_out], related, span) for is_out in (True, False))
        counts = len(payees.party), len(payers.party), len(np.intersect1d(payees.party, payers.party))
        for grouping, belief, out, back in _groupings(payees, payers):
            outs.append(out)
            backs.append(back)
            routes.append(Route(is_cash, grouping, belief / len(bases), *counts))
    return Streams(routes, _side(outs), _side(backs), span) if routes else None


def _groupings(
    payees: _Names, payers: _Names
) -> Iterator[tuple[Literal["whole", "pieces", "pool"], float, pl.DataFrame, pl.DataFrame]]:
    yield "whole", PRIORS.whole_sums, payees.sums(), payers.sums()
    _, paid, paying = np.intersect1d(payees.party, payers.party, return_indices=True)
    both = np.argsort(-payees.prominence[paid] * payers.prominence[paying], kind="stable")
    top, most = PRIORS.prominent_names, PRIORS.most_pieces
    paid = np.union1d(payees.ranked[:top], paid[both[: top // 2]])
    paying = np.union1d(payers.ranked[:top], paying[both[: top // 2]])
    yield "pieces", PRIORS.instalments, payees.sums(paid), payers.sums(paying, most)
    yield "pieces", PRIORS.split_payments, payees.sums(paid, most), payers.sums(paying)
    for size, belief in PRIORS.pools:
        out, back = (names.sums(names.ranked[:size], pooled=True) for names in (payees, payers))
        yield "pool", belief, out, back


def _side(parts: list[pl.DataFrame]) -> Side:
    route = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(part) for part in parts])
    sums = pl.concat(parts)
    party = sums["party"].to_numpy()
    opens = np.r_[True, (np.diff(party) != 0) | (np.diff(route) != 0)]
    start = np.flatnonzero(opens)
    sums = sums.with_columns(route=route, stream=(np.cumsum(opens) - 1).astype(np.uint32))
    size = np.diff(start, append=len(sums))
    prominence = sums["prominence"].to_numpy()[start]
    return Side(sums.drop("prominence"), route[start].astype(np.int64), party[start], start, size, prominence)
