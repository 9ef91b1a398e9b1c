"""The episode search: what it finds, where it puts the edges, and how often it is wrong."""

import math
from collections import Counter
from functools import partial
from itertools import permutations, product
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from benchmarks import honest
from benchmarks.episodes import baseline, edge_errors, plant_cycles, plant_memory
from ledgertrace import InputError, MarkovMixture, find_episodes
from ledgertrace.evidence.episodes import rules
from ledgertrace.evidence.episodes.background import Background, JoinedSequences
from ledgertrace.evidence.triage import triage
from ledgertrace.textbook.examples import rotation


def spans(episodes):
    return [(episode.start, episode.stop) for episode in episodes]


@pytest.mark.parametrize(
    "plant",
    [
        lambda data, random: plant_cycles(data, random, 4, laps=4),
        lambda data, random: plant_cycles(data, random, 6, laps=4),
        lambda data, random: plant_cycles(data, random, 3, laps=10, scrambled=0.2),
        lambda data, random: plant_cycles(data, random, 5, laps=250, scrambled=0.2),
        plant_memory,
    ],
)
def test_finds_planted_stretches_with_tight_edges(plant):
    errors = edge_errors(plant, 10, np.random.default_rng(1))
    assert len(errors) == 10
    assert np.median(errors) <= 8


def test_the_prior_on_a_cycle_sums_to_its_weight_after_any_state():
    data = baseline(np.random.default_rng(14), steps=300)[0]
    background = Background(JoinedSequences.of(data, np.array([300]), 6))
    for before in (0, 5):
        paths = np.array([(before, *lap) for lap in product(range(6), repeat=3)])
        costs = background.naming_cost(paths[:, :-1].ravel(), paths[:, 1:].ravel()).reshape(-1, 3)
        assert np.exp(-costs.sum(axis=1)).sum() == pytest.approx(1)


def test_four_laps_through_the_likeliest_moves_are_found():
    data = baseline(np.random.default_rng(15), 20)
    data[:, 1000:1015] = [2, 5, 3, 4, 5, 3, 4, 5, 3, 4, 5, 3, 4, 3, 3]
    assert [spans(find_episodes(each)) for each in data].count([(1001, 1013)]) >= 15


def test_p_values_are_calibrated():
    alarms = [bool(find_episodes(data, alpha=0.2)) for data in baseline(np.random.default_rng(2), 100, 500)]
    assert 0 < sum(alarms) <= 20


def test_textbook_rotation():
    assert find_episodes(rotation()) == []
    (episode,) = find_episodes(rotation(lapping=True))
    assert (episode.start, episode.stop) == pytest.approx((200, 1700), abs=2)
    assert set(episode.cycle) == {"Customer 0", "Customer 1", "Customer 2", "Customer 3", "Cash"}


def test_separates_neighbouring_episodes():
    data = baseline(np.random.default_rng(3))[0]
    data[300:340], data[400:430], data[1500:1540] = [0, 1, 2, 3] * 10, [4, 2, 0] * 10, [0, 1, 2, 3] * 10
    found = find_episodes(data)
    assert np.abs(np.subtract(spans(found), [(300, 340), (400, 430), (1500, 1540)])).max() <= 3
    assert [sorted(episode.cycle) for episode in found] == [[0, 1, 2, 3], [0, 2, 4], [0, 1, 2, 3]]


def test_finds_a_long_cycle_that_slips():
    random = np.random.default_rng(4)
    data = random.integers(20, size=3000)
    for step in range(1000, 1150):
        if random.random() < 0.85:
            data[step] = (data[step - 1] + 1) % 20
    (episode,) = find_episodes(data)
    assert (episode.start, episode.stop) == pytest.approx((1000, 1150), abs=10)
    assert len(episode.cycle) == 20


def test_says_which_sequence_of_a_frame():
    data = baseline(np.random.default_rng(5), 20, 100)
    data[7, 70:] = [3, 1, 4] * 10
    data[8, :3] = [3, 1, 4]  # the next sequence happens to carry on
    names = np.repeat([f"<party {number:02}>" for number in range(20)], 100)
    found = find_episodes(pl.DataFrame({"entity": names, "state": [f"s{code}" for code in data.ravel()]}))
    (episode,) = found
    assert (episode.sequence, episode.name, episode.stop) == (7, "<party 07>", 100)
    assert set(episode.cycle) == {"s1", "s3", "s4"}
    assert isinstance(found, list)
    assert type(found).from_json(found.to_json()) == found
    assert "<party 07>" in str(found)
    assert "<party 07>" in "".join(ElementTree.fromstring(found.draw()).itertext())
    assert "<party" not in found._repr_html_()


def test_only_a_baseline_can_show_a_rotation_that_never_stops():
    data, before = [0, 1, 2, 3] * 25, baseline(np.random.default_rng(6))[0]
    assert find_episodes(data) == []
    assert spans(find_episodes(data, baseline=before)) == [(0, 100)]


def test_each_group_has_its_own_chain():
    data = [*baseline(np.random.default_rng(7), 60, 50).tolist(), *[[0, 1, 2] * 15] * 3]
    assert [episode.sequence for episode in find_episodes(data)] == [60, 61, 62]
    assert find_episodes(data, groups=["trade"] * 60 + ["payroll"] * 3) == []


def test_staying_put_is_no_episode():
    data = baseline(np.random.default_rng(8))[0]
    data[500:560] = 2
    assert find_episodes(data) == []


def test_memory_that_lasts_throughout_is_no_episode():
    random = np.random.default_rng(9)
    data = baseline(random)[0]
    following = random.permutation(5)
    for step in range(2, len(data)):
        if data[step - 1] == 5 and random.random() < 0.7:
            data[step] = following[data[step - 2]]
    assert find_episodes(data) == []


@pytest.mark.parametrize("data", [[1], [1] * 50, [[], [1, 2]], [[0], [1]], list(range(200))])
def test_degenerate_data_have_no_episodes(data):
    found = find_episodes(data)
    assert found == []
    assert "0 episodes" in found._repr_html_()


@pytest.mark.parametrize(
    ("data", "options"),
    [([], {}), ("ab", {"alpha": 0}), ("ab", {"groups": [1, 2]}), ("ab", {"groups": [1], "baseline": "ab"})],
)
def test_refusals(data, options):
    with pytest.raises(InputError):
        find_episodes(data, **options)


def test_a_stretchs_probability_is_its_share_of_all_orderings():
    states = [0, 1, 1, 2, 0, 1, 0]
    shares = Counter(ordering[2:5] for ordering in permutations(states))
    background = Background(JoinedSequences.of(np.array(states), np.array([7]), 3), memoryless=True)
    assert math.exp(background.log_probability(np.arange(2, 5))) == pytest.approx(
        shares[1, 2, 0] / math.factorial(7)
    )


def test_the_priors_are_proper():
    assert sum(rules.PERIOD_WEIGHTS.values()) + rules.SUCCESSOR_WEIGHT + rules.MEMORY_WEIGHT <= 1 + 1e-12
    total = sum(math.comb(9, hits) * math.exp(rules.log_adherence(hits, 9 - hits)) for hits in range(10))
    assert total == pytest.approx(1)


@pytest.mark.parametrize(
    "source",
    [
        partial(honest.drifting, spread=0.25),
        partial(honest.seasonal, period=300),
        partial(honest.copying, lags=[3], share=0.5),
        partial(honest.copying, lags=[7], share=0.5),
    ],
)
def test_drift_seasons_and_copying_are_no_episodes_and_hide_none(source):
    random = np.random.default_rng(10)
    assert sum(bool(find_episodes(source(random))) for _ in range(5)) == 0
    assert honest.finds_plant(source(random), random, laps=12)


def test_a_baseline_that_copies_excuses_copying():
    data = honest.copying(np.random.default_rng(11), [7], 0.6)
    assert find_episodes(data[1000:], baseline=data[:1000]) == []


def test_the_reported_rule_is_the_one_that_was_counted():
    random = np.random.default_rng(12)
    for data in baseline(random, 5):
        plant_memory(data, random, 200)
        (episode,) = find_episodes(data)
        steps = data[episode.start : episode.stop].tolist()
        runs, pairs = (
            list(zip(steps, steps[1:], steps[2:], strict=False)),
            {move[:2] for move in episode.moves},
        )
        assert (episode.rule, episode.cycle) == ("memory", ())
        assert episode.hits == sum(run in episode.moves for run in runs)
        assert episode.predictions == sum(run[:2] in pairs for run in runs)
        assert episode.description.startswith("after {}, {} comes {}".format(*episode.moves[0]))


def test_triage_queues_only_those_who_complete_laps():
    random = np.random.default_rng(13)
    assert not any(honest.queues_without_laps(random) for _ in range(2))
    data = [*random.integers(7, size=(80, 40)).tolist(), *[[4, 5, 6] * 10] * 6, [4, 5, 6, 4, 5]]
    judged = triage(data, MarkovMixture.fit(data, 2, restarts=4))
    (verdict,) = judged.suspects()
    assert judged.laps(verdict)[80:].tolist() == [*[9] * 6, 1]
    assert np.flatnonzero(judged.membership(verdict) > 0.5).tolist() == [*range(80, 86)]
