"""What a scheme declares, and what its search returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ledgertrace.books.book import Kind
from ledgertrace.evidence.terms import Term, p_value, search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.pattern import Pattern
from ledgertrace.schemes.schedule import Curve, Measures, Schedule

# A lead this unlikely within its own test is shown, as secondary if no more. With seven tests, an honest
# book then averages under one such finding.
WORTH_A_LOOK = 0.1

# The scheme that reports repetition which no named scheme explains.
GENERAL_SCREEN = "sequence"


class CannotTestError(Exception):
    """The books lack what the test needs. The message is the reason that the workpaper gives."""


@dataclass(frozen=True)
class Lead:
    """Something that one scheme saw in one ledger. Its terms allow for all that the scheme searched."""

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


@dataclass(frozen=True)
class Search:
    """The outcome of one scheme on one ledger. `leads` also holds its few nearest misses."""

    searched: str  # such as "412 customers and 6,830 receipts"
    leads: list[Lead]
    cleared: Mapping[str, str] = field(default_factory=dict)  # series or parties set aside, and why

    @classmethod
    def combined(cls, parts: Sequence["Search"], what: str) -> "Search":
        """Join a scheme's tests, which share its error rate. `what` names them, as in "kinds of pattern"."""
        allowance = (search_term(len(parts), what, name="Allowance for the forms"),) * (len(parts) > 1)
        return cls(
            ", and ".join(dict.fromkeys(part.searched for part in parts)),
            [replace(lead, terms=(*lead.terms, *allowance)) for part in parts for lead in part.leads],
            {name: reason for part in parts for name, reason in part.cleared.items()},
        )


@dataclass(frozen=True)
class Form:
    """One way in which a scheme is run.

    `story` tells a finding in a paragraph. It may name `{parties}`, `{first}`, `{last}`, `{amount}` and any
    figure by its heading, as in `{Peak float}`. `needs` names the record to ask for where the books cannot
    show this form.
    """

    title: str
    story: str
    needs: str


@dataclass(frozen=True)
class Scheme:
    """A test, and the words that explain it to an auditor."""

    name: str
    title: str
    kinds: frozenset[Kind]  # it runs on a ledger that holds any of these
    search: Callable[[Ledger], Search]
    measure: Callable[[Schedule], Measures]
    forms: Mapping[str, Form]
    roles: Mapping[str, str]  # what each role of a step means
    amount_means: str  # what the amount at risk is, as in "the peak float"
    criterion: str  # what is flagged, what it is compared with, and why
    innocent_cause: str
    next_steps: tuple[str, ...]
    confirm: str  # whom to send confirmations to, and of what; it may name `{parties}`
    subjects: tuple[str, ...]  # keys of `standards.STANDARDS`
    group: str = "Group"  # what `Step.group` numbers, as in "Trip"
