"""Receipts and journal entries that credit several customers, and how surprising each one is."""

from copy import copy

import numpy as np

from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask, dated, paired
from ledgertrace.schemes.lapping.settlement import Settlement

# A customer is usually banked with others if that is so of most of its payments, or of several receipts
# in which nothing is odd. Sharing a receipt then says nothing.
USUALLY = 0.7
SEVERAL = 3

# Related customers share receipts honestly, so leaving a ring out lowers the rate by at most this factor.
MOST_EXCEPTIONAL = 20


class Sharing:
    """Which payments share a receipt with another customer's, and how often that happens by chance."""

    def __init__(self, book: Settlement) -> None:
        payments, customers = book.accounts.payments, len(book.accounts.names)
        numbers, first, receipt = np.unique(payments.receipt, return_index=True, return_inverse=True)
        others = np.bincount(receipt, payments.party != payments.party[first][receipt])
        self.shared = ((others > 0) & (numbers >= 0))[receipt]
        ordinary = self.shared & (np.bincount(receipt, book.odd) == 0)[receipt]
        is_new = np.diff(dated(payments.party, payments.day), prepend=-1) != 0
        self.batched = (np.bincount(payments.party[ordinary & is_new], minlength=customers) >= SEVERAL) | (
            np.bincount(payments.party, self.shared, customers)
            > USUALLY * np.bincount(payments.party, minlength=customers)
        )
        # Payments that tell nothing get no number. The rate is per pair of one day, among all the others.
        counted = (payments.receipt >= 0) & ~self.batched[payments.party]
        self.receipt = np.where(counted & self.shared, receipt, -1)
        telling = self.receipt >= 0
        self.tells = bool(telling.any())
        self._telling = payments.party[telling], receipt[telling]
        self._possible = _pairs(payments.day[counted]) - _pairs(dated(payments.party, payments.day)[counted])
        self._rate = self._rate_of(*self._telling)

    def beside(self, parties: Ints) -> "Sharing":
        """Judge a few customers by the others, so that a scheme's own receipts do not make it look usual."""
        party, receipt = self._telling
        others, judged = ~np.isin(party, parties), copy(self)
        judged._rate = max(self._rate_of(party[others], receipt[others]), self._rate / MOST_EXCEPTIONAL)
        return judged

    def _rate_of(self, party: Ints, receipt: Ints) -> float:
        return min(1.0, (_pairs(receipt) - _pairs(paired(party, receipt)) + 1) / (self._possible + 1))

    def odds(self, payment: Ints, other: Ints) -> Floats:
        """Give the odds against chance that two payments of a day share a receipt, or 0 if they do not."""
        together: Mask = (self.receipt[payment] == self.receipt[other]) & (self.receipt[payment] >= 0)
        return together / self._rate


def _pairs(keys: Ints) -> int:
    counts = np.unique(keys, return_counts=True)[1]
    return int((counts * (counts - 1)).sum()) // 2
