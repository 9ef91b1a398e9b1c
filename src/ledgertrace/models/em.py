"""Expectation-maximisation for mixtures of chains. A leading axis, if any, runs over rival fits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ledgertrace.models.arrays import Floats
from ledgertrace.models.profiles import Profiles

# Log odds are cut off here. The posterior is then never zero, nor small enough to slow the processor.
LEAST_LOG_ODDS = -200.0
# Each row of each component gets this many steps of the pooled chain. That costs no visible likelihood, keeps
# every log finite, and gives a sensible row for a state that the component never visits.
TRACE = 1e-10
# An accelerated step that overshoots may shrink a probability by at most this factor.
MOST_SHRINKAGE = 1e-3


class Parameters(NamedTuple):
    """Mixing weights (..., components), and the chance of each transition (..., components, transitions)."""

    weights: Floats
    chances: Floats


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

    def expect(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Return the posteriors (..., components, sequences) and the log-likelihood (...)."""
        log_joint = self.profiles.project(np.log(parameters.chances))
        log_joint += np.log(parameters.weights)[..., None]
        posteriors, each = posteriors_from(log_joint)
        return posteriors, (each * self.profiles.weights).sum(axis=-1)

    def maximise(self, posteriors: Floats, shrinkage: float = TRACE) -> Parameters:
        """Fit each component to its share of the sequences, plus `shrinkage` pooled steps in each row."""
        shares = posteriors * self.profiles.weights
        sizes = shares.sum(axis=-1) + shrinkage
        counts = self.profiles.pool(shares) + shrinkage * self.pooled
        return Parameters(sizes / sizes.sum(axis=-1, keepdims=True), self.profiles.normalise(counts))

    def converge(self, parameters: Parameters, iterations: int, tolerance: float) -> "Outcome":
        """Run one fit until a round gains less than `tolerance` of the log-likelihood, or iterations run out.

        A round is two EM steps and a leap along them (SQUAREM), which is kept only if it does no harm.
        """
        posteriors, fit = self.expect(parameters)
        reach = 4.0
        for done in range(1, iterations + 1):
            first = self.maximise(posteriors)
            posteriors, first_fit = self.expect(first)
            if first_fit - fit <= tolerance * max(abs(fit), 1.0):
                return Outcome(first, posteriors, float(first_fit), done, converged=True)
            second = self.maximise(posteriors)
            parameters, stride = self._leap(parameters, first, second, reach)
            posteriors, fit = self.expect(parameters)
            if fit < first_fit:
                parameters, reach = second, max(stride / 4, 1.0)
                posteriors, fit = self.expect(parameters)
            elif stride == reach:
                reach *= 4
        return Outcome(parameters, posteriors, float(fit), iterations, converged=False)

    def _leap(
        self, start: Parameters, first: Parameters, second: Parameters, reach: float
    ) -> tuple[Parameters, float]:
        origin, once, twice = (np.column_stack(parameters) for parameters in (start, first, second))
        step, bend = once - origin, twice - 2 * once + origin
        stride = float(np.clip(np.sqrt(np.sum(step**2) / max(np.sum(bend**2), 1e-300)), 1.0, reach))
        leap = np.maximum(origin + 2 * stride * step + stride**2 * bend, MOST_SHRINKAGE * twice)
        return Parameters(leap[:, 0] / leap[:, 0].sum(), self.profiles.normalise(leap[:, 1:])), stride


class Outcome(NamedTuple):
    """Where a run of EM ended."""

    parameters: Parameters
    posteriors: Floats
    log_likelihood: float
    iterations: int
    converged: bool
