"""What the files say, for ordinary, empty, hostile and very large results."""

import csv
import json
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledgertrace.books.population import Account
from ledgertrace.books.source import LeftOut
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.review.entries import Review
from ledgertrace.review.record import read_review
from ledgertrace.schemes import results as outcome
from ledgertrace.schemes.method import ComponentRow, Method, OrderRow
from ledgertrace.schemes.schedule import Measures, Money
from ledgertrace.workpaper import page as page_module
from ledgertrace.workpaper import words
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.excel import sheet
from ledgertrace.workpaper.folder.writing import write_workpaper
from ledgertrace.workpaper.headline import headline
from ledgertrace.workpaper.parts import story
from ledgertrace.workpaper.parts.limits import weak_tests
from ledgertrace.workpaper.tables.rows import fair_share
from tests.review.made import HOSTILE, SCHEME, cell, editing, enter, page, results, table


def report(folder):
    return json.loads((folder / "findings.json").read_text(encoding="utf-8"))


def changed(scanned, **fields):
    return replace(scanned, findings=[replace(found, **fields) for found in scanned.findings])


def named(name):
    """One finding whose party, steps and client all bear this name."""
    scanned = results(a=range(3))
    steps = tuple(replace(step, source=name, details={"Note": name}) for step in scanned.findings[0].schedule)
    return changed(scanned, parties=(name,), schedule=steps)


def test_findings_json_has_the_schedule_with_exact_money(tmp_path):
    write_workpaper(results(a=[1, 2], paths={"bank.csv": tmp_path / "in" / "bank.csv"}), tmp_path / "out")
    written = report(tmp_path / "out")
    assert (written["format"], written["inputs"][0]["path"]) == (1, "../in/bank.csv")
    [found] = written["findings"]
    assert (found["amount"], found["summary"]) == ("300.50", "Money went round Party 0.")
    assert found["rows"] == [{"file": "bank.csv", "line": 3}, {"file": "bank.csv", "line": 4}]
    assert found["schedule"][1] == {
        **{
            "role": "transfer",
            "date": "2025-01-03",
            "amount": "200.25",
            "source": "Party 0",
            "target": "North",
        },
        **{
            "rows": [{"file": "bank.csv", "line": 4}],
            "support": [],
            "group": None,
            "details": {},
            "running": {},
        },
    }


def test_the_workbook_holds_real_dates_and_numbers_under_frozen_filtered_headings(tmp_path):
    write_workpaper(results(a=range(4)), tmp_path)
    found, step, row = (table(tmp_path, name)[-1] for name in ("Findings", "Schedule", "Rows"))
    assert (found["Amount at risk"], found["First date"], found["p-value"]) == (
        601,
        datetime(2025, 1, 1),
        1e-9,
    )
    assert (step["Source"], step["Date"], step["Amount"]) == ("bank.csv:5", datetime(2025, 1, 4), 300.25)
    assert (row["Line"], row["Role"], row["Date"], row["Amount"]) == (5, "transfer", step["Date"], 300.25)
    book = openpyxl.load_workbook(tmp_path / "workpaper.xlsx")
    assert all(each.freeze_panes in ("A2", "B2") for each in book)
    assert all(each.auto_filter.ref for each in book.worksheets[1:])
    (choices,) = book["Findings"].data_validations.dataValidation
    assert cell(book["Findings"], "made-a", "Disposition").coordinate in choices.sqref


def test_a_step_ticked_in_the_workbook_is_ticked_on_the_page(tmp_path):
    write_workpaper(scanned := results(a=range(3)), tmp_path)
    with editing(tmp_path) as book:
        cell(book["Schedule"], "made-a", "Vouched").value = "seen slip"
    write_workpaper(scanned, tmp_path)
    assert list(read_review(tmp_path).vouched("made-a").values()) == ["seen slip"]
    assert [step["Vouched"] for step in table(tmp_path, "Schedule")] == ["seen slip", None, None]
    assert '<td class="vouched">seen slip</td>' in page(tmp_path)


@pytest.mark.parametrize("name", [HOSTILE, "{=1+1}", "<r><t>x</t></r>", "007", "{{ 7*7 }} {amount}"])
def test_client_text_stays_text_in_the_workbook(tmp_path, name):
    write_workpaper(named(name), tmp_path)
    book = openpyxl.load_workbook(tmp_path / "workpaper.xlsx")
    for held in (cell(book["Findings"], "made-a", "Parties"), cell(book["Schedule"], "made-a", "From")):
        assert (held.value, held.data_type, held.hyperlink) == (name, "s", None)
    assert name in report(tmp_path)["findings"][0]["summary"]


def test_what_excel_cannot_hold_is_marked_and_not_garbled(tmp_path):
    scanned = named("😀" * 20_000)
    first, *rest = scanned.findings[0].schedule
    write_workpaper(changed(scanned, schedule=(replace(first, date=date(1, 1, 1)), *rest)), tmp_path)
    found = table(tmp_path, "Findings")[0]
    assert found["Parties"].endswith("too long for a cell]")
    assert len(found["Parties"].encode("utf-16-le")) <= 2 * 32_767
    assert found["First date"] == "0001-01-01"


def test_a_large_scan_is_cut_short_openly_and_no_party_loses_all_its_rows(tmp_path, monkeypatch):
    for limit in ("STEPS_IN_ALL", "ROWS_IN_ALL"):
        monkeypatch.setattr(page_module, limit, 62)
    monkeypatch.setattr(sheet, "SHEET_ROWS", 62)
    large = results(big=range(398), small=[398, 399])
    [source] = large.population.sources
    population = replace(
        large.population,
        sources=[
            source.model_copy(update={"left_out": [LeftOut(reason="subtotal", lines=range(1, 999, 2))]})
        ],
        accounts=[Account(account=str(n), name="n", account_class="cash", basis="b") for n in range(400)],
    )
    write_workpaper(replace(large, population=population), tmp_path)
    shown = page(tmp_path)
    assert "shows 60 of 398 steps. All are in workpaper-schedule.csv" in shown
    assert "shows 60 of 398 rows. All are in workpaper-rows.csv" in shown
    assert "first 300 of 400 accounts" in shown
    for party in large.findings[0].parties:
        assert f"Transfer from {party} to" in shown
        assert f'">{party}</td>' in shown
    for name, column in (("Schedule", "From"), ("Rows", "Party")):
        assert {row[column] for row in table(tmp_path, name)} == set(large.findings[0].parties)
        with (tmp_path / f"workpaper-{name.lower()}.csv").open(encoding="utf-8-sig", newline="") as file:
            assert [row["Amount"] for row in csv.DictReader(file)] == [f"{100 * n}.25" for n in range(400)]
    assert [len(found["schedule"]) for found in report(tmp_path)["findings"]] == [398, 2]
    assert ", ".join(row["Lines"] for row in table(tmp_path, "Left out")) == ", ".join(
        map(str, range(1, 999, 2))
    )


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (
            lambda: replace(results(), tests=[outcome.Test(scheme="made", status="not-run", reason="so")]),
            "No test could be run on these records.",
        ),
        (results, "No finding from the 1 test that could be run."),
        (lambda: changed(results(a=[1]), tier="secondary"), "1 secondary finding is worth a look."),
        (lambda: changed(results(a=[1]), measures=Measures(0, {})), "1 finding needs follow-up."),
    ],
)
def test_the_result_is_stated_plainly(tmp_path, make, expected):
    write_workpaper(make(), tmp_path)
    assert expected in page(tmp_path)
    assert expected in table(tmp_path, "Summary")[1]["Detail"]


def test_currencies_are_never_added_together():
    scanned = results(a=[1], b=[2], c=[3])
    units = zip(scanned.findings, ("EUR", "EUR", "USD"), strict=True)
    findings = [replace(found, ledger=replace(found.ledger, currency=unit)) for found, unit in units]
    assert Content(replace(scanned, findings=findings), {}, Review()).headline == (
        "3 findings need follow-up, with EUR\xa0300.50 and USD\xa0300.25 at risk."
    )


def test_the_headline_follows_the_dispositions(tmp_path):
    write_workpaper(scanned := results(a=[1], b=[30]), tmp_path)
    assert "2 findings need follow-up, with 3,100.50 at risk." in page(tmp_path)
    enter(tmp_path, "made-b", "Disposition", "Explained")
    write_workpaper(scanned, tmp_path)
    assert "1 finding needs follow-up, with 100.25 at risk. 1 more was explained." in page(tmp_path)
    assert {row["Item"]: row["Detail"] for row in table(tmp_path, "Summary")}["Amount at risk"] == 100.25
    enter(tmp_path, "made-a", "Disposition", "Explained")
    write_workpaper(scanned, tmp_path)
    assert "All 2 primary findings were explained." in page(tmp_path)


def test_records_tested_leaves_out_repeats():
    scanned = results()
    sources = [scanned.population.sources[0].model_copy(update={"repeated": 150})]
    scanned = replace(scanned, population=replace(scanned.population, sources=sources))
    assert Content(scanned, {}, Review()).records == 250
    assert headline(scanned).startswith("Read 250 records from bank.csv, leaving out 150 that are repeated.")


@pytest.mark.parametrize(
    ("result", "is_weak"),
    [("found", False), ("not-applicable", False), ("missed", True), ("cannot-show", True)],
)
def test_comfort_follows_the_weakest_material_form(tmp_path, result, is_weak):
    def size(result, is_weak):
        about = {
            "scheme": "made",
            "form": "plain",
            "book": "bank",
            "statement": "So.",
            "largest_missed": None,
        }
        asked = "the deposit slips" if is_weak else None
        return outcome.Sensitivity(**about, outcome=result, is_weak=is_weak, smallest_found=0, request=asked)

    clean = replace(results(), sensitivity=[size("found", False), size(result, is_weak)])
    write_workpaper(clean, tmp_path)
    first_screen, _, rest = page(tmp_path).partition('id="population"')
    assert weak_tests(clean) == ["made"] * is_weak
    assert ("could have missed a material scheme" in first_screen) == is_weak
    assert ("Weak on these" in headline(clean)) == ("the deposit slips" in rest) == is_weak
    assert [row["Material and unseen"] for row in table(tmp_path, "Limits")] == [
        "No",
        "Yes" if is_weak else "No",
    ]


def test_the_evidence_folds_the_allowances_and_hides_empty_terms():
    def term(name, weight):
        return Term(name=name, kind="behaviour", weight=weight, detail="Seen.")

    terms = (term("Weak", 2), search_term(10, "names"), term("Empty", 0), term("Strong", 9))
    found = replace(
        results(a=[1]).findings[0], evidence=(*terms, search_term(1, "form"), search_term(7, "tests"))
    )
    strong, weak, search = story.reasons(found)
    assert (strong.name, weak.name, words.factor(search.weight)) == ("Strong", "Weak", "÷ 70")
    assert search.detail.endswith("10 names; 7 tests.")
    assert story.decided_by(found) == "Decided mainly by behaviour."


def test_the_method_part_agrees_with_its_own_tables(tmp_path):
    figures = {"weight": 0.5, "members": 9, "thin": False, "cycle_dominance": 0.5, "entropy": 1, "cycle": []}
    group = ComponentRow(label="Group", verdict="So.", transitions=[[1]], **figures)
    method = Method(
        **{"book": "bank", "encoding": "So.", "states": ["a"], "sequences": 18, "steps": 99, "order": 0},
        **{"contexts": [], "weighted_contexts": [], "cross_reference": "So.", "scope": "No baseline is set."},
        orders=[OrderRow(order=0, parameters=1, log_likelihood=-1, bic=5)],
        component_bics={1: 10, 2: 12},
        components=[group, group],
    )
    term = Term(name="Sums that came back", kind="linked-items", weight=9, detail="Seen.")
    write_workpaper(replace(changed(results(a=[1]), evidence=(term,)), methods=[method]), tmp_path)
    part = page(tmp_path).partition('id="method"')[2]
    assert "The lowest BIC is for 1 group. The mixture shown has 2." in part
    assert "Decided mainly by linked items." in part
    assert "No baseline is set." in part


def test_a_story_leaves_out_what_the_finding_lacks():
    form = replace(SCHEME.forms["plain"], story="It reached {Peak} by {last}. It had {Laps}. See {parties}.")
    found = replace(
        results(a=[1]).findings[0],
        parties=("Alder, Ann", "Birch Inc."),
        measures=Measures(0, {"Peak": Money(5000)}),
    )
    assert story.story(found, replace(SCHEME, forms={"plain": form})) == (
        "It reached 0.50 by 2 January 2025. See Alder, Ann; and Birch Inc."
    )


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
    assert words.money(Decimal("1250.50"), "EUR") == "EUR\xa01,250.50"
