"""Series: a stretch of figures that goes round a cycle, or that copies an earlier stretch."""

import math

import numpy as np

from ledgertrace.evidence.episodes import find_episodes
from ledgertrace.evidence.significance import after_search
from ledgertrace.models import Sequences
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Floats, Indices
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.sequence.encoded import Encoded
from ledgertrace.schemes.sequence.events import episode_lead
from ledgertrace.schemes.sequence.tables import describe_book
from ledgertrace.schemes.series import Series, persistence, split_series
from ledgertrace.schemes.wording import counted, long_date

FEWEST_FIGURES = 18
BANDS = ("very low", "low", "middling", "high", "very high")
ENCODING = (
    "A state is the fifth of its own series into which a figure falls, in order of date. For a balance or a "
    "price, the change from the period before is ranked."
)
# A series that keeps this much of its last figure is a level, and its changes are what could repeat.
LEVEL_PERSISTENCE = 0.7
# A series is seasonal when it resembles itself a year earlier this closely, in every part of its history.
SEASONAL_CORRELATION = 0.3
SEASONAL_PARTS = 3
# Copies are looked up by this many figures in a row.
SEED_LENGTH = 3


def screen_series(ledger: Ledger) -> Screening:
    """Search each series for episodes in its ranks, and for figures that repeat exactly."""
    series = split_series(ledger, FEWEST_FIGURES)
    if not series:
        raise CannotTestError(f"no series has the {FEWEST_FIGURES} figures that it takes to see repetition")
    moves = [_moves(each) for each in series]
    encoded = _encode(series, moves)
    seasonal = np.array([_is_seasonal(each, move) for each, move in zip(series, moves, strict=True)])
    leads = [lead for each in series if (lead := _copy_lead(ledger, each, len(series)))]
    copied = np.isin(encoded.names, [lead.parties[0] for lead in leads])
    rest = encoded.take(np.flatnonzero(~seasonal & ~copied))
    if len(rest.sequences):
        # Series move together, so each is its own case. Going back and forth is mere volatility.
        episodes = find_episodes(rest.sequences, WORTH_A_LOOK / 2)
        leads += [episode_lead(ledger, rest, [each]) for each in episodes if len(each.cycle) > 2]
    routines = []
    if names := [each.name for each, yearly in zip(series, seasonal, strict=True) if yearly]:
        reason = "The figures follow the calendar in the same way throughout their history."
        routines.append(
            Routine(name="Seasonal figures", parties=names, occurrences=len(names), reason=reason)
        )
    flagged = {party for lead in leads for party in lead.parties}
    searched = f"{len(series):,} series with {counted(len(encoded.keys), 'figure')}"
    return Screening(searched, leads, routines, describe_book(ledger, encoded, flagged))


def _moves(series: Series) -> Floats:
    """Give what could repeat: the figures themselves, or the changes of a level, which are one fewer."""
    values = series.values
    if persistence(values) < LEVEL_PERSISTENCE:
        return values
    return np.diff(np.log(values) if (values > 0).all() else values)


def _ranks(values: Floats) -> Floats:
    """Give each value's place among all, from 0 to 1. Equal values share a place."""
    ordered = np.sort(values)
    below, through = np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
    return (below + through) / (2 * len(values))


def _encode(series: list[Series], moves: list[Floats]) -> Encoded:
    codes = np.concatenate([(_ranks(move) * len(BANDS)).astype(np.int64) for move in moves])
    sequences = Sequences.from_codes(codes, [len(move) for move in moves], BANDS, (s.name for s in series))
    tails = [(each, -len(move)) for each, move in zip(series, moves, strict=True)]
    days = np.array([day for each, tail in tails for day in each.days[tail:]], dtype="datetime64[D]")
    keys = np.concatenate([each.keys[tail:] for each, tail in tails])
    return Encoded(sequences, keys, days.astype(np.int64), ENCODING)


def _is_seasonal(series: Series, moves: Floats) -> bool:
    year = round(series.periods_a_year)
    if year < 2 or len(moves) < year + 4 * SEASONAL_PARTS:
        return False
    centred = _ranks(moves) - 0.5
    agreement = centred[year:] * centred[:-year] / max(np.mean(centred**2), 1e-9)
    return all(part.mean() > SEASONAL_CORRELATION for part in np.array_split(agreement, SEASONAL_PARTS))


def _copy_lead(ledger: Ledger, series: Series, searched: int) -> Lead | None:
    """Report the run of figures that repeats an earlier run with the least chance."""
    values = series.values
    codes = np.unique(values, return_inverse=True)[1]
    start, stop, lag, log_chance = _least_likely_copy(codes)
    p_value = after_search(math.exp(log_chance), searched * len(values) ** 2)
    if p_value > WORTH_A_LOOK:
        return None
    if lag == round(series.periods_a_year) and stop - start + lag == len(values):
        return None  # a fixed yearly schedule, such as a budget
    summary = (
        f"The {stop - start:,} figures of {series.name} from {long_date(series.days[start])} to "
        f"{long_date(series.days[stop - 1])} repeat, exactly and in the same order, those reported "
        f"{counted(lag, 'period')} earlier. Figures that come from real activity do not recur in this way."
    )
    steps = np.union1d(np.arange(start - lag, stop - lag), np.arange(start, stop))
    return Lead(
        parties=(series.name,),
        p_value=p_value,
        money_p_value=1.0,
        amount=0,
        summary=summary,
        rows=ledger.rows(series.keys[steps]),
        pattern=describe(
            [f"{value:,.10g}" for value in values[steps]], "A state is a figure, in date order."
        ),
        facts={"Figures repeated": f"{stop - start:,}", "Periods between copies": f"{lag:,}"},
    )


def _least_likely_copy(codes: Indices) -> tuple[int, int, int, float]:
    """Find the start, stop, lag and log chance of a run that equals the run `lag` steps before it.

    A figure's chance is its share of the series, leaving out the figure before it: one that stays as it was,
    like a fixed rent, says nothing.
    """
    items, best = codes.tolist(), (0, 0, 0, 0.0)
    last_seen: dict[tuple[int, ...], int] = {}
    frequency, reached = np.bincount(codes) / len(codes), 0
    for start in range(len(items) - SEED_LENGTH + 1):
        seed = tuple(items[start : start + SEED_LENGTH])
        lag, last_seen[seed] = start - last_seen.get(seed, start), start
        if lag < 2 or start < reached:
            continue
        reached = next((at for at in range(start, len(items)) if items[at] != items[at - lag]), len(items))
        before, after = codes[start : reached - 1], codes[start + 1 : reached]
        if len(set(items[start:reached])) < SEED_LENGTH:
            continue
        log_chance = float(np.log(frequency[after] / (1 - frequency[before]))[after != before].sum())
        best = min(best, (start, reached, lag, log_chance), key=lambda each: each[3])
    return best
