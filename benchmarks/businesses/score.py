"""How well a plain scan does on families of simulated businesses.

    python -m benchmarks.businesses [--package NAME] [--seeds N ...] [PART ...]

The package may be any that has a `FAMILIES` dict like this one's. A primary finding is right if it is of the
planted scheme, and names one of its parties or has a third of its cited rows planted. Any other is stray. A
fraud is found if some finding is right. Recall and precision count the parties named. Totals are means over
families.

A book is in focus if a planted party is among the first ten of the focus list. That is counted for books with
a journal, and not for lapping, which has so many victims that chance would list one.
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import ledgertrace
from benchmarks.measure import markdown_table
from ledgertrace.schemes.results import Finding

PACKAGE = "benchmarks.businesses"
REPORTING_SEEDS = range(100, 106)
PROCESSES = 2
FIRST_IN_FOCUS = 10
SHARES = ("Found", "Party recall", "Party precision", "Honest alarms", "In focus")


@dataclass(frozen=True)
class Tally:
    """Counts for one book, or for several added together."""

    frauds: int = 0
    found: int = 0
    planted: int = 0
    named: int = 0
    rightly_named: int = 0
    honest: int = 0
    alarms: int = 0
    strays: int = 0
    focus_books: int = 0
    in_focus: int = 0
    refused: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def shares(self) -> list[float | None]:
        """Give the `SHARES`, each of which is `None` if there is nothing to count."""
        fractions = (
            (self.found, self.frauds),
            (self.rightly_named, self.planted),
            (self.rightly_named, self.named),
            (self.alarms, self.honest),
            (self.in_focus, self.focus_books),
        )
        return [part / whole if whole else None for part, whole in fractions]


@contextmanager
def written(case) -> Iterator[list[Path]]:
    """Write a client's files to a folder that lasts as long as the block."""
    with tempfile.TemporaryDirectory() as folder:
        yield case.write(Path(folder))


def is_right(finding: Finding, case) -> bool:
    own = [truth for truth in case.truth if truth["scheme"] == finding.scheme]
    if not own:
        return False
    if any(party in truth["parties"] for truth in own for party in finding.parties):
        return True
    planted = {name: set(lines) for name, lines in case.planted_lines.items()}
    cited = [line in planted.get(file, ()) for file, line in finding.rows.select("file", "line").iter_rows()]
    return bool(cited) and 3 * sum(cited) >= len(cited)


def score_book(package: str, family: str, seed: int) -> Tally:
    """Scan one book. One that is refused counts as a scan that found nothing."""
    case = import_module(package).FAMILIES[family](seed)
    with written(case) as paths:
        try:
            results = ledgertrace.scan(*paths, sensitivity=False).results
        except ledgertrace.InputError:
            results = None
    primary = [finding for finding in results.findings if finding.tier == "primary"] if results else []
    listed = {item.name for item in results.focus[:FIRST_IN_FOCUS]} if results else set()
    right = [is_right(finding, case) for finding in primary]
    shared = Tally(strays=right.count(False), refused=results is None)
    if not case.truth:
        return shared + Tally(honest=1, alarms=bool(primary))
    planted = {(truth["scheme"], party) for truth in case.truth for party in truth["parties"]}
    named = {(finding.scheme, party) for finding in primary for party in finding.parties}
    has_journal = any("journal" in path.name for path in paths)
    counts_for_focus = has_journal and bool(planted) and all(scheme != "lapping" for scheme, _ in planted)
    return shared + Tally(
        frauds=1,
        found=any(right),
        planted=len(planted),
        named=len(named) if planted else 0,
        rightly_named=len(planted & named),
        focus_books=counts_for_focus,
        in_focus=counts_for_focus and any(party in listed for _, party in planted),
    )


def score(package: str, families: Sequence[str], seeds: Sequence[int]) -> dict[str, Tally]:
    """Add up each family's books."""
    jobs = [(package, family, seed) for family in families for seed in seeds]
    totals = dict.fromkeys(families, Tally())
    with get_context("spawn").Pool(PROCESSES) as pool:
        for (_, family, _), tally in zip(jobs, pool.starmap(score_book, jobs, chunksize=1), strict=True):
            totals[family] += tally
    return totals


def table(totals: dict[str, Tally]) -> str:
    def row(label: str, tally: Tally, shares: Iterable[float | None]) -> list[object]:
        cells = ["-" if share is None else f"{share:.2f}" for share in shares]
        return [label, tally.frauds + tally.honest, *cells, tally.strays, tally.refused]

    columns = zip(*(tally.shares() for tally in totals.values()), strict=True)
    known = [[share for share in column if share is not None] for column in columns]
    means = [fmean(column) if column else None for column in known]
    rows = [row(f"`{family}`", tally, tally.shares()) for family, tally in totals.items()]
    rows.append(row("All", sum(totals.values(), Tally()), means))
    return markdown_table(("Family", "Books", *SHARES, "Stray findings", "Refused"), rows)


def run(
    quick: bool = False,
    *,
    package: str = PACKAGE,
    seeds: Sequence[int] = REPORTING_SEEDS,
    parts: Sequence[str] = (),
) -> None:
    """Print the table as Markdown, for the families whose names hold any of `parts`."""
    families = [
        name for name in import_module(package).FAMILIES if any(part in name for part in parts or [""])
    ]
    if not families:
        raise SystemExit(f"No family of {package} has any of these in its name: {', '.join(parts)}.")
    seeds = seeds[:1] if quick else seeds
    print(f"Seeds {', '.join(map(str, seeds))} of `{package}`.\n\n{table(score(package, families, seeds))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="keep the families whose names hold any of these")
    parser.add_argument("--package", default=PACKAGE, help="the package or module that has FAMILIES")
    parser.add_argument("--seeds", type=int, nargs="+", default=REPORTING_SEEDS)
    parser.add_argument("--quick", action="store_true", help="one book for each family")
    run(**vars(parser.parse_args()))
