"""The workbook that lies in a folder, which a reviewer may have saved since it was written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.editions import WorkbookLayout, edition
from ledgertrace.review.entries import Review
from ledgertrace.review.format_1 import adopt
from ledgertrace.review.intake import edition_name, edition_shown, take_in
from ledgertrace.review.record import Record
from ledgertrace.review.spreadsheet import SavedWorkbook, UnreadableError
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.excel.all_sheets import build_sheets
from ledgertrace.workpaper.excel.workbook import layout_of
from ledgertrace.workpaper.folder.ownership import WORKBOOK, digest, earlier_report
from ledgertrace.workpaper.folder.replace import existing


def was_saved(record: Record, folder: Path) -> bool:
    """Tell whether another program has saved the workbook since it was written."""
    workbook = existing(folder / WORKBOOK)
    return workbook is not None and record.fact("files", {}).get(WORKBOOK) != digest(workbook)


def check_workbook(record: Record, folder: Path) -> None:
    """Raise `InputError` if the workbook may hold notes that cannot be read."""
    if was_saved(record, folder):
        with _refusing_unreadable(folder / WORKBOOK):
            workbook = SavedWorkbook(existing(folder / WORKBOOK) or b"")
            workbook.table(entries.SUMMARY, entries.ITEM)
            workbook.table(entries.FINDINGS, entries.ID)


def take_in_workbook(
    record: Record, folder: Path, saved: bytes | None, content: Content | None
) -> tuple[SavedWorkbook | None, WorkbookLayout]:
    """Enter what was typed in a workbook, and give it with the layout that it was written in.

    A folder without a record gets one first. `content` tells the layout of a workbook that no record knows.
    """
    with _refusing_unreadable(folder / WORKBOOK):
        workbook = None if saved is None else SavedWorkbook(saved)
        if record.fact("results") is None and (report := earlier_report(folder)):
            with suppress(KeyError, TypeError, ArithmeticError):  # If it was edited, the workbook must do.
                adopt(record, report, workbook)
        if workbook is None:
            return None, {}
        shown = edition_shown(record, workbook, lambda: layout_of(build_sheets(content)) if content else {})
        take_in(record, workbook, shown)
    return workbook, shown.layout


def take_in_copy(record: Record, saved: bytes, name: str) -> None:
    """Enter what was typed in a copy of the workbook, which must be one that this folder gave out."""
    try:
        workbook = SavedWorkbook(saved)
        if not (named := edition_name(workbook)) or (shown := edition(record, named)) is None:
            raise UnreadableError("it was not exported from this engagement")
        workbook.table(entries.FINDINGS, entries.ID)
        take_in(record, workbook, shown)
    except UnreadableError as error:
        raise InputError(f"{name} cannot be taken in: {error}.") from error


@contextmanager
def _refusing_unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise InputError(
            f"{path} may hold review notes and cannot be read: {error}. "
            "Repair it, or move it out of the folder to carry on without it."
        ) from error


def earlier_review(record: Record, folder: Path) -> Review:
    """Give the entries of a folder that this version has not scanned yet, and change nothing in it."""
    with record.copy() as trial:
        take_in_workbook(trial, folder, existing(folder / WORKBOOK), None)
        return trial.review()
