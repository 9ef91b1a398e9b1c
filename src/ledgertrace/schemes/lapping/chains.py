"""Unbroken chains of receipts that name another payer, where too few do so to stand out in the whole book.

The model is a Markov chain. Once a link has left a customer short, its next credit is likely to be a cover,
which leaves another customer short in turn.
"""

import math

import numpy as np

from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import candidates
from ledgertrace.matching.settlement import COLLECTION_DAYS
from ledgertrace.models.arrays import Mask
from ledgertrace.schemes.lapping.links import Links
from ledgertrace.schemes.lapping.payments import Payments, day_key
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.wording import counted

# A cover may follow any of this many of the latest links that left its customer short.
_LATEST = 6


def chain_terms(links: Links, paid: Payments) -> tuple[list[Term], Mask]:
    """Weigh the chains that are worth the price of their start, if there are any, and mark their payers.

    Each is one path of a likelihood ratio, which Ville's inequality allows to stop on any day.
    """
    start = search_term(len(paid.day), "payments at which each chain could have started")
    weights, before = _best_chains(links, paid)
    chains, used = [], set[int]()
    for last in sorted(before, key=lambda link: -weights[link]):
        chain = [last]
        while chain[-1] in before:
            chain.append(before[chain[-1]])
        if weights[last] > -start.weight and used.isdisjoint(trials := links.trial[chain].tolist()):
            used.update(trials)
            chains.append(weights[last])
    detail = (
        f"{counted(len(used), 'receipt')} went to the wrong customer in "
        f"{counted(len(chains), 'unbroken chain')}: each left its payer short, and the next made that good."
    )
    found = Term(name="A shortfall that passes on", kind="linked-items", weight=sum(chains), detail=detail)
    terms = [found, start.model_copy(update={"weight": start.weight * len(chains)})] if chains else []
    return terms, paid.marked(links.payer[np.isin(links.trial, list(used))])


def _best_chains(links: Links, paid: Payments) -> tuple[list[float], dict[int, int]]:
    """Give the log odds of the best chain that ends in each link, and the link before it (Viterbi)."""
    holes = {"amount": links.payer + 1, "date": paid.day[links.trial]}
    covers = {"amount": paid.customer[links.pieces] + 1, "date": paid.day[links.pieces]}
    pairs = candidates(covers, holes, days=(-COLLECTION_DAYS, -1), nearest=_LATEST)
    cover, earlier = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    first_after = np.searchsorted(paid.pay_days, day_key(links.payer, holes["date"]), "right")
    turn = paid.pay_day[links.pieces[cover]] - first_after[earlier] + 1
    steps = zip(
        covers["date"][cover].tolist(),
        earlier.tolist(),
        links.link_of[cover].tolist(),
        turn.tolist(),
        strict=True,
    )
    weights, before = np.log(links.odds).tolist(), dict[int, int]()
    for _, hole, link, nth in sorted(steps):
        weight = weights[hole] + math.log(PRIORS.next_is_cover / nth**2 * links.odds[link])
        if weight > weights[link]:
            weights[link], before[link] = weight, hole
    return weights, before
