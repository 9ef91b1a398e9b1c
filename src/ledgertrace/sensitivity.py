"""What would the scan have missed? Plant each form of each scheme in a copy of the books, and look."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.unify import with_books
from ledgertrace.matching.reconciliation.ties import tied_accounts
from ledgertrace.schemes.cases import Examination
from ledgertrace.schemes.registry import BY_NAME
from ledgertrace.schemes.results import Sensitivity
from ledgertrace.schemes.scheme import GENERAL_SCREEN, CannotTestError, Lead, Scheme
from ledgertrace.second_process import share_out
from ledgertrace.simulate.plants import PLANTERS, plant
from ledgertrace.simulate.plants.host import PLANTED_FILE, CannotPlantError, Host, NoPlaceToHideError, Planted
from ledgertrace.simulate.plants.planter import Ladder
from ledgertrace.simulate.slicing import slice_of

# A book of this size is searched in a fraction of a second. A larger one is studied on a slice.
_MOST_ROWS = 25_000
# A slice of less than one part in so many keeps too little of a real scheme to be mistaken for a planted one.
_THIN = 10
# A form is planted in the first of these that can hold it, as a test also prefers the fuller record.
_HOSTS = (Kind.RECEIVABLES, Kind.JOURNAL, Kind.BANK, Kind.SERIES, Kind.EVENTS)
_RECONCILED = (Kind.RECEIVABLES, Kind.JOURNAL)  # what is planted in these also shows on their statements


@dataclass(frozen=True)
class _Trial:
    """One form, and whether each size that was planted was found."""

    scheme: str
    form: str
    outcomes: tuple[tuple[Planted, bool], ...] = ()
    obstacle: CannotPlantError | None = None

    @property
    def ladder(self) -> Ladder:
        return PLANTERS[self.scheme].ladders[self.form]

    @property
    def key(self) -> tuple[str, str]:
        return self.scheme, self.form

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

    def fits(self, kind: Kind) -> bool:
        return self.ladder.variant in PLANTERS[self.scheme].variants.get(kind, ())


@dataclass(frozen=True)
class _Study:
    """One book to plant in, or the slice that stands for it, and the real scan that trials must match."""

    ledger: Ledger  # its names and settings, without its records
    sample: Book
    share: float  # of the book
    statements: tuple[Book, Mapping[str, str]] | None  # as `Host` takes them
    threshold: float  # the p-value of a primary finding
    named: Mapping[str, set[str]]  # the parties of each scheme's real findings


class _Copy(NamedTuple):
    """The trials that share one copy of a study's book."""

    study: _Study
    number: int  # which sets its seed
    trials: list[_Trial]


def measure_sensitivity(ledgers: Sequence[Ledger], scan: Examination) -> list[Sensitivity]:
    """Report on each form of each scheme that `scan` could test, in the largest ledger that can hold it."""
    named = defaultdict[str, set[str]](set)
    for finding in scan.findings:
        named[finding.scheme].update(finding.parties if finding.tier == "primary" else ())
    tested = [BY_NAME[test.scheme] for test in scan.tests if test.status == "run"]
    return _measure(ledgers, tested, scan.searches, named)


def is_apart(ledgers: Sequence[Ledger], schemes: Sequence[Scheme]) -> bool:
    """Tell whether every book to plant in is so large that its slice is too thin to hold a real scheme."""
    sizes = [len(ledger.books[kind].records) for ledger, kind, _ in _places(ledgers, _trials(schemes))]
    return min(sizes, default=0) > _THIN * _MOST_ROWS


def measure_apart(ledgers: Sequence[Ledger], schemes: Sequence[Scheme]) -> list[Sensitivity]:
    """Do as `measure_sensitivity` for books that are `is_apart`, which need not wait for the scan.

    Every scheme that has the books it needs is taken to run, so the caller drops those that did not.
    """
    runs = [scheme for ledger in ledgers for scheme in schemes if scheme.kinds.intersection(ledger.books)]
    return _measure(ledgers, [scheme for scheme in schemes if scheme in runs], len(runs), defaultdict(set))


def _measure(
    ledgers: Sequence[Ledger], schemes: Sequence[Scheme], searches: int, named: Mapping[str, set[str]]
) -> list[Sensitivity]:
    trials, reports = _trials(schemes), dict[tuple[str, str], Sensitivity]()
    for ledger, kind, own in _places(ledgers, trials):
        study = _study_of(ledger, kind, searches, named)
        for trial in _climb_ladders(study, own):
            reports[trial.key] = _report(trial, study, study.sample.label)
    return [
        reports.get(trial.key)
        or _report(_without_a_book(trial), None, min(ledgers, key=_largest_first).label)
        for trial in trials
    ]


def _trials(schemes: Sequence[Scheme]) -> list[_Trial]:
    names = (scheme.name for scheme in schemes if scheme.name in PLANTERS)
    return [_Trial(name, form) for name in names for form in PLANTERS[name].ladders]


def _largest_first(ledger: Ledger) -> tuple[int, str]:
    return -len(ledger.movements), ledger.label


def _places(ledgers: Sequence[Ledger], trials: list[_Trial]) -> Iterator[tuple[Ledger, Kind, list[_Trial]]]:
    """Give each book that is the best place for some trials."""
    for ledger in sorted(ledgers, key=_largest_first):
        for kind in (kind for kind in _HOSTS if kind in ledger.books):
            if own := [trial for trial in trials if trial.fits(kind)]:
                yield ledger, kind, own
                trials = [trial for trial in trials if trial not in own]


def _study_of(ledger: Ledger, kind: Kind, searches: int, named: Mapping[str, set[str]]) -> _Study:
    sample = slice_of(ledger.books[kind], _MOST_ROWS)
    share = len(sample.records) / max(len(ledger.books[kind].records), 1)
    tied = tied_accounts(ledger) if share == 1 and kind in _RECONCILED else []
    accounts = {each.account: each.statements[0] for each in tied if each.account}
    return _Study(
        replace(ledger, books={}, movements=pl.DataFrame(), cancelled=pl.DataFrame(), _group=[]),
        sample,
        share,
        statements=(ledger.books[Kind.BANK], accounts) if accounts else None,
        # A slice has fewer chance matches to hide among, so its threshold is tightened in proportion.
        threshold=ledger.engagement.alpha / searches * share,
        named=named,
    )


def _without_a_book(trial: _Trial) -> _Trial:
    """Tell a form that this business has no place for from one whose records were not supplied."""
    if not any(map(trial.fits, (*_RECONCILED, Kind.BANK))):
        return replace(trial, obstacle=NoPlaceToHideError("it reports no series of returns or balances"))
    if trial.scheme == GENERAL_SCREEN:
        return replace(trial, obstacle=NoPlaceToHideError("it is a pattern in another kind of book"))
    return trial


def _climb_ladders(study: _Study, trials: list[_Trial]) -> list[_Trial]:
    """Plant the short size of every form, and then the long size of those that were missed."""
    latest, copies_made = {trial.key: trial for trial in trials}, 0
    while waiting := [trial for trial in latest.values() if trial.is_open]:
        copies = [_Copy(study, copies_made + number, own) for number, own in enumerate(_sharing(waiting))]
        copies_made += len(copies)
        latest |= {trial.key: trial for done in share_out(_plant_and_search, copies) for trial in done}
    return list(latest.values())


def _sharing(trials: list[_Trial]) -> list[list[_Trial]]:
    """Part trials among copies. Different schemes share one, and so do forms that keep out of the way."""
    copies, placed = defaultdict[int, list[_Trial]](list), Counter[str]()
    for trial in trials:
        copies[placed[trial.scheme] // PLANTERS[trial.scheme].together].append(trial)
        placed[trial.scheme] += 1
    if len(copies) == 1 and len(placed) > 1:  # two copies are searched at once
        return [[trial for trial in trials if trial.scheme in list(placed)[half::2]] for half in (0, 1)]
    return list(copies.values())


def _plant_and_search(copy: _Copy) -> list[_Trial]:
    """Plant the next size of some forms in one copy, and search it."""
    study, engagement = copy.study, copy.study.ledger.engagement
    closing_month = int(engagement.fiscal_year_end[:2]) if engagement.fiscal_year_end else None
    host = Host(
        study.sample, engagement.seed + copy.number, closing_month=closing_month, statements=study.statements
    )
    host.involved.update(*study.named.values())
    planted, done = dict[_Trial, Planted](), []
    # Smoothing goes last, as it must allow for what the others do to profit.
    for trial in sorted(copy.trials, key=lambda trial: trial.scheme == "smoothing"):
        repeats = trial.ladder.repeats[len(trial.outcomes)]
        try:
            planted[trial] = plant(host, f"{trial.scheme}:{trial.ladder.variant}", repeats=repeats, scale=1)
        except CannotPlantError as obstacle:
            done.append(replace(trial, obstacle=obstacle))
    if not planted:
        return done
    try:
        ledger = with_books(study.ledger, host.books())
    except CannotPlantError as obstacle:
        return done + [replace(trial, obstacle=obstacle) for trial in planted]
    for scheme in dict.fromkeys(trial.scheme for trial in planted):
        own = [trial for trial in planted if trial.scheme == scheme]
        leads = _leads(ledger, scheme, [trial.form for trial in own], study.threshold)
        for trial in own:
            is_found = _is_found(planted[trial], leads, ledger, study.named[scheme])
            done.append(replace(trial, outcomes=(*trial.outcomes, (planted[trial], is_found))))
    return done


def _leads(ledger: Ledger, scheme: str, forms: list[str], threshold: float) -> list[Lead]:
    """Search for some forms of a scheme, and keep the leads that would be primary findings."""
    try:
        return [lead for lead in BY_NAME[scheme].search(ledger, forms).leads if lead.p_value <= threshold]
    except CannotTestError:
        return []


def _is_found(planted: Planted, leads: list[Lead], ledger: Ledger, known: set[str]) -> bool:
    """A scheme is found if leads name half of its parties, and are not those of a scheme already there."""
    parties = ledger.parties.resolve(planted.parties)
    named = set[str]()
    for lead in leads:
        if parties.isdisjoint(lead.parties):
            continue
        cited = (row for step in lead.schedule for row in (*step.rows, *step.support))
        names_a_new_party = not parties.intersection(lead.parties) <= known
        if names_a_new_party or (ledger.rows(cited)["file"] == PLANTED_FILE).any():
            named.update(lead.parties)
    return bool(named) and 2 * len(parties & named) >= len(parties)


def _report(trial: _Trial, study: _Study | None, label: str) -> Sensitivity:
    found = next((planted for planted, is_found in trial.outcomes if is_found), None)
    missed = next((planted for planted, is_found in reversed(trial.outcomes) if not is_found), None)
    report = partial(
        Sensitivity,
        scheme=trial.scheme,
        form=trial.form,
        book=label,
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
        request=BY_NAME[trial.scheme].forms[trial.form].needs,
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
