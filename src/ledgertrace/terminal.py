"""What the command line needs of a terminal: progress, warnings, wildcards, and text for any console."""

import glob
import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

from ledgertrace.books.plain import plain


def tolerate_any_console() -> None:
    """Spell out the characters that the console's encoding lacks, instead of failing on them."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def expand_wildcards(paths: Iterable[Path]) -> list[Path]:
    """Expand wildcards, which the Windows shells leave to the program."""
    # Path.glob cannot take an absolute pattern.
    matches = ((path, [] if path.exists() else sorted(glob.glob(str(path)))) for path in paths)  # noqa: PTH207
    return [Path(match) for path, found in matches for match in found or [str(path)]]


@contextmanager
def warnings_last() -> Iterator[None]:
    """Hold back warnings until the end, where they cannot scroll out of sight."""
    log, held = logging.getLogger("ledgertrace"), BufferingHandler(sys.maxsize)
    log.addHandler(held)
    try:
        yield
    finally:
        log.removeHandler(held)
        for record in held.buffer:
            print(f"\nWarning: {plain(record.getMessage())}", file=sys.stderr)


@contextmanager
def progress_display() -> Iterator[Callable[[str], object]]:
    """Give a function that shows the stage and the time so far on a terminal, and nothing in a pipe."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn("line"), "{task.description}", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Starting", total=None)
        yield lambda stage: progress.update(task, description=stage)
