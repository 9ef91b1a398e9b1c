"""What the page and the workbook both say: the results, with the reviewers' entries beside them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from ledgertrace.books.source import Check, Source
from ledgertrace.matching.reconciliation import Reconciliation
from ledgertrace.review.entries import Note, Review
from ledgertrace.schemes.results import Results, Test
from ledgertrace.schemes.scheme import Procedure, Scheme
from ledgertrace.wording import counted, listed
from ledgertrace.workpaper import words
from ledgertrace.workpaper.parts.case import Case
from ledgertrace.workpaper.parts.cash import CashAccount, disagreements
from ledgertrace.workpaper.parts.limits import weak_tests
from ledgertrace.workpaper.report.building import build_report
from ledgertrace.workpaper.report.schema import Report

OBJECTIVE = (
    "To search the client's records for the repeating movements of money that long-running fraud leaves "
    "behind, and to select the items that need follow-up."
)
CAUTION = "A finding is a lead and not proof. Only evidence from outside the books can settle it."
EXPLAINED = "Explained"
_PROGRESS = {"In progress": "in progress", "Misstatement": "found to be misstated", "Escalated": "escalated"}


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
        numbered = enumerate(self.results.findings, 1)
        return [Case(number, found, self.schemes[found.scheme], self.review) for number, found in numbered]

    @cached_property
    def accounts(self) -> list[CashAccount]:
        """The reconciliations, with those that do not agree first."""
        return sorted(map(CashAccount, self.results.reconciliations), key=lambda account: account.agrees)

    def account(self, reconciled: Reconciliation) -> CashAccount:
        """Give one reconciliation as it is shown."""
        return next(account for account in self.accounts if account.reconciliation is reconciled)

    @cached_property
    def report(self) -> Report:
        """The content of `findings.json`."""
        return build_report(self.results, self.cases, self.paths)

    def under(self, review: Review) -> "Content":
        """Give the same workpaper with other entries. The report holds none, so it is not built again."""
        reviewed = replace(self, review=review)
        vars(reviewed)["report"] = self.report
        return reviewed

    @property
    def client(self) -> str:
        """Whose books these are, or else which files."""
        population = self.results.population
        return population.engagement.client or listed(
            list(dict.fromkeys(s.file for s in population.sources)), 2
        )

    @property
    def primary(self) -> list[Case]:
        """The cases that must be followed up."""
        return [case for case in self.cases if case.finding.tier == "primary"]

    @property
    def unexplained(self) -> list[Case]:
        """The primary cases that no reviewer has explained."""
        return [case for case in self.primary if case.disposition != EXPLAINED]

    @property
    def gone(self) -> dict[str, Note]:
        """The notes on findings of an earlier scan that this one does not report."""
        return self.review.gone

    @property
    def at_risk(self) -> dict[str | None, Decimal]:
        """The amounts of the unexplained primary findings, added up within each currency."""
        totals: dict[str | None, Decimal] = defaultdict(Decimal)
        for case in self.unexplained:
            totals[case.finding.currency] += case.finding.amount
        return {currency: amount for currency, amount in totals.items() if amount}

    @property
    def run(self) -> list[Test]:
        """The tests that ran on at least one book."""
        return [test for test in self.results.tests if test.status == "run"]

    def procedures(self, test: Test) -> list[Procedure[Any]]:
        """Give those of a test's procedures that are meant for the kinds of book that were scanned."""
        kinds = {book.kind for book in self.results.population.books}
        return [each for each in self.schemes[test.scheme].procedures if kinds.intersection(each.scope.books)]

    @property
    def weak(self) -> list[str]:
        """The schemes whose clean result gives little comfort."""
        return weak_tests(self.results)

    @cached_property
    def disagreements(self) -> list[str]:
        """Where the ledger does not agree with the bank or the trial balance."""
        return list(disagreements(self.results))

    @property
    def records(self) -> int:
        """The number of records tested, which leaves out those that overlapping exports repeat."""
        sources = self.results.population.sources
        return sum(source.records - source.repeated for source in sources if source.is_tested)

    @property
    def repeated(self) -> int:
        """The number of records that overlapping exports hold more than once."""
        return sum(source.repeated for source in self.results.population.sources)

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
        """The result in a line. It follows the dispositions, and gives no comfort that was not earned."""
        return " ".join(self.headlines)

    @property
    def headlines(self) -> list[str]:
        """The parts of the headline, gravest first."""
        if self.unexplained:
            return [self._follow_up, *self.disagreements]
        return [*self.disagreements, self._nothing_open]

    @property
    def _follow_up(self) -> str:
        count, explained = len(self.unexplained), len(self.primary) - len(self.unexplained)
        text = f"{counted(count, 'finding')} need{'s' if count == 1 else ''} follow-up"
        stake = " and ".join(words.money(amount, currency) for currency, amount in self.at_risk.items())
        text += f", with {stake} at risk" if stake else ""
        given = Counter(case.disposition for case in self.unexplained)
        progress = ", ".join(f"{given[name]:,} {said}" for name, said in _PROGRESS.items() if given[name])
        text += f" ({progress})." if progress else "."
        return text + (
            f" {explained:,} more {'was' if explained == 1 else 'were'} explained." if explained else ""
        )

    @property
    def _nothing_open(self) -> str:
        if not self.run:
            return "No test could be run on these records."
        tests = f"{counted(len(self.run), 'test')} that could be run"
        if count := len(self.primary):
            text = (
                f"All {count:,} primary findings were explained"
                if count > 1
                else "The primary finding was explained"
            )
        else:
            text = f"No {'primary ' if self.cases else ''}finding from the {tests}"
        text += (
            f", but {len(self.weak)} of the tests could have missed a material scheme." if self.weak else "."
        )
        if leads := sum(c.finding.tier != "primary" and c.disposition != EXPLAINED for c in self.cases):
            text += f" {counted(leads, 'secondary finding')} {'are' if leads > 1 else 'is'} worth a look."
        return text
