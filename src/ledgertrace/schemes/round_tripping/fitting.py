"""The share returned and the delay that best fit each pair of streams, by a quick estimate of chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammaln

from ledgertrace.matching.matcher import EXACT, count_amounts
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Floats, Ints, Side, Streams

_NEAR = 1.5  # amounts within this factor show how dense a stream is at that size


@dataclass(frozen=True)
class Links:
    """Sums that went `out` and sums that came `back`, by position, sorted by pair of streams and share."""

    pair: Ints
    out: Ints
    back: Ints
    lag: Ints
    share: Floats  # the logarithm of the share returned
    payee: Ints  # each pair's streams
    payer: Ints

    @classmethod
    def of(cls, streams: Streams, out: Ints, back: Ints) -> "Links":
        """Sort links into pairs, and drop the pairs with too few."""
        sent, came = streams.out.sums, streams.back.sums
        key = column(sent, "stream")[out] * len(streams.back.size) + column(came, "stream")[back]
        keys, pair, counts = np.unique(key, return_inverse=True, return_counts=True)
        enough = counts >= PRIORS.fewest_trips
        pair, out, back = (np.cumsum(enough) - 1)[pair[kept := enough[pair]]], out[kept], back[kept]
        share = np.log(column(came, "amount")[back] / column(sent, "amount")[out])
        order = np.argsort(2 * pair + share)
        pair, out, back, share = pair[order], out[order], back[order], share[order]
        lag = column(came, "date")[back] - column(sent, "date")[out]
        return cls(pair, out, back, lag, share, *np.divmod(keys[enough], len(streams.back.size)))


@dataclass(frozen=True)
class Fits:
    """Each pair's best band of the log share returned and window of days, and the belief in that choice."""

    score: Floats
    low: Floats
    tolerance: Floats
    window: Ints
    belief: Floats


def column(frame: pl.DataFrame, name: str) -> Ints:
    """Give a column of numbers, codes or dates as integers."""
    return frame[name].to_physical().to_numpy().astype(np.int64, copy=False)


def crowding(side: Side) -> tuple[Floats, Ints]:
    """Give, for each sum, its stream's sums per unit of log amount at that size, and how many equal it."""
    near, same = count_amounts(side.sums, side.sums, [(1 / _NEAR, _NEAR), EXACT], on=["stream"])
    return near / (2 * np.log(_NEAR)), same - 1


def fit(
    links: Links,
    trials: Ints,
    crowd: tuple[Floats, Ints],
    span: int,
    windows: tuple[Ints, Floats],
    tolerances: Sequence[float],
) -> Fits:
    """Slide a band along each pair's links, for every window and tolerance, and keep the least likely.

    `trials` counts each pair's sums that went out. The score only ranks and chooses: it is no evidence.
    """
    days, window_beliefs = windows
    pairs = len(links.payee)
    best = Fits(
        np.full(pairs, -np.inf),
        np.zeros(pairs),
        np.ones(pairs),
        np.zeros((pairs, 2), np.int64),
        np.ones(pairs),
    )
    if not pairs:
        return best
    density, same = (values[links.back] for values in crowd)
    inside = (links.lag >= days[:, :1]) & (links.lag <= days[:, 1:])
    rarity = -np.log(np.minimum((days[:, 1:] - days[:, :1] + 1) / span, 1))
    counts, key = _running(inside), 2 * links.pair + links.share
    log_factorial = gammaln(np.arange(int(trials.max()) + 1) + 1)
    for tolerance in tolerances:
        low = np.floor(links.share / (tolerance / 2)) * (tolerance / 2)
        edge = 2 * links.pair + low
        # Each band is tried once, and only if it holds enough links.
        at = np.flatnonzero(np.r_[True, np.diff(edge) != 0])
        stop = np.searchsorted(key, edge[at] + 2 * tolerance)
        at, stop = at[full := stop - at >= PRIORS.fewest_trips], stop[full]
        if not len(at):
            continue
        gains = _running(inside * np.maximum(rarity - np.log(np.maximum(density * 2 * tolerance, same)), 0))
        found, tried = counts[:, stop] - counts[:, at], trials[links.pair[at]]
        hits = np.minimum(found, tried)
        score = (gains[:, stop] - gains[:, at]) * hits / np.maximum(found, 1)
        score -= log_factorial[tried] - log_factorial[hits] - log_factorial[tried - hits]
        score = np.where(hits >= PRIORS.fewest_trips, score + np.log(window_beliefs)[:, None], -np.inf)
        window, belief = score.argmax(0), PRIORS.band_belief(low[at], tolerance)
        top = score.max(0) + np.log(belief)
        np.maximum.at(best.score, pair := links.pair[at], top)
        won = np.flatnonzero((top == best.score[pair]) & np.isfinite(top))
        pair, window = pair[won], window[won]
        best.low[pair], best.tolerance[pair], best.window[pair] = low[at[won]], tolerance, days[window]
        best.belief[pair] = belief[won] * window_beliefs[window]
    return best


def _running(values: np.ndarray) -> np.ndarray:
    return np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
