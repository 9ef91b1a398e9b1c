"""A track record, and three tests of it against the best record that an honest series could have."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, expit, ndtr

from ledgertrace.schemes.series import Series, persistence

# The null is the best honest record: this much a year without risk, and this Sharpe ratio on top of it.
# Broad strategy indices keep up about 1 over a decade once stale prices are allowed for.
_RISKLESS_RETURN, BEST_SHARPE = 0.035, 1.5
# Honest funds lose rarely but heavily, and so as little as this share as often as a bell curve says.
_SKEW_ALLOWANCE = 0.6
# A money-market fund earns no more a year than this, and moves no more.
_CASH_RETURN, _CASH_VOLATILITY = 0.07, 0.01
_MOST_PERSISTENCE = 0.95
# Near zero, honest funds have at least this share of the small losses that a bell curve would give.
_KINK_ALLOWANCE = 0.75


@dataclass(frozen=True)
class Record:
    """A series as returns, or as growth if it holds levels."""

    series: Series
    returns: NDArray[np.float64]

    @classmethod
    def of(cls, series: Series) -> "Record | None":
        """Levels that reach zero have no rate of growth, and are plainly not smooth."""
        if (returns := series.returns) is not None:
            return cls(series, returns)
        return cls(series, np.diff(np.log(series.values))) if (series.values > 0).all() else None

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
        best = _RISKLESS_RETURN / self.volatility + BEST_SHARPE * math.sqrt(self.staleness)
        return _SKEW_ALLOWANCE * float(ndtr(-best / math.sqrt(self.series.periods_a_year)))

    def size_p_value(self) -> float:
        """Test the reward for the risk taken against the best honest one (Lo 2002 gives the error)."""
        per_year, periods = self.series.periods_a_year, len(self.returns)
        # Staleness is estimated too, which triples the part of the error that grows with the ratio.
        error = math.sqrt((per_year + 1.5 * BEST_SHARPE**2) / periods)
        return float(ndtr((BEST_SHARPE - self.sharpe) / error))

    def sequence_p_value(self) -> float:
        """Test the chain of gains and losses: does it reach a loss too seldom, given how long runs last?"""
        return self._so_few(self.losses, len(self.returns) - self.losses, self.honest_loss_share)

    def _so_few(self, losses: int, gains: int, share: float) -> float:
        """Give the binomial chance of so few losses, counting each period for the news that it holds."""
        return (
            float(betainc(gains / self.staleness, losses / self.staleness + 1, 1 - share)) if gains else 1.0
        )

    @property
    def near_zero(self) -> tuple[int, int]:
        """Count the losses and the gains that lie nearer to zero than half the median return."""
        small = self.returns[np.abs(self.returns) <= np.median(self.returns) / 2]
        return int(np.count_nonzero(small < 0)), int(np.count_nonzero(small > 0))

    def kink_p_value(self) -> float:
        """Test for small losses reported as small gains: honest returns do not know where zero lies."""
        losses, gains = self.near_zero
        slope = (self.yearly_return / self.volatility) ** 2 / self.series.periods_a_year
        return self._so_few(losses, gains, _KINK_ALLOWANCE * float(expit(-slope / 2)))

    @cached_property
    def p_value(self) -> float:
        """The tests read the same returns, so they share the error rate and are not multiplied."""
        return min(2 * self.size_p_value(), 4 * self.sequence_p_value(), 4 * self.kink_p_value(), 1.0)
