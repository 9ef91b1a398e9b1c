"""An engagement's files: those dropped into the app, and those that a command-line scan was given."""

import filecmp
import os
from pathlib import Path

from ledgertrace.app.file_names import free_name, own_folder, safe_name
from ledgertrace.books.read import input_names
from ledgertrace.reperformance import locate
from ledgertrace.review.record import Record, writing
from ledgertrace.workpaper.folder.ownership import EARLIER, INPUTS, earlier_report


def listed_inputs(record: Record, folder: Path) -> dict[str, Path]:
    """Give the files for the next scan, under the names that it will give them."""
    paths = [_full_path(folder, relative) for relative in _recorded_paths(record, folder)]
    return {name: path for path, name in input_names(paths).items()} if paths else {}


def add_input(folder: Path, name: str, received: Path) -> None:
    """Keep an upload in `inputs/`. A file of the same name is never replaced."""
    with writing(folder) as record:
        recorded, place = _recorded_paths(record, folder), own_folder(folder, INPUTS)
        same = place / safe_name(name)
        is_there = same.is_file() and not same.is_symlink() and filecmp.cmp(same, received, shallow=False)
        target = same if is_there else received.replace(free_name(place, same.name))
        if target not in (_full_path(folder, relative) for relative in recorded):
            record.set_fact("inputs", [*recorded, f"{INPUTS}/{target.name}"])


def remove_input(folder: Path, name: str) -> None:
    """Leave a file out of the next scan. An upload that the last scan did not read moves to `earlier/`."""
    with writing(folder) as record:
        recorded, path = _recorded_paths(record, folder), listed_inputs(record, folder).get(name)
        record.set_fact("inputs", [relative for relative in recorded if _full_path(folder, relative) != path])
        was_scanned = any(
            _full_path(folder, relative) == path for relative in record.fact("scanned inputs", [])
        )
        if path and path.parent == folder / INPUTS and path.is_file() and not was_scanned:
            path.replace(free_name(own_folder(folder, EARLIER), path.name))


def _recorded_paths(record: Record, folder: Path) -> list[str]:
    """List the inputs by their paths from the folder. One that release 0.1.0 wrote has only its report."""
    if (recorded := record.fact("inputs")) is None:
        sources = (earlier_report(folder) or {}).get("inputs", [])
        recorded = dict.fromkeys(source["path"] for source in sources if source.get("path"))
    return list(recorded)


def _full_path(folder: Path, relative: str) -> Path:
    path = Path(os.path.normpath(folder / relative))
    return path if path.exists() else locate(path.name, relative, "", folder) or path
