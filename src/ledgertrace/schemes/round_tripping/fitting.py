"""The share returned and the delay that best fit each pair of streams, by a quick estimate of chance.

A score here only ranks and chooses. It is no evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ledgertrace.evidence.nulls import NEIGHBOURHOOD
from ledgertrace.flows.codes import integers
from ledgertrace.matching.matcher import EXACT, candidates, count_amounts
from ledgertrace.models.arrays import Floats, Ints, Mask, run_starts
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.round_tripping.legs import reverse
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Streams

_NEAREST = 32  # links for one sum to one stream, which bounds the work on a price list
_ROUGH_WINDOWS = np.array([PRIORS.days, (-3, 21), (0, 9), (-9, 0), (14, 45)])
_ROUGH_TOLERANCES = (3e-4, 0.002, 0.006, 0.016, 0.045)
_ALWAYS, _ALWAYS_PER_STREAM = 8, 0.001  # pairs that are tested however weak they seem
_DOUBT = 3  # by which a rough score may fall short, in log odds


class PairLinks:
    """Sums that went `out` and sums that came `back`, sorted by `pair` of streams and log `share` returned.

    The sums of a pair's shorter stream are its `trials`. Each link has one as its `trial`, and the sum
    that it `found` in the other stream.
    """

    def __init__(self, streams: Streams, payee: Ints, payer: Ints) -> None:
        self.payee, self.payer = payee, payer
        forward = streams.size[payee] <= streams.size[payer]
        shorter, longer = np.where(forward, payee, payer), np.where(forward, payer, payee)
        self.trials = streams.size[shorter]
        trials, pairs = streams.positions(shorter), np.repeat(np.arange(len(payee)), self.trials)
        others = streams.positions(np.unique(longer))
        among, found = streams.items(others), []
        for is_forward, (ratio, days) in ((True, PRIORS.any_terms), (False, reverse(*PRIORS.any_terms))):
            asked = np.flatnonzero(forward[pairs] == is_forward)
            items = streams.items(trials[asked]) | {"stream": longer[pairs[asked]]}
            links = candidates(items, among, days=days, ratio=ratio, on=["stream"], nearest=_NEAREST)
            found.append([asked[integers(links["left"])], integers(links["right"])])
        asked, other = np.concatenate(found, axis=1)
        pair, way = pairs[asked], np.where(forward[pairs[asked]], 1, -1)
        share = way * np.log(among["amount"][other] / streams.amount[trials[asked]])
        order = sort_order(pair, np.rint(share * 1e8).astype(np.int64))
        self.pair, self.share, way, other = pair[order], share[order], way[order], other[order]
        self.trial, self.found = trials[asked[order]], others[other]
        self.out, self.back = np.minimum(self.trial, self.found), np.maximum(self.trial, self.found)
        self.lag = streams.day[self.back] - streams.day[self.out]
        # The found sum's stream has so many sums for each unit of log amount there, and so many equal ones.
        near, same = count_amounts(among, among, [(1 / NEIGHBOURHOOD, NEIGHBOURHOOD), EXACT], on=["stream"])
        self.density, self.equals = near[other] / (2 * np.log(NEIGHBOURHOOD)), same[other] - 1
        self.active = streams.active_days(streams.stream[self.found])
        self._log_factorial = gammaln(np.arange(self.trials.max(initial=0) + 1) + 1)

    def gain(self, tolerance: float | Floats, length: Ints, at: Ints | slice = slice(None)) -> Floats:
        """Estimate how surprising links are, within a tolerance and a window of some length."""
        alike = np.maximum(self.density[at] * 2 * tolerance, self.equals[at])
        return np.asarray(np.maximum(-np.log(alike * np.minimum(length / self.active[at], 1)), 0))

    def score(self, gain: Floats, count: Ints, pair: Ints) -> Floats:
        """Take from some links' gain the ways to choose so many of the trials."""
        trials = self.trials[pair]
        hits, factorial = np.minimum(count, trials), self._log_factorial
        log_ways = factorial[trials] - factorial[hits] - factorial[trials - hits]
        score = gain * hits / np.maximum(count, 1) - log_ways
        return np.where(hits >= PRIORS.fewest_trips, score, -np.inf)


@dataclass(frozen=True)
class Bands:
    """Each pair's band of the log share returned, which starts at `low` and is two tolerances wide."""

    score: Floats
    low: Floats
    tolerance: Floats

    def hold(self, links: PairLinks) -> Mask:
        """Mark the links that are in their pair's band."""
        above = links.share - self.low[links.pair]
        is_inside = (above >= -1e-9) & (above <= 2 * self.tolerance[links.pair])
        return np.asarray(is_inside & np.isfinite(self.score[links.pair]))


def fit_terms(streams: Streams, payee: Ints, payer: Ints) -> tuple[PairLinks, Bands, Ints, Floats]:
    """Give the links of the pairs that show promise, with each pair's band, window, and belief in the two.

    A rough band picks the window, and the window then picks the band.
    """
    rough = _best_bands(PairLinks(streams, payee, payer), _ROUGH_WINDOWS, _ROUGH_TOLERANCES)
    promise = rough.score + streams.prior(payee, payer)
    chosen = promise > -_DOUBT
    chosen[np.argsort(-promise, kind="stable")[: _ALWAYS + int(_ALWAYS_PER_STREAM * len(streams.size))]] = (
        True
    )
    links = PairLinks(streams, payee[chosen], payer[chosen])
    rough = Bands(rough.score[chosen], rough.low[chosen], rough.tolerance[chosen])
    windows, beliefs = _best_windows(links, rough)
    bands = _best_bands(links, windows[None], PRIORS.tolerances)
    return links, bands, windows, beliefs * PRIORS.band_belief(bands.low, bands.tolerance)


def _best_bands(links: PairLinks, windows: Ints, tolerances: Sequence[float]) -> Bands:
    """Slide a band along each pair's links, for every tolerance and a few windows, and keep the best.

    `windows` holds first and last days, by window and then by pair, or by window alone.
    """
    pairs = len(links.payee)
    best = Bands(np.full(pairs, -np.inf), np.zeros(pairs), np.ones(pairs))
    early, late = np.moveaxis(windows[:, links.pair] if windows.ndim == 3 else windows[:, None], -1, 0)
    inside = (links.lag >= early) & (links.lag <= late)
    counts = _running(inside, np.int32)
    key = 2 * links.pair + links.share  # in order, since a log share is within 1 of zero
    for tolerance in tolerances if pairs else ():
        low = np.floor(links.share / (tolerance / 2)) * (tolerance / 2)
        edge = 2 * links.pair + low
        # Each band is tried once, and only if it holds enough links.
        at = run_starts(edge)
        stop = np.searchsorted(key, edge[at] + 2 * tolerance)
        full = stop - at >= PRIORS.fewest_trips
        at, stop, pair = at[full], stop[full], links.pair[at[full]]
        gains = _running(inside * links.gain(tolerance, late - early + 1))
        score = links.score(gains[:, stop] - gains[:, at], counts[:, stop] - counts[:, at], pair).max(0)
        score += np.log(PRIORS.band_belief(low[at], tolerance))
        np.maximum.at(best.score, pair, score)
        won = (score == best.score[pair]) & np.isfinite(score)
        best.low[pair[won]], best.tolerance[pair[won]] = low[at[won]], tolerance
    return best


def _best_windows(links: PairLinks, bands: Bands) -> tuple[Ints, Floats]:
    """Give each pair's best window of days for the links in its band, and the belief in that window."""
    (windows, beliefs), pairs = PRIORS.windows, np.arange(len(links.payee))
    earliest, days = PRIORS.days[0], PRIORS.days[1] - PRIORS.days[0] + 1
    at = np.flatnonzero(bands.hold(links))
    cell, lengths = links.pair[at] * days + links.lag[at] - earliest, windows[:, 1] - windows[:, 0] + 1
    scores = np.zeros((len(pairs), len(windows)))

    def within(weights: Floats | None, chosen: Ints) -> np.ndarray:
        running = _running(np.bincount(cell, weights, len(pairs) * days).reshape(-1, days))
        return np.asarray(
            running[:, windows[chosen, 1] - earliest + 1] - running[:, windows[chosen, 0] - earliest]
        )

    for length in np.unique(lengths):
        chosen = np.flatnonzero(lengths == length)
        gains = within(links.gain(bands.tolerance[links.pair[at]], length, at), chosen)
        scores[:, chosen] = links.score(gains, within(None, chosen), pairs[:, None])
    best = (scores + np.log(beliefs)).argmax(1)
    return windows[best], beliefs[best]


def _running(values: np.ndarray, counting: type = np.int64) -> np.ndarray:
    """Give each row's running totals, from 0."""
    running = np.zeros((len(values), values.shape[1] + 1), np.promote_types(values.dtype, counting))
    np.cumsum(values, axis=1, out=running[:, 1:])
    return running
