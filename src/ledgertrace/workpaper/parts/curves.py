"""The geometry of a finding's graphs of money over time. The template turns it into SVG."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import NamedTuple

from ledgertrace.books.money import UNIT
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.schedule import Curve, Money, Share
from ledgertrace.wording import MONTHS, listed, short_date
from ledgertrace.workpaper import words

WIDTH, HEIGHT = 760, 200
LEFT, RIGHT, TOP, BOTTOM = 84, WIDTH - 12, 22, HEIGHT - 24
_MOST_TICKS = 10
_MONTHS_BETWEEN_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 12000)
_MOST_LINES = 3
_MOVED = "Amount of each day's steps"


class Trace(NamedTuple):
    """One curve as SVG paths. Bars below zero are in `losses`, and all else is in `path`."""

    name: str
    path: str
    losses: str


@dataclass(frozen=True)
class Graph:
    """Curves that share their dates and their axis. Places are in the picture's own units."""

    title: str
    caption: str
    traces: list[Trace]
    is_bars: bool
    zero: float
    levels: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    marks: list[tuple[float, str]]  # reporting dates
    peak: tuple[float, float, str]  # the first curve's largest figure


def graphs(finding: Finding) -> list[Graph]:
    """Draw a finding's curves. One that has none shows what moved on each day."""
    curves = [curve for curve in finding.measures.curves if curve.points]
    if not curves:
        moved = Counter[date]()
        for step in finding.schedule:
            if step.date and step.amount:
                moved[step.date] += step.amount
        curves = [Curve(_MOVED, tuple((day, Money(total)) for day, total in moved.items()))] if moved else []
    together: dict[object, list[Curve]] = {}
    for curve in curves:
        days, kind = tuple(day for day, _ in curve.points), type(curve.points[0][1])
        together.setdefault(curve.name if _is_bars(curve) else (days, kind), []).append(curve)
    return [
        _graph(alike[start : start + _MOST_LINES], finding.currency)
        for alike in together.values()
        for start in range(0, len(alike), _MOST_LINES)
    ]


def _is_bars(curve: Curve) -> bool:
    """A figure of one date alone is a bar. A balance, which lasts until it changes, is a line."""
    is_at_marks = {day for day, _ in curve.points} <= set(curve.marks)
    return isinstance(curve.points[0][1], Share) or curve.name == _MOVED or is_at_marks


def _reporting_dates(curve: Curve) -> tuple[date, ...]:
    """Give a curve's marks, unless they only point out its losses."""
    return () if set(curve.marks) == {day for day, value in curve.points if value < 0} else curve.marks


def _graph(curves: Sequence[Curve], currency: str | None) -> Graph:
    first, is_bars = curves[0], _is_bars(curves[0])
    marks = sorted({day for curve in curves for day in _reporting_dates(curve)})
    days = [day.toordinal() for day in (first.points[0][0], first.points[-1][0], *marks)]
    margin = max((max(days) - min(days)) * (0.5 / len(first.points) if is_bars else 0.01), 1)
    start, stop = min(days) - margin, max(days) + margin
    values = [value for curve in curves for _, value in curve.points]
    levels = _axis_levels(min(0, *values), max(0, *values), values[0])
    low, high = levels[0][0], levels[-1][0]

    def x_of(day: date) -> float:
        return round(LEFT + (day.toordinal() - start) / (stop - start) * (RIGHT - LEFT), 1)

    def y_of(value: float) -> float:
        return round(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP), 1)

    traces = []
    for curve in curves:
        places = _thin_to_pixels([(x_of(day), y_of(value)) for day, value in curve.points])
        paths = _bars(places, y_of(0), curve.name == _MOVED) if is_bars else (_line(places), "")
        traces.append(Trace(curve.name, *paths))
    peak_day, peak = max(first.points, key=lambda point: abs(point[1]))
    unit = f" ({currency})" if currency and isinstance(peak, Money) else ""
    losses = sum(value < 0 for value in values) if isinstance(peak, Share) else 0
    caption = [f"Losses are in red: {losses:,} of {len(values):,} periods."] * isinstance(peak, Share)
    caption += ["Dashed lines mark the reporting dates."] * bool(marks)
    return Graph(
        title=listed([first.name, *(curve.name.lower() for curve in curves[1:])]) + unit,
        caption=" ".join(caption),
        traces=traces,
        is_bars=is_bars,
        zero=y_of(0),
        levels=[(y_of(level), label) for level, label in levels],
        ticks=[(x_of(day), label) for day, label in _date_ticks(math.ceil(start), math.floor(stop))],
        marks=[(x_of(day), short_date(day)) for day in marks],
        peak=(x_of(peak_day), y_of(peak), f"{words.figure(peak)} on {short_date(peak_day)}"),
    )


def _thin_to_pixels(places: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Keep the highest, the lowest and the last of the points that fall on one pixel."""
    kept = []
    for _, own in groupby(places, key=lambda place: int(place[0])):
        points = list(own)
        ends = {min(points, key=lambda p: p[1]), max(points, key=lambda p: p[1])} - {points[-1]}
        kept += [*sorted(ends), points[-1]]
    return kept


def _line(places: list[tuple[float, float]]) -> str:
    (x, y), rest = places[0], places[1:]
    return f"M{x} {y}" + "".join(f"H{x}V{y}" for x, y in rest) + "h2"


def _bars(places: list[tuple[float, float]], zero: float, is_daily: bool) -> tuple[str, str]:
    width = 2.0 if is_daily else round(min(max(0.7 * (RIGHT - LEFT) / len(places), 1), 28), 1)

    def bar(x: float, y: float) -> str:
        # A small loss must not vanish into the zero line.
        return f"M{x - width / 2:.1f} {zero}V{max(y, zero + 2) if y > zero else y}h{width}V{zero}z"

    return "".join(bar(x, y) for x, y in places if y <= zero), "".join(
        bar(x, y) for x, y in places if y > zero
    )


def _axis_levels(low: float, high: float, example: float) -> list[tuple[float, str]]:
    """Choose round levels that span the values, zero among them, and label them as `example` is written."""
    unit, suffix = (
        (UNIT, "") if isinstance(example, Money) else (0.01, "%") if isinstance(example, Share) else (1, "")
    )
    reach = (high - low) / unit or 1.0
    power = math.floor(math.log10(reach / 5))
    gap = next(digit * 10.0**power for digit in (1, 2, 5, 10, 20) if digit * 10.0**power * 5 >= reach)
    lowest, highest = math.floor(low / unit / gap), math.ceil(high / unit / gap)
    places = max(-math.floor(math.log10(gap)), 0)
    steps = range(lowest, max(highest, lowest + 1) + 1)
    return [(n * gap * unit, f"{n * gap:,.{places}f}{suffix}") for n in steps]


def _date_ticks(low: int, high: int) -> list[tuple[date, str]]:
    """Mark the starts of months or years, or both ends of a stretch that holds fewer than two."""
    first, last = date.fromordinal(max(low, 1)), date.fromordinal(min(high, date.max.toordinal()))
    months = range(first.year * 12 + first.month - (first.day == 1), last.year * 12 + last.month)
    every = next(gap for gap in _MONTHS_BETWEEN_TICKS if len(months) <= gap * _MOST_TICKS)
    ticks: list[tuple[date, str]] = []
    for year, month in (divmod(month, 12) for month in months if month % every == 0):
        label = MONTHS[month][:3] + (f" {year}" if month == 0 or not ticks else "")
        ticks.append((date(year, month + 1, 1), str(year) if every >= 12 else label))
    return ticks if ticks[1:] else [(day, short_date(day)) for day in (first, last)]
