"""Re-performance: repeat a scan from its own record, and say what differs."""

import os
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from ledgertrace.books.hashing import file_hash
from ledgertrace.errors import InputError
from ledgertrace.pipeline import scan
from ledgertrace.review.editions import edition
from ledgertrace.review.entries import Review
from ledgertrace.review.record import RECORD, reading
from ledgertrace.review.subjects import results_digest
from ledgertrace.schemes.cases import LEFT_OUT
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.folder.compare import compare_folder
from ledgertrace.workpaper.folder.ownership import INPUTS, PAGE, REPORT, WORKBOOK, earlier_report
from ledgertrace.workpaper.report.schema import InputFile, read_report


def verify(folder: str | os.PathLike[str]) -> list[str]:
    """List, in plain words, how a workpaper differs from a fresh scan of its inputs.

    Parameters
    ----------
    folder
        The folder that a scan wrote. One that holds no workpaper raises `InputError`.

    Returns
    -------
    A sentence for each difference, and so an empty list when all agrees. What reviewers have entered in the
    workbook is not a difference.

    >>> import ledgertrace as lt
    >>> from ledgertrace.simulate import simulate
    >>> page = lt.scan(*simulate("series").write(Path("books")), sensitivity=False).write("review")
    >>> verify("review")
    []
    """
    folder = Path(folder)
    if not any((folder / name).is_file() for name in (REPORT, PAGE, WORKBOOK)):
        raise InputError(f"{folder} holds no workpaper. Name the folder that was given to scan as --out.")
    with reading(folder) as record:
        shown, back_link = edition(record), record.fact("back link")
    made_by = (earlier_report(folder) or {}).get("version", version("ledgertrace"))
    if made_by != version("ledgertrace"):
        return [
            f"Another version made this workpaper: ledgertrace {made_by}, and this is "
            f"{version('ledgertrace')}. Its tests differ, so this one cannot re-perform that scan. Verify it "
            f"with ledgertrace {made_by}, or scan again into the folder, which keeps every note."
        ]
    try:
        recorded = read_report(folder / REPORT)
    except InputError as error:
        return [f"{error} The scan cannot be repeated without it."]

    found = {
        source.file: locate(source.file, source.path, source.sha256, folder) for source in recorded.inputs
    }
    if changes := list(_check_inputs(recorded.inputs, found)):
        return changes
    try:
        with TemporaryDirectory() as scratch:
            inputs = [
                _copy_under_scanned_name(path, name, Path(scratch)) for name, path in found.items() if path
            ]
            chosen = [test.scheme for test in recorded.tests if test.reason != LEFT_OUT]
            repeat = scan(
                *inputs, engagement=recorded.settings, schemes=chosen, sensitivity=bool(recorded.sensitivity)
            )
    except InputError as error:
        return [f"The scan cannot be repeated with the settings in {REPORT}: {error}"]

    # The entries in the page are checked against the record, since the page itself may have been edited.
    review = shown.review if shown else Review(results=results_digest(recorded.model_dump(mode="json")))
    content = Content(
        repeat.results, {source.file: source.path for source in recorded.inputs}, review, back_link=back_link
    )
    differences = list(compare_folder(folder, recorded, content))
    if differences and not shown:
        differences.append(f"{RECORD} is missing, so nothing bears out the review entries in these files.")
    return differences


def locate(file: str, path: str | None, sha256: str, folder: Path) -> Path | None:
    """Look for an input where it was, then in and beside the folder, where it may have been archived."""
    if path is None:
        return None
    folder = folder.resolve()
    recorded = Path(os.path.normpath(folder / path))
    places = (recorded, folder / INPUTS / file, folder / recorded.name, folder.parent / recorded.name)
    found = [place for place in dict.fromkeys(places) if place.is_file()]
    unchanged = (place for place in found if len(found) > 1 and file_hash(place) == sha256)
    return next(unchanged, found[0] if found else None)


def _copy_under_scanned_name(path: Path, name: str, scratch: Path) -> Path:
    """Copy an input whose name in the scan includes a folder that has since been renamed.

    Files of the same name are told apart by their folders, as in `2025/gl.csv`.
    """
    copy = Path(os.path.normpath(scratch / name))
    if path.as_posix().endswith(f"/{name}") or not copy.is_relative_to(scratch):
        return path
    copy.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(path, copy)


def _check_inputs(inputs: list[InputFile], found: dict[str, Path | None]) -> Iterator[str]:
    for source in {source.file: source for source in inputs}.values():
        if source.path is None:
            yield f"{source.file} was passed as a data frame, so there is no file to repeat the scan from."
        elif (path := found[source.file]) is None:
            yield (
                f"{source.file} is missing. Its path from the workpaper's folder was {source.path}. "
                "Put it back there, or in that folder itself."
            )
        elif (digest := file_hash(path)) != source.sha256:
            yield (
                f"{source.file} is not the file that was scanned: "
                f"its SHA-256 is {digest}, and {REPORT} records {source.sha256}."
            )
