"""What the page and the workbook both say: the results, with the reviewers' entries beside them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

import polars as pl

from ledgertrace.books.source import Check, Source
from ledgertrace.review.entries import Entries, Note, Review
from ledgertrace.schemes.results import Finding, Results, Test
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.wording import counted
from ledgertrace.workpaper import words
from ledgertrace.workpaper.report import Report, build_report
from ledgertrace.workpaper.rows import readable

OBJECTIVE = (
    "To search the client's records for the repeating movements of money that long-running fraud leaves "
    "behind, and to select the items that need follow-up."
)
CAUTION = "A finding is a lead and not proof. Only evidence from outside the books can settle it."


def weak_tests(results: Results) -> list[str]:
    """Name the tests that found nothing in the books, and caught no planted scheme in a copy of them."""
    caught = {size.scheme for size in results.sensitivity if size.smallest_found is not None}
    caught |= {finding.scheme for finding in results.findings}
    return list(dict.fromkeys(size.scheme for size in results.sensitivity if size.scheme not in caught))


@dataclass(frozen=True)
class Case:
    """A finding with its place in the queue, the words of its scheme and its source rows."""

    number: int
    finding: Finding
    scheme: Scheme
    rows: pl.DataFrame
    entries: Entries


@dataclass(frozen=True)
class Content:
    """One workpaper. `paths` leads from the output folder to each input."""

    results: Results
    paths: Mapping[str, str | None]
    review: Review
    back_link: str | None = None  # the way to the index of a portfolio that this workpaper is part of

    @cached_property
    def schemes(self) -> dict[str, Scheme]:
        """The schemes by name."""
        return {scheme.name: scheme for scheme in self.results.schemes}

    @cached_property
    def cases(self) -> list[Case]:
        """The findings in the order in which to work them."""
        return [
            Case(
                number,
                found,
                self.schemes[found.scheme],
                readable(found.rows),
                self.review.entries(found.id),
            )
            for number, found in enumerate(self.results.findings, 1)
        ]

    @cached_property
    def report(self) -> Report:
        """The content of `findings.json`."""
        return build_report(self.results, [case.rows for case in self.cases], self.paths)

    @property
    def primary(self) -> list[Case]:
        """The cases that must be followed up."""
        return [case for case in self.cases if case.finding.tier == "primary"]

    @property
    def gone(self) -> dict[str, Note]:
        """The notes on findings of an earlier scan that this one does not report."""
        return self.review.gone

    @property
    def at_risk(self) -> dict[str | None, Decimal]:
        """The primary findings' amounts, added up within each currency."""
        totals: dict[str | None, Decimal] = defaultdict(Decimal)
        for case in self.primary:
            totals[case.finding.currency] += case.finding.amount
        return {currency: amount for currency, amount in totals.items() if amount}

    @property
    def run(self) -> list[Test]:
        """The tests that ran on at least one book."""
        return [test for test in self.results.tests if test.status == "run"]

    @property
    def weak(self) -> list[str]:
        """The schemes whose clean result gives little comfort."""
        return weak_tests(self.results)

    @property
    def records(self) -> int:
        """The number of records in all the files."""
        return sum(source.records for source in self.results.population.sources)

    @property
    def dates(self) -> tuple[date | None, date | None]:
        """The first and last day in any file."""
        sources = self.results.population.sources
        days = [day for source in sources for day in (source.first_date, source.last_date) if day]
        return min(days, default=None), max(days, default=None)

    @property
    def gaps(self) -> list[tuple[Source, Check]]:
        """The completeness checks that the auditor should clear with the client."""
        sources = self.results.population.sources
        return [(source, check) for source in sources for check in source.checks if check.outcome == "gap"]

    @property
    def headline(self) -> str:
        """The result in one sentence. It never says that nothing was found where nothing was tested."""
        primary = len(self.primary)
        if primary:
            need = f"{counted(primary, 'finding')} need{'s' if primary == 1 else ''} follow-up"
            stake = " and ".join(words.money(amount, currency) for currency, amount in self.at_risk.items())
            return f"{need}, with {stake} at risk." if stake else f"{need}."
        if not self.run:
            return "No test could be run on these records."
        tests = f"{counted(len(self.run), 'test')} that could be run"
        if self.cases:
            leads = f"{counted(len(self.cases), 'secondary finding')} {'are' if self.cases[1:] else 'is'}"
            return f"No primary finding from the {tests}. {leads} worth a look."
        return f"No finding from the {tests}."
