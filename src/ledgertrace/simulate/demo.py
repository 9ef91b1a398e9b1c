"""One small company with several schemes, as a journal and the bank statements that go with it."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.simulate.plants.host import Planted
from ledgertrace.simulate.simulation import Simulation, number_rows, simulate, write_truth

_SCHEMES = (
    "lapping:opportunist",
    "kiting:ring",
    "round-tripping:relayed",
    "cash-advance:affiliate",
    "period-end:rotation",
)
_SEED = 7
_LINES = 7_000


def demo_company(folder: str | Path) -> tuple[list[Path], list[Planted]]:
    """Write `journal.csv`, `bank.csv` and `truth.json`. Give the paths of the books, and what was planted."""
    journal = simulate(Kind.JOURNAL, _SCHEMES, _SEED, lines=_LINES, months=12)
    paths = journal.write_book(Path(folder)) + statements_of(journal).write_book(Path(folder))
    write_truth(Path(folder), paths, journal.truth)
    return paths, journal.truth


def statements_of(journal: Simulation) -> Simulation:
    """Give the bank statements that agree with a simulated journal."""
    cash = journal.book.records.filter(account_class=AccountClass.CASH.value)
    movements = cash.filter(pl.col("memo") != "Opening balance").select(
        "date", "party", "amount", account="account_name", memo=pl.col("memo").str.to_uppercase()
    )
    statements = number_rows(movements, Kind.BANK, "unnamed")
    return replace(journal, kind=Kind.BANK, layout="unnamed", _parts=lambda: iter([statements]))
