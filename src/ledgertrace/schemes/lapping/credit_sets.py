"""The sets of one day's credits that could have come out of one receipt."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from ledgertrace.matching.settlement import NONE
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges, run_starts
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS

# A set has at most this many credits.
_LARGEST = 16


@dataclass(frozen=True)
class CreditSets:
    """Sets of credits. Those of each lie together in `pieces`, as `starts` and `sizes` say."""

    day: Ints
    amount: Ints
    weight: Floats  # how likely such a set is, against a single part-payment
    owner: Ints  # the customer, or `NONE` if there are several
    starts: Ints
    sizes: Ints
    pieces: Ints

    def members(self, chosen: Ints) -> tuple[Ints, Ints]:
        """List the credits of some sets: for each, its set's place in `chosen`, and its payment."""
        sizes = self.sizes[chosen]
        return np.repeat(np.arange(len(chosen)), sizes), self.pieces[ranges(self.starts[chosen], sizes)]


def credit_sets(paid: Payments, customers: Mask, most: int) -> CreditSets:
    """List the sets of some customers' credits, with up to `most` subsets from each day.

    Every credit stands alone, with the rest of its receipt, and with its customer's others of the day.
    Subsets are drawn from all the day's credits, or from its part-payments if that allows larger ones.
    """
    credits = np.flatnonzero(customers[paid.customer])
    in_part, numbered = credits[~paid.regular[credits]], credits[paid.receipt[credits] != NONE]
    pieces, sizes, weights = [credits], [np.ones(len(credits), np.int64)], [_weights(paid, credits[:, None])]
    pools = (
        (credits, paid.pay_day, 0),
        (numbered, paid.receipt, 0),
        (credits, paid.day, most),
        (in_part, paid.day, most),
    )
    for pool, key, subsets in pools:
        pool = pool[sort_order(key[pool])]
        starts = run_starts(key[pool])
        lengths = np.diff(starts, append=len(pool))
        for length in np.flatnonzero(np.bincount(lengths)[2 : _LARGEST + 1]).tolist():
            cells = pool[starts[lengths == length + 2, None] + np.arange(length + 2)]
            for places in _subsets(length + 2, subsets):
                sets = cells[:, places].reshape(-1, places.shape[1])
                pieces.append(sets.ravel())
                sizes.append(np.full(len(sets), sets.shape[1]))
                is_all = sets.shape[1] == length + 2 and pool is not credits
                weights.append(np.maximum(_weights(paid, sets), PRIORS.weight_of_another**2 * is_all))
    piece, size = np.concatenate(pieces), np.concatenate(sizes)
    start = np.cumsum(size) - size
    lowest, highest = (each.reduceat(paid.customer[piece], start) for each in (np.minimum, np.maximum))
    return CreditSets(
        paid.day[piece[start]],
        np.add.reduceat(paid.amount[piece], start),
        np.concatenate(weights),
        np.where(lowest == highest, lowest, NONE),
        start,
        size,
        piece,
    )


def _weights(paid: Payments, sets: Ints) -> Floats:
    whole = paid.regular[sets].sum(axis=1)
    return np.asarray(PRIORS.weight_of_another ** (sets.shape[1] - 1) * PRIORS.weight_of_whole**whole)


@cache
def _subsets(length: int, most: int) -> list[Ints]:
    """Choose among some places: all of them, then the pairs, the threes and so on while `most` allows."""
    found = [np.arange(length)[None]]
    for size in range(2, length):
        if (most := most - comb(length, size)) < 0:
            break
        found.append(np.array(list(combinations(range(length), size))))
    return found
