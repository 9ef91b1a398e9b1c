"""Models in which the next state depends on a context, and the contexts that they report."""

from abc import abstractmethod
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, look_up
from ledgertrace.models.counts import HALF, CountTree, smooth
from ledgertrace.models.histories import Histories
from ledgertrace.models.labels import State
from ledgertrace.models.model import Model
from ledgertrace.models.sequences import Sequences
from ledgertrace.models.summary import MOST_ROWS, Summary
from ledgertrace.models.walks import walk
from ledgertrace.models.windows import Windows

# Sampling remembers next-state distributions up to this many numbers in all.
REMEMBERED_CHANCES = 1 << 21
# Tabulating this many chances takes about as long as drawing one step without a table.
CHANCES_PER_STEP = 8
# A picture of more contexts than this cannot be read. The most frequent are drawn.
MOST_DRAWN = 60


@dataclass(frozen=True)
class Context:
    """A stretch of the past, most recent state first, and what came next.

    `counts` holds the states that followed, most frequent first. `divergence` is the Kullback-Leibler
    divergence, in nats, from the parent: the same context without its oldest state.
    """

    context: tuple[State, ...]
    counts: dict[State, int]
    total: int
    divergence: float
    leaf: bool
    _data: Sequences | None = field(repr=False, compare=False)
    _skipped: int = field(repr=False, compare=False)

    @property
    def follows(self) -> State:
        """The state that came next most often."""
        return next(iter(self.counts))

    @property
    def share(self) -> float:
        """How often that state came next."""
        return self.counts[self.follows] / self.total

    @property
    def positions(self) -> Ints:
        """The counted steps that followed this context, as rows of (sequence, step)."""
        if self._data is None:
            raise InputError("A saved model holds no data. Use Sequences(data).find(context) instead.")
        return self._data.find(self.context, self._skipped)


@dataclass(frozen=True, eq=False, repr=False)
class ContextModel(Model):
    """A model that looks at most `depth` steps back. `data` is what it was fitted to, if still known."""

    depth: int
    data: Sequences | None

    @property
    @abstractmethod
    def _tree(self) -> CountTree: ...

    @abstractmethod
    def _headline(self) -> str: ...

    @property
    def _smoothing(self) -> float:
        return HALF

    @property
    def _unscored(self) -> int:
        return self.depth

    @property
    def _skipped(self) -> int:
        """How many steps at the start of each sequence were left out of the counts."""
        return self.depth

    @property
    def _memory(self) -> int:
        """How many steps back a prediction really looks."""
        return len(self._tree.levels) - 1

    @cached_property
    def nodes(self) -> tuple[Context, ...]:
        """Every context of the tree that occurred, each before its children, starting with the root."""
        return self._most_frequent(len(self._tree))

    def _most_frequent(self, limit: int) -> tuple[Context, ...]:
        levels, size = self._tree.levels, len(self.states)
        nodes: dict[tuple[int, ...], Context] = {}
        paths: dict[int, tuple[int, ...]] = {}
        for depth, (level, chosen) in enumerate(zip(levels, self._tree.most_frequent(limit), strict=True)):
            edges = zip(chosen.tolist(), level.edges[chosen].tolist(), strict=True)
            paths = {index: (*paths[edge // size], edge % size) if depth else () for index, edge in edges}
            divergences = level.divergences(levels[depth - 1], chosen).tolist() if depth else [0.0]
            parents = levels[depth + 1].edges // size if depth + 1 < len(levels) else chosen[:0]
            leaves = (~look_up(parents, chosen)[1]).tolist()
            for (index, path), divergence, leaf in zip(paths.items(), divergences, leaves, strict=True):
                counts = {self.states[state]: count for state, count in level.followers(index)}
                facts = counts, sum(counts.values()), divergence, leaf
                nodes[path] = Context(self._spell(path), *facts, self.data, self._skipped)
        return tuple(nodes[path] for path in sorted(nodes))

    def node(self, context: Iterable[State]) -> Context:
        """Look up one of `nodes` by its states, most recent first."""
        wanted = tuple(context)
        if wanted not in self._nodes_by_context:
            raise InputError(f"The context {wanted!r} never occurred, or is not in the tree.")
        return self._nodes_by_context[wanted]

    @cached_property
    def _nodes_by_context(self) -> dict[tuple[State, ...], Context]:
        return {node.context: node for node in self.nodes}

    def _spell(self, codes: Iterable[Any]) -> tuple[State, ...]:
        return tuple(self.states[code] for code in codes)

    def _score(self, data: Sequences) -> float:
        return self._tree.score(Windows.of(data, self.depth), self._smoothing)

    def _score_steps(self, data: Sequences) -> Floats:
        size, depth = len(self.states), self.depth
        if (size + 1) ** (depth + 1) > len(data.codes):
            return self._log_chances(data.codes, lambda lag, steps: data.before(lag, size)[steps])
        # There are more steps than runs of states, so each run is scored once.
        shape = (size + 1,) * (depth + 1)
        runs, keys = np.indices(shape).reshape(depth + 1, -1), data.codes
        for lag in range(1, depth + 1):
            keys = keys * (size + 1) + data.before(lag, size)
        return self._log_chances(runs[0], lambda lag, steps: runs[lag, steps]).take(keys)

    def _log_chances(self, following: Ints, before: Callable[[int, Ints], Ints]) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._tree.chances(following, before, self._smoothing))

    def _predict(self, history: list[int]) -> Floats:
        depth, index = self._tree.deepest(history[::-1])
        chances: Floats = smooth(self._tree.levels[depth].dense(np.array([index])), self._smoothing)[0]
        return chances

    def _sample(self, lengths: Ints, random: np.random.Generator, history: list[int]) -> Ints:
        size = len(self.states)
        if size ** (self._memory + 1) > min(CHANCES_PER_STEP * int(lengths.sum()), REMEMBERED_CHANCES):
            return self._sample_by_predicting(lengths, random, history)
        histories = Histories(size, self._memory)
        table = np.concatenate([self._table(length) for length in (self._memory, *range(self._memory))])
        origins = np.full(len(lengths), histories.row(history))
        return walk(table[None], origins, lengths, random, successors=histories.successors())

    def _table(self, length: int) -> Floats:
        """Spell out the chances after every history of some length, numbered as in `Histories`."""
        size = len(self.states)
        cells = np.arange(size ** (length + 1))

        def before(lag: int, steps: Ints) -> Ints:
            return steps // size**lag % size if lag <= length else np.full(len(steps), size)

        return self._tree.chances(cells % size, before, self._smoothing).reshape(-1, size)

    def _sample_by_predicting(self, lengths: Ints, random: np.random.Generator, opening: list[int]) -> Ints:
        """Draw what `walk` would, where a table of every history would cost too much."""

        @lru_cache(REMEMBERED_CHANCES // len(self.states))
        def thresholds(history: tuple[int, ...]) -> list[float]:
            cumulative = self._predict(list(history)).cumsum()
            return list((cumulative / cumulative[-1]).tolist())

        codes, memory = [], self._memory
        for length in lengths:
            history = tuple(opening)
            for draw in random.random(length).tolist():
                codes.append(bisect(thresholds(history), draw))
                history = (*history, codes[-1])[-memory:] if memory else ()
        return np.array(codes, dtype=np.int32)

    def summary(self) -> Summary:
        """List the most frequent contexts, with the state that most often follows each."""
        rows = [
            (
                ", ".join(map(str, node.context)) or "(any)",
                f"{node.total:,}",
                str(node.follows),
                f"{node.share:.0%}",
                f"{node.divergence:.3f}",
            )
            for node in self._most_frequent(MOST_ROWS)
        ]
        columns = ("after (most recent first)", "count", "comes", "share", "divergence")
        return Summary(self._headline(), columns, rows, len(self._tree))

    def draw(self) -> str:
        """Draw the most frequent contexts as a tree, in SVG."""
        from ledgertrace import drawing

        branches = [
            drawing.Branch([str(state) for state in node.context], str(node.follows), node.share, node.total)
            for node in self._most_frequent(MOST_DRAWN)
        ]
        shown = f": {len(branches)} of {len(self._tree):,} contexts" if len(self._tree) > MOST_DRAWN else ""
        return drawing.context_tree(branches, title=type(self).__name__ + shown)
