"""Drawing sequences from tables of chances."""

from typing import Any

import numpy as np

from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.models.compiled import kernel

# A guide table says where the search of a row may begin (Chen and Asau's method). With this many slots a
# state, the search seldom takes a step. The table is kept to about the second number of slots in all.
SLOTS_PER_STATE, MOST_SLOTS = 32, 1 << 16


def walk(
    chances: Floats,
    origins: Ints,
    lengths: Ints,
    random: np.random.Generator,
    chains: Ints | None = None,
    successors: Ints | None = None,
) -> Ints:
    """Draw sequences, and return their codes end to end.

    `chances` is (chains, rows, states). Sequence i follows chain `chains[i]`, and draws its first state from
    row `origins[i]`. After drawing state s from row r it moves to row `successors[r, s]`, by default row s.
    """
    count, rows, size = chances.shape
    cumulative = chances.reshape(-1, size).cumsum(axis=1)
    cumulative /= cumulative[:, -1:]
    if successors is None:
        successors = np.tile(np.arange(size), (rows, 1))
    following = (successors + rows * np.arange(count)[:, None, None]).astype(np.uint32).reshape(-1, size)
    origins = (origins if chains is None else origins + rows * chains).astype(np.uint32)
    slots = max(min(SLOTS_PER_STATE * size, MOST_SLOTS // len(cumulative)), size)
    # A power of two makes a draw's slot exact.
    guide: Any = np.empty((len(cumulative), 1 << slots.bit_length() - 1), dtype=np.uint32)
    codes = np.empty(lengths.sum(), dtype=np.int32)
    _walk(cumulative, guide, following, origins, lengths.astype(np.int64), random, codes)
    return codes


@kernel
def _walk(
    cumulative: Floats,
    guide: Ints,
    following: Ints,
    origins: Ints,
    lengths: Ints,
    random: np.random.Generator,
    codes: Ints,
) -> None:
    slots = guide.shape[1]
    for index in range(len(guide)):
        lowest = 0
        for slot in range(slots):
            while cumulative[index, lowest] <= slot / slots:
                lowest += 1
            guide[index, slot] = lowest
    stop = 0
    for sequence in range(len(lengths)):
        row, begin, stop = origins[sequence], stop, stop + lengths[sequence]
        for step in range(begin, stop):
            draw = random.random()
            state = guide[row, np.uint32(draw * slots)]
            while cumulative[row, state] <= draw:
                state = np.uint32(state + 1)
            codes[step], row = state, following[row, state]
