"""Whether p-values mean what they say: how often each scheme's best lead on an honest book is so strong.

    python -m benchmarks.calibration [--quick] [--seed N] [--books N]

The p-values are each test's own, before the allowance for the other tests. A calibrated test reaches a level
in at most that share of the books on which it runs.
"""

import argparse
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from benchmarks.businesses import FAMILIES
from benchmarks.businesses.score import PROCESSES, written
from benchmarks.detection import REPORTING_SEED
from benchmarks.measure import markdown_table
from ledgertrace.books.book import Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.simulate import LAYOUTS, simulate

LEVELS = (0.1, 0.01)
BOOKS = 20


def best_leads(paths: Sequence[Path]) -> dict[str, float]:
    """Give the smallest p-value of each scheme that can run on some files, or 1 if it has no lead."""
    population, best = load(paths, Engagement()), {}
    for ledger in unify(population.books, population.engagement):
        for scheme in (scheme for scheme in SCHEMES if scheme.kinds.intersection(ledger.books)):
            with suppress(CannotTestError):
                found = [lead.p_value for lead in scheme.search(ledger).leads]
                best[scheme.name] = min([best.get(scheme.name, 1.0), *found])
    return best


def simulated(kind: Kind, seed: int) -> dict[str, float]:
    layout = LAYOUTS[kind][seed % len(LAYOUTS[kind])]
    with tempfile.TemporaryDirectory() as folder:
        return best_leads(simulate(kind, [], seed, layout=layout).write(folder))


def business(family: str, seed: int) -> dict[str, float]:
    with written(FAMILIES[family](seed)) as paths:
        return best_leads(paths)


def cells(p_values: Sequence[float]) -> list[object]:
    counts = [sum(p <= level for p in p_values) for level in LEVELS]
    return [
        len(p_values),
        *(f"{count} ({count / len(p_values):.1%})" if p_values else "-" for count in counts),
    ]


def run(quick: bool = False, *, seed: int = REPORTING_SEED, books: int | None = None) -> None:
    """Print the table as Markdown, from `books` books of each kind and of each honest family."""
    seeds = range(seed, seed + (books or (1 if quick else BOOKS)))
    honest = [family for family in FAMILIES if family.startswith("honest")]
    sources = {"simulator": (simulated, list(LAYOUTS)), "businesses": (business, honest)}
    with get_context("spawn").Pool(PROCESSES) as pool:
        results = {
            source: pool.starmap(examine, [(name, each) for name in names for each in seeds], chunksize=1)
            for source, (examine, names) in sources.items()
        }
    rows = [
        [f"`{scheme.name}`", source, *cells([best[scheme.name] for best in found if scheme.name in best])]
        for scheme in SCHEMES
        for source, found in results.items()
    ]
    header = ("Scheme", "Honest books from", "Tested", *(f"p ≤ {level}" for level in LEVELS))
    print(f"Seeds from {seed:,}.\n\n{markdown_table(header, rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="one book of each kind and family")
    parser.add_argument("--seed", type=int, default=REPORTING_SEED, help="the first seed")
    parser.add_argument("--books", type=int, help=f"books of each kind and family (default {BOOKS})")
    run(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
