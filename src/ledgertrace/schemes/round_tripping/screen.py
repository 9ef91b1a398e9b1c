"""Search a book for round trips, and set aside those with an honest explanation."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.schemes.kiting.transfers import transfer_keys
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Mask
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, View, views
from ledgertrace.schemes.round_tripping.report import report
from ledgertrace.schemes.round_tripping.shortlist import shortlist
from ledgertrace.schemes.round_tripping.trips import Trips, trace_trips
from ledgertrace.schemes.round_tripping.twins import REASONS, innocent_twin
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.wording import counted

# A shortlist is given up after this many pairs in a row show nothing.
_PATIENCE = 25

# Only the first two views are shortlisted. A pair this close to being a lead is tried in every view.
_PROMISING = 8.0  # in log evidence


class _Match(NamedTuple):
    """A pair's trips in one view."""

    view: View
    pair: tuple[int, int]
    trips: Trips
    log_search: float

    @property
    def p_value(self) -> float:
        return from_log_evidence(self.trips.log_evidence - self.log_search)

    @property
    def money_p_value(self) -> float:
        return from_log_evidence(self.trips.money_log_evidence - self.log_search)

    @property
    def names(self) -> tuple[str, str]:
        return self.view.names[self.pair[0]], self.view.names[self.pair[1]]


def screen(ledger: Ledger) -> Screening:
    """Test every payee against every payer, itself included."""
    usable = [view for view in views(ledger) if len(view.outs.key) and len(view.ins.key)]
    if not usable:
        raise CannotTestError(
            f"it needs a named payee and a named payer with at least {FEWEST_TRIPS} movements each"
        )
    related = set(ledger.engagement.related_parties)
    matches = list(_matches(usable, related))
    matches.sort(key=lambda match: (match.p_value, -match.trips.log_evidence, match.names))
    leads, routines = _sort_out(ledger, matches)
    outs, ins = usable[0].outs, usable[0].ins
    searched = (
        f"{counted(len(outs.key), usable[0].out_noun)} to {counted(np.count_nonzero(outs.count), 'name')} "
        f"against {counted(len(ins.key), usable[0].in_noun)} from {counted(np.count_nonzero(ins.count), 'name')}"
    )
    return Screening(searched, leads, routines)


def _matches(usable: list[View], related: set[str]) -> Iterator[_Match]:
    """Test the shortlisted pairs, and keep those worth a look."""
    is_related = np.fromiter((name in related for name in usable[0].names), dtype=np.bool_)
    searches = [_searches(view, is_related, len(usable)) for view in usable]

    @cache
    def test(number: int, pair: tuple[int, int]) -> _Match | None:
        view, (payee, payer) = usable[number], pair
        if not (view.outs.count[payee] and view.ins.count[payer] and (trips := trace_trips(view, *pair))):
            return None
        return _Match(view, pair, trips, searches[number][payee == payer, bool(is_related[[*pair]].any())])

    promising = set()
    for number, view in enumerate(usable[:2]):
        for pairs in shortlist(view):
            misses = 0
            for pair in pairs:
                if misses < _PATIENCE or is_related[pair[0]] or is_related[pair[1]]:
                    match = test(number, pair)
                    if match and match.trips.log_evidence > match.log_search - _PROMISING:
                        promising.add(pair)
                    misses = 0 if match and match.p_value < 1 else misses + 1
    tested = (test(number, pair) for pair in sorted(promising) for number in range(len(usable)))
    return (match for match in tested if match and match.p_value <= WORTH_A_LOOK)


def _searches(view: View, related: Mask, views_searched: int) -> dict[tuple[bool, bool], float]:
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
    kinds = sum(count > 0 for count in pairs.values())
    return {kind: math.log(views_searched * kinds * count) for kind, count in pairs.items() if count}


def _sort_out(ledger: Ledger, matches: list[_Match]) -> tuple[list[Lead], list[Routine]]:
    """Take matches from the strongest down, so that each movement is explained once."""
    leads: list[Lead] = []
    twins: dict[str, list[_Match]] = defaultdict(list)
    seen: set[tuple[str, str]] = set()
    used: set[tuple[str, int]] = set()
    transfers = transfer_keys(ledger) if matches and ledger.book.kind is Kind.BANK else np.array([], np.int64)
    for match in matches:
        view, (payee, payer), trips = match.view, match.pair, match.trips
        legs = [
            {(name, key) for key in side.key.tolist()}
            for name, side in zip(match.names, (trips.outs, trips.ins), strict=True)
        ]
        if match.names in seen or any(2 * len(side & used) > len(side) for side in legs):
            continue
        seen.add(match.names)
        used.update(*legs)
        first_legs = view.outs.count[payee] if np.mean(trips.lags > 0) > 0.8 else view.ins.count[payer]
        share = len(trips.lags) / first_legs
        if twin := innocent_twin(ledger, trips, direct=payee == payer, share=share, transfers=transfers):
            twins[twin].append(match)
        else:
            leads.append(report(ledger, view, match.pair, trips, (match.p_value, match.money_p_value)))
    routines = [
        Routine(
            name=name,
            parties=sorted({party for match in group for party in match.names}),
            occurrences=sum(len(match.trips.lags) for match in group),
            reason=REASONS[name],
        )
        for name, group in sorted(twins.items())
    ]
    return leads, routines
