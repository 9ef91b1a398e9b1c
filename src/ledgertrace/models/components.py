"""Choosing the number of components of a mixture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import whole_number
from ledgertrace.models.mixture import MarkovMixture
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.summary import Shown, Summary


class ComponentScore(NamedTuple):
    """How well one number of components fits. `held_out` is None where no sequences were held out."""

    components: int
    parameters: int
    log_likelihood: float
    bic: float
    icl: float
    held_out: float | None
    thin: int
    converged: bool


@dataclass(frozen=True, eq=False, repr=False)
class ComponentSelection(Shown):
    """The number of components with the lowest BIC, its mixture, and every candidate's scores and mixture."""

    components: int
    model: MarkovMixture
    table: tuple[ComponentScore, ...]
    models: tuple[MarkovMixture, ...]

    def summary(self) -> Summary:
        """List the candidates."""
        rows = [
            (
                str(row.components),
                f"{row.parameters:,}",
                *("none" if value is None else f"{value:,.1f}" for value in row[2:6]),
                str(row.thin),
                "yes" if row.converged else "no",
            )
            for row in self.table
        ]
        columns = ("K", "parameters", "log-likelihood", "BIC", "ICL", "held out", "thin", "converged")
        return Summary(f"BIC selects K = {self.components}", columns, rows)

    def draw(self) -> str:
        """Draw how far each candidate's BIC lies above the lowest, in SVG."""
        from ledgertrace import drawing

        scores = {f"K = {row.components}": row.bic for row in self.table}
        return drawing.score_chart(scores, title="BIC by number of components")


def select_components(
    data: Data,
    candidates: Iterable[int] = range(1, 5),
    initial: bool = False,
    seed: int | None = 0,
    *,
    restarts: int = 20,
    held_out: float = 0.2,
) -> ComponentSelection:
    """Choose the number of components by BIC. Candidates above the number of sequences are left out.

    For a second opinion, each candidate is fitted again without a random share `held_out` of the sequences,
    and scored on those. A share of 0 skips this, and halves the time.

    >>> select_components([list("abc" * 9)] * 12 + [list("cba" * 9)] * 8).components
    2
    """
    sequences = to_fit(data)
    asked = sorted({whole_number("A number of components", count, 1) for count in candidates})
    if not asked:
        raise InputError("There are no candidates to choose from. Give some, such as candidates=range(1, 5).")
    if not 0 <= held_out < 1:
        raise InputError(f"held_out must be a share from 0 to under 1, not {held_out!r}.")
    parts = _split(sequences, held_out, seed)
    models, table = [], []
    # If none is supported, fitting the lowest raises the error that explains why.
    for count in [count for count in asked if count <= len(sequences)] or asked[:1]:
        model = MarkovMixture.fit(sequences, count, initial, seed, restarts=restarts)
        score = None
        if parts and count <= len(parts[0]):
            # One step's worth a row, so that a transition seen only in the test part is possible.
            smoothing = 1 / len(sequences.states)
            rest = MarkovMixture.fit(parts[0], count, initial, seed, restarts=restarts, smoothing=smoothing)
            score = rest.score(parts[1])
        fit = model.parameters, model.log_likelihood, model.bic, model.icl
        table.append(ComponentScore(count, *fit, score, int(model.thin.sum()), model.converged))
        models.append(model)
    best = min(models, key=lambda model: round(model.bic, 6))
    return ComponentSelection(best.components, best, tuple(table), tuple(models))


def _split(data: Sequences, share: float, seed: int | None) -> tuple[Sequences, Sequences] | None:
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(data.lengths > 1))
    test, train = np.split(shuffled, [int(share * len(shuffled))])
    return (data.take(np.sort(train)), data.take(np.sort(test))) if len(test) else None
