"""One or many sequences of states, held as one flat array of codes with lengths."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models import labels
from ledgertrace.models.arrays import Ints, Mask, frozen, ranges
from ledgertrace.models.frames import Times, read_frame, read_times
from ledgertrace.models.labels import State

Data = Any  # one sequence, many sequences, a mapping of names to sequences, a data frame, or Sequences


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Sequences:
    """Sequences of unequal length over one list of states, oldest step first.

    The states are the distinct labels in sorted order, unless `states` declares them. Declare them to
    fix their order, or to include a state that does not occur. `times` may give each step a number or a
    date, laid out like the data or end to end. A frame's steps get theirs from the column that orders them.

    >>> data = Sequences([["sale", "cash", "sale"], ["cash"]])
    >>> data.states, data.codes.tolist(), data.lengths.tolist()
    (('cash', 'sale'), [1, 0, 1, 0], [3, 1])
    >>> data[1]
    ['cash']
    """

    codes: Ints
    lengths: Ints
    states: tuple[State, ...]
    names: tuple[Any, ...] | None
    times: Times | None

    def __init__(self, data: Data, states: Iterable[State] | None = None, *, times: Any = None) -> None:
        if isinstance(data, Sequences):
            coded, lengths, names, clock = (data.codes, data.states), data.lengths, data.names, data.times
        elif hasattr(data, "columns"):
            coded, lengths, names, clock = read_frame(data, None, None, None)
        else:
            names, clock = tuple(data) if isinstance(data, Mapping) else None, None
            flat, lengths = labels.flatten(data if names is None else map(list, data.values()))
            coded = labels.encode(flat)
        if times is not None:
            listed = map(list, times.values()) if isinstance(times, Mapping) else times
            clock = read_times(labels.flatten(listed)[0]).copy()
            if len(clock) != lengths.sum():
                raise InputError(f"There are {len(clock)} times for {lengths.sum()} steps.")
        known = coded[1] if states is None else declared(states)
        self._hold(labels.recode(*coded, known), lengths, known, names, clock)

    def _hold(self, codes: Ints, lengths: Ints, states: Any, names: Any, times: Times | None = None) -> None:
        vars(self).update(codes=frozen(codes), lengths=frozen(lengths), states=states, names=names)
        vars(self).update(times=None if times is None else frozen(times))

    @classmethod
    def from_codes(
        cls,
        codes: ArrayLike,
        lengths: ArrayLike | None = None,
        states: Iterable[State] | None = None,
        names: Iterable[Any] | None = None,
    ) -> Self:
        """Wrap a flat array of codes from 0, where code i stands for `states[i]`.

        >>> list(Sequences.from_codes([0, 1, 1], lengths=[2, 1], states="ab"))
        [['a', 'b'], ['b']]
        """
        flat = np.asarray(codes)
        if flat.ndim != 1 or (flat.size and (flat.dtype.kind not in "iub" or flat.min() < 0)):
            raise InputError("Codes must be a flat array of whole numbers from 0.")
        needed = int(flat.max()) + 1 if flat.size else 0
        known = tuple(range(needed)) if states is None else declared(states)
        if needed > len(known):
            raise InputError(f"The codes run up to {needed - 1}, but there are only {len(known)} states.")
        sizes = np.array([len(flat)] if lengths is None else lengths, dtype=np.int64)
        if sizes.ndim != 1 or sizes.sum() != len(flat) or (sizes < 0).any():
            raise InputError(f"The lengths must be counts that add up to the {len(flat)} codes.")
        named = None if names is None else tuple(names)
        if named is not None and len(named) != len(sizes):
            raise InputError(f"There are {len(named)} names for {len(sizes)} sequences.")
        result = cls.__new__(cls)
        result._hold(flat.astype(np.int32), sizes, known, named)
        return result

    @classmethod
    def from_frame(
        cls, frame: Any, state: str | None = None, entity: str | None = None, order: str | None = None
    ) -> Self:
        """Read a Polars or pandas frame with one step a row, and one sequence an entity.

        The columns default to `state`, `entity` and `step` or `date`, where they exist. Entities come
        sorted by name. Rows that tie on `order` stay as they were.

        >>> import polars as pl
        >>> frame = pl.DataFrame({"who": ["B", "A", "A"], "day": [1, 9, 2], "what": ["x", "y", "z"]})
        >>> data = Sequences.from_frame(frame, state="what", entity="who", order="day")
        >>> dict(zip(data.names, data))
        {'A': ['z', 'y'], 'B': ['x']}
        """
        (codes, states), lengths, names, times = read_frame(frame, state, entity, order)
        return cls(cls.from_codes(codes, lengths if names != () else [], states, names), times=times)

    @cached_property
    def starts(self) -> Ints:
        """Where each sequence begins in `codes`."""
        return frozen(np.cumsum(self.lengths) - self.lengths)

    def past(self, depth: int) -> Mask:
        """Mark the steps that have at least `depth` steps before them in their own sequence."""
        head = np.minimum(self.lengths, depth)
        runs = np.column_stack([head, self.lengths - head]).ravel()
        return np.repeat(np.tile([False, True], len(self)), runs)

    def before(self, lag: int, missing: int) -> Ints:
        """Give the code `lag` steps before each step, or `missing` where its sequence had not begun."""
        earlier = np.roll(self.codes, lag)
        earlier[ranges(self.starts, np.minimum(self.lengths, lag))] = missing
        return earlier

    @property
    def positions(self) -> Ints:
        """Each step's place in its own sequence, from 0."""
        return ranges(np.zeros_like(self.lengths), self.lengths)

    def take(self, indices: ArrayLike) -> Self:
        """Choose sequences by index, keeping the list of states."""
        wanted = np.asarray(indices)
        chosen = np.arange(len(self))[wanted if wanted.size else slice(0)]
        names = None if self.names is None else [self.names[index] for index in chosen]
        lengths = self.lengths[chosen]
        steps = ranges(self.starts[chosen], lengths)
        taken = self.from_codes(self.codes[steps], lengths, self.states, names)
        return taken if self.times is None else type(self)(taken, times=self.times[steps])

    def find(self, context: Iterable[State], after: int = 0) -> Ints:
        """List the steps that follow a context (most recent state first), as rows of (sequence, step).

        The first `after` steps of each sequence are left out.

        >>> Sequences("abcabc").find(("b", "a")).tolist()
        [[0, 2], [0, 5]]
        """
        wanted = labels.recode(*labels.encode(list(context)), self.states)
        found = np.flatnonzero(self.past(max(len(wanted), after)))
        for lag, code in enumerate(wanted, start=1):
            found = found[self.codes[found - lag] == code]
        owners = np.searchsorted(self.starts, found, side="right") - 1
        return np.column_stack([owners, found - self.starts[owners]])

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> list[State]:
        start = self.starts[index]
        steps: list[State] = self._labels.take(self.codes[start : start + self.lengths[index]]).tolist()
        return steps

    @cached_property
    def _labels(self) -> Any:
        return np.fromiter(self.states, dtype=object, count=len(self.states))

    def __iter__(self) -> Iterator[list[State]]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"Sequences(sequences={len(self)}, steps={len(self.codes)}, states={len(self.states)})"


def declared(states: Iterable[State]) -> tuple[State, ...]:
    """Check a list of states that a user gives."""
    known = tuple(map(labels.plain, states))
    if len(set(known)) < len(known):
        raise InputError("The list of states names a state twice.")
    return known


def to_fit(data: Data) -> Sequences:
    """Take whatever a user gives to `fit`, and refuse it if it is empty."""
    sequences = data if isinstance(data, Sequences) else Sequences(data)
    if not len(sequences.codes):
        raise InputError("The data are empty. A model needs at least one step.")
    return sequences
