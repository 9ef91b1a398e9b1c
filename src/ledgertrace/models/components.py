"""Choosing the number of components of a mixture."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import MOST_CELLS, Floats, Ints, whole_number
from ledgertrace.models.dirichlet import log_evidence
from ledgertrace.models.held_out import CLEAR_GAIN, simplest_near_best
from ledgertrace.models.histories import Histories
from ledgertrace.models.mixture import MarkovMixture
from ledgertrace.models.profiles import Profiles
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.summary import Shown, Summary
from ledgertrace.models.threads import one_thread

HIGHEST_ORDER = 3
# The last nat of a fit is noise to held-out data, so those fits search less.
HELD_OUT_RESTARTS = 2
# Shares are held out in turn, up to this many, until this many steps have been scored.
MOST_FOLDS, HELD_OUT_STEPS = 5, 15_000
# With fewer held-out sequences than this, their standard error is itself too uncertain to overrule a choice.
FEWEST_HELD_OUT = 30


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
    """The chosen number of components, its mixture, and every candidate's scores and mixture.

    `log_evidence` maps each candidate to its evidence, for which higher is better.
    """

    components: int
    model: MarkovMixture
    table: tuple[ComponentScore, ...]
    models: tuple[MarkovMixture, ...]
    log_evidence: dict[int, float]

    @property
    def order(self) -> int:
        """The order of the chains."""
        return self.model.order

    @property
    def bic_components(self) -> int:
        """The number of components with the lowest BIC."""
        return min(self.table, key=lambda row: round(row.bic, 6)).components

    def summary(self) -> Summary:
        """List the candidates."""
        rows = [
            (
                str(row.components),
                f"{row.parameters:,}",
                *("none" if value is None else f"{value:,.1f}" for value in row[2:6]),
                f"{self.log_evidence[row.components]:,.1f}",
                str(row.thin),
                "yes" if row.converged else "no",
            )
            for row in self.table
        ]
        columns = (
            "K",
            "parameters",
            "log-likelihood",
            "BIC",
            "ICL",
            "held out",
            "evidence",
            "thin",
            "converged",
        )
        by_evidence = self.table[_best(list(self.log_evidence.values()))].components == self.components
        chooser = "The evidence" if by_evidence else "Held-out likelihood"
        headline = f"{chooser} selects K = {self.components} at order {self.order}"
        headline += f", and BIC K = {self.bic_components}"
        return Summary(headline, columns, rows)

    def draw(self) -> str:
        """Draw how far each candidate lies behind the best, in SVG."""
        from ledgertrace import drawing

        scores = {f"K = {count}": -2 * evidence for count, evidence in self.log_evidence.items()}
        return drawing.score_chart(scores, title="-2 log evidence by number of components")


def select_components(
    data: Data,
    candidates: Iterable[int] = range(1, 5),
    initial: bool = False,
    seed: int | None = 0,
    *,
    order: int | None = None,
    restarts: int = 20,
    held_out: float = 0.2,
) -> ComponentSelection:
    """Choose the number of components. Candidates above the number of sequences are left out.

    The choice has the highest evidence: the chance of predicting each sequence from those before it.

    Parameters
    ----------
    data
        `Sequences`, or lists of states.
    candidates
        The numbers of components to try.
    initial, seed, restarts
        As for `MarkovMixture.fit`.
    order
        By default the chains are first-order, or of order 2 or 3 if several candidates are compared and that
        memory clearly explains the data better. Otherwise it would be mistaken for more components.
    held_out
        Each candidate is also fitted again without this random share of the sequences, and scored on those.
        Small data do so for several shares in turn. A candidate that predicts them better by two standard
        errors overrules the evidence. A share of 0 skips this.

    Returns
    -------
    The chosen number of `components`, its `model`, and a `table` of all candidates. `bic_components` is BIC's
    choice.

    >>> select_components([list("abc" * 9)] * 12 + [list("cba" * 9)] * 8).components
    2
    """
    sequences = to_fit(data)
    asked = sorted({whole_number("A number of components", count, 1) for count in candidates})
    if not asked:
        raise InputError("There are no candidates to choose from. Give some, such as candidates=range(1, 5).")
    if not 0 <= held_out < 1:
        raise InputError(f"held_out must be a share from 0 to under 1, not {held_out!r}.")
    # If none is supported, fitting the lowest raises the error that explains why.
    counts = [count for count in asked if count <= len(sequences)] or asked[:1]
    fit = partial(MarkovMixture.fit, initial=initial, seed=seed, restarts=restarts)
    models = [fit(sequences, count, order=1 if order is None else order) for count in counts]
    evidence = _evidence(sequences, models, models[0].order)
    if order is None and len(counts) > 1 and (better := _order(sequences, models, evidence)) > 1:
        models = [fit(sequences, count, order=better) for count in counts]
        evidence = _evidence(sequences, models, better)

    refit = partial(fit, restarts=min(restarts, HELD_OUT_RESTARTS), order=models[0].order)
    scores = _cross_validate(sequences, counts, refit, _folds(sequences, held_out, seed, models[0].order))
    table = []
    for at, model in enumerate(models):
        score = float(scores[at].sum()) if at < len(scores) else None
        figures = model.parameters, model.log_likelihood, model.bic, model.icl, score
        table.append(ComponentScore(model.components, *figures, int(model.thin.sum()), model.converged))
    best = models[_overruled(_best(evidence), scores)]
    return ComponentSelection(
        best.components, best, tuple(table), tuple(models), dict(zip(counts, evidence, strict=True))
    )


def _folds(data: Sequences, share: float, seed: int | None, order: int) -> list[tuple[Ints, Ints]]:
    """Give the sequences to fit and those to score, for as many turns as the share and the size allow."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(data.lengths > order))
    if not (size := int(share * len(shuffled))):
        return []
    turns = min(len(shuffled) // size, math.ceil(HELD_OUT_STEPS / (share * len(data.codes))), MOST_FOLDS)
    tests = (slice(turn * size, (turn + 1) * size) for turn in range(turns))
    return [(np.sort(np.delete(shuffled, test)), np.sort(shuffled[test])) for test in tests]


def _cross_validate(
    data: Sequences, counts: list[int], fit: Callable[..., MarkovMixture], folds: list[tuple[Ints, Ints]]
) -> Floats:
    """Score the held-out sequences, in a row for each candidate that has enough others to be fitted to."""
    counts = [count for count in counts if folds and count <= len(folds[0][0])]
    if not counts:
        return np.zeros((0, 0))
    parts = [(data.take(train), data.take(test)) for train, test in folds]
    # One step's worth a row, so that a transition seen only in the test part is possible.
    fit = partial(fit, smoothing=1 / len(data.states))
    return np.array(
        [np.concatenate([fit(train, count).score_each(test) for train, test in parts]) for count in counts]
    )


def _overruled(chosen: int, scores: Floats) -> int:
    """Keep a choice, unless another candidate predicts the held-out sequences better beyond doubt."""
    if chosen >= len(scores) or scores.shape[1] < FEWEST_HELD_OUT:
        return chosen
    totals = scores.sum(axis=1)
    errors = np.array([(scores - row).std(axis=1) for row in scores]) * math.sqrt(scores.shape[1])
    best = int(totals.argmax())
    if totals[best] - totals[chosen] <= 2 * errors[best, chosen] + CLEAR_GAIN:
        return chosen
    return simplest_near_best(range(len(scores)), totals, errors)


def _best(evidence: list[float]) -> int:
    """Find the fewest components that no more components clearly beat."""
    return next(index for index, each in enumerate(evidence) if each >= max(evidence) - CLEAR_GAIN)


def _order(data: Sequences, models: list[MarkovMixture], evidence: list[float]) -> int:
    """Find the order with the most evidence. It must beat even the maximised first-order likelihood."""
    best, record = 1, models[_best(evidence)].log_likelihood
    moves = np.maximum(data.lengths - 1, 0).sum()
    for order in range(2, HIGHEST_ORDER + 1):
        too_large = models[-1].components * len(data.states) ** (order + 1) > MOST_CELLS // 10
        if too_large or 2 * np.maximum(data.lengths - order, 0).sum() < moves:
            break
        if (score := max(_evidence(data, models, order))) > record + CLEAR_GAIN:
            best, record = order, score
    return best


@one_thread
def _evidence(data: Sequences, models: list[MarkovMixture], order: int) -> list[float]:
    """Bound the log marginal likelihood of chains of some order, from each mixture's posteriors.

    The bound is the variational one. Each component's prior is centred on the pooled chain, and that chain's
    on the states' frequencies, so transitions that never occur cost nothing.
    Every order is scored on the same steps.
    """
    from scipy.special import gammaln, xlogy

    size, profiles = len(data.states), Profiles.of(data, initial=True, order=order)
    scored = models[0].initial | (profiles.cells // size != Histories(size, order).full)
    totals = profiles.pool(profiles.weights)
    pooled, totals = profiles.normalise(totals)[scored], totals[scored]
    histories, states = np.divmod(profiles.cells[scored], size)
    rows = np.unique(histories, return_inverse=True)[1]
    frequencies = np.bincount(states, totals)[states] / totals.sum()
    one_chain = log_evidence(totals, rows, frequencies)

    def gain(posteriors: Floats) -> float:
        members, count = posteriors.sum(axis=0), posteriors.shape[1]
        chains = sum(log_evidence(counts[scored], rows, pooled) for counts in profiles.pool(posteriors.T))
        weights = gammaln(members + 1).sum() + gammaln(count) - gammaln(members.sum() + count)
        return float(chains - totals @ np.log(pooled) + weights - xlogy(posteriors, posteriors).sum())

    return [one_chain + (gain(model.posteriors) if model.components > 1 else 0.0) for model in models]
