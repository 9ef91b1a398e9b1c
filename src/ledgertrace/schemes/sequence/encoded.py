"""A book as one sequence of states for each party, with the record behind every step."""

import sys
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ledgertrace.models import Sequences
from ledgertrace.schemes.links import Indices, Integers, expand

OTHER = "(all other states)"
# A sample cuts long sequences so as to hold at least this many, and a mixture's time grows with their number.
FEWEST_SEQUENCES, MOST_SEQUENCES = 25, 2_000


@dataclass(frozen=True)
class Encoded:
    """`keys` and `days` run beside `sequences.codes`. `description` tells a reader what a state is."""

    sequences: Sequences
    keys: NDArray[np.uint32]
    days: Integers | None
    description: str

    @property
    def names(self) -> list[str]:
        """The party of each sequence."""
        return list(self.sequences.names or ())

    def take(self, chosen: Indices, longest: int = sys.maxsize) -> "Encoded":
        """Keep some sequences, and at most the last `longest` steps of each."""
        whole, names = self.sequences, self.names
        lengths = np.minimum(whole.lengths[chosen], longest)
        steps = expand(whole.starts[chosen] + whole.lengths[chosen] - lengths, lengths)[1]
        part = Sequences.from_codes(whole.codes[steps], lengths, whole.states, (names[i] for i in chosen))
        return Encoded(
            part, self.keys[steps], None if self.days is None else self.days[steps], self.description
        )

    def sample(self, most_steps: int) -> "Encoded":
        """Keep about `most_steps` steps, from parties spaced evenly through the alphabet."""
        lengths = self.sequences.lengths
        if lengths.sum() <= most_steps and len(lengths) <= MOST_SEQUENCES:
            return self
        longest = max(most_steps // len(lengths), most_steps // FEWEST_SEQUENCES)
        sizes = lengths.clip(most_steps // MOST_SEQUENCES, longest)
        chosen = evenly_spaced(np.flatnonzero(lengths > 1), sizes, most_steps)
        return self.take(chosen, longest).noting_sample(len(lengths), longest)

    def noting_sample(self, parties: int, longest: int) -> "Encoded":
        """Say in the description that this is a sample."""
        parts = []
        if len(self.sequences) < parties:
            parts.append(f"{len(self.sequences):,} of {parties:,} sequences, spaced evenly in order of name")
        if self.sequences.lengths.max(initial=0) >= longest:
            parts.append(f"up to the last {longest:,} steps of each sequence")
        note = (
            f" These tables describe {', and '.join(parts)}. The search covered everything." if parts else ""
        )
        return replace(self, description=self.description + note)

    def with_common_states(self, most: int) -> "Encoded":
        """Drop the states that do not occur, and merge the rarest so that at most `most` remain."""
        whole = self.sequences
        counts = np.bincount(whole.codes, minlength=len(whole.states))
        ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        kept = np.sort(ranked if len(ranked) <= most else ranked[: most - 1])
        recode = np.full(len(counts), len(kept))
        recode[kept] = np.arange(len(kept))
        states = [whole.states[code] for code in kept] + [OTHER] * (len(kept) < len(ranked))
        merged = Sequences.from_codes(recode[whole.codes], whole.lengths, states, whole.names)
        return replace(self, sequences=merged)


def evenly_spaced(candidates: Indices, sizes: Integers, total: int) -> Indices:
    """Choose candidates at even intervals, so that their sizes add up to about `total`."""
    count = min(len(candidates), int(np.ceil(len(candidates) * total / max(sizes[candidates].sum(), 1))))
    return candidates[np.arange(count) * len(candidates) // max(count, 1)]


def order_steps(party: Integers, time: Integers, state: Integers, seed: int) -> Indices:
    """Sort steps by party and time. Steps at one time have no order, so they get a random one.

    Any fixed order, such as the alphabet's, would pass for a cycle. The draw depends on content alone.
    """
    moment = party.astype(np.int64) * (int(np.ptp(time)) + 1) + (time - time.min())
    order = np.argsort(moment, kind="stable")
    if (np.diff(moment[order]) > 0).all():
        return order
    order = np.lexsort((state, moment))
    return order[np.lexsort((np.random.default_rng(seed).random(len(order)), moment[order]))]
