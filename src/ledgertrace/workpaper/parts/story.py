"""A finding in words. Every figure in them comes from its schedule."""

import math
import re
from string import Formatter

from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.terms import EvidenceKind, Term
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.schedule import Figure, Money
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.wording import listed, long_date
from ledgertrace.workpaper import words

KINDS: dict[EvidenceKind, str] = {
    "linked-items": "Linked items",
    "coupled-streams": "Coupled streams",
    "behaviour": "Behaviour",
    "search": "Search",
}
# A term that moves the odds by less than 5% tells a reader nothing.
_SLIGHT = math.log(1.05)


def story(finding: Finding, scheme: Scheme) -> str:
    """Tell a finding in a paragraph."""
    return _fill_template(scheme.forms[finding.form].story, finding, most_names=5)


def confirmation(finding: Finding, scheme: Scheme) -> str:
    """Say whom to send confirmations to, naming every party."""
    return _fill_template(scheme.wording.confirm, finding, most_names=len(finding.parties))


def written(value: Figure, currency: str | None) -> str:
    """Write one of a finding's figures, with its currency if it is money."""
    return words.money(to_decimal(value), currency) if isinstance(value, Money) else words.figure(value)


def reasons(finding: Finding) -> list[Term]:
    """Give the terms that moved the odds, strongest first, and then all the search allowances as one."""
    notable = [term for term in finding.evidence if abs(term.weight) >= _SLIGHT]
    terms = sorted((term for term in notable if term.kind != "search"), key=lambda term: -term.weight)
    if searches := [term for term in notable if term.kind == "search"]:
        opening = "This was the best of "
        counts = [
            t.detail.removeprefix(opening).rstrip(".") for t in searches if t.detail.startswith(opening)
        ]
        details = [
            f"The more places are searched, the more chance can do. Searched: {'; '.join(counts)}."
        ] * bool(counts)
        details += [term.detail for term in searches if not term.detail.startswith(opening)]
        weight = math.fsum(term.weight for term in searches)
        terms.append(
            Term(name="Allowance for the search", kind="search", weight=weight, detail=" ".join(details))
        )
    return terms


def decided_by(finding: Finding) -> str:
    """Name the kind of evidence that weighs most in a finding."""
    weights = {
        kind: sum(t.weight for t in finding.evidence if t.kind == kind) for kind in KINDS if kind != "search"
    }
    kind = max(weights, key=weights.__getitem__)
    return f"Decided mainly by {KINDS[kind].lower()}." if weights[kind] > 0 else ""


def _fill_template(template: str, finding: Finding, most_names: int) -> str:
    """Fill in a scheme's words. A sentence that needs what the finding lacks, such as a date, is left out."""
    figures = {**finding.measures.figures, "amount": Money(finding.measures.amount)}
    known = {heading: written(value, finding.currency) for heading, value in figures.items()}
    known["parties"] = listed(finding.parties, most_names)
    if finding.first_date and finding.last_date:
        known |= {"first": long_date(finding.first_date), "last": long_date(finding.last_date)}
    sentences = [
        sentence.format_map(known)
        for sentence in re.split(r"(?<=\.) ", template)
        if all(known.get(name) for _, name, _, _ in Formatter().parse(sentence) if name)
    ]
    # A name such as "Alder Inc." brings its own full stop.
    return " ".join(text[:-1] if text.endswith("..") else text for text in sentences)
