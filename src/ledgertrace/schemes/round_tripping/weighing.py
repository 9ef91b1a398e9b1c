"""The evidence that a pair of streams is linked, against each name's own amounts and calendar."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import Days, Ratio, candidates
from ledgertrace.models.arrays import Floats
from ledgertrace.schemes.round_tripping.fitting import Bands, Links, best_bands, best_windows
from ledgertrace.schemes.round_tripping.legs import Ints, Trip, column
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.shortlist import NEAREST, ROUGH_WINDOWS, shortlist
from ledgertrace.schemes.round_tripping.streams import POOL, Route, Streams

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
    links = _all_links(streams, *shortlist(streams))
    windows, beliefs = best_windows(links, best_bands(links, ROUGH_WINDOWS, PRIORS.tolerances[1::2]))
    bands = best_bands(links, windows[None], PRIORS.tolerances)
    hits = _hits(streams, links, bands, windows)
    if not len(hits):
        return []
    pair, trial, found = links.pair[hits], links.trial[hits], links.found[hits]
    among = streams.sums[streams.positions(np.unique(streams.stream[found]))]
    alike = _chance_of_amount(streams, among, found, pair, bands.tolerance[pair])
    chance = np.minimum(alike * _expected(streams, among, trial, found, pair, windows[pair]), 1)

    # Every sum of the shorter stream is a trial, whether or not it found a match.
    odds, starts = np.zeros(links.trials.sum()), np.cumsum(links.trials) - links.trials
    odds[starts[pair] + trial - streams.start[streams.stream[trial]]] = 1 / chance
    weights = find_spells(odds, links.trials).weights
    places = (
        streams.places(links.payee, links.payer) / beliefs / PRIORS.band_belief(bands.low, bands.tolerance)
    )
    level = _fixed_amount(streams, found, pair, alike, bands)
    trips = list(zip(streams.legs(links.out[hits]), streams.legs(links.back[hits]), strict=True))
    circuits = []
    for at, first, count in zip(*np.unique(pair, return_index=True, return_counts=True), strict=True):
        route, (early, late) = streams.routes[streams.route[links.payee[at]]], windows[at].tolist()
        low, high = np.exp(bands.low[at] + np.array([0, 2 * bands.tolerance[at]])).tolist()
        usual = np.exp(-np.log(chance[first : first + count]).mean())
        detail = (
            f"{count:,} of {links.trials[at]:,} sums were matched, with {low:.1%} to {high:.1%} coming back "
            f"between {_when(early)} and {_when(late)} the money went out. Given the names' own amounts and "
            f"calendars, the chance of each such match is about 1 in {usual:,.0f}."
        )
        terms = (
            Term(name="Sums that came back", kind="linked-items", weight=weights[at], detail=detail),
            *level.get(at, ()),
            *_behaviour(route, streams.party[links.payee[at]], streams.party[links.payer[at]]),
            search_term(places[at], "choices of names, share returned and delay"),
        )
        circuits.append(Circuit(route, trips[first : first + count], (low, high), (early, late), terms))
    return sorted(circuits, key=lambda circuit: -circuit.weight)


def _when(lag: int) -> str:
    return (
        f"{abs(lag)} day{'s' * (abs(lag) != 1)} {'before' if lag < 0 else 'after'}" if lag else "the day that"
    )


def _all_links(streams: Streams, payee: Ints, payer: Ints) -> Links:
    out, back = streams.positions(payee), streams.positions(np.unique(payer))
    sent = streams.sums[out].with_columns(stream=np.repeat(payer, streams.size[payee]).astype(np.uint32))
    pairs = candidates(
        sent, streams.sums[back], days=PRIORS.days, ratio=PRIORS.ratio, on=["stream"], nearest=NEAREST
    )
    return Links(streams, out[column(pairs, "left")], back[column(pairs, "right")])


def _hits(streams: Streams, links: Links, bands: Bands, windows: Ints) -> Ints:
    """Pick the links that meet their pair's terms, closest first, so that no leg serves twice."""
    pair, (early, late) = links.pair, windows[links.pair].T
    at = np.flatnonzero(bands.hold(links) & (links.lag >= early) & (links.lag <= late))
    misfit = np.abs((links.share - bands.low[pair]) / bands.tolerance[pair] - 1)
    misfit += np.abs(links.lag - (early + late) / 2) / (late - early)
    at = at[np.lexsort((links.back[at], links.out[at], misfit[at], pair[at]))]
    kept, used = [], set[tuple[int, int]]()
    trips = zip(streams.legs(links.out[at]), streams.legs(links.back[at]), strict=True)
    for link, number, (out, back) in zip(at.tolist(), pair[at].tolist(), trips, strict=True):
        if used.isdisjoint(wanted := [(number, leg) for leg in (*out, *back)]):
            used.update(wanted)
            kept.append(link)
    hits = np.array(kept, np.int64)
    return np.asarray(hits[np.bincount(pair[hits])[pair[hits]] >= PRIORS.fewest_trips])


def _chance_of_amount(
    streams: Streams, among: pl.DataFrame, found: Ints, pair: Ints, tolerance: Floats
) -> Floats:
    """Give the chance that another of a stream's sums would have fitted as well as each one that did."""
    wider, twice = np.maximum(tolerance, _BUNCHED), streams.sums[np.r_[found, found]]
    close, loose = np.split(amount_chance(twice, among, tolerance=np.r_[tolerance, wider], on=["stream"]), 2)
    # Where amounts follow a trend, the sums before and after foretell this one, whatever went the other way.
    before, after = np.log(streams.neighbours(found) / streams.amount[found])
    trend = np.zeros(len(found))
    for gaps in (np.array([before, after]), np.array([before + after]) / 2):
        fitted, seen = (
            np.bincount(pair, marks.sum(0)) for marks in (np.abs(gaps) <= tolerance, ~np.isnan(gaps))
        )
        usual = np.bincount(pair, close * (~np.isnan(gaps)).sum(0))
        beyond_noise = fitted > usual + 2 * np.sqrt(usual) * np.sqrt(1 - usual / np.maximum(seen, 1))
        trend = np.maximum(trend, (beyond_noise * fitted / np.maximum(seen, 1))[pair])
    return np.asarray(np.maximum.reduce([close, loose * tolerance / wider, trend]))


def _expected(
    streams: Streams, among: pl.DataFrame, trial: Ints, found: Ints, pair: Ints, windows: Ints
) -> Floats:
    """Give how many of the other stream's sums would fall in each trial's window by chance."""
    stream, lengths = streams.stream[found], windows[:, 1] - windows[:, 0]
    opens = streams.day[trial] + np.where(trial < streams.cut, windows[:, 0], -windows[:, 1])
    items = pl.DataFrame({"date": opens, "stream": stream}).cast({"date": pl.Date, "stream": pl.UInt32})
    expected = np.zeros(len(trial))
    for length in np.unique(lengths).tolist():
        at = np.flatnonzero(lengths == length)
        expected[at] = expected_nearby(items[at], among, days=(0, length), on=["stream"], groups=pair[at])
    # That two names were active over the same months is for their behaviour to weigh, and not for the dates.
    first, size = streams.start[stream], streams.size[stream]
    active = streams.day[first + size - 1] - streams.day[first] + PRIORS.like_days
    return np.asarray(np.maximum(expected, size * np.minimum((lengths + 1) / active, 1)))


def _fixed_amount(
    streams: Streams, found: Ints, pair: Ints, alike: Floats, bands: Bands
) -> dict[int, tuple[Term]]:
    """Count one fixed amount once: how few of the prices of that size would have fitted as well."""
    pairs, first, count = np.unique(pair, return_index=True, return_counts=True)
    fixed = np.add.reduceat(alike, first) / count > 0.5
    if not fixed.any():
        return {}
    sums = streams.sums.with_columns(is_out=np.arange(len(streams.day)) < streams.cut)
    items = sums[found[first[fixed]]]
    prices = sums.filter(pl.col("route").is_in(items["route"].implode())).unique(["stream", "amount"])
    exact, rough = (
        amount_chance(items, prices, tolerance=tolerance, on=["route", "is_out"])
        for tolerance in (bands.tolerance[pairs[fixed]], PRIORS.like_totals)
    )
    detail = "The same sum moved each time. About 1 in {:,.0f} sums of its size would have fitted as well."
    return {
        at: (
            Term(
                name="One fixed amount", kind="linked-items", weight=np.log(odds), detail=detail.format(odds)
            ),
        )
        for at, odds in zip(pairs[fixed].tolist(), np.maximum(rough / exact, 1), strict=True)
    }


def _behaviour(route: Route, payee: int, payer: int) -> tuple[Term, ...]:
    if payee == POOL:
        return ()
    standing, mirror = route.peers.odds(payee, payer)
    stands = (
        f"These names stand out {'more' if standing > 1 else 'less'} than most, as large, new or related."
    )
    mirrors = (
        "The two sides' dealings are alike in total, and start and stop together."
        if mirror > 1
        else "The two sides' dealings differ in total or in their dates, so one has other business."
    )
    return (
        Term(name="Names that stand out", kind="behaviour", weight=np.log(standing), detail=stands),
        Term(name="Little other business", kind="behaviour", weight=np.log(mirror), detail=mirrors),
    )
