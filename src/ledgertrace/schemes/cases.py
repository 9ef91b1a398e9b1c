"""Run the schemes on the ledgers, at one false-alarm rate for all of them together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.ordinary import claims
from ledgertrace.schemes.merging import merge_into_findings
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.results import Finding, NearMiss, Routine, Test
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Scheme, Search

# Each running stage holds arrays as long as the ledger, so a huge one runs fewer stages side by side.
_ROWS_AT_ONCE = 20_000_000

LEFT_OUT = "it was left out of this scan on request"


@dataclass(frozen=True)
class Examination:
    """What the schemes found. `searches` counts the runs of a scheme on a ledger, which share alpha."""

    findings: list[Finding]
    near_misses: list[NearMiss]
    tests: list[Test]
    routines: list[Routine]
    searches: int


@dataclass(frozen=True)
class _Attempt:
    scheme: Scheme
    ledger: Ledger
    search: Search | None = None
    obstacle: str = ""


def examine(
    ledgers: Sequence[Ledger], schemes: Sequence[Scheme] = SCHEMES, *, searches: int | None = None
) -> Examination:
    """Search each ledger for each scheme, and merge the leads into findings.

    `searches` overrides the number of tests that share alpha, so that one scheme can be run alone and be
    judged as strictly as in a whole scan.
    """
    attempts = [attempt for ledger in ledgers for attempt in _search(ledger, schemes)]
    run = [(attempt, attempt.search) for attempt in attempts if attempt.search]
    searches = searches or len(run)
    allowance = search_term(searches, "tests in this scan", name="Allowance for the other tests")
    findings, near_misses = list[Finding](), list[NearMiss]()
    for ledger in ledgers:
        leads = [(a.scheme, lead) for a, search in run if a.ledger is ledger for lead in search.leads]
        strong = [(scheme, lead) for scheme, lead in leads if lead.p_value <= WORTH_A_LOOK]
        findings += merge_into_findings(strong, ledger, allowance)
        near_misses += [NearMiss(s.name, lead, ledger) for s, lead in leads if lead.p_value > WORTH_A_LOOK]
    findings.sort(key=lambda f: (f.tier, f.currency or "", -f.amount, f.p_value, f.id))
    return Examination(
        findings=findings,
        near_misses=near_misses,
        tests=[_test_record(scheme, attempts) for scheme in schemes],
        routines=_routines(ledgers, [search for _, search in run], findings),
        searches=searches,
    )


def with_left_out(tests: Sequence[Test]) -> list[Test]:
    """Add a "not run" entry for each missing scheme, so that one left out is never taken as passed."""
    tried = {test.scheme: test for test in tests}
    return [tried.get(s.name) or Test(scheme=s.name, status="not-run", reason=LEFT_OUT) for s in SCHEMES]


def side_by_side(ledgers: Sequence[Ledger]) -> ThreadPoolExecutor:
    """Give as many threads for stages of a scan as the cores, and the memory for these ledgers, allow."""
    rows = max((len(ledger.movements) for ledger in ledgers), default=0)
    return ThreadPoolExecutor(min(max(_ROWS_AT_ONCE // (rows + 1), 1), pl.thread_pool_size()))


def _search(ledger: Ledger, schemes: Sequence[Scheme]) -> list[_Attempt]:
    def attempt(scheme: Scheme) -> _Attempt:
        try:
            return _Attempt(scheme, ledger, scheme.search(ledger))
        except CannotTestError as obstacle:
            return _Attempt(scheme, ledger, obstacle=str(obstacle))

    fitting = [scheme for scheme in schemes if scheme.kinds.intersection(ledger.books)]
    with side_by_side([ledger]) as threads:
        return list(threads.map(attempt, fitting))


def _test_record(scheme: Scheme, attempts: list[_Attempt]) -> Test:
    """Say what a scheme searched, and why it could not search the rest."""
    own = [attempt for attempt in attempts if attempt.scheme is scheme]
    if not own:
        return Test(scheme=scheme.name, status="not-run", reason=scheme.books_needed)

    def by_ledger(texts: list[tuple[Ledger, str]]) -> list[str]:
        same_for_all = len(texts) == len(own) and len({text for _, text in texts}) == 1
        return [texts[0][1]] if same_for_all else [f"{ledger.label}: {text}" for ledger, text in texts]

    searched = by_ledger([(attempt.ledger, attempt.search.searched) for attempt in own if attempt.search])
    obstacles = by_ledger([(attempt.ledger, attempt.obstacle) for attempt in own if not attempt.search])
    return Test(
        scheme=scheme.name,
        status="run" if searched else "not-run",
        reason="; ".join(obstacles) or None,
        searched=searched,
    )


def _routines(ledgers: Sequence[Ledger], searches: list[Search], findings: list[Finding]) -> list[Routine]:
    """List each kind of ordinary business once, and never as an excuse for a flagged party."""
    flagged = {party for finding in findings for party in finding.parties}
    seen: dict[tuple[str, str], tuple[set[str], int]] = {}

    def note(name: str, reason: str, parties: Sequence[str], occurrences: int) -> None:
        earlier, count = seen.get((name, reason), (set(), 0))
        seen[name, reason] = earlier.union(parties), count + occurrences

    for ledger in ledgers:
        for claim in claims(ledger):
            moved = ledger.movements.select("entry", "party", "account")[claim.ids]
            accounts = [ledger.account_names[account] for account in moved["account"].drop_nulls().unique()]
            parties = moved["party"].drop_nulls().unique().to_list() or accounts
            note(claim.name, claim.reason, parties, moved["entry"].n_unique())
    for search in searches:
        for party, reason in search.cleared.items():
            note("Set aside", reason, [party], 1)
    return [
        Routine(name=name, parties=sorted(parties - flagged), occurrences=count, reason=reason)
        for (name, reason), (parties, count) in seen.items()
        if not (parties and flagged.issuperset(parties))
    ]
