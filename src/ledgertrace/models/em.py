"""Expectation-maximisation for mixtures of chains. The first axis runs over rival fits, side by side."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.profiles import Profiles

# Log odds are cut off here. The posterior is then never zero, nor small enough to slow the processor.
LEAST_LOG_ODDS = -200.0
# Each row of each component gets this many steps of the pooled chain. That costs no visible likelihood, keeps
# every log finite, and gives a sensible row for a state that the component never visits.
TRACE = 1e-10
# An accelerated step that overshoots may shrink a probability by at most this factor.
MOST_SHRINKAGE = 1e-3
# The longest leap allowed grows by this factor after a success, and shrinks by it after a failure.
REACH_GROWTH = 4.0


class Parameters(NamedTuple):
    """Mixing weights (rivals, components), and each transition's chance (rivals, components, transitions)."""

    weights: Floats
    chances: Floats

    def take(self, rivals: list[int]) -> "Parameters":
        """Keep some of the rivals."""
        return Parameters(self.weights[rivals], self.chances[rivals])


def posteriors_from(log_joint: Floats) -> tuple[Floats, Floats]:
    """Normalise (..., components, sequences) in place. Also return each sequence's log-likelihood."""
    highest = log_joint.max(axis=-2, keepdims=True)
    log_joint -= highest
    np.exp(np.maximum(log_joint, LEAST_LOG_ODDS, out=log_joint), out=log_joint)
    total = log_joint.sum(axis=-2, keepdims=True)
    log_joint /= total
    return log_joint, (highest + np.log(total))[..., 0, :]


@dataclass(frozen=True, eq=False)
class Em:
    """The two steps, on some profiles. `pooled` is the one chain that fits the whole population."""

    profiles: Profiles
    pooled: Floats

    def weigh(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Return the posteriors (rivals, components, sequences), and log-likelihoods (rivals, sequences)."""
        log_joint = self.profiles.project(np.log(parameters.chances))
        log_joint += np.log(parameters.weights)[..., None]
        return posteriors_from(log_joint)

    def expect(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Return the posteriors, and each rival's log-likelihood."""
        posteriors, each = self.weigh(parameters)
        return posteriors, (each * self.profiles.weights).sum(axis=-1)

    def maximise(self, posteriors: Floats, shrinkage: float = TRACE) -> Parameters:
        """Fit each component to its share of the sequences, plus `shrinkage` pooled steps in each row."""
        shares = posteriors * self.profiles.weights
        sizes = shares.sum(axis=-1) + shrinkage
        counts = self.profiles.pool(shares) + shrinkage * self.pooled
        return Parameters(sizes / sizes.sum(axis=-1, keepdims=True), self.profiles.normalise(counts))

    def converge(self, parameters: Parameters, iterations: int, tolerance: float) -> "BestFit":
        """Run rival fits until none gains over `tolerance` of its log-likelihood, and return the best.

        An iteration is two EM steps and a leap along them (SQUAREM), which is kept only if it does no harm.
        """
        posteriors, fits = self.expect(parameters)
        reach = np.full(len(fits), REACH_GROWTH)
        for done in range(1, iterations + 1):
            first = self.maximise(posteriors)
            first_posteriors, first_fits = self.expect(first)
            settled = first_fits - fits <= tolerance * np.maximum(np.abs(fits), 1.0)
            if settled.all() or done == iterations:
                break
            parameters, strides = self._leap(parameters, first, self.maximise(first_posteriors), reach)
            posteriors, fits = self.expect(parameters)
            worse = fits < first_fits
            parameters.weights[worse], parameters.chances[worse] = first.weights[worse], first.chances[worse]
            posteriors[worse], fits[worse] = first_posteriors[worse], first_fits[worse]
            reach = np.where(
                worse, np.maximum(strides / REACH_GROWTH, 1), np.maximum(reach, strides * REACH_GROWTH)
            )
        best = ranking(first_fits)[0]
        return BestFit(
            parameters=first.take([best]),
            posteriors=first_posteriors[best],
            log_likelihood=float(first_fits[best]),
            iterations=done,
            converged=bool(settled[best]),
            rival=int(best),
        )

    def _leap(
        self, start: Parameters, first: Parameters, second: Parameters, reach: Floats
    ) -> tuple[Parameters, Floats]:
        origin, once, twice = (np.dstack(parameters) for parameters in (start, first, second))
        step, bend = once - origin, twice - 2 * once + origin
        squares = (step**2).sum(axis=(1, 2)) / np.maximum((bend**2).sum(axis=(1, 2)), 1e-300)
        strides = np.clip(np.sqrt(squares), 1.0, reach)
        stride = strides[:, None, None]
        leap = np.maximum(origin + 2 * stride * step + stride**2 * bend, MOST_SHRINKAGE * twice)
        weights = leap[..., 0] / leap[..., 0].sum(axis=1, keepdims=True)
        return Parameters(weights, self.profiles.normalise(leap[..., 1:])), strides


class BestFit(NamedTuple):
    """Where the best of some rival fits ended. `parameters` holds that one rival."""

    parameters: Parameters
    posteriors: Floats
    log_likelihood: float
    iterations: int
    converged: bool
    rival: int


def largest_first(sizes: Floats, chances: Floats) -> list[int]:
    """Order components or regimes by size, and those of one size by their chances, so that runs agree."""
    keys = np.column_stack([-sizes, chances.round(4)]).tolist()
    return sorted(range(len(keys)), key=keys.__getitem__)


def ranking(fits: Floats) -> Ints:
    """Order rivals, best first. Rounding makes equal fits tie on every machine, so the earlier wins."""
    return np.argsort(-fits.round(4), kind="stable")
