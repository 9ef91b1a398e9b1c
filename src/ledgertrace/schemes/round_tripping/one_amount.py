"""Trips of one fixed amount. The amounts say little, so the test is whether the returns keep step in time.

The null is that the gaps between one name's receipts could have come in any order. A standing charge has
no uneven gaps to follow, so two of them earn nothing however alike they are.
"""

from collections.abc import Iterator

import numpy as np

from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import Days, assign, candidates, count_amounts, paired
from ledgertrace.models.arrays import Floats, Ints, runs
from ledgertrace.models.groups import group_medians
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

_MOST_NAMES = 200  # on each side, by prominence
_MOST_PAIRS = 6
_MOST_TRIALS = 40
_ALIKE = "The payer's amount, number of sums and first date are set against how well other payers' fit."


def circuits_of_one_amount(names: Names) -> Iterator[Circuit]:
    """Test the likeliest pairs of names that each deal in one amount, at uneven intervals."""
    legs = names.legs
    for is_cash in legs.bases:
        payees, payers = (_uneven(names, side) for side in legs.sides(is_cash))
        if not payees or not payers:
            continue
        peers = legs.names_of_kind(is_cash, is_out=False)
        peers = peers[legs.size[peers] >= PRIORS.fewest_equal_sums]
        paid, paying = (np.array([own[0] for own in side]) for side in (payees, payers))
        odds = _like_amounts(names, paid, paying, peers) * _like_spells(names, paid, paying, peers)
        allowance = search_term(odds.size * len(legs.bases) / PRIORS.one_amount, "choices of names and form")
        for pair in np.argsort(-odds, axis=None, kind="stable")[: min(np.count_nonzero(odds), _MOST_PAIRS)]:
            alike = Term(
                name="Like sums and spells", kind="behaviour", weight=np.log(odds.flat[pair]), detail=_ALIKE
            )
            circuit = _circuit(
                legs, payees[pair // len(payers)], payers[pair % len(payers)], alike, allowance
            )
            if len(circuit.trips) >= PRIORS.fewest_trips:
                yield circuit


def _circuit(legs: TripLegs, outs: Ints, backs: Ints, *terms: Term) -> Circuit:
    weight, days = keeping_step(legs.day[outs], legs.day[backs][:_MOST_TRIALS])
    share = float(legs.amount[backs[0]] / legs.amount[outs[0]])
    ratio = share * (1 - PRIORS.pennies), share * (1 + PRIORS.pennies)
    pairs = candidates(legs.items(outs), legs.items(backs), days=days, ratio=ratio)
    linked = np.transpose(paired(assign(pairs.sort("left", "right")), outs, backs)).tolist()
    trips: list[Trip] = [((out,), (back,)) for out, back in linked]
    detail = (
        f"One sum went out {len(outs):,} times at uneven intervals, and {share:.1%} of it came back "
        f"{len(trips):,} times within {days[1] - days[0] + 1} days of the same delay. This is weighed "
        "against every other order of the gaps between the receipts."
    )
    in_step = Term(name="Returns that kept step", kind="linked-items", weight=weight, detail=detail)
    return Circuit("whole", trips, ratio, (in_step, *terms))


def _uneven(names: Names, side: Ints) -> list[Ints]:
    """Give the legs of each name that mostly deals in one amount, and keeps to no regular interval."""
    legs, span = names.legs, names.legs.span_of(side)
    amount, name = legs.amount[span], legs.name[span]
    repeated = name[1:][(amount[1:] == amount[:-1]) & (name[1:] == name[:-1])]
    repeats = np.bincount(repeated - side[0], minlength=len(side))
    steady = side[(names.size[side] >= PRIORS.fewest_equal_sums) & (2 * repeats >= names.size[side])]
    if not len(own := legs.of_names(names.ranked(steady))):
        return []
    own = own[legs.amount[own] == group_medians(legs.name[own], legs.amount[own])[legs.name[own]]]
    starts, size = runs(legs.name[own])
    gaps, owner = (
        np.delete(np.diff(legs.day[own], prepend=0), starts),
        np.repeat(np.arange(len(size)), size - 1),
    )
    interval = np.maximum(group_medians(owner, gaps)[owner], 1)
    slip = np.abs(gaps - np.rint(gaps / interval) * interval)  # some dates may be skipped
    regular = np.bincount(owner, slip <= PRIORS.slip * interval, len(size))
    uneven = (size >= PRIORS.fewest_equal_sums) & (regular < PRIORS.regular_gaps * (size - 1))
    return [own[starts[at] : starts[at] + size[at]] for at in np.flatnonzero(uneven)[:_MOST_NAMES]]


def _like_amounts(names: Names, paid: Ints, paying: Ints, peers: Ints) -> Floats:
    """Give the odds, by payee and payer, that one's sum would be such a share of the other's."""
    sent, came = names.legs.amount[paid], {"amount": names.legs.amount[paying]}
    usual = {"amount": (names.total[peers] / names.size[peers]).astype(np.int64)}
    chance = amount_chance(came, usual, tolerance=PRIORS.bunched)
    # Where other payers of one amount have much the same, as on a price list, it says the less.
    (alike,) = count_amounts(came, came, [(1 - PRIORS.bunched, 1 + PRIORS.bunched)])
    density = np.maximum(chance, (alike - 1) / len(paying)) / (2 * PRIORS.bunched)
    return np.asarray(PRIORS.share_density(np.log(came["amount"] / sent[:, None])) / density)


def _like_spells(names: Names, paid: Ints, paying: Ints, peers: Ints) -> Floats:
    """Score how nearly each payer has each payee's count and first day, over the mean of its `peers`."""
    odds = []
    for payee in names.legs.name[paid]:
        more, later = names.size[peers] - names.size[payee], names.first[peers] - names.first[payee]
        score = 1 / ((1 + np.abs(more)) * (1 + np.abs(later) / PRIORS.like_starts)) ** 2
        odds.append(score[np.searchsorted(peers, names.legs.name[paying])] / score.mean())
    return np.array(odds)


def keeping_step(paid: Ints, came: Ints) -> tuple[float, Days]:
    """Give the log e-value that receipts follow payments after a steady delay, and the likeliest window.

    Each receipt answers the payment after the one that the last receipt answered. Its odds are how much
    better its own gap fits that than the gaps still to come would have, averaged over all the windows.
    """
    (windows, beliefs), gaps = PRIORS.windows, np.diff(came)
    # The first receipt's date is given, so it may pick the windows: those that it fits get most belief.
    first = came[0] - paid[:3, None]
    beliefs = beliefs * (
        ((windows[:, 0] <= first) & (first <= windows[:, 1])).any(0) / (np.ptp(windows, axis=1) + 1)
    )
    if not beliefs.any():
        return -np.inf, PRIORS.days
    windows, beliefs = windows[beliefs > 0], beliefs[beliefs > 0] / beliefs.sum()
    answered = np.searchsorted((paid[1:] + paid[:-1]) / 2, came[:-1] - windows.mean(1)[:, None])
    due = paid[np.minimum(answered + 1, len(paid) - 1)]
    lags = (came[:-1] - due)[:, :, None] + gaps  # by window, receipt and the gap that might have led to it
    fit = np.where((windows[:, :1, None] <= lags) & (lags <= windows[:, 1:, None]), 1, PRIORS.out_of_step)
    chance = np.triu(fit).sum(2) / np.arange(len(gaps), 0, -1)
    odds = np.log(np.diagonal(fit, axis1=1, axis2=2) / chance).sum(1) + np.log(beliefs)
    early, late = windows[odds.argmax()].tolist()
    return float(log_mean(odds) + np.log(len(odds))), (early, late)
