import json

import numpy as np
import pytest

from ledgertrace.errors import InputError
from ledgertrace.textbook import analysis, examples, write_examples


@pytest.fixture
def published(shared):
    return json.loads((shared / "reference" / "textbook.json").read_text())


def codes_of(shared, case):
    return np.loadtxt(shared / "reference" / case["input"], dtype=int).ravel().tolist()


@pytest.mark.parametrize("name", ["clean", "lapping"])
def test_rotation_matches_the_published_figures(shared, published, name):
    case, result = published["rotation"][name], analysis.analyse_rotation(lapping=name == "lapping")
    assert examples.rotation(lapping=name == "lapping").codes.tolist() == codes_of(shared, case)
    assert result.published_orders.order == case["order"]
    assert [round(row.bic, 1) for row in result.published_orders.table] == case["bic_orders_1_to_5"]
    assert result.chi_squared.statistic == pytest.approx(case["chi_squared_against_baseline"], abs=0.005)
    contexts = [
        [examples.ROTATION_STATES.index(state) for state in context] for context in result.tree.contexts
    ]
    assert contexts == case["suffix_tree_contexts"]


@pytest.mark.parametrize("population", examples.POPULATIONS, ids=lambda population: population.name)
def test_mixtures_match_the_published_figures(shared, published, population):
    case, result = published["mixtures"][population.name], analysis.analyse_population(population)
    mixture, table = result.selection.model, result.selection.table
    assert population.draw().codes.tolist() == codes_of(shared, case)
    assert mixture.components == case["components"]
    expected = [case["log_likelihood_k1"], case["log_likelihood_k2"]]
    assert [row.log_likelihood for row in table[:2]] == pytest.approx(expected, abs=1e-4)
    assert mixture.bic == pytest.approx(case["bic_k2"], abs=0.01)
    assert mixture.weights.round(2).tolist() == case["weights"]
    assert [marks.dominance for marks in mixture.signatures] == pytest.approx(
        case["cycle_dominance"], abs=1e-4
    )
    assert [marks.entropy for marks in mixture.signatures] == pytest.approx(case["entropy"], abs=1e-4)
    assert result.dirty_in_focus_list == case["dirty_in_focus_list"]


def test_the_draws_are_those_of_the_published_recipe():
    random = np.random.RandomState(43)
    codes = [random.randint(6)]
    while len(codes) < 2000:
        codes.append(random.choice(6, p=examples.ROTATION_BASELINE[codes[-1]]))
    assert examples.rotation(43).codes.tolist() == codes


def test_clean_replicates_raise_no_alarm():
    study = analysis.study_rotation()
    assert (study.orders, study.tree_sizes) == ((1,) * 100, (2,) * 100)


def test_one_page_holds_all_four_examples(tmp_path):
    page = write_examples(tmp_path / "new").read_text(encoding="utf-8")
    assert page.count("<h2>") == 4
    assert page.count("<svg") == 15
    for figure in ("36.34", "7,438.70", "3,135.2", "103,488.11", "36,396.25", "36,017.92"):
        assert figure in page
    assert "src=" not in page


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write_examples(tmp_path / "file")
