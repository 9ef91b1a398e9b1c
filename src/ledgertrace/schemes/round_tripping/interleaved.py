"""Instalments of several sums that overlap, so that no run of receipts adds up to one payment.

Almost any sum can be made up roughly from some set of receipts. So this needs a share worked to the cent.
"""

from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.evidence.spells import find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.matching.matcher import column, match_sums
from ledgertrace.models.arrays import Floats, Ints, run_starts
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.round_tripping.legs import Trip
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.weighing import Circuit

_ROUNDING = 2 * CENT  # either way
_POOL, _MOST_PAYMENTS = 12, 200  # receipts for each payment, and payments to one name, which bound the work


def interleaved_circuits(names: Names) -> list[Circuit]:
    """Test the likeliest pairs of names, each at the share of its totals and at some round ones."""
    legs, (payee, payer) = names.legs, _likeliest_pairs(names)
    if not len(payee):
        return []
    shares = np.c_[names.total[payer] / names.total[payee], np.tile(PRIORS.round_shares, (len(payee), 1))]
    # A series is one pair at one share, and each of the payee's legs is a trial in it.
    payees, payers = (np.repeat(side, shares.shape[1]) for side in (payee, payer))
    outs, backs, trials = legs.of_names(payees), legs.of_names(np.unique(payer)), legs.size[payees]
    series = np.repeat(np.arange(len(payees)), trials)
    due = legs.amount[outs] * shares.ravel()[series]
    sums = match_sums(
        legs.items(outs) | {"amount": np.rint(due).astype(np.int64), "name": payers[series]},
        legs.items(backs),
        days=PRIORS.instalment_days,
        ratio=(1 - _ROUNDING / due, 1 + _ROUNDING / due),
        on=["name"],
        most=PRIORS.most_pieces - 1,
        pool=_POOL,
        reuse=True,
    )
    trial, piece = column(sums, "left"), backs[column(sums, "right")]
    circuits = []
    for at in np.flatnonzero(np.bincount(series[np.unique(trial)]) > PRIORS.fewest_trips).tolist():
        own = series[trial] == at
        found = _Matches(outs[trial[own]], piece[own], sums["tried"].to_numpy()[own])
        circuits += _circuit(names, found, shares.ravel()[at], is_fitted=at % shares.shape[1] == 0)
    return circuits


class _Matches(NamedTuple):
    """A row for each receipt that was used: the payment that it helps to make up, and the sets tried."""

    out: Ints
    back: Ints
    tried: Floats


def _likeliest_pairs(names: Names) -> tuple[Ints, Ints]:
    """Choose by the names' totals and dates alone, which the test takes as given."""
    pairs = [np.zeros((2, 0), np.int64)]
    for is_cash in names.legs.bases:
        payees, payers = names.legs.sides(is_cash)
        payers = payers[names.size[payers] > 2 * PRIORS.fewest_trips]
        prominent = names.ranked(payees)[: PRIORS.prominent_names]
        pairs += [np.reshape(np.meshgrid(prominent, payers), (2, -1)), np.array(names.two_way[is_cash])]
    payee, payer = np.concatenate(pairs, axis=1)
    fits = (names.size[payee] > PRIORS.fewest_trips) & (names.size[payee] <= _MOST_PAYMENTS)
    fits &= names.size[payer] > 2 * PRIORS.fewest_trips
    payee, payer = payee[fits], payer[fits]
    odds = names.rough_odds(payee, payer) / names.pairs_searched(payee, payer)
    best = np.flatnonzero(odds >= np.sort(odds)[-PRIORS.interleaved_pairs :].min(initial=np.inf))
    best = best[: 2 * PRIORS.interleaved_pairs]  # if many tie
    payee, payer = np.unique([payee[best], payer[best]], axis=1)
    return payee, payer


def _circuit(names: Names, found: _Matches, share: float, *, is_fitted: bool) -> list[Circuit]:
    """Weigh one pair's matches at one share. A receipt serves the first payment that claims it."""
    legs, starts = names.legs, run_starts(found.out)
    chances, trips, used = _chances(names, found, starts), list[Trip](), set[int]()
    payee, payer = legs.name[found.out[0]], legs.name[found.back[0]]
    odds = np.zeros(legs.size[payee])
    for out, parts, chance in zip(found.out[starts], np.split(found.back, starts[1:]), chances, strict=True):
        if used.isdisjoint(backs := tuple(parts.tolist())):
            used.update(backs)
            trips.append(((int(out),), backs))
            odds[out - legs.start[payee]] = 1 / chance
    if len(trips) <= PRIORS.fewest_trips or not PRIORS.ratio[0] <= share <= PRIORS.ratio[1]:
        return []
    if is_fitted:  # at the share of the totals, the other matches imply the last
        odds[odds.argmax()] = 1
    detail = (
        f"{len(trips):,} of {len(odds):,} sums came back in instalments that add up to {share:.1%} of each, "
        f"to the cent. Given the sets of receipts that were tried, the chance of each such match is about "
        f"1 in {np.exp(np.log(odds[odds > 0]).mean()):,.0f}."
    )
    # Half of the belief is in the share of the totals.
    belief = PRIORS.interleaved / len(legs.bases) / 2 / (1 if is_fitted else len(PRIORS.round_shares))
    places = names.pairs_searched(np.array([payee]), np.array([payer]))[0] / belief
    terms = (
        Term(
            name="Sums that came back",
            kind="linked-items",
            weight=find_spells(odds).weights[0],
            detail=detail,
        ),
        *names.terms(payee, payer),
        search_term(places, "choices of names and share returned"),
    )
    return [Circuit("pieces", trips, (share * (1 - PRIORS.pennies), share * (1 + PRIORS.pennies)), terms)]


def _chances(names: Names, found: _Matches, starts: Ints) -> Floats:
    """Give the chance of each match: the sets tried, times the share of their range that would have done.

    Round amounts and those of a price list have a common step, and can hit only its multiples.
    """
    legs = names.legs
    pieces, paid = legs.amount[found.back], legs.amount[found.out[starts]]
    width = np.maximum(np.gcd.reduceat(pieces, starts), 2 * _ROUNDING + CENT)
    spread = np.std(np.log(legs.amount[legs.of_same_names(found.back[:1])]))
    span = np.add.reduceat(pieces, starts) * np.clip(spread, PRIORS.bunched, 0.5)
    chances = np.ones(len(starts))
    fresh = first_rows(group_numbers(paid))  # one amount over again says nothing new
    chances[fresh] = np.minimum(found.tried[starts] * width / span, 1)[fresh]
    return chances
