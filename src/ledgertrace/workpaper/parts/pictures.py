"""Pictures of sequences: the order of a finding's steps, and a fitted tree."""

from itertools import groupby, islice

from ledgertrace.drawing import Branch, context_tree
from ledgertrace.schemes.pattern import ContextRow
from ledgertrace.schemes.results import Finding

_MOST_RUNS = 16


def runs(finding: Finding) -> list[tuple[str, int]]:
    """Give the start of a finding's sequence, with each unbroken run of one state counted.

    There is none unless the dates, or the records' own numbers, put every one of these steps in order.
    """
    if not finding.pattern:
        return []
    start = [(state, len(list(run))) for state, run in islice(groupby(finding.pattern.states), _MOST_RUNS)]
    days = [step.date for step in finding.schedule if step.date]
    return start if len(set(days)) == len(days) else []


def tree(contexts: list[ContextRow], title: str) -> str:
    """Draw the contexts of a fitted tree under their parents."""
    branches = (Branch(row.context, row.follows, row.count / (row.total or 1), row.total) for row in contexts)
    return context_tree(branches, title)
