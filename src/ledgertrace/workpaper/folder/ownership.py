"""Which files in a folder a scan wrote. It replaces those alone, and keeps a copy of any that was edited."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from ledgertrace.errors import InputError
from ledgertrace.review.record import RECORD
from ledgertrace.review.spreadsheet import document_property
from ledgertrace.workpaper.excel.workbook import AUTHOR
from ledgertrace.workpaper.folder.replace import existing

PAGE, WORKBOOK, REPORT, ENGAGEMENT = "workpaper.html", "workpaper.xlsx", "findings.json", "engagement.toml"
STORE = "results.ledgertrace"
EARLIER, INPUTS = "earlier", "inputs"

# Excel and LibreOffice keep these beside a workbook for as long as it is open.
_LOCKS = (f"~${WORKBOOK}", f".~lock.{WORKBOOK}#")


def is_output(path: Path) -> bool:
    """Tell whether a scan wrote a file, which would then be misread as a book."""
    names = (PAGE, REPORT, ENGAGEMENT, RECORD, STORE, "workpaper-*.csv")
    in_workpaper = all((path.parent / name).is_file() for name in (PAGE, REPORT))
    # Later saves keep a workbook's author, so it is known under any name.
    is_workbook = path.suffix == ".xlsx" and document_property(path, "dc:creator") == AUTHOR
    return is_workbook or (in_workpaper and any(map(path.match, names)))


def refuse_outputs(inputs: Iterable[object]) -> None:
    """Raise `InputError` if a workpaper's own file is among the inputs."""
    for path in inputs:
        if isinstance(path, Path) and is_output(path):
            remedy = "Pass it with --engagement" if path.name == ENGAGEMENT else "Name the client's exports"
            raise InputError(
                f"{path} is part of a workpaper, and not an accounting record. {remedy} instead."
            )


def workbook_lock(folder: Path) -> Path | None:
    """Give the file that shows the workbook to be open in a spreadsheet program, if there is one."""
    places = folder, (folder / WORKBOOK).resolve().parent
    return next((place / lock for place in places for lock in _LOCKS if (place / lock).exists()), None)


def refuse_if_open(folder: Path) -> None:
    """Raise `InputError` while the workbook may hold notes that are not saved."""
    if lock := workbook_lock(folder):
        raise InputError(
            f"{folder / WORKBOOK} is open in Excel or another program, where it may have unsaved notes. "
            f"Save and close it, and try again. If it is not open, delete {lock}."
        )


def refuse_to_replace_inputs(targets: list[Path], inputs: Iterable[Path]) -> None:
    """Raise `InputError` if a file that was scanned has the name of one to be written."""
    for source in inputs:
        if source.exists() and any(target.exists() and target.samefile(source) for target in targets):
            raise InputError(
                f"{source} is an input, and the workpaper would replace it. Choose another folder."
            )


def refuse_others_files(folder: Path, written: Mapping[str, str]) -> None:
    """Raise `InputError` if a file has the name of the page or the report, and no scan made it."""
    for name, sign in ((PAGE, b"ledgertrace"), (REPORT, b'"inputs"')):
        content = existing(folder / name)
        if content is None or written.get(name) == digest(content):
            continue
        if sign not in content or (name == REPORT and b'"sha256"' not in content):
            raise not_ours(folder / name)


def not_ours(path: Path) -> InputError:
    """Word the refusal to replace somebody else's file."""
    return InputError(
        f"{path} was not written by ledgertrace, and the workpaper needs its name. "
        "Rename or move it, or choose another folder."
    )


def earlier_report(folder: Path) -> dict[str, Any] | None:
    """Read a `findings.json` of any release as plain data, or give None if there is no such thing."""
    try:
        report = json.loads(existing(folder / REPORT) or b"")
    except ValueError:
        return None
    keys = {"version", "inputs", "tests", "findings", "settings"}
    return report if isinstance(report, dict) and keys <= report.keys() else None


def earlier_name(folder: Path, name: str, content: bytes) -> str:
    """Number the copy of a file, reusing the number of an identical copy."""
    names = (f"{EARLIER}/{Path(name).stem}-{number}{Path(name).suffix}" for number in count(1))
    return next(copy for copy in names if existing(folder / copy) in (None, content))


def digest(content: bytes) -> str:
    """Give the hash by which the record knows a file that a scan wrote."""
    return hashlib.sha256(content).hexdigest()
