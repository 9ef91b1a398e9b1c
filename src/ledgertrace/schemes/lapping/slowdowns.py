"""How long each customer takes to settle, and the odds that it slowed down in a given span of time."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ledgertrace.schemes.lapping.arrays import Floats, Ints, dated, means, occurrences, paired
from ledgertrace.schemes.lapping.settlement import Settlement

# A customer needs this many receipts to show a habit and a change in it.
FEWEST_RECEIPTS = 6

# The book's time is cut into this many slices. A span is two or more, with at least one before it.
SLICES = 24
STARTS, STOPS = (ends + 1 for ends in np.triu_indices(SLICES, 2))

# Honest customers drift, and now and then slow down at a time of their own. These are the prior shares.
# The second is lowered where a large book shows that few do so with these log odds.
DRIFTERS, SLOWERS = 0.15, 0.02
CLEAR_SLOWDOWN = 3.0

# The size of a change has Zellner's prior, this many times as vague as a single receipt.
VAGUENESS = 4

# Lateness that goes on rising through a span, by this share of its step, may be a slump and not a theft.
STEEPEST = 0.4


@dataclass(frozen=True)
class Receipts:
    """One row for each customer and pay day, for the customers who pay often enough."""

    parties: Ints  # the book's number for each customer
    customer: Ints  # a position in `parties`
    day: Ints
    lateness: Floats  # days beyond the customer's mean, less what slows everyone, such as a holiday
    slice: Ints  # when the receipt was expected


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
    for number in np.flatnonzero(np.bincount(slices)):
        lateness[slices == number] -= np.median(lateness[slices == number])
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
    """A step in each customer's lateness, fitted for each span. The tables are customers by spans."""

    def __init__(self, receipts: Receipts) -> None:
        self._receipts = receipts
        customer, lateness = receipts.customer, receipts.lateness
        self.sizes = np.bincount(customer)[:, None].astype(np.float32)
        # Dates are whole days, so no habit is exact to less than a day.
        self._spread = np.bincount(customer, lateness**2 + 1)[:, None].astype(np.float32)
        inside = self._in_spans(np.ones(len(customer)))
        self._excess, self._leverage = self._in_spans(lateness), inside * (1 - inside / self.sizes) + 1e-6

    def log_odds(self) -> Floats:
        """Give the log odds of a slowdown in each span, against the customer's honest ways of changing."""
        customer, slices = self._receipts.customer, self._receipts.slice
        time = slices - means(customer, slices)[customer]
        trend, leverage = (
            np.bincount(customer, time * other)[:, None] * 1.0 for other in (self._receipts.lateness, time)
        )
        drift = np.logaddexp(
            math.log(1 - DRIFTERS), self._log_bayes_factor(trend, leverage + 1e-6) + math.log(DRIFTERS)
        )
        step = self._log_bayes_factor(self._excess, self._leverage)
        alone = logsumexp(step, axis=1, keepdims=True) - math.log(len(STARTS))
        slowers = min(SLOWERS, 2 * (np.count_nonzero(alone - drift > CLEAR_SLOWDOWN) + 1) / len(alone))
        honest = np.logaddexp(drift + math.log(1 - slowers), alone + math.log(slowers))
        odds: Floats = step - honest.astype(np.float32)
        return odds

    def shared_step(self, span: int, members: Ints) -> float:
        """Give the members' typical extra delay in a span, in days."""
        return float(np.median(self._excess[members, span] / self._leverage[members, span]))

    def likeness(self, span: int, members: Ints, scatter: float) -> Floats:
        """Give the log odds gained by expecting each customer's step to be about the size of the members'."""
        excess, leverage, sizes = self._excess[:, span], self._leverage[:, span], self.sizes[:, 0]
        step = excess / leverage
        error = (self._spread[:, 0] - step * excess) / (sizes - 2) / leverage
        shared = self.shared_step(span, members)
        narrow, vague = error + (scatter * shared) ** 2, error * (1 + VAGUENESS * sizes)
        gain: Floats = (np.log(vague / narrow) + step**2 / vague - (step - shared) ** 2 / narrow) / 2
        return gain

    def is_gradual(self, span: int, members: Ints) -> bool:
        """Tell whether the members' lateness rose steadily, as in a slump, instead of jumping."""
        return self._keeps_rising(span, members) and self._ramp_margin(span, members) > 0

    def _ramp_margin(self, span: int, members: Ints) -> float:
        """Give the log odds of the members' best shared ramp against their shared step."""
        theirs = np.isin(self._receipts.customer, members)
        customer, lateness = self._receipts.customer[theirs], self._receipts.lateness[theirs]
        ramps = []
        for start in range(SLICES - 1):
            time = np.maximum(self._receipts.slice[theirs] - start, 0.0)
            time -= means(customer, time)[customer]
            trend, leverage = (
                np.bincount(customer, time * other, len(self.sizes))[:, None] * 1.0
                for other in (lateness, time)
            )
            ramps.append(self._log_bayes_factor(trend, leverage + 1e-6)[members].sum())
        step = self._log_bayes_factor(self._excess[:, [span]], self._leverage[:, [span]])
        return float(max(ramps) - step[members].sum())

    def _keeps_rising(self, span: int, members: Ints) -> bool:
        receipts, count = self._receipts, len(self.sizes)
        inside = (receipts.slice >= STARTS[span]) & (receipts.slice < STOPS[span])
        customer, lateness = receipts.customer[inside], receipts.lateness[inside]
        time = receipts.slice[inside] - means(customer, receipts.slice[inside])[customer]
        slope = np.bincount(customer, time * lateness, count) / (np.bincount(customer, time**2, count) + 1)
        return bool(
            np.median(slope[members]) * (STOPS[span] - STARTS[span])
            > STEEPEST * self.shared_step(span, members)
        )

    def _log_bayes_factor(self, covariance: Floats, variance: Floats) -> Floats:
        """Weigh one regressor that can only add to the lateness."""
        explained = np.minimum(np.maximum(covariance, 0) ** 2 / variance / self._spread, 1)
        shrink = 1 / (1 + VAGUENESS * self.sizes)
        factor: Floats = np.log(shrink) / 2 - (self.sizes - 1) / 2 * np.log1p(-explained * (1 - shrink))
        return factor

    def _in_spans(self, weights: Floats) -> Floats:
        cell = self._receipts.customer * (SLICES + 1) + self._receipts.slice + 1
        running = (
            np.bincount(cell, weights, len(self.sizes) * (SLICES + 1)).reshape(-1, SLICES + 1).cumsum(axis=1)
        )
        sums: Floats = running.astype(np.float32)[:, STOPS] - running.astype(np.float32)[:, STARTS]
        return sums
