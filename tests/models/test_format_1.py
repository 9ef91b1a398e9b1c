"""Models saved in format 1 must load in every later version. Never regenerate these files."""

from pathlib import Path

import pytest

from ledgertrace import models


@pytest.mark.parametrize(
    ("name", "score", "chance"),
    [
        ("MarkovChain", -1.09761205, 0.81443299),
        ("SuffixTree", -1.09761205, 0.81443299),
        ("ContextTreeWeighting", -1.02840885, 0.81443299),
        ("BicTree", -1.03410765, 0.81443299),
        ("MarkovMixture", -3.77726481, 0.5),
    ],
)
def test_a_stored_model_gives_the_answers_that_it_gave_when_saved(name, score, chance):
    model = getattr(models, name).load(Path(__file__).parent / "format-1" / f"{name}.json")
    assert model.states == ("a", "b", "c")
    assert (model.score("abacabac"), model.predict("ba")["c"]) == pytest.approx((score, chance))
