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

from ledgertrace.schemes.lapping.arrays import Floats, Index, Ints, Mask, dated, spans
from ledgertrace.schemes.lapping.covers import MOST_PIECES
from ledgertrace.schemes.lapping.links import Link
from ledgertrace.schemes.lapping.settlement import Settlement

# A customer counts as short for this many payments of each sort, odd and whole, and at most this many days.
PATIENCE = 3
LONGEST_WAIT = 150

# Beta priors for the share of covers among payments that are: whole, odd, whole when short, odd when short.
PRIOR_COVERS = np.array([0.5, 0.5, 0.5, 1.5])
PRIOR_OTHERS = np.array([20.0, 3.0, 5.0, 1.0])

# Minus the log of a typical chance that a short customer's payment is the cover. It ranks trails only.
HANDOVER_COST = 2.0


@dataclass(frozen=True)
class Chain:
    """Links between customers in order of date, and the state of the payments among which they were found."""

    links: list[Link]
    parent: Ints  # for each link, the link that left its covered customer short, or -1
    state: Ints  # for each link, the state of its cover
    trials: Ints  # the number of payments in each state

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

    def evidence(self) -> float:
        """Give the log Bayes factor of the links in their sequence."""
        return self._log_bayes_factor(self.state, self.trials)

    def money_evidence(self) -> float:
        """Give the log Bayes factor of the links alone, as if no one had been left short before."""
        return self._log_bayes_factor(self.state % 2, self.trials[:2] + self.trials[2:])

    def _log_bayes_factor(self, state: Ints, trials: Ints) -> float:
        covers = np.bincount(state, minlength=len(trials))
        first, second = PRIOR_COVERS[: len(trials)], PRIOR_OTHERS[: len(trials)]
        choice = betaln(first + covers, second + trials - covers) - betaln(first, second)
        return math.fsum([*self.strengths, *choice])

    def trails(self) -> list[tuple[float, list[Link]]]:
        """List the runs of handovers, best first, each cut back to the links that add to its log odds."""
        value = self.strengths
        trail = [[link] for link in self.links]
        for child in reversed(range(len(trail))):
            if (parent := self.parent[child]) >= 0 and value[child] > HANDOVER_COST:
                value[parent] += value[child] - HANDOVER_COST
                trail[parent] += trail[child]
                trail[child] = []
        return [(value[root], trail[root]) for root in np.argsort(-value, kind="stable") if trail[root]]


def follow(book: Settlement, found: list[Link], payments: Ints) -> Chain:
    """Join dated links into a chain. `payments` are all those among which the links were sought."""
    links = [link for link in found if link.crosses]
    # A part-payment is the other end of its link, so it cannot be a cover as well.
    payments = payments[~np.isin(payments, [link.own for link in found])]
    left_by = _left_short_by(book, links, payments)
    state = book.odd[payments] + 2 * (left_by >= 0)
    trials = np.bincount(state, minlength=4)
    anchors = np.zeros(len(links), dtype=np.int64)
    for number, link in enumerate(links):
        pieces = np.searchsorted(payments, link.pieces)
        anchor, *others = sorted(
            pieces,
            key=lambda piece: (book.accounts.payments.party[payments[piece]] == link.source, -state[piece]),
        )
        anchors[number] = anchor
        np.subtract.at(trials, state[np.array(others, dtype=np.int64)], 1)
    return Chain(links, left_by[anchors], state[anchors], trials)


def _left_short_by(book: Settlement, links: list[Link], payments: Ints) -> Ints:
    """Find, for each payment, the link that lately left its customer short, or -1."""
    items = book.accounts.payments
    keys = dated(items.party[payments], items.day[payments])
    left_by = np.full(len(payments), -1)
    shortfalls = dated(
        *np.array([(link.source, link.day) for link in links], dtype=np.int64).reshape(-1, 2).T
    )
    for sort in (True, False):
        places = np.flatnonzero(book.odd[payments] == sort)
        starts = np.searchsorted(keys[places], shortfalls, side="right")
        stops = np.searchsorted(keys[places], shortfalls + LONGEST_WAIT, side="right")
        link, following = spans(starts, np.minimum(stops, starts + PATIENCE))
        np.maximum.at(left_by, places[following], link)
    # A payment of the very invoice that was left short is the likeliest cover, however late it comes.
    invoice, number = (
        np.array([(item, n) for n, link in enumerate(links) for item in link.invoices], dtype=np.int64)
        .reshape(-1, 2)
        .T
    )
    link, place = Index(book.invoice[payments]).within(invoice, invoice, MOST_PIECES)
    later = keys[place] > shortfalls[number[link]]
    left_by[place[later]] = number[link[later]]
    return left_by
