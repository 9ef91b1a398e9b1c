"""What the files say, for ordinary, empty, hostile and very large results."""

import csv
import json
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.population import Account
from ledgertrace.books.source import LeftOut
from ledgertrace.schemes.results import Sensitivity
from ledgertrace.workpaper import page as page_module
from ledgertrace.workpaper import pictures, sheets, words
from ledgertrace.workpaper.folder import write_workpaper
from ledgertrace.workpaper.headline import headline
from ledgertrace.workpaper.rows import fair_share, readable
from tests.workpaper.made import HOSTILE, cell, finding, page, results, table


def report(folder):
    return json.loads((folder / "findings.json").read_text(encoding="utf-8"))


def test_findings_json_has_exact_money_and_names_a_sheet_only_where_there_is_one(tmp_path):
    found = finding(rows=2)
    rows = found.leads[0].rows.with_columns(sheet=pl.Series([None, "March"], dtype=pl.Categorical))
    found = replace(found, leads=(replace(found.leads[0], rows=rows),))
    write_workpaper(results(found, paths={"bank.csv": tmp_path / "in" / "bank.csv"}), tmp_path / "out")
    written = report(tmp_path / "out")
    assert written["inputs"][0]["path"] == "../in/bank.csv"
    assert written["findings"][0]["amount"] == "18250.00"
    assert written["findings"][0]["rows"] == [
        {"file": "bank.csv", "line": 2},
        {"file": "bank.csv", "sheet": "March", "line": 3},
    ]


def test_the_workbook_holds_real_dates_and_numbers_under_frozen_filtered_headings(tmp_path):
    write_workpaper(results(finding()), tmp_path)
    found, row = table(tmp_path, "Findings")[0], table(tmp_path, "Rows")[3]
    assert (found["Amount at risk"], found["First date"], found["p-value"]) == (
        18250,
        datetime(2025, 1, 1),
        1e-20,
    )
    assert (row["Line"], row["Date"], row["Amount"]) == (5, datetime(2025, 1, 4), 300.25)
    book = openpyxl.load_workbook(tmp_path / "workpaper.xlsx")
    assert {"Summary", "Findings", "Rows", "Population", "Settings"} <= set(book.sheetnames)
    assert all(sheet.freeze_panes in ("A2", "B2") for sheet in book)
    assert all(sheet.auto_filter.ref for sheet in book.worksheets[1:])
    (choices,) = book["Findings"].data_validations.dataValidation
    assert cell(book["Findings"], "kiting-a", "Disposition").coordinate in choices.sqref


@pytest.mark.parametrize(
    "name", [HOSTILE, "{=1+1}", "<r><t>x</t></r>", "<r>&</r>", "https://example.invalid", "007", "{{ 7*7 }}"]
)
def test_client_text_stays_text_in_the_workbook(tmp_path, name):
    write_workpaper(results(finding(parties=(name,))), tmp_path)
    book = openpyxl.load_workbook(tmp_path / "workpaper.xlsx")
    for held in (cell(book["Findings"], "kiting-a", "Parties"), cell(book["Rows"], "kiting-a", "Memo")):
        assert (held.value, held.data_type, held.hyperlink) == (name, "s", None)


def test_what_excel_cannot_hold_is_marked_and_not_garbled(tmp_path):
    write_workpaper(results(finding(parties=("😀" * 20_000,), rows=2, first_date=date(1, 1, 1))), tmp_path)
    found = table(tmp_path, "Findings")[0]
    assert found["Parties"].endswith("too long for a cell]")
    assert len(found["Parties"].encode("utf-16-le")) <= 2 * 32_767
    assert found["First date"] == "0001-01-01"


def test_a_large_scan_gives_a_small_page_and_loses_no_row(tmp_path):
    others = [finding(str(n), rows=2) for n in range(page_module.LISTED)]
    large = results(
        finding("big", (HOSTILE, "South"), rows=sheets.SHEET_ROWS + 1),
        *others,
        left_out=[LeftOut(reason="subtotal", lines=list(range(1, 200_000, 2)))],
        accounts=[Account(account=str(n), name="n", account_class="cash", basis="b") for n in range(1_000)],
    )
    write_workpaper(large, tmp_path)
    shown = page(tmp_path)
    assert len(shown) < 1_000_000
    assert "first 1,000 of 5,001 rows. All are in workpaper-rows.csv" in shown
    assert "first 300 of 301 findings" in shown
    assert "first 300 of 1,000 accounts" in shown

    with (tmp_path / "workpaper-rows.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(len(found["rows"]) for found in report(tmp_path)["findings"]) == 5_601
    assert (rows[1]["Memo"], rows[1]["Amount"]) == (f"'{HOSTILE}", "30000.25")

    book = openpyxl.load_workbook(tmp_path / "workpaper.xlsx", read_only=True)
    assert "workpaper-rows.csv" in dict(book["Summary"].values)["Sheet Rows"]
    assert len({row[0] for row in book["Rows"].values}) == 1 + 301
    lines = ", ".join(row[-1] for row in list(book["Left out"].values)[1:])
    assert lines == ", ".join(map(str, range(1, 200_000, 2)))
    book.close()

    write_workpaper(results(finding()), tmp_path)
    assert not (tmp_path / "workpaper-rows.csv").exists()


@pytest.mark.parametrize(
    ("scanned", "headline"),
    [
        (results(status="not-run"), "No test could be run on these records."),
        (results(), "No finding from the 1 test that could be run."),
        (results(finding(tier="secondary")), "1 secondary finding is worth a look."),
        (results(finding(amount=Decimal(0))), "1 finding needs follow-up."),
        (
            results(finding("a", currency="EUR"), finding("b", currency="EUR"), finding("c", currency="USD")),
            "3 findings need follow-up, with EUR\xa036,500.00 and USD\xa018,250.00 at risk.",
        ),
    ],
)
def test_the_result_is_stated_plainly(tmp_path, scanned, headline):
    write_workpaper(scanned, tmp_path)
    assert headline in page(tmp_path)
    assert headline in table(tmp_path, "Summary")[1]["Detail"]


def test_a_story_that_two_books_tell_is_told_once(tmp_path):
    (lead,) = (found := finding()).leads
    in_journal = conform(lead.rows.with_columns(file=pl.lit("gl.csv"), entry_id="line"), Kind.JOURNAL)
    write_workpaper(results(replace(found, leads=(lead, replace(lead, rows=in_journal)))), tmp_path)
    assert page(tmp_path).count(lead.summary) == 1
    assert "gl.csv, with the same dates and amounts" in page(tmp_path)
    assert [row["File"] for row in table(tmp_path, "Rows")] == ["bank.csv", "gl.csv"] * 12


def test_the_timeline_places_the_episode_within_the_book():
    rows = readable(finding(rows=146).rows[73:])
    line = pictures.timeline(rows, results().population)
    assert (line.start, line.stop) == pytest.approx((0.2, 0.4))
    assert line.episode == "15 Mar 2025 to 26 May 2025"
    assert [label for _, label in line.ticks[:2]] == ["Jan 2025", "Feb"]
    assert [share for _, share in line.bars] == pytest.approx([1] * 10 + [3 / 7])


def test_the_timeline_of_a_series_shows_its_gains_and_losses():
    days = [date(2025, month, 1) for month in (1, 2, 3)]
    rows = pl.DataFrame({"file": "bank.csv", "date": days, "value": [0.03, -0.01, 0.02]})
    line = pictures.timeline(rows, results().population)
    assert [line.zero, *(share for _, share in line.bars)] == pytest.approx([0.25, 0.75, -0.25, 0.5])


def test_the_timeline_of_undated_events_counts_steps():
    events = Book(Kind.EVENTS, conform(pl.DataFrame({"step": range(1, 1001)}), Kind.EVENTS))
    line = pictures.timeline(readable(events.records[500:750]), results(books=[events]).population)
    assert (line.start, line.stop, line.episode) == (0.5, 0.75, "steps 501 to 750")


def test_the_cycle_adds_up_the_money_on_each_leg():
    stops = pictures.cycle(finding(rows=5).leads[0])
    assert [(stop.name, stop.onward) for stop in stops] == [
        ("North", "200.50 in 2 movements"),
        ("South", "400.50 in 2 movements"),
    ]


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(8, 150))
def test_the_fair_share_is_the_largest_that_fits(sizes, budget):
    fitting = [most for most in range(1, max(sizes) + 1) if sum(min(size, most) for size in sizes) <= budget]
    assert fair_share(sizes, budget) == max(fitting)


def test_figures_are_put_into_words():
    assert words.line_ranges([9, 1, 2, 3, 3, 11, 12]) == ["1-3", "9", "11-12"]
    assert [words.odds(p) for p in (1e-300, 0.00023, 0.7)] == [
        "fewer than 1 scan in a million",
        "about 1 scan in 4,300",
        "most scans",
    ]
    assert [words.sentence(text) for text in ("only one", "gl.csv is short.")] == [
        "Only one.",
        "gl.csv is short.",
    ]


@pytest.mark.parametrize(("found", "is_weak"), [(None, True), (Decimal(0), False)])
def test_a_test_that_caught_no_planted_scheme_is_called_weak(tmp_path, found, is_weak):
    size = Sensitivity(scheme="kiting", book="bank", smallest_found=found, largest_missed=9, statement="So.")
    clean = replace(results(), sensitivity=[size])
    write_workpaper(clean, tmp_path)
    assert ("Take little comfort" in page(tmp_path)) == ("Weak on these" in headline(clean)) == is_weak


def test_names_that_hold_commas_stay_apart(tmp_path):
    write_workpaper(results(finding(parties=("Alder, Ann", "Birch"))), tmp_path)
    assert "Alder, Ann; and Birch" in page(tmp_path)
