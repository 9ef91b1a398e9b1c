"""Search a book for round trips, and set aside those with an honest explanation."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import from_log_evidence
from ledgertrace.schemes.kiting.transfers import transfer_keys
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, View, views
from ledgertrace.schemes.round_tripping.report import report
from ledgertrace.schemes.round_tripping.shortlist import shortlist
from ledgertrace.schemes.round_tripping.trips import Trips, trace_trips
from ledgertrace.schemes.round_tripping.twins import REASONS, innocent_twin
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.wording import counted

# A shortlist is given up after this many pairs in a row show nothing.
_PATIENCE = 25


class _Match(NamedTuple):
    """A pair's trips, with p-values that allow for the whole search."""

    view: View
    pair: tuple[int, int]
    trips: Trips
    p_value: float
    money_p_value: float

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
    matches = [match for view in usable for match in _matches(view, related, len(usable))]
    matches.sort(key=lambda match: (match.p_value, -match.trips.log_evidence, match.names))
    leads, routines = _sort_out(ledger, matches)
    outs, ins = usable[0].outs, usable[0].ins
    searched = (
        f"{counted(len(outs.key), usable[0].out_noun)} to {counted(np.count_nonzero(outs.count), 'name')} "
        f"against {counted(len(ins.key), usable[0].in_noun)} from {counted(np.count_nonzero(ins.count), 'name')}"
    )
    return Screening(searched, leads, routines)


def _matches(view: View, related: set[str], views_searched: int) -> Iterator[_Match]:
    pays, receives = view.outs.count > 0, view.ins.count > 0
    is_related = np.fromiter((name in related for name in view.names), dtype=np.bool_)
    # The error rate is split evenly among direct pairs, relays, and each of those with a related party.
    # So the few pairs that were suspect beforehand do not pay for the many that were not.
    shares = views_searched * (4 if is_related.any() else 2)
    pairs_like = {
        (True, False): (pays & receives).sum(),
        (True, True): (pays & receives & is_related).sum(),
        (False, False): pays.sum() * receives.sum(),
        (False, True): (pays & is_related).sum() * receives.sum()
        + pays.sum() * (receives & is_related).sum(),
    }
    for pairs in shortlist(view):
        misses = 0
        for payee, payer in pairs:
            direct, suspect = payee == payer, bool(is_related[payee] or is_related[payer])
            if misses >= _PATIENCE and not suspect:
                continue
            misses += 1
            trips = trace_trips(view, payee, payer)
            if trips is None:
                continue
            search = math.log(shares * pairs_like[direct, suspect])
            if (p_value := from_log_evidence(trips.log_evidence - search)) <= WORTH_A_LOOK:
                misses = 0
                money = from_log_evidence(trips.money_log_evidence - search)
                yield _Match(view, (payee, payer), trips, p_value, money)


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
        first_legs = view.outs.count[payee] if np.median(trips.lags) > 0 else view.ins.count[payer]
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
