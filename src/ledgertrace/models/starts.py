"""The search for a good starting point. A mixture's likelihood has many peaks, and EM climbs the nearest."""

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
# A start settles as the shrinkage fades.
SHRINKAGE = 1.0
SETTLING = np.geomspace(SHRINKAGE, 1e-4, 10)
K_MEANS_STEPS = 8
SHAKEN_STEPS = 8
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
GLIMPSE = (0.03, 0.12)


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
    seeded = _seeded(em, components, (restarts + 1) // 2, random)
    blurred = _shake(em, _blurred(em, components, restarts // 2, random), random)
    rivals, fits = _settle(em, np.concatenate([_k_means(em, components, random)[None], seeded, blurred]))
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
    fresh = _seeded(em, components, width, random), _blurred(em, components, width, random)
    best = _finish(em, np.concatenate([best.posteriors[None], *fresh]), 2 * FINAL_ITERATIONS)
    for _ in range(SURVEY_ROUNDS):
        copies = np.tile(best.posteriors, (2 * width, 1, 1))
        seen = random.random((width, 1, sequences)) < random.uniform(*GLIMPSE, (width, 1, 1))
        glimpsed = em.expect(em.maximise(copies[:width] * seen, SHRINKAGE))[0]
        best = _finish(em, np.concatenate([best.posteriors[None], glimpsed, _regroup(em, copies, random)]))
    return best


def _improve(em: Em, rivals: Floats, fits: Floats, random: np.random.Generator) -> Floats:
    width, idle = len(rivals) // 2, 0
    for _ in range(MOST_ROUNDS):
        leaders, record = rivals[ranking(fits)[:LEADERS]], fits.max()
        parents = leaders[np.arange(width) % len(leaders)]
        rivals, fits = _settle(
            em, np.concatenate([leaders, _shake(em, parents, random), _regroup(em, parents, random)])
        )
        idle = idle + 1 if fits.max() < record + WORTHWHILE_GAIN else 0
        if idle == PATIENCE:
            break
    return rivals[ranking(fits)[:LEADERS]]


def _blurred(em: Em, components: int, count: int, random: np.random.Generator) -> Floats:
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


def _seeded(em: Em, components: int, count: int, random: np.random.Generator) -> Floats:
    """Found each component on one sequence."""
    members = np.zeros((count, components, len(em.profiles)))
    founders = random.integers(len(em.profiles), size=(count, components, 1))
    np.put_along_axis(members, founders, 1 / em.profiles.weights[founders], axis=2)
    return em.expect(em.maximise(members, em.profiles.size))[0]


def _shake(em: Em, posteriors: Floats, random: np.random.Generator) -> Floats:
    """Take steps that each learn from only half the sequences.

    A long sequence tends to stay in whichever component holds it, since it shaped that component. Left out,
    it is free to move.
    """
    for _ in range(SHAKEN_STEPS):
        heard = random.random((len(posteriors), 1, len(em.profiles))) < 0.5
        posteriors = em.expect(em.maximise(posteriors * heard, SHRINKAGE))[0]
    return posteriors


def _regroup(em: Em, posteriors: Floats, random: np.random.Generator) -> Floats:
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


def _settle(em: Em, posteriors: Floats) -> tuple[Floats, Floats]:
    for shrinkage in SETTLING:
        posteriors, fits = em.expect(em.maximise(posteriors, shrinkage))
    return posteriors, fits
