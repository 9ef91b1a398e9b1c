"""The matcher against its definitions, written as plain loops."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from ledgertrace.matching.matcher import assign, candidates, count, count_amounts, match, match_sums

SEEDS = range(12)


def items(rng, size, amounts=40):
    return pl.DataFrame(
        {
            "date": pl.Series(rng.integers(0, 30, size)).cast(pl.Date),
            "amount": rng.integers(1, amounts, size) * 1000,
            "party": pl.Series([(None, "a", "b", "b")[n] for n in rng.integers(0, 4, size)], dtype=pl.String),
        }
    )


def naive_pairs(left, right, days, ratio=(1, 1), on=()):
    return [
        (i, j)
        for i, a in enumerate(left.to_dicts())
        for j, b in enumerate(right.to_dicts())
        if days[0] <= (b["date"] - a["date"]).days <= days[1]
        and round(a["amount"] * ratio[0]) <= b["amount"] <= round(a["amount"] * ratio[1])
        and all(a[name] is not None and a[name] == b[name] for name in on)
    ]


def lag(left, right, pair):
    return (right["date"][pair[1]] - left["date"][pair[0]]).days


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ratio", [(1.0, 1.0), (0.9, 1.0), (0.5, 3.0), (0.0, 1.0)])
def test_candidates_and_counts_are_those_of_the_definition(seed, ratio):
    rng = np.random.default_rng(seed)
    left, right, on = items(rng, 40), items(rng, seed * 6), ("party",) * (seed % 2)
    terms = {"days": (-3, 8), "ratio": ratio, "on": on}
    expected = naive_pairs(left, right, **terms)
    assert sorted(candidates(left, right, **terms, nearest=99).select("left", "right").rows()) == expected
    assert count(left, right, **terms).tolist() == [sum(i == n for i, _ in expected) for n in range(40)]
    undated = naive_pairs(left, right, (-99, 99), ratio, on)
    (counts,) = count_amounts(left, right, [ratio], on=on)
    assert counts.tolist() == [sum(i == n for i, _ in undated) for n in range(40)]

    few = candidates(left, right, **terms, nearest=2)
    for n in range(40):
        closest = sorted(abs(lag(left, right, pair)) for pair in expected if pair[0] == n)[:2]
        assert sorted(few.filter(left=n)["lag"].abs()) == closest


@pytest.mark.parametrize("seed", SEEDS)
def test_match_takes_the_closest_equal_amounts_one_to_one(seed):
    rng = np.random.default_rng(seed)
    left, right = items(rng, 60, 4), items(rng, 60, 4)
    pairs = naive_pairs(left, right, (-2, 5), on=["party"])
    pairs.sort(key=lambda pair: (abs(lag(left, right, pair)), -lag(left, right, pair), pair))
    expected = []
    for i, j in pairs:
        if all(i != a and j != b for a, b in expected):
            expected.append((i, j))
    assert match(left, right, days=(-2, 5), on=["party"]).select("left", "right").rows() == sorted(expected)
    assert assign(pl.DataFrame(pairs, ["left", "right"], orient="row")).rows() == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sum_is_found_wherever_a_few_pieces_make_it(seed):
    rng = np.random.default_rng(seed)
    wholes, pieces = items(rng, 30, 300), items(rng, 40, 120)
    found = match_sums(wholes, pieces, days=(-4, 3), most=3, pool=40, reuse=True)
    near = naive_pairs(wholes, pieces, (-4, 3), (0, 1))
    for n, whole in enumerate(wholes["amount"]):
        offered = [j for i, j in near if i == n]
        chosen = found.filter(left=n)["right"].to_list()
        assert set(chosen) <= set(offered)
        if chosen:
            assert pieces["amount"][chosen].sum() == whole
        else:
            amounts = pieces["amount"].gather(offered).to_list()
            assert not any(sum(some) == whole for size in (2, 3) for some in combinations(amounts, size))
    once = match_sums(wholes, pieces, days=(-4, 3))
    assert once.height
    assert once["right"].is_unique().all()


def test_a_price_list_with_far_more_pairs_than_items_loses_none():
    same = pl.DataFrame({"date": pl.Series([0] * 200, dtype=pl.Date), "amount": 5})
    pairs = candidates(same, same, days=(0, 0), nearest=40)
    assert pairs.select("left", "right").rows() == [(a, b) for a in range(200) for b in range(40)]
    sums = match_sums(same.with_columns(amount=500), same, days=(0, 0), reuse=True)
    assert sums.select("left", "right").rows() == [(a, b) for a in range(200) for b in range(100)]


@pytest.mark.parametrize("scale", [1, 10**14])
def test_a_few_items_among_many_get_the_same_answers_from_frames_and_arrays(scale):
    rng = np.random.default_rng(0)
    right = {"date": rng.integers(0, 30, 1500), "amount": rng.integers(1, 9, 1500) * scale}
    right["party"] = rng.integers(0, 40, 1500) * 10**7
    left = {name: values[:3] for name, values in right.items()}
    frames = [pl.DataFrame(side).cast({"date": pl.Date}) for side in (left, right)]
    expected = naive_pairs(*frames, (-99, 99), on=["party"])
    for sides in (frames, (left, right)):
        pairs = candidates(*sides, days=(-99, 99), on=["party"], nearest=99)
        assert sorted(pairs.select("left", "right").rows()) == expected
        (counts,) = count_amounts(*sides, [(1.0, 1.0)], on=["party"])
        assert counts.tolist() == [sum(i == n for i, _ in expected) for n in range(3)]
