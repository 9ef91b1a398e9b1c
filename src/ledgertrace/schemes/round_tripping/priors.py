"""What a round trip is expected to look like, before any book is seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ledgertrace.books.money import UNIT
from ledgertrace.matching.matcher import Days, Ratio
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
    tolerances: tuple[float, ...] = (
        *(2e-5, 3e-4, 0.001, 0.002, 0.0035, 0.006, 0.008),
        *(0.01, 0.013, 0.016, 0.02, 0.025, 0.032, 0.04, 0.06),
    )
    haggled: float = 0.04  # a trip between names that do little else may stray so much further

    # The days from the money going out to its return, and the lengths of window that a scheme keeps to.
    # Wires take days; paperwork and chains take weeks, within the usual terms of credit.
    days: tuple[int, int] = (-45, 90)
    window_lengths: tuple[int, ...] = (3, 5, 7, 10, 13, 16, 21, 28, 60, 136)

    # Where most trips lie, and the core of that: in a large book, few names can afford a wider range.
    usual_terms: tuple[Ratio, Days] = ((0.9, 1.005), (-10, 21))
    core_terms: tuple[Ratio, Days] = ((0.945, 1.0), (0, 14))

    # Honest amounts may bunch this closely without being equal, as a utility's bills do.
    bunched: float = 0.04
    # They follow a trend if chance would make neighbours so alike no more often than this.
    trend_chance: float = 0.02

    # Two names with no other business have totals within about this log ratio, and dates within these days.
    like_totals: float = 0.4
    like_days: int = 60

    # A sum is broken into a few pieces, paid no more than a month apart.
    most_pieces: int = 5
    least_piece: float = 0.005  # of the largest
    longest_gap: int = 35

    # Belief in each way of grouping the legs. A pool stands for names that take turns.
    whole_sums: float = 0.45
    instalments: float = 0.04
    interleaved: float = 0.01  # instalments of several sums that overlap, at a share worked to the cent
    equal_counts: float = 0.1  # every sum comes back in the same number of instalments
    split_payments: float = 0.04
    one_amount: float = 0.12
    chains: float = 0.08  # of names that are picked one by one
    pools: tuple[tuple[int, float], ...] = ((3, 0.04), (6, 0.04), (12, 0.04), (30, 0.04))  # by prominence
    seldom: int = 15  # names take turns so that none has more legs than this

    # Instalments are sought among this many of the names that stand out most, on each side.
    prominent_names: int = 16

    # Overlapping instalments are sought for this many pairs of names. The share returned is that of their
    # totals or, where either has other business, a round one.
    interleaved_pairs: int = 12
    instalment_days: Days = (-10, 45)
    round_shares: tuple[float, ...] = (
        1.0,
        0.995,
        0.99,
        0.985,
        0.98,
        0.975,
        0.97,
        0.96,
        0.95,
        0.94,
        0.92,
        0.9,
    )

    # Trips of one amount show only in their dates, so there must be several, and at uneven intervals. A
    # standing charge keeps most of its gaps to one interval, but for weekends and the lengths of months.
    fewest_equal_sums: int = 6
    regular_gaps: float = 0.7
    slip: float = 0.1  # of the interval
    like_starts: int = 8  # days between the first payment and the first receipt
    out_of_step: float = 0.05  # the odds of a return that misses its window, against one that keeps to it

    # A firm swaps with a few names. If more have a cost and a sale in one entry, that is how it posts.
    swapping_names: int = 3

    # What honest dealings look like.
    pennies: float = 2e-5  # a difference in share that rounding explains
    highest_interest: float = 0.2  # a year
    loan_step: int = 100 * UNIT  # loans are made in round sums
    standing_days: int = 62  # a supplier that bills monthly appears within so many days of each end of a book
    settled_within: tuple[int, int] = (-45, 180)  # days from a document to its cash, which may be paid ahead
    trading_pairs: int = 3  # that pass sums on at a margin, for that to be a line of business
    customary_names: int = 8  # with equal sums both ways, for that to be a custom: too many to be in a plot

    # A further name joins a finding if its links are this unlikely, after allowing for every name.
    new_name_chance: float = 0.05

    @property
    def ratio(self) -> tuple[float, float]:
        """The least and most that may come back, as a share of what went out."""
        return self.shares_returned[0], self.shares_returned[-1]

    @property
    def any_terms(self) -> tuple[Ratio, Days]:
        """The whole range of shares and delays."""
        return self.ratio, self.days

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

    @cached_property
    def _stretches(self) -> tuple[Floats, Floats]:
        edges = np.log(self.shares_returned)
        return edges, self.share_beliefs / np.diff(edges)

    def share_density(self, share: Floats) -> Floats:
        """Give the density of the log share returned, apart from the belief that all of it is."""
        edges, densities = self._stretches
        return np.asarray(np.pad(densities, 1)[np.searchsorted(edges, share)])

    def band_belief(self, low: Floats, tolerance: float | Floats) -> Floats:
        """Give the belief in bands of the log share returned, which start at every half of a tolerance."""
        edges, densities = self._stretches
        belief = densities[np.searchsorted(edges[1:-1], low + tolerance)] * tolerance / 2
        holds_whole = (low <= 0) & (low + 2 * tolerance > 0)
        return np.asarray((belief + holds_whole * self.whole_belief / 4) / len(self.tolerances))


PRIORS = Priors()
