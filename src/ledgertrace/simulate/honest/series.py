"""Honest monthly returns, earnings and balances."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind, conform
from ledgertrace.flows.codes import month_numbers
from ledgertrace.models.arrays import Floats
from ledgertrace.simulate.honest.firm import Firm


def series(firm: Firm, columns: int, layout: str) -> pl.DataFrame:
    """Give a table of series of one type."""
    days = firm.span.month_ends
    draw = {"returns": _returns, "earnings": _earnings, "balances": _balances}[layout]
    values = draw(firm, len(days), columns)
    frame = pl.DataFrame(
        {
            "date": np.tile(days, columns),
            "party": firm.names(columns).gather(np.repeat(np.arange(columns), len(days))),
            "value": values.ravel().round(4 if layout == "returns" else 2),
        }
    )
    return conform(frame, Kind.SERIES)


def _autocorrelated(shocks: Floats, memory: float) -> Floats:
    """Let each shock fade over later periods, keeping the variance."""
    weights = memory ** np.arange(len(shocks))
    return np.asarray(np.convolve(shocks, weights)[: len(shocks)] * np.sqrt(1 - memory**2))


def _returns(firm: Firm, periods: int, columns: int) -> Floats:
    """Funds that follow a market, with a cash-like fund and an illiquid one among them."""
    rng = firm.rng
    market = rng.standard_t(4, periods) / np.sqrt(2)
    funds = []
    for position in rng.permutation(columns):
        beta = rng.uniform(0.2, 0.85)
        shocks = beta * market + np.sqrt(1 - beta**2) * rng.standard_t(5, periods) / 1.3
        if position == 3:  # cash-like: a slowly moving rate of interest
            rate = rng.uniform(0.001, 0.003) * np.exp(0.4 * _autocorrelated(rng.normal(size=periods), 0.97))
            funds.append(rate + rng.normal(0, 0.00005, periods))
        elif position == 4:  # illiquid: appraisals catch up with the market late
            funds.append(rng.uniform(0.004, 0.007) + rng.uniform(0.009, 0.015) * _autocorrelated(shocks, 0.6))
        else:
            risk = rng.uniform(0.01, 0.05)
            funds.append(risk * (rng.uniform(0.05, 0.45) + _autocorrelated(shocks, rng.uniform(0, 0.25))))
    return np.array(funds)


def _earnings(firm: Firm, periods: int, columns: int) -> Floats:
    """Profits with growth, a season, and good and bad months."""
    rng, time = firm.rng, np.arange(periods)
    units = []
    for level in firm.sums(40, columns):
        season = rng.uniform(0, 0.3) * np.sin(2 * np.pi * (time / 12 + rng.random()))
        luck = rng.uniform(0.15, 0.7) * _autocorrelated(rng.standard_t(5, periods), rng.uniform(0, 0.5))
        units.append(level * np.exp(rng.normal(0.004, 0.003) * time) * (1 + season + luck))
    return np.array(units)


def _balances(firm: Firm, periods: int, columns: int) -> Floats:
    """Balances that wander, with a credit line that is cleaned down once a year and a quarterly biller."""
    rng = firm.rng
    month = month_numbers(firm.span.month_ends) + 1 - firm.span.closing_month
    balances = []
    for position, level in zip(rng.permutation(columns), firm.sums(100, columns), strict=True):
        balance = level * np.exp(rng.uniform(0.08, 0.3) * _autocorrelated(rng.normal(size=periods), 0.85))
        if position == 3:
            balance *= month % 12 != rng.integers(12)
        elif position == 4:
            balance *= np.array([1.2, 1.0, 0.8])[month % 3]
        balances.append(balance)
    return np.array(balances)
