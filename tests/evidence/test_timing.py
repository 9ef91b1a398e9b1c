"""Waiting times, bunching at period ends, and balances that drift."""

from datetime import date
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from scipy.stats import binom, f

import ledgertrace as lt
from ledgertrace.evidence.timing import _chance_negative

DAYS = np.arange("2024-01-01", "2026-01-01", dtype="datetime64[D]")
CLOSING = (DAYS + 3).astype("datetime64[M]") != DAYS.astype("datetime64[M]")


def batches(random, lift=1.0):
    """A growing business that posts in batches, on working days."""
    rate = np.is_busday(DAYS) * np.linspace(1, 3, len(DAYS)) * np.where(CLOSING, lift, 1)
    return np.repeat(DAYS, random.poisson(rate) * random.integers(1, 9, len(DAYS)))


def assert_shows_and_saves(result):
    ElementTree.fromstring(result.draw())
    assert str(type(result).from_json(result.to_json())) == str(result)


def test_waits_come_from_a_frames_dates():
    days = [date(2025, 1, 31), date(2025, 1, 1), date(2025, 3, 1), date(2025, 3, 11), date(2025, 3, 12)]
    states = ["paid", "<billed>", "<billed>", "paid", "<billed>"]
    frame = pl.DataFrame({"entity": [1, 1, 2, 2, 2], "date": days, "state": states})
    model = lt.WaitingTimes.fit(frame)
    assert model.table == (("<billed>", "paid", 2, 20, 15, 20, 25), ("paid", "<billed>", 1, 1, 1, 1, 1))
    assert model.percentiles(frame) == pytest.approx([1 / 2, 2 / 3, 1 / 2, 1 / 3, 1 / 2])
    assert model.waits("paid", "paid").size == 0
    assert_shows_and_saves(model)


@pytest.mark.parametrize(
    ("times", "message"), [(None, "need a time"), ([2, 1], "backwards"), ([1], "1 times")]
)
def test_waits_need_times_in_order(times, message):
    with pytest.raises(lt.InputError, match=message):
        lt.WaitingTimes.fit("ab", times)


def test_batches_weekdays_and_growth_are_not_bunching():
    random = np.random.default_rng(0)
    assert sum(lt.period_end_bunching(batches(random)).p_value <= 0.1 for _ in range(100)) <= 15


def test_bunching_is_found_unless_the_peers_share_it():
    random = np.random.default_rng(1)
    own, peers = batches(random, 6), np.concatenate([batches(random, 6) for _ in range(10)])
    assert (
        lt.period_end_bunching(own).p_value < 1e-6 < 0.01 < lt.period_end_bunching(own, peers=peers).p_value
    )
    assert_shows_and_saves(lt.period_end_bunching(own))


def test_large_amounts_at_the_ends_of_financial_quarters():
    days = np.arange("2023-12-15", "2025-12-25", dtype="datetime64[D]")
    ends = [f"{year}-{day}" for year in (2024, 2025) for day in ("01-31", "04-30", "07-31", "10-31")]
    amounts = np.where(np.isin(days.astype(str), ends), -900, 10)
    result = lt.period_end_bunching(days, amounts, period="quarter", year_end=1)
    assert (result.ends, result.closing, result.usual) == (tuple(ends), (920,) * 8, (30,) * 8)
    assert result.p_value == pytest.approx(binom.sf(7, 8, 1 / 12))
    assert lt.period_end_bunching(days, amounts, period="quarter").hits == 0
    assert lt.period_end_bunching(["2025-03-04"], period="year").p_value == 1


@pytest.mark.parametrize("steps", [12, 250])
def test_drift_is_calibrated_at_the_slowest_honest_return(steps):
    shocks = np.random.default_rng(2).normal(size=(400, steps + 50))
    series = lfilter([1], [1, -(0.5 ** (1 / 3))], shocks)[:, 50:]
    assert 25 <= sum(lt.balance_drift(each, half_life=3).p_value <= 0.1 for each in series) <= 55


def test_growth_and_wandering_are_drift():
    random = np.random.default_rng(3)
    walks = random.normal(size=(40, 500)).cumsum(axis=1)
    assert sum(lt.balance_drift(walk, half_life=3).p_value <= 0.01 for walk in walks) >= 32
    result = lt.balance_drift(np.arange(24) * 100 + random.normal(0, 100, 24))
    assert (result.p_value < 1e-4, result.change) == (True, pytest.approx(2300, abs=400))
    assert lt.balance_drift([5.0] * 30).p_value == 1
    assert_shows_and_saves(result)


@pytest.mark.parametrize("ratio", [0.01, 0.2, 3])
def test_the_saddlepoint_agrees_with_the_f_distribution(ratio):
    weights = np.repeat([1 / 8, -ratio / 5], [8, 5])
    assert _chance_negative(weights) == pytest.approx(f.cdf(ratio, 8, 5), rel=0.06)


def test_refusals():
    for call in (
        lambda: lt.balance_drift([1, 2, 3]),
        lambda: lt.balance_drift(range(9), half_life=0),
        lambda: lt.period_end_bunching([1, 2]),
        lambda: lt.period_end_bunching(DAYS, [1]),
        lambda: lt.period_end_bunching(DAYS, days=9),
    ):
        with pytest.raises(lt.InputError):
            call()
