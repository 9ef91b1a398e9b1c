"""Run every benchmark, and print the tables of docs/benchmarks.md."""

import argparse
from importlib import import_module

PARTS = (
    "detection",
    "businesses.score",
    "divisions",
    "size",
    "calibration",
    "episodes",
    "honest",
    "models",
    "library",
    "scan",
    "width",
    "app",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--quick", action="store_true", help="use small inputs and few trials")
quick = parser.parse_args().quick
for part in PARTS:
    print(f"\n## {part.partition('.')[0].capitalize()}\n", flush=True)
    import_module(f"benchmarks.{part}").run(quick)
