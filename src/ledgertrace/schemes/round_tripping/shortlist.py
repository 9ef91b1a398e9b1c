"""The pairs of streams that deserve the full test.

Three searches nominate them, and each takes time in step with the book. The allowance for the search pays
for every pair, nominated or not, so the shortlist cannot raise a false alarm.
"""

from collections.abc import Iterator

import numpy as np

from ledgertrace.models.arrays import Floats, Ints, look_up
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.round_tripping.legs import reverse
from ledgertrace.schemes.round_tripping.partners import AmountIndex, PartnerSearch, ScoredPairs
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Streams

_SHORTLIST, _SHORTLIST_PER_STREAM = 40, 0.002
# A run of amounts is known by its rises and falls, each to some precision: a few rough ones, or two exact
# ones for a name that has other business between its trips.
_SHAPES = ((4, 0.15), (2, 0.004))
_NEIGHBOURS = 3  # runs of one shape that are paired, on each side in time
# The links that may be tried on each range of terms: some for each sum that is searched, and a fixed number
# more so that a small book is searched in full.
_BUDGETS = ((PRIORS.any_terms, 1, 60_000), (PRIORS.usual_terms, 5, 300_000), (PRIORS.core_terms, 16, 200_000))


def shortlist(streams: Streams) -> tuple[Ints, Ints]:
    """Give the streams of the pairs to test: those that were paid, and those that paid back."""
    search = PartnerSearch(streams)
    most = _SHORTLIST + int(_SHORTLIST_PER_STREAM * len(streams.size))
    own = _same_party(streams)
    if len(own[0]) > 2 * most:
        odds = np.maximum(search.between(*own, *PRIORS.any_terms), search.between(*own, *PRIORS.usual_terms))
        own = _best(streams, [(*own, odds)], 2 * most)
    scored = list(_by_rare_amounts(streams, search))
    for length, precision in _SHAPES:
        pairs = _by_like_runs(streams, search.logs, length, precision, 2 * most)
        scored.append((*pairs, search.between(*pairs, *PRIORS.any_terms)))
    chosen = np.concatenate([own, _best(streams, scored, most), streams.pools()], axis=1)
    payee, payer = np.unique(chosen, axis=1)
    return payee, payer


def _best(streams: Streams, scored: list[ScoredPairs], most: int) -> tuple[Ints, Ints]:
    """Keep the pairs with the best log odds, counting what their behaviour may add."""
    payee, payer, odds = map(np.concatenate, zip(*scored, strict=True))
    order = np.argsort(-(odds + streams.prior(payee, payer)), kind="stable")
    order = order[(streams.is_whole[payee] | streams.is_whole[payer])[order]]
    _, firsts = np.unique((payee * len(streams.size) + payer)[order], return_index=True)
    best = order[np.sort(firsts)[:most]]
    return payee[best], payer[best]


def _sides(streams: Streams, is_cash: bool) -> tuple[Ints, Ints]:
    """Give the streams of single names that are long enough to test: those going out, and coming in."""
    able = ~streams.is_pool & (streams.size >= PRIORS.fewest_trips) & (streams.is_cash == is_cash)
    return np.flatnonzero(able & streams.is_out), np.flatnonzero(able & ~streams.is_out)


def _same_party(streams: Streams) -> tuple[Ints, Ints]:
    """Pair each party's whole sums with its own streams the other way."""
    party, pairs = streams.names.party[streams.name], []
    for is_cash in streams.names.legs.bases:
        out, back = _sides(streams, is_cash)
        for asking, others in ((out, back), (back[~streams.is_whole[back]], out)):
            whole = others[streams.is_whole[others]]
            at, is_there = look_up(party[whole], party[asking])
            pairs.append(np.sort([asking[is_there], whole[at[is_there]]], axis=0))
    payee, payer = np.concatenate(pairs, axis=1)
    return payee, payer


def _by_rare_amounts(streams: Streams, search: PartnerSearch) -> Iterator[ScoredPairs]:
    """Link streams' least common amounts to the other side, and check their best partners in full.

    The wider the terms, the fewer streams a budget pays for. In a large book most get only the narrowest.
    """
    for is_cash in streams.names.legs.bases:
        out, back = _sides(streams, is_cash)
        for askers, others in ((out, back), (back, out)) if len(out) and len(back) else ():
            index = AmountIndex(streams, search.logs, others)
            sums = int(streams.size[askers].sum() + streams.size[others].sum()) // 2
            for terms, per_sum, fixed in _BUDGETS:
                seen = terms if others is back else reverse(*terms)
                asker, partner, odds = search.among(askers, index, *seen, per_sum * sums + fixed)
                if terms is PRIORS.usual_terms:  # the core lies within these
                    askers = askers[~np.isin(askers, asker)]
                # Chance gives one of the streams odds of about their number.
                likely = odds > np.log(len(others) / 20)
                asker, partner = asker[likely], partner[likely]
                odds = np.maximum(odds[likely], search.between(asker, partner, *seen))
                yield np.minimum(asker, partner), np.maximum(asker, partner), odds
                if not len(askers):
                    break


def _by_like_runs(
    streams: Streams, logs: Floats, length: int, precision: float, most: int
) -> tuple[Ints, Ints]:
    """Pair the streams that have most runs of sums that rise and fall alike, on a trip's terms."""
    out, back = _like_runs(streams, logs, length, precision)
    share = np.exp(logs[back] - logs[out])
    lag, last_lag = (streams.day[back + n] - streams.day[out + n] for n in (0, length))
    (low, high), (early, late) = PRIORS.any_terms
    fits = (low <= share) & (share <= high) & (early <= lag) & (lag <= late)
    fits &= np.abs(last_lag - lag) <= PRIORS.longest_gap
    keys = streams.stream[out[fits]] * np.int64(len(streams.size)) + streams.stream[back[fits]]
    keys, count = np.unique(keys, return_counts=True)
    payee, payer = np.divmod(keys, len(streams.size))
    score = count**2 / np.maximum(streams.size[payee], streams.size[payer])
    best = np.argsort(-score, kind="stable")[:most]
    return payee[best], payer[best]


def _like_runs(streams: Streams, logs: Floats, length: int, precision: float) -> Ints:
    """Give the first sums of runs that went out, over those of runs of the same shape that came in.

    A steady cut leaves the ratio of one sum to the next unchanged. So two names that deal in little else are
    found by a look-up of those ratios, whatever the cut and however common their amounts.
    """
    stream, count, bits = streams.stream, max(len(logs) - length, 0), 24 // length
    steps = np.rint(np.diff(logs) / precision).astype(np.int32) & 2**bits - 1
    shape = sum(steps[n : n + count] << bits * n for n in range(length))
    # Sums that overlap are no run, and nor is one amount over again.
    is_run = (stream[length:] == stream[:count]) & (streams.first[length:] - streams.first[:count] >= length)
    at = np.flatnonzero(is_run & (shape != 0))
    shape = 2 * np.take(shape, at) + streams.is_cash[stream[at]]
    order = sort_order(shape, streams.day[at])
    at, shape, is_out = at[order], shape[order], streams.is_out[stream[at]][order]
    pairs = []
    for apart in range(1, _NEIGHBOURS + 1):
        alike = np.flatnonzero((shape[apart:] == shape[:-apart]) & (is_out[apart:] != is_out[:-apart]))
        pairs.append(np.sort([at[alike], at[alike + apart]], axis=0))
    return np.concatenate(pairs, axis=1)
