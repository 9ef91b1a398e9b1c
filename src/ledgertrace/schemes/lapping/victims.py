"""Who the victims are: each customer's odds, from its links to the others and its manner of paying."""

import math

import numpy as np
from scipy.special import gammaln

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.spells import SHARES
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.lapping.links import AMOUNTS, LinkGraph
from ledgertrace.schemes.lapping.payments import MANNERS, Payments
from ledgertrace.schemes.lapping.priors import PRIORS, SURE

# Customers join and leave for at most so many rounds.
_ROUNDS = 8
# A scheme may have begun this many covers before the first that is known, and run on as long after the last.
_UNSEEN_COVERS = 5
# A victim may be used at these parts of the rate of the others.
_PARTS = np.array([0.01, 0.1, 1.0])
# Chance draws in customers with under this share of the usual links, who must not vouch for each other.
_SELDOM = 0.1


def grow(book: LinkGraph, victims: Mask) -> Floats:
    """Let customers join and leave until the ring is steady, and give each one's log odds of being in it."""
    belonging, most = np.full(len(victims), -np.inf), 2 * victims.sum()
    for _ in range(_ROUNDS):
        if not (chosen := book.among(victims)).any():
            break
        belonging = _belonging(book, victims, chosen)
        # Chance links draw in more of their kind, so a ring is weighed again before it grows further.
        if is_full := (belonging > 0).sum() > most:
            belonging[np.argsort(-belonging, kind="stable")[most:]] = -np.inf
        if is_full or np.array_equal(belonging > 0, victims):
            break
        victims = belonging > 0
    return belonging


def named_links(book: LinkGraph, victims: Mask) -> Mask:
    """Choose the links to report. A victim who is known mainly by its manner gets the best that is free."""
    chosen, odds = book.among(victims), book.odds_among(victims)
    lacking = victims & (book.times_named(chosen) == 0)
    weak = (book.strangers(victims) == 0) & (book.strangers(~lacking) > 0)
    free = book.one_story_each(chosen | weak, odds, first=chosen)
    ends = np.flatnonzero(free[book.link_of] & lacking[book.end])
    ends = ends[np.argsort(-odds[book.link_of[ends]], kind="stable")]
    chosen[book.link_of[ends[np.unique(book.end[ends], return_index=True)[1]]]] = True
    return chosen


def _belonging(book: LinkGraph, victims: Mask, chosen: Mask) -> Floats:
    """Give each customer's log odds of being a victim, if the others and their `chosen` links stand."""
    paid, size = book.paid, int(victims.sum())
    days = paid.day[book.links.trial[chosen]]
    margin = _UNSEEN_COVERS * (np.ptp(days) + 1) / len(days) + PRIORS.days_to_cover
    running = (paid.day >= days.min() - margin) & (paid.day <= days.max() + margin)
    linked, by_links = _by_links(book, victims, chosen, running)
    by_manner = _by_manner(paid, running, running & victims[paid.customer], linked)

    # A clerk who keeps to a few victims comes back to each, so one seen once is then seldom among them.
    seen = np.maximum(book.times_named(chosen), 1)
    vouches = victims & (seen >= _SELDOM * np.median(seen[victims]))
    as_seldom = np.searchsorted(np.sort(seen[vouches]), 2 * seen[linked], side="right") - vouches[linked]
    prior = (as_seldom + 1 / size) / (size + 1 / size) * size / max(paid.is_customer.sum() - size, size)
    belonging = np.full(paid.size, -np.inf)
    belonging[linked] = np.log(prior) + by_links + np.minimum(by_manner, math.log(PRIORS.most_from_one))
    return belonging


def _link_odds(book: LinkGraph, victims: Mask, chosen: Mask, running: Mask) -> Floats:
    """Give each link's odds of being true, at the rate at which the victims' payments are covers."""
    links, paid = book.links, book.paid
    theirs, by_amount = running & victims[paid.customer], links.basis == AMOUNTS
    tested = np.where(by_amount, (theirs & paid.short).sum(), theirs.sum())
    found = np.where(by_amount, (chosen & by_amount).sum(), (chosen & ~by_amount).sum())
    odds = book.odds_among(victims) * (found + 1) / np.maximum(tested - found + 1, found / 2 + 1)
    # A misposting is a true link too, but nothing follows from it. One such link cannot name a customer.
    odds = np.minimum(odds, np.where(book.passes_on, PRIORS.most_from_one, PRIORS.odds_to_name))
    # A stranger cannot claim a credit that the victims' own links explain.
    is_taken = links.with_any(np.isin(links.pieces, links.pieces[chosen[links.link_of]]))
    return np.asarray(odds * (running[links.trial] & ((book.strangers(victims) == 0) | ~is_taken)))


def _by_links(book: LinkGraph, victims: Mask, chosen: Mask, running: Mask) -> tuple[Ints, Floats]:
    """Give the customers who are linked to victims while the scheme ran, and the log odds that this lends."""
    links, paid, strangers = book.links, book.paid, book.strangers(victims)
    theirs, weight = running & victims[paid.customer], _link_odds(book, victims, chosen, running)
    # A link speaks for a customer if its other ends are victims.
    speaks = (strangers[book.link_of] == ~victims[book.end]) & (weight[book.link_of] > 0)
    link, end = book.link_of[speaks], book.end[speaks]
    pair = group_numbers(links.trial[link], end)
    trial, customer = links.trial[link][first_rows(pair)], end[first_rows(pair)]
    # It counts as far as no other link explains its trial. A stranger's may, as a sum that many owed may be
    # from a victim whose link was missed.
    explains = weight * np.where(strangers == 0, 1, theirs.sum() / running.sum())
    others = np.bincount(links.trial, explains)[trial] - np.bincount(pair, explains[link])
    odds = np.bincount(pair, weight[link]) / (1 + np.maximum(others, 0))
    linked, at = np.unique(customer, return_inverse=True)

    # A victim has links at some part of the others' rate, so its unlinked short payments tell against it.
    rate = (chosen & (links.basis == AMOUNTS)).sum() / max((theirs & paid.short).sum(), 1)
    short = np.bincount(paid.customer[running & paid.short], minlength=paid.size)[linked]
    gains = np.array([np.bincount(at, np.log1p(part * odds)) for part in _PARTS], np.float64)
    against = log_mean(gains - np.outer(_PARTS, rate * short), axis=0) - log_mean(gains, axis=0)
    return linked, gains[-1] + against


def _by_manner(paid: Payments, running: Mask, theirs: Mask, customers: Ints) -> Floats:
    """Give the log odds that some customers' credits turned from their usual manner to the victims'."""
    manners = len(MANNERS)
    # Count each customer's manners outside the scheme's time, within it, and within it as a victim.
    cells = ((running.astype(np.int64) + theirs) * paid.size + paid.customer) * manners + paid.manner
    table = np.bincount(cells, minlength=3 * paid.size * manners).reshape(3, -1, manners)
    all_outside, all_others, all_victims = table.sum(axis=1)
    outside, as_other, as_victim = table[:, customers]

    def shares(counts: Floats, prior: Floats | float) -> Floats:
        return np.asarray((counts + prior) / (counts + prior).sum(axis=-1, keepdims=True))

    everyone = shares(
        all_outside if 3 * all_outside.sum() > all_others.sum() else all_outside + all_others, 0.5
    )
    during, usual = as_other + as_victim, shares(outside, everyone * manners)
    lapped = shares(all_victims - as_victim, 0.5)  # a customer must not vouch for its own manner
    fits = (during * np.log1p(SHARES[2:, None, None] * (lapped / usual - 1))).sum(axis=2)
    # Now and then a customer has a manner of its own, which its other payments were too few to show.
    # Its manner then tells nothing either way. The odds of that are a Dirichlet-multinomial's.
    known = outside + 1 / manners
    own_way = (gammaln(known + during) - gammaln(known) - during * np.log(usual)).sum(axis=1) - SURE
    own_way -= gammaln((known + during).sum(axis=1)) - gammaln(known.sum(axis=1))
    return np.asarray(np.logaddexp(log_mean(fits, axis=0), own_way) - np.logaddexp(0, own_way))
