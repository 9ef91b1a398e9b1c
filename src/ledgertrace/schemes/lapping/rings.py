"""From links to rings: find the customers whom a hole goes round, and weigh the evidence for each ring."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ledgertrace.evidence.significance import from_log_evidence, order_p_value
from ledgertrace.schemes.lapping.arrays import occurrences
from ledgertrace.schemes.lapping.chain import Chain, follow
from ledgertrace.schemes.lapping.links import Link, Tracer
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.scheme import WORTH_A_LOOK

# Weaker links, as log odds, are not kept: in the whole book, and among the customers of a possible ring.
WEAKEST_IN_BOOK = 0.0
WEAKEST_IN_RING = 1.0

# Trails with at least these log odds are examined closely, best first, until a few have come to nothing.
WEAKEST_TRAIL = 3.0
FAILURES = 5

# A ring takes in its neighbours for at most this many rounds, and this many of them at a time.
ROUNDS = 6
MOST_NEIGHBOURS = 30

# A link speaks for its customers with its log odds, less this much if it is part of a handover or not.
JOINED_COST, LONE_COST = 1.5, 4.0
# A customer is named when its links beat the cost of picking it from the book by these log odds.
MEMBERSHIP = 1.0
UNFINISHED = 5.0

# One handover may be two misposted receipts, and a parent that pays for its subsidiaries makes many links
# with none. Lapping is a hole that keeps moving.
FEWEST_HANDOVERS = 2
BY_ACTIVITY = 0.75
SMALLEST_JOINED_SHARE = 1 / 3


@dataclass(frozen=True)
class Ring:
    """The chain of links among some customers, and its p-values with and without the sequence."""

    parties: frozenset[int]
    chain: Chain
    p_value: float
    money_p_value: float


def find_rings(tracer: Tracer) -> list[Ring]:
    """Grow the best trails through a book's links into rings, and keep those worth a look."""
    whole_book = follow(tracer.book, tracer.in_book(WEAKEST_IN_BOOK), np.arange(len(tracer.book.odd)))
    touching: dict[int, list[Link]] = defaultdict(list)
    for link in whole_book.links:
        for party in link.parties:
            touching[party].append(link)
    found: set[int] = set()
    failures = 0
    for value, trail in whole_book.trails():
        if value < WEAKEST_TRAIL or failures == FAILURES:
            break
        seed = _parties(trail)
        if seed <= found:
            continue
        ring = _weigh(tracer, _grow(tracer, seed, touching))
        if ring is None or ring.parties <= found:
            failures += 1
        else:
            found |= ring.parties
    rings = (_weigh(tracer, group) for group in _groups(_trace(tracer, found)))
    return [ring for ring in rings if ring]


def _grow(tracer: Tracer, members: set[int], touching: dict[int, list[Link]]) -> set[int]:
    """Try the customers that links tie to a ring, and keep those who earn their place, until none is new."""
    tried = set(members)
    for _ in range(ROUNDS):
        pull: dict[int, float] = defaultdict(float)
        inward = tracer.into(np.array(sorted(members)), WEAKEST_IN_BOOK)
        for link in [*inward, *(link for party in sorted(members) for link in touching[party])]:
            for party in link.parties - members:
                pull[party] += link.strength
        neighbours = sorted(pull, key=lambda party: (-pull[party], party))[:MOST_NEIGHBOURS]
        members = _earned(tracer, members.union(neighbours))
        if members <= tried:
            break
        tried |= members
    return _earned(tracer, members)


def _trace(tracer: Tracer, parties: set[int]) -> Chain:
    chosen = np.array(sorted(parties), dtype=np.int64)
    links = tracer.among(chosen, WEAKEST_IN_RING) if parties else []
    payments = tracer.book.accounts.payments.of(chosen)
    weights = _weights(follow(tracer.book, links, payments))
    return follow(
        tracer.book, [link for link, weight in zip(links, weights, strict=True) if weight], payments
    )


def _earned(tracer: Tracer, parties: set[int]) -> set[int]:
    """Keep the customers whose links outweigh the freedom to pick them from the book."""
    chain = _trace(tracer, parties)
    support: dict[int, float] = defaultdict(float)
    for link, weight in zip(chain.links, _weights(chain), strict=True):
        for party in link.parties:
            support[party] += weight
    cost = math.log(len(tracer.book.accounts.names) / max(len(parties), 1)) + MEMBERSHIP
    # A hole is filled in the end, and comes from somewhere. Only the first and last victims lack a side.
    covered = {party for link in chain.links for party in link.covered if party != link.source}
    sources = {link.source for link in chain.links}
    joined = list(compress(chain.links, chain.is_joined))
    ends = _parties(joined[:2] + joined[-2:])
    one_sided = (covered ^ sources) - ends
    return {party for party, weight in support.items() if weight > cost + UNFINISHED * (party in one_sided)}


def _weights(chain: Chain) -> list[float]:
    return list(np.maximum(chain.strengths - np.where(chain.is_joined, JOINED_COST, LONE_COST), 0))


def _weigh(tracer: Tracer, parties: set[int]) -> Ring | None:
    """Test some customers as a ring, paying for having picked them. Give nothing unless it is worth a look."""
    chain = _trace(tracer, parties)
    if chain.handovers < FEWEST_HANDOVERS or chain.is_joined.mean() < SMALLEST_JOINED_SHARE:
        return None
    naming = _naming_cost(tracer.book, parties)
    # Half the prior goes to a fixed rotation, and half to a clerk who takes whichever receipt comes.
    rotation = -math.log(2 * order_p_value([link.source for link in chain.links]))
    p_value = from_log_evidence(chain.evidence + rotation - naming)
    money_p_value = from_log_evidence(chain.money_evidence - naming)
    return Ring(frozenset(parties), chain, p_value, money_p_value) if p_value <= WORTH_A_LOOK else None


def _naming_cost(book: Settlement, parties: set[int]) -> float:
    """Give minus the log prior of these customers: those who pay often, or those with odd payments."""
    party, chosen, size = book.accounts.payments.party, np.array(sorted(parties)), len(parties)
    anyone = (1 - BY_ACTIVITY) / len(book.accounts.names)
    priors = [
        np.log(anyone + BY_ACTIVITY * occurrences(pool, chosen) / len(pool)).sum()
        for pool in (party, party[book.odd])
    ]
    return math.log(2 * size * (size - 1)) - math.lgamma(size + 1) - float(np.logaddexp(*priors))


def _groups(chain: Chain) -> list[set[int]]:
    """Part customers into the groups that links connect. Stretches of one ring come together here."""
    groups: list[set[int]] = []
    for link, weight in zip(chain.links, _weights(chain), strict=True):
        if weight > MEMBERSHIP:
            apart = [group for group in groups if group.isdisjoint(link.parties)]
            groups = [*apart, link.parties.union(*(group for group in groups if group & link.parties))]
    return groups


def _parties(links: Iterable[Link]) -> set[int]:
    return {party for link in links for party in link.parties}
