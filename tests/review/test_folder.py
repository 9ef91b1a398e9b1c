"""A scan replaces only its own files, all together, whatever else is going on in the folder."""

import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ledgertrace.errors import InputError
from ledgertrace.workpaper.excel import sheet
from ledgertrace.workpaper.folder import writing as writer
from ledgertrace.workpaper.folder.writing import write_workpaper
from tests.review.made import enter, notes, page, results, row_of, snapshot, type_in

SAME = results(a=range(10), b=range(20, 40))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def test_an_untouched_folder_gains_no_files(tmp_path):
    for found in (SAME, results()):
        write_workpaper(found, tmp_path)
    names = "engagement.toml findings.json results.ledgertrace review.sqlite workpaper.html workpaper.xlsx"
    assert sorted(path.name for path in tmp_path.iterdir()) == names.split()


def test_scans_and_entries_at_the_same_time_lose_nothing(reviewed, monkeypatch):
    real, writing_now = os.replace, []

    def alone(source, target):
        writing_now.append(len(list(reviewed.glob(".ledgertrace-*.new"))))
        real(source, target)

    monkeypatch.setattr(os, "replace", alone)
    with ThreadPoolExecutor(4) as threads:
        work = [threads.submit(write_workpaper, SAME, reviewed) for _ in range(3)]
        work.append(threads.submit(enter, reviewed, "made-a", "Notes", "Typed meanwhile."))
    assert [job.exception() for job in work] == [None] * 4
    assert max(writing_now) <= 5
    assert (notes(reviewed, "made-a")["Notes"], row_of(reviewed, "made-b")["Preparer"]) == (
        "Typed meanwhile.",
        "P1",
    )
    assert [path.name for path in (reviewed / "earlier").iterdir()] == ["workpaper-1.xlsx"]


@pytest.mark.parametrize("moment", ["page_text", "replace"])
def test_a_workbook_saved_while_the_scan_writes_is_taken_in(reviewed, monkeypatch, moment):
    owner = writer if moment == "page_text" else os
    real, saves = getattr(owner, moment), ["Saved at the last moment."]

    def saving(*arguments):
        if saves and (owner is writer or Path(arguments[1]).name == "workpaper.xlsx"):
            type_in(reviewed, "made-a", notes=saves.pop())
        return real(*arguments)

    monkeypatch.setattr(owner, moment, saving)
    write_workpaper(SAME, reviewed)
    assert "Saved at the last moment." in page(reviewed)
    assert row_of(reviewed, "made-b")["Preparer"] == "P1"


@pytest.mark.parametrize("name", ["findings.json", "workpaper.html"])
def test_somebody_elses_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(InputError, match="was not written by ledgertrace"):
        write_workpaper(SAME, tmp_path)
    assert snapshot(tmp_path) == {Path(name): b'{"mine": true}'}


def test_only_the_tables_that_a_scan_wrote_are_removed(tmp_path, monkeypatch):
    (own := tmp_path / "workpaper-summary.csv").write_text("mine")
    monkeypatch.setattr(sheet, "SHEET_ROWS", 25)
    write_workpaper(SAME, tmp_path)
    table = tmp_path / "workpaper-rows.csv"
    assert table.exists()
    write_workpaper(results(), tmp_path)
    assert (table.exists(), own.read_text()) == (False, "mine")
    table.write_text("mine too")
    with pytest.raises(InputError, match="was not written by ledgertrace"):
        write_workpaper(SAME, tmp_path)


def test_an_edited_page_is_kept(reviewed, caplog):
    (reviewed / "workpaper.html").write_text(edited := page(reviewed) + "My remark.", "utf-8")
    write_workpaper(SAME, reviewed)
    assert (reviewed / "earlier" / "workpaper-1.html").read_text("utf-8") == edited
    assert "workpaper.html had been edited" in caplog.text


@posix
def test_a_restricted_workbook_stays_so_and_so_do_its_copies(reviewed):
    (reviewed / "workpaper.xlsx").chmod(0o600)
    write_workpaper(SAME, reviewed)
    for name in ("workpaper.xlsx", "earlier/workpaper-1.xlsx", "review.sqlite", "results.ledgertrace"):
        assert stat.S_IMODE((reviewed / name).stat().st_mode) == 0o600


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_linked_workbook_stays_linked(reviewed, tmp_path, link):
    (tmp_path / "shared").mkdir()
    link(
        reviewed / "workpaper.xlsx",
        (reviewed / "workpaper.xlsx").rename(tmp_path / "shared" / "workpaper.xlsx"),
    )
    write_workpaper(results(c=range(60, 70)), reviewed)
    assert (reviewed / "workpaper.xlsx").samefile(tmp_path / "shared" / "workpaper.xlsx")
    assert row_of(tmp_path / "shared", "made-c")["Tier"] == "Primary"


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
    before, real, later = snapshot(reviewed), getattr(os, call), results(c=range(60, 63))
    for step in (0, 2, 4):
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
        "import os, sys, pathlib; from tests.review.made import results;"
        "from ledgertrace.workpaper.folder.writing import write_workpaper; real = os.replace;"
        "os.replace = lambda a, b: os._exit(9) if str(b).endswith('html') else real(a, b);"
        "write_workpaper(results(grown=range(20, 50)), pathlib.Path(sys.argv[1]))"
    )
    died = subprocess.run([sys.executable, "-c", script, reviewed], cwd=Path(__file__).parents[2])
    assert died.returncode == 9
    write_workpaper(results(grown=range(20, 50)), reviewed)
    assert notes(reviewed, "made-grown")["Preparer"] == "P1"
    assert not list(reviewed.glob(".*"))


@pytest.mark.parametrize("name", ["findings.json", "review.sqlite"])
def test_an_input_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("the client's")
    with pytest.raises(InputError, match="is an input"):
        write_workpaper(results(paths={"bank.csv": tmp_path / name}), tmp_path)
    assert snapshot(tmp_path) == {Path(name): b"the client's"}


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").write_text("a file")
    with pytest.raises(InputError, match="needs a folder"):
        write_workpaper(results(), tmp_path / "out")
