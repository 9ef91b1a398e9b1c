"""Track records with too few losses for their risk, or no small losses. All series are tested at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ledgertrace.evidence.normal import excess
from ledgertrace.evidence.pooling import hedged, log_mean
from ledgertrace.flows.series import means, persistence, quantiles
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.smoothing.priors import PRIORS

# The bands round zero in which small losses are counted, in ordinary swings.
BANDS = np.array([0.25, 0.5, 1.0])
_QUARTILES_APART, _NINTH_DECILE = 1.349, 1.282  # in standard deviations of a bell curve
_SHOWN = np.array(PRIORS.shown)


@dataclass(frozen=True)
class Records:
    """Returns with a row for each series, and NaN where there is none."""

    returns: Floats
    per_year: Floats

    @cached_property
    def periods(self) -> Ints:
        """How many returns each series has."""
        return np.asarray((~np.isnan(self.returns)).sum(axis=1))

    @cached_property
    def yearly(self) -> Floats:
        """The mean return a year."""
        return means(self.returns) * self.per_year

    @cached_property
    def volatility(self) -> Floats:
        """The standard deviation a year, kept above 0."""
        variance = means((self.returns - means(self.returns)[:, None]) ** 2)
        return np.sqrt(
            np.maximum(variance * self.periods / np.maximum(self.periods - 1, 1), 1e-12) * self.per_year
        )

    @cached_property
    def median(self) -> Floats:
        """The middle return."""
        return np.nan_to_num(quantiles(self.returns, 0.5))

    @cached_property
    def swing(self) -> Floats:
        """The standard deviation of ordinary periods, which a few crashes do not change."""
        apart = quantiles(self.returns, 0.75) - quantiles(self.returns, 0.25)
        return np.asarray(np.fmax(apart / _QUARTILES_APART, 1e-6))

    @cached_property
    def carried(self) -> Floats:
        """How much of a return plainly carries into the next period, or into the next quarter."""
        lagged = persistence(self.returns)
        if self.returns.shape[1] > 3:
            quarterly = persistence(self.returns, 3)
            lagged = np.maximum(lagged, quarterly * (quarterly * np.sqrt(self.periods) > 3))
        return np.asarray(np.minimum(lagged * (lagged * np.sqrt(self.periods) > 2), PRIORS.most_persistence))

    @property
    def staleness(self) -> Floats:
        """How many periods hold one period's worth of news."""
        return (1 + self.carried) / (1 - self.carried)

    @cached_property
    def losses(self) -> Ints:
        """How many periods lost money."""
        return np.asarray((self.returns < 0).sum(axis=1))

    @cached_property
    def is_cash_like(self) -> Mask:
        """Mark the series that earn what a deposit could, or that follow a wandering rate of interest."""
        is_modest = (self.yearly <= PRIORS.cash_return) & (self.volatility <= PRIORS.cash_volatility)
        wanders = (self.carried >= PRIORS.rate_persistence) & (self.swing > self.median / 10)
        return np.asarray((self.periods > 0) & (is_modest | (wanders & (self.losses == 0))))

    @cached_property
    def is_revalued(self) -> Mask:
        """Mark the monthly series that earn a level income, and move only when valued once a quarter."""
        moves = np.abs(self.returns - self.median[:, None])
        by_month = np.sort([means(moves[:, month::3]) for month in range(3)], axis=0)
        return np.asarray((np.rint(self.per_year) == 12) & (by_month[2] > PRIORS.revalued * by_month[1]))

    @cached_property
    def is_appraised(self) -> Mask:
        """Mark the series whose prices lag, and that earn no more than property could."""
        lags = (self.carried >= PRIORS.stale_persistence) | self.is_revalued
        return np.asarray(lags & (self.yearly <= PRIORS.property_return))

    def sharpe(self, riskless: float) -> Floats:
        """The yearly reward for risk, once stale prices are allowed for."""
        return (self.yearly - riskless) / (self.volatility * np.sqrt(self.staleness))

    def reward_evidence(self, riskless: float, best: Floats) -> Floats:
        """Weigh the Sharpe ratio against the best honest one (Lo 2002 gives its standard error)."""
        # Staleness is estimated too, which adds to the part of the error that grows with the ratio.
        variance = self.per_year + best**2 * (0.5 + (self.carried > 0) / (1 - self.carried**2))
        return excess((self.sharpe(riskless) - best) / np.sqrt(variance / np.maximum(self.periods, 1)))

    @cached_property
    def losses_due(self) -> Floats:
        """The share of periods that would lose, on a bell curve fitted to the ordinary periods."""
        return np.asarray(
            ndtr(-self.median / np.minimum(self.swing, self.volatility / np.sqrt(self.per_year)))
        )

    def loss_evidence(self) -> Floats:
        """Weigh how seldom a series loses, given its own reward and risk. Smoothing need not show in this."""
        weights = _too_few(self.losses, self.periods - self.losses, self.losses_due, self.staleness)
        return hedged(weights, doubt=0.5)

    @cached_property
    def near_zero(self) -> tuple[Ints, Ints, Floats]:
        """For each of `BANDS`: the small losses, the small gains, and the share of them due to be losses."""
        # Losses reported as gains crowd the middle, so the larger gains show the true spread better.
        swing = np.fmax(self.swing, (quantiles(self.returns, 0.9) - self.median) / _NINTH_DECILE)
        sizes = self.returns / swing[:, None]
        losses, gains = (
            np.array([((sign * sizes > 0) & (sign * sizes <= band)).sum(axis=1) for band in BANDS])
            for sign in (-1, 1)
        )
        zero = np.clip(-self.median / swing, -5, 5)
        below, above = ndtr(zero) - ndtr(zero - BANDS[:, None]), ndtr(zero + BANDS[:, None]) - ndtr(zero)
        return losses, gains, np.minimum(below / (below + above), 0.5)

    def kink_evidence(self) -> Floats:
        """Weigh the lack of small losses in each of `BANDS`. Honest returns do not know where zero lies."""
        return _too_few(*self.near_zero, self.staleness)

    def has_large_losses(self, market: Floats) -> Mask:
        """Mark the series that show the rare crashes by which a seller of options pays for its steady gains.

        `market` is the other series' return in each period. A smaller fall will do if the market crashed too.
        """
        worst_at = np.nan_to_num(self.returns, nan=np.inf).argmin(axis=1)[:, None]
        worst, then = (np.take_along_axis(each, worst_at, 1)[:, 0] for each in (self.returns, market))
        depth = (self.median - worst) / self.swing
        with_market = (depth >= PRIORS.large_loss - 1) & (then <= quantiles(market, PRIORS.worst))
        # Its gains are capped by the premium, so a fall that some rise nearly equals is only noise.
        height = np.nan_to_num(self.returns, nan=-np.inf).max(axis=1) - self.median
        is_lopsided = self.median - worst > PRIORS.lopsided * height
        return np.asarray(
            with_market | ((depth >= PRIORS.large_loss) & (worst <= -self.median) & is_lopsided)
        )


def _too_few(losses: Ints, gains: Ints, due: Floats, staleness: Floats) -> Floats:
    """Give the log likelihood ratio of so few losses, counting each period for the news that it holds."""
    due = np.clip(due, 0, 0.5)[..., None]
    ratios = losses[..., None] * np.log(_SHOWN) + gains[..., None] * np.log((1 - _SHOWN * due) / (1 - due))
    return log_mean(ratios / staleness[:, None])


def market_of(records: Records, days: Ints, is_peer: Mask) -> Floats:
    """Give, beside each return, the mean of the other series' returns in that month. It is NaN if none."""
    is_known = ~np.isnan(records.returns)
    counted = is_known & is_peer[:, None]
    monthly = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    periods = np.where(records.per_year[:, None] > 13, 2 * days, 2 * monthly + 1)
    periods -= periods.min()
    own = np.where(counted, records.returns, 0)
    totals, counts = (
        np.bincount(periods.ravel(), each.ravel())[periods] - each for each in (own, counted * 1.0)
    )
    return np.where(is_known & (counts > 0), totals / np.maximum(counts, 1), np.nan)


def ceiling(records: Records, is_peer: Mask) -> tuple[float, float]:
    """Give the riskless yield and the best honest Sharpe ratio, raised to what the file's peers show."""
    deposits = records.yearly[records.is_cash_like & (records.losses == 0)]
    riskless = max(PRIORS.riskless, float(np.median(deposits)) if len(deposits) else 0)
    peers = records.sharpe(riskless)[is_peer]
    return riskless, max(
        PRIORS.best_sharpe, float(np.median(peers)) if len(peers) >= PRIORS.fewest_peers else 0
    )
