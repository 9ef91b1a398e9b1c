"""The test that the forms share: do some marked items keep to the reporting dates more than chance allows?

An item is marked for what became of it, such as a sale that was returned, and never for its date.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ledgertrace.evidence.pooling import log_mean, pool
from ledgertrace.evidence.terms import EvidenceKind, Term, search_term
from ledgertrace.flows.calendar import IDLE_DAYS, Calendar, active_days, calendars
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.wording import counted

_SHARES = np.array(PRIORS.shares)


@dataclass(frozen=True)
class ClosingWindows:
    """Every calendar with every width of window before its dates, one to a row of each result."""

    calendars: list[Calendar]
    widths: Ints
    first: int
    days_left: Ints  # to the next reporting date, from each day of the books

    @cached_property
    def months(self) -> Ints:
        """The length of each row's period, as a column."""
        return np.array([[calendar.months] for calendar in self.calendars])

    def left(self, days: Ints) -> Ints:
        """Count the days from each of some days to the next reporting date."""
        return self.days_left[:, days - self.first]

    def holds(self, days: Ints) -> Mask:
        """Mark the days that fall in a window."""
        return self._inside[:, days - self.first]

    @cached_property
    def _inside(self) -> Mask:
        return self.days_left <= self.widths[:, None]

    @cached_property
    def _day_kinds(self) -> tuple[Ints, Floats]:
        """Number the runs of days that fall in the same windows, and mark each run's windows."""
        is_new = np.append(True, (self._inside[:, 1:] != self._inside[:, :-1]).any(axis=0))
        return np.cumsum(is_new) - 1, self._inside[:, is_new].astype(np.float64)

    def counts(self, days: Ints, groups: Ints, size: int, weights: Floats | Ints | None = None) -> Floats:
        """Count each group's days that fall in a window, or add up their weights."""
        kinds, inside = self._day_kinds
        cells = np.bincount(kinds[days - self.first] * size + groups, weights, inside.shape[1] * size)
        return np.asarray(inside @ cells.reshape(-1, size))

    def spanning(self, gaps: Ints) -> Floats:
        """Give the chance that something begun on any day, and ended so many days later, spans a date."""
        return np.asarray(gaps / (365.25 / 12 * self.months))

    def near_a_close(self, days: Ints) -> Mask:
        """Mark the days in the last week of a period of the likeliest calendar."""
        return np.asarray((self.days_left[0] <= PRIORS.leg_days)[days - self.first])

    def share(self, days: Ints) -> Floats:
        """Give the share of some days that fall in a window, or the windows' share of the book if more."""
        inside = self._inside
        seen = inside @ np.bincount(days - self.first, minlength=inside.shape[1]) / max(len(days), 1)
        return np.asarray(np.maximum(seen, inside.mean(axis=1))[:, None])


@view
def windows(ledger: Ledger) -> ClosingWindows:
    """Give the windows of every calendar that has enough dates in the books."""
    first, last = active_days(ledger)
    usable = [calendar for calendar in calendars(ledger) if len(calendar.days) >= PRIORS.fewest_dates]
    days = np.arange(first, last + IDLE_DAYS + 1)
    left = np.array([calendar.days_left(days) for calendar in usable], np.int32).reshape(-1, len(days))
    each = len(PRIORS.windows)
    rows = [calendar for calendar in usable for _ in range(each)]
    return ClosingWindows(rows, np.tile(PRIORS.windows, len(usable)), first, np.repeat(left, each, axis=0))


class Factor(NamedTuple):
    """Further odds for each item, given that it keeps to a date. `detail` words them for the items taken."""

    name: str
    kind: EvidenceKind
    odds: Floats
    detail: Callable[[Mask], str]


class TimingVerdict(NamedTuple):
    """The calendar that fits best, the items that belong to the scheme, and the evidence."""

    calendar: Calendar
    taken: Mask
    terms: tuple[Term, ...]


def outsize(sizes: Floats | Ints, among: Floats | Ints) -> Floats:
    """Give odds that favour large items, from their ranks among sorted others, on which they average 1."""
    larger = len(among) - np.searchsorted(among, sizes.astype(among.dtype))
    return np.asarray(0.5 / np.sqrt((larger + 1) / (len(among) + 1)))


def size_factor(amounts: Floats | Ints, subjects: Ints, among: Ints, what: str) -> Factor:
    """Weigh sums against sorted others, which `what` names. A party's sums are alike, so count once.

    Among many subjects the odds lean instead on 1 over each one's rank in size, scaled to average 1. The
    largest then pays hardly more for the search in a large book than in a small one.
    """
    at = group_numbers(subjects)
    repeats = np.bincount(at)

    def detail(taken: Mask) -> str:
        smaller = np.searchsorted(among, int(np.median(amounts[taken])))
        return f"The middle sum is larger than {smaller / max(len(among), 1):.1%} of {what}."

    sizes = np.bincount(at, np.log(amounts)) / repeats
    by_rank = 1 / (len(sizes) - np.searchsorted(np.sort(sizes), sizes))
    lean = len(sizes) / (len(sizes) + PRIORS.many_subjects)
    by_size = outsize(amounts, among) if len(among) else np.ones(len(amounts))
    odds = ((1 - lean) * by_size + lean * (by_rank / by_rank.mean())[at]) ** (1 / repeats[at])
    return Factor("Unusually large sums", "behaviour", odds, detail)


def weigh(
    ledger: Ledger,
    subjects: Ints,
    days: Ints,
    hits: Mask,
    chances: Floats,
    factors: Sequence[Factor],
    what: str,
    unseen: int = 0,
) -> TimingVerdict | None:
    """Find the calendar and the parties for which marked items keep to the dates most surprisingly.

    Each item has a subject and a day. `hits` and `chances` have a row for each row of `windows`, and say
    whether the item keeps to a date and how likely that is for an honest item. `what` names the items.
    `unseen` counts further subjects, whose items all missed and are not given.
    """
    if not hits.any():
        return None
    every, subjects = windows(ledger), group_numbers(subjects)
    trials = np.bincount(subjects)
    rows, items = np.nonzero(hits)
    timing = 1 / np.minimum(np.broadcast_to(chances, hits.shape)[rows, items], 1)
    # A row for the odds of the timing alone, and then one more with each factor taken in.
    stages = np.cumprod([timing, *(factor.odds[items] for factor in factors)], axis=0)
    # Each subject's evidence in each window, held to a multiple of what its timing alone gives.
    timed, in_all = (_by_subject(rows, subjects[items], odds, trials, len(hits)) for odds in stages[[0, -1]])
    ceilings = np.maximum(timed, PRIORS.most_strengthened * timed)
    totals, beliefs = pool(np.minimum(in_all, ceilings), len(trials) + unseen)
    weighted = totals + np.log([calendar.weight / len(PRIORS.windows) for calendar in every.calendars])
    if (total := float(np.logaddexp.reduce(weighted))) <= 0:
        return None

    # The best window names the parties. The total, which covers all windows, stays the evidence.
    best = int(weighted.argmax())
    items, stages, calendar = items[rows == best], stages[:, rows == best], every.calendars[best]
    periods = calendar.period_of(days)
    named = _named(beliefs[best], subjects[items], periods[items])
    taken = np.zeros(len(days), np.bool_)
    taken[items] = named[subjects[items]] & (stages[-1] >= 1)
    # A single date is kept only if it stands out, and can be no more than a near miss.
    dates = len(np.unique(periods[taken]))
    if not dates or (dates < PRIORS.fewest_dates and total < -np.log(ledger.engagement.alpha)):
        return None

    def evidence(odds: Floats) -> Floats:
        each = _by_subject(np.zeros_like(items), subjects[items], odds, trials, 1)[0]
        return np.asarray(np.minimum(each, ceilings[best]))

    # Many items at one date may share one honest cause, so no date may supply over half of the evidence.
    busiest = np.argmax(np.bincount(periods[items], np.log(stages[-1]).clip(0)))
    without = pool(evidence(np.where(periods[items] == busiest, 1, stages[-1])), len(trials) + unseen)[0]
    total -= max(float(totals[best] - 2 * max(float(without), 0)), 0)
    weights = np.diff([0, *(evidence(stage)[named].sum() for stage in stages)])
    chance = float(np.mean(1 / stages[0][taken[items]]))
    detail = (
        f"{int(taken.sum()):,} of {int(trials[named].sum()):,} {what} kept to "
        f"{counted(dates, calendar.name)}. By chance, {chance:.0%} would keep to one."
    )
    return TimingVerdict(calendar, taken, _terms(weights, total, detail, factors, taken))


def _terms(
    weights: Floats, total: float, detail: str, factors: Sequence[Factor], taken: Mask
) -> tuple[Term, ...]:
    """Name the weights of the timing and of each factor. What they have above the `total` is the search."""
    timing = Term(name="Timed to the reporting dates", kind="behaviour", weight=weights[0], detail=detail)
    further = (
        Term(name=factor.name, kind=factor.kind, weight=weight, detail=factor.detail(taken))
        for factor, weight in zip(factors, weights[1:], strict=True)
        if abs(weight) > 1e-9
    )
    places = float(np.exp(min(weights.sum() - total, 700)))
    return timing, *further, search_term(places, "choices of parties and reporting dates")


def _named(beliefs: Floats, subjects: Ints, periods: Ints) -> Mask:
    """Choose the subjects to name. One that serves at few dates beside the others needs more evidence."""
    dates = np.bincount(subjects[first_rows(group_numbers(subjects, periods))], minlength=len(beliefs))
    named = beliefs >= min(PRIORS.likely, beliefs.max())
    # The usual number of dates is that of the party behind the middle one of all the hits.
    usual = np.median(np.repeat(dates[named], dates[named])) if dates[named].any() else 0
    return np.asarray(named & ((2 * dates > usual) | (beliefs >= PRIORS.all_but_certain)))


def _by_subject(rows: Ints, subjects: Ints, odds: Floats, trials: Ints, height: int) -> Floats:
    """Give the log e-value of each subject in each row, from the odds of its hits. The rest are misses."""
    cells, size = rows * len(trials) + subjects, height * len(trials)
    by_share = [
        np.bincount(cells, np.log1p(odds * share / (1 - share)), size).reshape(height, -1)
        + trials * np.log1p(-share)
        for share in _SHARES
    ]
    return log_mean(np.array(by_share), axis=0)
