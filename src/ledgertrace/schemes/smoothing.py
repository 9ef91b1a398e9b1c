"""Smoothing: returns or earnings too regular for their kind."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, ndtr

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Scheme, Screening
from ledgertrace.schemes.series import Series, persistence, split_series
from ledgertrace.schemes.wording import long_date

_FEWEST_PERIODS = 12
# The null is the best honest record: this much a year without risk, and this Sharpe ratio on top of it.
# Broad strategy indices keep up about 1 over a decade once stale prices are allowed for.
_RISKLESS_RETURN, _BEST_SHARPE = 0.035, 1.5
# Honest funds lose rarely but heavily, and so as little as this share as often as a bell curve says.
_SKEW_ALLOWANCE = 0.6
# A money-market fund earns no more a year than this, and moves no more.
_CASH_RETURN, _CASH_VOLATILITY = 0.07, 0.01
# Appraised and thinly traded assets carry at least this much of each return into the next.
_STALE_PRICES = 0.4
_MOST_PERSISTENCE = 0.95


@dataclass(frozen=True)
class _Record:
    """A series as returns, or as growth if it holds levels."""

    series: Series
    returns: NDArray[np.float64]

    @property
    def yearly_return(self) -> float:
        return float(self.returns.mean()) * self.series.periods_a_year

    @property
    def volatility(self) -> float:
        # The floor keeps a figure that never varies finite.
        return max(float(self.returns.std(ddof=1)), 1e-9) * math.sqrt(self.series.periods_a_year)

    @property
    def staleness(self) -> float:
        """How many periods hold one period's worth of news."""
        carried = min(max(persistence(self.returns), 0), _MOST_PERSISTENCE)
        return (1 + carried) / (1 - carried)

    @property
    def sharpe(self) -> float:
        return (self.yearly_return - _RISKLESS_RETURN) / (self.volatility * math.sqrt(self.staleness))

    @property
    def is_cash_like(self) -> bool:
        return self.yearly_return <= _CASH_RETURN and self.volatility <= _CASH_VOLATILITY

    @property
    def losses(self) -> int:
        return int(np.count_nonzero(self.returns <= 0))

    @property
    def honest_loss_share(self) -> float:
        """The smallest share of losing periods that an honest record with this much risk would have."""
        best = _RISKLESS_RETURN / self.volatility + _BEST_SHARPE * math.sqrt(self.staleness)
        return _SKEW_ALLOWANCE * float(ndtr(-best / math.sqrt(self.series.periods_a_year)))

    def size_p_value(self) -> float:
        """Test the reward for the risk taken against the best honest one (Lo 2002 gives the error)."""
        per_year, periods = self.series.periods_a_year, len(self.returns)
        # Staleness is estimated too, which triples the part of the error that grows with the ratio.
        error = math.sqrt((per_year + 1.5 * max(self.sharpe, _BEST_SHARPE) ** 2) / periods)
        return float(ndtr((_BEST_SHARPE - self.sharpe) / error))

    def sequence_p_value(self) -> float:
        """Test the chain of gains and losses: does it reach a loss too seldom, given how long runs last?"""
        periods, losses = len(self.returns) / self.staleness, self.losses / self.staleness
        if losses >= periods:
            return 1.0
        return float(betainc(periods - losses, losses + 1, 1 - self.honest_loss_share))


def screen(ledger: Ledger) -> Screening:
    """Find the series that gain too much, too steadily, for the risk that they show."""
    records = [record for series in split_series(ledger, _FEWEST_PERIODS) if (record := _as_record(series))]
    if not records:
        raise CannotTestError(f"it needs {_FEWEST_PERIODS} periods of returns, or of positive earnings")
    leads, cash_like, illiquid = [], [], []
    for record in records:
        size_p = record.size_p_value()
        # The two tests read the same returns, so they share the error rate and are not multiplied.
        p_value = after_search(min(size_p, record.sequence_p_value()), 2 * len(records))
        if record.is_cash_like:
            cash_like.append(record)
        elif p_value <= WORTH_A_LOOK:
            leads.append(_lead(ledger, record, p_value, after_search(size_p, len(records))))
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


def _as_record(series: Series) -> _Record | None:
    if (returns := series.returns) is not None:
        return _Record(series, returns)
    return _Record(series, np.diff(np.log(series.values))) if (series.values > 0).all() else None


def _lead(ledger: Ledger, record: _Record, p_value: float, money_p: float) -> Lead:
    series, periods = record.series, len(record.returns)
    share = record.losses / periods
    entropy = -sum(p * math.log2(p) for p in (share, 1 - share) if p > 0)
    summary = (
        f"From {long_date(series.days[0])} to {long_date(series.days[-1])}, {series.name} gained "
        f"{record.yearly_return:.1%} a year and failed to gain in only {record.losses} of {periods} periods "
        f"({share:.0%}). Its figures vary by {record.volatility:.1%} a year, which is too little for such "
        "gains, and neither a cash-like yield nor stale prices explain it. What stands out is how seldom it "
        "loses, and not any order in its gains and losses. The figures may be managed or invented."
    )
    return Lead(
        parties=(series.name,),
        p_value=p_value,
        money_p_value=money_p,
        amount=0,
        summary=summary,
        rows=ledger.rows(series.keys),
        pattern=describe(
            ["gain" if value > 0 else "loss" for value in record.returns],
            "Each period is a state, a gain or a loss, in date order.",
        ),
        facts={
            "Losing periods": f"{record.losses} of {periods}",
            "Entropy of gains and losses": f"{entropy:.2f} bits, where a coin toss has 1",
            "Reward for risk (Sharpe ratio)": f"{record.sharpe:.1f}, against {_BEST_SHARPE} for the best honest record",
        },
    )


SCHEME = Scheme(
    name="smoothing",
    title="Smoothed returns or earnings",
    kinds=frozenset({Kind.SERIES}),
    screen=screen,
    criterion=(
        "A series that gains more for its risk, or loses more seldom, than the best honest record could. The "
        "comparison allows for a riskless yield and for stale prices, so cash-like and illiquid funds pass."
    ),
    innocent_cause=(
        "The holdings may pay a fixed high yield and be carried at cost, or the series may be a balance that "
        "grows by contract."
    ),
    next_steps=(
        "Confirm the holdings and trades directly with the custodian.",
        "Reprice the holdings from an independent source at several dates.",
        "For earnings, test the estimates and reserves that were changed late in each period.",
    ),
    subjects=("confirmation", "journal-entries"),
)
