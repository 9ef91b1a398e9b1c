"""A scheme that touches many customers is weighed on all of them: the whole book's, or one clerk's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.settlement import NONE
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.lapping.chains import chain_terms
from ledgertrace.schemes.lapping.links import AMOUNTS, LinkGraph, Links, between_strangers, joined, odds_among
from ledgertrace.schemes.lapping.priors import PRIORS, SURE
from ledgertrace.schemes.lapping.splits import Splits, SplitSearch
from ledgertrace.schemes.lapping.victims import grow
from ledgertrace.schemes.lapping.weighing import total, weigh

# A scheme that touches this share of the customers has no few victims to seed from.
_WIDE = 0.1
# So many clerks' desks are searched by themselves.
_DESKS = 2


class Population(NamedTuple):
    """Some customers, the evidence among all of them, and how many likely links name each."""

    customers: Mask
    graph: LinkGraph
    terms: list[Term]
    times: Floats
    chained: Mask  # the customers whom an unbroken chain of covers passes through

    @property
    def names_many(self) -> bool:
        """Whether the links keep naming more customers than one ring would hold."""
        return bool((self.times > 1).sum() > PRIORS.most_victims)

    @property
    def is_lapped_widely(self) -> bool:
        """Whether there is evidence of a scheme, with too many victims to grow from a seed."""
        is_spread = self.names_many and (self.times > 1).sum() > _WIDE * self.customers.sum()
        return bool(is_spread and total(self.terms) > SURE)

    def often_linked(self) -> Mask:
        """Give the customers from whom a wide ring starts. Honest slips would vouch for each other."""
        seed = self.times >= min(PRIORS.often_named, np.median(self.times[self.times > 0]))
        return np.asarray(seed | (grow(self.graph, seed) > 0))


def as_a_whole(graph: LinkGraph, customers: Mask, search: SplitSearch) -> Population:
    """Weigh the links among some customers, as trials or as unbroken chains, whichever says more."""
    paid, is_likely = graph.paid, graph.counted_once(graph.passes_on & (graph.links.odds > 1))
    likely = graph.links.where(is_likely)
    likely = likely.where(between_strangers(likely, paid))
    terms, _ = weigh(likely, paid, customers, search)
    of_chains, chained = chain_terms(likely.where(likely.basis != AMOUNTS), paid)
    terms = max(terms, of_chains or terms, key=total)
    return Population(customers, graph, terms, graph.times_named(is_likely), chained)


def desk_by_desk(splits: Splits, book: LinkGraph, identities: Links) -> Iterator[Population]:
    """Search a few clerks' customers as if each were a book of its own, where a link has fewer rivals."""
    paid = book.paid
    for desk in _likeliest_desks(book):
        search = splits.into(desk)
        links = joined(search.links, identities)
        links = links.where(desk[links.payer] & ~links.with_any(~desk[paid.customer[links.pieces]]))
        found = as_a_whole(LinkGraph(links, paid), desk, search)
        allowance = search_term(int(paid.desks.max()) + 1, "users who post receipts")
        yield found._replace(terms=[*found.terms, allowance])


def _likeliest_desks(book: LinkGraph) -> list[Mask]:
    """Give the customers of the desks within which the book's links say most."""
    paid, links = book.paid, book.links
    desk, of_payments = paid.desks[links.payer], paid.desks[paid.customer]
    leaves = links.with_any(of_payments[links.pieces] != desk[links.link_of])
    within = (desk != NONE) & book.passes_on & ~leaves
    desks, at, count = np.unique(desk[within], return_inverse=True, return_counts=True)
    share = np.bincount(of_payments[of_payments != NONE])[desks] / len(paid.day)
    promise = np.bincount(at, np.log1p(odds_among(links.odds[within], links.rivals[within], share[at])))
    best = np.argsort(-promise, kind="stable")
    return [paid.desks == each for each in desks[best[count[best] >= PRIORS.most_victims][:_DESKS]]]
