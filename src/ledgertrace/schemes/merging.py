"""Leads to findings: each case is reported once, under the most specific scheme that explains it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.terms import Term, p_value
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.schedule import Schedule, Step, in_date_order
from ledgertrace.schemes.scheme import GENERAL_SCREEN, Lead, Scheme


@dataclass(frozen=True, eq=False)
class _RatedLead:
    scheme: Scheme
    lead: Lead
    terms: tuple[Term, ...]  # with the allowance for the whole scan
    ledger: Ledger

    @cached_property
    def parties(self) -> frozenset[str]:
        return frozenset(self.lead.parties)

    @cached_property
    def rows(self) -> frozenset[int]:
        return frozenset(row for step in self.lead.schedule for row in step.rows or step.support)

    @cached_property
    def cited_rows(self) -> frozenset[int]:
        return self.rows.union(*(step.support for step in self.lead.schedule))

    @cached_property
    def entries(self) -> frozenset[int]:
        entry = self.ledger.movements["entry"]
        return frozenset(entry.gather([row for row in self.cited_rows if row < len(entry)]))

    @cached_property
    def explained_rows(self) -> frozenset[int]:
        """Its cited rows, and both lines of each entry that has just two. An entry has its first row's id."""
        entry, firsts = self.ledger.movements["entry"].to_numpy(), np.fromiter(self.entries, np.int64)
        second, third = (
            (firsts + n < len(entry)) & (entry.take(firsts + n, mode="clip") == firsts) for n in (1, 2)
        )
        pairs = firsts[second & ~third]
        return self.cited_rows.union(pairs.tolist(), (pairs + 1).tolist())


_MergedLeads = list[_RatedLead]


def merge_into_findings(
    leads: Sequence[tuple[Scheme, Lead]], ledger: Ledger, allowance: Term
) -> list[Finding]:
    """Merge one ledger's leads, given in order of their schemes' precedence, into findings.

    `allowance` is the term that corrects each p-value for the number of tests in the scan.
    """
    precedence = list(dict.fromkeys(scheme.name for scheme, _ in leads))

    def rank(rated: _RatedLead) -> tuple[bool, int]:
        return p_value(rated.terms) > ledger.engagement.alpha, precedence.index(rated.scheme.name)

    # Significant and weak leads merge apart, so that a weak one never adds a name to a primary finding.
    ranked = sorted(
        (_RatedLead(scheme, lead, (*lead.terms, allowance), ledger) for scheme, lead in leads),
        key=lambda r: (rank(r), -sum(term.weight for term in r.terms), sorted(r.parties), r.lead.form),
    )
    cases: list[_MergedLeads] = []
    for _, peers in groupby(ranked, key=rank):
        unexplained = [rated for rated in peers if not any(_already_reports(case, rated) for case in cases)]
        cases += _group_by_party(unexplained, ledger.related)
    return [_finding(case, ledger) for case in cases]


def _is_mostly_in(part: frozenset[object], whole: frozenset[object]) -> bool:
    return 2 * len(part & whole) > len(part)


def _already_reports(case: _MergedLeads, rated: _RatedLead) -> bool:
    """Tell whether a stronger or more specific case already reports what a lead saw."""
    parties = frozenset[str]().union(*(other.parties for other in case))
    # One scheme may cite the cash of a deal and another its invoices, so any entry in common will do.
    if rated.parties <= parties and any(o.scheme is rated.scheme or o.entries & rated.entries for o in case):
        return True
    if rated.scheme.name == GENERAL_SCREEN and _is_mostly_in(rated.parties, parties):
        return True
    return _is_mostly_in(rated.rows, frozenset[int]().union(*(other.explained_rows for other in case)))


def _group_by_party(leads: list[_RatedLead], related: frozenset[str]) -> list[_MergedLeads]:
    """Group leads of one scheme that share a party, or that both name a related party."""

    def belong_together(one: _RatedLead, other: _RatedLead) -> bool:
        shared = one.parties == other.parties or one.parties & other.parties
        return bool(shared or (one.parties & related and other.parties & related))

    if not leads:
        return []
    links = np.array([[belong_together(one, other) for other in leads] for one in leads])
    count, labels = connected_components(csr_array(links), directed=False)
    return [[leads[at] for at in np.flatnonzero(labels == label)] for label in range(count)]


def _one_schedule(case: _MergedLeads) -> tuple[Schedule, _MergedLeads]:
    """Join the leads' schedules, strongest first. A lead that mostly retells an earlier one is left out."""
    steps: list[tuple[int, Step]] = []
    included, used = list[_RatedLead](), set[int]()
    for number, rated in enumerate(case):
        if not _is_mostly_in(rated.rows, frozenset(used)):
            steps += [(number, step) for step in rated.lead.schedule if used.isdisjoint(step.rows)]
            used |= rated.rows
            included.append(rated)
    # Each lead numbers its own trips or advances, so they are numbered afresh, by their first dates.
    origin = {id(step): number for number, step in steps}
    numbers: dict[tuple[int, int], int] = {}
    schedule = tuple(
        replace(step, group=numbers.setdefault((origin[id(step)], step.group), len(numbers) + 1))
        if step.group
        else step
        for step in in_date_order(step for _, step in steps)
    )
    return schedule, included


def _finding(case: _MergedLeads, ledger: Ledger) -> Finding:
    first, engagement = case[0], ledger.engagement
    schedule, included = _one_schedule(case)
    parties = tuple(sorted({party for rated in included for party in rated.parties}))
    measures = first.scheme.measure(schedule)
    curves = {curve.name: curve for rated in included for curve in rated.lead.curves}
    significant = p_value(first.terms) <= engagement.alpha
    immaterial = 0 < to_decimal(measures.amount) < engagement.materiality
    # The id rests on what the case is about, so it survives a re-sort or a new export.
    about = [ledger.currency, parties, *filter(None, [ledger.company])]
    return Finding(
        id=f"{first.scheme.name}-{hashlib.sha256(json.dumps(about).encode()).hexdigest()[:8]}",
        scheme=first.scheme.name,
        form=first.lead.form,
        tier="primary" if significant and not immaterial else "secondary",
        p_value=float(f"{p_value(first.terms):.3g}"),
        parties=parties,
        schedule=schedule,
        measures=replace(measures, curves=(*measures.curves, *curves.values())),
        evidence=tuple(term.model_copy(update={"weight": round(term.weight, 3)}) for term in first.terms),
        ledger=ledger,
        pattern=first.lead.pattern,
    )
