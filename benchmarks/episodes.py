"""How often the episode search finds what was planted, how often it cries wolf, and how its time grows.

    uv run python -m benchmarks.episodes [--quick]

Every trial draws 2,000 fresh steps of the textbook's baseline chain, and a cycle and a place at random.
"""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks.measure import markdown_table
from ledgertrace.evidence.episodes import find_episodes
from ledgertrace.models.walks import walk
from ledgertrace.textbook.examples import ROTATION_BASELINE, ROTATION_STEPS

ALPHA = 0.01
STATES, CASH = 6, 5
CYCLE_LENGTHS = (3, 4, 5, 6)
SEED = 20_270


def baseline(random, sequences=1, steps=ROTATION_STEPS):
    """Draw rows of steps from the textbook's chain of five customers and cash."""
    chances, lengths = np.array([ROTATION_BASELINE]), np.full(sequences, steps)
    return walk(chances, random.integers(STATES, size=sequences), lengths, random).reshape(sequences, steps)


def plant_cycles(data, random, length, laps, scrambled=0.0):
    """Overwrite a stretch with laps of a random cycle, and give the stretch."""
    steps = np.tile(random.permutation(STATES)[:length], laps)
    strays = random.choice(len(steps), round(scrambled * len(steps)), replace=False)
    steps[strays] = random.integers(STATES, size=len(strays))
    start = int(random.integers(len(data) - len(steps)))
    data[start : start + len(steps)] = steps
    return start, start + len(steps)


def plant_memory(data, random, steps=120):
    """Make the customer after cash a function of the one before it, which keeps the one-step frequencies."""
    following, start = random.permutation(CASH), int(random.integers(2, len(data) - steps))
    for step in range(start, start + steps):
        if data[step - 1] == CASH:
            data[step] = following[data[step - 2]]
    return start, start + steps


def edge_errors(plant, trials, random):
    """Give, for each trial that finds the plant, how many steps its two edges are out in all.

    An episode counts when it overlaps the planted stretch and is at most three times as long.
    """
    errors = []
    for data in baseline(random, trials):
        start, stop = plant(data, random)
        errors += [
            abs(episode.start - start) + abs(episode.stop - stop)
            for episode in find_episodes(data, ALPHA)
            if episode.start < stop and episode.stop > start
            if episode.stop - episode.start <= 3 * (stop - start)
        ][:1]
    return errors


def _seconds(data):
    started = time.process_time()
    find_episodes(data, ALPHA)
    return f"{time.process_time() - started:.2f}"


def run(quick: bool) -> None:
    """Print the tables."""
    trials, random = 20 if quick else 300, np.random.default_rng(SEED)
    plants = [
        (name.format(length), target, partial(plant_cycles, length=length, **settings))
        for name, target, settings in (
            ("4 cycles of {} states", "95%", {"laps": 4}),
            ("10 cycles of {} states, a fifth scrambled", "90%", {"laps": 10, "scrambled": 0.2}),
        )
        for length in CYCLE_LENGTHS
    ]
    rows = []
    for name, target, plant in [
        *plants,
        ("120 steps that keep the one-step frequencies", "90%", plant_memory),
    ]:
        errors = edge_errors(plant, trials, random)
        rows.append((name, trials, f"{len(errors) / trials:.1%}", target, f"{np.median(errors):.0f}"))
    clean = baseline(random, 10 * trials)
    alarms = sum(bool(find_episodes(data, ALPHA)) for data in clean)
    rows.append(("nothing", len(clean), f"{alarms / len(clean):.2%}", f"at most {ALPHA:.0%}", ""))
    print(
        markdown_table(("Planted", "Trials", "Found", "Target", "Median error of both edges, in steps"), rows)
    )

    sizes = (10**4, 10**5) if quick else (10**5, 10**6, 10**7)
    shapes = [
        ("One sequence", *(_seconds(baseline(random, 100, size // 100).ravel()) for size in sizes)),
        ("Sequences of 10 steps", *(_seconds(baseline(random, size // 10, 10)) for size in sizes)),
        ("300 states", *(_seconds(random.integers(300, size=size)) for size in sizes)),
    ]
    print("\n" + markdown_table(("CPU seconds", *(f"{size:,} steps" for size in sizes)), shapes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use fewer trials and shorter sequences")
    run(parser.parse_args().quick)
