"""A whole scan from the command line, against Polars merely reading and sorting the same file."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.measure import Measurement, markdown_table, measure_command
from ledgertrace.simulate import simulate

SEED = 10_000
SCHEMES = ("lapping", "kiting", "round-tripping", "cash-advance", "period-end")
LEDGERTRACE = (sys.executable, "-m", "ledgertrace")
READ_AND_SORT = "import sys, polars as pl; pl.read_csv(sys.argv[1]).sort(sys.argv[2:])"
RUNS = 3
# The simulator only comes near the size asked for, so this asks for enough to pass 30 million.
HUGE_LINES = 33_000_000


def fastest(command: list[object], runs: int = RUNS) -> Measurement:
    return min((measure_command(command) for _ in range(runs)), key=lambda run: run.seconds)


def measure_size(lines: int, seed: int, *, compare: bool) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        book = simulate("journal", SCHEMES, seed, lines=lines, months=12)
        (path,) = book.write(folder)
        planted = {(scheme.scheme, party) for scheme in book.truth for party in scheme.parties}
        del book
        ours = fastest([*LEDGERTRACE, "scan", path, "--out", folder / "out"], RUNS if compare else 1)
        report = json.loads((folder / "out" / "findings.json").read_text(encoding="utf-8"))
        named = {(f["scheme"], p) for f in report["findings"] if f["tier"] == "primary" for p in f["parties"]}
        row = [f"{report['inputs'][0]['records']:,}", f"{ours.seconds:.1f}", f"{ours.megabytes:,.0f}"]
        if compare:
            columns = [report["inputs"][0]["columns"][role] for role in ("party", "date", "entry")]
            peer = fastest([sys.executable, "-c", READ_AND_SORT, path, *columns])
            row += [f"{ours.seconds / peer.seconds:.1f}x", f"{ours.peak_bytes / peer.peak_bytes:.2f}x"]
        else:
            row += ["", ""]
        return [*row, f"{len(planted & named)} of {len(planted)}", len(named - planted)]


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
    rows = [measure_size(200_000 if quick else 2_000_000, seed, compare=True)]
    if huge and not quick:
        rows.append(measure_size(HUGE_LINES, seed, compare=False))
    columns = ("Lines", "Seconds", "MB", "Time / Polars", "Memory / Polars", "Parties found", "Wrongly named")
    print(markdown_table(columns, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a tenth of the lines")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--no-huge", action="store_true", help="skip the book of 30 million lines")
    options = parser.parse_args()
    run(options.quick, options.seed, not options.no_huge)
