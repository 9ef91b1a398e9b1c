"""From links to rings: find the customers whom a hole goes round, and weigh the evidence for each ring."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ledgertrace.evidence.significance import from_log_evidence, order_p_value
from ledgertrace.schemes.lapping.arrays import occurrences
from ledgertrace.schemes.lapping.chain import Chain, follow
from ledgertrace.schemes.lapping.links import customers_of
from ledgertrace.schemes.lapping.seeds import list_seeds
from ledgertrace.schemes.lapping.tracer import Tracer
from ledgertrace.schemes.scheme import WORTH_A_LOOK

Parties = frozenset[int]

# Weaker links, as log odds, are dropped. A link gains strength as the customers in view become fewer.
WEAKEST_IN_BOOK = -2.0
WEAKEST_IN_RING = 0.5

# An account with more payments than this pools many customers, and matches almost anything by chance.
MOST_PAYMENTS = 10_000

# Seeds are examined best first, until this many have come to nothing.
FAILURES = 4

# A ring takes in its neighbours for at most this many rounds, and this many of them at a time.
ROUNDS = 6
MOST_NEIGHBOURS = 20

# A link speaks for its customers with its log odds, less what it costs to pick its cover. That is little
# if it fills a known hole, more if it is otherwise part of a handover, and most if it stands alone.
FILLING_COST, JOINED_COST, LONE_COST = 0.5, 1.5, 4.0

# A customer is named when its links beat the cost of picking it from the book by these log odds. One that
# is only ever covered, or only ever short, needs a multiple of that, unless it is the first
# victim. The last needs a smaller multiple: a ring's loose end attracts chance links.
MEMBERSHIP = 1.0
ONE_SIDED, LAST_VICTIM = 2.0, 1.4

# One handover may be two misposted receipts, and a parent that pays for its subsidiaries makes many links
# with none. Lapping is a hole that keeps moving.
FEWEST_HANDOVERS = 2
SMALLEST_JOINED_SHARE = 1 / 3

# This share of the prior for a ring's members follows their activity. The rest is the same for everyone.
BY_ACTIVITY = 0.8

# This share of clerks keep to a fixed rotation. The others take whichever receipt comes.
IN_TURN = 0.15


@dataclass(frozen=True)
class Ring:
    """The chain of links among some customers, and its p-values with and without the sequence."""

    parties: Parties
    chain: Chain
    p_value: float
    money_p_value: float


class RingSearch:
    """Grows the most promising links of a book into rings. No shortcut here can make a p-value too small."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._book = tracer, tracer.book
        self._too_busy = frozenset(
            np.flatnonzero(np.bincount(self._book.accounts.payments.party) > MOST_PAYMENTS).tolist()
        )
        self._links = [
            link for link in tracer.in_book(WEAKEST_IN_BOOK) if self._too_busy.isdisjoint(link.parties)
        ]
        self._chains: dict[Parties, Chain] = {}

    def rings(self) -> list[Ring]:
        """Find the rings that are worth a look."""
        found: Parties = frozenset()
        failed: Parties = frozenset()
        failures = 0
        for seed in list_seeds(self._book, self._links):
            if seed <= found or seed <= failed:
                continue
            members = self._grow(seed)
            if members <= found or not self._weigh(members):
                failures, failed = failures + 1, failed | seed
            else:
                found |= members
            if failures == FAILURES:
                break
        return [ring for group in _groups(self._chain(found)) if (ring := self._weigh(group))]

    def _grow(self, members: Parties) -> Parties:
        """Try the customers that links tie to a ring, keeping those who earn a place, until none is new."""
        tried = members
        for _ in range(ROUNDS):
            members = self._earned(members | self._neighbours(members))
            if members <= tried:
                break
            tried |= members
        return self._earned(members)

    def _neighbours(self, members: Parties) -> Parties:
        inward = self._tracer.into(np.array(sorted(members)), WEAKEST_IN_BOOK)
        outward = [link for link in self._links if link.source in members]
        pull: dict[int, float] = defaultdict(float)
        for link in inward + outward:
            for party in link.parties - members - self._too_busy:
                pull[party] += link.strength - 2 * WEAKEST_IN_BOOK
        return frozenset(sorted(pull, key=lambda party: (-pull[party], party))[:MOST_NEIGHBOURS])

    def _chain(self, parties: Parties) -> Chain:
        """Trace the money among some customers, and keep the links that are worth their cost."""
        if parties not in self._chains:
            chosen = np.array(sorted(parties), dtype=np.int64)
            links = self._tracer.among(chosen, WEAKEST_IN_RING) if len(parties) > 1 else []
            payments = self._book.accounts.payments.of(chosen)
            worthwhile = compress(links, _weights(follow(self._book, links, payments)))
            self._chains[parties] = follow(self._book, list(worthwhile), payments)
        return self._chains[parties]

    def _earned(self, parties: Parties) -> Parties:
        """Keep the customers whose links outweigh the freedom to pick them from the book."""
        chain = self._chain(parties)
        support = _support(chain)
        covered = {party for link in chain.links for party in link.covered if party != link.source}
        joined = list(compress(chain.links, chain.is_joined))
        first, last = customers_of(joined[:2]) & covered, customers_of(joined[-2:])
        one_sided = (covered ^ {link.source for link in chain.links}) - first
        factor = {party: LAST_VICTIM if party in last else ONE_SIDED for party in one_sided}
        cost = math.log(len(self._book.accounts.names) / max(len(parties), 1)) + MEMBERSHIP
        return frozenset(party for party in support if support[party] > cost * factor.get(party, 1))

    def _weigh(self, parties: Parties) -> Ring | None:
        """Test some customers as a ring, paying for having picked them. Give it if it is worth a look."""
        chain = self._chain(parties)
        if chain.handovers < FEWEST_HANDOVERS or chain.is_joined.mean() < SMALLEST_JOINED_SHARE:
            return None
        naming = self._naming_cost(parties)
        rotation = math.log(max(1 - IN_TURN, IN_TURN / order_p_value([link.source for link in chain.links])))
        p_value = from_log_evidence(chain.evidence + rotation - naming)
        ring = Ring(parties, chain, p_value, from_log_evidence(chain.money_evidence - naming))
        return ring if p_value <= WORTH_A_LOOK else None

    def _naming_cost(self, parties: Parties) -> float:
        """Give minus the log prior of these customers: those who pay often, or those with odd payments."""
        party, chosen, size = self._book.accounts.payments.party, np.array(sorted(parties)), len(parties)
        anyone = (1 - BY_ACTIVITY) / len(self._book.accounts.names)
        priors = [
            np.log(anyone + BY_ACTIVITY * occurrences(pool, chosen) / len(pool)).sum()
            for pool in (party, party[self._book.odd])
        ]
        return math.log(2 * size * (size - 1)) - math.lgamma(size + 1) - float(np.logaddexp(*priors))


def _weights(chain: Chain) -> list[float]:
    return list(
        np.maximum(
            chain.strengths
            - np.select([chain.fills, chain.is_joined], [FILLING_COST, JOINED_COST], LONE_COST),
            0,
        )
    )


def _support(chain: Chain) -> dict[int, float]:
    """Add up each customer's links. One sum that only goes there and back is a single coincidence."""
    weights = _weights(chain)
    places: dict[int, list[int]] = defaultdict(list)
    for place, link in enumerate(chain.links):
        for party in link.parties:
            places[party].append(place)
    support = {}
    for party, own in places.items():
        sums = {(chain.links[place].amount, chain.links[place].parties) for place in own}
        theirs = [weights[place] for place in own]
        support[party] = max(theirs) if len(own) == 2 and len(sums) == 1 else math.fsum(theirs)
    return support


def _groups(chain: Chain) -> list[Parties]:
    """Part customers into the groups that links connect. Stretches of one ring come together here."""
    groups: list[Parties] = []
    for link in compress(chain.links, _weights(chain)):
        apart = [group for group in groups if group.isdisjoint(link.parties)]
        groups = [*apart, link.parties.union(*(group for group in groups if group & link.parties))]
    return groups
