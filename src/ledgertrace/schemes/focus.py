"""The focus list: the parties of the findings, and then near misses among the subjects that stand out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import polars as pl

from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.focus.items import Basis, FocusItem, SubjectKind
from ledgertrace.evidence.focus.ranking import LISTED, unusual_subjects
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.registry import BY_NAME
from ledgertrace.schemes.results import Finding, NearMiss
from ledgertrace.schemes.schedule import Schedule

# A case may name dozens of victims. The list takes those with the most money, and the finding has the rest.
_PARTIES_OF_A_FINDING, _PARTIES_OF_A_MISS = 3, 2
# A miss is near if its evidence comes within this many nats of paying for its test's whole search.
_NEAR = -3.0
_MISSES_OF_A_TEST = 2


def focus_list(
    ledgers: Sequence[Ledger], findings: Sequence[Finding] = (), near_misses: Sequence[NearMiss] = ()
) -> list[FocusItem]:
    """Rank whom to look at first. Each subject is listed once, at its highest place."""
    found = [_of_finding(finding) for finding in findings]
    flagged = {(finding.ledger, party) for finding in findings for party in finding.parties}
    unusual = unusual_subjects(ledgers)
    ranked = [
        item
        for item in unusual
        if {(item.ledger, item.subject), (item.ledger, item.name)}.isdisjoint(flagged)
    ]
    missed = [item for item in _of_near_misses(near_misses) if (item.ledger, item.name) not in flagged]
    # The two have no common scale, so a near miss takes every third place.
    mixed = chain.from_iterable(zip_longest(ranked[::2], missed, ranked[1::2]))
    behaviour = {(item.ledger, item.kind, item.subject): item for item in unusual}
    listed: dict[tuple[Ledger, str, str], FocusItem] = {}
    for item in filter(None, chain(chain.from_iterable(zip_longest(*found)), mixed)):
        key = item.ledger, item.kind, item.subject
        listed.setdefault(key, replace(item, transitions=behaviour.get(key, item).transitions))
    return list(listed.values())[: LISTED + sum(map(len, found))]


def _of_finding(finding: Finding) -> list[FocusItem]:
    reason = f"It is named in a {finding.tier} finding: {BY_NAME[finding.scheme].title.lower()}."
    items = _of_parties(finding.ledger, finding.parties, finding.schedule, reason, "finding")
    return [replace(item, finding=finding.id) for item in items[:_PARTIES_OF_A_FINDING]]


def _of_near_misses(misses: Sequence[NearMiss]) -> Iterator[FocusItem]:
    def evidence(miss: NearMiss) -> float:
        return sum(term.weight for term in miss.lead.terms)

    taken: list[str] = []
    for miss in sorted(misses, key=lambda miss: (-round(evidence(miss), 6), miss.lead.parties)):
        if evidence(miss) >= _NEAR and taken.count(miss.scheme) < _MISSES_OF_A_TEST:
            taken.append(miss.scheme)
            title, lead = BY_NAME[miss.scheme].title.lower(), miss.lead
            detail = max(lead.terms, key=lambda term: term.weight).detail.split(". ")[0].rstrip(".")
            reason = f"{detail}, which came near to a finding ({title}) but may be chance."
            items = _of_parties(miss.ledger, lead.parties, lead.schedule, reason, "near-miss")
            yield from items[:_PARTIES_OF_A_MISS]


def _of_parties(
    ledger: Ledger, parties: Sequence[str], schedule: Schedule, reason: str, basis: Basis
) -> list[FocusItem]:
    """Give each party of a case the steps that name it, or all if none does. The largest are first."""
    accounts = {name: code for code, name in ledger.account_names.items()}
    accounts |= {code: code for code in ledger.account_names}
    named: dict[str | None, list[int]] = {}
    for at, step in enumerate(schedule):
        for name in {step.source, step.target, str(step.details.get("Party"))}:
            named.setdefault(name, []).append(at)
    items = []
    for party in parties:
        steps = [schedule[at] for at in named.get(party, range(len(schedule)))]
        ids = sorted({row for step in steps for row in step.rows or step.support})
        kind: SubjectKind = "account" if party in accounts else "party"
        amount = to_decimal(sum(step.amount for step in steps))
        subject = accounts.get(party, party)
        items.append(
            FocusItem(subject, kind, amount, reason, basis, (), pl.Series("id", ids, pl.UInt32), ledger)
        )
    return sorted(items, key=lambda item: -item.amount)
