"""A series of balances that dips, or steps up for good, at reporting dates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ledgertrace.books.money import UNIT, spell
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.period_end.reporting import Calendar, ReportingDates
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.series import Series, split_series
from ledgertrace.schemes.wording import counted, long_date

Values = NDArray[np.float64]

_FEWEST_PERIODS = 12
# Quarterly figures hold nothing between reporting dates to compare with.
_FEWEST_A_YEAR = 10
# A balance is compared with its level about half a month away, or the next period if that is further.
_COMPARISONS_A_YEAR = 24
# Ordinary seasons move a balance by less than this share of its level.
_DEEP = 0.2
# A step is this many times the series' ordinary movement.
_ABRUPT = 5


def _dips(before: Values, now: Values, after: Values) -> Values:
    level = np.fmin(before, after)
    return np.where(now < (1 - _DEEP) * level, level - now, 0)


def _steps(before: Values, now: Values, after: Values) -> Values:
    rise = now - before
    # A balance that is ever paid off is not one that only grows.
    kept = np.minimum.accumulate(now[::-1])[::-1] - before > rise / 2
    abrupt = rise > _ABRUPT * np.nanmedian(np.abs(rise))
    return np.where(abrupt & kept & ~(after - now > rise / 2), rise, 0)


_SHAPES: tuple[tuple[Callable[[Values, Values, Values], Values], str, str], ...] = (
    (_dips, "dips", "It recovers soon after, so the reported balance is lower than the usual one."),
    (_steps, "steps up", "It never comes down again, as if what was accrued was never settled."),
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
    leads, yearly = [], []
    for series in balances:
        days = np.array([(day - dates.first).days for day in series.days])
        # Each day of the book reports the latest figure on or before it.
        latest = np.searchsorted(days, np.arange(dates.length), side="right") - 1
        for shape, verb, meaning in _SHAPES:
            sizes = shape(*_with_neighbours(series))
            calendar, p_value = dates.best_calendar(
                (sizes[latest] > 0) & (latest >= 0), float(np.mean(sizes > 0))
            )
            if (p_value := after_search(p_value, len(_SHAPES) * len(balances))) > WORTH_A_LOOK:
                continue
            if calendar.name == "year end":
                yearly.append(series)
            else:
                periods = np.unique(latest[calendar.days].clip(0))
                leads.append(_lead(ledger, series, sizes, periods, calendar, (verb, meaning), p_value))
    routine = Routine(
        name="Yearly clean-downs and seasons",
        parties=sorted({series.name for series in yearly}),
        occurrences=len(yearly),
        reason="The balance moves once a year, as a covenant or a season would make it.",
    )
    return Screening(counted(len(balances), "balance"), leads, [routine] if yearly else [])


def _with_neighbours(series: Series) -> tuple[Values, Values, Values]:
    # A liability is often written as a negative number.
    values = series.values * np.sign(np.median(series.values) or 1)
    reach = max(1, round(series.periods_a_year / _COMPARISONS_A_YEAR))
    padded = np.pad(values, reach, constant_values=np.nan)
    return padded[: -2 * reach], values, padded[2 * reach :]


def _lead(
    ledger: Ledger,
    series: Series,
    sizes: Values,
    reported: NDArray[np.int64],
    calendar: Calendar,
    words: tuple[str, str],
    p_value: float,
) -> Lead:
    verb, meaning = words
    hits = reported[sizes[reported] > 0]
    largest = round(sizes[hits].max() * 100) * (UNIT // 100)
    states = np.where(sizes > 0, verb, "holds").astype(object)
    states[reported] += f" at {calendar.name}"
    return Lead(
        parties=(series.name,),
        p_value=p_value,
        money_p_value=1.0,  # a series has no movements to trace
        amount=largest,
        summary=(
            f"{series.name} {verb} by up to {spell(largest)} at {len(hits)} of "
            f"{counted(len(reported), calendar.name)}, from {long_date(series.days[hits[0]])} to "
            f"{long_date(series.days[hits[-1]])}, and seldom at other times. {meaning}"
        ),
        rows=ledger.rows(series.keys[max(hits[0] - 1, 0) : hits[-1] + 2]),
        pattern=describe(
            list(states), "Each period is a state: how the balance stands beside its neighbours."
        ),
    )
