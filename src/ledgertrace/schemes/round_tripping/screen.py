"""Search a book for round trips, and set aside those with an honest explanation."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.schemes.kiting.transfers import transfer_keys
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.round_tripping.legs import FEWEST_TRIPS, views
from ledgertrace.schemes.round_tripping.report import report
from ledgertrace.schemes.round_tripping.search import Match, find_matches
from ledgertrace.schemes.round_tripping.twins import REASONS, innocent_twin
from ledgertrace.schemes.scheme import CannotTestError, Routine, Screening
from ledgertrace.schemes.wording import counted


def screen(ledger: Ledger) -> Screening:
    """Test payees against payers, each name against itself included."""
    usable = [view for view in views(ledger) if len(view.outs.key) and len(view.ins.key)]
    if not usable:
        raise CannotTestError(
            f"it needs a named payee and a named payer with at least {FEWEST_TRIPS} movements each"
        )
    matches = list(_distinct(find_matches(usable, set(ledger.engagement.related_parties))))
    transfers = transfer_keys(ledger) if matches and ledger.book.kind is Kind.BANK else np.array([], np.int64)
    explained: dict[str | None, list[Match]] = defaultdict(list)
    for match in matches:
        explained[innocent_twin(ledger, match, transfers)].append(match)
    routines = [
        Routine(
            name=name,
            parties=sorted({party for match in explained[name] for party in match.names}),
            occurrences=sum(len(match.trips.lags) for match in explained[name]),
            reason=reason,
        )
        for name, reason in REASONS.items()
        if name in explained
    ]
    view = usable[0]
    searched = " against ".join(
        f"{counted(len(side.key), noun)} with {counted(int(np.count_nonzero(side.count)), 'name')}"
        for side, noun in ((view.outs, view.out_noun), (view.ins, view.in_noun))
    )
    return Screening(searched, [report(ledger, match) for match in explained[None]], routines)


def _distinct(matches: list[Match]) -> Iterator[Match]:
    """Leave out a match when a stronger one has already explained most of either leg."""
    used: set[tuple[str, int]] = set()
    for match in matches:
        legs = [
            {(name, key) for key in side.key.tolist()}
            for name, side in zip(match.names, (match.trips.outs, match.trips.ins), strict=True)
        ]
        if all(2 * len(leg & used) <= len(leg) for leg in legs):
            used.update(*legs)
            yield match
