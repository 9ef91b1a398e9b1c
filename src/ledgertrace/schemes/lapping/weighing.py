"""How strong the case against a ring is."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import betaln

from ledgertrace.evidence.nulls import expected_nearby
from ledgertrace.evidence.pooling import log_mean, pool
from ledgertrace.evidence.spells import SHARES, daily_spells
from ledgertrace.evidence.terms import Term
from ledgertrace.matching.groups import rows
from ledgertrace.matching.matcher import EXACT, count_amounts
from ledgertrace.models.arrays import Floats, Ints, Mask, look_up, run_starts
from ledgertrace.schemes.lapping.chains import Chain
from ledgertrace.schemes.lapping.groups import CreditSets
from ledgertrace.schemes.lapping.links import AMOUNTS, Links
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.splits import CloseSearch, Splits, distinct_keys, occurrences
from ledgertrace.wording import counted

_NAMES = {True: "Amounts that add up", False: "Money from another customer"}
_SEEN = {
    True: "a short payment and other credits of its day added up to exactly what one customer owed",
    False: "the payer's name, the cheque's number or a shared receipt pointed to another customer",
}


def total(terms: Iterable[Term]) -> float:
    """Add up the weights of some terms."""
    return math.fsum(term.weight for term in terms)


def weigh(links: Links, paid: Payments, ring: Mask, left_out: Mask | None = None) -> list[Term]:
    """Weigh all of a ring's payments in order of time, allowing for breaks in the chain and for the search.

    `left_out` marks the payments whose amounts are to count neither way.
    """
    theirs, terms = ring[paid.customer], []
    short = theirs & paid.short if left_out is None else theirs & paid.short & ~left_out
    for by_amount, trials in ((True, short), (False, theirs)):
        if (own := (links.basis == AMOUNTS) == by_amount).any():
            tested = np.bincount(links.trial[own], links.odds[own], len(trials))[trials].astype(float)
            detail = (
                f"In {(tested > 1).sum():,} of {counted(len(tested), 'payment')} tested, {_SEEN[by_amount]}."
            )
            weight = float(daily_spells(tested, paid.day[trials]).weights[0])
            terms.append(Term(name=_NAMES[by_amount], kind="linked-items", weight=weight, detail=detail))
    if (size := int(ring.sum())) < (customers := int(paid.is_customer.sum())):
        # A ring of k customers has the prior 1 / (k * (k - 1)), which every choice of that many shares.
        choices = float(betaln(size + 1, customers - size + 1)) + math.log(
            (customers + 1) / (size * max(size - 1, 1))
        )
        detail = f"These {size:,} could have been any of the {customers:,} customers."
        terms.append(Term(name="Allowance for the search", kind="search", weight=choices, detail=detail))
    return terms


def at_usual_rates(links: Links, splits: Splits) -> Links:
    """Lower the odds of a sum that short payments often lack to what its rate allows, or its payer's rate."""
    paid, lacking = splits.paid, rows(splits.lacking, np.isin(splits.lacking["amount"], links.held))
    trial, sums = distinct_keys(np.array([lacking["trial"], lacking["amount"]]))
    holder, tested = paid.customer[trial], np.bincount(paid.customer[splits.short], minlength=paid.size)
    shared = occurrences(splits.habit(links.payer, links.held), np.sort(splits.habit(holder, sums))) - 1
    own = occurrences(links.held * paid.size + links.payer, np.sort(sums * paid.size + holder)) - 1
    rate = np.maximum(shared / max(tested.sum(), 1), own / np.maximum(tested[links.payer], 1))
    most = links.prior / np.maximum(rate * (links.basis == AMOUNTS), 1e-12)
    return replace(links, odds=np.minimum(links.odds, most))


def chain_terms(chains: list[Chain], payments: int) -> list[Term]:
    """Weigh some chains by themselves.

    Their odds are one path of a likelihood ratio, which Ville's inequality allows to stop on any day.
    """
    chains = chains[:1] + [chain for chain in chains[1:] if chain.weight > math.log(payments)]
    weights, sizes = [chain.weight for chain in chains], [len(chain.payers) for chain in chains]
    detail = (
        f"{counted(sum(sizes), 'receipt')} went to the wrong customer in "
        f"{counted(len(sizes), 'unbroken chain')}: each left its payer short, and the next made that good."
    )
    starts = f"A chain could have started at any of {payments:,} payments."
    return [
        Term(
            name="A shortfall that passes on", kind="linked-items", weight=math.fsum(weights), detail=detail
        ),
        Term(
            name="Allowance for the search",
            kind="search",
            weight=-len(sizes) * math.log(payments),
            detail=starts,
        ),
    ]


def habit_terms(links: Links, splits: Splits, ring: Mask, close: CloseSearch, weight: float) -> list[Term]:
    """Take off what a habit would explain: that some customers always hold back one sum, such as a fee.

    A habit shows on any day, and a shortfall only on a day when the same sum is credited to another. So
    against a habit, a sum's repeats count by their dates alone. The ring's `weight` is cut to that.
    """
    paid = splits.paid
    held = _Held(links, splits, ring)
    again = np.flatnonzero(held.is_repeat(links.held, links.trial) & (links.basis == AMOUNTS))
    if not len(again):
        return []
    # The repeats to test: each payment that may lack one of the linked sums, by sum and then by payment.
    lacking = rows(close.lacking, np.isin(close.lacking["amount"], links.held[again]))
    lacking = rows(lacking, held.is_repeat(lacking["amount"], lacking["trial"]))
    sums, which = np.unique(lacking["amount"], return_inverse=True)
    tests = np.unique(which * len(paid.day) + lacking["trial"])
    which, trial = np.divmod(tests, len(paid.day))
    chance = _chance_of_a_cover(paid, close.groups, trial, sums[which], which)
    test = np.searchsorted(
        tests, np.searchsorted(sums, links.held[again]) * len(paid.day) + links.trial[again]
    )
    hits = np.bincount(test, minlength=len(tests)) > 0

    # A sum that comes back once or twice is weighed with the other amounts, and a frequent one by itself.
    odds = links.odds.copy()
    odds[again] = np.minimum(
        odds[again], 1 / (chance[test] * np.bincount(links.trial[again])[links.trial[again]])
    )
    often = occurrences(sums, held.sums) >= PRIORS.fewest_repeats
    apart = np.zeros(len(paid.day), np.bool_)
    apart[trial[hits & often[which]]] = True
    apart[splits.short] |= np.isin(splits.held, sums[often]) & held.is_repeat(splits.held, splits.short)
    most = total(weigh(replace(links, odds=odds), paid, ring, apart))
    if often.any():
        seen = np.log1p(np.outer(SHARES[2:], hits / chance - 1))
        dates = log_mean(np.add.reduceat(seen, run_starts(which), axis=1), axis=0)[often]
        # The customers with a habit need no search beyond that for its sum, among all the book's.
        ours, any_habit = (
            pool(dates, max(_recurring(each), len(dates)))[0] for each in (held.sums, splits.held)
        )
        most = float(log_mean(np.array([most + ours, any_habit])))
    detail = (
        f"A sum may have been held back again {counted(len(tests), 'time')}, {hits.sum():,} of them on a day "
        f"when it was credited to another of these customers. A habit would give about {chance.sum():,.0f}."
    )
    term = Term(name="Allowance for a habit", kind="linked-items", weight=most - weight, detail=detail)
    return [term] if most < weight else []


class _Held:
    """The sums that a ring's customers held back, as their payments or their links show."""

    def __init__(self, links: Links, splits: Splits, ring: Mask) -> None:
        self.splits = splits
        theirs, split = ring[splits.paid.customer[splits.short]], (links.basis == AMOUNTS) & (links.held > 0)
        both = np.c_[[splits.short[theirs], splits.held[theirs]], [links.trial[split], links.held[split]]]
        trial, sums = distinct_keys(both)
        self.sums = np.sort(sums)
        self.habits, first = np.unique(splits.habit(splits.paid.customer[trial], sums), return_index=True)
        self.began = np.append(trial[first], 0)

    def is_repeat(self, sums: Ints, trial: Ints) -> Mask:
        """Mark the sums whose habit had shown before the payment that lacks them."""
        at, is_known = look_up(self.habits, self.splits.habit(self.splits.paid.customer[trial], sums))
        return is_known & (self.began[at] < trial)


def _recurring(sums: Ints) -> int:
    return int((np.unique(sums, return_counts=True)[1] >= PRIORS.fewest_repeats).sum())


def _chance_of_a_cover(paid: Payments, groups: CreditSets, trial: Ints, amount: Ints, which: Ints) -> Floats:
    """Give the chance that others were credited with an amount on a trial's day, going by days like it."""
    same = np.flatnonzero(np.isin(groups.amount, amount))
    group, piece = groups.members(same)
    # A set of credits counts for every payer, unless they are all that payer's own.
    owners = [
        extreme.reduceat(paid.customer[piece], run_starts(group)) for extreme in (np.minimum, np.maximum)
    ]
    day, credited, owner = distinct_keys(
        np.array([groups.day[same], groups.amount[same], np.where(owners[0] == owners[1], owners[0], -1)])
    )
    starts = run_starts(np.array([day, credited]))
    is_sole = np.diff(starts, append=len(day)) == 1
    covers = {"date": day[starts], "sum": credited[starts], "payer": np.where(is_sole, owner[starts], -1)}
    holes = {"date": paid.day[trial], "sum": amount, "payer": paid.customer[trial]}
    anyone = expected_nearby(holes, covers, days=(0, 0), on=["sum"], groups=which)
    own, days = (
        count_amounts(holes | {"amount": amount}, covers | {"amount": covers["sum"]}, [EXACT], on=on)[0]
        for on in (["payer"], [])
    )
    return np.asarray((anyone * (1 - own / np.maximum(days, 1))).clip(1e-9, 1))
