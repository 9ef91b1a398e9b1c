"""What would the scan have missed? Plant each form of each scheme in a copy of the books, and look."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial

import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.unify import with_books
from ledgertrace.matching.reconciliation.ties import tied_accounts
from ledgertrace.schemes.cases import Examination
from ledgertrace.schemes.results import Sensitivity
from ledgertrace.schemes.scheme import GENERAL_SCREEN, CannotTestError, Lead, Scheme
from ledgertrace.simulate.plants import PLANTERS, plant
from ledgertrace.simulate.plants.host import PLANTED_FILE, CannotPlantError, Host, NoPlaceToHideError, Planted
from ledgertrace.simulate.plants.planter import Ladder
from ledgertrace.simulate.slicing import slice_of

# A book of this size is searched in a fraction of a second. A larger one is studied on a slice.
_MOST_ROWS = 25_000
# Small copies spend most of their time in Python, so more threads would only wait for one another.
_MOST_THREADS = 2
# A form is planted in the first of these that can hold it, as a test also prefers the fuller record.
_HOSTS = (Kind.RECEIVABLES, Kind.JOURNAL, Kind.BANK, Kind.SERIES, Kind.EVENTS)


@dataclass
class _Trial:
    """One form, and what became of each size that was planted."""

    scheme: Scheme
    form: str
    ladder: Ladder
    outcomes: list[tuple[Planted, bool]] = field(default_factory=list)
    obstacle: CannotPlantError | None = None

    @property
    def is_open(self) -> bool:
        """Whether a longer scheme is still to be tried."""
        if self.obstacle or len(self.outcomes) == len(self.ladder.repeats):
            return False
        if not self.outcomes:
            return True
        planted, found = self.outcomes[-1]
        # A book that could not hold this many repeats cannot hold more.
        return not found and 4 * planted.repeats >= 3 * self.ladder.repeats[len(self.outcomes) - 1]


@dataclass(frozen=True)
class _Study:
    """One book of a ledger, or the slice that stands for it, and the real scan that trials must match."""

    ledger: Ledger
    kind: Kind
    scan: Examination

    @cached_property
    def sample(self) -> Book:
        return slice_of(self.ledger.books[self.kind], _MOST_ROWS)

    @property
    def share(self) -> float:
        return len(self.sample.records) / max(len(self.ledger.books[self.kind].records), 1)

    def named(self, scheme: str) -> set[str]:
        findings = [f for f in self.scan.findings if f.scheme == scheme and f.tier == "primary"]
        return {party for finding in findings for party in finding.parties}

    def copy(self, number: int) -> Host:
        """Start a copy to plant in, with its statements if they tie to it."""
        engagement, year_end = self.ledger.engagement, self.ledger.engagement.fiscal_year_end
        tied = tied_accounts(self.ledger) if self.share == 1 and self.kind in _HOSTS[:2] else []
        accounts = {each.account: each.statements[0] for each in tied if each.account}
        host = Host(
            self.sample,
            engagement.seed + number,
            closing_month=int(year_end[:2]) if year_end else None,
            statements=(self.ledger.books[Kind.BANK], accounts) if accounts else None,
        )
        host.involved.update(party for scheme in PLANTERS for party in self.named(scheme))
        return host


def measure_sensitivity(
    ledgers: Sequence[Ledger], scan: Examination, schemes: Sequence[Scheme]
) -> list[Sensitivity]:
    """Report on each form of each scheme that `scan` could test, in the largest ledger that can hold it."""
    tested = {test.scheme for test in scan.tests if test.status == "run"} & PLANTERS.keys()
    by_size = sorted(ledgers, key=lambda ledger: (-len(ledger.movements), ledger.label))
    studies = [_Study(ledger, kind, scan) for ledger in by_size for kind in _HOSTS if kind in ledger.books]
    trials: list[tuple[_Trial, _Study | None]] = []
    for scheme in (scheme for scheme in schemes if scheme.name in tested):
        planter = PLANTERS[scheme.name]
        for form, ladder in planter.ladders.items():
            able = [study for study in studies if ladder.variant in planter.variants.get(study.kind, ())]
            trials.append((trial := _Trial(scheme, form, ladder), able[0] if able else None))
            if not able and all(ladder.variant not in planter.variants.get(kind, ()) for kind in _HOSTS[:3]):
                trial.obstacle = NoPlaceToHideError("it reports no series of returns or balances")
            elif not able and scheme.name == GENERAL_SCREEN:
                trial.obstacle = NoPlaceToHideError("it is a pattern in another kind of book")
    for study in studies:
        _climb(study, [trial for trial, its in trials if its is study])
    return [_report(trial, study, by_size[0].label) for trial, study in trials]


def _climb(study: _Study, trials: list[_Trial]) -> None:
    """Plant the short size of every form, and then the long size of those that were missed."""
    copies_made = 0
    while waiting := [trial for trial in trials if trial.is_open]:
        # Different schemes share a copy, and so do forms that keep out of each other's way.
        copies: dict[int, list[_Trial]] = {}
        placed = Counter[str]()
        for trial in waiting:
            name = trial.scheme.name
            copies.setdefault(placed[name] // PLANTERS[name].together, []).append(trial)
            placed[name] += 1
        hosts = [study.copy(copies_made + number) for number in copies]
        copies_made += len(copies)
        with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST_THREADS)) as threads:
            list(threads.map(_try, [study] * len(hosts), hosts, copies.values()))


def _try(study: _Study, host: Host, trials: list[_Trial]) -> None:
    planted = []
    # Smoothing goes last, as it must allow for what the others do to profit.
    for trial in sorted(trials, key=lambda trial: trial.scheme.name == "smoothing"):
        repeats = trial.ladder.repeats[len(trial.outcomes)]
        try:
            planted.append(
                (trial, plant(host, f"{trial.scheme.name}:{trial.ladder.variant}", repeats=repeats, scale=1))
            )
        except CannotPlantError as obstacle:
            trial.obstacle = obstacle
    if not planted:
        return
    try:
        books = host.books()
    except CannotPlantError as obstacle:
        for trial, _ in planted:
            trial.obstacle = obstacle
        return
    ledger = with_books(study.ledger, books)
    # A slice has fewer chance matches to hide among, so its threshold is tightened in proportion.
    threshold = ledger.engagement.alpha / study.scan.searches * study.share
    leads: dict[str, list[Lead]] = {}
    for trial, scheme in planted:
        if (name := trial.scheme.name) not in leads:
            try:
                leads[name] = [
                    lead for lead in trial.scheme.search(ledger).leads if lead.p_value <= threshold
                ]
            except CannotTestError:
                leads[name] = []
        trial.outcomes.append((scheme, _is_found(scheme, leads[name], ledger, study.named(name))))


def _is_found(planted: Planted, leads: list[Lead], ledger: Ledger, known: set[str]) -> bool:
    """A scheme is found if leads name half of its parties, and are not those of a scheme already there."""
    parties = ledger.parties.resolve(planted.parties)
    named = set[str]()
    for lead in leads:
        if parties.isdisjoint(lead.parties):
            continue
        cited = (row for step in lead.schedule for row in (*step.rows, *step.support))
        if (
            not parties.intersection(lead.parties) <= known
            or (ledger.rows(cited)["file"] == PLANTED_FILE).any()
        ):
            named.update(lead.parties)
    return bool(named) and 2 * len(parties & named) >= len(parties)


def _report(trial: _Trial, study: _Study | None, label: str) -> Sensitivity:
    found = next((planted for planted, is_found in trial.outcomes if is_found), None)
    missed = next((planted for planted, is_found in reversed(trial.outcomes) if not is_found), None)
    report = partial(
        Sensitivity,
        scheme=trial.scheme.name,
        form=trial.form,
        book=study.ledger.books[study.kind].label if study else label,
        smallest_found=found.amount if found else None,
        largest_missed=missed.amount if missed else None,
    )
    if study and trial.outcomes:
        materiality = study.ledger.engagement.materiality
        return report(
            outcome="found" if found else "missed",
            is_weak=not found or bool(missed and missed.amount and 0 < materiality <= missed.amount),
            statement=_statement(study, trial.ladder, found, missed),
        )
    if isinstance(trial.obstacle, NoPlaceToHideError):
        statement = f"This business has no place for this form: {trial.obstacle}."
        return report(outcome="not-applicable", statement=statement)
    return report(
        outcome="cannot-show",
        is_weak=True,
        statement=f"These records cannot show this form{f': {trial.obstacle}' if trial.obstacle else ''}.",
        request=trial.scheme.forms[trial.form].needs,
    )


def _statement(study: _Study, ladder: Ladder, found: Planted | None, missed: Planted | None) -> str:
    def size(planted: Planted) -> str:
        money = " ".join(filter(None, [f"{planted.amount or 0:,}", study.ledger.currency, ladder.money]))
        return f"{planted.repeats} {ladder.unit}" + (f" ({money})" if planted.amount else "")

    if found and missed:
        text = (
            f"Found at {size(found)} and missed at {size(missed)}, so one that short could have gone unseen."
        )
    elif found:
        text = f"Found at {size(found)}, the smallest size tried. A smaller one could have gone unseen."
    else:
        assert missed
        text = f"Missed at {size(missed)}, the largest size tried, so this test does not rule it out."
    if study.share < 1:
        text += f" This is an estimate from {len(study.sample.records):,} records, without statements."
    return text
