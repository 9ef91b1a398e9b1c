"""From the trips that were tested to all that belong with them: looser ones, instalments and more names."""

import numpy as np
from scipy.special import gammaln

from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.matching.matcher import Days, Ratio, assign, band, candidates, match_sums, paired
from ledgertrace.models.arrays import Ints, Mask, runs, sum_runs
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.round_tripping.legs import Trip, flat, reverse
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

# A further name is sought among this many of the sums that fit a leg, and this many of their names.
_NEAREST, _MOST_NAMES = 256, 32
_LEAST_STRAY = 3  # days


class Tracer:
    """Adds trips to a circuit, from the legs that are marked as free."""

    def __init__(self, names: Names, is_free: Mask) -> None:
        self._names, self._legs, self._is_free = names, names.legs, is_free

    def complete(self, circuit: Circuit) -> list[Trip]:
        """Add the trips that follow a circuit's terms a little less closely, or were paid in pieces."""
        trips = self.with_further_names(circuit)
        ratio, days = self._looser(circuit, 1)
        later = days[0], days[1] + PRIORS.longest_gap
        # Any sum can be made up from a busy name's legs, so these need a name that does little else.
        outs, backs = self._left_over(trips)
        if len(outs) <= len(trips) or circuit.grouping == "pieces":
            trips += self._in_pieces(outs, backs, ratio, later)
            outs, backs = self._left_over(trips)
            trips += [(out, back) for back, out in self._in_pieces(backs, outs, *reverse(ratio, later))]
            outs, backs = self._left_over(trips)
        if len(outs) <= len(trips):
            haggled = PRIORS.haggled if len(backs) <= len(trips) else 0
            earliest = self._looser(circuit, 2)[1][0]
            ratio = ratio[0] - haggled, ratio[1] + haggled
            trips += self._one_to_one(outs, backs, ratio, (earliest, later[1]))
        return trips

    def with_further_names(self, circuit: Circuit) -> list[Trip]:
        """Add the whole sums that fit a circuit's terms, under its own names and any that take turns."""
        trips, terms = list(circuit.trips), self._looser(circuit, 1)
        while True:
            trips += self._one_to_one(*self._left_over(trips), *terms)
            # Another name may keep a slightly different cut, or take a little longer.
            found = self._further_name(trips, *terms) or self._further_name(trips, *self._looser(circuit, 2))
            if not found:
                return trips
            trips += found

    def _looser(self, circuit: Circuit, times: int) -> tuple[Ratio, Days]:
        """Give a circuit's terms, with their ranges about doubled so many times."""
        (low, high), lags = circuit.ratio, self._legs.lags(circuit.trips)
        slack = (high / low) ** (times - 0.5)
        stray = times * max(int(np.ptp(lags)) // 2, _LEAST_STRAY)
        return (low / slack, high * slack), (int(lags.min()) - stray, int(lags.max()) + stray)

    def _left_over(self, trips: list[Trip]) -> tuple[Ints, Ints]:
        """Give the other free legs of some trips' names: those that went out, and those that came in."""
        outs, backs = (np.setdiff1d(self._legs.of_same_names(side), side, True) for side in flat(trips))
        return outs[self._is_free[outs]], backs[self._is_free[backs]]

    def _one_to_one(self, outs: Ints, backs: Ints, ratio: Ratio, days: Days) -> list[Trip]:
        """Pair legs on some terms, those nearest to the middle of the terms first."""
        pairs = candidates(self._legs.items(outs), self._legs.items(backs), days=days, ratio=ratio)
        if pairs.is_empty():
            return []
        misfit = np.abs(pairs["ratio"].to_numpy() - sum(ratio) / 2) / (ratio[1] - ratio[0])
        misfit += np.abs(pairs["lag"].to_numpy() - sum(days) / 2) / (days[1] - days[0])
        left, right = paired(assign(pairs[np.argsort(misfit, kind="stable")]), outs, backs)
        return [((out,), (back,)) for out, back in zip(left.tolist(), right.tolist(), strict=True)]

    def _in_pieces(self, wholes: Ints, pieces: Ints, ratio: Ratio, days: Days) -> list[Trip]:
        sides, most = (self._legs.items(wholes), self._legs.items(pieces)), PRIORS.most_pieces
        pairs = match_sums(*sides, days=days, ratio=ratio, most=most, pool=2 * most)
        found: dict[int, list[int]] = {}
        for whole, piece in np.transpose(paired(pairs, wholes, pieces)).tolist():
            found.setdefault(whole, []).append(piece)
        return [((whole,), tuple(parts)) for whole, parts in found.items()]

    def _further_name(self, trips: list[Trip], ratio: Ratio, days: Days) -> list[Trip]:
        """Find another payer for the payments left over, or else another payee for the receipts."""
        (paid, came), (outs, backs) = flat(trips), self._left_over(trips)
        if len(theirs := self._best_partner(outs, came, ratio, days)):
            return self._one_to_one(outs, theirs, ratio, days)
        return self._one_to_one(self._best_partner(backs, paid, *reverse(ratio, days)), backs, ratio, days)

    def _best_partner(self, left: Ints, known: Ints, ratio: Ratio, days: Days) -> Ints:
        """Give the legs that fit some `left` over, of one new name like the `known`, if beyond chance."""
        legs, names = self._legs, self._names
        linked = self._fitting(left, known, ratio, days) if len(left) else left
        if not len(linked):
            return linked
        starts, hits = runs(legs.name[linked])
        found = legs.name[linked[starts]]
        tolerance, window = (ratio[1] - ratio[0]) / sum(ratio), min((days[1] - days[0] + 1) / legs.span, 1)
        theirs = legs.items(legs.of_names(found))
        chance = amount_chance(legs.items(linked), theirs, tolerance=tolerance, on=["name"])
        expected = chance * legs.size[legs.name[linked]] * window
        log_ways = gammaln(len(left) + 1) - gammaln(hits + 1) - gammaln(len(left) - hits + 1)
        prior = names.prominence[found] / names.peers[found]
        surprise = np.log(prior) - sum_runs(np.log(expected), hits) - log_ways
        is_sure = surprise.max() >= -np.log(PRIORS.new_name_chance)
        return np.compress(is_sure & (legs.name[linked] == found[surprise.argmax()]), linked)

    def _fitting(self, left: Ints, known: Ints, ratio: Ratio, days: Days) -> Ints:
        """Give the legs that fit some `left` over, of the new names that have most such for their size."""
        legs = self._legs
        kind = legs.span_of(legs.names_of_kind(legs.is_cash[known[0]], legs.is_out[known[0]]))
        lows, highs = band(np.sort(legs.amount[left]), ratio)
        is_like = self._is_free[kind] & (legs.amount[kind] >= lows[0]) & (legs.amount[kind] <= highs[-1])
        is_like[legs.of_same_names(known) - kind.start] = False
        others = kind.start + np.flatnonzero(is_like)
        others = others[legs.amount[others] >= lows[highs.searchsorted(legs.amount[others])]]
        pairs = candidates(legs.items(left), legs.items(others), days=days, ratio=ratio, nearest=_NEAREST)
        trial, found = paired(pairs, left, others)
        # A name counts once for each leg that it fits, and so does each of its own legs.
        linked = np.unique(found[first_rows(group_numbers(legs.name[found], trial))])
        found, hits = np.unique(legs.name[linked], return_counts=True)
        best = found[np.argsort(-(hits**2) / legs.size[found], kind="stable")[:_MOST_NAMES]]
        return np.compress(np.isin(legs.name[linked], best), linked)
