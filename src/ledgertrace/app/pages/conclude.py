"""Entries as they are typed, the sign-off, the history, and the exports."""

import shutil
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from ledgertrace.app.archive import write_archive
from ledgertrace.app.file_names import free_name, own_folder
from ledgertrace.app.to_do import to_do
from ledgertrace.app.visit import Visit
from ledgertrace.app.workspace import Workspace
from ledgertrace.errors import InputError
from ledgertrace.review import entries, signing
from ledgertrace.review.record import reading, writing
from ledgertrace.workpaper.folder.ownership import EARLIER, PAGE, WORKBOOK
from ledgertrace.workpaper.folder.saved_workbook import take_in_copy

_FILES = {"workpaper": PAGE, "workbook": WORKBOOK}
_CHUNK = 2**20


class EntryForm(BaseModel):
    """A field's new `value`, with the text and the `results` that the page had shown."""

    subject: str
    field: str = Field(min_length=1, max_length=200)
    value: str
    seen: str
    results: str


class SignatureForm(BaseModel):
    """A name to put to a finding or to the whole workpaper. Without one, the signatures are withdrawn."""

    subject: str
    role: Literal["Preparer", "Reviewer"] = "Preparer"
    name: str | None = None
    conclusion: str = ""
    results: str


def enter(workspace: Workspace, form: EntryForm, who: str) -> dict[str, Any]:
    """Save one field. The answer is given only once it is on the disk."""
    with writing(workspace.folder) as record:
        key = signing.key_to_edit(record, form.subject, form.field, form.results)
        record.enter(key, form.field, form.value, seen=form.seen, who=who, via="app")
        standing, review = record.fields(key), record.review()
    workspace.has_entries = True
    return {
        "value": standing.get(form.field, ""),
        "entries": {
            field: text for field, text in standing.items() if not field.startswith(entries.tick(""))
        },
        "disposition": review.disposition(form.subject),
    }


def sign(workspace: Workspace, form: SignatureForm, who: str) -> dict[str, str]:
    """Sign with today's date, or withdraw the signatures."""
    with writing(workspace.folder) as record:
        if form.name is None:
            signing.withdraw(record, form.subject, form.results, who)
        else:
            signing.sign(
                record, form.subject, form.results, form.role, form.name, form.conclusion, date.today()
            )
    workspace.has_entries = True
    if form.subject == entries.OVERALL:
        try:
            workspace.bring_up_to_date()
        except InputError as error:
            workspace.notices.append(f"This is saved, but the workpaper's files do not show it yet. {error}")
    return {}


def show(visit: Visit) -> Response:
    """Show what is still open, the conclusion and the signatures, and the ways to hand the work on."""
    verified = visit.workspace.verified
    is_current = verified is not None and verified[0] == visit.paper.review.results
    tasks = [task for task in to_do(visit.paper) if task.page != "conclude"]
    return visit.render("conclude", verified=verified if is_current else None, to_do=tasks)


def history(visit: Visit) -> Response:
    """Show every change, the latest first."""
    return visit.render("history", changes=visit.review.history[::-1])


def export(workspace: Workspace, what: str) -> Response:
    """Send a file as a download, with the latest entries in it."""
    folder = workspace.folder
    if what not in (*_FILES, "archive"):
        raise HTTPException(404)
    with reading(folder) as record:
        has_results = workspace.results(record) is not None
    if has_results or what == "archive":
        workspace.bring_up_to_date()
    name = f"{folder.name} {_FILES.get(what, 'archive.zip')}"
    headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}"}
    if what in _FILES:
        return Response(
            (folder / _FILES[what]).read_bytes(), media_type="application/octet-stream", headers=headers
        )
    file = TemporaryFile(dir=folder)  # noqa: SIM115 (it is closed when it has been sent)
    write_archive(folder, file)
    headers["content-length"] = str(file.tell())
    return StreamingResponse(_chunks(file), media_type="application/zip", headers=headers)


def take_workbook(workspace: Workspace, name: str, received: Path) -> dict[str, str]:
    """Take in the entries from an exported workbook that has come back, and keep it."""
    with writing(workspace.folder) as record:
        before = len(record.review().history)
        take_in_copy(record, received.read_bytes(), name)
        taken = len(record.review().history) - before
        kept = free_name(own_folder(workspace.folder, EARLIER), "returned.xlsx")
        shutil.copyfile(received, kept)
    workspace.has_entries = True
    workspace.notices.append(f"Changes taken in from {name}: {taken:,}. The workbook is kept whole as {kept}")
    return {"go": "history"}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk
