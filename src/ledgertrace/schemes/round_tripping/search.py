"""Test the shortlisted pairs of names, and charge each for the whole search."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.schemes.links import Mask
from ledgertrace.schemes.round_tripping.legs import View
from ledgertrace.schemes.round_tripping.shortlist import shortlist
from ledgertrace.schemes.round_tripping.trips import Trips, trace_trips
from ledgertrace.schemes.scheme import WORTH_A_LOOK

# A shortlist is given up when this many pairs in a row show nothing, plus a twentieth of its length.
_PATIENCE = 25

# Only the first two views are shortlisted. A pair whose log evidence falls short of the price of the search
# by less than this is then tried in every view.
_PROMISING = 5.0

# One over a Bayes factor bounds a p-value, but here loosely: on simulated honest books the bound is about two
# hundred times too high. This much of that slack is taken back.
_SLACK = 100


class Match(NamedTuple):
    """The trips of a payee and a payer in one view, with p-values that allow for the whole search."""

    view: View
    payee: int
    payer: int
    trips: Trips
    p_value: float
    money_p_value: float

    @property
    def names(self) -> tuple[str, str]:
        """The payee and the payer, as the book spells them."""
        return self.view.names[self.payee], self.view.names[self.payer]


def find_matches(views: list[View], related: set[str]) -> list[Match]:
    """Give one match for each pair that is worth a look, the strongest first."""
    is_related = np.fromiter((name in related for name in views[0].names), dtype=np.bool_)
    prices = [_log_prices(view, is_related, len(views)) for view in views]

    @cache
    def test(number: int, payee: int, payer: int) -> Match | None:
        if not (trips := trace_trips(views[number], payee, payer)):
            return None
        price = prices[number][payee == payer, bool(is_related[payee] or is_related[payer])]
        if trips.log_evidence < price - _PROMISING:
            return None
        p_values = (from_log_evidence(log - price) for log in (trips.log_evidence, trips.money_log_evidence))
        return Match(views[number], payee, payer, trips, *p_values)

    promising = set()
    for number, view in enumerate(views[:2]):
        for pairs in shortlist(view):
            misses = 0
            for payee, payer in pairs:
                if misses < _PATIENCE + len(pairs) // 20 or is_related[payee] or is_related[payer]:
                    if match := test(number, payee, payer):
                        promising.add((payee, payer))
                    misses = 0 if match and match.p_value < 1 else misses + 1
    found = (_best([test(number, *pair) for number in range(len(views))]) for pair in promising)
    return sorted(filter(None, found), key=lambda match: (match.p_value, match.names))


def _best(tested: list[Match | None]) -> Match | None:
    """Take a pair's best evidence in any view, and show it in the first view that holds the most trips."""
    matches = [match for match in tested if match and match.p_value <= WORTH_A_LOOK]
    if not matches:
        return None
    return max(matches, key=lambda match: len(match.trips.lags))._replace(
        p_value=min(match.p_value for match in matches),
        money_p_value=min(match.money_p_value for match in matches),
    )


def _log_prices(view: View, related: Mask, views_searched: int) -> dict[tuple[bool, bool], float]:
    """Give the log of what a pair pays for the search, by whether it is direct and has a related party.

    The error rate is split evenly among those kinds of pair, so the few that were suspect beforehand do not
    pay for the many that were not.
    """
    payees, payers = view.outs.count > 0, view.ins.count > 0
    pairs = {
        (True, False): (payees & payers).sum(),
        (True, True): (payees & payers & related).sum(),
        (False, False): payees.sum() * payers.sum(),
        (False, True): (payees & related).sum() * payers.sum() + payees.sum() * (payers & related).sum(),
    }
    shares = views_searched * sum(count > 0 for count in pairs.values())
    return {kind: math.log(max(shares * count / _SLACK, shares)) for kind, count in pairs.items()}
