"""Test each series of a book, or a journal's monthly earnings, and word what is found."""

import math
from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening
from ledgertrace.schemes.series import persistence, split_series
from ledgertrace.schemes.smoothing.earnings import find_reserve, monthly_earnings
from ledgertrace.schemes.smoothing.record import BEST_SHARPE, Record
from ledgertrace.schemes.wording import long_date

_FEWEST_PERIODS = 12
# With fewer months than this, only a perfectly straight line could be told from luck.
_FEWEST_MONTHS = 18
# Appraised and thinly traded assets carry at least this much of each return into the next.
_STALE_PRICES = 0.4
_NEAR_CEILING = 0.7  # as a p-value


def screen(ledger: Ledger) -> Screening:
    """Find the series that gain too much, too steadily, for the risk that they show."""
    if ledger.book.kind is Kind.JOURNAL:
        return _screen_earnings(ledger)
    records = [record for series in split_series(ledger, _FEWEST_PERIODS) if (record := Record.of(series))]
    if not records:
        raise CannotTestError(f"it needs {_FEWEST_PERIODS} periods of returns, or of positive earnings")
    # Most series lie far below the ceiling and could never be flagged, so only those near it share the error
    # rate, and each pays for having been picked.
    near = sum(record.p_value <= _NEAR_CEILING and not record.is_cash_like for record in records)
    searched = max(near, 1) / _NEAR_CEILING if len(records) > 1 else 1
    leads, cash_like, illiquid = [], [], []
    for record in records:
        if record.is_cash_like:
            cash_like.append(record)
        elif after_search(record.p_value, searched) <= WORTH_A_LOOK:
            leads.append(_lead(ledger, record, searched))
        elif persistence(record.returns) >= _STALE_PRICES:
            illiquid.append(record)
    kinds = (
        ("Cash-like series", cash_like, "They are steady, but earn no more than a deposit could."),
        (
            "Slowly repriced series",
            illiquid,
            "Stale prices, as of illiquid assets, explain their steadiness.",
        ),
    )
    routines = [
        Routine(
            name=name,
            parties=[record.series.name for record in group],
            occurrences=sum(len(record.returns) for record in group),
            reason=reason,
        )
        for name, group, reason in kinds
        if group
    ]
    return Screening(f"{len(records):,} series", leads, routines)


def _screen_earnings(ledger: Ledger) -> Screening:
    earnings = monthly_earnings(ledger)
    if len(earnings.days) < _FEWEST_MONTHS:
        raise CannotTestError(f"it needs a series of returns, or a journal of {_FEWEST_MONTHS} whole months")
    searched, record = f"earnings of {len(earnings.days)} months", Record.of(earnings)
    if not record or record.p_value > WORTH_A_LOOK or not (reserve := find_reserve(ledger, earnings)):
        return Screening(searched, [])
    lead = _lead(ledger, record, 1)
    explained = replace(
        lead,
        parties=(reserve.name,),
        amount=max(step.amount for step in reserve.trace),
        summary=f"{lead.summary} Without the entries to {reserve.name}, they would vary "
        f"{reserve.damping:.0f} times as much.",
        rows=ledger.rows(reserve.keys),
        trace=reserve.trace,
        cycle=(earnings.name, reserve.name),
    )
    return Screening(searched, [explained])


def _lead(ledger: Ledger, record: Record, searched: float) -> Lead:
    series, periods = record.series, len(record.returns)
    share = record.losses / periods
    entropy = -sum(p * math.log2(p) for p in (share, 1 - share) if p > 0)
    small = "{:,} small losses against {:,} small gains".format(*record.near_zero)
    oddity = (
        f"It shows {small}, where honest figures fall on both sides of zero."
        if record.kink_p_value() < record.size_p_value()
        else f"Its figures vary by {record.volatility:.1%} a year, which is too little for such gains, and "
        "neither a cash-like yield nor stale prices explain it."
    )
    summary = (
        f"From {long_date(series.days[0])} to {long_date(series.days[-1])}, {series.name} gained "
        f"{record.yearly_return:.1%} a year and failed to gain in only {record.losses} of {periods} periods "
        f"({share:.0%}). {oddity} What stands out is how seldom it loses, and not any order in its gains and "
        "losses. The figures may be managed or invented."
    )
    return Lead(
        parties=(series.name,),
        p_value=after_search(record.p_value, searched),
        money_p_value=after_search(record.size_p_value(), searched),
        amount=0,
        summary=summary,
        rows=ledger.rows(series.keys),
        pattern=describe(
            ["gain" if value > 0 else "loss" for value in record.returns],
            "Each period is a state, a gain or a loss, in date order.",
        ),
        facts={
            "Losing periods": f"{record.losses} of {periods}",
            "Near zero": small,
            "Entropy of gains and losses": f"{entropy:.2f} bits, where a coin toss has 1",
            "Reward for risk (Sharpe ratio)": f"{record.sharpe:.1f}, against {BEST_SHARPE} at best",
        },
    )
