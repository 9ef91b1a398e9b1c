"""What a round trip is expected to look like, before any book is seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ledgertrace.models.arrays import Floats


@dataclass(frozen=True)
class Priors:
    """Shares of belief. The search pays for each choice by its share, so none can raise false alarms."""

    # Fewer than three trips are no pattern.
    fewest_trips: int = 3

    # The share returned, with the belief in each stretch. Most helpers keep a few percent, and a chain of
    # them keeps more. More comes back than went out where one leg bears a sales tax.
    shares_returned: tuple[float, ...] = (0.68, 0.94, 1.0, 1.3)
    share_beliefs: tuple[float, ...] = (0.25, 0.45, 0.1)
    whole_belief: float = 0.2  # swaps, and trips within a group, have no cut at all

    # How far a trip strays from the usual share: from a formula worked to the cent, to a haggled fee.
    tolerances: tuple[float, ...] = (2e-5, 3e-4, 0.001, 0.002, 0.0035, 0.006, 0.01, 0.016, 0.025, 0.04, 0.06)

    # The days from the money going out to its return, and the lengths of window that a scheme keeps to.
    # Wires take days; paperwork and chains take weeks, within the usual terms of credit.
    days: tuple[int, int] = (-45, 90)
    window_lengths: tuple[int, ...] = (3, 6, 10, 16, 28, 60, 136)

    # Two names with no other business have totals within about this log ratio, and dates within these days.
    like_totals: float = 0.4
    like_days: int = 60

    # A sum is broken into a few pieces, paid no more than a month apart.
    most_pieces: int = 5
    longest_gap: int = 35
    burst_gap: int = 8  # pieces that follow within a week or so are likely to be one sum

    # Belief in each way of grouping the legs. A pool stands for names that take turns.
    whole_sums: float = 0.6
    instalments: float = 0.08
    bursts: float = 0.07
    split_payments: float = 0.07
    pools: tuple[tuple[int, float], ...] = ((3, 0.05), (6, 0.05), (12, 0.04), (30, 0.04))
    pooled_legs: int = 15  # names take turns so that each is seen seldom

    # Instalments are sought among this many of the names that stand out most, on each side.
    prominent_names: int = 16

    @property
    def ratio(self) -> tuple[float, float]:
        """The least and most that may come back, as a share of what went out."""
        return self.shares_returned[0], self.shares_returned[-1]

    @cached_property
    def windows(self) -> tuple[NDArray[np.int64], Floats]:
        """Each window's first and last day, and the belief in it.

        Every length has an equal share. Most windows open as the money goes out, since it funds the return.
        """
        windows, beliefs = [], []
        for length in self.window_lengths:
            starts = np.arange(self.days[0], self.days[1] - length + 2, max(length // 5, 1))
            belief = np.where(starts < -length / 2, 0.5, 1) / (1 + np.abs(starts - 1) / (length / 2 + 1)) ** 2
            windows.append(np.c_[starts, starts + length - 1])
            beliefs.append(belief / belief.sum() / len(self.window_lengths))
        return np.concatenate(windows), np.concatenate(beliefs)

    def band_belief(self, low: Floats, tolerance: float | Floats) -> Floats:
        """Give the belief in bands of the log share returned, which start at every half of a tolerance."""
        edges = np.log(self.shares_returned)
        stretch = np.searchsorted(edges[1:-1], low + tolerance)
        belief = (self.share_beliefs / np.diff(edges))[stretch] * tolerance / 2
        holds_whole = (low <= 0) & (low + 2 * tolerance > 0)
        return np.asarray((belief + holds_whole * self.whole_belief / 4) / len(self.tolerances))


PRIORS = Priors()
