"""Hidden regimes and sampling against their peers, dates in frames, and how the other features grow.

    uv run --group peers python -m benchmarks.library [--quick]

Times are processor seconds in one process, after a warm-up that compiles the kernels. `--quick` takes under a
minute.
"""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import ledgertrace as lt
from benchmarks.honest import draw, random_chain, sparse_chain
from benchmarks.measure import markdown_table
from ledgertrace.models import baum_welch

STATES, REGIMES = 6, 3
# Both fits stop when a step of EM gains less than this many nats.
TOLERANCE = 0.01


def timed(work, repeats=1):
    """Give the least time that some work takes, and its result."""
    runs = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        runs.append(time.process_time() - started)
    return min(runs), result


def contest(title, peer_name, ours, peer, note=""):
    return title, peer_name, f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.1f}x", note


def hidden_rows(title, lengths):
    """Fit to convergence: hmmlearn from its one start, and we from one and from the default ten."""
    from hmmlearn.hmm import CategoricalHMM

    emissions = np.random.default_rng(0).dirichlet(np.ones(STATES), REGIMES)
    moves = 0.9 * np.eye(REGIMES) + 0.1 / REGIMES
    data = lt.HiddenMarkov.from_matrices(moves.mean(axis=0), moves, emissions, range(STATES)).sample_many(
        lengths
    )
    peer = CategoricalHMM(REGIMES, n_iter=500, tol=TOLERANCE, implementation="scaling", random_state=0)
    seconds = timed(partial(peer.fit, data.codes[:, None], data.lengths))[0]
    theirs = peer.score(data.codes[:, None], data.lengths)
    yield same_steps_row(title, data)
    for restarts in (1, 10):
        ours, model = timed(partial(lt.HiddenMarkov.fit, data, REGIMES, restarts, tolerance=TOLERANCE), 2)
        note = f"our log-likelihood {model.log_likelihood - theirs:+,.1f}"
        yield contest(f"Hidden Markov fit, {title}, restarts = {restarts}", "hmmlearn", ours, seconds, note)


def same_steps_row(title, data, steps=20):
    """Take the same plain steps of EM from the same start. Stops unless the answers agree."""
    from hmmlearn.hmm import CategoricalHMM

    (start,) = baum_welch.random_starts(data, REGIMES, 1, np.random.default_rng(0))
    peer = CategoricalHMM(REGIMES, n_iter=steps, tol=-np.inf, implementation="scaling", init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start

    def plain_em():
        parameters = start
        for _ in range(steps):
            parameters = baum_welch.maximise(baum_welch.expect(data, parameters)[0])
        return parameters

    ours, parameters = timed(plain_em, 3)
    seconds = timed(partial(peer.fit, data.codes[:, None], data.lengths))[0]
    if not np.allclose(parameters.emissions, peer.emissionprob_, atol=1e-6):
        raise SystemExit(f"{title}: we get {parameters.emissions}, and the peer {peer.emissionprob_}")
    return contest(f"{steps} steps of EM, {title}", "hmmlearn", ours, seconds, "the same")


def sampling_row(steps):
    from deeptime.markov.msm import MarkovStateModel

    matrix = random_chain(np.random.default_rng(0))
    ours = timed(partial(lt.MarkovChain.from_matrix(matrix).sample, steps), 3)[0]
    peer = timed(partial(MarkovStateModel(matrix).simulate, steps, seed=0), 3)[0]
    return contest(f"Sampling {steps:,} steps", "deeptime", ours, peer)


def frame_rows(rows):
    """Read the same events with their times written in several ways."""
    random = np.random.default_rng(0)
    times = pl.Series(np.datetime64("2025-01-01", "us") + random.integers(3 * 10**7, size=rows) * 10**6)
    zoned = times.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Paris")
    events = {"entity": random.integers(5000, size=rows), "state": random.integers(STATES, size=rows)}

    def seconds(column):
        dates = pd.Series(column.to_numpy())
        if column is zoned:
            dates = dates.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
        frames = pl.DataFrame(events | {"date": column}), pd.DataFrame(events | {"date": dates})
        return np.array([timed(partial(lt.Sequences.from_frame, frame), 3)[0] for frame in frames])

    plain_days, plain_times = seconds(times.dt.date()), seconds(times)
    for name, column, plain in (
        ("Zoned times", zoned, plain_times),
        ("ISO text of dates", times.dt.strftime("%F"), plain_days),
        ("ISO text of times", times.dt.strftime("%FT%T"), plain_times),
        ("ISO text of times with offsets", zoned.dt.strftime("%FT%T%:z"), plain_times),
    ):
        yield name, *(f"{ratio:.2f}" for ratio in seconds(column) / plain)


def process_log(steps):
    random = np.random.default_rng(0)
    return draw(random, sparse_chain(random, 14), np.resize(range(2, 9), steps // 5))


def dated(data):
    return lt.Sequences(data, times=np.datetime64("2020-01-01") + data.positions * 5)


FEATURES = {
    "`select_components`, on a tenth as many steps of a process log": lambda data: lt.select_components(
        process_log(len(data.codes) // 10)
    ),
    "`select_order`": lt.select_order,
    "`MarkovMixture.fit`, order 2": partial(lt.MarkovMixture.fit, order=2),
    "`HiddenMarkov.fit`": partial(lt.HiddenMarkov.fit, tolerance=TOLERANCE),
    "`score_each`, order 2": lambda data: lt.MarkovChain.fit(data, 2).score_each(data, unseen=0.01),
    "`chi_squared`, by entity": lambda data: lt.chi_squared(data, lt.MarkovChain.fit(data.take(range(50)))),
    "`find_changes`, in each sequence": lt.find_changes,
    "`find_changes`, as one sequence": lambda data: lt.find_changes(data.codes),
    "`WaitingTimes.fit`": lambda data: lt.WaitingTimes.fit(dated(data)),
    "`period_end_bunching`": lambda data: lt.period_end_bunching(dated(data).times),
    "`balance_drift`": lambda data: lt.balance_drift(data.codes),
}


def feature_rows(sizes):
    random = np.random.default_rng(0)
    chains = [random_chain(random) for _ in range(2)]
    known = lt.MarkovMixture.from_matrices(chains)
    warm_up, *populations = (known.sample_many([200] * (size // 200)) for size in (10_000, *sizes))
    for name, work in FEATURES.items():
        work(warm_up)
        yield name, *(f"{timed(partial(work, data))[0]:.2f}" for data in populations)


def run(quick: bool) -> None:
    """Print the tables."""
    scale = 1 if quick else 5
    rows = [
        *hidden_rows(f"{100_000 * scale:,} steps", [100_000 * scale]),
        *hidden_rows(f"{1000 * scale:,} sequences of 20", [20] * 1000 * scale),
        sampling_row(2_000_000 * scale),
    ]
    print(markdown_table(("Work", "Peer", "Our seconds", "Peer's seconds", "Ratio", "Fit"), rows), flush=True)
    columns = (f"`from_frame` on {400_000 * scale:,} rows, against plain dates", "Polars", "pandas")
    print("\n" + markdown_table(columns, frame_rows(400_000 * scale)), flush=True)
    sizes = (21_000, 210_000) if quick else (210_000, 2_100_000)
    print("\n" + markdown_table(("Seconds", *(f"{size:,} steps" for size in sizes)), feature_rows(sizes)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use less data")
    run(parser.parse_args().quick)
