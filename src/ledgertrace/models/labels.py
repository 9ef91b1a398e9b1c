"""Labels to integer codes, from lists, arrays and series."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Ints

State = Any  # anything hashable; saving needs strings, numbers, booleans or tuples of them
Coded = tuple[Ints, tuple[State, ...]]

# Integers that span less than this are coded through a table, without sorting.
TABLE_SPAN = 1 << 16
# Every state usually shows up this early, which saves a pass over a long sequence.
FIRST_LOOK = 4096
GAP = "The data hold a missing value. Drop it, give it a label, or split the sequence there."


def flatten(data: Any) -> tuple[Any, Ints]:
    """Join one sequence or many into a flat run of labels, with the length of each sequence."""
    if hasattr(data, "to_numpy"):
        data = data.to_numpy()
    if isinstance(data, np.ndarray) and (data.dtype != object or data.ndim != 1):
        if data.ndim not in (1, 2):
            raise InputError(f"An array of sequences has 1 or 2 dimensions, not {data.ndim}.")
        return data.ravel(), np.full(len(data) if data.ndim == 2 else 1, data.shape[-1])
    if not isinstance(data, Iterable) or isinstance(data, set | frozenset):
        raise InputError(f"Expected a sequence of states, or a list of sequences, not {type(data).__name__}.")
    items = list(data)
    if not items or not _is_sequence(items[0]):
        return items, np.array([len(items)])
    if not all(_is_sequence(item) for item in items):
        raise InputError("The data mix sequences with single states. Give a list of one or of the other.")
    return _join(items), np.fromiter(map(len, items), dtype=np.int64, count=len(items))


def _is_sequence(item: object) -> bool:
    return isinstance(item, list | tuple | range | np.ndarray) or hasattr(item, "to_numpy")


def _join(sequences: list[Any]) -> Any:
    if all(isinstance(item, np.ndarray) and item.ndim == 1 and item.dtype.kind == "i" for item in sequences):
        return np.concatenate(sequences)
    return list(chain.from_iterable(sequences))


def encode(labels: Any) -> Coded:
    """Code a flat list or array of labels. The states are the distinct labels, sorted."""
    if not isinstance(labels, np.ndarray):
        return _encode_objects(labels)
    if labels.dtype.kind in "iu" and len(labels):
        return _encode_integers(labels)
    return _encode_objects(labels.tolist())


def _encode_integers(labels: NDArray[Any]) -> Coded:
    low, high = int(labels.min()), int(labels.max())
    if low < 0 or high >= TABLE_SPAN:
        states, codes = np.unique(labels, return_inverse=True)
        return codes.astype(np.int32), tuple(states.tolist())
    codes = labels.astype(np.int32)
    seen = np.bincount(codes[:FIRST_LOOK], minlength=high + 1) > 0
    if np.count_nonzero(seen) > high:
        return codes, tuple(range(high + 1))
    seen[codes] = True
    return (np.cumsum(seen, dtype=np.int32) - 1)[codes], tuple(np.flatnonzero(seen).tolist())


def _encode_objects(labels: list[Any]) -> Coded:
    try:
        distinct = [plain(label) for label in set(labels)]
    except TypeError as error:
        raise InputError(f"A state must be hashable, such as a string or an integer: {error}.") from None
    if any(_is_missing(label) for label in distinct):
        raise InputError(GAP)
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=repr)
    code = {label: index for index, label in enumerate(distinct)}
    return np.fromiter(map(code.__getitem__, labels), dtype=np.int32, count=len(labels)), tuple(distinct)


def _is_missing(label: object) -> bool:
    # NaN, NaT and pandas' NA are the values that do not equal themselves.
    return label is None or (label == label) is not True


def plain(label: State) -> State:
    """Turn a NumPy scalar into the Python value that prints and saves as expected."""
    return label.item() if isinstance(label, np.generic) else label


def recode(codes: Ints, old: tuple[State, ...], new: tuple[State, ...], unknown: int | None = None) -> Ints:
    """Express codes in another list of states. A state that it lacks becomes `unknown`, or is refused."""
    if old == new:
        return codes
    code, missing = {state: index for index, state in enumerate(new)}, -1 if unknown is None else unknown
    result: Ints = np.array([code.get(state, missing) for state in old], dtype=np.int32)[codes]
    if (result < 0).any():
        raise InputError(
            f"The state {old[codes[result.argmin()]]!r} is not among the {len(new)} known states. "
            "Declare every state before fitting, with Sequences(data, states=...)."
        )
    return result
