"""Monthly fund returns and divisional earnings, honest and smoothed."""

from calendar import monthrange
from datetime import date
from random import Random

from .exports import DATES, Case, tabulate
from .names import PLACES


def month_ends(rng: Random, count: int) -> list[str]:
    """Consecutive month ends up to a recent December, in one format."""
    last, style = rng.randint(2022, 2025) * 12, rng.choice(DATES)
    months = [(m // 12, m % 12 + 1) for m in range(last - count, last)]
    return [date(*month, monthrange(*month)[1]).strftime(style) for month in months]


def equity(rng: Random, market: list[float]) -> list[float]:
    """Follows the market, with noise of its own."""
    beta, noise = rng.uniform(0.4, 1.1), rng.uniform(0.008, 0.02)
    return [beta * move + rng.gauss(0.001, noise) for move in market]


def option_seller(rng: Random, market: list[float]) -> list[float]:
    """Earns a premium in most months, and loses heavily when the market falls far."""
    strike = sorted(market)[len(market) // 14]
    return [rng.gauss(0.009, 0.003) + 0.04 * move + 1.6 * min(0, move - strike) for move in market]


def money_market(rng: Random, market: list[float]) -> list[float]:
    """Earns a slowly moving short rate, and never loses."""
    rate, returns = rng.uniform(0.001, 0.004), []
    for _ in market:
        rate = max(0.0002, rate + rng.choice([-1, 0, 0, 0, 0, 0, 1]) * 0.0002)
        returns.append(rate + rng.gauss(0, 0.00003))
    return returns


def real_estate(rng: Random, market: list[float]) -> list[float]:
    """Earns rent, with appraisals that trail the market."""
    trend, returns = 0.0, []
    for move in market:
        trend = 0.85 * trend + 0.15 * (0.6 * move + rng.gauss(-0.003, 0.012))
        returns.append(0.004 + trend + rng.gauss(0, 0.001))
    return returns


def few_losses(rng: Random, market: list[float]) -> list[float]:
    """Invented: an equity fund that earns about 11% a year in any market, and never has a bad month."""
    returns = [rng.gauss(0.009, 0.0055) + 0.02 * move for move in market]
    return [max(value, -rng.uniform(0.0005, 0.004)) for value in returns]


def no_small_losses(rng: Random, market: list[float]) -> list[float]:
    """Small losses are shown as small gains and made up from good months, leaving a gap just under zero."""
    owed, returns = 0.0, []
    for move in market:
        true = 0.35 * move + rng.gauss(0.003, 0.012)
        shown = rng.uniform(0.0003, 0.004) if -0.014 < true < 0 else true - max(0, min(owed, true / 2))
        owed += shown - true
        returns.append(shown)
    return returns


STRATEGIES = {
    equity: "Equity Fund",
    option_seller: "Option Income Fund",
    money_market: "Money Market Fund",
    real_estate: "Property Fund",
    few_losses: "Equity Fund",
    no_small_losses: "Equity Fund",
}


def series_case(name: str, layout: str, records: list[dict]) -> Case:
    """A case of one file, whose planted rows are the smoothed series."""
    parties = sorted({record["name"] for record in records if record["planted"]})
    return Case(
        {name: tabulate(layout, records)}, [{"scheme": "smoothing", "parties": parties}] if parties else []
    )


def funds(rng: Random, strategies: tuple) -> Case:
    """Eight to twelve years of these funds' returns, beside three ordinary equity funds to compare with."""
    days, records = month_ends(rng, rng.randint(96, 144)), []
    market = [rng.gauss(0.009, 0.033) if rng.random() < 0.88 else rng.gauss(-0.015, 0.07) for _ in days]
    header, style = rng.choice([("Return", "{:.5f}"), ("Net Return", "{:.3%}")])
    chosen = [*strategies, equity, equity, equity]
    rng.shuffle(chosen)
    for strategy, place in zip(chosen, rng.sample(PLACES, len(chosen)), strict=True):
        fund = {
            "name": f"{place} {STRATEGIES[strategy]}",
            "planted": strategy in (few_losses, no_small_losses),
        }
        values = zip(days, strategy(rng, market), strict=True)
        records += [fund | {"day": day, "value": style.format(value)} for day, value in values]
    return series_case("fund_returns.csv", f"day=Date, name=Fund, value={header}", records)


def earnings(rng: Random, smoothed: bool) -> Case:
    """Four divisions' monthly profit and operating cash flow. One has steady contracts, and steady cash too.

    A smoothed division's profit keeps to a straight line while its cash flow swings like its peers'.
    """
    days, records = month_ends(rng, rng.randint(60, 96)), []
    for n, place in enumerate(rng.sample(PLACES, 4)):
        size, swing, timing = rng.uniform(80_000, 600_000), 0.08 if n == 0 else rng.uniform(0.4, 0.8), 0.0
        planted = smoothed and n == 1
        for month, day in enumerate(days):
            trend, previous = size * (1 + 0.004 * month), timing
            profit, timing = trend * rng.gauss(1, swing), trend * rng.gauss(0, swing / 2)
            shown = trend * rng.gauss(1, 0.02) if planted else profit
            record = {"day": day, "name": f"{place} Division", "planted": planted, "profit": f"{shown:.2f}"}
            records.append(record | {"cash": f"{profit + timing - previous:.2f}"})
    records.sort(key=lambda record: record["name"])
    return series_case(
        "earnings.csv", "day=Period End, name=Entity, profit=Net Income, cash=Operating Cash Flow", records
    )
