"""Order selection, the trees and the mixture, fitted to each book for the workpaper's method part."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import coded_events, series_bands
from ledgertrace.encoding.money import encode_money, party_flows
from ledgertrace.evidence.periods import TwoPeriods, periods
from ledgertrace.evidence.studies import cross_reference, false_positive_study
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models import (
    ContextTreeWeighting,
    MarkovChain,
    SuffixTree,
    chi_squared,
    compare_with_baseline,
    select_order,
)
from ledgertrace.models.baseline import DECISIVE_DROP, BaselineComparison
from ledgertrace.models.contexts import ContextModel
from ledgertrace.schemes.method import CleanStudy, ComponentRow, Method, OrderRow, TriageRow
from ledgertrace.schemes.pattern import ContextRow
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.scheme import GENERAL_SCREEN, CannotTestError
from ledgertrace.schemes.sequence.cycles import money_groups
from ledgertrace.schemes.sequence.events import ageing_groups, event_groups, gather_ageing, gather_events
from ledgertrace.schemes.sequence.groups import MOST_STATES, TriagedMixture, spread_sample
from ledgertrace.wording import long_date

# The tables cover a whole book up to the first size. The clean study fits every model a hundred times, and
# a mixture that decides nothing is not worth much time, so those two take samples.
_TABLE_STEPS, _STUDY_STEPS, _MIXTURE_STEPS = 100_000, 2_000, 10_000
_MOST_CONTEXTS, _MOST_RANKED = 30, 40
_ORDERS, _DEPTH = range(5), 4


def method_tables(ledgers: Sequence[Ledger], findings: Sequence[Finding] = ()) -> list[Method]:
    """Apply the published method to each book. A mixture that the screen judged is the one shown."""
    methods = []
    for ledger in ledgers:
        own = (found for found in findings if found.ledger is ledger and found.scheme == GENERAL_SCREEN)
        queued = {party for finding in own for party in finding.parties}
        books = [book for book in _books(ledger) if len(book[1].states) > 1 and book[1].lengths.max() > 1]
        for name, data, groups in books:
            label = ledger.label if len(books) == 1 else f"{ledger.label}: {name}"
            methods.append(_method(label, data.with_common_states(MOST_STATES), groups, queued))
        ledger.forget(party_flows)
    return methods


def _books(ledger: Ledger) -> Iterator[tuple[str, Encoded, TriagedMixture | None]]:
    if ledger.movements.height:
        named = party_flows(ledger)
        # Where hardly anyone is named, the accounts are the only entities.
        if 10 * len(named.codes) >= len(ledger.movements) and named.lengths.max() > 1:
            yield "transactions", named, money_groups(ledger)
        else:
            yield "accounts", encode_money(ledger, "flow", "account"), None
    with suppress(CannotTestError):  # the list of tests says why
        if Kind.EVENTS in ledger.books:
            gather_events(ledger)
            yield "events", coded_events(ledger), event_groups(ledger)
    with suppress(CannotTestError):
        if Kind.AGEING in ledger.books:
            gather_ageing(ledger)
            yield "ageing", ageing_groups(ledger).data, ageing_groups(ledger)
    if Kind.SERIES in ledger.books:
        yield "series", series_bands(ledger), None


def _method(label: str, whole: Encoded, groups: TriagedMixture | None, queued: Collection[str]) -> Method:
    seed, (split, period) = whole.ledgers[0].engagement.seed, _baseline(whole)
    # Each period is sampled apart, so that a sample never loses the baseline.
    parts = [whole] if split is None else [whole.where(split.audited), whole.where(split.baseline)]
    data, *earlier = (spread_sample(part, _TABLE_STEPS) for part in parts)
    comparison = compare_with_baseline(data, earlier[0], _ORDERS) if earlier else None
    selection = comparison.current if comparison else select_order(data, _ORDERS, criterion="bic")
    before = {row.order: row.bic for row in comparison.baseline.table} if comparison else {}
    tree = SuffixTree.fit(data, _DEPTH)
    weighted = ContextTreeWeighting.fit(data, min(_DEPTH, int(data.lengths.max()) - 1), beta=0.5)
    shape = spread_sample(data, _STUDY_STEPS)
    study = false_positive_study(shape, earlier[0] if earlier else data, seed=seed)
    pearson = chi_squared(data, MarkovChain.fit(earlier[0]), clustered=False) if earlier else None
    groups = groups or TriagedMixture.fit(
        whole, spread_sample(whole, _MIXTURE_STEPS), seed, most=4, restarts=4, is_search=False
    )
    return Method(
        book=label,
        encoding=" ".join([whole.description, *_caveats(parts, data, shape)]),
        states=list(groups.mixture.states),
        sequences=len(data),
        steps=len(data.codes),
        orders=[OrderRow(**row._asdict(), baseline_bic=before.get(row.order)) for row in selection.table],
        order=selection.order,
        baseline=period if comparison else None,
        baseline_order=comparison.baseline.order if comparison else None,
        chi_squared=pearson.statistic if pearson else None,
        scope=_scope(comparison) if comparison else f"The scope rule was not applied: {period}.",
        contexts=_context_rows(tree),
        weighted_contexts=_context_rows(weighted),
        cross_reference=cross_reference(selection.order, tree, weighted).statement,
        study=CleanStudy.model_validate(study, from_attributes=True),
        component_bics=groups.bics,
        components=_components(groups, queued),
        triage=_ranking(groups, queued),
    )


def _caveats(parts: Sequence[Encoded], tabled: Encoded, replicated: Encoded) -> Iterator[str]:
    """Say where the tables, or the clean replicates, cover less than the whole book."""
    if len(parts) > 1:
        yield "The order and the trees describe the period after the baseline, and the mixture both."
    if tabled is not parts[0]:
        yield f"Those tables take an even sample of {len(parts[0].codes):,} steps. The tests took all."
    if replicated is not tabled:
        yield f"Each clean replicate has {len(replicated.codes):,} steps, so its tree tends to be smaller."


def _baseline(data: Encoded) -> tuple[TwoPeriods | None, str]:
    """Split the steps and name the baseline, or else say why there is none."""
    days, chosen = data.days, data.ledgers[0].engagement.baseline
    if chosen and days is None:
        return None, "the engagement sets a baseline by dates, and these records have none"
    if chosen and days is not None:
        split = periods(data.ledgers[0], days)
        name = f"{long_date(chosen.start)} to {long_date(chosen.end)}, as the engagement sets"
    elif days is None:
        inside = 3 * data.positions < np.repeat(data.lengths, data.lengths)
        split, name = TwoPeriods(inside, ~inside), "the first third of each sequence, by default"
    else:
        last = days.min() + np.ptp(days) // 3
        split = TwoPeriods(days <= last, days > last)
        name = f"{long_date(to_date(days.min()))} to {long_date(to_date(last))}, the first third, by default"
    if split and all(np.bincount(data.owners, part).max() > 1 for part in (split.baseline, split.audited)):
        return split, name
    return None, f"too few records lie inside the baseline ({name}), or outside it"


def _scope(comparison: BaselineComparison) -> str:
    """Give the published rule's verdict, with the figures of the BIC table."""
    now, before, drop = comparison.current.order, comparison.baseline.order, comparison.bic_drop
    rule = (
        f"The published rule widens the audit where the order rises above the baseline's and BIC falls by "
        f"{DECISIVE_DROP:.0f} points or more."
    )
    if now <= before:
        return f"{rule} The order is {now}, against {before} in the baseline, so it does not widen the scope."
    rise = f"The order rises from {before} to {now}"
    if comparison.widens_scope:
        return (
            f"{rule} {rise} and BIC falls by {drop:,.1f}, so it widens the scope. That alone is no finding."
        )
    return f"{rule} {rise}, but BIC falls by only {drop:,.1f}, so it does not widen the scope."


def _context_rows(tree: ContextModel) -> list[ContextRow]:
    """List the contexts that say most, by how often they occur and how far they differ from their parents."""
    root, *nodes = tree.nodes
    nodes.sort(key=lambda node: -round(node.total * node.divergence, 6))
    return [
        ContextRow(
            context=list(node.context),
            follows=node.follows,
            count=node.counts[node.follows],
            total=node.total,
            usual_share=root.counts[node.follows] / root.total,
            divergence=node.divergence,
        )
        for node in nodes[:_MOST_CONTEXTS]
    ]


def _label(component: int) -> str:
    return f"Group {component + 1}"


def _components(groups: TriagedMixture, queued: Collection[str]) -> list[ComponentRow]:
    mixture, rows = groups.mixture, []
    members = np.bincount(groups.triage.posteriors.round(9).argmax(axis=1), minlength=mixture.components)
    for index, (marks, verdict) in enumerate(zip(mixture.signatures, groups.triage.verdicts, strict=True)):
        if verdict.p_value == 1:
            judgement = f"Not suspect: {verdict.reason}."
        elif any(groups.data.subjects[at] in queued for at in groups.members(verdict)):
            judgement = f"Suspect: {verdict.reason}."
        else:
            judgement = (
                "Not queued: it has a cycle of its own, but none that stands once chance, ordinary business, "
                "the calendar and the named tests are allowed for."
            )
        if verdict.p_value < 1 and groups.bics[mixture.components] > min(groups.bics.values()):
            judgement += " BIC chose fewer groups, but this one passes its own test of being real."
        rows.append(
            ComponentRow(
                label=_label(index),
                weight=float(mixture.weights[index]),
                members=int(members[index]),
                thin=bool(mixture.thin[index]),
                cycle_dominance=marks.dominance,
                entropy=marks.entropy,
                cycle=list(marks.cycle),
                verdict=judgement,
                transitions=mixture.transitions[index].round(4).tolist(),
            )
        )
    return rows


def _ranking(groups: TriagedMixture, queued: Collection[str]) -> list[TriageRow]:
    """Rank parties by their posterior for the component that is most suspect, or else most cyclic."""
    if len(verdicts := groups.triage.verdicts) == 1:
        return []
    worst = min(verdicts, key=lambda verdict: (verdict.p_value, -verdict.keeping))
    posteriors, names = groups.triage.membership(worst).round(6), groups.data.subjects
    component = ", ".join(map(_label, worst.components))
    return [
        TriageRow(party=names[at], component=component, posterior=posteriors[at], queued=names[at] in queued)
        for at in np.argsort(-posteriors, kind="stable")[:_MOST_RANKED]
    ]
