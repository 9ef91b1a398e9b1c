"""Pairs of streams whose amounts match again and again, within days of each other."""

from dataclasses import dataclass

import numpy as np

from ledgertrace.evidence.significance import after_search, at_least
from ledgertrace.schemes.links import Floats, Indices, Integers, expand, grain
from ledgertrace.schemes.sequence.movements import LEVEL_SCALE, Movements

# Three times can be coincidence or the correction of a mistake.
FEWEST_LAPS = 4
# How near two amounts are, in levels: equal, or within 0.5%, 2% or 6%. And how near two dates are, in days.
TOLERANCES = (1, 5_000, 20_000, 60_000)
WINDOWS = (0, 3, 14, 50)
# Each movement is compared with as many of its neighbours in amount as this many comparisons allow in all.
COMPARISONS, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 1_000_000, 3, 100
# Every pair of streams is scored roughly. This many of the best are then tested in full.
MOST_TESTED = 60
# Amounts within 40% of one another show how often near ones would match by chance.
SURROUNDINGS = 400_000
# Even amounts with odd cents agree by chance as if they had this tolerance.
FINEST = 1e-4
# A pair is tied when chance would give its matches less often than this.
TIED = 1e-4
# Two streams with more matching amounts than this are too busy for any one match to mean much.
MOST_PAIRS = 50_000


@dataclass(frozen=True, eq=False)
class Tie:
    """Two streams with related amounts.

    `pairs` holds the movements that match in amount and date, in two columns. `alike` holds those that match
    in amount at any date. `p_value` tests the pairs against streams that ignore each other, each
    keeping its own amounts and calendar.
    """

    streams: tuple[int, int]
    pairs: Indices
    alike: Indices
    tolerance: int
    p_value: float


def neighbours(moves: Movements, order: Indices, scope: Integers | None = None) -> tuple[Indices, Indices]:
    """Pair movements of different streams that are near in amount and date, and in the same `scope`.

    `order` lists the movements to compare, sorted by scope and then by amount.
    """
    level, day, stream = moves.level[order], moves.day[order], moves.stream[order]
    reach = int(np.clip(COMPARISONS // max(len(order), 1), FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
    firsts, seconds = [order[:0]], [order[:0]]
    for shift in range(1, reach + 1):
        near = level[shift:] - level[:-shift] <= TOLERANCES[-1]
        if scope is not None:
            near &= scope[shift:] == scope[:-shift]
        if not near.any():
            break
        near &= (np.abs(day[shift:] - day[:-shift]) <= WINDOWS[-1]) & (stream[shift:] != stream[:-shift])
        found = np.flatnonzero(near)
        firsts.append(order[found])
        seconds.append(order[found + shift])
    return np.concatenate(firsts), np.concatenate(seconds)


def find_ties(moves: Movements, first: Indices, second: Indices) -> list[Tie]:
    """Test the pairs of streams that some pairs of movements suggest."""
    count, span = len(moves.sizes), int(np.ptp(moves.day)) + 1
    one, other = moves.stream[first].astype(np.int64), moves.stream[second]
    gap = np.searchsorted(TOLERANCES, np.abs(moves.level[first] - moves.level[second]))
    cells = (np.minimum(one, other) * count + np.maximum(one, other)) * len(TOLERANCES) + gap
    cells.sort()
    starts = np.flatnonzero(np.diff(cells // len(TOLERANCES), prepend=-1))
    starts = starts[np.diff(starts, append=len(cells)) >= FEWEST_LAPS]
    edges = cells[starts] // len(TOLERANCES)
    ends = edges[:, None] * len(TOLERANCES) + np.arange(len(TOLERANCES))
    sizes = moves.sizes[np.stack(divmod(edges, count))]
    matches = np.searchsorted(cells, ends, side="right") - starts[:, None]
    matches = np.minimum(matches, sizes.min(axis=0)[:, None])
    # Roughly, as if amounts were spread evenly over a threefold range.
    widths = np.maximum(2 * np.array(TOLERANCES) / LEVEL_SCALE, FINEST)
    expected = (sizes.prod(axis=0) * min(1.0, 2 * WINDOWS[-1] / span))[:, None] * widths
    excess = np.maximum(matches / expected, 1)
    score = (matches * (np.log(excess) - 1 + 1 / excess) * (matches >= FEWEST_LAPS)).max(axis=1, initial=0)
    best = np.argsort(-score.round(6), kind="stable")[: min(MOST_TESTED, np.count_nonzero(score > 1))]
    tested = (_test(moves, *divmod(int(edge), count)) for edge in edges[best])
    return [tie for tie in tested if tie]


def _test(moves: Movements, one: int, other: int) -> Tie | None:
    """Choose the tolerance and window at which two streams match best, and test them there."""
    few, many = sorted((moves.members(one), moves.members(other)), key=len)
    levels, targets = moves.level[few], moves.level[many]

    def within(tolerance: int) -> tuple[Indices, Indices]:
        low = np.searchsorted(targets, levels - tolerance)
        return low, np.searchsorted(targets, levels + tolerance, side="right") - low

    days, other_days = moves.day[few], np.sort(moves.day[many])
    span = max(days.max(), other_days[-1]) - min(days.min(), other_days[0]) + 1
    close_in_time = {
        window: np.sum(
            np.searchsorted(other_days, days + window + 1) - np.searchsorted(other_days, days - window)
        )
        for window in WINDOWS
    }
    around, roundness = within(SURROUNDINGS)[1], np.maximum(grain(moves.amount[few]) / 2, FINEST)
    options = []
    for tolerance in TOLERANCES:
        low, alike = within(tolerance)
        if np.count_nonzero(alike) < FEWEST_LAPS or alike.sum() > MOST_PAIRS:
            continue
        left, right = expand(low, alike)
        pairs = np.column_stack([few[left], many[right]])
        lag = np.abs(days[left] - moves.day[many[right]])
        by_chance = (around - alike + 1) * np.maximum(tolerance, roundness * LEVEL_SCALE) / SURROUNDINGS
        rivals = by_chance + (alike - 1).clip(0)  # a steady amount would match on many other days too
        for window in WINDOWS:
            close = lag <= window
            matches = min(int(np.count_nonzero(np.bincount(side[close]))) for side in (left, right))
            # Streams on one calendar, such as month ends, meet more often than their span suggests.
            meeting = (close_in_time[window] - matches) / max(len(few) * len(many) - matches, 1)
            meeting = min(max(meeting, (2 * window + 1) / span), 1.0)
            related = _tail(matches, by_chance * meeting)
            if matches >= FEWEST_LAPS and related <= TIED:
                options.append((related, _tail(matches, rivals * meeting), tolerance, pairs, close))
    if not options:
        return None
    _, p_value, tolerance, pairs, close = min(options, key=lambda option: option[0])
    p_value = after_search(p_value, len(TOLERANCES) * len(WINDOWS))
    return Tie((one, other), pairs[close], np.unique(pairs), tolerance, p_value)


def _tail(matches: int, expected: Floats) -> float:
    """Bound the chance that this many movements find a partner, when each expects so many."""
    return at_least(matches, len(expected), float(np.mean(np.minimum(expected, 1.0))))
