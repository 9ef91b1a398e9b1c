"""A hidden Markov model of the lapper's backlog: how many days of receipts are waiting to be posted.

Each day the backlog grows by a day, unless cash comes in. Then the clerk clears the oldest part of it, and
every invoice in that part is settled at once, whoever it belongs to. So the victims share one delay, and are
settled in lumps, in the order in which they paid. Customers who merely slow down do neither.
"""

import numpy as np

from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask

# The longest backlog, and the longest run of stolen receipts that opens it, in days.
LONGEST_BACKLOG = 90
LONGEST_THEFT = 35

# The daily chances that the opening theft is over, and that the whole scheme is.
THEFT_ENDS, SCHEME_ENDS = 0.1, 0.002

# This share of the victims' receipts is large enough to clear an invoice.
CLEARING = 0.7

# This share of their receipts is posted honestly all the same.
POSTED_HONESTLY = 0.05

# The states, and the backlog in each: before the scheme, stealing, lapping, and after the scheme.
BACKLOG = np.concatenate([[0], np.arange(1, LONGEST_THEFT + 1), np.arange(LONGEST_BACKLOG + 1), [0]])
BEFORE, AFTER = 0, len(BACKLOG) - 1
STEALING, LAPPING = np.arange(1, LONGEST_THEFT + 1), np.arange(LONGEST_THEFT + 1, AFTER)


def weigh_backlog(
    customer: Ints, day: Ints, paid_by: Floats, members: Mask, volume: Floats, pace: float
) -> tuple[float, Floats]:
    """Give the log odds that the members wait in one backlog, and what each customer adds or would add.

    `paid_by[r, n]` is the chance that receipt r was paid n or more days before it was settled, as a
    multiple of the chance that it was paid on the day. `volume` is how busy each day was, with a mean
    of 1, and `pace` is the members' receipts a day. The forward algorithm runs on one row for each
    customer, in which that customer alone joins or leaves, and on a last row for the members as they are.
    """
    days = np.arange(day.min(), day.max() + 1)
    cash = -np.expm1(-CLEARING * pace * volume[days])
    idle, clearing = _transitions(float(cash.mean()), len(days))
    change = clearing - idle
    belief, log_odds = np.zeros((len(members) + 1, len(BACKLOG))), np.zeros(len(members) + 1)
    belief[:, BEFORE] = 1
    # A receipt is settled on the day when the backlog's old end moves past its true date.
    queued = (1 - POSTED_HONESTLY) * paid_by
    reached, passed = queued[:, BACKLOG] + POSTED_HONESTLY, queued[:, BACKLOG + 1]
    order = np.argsort(day, kind="stable")
    for chance, today in zip(cash, np.split(order, np.searchsorted(day[order], days[1:])), strict=True):
        own, others = today[members[customer[today]]], today[~members[customer[today]]]
        factors = [np.maximum(reached[each] - passed[each, :, None], POSTED_HONESTLY) for each in own]
        step = idle + chance * change
        for factor in factors:
            step *= factor
        before, belief = belief, belief @ step
        for leaver, factor in zip(customer[own], factors, strict=True):
            belief[leaver] = before[leaver] @ (step / factor)
        joiners = customer[others]
        belief[joiners] = belief[joiners] * reached[others] - (before[joiners] * passed[others]) @ step
        total = np.maximum(belief, 0, out=belief).sum(axis=1)
        belief /= total[:, None]
        log_odds += np.log(total)
    return float(log_odds[-1]), np.where(members, -1, 1) * (log_odds[:-1] - log_odds[-1])


def _transitions(cash: float, days: int) -> tuple[Floats, Floats]:
    """Give the day's transitions without cash and with it. On average, cash clears what built up."""
    idle = np.zeros((len(BACKLOG), len(BACKLOG)))
    idle[BEFORE, [BEFORE, STEALING[0]]] = 1 - 1 / days, 1 / days
    idle[STEALING[:-1], STEALING[1:]] = 1 - THEFT_ENDS
    idle[STEALING, LAPPING[BACKLOG[STEALING] + 1]] = THEFT_ENDS
    idle[LAPPING, AFTER], idle[AFTER, AFTER] = SCHEME_ENDS, 1
    clearing = idle.copy()
    idle[LAPPING[:-1], LAPPING[1:]] = 1 - SCHEME_ENDS
    cleared = LAPPING[:, None] - LAPPING
    lengths = np.tril(cash * (1 - cash) ** np.abs(cleared))
    clearing[np.ix_(LAPPING, LAPPING)] = (1 - SCHEME_ENDS) * lengths / lengths.sum(axis=1, keepdims=True)
    return idle, clearing
