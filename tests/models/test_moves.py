from itertools import pairwise, product

import numpy as np
import pytest

from ledgertrace.errors import InputError
from ledgertrace.models.regimes import through_moves


def test_the_score_and_chances_are_sums_over_every_path():
    rng = np.random.default_rng(0)
    weights, start = rng.random((4, 3, 3)) * (rng.random((4, 3, 3)) < 0.7), [0.2, 0.8, 0]
    total, expected = 0, np.zeros_like(weights)
    for path in product(range(3), repeat=5):
        moves = (range(4), *zip(*pairwise(path), strict=True))
        chance = start[path[0]] * weights[moves].prod()
        total += chance
        expected[moves] += chance
    score, chances = through_moves(weights, start)
    assert score == pytest.approx(np.log(total))
    assert chances == pytest.approx(expected / total)


def test_an_impossible_sequence_scores_minus_infinity():
    score, chances = through_moves([[[0, 0], [1, 1]]], [1, 0])
    assert (score, chances.any()) == (-np.inf, False)


@pytest.mark.parametrize("weights", [[[1.0]], [[[-1.0]]], [[[np.nan]]], [[[np.inf]]]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="square table"):
        through_moves(weights, [1])
