"""Tiny, thinned and degenerate books get a workpaper or a clear refusal, and never a traceback."""

import random

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.book import Kind
from ledgertrace.simulate import PLANTERS, simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def odd_table(seed, folder):
    chance = random.Random(seed)
    kind = list(Kind)[seed % len(Kind)]
    scheme = chance.choice([name for name, planter in PLANTERS.items() if kind in planter.variants])
    book = simulate(kind, [scheme], seed, lines=None if kind is Kind.SERIES else 2_500)
    table = pl.read_csv(book.write(folder)[0], infer_schema=False)
    for _ in range(chance.randint(1, 3)):
        column, rows = chance.choice(table.columns), chance.choice([1, 2, 7, 40, 400])
        changes = [
            table.head(rows),
            table.sample(min(rows, len(table)), seed=seed),
            table.drop(column) if table.width > 2 else table,
            table.with_columns(pl.first(column)),
            table.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then(column)),
            table.filter(pl.col(column).eq_missing(pl.first(column))),
            pl.concat([table.head(rows)] * 5),
        ]
        table = chance.choice(changes)
    return table


@pytest.mark.parametrize("seed", range(30))
def test_an_odd_book_is_scanned_or_refused_by_name(seed, tmp_path):
    odd_table(seed, tmp_path).write_csv(path := tmp_path / "odd.csv")
    try:
        outcome = lt.scan(path).write(tmp_path / "out").read_text("utf-8")
    except lt.InputError as refusal:
        outcome = str(refusal)
    assert "odd.csv" in outcome
