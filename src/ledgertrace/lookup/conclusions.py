"""What each test concluded about one name, and why."""

from collections.abc import Collection, Iterator

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.schemes.results import Results, Test
from ledgertrace.schemes.schedule import Schedule
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.workpaper import words
from ledgertrace.workpaper.parts.limits import weak_tests
from ledgertrace.workpaper.parts.story import story

_COLUMNS = pl.Schema(dict.fromkeys(("test", "outcome", "reason", "finding"), pl.String()))

Conclusion = tuple[str, str, str | None]


def conclusions(results: Results, names: Collection[str], books: Collection[Kind]) -> pl.DataFrame:
    """Give a row or more for each test, and one for each kind of ordinary business that explains the name.

    `books` are those in which the name has records.
    """
    schemes, weak = {scheme.name: scheme for scheme in results.schemes}, weak_tests(results)
    rows: list[tuple[str | None, ...]] = []
    for test in results.tests:
        scheme = schemes[test.scheme]
        found = list(_leads(results, scheme, names)) or [_no_lead(test, scheme, books, test.scheme in weak)]
        rows += [(scheme.title, *conclusion) for conclusion in found]
    rows += [
        (words.label(routine.name), "Ordinary business", words.sentence(routine.reason), None)
        for routine in results.routines
        if any(name in routine.parties for name in names)
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _leads(results: Results, scheme: Scheme, names: Collection[str]) -> Iterator[Conclusion]:
    for found in results.findings:
        if found.scheme == scheme.name and any(name in found.parties for name in names):
            yield f"{found.tier.capitalize()} finding", story(found, scheme), found.id
        elif found.scheme == scheme.name and (steps := _steps_through(found.schedule, names)):
            yield (
                "In a schedule",
                f"It is not named, but takes part in {steps:,} of the finding's steps.",
                found.id,
            )
    for miss in results.near_misses:
        if miss.scheme == scheme.name and any(name in miss.lead.parties for name in names):
            seen = " ".join(term.detail for term in miss.lead.terms)
            yield "Near miss", f"{seen} Chance alone gives as much in {words.odds(miss.lead.p_value)}.", None


def _steps_through(schedule: Schedule, names: Collection[str]) -> int:
    return sum(step.source in names or step.target in names for step in schedule)


def _no_lead(test: Test, scheme: Scheme, books: Collection[Kind], is_weak: bool) -> Conclusion:
    if test.status != "run":
        return "Not run", words.sentence(test.reason or ""), None
    if scheme.kinds.isdisjoint(books):
        return "Not tested", "It has no records in the kinds of book that this test reads.", None
    reason = f"The test searched {'; '.join(test.searched)}. No finding or near miss names this one."
    caution = (
        " It would have missed a material form of the scheme, so take little comfort." if is_weak else ""
    )
    return "No finding; weak test" if is_weak else "No finding", reason + caution, None
