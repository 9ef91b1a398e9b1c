"""The cheques that could be in a kite, as arrays."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import sums_by

# How a leg was found: between two own accounts, to or from an outsider, or only from daily totals.
TRACED, OUTSIDE, INFERRED = range(3)
UNSEEN = -1  # the id of a line that is in an outsider's books


@dataclass(frozen=True)
class Legs:
    """Each leg is one sum on its way from one stop to another. A stop is an own account or an outsider."""

    stops: list[str]  # an own account's code, or the name of an affiliate, an owner or a card
    source: Ints  # a position in `stops`
    target: Ints
    amount: Ints
    paid: Ints  # the id of the withdrawal
    received: Ints  # the id of the deposit
    date: Ints  # the day number of the deposit
    debited: Ints  # that of the withdrawal
    is_dated: Mask  # the records would show any float
    way: Ints

    def __len__(self) -> int:
        return len(self.amount)

    def __getitem__(self, chosen: Mask | Ints) -> "Legs":
        return Legs(self.stops, *(getattr(self, name)[chosen] for name in _ARRAYS))

    @cached_property
    def route(self) -> Ints:
        """One number for each source and target."""
        return self.source * len(self.stops) + self.target

    @cached_property
    def floats(self) -> Mask:
        """Which legs were credited before they were debited."""
        return self.is_dated & (self.debited > self.date)

    @cached_property
    def own_accounts(self) -> list[str]:
        """The stops that the books hold."""
        own = np.union1d(self.source[self.paid != UNSEEN], self.target[self.received != UNSEEN])
        return [self.stops[stop] for stop in own]

    @property
    def from_outside(self) -> "Legs":
        """What outsiders paid in."""
        return self[self.paid == UNSEEN]

    @property
    def to_outside(self) -> "Legs":
        """What outsiders were paid."""
        return self[self.received == UNSEEN]

    def hop_sizes(self) -> Ints:
        """Give each leg the total of all that took its route on its day."""
        return sums_by(self.amount, self.route, self.date)

    def banked_by(self, days: Ints) -> Ints:
        """Add up what had been deposited by the end of each of some days."""
        return _running_total(self.amount, self.date, days)

    def debited_by(self, days: Ints) -> Ints:
        """Add up what had been withdrawn by the end of each of some days."""
        return _running_total(self.amount, self.debited, days)


_ARRAYS = [field.name for field in fields(Legs)][1:]


def _running_total(amounts: Ints, dates: Ints, days: Ints) -> Ints:
    order = np.argsort(dates)
    totals = np.append(0, np.cumsum(amounts[order]))
    return np.asarray(totals[np.searchsorted(dates[order], days, side="right")])
