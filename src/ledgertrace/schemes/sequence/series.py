"""Series: a stretch of figures that copies an earlier stretch, or that goes round a cycle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ledgertrace.encoding.events import BANDS, series_bands, series_moves
from ledgertrace.evidence.episodes import find_episodes
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.series import SeriesTable, quantiles, series_table
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.schedule import Step
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.schemes.sequence.events import episode_leads
from ledgertrace.schemes.sequence.priors import PRIORS

_FEWEST_FIGURES = 18
# A series is seasonal if its ranks resemble last season's this closely, in each third of its history.
_SEASONAL = 0.25
# Figures are near copies if they differ by this share of the interquartile range.
_NEAR = 0.15
_FOLLOWS_CALENDAR = "The figures follow the calendar in the same way throughout their history."
_DAILY = 200  # periods a year, from which the season is the week
# A calm or rounded series hovers round a few values, so a figure's chance is also judged among this many.
_RECENT = 12
# Comparing every lag is quadratic. A very long series is compared at the shortest lags that fit in this.
_MOST_COMPARISONS = 2_000_000


class _CopiedRun(NamedTuple):
    weight: float  # allows for every start and lag
    start: int
    stop: int
    lag: int


_NO_COPY = _CopiedRun(0.0, 0, 0, 0)


class _Screen(NamedTuple):
    """What became of each series that is long enough."""

    copies: list[Lead]
    seasonal: list[str]
    seasons: dict[str, int]  # for each of the others, the periods in a season


def gather_series(ledger: Ledger) -> tuple[Ledger, str]:
    """Count the series that are long enough."""
    lengths = series_table(ledger).lengths
    if not len(lengths := lengths[lengths >= _FEWEST_FIGURES]):
        raise CannotTestError(f"no series has the {_FEWEST_FIGURES} figures that it takes to see repetition")
    return ledger, f"{len(lengths):,} series with {lengths.sum():,} figures"


def copy_leads(ledger: Ledger) -> list[Lead]:
    """Report the series that copy their own earlier figures."""
    return _screen(ledger).copies


@view
def _screen(ledger: Ledger) -> _Screen:
    table, moves = series_table(ledger), series_moves(ledger)
    rows = np.flatnonzero(table.lengths >= _FEWEST_FIGURES)
    copies, seasonal, seasons = [], [], {}
    spreads = quantiles(moves, 0.75) - quantiles(moves, 0.25)
    for row in rows.tolist():
        values, moved = table.values[row, : table.lengths[row]], moves[row][~np.isnan(moves[row])]
        name, season = table.names[row], _season(table.periods_a_year[row])
        lags = np.arange(2, len(moved))
        # Last season's figures are near this season's anyway, and a season may repeat each quarter too.
        near_lags = off_season = lags[lags % season > 0] if season > 1 else lags
        if is_seasonal := _is_seasonal(moved, season) or _is_quarterly(moved, season):
            seasonal.append(name)
            lags, near_lags = off_season, lags[np.gcd(lags, season) == 1]
        usual_lags = [1, season] if is_seasonal else [1]
        exact = _best_copy(values, 0.0, lags, usual_lags)
        near = _best_copy(moved, _NEAR * spreads[row], near_lags, usual_lags)
        if max(exact, near).weight > math.log(2 * len(rows) / WORTH_A_LOOK):
            lost = len(values) - len(moved)
            copy = max(exact, near._replace(start=near.start + lost, stop=near.stop + lost))
            copies.append(_copy_lead(table, row, copy, copy is exact, len(rows)))
        elif not is_seasonal:
            seasons[name] = season
    return _Screen(copies, seasonal, seasons)


def rank_cycle_leads(ledger: Ledger) -> Iterator[Lead | Cleared]:
    """Search the series that are neither copied nor seasonal for episodes in their ranks."""
    bands, (_, seasonal, seasons) = series_bands(ledger), _screen(ledger)
    yield from (Cleared(name, _FOLLOWS_CALENDAR) for name in seasonal)
    rest = bands.take([at for at, name in enumerate(bands.subjects) if name in seasons])
    for episode in find_episodes(rest, WORTH_A_LOOK) if len(rest) else []:
        # Going back and forth is volatility, and hovering between two bands is a trend.
        heights = [BANDS.index(state) for state in episode.cycle]
        is_long = episode.hits >= PRIORS.fewest_laps * len(heights)
        is_cycle = len(heights) > 2 and max(heights) - min(heights) > 1
        if is_long and is_cycle and len(heights) != seasons[episode.name]:
            yield from episode_leads(rest, [episode])


def _season(periods_a_year: float) -> int:
    """Count the periods in a year, or in a week for daily figures."""
    return max(round(periods_a_year / 52 if periods_a_year >= _DAILY else periods_a_year), 1)


def _is_seasonal(moves: Floats, season: int) -> bool:
    if season < 2 or len(moves) < season + 12:
        return False
    ordered = np.sort(moves)
    ranks = (ordered.searchsorted(moves) + ordered.searchsorted(moves, "right")) / (2 * len(moves)) - 0.5
    agreement = ranks[season:] * ranks[:-season] / max(float(np.mean(ranks**2)), 1e-9)
    return bool(min(part.mean() for part in np.array_split(agreement, 3)) > _SEASONAL)


def _is_quarterly(moves: Floats, season: int) -> bool:
    """Tell a quarterly rhythm from smoothness, which shows at a shorter lag too."""
    return season % 4 == 0 and _is_seasonal(moves, season // 4) and not _is_seasonal(moves, season // 4 - 1)


def _best_copy(values: Floats, tolerance: float, lags: Ints, usual_lags: list[int]) -> _CopiedRun:
    """Bet on each figure being within `tolerance` of the one some lag before, and find the best run."""
    if not len(lags := lags[: max(_MOST_COMPARISONS // len(values), _RECENT)]):
        return _NO_COPY
    reach, kept, ordered = max(int(lags[-1]), _RECENT, *usual_lags), PRIORS.copied_share, np.sort(values)
    # Row k says whether each figure is like the one k periods earlier.
    earlier = sliding_window_view(np.append(np.full(reach, np.nan), values), len(values))[::-1]
    alike = np.abs(earlier - values) <= tolerance
    common = ordered.searchsorted(values + tolerance, "right") - ordered.searchsorted(values - tolerance)
    chance = np.maximum(common / len(values), alike[1 : _RECENT + 1].mean(axis=0))
    # A figure that stays as it was, like a fixed rent or each Monday's three days of interest, says nothing.
    gains = np.log(kept / chance + 1 - kept) * ~alike[usual_lags].any(axis=0)
    search = math.log(len(lags) * len(values))
    # Most lags could not pay for the search even if nothing were lost on their misses.
    if not len(lags := lags[(alike @ gains)[lags] > search]):
        return _NO_COPY
    running = np.zeros((len(lags), len(values) + 1))
    np.cumsum(np.where(alike[lags], gains, math.log(1 - kept)), axis=1, out=running[:, 1:])
    height = running - np.minimum.accumulate(running, axis=1)
    row, stop = divmod(int(height.argmax()), height.shape[1])
    start = stop - int(np.argmin(running[row, stop::-1]))
    return _CopiedRun(float(height[row, stop]) - search, start, stop, int(lags[row]))


def _copy_lead(table: SeriesTable, row: int, copy: _CopiedRun, is_exact: bool, searched: int) -> Lead:
    name, copies = table.names[row], range(copy.start, copy.stop)
    steps = tuple(
        Step(
            "copy" if at in copies else "original",
            *(to_date(table.days[row, at]), 0, name, None, (int(table.ids[row, at]),)),
            details={"Figure": float(table.values[row, at])},
        )
        for at in sorted({*copies, *(at - copy.lag for at in copies)})
    )
    detail = (
        f"{len(copies):,} figures repeat, {'exactly' if is_exact else 'closely'} and in the same order, "
        f"those reported {copy.lag:,} periods earlier."
    )
    term = Term(name="Figures that repeat earlier ones", kind="behaviour", weight=copy.weight, detail=detail)
    return Lead(
        "copy", (name,), steps, (term, search_term(2 * searched, "searches for exact or near copies"))
    )
