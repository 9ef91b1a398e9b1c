"""Lapping where only whole invoices show: the victims' invoices wait in one queue for the money of others.

No amount gives such a scheme away. But on the day of the theft, several unrelated customers begin to be
credited later than they used to be, and from then on their delays rise and fall together.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ledgertrace.evidence.significance import from_log_evidence, order_p_value
from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask, dated
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.scheme import WORTH_A_LOOK

# A customer needs this many receipts to show a habit and a change in it.
FEWEST_RECEIPTS = 6

# The book's time is cut into this many slices, and every run of two or more is tried as the scheme's span.
SLICES = 24

# Honest customers drift, and now and then slow down at a time of their own. These are the prior shares.
DRIFTERS, SLOWERS = 0.15, 0.02

# The prior size of a ring. A slowdown in more than a share of all customers is the economy, not a clerk.
TYPICAL_RING = 6
FEWEST_VICTIMS = 3
LARGEST_SHARE = 1 / 3

# Customers who already shared this much of their pay days have one payer, and count as one witness.
SAME_PAYER = 0.8


@dataclass(frozen=True)
class Queue:
    """Customers whose invoices were settled late together. The arrays follow those invoices' payments."""

    parties: frozenset[int]
    payments: Ints  # in the order in which they were expected
    expected: Ints  # the day on which the customer would have paid, going by its habit at other times
    p_value: float
    money_p_value: float


@dataclass(frozen=True)
class Receipts:
    """One row for each customer and pay day, for the customers who pay often enough."""

    parties: Ints  # the book's number for each customer
    customer: Ints  # a position in `parties`
    day: Ints
    lateness: Floats  # days beyond the customer's mean
    slice: Ints  # when the receipt was expected


def list_receipts(book: Settlement) -> Receipts | None:
    """Gather the days to settle, or give nothing if too few customers have a habit to compare."""
    paid = np.flatnonzero(book.invoice >= 0)
    payments, issued = book.accounts.payments, book.accounts.invoices.day[book.invoice[paid]]
    _, first, receipt = np.unique(
        dated(payments.party, payments.day)[paid], return_index=True, return_inverse=True
    )
    party, day = payments.party[paid[first]], payments.day[paid[first]]
    wait = day - _means(receipt, issued * 1.0)
    regular = np.bincount(party)[party] >= FEWEST_RECEIPTS
    parties, customer = np.unique(party[regular], return_inverse=True)
    if len(parties) * LARGEST_SHARE < FEWEST_VICTIMS:
        return None
    lateness = wait[regular] - _means(customer, wait[regular])[customer]
    expected = day[regular] - lateness
    slices = np.searchsorted(np.quantile(expected, np.arange(1, SLICES) / SLICES), expected)
    return Receipts(parties, customer, day[regular], lateness, slices)


def find_queues(book: Settlement, receipts: Receipts) -> list[Queue]:
    """Find the span in which most customers slowed down together, and test it against each one's own changes."""
    starts, stops = np.triu_indices(SLICES + 1, 2)
    starts, stops = starts[starts > 0], stops[starts > 0]
    share = min(TYPICAL_RING / len(receipts.parties), LARGEST_SHARE / 2)
    log_odds = _slowdown_odds(receipts, starts, stops) + math.log(share / (1 - share))
    gains = np.logaddexp(0, log_odds) + math.log(1 - share)
    best = int(gains.sum(axis=0).argmax())
    members = np.flatnonzero(log_odds[:, best] > 0)
    if len(members) > LARGEST_SHARE * len(receipts.parties):
        return []
    inside = (receipts.slice >= starts[best]) & (receipts.slice < stops[best])
    echoes = _echoes(receipts, members[np.argsort(-log_odds[members, best], kind="stable")], ~inside)
    if len(members) - len(echoes) < FEWEST_VICTIMS:
        return []
    evidence = float(np.delete(gains[:, best], echoes).sum()) - math.log(len(starts))
    queue = _queue(book, receipts, members, inside, evidence)
    return [queue] if queue.p_value <= WORTH_A_LOOK else []


def _slowdown_odds(receipts: Receipts, starts: Ints, stops: Ints) -> Floats:
    """Give each customer's log odds of a slowdown in each span, against its honest ways of changing."""
    customer, count = receipts.customer, len(receipts.parties)
    # What slows everyone, such as a holiday, is no one's own change.
    season = np.array(
        [np.median(part) if len(part := receipts.lateness[receipts.slice == n]) else 0 for n in range(SLICES)]
    )
    lateness = receipts.lateness - season[receipts.slice]
    lateness -= _means(customer, lateness)[customer]
    sizes = np.bincount(customer)[:, None]
    # Dates are whole days, so no habit is exact to less than a day.
    spread = np.bincount(customer, lateness**2 + 1)[:, None]

    def log_bayes_factor(covariance: Floats, variance: Floats) -> Floats:
        """Weigh one rising regressor under Zellner's prior, worth a quarter of one receipt."""
        explained = np.maximum(covariance, 0) ** 2 / np.maximum(variance, 1e-9) / spread
        shrink = 1 / (1 + 4 * sizes)
        factor: Floats = np.log(shrink) / 2 - (sizes - 1) / 2 * np.log1p(-explained * (1 - shrink))
        return factor

    def in_spans(weights: Floats) -> Floats:
        cells = np.bincount(customer * (SLICES + 1) + receipts.slice + 1, weights, count * (SLICES + 1))
        running = cells.reshape(count, -1).cumsum(axis=1)
        return running[:, stops] - running[:, starts]

    within = in_spans(np.ones(len(customer)))
    step = log_bayes_factor(in_spans(lateness), within * (1 - within / sizes))
    time = receipts.slice - _means(customer, receipts.slice * 1.0)[customer]
    drift = log_bayes_factor(
        np.bincount(customer, time * lateness)[:, None], np.bincount(customer, time**2)[:, None]
    )
    alone = logsumexp(step, axis=1, keepdims=True) - math.log(len(starts))
    changing = np.logaddexp(drift + math.log(DRIFTERS), alone + math.log(SLOWERS))
    odds: Floats = step - np.logaddexp(math.log(1 - DRIFTERS - SLOWERS), changing)
    return odds


def _echoes(receipts: Receipts, members: Ints, outside: Mask) -> list[int]:
    """List the members who always paid on the same days as an earlier member."""
    witnesses: list[set[int]] = []
    echoes = []
    for member in members.tolist():
        days = set(receipts.day[outside & (receipts.customer == member)].tolist())
        if any(len(days & other) >= SAME_PAYER * min(len(days), len(other)) for other in witnesses):
            echoes.append(member)
        else:
            witnesses.append(days)
    return echoes


def _queue(book: Settlement, receipts: Receipts, members: Ints, inside: Mask, evidence: float) -> Queue:
    """Line up the members' late payments, and test whether one's delay tells the next one's."""
    items = book.accounts.payments
    late = inside & np.isin(receipts.customer, members)
    late_days = dated(receipts.parties[receipts.customer[late]], receipts.day[late])
    theirs = items.of(receipts.parties[members])
    theirs = theirs[book.invoice[theirs] >= 0]
    is_late = np.isin(dated(items.party[theirs], items.day[theirs]), late_days)
    member = np.searchsorted(receipts.parties[members], items.party[theirs])
    issued = book.accounts.invoices.day[book.invoice[theirs]]
    wait = (items.day[theirs] - issued) * 1.0
    expected = issued + _means(member[~is_late], wait[~is_late])[member].round().astype(np.int64)
    order = np.flatnonzero(is_late)[np.argsort(expected[is_late], kind="stable")]

    # One customer's invoices are late together anyway, so only changes of customer count.
    turns = order[np.flatnonzero(np.diff(member[order], prepend=-1))]
    longer = wait[turns] > _means(member[is_late], wait[is_late])[member[turns]]
    shared = -math.log(2 * order_p_value(longer))
    parties = frozenset(receipts.parties[members].tolist())
    return Queue(
        parties,
        theirs[order],
        expected[order],
        from_log_evidence(evidence + shared),
        from_log_evidence(evidence),
    )


def _means(group: Ints, values: Floats) -> Floats:
    return np.bincount(group, values) / np.bincount(group)
