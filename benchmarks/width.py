"""Every stage of a scan at two sizes, ten times apart, so that anything worse than linear shows."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl

import ledgertrace as lt
from benchmarks.measure import markdown_table, measure_call, measure_command
from benchmarks.scan import LEDGERTRACE, SCHEMES, SEED
from ledgertrace.books.population import load
from ledgertrace.flows.unify import unify
from ledgertrace.matching.reconciliation import reconciliations
from ledgertrace.schemes import registry
from ledgertrace.schemes.cases import examine
from ledgertrace.simulate import simulate
from ledgertrace.simulate.demo import statements_of
from tests.books import pdf_files, statement_files

Work = Callable[[], object]
ROWS_ON_A_PAGE = 14  # as `pdf_files` lays them out


def simulated(kind: str, lines: int, folder: Path, **options: str) -> list[Path]:
    schemes = SCHEMES if kind == "journal" else ()
    return simulate(kind, schemes, SEED, lines=lines, months=60 if kind == "series" else 12, **options).write(
        folder
    )


def with_statements(lines: int, folder: Path) -> list[Path]:
    journal = simulate("journal", SCHEMES, SEED, lines=lines, months=12)
    return journal.write(folder) + statements_of(journal).write_book(folder)


def workbook(lines: int, folder: Path) -> list[Path]:
    pl.read_csv(simulated("journal", lines, folder)[0]).write_excel(folder / "journal.xlsx")
    return [folder / "journal.xlsx"]


def statement(writer: str, lines: int, folder: Path) -> list[Path]:
    movements = statement_files.movements(SEED, 365)
    rows = [(date(2025, 1, 1) + timedelta(n * 365 // lines), *movements[n % 365][1:]) for n in range(lines)]
    (folder / writer).write_text(getattr(statement_files, writer)(rows), encoding="utf-8")
    return [folder / writer]


def pdf_statement(pages: int, folder: Path) -> list[Path]:
    rows = pdf_files.rows_of(SEED, count=ROWS_ON_A_PAGE * pages)
    (folder / "statement.pdf").write_bytes(pdf_files.pdf(pdf_files.two_columns(rows, 10**7)))
    return [folder / "statement.pdf"]


def reshaped(kind: str, change: str, lines: int, folder: Path) -> list[Path]:
    """A simulated book in which half of the entries share one party, or one amount."""
    layout = {"journal": "journal", "receivables": "no-receipts", "bank": "unnamed"}[kind]
    records = simulate(kind, (), SEED, lines=lines, months=12, layout=layout).book.records
    half = (pl.col("entry_id") if kind == "journal" else pl.col("line")) % 2 == 0
    if change == "party":  # whole parties merge, or invoices would part from their payments, as in lapping
        half = pl.col("party").rank("dense") % 2 == 0
    new = {"party": pl.lit("One big party"), "amount": pl.col("amount").sign() * 5_000_000}[change]
    old = pl.col(change).cast(pl.String) if change == "party" else pl.col(change)
    records = records.with_columns(pl.when(half).then(new).otherwise(old).alias(change))
    kept = ["entry", "date", "type", "account", "account_name", "party", "reference", "amount"]
    table = records.select(name for name in kept if name in records.columns)
    table.with_columns(pl.col("amount") / 10_000).write_csv(folder / "book.csv", float_precision=2)
    return [folder / "book.csv"]


def random_events(states: int, steps: int, lines: int, folder: Path) -> list[Path]:
    row = pl.int_range(lines)
    state = "S" + (row.hash(SEED) % states).cast(pl.String)
    pl.select(entity="E" + (row // steps).cast(pl.String), step=row % steps, state=state).write_csv(
        folder / "e.csv"
    )
    return [folder / "e.csv"]


def reading(paths: list[Path]) -> Work:
    return lambda: load(paths, lt.Engagement()) and None


def screening(name: str, paths: list[Path]) -> Work:
    ledgers = unify(load(paths, lt.Engagement()).books, lt.Engagement())
    scheme = next(scheme for scheme in registry.SCHEMES if scheme.name == name)
    # Each run starts from the bare movements, so a scheme pays for the views that it needs.
    return lambda: examine([replace(ledger) for ledger in ledgers], [scheme]) and None


def unifying(paths: list[Path]) -> Work:
    books = load(paths, lt.Engagement()).books
    return lambda: unify(books, lt.Engagement()) and None


def reconciling(paths: list[Path]) -> Work:
    (ledger,) = unify(load(paths, lt.Engagement()).books, lt.Engagement())
    return lambda: reconciliations(replace(ledger)) and None


def writing(paths: list[Path]) -> Work:
    return partial(lt.scan(*paths, sensitivity=False).write, paths[0].parent / "out")


def time_call(prepare: Callable[..., Work], *arguments: object) -> Callable[[list[Path]], object]:
    return lambda paths: measure_call(prepare, *arguments, paths)


def time_scan(paths: list[Path]) -> object:
    return measure_command([*LEDGERTRACE, "scan", *paths, "--out", paths[0].parent / "out"])


def time_verify(paths: list[Path]) -> object:
    time_scan(paths)
    return measure_command([*LEDGERTRACE, "verify", paths[0].parent / "out"])


JOURNAL = partial(simulated, "journal")
# Each case is a name, the smaller size, what makes its files, and what is timed on them.
CASES = [
    ("Read a CSV journal", 50_000, JOURNAL, time_call(reading)),
    ("Read an Excel journal", 10_000, workbook, time_call(reading)),
    *(
        (f"Read {name}", 5_000, partial(statement, writer), time_call(reading))
        for name, writer in {
            "SAF-T": "saft",
            "CAMT.053": "camt",
            "MT940": "mt940",
            "OFX": "ofx",
            "BAI2": "bai2",
        }.items()
    ),
    ("Read a PDF statement (pages, not rows)", 30, pdf_statement, time_call(reading)),
    ("Unify a journal", 50_000, JOURNAL, time_call(unifying)),
    ("Reconcile a journal", 50_000, with_statements, time_call(reconciling)),
    *(
        (f"`{name}` on a journal", 50_000, JOURNAL, time_call(screening, name))
        for name in (*SCHEMES, "sequence")
    ),
    ("Write the workpaper", 50_000, JOURNAL, time_call(writing)),
    ("`verify` a journal", 50_000, JOURNAL, time_verify),
    *(
        (f"`scan` {kind} ({layout})", lines, partial(simulated, kind, layout=layout), time_scan)
        for kind, layout, lines in (
            ("receivables", "no-receipts", 50_000),
            ("receivables", "listing", 50_000),
            ("bank", "unnamed", 50_000),
            ("series", "returns", 6_000),
            ("series", "balances", 6_000),
            ("events", "entities", 100_000),
        )
    ),
    *(
        (f"`scan` {kind}, half with one {change}", 50_000, partial(reshaped, kind, change), time_scan)
        for kind in ("journal", "receivables", "bank")
        for change in ("party", "amount")
    ),
    ("`scan` events of 300 states", 100_000, partial(random_events, 300, 500), time_scan),
    ("`scan` events in sequences of 7", 700_000, partial(random_events, 6, 7), time_scan),
]


def run(quick: bool, only: str = "") -> None:
    """Print each case's time and memory at both sizes. Commands include their start-up."""
    print(markdown_table(("Work", "Rows", "Seconds", "At 10x the rows", "MB", "At 10x the rows"), []))
    for name, lines, make, time in (case for case in CASES if only in case[0]):
        lines //= 10 if quick else 1
        runs = []
        for size in (lines, 10 * lines):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(time(make(size, Path(folder))))
        cells = [
            name,
            f"{lines:,}",
            *(f"{r.seconds:.2f}" for r in runs),
            *(f"{r.megabytes:,.0f}" for r in runs),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a tenth of the rows")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options = parser.parse_args()
    run(options.quick, options.only)
