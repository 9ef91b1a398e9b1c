import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ledgertrace import models
from ledgertrace.errors import InputError
from ledgertrace.models.walks import walk

PLAIN = np.array([[0.4, 0.2, 0.2, 0.2], [0.1, 0.5, 0.2, 0.2], [0.3, 0.3, 0.3, 0.1], [0.2, 0.3, 0.3, 0.2]])
CYCLE = 0.04 + 0.84 * np.roll(np.eye(4), 1, axis=1)
STICKY = 0.02 + 0.92 * np.eye(4)


def population(counts, steps, chains=(PLAIN, CYCLE, STICKY)):
    random, kinds = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
    starts, lengths = random.integers(len(chains[0]), size=len(kinds)), np.full(len(kinds), steps)
    return walk(np.array(chains), starts, lengths, random, kinds).reshape(-1, steps), kinds


def test_known_parameters_are_recovered_under_the_same_labels_whatever_the_seed():
    data, kinds = population([200, 80, 30], 80)
    for seed in range(3):
        mixture = models.MarkovMixture.fit(data, 3, seed=seed)
        assert mixture.converged
        assert mixture.assignments.tolist() == kinds.tolist()
        assert mixture.transitions == pytest.approx(np.array([PLAIN, CYCLE, STICKY]), abs=0.04)


def test_components_of_equal_weight_keep_their_labels_too():
    data = [list("abc" * 5)] * 6 + [list("cba" * 5)] * 6
    assert len({models.MarkovMixture.fit(data, seed=seed).signatures[0].cycle for seed in range(6)}) == 1


@pytest.mark.parametrize("counts", [[300], [260, 40], [200, 60, 40]])
def test_every_criterion_favours_the_true_number_of_components(counts):
    selection = models.select_components(population(counts, 60)[0], restarts=6)
    true = selection.table[len(counts) - 1]
    assert selection.components == selection.model.components == len(counts)
    assert true.icl == min(row.icl for row in selection.table)
    assert all(true.held_out > row.held_out + 20 for row in selection.table[: len(counts) - 1])
    assert true.bic == pytest.approx(-2 * true.log_likelihood + (13 * len(counts) - 1) * math.log(300))
    assert f"K = {len(counts)}" in selection._repr_html_()


def test_a_rare_component_survives_the_sampling_of_a_large_population():
    data, kinds = population([30_000, 8], 60)
    mixture = models.MarkovMixture.fit(data)
    assert mixture.assignments.tolist() == kinds.tolist()


def test_hundreds_of_states():
    chains = np.random.default_rng(1).dirichlet(np.full(200, 0.02), (2, 200))
    data, kinds = population([70, 30], 200, chains)
    assert models.MarkovMixture.fit(data, restarts=4).assignments.tolist() == kinds.tolist()


def test_running_out_of_iterations_is_not_convergence():
    data = population([9000], 12)[0]
    mixture = models.MarkovMixture.fit(data, 3, restarts=2, max_iterations=2)
    assert (mixture.converged, mixture.iterations) == (False, 2)
    assert "not converged" in str(mixture)


def test_triage_ranks_by_name_and_marks_a_thin_component():
    data = population([40, 3], 80)[0]
    mixture = models.MarkovMixture.fit({f"E{index}": row for index, row in enumerate(data)})
    ranked = mixture.triage(1)
    assert [row.entity for row in ranked if row.tier == "primary"] == ["E40", "E41", "E42"]
    assert (len(ranked), ranked[-1].tier, mixture.thin.tolist()) == (43, None, [False, True])


@pytest.mark.parametrize(
    "data",
    [
        [[0, 0, 0]] * 4,
        [[0, 1]] * 4,
        [[0, 1], [], [2], [1]],
        [[0] * 20_000, [1] * 20_000, [0, 1] * 10_000],
        [[0, 1, 2], [3, 4, 5], [6, 7, 8]],
    ],
)
@pytest.mark.parametrize("initial", [False, True])
def test_degenerate_data_give_finite_results(data, initial):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        selection = models.select_components(data, initial=initial, held_out=0.5)
        assert selection.models
        for mixture in selection.models:
            assert np.isfinite([mixture.log_likelihood, mixture.bic, mixture.icl]).all()
            assert mixture.posteriors.sum(axis=1) == pytest.approx(1)
            assert mixture.transitions.sum(axis=2) == pytest.approx(1)
            assert "nan" not in f"{mixture} {selection}".split()


@pytest.mark.parametrize(
    ("data", "components", "message"),
    [("abab", 2, "there are 1"), ([[0], [1]], 2, "no transitions"), ([[0, 1]], 0, "at least 1")],
)
def test_what_cannot_be_fitted_is_explained(data, components, message):
    with pytest.raises(InputError, match=message):
        models.MarkovMixture.fit(data, components)


def test_the_angle_tells_cycling_from_staying_put():
    cycling, sticky = models.signature(CYCLE, "abcd"), models.signature(STICKY)
    assert (cycling.dominance, cycling.rotation, cycling.period) == pytest.approx((0.84, 0.84, 4))
    assert (cycling.cycle, cycling.cycle_strength) == (tuple("abcd"), pytest.approx(0.88))
    assert cycling.entropy == pytest.approx(-0.88 * math.log(0.88) - 0.12 * math.log(0.04))
    assert sticky.dominance == pytest.approx(0.92)
    assert (sticky.angle, sticky.period, sticky.rotation, sticky.cycle) == (0, None, 0, ())


def test_signatures_of_extreme_matrices():
    assert models.signature([[1.0]]) == models.Signature(0, 0, None, 0, (), 0, 0)
    assert models.signature(np.roll(np.eye(6), 1, axis=1)).period == pytest.approx(6)
    assert models.signature(np.ones((3, 3))).dominance == 0
    with pytest.raises(InputError, match="square"):
        models.signature([[0.5, 0.5]])


def test_a_path_that_ends_is_no_cycle():
    marks = models.MarkovMixture.fit([list("abc")] * 9, 1).signatures[0]
    assert (marks.cycle, marks.dominance, marks.entropy) == ((), 0, 0)


def test_results_do_not_depend_on_threads_and_the_limit_is_lifted():
    data = population([300, 30], 30)[0]
    with threadpool_limits(1):
        expected = models.MarkovMixture.fit(data, 3, restarts=4).to_json()
    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before = threadpool_info()
        assert set(pool.map(lambda _: models.MarkovMixture.fit(data, 3, restarts=4).to_json(), range(4))) == {
            expected
        }
        assert threadpool_info() == before


@pytest.mark.parametrize("seed", range(2))
def test_a_small_real_component_beats_splitting_a_large_one_along_the_noise_of_a_sample(seed):
    random = np.random.default_rng(seed)
    chains = 0.7 * random.dirichlet(np.ones(40), 40) + 0.3 * random.dirichlet(np.full(40, 0.05), (3, 40))
    data, kinds = population([2500, 500, 10], 200, chains)
    assert models.MarkovMixture.fit(data, 3, restarts=6).assignments.tolist() == kinds.tolist()
