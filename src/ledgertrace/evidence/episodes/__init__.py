"""When a rotation began and ended, with a p-value that allows for the whole search."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import groupby, islice
from typing import Any, Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.evidence.episodes.background import JoinedSequences
from ledgertrace.evidence.episodes.rules import Moves, RuleKind
from ledgertrace.evidence.episodes.stretches import find_stretches
from ledgertrace.models import Sequences
from ledgertrace.models.arrays import Ints
from ledgertrace.models.labels import State
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.sequences import Data, to_fit
from ledgertrace.models.summary import MOST_ROWS, Shown, Summary

MOVES_TOLD = 5


@dataclass(frozen=True)
class Episode:
    """Steps `start` up to but not including `stop`, counted from 0 in their own sequence, follow a rule.

    Attributes:
        p_value: A bound on the chance of evidence this strong anywhere in data with no episode.
        cycle: The states that the stretch goes round. It is empty for a rule that closes no loop.
        sequence: The index of the sequence that holds the episode.
        name: That sequence's name, if the data have names, and otherwise its index.
        hits: How many of the rule's predictions came true.
        predictions: How many it made. Some rules predict only after certain states.
        rule: The kind of rule that earned the p-value. A periodic rule is its cycle, kept in time.
        moves: What a successor or memory rule predicts: runs of states, oldest first, whose last is fixed by
            those before it.
    """

    start: int
    stop: int
    p_value: float
    cycle: tuple[State, ...]
    sequence: int
    name: Any
    hits: int
    predictions: int
    rule: RuleKind
    moves: Moves

    @property
    def description(self) -> str:
        """The rule in words, such as `a > b > c` for a cycle, or `after a, b comes c` for a memory rule."""
        if self.cycle:
            return " > ".join(map(str, self.cycle))
        told = [f"after {older}, {newer} comes {following}" for older, newer, following in self.moves]
        rest = [f"and {len(told) - MOVES_TOLD} more"] if len(told) > MOVES_TOLD else []
        return "; ".join(told[:MOVES_TOLD] + rest)


class Episodes(Shown, Saved, list[Episode]):
    """A list of episodes, in order of sequence and then of time, that prints, draws itself and saves."""

    def __init__(self, episodes: Iterable[Episode], lengths: Ints) -> None:
        super().__init__(episodes)
        self._lengths = lengths

    def summary(self) -> Summary:
        """List the episodes."""
        rows = [
            (
                str(episode.name),
                f"{episode.start:,}",
                f"{episode.stop:,}",
                f"{episode.p_value:.2g}",
                f"{episode.hits:,} of {episode.predictions:,}",
                episode.description,
            )
            for episode in self[:MOST_ROWS]
        ]
        columns = ("sequence", "start", "stop", "p-value", "rule kept", "rule")
        headline = f"{len(self):,} episode{'' if len(self) == 1 else 's'} in {self._lengths.sum():,} steps"
        return Summary(headline, columns, rows, len(self))

    def draw(self) -> str:
        """Draw where each episode lies in its sequence, in SVG."""
        from ledgertrace.drawing.timeline import Lane, timeline

        lanes = (
            Lane(
                str(name),
                int(self._lengths[index]),
                [(each.start, each.stop, f"{each.start} to {each.stop}: {each.description}") for each in own],
            )
            for (index, name), own in groupby(self, lambda episode: (episode.sequence, episode.name))
        )
        return timeline(list(islice(lanes, MOST_ROWS)), self.summary().headline)

    def _saved(self) -> dict[str, Any]:
        return {"episodes": [astuple(episode) for episode in self], "lengths": self._lengths.tolist()}

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        return cls((Episode(*each) for each in tupled(fields["episodes"])), np.array(fields["lengths"]))


def find_episodes(
    data: Data,
    alpha: float = 0.01,
    seed: int | None = 0,  # noqa: ARG001
    *,
    baseline: Data | None = None,
    groups: Iterable[Any] | None = None,
) -> Episodes:
    """Find the stretches in which states go round a cycle, or follow a rule, that the rest does not.

    The null is one Markov chain. It may drift, have a season or copy earlier steps, if it does so outside the
    episodes too.

    Parameters
    ----------
    data
        `Sequences`, or lists of states.
    alpha
        About the greatest chance of any episode being found in data from that chain.
    seed
        The p-values need no replicates, so every seed gives the same result.
    baseline
        Sequences to fit the chain to. By default it is the data's own.
    groups
        A label for each sequence, so that each group has its own chain where there is no `baseline`.

    Returns
    -------
    A list of the episodes, each with its place, its rule and its p-value.

    >>> import numpy as np
    >>> data = np.random.default_rng(0).choice(list("abcde"), 600)
    >>> data[200:230] = list("bda") * 10
    >>> [(episode.start, episode.stop, episode.cycle) for episode in find_episodes(data)]
    [(200, 230, ('b', 'd', 'a'))]
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie strictly between 0 and 1, not {alpha!r}.")
    sequences, earlier = to_fit(data), None
    if baseline is not None:
        if groups is not None:
            raise InputError(
                "A baseline is one chain for all sequences. Give a baseline or groups, not both."
            )
        before = to_fit(baseline)
        states = tuple(dict.fromkeys(sequences.states + before.states))
        sequences, before = Sequences(sequences, states), Sequences(before, states)
        earlier = JoinedSequences.of(before.codes, before.lengths, len(states))
    steps = JoinedSequences.of(
        sequences.codes, sequences.lengths, len(sequences.states), _codes(groups, len(sequences))
    )
    episodes = []
    for found in find_stretches(steps, alpha, earlier) if steps.size > 1 else []:
        index = int(np.searchsorted(sequences.starts, found.start, side="right")) - 1
        offset, name = int(sequences.starts[index]), sequences.names[index] if sequences.names else index
        cycle = tuple(sequences.states[code] for code in found.cycle)
        span = found.start - offset, found.stop - offset
        moves = tuple(tuple(sequences.states[code] for code in move) for move in found.moves)
        kept = found.hits, found.predictions
        episodes.append(Episode(*span, found.p_value, cycle, index, name, *kept, found.rule, moves))
    return Episodes(episodes, sequences.lengths)


def _codes(groups: Iterable[Any] | None, sequences: int) -> Ints | None:
    if groups is None:
        return None
    codes = Sequences(list(groups)).codes
    if len(codes) != sequences:
        raise InputError(f"There are {len(codes)} group labels for {sequences} sequences. Give one for each.")
    return codes.astype(np.int64)
