"""Where to look for a ring. Nothing here is evidence, so a rough score will do.

Among thousands of receipts a day, each true link has poor odds, as so many others could have fitted. But a
clerk comes back to the same few customers, and the shortfall stays the same sum until the next theft.
"""

from itertools import chain, zip_longest

import numpy as np
from scipy.special import gammaln

from ledgertrace.matching.settlement import NONE
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.lapping.links import AMOUNTS, LinkGraph, odds_among
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS, SURE

# So many of each kind of seed are offered.
_BEST = 8
# The book's time is cut into so many slices, and a scheme may have run in any stretch of them.
_SLICES = 24
_STARTS, _STOPS = np.triu_indices(_SLICES + 1, 1)
# So many of the customers with most appeal are watched for a change of manner, and so many for their links.
_WATCHED, _LIKELIEST = 1_500, 100
_MOST_FROM_ONE = 4 * SURE


def seeds(graph: LinkGraph) -> list[Mask]:
    """Give small groups of customers that are worth a close search, the best of each kind first."""
    kinds = _sharing_a_sum(graph), _recurring_pairs(graph), _turned_short(graph.paid), [_often_named(graph)]
    groups = chain(*zip_longest(*kinds))
    return [group for group in groups if group is not None and 2 <= group.sum() <= PRIORS.most_victims]


def _sharing_a_sum(graph: LinkGraph) -> list[Mask]:
    """Give the customers round whom one sum went: each is an end of two or more links that hold it back."""
    links = graph.links
    ends = np.flatnonzero(((links.held > 0) & (links.odds > 1))[graph.link_of])
    link, customer = graph.link_of[ends], graph.end[ends]
    once = first_rows(group_numbers(links.held[link], customer, graph.paid.amount[links.trial[link]]))
    link, customer = link[once], customer[once]
    holder = group_numbers(links.held[link], customer)
    sums, again = group_numbers(links.held[link]), np.bincount(holder)[holder] > 1
    holders = np.bincount(sums[first_rows(holder)], np.bincount(holder) > 1)
    weights = np.bincount(sums, np.log(links.odds[link]) * again) / 2
    weights *= (holders > 1) & (holders <= PRIORS.most_victims)
    return [graph.paid.marked(customer[again & (sums == best)]) for best in _best(weights - SURE)]


def _recurring_pairs(graph: LinkGraph) -> list[Mask]:
    """Give the pairs of customers that are linked too often for chance."""
    links, paid = graph.links, graph.paid
    ends = np.sort([links.payer[links.link_of], paid.customer[links.pieces]], axis=0)
    once = first_rows(group_numbers(*ends, paid.amount[links.trial[links.link_of]]))
    link, ends = links.link_of[once], ends[:, once]
    pair = group_numbers(*ends)
    found = np.bincount(pair)[pair]
    tested = np.maximum(paid.short_count[ends].sum(axis=0), found)
    # Between two given customers, a link has few rivals.
    odds = odds_among(links.odds[link], links.rivals[link], tested / max(paid.short.sum(), 1))
    weights = np.bincount(pair, (np.log1p(odds * found / tested) - 1) * (found > 1))
    pairs = ends[:, first_rows(pair)]
    return [paid.marked(pairs[:, best]) for best in _best(weights + np.log(paid.appeal[pairs]).mean(axis=0))]


def _turned_short(paid: Payments) -> list[Mask]:
    """Give the customers who were left short far more often in one stretch of time than in the rest.

    Busy victims' covers come in too many pieces for a search of the whole book, but this needs no link.
    """
    is_loose = paid.invoice == NONE
    # Where short payments name their invoices, one that names none is for an invoice from before the book.
    is_older = is_loose if 2 * (is_loose & ~paid.may_be_older).sum() < paid.short.sum() else paid.may_be_older
    at = np.flatnonzero(_most_appealing(paid, _WATCHED)[paid.customer] & ~is_older)
    customers, customer = np.unique(paid.customer[at], return_inverse=True)
    if len(customers) < 2:
        return []
    time = (paid.day[at] - paid.day[0]) * _SLICES // (paid.day[-1] - paid.day[0] + 1)
    so_far = np.zeros((2, _SLICES + 1, len(customers)), np.int64)  # payments that were not short, and were
    np.add.at(so_far, (paid.short[at].astype(np.int64), time + 1, customer), 1)
    so_far = so_far.cumsum(axis=1)
    inside, in_all = so_far[:, _STOPS] - so_far[:, _STARTS], so_far[:, -1:]
    log_factorial = gammaln(np.arange(in_all.sum(axis=0).max() + 2) + 1)

    def one_rate(counts: Ints) -> Floats:
        return np.asarray(log_factorial[counts].sum(axis=0) - log_factorial[counts.sum(axis=0) + 1])

    odds = one_rate(inside) + one_rate(in_all - inside) - one_rate(in_all)
    odds += np.log(PRIORS.usual_victims * paid.appeal[customers])
    odds[inside[1] * in_all[0] <= inside[0] * in_all[1]] = -np.inf
    # One customer's own change of habit must not choose the stretch.
    best = odds[np.logaddexp(0, np.minimum(odds, _MOST_FROM_ONE)).sum(axis=1).argmax()]
    return [paid.marked(customers[np.union1d(_best(best), _best(best + _MOST_FROM_ONE)[:2])])]


def _often_named(graph: LinkGraph) -> Mask:
    """Give the few whom links by amount keep naming, among the customers of most use to a clerk.

    Most chance links have an end outside these, so a ring stands out though none of its pairs does.
    """
    likeliest = _most_appealing(graph.paid, _LIKELIEST)
    times = graph.times_named(graph.among(likeliest) & (graph.links.basis == AMOUNTS))
    return graph.paid.marked(_best(times - 1))


def _most_appealing(paid: Payments, count: int) -> Mask:
    return paid.marked(np.argsort(-paid.appeal, kind="stable")[:count])


def _best(weights: Floats) -> Ints:
    return np.argsort(-weights, kind="stable")[: min(_BEST, (weights > 0).sum())]
