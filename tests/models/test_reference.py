"""The answers of independent packages and of the published method."""

import json

import pytest

from ledgertrace import models


@pytest.fixture
def cases(shared):
    def read(name):
        folder = shared / "reference"
        known = json.loads((folder / f"{name}.json").read_text())["cases"]
        assert known
        for case in known:
            lines = (folder / case["input"]).read_text().splitlines()
            yield case, [[int(symbol) for symbol in line.split()] for line in lines]

    return read


def spelled(contexts):
    return ["".join(map(str, context)) for context in contexts]


def test_order_likelihoods(cases):
    for case, data in cases("order_likelihood"):
        table = models.select_order(data, case["k"], textbook=True).table
        assert [row.log_likelihood for row in table] == pytest.approx(case["loglik"], abs=1e-6)
        assert [row.bic for row in table] == pytest.approx(case["bic_derived"], abs=1e-6)


def test_bic_trees(cases):
    for case, data in cases("bic_tree"):
        tree = models.BicTree.fit(data, case["depth"])
        assert spelled(tree.contexts) == case["leaves"]
        if "score" in case:
            assert tree.penalised_log_likelihood == pytest.approx(case["score"], abs=1e-6)


def test_context_tree_weighting(cases):
    for case, data in cases("context_tree_weighting"):
        model = models.ContextTreeWeighting.fit(data, case["depth"], case["beta"])
        assert model.log_evidence == pytest.approx(case["ln_marginal_likelihood"], abs=1e-6)
        assert spelled(model.map_contexts) == case["map_leaves"]
        assert model.map_prior == pytest.approx(case["map_prior"], rel=1e-6)
        assert model.map_posterior == pytest.approx(case["map_posterior"], rel=1e-6)


def test_mixtures_match_or_beat_the_best_known_likelihoods(cases):
    for case, data in cases("mixture"):
        mixture = models.MarkovMixture.fit(data, case["components"], case["initial"])
        assert mixture.log_likelihood >= case["log_likelihood"] - 1e-6, case
        assert mixture.converged
