"""Put a set of files in place together, or leave the earlier ones as they were."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ledgertrace.errors import InputError

_SCRATCH = ".ledgertrace-"


def replace_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write each file, or remove it where its content is None, in the order given.

    All that needs disk space happens before any earlier file is touched. Each file then changes in one
    step, so that even a power cut leaves every one whole. Any lesser failure undoes those steps.
    """
    new = {name: folder / f"{_SCRATCH}{os.getpid()}-{place}.new" for place, name in enumerate(files)}
    old = {name: path.with_suffix(".old") for name, path in new.items()}
    name = ""
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if content is not None:
                _write_durably(new[name], content)
            if (folder / name).exists():
                shutil.copy2(folder / name, old[name])
        begun = []
        try:
            for name, content in files.items():
                begun.append(name)
                _put(None if content is None else new[name], folder / name)
        except BaseException:
            for undone in reversed(begun):
                with suppress(OSError):
                    _put(old[undone] if old[undone].exists() else None, folder / undone)
            raise
    except OSError as error:
        raise InputError(
            f"Cannot write {folder / name}: {error.strerror or error}. {_remedy(error)}, and scan again. "
            "Earlier results and review notes are unchanged."
        ) from error
    finally:
        # This also clears what a run that was killed has left behind.
        with suppress(OSError):
            for scratch in folder.glob(f"{_SCRATCH}*"):
                scratch.unlink()


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _put(source: Path | None, target: Path) -> None:
    if source is None:
        target.unlink(missing_ok=True)
    else:
        source.replace(target)


def _remedy(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "Close it if it is open in Excel or another program, or choose a folder that you may write to"
    if isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError):
        return "Choose another folder"
    return "Free some disk space or choose another folder"
