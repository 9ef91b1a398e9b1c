"""Mixtures of chains: each sequence follows one of several chains, and nobody says which."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models import regimes
from ledgertrace.models.arrays import (
    Floats,
    Ints,
    Mask,
    check_cells,
    distributions,
    frozen,
    whole_number,
)
from ledgertrace.models.chain import bic, check_smoothing
from ledgertrace.models.counts import smooth
from ledgertrace.models.em import posteriors_from
from ledgertrace.models.histories import Histories, given_chances, spell_histories
from ledgertrace.models.labels import State
from ledgertrace.models.mixture_fit import fit_mixture
from ledgertrace.models.model import Model
from ledgertrace.models.profiles import Profiles, count_openings
from ledgertrace.models.sequences import Data, Sequences, to_fit
from ledgertrace.models.signatures import Signature, signature_of_visited
from ledgertrace.models.summary import Summary
from ledgertrace.models.threads import one_thread
from ledgertrace.models.walks import walk

# The textbook's limits: a component with fewer members is thin, and posteriors set the tiers.
THIN_BELOW = 5
PRIMARY_POSTERIOR = 0.8
SECONDARY_POSTERIOR = 0.5
MOST_ORDER = 24
# A finite stand-in for the log of zero, which a matrix product would turn into NaN.
RULED_OUT = -1e100


class Ranked(NamedTuple):
    """A sequence, by name if it has one, with its posterior for one component and the textbook's tier."""

    entity: Any
    posterior: float
    tier: Literal["primary", "secondary"] | None


@dataclass(frozen=True, eq=False, repr=False)
class MarkovMixture(Model):
    """A mixture of chains of one `order`. Components come largest first, so labels agree between runs.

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
    _cells: Ints  # the transitions that occurred, as in `Profiles`, with the openings always among them
    _counts: Floats  # how often each component is expected to have made each
    order: int = 1

    @classmethod
    @one_thread
    def fit(
        cls,
        data: Data,
        components: int = 2,
        initial: bool = False,
        seed: int | None = 0,
        *,
        order: int = 1,
        restarts: int = 20,
        max_iterations: int | None = None,
        smoothing: float = 0.0,
    ) -> Self:
        """Fit by EM, from the best that a search finds among a k-means start and `restarts` random ones.

        With `initial`, each component has its own chances for a sequence's first `order` steps. Without,
        those are context only. `smoothing` is added to every count when the mixture predicts, scores or
        samples.
        """
        sequences, order = to_fit(data), whole_number("order", order, 1, MOST_ORDER)
        if whole_number("components", components, 1) > len(sequences):
            raise InputError(
                f"{components} components need as many sequences, and there are {len(sequences)}."
            )
        size = len(sequences.states)
        what = f"A mixture of {components} chains of order {order} over {size} states"
        check_cells(what, components * size ** (order + 1), "Lower the order, or merge the rare states.")
        profiles = Profiles.of(sequences, initial=initial, order=order)
        if not len(profiles.cells):
            raise InputError(f"No sequence has {order + 1} steps, so there are no transitions to fit.")
        if max_iterations is not None:
            whole_number("max_iterations", max_iterations, 1)
        random = np.random.default_rng(seed)
        outcome, counts = fit_mixture(
            profiles, components, whole_number("restarts", restarts), max_iterations, random
        )
        cells = profiles.cells
        if not initial:
            openings, shared = count_openings(sequences, order)
            cells, counts = np.append(cells, openings), np.hstack([counts, np.tile(shared, (components, 1))])
        return cls(
            states=sequences.states,
            weights=frozen(outcome.parameters.weights[0]),
            posteriors=frozen(outcome.posteriors.T),
            log_likelihood=outcome.log_likelihood,
            converged=outcome.converged,
            iterations=outcome.iterations,
            initial=bool(initial),
            smoothing=check_smoothing(smoothing),
            names=sequences.names,
            _cells=cells,
            _counts=counts,
            order=order,
        )

    @classmethod
    def from_matrices(
        cls, matrices: ArrayLike, weights: ArrayLike | None = None, states: Iterable[State] | None = None
    ) -> Self:
        """Build a mixture from known chances, indexed like `transitions`, and keep their order.

        `weights` default to equal ones, and first states are equally likely. It has fitted no sequences.

        >>> known = MarkovMixture.from_matrices([[[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]])
        >>> known.classify([0, 1]).round(2).tolist()
        [[0.1, 0.9]]
        """
        names, table = given_chances("matrices", matrices, states, leading=1)
        count = len(table)
        shares = distributions("weights", np.full(count, 1 / count) if weights is None else weights, (count,))
        return cls(
            states=names,
            weights=frozen(shares),
            posteriors=np.empty((0, count)),
            log_likelihood=0.0,
            converged=True,
            iterations=0,
            initial=False,
            smoothing=0.0,
            names=None,
            _cells=np.arange(table[0].size),
            _counts=table.reshape(count, -1),
            order=table.ndim - 2,
        )

    @property
    def components(self) -> int:
        """The number of chains."""
        return len(self.weights)

    @property
    def transitions(self) -> Floats:
        """Each component's chances, as [component, from, to], with `order` axes of history, oldest first.

        A history that never occurred has a uniform row.
        """
        return self._by_history(self._chances)

    @property
    def first_states(self) -> Floats:
        """Each component's distribution of first states. Without `initial`, all share the observed one."""
        return self._chances[:, self._histories.full]

    @property
    def counts(self) -> Floats:
        """How often each component is expected to have made each transition, indexed like `transitions`."""
        return self._by_history(self._table())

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
        rows = len(self._histories) if self.initial else self._histories.full
        return self.components * rows * (len(self.states) - 1) + self.components - 1

    @property
    def bic(self) -> float:
        """BIC, with the number of sequences as the sample size."""
        return bic(self.log_likelihood, self.parameters, max(len(self.posteriors), 1))

    @property
    def icl(self) -> float:
        """The integrated completed likelihood: BIC plus twice the entropy of the posteriors."""
        return self.bic - 2 * float(np.sum(self.posteriors * np.log(self.posteriors)))

    @cached_property
    def signatures(self) -> tuple[Signature, ...]:
        """Each component's cycle dominance, cycle and entropy, from single steps among its states."""
        size = len(self.states)
        single = self.counts.reshape(self.components, -1, size, size).sum(axis=1)
        return tuple(signature_of_visited(counts, self.states) for counts in single)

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

    @property
    def _histories(self) -> Histories:
        return Histories(len(self.states), self.order)

    @property
    def _unscored(self) -> int:
        return 0 if self.initial else self.order

    def _by_history(self, table: Floats) -> Floats:
        return table[:, : self._histories.full].reshape(-1, *(len(self.states),) * (self.order + 1))

    def _table(self) -> Floats:
        table = np.zeros((self.components, len(self._histories) * len(self.states)))
        table[:, self._cells] = self._counts
        return table.reshape(self.components, -1, len(self.states))

    @cached_property
    def _chances(self) -> Floats:
        table = self._table() + self.smoothing
        table[table.sum(axis=2) == 0] = 1
        return frozen(smooth(table, 0.0))

    @one_thread
    def _log_joint(self, data: Sequences) -> tuple[Floats, bool]:
        """Score each sequence under each component, and say whether every sequence was possible."""
        profiles = Profiles.of(data, initial=self.initial, order=self.order)
        chances = self._chances.reshape(self.components, -1)[:, profiles.cells]
        allowed = (chances > 0).any(axis=0)
        log_joint = profiles.project(np.where(allowed, _log(chances), 0.0)) + _log(self.weights)[:, None]
        return log_joint, bool(allowed.all() and (log_joint.max(axis=0) > RULED_OUT).all())

    def _score(self, data: Sequences) -> float:
        log_joint, possible = self._log_joint(data)
        return float(posteriors_from(log_joint)[1].sum()) if possible else -math.inf

    def _score_steps(self, data: Sequences) -> Floats:
        size = len(self.states)
        known = data.codes < size
        # After an unknown state, the history starts afresh.
        breaks = np.union1d(data.starts, np.append(np.flatnonzero(~known) + 1, len(known)))
        pieces = Sequences.from_codes(data.codes * known, np.diff(breaks), self.states)
        chances = self._chances[:, self._histories.rows(pieces), pieces.codes].T * known[:, None]
        if not self.initial:
            chances[~data.past(self.order)] = 1.0
        with np.errstate(divide="ignore"):
            # A component is a hidden regime that never changes.
            return regimes.filtered(np.log(chances), self.weights, np.eye(self.components), data.lengths)[1]

    def _after(self, history: list[int]) -> Floats:
        weights: Floats = self.classify(Sequences.from_codes(history, states=self.states))[0]
        return weights

    def _predict(self, history: list[int]) -> Floats:
        chances: Floats = self._after(history) @ self._chances[:, self._histories.row(history)]
        return chances

    def _sample(self, lengths: Ints, random: np.random.Generator, history: list[int]) -> Ints:
        chains = random.choice(self.components, len(lengths), p=self._after(history))
        origins = np.full(len(lengths), self._histories.row(history))
        return walk(self._chances, origins, lengths, random, chains, self._histories.successors())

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
        headline = f"MarkovMixture of {self.components} chains"
        if self.order > 1:
            headline += f" of order {self.order}"
        if len(self.posteriors):
            headline += (
                f": {len(self.posteriors):,} sequences, log-likelihood {self.log_likelihood:,.2f}, "
                f"BIC {self.bic:,.2f}, {'' if self.converged else 'not '}converged"
            )
        columns = ("component", "weight", "members", "dominance", "period", "entropy", "cycle")
        return Summary(headline, columns, rows)

    def draw(self) -> str:
        """Draw a heat map of each component, in SVG."""
        from ledgertrace import drawing

        titles = (f"Component {index}: weight {weight:.2f}" for index, weight in enumerate(self.weights))
        pairs, rows = zip(self.transitions, titles, strict=True), spell_histories(self.states, self.order)
        return drawing.side_by_side(
            [drawing.heat_map(self.states, matrix, text, rows) for matrix, text in pairs]
        )

    def _fields(self) -> dict[str, Any]:
        arrays = {name.strip("_"): getattr(self, name).tolist() for name in _ARRAYS}
        newer = {"format": 2, "order": self.order} if self.order > 1 or not len(self.posteriors) else {}
        return arrays | {name: getattr(self, name) for name in _SCALARS} | {"names": self.names} | newer

    @classmethod
    def _from_fields(cls, states: tuple[State, ...], fields: dict[str, Any]) -> Self:
        arrays: dict[str, Any] = {name: frozen(np.array(fields[name.strip("_")])) for name in _ARRAYS}
        names = fields["names"] and tuple(fields["names"])
        arrays["posteriors"] = arrays["posteriors"].reshape(-1, len(arrays["weights"]))
        scalars = {name: fields[name] for name in _SCALARS}
        return cls(states, names=names, order=fields.get("order", 1), **arrays, **scalars)


_ARRAYS = ("weights", "posteriors", "_cells", "_counts")
_SCALARS = ("log_likelihood", "converged", "iterations", "initial", "smoothing")


def _log(chances: Floats) -> Floats:
    logs: Floats = np.log(chances, out=np.full(chances.shape, 2 * RULED_OUT), where=chances > 0)
    return logs


def _tier(posterior: float) -> Literal["primary", "secondary"] | None:
    if posterior > PRIMARY_POSTERIOR:
        return "primary"
    return "secondary" if posterior >= SECONDARY_POSTERIOR else None
