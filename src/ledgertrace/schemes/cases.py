"""Run the schemes on the books, at one false-alarm rate for all of them together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.merging import RatedLead, merge_into_findings
from ledgertrace.schemes.method import Method
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.results import Finding, Test
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Routine, Scheme, Screening

# Each running scheme holds arrays as long as the book, so a huge book runs fewer schemes side by side.
_ROWS_AT_ONCE = 20_000_000

_KIND_NAMES = {
    Kind.JOURNAL: "a journal",
    Kind.RECEIVABLES: "a receivables ledger",
    Kind.BANK: "bank statements",
    Kind.SERIES: "a series of returns or balances",
    Kind.EVENTS: "coded events",
}


@dataclass(frozen=True)
class Examination:
    """What the schemes found. `screenings` counts the runs of a scheme on a book, which share alpha."""

    findings: list[Finding]
    tests: list[Test]
    routines: list[Routine]
    methods: list[Method]
    screenings: int


@dataclass(frozen=True)
class _Attempt:
    scheme: Scheme
    book: Book
    screening: Screening | None = None
    obstacle: str = ""


def examine(
    books: Sequence[Book],
    engagement: Engagement,
    schemes: Sequence[Scheme] = SCHEMES,
    *,
    screenings: int | None = None,
    money_only: bool = False,
) -> Examination:
    """Screen each book for each scheme, and merge the leads into findings.

    To measure the tests themselves, `screenings` shares the error rate as a larger scan would, and
    `money_only` judges each lead without its sequence evidence.
    """
    attempts = [attempt for book in books for attempt in _screen_book(book, engagement, schemes)]
    run = [(attempt, attempt.screening) for attempt in attempts if attempt.screening]
    screenings = screenings or len(run)
    leads = [
        RatedLead(attempt.scheme.name, attempt.book, lead, after_search(p_value, screenings))
        for attempt, screening in run
        for lead in screening.leads
        if (p_value := lead.money_p_value if money_only else lead.p_value) <= WORTH_A_LOOK
        and not any(
            other.scheme is attempt.scheme
            and other is not attempt
            and theirs.cleared.intersection(lead.parties)
            for other, theirs in run
        )
    ]
    findings = merge_into_findings(leads, [scheme.name for scheme in schemes], engagement)
    return Examination(
        findings=findings,
        tests=[_account_for(scheme, attempts) for scheme in schemes],
        routines=_routines([routine for _, screening in run for routine in screening.routines], findings),
        methods=[screening.method for _, screening in run if screening.method],
        screenings=screenings,
    )


def _screen_book(book: Book, engagement: Engagement, schemes: Sequence[Scheme]) -> list[_Attempt]:
    ledger = Ledger(book.placed_in_time(), engagement)
    fitting = [scheme for scheme in schemes if book.kind in scheme.kinds]
    if ledger.book.records.is_empty():
        return [
            _Attempt(scheme, book, obstacle="no record has both a date and a figure") for scheme in fitting
        ]

    def attempt(scheme: Scheme) -> _Attempt:
        try:
            return _Attempt(scheme, book, scheme.screen(ledger))
        except CannotTestError as obstacle:
            return _Attempt(scheme, book, obstacle=str(obstacle))

    if book.kind is Kind.JOURNAL:
        ledger.postings  # noqa: B018 (built here so that the threads do not each build it)
    at_once = min(max(_ROWS_AT_ONCE // len(ledger.book.records), 1), pl.thread_pool_size())
    with ThreadPoolExecutor(at_once) as threads:
        return list(threads.map(attempt, fitting))


def _account_for(scheme: Scheme, attempts: list[_Attempt]) -> Test:
    """Say what a scheme searched, and why it could not search the rest."""
    own = [attempt for attempt in attempts if attempt.scheme is scheme]
    if not own:
        needed = " or ".join(name for kind, name in _KIND_NAMES.items() if kind in scheme.kinds)
        return Test(scheme=scheme.name, status="not-run", reason=f"it needs {needed}")

    def by_book(texts: list[tuple[Book, str]]) -> list[str]:
        same_for_all = len(texts) == len(own) and len({text for _, text in texts}) == 1
        return [texts[0][1]] if same_for_all else [f"{book.label}: {text}" for book, text in texts]

    searched = by_book([(attempt.book, attempt.screening.searched) for attempt in own if attempt.screening])
    obstacles = by_book([(attempt.book, attempt.obstacle) for attempt in own if not attempt.screening])
    return Test(
        scheme=scheme.name,
        status="run" if searched else "not-run",
        reason="; ".join(obstacles) or None,
        searched=searched,
    )


def _routines(recognised: list[Routine], findings: list[Finding]) -> list[Routine]:
    """List each routine once, though two books show it, and never as an excuse for a flagged party."""
    flagged = {party for finding in findings for party in finding.parties}
    merged: dict[tuple[str, str], Routine] = {}
    for routine in recognised:
        if routine.parties and flagged.issuperset(routine.parties):
            continue
        earlier = merged.get((routine.name, routine.reason), routine)
        merged[routine.name, routine.reason] = routine.model_copy(
            update={
                "parties": sorted({*earlier.parties, *routine.parties} - flagged),
                "occurrences": max(earlier.occurrences, routine.occurrences),
            }
        )
    return list(merged.values())
