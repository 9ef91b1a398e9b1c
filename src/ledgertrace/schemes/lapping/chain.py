"""Model the sequence: a hole passes from customer to customer, as a Markov chain along the money.

Each payment has a state: whether it is odd, and whether an earlier link has just left its customer short.
Under lapping, the state says whether the payment will be a cover. By chance it says nothing. The model's
probability for the covers seen, times the odds of each link, is one term of a Bayes factor that sums over
every set of links. So it needs no further allowance for the search.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from ledgertrace.schemes.lapping.arrays import Floats, Index, Ints, Mask, dated, paired, spans
from ledgertrace.schemes.lapping.covers import MOST_PIECES
from ledgertrace.schemes.lapping.forms import log_habit
from ledgertrace.schemes.lapping.links import Link
from ledgertrace.schemes.lapping.settlement import Settlement

# A customer counts as short for this many payments of each sort, odd and whole, and at most this many days.
PATIENCE = 3
LONGEST_WAIT = 150

# The states, and for each a Beta prior of the share of its payments that are covers.
WHOLE, ODD, WHOLE_WHEN_SHORT, ODD_WHEN_SHORT, FILLS_HOLE = range(5)
PRIOR_COVERS = np.array([0.5, 0.5, 0.5, 0.7, 2.0])
PRIOR_OTHERS = np.array([20.0, 3.0, 8.0, 1.5, 1.0])

# Where one clerk posts a ring's covers, others are expected to post this share of them.
OTHER_CLERKS = 0.05


@dataclass(frozen=True)
class Chain:
    """Links between customers in order of date, with the log Bayes factors that they earn."""

    links: list[Link]
    parent: Ints  # for each link, the link that left its covered customer short, or -1
    fills: Mask  # whether the link pays the very invoice or sum that its parent left open
    evidence: float
    money_evidence: float  # of the same links in no order, as if no one had been left short before

    @property
    def strengths(self) -> Floats:
        """The log odds of each link."""
        return np.array([link.strength for link in self.links])

    @property
    def is_joined(self) -> Mask:
        """Mark the links that take a hole from another link, or hand one on."""
        joined = self.parent >= 0
        joined[self.parent[self.parent >= 0]] = True
        return joined

    @property
    def handovers(self) -> int:
        """How often a customer left short by one link was covered by the next."""
        return int(np.count_nonzero(self.parent >= 0))


def follow(book: Settlement, links: list[Link], payments: Ints) -> Chain:
    """Join dated links into a chain. `payments` are all those among which the links were sought."""
    if not links:
        return Chain([], payments[:0], book.odd[:0], 0.0, 0.0)
    items = book.accounts.payments
    # A part-payment is the other end of its link, so it cannot be a cover as well.
    payments = payments[~np.isin(payments, [link.own for link in links])]
    odd = book.odd[payments].astype(np.int64)
    lately, exactly = _lately_short(book, links, payments), _hole_filled(book, links, payments)
    state = np.where(exactly >= 0, FILLS_HOLE, odd + WHOLE_WHEN_SHORT * (lately >= 0))

    # One piece stands for each cover. The link's own odds have paid for the choice of the others.
    owner, pieces = _flattened([link.pieces for link in links])
    places = np.searchsorted(payments, pieces)
    at_home = items.party[pieces] == np.array([link.source for link in links], dtype=np.int64)[owner]
    order = np.lexsort((-state[places], at_home, owner))
    covers = places[order[np.flatnonzero(np.diff(owner, prepend=-1))]]
    tried = np.ones(len(payments), dtype=np.bool_)
    tried[places] = False
    tried[covers] = True

    money = math.fsum(link.strength for link in links) + _one_clerk(items.user[payments], odd, covers)
    money += sum(log_habit(end) for end in zip(*(link.forms for link in links), strict=True))
    # A scheme may last for part of the book only. Saying that two of the links are its ends has a price.
    days, ends = items.day[payments], 2 * math.log(len(links) + 1)
    during = tried & (days >= days[covers].min()) & (days <= days[covers].max())
    sequence, alone = (
        np.logaddexp(_log_choice(sort[covers], sort[tried]), _log_choice(sort[covers], sort[during]) - ends)
        - math.log(2)
        for sort in (state, odd)
    )
    return Chain(
        links,
        np.where(exactly >= 0, exactly, lately)[covers],
        exactly[covers] >= 0,
        money + sequence,
        money + alone,
    )


def _log_choice(chosen: Ints, offered: Ints) -> float:
    """Give the log probability of just these covers, when each state has an unknown share of covers."""
    covers, trials = (np.bincount(states, minlength=len(PRIOR_COVERS)) for states in (chosen, offered))
    return math.fsum(
        betaln(PRIOR_COVERS + covers, PRIOR_OTHERS + trials - covers) - betaln(PRIOR_COVERS, PRIOR_OTHERS)
    )


def _one_clerk(user: Ints, odd: Ints, covers: Ints) -> float:
    """Weigh whether one person posted more of the covers than of the other payments of their sort."""
    is_clerk = user == np.bincount(user[covers]).argmax()
    usual = np.bincount(odd, is_clerk)[odd[covers]] / np.bincount(odd)[odd[covers]]
    odds = OTHER_CLERKS + (1 - OTHER_CLERKS) * is_clerk[covers] / np.maximum(usual, 1e-9)
    clerks = np.count_nonzero(np.bincount(user))
    return float(np.logaddexp(0, np.log(odds).sum() - math.log(clerks))) - math.log(2)


def _lately_short(book: Settlement, links: list[Link], payments: Ints) -> Ints:
    """Find, for each payment, the link that lately left its customer short, or -1."""
    items = book.accounts.payments
    keys = dated(items.party[payments], items.day[payments])
    shortfalls = dated(_column(links, "source"), _column(links, "day"))
    found = np.full(len(payments), -1)
    for sort in (True, False):
        places = np.flatnonzero(book.odd[payments] == sort)
        starts = np.searchsorted(keys[places], shortfalls, side="right")
        stops = np.searchsorted(keys[places], shortfalls + LONGEST_WAIT, side="right")
        link, following = spans(starts, np.minimum(stops, starts + PATIENCE))
        np.maximum.at(found, places[following], link)
    return found


def _hole_filled(book: Settlement, links: list[Link], payments: Ints) -> Ints:
    """Find, for each payment, the earlier link whose very invoice or missing sum it pays, or -1."""
    items, found = book.accounts.payments, np.full(len(payments), -1)
    source, day = _column(links, "source"), _column(links, "day")
    theirs = np.flatnonzero(np.isin(items.party[payments], source))
    for (owner, wanted), values in (
        (_flattened([link.invoices for link in links]), book.invoice[payments[theirs]]),
        (_flattened([link.repaid for link in links]), payments[theirs]),
        ((np.arange(len(links)), _column(links, "amount")), items.amount[payments[theirs]]),
    ):
        keys = dated(paired(items.party[payments[theirs]], values), items.day[payments[theirs]])
        since = dated(paired(source[owner], wanted), day[owner])
        asked, place = Index(keys).within(since + 1, since + LONGEST_WAIT, MOST_PIECES)
        np.maximum.at(found, theirs[place], owner[asked])
    return found


def _column(links: list[Link], name: str) -> Ints:
    return np.array([getattr(link, name) for link in links], dtype=np.int64)


def _flattened(rows: list[tuple[int, ...]]) -> tuple[Ints, Ints]:
    owner = np.repeat(np.arange(len(rows)), np.array([len(row) for row in rows], dtype=np.int64))
    return owner, np.array([item for row in rows for item in row], dtype=np.int64)
