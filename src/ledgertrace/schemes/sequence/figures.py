"""Series: a stretch of figures that goes round a cycle, or that copies an earlier stretch."""

import numpy as np

from ledgertrace.evidence.episodes import find_episodes
from ledgertrace.evidence.significance import after_search, from_log_evidence
from ledgertrace.models import Sequences
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Floats
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.sequence.copies import best_copy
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
# A series is seasonal when it resembles itself a season earlier this closely, in every part of its history.
SEASONAL_CORRELATION = 0.25
SEASONAL_PARTS = 3
# Figures are near copies when they differ by this share of the series' interquartile range.
NEAR = 0.15
# Figures this frequent, in periods a year, have the week for their season.
DAILY = 200


def screen_series(ledger: Ledger) -> Screening:
    """Search each series for episodes in its ranks, and for figures that copy earlier ones."""
    series = split_series(ledger, FEWEST_FIGURES)
    if not series:
        raise CannotTestError(f"no series has the {FEWEST_FIGURES} figures that it takes to see repetition")
    moves = [_moves(each) for each in series]
    encoded = _encode(series, moves)
    seasonal = np.array([_is_seasonal(each, move) for each, move in zip(series, moves, strict=True)])
    copies = (_copy_lead(ledger, *each, len(series)) for each in zip(series, moves, seasonal, strict=True))
    leads = [lead for lead in copies if lead]
    copied = np.isin(encoded.names, [lead.parties[0] for lead in leads])
    rest = encoded.take(np.flatnonzero(~seasonal & ~copied))
    if len(rest.sequences):
        seasons = {each.name: _season(each) for each in series}
        # Series move together, so each episode is its own case.
        for episode in find_episodes(rest.sequences, WORTH_A_LOOK / 2):
            # Going back and forth is volatility, and hovering between two bands is a trend.
            bands = [BANDS.index(state) for state in episode.cycle]
            if 2 < len(bands) != seasons[episode.name] and max(bands) - min(bands) > 1:
                leads.append(episode_lead(ledger, rest, [episode]))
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


def _season(series: Series) -> int:
    """Give the number of periods after which the calendar repeats."""
    yearly = series.periods_a_year
    return max(round(yearly / 52 if yearly >= DAILY else yearly), 1)


def _is_seasonal(series: Series, moves: Floats) -> bool:
    year = _season(series)
    if year < 2 or len(moves) < year + 4 * SEASONAL_PARTS:
        return False
    centred = _ranks(moves) - 0.5
    agreement = centred[year:] * centred[:-year] / max(float(np.mean(centred**2)), 1e-9)
    parts = [part.mean() for part in np.array_split(agreement, SEASONAL_PARTS)]
    return bool(min(parts) > SEASONAL_CORRELATION)


def _copy_lead(ledger: Ledger, series: Series, moves: Floats, seasonal: bool, searched: int) -> Lead | None:
    """Report a stretch that repeats an earlier one. Last season's figures are near this season's anyway."""
    values, lags, season = series.values, np.arange(2, len(moves)), _season(series)
    off_season = lags[lags % season > 0] if season > 1 else lags
    exact = best_copy(values, 0.0, off_season if seasonal else lags)
    # A seasonal series may also repeat each quarter or half year.
    near_lags = lags[np.gcd(lags, season) == 1] if seasonal else off_season
    near = best_copy(moves, NEAR * np.ptp(np.percentile(moves, [25, 75])), near_lags)
    copy = max(exact, near, key=lambda each: each.log_evidence)
    # Two kinds of copy, and the episode search beside them.
    p_value = after_search(from_log_evidence(copy.log_evidence), 4 * searched)
    if p_value > WORTH_A_LOOK:
        return None
    start, stop = (edge + (0 if copy is exact else len(values) - len(moves)) for edge in copy[:2])
    summary = (
        f"The {stop - start:,} figures of {series.name} from {long_date(series.days[start])} to "
        f"{long_date(series.days[stop - 1])} repeat, {'exactly' if copy is exact else 'closely'} and in the "
        f"same order, those reported {copy.lag:,} periods earlier. Figures that come from real activity do "
        "not recur in this way."
    )
    steps = np.union1d(np.arange(start, stop) - copy.lag, np.arange(start, stop))
    bands = [
        BANDS[int(rank * len(BANDS))] for rank in _ranks(moves)[(steps + len(moves) - len(values)).clip(0)]
    ]
    return Lead(
        parties=(series.name,),
        p_value=p_value,
        money_p_value=1.0,
        amount=0,
        summary=summary,
        rows=ledger.rows(series.keys[steps]),
        pattern=describe(bands, ENCODING),
        facts={"Figures repeated": f"{stop - start:,}", "Periods between copies": f"{copy.lag:,}"},
    )
