"""The published procedure, applied to each example."""

from dataclasses import dataclass

from ledgertrace import models
from ledgertrace.evidence.studies import CrossReference, FalsePositiveStudy, cross_reference, study_replicates
from ledgertrace.models.mixture import Ranked
from ledgertrace.textbook import examples

TREE_DEPTH = 4


@dataclass(frozen=True)
class RotationResult:
    """Order selection, chi-squared and both trees, for the clean ledger or the lapped one."""

    chain: models.MarkovChain
    published_orders: models.OrderSelection
    common_orders: models.OrderSelection
    chi_squared: models.ChiSquared
    tree: models.SuffixTree
    weighted: models.ContextTreeWeighting
    cross_reference: CrossReference


def analyse_rotation(*, lapping: bool) -> RotationResult:
    """Work the first example."""
    data = examples.rotation(lapping=lapping)
    orders = models.select_order(data, examples.ROTATION_ORDERS, textbook=True)
    tree, weighted = (
        models.SuffixTree.fit(data, TREE_DEPTH),
        models.ContextTreeWeighting.fit(data, TREE_DEPTH),
    )
    return RotationResult(
        chain=models.MarkovChain.fit(data),
        published_orders=orders,
        common_orders=models.select_order(data, criterion="bic"),
        chi_squared=models.chi_squared(data, examples.ROTATION_BASELINE),
        tree=tree,
        weighted=weighted,
        cross_reference=cross_reference(orders.order, tree, weighted),
    )


def study_rotation() -> FalsePositiveStudy:
    """Repeat the procedure on the hundred published clean replicates."""
    replicates = map(examples.rotation, examples.REPLICATE_SEEDS)
    return study_replicates(replicates, examples.ROTATION_ORDERS, textbook=True, max_depth=TREE_DEPTH)


@dataclass(frozen=True)
class PopulationResult:
    """The mixture of one population, and the entities that its most cyclic component fits best."""

    population: examples.ExamplePopulation
    selection: models.ComponentSelection
    suspect: int
    focus_list: list[Ranked]

    @property
    def dirty_in_focus_list(self) -> int:
        """How many of the planted entities the list holds."""
        return sum(row.entity >= self.population.clean_count for row in self.focus_list)


def analyse_population(population: examples.ExamplePopulation) -> PopulationResult:
    """Work one of the three mixture examples."""
    selection = models.select_components(population.draw(), order=1)
    marks = selection.model.signatures
    suspect = max(range(len(marks)), key=lambda component: marks[component].dominance)
    return PopulationResult(
        population, selection, suspect, selection.model.triage(suspect)[: population.focus_list]
    )
