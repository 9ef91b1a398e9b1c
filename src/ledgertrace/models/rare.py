"""Searching a large population through a sample, without losing its rare components."""

import numpy as np

from ledgertrace.models.arrays import Floats
from ledgertrace.models.em import Em, Parameters, ranking
from ledgertrace.models.profiles import Profiles

# A sample holds at least this many sequences. Each costs a fixed amount of work, so short ones count as
# having this many steps.
FEWEST_SEQUENCES = 400
STEPS_PER_SEQUENCE = 15
# This share of the sample goes to the most unusual sequences.
UNUSUAL_SHARE = 0.2
# A missed component is looked for among this many badly fitted sequences, founded on those of these ranks.
MISFITS = 300
FOUNDER_RANKS = (0, 1, 2, 4, 8, 16, 32, 64)
NEWCOMER_STEPS = 5
# A newcomer gets a trial on the whole population if it gains this share of what the least useful component
# is worth. That worth is overstated, since the others have not yet closed the gap that it leaves.
PROMISING = 0.1
TRIAL_ITERATIONS = 3


def sample_size(profiles: Profiles, steps: int) -> int:
    """Say how many sequences make a sample of about so many steps."""
    return max(int(steps / max(profiles.steps.mean(), STEPS_PER_SEQUENCE)), FEWEST_SEQUENCES)


def sample(em: Em, steps: int, random: np.random.Generator) -> Em:
    """Take the sequences that one chain fits worst, and enough others to stand for the rest."""
    profiles = em.profiles
    size = sample_size(profiles, steps)
    if len(profiles) <= size:
        return em
    oddness = _oddness(profiles.steps, np.ones((1, len(profiles))), profiles.project(np.log(em.pooled)))
    is_unusual = oddness > np.quantile(oddness, 1 - UNUSUAL_SHARE * size / len(profiles))
    unusual, ordinary = np.flatnonzero(is_unusual), np.flatnonzero(~is_unusual)
    drawn = random.choice(ordinary, size - len(unusual), replace=False)
    weights = np.repeat([1.0, len(ordinary) / len(drawn)], [len(unusual), len(drawn)])
    return Em(profiles.take(np.append(unusual, drawn), weights), em.pooled)


def rescue(em: Em, parameters: Parameters) -> tuple[Parameters, float]:
    """Swap the least useful component for one fitted to the misfits, for as long as that helps.

    On a sample, splitting a large component along its noise can pay better than keeping a small real one.
    Only the whole population can tell. Also returns what the least useful component is worth, in nats.
    """
    parameters = em.maximise(em.expect(parameters)[0])
    for _ in range(parameters.weights.size):
        (posteriors,), (fits,) = em.weigh(parameters)
        others = np.log1p(-np.minimum(posteriors, 1 - 1e-15)).sum(axis=1)
        worth = len(fits) * np.log1p(-np.minimum(parameters.weights[0], 1 - 1e-15)) - others
        weight, chances, gain = _newcomer(em, posteriors, fits)
        if gain < PROMISING * worth.min():
            break
        rivals, weakest = parameters.take([0, 0]), ranking(-worth)[0]
        rivals.weights[1, weakest], rivals.chances[1, weakest] = weight, chances
        rivals.weights[1] /= rivals.weights[1].sum()
        trial = em.converge(rivals, TRIAL_ITERATIONS, 0.0)
        parameters = trial.parameters
        if trial.rival == 0:
            break
    return parameters, float(worth.min())


def _oddness(steps: Floats, posteriors: Floats, fits: Floats) -> Floats:
    """Measure how far each sequence's log-likelihood is from what is usual in its component, either way."""
    usual = (posteriors @ fits) / np.maximum(posteriors @ steps, 1e-300)
    oddness: Floats = np.abs(fits - steps * (usual @ posteriors)) / np.sqrt(steps + 1)
    # Rounded, so that the last digits of a matrix product cannot change who is chosen.
    return oddness.round(6)


def _newcomer(em: Em, posteriors: Floats, fits: Floats) -> tuple[float, Floats, float]:
    """Fit one more component to the misfits, the others staying put: its weight, its chances and its gain."""
    oddness = _oddness(em.profiles.steps, posteriors, fits)
    rows = np.flatnonzero(oddness >= np.partition(oddness, -MISFITS)[-MISFITS])
    rows = rows[ranking(oddness[rows])[:MISFITS]]
    misfits = em.profiles.take(rows, np.ones(MISFITS))
    shares = np.eye(MISFITS)[list(FOUNDER_RANKS)]
    for shrinkage in np.geomspace(misfits.size, 1, NEWCOMER_STEPS):
        weights = (shares.sum(axis=1) + 1) / len(fits)
        chances = misfits.normalise(misfits.pool(shares) + shrinkage * em.pooled)
        log_odds = misfits.project(np.log(chances)) + np.log(weights)[:, None] - fits[rows]
        gains = np.logaddexp(0, log_odds)
        shares = np.exp(log_odds - gains)
    totals = gains.sum(axis=1) - weights * len(fits)
    best = ranking(totals)[0]
    return weights[best], chances[best], totals[best]
