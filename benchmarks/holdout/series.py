"""Reported returns and earnings, honest and smoothed."""

import random
from datetime import date, timedelta

from .export import Case


def month_end(n):
    """Return the last day of the nth month from January 2011."""
    return date(2011 + (n + 1) // 12, (n + 1) % 12 + 1, 1) - timedelta(1)


def fund(kind, name, key):
    """Report twelve years of monthly returns beside a stock index.

    "few-losses" is an equity fund that hardly ever loses, whatever the market does. In
    "no-small-losses", each small loss is reported as a small gain and charged to a later good
    month, which leaves a hole in the histogram just below zero.
    """
    rng = random.Random(key)
    rows, planted, state, debt = [["Date", name, "Stock Index"]], [], 0.0, 0.0
    for n in range(144):
        market = rng.gauss(0.009, 0.036) if rng.random() > 0.035 else rng.gauss(-0.1, 0.03)
        value = 0.001 + 0.45 * market + rng.gauss(0, 0.013)
        if kind == "money-market":
            state = 0.97 * state + rng.gauss(0, 0.0002)
            value = max(0.0001, 0.002 + state)
        elif kind == "property":
            state = 0.75 * state + 0.06 * (market - 0.005) + rng.gauss(0, 0.003)
            value = 0.005 + state
        elif kind == "options":
            value = rng.gauss(0.011, 0.003) + 1.6 * min(0, market + 0.055)
        elif kind == "few-losses":
            value = rng.gauss(0.009, 0.0052) + 0.02 * market
            planted.append(n + 2)
        elif kind == "no-small-losses" and -0.013 < value < 0:
            shown = rng.uniform(0.0002, 0.005)
            debt, value = debt + shown - value, shown
            planted.append(n + 2)
        elif debt and value > 0.015:
            repaid = min(debt, value - 0.01)
            debt, value = debt - repaid, value - repaid
            planted.append(n + 2)
        rows.append([month_end(n), f"{value:.2%}", f"{market:.2%}"])
    truth = [{"scheme": "smoothing", "parties": [name]}] if planted else []
    return Case({"monthly_returns.csv": rows}, truth, {"monthly_returns.csv": planted})


def earnings(smoothed, key):
    """Report quarterly profit and cash flow; smoothed profit ignores the swings in the cash."""
    rng = random.Random(key)
    rows, cycle = [["Period End", "Net Income", "Operating Cash Flow"]], 0.0
    for n in range(48):
        trend, cycle = 2e6 * 1.015**n, 0.4 * cycle + rng.gauss(0, 0.45)
        profit = trend * (1 + (rng.gauss(0, 0.008) if smoothed else cycle))
        cash = trend * (1.1 + cycle + rng.gauss(0, 0.2))
        rows.append([month_end(3 * n + 2), round(profit), round(cash)])
    truth = [{"scheme": "smoothing", "parties": ["Net Income"]}] if smoothed else []
    name = "quarterly_earnings.csv"
    return Case({name: rows}, truth, {name: list(range(2, 50)) if smoothed else []})
