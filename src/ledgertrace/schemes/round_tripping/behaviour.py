"""Names against their peers: the search favours the large, the new, the related and the single-purpose.

The test takes each name's size and spell of activity as given. So giving some names more of the search,
at the cost of the others, leaves the false-alarm rate as it was.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.models.arrays import Floats
from ledgertrace.schemes.round_tripping.legs import Ints, column, narrow
from ledgertrace.schemes.round_tripping.priors import PRIORS


def outline(log_total: Floats, first: Ints, last: Ints) -> Floats:
    """Place names by their totals and their first and last days, on a scale where 1 is a real difference."""
    return np.array([log_total / PRIORS.like_totals, first / PRIORS.like_days, last / PRIORS.like_days])


def _ranks(values: Floats | Ints) -> Floats:
    # Importing `scipy.stats` for its ranks would take longer than a small scan's search.
    return pl.Series(values).rank("average").to_numpy()


class Names:
    """One kind of leg, by name. `name` gives each leg's position in the arrays that describe the names."""

    def __init__(self, legs: pl.DataFrame, related: Ints, span: int) -> None:
        self.leg, self.day = (narrow(column(legs, name)) for name in ("leg", "date"))
        opens = np.diff(party := column(legs, "party"), prepend=-1) != 0
        self.name, start = narrow(np.cumsum(opens) - 1), np.flatnonzero(opens)
        self.party, size = party[start], np.bincount(self.name)
        first, last = self.day[start], self.day[start + size - 1]
        total = np.log(np.bincount(self.name, column(legs, "amount")))
        self.outline = outline(total, first, last)
        large = _ranks(np.log(size * 1.0) - total)
        new = _ranks(size * np.log((last - first + PRIORS.like_days) / (span + PRIORS.like_days)))
        shares = [
            np.ones(len(size)),
            1 / large,
            1 / _ranks(large + new),
            np.isin(self.party, related) * 1.0,
        ]
        self.prominence: Floats = np.mean([share / share.mean() for share in shares if share.any()], axis=0)
        self.ranked = np.argsort(-self.prominence, kind="stable")

    def mirrors(self, others: "Names", top: int) -> Ints:
        """Give the name that is most like each of the most prominent names of the other side."""
        apart = np.abs(self.outline[:, None] - others.outline[:, others.ranked[:top], None])
        return np.asarray(apart.sum(0).argmin(1))


@dataclass(frozen=True)
class Peers:
    """The payees and payers of one basis: cash, or bills and invoices."""

    payees: Names
    payers: Names

    @cached_property
    def two_way(self) -> tuple[Ints, Ints]:
        """The names that are on both sides, by their positions on each."""
        return np.intersect1d(self.payees.party, self.payers.party, return_indices=True)[1:]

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
        # A pair that mirrors no one gains nothing by being the least unlike.
        alike = np.exp(-np.abs(payees.outline[:, paid] - payers.outline[:, paying]).sum(0)) + 1e-4
        return float(standing), float(1 + alike[own] / np.average(alike, weights=weights)) / 2
