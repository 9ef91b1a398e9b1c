"""Models from known matrices, and what follows from a matrix."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest

import ledgertrace as lt
from tests.models import naive

SECOND_ORDER = np.random.default_rng(0).dirichlet(np.ones(3), (3, 3))
ROLLS = [[0.2, 0.3, 0.5, 0], [0.1, 0.2, 0.4, 0.3], [0, 0, 1, 0], [0, 0, 0, 1]]
BUCKETS = ["current", "late", "paid", "lost"]
GIVEN = [
    lt.MarkovChain.from_matrix(ROLLS, BUCKETS, initial=[1, 0, 0, 0]),
    lt.MarkovChain.from_matrix(SECOND_ORDER),
    lt.MarkovMixture.from_matrices([ROLLS, np.eye(4)], [0.3, 0.7], BUCKETS),
    lt.MarkovMixture.from_matrices([SECOND_ORDER, SECOND_ORDER[::-1]]),
    lt.HiddenMarkov.from_matrices([1, 0], [[0.9, 0.1], [0, 1]], [[0.5, 0.5], [0, 1]], "ab"),
]


@pytest.mark.parametrize("model", GIVEN)
def test_given_models_save_load_and_show(model):
    copy, data = type(model).from_json(model.to_json()), model.sample_many([30] * 5)
    assert copy.transitions == pytest.approx(model.transitions)
    assert list(copy.sample_many([30] * 5)) == list(data)
    assert copy.score(data) == pytest.approx(model.score_each(data).sum())
    assert str(copy) == str(model)
    ElementTree.fromstring(model.draw())


def test_a_fit_recovers_the_matrix_that_was_sampled():
    known = lt.MarkovChain.from_matrix(SECOND_ORDER)
    assert known.transitions == pytest.approx(SECOND_ORDER)
    assert known.score([2, 0, 1]) == pytest.approx(np.log(SECOND_ORDER[2, 0, 1]))
    data = known.sample_many([100_000])
    assert lt.MarkovChain.fit(data, 2).transitions == pytest.approx(SECOND_ORDER, abs=0.03)
    assert list(known.stationary().values()) == pytest.approx(np.bincount(data.codes) / 100_000, abs=0.01)


def test_a_given_mixture_scores_by_the_definition_even_with_zeros():
    mixture = GIVEN[2]
    for codes in ([0, 0, 1, 3], [1, 1, 1]):
        joint = naive.mixture_joint(codes, [0.3, 0.7], [ROLLS, np.eye(4)])
        sequence = [BUCKETS[code] for code in codes]
        assert mixture.score(sequence) == pytest.approx(np.log(sum(joint)))
        assert mixture.classify(sequence)[0] == pytest.approx(np.divide(joint, sum(joint)))
    apart = lt.MarkovMixture.from_matrices([np.eye(2), 1 - np.eye(2)])
    assert apart.score([0, 0, 1]) == apart.score_each([0, 0, 1])[0] == -np.inf


def test_absorption_is_the_limit_of_the_matrixs_powers():
    ends = GIVEN[0].absorption()
    powers = np.array([np.linalg.matrix_power(ROLLS, steps) for steps in range(80)])
    assert [list(row.values()) for row in ends.probabilities.values()] == pytest.approx(powers[-1, :, 2:])
    assert list(ends.steps.values()) == pytest.approx(powers[:, :, :2].sum(axis=(0, 2)))
    assert "ends lost" in ends._repr_html_()
    only_paid = GIVEN[0].absorption(["paid"])
    assert only_paid.probabilities["late"] == {"paid": pytest.approx(powers[-1, 1, 2])}
    assert only_paid.steps["current"] == np.inf
    assert vars(type(only_paid).from_json(only_paid.to_json())) == vars(only_paid)
    ElementTree.fromstring(ends.draw())


def test_a_second_order_mixture_scores_by_the_definition():
    codes = [2, 0, 1, 1, 2, 0, 0]
    joint = [
        math.prod(matrix[run] for run in zip(codes, codes[1:], codes[2:], strict=False)) / 2
        for matrix in (SECOND_ORDER, SECOND_ORDER[::-1])
    ]
    assert GIVEN[3].score(codes) == pytest.approx(math.log(sum(joint)))
    assert GIVEN[3].classify(codes)[0] == pytest.approx(np.divide(joint, sum(joint)))


@pytest.mark.parametrize("length", [4, 400])
def test_each_steps_score_is_its_chance_in_the_matrix(length):
    data = GIVEN[1].sample_many([length, 1, length])
    expected = [
        math.log(SECOND_ORDER[tuple(own[at - 2 : at + 1])]) if at > 1 else 0.0
        for own in data
        for at in range(len(own))
    ]
    assert GIVEN[1].score_steps(data) == pytest.approx(expected)


def test_a_state_that_the_data_never_leave_is_absorbing():
    ends = lt.MarkovChain.fit([["open", "paid"]] * 3 + [["open", "open", "lost"]]).absorption()
    assert ends.probabilities["open"] == pytest.approx({"lost": 0.25, "paid": 0.75})


def test_stationary_shares_of_periodic_and_passing_states():
    chain = lt.MarkovChain.from_matrix([[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]])
    assert chain.stationary() == pytest.approx({0: 0, 1: 0.5, 2: 0.5})


def test_intervals_agree_with_scipy():
    chain = lt.MarkovChain.fit("aabacabbaab" * 3 + "d")
    lower, upper = chain.intervals(0.9)
    for cell in np.ndindex(3, 4):
        exact = binomtest(int(chain.counts[cell]), int(chain.counts[cell[0]].sum())).proportion_ci(0.9)
        assert (lower[cell], upper[cell]) == pytest.approx(tuple(exact))
    assert (lower[3].tolist(), upper[3].tolist()) == ([0] * 4, [1] * 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lt.MarkovChain.from_matrix([[0.5, 0.2], [0, 1]]), "add up to 1"),
        (lambda: lt.MarkovChain.from_matrix([[1, 0], [1]]), "array of numbers"),
        (lambda: lt.MarkovChain.from_matrix(np.eye(2), "abc"), "shape"),
        (lambda: GIVEN[0].intervals(), "no counts"),
        (lambda: GIVEN[0].stationary(), "absorption"),
        (lambda: lt.MarkovChain.fit("abab").absorption(), "No state is absorbing"),
        (lambda: lt.MarkovMixture.fit([range(300)] * 2, order=4), "too large for memory"),
        (lambda: lt.MarkovChain.fit(range(300), 4).transitions, "too large for memory"),
        (lambda: lt.HiddenMarkov.fit(range(20_000), 64, restarts=100), "too large for memory"),
        (lambda: GIVEN[0].sample(10**11), "too large for memory"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lt.InputError, match=message):
        call()
