"""Order selection, the trees and the mixture, fitted to an encoded book for the workpaper's method part."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ledgertrace.books.engagement import Engagement
from ledgertrace.evidence.studies import cross_reference, false_positive_study
from ledgertrace.evidence.triage import Triage, triage
from ledgertrace.models import (
    ComponentSelection,
    ContextTreeWeighting,
    MarkovMixture,
    Sequences,
    SuffixTree,
    compare_with_baseline,
    select_components,
    select_order,
)
from ledgertrace.models.contexts import ContextModel
from ledgertrace.schemes.codes import to_date
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Mask
from ledgertrace.schemes.method import CleanStudy, ComponentRow, Method, OrderRow, TriageRow
from ledgertrace.schemes.pattern import ContextRow
from ledgertrace.schemes.sequence.encoded import Encoded
from ledgertrace.schemes.wording import long_date

# The clean study fits every model a hundred times, so the tables describe a sample of about this size.
TABLE_STEPS = 4_000
# A reader cannot take in more states, contexts or ranked parties than these.
MOST_STATES, MOST_CONTEXTS, MOST_RANKED = 24, 30, 40
ORDERS, DEPTH = range(5), 4
# The mixture that decides findings gets more candidates and more starts than one that only describes.
THOROUGH, QUICK = (range(1, 8), 12), (range(1, 5), 4)
MIXTURES_JUDGED = 3


@dataclass(frozen=True)
class Groups:
    """A mixture, and its judgement of the sequences in `names`."""

    selection: ComponentSelection
    mixture: MarkovMixture
    triage: Triage
    names: list[str]

    @classmethod
    def fit(cls, sample: Encoded, judged: Encoded, seed: int, effort: tuple[range, int]) -> "Groups":
        """Fit mixtures to a sample, and judge the best on sequences that may be more."""
        selection = _select(sample.sequences, *effort, seed)
        return cls(selection, selection.model, triage(judged.sequences, selection.model), judged.names)

    def looking_further(self, judged: Encoded) -> "Groups":
        """Where nothing is suspect, try the next larger mixtures.

        BIC charges a small group for a whole matrix, though it differs only along its cycle. Triage has its
        own test of whether a component is real.
        """
        larger = [model for model in self.selection.models if model.components > self.mixture.components]
        tried = (
            replace(self, mixture=model, triage=triage(judged.sequences, model))
            for model in larger[: MIXTURES_JUDGED - 1]
        )
        return next((groups for groups in chain([self], tried) if groups.triage.suspects()), self)


def _select(data: Sequences, candidates: range, restarts: int, seed: int) -> ComponentSelection:
    """Raise the number of components until BIC's choice is followed by all that would be judged beside it."""
    tried: list[ComponentSelection] = []
    for count in candidates[: len(data)]:
        tried.append(select_components(data, [count], seed=seed, restarts=restarts, held_out=0))
        best = min(tried, key=lambda each: round(each.model.bic, 6))
        if count - best.components >= MIXTURES_JUDGED - 1:
            break
    return replace(
        best, table=tuple(each.table[0] for each in tried), models=tuple(each.model for each in tried)
    )


def describe_book(
    ledger: Ledger, encoded: Encoded, flagged: Collection[str], groups: Groups | None = None
) -> Method | None:
    """Fill the method tables. Without `groups`, a mixture is fitted that describes and decides nothing."""
    engagement = ledger.engagement
    sample = encoded.sample(TABLE_STEPS)
    if not (sample.sequences.lengths > 1).any():
        return None
    decides = groups is not None
    if groups is None:
        sample = sample.with_common_states(MOST_STATES)
        groups = Groups.fit(sample, sample, engagement.seed, QUICK)
    data = sample.sequences
    selection, tree = select_order(data, ORDERS), SuffixTree.fit(data, DEPTH)
    weighted = ContextTreeWeighting.fit(data, min(DEPTH, int(data.lengths.max()) - 1), beta=0.5)
    before, after, period = _split_at_baseline(sample, engagement)
    comparison = compare_with_baseline(after, before, ORDERS) if period else None
    earlier = {row.order: row.bic for row in comparison.baseline.table} if comparison else {}
    study = false_positive_study(data, before if period else None, seed=engagement.seed)
    return Method(
        book=ledger.book.label,
        encoding=sample.description,
        states=list(data.states),
        sequences=len(data),
        steps=len(data.codes),
        orders=[OrderRow(**row._asdict(), baseline_bic=earlier.get(row.order)) for row in selection.table],
        order=selection.order,
        baseline=period,
        baseline_order=comparison.baseline.order if comparison else None,
        chi_squared=comparison.chi_squared.statistic if comparison else None,
        contexts=_context_rows(tree),
        weighted_contexts=_context_rows(weighted),
        cross_reference=cross_reference(selection.order, tree, weighted).statement,
        study=CleanStudy.model_validate(study, from_attributes=True),
        component_bics={row.components: row.bic for row in groups.selection.table},
        components=_components(groups, decides),
        triage=_ranking(groups, flagged),
    )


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
        for node in nodes[:MOST_CONTEXTS]
    ]


def _split_at_baseline(sample: Encoded, engagement: Engagement) -> tuple[Sequences, Sequences, str | None]:
    """Give the baseline's steps, the other steps and the baseline's name, or None if either is empty."""
    data, days, chosen = sample.sequences, sample.days, engagement.baseline
    owner = np.repeat(np.arange(len(data)), data.lengths)
    if days is None:
        inside = 3 * (np.arange(len(owner)) - data.starts[owner]) < data.lengths[owner]
        name = "the first third of each sequence, by default"
    else:
        third = days.min() + np.ptp(days) // 3
        first, last = (chosen.start, chosen.end) if chosen else (to_date(days.min()), to_date(third))
        dates = days.astype("datetime64[D]")
        inside = (dates >= np.datetime64(first)) & (dates <= np.datetime64(last))
        source = "as the engagement file sets" if chosen else "the first third of the period, by default"
        name = f"{long_date(first)} to {long_date(last)}, {source}"

    def part(kept: Mask) -> Sequences:
        lengths = np.bincount(owner[kept], minlength=len(data))
        return Sequences.from_codes(data.codes[kept], lengths, data.states)

    before, after = part(inside), part(~inside)
    return before, after, name if min(before.lengths.max(), after.lengths.max()) > 1 else None


def _label(component: int) -> str:
    return f"Group {component + 1}"


def _components(groups: Groups, decides: bool) -> list[ComponentRow]:
    mixture = groups.mixture
    members = np.bincount(groups.triage.posteriors.argmax(axis=1), minlength=mixture.components)
    rows = []
    for index, (marks, verdict) in enumerate(zip(mixture.signatures, groups.triage.verdicts, strict=True)):
        if verdict.p_value == 1:
            judgement = f"Not suspect: {verdict.reason}."
        elif decides:
            judgement = f"Suspect: {verdict.reason}."
            if mixture is not groups.selection.model:
                judgement += " BIC chose fewer groups, but this one passes its own test of being real."
        else:
            judgement = "It has a cycle of its own. So has much routine, and the traced money decides."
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


def _ranking(groups: Groups, flagged: Collection[str]) -> list[TriageRow]:
    """Rank parties by their posterior for the component that is most suspect, or else most cyclic."""
    verdicts = groups.triage.verdicts
    if len(verdicts) == 1:
        return []
    worst = min(verdicts, key=lambda verdict: (verdict.p_value, -verdict.keeping))
    posteriors = groups.triage.membership(worst).round(6)
    return [
        TriageRow(
            party=groups.names[index],
            component=", ".join(map(_label, worst.components)),
            posterior=float(posteriors[index]),
            queued=groups.names[index] in flagged,
        )
        for index in np.argsort(-posteriors, kind="stable")[:MOST_RANKED]
    ]
