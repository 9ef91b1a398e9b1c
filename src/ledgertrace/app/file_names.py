"""Names for uploads and folders that are safe on any system, and never replace what is there."""

import os
import re
from itertools import count
from pathlib import Path

from ledgertrace.errors import InputError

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
