"""The search for a good starting point. A mixture's likelihood has many peaks, and EM climbs the nearest.

A start is given by its posteriors, so a batch of rival starts has the shape (rivals, components, sequences).
"""

import numpy as np

from ledgertrace.models import rare
from ledgertrace.models.arrays import Floats
from ledgertrace.models.em import BestFit, Em, Parameters, ranking

# The search runs on the smaller of these samples, and again on the larger if some component may be noise.
# Fitting noise gains up to BEYOND_NOISE nats for each kind of transition, times the sequences that each
# sampled one stands for.
SAMPLE_STEPS = (100_000, 600_000)
BEYOND_NOISE = 3
# While searching, rows are shrunk by this many pooled steps, so that no sequence is locked out by a zero.
# Each start is then annealed: the shrinkage fades over these steps.
SHRINKAGE = 1.0
ANNEALING = np.geomspace(SHRINKAGE, 1e-4, 10)
K_MEANS_STEPS = 8
HALF_SAMPLE_STEPS = 8
# The leaders are disturbed until this many rounds in a row gain under this many nats, or rounds run out.
LEADERS = 3
PATIENCE = 2
WORTHWHILE_GAIN = 0.5
MOST_ROUNDS = 8
FINAL_ITERATIONS = 15
FINAL_TOLERANCE = 1e-9
# Where components overlap there are many peaks within a nat or two, which only full runs of EM tell apart.
# They seldom change a conclusion, so they are surveyed only from this many restarts, if the first starts
# ended over AGREEMENT nats apart, and as far as this many cells of counts a round allow.
SURVEY_FROM_RESTARTS = 15
AGREEMENT = 0.01
SURVEY_CELLS = 4_000_000
SURVEY_ROUNDS = 3
# A neighbouring peak is best reached by refitting to a share of the sequences in this range.
SUBSAMPLE_SHARES = (0.03, 0.12)


def best_start(whole: Em, components: int, restarts: int, random: np.random.Generator) -> Parameters:
    """Search a sample of the population, and then a larger one if the first leaves room for doubt."""
    found: list[Parameters] = []
    for steps in SAMPLE_STEPS:
        em = rare.sample(whole, steps, random)
        best = _search(em, components, restarts, random, survey=em is whole and not found)
        if em is whole:
            found.append(best.parameters)
            break
        parameters, least_worth = rare.rescue(whole, em.maximise(best.posteriors[None], SHRINKAGE))
        found.append(parameters)
        if least_worth > BEYOND_NOISE * len(whole.pooled) * em.profiles.weights.max():
            break
    if len(found) == 1:
        return found[0]
    rivals = Parameters(*map(np.concatenate, zip(*found, strict=True)))
    return whole.converge(rivals, rare.TRIAL_ITERATIONS, FINAL_TOLERANCE).parameters


def _search(em: Em, components: int, restarts: int, random: np.random.Generator, *, survey: bool) -> BestFit:
    """Run a k-means start and `restarts` random ones side by side, then keep disturbing the best of them."""
    founded = _from_founders(em, components, (restarts + 1) // 2, random)
    shared = _half_sample_steps(em, _random_shares(em, components, restarts // 2, random), random)
    rivals, fits = _anneal(em, np.concatenate([_k_means(em, components, random)[None], founded, shared]))
    best = _finish(em, _improve(em, rivals, fits, random) if restarts else rivals)
    if survey and restarts >= SURVEY_FROM_RESTARTS and fits.max() - np.median(fits) > AGREEMENT:
        width = min(restarts, SURVEY_CELLS // (3 * components * em.profiles.table.size))
        return _survey(em, best, width, random)
    return best


def _finish(em: Em, posteriors: Floats, iterations: int = FINAL_ITERATIONS) -> BestFit:
    return em.converge(em.maximise(posteriors), iterations, FINAL_TOLERANCE)


def _survey(em: Em, best: BestFit, width: int, random: np.random.Generator) -> BestFit:
    """Run fresh starts to the end, and then neighbours of the best."""
    components, sequences = best.posteriors.shape
    fresh = _from_founders(em, components, width, random), _random_shares(em, components, width, random)
    best = _finish(em, np.concatenate([best.posteriors[None], *fresh]), 2 * FINAL_ITERATIONS)
    for _ in range(SURVEY_ROUNDS):
        copies = np.tile(best.posteriors, (2 * width, 1, 1))
        seen = random.random((width, 1, sequences)) < random.uniform(*SUBSAMPLE_SHARES, (width, 1, 1))
        subsampled = em.expect(em.maximise(copies[:width] * seen, SHRINKAGE))[0]
        best = _finish(em, np.concatenate([best.posteriors[None], subsampled, _refound(em, copies, random)]))
    return best


def _improve(em: Em, rivals: Floats, fits: Floats, random: np.random.Generator) -> Floats:
    """Disturb the leading rivals, round after round, and give the leaders' posteriors at the end."""
    width, idle = len(rivals) // 2, 0
    for _ in range(MOST_ROUNDS):
        leaders, record = rivals[ranking(fits)[:LEADERS]], fits.max()
        parents = leaders[np.arange(width) % len(leaders)]
        rivals, fits = _anneal(
            em,
            np.concatenate([leaders, _half_sample_steps(em, parents, random), _refound(em, parents, random)]),
        )
        idle = idle + 1 if fits.max() < record + WORTHWHILE_GAIN else 0
        if idle == PATIENCE:
            break
    return rivals[ranking(fits)[:LEADERS]]


def _random_shares(em: Em, components: int, count: int, random: np.random.Generator) -> Floats:
    """Share each sequence among the components at random."""
    return random.dirichlet(np.ones(components), (count, len(em.profiles))).swapaxes(1, 2)


def _k_means(em: Em, components: int, random: np.random.Generator) -> Floats:
    """Cluster the sequences by their shares of each transition, from centres that lie far apart."""
    profiles = em.profiles
    scale = 1 / np.maximum(profiles.steps, 1)
    lengths = (profiles.table * profiles.table).sum(axis=1) * scale**2

    def distances(members: Floats) -> Floats:
        centres = profiles.pool(members * scale) / np.maximum(members.sum(axis=1, keepdims=True), 1)
        squared: Floats = lengths - 2 * profiles.project(centres) * scale + (centres**2).sum(axis=1)[:, None]
        return squared.round(12)

    members = np.zeros((components, len(profiles)))
    odds = np.ones(len(profiles))
    for component in range(components):
        members[component, random.choice(len(profiles), p=odds / odds.sum())] = 1
        odds = np.maximum(distances(members[: component + 1]).min(axis=0), 1e-12)
    for _ in range(K_MEANS_STEPS):
        members = np.eye(components)[:, distances(members).argmin(axis=0)]
    return members


def _from_founders(em: Em, components: int, count: int, random: np.random.Generator) -> Floats:
    """Found each component on one sequence."""
    members = np.zeros((count, components, len(em.profiles)))
    founders = random.integers(len(em.profiles), size=(count, components, 1))
    np.put_along_axis(members, founders, 1 / em.profiles.weights[founders], axis=2)
    return em.expect(em.maximise(members, em.profiles.size))[0]


def _half_sample_steps(em: Em, posteriors: Floats, random: np.random.Generator) -> Floats:
    """Take steps that each learn from only half the sequences.

    A long sequence tends to stay in whichever component holds it, since it shaped that component. Left out,
    it is free to move.
    """
    for _ in range(HALF_SAMPLE_STEPS):
        is_used = random.random((len(posteriors), 1, len(em.profiles))) < 0.5
        posteriors = em.expect(em.maximise(posteriors * is_used, SHRINKAGE))[0]
    return posteriors


def _refound(em: Em, posteriors: Floats, random: np.random.Generator) -> Floats:
    """Dissolve one component of each fit, and found it anew on a sequence that the fit explains badly."""
    count, components, sequences = posteriors.shape
    fits, dissolved = np.arange(count), random.integers(components, size=count)
    log_chances = np.log(em.maximise(posteriors, SHRINKAGE).chances)
    surprise = -(posteriors * em.profiles.project(log_chances)).sum(axis=1) / (em.profiles.steps + 1)
    candidates = random.integers(sequences, size=(count, sequences // 4 + 1))
    # Every other fit takes any sequence, which splits a large component in two.
    candidates[1::2] = candidates[1::2, :1]
    founders = candidates[fits, np.take_along_axis(surprise.round(9), candidates, 1).argmax(axis=1)]
    members = posteriors.copy()
    members[fits, dissolved] = 0
    members[fits, dissolved, founders] = 1 / em.profiles.weights[founders]
    chances = em.maximise(members, em.profiles.size).chances
    return em.expect(Parameters(np.full((count, components), 1 / components), chances))[0]


def _anneal(em: Em, posteriors: Floats) -> tuple[Floats, Floats]:
    for shrinkage in ANNEALING:
        posteriors, fits = em.expect(em.maximise(posteriors, shrinkage))
    return posteriors, fits
