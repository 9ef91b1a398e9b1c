"""Names against their peers: the search favours the large, the new, the related and the single-purpose.

The test takes each name's size and spell of activity as given. So giving some names more of the search,
at the cost of the others, leaves the false-alarm rate as it was.
"""

import numpy as np

from ledgertrace.evidence.terms import Term
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.round_tripping.legs import TripLegs
from ledgertrace.schemes.round_tripping.priors import PRIORS

_MIRROR = 50  # the odds that two names earn by dealings alike in total and dates, roughly
_LEAST_ALIKE = 1e-4  # so that a pair that mirrors no one gains nothing by being the least unlike


class Names:
    """What each name of some `legs` is like, by its number.

    `prominence` is its share of the search over the average among its `peers`, the names of its kind.
    `two_way` has, for each basis, the two names of each party that is both a payee and a payer.
    """

    def __init__(self, legs: TripLegs) -> None:
        self.legs, self.size, self.party = legs, legs.size, legs.party[legs.start]
        self.first, self.last = legs.day[legs.start], legs.day[legs.start + legs.size - 1]
        self.total = np.add.reduceat(legs.amount, legs.start, dtype=float)
        # On this scale 1 is a real difference.
        scales = [[PRIORS.like_totals], [PRIORS.like_days], [PRIORS.like_days]]
        self._outline = np.array([np.log(self.total), self.first, self.last]) / scales
        self.prominence, self.peers = np.ones(len(self.size)), np.ones(len(self.size))
        self.two_way: dict[int, tuple[Ints, Ints]] = {}
        for is_cash in legs.bases:
            payees, payers = legs.sides(is_cash)
            for side in (payees, payers):
                self.prominence[side], self.peers[side] = self._prominence(side), len(side)
            _, paid, paying = np.intersect1d(self.party[payees], self.party[payers], True, True)
            self.two_way[is_cash] = payees[paid], payers[paying]

    def _prominence(self, side: Ints) -> Floats:
        """Share out the search in equal parts: to all, to the large, the large and new, and the related."""
        active = (self.last - self.first)[side] + PRIORS.like_days
        large = _ranks(self.size[side] / self.total[side])
        new = _ranks(self.size[side] * np.log(active / (self.legs.span + PRIORS.like_days)))
        is_related = np.isin(self.party[side], self.legs.related)
        parts = [np.ones(len(side)), 1 / large, 1 / _ranks(large + new), is_related]
        return np.asarray(np.mean([part / part.mean() for part in parts if part.any()], axis=0))

    def ranked(self, some: Ints) -> Ints:
        """Put some names in order, the most prominent first."""
        return some[np.argsort(-self.prominence[some], kind="stable")]

    def likeness(self, payee: Ints | int, payer: Ints | int) -> Floats:
        """Tell, from 0 to 1, how nearly some pairs' dealings agree in total and in first and last days."""
        return np.asarray(np.exp(-sum(np.abs(each[payee] - each[payer]) for each in self._outline)))

    def pairs_searched(self, payee: Ints, payer: Ints) -> Floats:
        """Count the pairs like each of some, over their share. Half of the search is for one name alone."""
        alone = np.array([len(self.two_way.get(is_cash, [[]])[0]) for is_cash in (False, True)])
        is_cash = self.legs.is_cash[self.legs.start[payee]]
        is_one = self.party[payee] == self.party[payer]
        return 2 * np.where(is_one, alone[is_cash], self.peers[payee] * self.peers[payer])

    def rough_odds(self, payee: Ints, payer: Ints) -> Floats:
        """Estimate quickly the odds that `terms` would give some pairs."""
        return self.prominence[payee] * self.prominence[payer] * (1 + _MIRROR * self.likeness(payee, payer))

    def terms(self, payee: int, payer: int) -> tuple[Term, Term]:
        """Give a pair's share of the search over the average one, in two factors.

        The first is for standing out. The second is for dealings of like size and dates, as two names
        have when neither has other business. Half of the search does not expect that.
        """
        is_cash = self.legs.is_cash[self.legs.start[payee]]
        standing = self.prominence[payee] * self.prominence[payer]
        if self.party[payee] == self.party[payer]:
            payees, payers = self.two_way[is_cash]
            weights = self.prominence[payees] * self.prominence[payers]
            standing /= weights.mean()
        else:
            payees, payers = np.array([payee]), self.legs.names_of_kind(is_cash, is_out=False)
            weights = self.prominence[payers]
        # Two such names also have as many legs, which is the rarer the more they have.
        as_many = 1 + self.size[payees] * (self.size[payees] == self.size[payers])
        alike = self.likeness(payees, payers) * as_many + _LEAST_ALIKE
        mirror = (1 + alike[np.searchsorted(payers, payer)] / np.average(alike, weights=weights)) / 2
        more = "more" if standing > 1 else "less"
        stands = f"These names stand out {more} than most, as large, new or related."
        mirrors = (
            "The two sides' dealings are alike in total, and start and stop together."
            if mirror > 1
            else "The two sides' dealings differ in total or in their dates, so one has other business."
        )
        return (
            Term(name="Names that stand out", kind="behaviour", weight=np.log(standing), detail=stands),
            Term(name="Little other business", kind="behaviour", weight=np.log(mirror), detail=mirrors),
        )


def _ranks(values: Floats | Ints) -> Floats:
    """Rank values from 1. Equal ones share their average rank."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[place])
