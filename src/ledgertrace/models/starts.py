"""The search for a good starting point. A mixture's likelihood has many peaks, and EM climbs the nearest."""

import numpy as np

from ledgertrace.models.arrays import Floats
from ledgertrace.models.em import Em, Parameters

# The search runs on a sample of this many sequences, or of this many steps if that is more.
SAMPLE_SEQUENCES = 1500
SAMPLE_STEPS = 50_000
# This share of the sample goes to the most unusual sequences, so that a rare component is not missed.
UNUSUAL_SHARE = 0.2
# While searching, rows are shrunk by this many pooled steps, so that no sequence is locked out by a zero.
SHRINKAGE = 1.0
K_MEANS_STEPS = 8
SHAKEN_STEPS = 8
SETTLING_STEPS = 6
# The search ends after this many rounds in a row that gain less than this many nats, or this many in all.
PATIENCE = 2
WORTHWHILE_GAIN = 0.5
MOST_ROUNDS = 8
FINALISTS = 3
FINAL_ITERATIONS = 25
FINAL_TOLERANCE = 1e-8


def best_start(whole: Em, components: int, restarts: int, random: np.random.Generator) -> Parameters:
    """Run a k-means start and `restarts` random ones side by side, then keep disturbing the best of them."""
    em = _sample(whole, random)
    seeded = _seeded(em, components, (restarts + 1) // 2, random)
    blurred = random.dirichlet(np.ones(components), (restarts // 2, len(em.profiles))).swapaxes(1, 2)
    starts = np.concatenate([_k_means(em, components, random)[None], seeded, _shake(em, blurred, random)])
    rivals, fits = _settle(em, starts)
    idle = 0
    for _ in range(MOST_ROUNDS if restarts else 0):
        leaders = np.argsort(-fits, kind="stable")[:FINALISTS]
        parents = rivals[np.resize(leaders, (restarts + 1) // 2)]
        record = fits.max()
        starts = np.concatenate([rivals[leaders], _shake(em, parents, random), _regroup(em, parents, random)])
        rivals, fits = _settle(em, starts)
        idle = idle + 1 if fits.max() < record + WORTHWHILE_GAIN else 0
        if idle == PATIENCE:
            break
    finalists = rivals[np.argsort(-fits, kind="stable")[:FINALISTS]]
    outcomes = [em.converge(em.maximise(rival), FINAL_ITERATIONS, FINAL_TOLERANCE) for rival in finalists]
    best = max(outcomes, key=lambda outcome: outcome.log_likelihood)
    return best.parameters if em is whole else em.maximise(best.posteriors, SHRINKAGE)


def _sample(em: Em, random: np.random.Generator) -> Em:
    profiles = em.profiles
    size = max(SAMPLE_SEQUENCES, int(SAMPLE_STEPS / profiles.steps.mean()))
    if len(profiles) <= size:
        return em
    surprise = -profiles.project(np.log(em.pooled))
    excess = surprise - profiles.steps * surprise.sum() / profiles.steps.sum()
    # Rounded, so that the last digits of a matrix product cannot change who is chosen.
    ranked = np.argsort(-np.abs(excess / np.sqrt(profiles.steps + 1)).round(6), kind="stable")
    unusual, ordinary = np.split(ranked, [int(UNUSUAL_SHARE * size)])
    drawn = random.choice(np.sort(ordinary), size - len(unusual), replace=False)
    weights = np.repeat([1.0, len(ordinary) / len(drawn)], [len(unusual), len(drawn)])
    return Em(profiles.take(np.append(unusual, drawn), weights), em.pooled)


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
    for _ in range(SETTLING_STEPS):
        posteriors = em.expect(em.maximise(posteriors, SHRINKAGE))[0]
    fits = em.expect(em.maximise(posteriors))[1]
    # Rounded, so that equal fits tie on every machine and the earlier start wins.
    return posteriors, fits.round(4)
