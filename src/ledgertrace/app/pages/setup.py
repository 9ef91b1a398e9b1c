"""The files, and how they were read: columns, account classes, statements and merged names."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from ledgertrace.app import inputs
from ledgertrace.app.preview import Preview
from ledgertrace.app.visit import Visit
from ledgertrace.app.workspace import READ, Workspace
from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.tables import ROLES
from ledgertrace.errors import InputError
from ledgertrace.review.choices import flattened


class FileName(BaseModel):
    """A file, by its name in the engagement."""

    file: str


def files(visit: Visit) -> Response:
    """List the files, and show one beside its first rows."""
    preview, listed = _preview(visit), inputs.listed_inputs(visit.record, visit.workspace.folder)
    error = preview.error if preview else ""
    at_fault = [name for name in sorted(listed, key=len, reverse=True) if name in error]
    if preview and preview.question:
        at_fault = [preview.question.file]
    shown = next((name for name in (visit.query.get("file"), *at_fault, *listed) if name in listed), None)
    return _render(
        visit,
        "files",
        preview,
        files=listed,
        shown=shown,
        at_fault=at_fault[:1],
        kinds=list(Kind),
        roles=ROLES,
    )


def accounts(visit: Visit) -> Response:
    """Show each account's class, the unknown ones first, and the account that each statement belongs to."""
    preview, wanted = _preview(visit), visit.query.get("q", "").casefold().split()
    known = preview.accounts if preview else []
    found = [
        a
        for a in known
        if all(word in f"{a.account} {a.name} {a.account_class}".casefold() for word in wanted)
    ]
    found.sort(key=lambda account: account.account_class is not AccountClass.UNKNOWN)
    tied = {
        reconciled.statement_account: reconciled
        for reconciled in (visit.stored.reconciliations if visit.stored else [])
    }
    cash = [account for account in known if account.account_class in (AccountClass.CASH, AccountClass.DEBT)]
    return _render(
        visit, "accounts", preview, accounts=found, classes=list(AccountClass), tied=tied, cash=cash
    )


def names(visit: Visit) -> Response:
    """Show which spellings were taken for one party."""
    preview, wanted = _preview(visit), visit.query.get("q", "").casefold()
    merges = [m for m in preview.merges if wanted in " ".join(m.spellings).casefold()] if preview else []
    return _render(visit, "names", preview, merges=merges)


def add_file(workspace: Workspace, name: str, received: Path) -> dict[str, str]:
    """Keep a file that was dropped on the page."""
    _refuse_during_a_scan(workspace)
    inputs.add_input(workspace.folder, name, received)
    return {"go": "files"}


def remove_file(workspace: Workspace, form: FileName, _: str) -> dict[str, str]:
    """Leave a file out of the next scan."""
    _refuse_during_a_scan(workspace)
    inputs.remove_input(workspace.folder, form.file)
    return {"go": "files"}


def _refuse_during_a_scan(workspace: Workspace) -> None:
    if workspace.is_busy and workspace.job and workspace.job.name != READ:
        raise InputError("A scan is reading the files. Wait for it, or stop it, before you change them.")


def _preview(visit: Visit) -> Preview | None:
    """Give the last reading. If the files or settings have changed since, a worker begins a new one."""
    try:
        if (preview := visit.workspace.preview(visit.record)) is None:
            return visit.workspace.read_files(visit.record)
    except InputError as error:
        return Preview(error=str(error))
    return preview


def _render(visit: Visit, template: str, preview: Preview | None, **context: Any) -> Response:
    return visit.render(template, preview=preview, chosen=flattened(visit.settings), **context)
