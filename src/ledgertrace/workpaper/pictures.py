"""The geometry of the page's pictures. The templates turn it into SVG."""

import math
import textwrap
from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.books.population import Population
from ledgertrace.drawing import Branch, context_tree
from ledgertrace.schemes.pattern import ContextRow
from ledgertrace.schemes.scheme import Lead
from ledgertrace.schemes.wording import counted
from ledgertrace.workpaper import words

_BARS = 120  # about three days each, in a year's books
_MOST_TICKS = 13
_MONTHS_BETWEEN_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 12000)
_MOST_STOPS = 8
_LETTERS_IN_A_LINE = 40


@dataclass(frozen=True)
class Timeline:
    """An episode within its book. Places run from 0 at the book's start to 1 at its end."""

    book: str
    episode: str
    start: float
    stop: float
    bars: list[tuple[float, float]]  # the place, and the height as a share of the tallest
    bar_width: float
    tallest: int
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Stop:
    """A party, account or state in a cycle, and what went from it to the next."""

    name: str
    lines: list[str]
    onward: str


def timeline(rows: pl.DataFrame, population: Population) -> Timeline | None:
    """Place a finding's rows in their files' period, or among their steps where there are no dates."""
    files = rows["file"].unique().to_list()
    if "date" in rows.columns:
        places = rows["date"].drop_nulls().to_physical().to_numpy() + date(1970, 1, 1).toordinal()
        sources = [source for source in population.sources if source.file in files]
        ends = [day.toordinal() for s in sources for day in (s.first_date, s.last_date) if day]
    elif "step" in rows.columns:
        places = rows["step"].drop_nulls().to_numpy()
        steps = [book.records["step"] for book in population.books if "step" in book.records.columns]
        ends = pl.concat(steps).to_frame().select(low=pl.min("step"), high=pl.max("step")).row(0)  # type: ignore[assignment]
    else:
        return None
    first, last = int(places.min()), int(places.max())
    low, high = min(first, *ends, last), max(first, *ends, last)
    length = high - low + 1
    width = math.ceil(length / _BARS)
    bins, counts = np.unique((places - low) // width, return_counts=True)
    dated = "date" in rows.columns
    ticks = _date_ticks(date.fromordinal(low), date.fromordinal(high)) if dated else _step_ticks(low, high)

    def spell_span(a: int, b: int) -> str:
        return words.period(date.fromordinal(a), date.fromordinal(b)) if dated else f"steps {a:,} to {b:,}"

    return Timeline(
        book=spell_span(low, high),
        episode=spell_span(first, last),
        start=(first - low) / length,
        stop=(last - low + 1) / length,
        bars=list(zip((bins * (width / length)).tolist(), (counts / counts.max()).tolist(), strict=True)),
        bar_width=width / length,
        tallest=int(counts.max()),
        ticks=[((place - low) / length, label) for place, label in ticks],
    )


def _date_ticks(first: date, last: date) -> list[tuple[int, str]]:
    """Mark the starts of months or years, or just the first day of a book that holds none."""
    months = range(first.year * 12 + first.month - (first.day == 1), last.year * 12 + last.month)
    every = next(gap for gap in _MONTHS_BETWEEN_TICKS if len(months) <= gap * _MOST_TICKS)
    ticks: list[tuple[int, str]] = []
    for year, month in (divmod(month, 12) for month in months if month % every == 0):
        label = f"{words.MONTHS[month]} {year}" if month == 0 or not ticks else words.MONTHS[month]
        ticks.append((date(year, month + 1, 1).toordinal(), str(year) if every >= 12 else label))
    return ticks or [(first.toordinal(), words.day(first))]


def _step_ticks(first: int, last: int) -> list[tuple[int, str]]:
    gaps = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
    every = next(gap for gap in gaps if last - first < gap * (_MOST_TICKS - 3))
    return [(step, f"{step:,}") for step in range(first + -first % every, last + 1, every)]


def cycle(lead: Lead) -> list[Stop]:
    """List the stops of a lead's cycle, each with the traced money that went on to the next."""
    times: Counter[tuple[str, str]] = Counter()
    totals: Counter[tuple[str, str]] = Counter()
    for step in lead.trace:
        times[step.source, step.target] += 1
        totals[step.source, step.target] += step.amount
    stops = [
        _stop(leg[0], f"{spell(totals[leg])} in {counted(times[leg], 'movement')}" if times[leg] else "")
        for leg in zip(lead.cycle, lead.cycle[1:] + lead.cycle[:1], strict=True)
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
