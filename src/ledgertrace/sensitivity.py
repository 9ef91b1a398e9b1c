"""What size of scheme would the scan have missed? Plant some in a copy of the client's book, and look."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import Population
from ledgertrace.schemes.cases import Examination, examine
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.results import Finding, Sensitivity
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.simulate import PLANTERS, CannotPlantError, Host, Planted, plant
from ledgertrace.simulate.slicing import slice_of

# A book of this size is examined in a fraction of a second. A larger one is studied on a slice.
_MOST_ROWS = 25_000
# Sizes share a copy to save time, but too many in one would get in each other's way.
_SIZES_PER_COPY = 3


class _Ladder(NamedTuple):
    """The sizes at which a scheme is planted, and the words for it."""

    variant: str
    repeats: tuple[int, ...]
    what: str
    unit: str
    money: str = "in all"


_LADDERS = {
    "lapping": _Ladder(
        "opportunist", (8, 16, 32, 64), "Lapping among regular customers", "diverted receipts", "stolen"
    ),
    "kiting": _Ladder(
        "pair", (4, 8, 16, 32), "A kite between two bank accounts", "laps", "in the largest cheque"
    ),
    "round-tripping": _Ladder("relayed", (4, 8, 16, 32), "Round-tripping through two names", "round trips"),
    "cash-advance": _Ladder("weekly", (6, 12, 24, 48), "A cash advance repaid weekly", "debits", "advanced"),
    "period-end": _Ladder(
        "rotation", (2, 4, 8), "A debt parked with third parties", "reporting dates", "hidden"
    ),
    "smoothing": _Ladder(
        "reserve", (12, 24, 48, 96, 600), "Smoothing through a reserve", "periods", "in the largest entry"
    ),
    "sequence": _Ladder("cycle", (5, 10, 20, 40), "A repeating cycle of steps", "cycles"),
}


@dataclass(frozen=True)
class _Study:
    """A book, or the slice that stands for it, and the real scan that the trials must match."""

    book: Book
    sample: Book
    engagement: Engagement
    scan: Examination

    @property
    def screenings(self) -> int:
        """The real scan's number of tests, raised by the share of the book that the slice leaves out."""
        return round(self.scan.screenings * len(self.book.records) / max(len(self.sample.records), 1))

    def copy(self, scheme: str) -> Host:
        """Start a copy to plant in, keeping clear of the parties that the scan has already named."""
        year_end = self.engagement.fiscal_year_end
        host = Host(self.sample, self.engagement.seed, closing_month=int(year_end[:2]) if year_end else None)
        for finding in self.scan.findings:
            if finding.scheme == scheme and finding.tier == "primary":
                host.involved.update(finding.parties)
        return host


def measure_sensitivity(
    population: Population, scan: Examination, schemes: Sequence[Scheme] = SCHEMES
) -> list[Sensitivity]:
    """Measure each scheme that `scan` could test, on the largest book of each kind."""
    largest = {book.kind: book for book in sorted(population.books, key=lambda b: (len(b.records), b.label))}
    studies = [
        _Study(book, slice_of(book, _MOST_ROWS), population.engagement, scan)
        for kind in Kind
        if (book := largest.get(kind))
    ]
    tested = {test.scheme for test in scan.tests if test.status == "run"} & set(_LADDERS)
    measured = (
        _measure(study, scheme)
        for scheme in schemes
        for study in studies
        if scheme.name in tested and study.book.kind in scheme.kinds & set(PLANTERS[scheme.name].variants)
    )
    return list(measured)


def _measure(study: _Study, scheme: Scheme) -> Sensitivity:
    ladder = _LADDERS[scheme.name]
    try:
        trials = _climb(study, scheme, ladder)
        found, missed = _boundary(trials)
        statement = _statement(study, ladder, trials)
    except CannotPlantError as obstacle:
        found = missed = None
        statement = f"Not measured: no scheme could be planted in a copy of this book, because {obstacle}."
    return Sensitivity(
        scheme=scheme.name,
        book=study.book.label,
        smallest_found=found.amount if found else None,
        largest_missed=missed.amount if missed else None,
        statement=statement,
    )


def _climb(study: _Study, scheme: Scheme, ladder: _Ladder) -> list[tuple[Planted, bool]]:
    """Plant the smallest sizes in one copy, and go on in new copies until the largest so far is found."""
    waiting, trials = list(ladder.repeats), list[tuple[Planted, bool]]()
    while waiting and not (trials and trials[-1][1]):
        host, planted = study.copy(scheme.name), list[Planted]()
        try:
            while waiting and len(planted) < _SIZES_PER_COPY:
                planted.append(plant(host, f"{scheme.name}:{ladder.variant}", repeats=waiting[0], scale=1))
                # A book that could not hold this many repeats cannot hold more.
                waiting = waiting[1:] if planted[-1].repeats * 4 >= waiting[0] * 3 else []
        except CannotPlantError:
            if not planted and not trials:
                raise
            if not planted:
                break
        findings = examine([host.book()], study.engagement, [scheme], screenings=study.screenings).findings
        trials += [(each, _is_found(each, findings, study.scan.findings)) for each in planted]
    return sorted(trials, key=lambda trial: (trial[0].repeats, trial[0].amount or 0))


def _is_found(planted: Planted, findings: list[Finding], known: list[Finding]) -> bool:
    """A scheme is found if new primary findings name at least half of its parties."""
    old = {finding.id for finding in known if finding.tier == "primary"}
    new = [finding for finding in findings if finding.tier == "primary" and finding.id not in old]
    named = {party for finding in new for party in finding.parties}
    return bool(new) and 2 * len(named.intersection(planted.parties)) >= len(planted.parties)


def _boundary(trials: list[tuple[Planted, bool]]) -> tuple[Planted | None, Planted | None]:
    """Give the largest size that was missed, and the next one up. A find below a miss does not count."""
    last_miss = max((index for index, (_, found) in enumerate(trials) if not found), default=-1)
    found = trials[last_miss + 1][0] if last_miss + 1 < len(trials) else None
    return found, trials[last_miss][0] if last_miss >= 0 else None


def _statement(study: _Study, ladder: _Ladder, trials: list[tuple[Planted, bool]]) -> str:
    def size(planted: Planted | None) -> str:
        if planted is None:
            return ""
        money = _money(planted.amount, study.book.currency)
        return f"{planted.repeats} {ladder.unit}" + (f" ({money} {ladder.money})" if money else "")

    found, missed = map(size, _boundary(trials))
    if found and missed:
        outcome = f"It was found at {found} and missed at {missed}, so one that short could have gone unseen."
    elif found:
        outcome = f"It was found at {found}, the smallest size tried. A smaller one could have gone unseen."
    else:
        outcome = f"It was missed at {missed}, the largest size tried, so this test does not rule one out."
    text = f"{ladder.what} was planted in a copy of this book, once at each size. {outcome}"
    if study.sample is not study.book:
        held, whole = len(study.sample.records), len(study.book.records)
        text += (
            f" The copy held a slice of the parties, {held:,} of {whole:,}"
            " records, and the threshold was tightened in proportion. The whole book has more chance matches"
            " to hide among, so these sizes are estimates, and a scheme could need several times as many"
            " repeats to be found there."
        )
    return text


def _money(amount: Decimal | None, currency: str | None) -> str:
    return "" if amount is None else f"{amount:,} {currency or ''}".strip()
