"""How long each customer takes to settle, and the odds that it slowed down in a given span of time."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ledgertrace.schemes.lapping.arrays import Floats, Ints, dated, means, occurrences, paired, spans
from ledgertrace.schemes.lapping.settlement import Settlement

# A customer needs this many receipts to show a habit and a change in it.
FEWEST_RECEIPTS = 6

# The book's time is cut into this many slices, and a change in lateness has a shape over them: a steady
# drift, a ramp that starts later, or a step that lasts for a span with at least one slice before it.
SLICES = 24
_TIME = np.arange(SLICES)
SHAPES = np.array(
    [np.maximum(_TIME - start, 0) for start in range(SLICES - 2)]
    + [
        (start <= _TIME) & (stop > _TIME)
        for start, stop in combinations([*range(1, SLICES + 1)], 2)
        if stop == SLICES or (stop % 2 == 0 and stop > start + 1)
    ],
    dtype=np.float32,
)
DRIFT, RAMPS, STEPS = np.arange(1), np.arange(SLICES - 2), np.arange(SLICES - 2, len(SHAPES))

# Honest customers drift, slide, and now and then slow down at a time of their own, with these prior shares.
DRIFTERS = 0.15
FAMILIES = ((DRIFT, DRIFTERS), (RAMPS, 0.05), (STEPS, 0.02))

# The size of a change has Zellner's prior, this many times as vague as a single receipt.
VAGUENESS = 4


@dataclass(frozen=True)
class Receipts:
    """One row for each customer and pay day, for the customers who pay often enough."""

    parties: Ints  # the book's number for each customer
    customer: Ints  # a position in `parties`
    day: Ints
    lateness: Floats  # days beyond the customer's mean, less what slows everyone, such as a holiday
    slice: Ints  # when the receipt was expected

    def of(self, customers: Ints) -> "Receipts":
        """Keep some customers, given in rising order."""
        customer, rows = spans(*(np.searchsorted(self.customer, customers + end) for end in (0, 1)))
        return Receipts(
            self.parties[customers], customer, self.day[rows], self.lateness[rows], self.slice[rows]
        )


def list_receipts(book: Settlement, fewest_customers: int) -> Receipts | None:
    """Gather the days to settle, or give nothing if too few customers have a habit to compare."""
    paid = _dated_payments(book)
    payments, issued = book.accounts.payments, book.accounts.invoices.day[book.invoice[paid]]
    is_first = np.diff(dated(payments.party, payments.day)[paid], prepend=-1) != 0
    party, day = payments.party[paid[is_first]], payments.day[paid[is_first]]
    wait = day - means(is_first.cumsum() - 1, issued)
    regular = np.bincount(party)[party] >= FEWEST_RECEIPTS
    parties, customer = np.unique(party[regular], return_inverse=True)
    if len(parties) < fewest_customers:
        return None
    lateness = wait[regular] - means(customer, wait[regular])[customer]
    expected = day[regular] - lateness
    slices = np.searchsorted(np.quantile(expected, np.arange(1, SLICES) / SLICES), expected)
    # Each customer has one vote on what is usual at the time, so that a few busy victims cannot set it.
    cell = slices * len(parties) + customer
    votes, voted = (
        np.bincount(cell, each, SLICES * len(parties)).reshape(SLICES, -1) for each in (lateness, None)
    )
    for number in np.flatnonzero(voted.any(axis=1)):
        voters = voted[number] > 0
        lateness[slices == number] -= np.median(votes[number, voters] / voted[number, voters])
    return Receipts(parties, customer, day[regular], lateness - means(customer, lateness)[customer], slices)


def _dated_payments(book: Settlement) -> Ints:
    """Find the payments whose invoice is certain: they name it, or their sum does not recur."""
    payments, paid = book.accounts.payments, np.flatnonzero(book.invoice >= 0)
    reference, sums = payments.reference[paid], paired(payments.party[paid], payments.amount[paid])
    is_named = (reference != 0) & (reference == book.accounts.invoices.reference[book.invoice[paid]])
    is_certain = is_named.copy()
    is_certain[~is_named] = occurrences(np.sort(sums[~is_named]), sums[~is_named]) == 1
    certain: Ints = paid[is_certain]
    return certain


class Slowdowns:
    """Each shape fitted to each customer's lateness. The tables are customers by shapes."""

    def __init__(self, receipts: Receipts) -> None:
        cell, cells = receipts.customer * SLICES + receipts.slice, len(receipts.parties) * SLICES
        counts, sums = (
            np.bincount(cell, weights, cells).reshape(-1, SLICES).astype(np.float32)
            for weights in (None, receipts.lateness)
        )
        self.sizes = counts.sum(axis=1, keepdims=True)
        # Dates are whole days, so no habit is exact to less than a day.
        spread = np.bincount(receipts.customer, receipts.lateness**2 + 1)[:, None].astype(np.float32)
        covariance = np.maximum(sums @ SHAPES.T, 0)
        variance = counts @ SHAPES.T**2 - (counts @ SHAPES.T) ** 2 / self.sizes + 1e-2
        shrink = 1 / (1 + VAGUENESS * self.sizes)
        explained = np.minimum(covariance**2 / variance / spread, 1)
        self.occam = np.log(shrink) / 2  # the price of fitting a size
        self.log_factors = self.occam - (self.sizes - 1) / 2 * np.log1p(-explained * (1 - shrink))

    def log_odds(self) -> Floats:
        """Give the log odds of each shape, against a customer that is steady or drifts."""
        odds: Floats = self.log_factors - np.logaddexp(0, self.log_factors[:, DRIFT] + math.log(DRIFTERS))
        return odds
