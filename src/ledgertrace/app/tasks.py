"""The long tasks, which run in a worker process. Each is what the command of the same name does."""

import os
from pathlib import Path

from ledgertrace.app import preview
from ledgertrace.app.inputs import listed_inputs
from ledgertrace.app.jobs import WRITING, Progress
from ledgertrace.books.population import load
from ledgertrace.errors import InputError
from ledgertrace.flows.unify import unify
from ledgertrace.pipeline import scan
from ledgertrace.reperformance import verify
from ledgertrace.review.record import reading, writing
from ledgertrace.simulate import demo_company
from ledgertrace.workpaper.folder.ownership import INPUTS, refuse_outputs
from ledgertrace.workpaper.folder.settings import folder_settings
from ledgertrace.workpaper.folder.writing import check_folder


def inspect_files(folder: Path, progress: Progress) -> preview.Preview:
    """Read the files and say how, or why not."""
    progress("Reading the files")
    inputs = _inputs(folder)
    try:
        refuse_outputs(inputs.values())
        population = load(list(inputs.values()), folder_settings(folder), strict=False)
        found = preview.describe(population, unify(population.books, population.engagement))
    except InputError as error:
        found = preview.refusal(error)
    found.error = found.error.replace(f"{folder / INPUTS}{os.sep}", "")  # an upload goes by its name alone
    found.as_saved = preview.as_saved(inputs)
    return found


def scan_files(folder: Path, progress: Progress) -> preview.Preview:
    """Scan the files with the folder's settings, write the workpaper, and say how they were read."""
    check_folder(folder)
    done = scan(*(inputs := _inputs(folder)).values(), folder=folder, progress=progress)
    progress(WRITING)
    done.write(folder)
    found = preview.describe(done.results.population, done.results.ledgers)
    return found.model_copy(update={"as_saved": preview.as_saved(inputs)})


def scan_demo(folder: Path, progress: Progress) -> preview.Preview:
    """Simulate the demo company, and scan it like any other."""
    progress("Simulating a company with several schemes")
    files, _ = demo_company(folder / INPUTS)
    with writing(folder) as record:
        record.set_fact("inputs", [f"{INPUTS}/{file.name}" for file in files])
    return scan_files(folder, progress)


def re_perform(folder: Path, progress: Progress) -> list[str]:
    """Repeat the scan, and list what differs."""
    progress("Repeating the scan from the recorded files and settings")
    return verify(folder)


def _inputs(folder: Path) -> dict[str, Path]:
    with reading(folder) as record:
        return listed_inputs(record, folder)
