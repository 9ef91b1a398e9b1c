"""From the trips that were tested to all that belong with them: looser ones, instalments and more names."""

import numpy as np
from scipy.special import gammaln

from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.matching.matcher import Days, Ratio, assign, candidates, match_sums, paired
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs, flat, reverse
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

# A further name is sought among this many of the sums that fit a leg, and this many of their names.
_NEAREST, _MOST_NAMES = 256, 32


def committed(legs: TripLegs, trips: list[Trip]) -> list[Trip]:
    """Keep a pool's trips between names that take part again and again, or do little else."""
    outs, backs = flat(trips)
    taking_part = set[int]()
    for side in (outs, backs):
        _, name, count = np.unique(legs.party[side], return_inverse=True, return_counts=True)
        enough = (count[name] >= PRIORS.fewest_trips) | (2 * count[name] >= legs.size[legs.name[side]])
        taking_part.update(side[enough].tolist())
    return [(out, back) for out, back in trips if out[0] in taking_part and back[0] in taking_part]


def complete(legs: TripLegs, circuit: Circuit, trips: list[Trip], taken: set[int]) -> list[Trip]:
    """Add the trips that follow a circuit's terms a little less closely. `taken` legs are in others."""
    before = np.median(_shares(legs, trips))
    while longer := _with_next_piece(legs, trips, taken):
        trips = longer
    low, high = np.array(circuit.ratio) * np.median(_shares(legs, trips)) / before
    slack = (high / low) ** 0.5
    lags = legs.lags(trips)
    stray = max(int(np.ptp(lags)) // 2, 3)
    ratio, days = (low / slack, high * slack), (int(lags.min()) - stray, int(lags.max()) + stray)
    trips = list(trips)

    used = np.fromiter(taken, np.int64)

    def free() -> tuple[Ints, Ints]:
        outs, backs = (
            np.setdiff1d(legs.of_same_names(side), np.append(side, used), True) for side in flat(trips)
        )
        return outs, backs

    # Another name may keep a slightly different cut, or take a little longer.
    looser = (ratio[0] / slack**2, ratio[1] * slack**2), (days[0] - stray, days[1] + stray)
    while True:
        trips += _one_to_one(legs, *free(), ratio, days)
        left = free()
        found = _further_name(legs, trips, *left, ratio, days, used)
        if not (found := found or _further_name(legs, trips, *left, *looser, used)):
            break
        trips += found
    outs, backs = left
    # Any sum can be made up from a busy name's legs, so these need a name that does little else.
    if min(len(outs), len(backs)) and (len(outs) <= len(trips) or circuit.grouping == "pieces"):
        later = days[0], days[1] + PRIORS.longest_gap
        trips += _in_pieces(legs, outs, backs, ratio, later)
        trips += [(out, back) for back, out in _in_pieces(legs, *free()[::-1], *reverse(ratio, later))]
        outs, backs = free()
        if len(outs) <= len(trips):
            widest = PRIORS.haggled if len(backs) <= len(trips) else 0
            wide = ratio[0] - widest, ratio[1] + widest
            trips += _one_to_one(legs, outs, backs, wide, (days[0] - stray, later[1]))
    return trips


def _shares(legs: TripLegs, trips: list[Trip]) -> Floats:
    return np.array([legs.amount[list(back)].sum() / legs.amount[list(out)].sum() for out, back in trips])


def _with_next_piece(legs: TripLegs, trips: list[Trip], taken: set[int]) -> list[Trip]:
    """Add one more instalment to the trips, if that brings them steadily nearer to the whole sum.

    Where instalments are fixed shares, some of them fit as well as all of them.
    """
    used, short = taken.union(flat(trips)[1].tolist()), 1 - np.median(_shares(legs, trips))
    for end, step in ((-1, 1), (0, -1)) if short > PRIORS.tolerances[-1] else ():
        longer = [
            (out, tuple(sorted((*back, back[end] + step))))
            for out, back in trips
            if back[end] + step in legs.of_same_names(np.array(back[:1])) and back[end] + step not in used
        ]
        if longer:
            shares = _shares(legs, longer)
            steady = np.abs(shares - np.median(shares)) <= PRIORS.steady
            if (
                steady.sum() >= max(PRIORS.fewest_trips, 0.7 * len(trips))
                and abs(1 - np.median(shares)) < short
            ):
                kept = [trip for trip, fits in zip(longer, steady, strict=True) if fits]
                return kept if len(set(flat(kept)[1])) == len(flat(kept)[1]) else []
    return []


def _one_to_one(legs: TripLegs, outs: Ints, backs: Ints, ratio: Ratio, days: Days) -> list[Trip]:
    """Pair legs on some terms, those nearest to the middle of the terms first."""
    pairs = candidates(legs.items(outs), legs.items(backs), days=days, ratio=ratio)
    if pairs.is_empty():
        return []
    misfit = np.abs(pairs["ratio"].to_numpy() - sum(ratio) / 2) / (ratio[1] - ratio[0])
    misfit += np.abs(pairs["lag"].to_numpy() - sum(days) / 2) / (days[1] - days[0])
    left, right = paired(assign(pairs[np.argsort(misfit, kind="stable")]), outs, backs)
    return [((out,), (back,)) for out, back in zip(left.tolist(), right.tolist(), strict=True)]


def _in_pieces(legs: TripLegs, wholes: Ints, pieces: Ints, ratio: Ratio, days: Days) -> list[Trip]:
    sides, found = (legs.items(wholes), legs.items(pieces)), dict[int, list[int]]()
    pairs = match_sums(*sides, days=days, ratio=ratio, most=PRIORS.most_pieces, pool=2 * PRIORS.most_pieces)
    for whole, piece in np.transpose(paired(pairs, wholes, pieces)).tolist():
        found.setdefault(whole, []).append(piece)
    return [((whole,), tuple(parts)) for whole, parts in found.items()]


def _further_name(
    legs: TripLegs, trips: list[Trip], outs: Ints, backs: Ints, ratio: Ratio, days: Days, used: Ints
) -> list[Trip]:
    """Find another payer for the payments left over, or else another payee for the receipts."""
    paid, came = flat(trips)
    if found := _one_to_one(legs, outs, _best_partner(legs, outs, came, ratio, days, used), ratio, days):
        return found
    return _one_to_one(
        legs, _best_partner(legs, backs, paid, *reverse(ratio, days), used), backs, ratio, days
    )


def _best_partner(legs: TripLegs, left: Ints, known: Ints, ratio: Ratio, days: Days, used: Ints) -> Ints:
    """Give the legs that fit some `left` over, of a new name of the `known` kind that fits beyond chance."""
    if not len(left):
        return left
    names = legs.names_of_kind(legs.is_cash[known[0]], legs.is_out[known[0]])
    kind, amounts = legs.span_of(names), legs.amount[left]
    like = (legs.amount[kind] >= int(amounts.min() * ratio[0])) & (
        legs.amount[kind] <= int(amounts.max() * ratio[1]) + 1
    )
    gone = np.append(legs.of_same_names(known), used) - kind.start
    like[gone[(gone >= 0) & (gone < len(like))]] = False
    others = kind.start + np.flatnonzero(like)
    pairs = candidates(legs.items(left), legs.items(others), days=days, ratio=ratio, nearest=_NEAREST)
    trial, at = paired(pairs, np.arange(len(left)), others)
    # A name counts once for each leg that it fits, and so does each of its own legs.
    once = np.unique(legs.name[at].astype(np.int64) * len(left) + trial, return_index=True)[1]
    linked = np.unique(at[once])
    found, hits = np.unique(legs.name[linked], return_counts=True)
    able = np.flatnonzero((hits >= PRIORS.fewest_trips) | (2 * hits >= legs.size[found]))
    if not len(able):
        return left[:0]
    able = np.sort(able[np.argsort(-(hits**2 / legs.size[found])[able], kind="stable")[:_MOST_NAMES]])
    found, hits = found[able], hits[able]
    linked = linked[np.isin(legs.name[linked], found)]
    items, tolerance = legs.items(linked), (ratio[1] - ratio[0]) / sum(ratio)
    own = amount_chance(items, legs.items(legs.of_names(found)), tolerance=tolerance, on=["name"])
    # Sums of a size that few names deal in are unlikely from anyone, so the whole book may give the chance.
    book = legs.amount[kind]
    book = book[(book > items["amount"].min() // 2) & (book < items["amount"].max() * 2)]
    anyone = amount_chance(items, {"amount": book}, tolerance=tolerance) * len(book)
    window = min((days[1] - days[0] + 1) / legs.span, 1)
    by_name, by_book = (
        -np.add.reduceat(np.log(expected * window), np.cumsum(hits) - hits)
        for expected in (own * legs.size[legs.name[linked]], anyone)
    )
    ways = gammaln(len(left) + 1) - gammaln(hits + 1) - gammaln(len(left) - hits + 1)
    surprise = np.maximum(by_name - np.log(len(names)), by_book) - ways
    is_sure = surprise.max() >= -np.log(PRIORS.new_name_chance)
    return np.unique(at[is_sure & (legs.name[at] == found[surprise.argmax()])])
