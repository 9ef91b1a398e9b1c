from itertools import product

import numpy as np
import pytest

from ledgertrace.evidence.normal import dependence, excess
from ledgertrace.evidence.pooling import _USED, pool


def test_pooling_equals_the_sum_over_every_set_of_subjects():
    weights = np.array([3.0, -1.0, 0.5, 6.0])
    sets = np.array(list(product([0, 1], repeat=4)))
    chances = np.mean(
        [np.where(sets, share, 1 - share).prod(axis=1) for share in _USED / (_USED + 3)], axis=0
    )
    joint = chances * np.exp(sets @ weights)
    weight, beliefs = pool(weights)
    assert weight == pytest.approx(np.log(joint.sum()))
    assert beliefs == pytest.approx(joint @ sets / joint.sum())


def test_normal_evidence_is_seldom_high_by_chance():
    first, second = np.random.default_rng(0).normal(size=(2, 20_000, 8))
    correlations = (
        (first * second).sum(axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
    )
    for weights in (dependence(correlations, 8), excess(first[:, 0])):
        assert 0 < (weights > np.log(10)).mean() < 0.1
        assert (weights > np.log(100)).mean() < 0.01
