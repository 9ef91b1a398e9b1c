"""Lapping where only whole invoices show: the victims' invoices wait in one queue for the money of others.

No amount gives such a scheme away. But on the day of the theft, several unrelated customers begin to be
credited later than they used to be, and from then on their delays rise and fall together.
"""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.significance import from_log_evidence, order_p_value
from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask, dated, means
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.slowdowns import STARTS, STOPS, Receipts, Slowdowns
from ledgertrace.schemes.scheme import WORTH_A_LOOK

# The prior size of a ring. A slowdown in more than a share of all customers is the economy, not a clerk.
TYPICAL_RING = 6
FEWEST_VICTIMS = 3
LARGEST_SHARE = 1 / 3
FEWEST_CUSTOMERS = round(FEWEST_VICTIMS / LARGEST_SHARE)

# A smaller step, in days, can come from the book's end, where only the prompt invoices are yet settled.
SHORTEST_DELAY = 6

# The victims' extra delays differ by about this share of the typical one.
SCATTER = 0.25
DELAY_SIZES = 5  # delays from a few days to a few months that differ by more than that

# One diverted receipt often releases several victims' invoices at once. This share of settlements come so.
RELEASED_TOGETHER = 0.4

# A customer is named at these log odds. They are below even because the prior, which must suit an honest
# book, understates how many victims a real queue has.
BELONGS = -1.5

# A clerk needs victims who pay often, so a customer's prior grows as this power of its receipts.
APPEAL_OF_FREQUENCY = 1.5

# Customers who already shared this much of their pay days have one payer, and count as one witness.
SAME_PAYER = 0.8


@dataclass(frozen=True)
class Queue:
    """Customers whose invoices were settled late together. The arrays follow those invoices' payments."""

    parties: frozenset[int]
    payments: Ints  # in the order in which they were expected
    expected: Ints  # the day on which the customer would have paid, going by its habit at other times
    longer: Mask  # at each change of customer, whether the invoice waited longer than that customer's others
    p_value: float
    money_p_value: float


def find_queues(book: Settlement, receipts: Receipts) -> list[Queue]:
    """Find the span in which most customers slowed down together, and test it against chance."""
    slowdowns = Slowdowns(receipts)
    appeal = slowdowns.sizes**APPEAL_OF_FREQUENCY
    share = np.minimum(TYPICAL_RING * appeal / appeal.sum(), LARGEST_SHARE / 2)
    log_odds = slowdowns.log_odds() + np.log(share / (1 - share))
    gains = np.logaddexp(0, log_odds) + np.log1p(-share)
    best = int(gains.sum(axis=0, dtype=np.float64).argmax())
    core = np.flatnonzero(log_odds[:, best] > 0)
    if not FEWEST_VICTIMS <= len(core) <= LARGEST_SHARE * len(receipts.parties):
        return []
    if slowdowns.shared_step(best, core) < SHORTEST_DELAY or slowdowns.is_gradual(best, core):
        return []
    inside = (receipts.slice >= STARTS[best]) & (receipts.slice < STOPS[best])
    echoes = _echoes(receipts, core[np.argsort(-log_odds[core, best], kind="stable")], ~inside)
    # One queue delays everyone alike. Naming the size of that delay is one more thing searched.
    alike = log_odds[:, best] + slowdowns.likeness(best, core, SCATTER)
    gain = np.logaddexp(0, alike) + np.log1p(-share[:, 0])
    evidence = math.fsum(np.delete(gain, echoes)) - math.log(len(STARTS) * DELAY_SIZES)
    together = _settled_together(receipts, core, inside)
    belonging = alike + together
    members = np.flatnonzero(belonging > BELONGS)
    members = members[
        np.isin(members, receipts.customer[inside]) & np.isin(members, receipts.customer[~inside])
    ]
    if min(len(core) - len(echoes), len(members)) < FEWEST_VICTIMS:
        return []
    # Each shared day is counted from both its ends, so the ring earns half.
    queue = _queue(
        book,
        receipts,
        members,
        inside,
        evidence,
        together=math.fsum(together[np.setdiff1d(core, echoes)]) / 2,
    )
    return [queue] if queue.p_value <= WORTH_A_LOOK else []


def _settled_together(receipts: Receipts, core: Ints, inside: Mask) -> Floats:
    """Give each customer's log odds of being settled on the core's days more than its calendar explains."""
    customer, in_core = receipts.customer, np.isin(receipts.customer, core)
    coincides = np.bincount(receipts.day, in_core)[receipts.day] > in_core
    own_rate = np.bincount(customer, coincides & ~inside) / (np.bincount(customer, ~inside) + 1)
    usual = np.maximum(own_rate, (coincides[inside].sum() + 1) / (inside.sum() + 1))[customer]
    return (
        np.bincount(customer, np.log(1 - RELEASED_TOGETHER + RELEASED_TOGETHER * coincides / usual) * inside)
        * 1.0
    )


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


def _queue(
    book: Settlement, receipts: Receipts, members: Ints, inside: Mask, evidence: float, together: float
) -> Queue:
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
    expected = issued + means(member[~is_late], wait[~is_late])[member].round().astype(np.int64)
    order = np.flatnonzero(is_late)[np.argsort(expected[is_late], kind="stable")]

    # One customer's invoices are late together anyway, so only changes of customer count.
    turns = order[np.flatnonzero(np.diff(member[order], prepend=-1))]
    longer = wait[turns] > means(member[is_late], wait[is_late])[member[turns]]
    shared = float(np.logaddexp(0, together - math.log(order_p_value(longer)))) - math.log(2)
    parties = frozenset(receipts.parties[members].tolist())
    return Queue(
        parties,
        theirs[order],
        expected[order],
        longer,
        from_log_evidence(evidence + shared),
        from_log_evidence(evidence),
    )
