"""When each customer would really have paid, going by its habit outside the span of a suspected scheme."""

import math
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from ledgertrace.schemes.lapping.arrays import Floats, Ints, Mask, means
from ledgertrace.schemes.lapping.backlog import LONGEST_BACKLOG
from ledgertrace.schemes.lapping.slowdowns import DRIFTERS, FAMILIES, SHAPES, Receipts, Slowdowns

# Days to pay follow Student's t with these degrees of freedom, since anyone is far out now and then.
FREEDOM = 5

# A habit counts as if it included this many receipts that were out by this many days.
PRIOR_RECEIPTS, PRIOR_SCATTER = 2, 4.0

# Payment runs come round in one of these numbers of days. A customer has one if this share of its pay days
# fit, with these log odds against chance. The last figure is the prior that it honestly gives the run up.
CYCLES = {7: 5, 14: 2, 28: 2}  # and the number of days that each could fall on, given the one before
ON_CYCLE, CLEAR_CYCLE, DROPS_CYCLE = 0.85, 5.0, 0.01

# This share of receipts is released in pieces on several days, which blurs the customer's cycle.
IN_PIECES = 0.4

# A receipt was delayed if it is late by this many times its customer's scatter.
CLEARLY_LATE = 2

# No receipt counts for more than these odds, so that a day's product stays within a float.
HIGHEST_ODDS = 1e7


class Habits:
    """The habits of a few customers, and how well the honest accounts of their dates fit without a queue."""

    def __init__(self, receipts: Receipts, outside: Mask, suspects: Mask, volume: Floats) -> None:
        self._receipts, self._slowdowns = receipts, Slowdowns(receipts)
        self.occam = self._slowdowns.occam[:, 0]
        customer = receipts.customer
        # The habit is what remains of the lateness once the suspects' shared delay is taken out.
        delay = _shared_delay(receipts, outside, suspects)
        steady, drifting = (
            self._residuals(receipts.lateness - delay, shape)
            for shape in (0 * receipts.slice, receipts.slice)
        )
        gain = self._fit(drifting) - self._fit(steady) + self.occam
        noise = np.where((gain + math.log(DRIFTERS) > 0)[customer], drifting, steady)
        late, scale = noise + delay, self._scale(noise, outside)

        self.is_delayed: Mask = ~outside & (late > CLEARLY_LATE * scale)

        earlier = np.arange(LONGEST_BACKLOG + 2)
        days = np.maximum(receipts.day[:, None] - earlier, 0)
        on_cycle = _on_cycle(receipts, outside, days)
        calendar = np.where(on_cycle > 0, on_cycle, volume[days])
        calendar[:, 1:] = (1 - IN_PIECES) * calendar[:, 1:] + IN_PIECES
        chance = np.exp(_log_density(late[:, None] - earlier, scale[:, None])) * calendar
        self.paid_by: Floats = np.minimum(
            chance[:, ::-1].cumsum(axis=1)[:, ::-1] / chance[:, :1], HIGHEST_ODDS
        )

        # Each account's log likelihood is relative to that of the habit, with no backlog.
        dropped = self._total(~outside * np.log(volume[receipts.day] / calendar[:, 0]))
        self._base = np.logaddexp(0, dropped + math.log(DROPS_CYCLE)) - self._total(_log_density(late, scale))

    @cached_property
    def honest(self) -> Floats:
        """Each customer's log likelihood if it is steady, or changes in a way and time of its own."""
        fits, step = [self._likelihood(0 * self._receipts.slice)], self._slowdowns.log_factors
        for shapes, prior in FAMILIES:
            best = shapes[step[:, shapes].argmax(axis=1)]
            # The other shapes of the family fit less well by as much as they do under a normal law.
            breadth = logsumexp(step[:, shapes], axis=1) - step[:, shapes].max(axis=1) - math.log(len(shapes))
            fit = self._likelihood(SHAPES[best[self._receipts.customer], self._receipts.slice])
            fits.append(fit + self.occam + breadth + math.log(prior))
        likelihood: Floats = logsumexp(fits, axis=0)
        return likelihood

    def shared(self, shapes: Ints, members: Mask) -> Floats:
        """Give each customer's log likelihood with no queue, under the shape that suits the members."""
        best = shapes[self._slowdowns.log_factors[members][:, shapes].sum(axis=0).argmax()]
        return self._likelihood(SHAPES[best, self._receipts.slice])

    def _likelihood(self, shape: Floats | Ints) -> Floats:
        likelihood: Floats = self._base + self._fit(self._residuals(self._receipts.lateness, shape))
        return likelihood

    def _residuals(self, lateness: Floats, shape: Floats | Ints) -> Floats:
        """Take from each customer's lateness its mean, and a shape that can only add to it."""
        customer = self._receipts.customer
        centred, late = (values - means(customer, values)[customer] for values in (shape, lateness))
        slope = np.maximum(self._total(centred * late), 0) / (self._total(centred**2) + 1e-6)
        residuals: Floats = late - slope[customer] * centred
        return residuals

    def _fit(self, late: Floats) -> Floats:
        return self._total(_log_density(late, self._scale(late, np.ones(len(late), dtype=np.bool_))))

    def _scale(self, late: Floats, used: Mask) -> Floats:
        scatter = self._total(np.abs(late) * used) + PRIOR_RECEIPTS * PRIOR_SCATTER
        scale: Floats = scatter / (self._total(used) + PRIOR_RECEIPTS)
        return scale[self._receipts.customer]

    def _total(self, values: Floats | Mask) -> Floats:
        return np.bincount(self._receipts.customer, values) * 1.0


def _shared_delay(receipts: Receipts, outside: Mask, suspects: Mask) -> Floats:
    """Give each receipt in the span the suspects' median extra delay at about its time."""
    customer, delay = receipts.customer, np.zeros(len(outside))
    extra = receipts.lateness - means(customer[outside], receipts.lateness[outside])[customer]
    for number in np.unique(receipts.slice[~outside]):
        nearby = extra[suspects[customer] & (receipts.slice == number)]
        delay[receipts.slice == number] = np.maximum(np.median(nearby), 0) if len(nearby) else 0
    return delay


def _log_density(late: Floats, scale: Floats) -> Floats:
    """Give Student's log density, but for a constant."""
    density: Floats = -(FREEDOM + 1) / 2 * np.log1p((late / scale) ** 2 / FREEDOM) - np.log(scale)
    return density


def _on_cycle(receipts: Receipts, outside: Mask, days: Ints) -> Floats:
    """Give how much likelier a payment run makes each of some days, or 0 for a customer who has none."""
    customer, weights = receipts.customer, np.zeros(days.shape)
    for cycle, choices in CYCLES.items():
        cell = customer * cycle + receipts.day % cycle
        counts = np.bincount(cell, outside, len(receipts.parties) * cycle).reshape(-1, cycle)
        most, everything = counts.max(axis=1), counts.sum(axis=1)
        has_run = (most >= np.maximum(ON_CYCLE * everything, 1 + CLEAR_CYCLE / math.log(choices)))[customer]
        missed = ((everything - most + 0.5) / (everything + 1))[customer[has_run], None]
        is_run = days[has_run] % cycle == counts.argmax(axis=1)[customer[has_run], None]
        weights[has_run] = missed + (1 - missed) * cycle * is_run
    return weights
