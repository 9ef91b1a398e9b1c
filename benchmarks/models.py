"""The models against their peers, and on awkward shapes.

    uv run --group peers python -m benchmarks.models [--quick]

Each side runs in a fresh process, on data already in the form that it takes, after a warm-up on a small
input. So imports and compilation are not timed. Peak memory is the whole process's, data included.
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.measure import markdown_table, measure_call
from ledgertrace import models
from ledgertrace.evidence.studies import false_positive_study
from ledgertrace.models.walks import walk

STATES = 6
MIXTURE_STATES, MIXTURE_STEPS, MIXTURE_WEIGHTS = 5, 100, (0.6, 0.3, 0.1)
WARM_UP = 500
QUICK_DIVISOR = 50


def tree_source(symbols):
    """Draw one sequence over six states, where two of the states look back a second step."""
    random = np.random.default_rng(1)
    rows = np.tile(random.dirichlet(np.full(STATES, 5.0), STATES), (STATES, 1, 1))
    rows[:, [0, 5]] = random.dirichlet(np.full(STATES, 5.0), (STATES, 2))
    # As a first-order chain over pairs of states, drawn in pieces side by side.
    pairs = np.einsum("abc,bd->abdc", rows, np.eye(STATES)).reshape(1, STATES**2, STATES**2)
    lengths = np.full(100, symbols // 100)
    return (walk(pairs, np.zeros(100, dtype=int), lengths, random) % STATES).astype(np.int64)


def mixture_source(sequences, steps=MIXTURE_STEPS, states=MIXTURE_STATES):
    """Draw sequences, a row each, from three chains that share half of each row, so that they overlap."""
    random = np.random.default_rng(2)
    common, *own = random.dirichlet(np.full(states, 5 / states), (4, states))
    chains = random.choice(3, sequences, p=MIXTURE_WEIGHTS)
    codes = walk(
        (common + own) / 2, random.integers(states, size=sequences), np.full(sequences, steps), random, chains
    )
    return codes.reshape(sequences, steps).astype(np.int64)


def our_bic_tree(data):
    return set(models.BicTree.fit(data, depth=8).contexts)


def our_weighting(data):
    return set(models.ContextTreeWeighting.fit(data, depth=10).map_contexts)


def our_orders(data):
    return [row.log_likelihood for row in models.select_order(data, range(6), textbook=True).table[1:]]


def our_mixture(data):
    return models.MarkovMixture.fit(data, components=3).log_likelihood


def vlmc_tree(data, depth, method):
    import vlmc

    model = vlmc.VLMC(alphabet_size=STATES, max_depth=depth, method=method)
    model.fit([data])
    return {tuple(reversed(context)) for context in model.get_contexts()}


def pathpy_orders(data):
    """The likelihoods alone, which is less than its `estimate_order` computes. It has no order 0."""
    import pathpy

    sequence = pathpy.MarkovSequence(data)
    return [float(sequence.likelihood(order)) for order in range(1, 6)]


def einsum_mixture(data, components=3, restarts=10, steps=100, tolerance=1e-6):
    """Plain EM on dense counts. Each restart stops once a step gains under `tolerance` nats."""
    random, size = np.random.default_rng(0), MIXTURE_STATES
    keys = (np.arange(len(data))[:, None] * size + data[:, :-1]) * size + data[:, 1:]
    counts = np.bincount(keys.ravel(), minlength=len(data) * size**2).reshape(-1, size, size).astype(float)
    best = -np.inf
    for _ in range(restarts):
        weights, chains = (
            np.full(components, 1 / components),
            random.dirichlet(np.ones(size), (components, size)),
        )
        previous = -np.inf
        for _ in range(steps):
            joint = np.einsum("nij,kij->nk", counts, np.log(chains)) + np.log(weights)
            highest = joint.max(axis=1, keepdims=True)
            each = highest + np.log(np.exp(joint - highest).sum(axis=1, keepdims=True))
            if each.sum() - previous < tolerance:
                break
            previous, posteriors = each.sum(), np.exp(joint - each)
            expected = np.einsum("nk,nij->kij", posteriors, counts) + 1e-12
            weights, chains = posteriors.mean(axis=0), expected / expected.sum(axis=2, keepdims=True)
        best = max(best, previous)
    return float(best)


@dataclass(frozen=True)
class Contest:
    title: str
    size: int
    source: Callable
    ours: Callable
    peer: Callable
    peer_name: str
    peer_module: str
    agree: Callable[[object, object], bool]


CONTESTS = (
    Contest(
        "BIC tree, depth 8, {:,} symbols",
        10**7,
        tree_source,
        our_bic_tree,
        partial(vlmc_tree, depth=8, method="bic"),
        "vlmc",
        "vlmc",
        set.__eq__,
    ),
    Contest(
        "Weighting and best tree, depth 10, {:,} symbols",
        10**7,
        tree_source,
        our_weighting,
        partial(vlmc_tree, depth=10, method="bct"),
        "vlmc",
        "vlmc",
        set.__eq__,
    ),
    Contest(
        "Order selection, 0 to 5, {:,} symbols",
        10**7,
        tree_source,
        our_orders,
        pathpy_orders,
        "pathpy2",
        "pathpy",
        partial(np.allclose, rtol=1e-9),
    ),
    Contest(
        "Mixture, K = 3, {:,} sequences of 100",
        10**5,
        mixture_source,
        our_mixture,
        einsum_mixture,
        "einsum EM",
        "numpy",
        lambda ours, peer: ours >= peer or math.isclose(ours, peer, rel_tol=1e-12),
    ),
)


def prepare_side(index, size, side):
    contest = CONTESTS[index]
    data, fit = contest.source(size), getattr(contest, side)
    if side == "peer" and data.ndim == 1:
        data = data.tolist()
    fit(data[:WARM_UP])
    return partial(fit, data)


def contest_row(index, divisor):
    contest = CONTESTS[index]
    size = contest.size // divisor
    ours, peer = (measure_call(prepare_side, index, size, side) for side in ("ours", "peer"))
    if not contest.agree(ours.result, peer.result):
        raise SystemExit(f"{contest.title.format(size)}: we get {ours.result}, and the peer {peer.result}")
    times = f"{ours.seconds:.3f}", f"{peer.seconds:.2f}", f"{peer.seconds / ours.seconds:.0f}x"
    return (
        contest.title.format(size),
        contest.peer_name,
        *times,
        f"{ours.megabytes:,.0f}",
        f"{peer.megabytes:,.0f}",
    )


def noise(states, steps):
    return np.random.default_rng(3).integers(states, size=steps)


# Each shape is a title, the data for a number of steps, and the work.
SHAPES = (
    (
        "Weighting, 300 states, depth 9",
        partial(noise, 300),
        partial(models.ContextTreeWeighting.fit, depth=9),
    ),
    ("BIC tree, 2 states, depth 70", partial(noise, 2), partial(models.BicTree.fit, depth=70)),
    ("Suffix tree, 300 states", partial(noise, 300), models.SuffixTree.fit),
    ("Order selection, 300 states", partial(noise, 300), models.select_order),
    ("Order selection, sequences of 7", lambda steps: mixture_source(steps // 7, 7), models.select_order),
    ("Mixture, K = 3, sequences of 7", lambda steps: mixture_source(steps // 7, 7), our_mixture),
    ("Mixture, K = 3, 300 states", lambda steps: mixture_source(steps // 700, 700, 300), our_mixture),
    (
        "False-positive study, a hundredth of the steps",
        lambda steps: tree_source(steps // 100),
        false_positive_study,
    ),
)
SHAPE_STEPS = (700_000, 7_000_000)


def prepare_shape(index, steps):
    _, source, work = SHAPES[index]
    data = source(steps)
    models.BicTree.fit(noise(2, WARM_UP))
    return lambda: work(data) and None


def shape_row(index, divisor):
    runs = [measure_call(prepare_shape, index, steps // divisor) for steps in SHAPE_STEPS]
    return SHAPES[index][0], *(f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB" for run in runs)


def run(quick: bool) -> None:
    """Print both tables. Stops if a peer's answer differs from ours."""
    if missing := sorted({c.peer_name for c in CONTESTS if not find_spec(c.peer_module)}):
        raise SystemExit(f"{' and '.join(missing)} not installed. Run with: uv run --group peers")
    divisor = QUICK_DIVISOR if quick else 1
    columns = ("Work", "Peer", "Our seconds", "Peer's seconds", "Ratio", "Our MB", "Peer's MB")
    print(
        markdown_table(columns, [contest_row(index, divisor) for index in range(len(CONTESTS))]), flush=True
    )
    columns = ("Awkward shape", *(f"{steps // divisor:,} steps" for steps in SHAPE_STEPS))
    print("\n" + markdown_table(columns, [shape_row(index, divisor) for index in range(len(SHAPES))]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a fiftieth of the data")
    run(parser.parse_args().quick)
