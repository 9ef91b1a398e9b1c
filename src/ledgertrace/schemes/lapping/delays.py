"""Lapping where only whole invoices show: the victims' invoices wait in one queue for the money of others.

No amount gives such a scheme away. A rough screen finds a span in which some customers slowed down. The
model of the backlog then decides who waited in one queue, against each customer's honest ways of changing.
"""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.models.threads import one_thread
from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask, dated, means
from ledgertrace.schemes.lapping.backlog import weigh_backlog
from ledgertrace.schemes.lapping.habits import Habits
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.slowdowns import RAMPS, SHAPES, STEPS, Receipts, Slowdowns
from ledgertrace.schemes.scheme import WORTH_A_LOOK

# The prior size of a ring. A slowdown in more than a share of all customers is the economy, not a clerk.
TYPICAL_RING = 6
FEWEST_VICTIMS = 3
LARGEST_SHARE = 1 / 2
FEWEST_CUSTOMERS = 9

# A clerk needs victims who pay often, so a customer's prior grows as this power of its receipts.
APPEAL_OF_FREQUENCY = 1.5

# The screen offers a span at these log odds, of which one customer can give only so much.
PROMISING, MOST_FROM_ONE = -2.0, 6.0

# So many spans are examined. Each has this many candidates, and starts from at least this many suspects.
ATTEMPTS, CANDIDATES, FEWEST_SUSPECTS = 3, 40, 5

# Suspects join and leave for at most this many rounds, and are given up after the first at these log odds.
ROUNDS, HOPELESS = 6, -20.0

# A habit needs this many receipts outside the span.
FEWEST_OUTSIDE = 3

# The backlog is followed over a span's days, less this share of strays at each end, and so many days more.
STRAYS, MARGIN = 0.02, 35

# The prior odds of a slump that some customers share, against a ring of the same customers.
SLUMP = 0.1

# A customer is named at these log odds: a little below even, since it is better asked than overlooked.
BELONGS = -0.5

# After a holiday, all that was held up comes at once. A clerk's backlog keeps moving, so the middle half of
# the delayed receipts are settled over at least this many days.
SHORTEST_RELEASE = 8

# Customers who already shared this much of their pay days have one payer, and count as one witness.
SAME_PAYER = 0.8

# A day's volume is compared with this many around it. Its weekday counts as this many receipts.
AROUND, WEEKDAY_RECEIPTS = 28, 10


@dataclass(frozen=True)
class Queue:
    """Customers whose invoices were settled late together. The arrays follow those invoices' payments."""

    parties: frozenset[int]
    payments: Ints  # in the order in which they were expected
    expected: Ints  # the day on which the customer would have paid, going by its habit at other times
    longer: Mask  # at each change of customer, whether the invoice waited longer than that customer's others
    p_value: float
    money_p_value: float


@one_thread
def find_queues(book: Settlement, receipts: Receipts) -> list[Queue]:
    """Take the spans in which most customers slowed down together, and test each for a queue."""
    slowdowns = Slowdowns(receipts)
    appeal = slowdowns.sizes[:, 0] ** APPEAL_OF_FREQUENCY
    share = np.minimum(TYPICAL_RING * appeal / appeal.sum(), LARGEST_SHARE / 2)
    prior, nobody = np.log(share / (1 - share)), math.fsum(np.log1p(-share))
    log_odds = slowdowns.log_odds() + prior[:, None].astype(np.float32)
    gains = np.log1p(np.exp(np.minimum(log_odds, MOST_FROM_ONE)))
    gains[:, SHAPES[:, :FEWEST_OUTSIDE].any(axis=1)] = 0  # too early to leave a habit to compare with
    is_free, queues = np.ones(len(prior), dtype=np.bool_), []
    for _ in range(ATTEMPTS):
        promise = gains[is_free].sum(axis=0, dtype=np.float64) + nobody
        best = int(promise.argmax())
        if promise[best] < PROMISING:
            break
        gains[:, best] = 0
        span = SHAPES[best] > 0
        span[1:-1] |= span[2:]  # a scheme starts small, so the slice before may not be clean either
        outside = np.bincount(receipts.customer, ~span[receipts.slice])
        able = np.flatnonzero(is_free & (outside >= FEWEST_OUTSIDE) & (outside < slowdowns.sizes[:, 0]))
        # A victim who also drifts has poor odds on the screen, but should still be looked at.
        hope = np.maximum(log_odds[:, best], np.minimum(slowdowns.log_factors[:, best], 2) + prior)
        chosen = np.sort(able[np.argsort(-hope[able], kind="stable")[:CANDIDATES]])
        if len(chosen) < FEWEST_SUSPECTS:
            continue
        odds = log_odds[chosen, best]
        suspects = (odds > 0) | (odds >= np.sort(odds)[-FEWEST_SUSPECTS])
        few, volume = receipts.of(chosen), _volume(receipts, chosen[suspects])
        queue = _Inquiry(few, span[few.slice], volume, prior[chosen], nobody).run(book, suspects)
        is_free[chosen[odds > 0]] = False
        if queue and len(queue.parties) <= LARGEST_SHARE * len(prior):
            is_free[np.isin(receipts.parties, list(queue.parties))] = False
            queues.append(queue)
    return queues


def _volume(receipts: Receipts, suspects: Ints) -> Floats:
    """Say how busy each day was for the other customers, as a multiple of the weeks around it."""
    counts = np.bincount(receipts.day, ~np.isin(receipts.customer, suspects), AROUND)
    weekday = np.arange(len(counts)) % 7
    by_weekday = 7 * (np.bincount(weekday, counts) + 1) / (counts.sum() + 7)
    usual = np.convolve(counts, np.full(AROUND, 1 / AROUND), "same")
    volume: Floats = (counts + WEEKDAY_RECEIPTS * by_weekday[weekday]) / (usual + WEEKDAY_RECEIPTS)
    return volume


@dataclass(frozen=True)
class _Inquiry:
    """The candidates for one span."""

    receipts: Receipts
    inside: Mask
    volume: Floats
    prior: Floats  # the log odds that each candidate is a victim
    nobody: float  # the log prior that no customer of the book is one

    def run(self, book: Settlement, suspects: Mask) -> Queue | None:
        """Let candidates join and leave until the backlog's members are settled, and test them."""
        for turn in range(ROUNDS):
            members = suspects
            if members.sum() < 2:
                return None
            habits = Habits(self.receipts, ~self.inside, members, self.volume)
            together, adds = self._weigh(habits, members)
            belonging = adds - habits.honest + self.prior
            if turn and together < math.fsum((habits.honest - self.prior)[members]) + HOPELESS:
                return None
            suspects = belonging > BELONGS
            if (suspects == members).all():
                break
            # One stranger can make true members look bad, so only the worse half leave at a time.
            leaving = np.flatnonzero(members & ~suspects)
            suspects[leaving[np.argsort(belonging[leaving])[(len(leaving) + 1) // 2 :]]] = True
        ranked = np.flatnonzero(members)[np.argsort(-belonging[members], kind="stable")]
        echoes = _echoes(self.receipts, ranked, ~self.inside)
        witnesses = ranked[~np.isin(ranked, echoes)]
        # The members must beat both their own honest accounts, and a slump that they share.
        rival = max(
            math.fsum((habits.honest - self.prior)[members]) - self.nobody + math.fsum(belonging[echoes]),
            math.fsum(np.maximum(habits.shared(RAMPS, members), habits.honest)[members]) + math.log(SLUMP),
        )
        # One customer whose lateness wanders must not carry the case alone.
        p_value = from_log_evidence(min(together - rival, math.fsum(belonging[witnesses[1:]])))
        if len(witnesses) < FEWEST_VICTIMS or p_value > WORTH_A_LOOK:
            return None
        released = self.receipts.day[habits.is_delayed & members[self.receipts.customer]]
        if not len(released) or np.ptp(np.quantile(released, [0.25, 0.75])) < SHORTEST_RELEASE:
            return None
        step = math.fsum((habits.shared(STEPS, members) + habits.occam)[members]) - math.log(len(STEPS))
        p_values = p_value, from_log_evidence(step - rival)
        return _queue(book, self.receipts, np.flatnonzero(members), self.inside, p_values)

    def _weigh(self, habits: Habits, members: Mask) -> tuple[float, Floats]:
        customer, day = self.receipts.customer, self.receipts.day
        first, last = np.quantile(day[self.inside], [STRAYS, 1 - STRAYS], method="nearest")
        pace = np.count_nonzero(self.inside & members[customer]) / (last - first + 1)
        rows = (day >= first - MARGIN) & (day <= last + MARGIN)
        return weigh_backlog(customer[rows], day[rows], habits.paid_by[rows], members, self.volume, pace)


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
    book: Settlement, receipts: Receipts, members: Ints, inside: Mask, p_values: tuple[float, float]
) -> Queue:
    """Line up the members' late payments in the order in which they were expected."""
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
    parties = frozenset(receipts.parties[members].tolist())
    return Queue(parties, theirs[order], expected[order], longer, *p_values)
