"""The search for rings: from a chain, or from the whole book, to its victims and the evidence against it."""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.settlement import Settlement
from ledgertrace.models.arrays import Mask
from ledgertrace.schemes.lapping.chains import Chain, find_chains, recurring_pairs
from ledgertrace.schemes.lapping.links import AMOUNTS, NO_LINKS, Links, between_strangers, joined
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.splits import Splits
from ledgertrace.schemes.lapping.victims import SURE, Candidates, grow, named_links
from ledgertrace.schemes.lapping.weighing import at_usual_rates, chain_terms, habit_terms, total, weigh

# A ring is searched closely at most so many times as it grows, or until under this share of it changes.
_SEARCHES, _STEADY = 4, 0.1
# So many chains are followed up although chance could explain them.
_WEAK_SEEDS = 2
# A customer is a near miss if its log odds are within this of even.
_NEAR = 5.0
# A link at lower odds is not worth following.
_HOPELESS = 0.1


@dataclass(frozen=True)
class LappingRing:
    """The links of one scheme, each payment in one at most, and the evidence for it."""

    links: Links
    terms: tuple[Term, ...]
    victims: Mask


def find_rings(accounts: Settlement, paid: Payments, identities: Links) -> list[LappingRing]:
    """Grow a ring from each chain, and each pair of customers, that stands out from chance.

    A scheme that touches most credits has no few victims. It starts from all the links that pass on.
    """
    splits = Splits(accounts, paid)
    links = splits.in_the_book()
    pairs = recurring_pairs(links, paid)
    book = Candidates(joined(links.where(links.odds > _HOPELESS), identities), paid)
    if not book.passes_on.any() and not pairs:
        return []
    usual = at_usual_rates(book.links, splits)
    chains = find_chains(usual, book.successions)
    strong = [chain for chain in chains if chain.weight > math.log(len(paid.day))]
    # Failing those, a chain of a few links is worth a closer search too.
    long = [chain for chain in chains if len(chain.payers) >= PRIORS.fewest_links and chain.weight > SURE]
    chains = strong or long[:_WEAK_SEEDS] or [chain for chain in chains[:1] if chain.weight > SURE]
    is_likely = _counted_once(book, book.passes_on & (book.links.odds > 1))
    likely = usual.where(is_likely)
    everyone = weigh(likely.where(between_strangers(likely, paid)), paid, paid.is_customer)

    is_wide = (
        total(everyone) > SURE
        and len({each for chain in chains for each in chain.payers}) > PRIORS.most_victims
    )
    rings = [] if is_wide else _narrow_rings(splits, book, chains, pairs)
    if total(everyone) > max([SURE, *(total(ring.terms) for ring in rings)]):
        terms = max(everyone, chain_terms(chains, len(paid.day)), key=total)
        # Honest slips would vouch for each other, so the ring starts from the customers most often linked.
        times = book.times_named(is_likely)
        rings = [_ring(splits, book, times >= min(PRIORS.fewest_repeats, np.median(times[times > 0])), terms)]
    return [ring for ring in rings if len(ring.links) >= PRIORS.fewest_links]


def _narrow_rings(
    splits: Splits, book: Candidates, chains: list[Chain], pairs: list[list[int]]
) -> list[LappingRing]:
    """Grow rings from one seed after another. A customer whom a likely ring has taken is in no later one."""
    rings: list[LappingRing] = []
    taken = np.zeros(book.paid.size, np.bool_)
    # Where most covers leave no link, no chain forms, but the links that do show keep naming a few customers.
    often_named = np.flatnonzero(book.times_named(book.links.odds > 1) >= PRIORS.fewest_links).tolist()
    last_resort = [often_named] if 2 <= len(often_named) <= PRIORS.most_victims else []
    for customers in [chain.payers for chain in chains] + pairs + last_resort:
        if taken[customers].any() or any(ring.victims[customers].all() for ring in rings):
            continue
        theirs = [chain for chain in chains if not set(chain.payers).isdisjoint(customers)]
        seed = np.bincount(customers, minlength=len(taken)) > 0
        ring = _ring(splits, book, seed, chain_terms(theirs, len(book.paid.day)) if theirs else [])
        if not (ring.victims & taken).any():
            rings.append(ring)
            taken |= ring.victims & (total(ring.terms) > SURE)
    # Leads that share a customer are merged, so an unlikely ring must not add its names to a likely one.
    return [ring for ring in rings if total(ring.terms) > SURE or not (ring.victims & taken).any()]


def _ring(splits: Splits, whole_book: Candidates, seed: Mask, terms: list[Term]) -> LappingRing:
    """Search closely among a ring's customers, and again if that changes who they are.

    `terms` are the evidence so far, if any. They are kept unless the ring's own are stronger.
    """
    victims = tried = seed | (grow(whole_book, seed) > 0)
    for _ in range(_SEARCHES):
        book, found = _examine(splits, whole_book, victims)
        terms = max(terms or found, found, key=total)
        if total(terms) < 0 and total(found) < -math.log(len(splits.paid.day)):
            return LappingRing(NO_LINKS, (), np.zeros_like(seed))
        belonging = grow(book, victims)
        wanted = belonging > 0
        # A victim whose covers come in many pieces shows only from within, so a near miss is given a try.
        nearest = int(np.where(tried | wanted, -np.inf, belonging).argmax())
        wanted[nearest] |= (
            belonging[nearest] > -_NEAR and not tried[nearest] and wanted.sum() < PRIORS.most_victims
        )
        if (wanted != victims).sum() < _STEADY * victims.sum() or wanted.sum() < 2:
            break
        victims, tried = wanted, tried | wanted
    chosen = named_links(book, belonging > SURE)
    chosen = chosen if chosen.sum() >= PRIORS.fewest_links else book.among(victims)
    return LappingRing(
        book.links.where(chosen), (*terms, search_term(3, "ways to weigh the covers")), belonging > 0
    )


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
    own = links.where(_counted_once(book, (book.strangers(ring) == 0) & is_covered[links.payer]))
    terms = weigh(own, paid, ring)
    return book, terms + habit_terms(own, splits, ring, close, total(terms))


def _counted_once(book: Candidates, offered: Mask) -> Mask:
    """Choose some links as evidence. Amounts that add up may show at two trials, of which one is kept."""
    links = book.links
    best = book.one_story_each(offered & (links.basis == AMOUNTS), links.odds, book.passes_on)
    return np.asarray(offered & ((links.basis != AMOUNTS) | np.isin(links.trial, links.trial[best])))
