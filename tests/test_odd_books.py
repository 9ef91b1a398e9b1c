"""Tiny, thinned and degenerate books get a workpaper or a clear refusal, and never a traceback."""

import random

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.book import Kind
from ledgertrace.simulate import LAYOUTS, PLANTERS, simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def odd_table(seed, folder):
    chance = random.Random(seed)
    kind = list(LAYOUTS)[seed % len(LAYOUTS)]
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


def is_scanned(seed, folder):
    odd_table(seed, folder).write_csv(path := folder / "odd.csv")
    try:
        # The statement of limits has odd books of its own, and takes most of a scan's time.
        outcome, scanned = lt.scan(path, sensitivity=False).write(folder / "out").read_text("utf-8"), True
    except lt.InputError as refusal:
        outcome, scanned = str(refusal), False
    assert "odd.csv" in outcome, seed
    return scanned


def test_most_odd_books_are_scanned_and_the_rest_are_refused_by_name(tmp_path):
    assert sum(is_scanned(seed, tmp_path / str(seed)) for seed in range(25)) >= 15
