"""The pairs of streams that deserve the full test.

Three searches nominate links, and each takes time in step with the book. The allowance for the search pays
for every pair, nominated or not, so the shortlist cannot raise a false alarm.
"""

import numpy as np

from ledgertrace.matching.matcher import Days, Ratio, candidates, count_amounts, sort_order
from ledgertrace.schemes.round_tripping.fitting import Links, best_bands
from ledgertrace.schemes.round_tripping.legs import Ints, column, narrow, reverse
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Streams

# Where most trips lie: a cut of up to a tenth, and three weeks.
_USUAL: tuple[Ratio, Days] = ((0.9, 1.005), (-3, 21))
ROUGH_WINDOWS = np.array([PRIORS.days, _USUAL[1], (0, 9), (-9, 0)])

NEAREST = 32  # links for one sum to one name, which bounds the work on a price list
_LINKS_PER_NAME = 80  # on average; a prominent name has more
_LINKS_PER_BOOK = 120_000  # shared out equally, so that a small book is searched in full
_SAMPLE = 6  # sums of a name that the whole range must have room for
_STEP, _STEPS = 0.1, 3  # a run of amounts is spelled by this many rises and falls, to this precision
_ALWAYS = 10  # pairs that are tested however weak, and more in a large book

_Found = tuple[Ints, Ints]


def shortlist(streams: Streams) -> tuple[Ints, Ints]:
    """Give the streams of the pairs to test: those that were paid, and those that paid back."""
    tried = np.zeros(len(streams.size), np.int64)
    links = Links(streams, *_nominated(streams, tried))
    # Where only some of a name's sums were tried, the others are no sign against it.
    sampled = np.maximum(tried[links.payee], tried[links.payer])
    sampled[streams.party[links.payee] == streams.party[links.payer]] = 0
    links.trials = np.where(sampled > 0, np.minimum(sampled, links.trials), links.trials)
    score = best_bands(links, ROUGH_WINDOWS, PRIORS.tolerances[1::3]).score
    score += np.log(streams.prominence[links.payee] * streams.prominence[links.payer])
    score -= np.log(streams.places(links.payee, links.payer))
    # Few links may have been nominated, so names with no other business get the benefit of the doubt.
    hope = score + np.log1p(len(streams.size) * streams.likeness(links.payee, links.payer))
    chosen = score > 0
    chosen[np.argsort(-hope, kind="stable")[: _ALWAYS + len(streams.size) // 200]] = True
    chosen &= np.isfinite(score)
    return links.payee[chosen], links.payer[chosen]


def _nominated(streams: Streams, tried: Ints) -> _Found:
    found = [_same_name(streams), _like_runs(streams), *_rare_amounts(streams, tried)]
    both = np.sort(np.concatenate([out * len(streams.day) + back for out, back in found]))
    out, back = np.divmod(both[np.diff(both, prepend=-1) != 0], len(streams.day))
    return narrow(out), narrow(back)


def _same_name(streams: Streams) -> _Found:
    """Link each name's sums to its own. A pool counts as one name."""
    key, is_out = streams.party * len(streams.routes) + streams.route, streams.start < streams.cut
    two_way = np.isin(key, np.intersect1d(key[is_out], key[~is_out]))
    out, back = (streams.positions(np.flatnonzero(two_way & side)) for side in (is_out, ~is_out))
    sent, came = streams.sums[out], streams.sums[back]
    pairs = candidates(
        sent, came, days=PRIORS.days, ratio=PRIORS.ratio, on=["route", "party"], nearest=NEAREST // 2
    )
    return out[column(pairs, "left")], back[column(pairs, "right")]


def _like_runs(streams: Streams) -> _Found:
    """Link runs of sums that rise and fall alike.

    A steady cut leaves the ratio of one sum to the next unchanged. So two names that deal in little else are
    found by a look-up of those ratios, whatever the cut and however common their amounts.
    """
    stream, route = streams.stream, streams.route[streams.stream]
    whole = np.array([each.grouping == "whole" for each in streams.routes])
    steps = np.rint(np.diff(np.log(streams.amount)) / _STEP).astype(np.int64).clip(-127, 127) % 256
    at = np.flatnonzero((stream[_STEPS:] == stream[:-_STEPS]) & whole[route[_STEPS:]])
    shape = np.sum([steps[at + n] << 8 * n for n in range(_STEPS)], axis=0)
    at, shape = at[shape > 0], shape[shape > 0]
    runs = streams.sums.select("date", "amount")[at].with_columns(
        key=((route[at] << 8 * _STEPS) + shape).astype(np.uint32)
    )
    cut = int(np.searchsorted(at, streams.cut))
    pairs = candidates(runs[:cut], runs[cut:], days=PRIORS.days, ratio=PRIORS.ratio, on=["key"], nearest=4)
    out, back = at[column(pairs, "left")], at[cut + column(pairs, "right")]
    out, back = (first[:, None] + np.arange(_STEPS + 1) for first in (out, back))
    in_step = np.ptp(streams.day[back] - streams.day[out], axis=1) <= PRIORS.longest_gap
    return out[in_step].ravel(), back[in_step].ravel()


def _rare_amounts(streams: Streams, tried: Ints) -> list[_Found]:
    """Link every payee's least common amounts to all that came in, and likewise for prominent payers.

    A few trips are enough to nominate a pair. Where the whole range of shares and delays would give a name
    too many links, the usual range is searched. `tried` takes the count of each stream's sums that were.
    """
    whole = np.array([each.grouping != "pool" for each in streams.routes])[streams.route]
    whole &= streams.size >= PRIORS.fewest_trips
    is_out, ranges = streams.start < streams.cut, [(PRIORS.ratio, PRIORS.days), _USUAL]
    payees, payers = (
        np.flatnonzero(whole & is_out),
        np.flatnonzero(whole & ~is_out & (streams.prominence > 2)),
    )
    found = _link_rarest(streams, payees, streams.cut, len(streams.day), ranges, tried)
    backward = _link_rarest(streams, payers, 0, streams.cut, [reverse(*each) for each in ranges], tried)
    return found + [(out, back) for back, out in backward]


def _link_rarest(
    streams: Streams, chosen: Ints, start: int, stop: int, ranges: list[tuple[Ratio, Days]], tried: Ints
) -> list[_Found]:
    own, others = streams.positions(chosen), streams.sums[start:stop]
    counts = count_amounts(streams.sums[own], others, [ratio for ratio, _ in ranges], on=["route"])
    order = sort_order(streams.stream[own], counts[0])
    own, stream = own[order], streams.stream[own]
    opening = np.searchsorted(stream, stream)
    allowed = np.maximum(_LINKS_PER_NAME * streams.prominence[stream], _LINKS_PER_BOOK / len(streams.size))
    found, done = [], np.zeros(len(own), np.bool_)
    for (ratio, days), count, least in zip(ranges, counts, (_SAMPLE, PRIORS.fewest_trips), strict=True):
        expected = count[order] * min((days[1] - days[0] + 1) / streams.span, 1)
        spent = np.cumsum(expected)
        fits = spent - (spent - expected)[opening] <= allowed
        fits &= (np.bincount(stream, fits)[stream] >= np.minimum(least, streams.size[stream])) & ~done
        pairs = candidates(
            streams.sums[own[fits]], others, days=days, ratio=ratio, on=["route"], nearest=len(others)
        )
        found.append((own[fits][column(pairs, "left")], start + column(pairs, "right")))
        done |= fits
    tried += np.bincount(stream[done], minlength=len(tried))
    return found
