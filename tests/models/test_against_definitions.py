"""The fast code against the naive definitions, on seeded data of many shapes."""

import math
from functools import cache

import numpy as np
import pytest

from ledgertrace import models
from ledgertrace.models import windows
from tests.models import naive

# States, depth, sequences, and their shortest and longest length.
SHAPES = [
    (1, 2, 2, 3, 9),
    (2, 0, 3, 1, 30),
    (2, 6, 1, 900, 900),
    (3, 4, 6, 0, 200),
    (4, 3, 1, 4, 4),
    (4, 15, 2, 200, 300),
    (8, 3, 5, 100, 400),
    (5, 3, 3000, 7, 7),
    (300, 9, 2, 150, 200),
    (2, 70, 1, 400, 400),
]
shapes = pytest.mark.parametrize("shape", SHAPES, ids=str)


def close(expected):
    return pytest.approx(expected, abs=1e-9, rel=1e-13)


@cache
def drawn(shape):
    """A noisy repeated motif, so that long contexts recur, in high codes, so that every bit is used."""
    size, _, count, shortest, longest = shape
    random = np.random.default_rng(shape)
    motif = random.integers(max(size - 5, 0), size, 11)
    data = []
    for length in random.integers(shortest, longest + 1, count):
        steps = np.resize(np.roll(motif, random.integers(11)), length)
        noisy = random.random(length) < 1 / (shape[1] + 3)
        data.append(np.where(noisy, random.integers(size, size=length), steps).tolist())
    return data, models.Sequences(data, states=range(size))


@shapes
@pytest.mark.parametrize("textbook", [False, True])
def test_order_table(shape, textbook):
    (size, depth, *_), (data, sequences) = shape, drawn(shape)
    orders = {0, depth // 2, depth}
    table = models.select_order(sequences, orders, textbook=textbook).table
    assert [row.order for row in table] == sorted(orders)
    for row in table:
        skip = row.order if textbook else depth
        fit, steps = naive.chain_likelihood(data, row.order, skip), sum(max(len(s) - skip, 0) for s in data)
        assert (row.steps, row.log_likelihood) == (steps, close(fit))
        assert row.bic == close(-2 * fit + size**row.order * (size - 1) * math.log(steps))


@shapes
def test_chain(shape):
    depth, (data, sequences) = shape[1], drawn(shape)
    chain = models.MarkovChain.fit(sequences, depth)
    assert chain.score(data) == close(naive.chain_likelihood(data, depth, depth))
    assert {node.context: node.counts for node in chain.nodes} == naive.context_counts(data, depth, depth)


@shapes
@pytest.mark.parametrize("beta", [None, 0.5])
def test_weighting(shape, beta):
    (size, depth, *_), (data, sequences) = shape, drawn(shape)
    counts, splits = naive.context_counts(data, depth, depth), 1 - beta if beta else 2.0 ** -max(size - 1, 1)
    leaf, split = math.log1p(-splits), math.log(splits)
    total = naive.weighted(counts, size, depth, leaf, split)
    best, leaves = naive.best_tree(
        counts,
        size,
        depth,
        lambda after, length: naive.evidence(after, size) + leaf * (length < depth),
        split,
    )
    model = models.ContextTreeWeighting.fit(sequences, depth, beta)
    assert model.log_evidence == close(total)
    assert model.map_contexts == leaves
    assert model.map_posterior == close(math.exp(best - total))
    assert [node.context for node in model.nodes if node.leaf] == [leaf for leaf in leaves if leaf in counts]


@pytest.mark.parametrize("seed", range(12))
def test_weighting_with_a_prior_that_splits_even_unseen_contexts(seed):
    random = np.random.default_rng(seed)
    size, depth, beta = 2 + seed % 2, 4, random.uniform(0.02, 0.45)
    data = [random.integers(size, size=random.integers(5, 40)).tolist()]
    counts, leaf, split = naive.context_counts(data, depth, depth), math.log(beta), math.log(1 - beta)
    total = naive.weighted(counts, size, depth, leaf, split)
    best, leaves = naive.best_tree(
        counts,
        size,
        depth,
        lambda after, length: naive.evidence(after, size) + leaf * (length < depth),
        split,
        split_unseen=True,
    )
    model = models.ContextTreeWeighting.fit(models.Sequences(data, range(size)), depth, beta)
    assert (model.log_evidence, model.map_posterior) == (close(total), close(math.exp(best - total)))
    assert model.map_contexts == leaves


@shapes
def test_weighted_prediction_is_a_ratio_of_evidences(shape):
    depth, (data, sequences) = shape[1], drawn(shape)
    model = models.ContextTreeWeighting.fit(sequences, depth, 0.5)
    longest = max(data, key=len)
    for history in (longest[:depth], longest[::-1][:depth]):
        chances = model.predict(history)
        for state in (0, longest[depth]):
            assert math.log(chances[state]) == close(model.score([*history, state]))


@shapes
def test_bic_tree(shape):
    (size, depth, *_), (data, sequences) = shape, drawn(shape)
    counts = naive.context_counts(data, depth, depth)
    penalty = (size - 1) / 2 * math.log(counts[()].total())
    score, leaves = naive.best_tree(
        counts, size, depth, lambda after, _: naive.likelihood(after) - penalty, 0
    )
    tree = models.BicTree.fit(sequences, depth)
    assert (tree.penalised_log_likelihood, tree.contexts) == (close(score), leaves)
    assert all(node.counts == counts[node.context] for node in tree.nodes)


@shapes
@pytest.mark.parametrize(("min_count", "threshold"), [(10, 0.15), (2, 0.001)])
def test_suffix_tree(shape, min_count, threshold):
    (size, depth, *_), (data, sequences) = shape, drawn(shape)
    tree, counts = (
        models.SuffixTree.fit(sequences, depth, min_count, threshold),
        naive.context_counts(data, depth, 0),
    )
    assert tree.contexts == naive.suffix_tree(data, size, depth, min_count, threshold)
    for node in tree.nodes[1:20]:
        assert node.counts == counts[node.context]
        assert node.divergence == close(
            naive.divergence(counts[node.context], counts[node.context[:-1]], size)
        )
        assert len(node.positions) == node.total
        for sequence, step in node.positions[:5]:
            assert tuple(data[sequence][:step][::-1][: len(node.context)]) == node.context


@pytest.mark.parametrize("model", [models.MarkovChain, models.SuffixTree, models.BicTree])
def test_score_of_new_data_is_the_sum_of_predictions(model):
    settings = {"smoothing": 0.1} if model is models.MarkovChain else {}
    fitted = model.fit(drawn(SHAPES[3])[1], 4, **settings)
    new = np.random.default_rng(0).integers(3, size=60).tolist()
    expected = sum(math.log(fitted.predict(new[:step])[new[step]]) for step in range(4, 60))
    assert fitted.score(new) == close(expected)


def test_blocks_join_up(monkeypatch):
    data, sequences = drawn(SHAPES[5])
    monkeypatch.setattr(windows, "BLOCK", 37)
    assert models.MarkovChain.fit(sequences, 15).log_likelihood == close(naive.chain_likelihood(data, 15, 15))


@pytest.mark.parametrize("shape", [SHAPES[3], (5, 3, 6000, 0, 7), (300, 1, 30, 1, 40)], ids=str)
@pytest.mark.parametrize("initial", [False, True])
def test_mixture_likelihood_and_posteriors(shape, initial):
    data, sequences = drawn(shape)
    mixture = models.MarkovMixture.fit(sequences, 2, initial, restarts=2)
    parameters = mixture.weights, mixture.transitions, mixture.first_states if initial else None
    joint = np.array([naive.mixture_joint(sequence, *parameters) for sequence in data])
    assert mixture.log_likelihood == close(math.fsum(np.log(joint.sum(axis=1))))
    assert mixture.score(data) == close(mixture.log_likelihood)
    assert mixture.posteriors == close(joint / joint.sum(axis=1, keepdims=True))
    assert mixture.classify(data) == close(mixture.posteriors)
