"""Array types and the few array idioms that the models share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ledgertrace.errors import InputError

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])

# Counting into a table beats sorting until the table has this many slots for each key.
SLOTS_PER_KEY = 4
# The largest array that a model may build. This many numbers take 800 MB.
MOST_CELLS = 10**8
# Probabilities that were printed to two decimals may miss a sum of 1 by this much.
ROUNDING = 0.0201


def frozen(array: Array) -> Array:
    """Make an array read-only, so that a fitted model cannot be changed through it."""
    array.flags.writeable = False
    return array


def whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    """Check a setting that counts something."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if most is not None and value > most:
        raise InputError(f"{name} can be at most {most}, not {value!r}.")
    return int(value)


def run_starts(keys: Ints) -> Ints:
    """Find where each run of equal keys begins. The keys of a 2-D array are its columns."""
    changed = np.ones(keys.shape[-1], dtype=bool)
    differs = keys[..., 1:] != keys[..., :-1]
    changed[1:] = differs if keys.ndim == 1 else differs.any(axis=0)
    return np.flatnonzero(changed)


def runs(keys: Ints) -> tuple[Ints, Ints]:
    """Give the start and the length of each run of equal keys.

    >>> [part.tolist() for part in runs(np.array([7, 7, 3, 7]))]
    [[0, 2, 3], [2, 1, 1]]
    """
    starts = run_starts(keys)
    return starts, np.diff(starts, append=keys.shape[-1])


def marked_runs(marks: Mask) -> tuple[Ints, Ints]:
    """Give the start and the stop of each run of marks.

    >>> [part.tolist() for part in marked_runs(np.array([True, True, False, True]))]
    [[0, 3], [2, 4]]
    """
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return edges[::2], edges[1::2]


def compact(keys: Ints, largest: int | None = None) -> Ints:
    """Renumber some keys from 0 if any is above `largest`. By default, if they are too sparse to count."""
    largest = SLOTS_PER_KEY * len(keys) if largest is None else largest
    return keys if keys.max(initial=0) <= largest else np.unique(keys, return_inverse=True)[1]


def tally(keys: Ints, weights: Ints | None = None) -> tuple[Ints, Ints]:
    """Return the distinct keys in order, and the count or summed weight of each."""
    if len(keys) and keys.max() < SLOTS_PER_KEY * len(keys):
        sums = np.bincount(keys, weights)
        distinct = np.flatnonzero(sums > 0)
        return distinct, sums[distinct].astype(np.int64)
    if weights is None:
        return np.unique(keys, return_counts=True)
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    return keys[order[starts]], np.add.reduceat(weights[order], starts)


def look_up(ordered: Ints, keys: Ints) -> tuple[Ints, Mask]:
    """Find each key in a sorted array: its index, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(keys), dtype=np.int64), np.zeros(len(keys), dtype=bool)
    index = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return index, ordered[index] == keys


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Join the ranges `start, ..., start + length - 1` end to end."""
    joined: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return joined


def sum_runs(values: Floats, lengths: Ints) -> Floats:
    """Sum consecutive runs of values, of the given lengths. An empty run sums to zero."""
    sums = np.zeros(len(lengths))
    sums[lengths > 0] = np.add.reduceat(values, (np.cumsum(lengths) - lengths)[lengths > 0])
    return sums


def running_median(values: Floats, width: int) -> Floats:
    """Give the median of an odd number of values around each, mirroring them at the ends.

    >>> running_median(np.array([1.0, 9, 2, 3]), 3).tolist()
    [9.0, 2.0, 3.0, 2.0]
    """
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, width // 2, "reflect"), width)
    return np.sort(windows)[:, width // 2]


def distributions(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """Check an array whose last axis holds probabilities, and remove any rounding from their sums."""
    try:
        chances = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers, with shape {shape}.") from None
    if chances.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {chances.shape}.")
    sums = chances.sum(axis=-1, keepdims=True)
    if not ((chances >= 0).all() and (np.abs(sums - 1) <= ROUNDING).all()):
        raise InputError(f"{name} must hold probabilities that add up to 1 in each row.")
    chances /= sums
    return chances


def check_cells(what: str, cells: int, remedy: str) -> None:
    """Refuse to build an array that would exhaust the memory."""
    if cells > MOST_CELLS:
        raise InputError(f"{what} would be too large for memory: over {MOST_CELLS:,} numbers. {remedy}")
