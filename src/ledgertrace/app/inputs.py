"""An engagement's files: those dropped into the app, and those that a command-line scan was given."""

import filecmp
import os
import re
from itertools import count
from pathlib import Path

from ledgertrace.books.read import input_names
from ledgertrace.errors import InputError
from ledgertrace.reperformance import locate
from ledgertrace.review.record import Record, writing
from ledgertrace.workpaper.folder.ownership import EARLIER, INPUTS, earlier_report

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)")
_LONGEST_STEM, _LONGEST_SUFFIX = 150, 20  # in bytes


def safe_name(given: str) -> str:
    r"""Make any text the name of one ordinary file or folder, on any system.

    >>> [safe_name(name) for name in ("../../gl.csv", r"C:\books\bank?.ofx", "nul.txt", "..")]
    ['gl.csv', 'bank_.ofx', '_nul.txt', 'file']
    """
    name = Path(_UNSAFE.sub("_", re.split(r"[/\\]", given)[-1]).strip(". ") or "file")
    stem, suffix = (
        part.encode()[:most].decode(errors="ignore")
        for part, most in ((name.stem, _LONGEST_STEM), (name.suffix, _LONGEST_SUFFIX))
    )
    return ("_" if _DEVICE.match(stem) else "") + stem + suffix


def free_name(folder: Path, name: str) -> Path:
    """Give a path in a folder that nothing has yet, as in `bank (2).csv`."""
    first = folder / name
    numbered = (first.with_stem(f"{first.stem} ({number})") if number > 1 else first for number in count(1))
    return next(path for path in numbered if not os.path.lexists(path))


def own_folder(folder: Path, name: str) -> Path:
    """Make a subfolder of an engagement, and refuse one that is a link to somewhere else."""
    (folder / name).mkdir(exist_ok=True)
    if not (folder / name).resolve().is_relative_to(folder):
        raise InputError(
            f"{folder / name} is a link that leads out of the engagement. Replace it with a folder."
        )
    return folder / name


def listed_inputs(record: Record, folder: Path) -> dict[str, Path]:
    """Give the files for the next scan, under the names that it will give them."""
    paths = [_place(folder, entry) for entry in _entries(record, folder)]
    return {name: path for path, name in input_names(paths).items()} if paths else {}


def add_input(folder: Path, name: str, received: Path) -> None:
    """Keep an upload in `inputs/`. A file of the same name is never replaced."""
    with writing(folder) as record:
        entries, place = _entries(record, folder), own_folder(folder, INPUTS)
        same = place / safe_name(name)
        is_there = same.is_file() and not same.is_symlink() and filecmp.cmp(same, received, shallow=False)
        target = same if is_there else received.replace(free_name(place, same.name))
        if target not in (_place(folder, entry) for entry in entries):
            record.set_fact("inputs", [*entries, f"{INPUTS}/{target.name}"])


def remove_input(folder: Path, name: str) -> None:
    """Leave a file out of the next scan. An upload that the last scan did not read moves to `earlier/`."""
    with writing(folder) as record:
        entries, path = _entries(record, folder), listed_inputs(record, folder).get(name)
        record.set_fact("inputs", [entry for entry in entries if _place(folder, entry) != path])
        was_scanned = any(_place(folder, entry) == path for entry in record.fact("scanned inputs", []))
        if path and path.parent == folder / INPUTS and path.is_file() and not was_scanned:
            path.replace(free_name(own_folder(folder, EARLIER), path.name))


def _entries(record: Record, folder: Path) -> list[str]:
    """List the inputs by their paths from the folder. One that release 0.1.0 wrote has only its report."""
    if (entries := record.fact("inputs")) is None:
        sources = (earlier_report(folder) or {}).get("inputs", [])
        entries = dict.fromkeys(source["path"] for source in sources if source.get("path"))
    return list(entries)


def _place(folder: Path, entry: str) -> Path:
    recorded = Path(os.path.normpath(folder / entry))
    return recorded if recorded.exists() else locate(recorded.name, entry, "", folder) or recorded
