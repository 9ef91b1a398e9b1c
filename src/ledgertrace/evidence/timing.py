"""Two tests of time: whether activity bunches at period ends, and whether a balance drifts away."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ledgertrace.errors import InputError
from ledgertrace.models.arrays import Floats, Ints, whole_number
from ledgertrace.models.frames import read_times
from ledgertrace.models.saving import Saved, tupled
from ledgertrace.models.summary import MOST_ROWS, Shown, Summary
from ledgertrace.models.threads import one_thread

# Each kind of period's months, and the weeks around its end that are compared.
PERIODS = {"month": (1, 4), "quarter": (3, 12), "year": (12, 52)}
# A balance is averaged over this many stretches at most, so that quick swings cannot hide a slow drift.
STRETCHES = 24
FEWEST_BALANCES = 6
# By default an honest difference halves within this share of the series, or within one step if that is more.
HALF_LIFE_SHARE = 1 / 40
BISECTIONS = 100


class _TimingTest(Shown, Saved):
    def _saved(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def _loaded(cls, fields: dict[str, Any]) -> Self:
        return cls(**{name: tupled(value) for name, value in fields.items()})


@dataclass(frozen=True, repr=False)
class Bunching(_TimingTest):
    """The closing days were the busiest in `hits` periods, where chance would give `expected`.

    For each period that could be judged, `ends` holds its last day as ISO text, `closing` the activity in its
    closing days, and `usual` the mean activity on the same weekdays of the weeks around.
    """

    p_value: float
    hits: int
    expected: float
    ends: tuple[str, ...]
    closing: tuple[float, ...]
    usual: tuple[float, ...]

    def summary(self) -> Summary:
        """List the periods."""
        headline = (
            f"The close was busiest in {self.hits} of {len(self.ends)} periods, against "
            f"{self.expected:.1f} expected, p = {self.p_value:.2g}"
        )
        periods = zip(self.ends, self.closing, self.usual, strict=True)
        rows = [(end, f"{closing:,.1f}", f"{usual:,.1f}") for end, closing, usual in periods]
        return Summary(headline, ("period ends", "closing days", "usual"), rows[:MOST_ROWS], len(rows))

    def draw(self) -> str:
        """Draw each period's closing days against its usual ones, in SVG."""
        from ledgertrace import drawing

        return drawing.line_chart({"closing days": self.closing, "usual": self.usual}, "Activity by period")


def period_end_bunching(
    dates: Any,
    amounts: ArrayLike | None = None,
    *,
    period: Literal["month", "quarter", "year"] = "month",
    days: int = 3,
    year_end: int = 12,
    peers: Any = None,
) -> Bunching:
    """Test whether items, or their `amounts` if given, bunch in the last `days` days (1 to 7) of each period.

    Each close is compared with the same weekdays of the weeks around it, and a period counts once. So
    batches, weekly rhythm and growth are no evidence.

    Parameters
    ----------
    dates, amounts
        Each item's date and, to weigh it, its amount.
    period, days
        The close is the last `days` days, from 1 to 7, of each month, quarter or year.
    year_end
        The month that ends the financial year.
    peers
        The dates of comparable items, whose own bunching is then allowed for.

    Returns
    -------
    A `Bunching`, with its `p_value`, the periods whose close was busiest (`hits`), and the number `expected`.

    >>> ends = np.arange("2025-02", "2026-02", dtype="datetime64[M]").astype("datetime64[D]") - 1
    >>> result = period_end_bunching([*ends, *ends, *(ends - 14)])
    >>> result.hits, result.p_value < 0.001
    (12, True)
    """
    if period not in PERIODS:
        raise InputError(f"period must be 'month', 'quarter' or 'year', not {period!r}.")
    (months, weeks), own = PERIODS[period], _day_numbers(dates)
    sizes = np.ones(len(own)) if amounts is None else np.abs(np.asarray(amounts, dtype=np.float64))
    if sizes.shape != own.shape or not np.isfinite(sizes).all():
        raise InputError(f"amounts must hold one finite number for each of the {len(own)} dates.")
    others = None if peers is None else _day_numbers(peers)
    seen = own if others is None else np.append(own, others)
    first, last = seen.min(), seen.max()
    first_month, last_month = np.array([first, last]).astype("datetime64[D]").astype("datetime64[M]")
    span = np.arange(first_month, last_month + 1)
    closes = span[(span.astype(np.int64) + 1 - whole_number("year_end", year_end, 1, 12)) % months == 0]
    # A row a period, and a column a window. The close comes first.
    shifts = 7 * np.roll(np.arange(weeks) - weeks // 2, -(weeks // 2))
    stops = (closes + 1).astype("datetime64[D]").astype(np.int64)[:, None] + shifts
    starts = stops - whole_number("days", days, 1, 7)
    compared = ((starts >= first) & (stops <= last + 1)) | (shifts == 0)
    activity = _totals(own, sizes, starts, stops) * compared
    norm = (1.0 if others is None else _totals(others, np.ones(len(others)), starts, stops) + 1) * compared

    judged = (activity.sum(axis=1) > 0) & (compared.sum(axis=1) > 1)
    activity, norm, windows = activity[judged], norm[judged], compared[judged].sum(axis=1)
    rates = (activity / np.maximum(norm, 1)).round(6)
    hits = int((rates[:, 0] > rates[:, 1:].max(axis=1)).sum())
    # If a period's items come as one batch, it lands on the close as often as the peers' items do.
    chances = np.maximum(1 / windows, norm[:, 0] / norm.sum(axis=1))
    distribution = np.ones(1)
    for chance in chances:
        distribution = np.convolve(distribution, [1 - chance, chance])
    return Bunching(
        p_value=min(float(distribution[hits:].sum()), 1.0),
        hits=hits,
        expected=float(chances.sum()),
        ends=tuple((stops[judged, 0] - 1).astype("datetime64[D]").astype(str).tolist()),
        closing=tuple(activity[:, 0].tolist()),
        usual=tuple((activity[:, 1:].sum(axis=1) / (windows - 1)).tolist()),
    )


def _day_numbers(dates: Any) -> Ints:
    times = read_times(dates)
    if times.dtype.kind != "M" or not len(times):
        raise InputError("Give one or more dates, as dates or ISO text.")
    return times.astype("datetime64[D]").astype(np.int64)


def _totals(days: Ints, sizes: Floats, starts: Ints, stops: Ints) -> Floats:
    first = days.min()
    running = np.append(0.0, np.cumsum(np.bincount(days - first, sizes)))
    totals: Floats = running.take(stops - first, mode="clip") - running.take(starts - first, mode="clip")
    return totals


@dataclass(frozen=True, repr=False)
class Drift(_TimingTest):
    """`levels` are the balance's means over equal stretches, and `change` is the last less the first."""

    p_value: float
    change: float
    half_life: float
    levels: tuple[float, ...]

    def summary(self) -> Summary:
        """List the levels."""
        headline = (
            f"The balance moved by {self.change:,.2f}; p = {self.p_value:.2g} if it returns halfway within "
            f"{self.half_life:,.1f} steps"
        )
        rows = [(str(index + 1), f"{level:,.2f}") for index, level in enumerate(self.levels)]
        return Summary(headline, ("stretch", "mean balance"), rows)

    def draw(self) -> str:
        """Draw the levels, in SVG."""
        from ledgertrace import drawing

        return drawing.line_chart({"mean balance": self.levels}, "Balance by stretch")


@one_thread
def balance_drift(balances: ArrayLike, half_life: float | None = None) -> Drift:
    """Test whether evenly spaced balances wander or grow, against the null that they return to a level.

    The statistic is the likelihood ratio of a random walk with a trend to a first-order autoregression, on
    the means of up to 24 stretches, which are taken to be normal.

    Parameters
    ----------
    balances
        The figures, in order of time.
    half_life
        The steps within which a departure from the level halves, under the null. The default is a fortieth of
        the series, and at least 1.

    Returns
    -------
    A `Drift`, with its `p_value` and the `change` in level.

    >>> noise = np.random.default_rng(0).normal(size=250)
    >>> balance_drift(noise).p_value > 0.1, balance_drift(noise + np.arange(250) / 10).p_value < 0.001
    (True, True)
    """
    series = np.asarray(balances, dtype=np.float64)
    if series.ndim != 1 or len(series) < FEWEST_BALANCES or not np.isfinite(series).all():
        raise InputError(f"Give at least {FEWEST_BALANCES} balances, in order, with none missing.")
    half_life = max(HALF_LIFE_SHARE * len(series), 1.0) if half_life is None else float(half_life)
    if not 0 < half_life <= len(series):
        raise InputError(f"half_life must be above 0 and at most the {len(series)} steps, not {half_life!r}.")
    width = math.ceil(len(series) / STRETCHES)
    # The oldest few balances are dropped, so that the stretches are equal.
    levels = series[len(series) % width :].reshape(-1, width).mean(axis=1)
    moves, p_value = np.diff(levels), 1.0
    if np.abs(moves).max() > 1e-12 * np.abs(series).max():
        differences = np.diff(np.eye(len(levels)), axis=0)
        returning = differences @ _covariance(len(levels), width, half_life) @ differences.T
        drifting = np.eye(len(moves)) + 1 + returning / returning[0, 0]
        # In these coordinates the null's moves are independent, and the alternative's have these variances.
        whitening = np.linalg.inv(np.linalg.cholesky(returning))
        variances, axes = np.linalg.eigh(whitening @ drifting @ whitening.T)
        squares = (whitening @ moves @ axes) ** 2
        p_value = _chance_negative(1 / variances - (squares / variances).sum() / squares.sum())
    return Drift(p_value, float(levels[-1] - levels[0]), half_life, tuple(levels.tolist()))


def _covariance(count: int, width: int, half_life: float) -> Floats:
    """Give the covariances of an autoregression's sums over consecutive stretches."""
    kept = 0.5 ** (np.arange(width + 1) / half_life)
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    own = 2 * (width - np.arange(width)) @ kept[:-1] - width
    between = kept[1] * kept[:-1].sum() ** 2 * kept[-1] ** np.maximum(lags - 1, 0)
    return np.where(lags, between, own)


def _chance_negative(weights: Floats) -> float:
    """Give the chance that a weighted sum of squared normals is below 0, by the saddlepoint approximation."""
    weights = weights / np.abs(weights).max()
    weights = np.append(weights, [1e-12, -1e-12])  # so that either sign is possible
    # The saddle is where the slope of the cumulant function is zero. That slope rises, so bisection finds it.
    low, high = 0.5 / weights.min(), 0.5 / weights.max()
    for _ in range(BISECTIONS):
        saddle = (low + high) / 2
        low, high = (saddle, high) if (weights / (1 - 2 * saddle * weights)).sum() < 0 else (low, saddle)
        if high - low < 1e-10 * max(abs(saddle), 1):
            break
    root = math.copysign(math.sqrt(max(np.log1p(-2 * saddle * weights).sum(), 0.0)), saddle)
    spread = saddle * math.sqrt(2 * ((weights / (1 - 2 * saddle * weights)) ** 2).sum())
    return 0.5 if abs(root) < 1e-4 else math.erfc(-(root + math.log(spread / root) / root) / math.sqrt(2)) / 2
