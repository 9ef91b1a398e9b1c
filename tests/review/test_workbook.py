"""Nothing that an auditor has typed in the workbook is lost by a later scan."""

import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from ledgertrace.errors import InputError
from ledgertrace.review.record import read_review
from ledgertrace.workpaper.folder.writing import check_folder, write_workpaper
from tests.review.made import (
    HOSTILE,
    cell,
    editing,
    enter,
    notes,
    page,
    results,
    row_of,
    snapshot,
    table,
    type_in,
)

NOTE = "Vouched to the bank's advice.\nSee B-12, é € 007."
SAME = results(a=range(10), b=range(20, 40))


def test_entries_reach_the_record_the_page_and_the_next_workbook_once(reviewed):
    for _ in range(2):
        write_workpaper(SAME, reviewed)
    row = row_of(reviewed, "made-b")
    assert (row["Disposition"], row["Notes"], row["Prepared on"]) == ("Explained", NOTE, datetime(2026, 2, 3))
    assert "See B-12, é € 007." in page(reviewed)
    history = read_review(reviewed).history
    assert [(change.subject, change.via) for change in history] == [("made-b", "workbook")] * 4


def test_entries_survive_sorted_rows_moved_columns_a_title_and_a_copied_row(reviewed):
    with editing(reviewed) as book:
        headings, *rows = book["Findings"].values
        del book["Findings"]
        sheet = book.create_sheet("Findings")
        sheet.append(["Reviewed copy"])
        sheet.append(["Index", *(heading.upper() for heading in reversed(headings))])
        for index, row in zip(("B-2", "B-1"), reversed(rows), strict=True):
            sheet.append([index, *reversed(row)])
        sheet.append([None, *("Second thoughts." if text == NOTE else text for text in reversed(rows[1]))])
    write_workpaper(SAME, reviewed)
    write_workpaper(SAME, reviewed)
    assert [row["Index"] for row in table(reviewed, "Findings")] == ["B-1", "B-2"]
    assert notes(reviewed, "made-b")["Notes"] == f"{NOTE}\nSecond thoughts."
    assert notes(reviewed, "made-a") == {"Index": "B-1"}


def test_when_both_sides_changed_both_are_kept_and_shown(reviewed):
    enter(reviewed, "made-b", "Disposition", "Escalated")
    enter(reviewed, "made-a", "Notes", "Only in the app.")
    write_workpaper(SAME, reviewed)
    row = row_of(reviewed, "made-b")
    assert (row["Disposition"], row["Disposition (other version)"]) == ("Explained", "Escalated")
    assert "Disposition (other version)" in page(reviewed)
    assert not read_review(reviewed).is_settled("made-b")
    assert row_of(reviewed, "made-a")["Notes"] == "Only in the app."

    type_in(reviewed, "made-b", **{"disposition (other version)": None})
    write_workpaper(SAME, reviewed)
    assert read_review(reviewed).disposition("made-b") == "Explained"


def test_an_old_copy_of_the_workbook_undoes_nothing_and_signs_only_what_it_showed(reviewed, tmp_path):
    type_in(reviewed, None, conclusion="Nothing more.", reviewer="R1")
    old = shutil.move(reviewed / "workpaper.xlsx", tmp_path / "mailed.xlsx")
    later = results(a=range(10), b=range(20, 40), c=range(60, 70))
    write_workpaper(later, reviewed)
    enter(reviewed, "made-a", "Notes", "Written since.")
    write_workpaper(later, reviewed)
    shutil.copy(old, reviewed / "workpaper.xlsx")
    write_workpaper(later, reviewed)
    review = read_review(reviewed)
    assert (review.entries("made-a")["Notes"], review.entries("made-b")["Notes"]) == ("Written since.", NOTE)
    assert review.overall == {}
    assert [old.entries["Reviewer"] for old in review.earlier_sign_offs] == ["R1"]


def test_own_sheets_and_tick_marks_are_carried_over_and_the_scan_says_so(reviewed, caplog):
    with editing(reviewed) as book:
        book.create_sheet("Sample").append(["007", 12.5, datetime(2026, 1, 2)])
        rows = book["Rows"]
        column = rows.max_column + 1
        rows.cell(1, column, "Tick")
        rows.cell(2, column, "in a")
        rows.cell(rows.max_row, column, "agreed")
    saved = (reviewed / "workpaper.xlsx").read_bytes()
    for _ in range(2):
        write_workpaper(results(c=range(60, 63), b=range(20, 45)), reviewed)
    own = openpyxl.load_workbook(reviewed / "workpaper.xlsx")["Sample"]
    assert list(own.values) == [("007", 12.5, datetime(2026, 1, 2))]
    assert [(row["Amount"], row["Tick"]) for row in table(reviewed, "Rows") if row["Tick"]] == [
        (3900.25, "agreed")
    ]
    assert snapshot(reviewed / "earlier") == {Path("workpaper-1.xlsx"): saved}
    (warning,) = caplog.messages
    assert all(part in warning for part in ("your sheet Sample", "1 of your marks", "workpaper-1.xlsx"))


def test_a_note_too_long_for_a_cell_stays_whole_and_any_note_stays_text(reviewed):
    enter(reviewed, "made-a", "Notes", long := HOSTILE + " word" * 8000)
    write_workpaper(SAME, reviewed)
    with editing(reviewed) as book:
        assert cell(book["Findings"], "made-a", "Notes").data_type == "s"
    write_workpaper(SAME, reviewed)
    assert notes(reviewed, "made-a") == {"Notes": long}
    assert "<i id=mark>" not in page(reviewed)


def test_the_workbook_gives_the_notes_back_if_the_record_is_lost(reviewed):
    write_workpaper(SAME, reviewed)
    before = notes(reviewed, "made-b")
    (reviewed / "review.sqlite").unlink()
    write_workpaper(SAME, reviewed)
    assert notes(reviewed, "made-b") == before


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
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "damaged"),
        (garble_a_note, "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: openpyxl.Workbook().save(path), 'no sheet "Summary"'),
        (lose_the_ids, "Finding id"),
        (lambda path: path.with_name("~$workpaper.xlsx").touch(), "is open in Excel"),
        (lambda path: path.with_name(".~lock.workpaper.xlsx#").touch(), "is open in Excel"),
        (lambda path: path.with_name("review.sqlite").write_bytes(b"x" * 500), "Restore it from a backup"),
    ],
)
def test_what_is_unreadable_or_open_is_never_replaced(reviewed, spoil, message):
    spoil(reviewed / "workpaper.xlsx")
    before = snapshot(reviewed)
    with pytest.raises(InputError, match=message):
        check_folder(reviewed)
    with pytest.raises(InputError, match=message):
        write_workpaper(SAME, reviewed)
    assert snapshot(reviewed) == before


def test_a_tick_in_the_workbook_is_taken_in_and_stays_on_its_row(reviewed):
    with editing(reviewed) as book:
        cell(book["Schedule"], "made-b", "Vouched").value = "AB"
    write_workpaper(results(grown=range(15, 45)), reviewed)
    assert [(row["Amount"], row["Vouched"]) for row in table(reviewed, "Schedule") if row["Vouched"]] == [
        (2000.25, "AB")
    ]
