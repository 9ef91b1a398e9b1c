import math

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from ledgertrace import models
from ledgertrace.errors import InputError


def test_arrays_are_indexed_oldest_first_and_fall_back_like_predictions():
    chain = models.MarkovChain.fit("abcabcabb", order=2)
    assert chain.counts[0, 1].tolist() == [0, 1, 2]
    assert chain.counts.sum() == chain.steps == 7
    for history in np.ndindex(3, 3):
        assert chain.transitions[history].tolist() == list(chain.predict("abc"[s] for s in history).values())


def test_an_unseen_transition_is_impossible_without_smoothing():
    assert models.MarkovChain.fit("ababa").score("aa") == -math.inf
    assert models.MarkovChain.fit("ababa", smoothing=1).score("aa") == pytest.approx(math.log(1 / 4))


def test_common_positions_do_not_favour_high_orders_on_short_sequences():
    noise = np.random.default_rng(0).integers(2, size=(3000, 7))
    assert models.select_order(noise).order == 0
    assert models.select_order(noise, textbook=True).order == 5


def test_orders_that_the_data_cannot_support():
    assert [row.order for row in models.select_order("aba").table] == [0, 1, 2]
    with pytest.raises(InputError, match="longest has 3"):
        models.select_order("aba", [4, 5])
    with pytest.raises(InputError, match="no orders"):
        models.select_order("aba", [])


def test_more_parameters_than_a_float_holds():
    selection = models.select_order(np.arange(400) % 300, [0, 200], criterion="bic")
    assert (selection.order, selection.table[1].bic) == (0, math.inf)
    assert "order 200" in selection._repr_html_()


def test_consistent_trees_see_past_an_uninformative_parent():
    steps = np.random.default_rng(0).integers(2, size=2000)
    steps[2:] = steps[2:] * (np.random.default_rng(1).random(1998) < 0.2)
    for step in range(2, 2000):
        steps[step] ^= steps[step - 2]
    assert models.SuffixTree.fit(steps).contexts == [()]
    assert models.BicTree.fit(steps).contexts == list(np.ndindex(2, 2))
    assert models.ContextTreeWeighting.fit(steps).map_contexts == list(np.ndindex(2, 2))


def test_chi_squared_against_a_matrix():
    # From a, 3 of 4 steps go to b where 2 are expected. From b, all 3 go to a, as they must.
    test = models.chi_squared("aabababa", [[0.5, 0.5], [1, 0]])
    assert test == (1.0, 1, pytest.approx(math.erfc(math.sqrt(0.5))), 0)
    assert models.chi_squared("abba", [[0.5, 0.5], [1, 0]])[2:] == (0.0, 1)
    with pytest.raises(InputError, match="3 states"):
        models.chi_squared("abc", np.eye(2))


def test_chi_squared_against_another_sample_is_a_test_of_each_row():
    random = np.random.default_rng(0)
    now, before = random.integers(3, size=300), models.MarkovChain.fit(random.integers(3, size=200))
    tables = np.stack([models.MarkovChain.fit(now).counts, before.counts], axis=1)
    test = models.chi_squared(now, before)
    assert test.statistic == pytest.approx(sum(chi2_contingency(table).statistic for table in tables))
    assert test.degrees_of_freedom == 6


def test_baseline_comparison_over_different_states_and_lengths():
    comparison = models.compare_with_baseline("abac" * 200, baseline=[list("ab" * 2), list("ad")] * 50)
    assert [row.order for row in comparison.current.table] == [0, 1, 2, 3]
    assert (comparison.current.order, comparison.widens_scope) == (2, True)
    assert comparison.chi_squared.p_value < 1e-9
    assert "Baseline" in comparison._repr_html_()
    assert not models.compare_with_baseline("abac" * 200, "abac" * 200).widens_scope


def test_a_summary_of_a_large_tree_keeps_the_most_frequent_contexts():
    chain = models.MarkovChain.fit(np.random.default_rng(0).integers(9, size=3000), order=3)
    summary = chain.summary()
    shown = sorted(int(row[1].replace(",", "")) for row in summary.rows)
    assert shown == sorted(node.total for node in chain.nodes)[-30:]
    assert summary.note == f"... and {len(chain.nodes) - 30} more"
