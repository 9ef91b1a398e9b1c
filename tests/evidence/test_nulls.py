"""The nulls against their definitions, and the evidence built on them against honest data."""

import math
from datetime import date, timedelta
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.money import CENT, UNIT
from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.evidence.spells import SHARES, busiest_stretch, daily_spells, find_spells
from ledgertrace.evidence.terms import calibrated, p_value, search_term

STEPS = [CENT * step for step in (1, 100, 500, 1_000, 5_000, 10_000, 50_000, 100_000, 500_000, 10**6, 10**7)]


def naive_chance(amount, others, tolerance):
    """`others` holds the amount itself once."""

    def within(low, high):
        return sum(round(amount * low) <= other <= round(amount * high) for other in others) - 1

    def roundness(value):
        return sum(value % step == 0 for step in STEPS[1:])

    as_round = sum(roundness(other) >= roundness(amount) for other in others)
    step = max(STEPS[roundness(amount)] * (as_round + 1) / (len(others) + 1), CENT)
    density = (within(1 / 1.5, 1.5) + 1) / len(others) / (2 * math.log(1.5) * amount)
    recurs = within(1 - tolerance, 1 + tolerance) / len(others)
    return min(max(recurs, density * max(step, 2 * tolerance * amount)), 1)


def book(seed, size):
    """Odd amounts, round ones and a short price list."""
    rng = np.random.default_rng(seed)
    step = rng.choice([1, 1, 100, 10_000], size) * CENT
    amount = np.ceil(rng.lognormal(7, 1, size) * UNIT / step).astype(int) * step
    amount = np.where(rng.random(size) < 0.2, rng.choice([4995, 12_950], size) * CENT, amount)
    return pl.DataFrame({"amount": amount, "party": rng.choice(["a", "b", "c"], size)})


@pytest.mark.parametrize("tolerance", [0, 0.02])
@pytest.mark.parametrize("on", [(), ("party",)])
def test_the_chance_of_an_amount_is_that_of_the_definition(tolerance, on):
    among = book(0, 120)
    expected = [
        naive_chance(amount, among.filter(*(pl.col(key) == party for key in on), True)["amount"], tolerance)
        for amount, party in among.iter_rows()
    ]
    assert amount_chance(among, among, tolerance=tolerance, on=on) == pytest.approx(expected)


def test_unrelated_amounts_match_no_more_often_than_their_chance_says():
    among = book(1, 4000)
    chance, amounts = amount_chance(among, among), among["amount"].to_numpy()
    matches = (amounts[:, None] == amounts).sum(axis=1) - 1
    assert matches.sum() <= 1.1 * chance.sum() * len(among)
    # A fresh book's amounts must not be called rare where they often recur.
    assert np.isin(amounts[chance < 1e-5], book(2, 4000)["amount"]).mean() < 0.04


def test_a_calendar_habit_makes_a_coincidence_of_dates_expected():
    days = [date(2025, 1, 1) + timedelta(n) for n in range(364)]
    fridays = pl.DataFrame({"date": [day for day in days if day.weekday() == 4]})
    firsts = pl.DataFrame({"date": [day for day in days if day.day == 1]})
    probes = pl.DataFrame({"date": [date(2025, 6, 6), date(2025, 7, 1), date(2025, 6, 18)]})
    assert expected_nearby(probes, fridays, days=(0, 0))[0] == 1
    assert expected_nearby(probes, firsts, days=(0, 0))[1:] == pytest.approx([1, 12 / 335])


def test_spells_average_one_over_all_honest_outcomes():
    chances, total = np.array([0.1, 0.5, 0.02, 0.3]), 0.0
    for hits in np.ndindex(2, 2, 2, 2):
        total += np.where(hits, chances, 1 - chances).prod() * math.exp(
            find_spells(hits / chances).weights[0]
        )
    assert total == pytest.approx(1)
    assert find_spells([100.0]).weights[0] == pytest.approx(math.log(1 + 99 * SHARES.mean() / 2))


def test_daily_spells_average_one_and_agree_with_spells_where_each_day_has_one_trial():
    chances, days, total = np.array([0.1, 0.5, 0.02, 0.3]), np.array([3, 3, 3, 9]), 0.0
    for hits in np.ndindex(2, 2, 2, 2):
        odds = hits / chances
        total += np.where(hits, chances, 1 - chances).prod() * math.exp(daily_spells(odds, days).weights[0])
        assert daily_spells(odds, np.arange(4)).weights == pytest.approx(find_spells(odds).weights)
    assert total == pytest.approx(1)


def test_daily_spells_see_a_scheme_that_takes_a_tiny_share_of_very_many_trials():
    odds, days = np.zeros(200_000), np.arange(200_000) // 800
    assert daily_spells(odds, days).weights[0] < 0
    odds[::2_000] = 20_000
    assert daily_spells(odds, days).weights[0] > 100


def test_the_busiest_stretch_averages_at_most_one_over_all_orders():
    weights = [busiest_stretch(order)[0] for order in set(permutations([1, 1, 1, 0, 0, 0, 0, 0]))]
    assert 0.2 < np.exp(weights).mean() <= 1
    assert busiest_stretch([0] * 9 + [1] * 6 + [0] * 9)[1:] == (9, 15)


def test_a_calibrated_p_value_is_an_e_value_and_terms_add_up():
    grid = (np.arange(20_000) + 0.5) / 20_000
    assert 0.8 < np.mean([math.exp(calibrated(p)) for p in grid]) <= 1
    found = search_term(1, "").model_copy(update={"weight": math.log(1e6)})
    assert p_value([found, search_term(1000, "places")]) == pytest.approx(1e-3)
