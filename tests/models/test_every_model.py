"""What all the models have in common."""

import dataclasses
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ledgertrace import models
from ledgertrace.errors import InputError

FITS = {
    "chain": partial(models.MarkovChain.fit, order=2),
    "suffix tree": partial(models.SuffixTree.fit, max_depth=2, threshold=0.01),
    "weighting": partial(models.ContextTreeWeighting.fit, depth=2),
    "BIC tree": partial(models.BicTree.fit, depth=2),
    "mixture": partial(models.MarkovMixture.fit, components=2, restarts=2),
    "second-order mixture": partial(models.MarkovMixture.fit, components=2, order=2, restarts=2),
    "hidden": partial(models.HiddenMarkov.fit, restarts=2),
}
HOSTILE = "<script>\x1b"
DATA = [["a", "b", "a", HOSTILE] * 30, ["a", "b", "a", HOSTILE, "b"] * 9, ["b", "b", "a"]]


@pytest.fixture(params=FITS)
def fit(request):
    return FITS[request.param]


def test_labels_integers_and_frames_give_one_answer(fit):
    numbers = [[{HOSTILE: 10, "a": 20, "b": 30}[state] for state in sequence] for sequence in DATA]
    frame = pl.DataFrame({"entity": [0, 1, 2], "state": DATA}).explode("state")
    scores = {fit(data).score(data) for data in (DATA, numbers, frame, pd.DataFrame(frame.to_dicts()))}
    assert len(scores) == 1


def test_saving_and_loading_changes_nothing(fit, tmp_path):
    model = fit(DATA)
    model.save(tmp_path / "model.json")
    for copy in (type(model).load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.score(DATA), copy.predict("ab")) == (model.score(DATA), model.predict("ab"))
        assert (copy.sample(50), str(copy), copy.to_json()) == (model.sample(50), str(model), model.to_json())


def test_files_that_cannot_be_loaded_are_explained(fit, tmp_path):
    model = fit(DATA)
    load, text = type(model).from_json, model.to_json()
    with pytest.raises(InputError, match="format 99"):
        load(text.replace('"format": ', '"format": 99'))
    with pytest.raises(InputError, match="damaged"):
        load(text[:-20])
    with pytest.raises(InputError, match=r"absent\.json"):
        model.load(tmp_path / "absent.json")


def test_samples_follow_predictions(fit):
    model = fit(DATA)
    sample = model.sample_many([3] * 6000, seed=1)
    after = [sequence[2] for sequence in sample if sequence[:2] == ["a", "b"]]
    first = [sequence[0] for sequence in sample]
    for state in model.states:
        assert after.count(state) / len(after) == pytest.approx(model.predict("ab")[state], abs=0.04)
        assert first.count(state) / len(first) == pytest.approx(model.predict()[state], abs=0.03)
    assert model.sample_many([0, 5, 2]).lengths.tolist() == [0, 5, 2]


def test_scores_of_sequences_and_steps_add_up(fit):
    model = fit(DATA)
    each = model.score_each([*DATA, []])
    assert each.tolist() == pytest.approx([*(model.score([sequence]) for sequence in DATA), 0])
    steps = model.score_steps(DATA[1])
    assert steps[5] == pytest.approx(model.score(DATA[1][:6]) - model.score(DATA[1][:5]))


def test_the_allowance_for_unseen_states_keeps_each_step_a_distribution(fit):
    model = fit(DATA)
    for history in ("aba", "abz", "zab"):
        last = [model.score_steps([*history, state], unseen=0.02)[-1] for state in (*model.states, "new")]
        assert np.exp(last).sum() == pytest.approx(1)
        assert last[-1] == pytest.approx(np.log(0.02 / 4))
    with pytest.raises(InputError, match="'z' is not among"):
        model.score_each("abz")


def test_samples_carry_on_from_their_start(fit):
    model = fit(DATA)
    *sample, short, empty = model.sample_many([3] * 3000 + [1, 0], start=["b", "a"])
    assert ({tuple(each[:2]) for each in sample}, short, empty) == ({("b", "a")}, ["b"], [])
    share = sum(each[2] == HOSTILE for each in sample) / 3000
    assert share == pytest.approx(model.predict("ba")[HOSTILE], abs=0.03)
    assert model.sample(9, start=HOSTILE)[0] == HOSTILE


def test_a_seed_draws_the_same_steps_with_a_table_of_histories_or_without():
    chain = models.MarkovChain.fit(DATA, order=4, smoothing=0.5)
    assert chain.sample(5000)[:25] == chain.sample(25)


def test_labels_stay_text_in_a_terminal_and_a_notebook(fit):
    model = fit(DATA)
    assert type(model).__name__ in str(model)
    assert "\x1b" not in str(model)
    assert "<svg" in model._repr_html_()
    assert "&lt;script&gt;" in model._repr_html_()
    assert "<script>" not in model._repr_html_()


def test_fitted_models_are_immutable(fit):
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit(DATA).states = ()


@pytest.mark.parametrize("empty", [[], [[], []], np.empty((0, 4), dtype=int), pl.DataFrame({"state": []})])
def test_empty_data_are_refused(fit, empty):
    with pytest.raises(InputError, match="empty"):
        fit(empty)


def test_an_unknown_state_is_named(fit):
    with pytest.raises(InputError, match="'z' is not among"):
        fit(DATA).score("abz")


def test_one_state_and_a_state_that_never_occurs(fit):
    assert fit([[7] * 5] * 3).predict([7]) == {7: pytest.approx(1.0)}
    chances = fit(models.Sequences(DATA, states=["never", "a", "b", HOSTILE])).predict(["never"])
    assert sum(chances.values()) == pytest.approx(1.0)


@pytest.mark.parametrize("model", [models.MarkovChain, models.ContextTreeWeighting, models.BicTree])
@pytest.mark.parametrize(
    ("depth", "message"), [(3, "longest has 3"), (-1, "at least 0"), (1.5, "whole number")]
)
def test_a_depth_that_cannot_be_used_is_explained(model, depth, message):
    with pytest.raises(InputError, match=message):
        model.fit([[0, 1, 0], [1]], depth)


def test_a_loaded_tree_says_how_to_find_positions():
    tree = models.SuffixTree.from_json(models.SuffixTree.fit(DATA).to_json())
    with pytest.raises(InputError, match="find"):
        _ = tree.nodes[0].positions


def test_importing_the_models_loads_no_heavy_library():
    heavy = {"polars", "jinja2", "scipy", "numba", "pandas"}
    code = f"import sys, ledgertrace.models; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
