"""The Markov models fitted to a whole book, as plain tables for the method part of the workpaper."""

from pydantic import BaseModel

from ledgertrace.schemes.pattern import ContextRow


class OrderRow(BaseModel):
    """One line of the BIC table."""

    order: int
    parameters: int
    log_likelihood: float
    bic: float
    baseline_bic: float | None = None


class CleanStudy(BaseModel):
    """What the same procedure finds in clean replicates of the book."""

    replicates: int
    share_above_first_order: float
    mean_tree_size: float
    tree_size_deviation: float
    tree_size_95th_percentile: float


class ComponentRow(BaseModel):
    """One group of parties that behave alike."""

    label: str
    weight: float
    members: int
    thin: bool
    cycle_dominance: float
    entropy: float
    cycle: list[str]
    verdict: str  # why it is, or is not, suspect
    transitions: list[list[float]]  # rows and columns follow `Method.states`


class TriageRow(BaseModel):
    """A party, ranked by how well the most suspect component fits it."""

    party: str
    component: str
    posterior: float
    queued: bool


class Method(BaseModel):
    """Order selection, the trees and the mixture for one book."""

    book: str
    encoding: str  # how records became states, and which sample of them, if any, the tables use
    states: list[str]
    sequences: int
    steps: int
    orders: list[OrderRow]
    order: int
    baseline: str | None = None  # which period served as the baseline
    baseline_order: int | None = None
    chi_squared: float | None = None
    scope: str | None = None  # the published rule's verdict on widening the audit, or why there is none
    contexts: list[ContextRow]  # the suffix tree: a heuristic
    weighted_contexts: list[ContextRow]  # the most probable tree of context-tree weighting: consistent
    cross_reference: str
    study: CleanStudy | None = None
    component_bics: dict[int, float] = {}
    components: list[ComponentRow] = []
    triage: list[TriageRow] = []
