"""Leads to findings: each case is reported once, under the most specific scheme that explains it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import to_decimal
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.scheme import GENERAL_SCREEN, Lead

# Two leads tell one story when more than this share of one's evidence is in the other.
_SAME_STORY = 0.5


@dataclass(frozen=True, eq=False)
class RatedLead:
    """A lead with its p-value for the whole scan."""

    scheme: str
    book: Book
    lead: Lead
    p_value: float

    @cached_property
    def parties(self) -> frozenset[str]:
        """The names in the lead, as a set."""
        return frozenset(self.lead.parties)

    @cached_property
    def evidence(self) -> frozenset[int]:
        """Marks of the lead's records that are equal wherever, and in whichever book, they appear."""
        rows = self.lead.rows
        if "amount" in rows.columns:
            marks = rows.select("date", rows["amount"].abs())
        else:
            marks = rows.select("file", "sheet", "line", "party")
        return frozenset(marks.hash_rows())


Case = list[RatedLead]


def merge_into_findings(
    leads: Sequence[RatedLead], precedence: Sequence[str], engagement: Engagement
) -> list[Finding]:
    """Merge leads into findings, in the order in which to work them. `precedence` ranks the schemes."""

    def is_significant(rated: RatedLead) -> bool:
        return rated.p_value <= engagement.alpha

    def rank(rated: RatedLead) -> tuple[bool, int]:
        return not is_significant(rated), precedence.index(rated.scheme)

    # Significant and weak leads merge apart, so that a weak one never adds a name to a primary finding.
    ranked = sorted(leads, key=lambda r: (rank(r), r.p_value, sorted(r.parties), r.lead.summary))
    related = frozenset(engagement.related_parties)
    cases: list[Case] = []
    for _, peers in groupby(ranked, key=rank):
        unexplained = [rated for rated in peers if not any(_explains(case, rated) for case in cases)]
        cases += _connect(unexplained, related)
    findings = [_finding(case, is_significant(case[0]), engagement) for case in cases]
    return sorted(findings, key=lambda f: (f.tier, f.currency or "", -f.amount, f.p_value, f.id))


def _overlaps(part: frozenset[object], whole: frozenset[object]) -> bool:
    return len(part & whole) > _SAME_STORY * len(part)


def _explains(case: Case, rated: RatedLead) -> bool:
    """Tell whether a stronger or more specific case already reports what a lead saw."""
    if case[0].book.currency != rated.book.currency:
        return False
    parties = frozenset[str]().union(*(other.parties for other in case))
    if rated.scheme == case[0].scheme and rated.parties <= parties:
        return True
    if rated.scheme == GENERAL_SCREEN and _overlaps(rated.parties, parties):
        return True
    return any(_overlaps(rated.evidence, other.evidence) for other in case)


def _connect(leads: list[RatedLead], related: frozenset[str]) -> list[Case]:
    """Group leads of one scheme that share a party, are both related parties, or show the same money."""

    def belong_together(one: RatedLead, other: RatedLead) -> bool:
        return one.book.currency == other.book.currency and bool(
            one.parties == other.parties
            or one.parties & other.parties
            or (one.parties & related and other.parties & related)
            or (one.book is not other.book and _overlaps(one.evidence, other.evidence))
            or (one.book is not other.book and _overlaps(other.evidence, one.evidence))
        )

    cases: list[Case] = []
    for rated in leads:
        joined = [case for case in cases if any(belong_together(rated, other) for other in case)]
        cases = [case for case in cases if case not in joined]
        cases.append(sorted([*(other for case in joined for other in case), rated], key=leads.index))
    return cases


def _finding(case: Case, significant: bool, engagement: Engagement) -> Finding:
    first = case[0]
    parties = tuple(sorted({party for rated in case for party in rated.parties}))
    # A journal and a bank statement show the same money, so books are compared and not added.
    amount = to_decimal(max(sum(r.lead.amount for r in case if r.book.kind is kind) for kind in Kind))
    immaterial = 0 < amount < engagement.materiality
    dates = [day for rated in case for day in rated.lead.rows["date"].drop_nulls().unique()]
    # The id rests on what the case is about, so review notes follow it through a re-sort or a new export.
    digest = hashlib.sha256(json.dumps([first.book.currency, parties]).encode()).hexdigest()
    return Finding(
        id=f"{first.scheme}-{digest[:8]}",
        scheme=first.scheme,
        tier="primary" if significant and not immaterial else "secondary",
        p_value=float(f"{first.p_value:.3g}"),
        parties=parties,
        amount=amount,
        currency=first.book.currency,
        first_date=min(dates, default=None),
        last_date=max(dates, default=None),
        leads=tuple(rated.lead for rated in case),
    )
