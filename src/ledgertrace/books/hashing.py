"""The fingerprint by which a workpaper identifies each input."""

import hashlib
from pathlib import Path

from ledgertrace.errors import InputError


def file_hash(path: Path) -> str:
    """Give a file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
