"""The evidence that a pair of streams is linked, against each name's own amounts and calendar."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import Items, Ratio
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.groups import group_numbers
from ledgertrace.schemes.round_tripping.fitting import Bands, PairLinks, fit_terms
from ledgertrace.schemes.round_tripping.legs import Trip
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Grouping, Streams
from ledgertrace.wording import counted


@dataclass(frozen=True)
class Circuit:
    """Trips that share their terms: the share returned is within `ratio`."""

    grouping: Grouping
    trips: list[Trip]
    ratio: Ratio
    terms: tuple[Term, ...]

    @property
    def weight(self) -> float:
        """All the evidence, less the allowance for the search."""
        return sum(term.weight for term in self.terms)


def weigh(streams: Streams, payee: Ints, payer: Ints) -> list[Circuit]:
    """Test some pairs of streams."""
    links, bands, windows, beliefs = fit_terms(streams, payee, payer)
    hits = _hits(streams, links, bands, windows)
    if not len(hits):
        return []
    pair, trial, found = links.pair[hits], links.trial[hits], links.found[hits]
    among = streams.items(streams.positions(np.unique(streams.stream[found])))
    alike = _chance_of_amount(streams, among, found, pair, bands.tolerance[pair])
    chance = np.minimum(alike * _expected(streams, among, trial, found, pair, windows[pair]), 1)

    # Every sum of the shorter stream is a trial, whether or not it found a match.
    odds, starts = np.zeros(links.trials.sum()), np.cumsum(links.trials) - links.trials
    odds[starts[pair] + trial - streams.start[streams.stream[trial]]] = 1 / chance
    weights = find_spells(odds, links.trials).weights
    places = streams.places(links.payee, links.payer) / beliefs
    circuits = []
    for at in np.unique(pair).tolist():
        own, out, back = hits[pair == at], links.payee[at], links.payer[at]
        low, high = np.exp([bands.low[at], bands.low[at] + 2 * bands.tolerance[at]]).tolist()
        early, late = map(_when, windows[at].tolist())
        usual = np.exp(-np.log(chance[pair == at]).mean())
        detail = (
            f"{len(own):,} of {links.trials[at]:,} sums were matched, with {low:.1%} to {high:.1%} coming "
            f"back between {early} and {late} the money went out. Given the names' own amounts and "
            f"calendars, the chance of each such match is about 1 in {usual:,.0f}."
        )
        terms = (
            Term(name="Sums that came back", kind="linked-items", weight=weights[at], detail=detail),
            *(() if streams.is_pool[out] else streams.names.terms(streams.name[out], streams.name[back])),
            search_term(places[at], "choices of names, share returned and delay"),
        )
        trips = list(zip(streams.legs(links.out[own]), streams.legs(links.back[own]), strict=True))
        grouping = streams.grouping[back if streams.is_whole[out] else out]
        circuits.append(Circuit(grouping, trips, (low, high), terms))
    return circuits


def _when(lag: int) -> str:
    return f"{counted(abs(lag), 'day')} {'before' if lag < 0 else 'after'}" if lag else "the day that"


def _hits(streams: Streams, links: PairLinks, bands: Bands, windows: Ints) -> Ints:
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


def _chance_of_amount(streams: Streams, among: Items, found: Ints, pair: Ints, tolerance: Floats) -> Floats:
    """Give the chance that another of a stream's sums would have fitted as well as each one that did.

    Amounts may bunch without being equal, so a wider band also counts, in proportion to its width.
    """
    wider, twice = np.maximum(tolerance, PRIORS.bunched), streams.items(np.r_[found, found])
    close, loose = np.split(amount_chance(twice, among, tolerance=np.r_[tolerance, wider], on=["stream"]), 2)
    trends = (
        _trend(streams, found, pair, chance, width) * tolerance / width
        for chance, width in ((close, tolerance), (loose, wider))
    )
    return np.asarray(np.maximum.reduce([close, loose * tolerance / wider, *trends]))


def _trend(streams: Streams, found: Ints, pair: Ints, chance: Floats, tolerance: Floats) -> Floats:
    """Give how often a pair's found sums are foretold by their own neighbours, or 0 if only as by `chance`.

    Where amounts follow a trend, the sums before and after give a sum, whatever went the other way.
    """
    before, after = np.log(_neighbours(streams, found) / streams.amount[found])
    rate = np.zeros(pair.max() + 1)
    # A sum is like the one before or after, which counts each such gap twice, or it lies midway between them.
    for gaps in (np.array([before, after]), np.array([before + after]) / 2):
        seen = ~np.isnan(gaps)
        fitted, tried, expected = (
            np.bincount(pair, marks.mean(0)) for marks in (np.abs(gaps) <= tolerance, seen, seen * chance)
        )
        is_trend = (fitted > 0) & (gammainc(fitted, expected) < PRIORS.trend_chance)  # Poisson's upper tail
        rate = np.maximum(rate, is_trend * fitted / np.maximum(tried, 1))
    return np.asarray(rate[pair])


def _neighbours(streams: Streams, sums: Ints) -> Floats:
    """Give the amounts before and after some sums, among their stream's of as many pieces, or NaN."""
    among = streams.positions(np.unique(streams.stream[sums]))
    kind = group_numbers(streams.stream[among], streams.pieces[among])
    order = np.argsort(kind, kind="stable")
    place = np.argsort(order)[np.searchsorted(among, sums)] + 1
    kinds, amounts = np.r_[-1, kind[order], -1], np.r_[0, streams.amount[among[order]], 0]
    beside = place + np.array([[-1], [1]])
    return np.where(kinds[beside] == kinds[place], amounts[beside], np.nan)


def _expected(streams: Streams, among: Items, trial: Ints, found: Ints, pair: Ints, windows: Ints) -> Floats:
    """Give how many of the other stream's sums would fall in each trial's window by chance."""
    stream, lengths = streams.stream[found], windows[:, 1] - windows[:, 0]
    opens = streams.day[trial] + np.where(trial < found, windows[:, 0], -windows[:, 1])
    expected = np.zeros(len(trial))
    for length in np.unique(lengths).tolist():
        at = np.flatnonzero(lengths == length)
        items = {"date": opens[at], "stream": stream[at]}
        expected[at] = expected_nearby(items, among, days=(0, length), on=["stream"], groups=pair[at])
    # That two names were active over the same months is for their behaviour to weigh, and not for the dates.
    while_active = streams.size[stream] * np.minimum((lengths + 1) / streams.active_days(stream), 1)
    return np.asarray(np.maximum(expected, while_active))
