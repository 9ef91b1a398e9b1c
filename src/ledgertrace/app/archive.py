"""One ZIP file that holds an engagement with its inputs, and can be re-performed wherever it is opened."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from ledgertrace.app.file_names import safe_name
from ledgertrace.books.hashing import file_hash
from ledgertrace.errors import InputError
from ledgertrace.reperformance import locate
from ledgertrace.review.record import RECORD, Record, writing
from ledgertrace.workpaper.folder.ownership import EARLIER, INPUTS, REPORT, STORE, earlier_report

_MOST_MEMBERS = 10_000


def write_archive(folder: Path, file: IO[bytes]) -> None:
    """Pack the workpaper, the record, the earlier copies and the files that were scanned."""
    # Holding the lock keeps a scan from changing the files half way through.
    with (
        writing(folder) as record,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for name, path in dict([*_own_files(record, folder), *_scanned_files(folder)]).items():
            archive.write(path, name)
        archive.writestr(RECORD, record.database.serialize())


def open_archive(received: Path, folder: Path) -> None:
    """Unpack an archive into a new folder. Whatever its members are called, they stay inside."""
    try:
        with zipfile.ZipFile(received) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if not {RECORD, REPORT} <= set(archive.namelist()) or len(members) > _MOST_MEMBERS:
                raise zipfile.BadZipFile
            if sum(member.file_size for member in members) > shutil.disk_usage(folder).free:
                raise InputError("The disk has no room for what this archive holds.")
            for member in members:
                (target := folder / _safe_member_name(member.filename)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                with archive.open(member) as packed, target.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        raise InputError(
            "This is not a whole archive of an engagement, as Export makes. "
            "To scan a client's files, start a new engagement and add them there."
        ) from error
    # The archive's own copies are the inputs from now on, and no path that it names outside itself.
    with writing(folder) as record:
        inputs = [_safe_member_name(f"{INPUTS}/{name}") for name in record.fact("paths", {})]
        record.set_fact("inputs", inputs)
        record.set_fact("scanned inputs", inputs)


def _safe_member_name(name: str) -> str:
    return "/".join(safe_name(part) for part in PurePosixPath(name.replace("\\", "/")).parts)


def _own_files(record: Record, folder: Path) -> Iterator[tuple[str, Path]]:
    for name in (*record.fact("files", {}), STORE):
        if name == safe_name(name) and (folder / name).is_file():
            yield name, folder / name
    for path in sorted((folder / EARLIER).glob("*")):
        if path.is_file() and path.resolve().is_relative_to(folder):
            yield f"{EARLIER}/{path.name}", path


def _scanned_files(folder: Path) -> Iterator[tuple[str, Path]]:
    for source in (earlier_report(folder) or {}).get("inputs", []):
        path = locate(source["file"], source["path"], source["sha256"], folder)
        if path is None or file_hash(path) != source["sha256"]:
            raise InputError(
                f"{source['file']} is missing or has changed since the scan, so the archive could not be "
                "re-performed. Put it back, or scan again."
            )
        yield _safe_member_name(f"{INPUTS}/{source['file']}"), path
