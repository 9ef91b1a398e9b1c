"""Customers and suppliers whose wait from invoice to payment is unlike their peers', or has shifted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri

from ledgertrace.encoding.flows import FLOWS
from ledgertrace.encoding.transactions import transactions
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.signals import (
    EXPECTED_SURPRISE,
    Reason,
    Signal,
    score,
    search_allowance,
    strongest,
)
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.codes import day_numbers, to_date
from ledgertrace.matching.matcher import match
from ledgertrace.matching.ordinary import explained
from ledgertrace.matching.settlement import COLLECTION_DAYS, settlement
from ledgertrace.models import Sequences, WaitingTimes
from ledgertrace.models.arrays import Floats, Ints, run_starts
from ledgertrace.models.groups import sort_order
from ledgertrace.wording import counted, long_date

# This many paid items show a habit, and this many parties with one show what is usual.
_FEWEST_ITEMS, _FEWEST_PARTIES = 4, 6
# Two waits differ enough to tell if one is this many times the other, and this many days more.
_RATIO, _DAYS = 2.0, 14
# The book's waiting times are fitted to about this many items.
_FITTED = 5_000
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class _Paid:
    """Invoices or bills that were paid whole, in order of party and date. `wait` is in days."""

    noun: str
    party: Ints
    day: Ints
    wait: Ints
    ids: Ints
    amounts: Ints
    money: Floats  # the amounts of those under audit

    @cached_property
    def starts(self) -> Ints:
        return run_starts(self.party)

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts, append=len(self.party))

    def totals(self, values: Floats | Ints) -> Floats:
        return np.add.reduceat(values, self.starts).astype(np.float64)

    @cached_property
    def slowness(self) -> Floats:
        """Each wait's normal score among the book's, less the mean for items of about the same date.

        So a season, new terms for everyone, and slow items still open at the end single out nobody.
        """
        model = WaitingTimes.fit(_pairs(self.wait[:: len(self.wait) // _FITTED + 1]))
        scores = ndtri(model.percentiles(_pairs(np.arange(self.wait.max() + 1)))[1::2]).take(self.wait)
        month = (self.day - self.day.min()) // 30
        return np.asarray(scores - (sums(month, scores) / sums(month).clip(1)).take(month))

    def reason(self, clause: str, start: int, stop: int) -> Reason:
        at = start + np.flatnonzero(self.money[start:stop])
        return Reason(clause, self.ids[at], self.amounts[at])


def _pairs(waits: Ints) -> Sequences:
    """Give each item as a sequence of two steps, the second of which is its payment."""
    steps = Sequences.from_codes(np.tile([0, 1], len(waits)), np.full(len(waits), 2), ("issued", "paid"))
    return Sequences(steps, times=np.column_stack([0 * waits, waits]).ravel())


def unusual_waits(steps: Steps) -> Iterator[Signal]:
    """Compare the customers with each other and with their own past, and then the suppliers."""
    claimed = explained(steps.ledger)
    for noun, (party, day, paid, ids, amounts) in (("invoice", _invoices(steps)), ("bill", _bills(steps))):
        at = np.flatnonzero(steps.is_leading.take(party, mode="clip") & (paid >= day) & ~claimed[ids])
        if len(at) < _FEWEST_ITEMS * _FEWEST_PARTIES:
            continue
        split = periods(steps.ledger, day[at])
        money = np.where(True if split is None else split.audited, amounts[at], 0.0)
        items = _Paid(noun, party[at], day[at], (paid - day)[at], ids[at], amounts[at], money)
        yield from _unlike_peers(items)
        yield from _shifted(items)


def _invoices(steps: Steps) -> tuple[Ints, ...]:
    invoices = settlement(steps.ledger).invoices
    days = day_numbers(invoices["date"]), invoices["settled"].to_physical().fill_null(-(2**30)).to_numpy()
    return invoices["customer"].to_numpy(), *days, invoices["id"].to_numpy(), invoices["amount"].to_numpy()


def _bills(steps: Steps) -> tuple[Ints, ...]:
    """Pair each supplier's bills with its later payments of the same amount."""
    made = transactions(steps.ledger).select("id", "date", "amount", "party")
    flow = steps.state[steps.leading]
    is_bill = (flow == FLOWS.index("bill")) | (flow == FLOWS.index("bill for stock"))
    bills, payments = steps.leading[is_bill], steps.leading[flow == FLOWS.index("payment")]
    pairs = match(made[bills], made[payments], days=(0, COLLECTION_DAYS), on=["party"])
    bills, payments = bills[pairs["left"].to_numpy()], payments[pairs["right"].to_numpy()]
    order = sort_order(steps.subject[bills], bills)
    bills, payments, day = bills[order], payments[order], day_numbers(made["date"])
    return steps.subject[bills], day[bills], day[payments], steps.ids[bills], steps.amounts[bills]


def _differ(one: Floats, other: Floats | float) -> Floats:
    shorter, longer = np.minimum(one, other), np.maximum(one, other)
    return ((longer >= _RATIO * shorter) & (longer - shorter >= _DAYS)).astype(np.float64)


def _unlike_peers(items: _Paid) -> Iterator[Signal]:
    """Parties have terms and habits of their own, so the yardstick is how far they differ from each other."""
    counts, slowness = items.counts, items.slowness
    if (has_habit := counts >= _FEWEST_ITEMS).sum() < _FEWEST_PARTIES:
        return
    means, days = items.totals(slowness) / counts, items.totals(items.wait) / counts
    gaps, usual = means - np.median(means[has_habit]), float(np.median(days[has_habit]))
    between = (_MAD_TO_DEVIATION * np.median(np.abs(gaps[has_habit]))) ** 2
    within = np.mean((slowness - np.repeat(means, counts)) ** 2)
    surprise = gaps**2 / (between + within / counts).clip(0.01) / 2
    money = items.totals(items.money) * has_habit
    scores = np.zeros(len(counts))
    for at in strongest(score(surprise, money * _differ(days, usual))).tolist():
        # Terms that several others have too, on much of the money, are those of a kind of trade.
        alike = has_habit & (np.abs(days - days[at]) < np.abs(days - usual))
        alike[at] = False
        common = alike.sum() * money[alike].sum() / money.sum()
        scores[at] = score(np.minimum(surprise[at], EXPECTED_SURPRISE - np.log(max(common, 1e-9))), money[at])

    def tell(at: int, _own: Ints) -> Reason:
        clause = (
            f"its {counted(counts[at], items.noun)} were paid after {counted(round(days[at]), 'day')} on "
            f"average, against {usual:,.0f} for its peers"
        )
        return items.reason(clause, items.starts[at], items.starts[at] + counts[at])

    for at in strongest(scores).tolist():
        yield Signal(int(items.party[items.starts[at]]), "wait", scores[at], "peers", partial(tell, at))


def _shifted(items: _Paid) -> Iterator[Signal]:
    """Split each party's items where two means fit their slowness best, as in Pettitt's test on ranks."""
    starts, counts = items.starts, items.counts
    centred = items.slowness - np.repeat(items.totals(items.slowness) / counts, counts)
    before = np.arange(1.0, len(centred) + 1) - np.repeat(starts, counts)
    after = np.repeat(counts, counts) - before
    # Each party's values add up to zero, so one running sum serves them all.
    gain = np.cumsum(centred) ** 2 * (before + after) / (before * after).clip(1)
    gain *= (np.minimum(before, after) >= _FEWEST_ITEMS) & (np.diff(items.day, append=0) > 0)
    best = np.maximum.reduceat(gain, starts)
    peaks = np.flatnonzero(gain == np.repeat(best, counts))
    cuts, stops = peaks[peaks.searchsorted(starts)] + 1, starts + counts
    share_explained = (best / items.totals(centred**2).clip(1e-9)).clip(0, 0.99)
    surprise = (
        -(counts - 3) / 2 * np.log1p(-share_explained)
        - np.log(counts)
        - search_allowance(int((best > 0).sum()))
    )
    waits, money = (np.append(0.0, np.cumsum(values)) for values in (items.wait, items.money))
    earlier = (waits[cuts] - waits[starts]) / (cuts - starts)
    later = (waits[stops] - waits[cuts]) / (stops - cuts).clip(1)
    scores = score(surprise, (money[stops] - money[cuts]).clip(0) * _differ(earlier, later))

    def tell(at: int, _own: Ints) -> Reason:
        those, when = counted(stops[at] - cuts[at], items.noun), long_date(to_date(items.day[cuts[at]]))
        clause = (
            f"its {those} since {when} were paid after {counted(round(later[at]), 'day')} on average, "
            f"against {earlier[at]:,.0f} before"
        )
        return items.reason(clause, cuts[at], stops[at])

    for at in strongest(scores).tolist():
        yield Signal(int(items.party[starts[at]]), "wait", scores[at], "past", partial(tell, at))
