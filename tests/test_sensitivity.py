from datetime import date

import polars as pl
import pytest

from ledgertrace import sensitivity
from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import Population
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.simulate import simulate
from ledgertrace.simulate.slicing import slice_of

ADVANCES = [scheme for scheme in SCHEMES if scheme.name == "cash-advance"]


def measure(book, schemes=SCHEMES, **settings):
    engagement = Engagement(**settings)
    population = Population([], [book], [], engagement)
    return sensitivity.measure_sensitivity(population, examine([book], engagement, schemes))


@pytest.fixture(scope="module")
def journal():
    return simulate("journal", seed=3, lines=5000, months=12).book


def test_each_tested_scheme_gets_a_statement_that_a_shuffle_does_not_change(journal):
    measured = measure(journal)
    shuffled = Book(journal.kind, journal.records.sample(fraction=1, shuffle=True, seed=0))
    tested = [test.scheme for test in examine([journal], Engagement()).tests if test.status == "run"]
    assert [each.scheme for each in measured] == tested
    assert measured == measure(shuffled)


def test_the_statement_gives_the_sizes(journal):
    (measured,) = measure(journal, ADVANCES)
    assert f"debits ({measured.smallest_found:,} advanced)" in measured.statement


def test_a_threshold_that_nothing_can_pass_is_reported_as_a_miss(journal):
    (measured,) = measure(journal, ADVANCES, alpha=1e-305)
    assert measured.smallest_found is None
    assert f"missed at 48 debits ({measured.largest_missed:,} advanced)" in measured.statement


def test_a_large_book_is_studied_on_a_slice_and_says_so(journal, monkeypatch):
    monkeypatch.setattr(sensitivity, "_MOST_ROWS", 2000)
    (measured,) = measure(journal, ADVANCES)
    assert f"of {len(journal.records):,} records" in measured.statement


def test_a_slice_keeps_whole_entries_whatever_the_row_order(journal):
    shuffled = Book(journal.kind, journal.records.sample(fraction=1, shuffle=True, seed=0))
    records = slice_of(journal, 1500).records
    assert 500 < len(records) < 3000
    assert records.equals(journal.records.filter(pl.col("entry_id").is_in(records["entry_id"].implode())))
    assert records.equals(slice_of(shuffled, 1500).records.sort("line"))


@pytest.mark.parametrize("kind", list(Kind))
def test_odd_books_get_a_defined_result(kind):
    records = simulate(kind, seed=2, lines=400).book.records
    for odd in (
        records.head(1),
        records.sample(40, seed=0),
        records.with_columns(party=None),
        records.with_columns(date=date(2024, 1, 2)),
    ):
        for measured in measure(Book(kind, conform(odd, kind))):
            assert measured.statement.startswith("Not measured") or "was planted" in measured.statement
