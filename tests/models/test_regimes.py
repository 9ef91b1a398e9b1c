"""Hidden regimes, against a sum over every path."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import ledgertrace as lt
from ledgertrace.models import regimes
from ledgertrace.models.baum_welch import HiddenParameters, expect


def every_path(likelihoods, start, transitions):
    paths = np.array(list(product(range(len(start)), repeat=len(likelihoods))))
    moves = transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, start[paths[:, 0]] * moves * likelihoods[np.arange(len(likelihoods)), paths].prod(axis=1)


@pytest.mark.parametrize("seed", range(5))
def test_inference_agrees_with_a_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    start, transitions = random.dirichlet(np.ones(3)), random.dirichlet(np.ones(3), 3)
    transitions[2] = [0, 0.5, 0.5]
    likelihoods, lengths = random.random((11, 3)), [6, 0, 1, 4]
    given = np.log(likelihoods), start, transitions, lengths
    fits, chances, best = regimes.forward(*given), regimes.posteriors(*given), regimes.viterbi(*given)
    assert fits[1] == 0
    for index, rows in ((0, slice(0, 6)), (2, slice(6, 7)), (3, slice(7, 11))):
        paths, weights = every_path(likelihoods[rows], start, transitions)
        assert fits[index] == pytest.approx(np.log(weights.sum()))
        assert best[rows].tolist() == paths[weights.argmax()].tolist()
        assert chances[rows] == pytest.approx(np.tensordot(weights, np.eye(3)[paths], 1) / weights.sum())


def test_a_regime_far_behind_recovers_and_an_impossible_step_is_passed_over():
    seen = np.array([[0, -5000], [-np.inf, -np.inf], [-9000, 0]])
    given = [0.5, 0.5], np.eye(2)
    assert regimes.viterbi(seen, *given).tolist() == [1, 1, 1]
    assert regimes.posteriors(seen, *given)[:, 1] == pytest.approx(1)
    assert regimes.forward(seen, *given)[0] == -np.inf
    assert regimes.forward(seen[::2], *given)[0] == pytest.approx(np.log(0.5) - 5000)


@pytest.mark.parametrize("change", [{"start": [1, 1]}, {"lengths": [2]}, {"log_likelihoods": [[np.nan, 0]]}])
def test_bad_arguments_are_refused(change):
    with pytest.raises(lt.InputError):
        regimes.forward(**{"log_likelihoods": [[0, 0]], "start": [1, 0], "transitions": np.eye(2)} | change)


def test_the_fast_counts_agree_with_the_posteriors_over_many_rescalings():
    random = np.random.default_rng(0)
    data = lt.Sequences.from_codes(random.integers(5, size=3001), [2000, 0, 1, 1000])
    model = HiddenParameters(*(random.dirichlet(np.ones(b), a) for a, b in ((None, 2), (2, 2), (2, 5))))
    given = np.log(model.emissions.T)[data.codes], model.start, model.transitions, data.lengths
    (counts, fit), chances = expect(data, model), regimes.posteriors(*given)
    assert fit == pytest.approx(regimes.forward(*given).sum())
    assert counts.start == pytest.approx(chances[[0, 2000, 2001]].sum(axis=0))
    assert counts.emissions == pytest.approx(chances.T @ np.eye(5)[data.codes])
    assert counts.transitions.sum(axis=0) == pytest.approx(chances[data.past(1)].sum(axis=0))


def test_a_fit_recovers_the_regimes():
    random = np.random.default_rng(1)
    truth = np.cumsum(random.random(6000) < 0.02) % 2
    data = np.where(
        truth, random.choice(3, 6000, p=[0.1, 0.2, 0.7]), random.choice(3, 6000, p=[0.7, 0.2, 0.1])
    )
    model = lt.HiddenMarkov.fit(data, regimes=2, restarts=10, seed=0)
    assert model.converged
    assert model.log_likelihood == pytest.approx(model.score(data))
    assert model.transitions.diagonal() == pytest.approx(0.98, abs=0.01)
    assert abs((model.decode(data) == truth).mean() - 0.5) > 0.44
    assert model.bic < lt.HiddenMarkov.fit(data, regimes=1).bic


def test_a_kernel_runs_where_no_cache_can_be_written():
    # Numba finds no folder for source that is not in a file, as it finds none on a read-only machine.
    program = "from ledgertrace.models.compiled import kernel; print(kernel(lambda x: x + 1)(1))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "2\n"


def test_a_long_fit_from_a_sample_is_as_likely_as_the_truth():
    known = lt.HiddenMarkov.from_matrices(
        [1, 0], [[0.95, 0.05], [0.2, 0.8]], [[0.8, 0.2, 0], [0.1, 0.4, 0.5]], "abc"
    )
    data = known.sample_many([70_000])
    model = lt.HiddenMarkov.fit(data)
    assert model.log_likelihood >= known.score(data)
    assert model.emissions == pytest.approx(known.emissions, abs=0.02)
