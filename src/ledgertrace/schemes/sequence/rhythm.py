"""Whether something happens by the calendar, as rent, payroll and payment runs do."""

import math

import numpy as np

from ledgertrace.schemes.links import Floats, Integers, Mask
from ledgertrace.schemes.sequence.circuits import Circuit

WEEK, MONTH = 7, 365.25 / 12
# Dates keep the calendar when they cluster this closely at one point of a period; 1 is the very same point.
# Weekly runs keep their weekday. Monthly dates wander, as late payers' do.
PERIODS = {WEEK: 0.8, 2 * WEEK: 0.85, MONTH / 2: 0.85, 4 * WEEK: 0.7, MONTH: 0.55, 3 * MONTH: 0.65}
# The mean gap may be this far from the period, since some periods are skipped and some have two postings.
GAP_SLACK = 0.5
# Streams keep to weekdays of their own when this share of their gaps are whole weeks.
OWN_WEEKDAY = 0.6
# A fixed price is a standing one, however its dates wander, if its usual gap is this near to a month.
PRICE_GAP_SLACK = 0.1


def _clustering(days: Integers, starts: Integers, period: float) -> Floats:
    """Give the mean resultant length of each run of days round a period, or 0 if its gaps are unlike it."""
    counts = np.diff(starts, append=len(days))
    span = np.maximum.reduceat(days, starts) - np.minimum.reduceat(days, starts)
    near = np.abs(span / (counts - 1).clip(1) / period - 1) <= GAP_SLACK
    angles = (days[np.repeat(near, counts)] % period * (2 * math.pi / period)).astype(np.float32)
    firsts, result = np.cumsum(counts[near]) - counts[near], np.zeros(len(starts))
    result[near] = np.hypot(np.add.reduceat(np.cos(angles), firsts), np.add.reduceat(np.sin(angles), firsts))
    return result / counts


def keep_calendar(days: Integers, starts: Integers) -> Mask:
    """Judge several runs of days, which begin at `starts`. The days of a run need not be in order."""
    kept: Mask = np.max([_clustering(days, starts, p) - least for p, least in PERIODS.items()], axis=0) >= 0
    return kept


def is_standing(circuit: Circuit) -> bool:
    """Tell whether the calendar, and not one another, keeps a circuit's streams in step."""
    moves, streams = circuit.moves, [circuit.of_stream(stream) for stream in circuit.flows]
    runs = [np.unique(moves.day[stream]) for stream in streams]
    days, starts = np.concatenate(runs), np.cumsum([0, *map(len, runs[:-1])])
    if any(_clustering(days, starts, period).mean() >= least for period, least in PERIODS.items()):
        return True
    gaps = np.concatenate([np.diff(run) for run in runs])
    if not len(gaps):
        return False
    # Payers who each have a weekday for their runs fall into that order, whichever weeks they skip.
    weekdays = {int(np.bincount(run % WEEK).argmax()) for run in runs}
    if len(weekdays) > 1 and np.mean(gaps % WEEK == 0) >= OWN_WEEKDAY:
        return True
    unchanged = np.concatenate([np.diff(moves.amount[stream]) == 0 for stream in streams])
    fixed_price = moves.ordinary[circuit.traced].all() and unchanged.mean() >= 0.5
    return bool(fixed_price and abs(np.median(gaps) / MONTH - 1) <= PRICE_GAP_SLACK)
