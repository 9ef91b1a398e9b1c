"""Nothing that an auditor has entered is lost by a later scan."""

import errno
import os
import subprocess
import sys
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from ledgertrace.books.book import AccountClass
from ledgertrace.books.engagement import Engagement
from ledgertrace.errors import InputError
from ledgertrace.workpaper.folder import check_folder, write_workpaper
from tests.workpaper.made import HOSTILE, cell, editing, enter, finding, page, results, snapshot, table

NOTE = "Vouched to the bank's advice.\nSee B-12, é € 007."


@pytest.fixture
def reviewed(tmp_path):
    write_workpaper(results(finding("a"), finding("b")), tmp_path)
    enter(
        tmp_path, "kiting-b", disposition="Explained", notes=NOTE, preparer="P1", prepared_on=date(2026, 2, 3)
    )
    return tmp_path


def row_of(folder, finding_id):
    return next(row for row in table(folder, "Findings") if row["Finding id"] == finding_id)


def assert_kept(folder):
    row = row_of(folder, "kiting-b")
    assert (row["Disposition"], row["Notes"], row["Preparer"]) == ("Explained", NOTE, "P1")
    assert row["Prepared on"] == datetime(2026, 2, 3)
    assert "See B-12, é € 007." in page(folder)


def test_entries_follow_their_finding_through_reruns(reviewed):
    for _ in range(2):
        write_workpaper(results(finding("c"), finding("b"), finding("a")), reviewed)
        assert_kept(reviewed)
        assert row_of(reviewed, "kiting-a")["Notes"] is None


def test_the_conclusion_and_sign_off_survive(reviewed):
    entries = {
        "Conclusion": "No misstatement remains.",
        "Reviewer": "R1",
        "Reviewed on": datetime(2026, 3, 4),
    }
    with editing(reviewed) as book:
        for item, value in entries.items():
            cell(book["Summary"], item, "Detail").value = value
    write_workpaper(results(), reviewed)
    assert entries.items() <= {row["Item"]: row["Detail"] for row in table(reviewed, "Summary")}.items()
    assert all(text in page(reviewed) for text in ("No misstatement remains.", "R1", "2026-03-04"))


def test_entries_survive_sorted_rows_moved_columns_and_a_title(reviewed):
    with editing(reviewed) as book:
        headings, *rows = book["Findings"].values
        del book["Findings"]
        sheet = book.create_sheet("Findings")
        sheet.append(["Reviewed copy"])
        sheet.append(["Index", *(heading.upper() for heading in reversed(headings))])
        for index, row in zip(("B-2", "B-1"), reversed(rows), strict=True):
            sheet.append([index, *reversed(row)])
    write_workpaper(results(finding("a"), finding("b")), reviewed)
    assert_kept(reviewed)
    assert [row["Index"] for row in table(reviewed, "Findings")] == ["B-1", "B-2"]


def test_a_copied_row_keeps_both_notes(reviewed):
    with editing(reviewed) as book:
        book["Findings"].append([item.value for item in book["Findings"][3]])
        cell(book["Findings"], "kiting-b", "Notes").value = "Second thoughts."
    write_workpaper(results(finding("b")), reviewed)
    row = row_of(reviewed, "kiting-b")
    assert (row["Notes"], row["Disposition"]) == (f"Second thoughts.\n{NOTE}", "Explained")


def test_notes_outlive_their_finding_and_return_with_it(reviewed):
    for _ in range(2):
        write_workpaper(results(), reviewed)
        assert_kept(reviewed)
        assert [(row["Tier"], row["Parties"]) for row in table(reviewed, "Findings")] == [
            ("No longer found", "North; South")
        ]
        assert "No longer found" in page(reviewed)
    write_workpaper(results(finding("b")), reviewed)
    assert_kept(reviewed)
    assert row_of(reviewed, "kiting-b")["Tier"] == "Primary"
    assert "No longer found" not in page(reviewed)


def test_a_disposition_is_flagged_until_cleared_when_its_finding_changes(reviewed):
    write_workpaper(results(finding("b")), reviewed)
    assert "Changed since review" not in page(reviewed)
    changed = results(finding("b", parties=("East", "South")))
    for _ in range(2):
        write_workpaper(changed, reviewed)
        assert_kept(reviewed)
        assert "Money went round from North." in row_of(reviewed, "kiting-b")["Changed since review"]
        assert "Changed since review" in page(reviewed)
    enter(reviewed, "kiting-b", changed_since_review=None)
    write_workpaper(changed, reviewed)
    assert "Changed since review" not in page(reviewed)


def test_a_saved_workbook_is_kept_whole_once(reviewed):
    with editing(reviewed) as book:
        book["Rows"]["Z2"] = "ticked"
    saved = (reviewed / "workpaper.xlsx").read_bytes()
    for _ in range(2):
        write_workpaper(results(finding("a"), finding("b")), reviewed)
    assert snapshot(reviewed / "earlier") == {Path("workpaper-1.xlsx"): saved}


def test_an_untouched_folder_gains_no_files(tmp_path):
    for _ in range(2):
        write_workpaper(results(finding()), tmp_path)
    names = ["engagement.toml", "findings.json", "workpaper.html", "workpaper.xlsx"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names


def truncate(path):
    path.write_bytes(path.read_bytes()[:3000])


def garble_a_note(path):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    path.write_bytes(path.read_bytes().replace(b"B-12", b"B-13"))


def lose_the_ids(path):
    with editing(path.parent) as book:
        book["Findings"].delete_cols(1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (truncate, "damaged"),
        (garble_a_note, "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: openpyxl.Workbook().save(path), 'no sheet "Summary"'),
        (lose_the_ids, "Finding id"),
        (lambda path: path.with_name("~$workpaper.xlsx").touch(), "is open in Excel"),
        (lambda path: path.with_name(".~lock.workpaper.xlsx#").touch(), "is open in Excel"),
    ],
)
def test_an_unreadable_or_open_workbook_is_never_replaced(reviewed, spoil, message):
    spoil(reviewed / "workpaper.xlsx")
    before = snapshot(reviewed)
    with pytest.raises(InputError, match=message):
        check_folder(reviewed)
    with pytest.raises(InputError, match=message):
        write_workpaper(results(), reviewed)
    assert snapshot(reviewed) == before


@pytest.mark.parametrize(
    ("call", "failure", "raised", "message"),
    [
        ("fsync", OSError(errno.ENOSPC, "No space left on device"), InputError, "Free some disk space"),
        ("replace", PermissionError(errno.EACCES, "Permission denied"), InputError, "open in Excel"),
        ("replace", KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_write_that_fails_at_any_step_changes_nothing(
    reviewed, monkeypatch, call, failure, raised, message
):
    before, real, later = snapshot(reviewed), getattr(os, call), results(finding("c"))
    for step in range(5):
        calls = iter(range(99))

        def failing(*arguments, step=step, calls=calls):
            if next(calls) == step:
                raise failure
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            with pytest.raises(raised, match=message):
                write_workpaper(later, reviewed)
        assert snapshot(reviewed) == before


def test_notes_survive_a_process_that_dies_while_writing(reviewed):
    script = (
        "import os, sys, pathlib; from tests.workpaper.made import results;"
        "from ledgertrace.workpaper.folder import write_workpaper; real = os.replace;"
        "os.replace = lambda a, b: os._exit(9) if str(b).endswith('html') else real(a, b);"
        "write_workpaper(results(), pathlib.Path(sys.argv[1]))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, reviewed], cwd=Path(__file__).parents[2]).returncode
        == 9
    )
    write_workpaper(results(finding("b")), reviewed)
    assert_kept(reviewed)
    assert not list(reviewed.glob(".*"))


@pytest.mark.parametrize("name", ["findings.json", "workpaper-rows.csv"])
def test_an_input_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("the client's")
    with pytest.raises(InputError, match="is an input"):
        write_workpaper(results(paths={"bank.csv": tmp_path / name}), tmp_path)
    assert snapshot(tmp_path) == {Path(name): b"the client's"}


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").write_text("a file")
    with pytest.raises(InputError, match="another folder"):
        write_workpaper(results(), tmp_path / "out")


@pytest.mark.parametrize(
    ("edit", "used", "warned"),
    [
        ("# Agreed with the partner\nalpha = 0.05\n", Engagement(), "alpha"),
        ("# Agreed with the partner\nalpha = 0.05\n", Engagement(alpha=0.05), None),
        ('[accounts]\n1000 = "debt"\n', Engagement(accounts={"1000": AccountClass.CASH}), "accounts.1000"),
        ("alpha = = 1", Engagement(), "all of them"),
    ],
)
def test_an_edited_engagement_file_is_kept(tmp_path, caplog, edit, used, warned):
    write_workpaper(results(), tmp_path)
    (tmp_path / "engagement.toml").write_bytes(edit.encode())
    write_workpaper(results(engagement=used), tmp_path)
    assert snapshot(tmp_path / "earlier") == {Path("engagement-1.toml"): edit.encode()}
    assert (warned in caplog.text and "engagement-1.toml" in caplog.text) if warned else not caplog.text


def test_a_note_stays_text(reviewed):
    with editing(reviewed) as book:
        note = cell(book["Findings"], "kiting-a", "Notes")
        note.value, note.data_type = HOSTILE, "s"
    write_workpaper(results(finding("a")), reviewed)
    assert row_of(reviewed, "kiting-a")["Notes"] == HOSTILE
    assert "<i id=mark>" not in (reviewed / "workpaper.html").read_text(encoding="utf-8")
