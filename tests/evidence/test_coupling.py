import numpy as np
import pytest

from ledgertrace.evidence.coupling import WorkingDays, couple, likeliest_pairs

CALENDAR = WorkingDays(19_358, 19_358 + 730)
STEPS = np.arange(len(CALENDAR.days))


def noise(rng, spread=0.5):
    return rng.lognormal(8, spread, len(STEPS))


def on_day_of_month(day):
    dates = np.arange("2023-01", "2025-01", dtype="M8[M]").astype("M8[D]").astype(int) + day - 1
    return np.isin(STEPS, CALENDAR.position(dates))


@pytest.mark.parametrize(
    ("first", "second", "spread"),
    [
        (1, 1, 0.5),
        (1 + 3 * (STEPS % 5 == 0), 1 + 3 * (STEPS % 5 == 2), 0.5),
        (STEPS % 10 == 0, STEPS % 10 == 2, 0.1),
        (1 + 6 * on_day_of_month(1), 1 + 6 * on_day_of_month(5), 0.5),
        (on_day_of_month(1), on_day_of_month(5), 0.1),
        (np.exp(STEPS / 150), np.exp(STEPS / 150), 0.1),
    ],
    ids=["plain", "weekly", "fortnightly", "monthly peaks", "monthly alone", "trend"],
)
def test_a_shared_rhythm_or_trend_is_no_evidence(first, second, spread):
    rng = np.random.default_rng(0)
    pairs = [(first * noise(rng, spread), second * noise(rng, spread)) for _ in range(12)]
    assert max(couple(*pair, CALENDAR, range(9), ranks=True).weight for pair in pairs) < np.log(100)


def test_a_spell_of_copying_is_found_with_its_days_and_its_varying_delay():
    rng = np.random.default_rng(0)
    first, second = noise(rng, 1), noise(rng, 1)
    days, lags = np.arange(200, 320, 3), rng.integers(2, 4, 40)
    first[np.setdiff1d(np.arange(200, 320), days)] = 0
    second[days + lags] = first[days]
    found = couple(first, second, CALENDAR, range(9))
    assert found.weight > 30
    assert set(zip(days, lags, strict=True)) <= set(zip(found.days, found.lags, strict=True))
    assert np.isin(found.days, days).mean() > 0.9


def test_ranks_see_a_sum_that_is_buried_in_other_business():
    rng = np.random.default_rng(0)
    cheques, unrelated = noise(rng, 1), noise(rng)
    deposits = np.roll(cheques, -2) + 3 * noise(rng, 0.3) + 30_000
    assert couple(deposits, cheques, CALENDAR, range(9), ranks=True).weight > 30
    assert likeliest_pairs([unrelated, deposits], [cheques, noise(rng)], CALENDAR, range(9))[0].tolist() == [
        1,
        0,
    ]
