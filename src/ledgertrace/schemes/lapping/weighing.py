"""How strong the case against a ring is.

Each of its payments that could have been a link is a trial. Hidden regimes weigh the trials in order of
time, so the clerk may start, pause and stop, and may use only some of the receipts.
"""

import math
from collections.abc import Iterable

import numpy as np

from ledgertrace.evidence.spells import daily_spells
from ledgertrace.evidence.terms import Term
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.lapping.links import AMOUNTS, Links
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import ring_prior
from ledgertrace.schemes.lapping.repeats import habitual, tests_by_date
from ledgertrace.schemes.lapping.splits import SplitSearch
from ledgertrace.wording import counted

_SEEN = {
    "Amounts that add up": "a short payment and other credits of its day made up what one customer owed",
    "Money from another customer": "a payer's name, a cheque's number or a shared receipt was another's",
    "A sum that keeps coming back": "a sum was held back again on a day when another was credited with it",
}
_ADDS_UP, _ANOTHERS, _COMES_BACK = _SEEN


def total(terms: Iterable[Term]) -> float:
    """Add up the weights of some terms."""
    return math.fsum(term.weight for term in terms)


def weigh(links: Links, paid: Payments, ring: Mask, search: SplitSearch) -> tuple[list[Term], Ints]:
    """Weigh each kind of link among some customers.

    The second result lists the sums that are held back out of habit, as far as their dates show.
    """
    theirs, by_amount = np.flatnonzero(ring[paid.customer]), links.basis == AMOUNTS
    terms, habits = [], links.held[:0]

    def spell(name: str, trials: Ints, chosen: Mask) -> Term:
        odds = np.bincount(links.trial[chosen], links.odds[chosen], len(paid.day))[trials]
        return _spell(name, paid.day[trials], odds.astype(np.float64))

    if by_amount.any():
        may_be_habit = habitual(links, paid, theirs, search)
        terms.append(
            spell(
                _ADDS_UP,
                np.setdiff1d(theirs[paid.short[theirs]], links.trial[may_be_habit], assume_unique=True),
                by_amount,
            )
        )
        if may_be_habit.any():
            terms.append(_spell(_COMES_BACK, *tests_by_date(links.where(may_be_habit), paid, search)))
            habits = links.held[may_be_habit & (terms[-1].weight < 0)]
    if not by_amount.all():
        terms.append(spell(_ANOTHERS, theirs, ~by_amount))
    return [term for term in terms if term.weight], habits


def price_of(ring: Mask, paid: Payments) -> list[Term]:
    """Give the allowance for having chosen some of the customers. There is none for all of them."""
    if ring[paid.is_customer].all():
        return []
    detail = f"These {ring.sum():,} could have been any of the {paid.is_customer.sum():,} customers."
    return [
        Term(
            name="Allowance for the search",
            kind="search",
            weight=ring_prior(paid.appeal[ring]),
            detail=detail,
        )
    ]


def _spell(name: str, days: Ints, odds: Floats) -> Term:
    weight = float(daily_spells(odds, days).weights[0]) if len(days) else 0.0
    detail = f"In {(odds > 1).sum():,} of {counted(len(odds), 'case')} tested, {_SEEN[name]}."
    return Term(name=name, kind="linked-items", weight=weight, detail=detail)
