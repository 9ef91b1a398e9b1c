"""The search for rings: from a seed, or from the whole book, to the victims and the evidence."""

from dataclasses import dataclass, replace

import numpy as np

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.settlement import NONE, Settlement
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.lapping.links import AMOUNTS, LinkGraph, Links, between_strangers, joined
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.populations import Population, as_a_whole, desk_by_desk
from ledgertrace.schemes.lapping.priors import PRIORS, SURE
from ledgertrace.schemes.lapping.seeds import seeds
from ledgertrace.schemes.lapping.splits import Splits
from ledgertrace.schemes.lapping.victims import grow, named_links
from ledgertrace.schemes.lapping.weighing import price_of, total, weigh

# A ring is searched closely at most so many times as it grows, or until under this share of it changes.
_SEARCHES, _STEADY = 8, 0.1
# A ring stands by itself at these log odds, though the whole book may say more.
_PROVED = 20.0
# Seeds are tried until this many have come to nothing, or one has if a ring is already found.
_FAILURES = 4
# So many near misses are given a try in a ring whose log odds are above this.
_NEAR_MISSES, _PROMISING = 2, -10.0
# A ring is still growing if its victims, and the evidence of their links, rise by this factor.
_GROWTH = 1.5


@dataclass(frozen=True)
class Ring:
    """A close search among some customers: its links, their evidence, and who seems to be a victim."""

    searched: Mask
    graph: LinkGraph
    terms: list[Term]
    belonging: Floats  # each customer's log odds of being a victim

    @property
    def weight(self) -> float:
        """The log odds of the ring."""
        return total(self.terms)

    @property
    def by_links(self) -> float:
        """The log odds before the price of choosing its customers."""
        return total(term for term in self.terms if term.kind != "search")

    @property
    def victims(self) -> Mask:
        """The customers who are more likely victims than not."""
        return self.belonging > 0

    def links(self) -> Links:
        """Give the links among the sure victims or, if those are too few, among all who were searched."""
        chosen = named_links(self.graph, self.belonging > SURE)
        is_enough = chosen.sum() >= PRIORS.fewest_links
        return self.graph.links.where(chosen if is_enough else self.graph.among(self.searched))

    def or_by(self, evidence: list[Term]) -> "Ring":
        """Take a whole population's evidence in place of the ring's own, if it is stronger."""
        return replace(self, terms=max(evidence, self.terms, key=total))

    def has_settled(self, before: Mask) -> bool:
        """Tell whether the victims are much the same as before."""
        return bool((self.victims != before).sum() < _STEADY * before.sum())


def find_rings(accounts: Settlement, paid: Payments, identities: Links) -> list[tuple[Links, list[Term]]]:
    """Give the links and the evidence of each ring.

    A ring is grown from each seed. But a scheme that touches many customers is weighed on all of them.
    """
    splits = Splits(accounts, paid)
    search = splits.in_the_book()
    book = LinkGraph(joined(search.links, identities), paid)
    whole = as_a_whole(book, paid.is_customer, search)
    if whole.is_lapped_widely:
        rings = [_wide_ring(splits, book, whole)]
    else:
        desks = (desk for desk in desk_by_desk(splits, book, identities) if desk.is_lapped_widely)
        rings = _with_narrow_rings(splits, book, [_wide_ring(splits, book, desk) for desk in desks])
        strongest = max([SURE, *(ring.weight for ring in rings)])
        # Among one-off payers, a shortfall passes through many names that are still few of them all.
        if whole.names_many and total(whole.terms) > _PROVED + sum(max(ring.weight, 0) for ring in rings):
            rings = [_wide_ring(splits, book, whole)]
        elif total(whole.terms) > strongest and strongest < _PROVED:
            most_linked = np.argsort(-whole.times, kind="stable")[: PRIORS.most_victims]
            seed = paid.marked(most_linked) & (whole.times >= whole.times.max() / 3)
            rings = [_grown(splits, book, whole.chained if whole.chained.any() else seed).or_by(whole.terms)]
    allowance = search_term(
        5 if (paid.desks != NONE).any() else 3,
        "ways to weigh the covers: in a ring, among all the customers of the book or of a user, or as chains",
        name="Allowance for the weighing",
    )
    found = [(ring.links(), [*ring.terms, allowance]) for ring in rings]
    return [(links, terms) for links, terms in found if len(links) >= PRIORS.fewest_links]


def _wide_ring(splits: Splits, book: LinkGraph, population: Population) -> Ring:
    """Find the victims of a scheme that touches many customers."""
    victims = population.often_linked()
    for _ in range(_SEARCHES):
        ring = _examine(splits, book, victims)
        if ring.has_settled(victims) or ring.victims.sum() < 2:
            break
        victims = ring.victims
    return ring.or_by(population.terms)


def _with_narrow_rings(splits: Splits, book: LinkGraph, wide: list[Ring]) -> list[Ring]:
    """Grow rings from one seed after another. A customer whom a likely ring has taken is in no other."""
    rings, failures = list(wide), 0
    taken = np.any([np.zeros(book.paid.size, np.bool_), *(ring.victims for ring in wide)], axis=0)
    for seed in seeds(book):
        if (taken & seed).any() or any(ring.victims[seed].all() for ring in rings):
            continue
        ring = _grown(splits, book, seed)
        if not (ring.victims & taken).any():
            rings.append(ring)
            taken |= ring.victims & (ring.weight > SURE)
        failures += ring.weight <= SURE
        if failures >= (1 if taken.any() else _FAILURES):
            break
    # Leads that share a customer are merged, so an unlikely ring must not add its names to a likely one.
    return [ring for ring in rings if ring.weight > SURE or not (ring.victims & taken).any()]


def _grown(splits: Splits, book: LinkGraph, victims: Mask) -> Ring:
    """Search again whenever customers join or leave, and keep the search with the most evidence."""
    ring = best = latest = _examine(splits, book, victims)
    tried, before = [victims], SURE
    while len(tried) < _SEARCHES:
        is_settled, is_promising = ring.has_settled(ring.searched), best.weight > _PROMISING
        # Links grow faster than the price of their victims, so a small part of a wide ring may not pay.
        is_growing = ring.victims.sum() >= _GROWTH * ring.searched.sum() and ring.by_links > _GROWTH * before
        if not (is_promising or is_growing or (ring is best and not is_settled)):
            break
        # Members with too few links to vouch for each other may only lack the victims between them.
        members = ring.searched if ring.victims.sum() < 2 and ring is best and is_promising else ring.victims
        tries_outsiders = is_settled or _is_among(members, tried)
        customers = members | _near_misses(ring, members) if tries_outsiders else members
        if members.sum() < 2 or _is_among(customers, tried):
            break
        tried.append(customers)
        before, ring = max(ring.by_links, SURE), _examine(splits, book, customers)
        best = max(best, ring, key=lambda each: each.weight)
        # A victim with few links may cost more evidence than it brings, and is still worth naming.
        latest = ring if ring.weight > best.weight - 2 * SURE else latest
        if tries_outsiders and ring.has_settled(members):
            break
    return replace(latest, terms=best.terms)


def _is_among(customers: Mask, tried: list[Mask]) -> bool:
    return any(np.array_equal(customers, earlier) for earlier in tried)


def _near_misses(ring: Ring, members: Mask) -> Mask:
    """Mark the likeliest outsiders. A victim whose covers come in many pieces shows only from within."""
    paid, linked = ring.graph.paid, np.flatnonzero(np.isfinite(ring.belonging) & ~members)
    promise = ring.belonging[linked] + np.log(paid.appeal[linked])
    return paid.marked(linked[np.argsort(-promise, kind="stable")[:_NEAR_MISSES]])


def _examine(splits: Splits, book: LinkGraph, customers: Mask) -> Ring:
    """Search closely among some customers, keeping the book's links that have one end outside them."""
    paid, search = splits.paid, splits.into(customers)
    # The close search replaces the links by amount that credit only these customers.
    stands = book.links.with_any(~customers[paid.customer[book.links.pieces]]) | (book.links.basis != AMOUNTS)
    links = joined(search.links, book.links.where(stands & (book.strangers(customers) <= 1)))
    graph = LinkGraph(links.where(between_strangers(links, paid)), paid)
    # A customer whose money goes to its parent's account is never covered in turn.
    is_covered = paid.marked(paid.customer[graph.links.where(graph.among(customers)).pieces])
    is_own = (graph.strangers(customers) == 0) & is_covered[graph.links.payer]
    own = graph.links.where(graph.counted_once(is_own))
    terms, habits = weigh(own, paid, customers, search)
    terms += price_of(customers, paid)
    if len(habits):
        graph = LinkGraph(
            graph.links.where(~np.isin(graph.links.held, habits) | (graph.links.basis != AMOUNTS)), paid
        )
    return Ring(customers, graph, terms, grow(graph, customers))
