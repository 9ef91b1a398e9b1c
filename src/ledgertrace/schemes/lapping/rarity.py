"""How likely an amount is to turn up by chance, going by the other amounts of the book."""

from collections import Counter

import numpy as np

from ledgertrace.books.money import CENT, UNIT
from ledgertrace.schemes.lapping.accounts import Items
from ledgertrace.schemes.lapping.arrays import (
    Floats,
    Index,
    Ints,
    Mask,
    dated,
    occurrences,
    paired,
)

# Amounts are counted in bins that each span a factor of 1.65: narrow enough to follow a book's prices,
# and wide enough that one customer's cluster does not look rare.
BIN_WIDTH = 0.5
BINS = 90

# An amount is classed by the largest of these that divides it: a cent, ten cents, and so on up to 10,000.
STEPS = CENT * 10 ** np.arange(7)

# More amounts than this do not change a histogram.
SAMPLE = 20_000

# Fees, list prices and agreed instalments come in multiples of this.
ROUND = UNIT // 2

# A slowly growing hole leaves this many amounts of about one size. Only more make the size a common one.
NEIGHBOURS = 3

# Up to this many partners may share a job's bill, and this many different sums show that they do.
MOST_PARTNERS = 12
FEWEST_SHARED_BILLS = 3


class Rarity:
    """The spread of a pool of amounts: their sizes, and how often they are round."""

    def __init__(self, pool: Ints) -> None:
        self.pool = np.sort(pool)
        distinct = self.pool[np.diff(self.pool, prepend=0) > 0]
        sample = distinct[:: len(distinct) // SAMPLE + 1]
        self._sizes = (np.bincount(_bins(sample), minlength=BINS) + 1) / (len(sample) + 1) / BIN_WIDTH
        counts = np.bincount(_roundness(sample), minlength=len(STEPS))
        expected = 0.9 * CENT / STEPS
        self._rounds = np.maximum((counts + expected) / (len(sample) + 1), expected)

    def near(self, amounts: Ints, tolerance: float) -> Floats:
        """Give the chance that an amount from the pool lies within a relative tolerance of each amount."""
        low, high = (np.searchsorted(self.pool, amounts * (1 + sign * tolerance)) for sign in (-1, 1))
        crowded = (high - low - NEIGHBOURS) / len(self.pool)
        return np.maximum(self._sizes[_bins(amounts)] * 2 * tolerance, crowded)

    def recurring(self, amounts: Ints, spared: Floats | float) -> Floats:
        """Give the share of the pool that equals each amount, beyond some spared occurrences."""
        shares: Floats = np.maximum(occurrences(self.pool, amounts) - spared, 0) / max(len(self.pool), 1)
        return shares

    def coincidences(self, amounts: Ints) -> Floats:
        """Give how often a pool of this size may hold each amount by chance: the mean and two deviations."""
        mean = np.where(is_round(amounts), 0, len(self.pool) * self.exact(amounts))
        counts: Floats = mean + 2 * np.sqrt(mean)
        return counts

    def exact(self, amounts: Ints) -> Floats:
        """Give the chance that an amount from the pool equals each amount, if no price recurs."""
        roundness = _roundness(amounts)
        grid = self._rounds[roundness] * STEPS[roundness] / 0.9
        return np.minimum(self._sizes[_bins(amounts)] * grid / amounts, 1.0)


def is_round(amounts: Ints) -> Mask:
    """Mark the amounts that people choose: round ones, and thirds of round ones."""
    marks: Mask = (amounts % ROUND == 0) | ((3 * amounts + 2 * CENT) % (10 * UNIT) <= 4 * CENT)
    return marks


def once_each(party: Ints, amount: Ints) -> Ints:
    """Count an amount once for each customer, unless it is round. One customer's price is not common."""
    pairs = paired(party, amount)
    order = np.argsort(pairs)
    kept: Ints = amount[order[is_round(amount[order]) | (np.diff(pairs[order], prepend=0) != 0)]]
    return kept


def price_list_factor(prices: Rarity) -> float:
    """Say how much more often different customers' invoices coincide than their spread would suggest.

    Goods sold from a price list put amounts on a lattice. Good and Turing's estimate measures that from
    the amounts that exactly two customers have, so a few very common prices do not distort it.
    """
    values, customers = np.unique(prices.pool[~is_round(prices.pool)], return_counts=True)
    expected = float(prices.exact(values[customers == 1]).sum()) * len(prices.pool)
    return max(1.0, 2 * np.count_nonzero(customers == 2) / (expected + 1))


def billed_alike(invoices: Items, chosen: Ints) -> set[tuple[int, int]]:
    """Find the customers who are mostly billed the same sums on the same days. They match by design."""
    party, amount = invoices.party[chosen], invoices.amount[chosen]
    bills = dated(amount, invoices.day[chosen])
    first, second = Index(bills).within(bills, bills, MOST_PARTNERS)
    apart = party[first] != party[second]
    triples = set(
        zip(
            party[first[apart]].tolist(),
            party[second[apart]].tolist(),
            amount[first[apart]].tolist(),
            strict=True,
        )
    )
    return {
        pair
        for (one, other), count in Counter(triple[:2] for triple in triples).items()
        if count >= FEWEST_SHARED_BILLS and 2 * count >= len(np.unique(amount[party == one]))
        for pair in ((one, other), (other, one))
    }


def _bins(amounts: Ints) -> Ints:
    return (np.log(amounts) / BIN_WIDTH).astype(np.int64)


def _roundness(amounts: Ints) -> Ints:
    roundness: Ints = (amounts[:, None] % STEPS[1:] == 0).sum(axis=1)
    return roundness
