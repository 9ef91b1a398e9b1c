"""Choosing orders and components on sparse logs, and chi-squared on entities with habits."""

import math

import numpy as np
import pytest

import ledgertrace as lt
from benchmarks import honest, real_log
from ledgertrace.models.components import _overruled
from ledgertrace.models.counts import CountTree
from ledgertrace.models.dirichlet import STRENGTHS, log_evidence
from ledgertrace.models.held_out import leave_one_out
from ledgertrace.models.windows import Windows
from tests.models import naive


def test_leave_one_out_agrees_with_leaving_each_step_out(monkeypatch):
    monkeypatch.setattr("ledgertrace.models.held_out.SMOOTHINGS", (1.0,))
    data = [np.random.default_rng(length).integers(4, size=length).tolist() for length in (60, 2, 25)]
    counts = naive.context_counts(data, 3, 0)

    def left_out(sequence, step, order):
        state = sequence[step]
        frequency = (counts[()][state] - 0.5) / (counts[()].total() + 1)
        for length in range(min(order, step), 0, -1):
            after = counts[tuple(sequence[step - length : step][::-1])]
            if after.total() > 1:
                return math.log((after[state] - 1 + frequency) / after.total())
        return math.log(frequency)

    scores = np.array([[left_out(s, at, order) for s in data for at in range(len(s))] for order in range(4)])
    totals, errors = leave_one_out(CountTree.grow(Windows.of(lt.Sequences(data), 3, every_step=True)).levels)
    assert totals == pytest.approx(scores.sum(axis=1))
    assert errors == pytest.approx((scores[:, None] - scores).std(axis=2) * math.sqrt(87))


def test_the_dirichlet_evidence_is_that_of_an_urn():
    urns = [(0.25 * s / s) * (0.25 * s + 1) / (s + 1) * 0.75 * s / (s + 2) * 0.5 for s in STRENGTHS]
    found = log_evidence(np.array([2.0, 1, 1]), np.array([0, 0, 1]), np.array([0.25, 0.75, 0.5]))
    assert found == pytest.approx(math.log(np.mean(urns)))


def test_a_sparse_log_gets_its_order_where_bic_falls_short():
    random = np.random.default_rng(0)
    selection = lt.select_order(honest.draw(random, honest.sparse_chain(random, 20, order=2), [5000]))
    assert (selection.order, selection.model.order) == (2, 2)
    assert selection.bic_order < 2
    assert honest.order_is_right(random, 12, 2, np.resize(range(2, 9), 500))


def test_a_first_order_chain_is_seldom_given_more():
    random = np.random.default_rng(1)
    chains = (honest.random_chain(random, states) for states in (2, 3, 6, 12) * 10)
    assert sum(lt.select_order(honest.draw(random, chain, [1500])).order > 1 for chain in chains) <= 1


@pytest.mark.parametrize(
    ("chains", "states", "order", "steps"), [(1, 30, 1, 12), (2, 30, 1, 12), (1, 6, 2, 60), (2, 6, 2, 60)]
)
def test_components_and_order_of_sparse_logs(chains, states, order, steps):
    assert honest.components_are_right(np.random.default_rng(2), chains, states, order, [steps] * 60)


def test_held_out_sequences_overrule_a_choice_only_beyond_doubt():
    noise = np.random.default_rng(0).normal(size=(3, 400))
    assert _overruled(2, noise) == 2
    assert _overruled(0, noise + np.array([[0], [0.5], [0.5]])) == 1
    assert _overruled(0, noise[:, :9] + np.array([[0], [5], [5]])) == 0


def test_the_check_of_a_real_log_counts_laps_from_any_state():
    assert real_log.complete_laps(list("bcabcaxbca"), tuple("abc")) == 3
    assert real_log.complete_laps(list("abxc"), tuple("abc")) == 0


def test_a_second_order_mixture_sees_what_single_steps_hide():
    parity = 0.1 + 0.8 * np.eye(2)[[[0, 1], [1, 0]]]
    known = lt.MarkovMixture.from_matrices([parity, 1 - parity], [0.7, 0.3])
    data = known.sample_many([50] * 300)
    fitted = lt.MarkovMixture.fit(data, components=2, order=2)
    assert fitted.transitions == pytest.approx(known.transitions, abs=0.04)
    assert fitted.log_likelihood == pytest.approx(fitted.score(data))
    single = lt.MarkovMixture.fit(data, 1, order=2)
    assert single.log_likelihood == pytest.approx(naive.chain_likelihood(list(data), 2, 2))
    opened = lt.MarkovMixture.fit(data, 2, initial=True, order=2)
    assert opened.log_likelihood == pytest.approx(opened.score_each(data).sum())


def test_chi_squared_allows_for_the_habits_of_entities():
    random = np.random.default_rng(3)
    assert sum(honest.halves_differ(random, 30, 0.2) for _ in range(15)) == 0
    assert all(honest.populations_differ(random) for _ in range(3))
    users = honest.users(random, 30, 0.2)
    saved = lt.MarkovChain.from_json(lt.MarkovChain.fit(users[15:]).to_json())
    test = lt.chi_squared(users[:15], saved)
    assert test.statistic > 5 * test.degrees_of_freedom
    assert test.p_value > 0.01
