"""The sequence evidence of a lead, spelled out in the client's own names."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel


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
    """Fit a context tree to an encoded trace, and keep the contexts that say most."""
    raise NotImplementedError(Counter)
