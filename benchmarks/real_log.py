"""The same checks on a real process log: who is queued, and whether the defaults predict new cases.

    uv run python -m benchmarks.honest --log FILE --columns CASE ACTIVITY

The file is a CSV with each case's events in order, such as the public Sepsis or BPI Challenge logs.
"""

import time
from pathlib import Path

import numpy as np
import polars as pl

import ledgertrace as lt
from benchmarks.measure import markdown_table
from ledgertrace.evidence.triage import triage

FOLDS = 5
ORDERS, COMPONENTS = range(6), range(1, 5)


def read_log(path: Path, case: str, activity: str) -> pl.DataFrame:
    with path.open(encoding="utf-8") as file:
        separator = max(",;\t", key=file.readline().count)
    table = pl.read_csv(path, separator=separator, infer_schema=False)
    return table.select(entity=case, state=activity).with_row_index("step")


def complete_laps(steps: list, cycle: tuple) -> int:
    """Count, naively, the times that some steps go right round a cycle, from any one of its states."""
    text, lap = (",".join(f"<{state}>" for state in each) + "," for each in (steps, cycle))
    return max(text.count(lap[at:] + lap[:at]) for at in range(len(lap)) if lap[at] == "<")


def laps_of_the_queued(log: pl.DataFrame, data: lt.Sequences, mixtures) -> list[tuple[str, list[int]]]:
    """Give the laps of each case that triage queues in any mixture, and of each that a scan names."""
    by_triage = [
        complete_laps(data[case], verdict.cycle)
        for judged in (triage(data, mixture) for mixture in mixtures)
        for verdict in judged.suspects()
        for case in np.flatnonzero(judged.membership(verdict) > 0.5)
    ]
    cases = dict(zip(data.names, data, strict=True))
    by_scan = [
        complete_laps(cases[case], tuple(finding.measures.figures["Cycle"].split(", then ")))
        for finding in lt.scan(log, sensitivity=False).findings
        if "Laps" in finding.measures.figures
        for case in finding.parties
    ]
    return [("Triage of each mixture", by_triage), ("A scan", by_scan)]


def by_order(train: lt.Sequences, test: lt.Sequences) -> np.ndarray:
    """Score each new case at each order. A case's first steps use the longest order that they can."""
    orders = [order for order in ORDERS if order < train.lengths.max()]
    chains = (lt.MarkovChain.fit(train, order, smoothing=1 / len(train.states)) for order in orders)
    scores, steps = np.array([chain.score_steps(test) for chain in chains]), np.arange(len(test.codes))
    usable = (np.minimum(test.positions, min(order, orders[-1])) for order in ORDERS)
    return np.array([np.add.reduceat(scores[order, steps], test.starts) for order in usable])


def by_components(train: lt.Sequences, test: lt.Sequences, order: int) -> np.ndarray:
    settings = {"order": order, "restarts": 4, "smoothing": 1 / len(train.states)}
    return np.array([lt.MarkovMixture.fit(train, count, **settings).score_each(test) for count in COMPONENTS])


def cross_validated(data: lt.Sequences, score) -> np.ndarray:
    """Give each candidate's score for each case, under a fit to the other folds."""
    fold = np.random.default_rng(1).permutation(len(data)) % FOLDS
    parts = ((np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(FOLDS))
    return np.hstack([score(data.take(train), data.take(test)) for train, test in parts])


def choice_row(name: str, candidates: range, chosen: int, by_bic: int, scores: np.ndarray) -> tuple:
    best = scores.sum(axis=1).argmax()

    def behind(candidate: int) -> str:
        gaps = scores[best] - scores[candidates.index(candidate)]
        return f"{candidate}, behind by {gaps.sum():,.0f} ± {gaps.std() * len(gaps) ** 0.5:,.0f}"

    return name, candidates[best], behind(chosen), behind(by_bic)


def run(path: Path, case: str, activity: str) -> None:
    """Print the tables."""
    data = lt.Sequences(log := read_log(path, case, activity))
    started = time.process_time()
    mixtures = lt.select_components(data)
    seconds, orders = time.process_time() - started, lt.select_order(data)
    print(f"{path.name}: {data}. `select_components` took {seconds:.1f} CPU seconds.\n")
    rows = [
        choice_row("Order", ORDERS, orders.order, orders.bic_order, cross_validated(data, by_order)),
        choice_row(
            f"Components, at order {mixtures.order}",
            COMPONENTS,
            mixtures.components,
            mixtures.bic_components,
            cross_validated(data, lambda train, test: by_components(train, test, mixtures.order)),
        ),
    ]
    print(markdown_table(("Choice", "Best on new cases", "The default, in nats", "BIC"), rows))
    first_order = lt.select_components(data, range(2, 8), order=1, restarts=6, held_out=0).models
    queued = laps_of_the_queued(log, data, first_order)
    rows = [(name, len(laps), min(laps, default="-")) for name, laps in queued]
    print("\n" + markdown_table(("Queued by", "Cases", "Fewest complete laps"), rows))
