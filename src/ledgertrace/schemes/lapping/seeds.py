"""Where to start looking for a ring, among the links of a whole book, most of which are coincidences."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ledgertrace.schemes.lapping.chain import follow
from ledgertrace.schemes.lapping.links import Link, customers_of
from ledgertrace.schemes.lapping.settlement import Settlement

# A seed is examined if a book of this size would show at most about so many as good by chance.
CHANCE_SEEDS = 100

# The typical cost, in log odds, of picking a short customer's payment as the next cover.
HANDOVER_COST = 1.5

# A pair of customers is tried with at most this many others who are linked to both.
MOST_SHARED = 4

Seed = tuple[float, list[Link]]


def list_seeds(book: Settlement, links: list[Link]) -> list[frozenset[int]]:
    """List small sets of customers, the most promising first."""
    weakest = math.log(book.odd.sum() / CHANCE_SEEDS)
    candidates = (*_trails(book, links), *_repeated_pairs(book, links))
    seeds = [seed for seed in candidates if seed[0] >= weakest]
    return [customers_of(found) for _, found in sorted(seeds, key=lambda seed: -seed[0])]


def _trails(book: Settlement, links: list[Link]) -> Iterator[Seed]:
    """Follow the runs of handovers, and cut each back to the links that add to its odds."""
    links = [link for link in links if link.strength > 0]
    chain = follow(
        book, links, book.accounts.payments.of(np.array(sorted(customers_of(links)), dtype=np.int64))
    )
    value, trail = chain.strengths, [[link] for link in links]
    for child in reversed(range(len(links))):
        if (parent := chain.parent[child]) >= 0 and value[child] > HANDOVER_COST:
            value[parent] += value[child] - HANDOVER_COST
            trail[parent] += trail[child]
        else:
            yield value[child], trail[child]


def _repeated_pairs(book: Settlement, links: list[Link]) -> Iterator[Seed]:
    """Find the customers linked more than once, directly or through a third, which chance seldom does."""
    party = book.accounts.payments.party
    payments = np.bincount(party, minlength=len(book.accounts.names)) + 1
    odd = np.bincount(party, book.odd, len(payments)) + 1

    def gain(link: Link) -> float:
        return max(math.log(len(party) / payments[link.source] / odd[link.covered[0]]) + link.strength, 0)

    between: dict[int, dict[int, list[Link]]] = defaultdict(lambda: defaultdict(list))
    for link in links:
        for covered in set(link.covered) - {link.source}:
            between[link.source][covered].append(link)
            between[covered][link.source].append(link)
    for one, partners in between.items():
        for other, (first, *others) in partners.items():
            if one > other:
                continue
            if others:
                yield first.strength + sum(map(gain, others)), [first, *others]
            if shared := sorted(partners.keys() & between[other].keys())[:MOST_SHARED]:
                around = [link for third in shared for link in partners[third] + between[other][third]]
                gains = sum(map(gain, others + around)) - len(shared) * HANDOVER_COST
                yield first.strength + gains, [first, *others, *around]
