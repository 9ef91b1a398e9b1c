"""The search for rings: from a chain, or from the whole book, to its victims and the evidence against it."""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.settlement import Settlement
from ledgertrace.models.arrays import Mask
from ledgertrace.schemes.lapping.chains import find_chains, recurring_pairs
from ledgertrace.schemes.lapping.links import AMOUNTS, NO_LINKS, Links, between_strangers, joined
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.splits import Splits
from ledgertrace.schemes.lapping.victims import SURE, Candidates, grow, named_links
from ledgertrace.schemes.lapping.weighing import at_own_rates, chain_terms, habit_terms, total, weigh

# A ring is searched closely at most so many times as it grows, or until under this share of it changes.
_SEARCHES, _STEADY = 3, 0.1
# A link at lower odds is not worth following.
_HOPELESS = 0.1


@dataclass(frozen=True)
class Ring:
    """The links of one scheme, each payment in one at most, and the evidence for it."""

    links: Links
    terms: tuple[Term, ...]
    victims: Mask


def find_rings(accounts: Settlement, paid: Payments, identities: Links) -> list[Ring]:
    """Grow a ring from each chain, and each pair of customers, that stands out from chance.

    A scheme that touches most credits has no few victims. It starts from all the links that pass on.
    """
    splits = Splits(accounts, paid)
    links = splits.in_the_book()
    pairs = recurring_pairs(links, paid)
    book = Candidates(joined(links.where(links.odds > _HOPELESS), identities), paid)
    if not book.passes_on.any() and not pairs:
        return []
    chains = find_chains(book.links, book.successions)
    chains = chains[:1] + [chain for chain in chains[1:] if chain.weight > math.log(len(paid.day))]

    rings, seen = [], np.zeros(paid.size, np.bool_)
    for customers in [chain.payers for chain in chains if chain.weight > SURE] + pairs:
        if not seen[customers].any():
            theirs = [chain for chain in chains if not set(chain.payers).isdisjoint(customers)]
            seed = np.bincount(customers, minlength=paid.size) > 0
            ring = _ring(splits, book, seed, chain_terms(theirs, book.links, splits))
            if not (ring.victims & seen).any():
                rings.append(ring)
            seen |= seed | ring.victims

    is_likely = book.passes_on & (book.links.odds > 1)
    likely = _counted_once(book, is_likely)
    likely = at_own_rates(likely.where(between_strangers(likely, paid)), splits, paid.is_customer)
    everyone = weigh(likely, paid, paid.is_customer)
    if total(everyone) > max([SURE, *(total(ring.terms) for ring in rings)]):
        rings = [_ring(splits, book, book.times_named(is_likely) > 0, everyone)]
    return [ring for ring in rings if len(ring.links) >= PRIORS.fewest_links]


def _ring(splits: Splits, whole_book: Candidates, seed: Mask, terms: list[Term]) -> Ring:
    """Search closely among a ring's customers, and again if that changes who they are.

    `terms` are the evidence so far, if any. They are kept unless the ring's own are stronger.
    """
    victims = seed | (grow(whole_book, seed) > 0)
    for _ in range(_SEARCHES):
        book, found = _examine(splits, whole_book, victims)
        terms = max(terms or found, found, key=total)
        if total(terms) < -math.log(len(splits.paid.day)):
            return Ring(NO_LINKS, (), seed)
        belonging = grow(book, victims)
        changes = ((belonging > 0) != victims).sum()
        if changes < _STEADY * victims.sum() or (belonging > 0).sum() < 2:
            break
        victims = belonging > 0
    chosen = named_links(book, belonging > SURE)
    chosen = chosen if chosen.sum() >= PRIORS.fewest_links else book.among(victims)
    return Ring(book.links.where(chosen), (*terms, search_term(3, "ways to weigh the covers")), victims)


def _examine(splits: Splits, known: Candidates, ring: Mask) -> tuple[Candidates, list[Term]]:
    """Give the links within a ring or with one end outside it, and the evidence of those within."""
    paid, close = splits.paid, splits.into(ring)
    # The close search replaces the links by amount that credit only the ring.
    stands = known.links.with_any(~ring[paid.customer[known.links.pieces]]) | (known.links.basis != AMOUNTS)
    stands &= known.strangers(ring) <= 1
    links = joined(close.links.where(close.links.odds > _HOPELESS), known.links.where(stands))
    book = Candidates(links := links.where(between_strangers(links, paid)), paid)

    # A parent who pays for others is never covered in turn.
    is_covered = np.bincount(paid.customer[links.where(book.among(ring)).pieces], minlength=paid.size) > 0
    own = _counted_once(book, (book.strangers(ring) == 0) & is_covered[links.payer])
    terms = weigh(own, paid, ring)
    return book, terms + habit_terms(own, splits, ring, close, total(terms))


def _counted_once(book: Candidates, offered: Mask) -> Links:
    """Keep some links as evidence. Amounts that add up may show at two trials, of which one is kept."""
    links = book.links
    best = book.one_story_each(offered & (links.basis == AMOUNTS), links.odds)
    return links.where(offered & ((links.basis != AMOUNTS) | np.isin(links.trial, links.trial[best])))
