"""From links to chains: a shortfall that passes from customer to customer.

The model is a Markov chain. Once a link has left a customer short, its next credit is likely to be a cover,
which leaves another customer short in turn.
"""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.matching.matcher import candidates, sort_order
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE
from ledgertrace.models.arrays import Floats, Ints, look_up, run_starts
from ledgertrace.schemes.lapping.links import AMOUNTS, Links, odds_among
from ledgertrace.schemes.lapping.payments import WHOLE, Payments, day_key
from ledgertrace.schemes.lapping.priors import PRIORS

# A cover may follow any of this many of the latest links that left its customer short.
_LATEST = 6


@dataclass(frozen=True)
class Successions:
    """Pairs of links, the `later` of which credits the payer of the `earlier`, each with its chance."""

    earlier: Ints
    later: Ints
    chance: Floats


def successions(links: Links, paid: Payments) -> Successions:
    """Find each link's possible covers.

    They go to the invoice left short, where payments name theirs. Otherwise they are the payer's later
    part-payments if it got some of its money, and any of its later credits if not.
    """
    is_named = look_up(paid.invoices_paid, links.invoice)[1]
    queue = np.where(is_named, 3 * links.invoice, 3 * links.payer + np.where(links.held > 0, 1, 2))
    piece = links.pieces
    owner = 3 * paid.customer[piece]
    queues = np.r_[3 * paid.invoice[piece], np.where(paid.manner[piece] == WHOLE, NONE, owner + 1), owner + 2]
    # The matcher pairs equal amounts, so the queues stand in for them.
    holes = {"amount": queue + 1, "date": paid.day[links.trial]}
    covers = {"amount": queues + 1, "date": np.tile(paid.day[piece], 3)}
    pairs = candidates(covers, holes, days=(-COLLECTION_DAYS, -1), nearest=_LATEST)
    cover, earlier = pairs["left"].to_numpy() % max(len(piece), 1), pairs["right"].to_numpy().astype(np.int64)

    robbed = np.searchsorted(paid.pay_days, day_key(links.payer[earlier], holes["date"][earlier]), "right")
    turn = np.where(is_named[earlier], 1, paid.pay_day[piece[cover]] - robbed + 1)
    return Successions(earlier, links.link_of[cover], PRIORS.next_is_cover / np.maximum(turn, 1) ** 2)


@dataclass(frozen=True)
class Chain:
    """The payers of links of which each makes good the one before, and the log odds of them all."""

    payers: list[int]
    weight: float


def find_chains(links: Links, pairs: Successions) -> list[Chain]:
    """Give the best chains that share no trial, strongest first.

    Working through the days, each link gets the best chain that ends in it (Viterbi's recursion).
    """
    order = np.argsort(links.trial[pairs.later], kind="stable")
    own, by_amount = np.log(links.odds), links.basis == AMOUNTS
    if min((~by_amount).sum(), by_amount.sum()) >= PRIORS.fewest_links:  # a link may then be of either kind
        own += np.log(np.where(by_amount, 1, PRIORS.weight_of_name) / (1 + PRIORS.weight_of_name))
    steps = (pairs.earlier[order], pairs.later[order], (np.log(pairs.chance) + own[pairs.later])[order])
    weights, before = own.tolist(), dict[int, int]()
    for earlier, later, step in zip(*(column.tolist() for column in steps), strict=True):
        if weights[earlier] + step > weights[later]:
            weights[later], before[later] = weights[earlier] + step, earlier

    chains, used, trials = [], set[int](), links.trial.tolist()
    for last in sorted(before, key=lambda link: -weights[link]):
        found, link = [], last
        while link != NONE and trials[link] not in used:
            found.append(link)
            link = before.get(link, NONE)
        if len(found) > 1:
            used.update(trials[each] for each in found)
            weight = weights[last] - (0 if link == NONE else weights[link])
            chains.append(Chain(links.payer[found].tolist(), weight))
    return sorted(chains, key=lambda chain: -chain.weight)


def recurring_pairs(links: Links, paid: Payments) -> list[list[int]]:
    """Give the pairs of customers that are linked too often for chance, strongest first.

    Among thousands of receipts a day, each true link has poor odds, as so many others could have fitted.
    But a clerk comes back to the same customers, and between those two there are few rivals.
    """
    ends = np.sort([links.payer[links.link_of], paid.customer[links.pieces]], axis=0)
    pair, trial = ends[0] * paid.size + ends[1], links.trial[links.link_of]
    tested = np.maximum(np.bincount(paid.customer[paid.short], minlength=paid.size)[ends].sum(axis=0), 1)
    order = sort_order(pair, trial)
    starts = run_starts(np.array([pair[order], trial[order]]))
    odds = odds_among(
        links.odds[links.link_of], links.rivals[links.link_of], tested / max(paid.short.sum(), 1)
    )
    pairs, at, found = np.unique(pair[order[starts]], return_inverse=True, return_counts=True)
    # Each trial counts once, at the rate at which the pair's are linked.
    odds = np.maximum.reduceat(odds[order], starts) * np.minimum(found[at] / tested[order[starts]], 1)
    weight = np.bincount(at, np.log1p(odds)) - found
    # The best pair is worth a closer search at the price of one customer, and any other at that of two.
    price = math.log(paid.is_customer.sum()) * np.where(weight == weight.max(initial=0), 1, 2)
    strong = np.flatnonzero((found > 1) & (weight > price))
    return [
        list(divmod(pair, paid.size))
        for pair in pairs[strong[np.argsort(-weight[strong], kind="stable")]].tolist()
    ]
