"""The pairs of streams that deserve the full test.

Three searches nominate links, and each takes time in step with the book. A pair that none nominates is simply
not tested, while the allowance for the search still pays for every pair, so the shortlist cannot raise a
false alarm.
"""

import numpy as np
import polars as pl

from ledgertrace.matching.matcher import Days, Ratio, candidates, count_amounts
from ledgertrace.schemes.round_tripping.fitting import Links, column, fit
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Floats, Ints, Streams

# Where most trips lie: a cut of up to a tenth, and three weeks.
_USUAL: tuple[Ratio, Days] = ((0.9, 1.005), (-3, 21))
_LINKS_PER_PAYEE = 300  # on average; a prominent name has more
_STEP, _STEPS = 0.08, 3  # a run of amounts is spelled by this many rises and falls, to this precision
_ALWAYS = 12  # pairs that are tested however weak, to give the nearest misses
NEAREST = 32


def shortlist(streams: Streams, crowd: tuple[Floats, Ints]) -> tuple[Ints, Ints]:
    """Give the streams of the pairs to test: those that paid, and those that paid back."""
    sent, came = streams.out.sums, streams.back.sums
    rare, searched = _rare_amounts(streams)
    same_name = candidates(
        sent, came, days=PRIORS.days, ratio=PRIORS.ratio, on=["route", "party"], nearest=NEAREST
    )
    found = [*rare, (column(same_name, "left"), column(same_name, "right")), _like_runs(streams)]
    both = pl.Series(np.concatenate([out * len(came) + back for out, back in found])).unique().sort()
    links = Links.of(streams, *np.divmod(both.to_numpy(), len(came)))
    own_name = streams.out.party[links.payee] == streams.back.party[links.payer]
    trials = np.where(
        own_name | (searched[links.payee] == 0), streams.out.size[links.payee], searched[links.payee]
    )
    windows = np.array([PRIORS.days, _USUAL[1], (0, 9), (-9, 0)]), np.full(4, 1 / 4)
    fits = fit(
        links, np.maximum(trials, PRIORS.fewest_trips), crowd, streams.span, windows, PRIORS.tolerances[1::2]
    )
    score = fits.score + np.log(streams.out.prominence[links.payee] * streams.back.prominence[links.payer])
    score -= np.log(places(streams, links.payee, links.payer))
    # The full search of windows and bands can add a few times to the score, so the bar is set low.
    chosen = score > -3
    chosen[np.argsort(-score, kind="stable")[:_ALWAYS]] = True
    chosen &= np.isfinite(score)
    return links.payee[chosen], links.payer[chosen]


def places(streams: Streams, payee: Ints, payer: Ints) -> Floats:
    """Count the pairs that were searched alongside each of some, over their route's share of the search."""
    counts = np.array(
        [
            np.array(
                [2, 2] if route.grouping == "pool" else [2 * route.two_way, 2 * route.payees * route.payers]
            )
            / route.belief
            for route in streams.routes
        ]
    )
    second_name = streams.out.party[payee] != streams.back.party[payer]
    return np.asarray(counts[streams.out.route[payee], second_name.astype(np.int64)])


def _rare_amounts(streams: Streams) -> tuple[list[tuple[Ints, Ints]], Ints]:
    """Link each payee's least common amounts to all that came in, and count how many of them were tried.

    A few trips are enough to nominate a pair. Where the whole range of shares and delays would give a payee
    too many links, the usual range is searched.
    """
    out, came = streams.out, streams.back.sums
    stream, ranges = column(out.sums, "stream"), [(PRIORS.ratio, PRIORS.days), _USUAL]
    counts = count_amounts(out.sums, came, [ratio for ratio, _ in ranges], on=["route"])
    order = np.lexsort((np.where(counts[1] > 0, counts[1], counts[0]), stream))
    allowed = _LINKS_PER_PAYEE * np.maximum(out.prominence, 1)[stream]
    found, done = [], np.zeros(len(stream), np.bool_)
    for (ratio, days), count in zip(ranges, counts, strict=True):
        expected = (count * min((days[1] - days[0] + 1) / streams.span, 1))[order]
        spent = np.cumsum(expected)
        chosen = np.zeros(len(stream), np.bool_)
        chosen[order] = spent - (spent - expected)[out.start][stream] <= allowed
        chosen &= (np.bincount(stream, chosen) >= PRIORS.fewest_trips)[stream] & ~done
        at = np.flatnonzero(chosen)
        pairs = candidates(out.sums[at], came, days=days, ratio=ratio, on=["route"], nearest=len(came))
        found.append((at[column(pairs, "left")], column(pairs, "right")))
        done |= chosen
    return found, np.bincount(stream, done).astype(np.int64)


def _like_runs(streams: Streams) -> tuple[Ints, Ints]:
    """Link runs of sums that rise and fall alike.

    A steady cut leaves the ratio of one sum to the next unchanged. So two names that deal in little else are
    found by a look-up of those ratios, whatever the cut and however common their amounts.
    """
    whole = np.array([route.grouping == "whole" for route in streams.routes])

    def runs(sums: pl.DataFrame) -> pl.DataFrame:
        stream, route = column(sums, "stream"), column(sums, "route")
        steps = np.rint(np.diff(np.log(column(sums, "amount"))) / _STEP).astype(np.int64).clip(-127, 127)
        at = np.flatnonzero((stream[_STEPS:] == stream[:-_STEPS]) & whole[route[_STEPS:]])
        shape = sum((steps[at + n] % 256) << 8 * n for n in range(_STEPS))
        key = ((route[at] << 8 * _STEPS) + shape).astype(np.uint32)
        return sums.select("date", "amount")[at].with_columns(at=at, key=key).filter(shape != 0)

    sent, came = runs(streams.out.sums), runs(streams.back.sums)
    pairs = candidates(sent, came, days=PRIORS.days, ratio=PRIORS.ratio, on=["key"], nearest=4)
    out, back = (
        column(side, "at")[column(pairs, name), None] + np.arange(_STEPS + 1)
        for side, name in ((sent, "left"), (came, "right"))
    )
    return out.ravel(), back.ravel()
