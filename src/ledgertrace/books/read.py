"""Check the inputs, name and hash them, and hand each to the reader that its content calls for."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.hashing import file_hash
from ledgertrace.books.source import Reading
from ledgertrace.books.syntaxes import read_own_syntaxes
from ledgertrace.books.tables import read_tables
from ledgertrace.errors import InputError

Input = Path | pl.DataFrame

# About a hundred million journal lines: three times the largest book that a scan is measured on.
MAX_FILE_BYTES = 16 * 2**30


def name_inputs(inputs: Sequence[Input]) -> dict[str, Input]:
    """Give each input a name of its own. A file that is named twice is kept once."""
    if not inputs:
        raise InputError("No input was given. Name at least one file of accounting records.")
    paths = {_require_readable(path).resolve(): path for path in inputs if isinstance(path, Path)}
    names = input_names([path.absolute() for path in paths.values()])
    named: dict[str, Input] = {}
    frames = 0
    for source in inputs:
        if isinstance(source, Path):
            path = paths[source.resolve()]
            named[names[path.absolute()]] = path
        else:
            frames += 1
            named[f"data frame {frames}"] = source
    return named


def _require_readable(path: Path) -> Path:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it instead.")
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the spelling of its name and folder.")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the records as a file, and name that.")
        size = path.stat().st_size
        path.open("rb").close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be opened: {error.strerror}. Close it elsewhere and check its permissions."
        ) from error
    if size == 0:
        raise InputError(f"{path} is empty. Export it again.")
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**30} GB. Export it in shorter periods."
        )
    return path


def input_names(paths: list[Path]) -> dict[Path, str]:
    """Name files without their folders, adding only as many as it takes to tell two apart."""
    names: dict[Path, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        tails = {path: Path(*path.parts[-depth:]).as_posix() for path in paths if path not in names}
        counts = Counter(tails.values())
        names |= {path: tail for path, tail in tails.items() if counts[tail] == 1}
    return names


def read_inputs(named: dict[str, Input], engagement: Engagement) -> list[Reading]:
    """Read every input, in the order given, while another thread hashes them."""
    with ThreadPoolExecutor(max_workers=1) as hasher:
        paths = {name: path for name, path in named.items() if isinstance(path, Path)}
        hashing = {name: hasher.submit(file_hash, path) for name, path in paths.items()}
        readings = read_own_syntaxes(paths, engagement)
        done = {reading.source.file for reading in readings}
        tables = [
            (source, name, engagement.settings(name)) for name, source in named.items() if name not in done
        ]
        readings += read_tables(tables) if tables else []
    order = {name: place for place, name in enumerate(named)}
    for reading in readings:
        if reading.source.file in hashing:  # a data frame has no bytes, and so no hash
            reading.source.sha256 = hashing[reading.source.file].result()
    return sorted(readings, key=lambda reading: order[reading.source.file])
