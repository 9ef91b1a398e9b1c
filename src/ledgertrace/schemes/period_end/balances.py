"""A series of balances that dips, or steps up for good, at reporting dates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ledgertrace.books.money import CENT, spell
from ledgertrace.evidence.significance import after_search, at_least
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.period_end.reporting import FEWEST_DATES, Calendar, Days, ReportingDates
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.series import Series, split_series
from ledgertrace.schemes.wording import counted, listed, long_date

Values = NDArray[np.float64]

_FEWEST_PERIODS = 12
# Quarterly figures hold nothing between reporting dates to compare with.
_FEWEST_A_YEAR = 10
# A balance is compared with its level about half a month away, or the next period if that is further.
_COMPARISONS_A_YEAR = 24
# Ordinary seasons move a balance by less than this share of its level.
_DEEP = 0.4
# A step is this many times the series' ordinary movement.
_ABRUPT = 5
# While a scheme runs it dresses most reporting dates. A season hits one quarter end in four, or two.
_MOST_DATES = 0.7
# A third party's balance has its own noise, so it takes up the dip only to within this share.
_TAKEN_UP = 0.4


@dataclass(frozen=True)
class _Shape:
    measure: Callable[[Values, Values, Values], Values]
    verb: str
    meaning: str


@dataclass(frozen=True)
class _Dressing:
    """A series with a shape at reporting dates. `sizes` has its size in each period, or 0."""

    series: Series
    shape: _Shape
    sizes: Values
    calendar: Calendar
    reported: Days
    p_value: float

    @property
    def hits(self) -> Days:
        return self.reported[self.sizes[self.reported] > 0]

    @property
    def is_regular(self) -> bool:
        running = (self.reported >= self.hits[0]) & (self.reported <= self.hits[-1])
        return self.calendar.name != "year end" and len(self.hits) >= _MOST_DATES * int(running.sum())


def _dips(before: Values, now: Values, after: Values) -> Values:
    level = np.fmin(before, after)
    return np.where(now < (1 - _DEEP) * level, level - now, 0)


def _steps(before: Values, now: Values, after: Values) -> Values:
    rise = now - before
    # A balance that is ever paid off is not one that only grows.
    kept = np.minimum.accumulate(now[::-1])[::-1] - before > rise / 2
    abrupt = rise > _ABRUPT * np.nanmedian(np.abs(rise))
    return np.where(abrupt & kept & ~(after - now > rise / 2), rise, 0)


_SHAPES = (
    _Shape(_dips, "dips", "It recovers soon after, so the reported balance is lower than the usual one."),
    _Shape(_steps, "steps up", "It never comes down again, as if what was accrued was never settled."),
)


def screen_balances(ledger: Ledger, dates: ReportingDates) -> Screening:
    """Test each series of balances for a shape that keeps to a reporting calendar."""
    balances = [
        series
        for series in split_series(ledger, _FEWEST_PERIODS)
        if series.returns is None and series.periods_a_year >= _FEWEST_A_YEAR
    ]
    if not balances:
        raise CannotTestError(f"it needs a journal, or {_FEWEST_PERIODS} monthly or more frequent balances")
    # Having a shape says nothing about its dates, so only the balances that have one count as searched.
    shaped = [
        (series, shape, sizes)
        for series in balances
        for shape in _SHAPES
        if np.count_nonzero(sizes := shape.measure(*_with_neighbours(series))) >= FEWEST_DATES
    ]
    tested = (_test(*each, dates, len(shaped)) for each in shaped)
    found = [dressing for dressing in tested if dressing.p_value <= WORTH_A_LOOK]
    seasonal = [dressing for dressing in found if not dressing.is_regular]
    routine = Routine(
        name="Yearly clean-downs and seasons",
        parties=sorted({dressing.series.name for dressing in seasonal}),
        occurrences=sum(len(dressing.hits) for dressing in seasonal),
        reason="The balance moves once or twice a year, as a covenant or a season would make it.",
    )
    leads = [_lead(ledger, dressing, balances) for dressing in found if dressing.is_regular]
    return Screening(counted(len(balances), "balance"), leads, [routine] if seasonal else [])


def _test(series: Series, shape: _Shape, sizes: Values, dates: ReportingDates, searched: int) -> _Dressing:
    days = np.array([(day - dates.first).days for day in series.days])
    # Each day of the book reports the latest figure on or before it.
    latest = np.searchsorted(days, np.arange(dates.length), side="right") - 1
    calendar, p_value = dates.best_calendar((sizes[latest] > 0) & (latest >= 0), float(np.mean(sizes > 0)))
    reported = np.unique(latest[calendar.days].clip(0))
    return _Dressing(series, shape, sizes, calendar, reported, after_search(p_value, searched))


def _with_neighbours(series: Series) -> tuple[Values, Values, Values]:
    # A liability is often written as a negative number.
    values = series.values * np.sign(np.median(series.values) or 1)
    reach = max(1, round(series.periods_a_year / _COMPARISONS_A_YEAR))
    padded = np.pad(values, reach, constant_values=np.nan)
    return padded[: -2 * reach], values, padded[2 * reach :]


def _chance_of_standing_in(dressing: _Dressing, other: Series) -> float:
    """The chance that another balance would so often swell by just what this one lost."""
    if other is dressing.series or other.days != dressing.series.days:
        return 1.0
    before, now, after = _with_neighbours(other)
    swell, hits = now - np.fmax(before, after), dressing.hits
    matches = np.count_nonzero(np.abs(swell[hits] / dressing.sizes[hits] - 1) <= _TAKEN_UP)
    elsewhere = np.abs(np.delete(swell, hits) / np.median(dressing.sizes[hits]) - 1) <= _TAKEN_UP
    chance = (np.count_nonzero(elsewhere) + 0.5) / (len(elsewhere) + 1)
    return at_least(int(matches), len(hits), float(chance)) if matches >= FEWEST_DATES else 1.0


def _lead(ledger: Ledger, dressing: _Dressing, balances: list[Series]) -> Lead:
    series, hits, calendar = dressing.series, dressing.hits, dressing.calendar
    chances = [after_search(_chance_of_standing_in(dressing, other), len(balances)) for other in balances]
    others = [other for other, chance in zip(balances, chances, strict=True) if chance <= WORTH_A_LOOK]
    names = [other.name for other in others]
    largest = round(dressing.sizes[hits].max() * 100) * CENT
    states = np.where(dressing.sizes > 0, dressing.shape.verb, "holds").astype(object)
    states[dressing.reported] += f" at {calendar.name}"
    stretch = slice(max(hits[0] - 1, 0), hits[-1] + 2)
    return Lead(
        parties=(series.name, *names),
        p_value=dressing.p_value,
        money_p_value=after_search(min(chances), len(balances)),
        amount=largest,
        summary=(
            f"{series.name} {dressing.shape.verb} by up to {spell(largest)} at {len(hits)} of "
            f"{counted(len(dressing.reported), calendar.name)}, from {long_date(series.days[hits[0]])} to "
            f"{long_date(series.days[hits[-1]])}, and seldom at other times. {dressing.shape.meaning}"
            + (f" On the same dates about the same amount appears in {listed(names)}." if names else "")
        ),
        rows=ledger.rows(np.concatenate([each.keys[stretch] for each in (series, *others)])),
        pattern=describe(
            list(states), "Each period is a state: how the balance stands beside its neighbours."
        ),
        cycle=(series.name, names[0]) if names else (),
    )
