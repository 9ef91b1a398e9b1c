"""Put a set of files in place together, or leave the earlier ones as they were."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ledgertrace.errors import InputError

SCRATCH = ".ledgertrace-"


@dataclass(frozen=True)
class Underway:
    """A file that is too large to hold in memory, and is being written beside its place by another thread."""

    swap: "_Swap"
    done: Future[None]


FileContent = bytes | Underway | None  # None removes the file


class SavedMeanwhileError(Exception):
    """Someone saved a file after it was read, so nothing was replaced."""


@contextmanager
def written_ahead(path: Path, write: Callable[[IO[bytes]], None], mode_from: Path) -> Iterator[Underway]:
    """Begin a file for `replace_files` while the caller makes the others. Unused, it is removed."""
    swap = _Swap(path)
    try:
        with ThreadPoolExecutor(1) as thread:
            yield Underway(swap, thread.submit(swap.prepare, write, mode_from))
    finally:
        swap.clean_up()


def replace_files(
    folder: Path,
    files: Mapping[str, FileContent],
    *,
    as_read: Mapping[str, bytes | None] | None = None,
    modes_from: Mapping[str, Path] | None = None,
) -> None:
    """Write each file, or remove it where its content is None, in the order given.

    All that needs disk space happens before any earlier file is touched. Each file then changes in one
    step, so that even a power cut leaves every one whole. Any lesser failure undoes those steps, as does a
    file that no longer holds what `as_read` says. A file keeps its permissions and its links, and a new one
    takes the permissions of its entry in `modes_from`.
    """
    swaps = {
        name: new.swap if isinstance(new, Underway) else _Swap(folder / name) for name, new in files.items()
    }
    name, begun = "", []
    try:
        for name, content in files.items():
            if isinstance(content, Underway):
                content.done.result()
            elif content is not None:
                swaps[name].prepare(content, (modes_from or {}).get(name))
        try:
            for name, swap in swaps.items():
                swap.back_up()
                begun.append(swap)
                swap.put(swap.new)
                if as_read and name in as_read and existing(swap.old) != as_read[name]:
                    raise SavedMeanwhileError(name)
        except BaseException:
            for swap in reversed(begun):
                with suppress(OSError):
                    swap.put(swap.old)
            raise
    except OSError as error:
        raise InputError(
            f"Cannot write {folder / name}: {error.strerror or error}. {_remedy(error)}, and scan again. "
            "Earlier results and review notes are unchanged."
        ) from error
    finally:
        for swap in swaps.values():
            swap.clean_up()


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


class _Swap:
    """One file's replacement. The scratch files lie beside the end of any link, to be on the same disk."""

    def __init__(self, path: Path) -> None:
        self.target = path.resolve()
        self.new = self.target.with_name(f"{SCRATCH}{secrets.token_hex(8)}.new")
        self.old = self.new.with_suffix(".old")
        # A file with several names is written in place, or the other names would keep the old content.
        self._is_shared = self.target.is_file() and self.target.stat().st_nlink > 1

    def prepare(self, content: bytes | Callable[[IO[bytes]], None], mode_from: Path | None) -> None:
        self.target.parent.mkdir(parents=True, exist_ok=True)
        like = next((path.stat() for path in (self.target, mode_from) if path and path.is_file()), None)
        self.new.touch(0o600 if like else 0o666)
        with self.new.open("wb") as file:
            if callable(content):
                content(file)
            else:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if like:
            with suppress(OSError, AttributeError):  # Only an administrator can give a file away.
                os.chown(self.new, -1, like.st_gid)
                os.chown(self.new, like.st_uid, -1)
            self.new.chmod(stat.S_IMODE(like.st_mode))

    def back_up(self) -> None:
        if not self.target.exists():
            return
        if not self._is_shared:
            # A second name catches whatever is written into the file up to the moment that it is replaced.
            with suppress(OSError):
                self.old.hardlink_to(self.target)
                return
        shutil.copy2(self.target, self.old)

    def put(self, source: Path) -> None:
        if not source.exists():
            self.target.unlink(missing_ok=True)
        elif self._is_shared:
            shutil.copyfile(source, self.target)
        else:
            source.replace(self.target)

    def clean_up(self) -> None:
        for scratch in (self.new, self.old):
            with suppress(OSError):
                scratch.unlink()


def _remedy(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "Close it if it is open in Excel or another program, or choose a folder that you may write to"
    if isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError):
        return "Choose another folder"
    return "Free some disk space or choose another folder"
