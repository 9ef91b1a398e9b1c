from datetime import date

import polars as pl
import pytest

from ledgertrace import pipeline, scan, sensitivity
from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.simulate import PLANTERS, simulate
from ledgertrace.simulate.slicing import slice_of


def limits(book, schemes=SCHEMES, **settings):
    ledgers = unify([book], Engagement(**settings))
    return sensitivity.measure_sensitivity(ledgers, examine(ledgers, schemes))


def measure(book, name, **settings):
    """One scheme's limits by form. Two schemes may have forms of one name."""
    schemes = [scheme for scheme in SCHEMES if scheme.name == name]
    return {each.form: each for each in limits(book, schemes, **settings)}


@pytest.fixture(scope="module")
def journal():
    return simulate("journal", seed=3, lines=4000, months=12).book


@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.name)
def test_every_form_can_be_planted(scheme):
    planter = PLANTERS[scheme.name]
    assert planter.ladders.keys() == scheme.forms.keys()
    variants = {variant for each in planter.variants.values() for variant in each}
    assert {ladder.variant for ladder in planter.ladders.values()} <= variants


def test_each_form_gets_its_sizes_whatever_the_row_order(journal):
    measured = measure(journal, "cash-advance")
    fixed = measured["fixed"]
    assert (fixed.outcome, fixed.is_weak, fixed.request) == ("found", False, None)
    assert f"debits ({fixed.smallest_found:,} advanced)" in fixed.statement
    shuffled = Book(journal.kind, journal.records.sample(fraction=1, shuffle=True, seed=0))
    assert measured == measure(shuffled, "cash-advance")


def test_a_threshold_that_nothing_can_pass_is_reported_as_a_miss(journal):
    fixed = measure(journal, "cash-advance", alpha=1e-305)["fixed"]
    assert (fixed.outcome, fixed.is_weak, fixed.smallest_found) == ("missed", True, None)
    assert f"debits ({fixed.largest_missed:,} advanced)" in fixed.statement


def test_a_form_that_the_records_cannot_show_names_the_record_to_ask_for():
    measured = measure(simulate("receivables", seed=1, lines=2000, layout="receipts").book, "lapping")
    held = measured["deposits-held"]
    assert (held.outcome, held.is_weak) == ("cannot-show", True)
    assert "statements" in held.request
    assert measured["split-cheques"].outcome == "found"


def test_a_large_book_is_studied_on_a_slice_and_says_so(journal, monkeypatch):
    monkeypatch.setattr(sensitivity, "_MOST_ROWS", 2000)
    assert "an estimate from" in measure(journal, "cash-advance")["fixed"].statement


def test_a_very_large_book_is_studied_beside_its_scan_for_the_schemes_that_ran(tmp_path, monkeypatch):
    files = simulate("bank", seed=3, lines=14_000, months=12, layout="unnamed").write(tmp_path)
    unnamed = pl.read_csv(files[0], infer_schema=False).drop(
        scan(*files, schemes=[]).results.population.sources[0].columns["party"]
    )
    monkeypatch.setattr(sensitivity, "_MOST_ROWS", 1000)
    monkeypatch.setattr(pipeline, "measure_sensitivity", None)
    results = scan(unnamed, schemes=["cash-advance", "round-tripping"]).results
    assert [test.scheme for test in results.tests if test.status == "run"] == ["cash-advance"]
    assert {each.scheme for each in results.sensitivity} == {"cash-advance"}
    assert any(each.outcome == "found" for each in results.sensitivity)


def test_a_slice_keeps_whole_entries_whatever_the_row_order(journal):
    shuffled = Book(journal.kind, journal.records.sample(fraction=1, shuffle=True, seed=0))
    records = slice_of(journal, 1500).records
    assert 500 < len(records) < 3000
    whole = journal.records.filter(pl.col("line").is_in(records["line"].implode()).any().over("entry_id"))
    assert records.equals(whole.with_columns(pl.col("entry_id").rank("dense") - 1))
    assert records.equals(slice_of(shuffled, 1500).records.sort("line"))


@pytest.mark.parametrize("kind", [Kind.JOURNAL, Kind.RECEIVABLES, Kind.BANK, Kind.SERIES, Kind.EVENTS])
def test_odd_books_give_no_comfort(kind):
    records = simulate(kind, seed=2, lines=400).book.records
    for odd in (records.head(1), records.with_columns(date=date(2024, 1, 2), step=1)):
        assert "found" not in {each.outcome for each in limits(Book(kind, conform(odd, kind)))}
    scraps = Book(kind, conform(records.sample(40, seed=0), kind))
    assert all(each.is_weak for each in limits(scraps) if each.outcome in ("missed", "cannot-show"))


def test_a_test_that_found_its_plants_is_not_weak_in_a_book_with_no_money():
    measured = measure(simulate("events", seed=1).book, "sequence")
    assert measured["cycle"].outcome == "found"
    assert {measured[form].outcome for form in ("turns", "loop")} == {"not-applicable"}


def test_a_journal_of_a_few_days_gives_no_comfort(journal):
    days = journal.records.filter(pl.col("date") < pl.col("date").min() + pl.duration(days=25))
    assert "found" not in {each.outcome for each in limits(Book(journal.kind, days))}
