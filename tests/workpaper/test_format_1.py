"""Folders written in format 1 must open in every later version.

`format-1` holds one whose workbook LibreOffice saved, and under `release-0.1.0` one that the release wrote,
with its input. Never regenerate them: add a folder beside them when the format changes.
"""

import shutil
from pathlib import Path

import openpyxl
import pytest

from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.cli import main
from ledgertrace.reperformance import verify
from ledgertrace.review.record import read_review
from ledgertrace.workpaper.folder.writing import write_workpaper
from ledgertrace.workpaper.report.schema import read_report
from tests.review.made import page, plant_nothing, results, snapshot, table


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "out")


def test_the_report_and_the_settings_open(stored):
    report = read_report(stored / "findings.json")
    assert [found.scheme for found in report.findings] == ["kiting"]
    for settings in (report.settings, read_engagement(stored / "engagement.toml")):
        assert (settings.seed, settings.materiality) == (3, 1000)


def test_the_notes_are_kept_though_their_finding_is_not_found_again(stored):
    write_workpaper(results(), stored)
    (note,) = read_review(stored).gone.values()
    assert note.entries == {
        "Disposition": "Escalated",
        "Notes": "Cut-off statements requested.",
        "Preparer": "Preparer 1",
        "Prepared on": "2026-02-03",
    }
    assert all(text in page(stored) for text in ("Cut-off statements requested.", "One matter remains open."))


def test_verify_says_that_another_version_made_it(stored, capsys):
    before = snapshot(stored)
    assert main(["verify", str(stored / "release-0.1.0" / "review")]) == 1
    assert "Another version made this workpaper: ledgertrace 0.1.0" in capsys.readouterr().out
    assert snapshot(stored) == before


def test_a_scan_into_a_folder_of_the_first_release_keeps_everything(stored, monkeypatch):
    plant_nothing(monkeypatch)
    folder = stored / "release-0.1.0" / "review"
    signed = (folder / "workpaper.html").read_bytes()
    assert main(["scan", str(folder.parent / "bank.csv"), "--out", str(folder)]) == 0
    report, review = read_report(folder / "findings.json"), read_review(folder)
    assert (report.settings.client, report.settings.materiality) == ("Alder Foods", 1000)

    kite = review.entries(next(found.id for found in report.findings if found.scheme == "kiting"))
    assert (kite["Disposition"], kite["Notes"]) == ("Escalated", "Cut-off statements requested.")
    assert (kite["Preparer"], kite["Index"]) == ("Preparer 1", "B-12")
    assert review.gone["lapping-0a1b2c3d"].entries == {"Notes": "Confirmed with the customer."}
    (lapsed,) = review.earlier_sign_offs
    assert lapsed.entries == {"Conclusion": "One matter remains open.", "Reviewer": "Reviewer 1"}

    assert list(openpyxl.load_workbook(folder / "workpaper.xlsx")["Sample"].values) == [("Item 1", 12.5)]
    assert [row["Tick"] for row in table(folder, "Rows") if row["Tick"]] == ["agreed"]
    assert (folder / "earlier" / "workpaper-1.html").read_bytes() == signed
    assert verify(folder) == []
