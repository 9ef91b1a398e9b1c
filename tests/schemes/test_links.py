import itertools
import math

import numpy as np
import pytest

from ledgertrace.books.money import UNIT
from ledgertrace.schemes.links import Events, grain, link, one_to_one
from ledgertrace.schemes.paths import best_path, closeness


@pytest.mark.parametrize("seed", range(5))
def test_link_agrees_with_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    left, right = (Events(rng.integers(-1, 4, 60), rng.integers(-20, 20, 60)) for _ in range(2))
    expected = set()
    for i in range(60):
        lag = right.day - left.day[i]
        partners = np.flatnonzero((right.label == left.label[i]) & (lag >= -2) & (lag <= 7))
        expected |= {(i, j) for j in partners if len(partners) <= 3}
    assert expected
    assert set(zip(*link(left, right, (-2, 7), most=3), strict=True)) == expected


def test_a_crowd_of_equal_events_gets_no_links():
    crowd = Events(np.zeros(50_000, dtype=int), np.zeros(50_000, dtype=int))
    assert len(link(crowd, crowd, (0, 1), most=10)[0]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_one_to_one_is_the_greedy_choice(seed):
    left, right, cost = np.random.default_rng(seed).integers(0, 15, (3, 80))
    expected = []
    for k in np.argsort(cost, kind="stable"):
        if left[k] not in left[expected] and right[k] not in right[expected]:
            expected.append(k)
    assert one_to_one(left, right, cost).tolist() == sorted(expected)


def test_grain_is_the_last_significant_place():
    amounts = np.array([25_000 * UNIT, 10_000 * UNIT, 1_234_500, 7])
    assert grain(amounts) == pytest.approx([0.04, 1, 0.01 / 123.45, 1])


@pytest.mark.parametrize("seed", range(5))
def test_best_path_agrees_with_trying_every_path(seed):
    rng = np.random.default_rng(seed)
    earlier, later = (np.ascontiguousarray(ends) for ends in np.triu_indices(6, 1))
    opening, gains = rng.normal(size=6), rng.normal(size=(2, 15))
    number = {pair: step for step, pair in enumerate(zip(earlier, later, strict=True))}
    score, events = max(
        (opening[events[0]] + sum(model[number[pair]] for pair in itertools.pairwise(events)), events)
        for model in gains
        for length in range(1, 7)
        for events in itertools.combinations(range(6), length)
    )
    path = best_path(opening, earlier, later, gains)
    assert tuple(path.events) == events
    assert path.log_evidence == pytest.approx(score - math.log(2))


def test_closeness_is_a_density():
    changes = np.arange(-40, 40, 0.001)
    assert closeness(changes, (0.05, 0.4)).sum(axis=1) * 0.001 == pytest.approx(1, abs=1e-3)
