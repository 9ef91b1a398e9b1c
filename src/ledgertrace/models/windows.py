"""The counting core: every step with the context before it, packed into integers and sorted once.

After the sort, the steps that share a context of any length lie side by side. So a context is a range of
rows, nothing is stored for a context that never occurs, and no model reads the data twice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Ints, run_starts, tally, whole_number
from ledgertrace.models.sequences import Sequences

# One bit short of what a signed word holds, so that the end of the last range can be written down too.
WORD_BITS = 62
SHORT_WORD_BITS = 30
# Packing passes over each step once a lag. A block of this many steps stays in the processor's cache.
BLOCK = 1 << 15


@dataclass(frozen=True, eq=False)
class Windows:
    """Sorted rows of digits: the most recent state, on back to the oldest, and then the state that followed.

    A row is a column of `words`, and takes as many words as its digits need. Digit d lies in word
    `word_of[d]`, `shift_of[d]` bits from its low end.
    """

    words: Ints
    word_of: tuple[int, ...]
    shift_of: tuple[int, ...]
    bits: int
    size: int  # the number of states; as a digit it means "before the sequence began"
    parts: int = 1  # the rows fall into this many equal parts, each sorted and counted apart

    @classmethod
    def of(cls, data: Sequences, depth: int, *, every_step: bool = False, parts: int = 1) -> Self:
        """Count the steps that have `depth` steps before them, or every step with the past that it has.

        The data may be several `parts` of the same shape, laid end to end, such as replicates.
        """
        depth = whole_number("The depth or order", depth)
        if (longest := data.lengths.max(initial=0)) <= depth:
            raise InputError(
                f"A depth or order of {depth} needs a sequence of more than {depth} steps, and the longest "
                f"has {longest}. Choose a smaller one, or give longer sequences."
            )
        size, codes, scored = len(data.states), data.codes, None
        if every_step and len(data) == 1:
            codes = np.append(np.full(depth, size, dtype=codes.dtype), codes)
        elif every_step:
            codes = np.insert(codes, np.repeat(data.starts, depth), size)
            scored = codes < size
        elif len(data) > 1:
            scored = data.past(depth)
        bits = max((size - 1 + every_step).bit_length(), 1)
        lags, per_word = [*range(1, depth + 1), 0], WORD_BITS // bits
        groups = [lags[start : start + per_word] for start in range(0, len(lags), per_word)]
        words = _pack(codes, depth, groups, bits)
        if scored is not None:
            words = words[0][scored[depth:]][None] if len(words) == 1 else words.compress(scored[depth:], 1)
        if len(words) == 1:
            words.reshape(parts, -1).sort()
        else:
            words = np.hstack([_sorted_wide(part) for part in np.hsplit(words, parts)])
        word_of = tuple(digit // per_word for digit in range(depth + 1))
        shift_of = tuple(bits * place for group in groups for place in reversed(range(len(group))))
        return cls(words, word_of, shift_of, bits, size, parts)

    @property
    def depth(self) -> int:
        """The length of the longest context."""
        return len(self.word_of) - 1

    def __len__(self) -> int:
        return int(self.words.shape[1])

    def digit(self, place: int, rows: Ints | slice) -> Ints:
        """Read the state `place + 1` steps back, or at `place == depth` the state that followed."""
        digits: Ints = (self.words[self.word_of[place]][rows] >> self.shift_of[place]) & (
            (1 << self.bits) - 1
        )
        return digits

    def distinct(self) -> tuple[Ints, Ints]:
        """Return the first of each run of equal rows, and the length of the run."""
        starts = run_starts(self.words if len(self.words) > 1 else self.words[0])
        if self.parts > 1:
            starts = tally(np.append(starts, np.arange(0, len(self), len(self) // self.parts)))[0]
        return starts, np.diff(starts, append=len(self))

    def split(self, start: int, stop: int, depth: int) -> list[int]:
        """Split the rows of a context of length `depth`: child s has rows `result[s]` to `result[s + 1]`."""
        if start == stop:
            return [start] * (self.size + 1)
        word, shift = self.words[self.word_of[depth], start:stop], self.shift_of[depth]
        first_child = word[0] >> (shift + self.bits) << self.bits
        bounds = (first_child + np.arange(self.size + 1, dtype=word.dtype)) << shift
        edges: list[int] = (start + np.searchsorted(word, bounds)).tolist()
        return edges


def _sorted_wide(words: Ints) -> Ints:
    """Sort by the first word, which usually settles the order, and by all words only where it ties."""
    words = words.take(np.argsort(words[0]), axis=1)
    same = words[0, 1:] == words[0, :-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    words[:, tied] = words[:, tied[np.lexsort(words[::-1, tied])]]
    return words


def _pack(codes: Ints, depth: int, groups: list[list[int]], bits: int) -> Ints:
    short = (depth + 1) * bits <= SHORT_WORD_BITS
    words = np.empty((len(groups), len(codes) - depth), dtype=np.int32 if short else np.int64)
    for start in range(0, words.shape[1], BLOCK):
        block = codes[start : start + BLOCK + depth].astype(words.dtype, copy=False)
        for index, lags in enumerate(groups):
            word = words[index, start : start + BLOCK]
            word[:] = block[depth - lags[0] : len(block) - lags[0]]
            for lag in lags[1:]:
                word <<= bits
                word |= block[depth - lag : len(block) - lag]
    return words
