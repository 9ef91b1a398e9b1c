import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ledgertrace.books.book import SCHEMAS, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.errors import InputError
from ledgertrace.pipeline import scan
from ledgertrace.simulate import LAYOUTS, PLANTERS, demo_company, simulate, simulation
from ledgertrace.simulate.demo import statements_of

EVERY_LAYOUT = [(kind, layout) for kind, layouts in LAYOUTS.items() for layout in layouts]
COMPARED = {
    Kind.JOURNAL: ("date", "entry", "account", "account_name", "party", "amount", "user"),
    Kind.RECEIVABLES: ("date", "type", "party", "reference", "receipt", "amount"),
    Kind.BANK: ("date", "account", "amount"),
    Kind.SERIES: ("date", "party", "value"),
    Kind.EVENTS: ("party", "step", "state"),
}


def comparable(records, kind):
    chosen = records.select("line", *COMPARED[kind])
    return chosen.with_columns(pl.col(pl.Categorical).cast(pl.String)).sort(pl.all())


def unbalanced(records):
    return records.group_by("entry_id").agg(pl.col("amount").sum()).filter(pl.col("amount") != 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "layout"), EVERY_LAYOUT)
def test_files_read_back_to_the_same_records(kind, layout, seed, tmp_path):
    run = simulate(kind, seed=seed + 10 * EVERY_LAYOUT.index((kind, layout)), layout=layout, lines=600)
    (book,) = load(run.write(tmp_path), Engagement()).books
    assert book.kind is kind
    assert run.book.records.schema == pl.Schema(SCHEMAS[kind])
    assert_frame_equal(comparable(book.records, kind), comparable(run.book.records, kind))


@pytest.mark.parametrize("seed", range(6))
def test_a_journal_with_every_scheme_balances(seed):
    run = simulate("journal", list(PLANTERS), seed, lines=5000, months=18)
    records = run.book.records
    assert {each.scheme for each in run.truth} == set(PLANTERS)
    assert unbalanced(records).is_empty()
    assert records["account_class"].null_count() == 0
    names = {*records["party"].drop_nulls(), *records["account_name"]}
    assert all(set(each.parties) <= names for each in run.truth)


def test_a_seed_decides_every_byte(tmp_path):
    def written(seed, folder):
        simulate("journal", ["lapping", "kiting"], seed, lines=3000).write(tmp_path / folder)
        return [path.read_bytes() for path in sorted((tmp_path / folder).iterdir())]

    assert written(1, "first") == written(1, "second") != written(2, "third")


def test_a_large_journal_is_written_in_divisions(tmp_path, monkeypatch):
    monkeypatch.setattr(simulation, "_DIVISION_LINES", 3000)
    run = simulate("journal", ["round-tripping"], lines=9000)
    (book,) = load(run.write(tmp_path), Engagement()).books
    assert_frame_equal(comparable(book.records, Kind.JOURNAL), comparable(run.book.records, Kind.JOURNAL))
    assert 7000 < len(book.records) < 13_000
    assert unbalanced(run.book.records).is_empty()
    assert run.book.records.group_by("entry").agg(pl.col("date").n_unique())["date"].max() == 1


def test_the_demo_statements_agree_with_its_journal(tmp_path):
    paths, truth = demo_company(tmp_path)
    books = {book.kind: book.records for book in load(paths, Engagement()).books}
    cash = books[Kind.JOURNAL].filter(pl.col("memo") != "Opening balance", account_class="cash")
    assert cash["amount"].sort().to_list() == books[Kind.BANK]["amount"].sort().to_list()
    answers = json.loads((tmp_path / "truth.json").read_text(encoding="utf-8"))
    assert answers["files"] == ["journal.csv", "bank.csv"]
    assert [each["parties"] for each in answers["planted"]] == [list(each.parties) for each in truth]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("ledger", {}, "Choose from journal"),
        ("bank", {"schemes": ["lapping"]}, "receivables, journal"),
        ("bank", {"schemes": ["skimming"]}, "no such scheme"),
        ("bank", {"schemes": ["kiting:square"]}, "ring, pair"),
        ("bank", {"layout": "listing"}, "named, unnamed"),
        ("bank", {"months": 0}, "months set to 0"),
        ("bank", {"seed": -1}, "seed set to -1"),
    ],
)
def test_impossible_settings_are_refused(kind, settings, message):
    with pytest.raises(InputError, match=message):
        simulate(kind, **settings)


def test_statements_show_the_float_of_a_kite_that_the_journal_books_in_one_entry(tmp_path):
    journal = simulate("journal", ["kiting"], 1, lines=6000, months=12)
    done = scan(
        *journal.write_book(tmp_path), *statements_of(journal).write_book(tmp_path), sensitivity=False
    )
    assert [finding.parties for finding in done.findings] == [journal.truth[0].parties]
