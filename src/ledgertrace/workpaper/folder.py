"""The output folder: what a scan writes there, and what it must not lose."""

import logging
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text
from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.editions import Layout, publish
from ledgertrace.review.entries import Review
from ledgertrace.review.format_1 import adopt
from ledgertrace.review.intake import take_in, written_as
from ledgertrace.review.record import RECORD, Record, reading, writing
from ledgertrace.review.spreadsheet import SavedWorkbook, UnreadableError
from ledgertrace.review.subjects import coverage, results_digest
from ledgertrace.review.succession import advance
from ledgertrace.schemes.results import Results
from ledgertrace.workpaper import ownership
from ledgertrace.workpaper.additions import Additions, find_additions
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.ownership import ENGAGEMENT, PAGE, REPORT, WORKBOOK, digest, earlier_name
from ledgertrace.workpaper.page import page_text
from ledgertrace.workpaper.replace import SCRATCH, SavedMeanwhileError, existing, replace_files
from ledgertrace.workpaper.report import relative_path
from ledgertrace.workpaper.settings import keep_settings
from ledgertrace.workpaper.sheets import Sheet, build_sheets, overflow_name
from ledgertrace.workpaper.subjects import subjects
from ledgertrace.workpaper.workbook import csv_bytes, layout_of, workbook_bytes

Files = dict[str, bytes | None]

_TRIES = 3
_log = logging.getLogger("ledgertrace")


def write_workpaper(
    results: Results, folder: Path, given: Engagement | None = None, *, is_whole: bool = False
) -> None:
    """Write a scan's files into a folder, all of them or none, and bring its review record up to date.

    `given` holds the settings that the scan was told, before it filled in its guesses. They join the
    folder's own, or if they are `is_whole`, take their place.
    """
    population = results.population
    paths = {name: relative_path(path, folder) for name, path in population.paths.items()}
    content = Content(results, paths, Review())
    targets = [folder / name for name in (PAGE, WORKBOOK, REPORT, ENGAGEMENT, RECORD)]
    ownership.refuse_to_replace_inputs(targets, population.paths.values())
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)

    def with_settings(record: Record) -> list[str]:
        unused = keep_settings(
            record, folder, given or Engagement(), population.engagement, is_whole=is_whole
        )
        settings = {ENGAGEMENT: engagement_text(population.engagement).encode()}
        return write_files(record, folder, content, settings) + _unused(unused, folder, is_whole)

    for warning in locked(folder, with_settings):
        _log.warning(warning)


def locked(folder: Path, write: Callable[[Record], list[str]]) -> list[str]:
    """Run `write` under the folder's lock, and again if a reviewer saves a file while it runs."""
    for _ in range(_TRIES):
        with suppress(SavedMeanwhileError), writing(folder) as record, _explained(folder):
            # Nobody else is writing, so any scratch file was left by a run that was killed.
            for scratch in folder.glob(f"{SCRATCH}*"):
                with suppress(OSError):
                    scratch.unlink()
            return write(record)
    raise InputError(f"{folder / WORKBOOK} keeps changing. Close it, and try again. Nothing was replaced.")


def write_files(record: Record, folder: Path, content: Content, also: Files) -> list[str]:
    """Take in the workbook, put these results under review, write the files, and give any warnings."""
    ownership.refuse_if_open(folder)
    written: dict[str, str] = record.fact("files", {})
    names = dict.fromkeys((WORKBOOK, PAGE, REPORT, *also, *(written.keys() - {ENGAGEMENT})))
    found = {name: existing(folder / name) for name in names}
    ownership.refuse_others_files(folder, found, written)
    saved, layout = take_in_workbook(
        record, folder, found[WORKBOOK], lambda: layout_of(build_sheets(content))
    )

    report = content.report.model_dump(mode="json")
    has_lapsed = advance(record, subjects(content), results_digest(report), coverage(report))
    content = replace(content, review=record.review())
    sheets = build_sheets(content)
    additions = find_additions(saved, layout, sheets) if saved else Additions()
    new: Files = {
        WORKBOOK: workbook_bytes(sheets, additions),
        **overflow_files(sheets),
        **also,
        PAGE: page_text(content, sheets).encode(),
        REPORT: content.report.text().encode(),
    }
    ownership.refuse_to_replace_inputs(
        [folder / name for name in new], content.results.population.paths.values()
    )
    for name in new.keys() - found.keys():
        found[name] = existing(folder / name)
        if found[name] is not None and name not in _tables_named(saved):
            raise ownership.not_ours(folder / name)

    # A file that someone has edited is kept whole, and so is the page that a lapsed sign-off covered.
    edited = {name for name, old in found.items() if old is not None and written.get(name) != digest(old)}
    kept = (edited & new.keys()) | ({PAGE, REPORT} if has_lapsed else set())
    copies = {
        name: earlier_name(folder, name, old)
        for name in kept
        if (old := found[name]) not in (None, new[name])
    }  # type: ignore[arg-type]
    outdated: Files = dict.fromkeys(found.keys() - new.keys() - edited)
    publish(record, content.review, layout_of(sheets))
    carried = {name: written[name] for name in written.keys() & {ENGAGEMENT}}
    record.set_fact("files", carried | {name: digest(text) for name, text in new.items() if text is not None})
    _match_permissions(folder)
    replace_files(
        folder,
        {copy: found[name] for name, copy in sorted(copies.items())} | new | outdated,
        as_read={name: found[name] for name in (WORKBOOK, *also)},
        modes_from={copy: folder / name for name, copy in copies.items()},
    )
    return list(_warnings(folder, copies, additions, has_lapsed, bool(written)))


def take_in_workbook(
    record: Record, folder: Path, workbook: bytes | None, today: Callable[[], Layout]
) -> tuple[SavedWorkbook | None, Layout]:
    """Enter what was typed in the workbook, and give it with the layout that it was written in."""
    saved = None if workbook is None else SavedWorkbook(workbook)
    if record.fact("results") is None and (report := ownership.earlier_report(folder)):
        with suppress(KeyError, TypeError, ArithmeticError):  # It was edited, and the workbook must do alone.
            adopt(record, report, saved)
    if saved is None:
        return None, {}
    shown = written_as(record, saved, today)
    take_in(record, saved, shown)
    return saved, shown.layout


def check_folder(folder: Path) -> None:
    """Raise before a long scan the `InputError` that writing its workpaper would raise after it."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and the workpaper needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest}. Choose another --out.")
    ownership.refuse_if_open(folder)
    with reading(folder) as record:
        written = record.fact("files", {})
    ownership.refuse_others_files(folder, {name: existing(folder / name) for name in (PAGE, REPORT)}, written)
    if (workbook := existing(folder / WORKBOOK)) is not None and written.get(WORKBOOK) != digest(workbook):
        with _explained(folder):
            saved = SavedWorkbook(workbook)
            saved.table(entries.SUMMARY, entries.ITEM)
            saved.table(entries.FINDINGS, entries.ID)


def is_behind(folder: Path) -> bool:
    """Tell whether the workbook or the record holds entries that the page does not show yet."""
    with reading(folder) as record:
        return was_saved(record, folder) or record.review().edition != record.fact("edition")


def was_saved(record: Record, folder: Path) -> bool:
    """Tell whether another program has saved the workbook since it was written."""
    workbook = existing(folder / WORKBOOK)
    return workbook is not None and record.fact("files", {}).get(WORKBOOK) != digest(workbook)


def overflow_files(sheets: Iterable[Sheet]) -> Files:
    """Give the CSV file of each table too long for its sheet."""
    return {overflow_name(sheet.name): csv_bytes(sheet) for sheet in sheets if sheet.is_cut}


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise InputError(
            f"{folder / WORKBOOK} may hold review notes and cannot be read: {error}. "
            "Repair it, or move it out of the folder to carry on without it."
        ) from error


def _tables_named(saved: SavedWorkbook | None) -> str:
    """Give the text of the Summary sheet, which names each CSV file that was written with the workbook."""
    return " ".join(cell for row in saved.grid(entries.SUMMARY) for cell in row) if saved else ""


def _match_permissions(folder: Path) -> None:
    """Keep the record from anyone who is kept from the workbook, since it holds the same notes."""
    with suppress(OSError):
        workbook, record = (stat.S_IMODE((folder / name).stat().st_mode) for name in (WORKBOOK, RECORD))
        (folder / RECORD).chmod(record & (workbook | stat.S_IRWXU))


def _warnings(
    folder: Path, copies: dict[str, str], additions: Additions, has_lapsed: bool, is_known: bool
) -> Iterator[str]:
    if WORKBOOK in copies:
        own = [f"your sheet {name}" for name in additions.sheets]
        own += [f"your marks on the sheet {name}" for name in additions.marks]
        carried = f", and so were the values of {', '.join(own)}" if own else ""
        lost = f"{additions.left_behind:,} marks beside rows that have gone, and " * bool(
            additions.left_behind
        )
        yield (
            f"The workbook's entries were taken in{carried}. For {lost}any formulas, colours and comments of "
            f"your own, see the workbook as you saved it: {folder / copies[WORKBOOK]}"
        )
    if has_lapsed:
        yield "The results have changed since they were signed. That sign-off is now in the history: sign again."
    elif is_known:
        for name in sorted(copies.keys() - {WORKBOOK, ENGAGEMENT}):
            yield f"{name} had been edited. It is kept as {folder / copies[name]}"


def _unused(keys: list[str], folder: Path, is_whole: bool) -> list[str]:
    if not keys:
        return []
    named = ", ".join(keys[:3]) + (", ..." if keys[3:] else "")
    fate = (
        "The engagement that it was given has taken their place"
        if is_whole
        else "They are kept for later scans"
    )
    return [f"This scan did not use settings that {folder} had ({named}). {fate}."]
