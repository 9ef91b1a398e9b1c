"""One small company with several schemes, as a journal and the bank statements that go with it."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.flows.codes import day_numbers
from ledgertrace.simulate.days import workday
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
_FLOAT_DAYS = 2


def demo_company(folder: str | Path) -> tuple[list[Path], list[Planted]]:
    """Write `journal.csv`, `bank.csv` and `truth.json`. Give the paths of the books, and what was planted."""
    journal = simulate(Kind.JOURNAL, _SCHEMES, _SEED, lines=_LINES, months=12)
    paths = journal.write_book(Path(folder)) + statements_of(journal).write_book(Path(folder))
    write_truth(Path(folder), paths, journal.truth)
    return paths, journal.truth


def statements_of(journal: Simulation) -> Simulation:
    """Give the bank statements that agree with a simulated journal."""
    cash = journal.book.records.filter(account_class=AccountClass.CASH.value)
    cash = cash.filter(pl.col("memo") != "Opening balance")
    movements = cash.select(
        _clearing_dates(cash, journal.truth),
        "party",
        "amount",
        account="account_name",
        memo=pl.col("memo").str.to_uppercase(),
    )
    statements = number_rows(movements, Kind.BANK, "unnamed")
    return replace(journal, kind=Kind.BANK, layout="unnamed", _parts=lambda: iter([statements]))


def _clearing_dates(cash: pl.DataFrame, truth: list[Planted]) -> pl.Expr:
    """A kite lives on float, so the bank pays its cheques later even where one entry books both legs."""
    clears = pl.col("date")
    for kite in (each for each in truth if each.scheme == "kiting"):
        in_ring = pl.col("account_name").is_in(kite.parties) & clears.is_between(
            kite.first_date, kite.last_date
        )
        is_drawn = (
            in_ring & (pl.col("amount") < 0) & (in_ring & (pl.col("amount") > 0)).any().over("entry_id")
        )
        later = pl.Series(workday(day_numbers(cash["date"]), _FLOAT_DAYS)).cast(pl.Date)
        clears = pl.when(is_drawn).then(later).otherwise(clears)
    return clears.alias("date")
