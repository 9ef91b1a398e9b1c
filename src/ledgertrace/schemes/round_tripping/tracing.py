"""From the trips that were tested to all that belong with them: looser ones, instalments and more names."""

import numpy as np
import polars as pl
from scipy.special import gammaln

from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.matching.matcher import Days, Ratio, assign, candidates, match_sums
from ledgertrace.models.arrays import Floats
from ledgertrace.schemes.round_tripping.legs import Legs, Trip, column, reverse
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

# A further name is added if its links are this unlikely, after allowing for every name in the book.
_NEW_NAME_CHANCE = 0.05


def committed(legs: Legs, trips: list[Trip]) -> list[Trip]:
    """Keep a pool's trips between names that take part again and again, or do little else."""
    outs, backs = legs.flat(trips)
    taking_part = set[int]()
    for side in (outs, backs):
        _, name, count = np.unique(legs.party[side], return_inverse=True, return_counts=True)
        enough = (count[name] >= PRIORS.fewest_trips) | (2 * count[name] >= legs.siblings[side])
        taking_part.update(side[enough].tolist())
    return [(out, back) for out, back in trips if out[0] in taking_part and back[0] in taking_part]


def complete(legs: Legs, circuit: Circuit, trips: list[Trip], taken: set[int]) -> list[Trip]:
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

    def free() -> tuple[pl.DataFrame, pl.DataFrame]:
        outs, backs = (
            legs.frame[np.setdiff1d(legs.of_same_names(side), [*side, *taken])] for side in legs.flat(trips)
        )
        return outs, backs

    while True:
        trips += _one_to_one(*free(), ratio, days)
        # Another name may keep a slightly different cut, or take a little longer.
        looser = (ratio[0] / slack**2, ratio[1] * slack**2), (days[0] - stray, days[1] + stray)
        found = _further_name(legs, trips, *free(), ratio, days, taken)
        found = found or _further_name(legs, trips, *free(), *looser, taken)
        if not found:
            break
        trips += found
    outs, backs = free()
    # Any sum can be made up from a busy name's legs, so these need a name that does little else.
    if min(len(outs), len(backs)) and (len(outs) <= len(trips) or circuit.route.grouping == "pieces"):
        later = days[0], days[1] + PRIORS.longest_gap
        trips += _in_pieces(outs, backs, ratio, later)
        trips += [(out, back) for back, out in _in_pieces(*free()[::-1], *reverse(ratio, later))]
        outs, backs = free()
        if len(outs) <= len(trips):
            widest = PRIORS.tolerances[-2] if len(backs) <= len(trips) else 0
            trips += _one_to_one(
                outs, backs, (ratio[0] - widest, ratio[1] + widest), (days[0] - stray, later[1])
            )
    return trips


def _shares(legs: Legs, trips: list[Trip]) -> Floats:
    return np.array([legs.amount[list(back)].sum() / legs.amount[list(out)].sum() for out, back in trips])


def _with_next_piece(legs: Legs, trips: list[Trip], taken: set[int]) -> list[Trip]:
    """Add one more instalment to the trips, if that brings them steadily nearer to the whole sum.

    Where instalments are fixed shares, some of them fit as well as all of them.
    """
    used, short = taken.union(legs.flat(trips)[1].tolist()), 1 - np.median(_shares(legs, trips))
    for end, step in ((-1, 1), (0, -1)):
        longer = [
            (out, tuple(sorted((*back, back[end] + step))))
            for out, back in trips
            if back[end] + step in legs.of_same_names(np.array(back[:1])) and back[end] + step not in used
        ]
        if longer and short > PRIORS.tolerances[-1]:
            shares = _shares(legs, longer)
            steady = np.abs(shares - np.median(shares)) <= PRIORS.tolerances[-3]
            if (
                steady.sum() >= max(PRIORS.fewest_trips, 0.7 * len(trips))
                and abs(1 - np.median(shares)) < short
            ):
                kept = [trip for trip, fits in zip(longer, steady, strict=True) if fits]
                return kept if len(set(legs.flat(kept)[1])) == len(legs.flat(kept)[1]) else []
    return []


def _closest(pairs: pl.DataFrame, ratio: Ratio, days: Days) -> pl.DataFrame:
    misfit = (pl.col("ratio") - sum(ratio) / 2).abs() / (ratio[1] - ratio[0])
    misfit += (pl.col("lag") - sum(days) / 2).abs() / (days[1] - days[0])
    return assign(pairs.sort(misfit, "left", "right"))


def _as_trips(pairs: pl.DataFrame, left: pl.DataFrame, right: pl.DataFrame) -> list[Trip]:
    lefts, rights = left["leg"].gather(pairs["left"]), right["leg"].gather(pairs["right"])
    return [((one,), (other,)) for one, other in zip(lefts, rights, strict=True)]


def _one_to_one(outs: pl.DataFrame, backs: pl.DataFrame, ratio: Ratio, days: Days) -> list[Trip]:
    if outs.is_empty() or backs.is_empty():
        return []
    return _as_trips(_closest(candidates(outs, backs, days=days, ratio=ratio), ratio, days), outs, backs)


def _in_pieces(wholes: pl.DataFrame, pieces: pl.DataFrame, ratio: Ratio, days: Days) -> list[Trip]:
    found: dict[int, list[int]] = {}
    pairs = match_sums(wholes, pieces, days=days, ratio=ratio, most=PRIORS.most_pieces, pool=10)
    for (whole,), (piece,) in _as_trips(pairs, wholes, pieces):
        found.setdefault(whole, []).append(piece)
    return [((whole,), tuple(parts)) for whole, parts in found.items()]


def _further_name(
    legs: Legs,
    trips: list[Trip],
    outs: pl.DataFrame,
    backs: pl.DataFrame,
    ratio: Ratio,
    days: Days,
    taken: set[int],
) -> list[Trip]:
    """Find another payer for the payments left over, or else another payee for the receipts."""
    paid, came = legs.flat(trips)
    if found := _best_partner(legs, outs, came, ratio, days, taken):
        return found
    found = _best_partner(legs, backs, paid, *reverse(ratio, days), taken)
    return [(out, back) for back, out in found]


def _best_partner(
    legs: Legs, left: pl.DataFrame, known: np.ndarray, ratio: Ratio, days: Days, taken: set[int]
) -> list[Trip]:
    if left.is_empty():
        return []
    kind, amounts, dates = legs.of_same_kind(known[0]), column(left, "amount"), column(left, "date")
    free = np.ones(len(legs.day), np.bool_)
    free[[*legs.of_same_names(known), *taken]] = False
    near = (legs.amount[kind] >= amounts.min() * ratio[0] / 2) & (
        legs.amount[kind] <= amounts.max() * ratio[1] * 2
    )
    others = kind.start + np.flatnonzero(free[kind] & near)
    in_time = (legs.day[others] >= dates.min() + days[0]) & (legs.day[others] <= dates.max() + days[1])
    frame = legs.frame.select("leg", "date", "amount", "party")
    fitting = frame[others[in_time]]
    pairs = candidates(left, fitting, days=days, ratio=ratio)
    if pairs.is_empty():
        return []
    linked, tolerance = fitting[pairs["right"]], (ratio[1] - ratio[0]) / sum(ratio)
    at, names = column(linked, "leg"), np.count_nonzero(np.diff(legs.party[kind])) + 1
    # Sums of a size that few names deal in are unlikely from anyone, so the whole book may give the chance.
    own = (
        amount_chance(linked, frame[legs.of_same_names(at)], tolerance=tolerance, on=["party"])
        * legs.siblings[at]
    )
    anyone = amount_chance(linked, frame[others], tolerance=tolerance) * len(others)
    window = min((days[1] - days[0] + 1) / legs.span, 1)
    pairs = pairs.with_columns(linked["party"], own=-np.log(own * window), anyone=-np.log(anyone * window))
    pairs = pairs.with_columns(siblings=legs.siblings[at])
    table = (
        pairs.unique(["party", "left"], keep="first", maintain_order=True)
        .unique("right", keep="first", maintain_order=True)
        .group_by("party", maintain_order=True)
        .agg(pl.sum("own", "anyone"), pl.first("siblings"), hits=pl.len())
    )
    hits, siblings = column(table, "hits"), column(table, "siblings")
    ways = gammaln(len(left) + 1) - gammaln(hits + 1) - gammaln(len(left) - hits + 1)
    surprise = np.maximum(table["own"].to_numpy() - np.log(names), table["anyone"].to_numpy()) - ways
    surprise[(hits < PRIORS.fewest_trips) & (2 * hits < siblings)] = -np.inf
    if surprise.max() < -np.log(_NEW_NAME_CHANCE):
        return []
    return _as_trips(
        _closest(pairs.filter(party=table["party"][int(surprise.argmax())]), ratio, days), left, fitting
    )
