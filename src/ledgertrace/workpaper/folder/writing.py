"""Writing a workpaper: the files change together, under one lock, with the review record beside them."""

import logging
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from ledgertrace.books.engagement_file import engagement_text
from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.editions import publish
from ledgertrace.review.entries import Review
from ledgertrace.review.record import RECORD, Record, reading, writing
from ledgertrace.review.spreadsheet import SavedWorkbook
from ledgertrace.review.subjects import coverage, results_digest
from ledgertrace.review.succession import put_under_review
from ledgertrace.schemes.results import Results
from ledgertrace.second_process import hand_over
from ledgertrace.wording import listed
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.excel.additions import Additions, find_additions
from ledgertrace.workpaper.excel.all_sheets import build_sheets
from ledgertrace.workpaper.excel.sheet import Sheet, overflow_name
from ledgertrace.workpaper.excel.workbook import csv_bytes, layout_of, workbook_bytes
from ledgertrace.workpaper.folder import ownership, saved_workbook
from ledgertrace.workpaper.folder.ownership import ENGAGEMENT, PAGE, REPORT, STORE, WORKBOOK, digest
from ledgertrace.workpaper.folder.replace import (
    SCRATCH,
    FileContent,
    SavedMeanwhileError,
    existing,
    replace_files,
    written_ahead,
)
from ledgertrace.workpaper.folder.settings import Instructions, keep_settings
from ledgertrace.workpaper.folder.store import write_results
from ledgertrace.workpaper.folder.subjects import subjects
from ledgertrace.workpaper.page import page_text
from ledgertrace.workpaper.report.building import relative_path

_MAIN_FILES = {WORKBOOK, PAGE, REPORT, ENGAGEMENT}
_TRIES = 3
_log = logging.getLogger("ledgertrace")


def write_workpaper(
    results: Results,
    folder: Path,
    requested: Instructions | None = None,
    *,
    back_link: str | None = None,
) -> None:
    """Write a scan's files into a folder, all of them or none, and bring its review record up to date.

    `requested` holds the settings that the scan began with. `back_link` leads to a portfolio's index.
    """
    requested = requested or Instructions()
    used, inputs = results.population.engagement, results.population.paths
    paths = {name: relative_path(path, folder) for name, path in inputs.items()}
    names = (PAGE, WORKBOOK, REPORT, ENGAGEMENT, RECORD, STORE)
    ownership.refuse_to_replace_inputs([folder / name for name in names], inputs.values())
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)

    def write(record: Record) -> list[str]:
        settings_found = {ENGAGEMENT: existing(folder / ENGAGEMENT)}
        other_client = list(_other_client_warning(folder, results, requested))
        unused = keep_settings(record, folder, requested, used)
        if unused:  # The file that held them is then kept, as if it had been edited.
            record.set_fact("files", record.fact("files", {}) | {ENGAGEMENT: ""})
        record.set_fact("paths", paths)
        record.set_fact("back link", back_link or record.fact("back link"))
        record.set_fact("inputs", list(paths.values()))
        record.set_fact("scanned inputs", list(paths.values()))
        content = content_of(results, record, Review())
        settings = {ENGAGEMENT: engagement_text(used).encode()}
        return [
            *_write_files(record, folder, content, settings, settings_found),
            *_unused_settings_warning(unused, requested.is_whole),
            *other_client,
        ]

    for warning in _under_lock(folder, write):
        _log.warning(warning)


def refresh_workpaper(folder: Path, stored: Callable[[Record], Results]) -> list[str]:
    """Take in the workbook and write the files again from the `stored` results. Give any warnings."""
    return _under_lock(
        folder,
        lambda record: _write_files(record, folder, content_of(stored(record), record, Review()), {}, {}),
    )


def content_of(results: Results, record: Record, review: Review) -> Content:
    """Put results beside what their folder's record knows of them."""
    return Content(results, record.fact("paths", {}), review, back_link=record.fact("back link"))


def check_folder(folder: Path) -> None:
    """Raise before a long scan the `InputError` that writing its workpaper would raise after it."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and the workpaper needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest}. Choose another --out.")
    ownership.refuse_if_open(folder)
    with reading(folder) as record:
        ownership.refuse_others_files(folder, record.fact("files", {}))
        saved_workbook.check_workbook(record, folder)


def is_behind(folder: Path) -> bool:
    """Tell whether the workbook or the record holds entries that the page does not show yet."""
    with reading(folder) as record:
        return saved_workbook.was_saved(record, folder) or record.review().edition != record.fact("edition")


def overflow_files(sheets: Iterable[Sheet]) -> dict[str, bytes]:
    """Give the CSV file of each table too long for its sheet."""
    return {overflow_name(sheet.name): csv_bytes(sheet) for sheet in sheets if sheet.is_cut}


def _under_lock(folder: Path, write: Callable[[Record], list[str]]) -> list[str]:
    """Run `write` under the folder's lock, and again if a reviewer saves a file while it runs."""
    for _ in range(_TRIES):
        with suppress(SavedMeanwhileError), writing(folder) as record:
            # Nobody else is writing, so any scratch file was left by a run that was killed.
            for scratch in folder.glob(f"{SCRATCH}*"):
                with suppress(OSError):
                    scratch.unlink()
            return write(record)
    raise InputError(f"{folder / WORKBOOK} keeps changing. Close it, and try again. Nothing was replaced.")


def _write_files(
    record: Record,
    folder: Path,
    content: Content,
    settings: Mapping[str, bytes],
    settings_found: Mapping[str, bytes | None],
) -> list[str]:
    """Take in the workbook, put these results under review, and write. Only a new scan has `settings`."""
    written: dict[str, str] = record.fact("files", {})
    ownership.refuse_if_open(folder)
    ownership.refuse_others_files(folder, written)
    as_read = {WORKBOOK: existing(folder / WORKBOOK), **settings_found}
    workbook, layout = saved_workbook.take_in_workbook(record, folder, as_read[WORKBOOK], content)

    report = content.report.model_dump(mode="json")
    has_lapsed = put_under_review(record, subjects(content), results_digest(report), coverage(report))
    content = content.under(record.review())
    _match_permissions(folder)
    store = partial(write_results, content.results, content.review.results)
    with written_ahead(folder / STORE, store, folder / WORKBOOK) if settings else nullcontext() as storing:
        sheets = build_sheets(content)
        additions = find_additions(workbook, layout, sheets) if workbook else Additions()
        with ThreadPoolExecutor(1) as meanwhile:
            made = meanwhile.submit(hand_over, workbook_bytes, sheets, additions)
            tables = overflow_files(sheets)
            texts = {PAGE: page_text(content, sheets).encode(), REPORT: content.report.text().encode()}
        new = {WORKBOOK: made.result(), **tables, **settings, **texts}
        earlier_tables = (written.keys() | _overflow_files_named_in(workbook, folder)) - _MAIN_FILES
        _check_overflow_files(folder, tables.keys(), earlier_tables, content.results)

        old = _outdated_files(folder, new, earlier_tables, as_read)
        edited = {name for name, text in old.items() if written.get(name) != digest(text)}
        # A file that someone has edited is kept whole, and so is the page that a lapsed sign-off covered.
        kept = (edited & new.keys()) | (old.keys() & {PAGE, REPORT} if has_lapsed else set())
        copies = {name: ownership.earlier_name(folder, name, old[name]) for name in sorted(kept)}
        removed = dict.fromkeys(old.keys() - new.keys() - edited)
        files: dict[str, FileContent] = {copy: old[name] for name, copy in copies.items()}
        files |= new | removed
        if storing:
            files[STORE] = storing
            record.set_fact("scans", record.fact("scans", 0) + 1)

        publish(record, content.review, layout_of(sheets))
        hashes = {name: digest(text) for name, text in new.items()}
        record.set_fact("files", {ENGAGEMENT: written.get(ENGAGEMENT, "")} | hashes)
        modes = {copy: folder / name for name, copy in copies.items()}
        modes |= dict.fromkeys(tables, folder / WORKBOOK)
        replace_files(folder, files, as_read=as_read, modes_from=modes)
    shown = {name: folder / copy for name, copy in copies.items() if name in edited and name in written}
    return list(
        _warnings(folder / copies[WORKBOOK] if WORKBOOK in copies else None, shown, additions, has_lapsed)
    )


def _outdated_files(
    folder: Path, new: Mapping[str, bytes], earlier_tables: Set[str], as_read: Mapping[str, bytes | None]
) -> dict[str, bytes]:
    """Give the present content of each file that is about to be changed or removed."""
    found = {name: existing(folder / name) for name in (new.keys() | earlier_tables) - as_read.keys()}
    found |= as_read
    return {name: text for name, text in sorted(found.items()) if text is not None and text != new.get(name)}


def _check_overflow_files(folder: Path, tables: Set[str], earlier: Set[str], results: Results) -> None:
    """Refuse to write a CSV file over an input, or over a file that no scan wrote."""
    paths = [folder / name for name in (*tables, *earlier)]
    ownership.refuse_to_replace_inputs(paths, results.population.paths.values())
    for name in tables - earlier:
        if (folder / name).exists():
            raise ownership.not_ours(folder / name)


def _overflow_files_named_in(workbook: SavedWorkbook | None, folder: Path) -> set[str]:
    """Name the CSV files that were written with a workbook, as its Summary sheet tells."""
    summary = " ".join(cell for row in workbook.grid(entries.SUMMARY) for cell in row) if workbook else ""
    return {path.name for path in folder.glob(overflow_name("*")) if path.name in summary}


def _match_permissions(folder: Path) -> None:
    """Keep the record and the results from anyone who is kept from the workbook, since they hold as much."""
    for path in (folder / RECORD, folder / STORE):
        with suppress(OSError):
            allowed = stat.S_IMODE((folder / WORKBOOK).stat().st_mode) | stat.S_IRWXU
            path.chmod(stat.S_IMODE(path.stat().st_mode) & allowed)


def _warnings(
    workbook_copy: Path | None, edited: dict[str, Path], additions: Additions, has_lapsed: bool
) -> Iterator[str]:
    if workbook_copy:
        own = [f"your sheet {name}" for name in additions.sheets]
        own += [f"your marks on the sheet {name}" for name in additions.marks]
        carried = f", and so were the values of {listed(own)}" if own else ""
        lost = (
            f"{additions.left_behind:,} of your marks, whose rows have gone, and "
            if additions.left_behind
            else ""
        )
        yield (
            f"The workbook's entries were taken in{carried}. For {lost}any formulas, colours and comments of "
            f"your own, see the workbook as you saved it: {workbook_copy}"
        )
    for name in sorted(edited.keys() - {WORKBOOK, ENGAGEMENT}):
        yield f"{name} had been edited, and was written afresh. The edited file is kept as {edited[name]}"
    if has_lapsed:
        yield "The results have changed since they were signed. That sign-off is in the history: sign again."


def _unused_settings_warning(keys: list[str], is_whole: bool) -> Iterator[str]:
    if keys:
        named = ", ".join(keys[:3]) + (", ..." if keys[3:] else "")
        fate = (
            "The engagement that it was given replaces them" if is_whole else "They are kept for later scans"
        )
        yield f"This scan did not use some of the folder's settings ({named}). {fate}."


def _other_client_warning(folder: Path, results: Results, requested: Instructions) -> Iterator[str]:
    """Warn where a folder's settings are applied to files that may be another client's."""
    before = {
        source.get(key)
        for source in (ownership.earlier_report(folder) or {}).get("inputs", [])
        for key in ("file", "sha256")
    }
    now = {name for source in results.population.sources for name in (source.file, source.sha256)}
    if before and before.isdisjoint(now) and requested.settings != requested.given:
        whose = f" for {requested.settings.client}" if requested.settings.client else ""
        yield (
            f"None of these files was in the folder's last scan, and its settings{whose} were followed. "
            "If this is another client, scan into another folder."
        )
