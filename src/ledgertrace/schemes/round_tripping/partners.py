"""A quick search for each stream's likeliest partners: series of links with nearly one share and delay.

The odds here only nominate pairs for the full test. They are no evidence.
"""

import math

import numpy as np

from ledgertrace.matching.matcher import Days, Ratio
from ledgertrace.models.arrays import Floats, Ints, run_starts
from ledgertrace.models.compiled import kernel
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Streams

_CELL = 0.025  # of log amount, by which the sums are indexed
_LOOK_UP = 12  # finding a day in a cell costs as much as this many links
_SMALL_SUMS = 4  # times the price, below the median: tiny sums are as rare as huge ones, and matter less
_TRIALS = 6  # of a stream's sums, which are enough to nominate a partner
_MORE_TRIALS = 10  # times the price, for any further ones
_MOST_LINKS = 2**16  # for one stream
_MOST_IN_A_CELL = 2**12
_LOOK_BACK = 12  # a link is compared with this many of its partner's earlier ones
_SLOTS = 4  # partners kept for each stream
_TAKEN = 8  # of a stream's trials that a scheme is expected to take, or half if that is fewer
# Two trips of one scheme differ in share and in delay by a gap that is log-uniform from these upward.
_SHARE_GAP, _DAY_GAP = 0.002, 3.0
_GAP_DENSITY = 1 / (4 * math.log(PRIORS.tolerances[-1] / _SHARE_GAP) * math.log(30 / _DAY_GAP))

ScoredPairs = tuple[Ints, Ints, Floats]  # streams, their partners, and the log odds


class AmountIndex:
    """The sums of some streams of one basis and direction, indexed by cell of amount and by day."""

    def __init__(self, streams: Streams, logs: Floats, members: Ints) -> None:
        sums = streams.positions(members)
        cells = (logs[sums] / _CELL).astype(np.int32)
        order = sums[sort_order(cells, streams.day[sums])]
        self.starts = np.append(0, np.cumsum(np.bincount(cells)))
        self.sums = (streams.day[order], logs[order], streams.stream[order])


class PartnerSearch:
    """Holds each sum's log amount, and each stream's sparsity: the days times log amounts for each sum."""

    def __init__(self, streams: Streams) -> None:
        self.streams, self.logs = streams, np.log(streams.amount, dtype=np.float32)
        mean = np.add.reduceat(self.logs, streams.start, dtype=float) / streams.size
        square = np.add.reduceat(np.square(self.logs, dtype=float), streams.start) / streams.size
        spread = np.sqrt(2 * np.pi * np.maximum(square - mean**2, PRIORS.bunched**2))
        self._sparsity = (streams.names.legs.span * spread / streams.size).astype(np.float32)
        self._links = np.empty((_MOST_LINKS, 2), np.int64), np.empty((_MOST_LINKS, 3))

    def among(self, askers: Ints, others: AmountIndex, ratio: Ratio, days: Days, budget: int) -> ScoredPairs:
        """Link the least common amounts of some streams to all of a side, in about `budget` links."""
        cells = np.arange(int(self.logs.max() / _CELL) + 1)
        least, most = np.log(ratio) / _CELL + 0.5
        # For a sum in each cell: the first cell to search, the one to stop at, and the cost in links.
        low, high = np.clip([cells + math.floor(least), cells + math.ceil(most)], 0, len(others.starts) - 1)
        window = min((days[1] - days[0] + 1) / self.streams.names.legs.span, 1)
        costs = ((others.starts[high] - others.starts[low]) * window).astype(np.int64)
        costs += _LOOK_UP * (high - low)
        costs[: np.searchsorted(others.starts, others.starts[-1] / 2)] *= _SMALL_SUMS
        sums = self._affordable(askers, costs, budget)
        cell, stream = self._cells(sums), self.streams.stream[sums]
        opens, trials = run_starts(stream), (sums, low[cell], high[cell])
        partner, odds = self._best_partners(opens, trials, others.starts, others.sums, ratio, days)
        return np.repeat(stream[opens], _SLOTS), partner.ravel(), odds.ravel()

    def _cells(self, sums: Ints) -> Ints:
        return np.asarray(self.logs[sums] / _CELL, np.int32)

    def _affordable(self, askers: Ints, costs: Ints, budget: int) -> Ints:
        """Spend a budget on the sums that cost least for their names' prominence.

        A stream's few cheapest sums are bought together or not at all, since fewer would show nothing.
        """
        streams, size = self.streams, self.streams.size[askers]
        sums, starts = streams.positions(askers), np.cumsum(size) - size
        cost = costs[self._cells(sums)]
        order = sort_order(streams.stream[sums], cost)
        sums, cost = sums[order], cost[order]
        spent = np.cumsum(cost)
        spent -= np.repeat((spent - cost)[starts], size)  # by each stream, up to each of its sums
        needed = np.repeat(starts + np.minimum(size, _TRIALS) - 1, size)
        price = np.where(np.arange(len(sums)) <= needed, spent[needed], _MORE_TRIALS * spent)
        price = price / np.repeat(streams.names.prominence[streams.name[askers]], size)
        level = (8 * np.log2(price + 1)).astype(np.int64)  # counting by level spares a sort
        is_bought = np.cumsum(np.bincount(level, cost)) <= budget
        return np.compress(is_bought[level], sums)

    def between(self, askers: Ints, partners: Ints, ratio: Ratio, days: Days) -> Floats:
        """Give the log odds of some pairs, from all the sums of the first stream."""
        streams = self.streams
        size, starts = streams.size[askers], np.append(streams.start, len(streams.day))
        cell = np.repeat(partners.astype(np.int64), size)  # each partner's sums serve as one cell
        trials, sums = (streams.positions(askers), cell, cell + 1), (streams.day, self.logs, streams.stream)
        return np.asarray(
            self._best_partners(np.cumsum(size) - size, trials, starts, sums, ratio, days)[1].max(1)
        )

    def _best_partners(
        self,
        opens: Ints,
        trials: tuple[Ints, Ints, Ints],
        starts: Ints,
        others: tuple[Ints, Floats, Ints],
        ratio: Ratio,
        days: Days,
    ) -> tuple[Ints, Floats]:
        """Give the best partners, and their log odds, for each group of trials from its place in `opens`.

        A trial is a sum, with the first cell to search and the one to stop at. Each cell `starts` somewhere
        in `others`, which has the days, log amounts and streams of the sums that may be found.
        """
        (sums, low, high), bounds = trials, np.append(opens, len(trials[0]))
        taken = np.minimum(_TAKEN / (count := np.diff(bounds)), 0.5)
        partner, odds = np.zeros((len(opens), _SLOTS), np.int64), np.zeros((len(opens), _SLOTS))
        work = np.full(len(self._sparsity), -1), *self._links
        _best_series(
            (bounds, taken / (1 - taken), self.streams.day[sums], self.logs[sums], low, high),
            (starts, *others, self._sparsity),
            (math.log(ratio[0]) - _CELL, math.log(ratio[1]) + _CELL, *days),
            work,
            (partner, odds),
        )
        return partner, np.log(odds + 1e-300) + (count * np.log1p(-taken))[:, None]


@kernel
def _best_series(  # noqa: C901 - calls between kernels are slow to compile
    asked: tuple[Ints, Floats, Ints, Floats, Ints, Ints],
    others: tuple[Ints, Ints, Floats, Ints, Floats],
    terms: tuple[float, float, int, int],
    work: tuple[Ints, Ints, Floats],
    best: tuple[Ints, Floats],
) -> None:
    """Link each group of trials to the sums in their cells, and keep the partners with the best series.

    A link's odds are those of starting a series, plus those of each earlier link to its partner times how
    much better that link foretells it than chance does. Links are numbered through all the groups, and
    `latest` has each partner's last one. A link's `pointers` are the one before it and the sum that it found,
    and its `values` are its share, lag and odds.
    """
    bounds, taken, trial_day, trial_log, first_cell, end_cell = asked
    starts, day, log, stream, sparsity = others
    least, most, early, late = terms
    latest, pointers, values = work
    best_partner, best_odds = best
    opening, base = 1 / ((most - least) * (late - early + 1)), 0
    for group in range(len(taken)):
        size = 0
        for trial in range(bounds[group], bounds[group + 1]):
            mark, today, own = size, trial_day[trial], trial_log[trial]
            for cell in range(first_cell[trial], end_cell[trial]):
                first, length = starts[cell], starts[cell + 1] - starts[cell]
                while length > 1:  # bisect for the first day of the window
                    half = length >> 1
                    first, length = first + half * (day[first + half - 1] < today + early), length - half
                for at in range(
                    first, min(starts[cell + 1], first + min(_MOST_IN_A_CELL, _MOST_LINKS - size))
                ):
                    share, lag = log[at] - own, day[at] - today
                    if lag > late:
                        break
                    if lag < early or share < least or share > most:
                        continue
                    partner, odds = stream[at], opening
                    link = pointers[size, 0] = latest[partner] - base
                    if link >= 0:
                        lift = taken[group] * sparsity[partner]
                        for _ in range(_LOOK_BACK):
                            # One amount over again says nothing new.
                            if link < mark and log[pointers[link, 1]] != log[at]:
                                gaps = (abs(share - values[link, 0]) + _SHARE_GAP) * (
                                    abs(lag - values[link, 1]) + _DAY_GAP
                                )
                                odds += values[link, 2] * lift * _GAP_DENSITY / gaps
                            link = pointers[link, 0]
                            if link < 0:
                                break
                        odds, slot = min(odds, 1e200), partner % _SLOTS
                        if odds * lift > best_odds[group, slot]:
                            best_partner[group, slot], best_odds[group, slot] = partner, odds * lift
                    pointers[size, 1], latest[partner] = at, base + size
                    values[size, 0], values[size, 1], values[size, 2] = share, lag, odds
                    size += 1
        base += size
