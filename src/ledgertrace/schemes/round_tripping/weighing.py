"""The evidence that a pair of streams is linked, against each name's own amounts and calendar."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import Days, Ratio, candidates
from ledgertrace.schemes.round_tripping.fitting import Fits, Links, column, crowding, fit
from ledgertrace.schemes.round_tripping.legs import Trip
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.shortlist import NEAREST, places, shortlist
from ledgertrace.schemes.round_tripping.streams import Floats, Ints, Route, Side, Streams
from ledgertrace.wording import counted

_BUNCHED = 0.04  # amounts may bunch this closely without being equal, as a utility's bills do


@dataclass(frozen=True)
class Circuit:
    """Trips that share their terms: the share returned is within `ratio`, and the delay within `days`."""

    route: Route
    trips: list[Trip]
    ratio: Ratio
    days: Days
    terms: tuple[Term, ...]

    @property
    def weight(self) -> float:
        """All the evidence, less the allowance for the search."""
        return sum(term.weight for term in self.terms)


def weigh(streams: Streams) -> list[Circuit]:
    """Test the shortlisted pairs of streams, and give them strongest first."""
    crowd = crowding(streams.back)
    payee, payer = shortlist(streams, crowd)
    sent = _positions(streams.out, payee)
    asked = streams.out.sums[sent].with_columns(
        stream=np.repeat(payer, streams.out.size[payee]).astype(np.uint32)
    )
    came = _positions(streams.back, np.unique(payer))
    among = streams.back.sums[came]
    pairs = candidates(asked, among, days=PRIORS.days, ratio=PRIORS.ratio, on=["stream"], nearest=NEAREST)
    links = Links.of(streams, sent[column(pairs, "left")], came[column(pairs, "right")])
    trials = streams.out.size[links.payee]
    fits = fit(links, trials, crowd, streams.span, PRIORS.windows(), PRIORS.tolerances)
    hits = _hits(streams, links, fits)
    if not len(hits):
        return []
    pair, out, back = links.pair[hits], links.out[hits], links.back[hits]
    alike = _chance_of_amount(streams.back, among, back, pair, fits.tolerance[pair])
    chance = np.minimum(alike * _expected(streams, among, links, fits, hits), 1)

    odds, starts = np.zeros(trials.sum()), np.cumsum(trials) - trials
    odds[starts[pair] + out - streams.out.start[links.payee[pair]]] = 1 / chance
    weights = find_spells(odds, trials).weights
    level = _level(streams.back, back, pair, alike, fits)
    searched, circuits = places(streams, links.payee, links.payer), []
    legs = list(zip(_legs(streams.out, out), _legs(streams.back, back), strict=True))
    for at, first, count in zip(*np.unique(pair, return_index=True, return_counts=True), strict=True):
        route = streams.routes[streams.out.route[links.payee[at]]]
        low, high = np.exp(fits.low[at] + np.array([0, 2 * fits.tolerance[at]])).tolist()
        days = int(fits.window[at, 0]), int(fits.window[at, 1])
        detail = (
            f"{counted(count, 'sum')} out of {trials[at]:,} came back at {low:.1%} to {high:.1%}, between "
            f"{days[0]} and {days[1]} days later. Given the payer's own amounts and calendar, the chance of "
            f"each such match is about 1 in {np.exp(-np.log(chance[first : first + count]).mean()):,.0f}."
        )
        terms = (
            Term(name="Sums that came back", kind="linked-items", weight=weights[at], detail=detail),
            *level.get(at, ()),
            *_names_term(streams, links.payee[at], links.payer[at]),
            search_term(searched[at] / fits.belief[at], "choices of names, share returned and delay"),
        )
        circuits.append(Circuit(route, legs[first : first + count], (low, high), days, terms))
    return sorted(circuits, key=lambda circuit: -circuit.weight)


def _positions(side: Side, chosen: Ints) -> Ints:
    size = side.size[chosen]
    return np.asarray(np.arange(size.sum()) + np.repeat(side.start[chosen] - np.cumsum(size) + size, size))


def _legs(side: Side, sums: Ints) -> list[tuple[int, ...]]:
    return [tuple(range(first, first + n)) for first, n in side.sums.select("first", "pieces")[sums].rows()]


def _hits(streams: Streams, links: Links, fits: Fits) -> Ints:
    """Pick the links that meet their pair's terms, closest first, so that no leg serves twice."""
    pair = links.pair
    off = np.abs(links.share - fits.low[pair] - fits.tolerance[pair]) / fits.tolerance[pair]
    early, late = fits.window[pair].T
    at = np.flatnonzero(
        np.isfinite(fits.score[pair]) & (off <= 1 + 1e-6) & (links.lag >= early) & (links.lag <= late)
    )
    misfit = off[at] + np.abs(links.lag - (early + late) / 2)[at] / (late - early)[at]
    at = at[np.lexsort((links.back[at], links.out[at], misfit, pair[at]))]
    kept, used = [], set[tuple[int, int]]()
    legs = zip(_legs(streams.out, links.out[at]), _legs(streams.back, links.back[at]), strict=True)
    for link, number, (out, back) in zip(at.tolist(), pair[at].tolist(), legs, strict=True):
        if used.isdisjoint(wanted := [(number, leg) for leg in (*out, *back)]):
            used.update(wanted)
            kept.append(link)
    hits = np.array(kept, np.int64)
    return np.asarray(hits[np.bincount(pair[hits])[pair[hits]] >= PRIORS.fewest_trips])


def _chance_of_amount(side: Side, among: pl.DataFrame, back: Ints, pair: Ints, tolerance: Floats) -> Floats:
    """Give the chance that another of the payer's sums would have fitted as well as each one that did."""
    wider = np.maximum(tolerance, _BUNCHED)
    twice = side.sums[np.r_[back, back]]
    close, loose = amount_chance(twice, among, tolerance=np.r_[tolerance, wider], on=["stream"]).reshape(
        2, -1
    )
    # Where amounts follow a trend, the sums before and after would have fitted too.
    amounts, stream = np.log(column(side.sums, "amount")), column(side.sums, "stream")
    beside = np.clip(back + np.array([[-1], [1]]), 0, len(amounts) - 1)
    exists = (beside != back) & (stream[beside] == stream[back])
    fitted = (exists & (np.abs(amounts[beside] - amounts[back]) <= tolerance)).sum(0)
    trend = np.bincount(pair, fitted)[pair] / np.maximum(np.bincount(pair, exists.sum(0))[pair], 1)
    return np.asarray(np.maximum.reduce([close, loose * tolerance / wider, trend]))


def _expected(streams: Streams, among: pl.DataFrame, links: Links, fits: Fits, hits: Ints) -> Floats:
    """Give how many of the payer's sums would fall in each hit's window by chance."""
    early, late = fits.window[links.pair[hits]].T
    opens = column(streams.out.sums, "date")[links.out[hits]] + early
    stream = links.payer[links.pair[hits]].astype(np.uint32)
    items = pl.DataFrame({"date": pl.Series(opens.astype(np.int32)).cast(pl.Date), "stream": stream})
    expected = np.zeros(len(hits))
    for length in np.unique(late - early).tolist():
        at = np.flatnonzero(late - early == length)
        expected[at] = expected_nearby(items[at], among, days=(0, length), on=["stream"])
    return expected


def _level(side: Side, back: Ints, pair: Ints, alike: Floats, fits: Fits) -> dict[int, tuple[Term]]:
    """Count one fixed amount once: how few names, of those dealing in sums of that size, have that sum."""
    pairs, first, count = np.unique(pair, return_index=True, return_counts=True)
    fixed = np.add.reduceat(alike, first) / count > 0.5
    if not fixed.any():
        return {}
    items, tolerance = side.sums[back[first[fixed]]], fits.tolerance[pairs[fixed]]
    prices = side.sums.filter(
        pl.col("amount").is_between(items["amount"].min() // 2, items["amount"].max() * 2)
    )
    prices = prices.unique(["stream", "amount"])
    exact, rough = (
        amount_chance(items, prices, tolerance=within, on=["route"]) for within in (tolerance, 0.4)
    )
    detail = (
        "The same sum came back each time. About 1 in {:,.0f} sums of its size would have fitted as well."
    )
    return {
        at: (
            Term(
                name="One fixed amount", kind="linked-items", weight=np.log(odds), detail=detail.format(odds)
            ),
        )
        for at, odds in zip(pairs[fixed].tolist(), np.maximum(rough / exact, 1), strict=True)
    }


def _names_term(streams: Streams, payee: int, payer: int) -> tuple[Term, ...]:
    out, back = streams.out, streams.back
    if streams.routes[out.route[payee]].grouping == "pool":
        return ()
    odds = out.prominence[payee] * back.prominence[payer]
    if out.party[payee] == back.party[payer]:
        own = [np.flatnonzero(side.route == out.route[payee]) for side in (out, back)]
        _, paid, paying = np.intersect1d(out.party[own[0]], back.party[own[1]], return_indices=True)
        odds /= np.mean(out.prominence[own[0][paid]] * back.prominence[own[1][paying]])
    detail = (
        f"These names stand out {'more' if odds > 1 else 'less'} than most, by the size of their sums, by how "
        "new they are, and by any declared relationship."
    )
    return (Term(name="Names against their peers", kind="behaviour", weight=np.log(odds), detail=detail),)
