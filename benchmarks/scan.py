"""A whole scan from the command line, against Polars merely reading and sorting the same file."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.detection import planted_in
from benchmarks.measure import Measurement, markdown_table, measure_command
from ledgertrace.simulate import simulate
from ledgertrace.simulate.demo import statements_of

SEED = 10_000
SCHEMES = ("lapping", "kiting", "round-tripping", "cash-advance", "period-end")
LEDGERTRACE = (sys.executable, "-m", "ledgertrace")
# Each argument is a file and the columns to sort it by.
READ_AND_SORT = (
    "import json, sys, polars as pl; "
    "tables = [pl.read_csv(file).sort(by) for file, *by in map(json.loads, sys.argv[1:])]"
)
USUAL_LINES = 17_000
RUNS = 3
# The simulator only comes near the size asked for, so this asks for enough to pass 30 million.
HUGE_LINES = 33_000_000


def fastest(command: list[object], runs: int = RUNS) -> Measurement:
    return min((measure_command(command) for _ in range(runs)), key=lambda run: run.seconds)


def measure_size(
    work: str, lines: int, seed: int, *, statements: bool = False, compare: bool = True
) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        book = simulate("journal", SCHEMES, seed, lines=lines, months=12)
        paths = book.write(folder) + (statements_of(book).write_book(folder) if statements else [])
        planted = planted_in(book)
        del book
        ours = fastest([*LEDGERTRACE, "scan", *paths, "--out", folder / "out"], RUNS if compare else 1)
        report = json.loads((folder / "out" / "findings.json").read_text(encoding="utf-8"))
        named = {(f["scheme"], p) for f in report["findings"] if f["tier"] == "primary" for p in f["parties"]}
        records = sum(source["records"] for source in report["inputs"])
        row = [work, f"{records:,}", f"{ours.seconds:.1f}", f"{ours.megabytes:,.0f}"]
        if compare:
            tables = [
                json.dumps([str(folder / source["file"]), *_sort_keys(source["columns"])])
                for source in report["inputs"]
            ]
            peer = fastest([sys.executable, "-c", READ_AND_SORT, *tables])
            row += [f"{ours.seconds / peer.seconds:.1f}x", f"{ours.peak_bytes / peer.peak_bytes:.2f}x"]
        else:
            row += ["", ""]
        return [*row, f"{len(planted & named)} of {len(planted)}", len(named - planted)]


def _sort_keys(columns: dict[str, str]) -> list[str]:
    return [columns[role] for role in ("party", "date", "entry") if role in columns]


def measure_start() -> list[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        (path,) = simulate("journal", SCHEMES, SEED, lines=20_000).write(name)
        scan = [*LEDGERTRACE, "scan", path, "--out", Path(name, "out")]
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(name, "cache"))):
            runs = {
                "First scan of 20,000 lines, compiling": measure_command(scan),
                "Later scans": fastest(scan),
            }
        runs["`--help`"] = fastest([*LEDGERTRACE, "--help"])
    return [[work, f"{run.seconds:.2f}", f"{run.megabytes:,.0f}"] for work, run in runs.items()]


def run(quick: bool, seed: int = SEED, huge: bool = True) -> None:
    """Print the cost of starting, and of whole scans with five schemes planted."""
    print(markdown_table(("Work", "Seconds", "MB"), measure_start()), end="\n\n", flush=True)
    lines = 200_000 if quick else 2_000_000
    rows = [
        measure_size("A usual scan, with the statement of limits", USUAL_LINES, seed),
        measure_size("Journal", lines, seed),
        measure_size("Journal with its statements, reconciled", lines, seed, statements=True),
    ]
    if huge and not quick:
        rows.append(measure_size("Journal", HUGE_LINES, seed, compare=False))
    costs = ("Seconds", "MB", "Time / Polars", "Memory / Polars")
    print(markdown_table(("Work", "Lines", *costs, "Parties found", "Wrongly named"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a tenth of the lines")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--no-huge", action="store_true", help="skip the book of 30 million lines")
    options = parser.parse_args()
    run(options.quick, options.seed, not options.no_huge)
