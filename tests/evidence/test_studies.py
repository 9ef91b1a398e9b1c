import numpy as np
import pytest

from ledgertrace.errors import InputError
from ledgertrace.evidence import studies
from ledgertrace.models import ContextTreeWeighting, Sequences, SuffixTree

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


@pytest.mark.parametrize(
    ("states", "lengths"), [(2, [60]), (3, [1, 3, 40, 9]), (4, [3] * 50), (1500, [99, 99])]
)
def test_a_batch_gives_what_each_replicate_does_alone(states, lengths):
    random = np.random.default_rng(states)
    # Each replicate repeats a pattern of its own length with a few slips, so their orders and trees differ.
    patterns = [np.resize(random.integers(states, size=1 + n), sum(lengths)) for n in range(8)]
    codes = [np.where(random.random(len(own)) < 0.1, 0, own) for own in patterns]
    alone = studies.study_replicates(Sequences.from_codes(own, lengths, range(states)) for own in codes)
    batch = Sequences.from_codes(np.concatenate(codes), lengths * 8, range(states))
    assert tuple(studies._bic_orders(batch, 8)) == alone.orders
    assert tuple(studies._tree_sizes(batch, 8)) == alone.tree_sizes
    assert len({*alone.tree_sizes}) > 1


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
