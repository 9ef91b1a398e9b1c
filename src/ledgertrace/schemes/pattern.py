"""The sequence evidence of a lead, spelled out in the client's own names."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from ledgertrace.models import ContextTreeWeighting, MarkovChain

# Leads are short sequences: they cannot support a longer memory, nor a reader more contexts.
_DEPTH = 3
_MOST_CONTEXTS = 8


class ContextRow(BaseModel):
    """After the states in `context` (most recent first), `follows` came `count` times out of `total`."""

    context: list[str]
    follows: str
    count: int
    total: int
    usual_share: float  # how often `follows` comes when the context is ignored
    divergence: float | None = None


class Pattern(BaseModel):
    """The encoded trace of a lead, and what a context tree finds in it."""

    encoding: str  # one sentence: what a state is, and what orders the states
    states: list[str]
    contexts: list[ContextRow]


def describe(states: Sequence[str], encoding: str) -> Pattern:
    """Fit a context tree to an encoded trace, and keep the contexts that say most.

    Where the trace is too short for the most probable tree to branch, its one-step counts are given.
    """
    states = [str(state) for state in states]
    contexts = []
    if len(set(states)) > 1:
        # This prior lets a tree branch on far less evidence than a test would ask: it only describes.
        tree = ContextTreeWeighting.fit(states, depth=min(_DEPTH, len(states) // 4), beta=0.5)
        contexts = [node for node in tree.nodes if node.leaf and node.context]
        contexts = contexts or list(MarkovChain.fit(states, order=1).nodes[1:])
    usual = Counter(states)
    rows = [
        ContextRow(
            context=[str(state) for state in node.context],
            follows=str(node.follows),
            count=node.counts[node.follows],
            total=node.total,
            usual_share=usual[str(node.follows)] / len(states),
        )
        for node in contexts
    ]
    rows.sort(key=lambda row: (row.usual_share * row.total - row.count, row.context))
    return Pattern(encoding=encoding, states=states, contexts=rows[:_MOST_CONTEXTS])
