"""Names against their peers: the search favours the large, the new, the related and the single-purpose.

The test takes each name's size and spell of activity as given. So giving some names more of the search,
at the cost of the others, leaves the false-alarm rate as it was.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.round_tripping.legs import TripLegs
from ledgertrace.schemes.round_tripping.priors import PRIORS


def _ranks(values: Floats) -> Floats:
    """Rank values from 1. Equal ones share their average rank."""
    order = np.argsort(values)
    starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
    ties, ranks = np.diff(starts, append=len(values)), np.empty(len(values))
    ranks[order] = np.repeat(starts + (ties + 1) / 2, ties)
    return ranks


class NameProfiles:
    """The names of one kind of leg. `name` has their numbers, and the other arrays describe them."""

    def __init__(self, legs: TripLegs, name: Ints, related: Ints) -> None:
        start, size = legs.start[name], legs.size[name]
        self.name, self.party, self.size = name, legs.party[start], size
        first, last = legs.day[start], legs.day[start + size - 1]
        self.total = total = np.log(
            np.add.reduceat(legs.amount[legs.span_of(name)], start - start[0], dtype=float)
        )
        # Totals and first and last days, on a scale where 1 is a real difference.
        self.outline = np.array(
            [total / PRIORS.like_totals, first / PRIORS.like_days, last / PRIORS.like_days]
        )
        large = _ranks(np.log(size * 1.0) - total)
        new = _ranks(size * np.log((last - first + PRIORS.like_days) / (legs.span + PRIORS.like_days)))
        shares = [
            np.ones(len(size)),
            1 / large,
            1 / _ranks(large + new),
            np.isin(self.party, related) * 1.0,
        ]
        self.prominence: Floats = np.mean([share / share.mean() for share in shares if share.any()], axis=0)
        self.ranked = np.argsort(-self.prominence, kind="stable")

    def mirrors(self, others: "NameProfiles", top: int) -> Ints:
        """Give the name that is most like each of the most prominent names of the other side."""
        theirs = others.outline[:, others.ranked[:top]].T
        return np.array([np.abs(self.outline - each[:, None]).sum(0).argmin() for each in theirs])


@dataclass(frozen=True)
class Peers:
    """The payees and payers of one basis: cash, or bills and invoices."""

    payees: NameProfiles
    payers: NameProfiles

    @cached_property
    def two_way(self) -> tuple[Ints, Ints]:
        """The names that are on both sides, by their positions on each."""
        return np.intersect1d(self.payees.party, self.payers.party, assume_unique=True, return_indices=True)[
            1:
        ]

    def odds(self, payee_party: int, payer_party: int) -> tuple[float, float]:
        """Give a pair's share of the search over the average one, in two factors.

        The first is for standing out. The second is for dealings of like size and dates, as two names
        have when neither has other business. Half of the search does not expect that.
        """
        payees, payers = self.payees, self.payers
        payee, payer = np.searchsorted(payees.party, payee_party), np.searchsorted(payers.party, payer_party)
        standing = payees.prominence[payee] * payers.prominence[payer]
        if payee_party == payer_party:
            paid, paying = self.two_way
            weights = payees.prominence[paid] * payers.prominence[paying]
            standing, own = standing / weights.mean(), np.searchsorted(paying, payer)
        else:
            paid, paying, weights, own = (
                np.array([payee]),
                np.arange(len(payers.party)),
                payers.prominence,
                payer,
            )
        alike = np.exp(-np.abs(payees.outline[:, paid] - payers.outline[:, paying]).sum(0))
        # Two such names also have as many legs, which is the rarer the more they have.
        alike *= 1 + payees.size[paid] * (payees.size[paid] == payers.size[paying])
        alike += 1e-4  # a pair that mirrors no one gains nothing by being the least unlike
        return float(standing), float(1 + alike[own] / np.average(alike, weights=weights)) / 2
