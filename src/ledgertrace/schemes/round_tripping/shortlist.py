"""The pairs of streams that deserve the full test.

Three searches nominate them, and each takes time in step with the book. The allowance for the search pays
for every pair, nominated or not, so the shortlist cannot raise a false alarm.
"""

from collections.abc import Iterator

import numpy as np

from ledgertrace.matching.matcher import sort_order
from ledgertrace.models.arrays import Floats, Ints, look_up, run_starts
from ledgertrace.schemes.round_tripping.legs import reverse
from ledgertrace.schemes.round_tripping.partners import AmountIndex, Pairs, PartnerSearch
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import POOL, Streams

_WHOLE, _USUAL = (PRIORS.ratio, PRIORS.days), PRIORS.usual_terms

# A run of amounts is spelled by its rises and falls: a few rough ones, or two exact ones, for a name that has
# other business between its trips.
_SPELLINGS = ((4, 0.15), (2, 0.004))
_NEIGHBOURS = 3  # runs of one shape that are paired, on each side in time
_SHORTLIST, _SHORTLIST_PER_STREAM = 40, 0.002


def shortlist(streams: Streams) -> tuple[Ints, Ints]:
    """Give the streams of the pairs to test: those that were paid, and those that paid back."""
    search = PartnerSearch(streams)
    most = _SHORTLIST + int(_SHORTLIST_PER_STREAM * len(streams.size))
    own = _same_name(streams)
    if len(own[0]) > 2 * most:
        own = _best(
            streams,
            *own,
            np.maximum(*(search.between(*own, *terms) for terms in (_WHOLE, _USUAL))),
            most=2 * most,
        )
    runs = (_like_runs(streams, search.logs, *spelling, most=2 * most) for spelling in _SPELLINGS)
    found = [*((*pairs, search.between(*pairs, *_WHOLE)) for pairs in runs), *_rare_amounts(streams, search)]
    others = _best(streams, *map(np.concatenate, zip(*found, strict=True)), most=most)
    payee, payer = np.concatenate([own, others, _pools(streams)], axis=1)
    return np.divmod(np.unique(payee * len(streams.size) + payer), len(streams.size))


def _best(streams: Streams, payee: Ints, payer: Ints, odds: Floats, *, most: int) -> tuple[Ints, Ints]:
    """Keep the pairs with the best log odds, counting what their behaviour may add."""
    fair = np.flatnonzero(streams.is_whole[payee] | streams.is_whole[payer])
    payee, payer = payee[fair], payer[fair]
    hope = odds[fair] + streams.hope(payee, payer)
    order = np.argsort(-hope, kind="stable")
    firsts = np.sort(np.unique((payee * len(streams.size) + payer)[order], return_index=True)[1])
    return payee[order[firsts[:most]]], payer[order[firsts[:most]]]


def _same_name(streams: Streams) -> tuple[Ints, Ints]:
    """Pair each name's whole sums with its own streams the other way."""
    key = (1 - streams.is_cash.astype(np.int64)) << 32 | streams.party
    named = np.flatnonzero((streams.party != POOL) & (streams.size >= PRIORS.fewest_trips))
    sides, pairs = np.split(named, [np.searchsorted(named, streams.cut)]), []
    for asking, others in (sides, sides[::-1]):
        whole = others[streams.is_whole[others]]
        at, is_there = look_up(key[whole], key[asking])
        pairs.append(np.sort([asking[is_there], whole[at[is_there]]], axis=0))
    payee, payer = np.concatenate([pairs[0], pairs[1][:, ~streams.is_whole[pairs[1][1]]]], axis=1)
    return payee, payer


def _pools(streams: Streams) -> tuple[Ints, Ints]:
    pools = np.flatnonzero(streams.party == POOL)
    out, back = np.split(pools, [np.searchsorted(pools, streams.cut)])
    payee, payer = np.nonzero(streams.route[out, None] == streams.route[back])
    return out[payee], back[payer]


def _like_runs(
    streams: Streams, logs: Floats, length: int, precision: float, *, most: int
) -> tuple[Ints, Ints]:
    """Pair streams with runs of sums that rise and fall alike.

    A steady cut leaves the ratio of one sum to the next unchanged. So two names that deal in little else are
    found by a look-up of those ratios, whatever the cut and however common their amounts.
    """
    stream, runs, bits = streams.stream, max(len(logs) - length, 0), 24 // length
    steps = np.rint(np.diff(logs) / precision).astype(np.int32) & 2**bits - 1
    shape = sum(steps[n : n + runs] << bits * n for n in range(length))
    # Sums that overlap are no run, and nor is one amount over again.
    is_run = (stream[length:] == stream[:runs]) & (streams.first[length:] - streams.first[:runs] >= length)
    at = np.flatnonzero(is_run & (shape != 0))
    shape = 2 * np.take(shape, at) + streams.is_cash[stream[at]]
    order = sort_order(shape, streams.day[at])
    at, shape, pairs = at[order], shape[order], []
    is_out = at < streams.start[streams.cut]
    for apart in range(1, _NEIGHBOURS + 1):
        alike = np.flatnonzero((shape[apart:] == shape[:-apart]) & (is_out[apart:] != is_out[:-apart]))
        pairs.append(np.sort([at[alike], at[alike + apart]], axis=0))
    out, back = np.concatenate(pairs, axis=1)
    share, (low, high) = logs[back] - logs[out], np.log(PRIORS.ratio)
    first, last = (streams.day[back + n] - streams.day[out + n] for n in (0, length))
    fits = (low <= share) & (share <= high) & (PRIORS.days[0] <= first) & (first <= PRIORS.days[1])
    fits &= np.abs(last - first) <= PRIORS.longest_gap
    keys, count = np.unique(
        stream[out[fits]] * np.int64(len(streams.size)) + stream[back[fits]], return_counts=True
    )
    payee, payer = np.divmod(keys, len(streams.size))
    best = np.argsort(-(count**2) / np.maximum(streams.size[payee], streams.size[payer]), kind="stable")[
        :most
    ]
    return payee[best], payer[best]


def _rare_amounts(streams: Streams, search: PartnerSearch) -> Iterator[Pairs]:
    """Link every stream's least common amounts to the other side, and check its best partners in full.

    A stream that cannot afford the whole range of shares and delays may afford the usual one, or its core.
    """
    able = (streams.party != POOL) & (streams.size >= PRIORS.fewest_trips)
    for is_cash in np.unique(streams.is_cash):
        members = np.flatnonzero(able & (streams.is_cash == is_cash))
        out, back = np.split(members, [np.searchsorted(members, streams.cut)])
        for askers, others in ((out, back), (back, out)) if len(out) and len(back) else ():
            side, is_out = AmountIndex(streams, search.logs, others), askers is out
            for terms, fewest, toll in ((_WHOLE, 6, 6), (_USUAL, 6, 1), (PRIORS.core_terms, 4, 1)):
                if not len(askers):
                    break
                seen = terms if is_out else reverse(*terms)
                asker, partner, odds = search.among(askers, side, *seen, fewest, toll)
                if terms is _USUAL:
                    askers = np.setdiff1d(askers, asker[run_starts(asker)], assume_unique=True)
                # Chance gives one of the streams odds of about their number.
                likely = odds > np.log(len(others) / 20)
                asker, partner, odds = asker[likely], partner[likely], odds[likely]
                odds = np.maximum(odds, search.between(asker, partner, *seen))
                yield np.minimum(asker, partner), np.maximum(asker, partner), odds
