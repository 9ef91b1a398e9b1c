"""Trips of one fixed amount. The amounts say little, so the test is whether the returns keep step in time.

The null is that the gaps between one name's receipts could have come in any order. A standing charge has
no uneven gaps to follow, so two of them earn nothing however alike they are.
"""

from collections.abc import Iterator

import numpy as np

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.models.arrays import Floats, Ints, run_starts
from ledgertrace.schemes.round_tripping.behaviour import NameProfiles, Peers
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

_MOST_NAMES = 200  # on each side, by prominence
_MOST_PEERS = 1000
_MOST_PAIRS = 6
_MOST_TRIALS = 40
_ALIKE = "The payer's amount, number of sums and first date are set against how well other payers' fit."


def circuits_of_one_amount(legs: TripLegs, peers: Peers, belief: float) -> Iterator[Circuit]:
    """Test the likeliest pairs of names that each deal in one amount, at uneven intervals."""
    payees, payers = _uneven(legs, peers.payees), _uneven(legs, peers.payers)
    if not payees or not payers:
        return
    fit, usual = _fits(legs, payees, payers, peers.payers)
    # Where other payers of one amount fit too, as on a price list, a fit says the less.
    odds = fit / (usual[:, None] + (fit.sum(1, keepdims=True) - fit) / len(payers) + 1e-300)
    for pair in np.argsort(-odds, axis=None, kind="stable")[:_MOST_PAIRS].tolist():
        if not odds.flat[pair]:
            return
        outs, backs = payees[pair // len(payers)], payers[pair % len(payers)]
        weight, days = keeping_step(legs.day[outs], legs.day[backs][:_MOST_TRIALS])
        trips, free = list[Trip](), iter(backs.tolist())
        back = next(free, None)
        for out in outs.tolist():
            while back is not None and legs.day[back] < legs.day[out] + days[0]:
                back = next(free, None)
            if back is not None and legs.day[back] <= legs.day[out] + days[1]:
                trips.append(((out,), (back,)))
                back = next(free, None)
        ratio = float(legs.amount[backs[0]] / legs.amount[outs[0]])
        detail = (
            f"One sum went out {len(outs):,} times at uneven intervals, and {ratio:.1%} of it came back "
            f"{len(trips):,} times within {days[1] - days[0] + 1} days of the same delay. This is weighed "
            "against every other order of the gaps between the receipts."
        )
        terms = (
            Term(name="Returns that kept step", kind="linked-items", weight=weight, detail=detail),
            Term(
                name="Like sums and spells", kind="behaviour", weight=np.log(odds.flat[pair]), detail=_ALIKE
            ),
            search_term(odds.size / belief, "choices of names and form"),
        )
        if len(trips) >= PRIORS.fewest_trips:
            yield Circuit(
                "whole", trips, (ratio * (1 - PRIORS.pennies), ratio * (1 + PRIORS.pennies)), days, terms
            )


def _uneven(legs: TripLegs, names: NameProfiles) -> list[Ints]:
    """Give the legs of each name that mostly deals in one amount, and keeps to no regular interval."""
    span = legs.span_of(names.name)
    amount = legs.amount[span]
    repeats = np.flatnonzero(amount[1:] == amount[:-1]) + span.start
    repeats = legs.name[repeats[legs.name[repeats] == legs.name[repeats + 1]]]
    count = np.bincount(repeats - names.name[0], minlength=len(names.name))
    steady = (names.size >= PRIORS.fewest_equal_sums) & (2 * count >= names.size)
    own = legs.of_names(chosen := names.name[names.ranked[steady[names.ranked]][: 20 * _MOST_NAMES]])
    if not len(own):
        return []
    own = own[legs.amount[own] == _middle(legs.amount[own], legs.size[chosen])]
    starts = run_starts(legs.name[own])
    size = np.diff(starts, append=len(own))
    gaps = np.delete(np.diff(legs.day[own], prepend=0), starts)
    usual = np.maximum(_middle(gaps, size - 1), 1)
    slip = np.abs(gaps - np.rint(gaps / usual) * usual)  # some dates may be skipped
    regular = np.bincount(np.repeat(np.arange(len(size)), size - 1), slip <= PRIORS.slip * usual, len(size))
    uneven = (size >= PRIORS.fewest_equal_sums) & (regular < PRIORS.regular_gaps * (size - 1))
    return [
        own[start : start + length] for start, length in np.c_[starts, size][uneven][:_MOST_NAMES].tolist()
    ]


def _middle(values: Ints, lengths: Ints) -> Ints:
    """Give each value the median of its run, or the higher of two."""
    order = np.lexsort((values, np.repeat(np.arange(len(lengths)), lengths)))
    return values[order[np.repeat(np.cumsum(lengths) - (lengths + 1) // 2, lengths)]]


def _fits(
    legs: TripLegs, payees: list[Ints], payers: list[Ints], peers: NameProfiles
) -> tuple[Floats, Floats]:
    """Score each pair by amounts, counts and first days, and give each payee's mean score among `peers`."""

    def described(side: list[Ints]) -> Floats:
        return np.array([(np.log(legs.amount[own[0]]), len(own), legs.day[own[0]]) for own in side]).T

    def score(others: Floats) -> Floats:
        share, more, lag = others[:, None, :] - described(payees)[:, :, None]
        return np.asarray(
            PRIORS.share_density(share) / (1 + np.abs(more)) ** 2 / (1 + np.abs(lag) / PRIORS.burst_gap) ** 2
        )

    busy = np.flatnonzero(peers.size >= PRIORS.fewest_equal_sums)
    some = busy[:: len(busy) // _MOST_PEERS + 1]
    book = np.array(
        [
            peers.total[some] - np.log(peers.size[some]),
            peers.size[some],
            legs.day[legs.start[peers.name[some]]],
        ]
    )
    fit = score(described(payers))
    # A sample of the peers may lack the best, and nothing counts as rarer than one among them.
    return fit, np.maximum(score(book).mean(1), fit.max(1) / len(busy))


def keeping_step(paid: Ints, came: Ints) -> tuple[float, tuple[int, int]]:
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
