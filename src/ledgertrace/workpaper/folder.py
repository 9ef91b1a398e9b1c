"""The output folder: what a scan writes there, and what it must not lose."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, read_engagement
from ledgertrace.errors import InputError
from ledgertrace.schemes.results import Results
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.page import page_text
from ledgertrace.workpaper.replace import replace_files
from ledgertrace.workpaper.report import relative_path
from ledgertrace.workpaper.review import Review, read_review
from ledgertrace.workpaper.sheets import Sheet, build_sheets, overflow_name
from ledgertrace.workpaper.workbook import csv_bytes, is_workpaper, was_saved_again, workbook_bytes

PAGE, WORKBOOK, REPORT, ENGAGEMENT = "workpaper.html", "workpaper.xlsx", "findings.json", "engagement.toml"
EARLIER = "earlier"

# Excel and LibreOffice keep these beside a workbook for as long as it is open.
_LOCKS = (f"~${WORKBOOK}", f".~lock.{WORKBOOK}#")

_log = logging.getLogger("ledgertrace")


def write_workpaper(results: Results, folder: Path) -> None:
    """Write a scan's files into a folder, all of them or none.

    Review notes carry over. A workbook that someone has saved, and an engagement file that differs from
    the new one, are also kept whole under `earlier/`.
    """
    population = results.population
    _refuse_if_open(folder)
    old_workbook, old_settings = existing(folder / WORKBOOK), existing(folder / ENGAGEMENT)
    review = Review() if old_workbook is None else read_review(old_workbook, folder / WORKBOOK)
    paths = {name: relative_path(path, folder) for name, path in population.paths.items()}
    content = Content(results, paths, review)
    sheets = build_sheets(content)
    settings = engagement_text(population.engagement).encode()

    files: dict[str, bytes | None] = {}
    if old_workbook is not None and was_saved_again(old_workbook):
        files[_earlier_name(folder, WORKBOOK, old_workbook)] = old_workbook
    warning = None
    if old_settings is not None and old_settings != settings:
        kept = _earlier_name(folder, ENGAGEMENT, old_settings)
        files[kept] = old_settings
        warning = _unused_settings(folder / ENGAGEMENT, population.engagement, folder / kept)
    files |= {
        WORKBOOK: workbook_bytes(sheets),
        **overflow_files(sheets),
        ENGAGEMENT: settings,
        PAGE: page_text(content, sheets).encode(),
        REPORT: content.report.text().encode(),
    }
    _refuse_to_replace_inputs([folder / name for name in files], population.paths.values())
    replace_files(folder, files)
    if warning:
        _log.warning(warning)


def check_folder(folder: Path) -> None:
    """Raise before a long scan the `InputError` that writing its workpaper would raise after it."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and the workpaper needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest}. Choose another --out.")
    _refuse_if_open(folder)
    if (workbook := existing(folder / WORKBOOK)) is not None:
        read_review(workbook, folder / WORKBOOK)


def is_output(path: Path) -> bool:
    """Tell whether a scan wrote a file, which would then be misread as a book."""
    names = (PAGE, REPORT, ENGAGEMENT, overflow_name("*"))
    in_workpaper = all((path.parent / name).is_file() for name in (PAGE, REPORT))
    return (in_workpaper and any(map(path.match, names))) or is_workpaper(path)


def refuse_outputs(inputs: Iterable[object]) -> None:
    """Raise `InputError` if a workpaper's own file is among the inputs."""
    for path in inputs:
        if isinstance(path, Path) and is_output(path):
            remedy = "Pass it with --engagement" if path.name == ENGAGEMENT else "Name the client's exports"
            raise InputError(
                f"{path} is part of a workpaper, and not an accounting record. {remedy} instead."
            )


def overflow_files(sheets: Iterable[Sheet]) -> dict[str, bytes | None]:
    """Give the CSV file of each table too long for its sheet, and None for each that needs no such file."""
    return {overflow_name(s.name): csv_bytes(s) if s.is_cut else None for s in sheets}


def existing(path: Path) -> bytes | None:
    """Read a file of the output folder, if it is there."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Close it if it is open in Excel or another program."
        ) from error


def _refuse_if_open(folder: Path) -> None:
    for lock in _LOCKS:
        if existing_lock := next(folder.glob(lock), None):
            raise InputError(
                f"{folder / WORKBOOK} is open in Excel or another program, where it may have unsaved notes. "
                f"Save and close it, and scan again. If it is not open, delete {existing_lock}."
            )


def _refuse_to_replace_inputs(targets: list[Path], inputs: Iterable[Path]) -> None:
    for source in inputs:
        if source.exists() and any(target.exists() and target.samefile(source) for target in targets):
            raise InputError(
                f"{source} is an input, and the workpaper would replace it. Choose another folder."
            )


def _earlier_name(folder: Path, name: str, content: bytes) -> str:
    """Number the copy of a file, reusing the number of an identical copy."""
    names = (f"{EARLIER}/{Path(name).stem}-{number}{Path(name).suffix}" for number in count(1))
    return next(copy for copy in names if existing(folder / copy) in (None, content))


def _unused_settings(path: Path, used: Engagement, kept: Path) -> str | None:
    """Word a warning if an engagement file holds decisions that this scan did not follow."""
    try:
        keys = list(_differing(read_engagement(path).model_dump(exclude_unset=True), used.model_dump()))
    except InputError:
        keys = ["all of them"]
    if not keys:
        return None
    return (
        f"This scan did not use settings that were in {path} ({', '.join(keys[:3])}"
        f'{", ..." if keys[3:] else ""}). To use them, scan again with --engagement "{kept}".'
    )


def _differing(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    # Settings for a file or an account that this scan did not read have no bearing on it.
    for key in (key for key in old if key in new):
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            yield from _differing(old[key], new[key], f"{prefix}{key}.")
        elif old[key] != new[key]:
            yield prefix + key
