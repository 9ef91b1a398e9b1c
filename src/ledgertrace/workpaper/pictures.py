"""The geometry of the page's pictures. The templates turn it into SVG."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, groupby, islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ledgertrace.books.money import spell
from ledgertrace.books.population import Population
from ledgertrace.drawing import Branch, context_tree
from ledgertrace.schemes.pattern import ContextRow
from ledgertrace.schemes.scheme import Lead
from ledgertrace.wording import MONTHS, counted, short_date
from ledgertrace.workpaper import words

_EPOCH = date(1970, 1, 1).toordinal()
_MOST_BARS = 120
_MOST_FIGURES = 800  # a series is drawn period by period, as long as each can have a pixel
_MOST_TICKS = 13
_MONTHS_BETWEEN_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 12000)
_MOST_STOPS = 8
_LETTERS_IN_A_LINE = 40
_MOST_RUNS, _LETTERS_IN_A_STRIP = 16, 320  # about six lines


@dataclass(frozen=True)
class Timeline:
    """An episode within its book. Places run from 0 at the book's start to 1 at its end."""

    book: str
    episode: str
    start: float
    stop: float
    bars: list[tuple[float, float]]  # the place, and the height as a share of the picture's
    bar_width: float
    bar_meaning: str
    zero: float  # where bars start, which is above the axis if some are negative
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Stop:
    """A party, account or state in a cycle, and what went from it to the next."""

    name: str
    lines: list[str]
    onward: str


def timeline(rows: pl.DataFrame, population: Population) -> Timeline | None:
    """Place a finding's rows in their files' period, or among the book's steps where there are no dates."""
    if "date" in rows.columns:
        files = rows["file"].unique().to_list()
        sources = [source for source in population.sources if source.file in files]
        ends = [day.toordinal() for s in sources for day in (s.first_date, s.last_date) if day]
        days = rows.drop_nulls("date").with_columns(place=pl.col("date").to_physical() + _EPOCH)
        return _timeline(days, ends, _DAYS)
    if "step" in rows.columns:
        steps = pl.concat(book.records["step"] for book in population.books if "step" in book.records.columns)
        return _timeline(
            rows.drop_nulls("step").with_columns(place="step"), steps.drop_nulls().to_numpy(), _STEPS
        )
    return None


def _timeline(rows: pl.DataFrame, book: ArrayLike, scale: "_Scale") -> Timeline:
    places = rows["place"].to_numpy()
    first, last = int(places.min()), int(places.max())
    extent = np.append(book, [first, last])
    low, high = int(extent.min()), int(extent.max())
    length = high - low + 1
    if "value" in rows.columns and rows["place"].is_unique().all() and len(rows) <= _MOST_FIGURES:
        starts, heights = places, rows["value"].fill_null(0).to_numpy()
        width = max((last - first) // len(rows), 1)
        meaning = f"Each bar is one period's figure, from {heights.min():,.10g} to {heights.max():,.10g}."
    else:
        # Bars of whole weeks keep weekends from showing as a false rhythm.
        width = (
            1 if length <= _MOST_BARS else scale.round_to * math.ceil(length / _MOST_BARS / scale.round_to)
        )
        starts, heights = np.unique(places - (places - first) % width, return_counts=True)
        span = counted(width, scale.unit)
        meaning = f"Each bar counts the finding's source rows in {span}, up to {heights.max():,}."
    lowest = min(heights.min(), 0)
    reach = float(max(heights.max(), 0) - lowest) or 1.0
    return Timeline(
        book=scale.span(low, high),
        episode=scale.span(first, last),
        start=(first - low) / length,
        stop=(last - low + 1) / length,
        bars=list(zip(((starts - low) / length).tolist(), (heights / reach).tolist(), strict=True)),
        bar_width=width / length,
        bar_meaning=meaning,
        zero=float(-lowest / reach),
        ticks=[((place - low) / length, label) for place, label in scale.ticks(low, high)],
    )


def _date_ticks(low: int, high: int) -> list[tuple[int, str]]:
    """Mark the starts of months or years, or just the first day of a book that holds none."""
    first, last = date.fromordinal(low), date.fromordinal(high)
    months = range(first.year * 12 + first.month - (first.day == 1), last.year * 12 + last.month)
    every = next(gap for gap in _MONTHS_BETWEEN_TICKS if len(months) <= gap * _MOST_TICKS)
    ticks: list[tuple[int, str]] = []
    for year, month in (divmod(month, 12) for month in months if month % every == 0):
        label = MONTHS[month][:3] + (f" {year}" if month == 0 or not ticks else "")
        ticks.append((date(year, month + 1, 1).toordinal(), str(year) if every >= 12 else label))
    return ticks or [(low, short_date(first))]


def _step_ticks(first: int, last: int) -> list[tuple[int, str]]:
    gaps = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    every = next(gap for gap in gaps if last - first < gap * (_MOST_TICKS - 3))
    return [(step, f"{step:,}") for step in range(first + -first % every, last + 1, every)]


class _Scale(NamedTuple):
    unit: str
    round_to: int
    span: Callable[[int, int], str]
    ticks: Callable[[int, int], list[tuple[int, str]]]


_DAYS = _Scale("day", 7, lambda *ends: words.period(*map(date.fromordinal, ends)), _date_ticks)
_STEPS = _Scale("step", 10, lambda first, last: f"steps {first:,} to {last:,}", _step_ticks)


def runs(states: list[str]) -> list[tuple[str, int]]:
    """Give the start of a sequence, with each unbroken run of one state counted."""
    start = [(state, len(list(run))) for state, run in islice(groupby(states), _MOST_RUNS)]
    letters = accumulate(len(state) for state, _ in start[:-1])
    return start[: 1 + sum(total < _LETTERS_IN_A_STRIP for total in letters)]


def on_cycle(lead: Lead) -> int:
    """Count the traced movements that follow the lead's cycle."""
    legs = set(_legs(lead))
    return sum((step.source, step.target) in legs for step in lead.trace)


def _legs(lead: Lead) -> list[tuple[str, str]]:
    return list(zip(lead.cycle, lead.cycle[1:] + lead.cycle[:1], strict=True))


def cycle(lead: Lead) -> list[Stop]:
    """List the stops of a lead's cycle, each with the traced money that went on to the next."""
    times: Counter[tuple[str, str]] = Counter()
    totals: Counter[tuple[str, str]] = Counter()
    for step in lead.trace:
        times[step.source, step.target] += 1
        totals[step.source, step.target] += step.amount
    stops = [
        _stop(leg[0], f"{spell(totals[leg])} in {counted(times[leg], 'movement')}" if times[leg] else "")
        for leg in _legs(lead)
    ]
    if len(stops) <= _MOST_STOPS:
        return stops
    return [*stops[: _MOST_STOPS - 2], _stop(f"{len(stops) - _MOST_STOPS + 1} more in turn", ""), stops[-1]]


def tree(contexts: list[ContextRow], title: str) -> str:
    """Draw the contexts of a fitted tree under their parents."""
    branches = (Branch(row.context, row.follows, row.count / (row.total or 1), row.total) for row in contexts)
    return context_tree(branches, title)


def _stop(name: str, onward: str) -> Stop:
    lines = textwrap.wrap(name, _LETTERS_IN_A_LINE, max_lines=2, placeholder="…", drop_whitespace=False)
    return Stop(name, lines, onward)
