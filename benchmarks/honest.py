"""Whether the statistics hold on ordinary data: drift, seasons, long memory, habits and sparse logs.

    uv run python -m benchmarks.honest [--quick] [--log FILE --columns CASE ACTIVITY]

Every trial draws its own chains. `--quick` takes about a minute. `--log` checks a real process log instead.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import ledgertrace as lt
from benchmarks import real_log
from benchmarks.episodes import plant_cycles
from benchmarks.measure import markdown_table
from ledgertrace.evidence.triage import triage

ALPHA = 0.01
STATES, STEPS = 6, 2000
SEED = 31_415


def random_chain(random, states=STATES, spread=1.0, order=1):
    return random.dirichlet(np.full(states, spread), (states,) * order)


def sparse_chain(random, states, successors=3, order=1):
    """Let only a few states follow each context."""
    ranks = random.random((states,) * (order + 1)).argsort(axis=-1)
    weights = random.gamma(2.0, size=ranks.shape) * (ranks < successors)
    return weights / weights.sum(axis=-1, keepdims=True)


def draw(random, matrix, lengths):
    return lt.MarkovChain.from_matrix(matrix).sample_many(lengths, int(random.integers(2**32)))


def blended(random, shares, spread=1.0):
    """Take step t from a second chain with chance `shares[t]`, and otherwise from a first."""
    cumulative = np.array([random_chain(random, spread=spread) for _ in range(2)]).cumsum(axis=2)
    codes = [0]
    for chain, chance in zip(random.random(STEPS) < shares, random.random(STEPS), strict=True):
        codes.append(int(cumulative[int(chain), codes[-1], :-1].searchsorted(chance)))
    return np.array(codes[1:])


def drifting(random, spread=1.0):
    return blended(random, np.linspace(0, 1, STEPS), spread)


def seasonal(random, period):
    return blended(random, (1 + np.sin(2 * np.pi * (np.arange(STEPS) / period + random.random()))) / 2)


def copying(random, lags, share):
    cumulative, codes = random_chain(random).cumsum(axis=1), random.integers(STATES, size=max(lags)).tolist()
    for copies, lag, chance in zip(
        random.random(STEPS) < share, random.choice(lags, STEPS), random.random(STEPS), strict=True
    ):
        codes.append(codes[-lag] if copies else int(cumulative[codes[-1], :-1].searchsorted(chance)))
    return np.array(codes[-STEPS:])


BACKGROUNDS = {
    "One steady chain": partial(blended, shares=0),
    "Drifts from one chain to another": drifting,
    "The same, between chains with few likely moves": partial(drifting, spread=0.25),
    "A season of 500 steps": partial(seasonal, period=500),
    "A season of 91.3 steps": partial(seasonal, period=91.3),
    "A season of 12 steps": partial(seasonal, period=12),
    "Copies 3 steps back, 30% of the time": partial(copying, lags=[3], share=0.3),
    "Copies 3 steps back, 60% of the time": partial(copying, lags=[3], share=0.6),
    "Copies 7 steps back, 50% of the time": partial(copying, lags=[7], share=0.5),
    "Copies 3 or 7 steps back, 60% of the time": partial(copying, lags=[3, 7], share=0.6),
}


def finds_plant(data, random, laps):
    start, stop = plant_cycles(data, random, 5, laps)
    return any(
        episode.start < stop and episode.stop > start and episode.stop - episode.start <= 3 * (stop - start)
        for episode in lt.find_episodes(data, ALPHA)
    )


def users(random, count, habit):
    """Draw users of unequal volume, each from a chain of their own. `habit` sets how much those differ."""
    common = random_chain(random, spread=2.0)
    chains = (
        [random.dirichlet(row / habit + 0.05) for row in common] if habit else common for _ in range(count)
    )
    return [draw(random, chain, [int(20 + random.lognormal(5, 1))])[0] for chain in chains]


def halves_differ(random, count, habit):
    both = lt.Sequences(users(random, count, habit))
    first, second = both.take(range(count // 2)), both.take(range(count // 2, count))
    return lt.chi_squared(first, lt.MarkovChain.fit(second)).p_value <= ALPHA


def populations_differ(random):
    first, second = (lt.Sequences(users(random, 20, 0.1), range(STATES)) for _ in range(2))
    return lt.chi_squared(first, lt.MarkovChain.fit(second)).p_value <= ALPHA


def process_log(random):
    """Draw cases of two kinds. The rarer walks part of a loop of six steps, and never all of it."""
    usual = draw(random, random_chain(random, 8), random.integers(3, 9, 800))
    return [
        *usual,
        *([(start + step) % 6 for step in range(5)] for start in random.integers(6, size=200)),
    ]


def queues_without_laps(random):
    log = process_log(random)
    judged = triage(log, lt.MarkovMixture.fit(log, 2, restarts=4))
    queued = (
        case
        for verdict in judged.suspects(ALPHA)
        for case in np.flatnonzero(judged.membership(verdict) > 0.5)
    )
    return any(len(set(log[case])) == len(log[case]) for case in queued)


def order_is_right(random, states, order, lengths):
    return lt.select_order(draw(random, sparse_chain(random, states, order=order), lengths)).order == order


def components_are_right(random, chains, states, order, lengths):
    data = [
        each
        for _ in range(chains)
        for each in draw(random, sparse_chain(random, states, order=order), lengths)
    ]
    selection = lt.select_components(data, restarts=4)
    return (selection.components, selection.order) == (chains, order)


def changes(random, parts, order=1):
    data = [
        state
        for _ in range(parts)
        for state in draw(random, random_chain(random, order=order), [STEPS // parts])[0]
    ]
    return len(lt.find_changes(data, ALPHA))


# What is counted, the share of the trials that it gets, and one trial.
CHECKS = (
    (
        "Chi-squared rejects random halves of 60 users with habits",
        1,
        partial(halves_differ, count=60, habit=0.1),
    ),
    ("The same, of 10 users", 1, partial(halves_differ, count=10, habit=0.1)),
    ("The same, of 20 users with no habits", 1, partial(halves_differ, count=20, habit=0)),
    ("Chi-squared rejects 20 users against 20 of another chain", 0.2, populations_differ),
    ("Triage queues a case of a process log that repeats no state", 0.2, queues_without_laps),
    (
        "Order 1 chosen: 100 sparse states, 2,000 steps",
        0.5,
        partial(order_is_right, states=100, order=1, lengths=[STEPS]),
    ),
    (
        "Order 2 chosen: 20 sparse states, 5,000 steps",
        0.5,
        partial(order_is_right, states=20, order=2, lengths=[5000]),
    ),
    (
        "Order 2 chosen: 12 sparse states, 500 cases of 2 to 8 steps",
        0.5,
        partial(order_is_right, states=12, order=2, lengths=np.resize(range(2, 9), 500)),
    ),
    (
        "K = 1 chosen: one chain, 30 sparse states",
        0.1,
        partial(components_are_right, chains=1, states=30, order=1, lengths=[12] * 100),
    ),
    (
        "K = 2 chosen: two chains, 30 sparse states",
        0.1,
        partial(components_are_right, chains=2, states=30, order=1, lengths=[12] * 50),
    ),
    (
        "K = 1 at order 2 chosen: one such chain",
        0.1,
        partial(components_are_right, chains=1, states=6, order=2, lengths=[60] * 200),
    ),
    (
        "K = 2 at order 2 chosen: two such chains",
        0.1,
        partial(components_are_right, chains=2, states=6, order=2, lengths=[60] * 100),
    ),
    ("A change is found in a steady chain", 1, lambda random: changes(random, 1) > 0),
    ("The same, of order 2", 1, lambda random: changes(random, 1, order=2) > 0),
    ("Exactly 3 changes are found among 4 chains", 0.5, lambda random: changes(random, 4) == 3),
)


def share(trial, trials, random):
    return f"{sum(bool(trial(random)) for _ in range(trials))} of {trials}"


def episode_row(name, trials, random):
    source = BACKGROUNDS[name]
    alarms = share(lambda random: lt.find_episodes(source(random), ALPHA), trials, random)
    found = (
        share(lambda random, laps=laps: finds_plant(source(random), random, laps), trials // 5, random)
        for laps in (6, 20)
    )
    return name, alarms, *found


def run(quick: bool) -> None:
    """Print the tables."""
    trials, random = 50 if quick else 1000, np.random.default_rng(SEED)
    columns = (
        "Honest data",
        f"Any episode, at alpha = {ALPHA}",
        "6 planted laps of 5 found",
        "20 laps found",
    )
    print(markdown_table(columns, [episode_row(name, trials, random) for name in BACKGROUNDS]), flush=True)
    rows = [(name, share(trial, round(part * trials), random)) for name, part, trial in CHECKS]
    print("\n" + markdown_table(("Outcome", "Trials"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a twentieth of the trials")
    parser.add_argument("--log", type=Path, help="a CSV file with each case's events in order")
    parser.add_argument("--columns", nargs=2, default=("entity", "state"), metavar=("CASE", "ACTIVITY"))
    options = parser.parse_args()
    if options.log:
        real_log.run(options.log, *options.columns)
    else:
        run(options.quick)
