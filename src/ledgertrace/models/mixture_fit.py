"""Fitting a mixture: the search for a start, the last run of EM, and the labels of the components."""

import numpy as np

from ledgertrace.models import rare
from ledgertrace.models.arrays import Floats
from ledgertrace.models.em import TRACE, BestFit, Em, Parameters, largest_first
from ledgertrace.models.profiles import Profiles
from ledgertrace.models.starts import SAMPLE_STEPS, best_start

# EM has converged when a step gains less than this share of the log-likelihood.
TOLERANCE = 1e-13
# By default, iterations stop after about this many multiplications in each product, within these limits.
MOST_WORK = 10**9
ITERATIONS = (30, 1000)


def fit_mixture(
    profiles: Profiles, components: int, restarts: int, iterations: int | None, random: np.random.Generator
) -> tuple[BestFit, Floats]:
    """Return the best fit found, largest component first, and each one's expected transition counts."""
    em = Em(profiles, profiles.normalise(profiles.pool(profiles.weights)))
    merged, places = profiles.merged()
    start = Parameters(np.ones((1, 1)), em.pooled[None, None])
    if components > 1:
        # A process log has few distinct cases, and then the search can see them all.
        whole = components <= len(merged) <= rare.sample_size(merged, SAMPLE_STEPS[0])
        few = whole and len(merged) < 0.75 * len(profiles)
        start = best_start(Em(merged, em.pooled) if few else em, components, restarts, random)
    if iterations is None:
        iterations = int(np.clip(MOST_WORK / (merged.table.size * components), *ITERATIONS))
    outcome = Em(merged, em.pooled).converge(start, iterations, TOLERANCE)

    weights, chances = outcome.parameters.weights[0], outcome.parameters.chances[0]
    order = largest_first(weights.round(6), chances)
    posteriors = outcome.posteriors[order][:, places]
    # The fitted chances, scaled by how often each component meets each history.
    expected = profiles.pool(posteriors) + TRACE * em.pooled
    counts = chances[order] * expected / profiles.normalise(expected)
    parameters = Parameters(weights[None, order], chances[None, order])
    return outcome._replace(parameters=parameters, posteriors=posteriors), counts
