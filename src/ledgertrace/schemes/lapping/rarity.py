"""How likely an amount is to turn up by chance, going by the other amounts of the book."""

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.schemes.lapping.arrays import Floats, Ints

# Amounts are counted in bins that each span a factor of 1.65: narrow enough to follow a book's prices,
# and wide enough that one customer's cluster does not look rare.
BIN_WIDTH = 0.5
BINS = 90

# An amount is classed by the largest of these that divides it: a cent, ten cents, and so on up to 10,000.
STEPS = CENT * 10 ** np.arange(7)

# More amounts than this do not change a histogram.
SAMPLE = 20_000


class Rarity:
    """The spread of a pool of amounts: their sizes, and how often they are round."""

    def __init__(self, pool: Ints) -> None:
        sample = pool[:: len(pool) // SAMPLE + 1]
        self._sizes = (np.bincount(_bins(sample), minlength=BINS) + 1) / (len(sample) + 1) / BIN_WIDTH
        counts = np.bincount(_roundness(sample), minlength=len(STEPS))
        expected = 0.9 * CENT / STEPS
        self._rounds = np.maximum((counts + expected) / (len(sample) + 1), expected)

    def near(self, amounts: Ints, tolerance: float) -> Floats:
        """Give the chance that an amount from the pool lies within a relative tolerance of each amount."""
        return np.minimum(self._sizes[_bins(amounts)] * 2 * tolerance, 1.0)

    def exact(self, amounts: Ints) -> Floats:
        """Give the chance that an amount from the pool equals each amount, if no price recurs."""
        roundness = _roundness(amounts)
        grid = self._rounds[roundness] * STEPS[roundness] / 0.9
        return np.minimum(self._sizes[_bins(amounts)] * grid / amounts, 1.0)


def price_list_factor(party: Ints, amount: Ints) -> float:
    """Say how much more often different customers' invoices coincide than their spread would suggest.

    Goods sold from a price list put amounts on a lattice. Good and Turing's estimate measures that from
    the amounts that exactly two customers have, so a few very common prices do not distort it.
    """
    order = np.argsort(amount, kind="stable")
    amount, party = amount[order], party[order]
    is_new = np.concatenate([[True], (np.diff(amount) != 0) | (np.diff(party) != 0)])
    values, customers = np.unique(amount[is_new], return_counts=True)
    once = values[customers == 1]
    expected = Rarity(values).exact(once).sum() * is_new.sum()
    return max(1.0, 2 * np.count_nonzero(customers == 2) / (float(expected) + 1))


def _bins(amounts: Ints) -> Ints:
    return (np.log(amounts) / BIN_WIDTH).astype(np.int64)


def _roundness(amounts: Ints) -> Ints:
    roundness: Ints = (amounts[:, None] % STEPS[1:] == 0).sum(axis=1)
    return roundness
