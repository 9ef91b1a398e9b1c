import numpy as np
import pytest

from ledgertrace.errors import InputError
from ledgertrace.evidence import studies
from ledgertrace.models import ContextTreeWeighting, SuffixTree

LONG_MEMORY = "abac" * 150


def test_replicates_keep_one_step_memory_and_no_more():
    study = studies.false_positive_study(LONG_MEMORY, replicates=30)
    assert study.orders == (1,) * 30
    assert study.tree_size_95th_percentile < SuffixTree.fit(LONG_MEMORY).size
    assert study == studies.false_positive_study(LONG_MEMORY, replicates=30)


def test_replicates_follow_the_baseline_across_batches(monkeypatch):
    monkeypatch.setattr(studies, "BATCH_STEPS", 2000)
    noise = np.random.default_rng(0).integers(3, size=5000)
    assert studies.false_positive_study(LONG_MEMORY, noise, replicates=7).orders == (0,) * 7


def test_summary_figures():
    study = studies.FalsePositiveStudy(orders=(0, 1, 2, 1), tree_sizes=(1, 1, 1, 5))
    assert (study.share_above_first_order, study.mean_tree_size, study.tree_size_deviation) == (0.25, 2, 2)
    assert studies.false_positive_study("ab", replicates=1).tree_size_deviation == 0
    with pytest.raises(InputError, match="at least one"):
        studies.study_replicates([])


@pytest.mark.parametrize(
    ("order", "data", "agree", "words"),
    [
        (2, LONG_MEMORY, True, '"b" then "a" is followed by "c" in 150 of 150 cases'),
        (1, "abc" * 100, True, "Neither shows"),
        (1, LONG_MEMORY, False, "finds a longer memory"),
        (2, "abc" * 100, False, "finds no memory beyond one step"),
    ],
)
def test_cross_reference(order, data, agree, words):
    result = studies.cross_reference(order, SuffixTree.fit(data), ContextTreeWeighting.fit(data, 4))
    assert result.agree is agree
    assert words in result.statement
