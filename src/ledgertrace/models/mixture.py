"""Mixtures of first-order chains: each sequence follows one of several chains, and nobody says which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, Mask, frozen, whole_number
from ledgertrace.models.chain import bic, check_smoothing
from ledgertrace.models.counts import smooth
from ledgertrace.models.em import TRACE, Em, Outcome, Parameters, posteriors_from
from ledgertrace.models.labels import State
from ledgertrace.models.model import Model
from ledgertrace.models.profiles import Profiles
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.signatures import Signature, signature
from ledgertrace.models.starts import best_start
from ledgertrace.models.summary import Summary
from ledgertrace.models.threads import one_thread
from ledgertrace.models.walks import walk

# The textbook's limits: a component with fewer members is thin, and posteriors set the tiers.
THIN_BELOW = 5
PRIMARY_POSTERIOR = 0.8
SECONDARY_POSTERIOR = 0.5
# EM has converged when a step gains less than this share of the log-likelihood.
TOLERANCE = 1e-13
# By default, iterations stop after about this many multiplications in each product, within these limits.
MOST_WORK = 10**9
ITERATIONS = (30, 1000)
# A component is said to visit a state if it is expected to enter or leave it at least this often.
VISITED = 0.5


class Ranked(NamedTuple):
    """A sequence, by name if it has one, with its posterior for one component and the textbook's tier."""

    entity: Any
    posterior: float
    tier: Literal["primary", "secondary"] | None


@dataclass(frozen=True, eq=False, repr=False)
class MarkovMixture(Model):
    """A mixture of first-order chains. Components come largest first, so labels agree between runs.

    `posteriors` has a row a sequence and a column a component. `converged` is true only if the likelihood
    stopped rising, and false if `max_iterations` ran out first.

    >>> mixture = MarkovMixture.fit([list("abc" * 5)] * 8 + [list("cba" * 5)] * 2)
    >>> mixture.weights.round(2).tolist(), mixture.thin.tolist()
    ([0.8, 0.2], [False, True])
    >>> mixture.signatures[1].cycle
    ('a', 'c', 'b')
    """

    weights: Floats
    posteriors: Floats
    log_likelihood: float
    converged: bool
    iterations: int
    initial: bool
    smoothing: float
    names: tuple[Any, ...] | None
    _cells: Ints  # the transitions that occurred, as in `Profiles`, with first states always among them
    _counts: Floats  # how often each component is expected to have made each

    @classmethod
    @one_thread
    def fit(
        cls,
        data: Data,
        components: int = 2,
        initial: bool = False,
        seed: int | None = 0,
        *,
        restarts: int = 20,
        max_iterations: int | None = None,
        smoothing: float = 0.0,
    ) -> Self:
        """Fit by EM, from the best that a search finds among a k-means start and `restarts` random ones.

        With `initial`, each component has its own distribution of first states. Without, first states are
        not scored. `smoothing` is added to every count when the mixture predicts, scores or samples.
        """
        sequences = to_fit(data)
        profiles = Profiles.of(sequences, initial=initial)
        if whole_number("components", components, 1) > len(sequences):
            raise InputError(
                f"{components} components need as many sequences, and there are {len(sequences)}."
            )
        if not len(profiles.cells):
            raise InputError("No sequence has two steps, so there are no transitions to fit.")
        em = Em(profiles, profiles.normalise(profiles.pool(profiles.weights)))
        start = Parameters(np.ones((1, 1)), em.pooled[None, None])
        if components > 1:
            start = best_start(
                em, components, whole_number("restarts", restarts), np.random.default_rng(seed)
            )
        merged, places = profiles.merged()
        if max_iterations is None:
            max_iterations = int(np.clip(MOST_WORK / (merged.table.size * components), *ITERATIONS))
        outcome = Em(merged, em.pooled).converge(
            start, whole_number("max_iterations", max_iterations, 1), TOLERANCE
        )
        outcome = outcome._replace(posteriors=outcome.posteriors[:, places])
        return cls._from_outcome(sequences, em, outcome, initial, check_smoothing(smoothing))

    @classmethod
    def _from_outcome(
        cls, data: Sequences, em: Em, outcome: Outcome, initial: bool, smoothing: float
    ) -> Self:
        weights, chances, profiles = outcome.parameters.weights[0], outcome.parameters.chances[0], em.profiles
        # Largest first. Equal weights are told apart by the chances themselves.
        substance = np.column_stack([-weights.round(6), chances.round(4)]).tolist()
        order = sorted(range(len(weights)), key=substance.__getitem__)
        posteriors, cells = outcome.posteriors[order], profiles.cells
        # The fitted chances, scaled by how often each component leaves each state.
        expected = profiles.pool(posteriors) + TRACE * em.pooled
        counts = chances[order] * expected / profiles.normalise(expected)
        if not initial:
            size = len(data.states)
            first = np.bincount(data.codes[data.starts[data.lengths > 0]], minlength=size)
            cells = np.append(cells, size * size + np.arange(size))
            counts = np.hstack([counts, np.tile(first, (len(order), 1))])
        return cls(
            states=data.states,
            weights=frozen(weights[order]),
            posteriors=frozen(posteriors.T),
            log_likelihood=outcome.log_likelihood,
            converged=outcome.converged,
            iterations=outcome.iterations,
            initial=bool(initial),
            smoothing=smoothing,
            names=data.names,
            _cells=cells,
            _counts=counts,
        )

    @property
    def components(self) -> int:
        """The number of chains."""
        return len(self.weights)

    @property
    def transitions(self) -> Floats:
        """Each component's matrix, as [component, from, to]. A state that is never left has a uniform row."""
        return self._chances[:, :-1]

    @property
    def first_states(self) -> Floats:
        """Each component's distribution of first states. Without `initial`, all share the observed one."""
        return self._chances[:, -1]

    @property
    def counts(self) -> Floats:
        """How often each component is expected to have made each transition, as [component, from, to]."""
        return self._table()[:, :-1]

    @property
    def assignments(self) -> Ints:
        """The most probable component of each sequence."""
        likeliest: Ints = self.posteriors.round(9).argmax(axis=1)
        return likeliest

    @property
    def members(self) -> Floats:
        """The expected number of sequences in each component."""
        expected: Floats = self.posteriors.sum(axis=0)
        return expected

    @property
    def thin(self) -> Mask:
        """Mark the components with fewer than five expected members, whose matrices mean little."""
        return self.members.round(6) < THIN_BELOW

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        size = len(self.states)
        return self.components * (size + self.initial) * (size - 1) + self.components - 1

    @property
    def bic(self) -> float:
        """BIC, with the number of sequences as the sample size."""
        return bic(self.log_likelihood, self.parameters, len(self.posteriors))

    @property
    def icl(self) -> float:
        """The integrated completed likelihood: BIC plus twice the entropy of the posteriors."""
        return self.bic - 2 * float(np.sum(self.posteriors * np.log(self.posteriors)))

    @cached_property
    def signatures(self) -> tuple[Signature, ...]:
        """Each component's cycle dominance, cycle and entropy, over the states that it visits."""
        result = []
        for counts in self.counts:
            leaves = counts.sum(axis=1) >= VISITED
            visited = np.flatnonzero(leaves | (counts.sum(axis=0) >= min(VISITED, counts.max())))
            table = (counts * leaves[:, None])[np.ix_(visited, visited)]
            result.append(signature(table, [self.states[state] for state in visited]))
        return tuple(result)

    def triage(self, component: int) -> list[Ranked]:
        """Rank the sequences by their posterior for a component: primary over 0.8, secondary from 0.5.

        This ranks and does not test. Whether the component is real, and suspect, is a separate question.
        """
        if whole_number("component", component) >= self.components:
            raise InputError(f"There is no component {component}: they run from 0 to {self.components - 1}.")
        posteriors, names = self.posteriors[:, component], self.names or range(len(self.posteriors))
        order = np.argsort(-posteriors.round(9), kind="stable")
        return [
            Ranked(names[index], posterior, _tier(posterior))
            for index, posterior in zip(order.tolist(), posteriors[order].tolist(), strict=True)
        ]

    def classify(self, data: Data) -> Floats:
        """Give the posteriors of new sequences. Steps that no component allows are passed over."""
        posteriors: Floats = posteriors_from(self._log_joint(Sequences(data, self.states))[0])[0].T
        return posteriors

    def _table(self) -> Floats:
        size = len(self.states)
        table = np.zeros((self.components, (size + 1) * size))
        table[:, self._cells] = self._counts
        return table.reshape(self.components, size + 1, size)

    @cached_property
    def _chances(self) -> Floats:
        table = self._table() + self.smoothing
        table[table.sum(axis=2) == 0] = 1
        return frozen(smooth(table, 0.0))

    @one_thread
    def _log_joint(self, data: Sequences) -> tuple[Floats, bool]:
        """Score each sequence under each component, and say whether every step was possible."""
        profiles = Profiles.of(data, initial=self.initial)
        chances = self._chances.reshape(self.components, -1)[:, profiles.cells]
        log_joint = profiles.project(np.log(np.where(chances > 0, chances, 1.0)))
        return log_joint + np.log(self.weights)[:, None], bool((chances > 0).all())

    def _score(self, data: Sequences) -> float:
        log_joint, possible = self._log_joint(data)
        return float(posteriors_from(log_joint)[1].sum()) if possible else -math.inf

    def _predict(self, history: Sequence[int]) -> Floats:
        data = Sequences.from_codes(history, states=self.states)
        chances: Floats = self.classify(data)[0] @ self._chances[:, history[-1] if history else -1]
        return chances

    def _sample(self, lengths: Ints, random: np.random.Generator) -> Ints:
        chains = random.choice(self.components, len(lengths), p=self.weights)
        return walk(self._chances, np.full(len(lengths), len(self.states)), lengths, random, chains)

    def summary(self) -> Summary:
        """List the components with their signatures."""
        rows = [
            (
                str(index) + (" (thin)" if self.thin[index] else ""),
                f"{self.weights[index]:.3f}",
                f"{self.members[index]:,.1f}",
                f"{marks.dominance:.3f}",
                f"{marks.period:.1f}" if marks.period else "none",
                f"{marks.entropy:.3f}",
                " > ".join(map(str, marks.cycle)) or "none",
            )
            for index, marks in enumerate(self.signatures)
        ]
        headline = (
            f"MarkovMixture of {self.components} chains: {len(self.posteriors):,} sequences, log-likelihood "
            f"{self.log_likelihood:,.2f}, BIC {self.bic:,.2f}, {'' if self.converged else 'not '}converged"
        )
        columns = ("component", "weight", "members", "dominance", "period", "entropy", "cycle")
        return Summary(headline, columns, rows)

    def draw(self) -> str:
        """Draw a heat map of each component, in SVG."""
        from ledgertrace import drawing

        titles = (f"Component {index}: weight {weight:.2f}" for index, weight in enumerate(self.weights))
        pairs = zip(self.transitions, titles, strict=True)
        return drawing.side_by_side(
            [drawing.heat_map(self.states, matrix, title=text) for matrix, text in pairs]
        )

    def _fields(self) -> dict[str, Any]:
        arrays = {name.strip("_"): getattr(self, name).tolist() for name in _ARRAYS}
        return arrays | {name: getattr(self, name) for name in _SCALARS} | {"names": self.names}

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        arrays: dict[str, Any] = {name: frozen(np.array(fields[name.strip("_")])) for name in _ARRAYS}
        names = fields["names"] and tuple(fields["names"])
        return cls(states, names=names, **arrays, **{name: fields[name] for name in _SCALARS})


_ARRAYS = ("weights", "posteriors", "_cells", "_counts")
_SCALARS = ("log_likelihood", "converged", "iterations", "initial", "smoothing")


def _tier(posterior: float) -> Literal["primary", "secondary"] | None:
    if posterior > PRIMARY_POSTERIOR:
        return "primary"
    return "secondary" if posterior >= SECONDARY_POSTERIOR else None
