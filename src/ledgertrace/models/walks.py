"""Drawing many sequences from first-order chains at once."""

import numpy as np

from ledgertrace.models.arrays import Floats, Ints


def walk(
    chances: Floats, origins: Ints, lengths: Ints, random: np.random.Generator, chains: Ints | None = None
) -> Ints:
    """Draw sequences side by side, and return their codes end to end.

    `chances` is (chains, rows, states). Sequence i follows chain `chains[i]`, and draws its first state from
    row `origins[i]`. Rows beyond the states serve as distributions for a first state.
    """
    _, rows, size = chances.shape
    cumulative = chances.reshape(-1, size).cumsum(axis=1)
    # Row r covers r to r + 1, so that one search serves every sequence, whichever row it is in.
    thresholds = (cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]).ravel()
    longest_first = np.argsort(-lengths, kind="stable")
    places = (np.cumsum(lengths) - lengths)[longest_first]
    offsets = np.zeros(len(lengths), dtype=np.int64) if chains is None else chains[longest_first] * rows
    states = origins[longest_first]
    codes = np.empty(lengths.sum(), dtype=np.int32)
    # A draw just short of 1 must not round up into the next row.
    draws = random.random(len(codes)) * (1 - 1e-9)
    unfinished = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    used = 0
    for step, count in enumerate(unfinished.tolist()):
        targets = offsets[:count] + states[:count] + draws[used : used + count]
        states = thresholds.searchsorted(targets, side="right") % size
        codes[places[:count] + step] = states
        used += count
    return codes
