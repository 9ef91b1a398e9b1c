"""Cash accounts whose difference from the bank drifts away, where timing alone would bring it back."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from ledgertrace.books.money import CENT, spell
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.signals import Reason, Signal, score
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.evidence.significance import SMALLEST_P
from ledgertrace.evidence.timing import balance_drift
from ledgertrace.flows.codes import day_numbers, to_date
from ledgertrace.matching.reconciliation.missing_months import MissingMonths, missing_months
from ledgertrace.matching.reconciliation.ties import tied_accounts
from ledgertrace.wording import counted, long_date

# Items in transit take this many days to build up to their usual level, and then half clear in this many.
_SETTLING_DAYS, _HALF_LIFE_DAYS = 30, 10
# The drift is measured between this many days at each end.
_END_DAYS = 60


def drifting(steps: Steps) -> Iterator[Signal]:
    """Test the daily difference between each account and its statements."""
    for tied in tied_accounts(steps.ledger):
        if tied.account and not tied.is_partial and (at := steps.names.index_of(tied.account)) is not None:
            lines = tied.lines.filter(~pl.col("opening"), ~pl.col("is_fee"))
            yield from _drifting(at, _longest_covered(lines, missing_months(steps.ledger, tied)))


def _longest_covered(lines: pl.DataFrame, missing: list[MissingMonths]) -> pl.DataFrame:
    """Keep the stretch with most statement lines, since a missing statement would look like a drift."""
    if not missing:
        return lines
    day = pl.col("date")
    covered = lines.filter(~day.is_between(first, last) for first, last, _ in missing)
    stretches = covered.with_columns(stretch=pl.sum_horizontal(day > months.last for months in missing))
    return max(
        stretches.partition_by("stretch"), key=lambda part: (part["at_bank"].sum(), part["stretch"][0])
    )


def _drifting(account: int, lines: pl.DataFrame) -> Iterator[Signal]:
    day, at_bank, amount = day_numbers(lines["date"]), lines["at_bank"].to_numpy(), lines["amount"].to_numpy()
    if at_bank.all() or not at_bank.any():
        return
    first = max(day[at_bank].min(), day[~at_bank].min()) + _SETTLING_DAYS
    last = min(day[at_bank].max(), day[~at_bank].max())
    if last - first < 2 * _END_DAYS:
        return
    daily = np.cumsum(sums(day - day.min(), np.where(at_bank, -amount, amount)))
    daily = daily[first - day.min() : last - day.min() + 1]
    # Medians, so that one large item in transit at either end is no drift.
    change = np.median(daily[-_END_DAYS:]) - np.median(daily[:_END_DAYS])
    surprise = -math.log(max(balance_drift(daily, _HALF_LIFE_DAYS).p_value, SMALLEST_P))

    def tell(_own: object) -> Reason:
        """Cite the items that make up the difference on the day, near the end, when it had gone furthest."""
        peak = to_date(last - np.argmax(np.sign(change) * daily[::-1][:_END_DAYS]))
        is_open = pl.col("link").is_null() | (pl.col("date").max().over("link") > peak)
        items = lines.filter(is_open, pl.col("date").is_between(to_date(first - _SETTLING_DAYS), peak))
        clause = (
            f"its ledger balance has drifted {'up' if change > 0 else 'down'} against the bank's by "
            f"{spell(round(abs(change) / CENT) * CENT)} since {long_date(to_date(first))}, with "
            f"{counted(len(items), 'item')} open on {long_date(peak)}"
        )
        return Reason(clause, items["id"].to_numpy(), np.abs(items["amount"].to_numpy()))

    if strength := float(score(np.array(surprise), np.abs(change))):
        yield Signal(account, "drift", strength, "past", tell)
