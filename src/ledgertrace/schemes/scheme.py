"""What a scheme declares, and the one way in which a declaration is run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from ledgertrace.books.book import Kind
from ledgertrace.evidence.terms import EvidenceKind, Term, p_value, search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.movements import MONEY_BOOKS
from ledgertrace.schemes.pattern import Pattern
from ledgertrace.schemes.schedule import Curve, Measures, Schedule
from ledgertrace.schemes.wording import Form, Wording

T = TypeVar("T")

# A lead this unlikely within its own test is shown, as secondary if no more. With seven tests, an honest
# book then averages under one such finding.
WORTH_A_LOOK = 0.1

# A search also gives up to this many leads that fall short of that, for the focus list.
NEAR_MISSES = 5

# The scheme that reports repetition which no named scheme explains.
GENERAL_SCREEN = "sequence"

_KIND_NAMES = {
    Kind.JOURNAL: "a journal",
    Kind.RECEIVABLES: "a receivables ledger",
    Kind.PAYABLES: "a payables ledger",
    Kind.AGEING: "ageing reports",
    Kind.BANK: "bank statements",
    Kind.SERIES: "a series of returns or balances",
    Kind.EVENTS: "coded events",
}


class CannotTestError(Exception):
    """The books lack what the test needs. The message is the reason that the workpaper gives."""


@dataclass(frozen=True)
class Lead:
    """Something that one scheme saw in one ledger. Its terms allow for all that was searched."""

    form: str  # a key of `Scheme.forms`
    parties: tuple[str, ...]
    schedule: Schedule
    terms: tuple[Term, ...]
    curves: tuple[Curve, ...] = ()  # context that the schedule does not hold, such as a daily balance
    pattern: Pattern | None = None  # only where the order of steps is itself the evidence

    @property
    def p_value(self) -> float:
        """The chance of so much evidence in this test of an honest ledger."""
        return p_value(self.terms)

    def allowing(self, allowance: Term) -> "Lead":
        """Add an allowance for a search. One for a search of a single place is left out."""
        terms = (term for term in (*self.terms, allowance) if term.weight or term.kind != "search")
        return replace(self, terms=tuple(terms))


class Cleared(NamedTuple):
    """A party or series that looked like a case and was set aside, with the reason in a sentence."""

    party: str
    reason: str


@dataclass(frozen=True)
class Search:
    """The outcome of one scheme on one ledger. `leads` also holds its few nearest misses."""

    searched: str  # such as "412 customers and 6,830 receipts"
    leads: list[Lead]
    cleared: Mapping[str, str]  # the reason for each party that was set aside


@dataclass(frozen=True, eq=False)
class Scope(Generic[T]):
    """The records that some procedures search, which are gathered once for all of them.

    `gather` gives those records and a count of them in words, or raises `CannotTestError`.
    """

    books: Collection[Kind]  # a ledger must hold one of these
    gather: Callable[[Ledger], tuple[T, str]]


@dataclass(frozen=True)
class Procedure(Generic[T]):
    """One way to test for a scheme. The workpaper prints its last three fields as the method."""

    scope: Scope[T]
    run: Callable[[T], Iterable[Lead | Cleared]]
    forms: Collection[str]  # those that it can see, as keys of `Scheme.forms`
    evidence: tuple[EvidenceKind, ...]
    looks_for: str  # what it links or encodes
    against: str  # the null or model that this is compared with


@dataclass(frozen=True)
class Scheme:
    """A kind of fraud: the procedures that test for it, and the words that explain it to an auditor."""

    name: str
    title: str
    procedures: tuple[Procedure[Any], ...]
    measure: Callable[[Schedule], Measures]
    forms: Mapping[str, Form]
    wording: Wording

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        """The kinds of book in which any of its procedures can run."""
        return frozenset(kind for procedure in self.procedures for kind in procedure.scope.books)

    def search(self, ledger: Ledger, forms: Collection[str] | None = None) -> Search:
        """Run the procedures that a ledger's books allow. They share the scheme's error rate equally.

        With `forms`, only those that can see one of them are run. Their p-values still allow for the others.
        If the books allow none, this raises `CannotTestError`.
        """
        records, searched = self._gather(ledger)
        allowed = [procedure for procedure in self.procedures if procedure.scope in records]
        allowance = search_term(len(allowed), "ways to test for this scheme", name="Allowance for the forms")
        leads, cleared = [], {}
        for procedure in allowed:
            if forms is not None and set(forms).isdisjoint(procedure.forms):
                continue
            for seen in procedure.run(records[procedure.scope]):
                if isinstance(seen, Lead):
                    leads.append(seen.allowing(allowance))
                else:
                    cleared[seen.party] = seen.reason
        return Search(searched, leads, cleared)

    def _gather(self, ledger: Ledger) -> tuple[dict[Scope[Any], Any], str]:
        """Give the records of each scope that the ledger can fill, and say what they are."""
        records, counts = {}, []
        obstacles: dict[frozenset[Kind], str] = {}  # the first that some books meet is reason enough
        for scope in dict.fromkeys(procedure.scope for procedure in self.procedures):
            if not (books := frozenset(scope.books).intersection(ledger.books)):
                continue
            try:
                if ledger.movements.is_empty() and books.issubset(MONEY_BOOKS):
                    raise CannotTestError("no record has both a date and a figure")
                records[scope], count = scope.gather(ledger)
                counts.append(count)
            except CannotTestError as obstacle:
                obstacles.setdefault(books, str(obstacle))
        if not records:
            raise CannotTestError("; ".join(dict.fromkeys(obstacles.values())) or self.books_needed)
        return records, ", and ".join(dict.fromkeys(counts))

    @property
    def books_needed(self) -> str:
        """Why it cannot run on other kinds of book, as in "it needs a journal or bank statements"."""
        *others, last = (name for kind, name in _KIND_NAMES.items() if kind in self.kinds)
        return f"it needs {', '.join(others)} or {last}" if others else f"it needs {last}"
