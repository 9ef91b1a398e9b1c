"""Change points: where they are put, what they name, and how often they are wrong."""

from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.evidence.changes import Changes
from ledgertrace.evidence.changes.breaks import log_bayes_factors

USUAL = np.array([[0.1, 0.6, 0.2, 0.1], [0.3, 0.1, 0.5, 0.1], [0.4, 0.2, 0.1, 0.3], [0.5, 0.2, 0.2, 0.1]])
ALTERED = np.vstack([USUAL[0], [0.3, 0.1, 0.05, 0.55], USUAL[2:]])


def draw(*parts, seed=0):
    chains = ((lt.MarkovChain.from_matrix(matrix, "abcd"), steps) for matrix, steps in parts)
    return [
        state for at, (chain, steps) in enumerate(chains) for state in chain.sample(steps, 10 * seed + at)
    ]


def test_a_change_is_placed_and_its_transitions_are_named(tmp_path):
    found = lt.find_changes(draw((USUAL, 1200), (ALTERED, 800)), alpha=0.01)
    (change,) = found
    assert change.step == pytest.approx(1200, abs=30)
    assert {shift[:2] for shift in change.transitions} == {("b", "c"), ("b", "d")}
    for shift in change.transitions:
        cell = 1, "abcd".index(shift.target)
        assert (shift.before, shift.after) == pytest.approx((USUAL[cell], ALTERED[cell]), abs=0.08)
    assert "b > d" in str(found)
    assert "b > d" in "".join(ElementTree.fromstring(found.draw()).itertext())
    found.save(tmp_path / "changes.json")
    assert Changes.load(tmp_path / "changes.json") == found


def test_a_change_and_its_return_are_both_found():
    found = lt.find_changes(draw((USUAL, 5000), (ALTERED, 600), (USUAL, 5000)))
    assert [change.step for change in found] == pytest.approx([5000, 5600], abs=80)


def test_steady_chains_raise_few_alarms_even_with_a_longer_memory():
    second_order = lt.MarkovChain.from_matrix(np.random.default_rng(0).dirichlet(np.full(3, 0.15), (3, 3)))
    for chain in (lt.MarkovChain.from_matrix(USUAL), second_order):
        assert sum(bool(lt.find_changes(chain.sample(1000, seed), alpha=0.1)) for seed in range(60)) <= 6


def test_the_bayes_factor_has_a_mean_of_at_most_one_over_all_orderings():
    edges = np.array([0]), np.array([3]), np.array([7])
    orderings = {*permutations([0, 0, 0, 1, 1, 1, 2])}
    factors = [log_bayes_factors(np.array(cells), np.zeros(3, dtype=int), *edges)[0] for cells in orderings]
    assert 0.9 < np.exp(factors).mean() <= 1
    assert max(factors) > 0


def test_overlapping_windows_agree_with_drawing_one_step_at_a_time():
    cells, contexts = np.random.default_rng(1).integers(6, size=60), np.array([0, 0, 0, 1, 1, 2])

    def by_definition(start, cut, stop):
        total = 0.0
        for context in range(3):
            before, after = (
                [c for c in side if contexts[c] == context] for side in (cells[start:cut], cells[cut:stop])
            )
            urn, drawn, ratios = before + after, after if len(after) < len(before) else before, np.ones(3)
            for at, cell in enumerate(drawn):
                seen, prior = drawn[:at].count(cell), np.array([2, 16, 128])
                ratios *= (prior * urn.count(cell) / len(urn) + seen) / (prior + at)
                ratios /= (urn.count(cell) - seen) / (len(urn) - at)
            total += np.log(0.6 + 0.4 * ratios.mean())
        return total

    windows = [(3, 5, 9), (4, 20, 30), (10, 45, 60), (3, 30, 60)]
    found = log_bayes_factors(cells, contexts, *np.transpose(windows))
    assert found == pytest.approx([by_definition(*window) for window in windows])


def test_each_sequence_is_searched_alone_or_all_by_date():
    named = {
        "steady": draw((USUAL, 900)),
        "other": draw((ALTERED, 900)),
        "turns": draw((USUAL, 500), (ALTERED, 700)),
    }
    assert [(change.sequence, change.name) for change in lt.find_changes(named)] == [(2, "turns")]

    days = np.tile(np.datetime64("2025-01-01") + np.arange(20), 150)
    states = [state for seed in range(150) for state in draw((USUAL, 12), (ALTERED, 8), seed=seed)]
    frame = pl.DataFrame({"entity": np.repeat(np.arange(150), 20), "date": days, "state": states})
    assert lt.find_changes(frame) == []
    (change,) = lt.find_changes(frame.sample(fraction=1, shuffle=True, seed=0), pooled=True, order=1)
    assert (change.time, change.sequence) in {("2025-01-13", None), ("2025-01-14", None)}


@pytest.mark.parametrize("data", [[1], [1] * 99, [[], [1, 2]], list(range(200))])
@pytest.mark.parametrize("pooled", [False, True])
def test_degenerate_data_have_no_changes(data, pooled):
    assert "0 changes" in lt.find_changes(data, pooled=pooled)._repr_html_()


@pytest.mark.parametrize("options", [{"alpha": 1}, {"order": 0}, {"order": 99}])
def test_refusals(options):
    with pytest.raises(lt.InputError):
        lt.find_changes("abab", **options)
