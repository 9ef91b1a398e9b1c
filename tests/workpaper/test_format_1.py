"""A folder written in format 1, with its workbook saved by LibreOffice, must open in every later version.

Never regenerate `format-1`: add a folder beside it when the format changes.
"""

import shutil
from datetime import datetime
from pathlib import Path

import pytest

from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.verify import verify
from ledgertrace.workpaper.folder import write_workpaper
from ledgertrace.workpaper.report import read_report
from tests.workpaper.made import finding, page, results, table


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "out")


def test_the_record_and_the_settings_open(stored):
    report = read_report(stored / "findings.json")
    assert [found.scheme for found in report.findings] == ["kiting"]
    for settings in (report.settings, read_engagement(stored / "engagement.toml")):
        assert (settings.seed, settings.materiality) == (3, 1000)
    (difference,) = verify(stored)
    assert difference.startswith("bank.csv is missing. Its path from the workpaper's folder was ../bank.csv.")


def test_the_notes_carry_over(stored):
    (found,) = read_report(stored / "findings.json").findings
    write_workpaper(results(finding(id=found.id)), stored)
    (row,) = table(stored, "Findings")
    assert (row["Disposition"], row["Notes"]) == ("Escalated", "Cut-off statements requested.")
    assert (row["Preparer"], row["Prepared on"]) == ("Preparer 1", datetime(2026, 2, 3))
    assert "One matter remains open." in page(stored)
