"""The first page: begin an engagement, try the demo, or go back to earlier work."""

import shutil
from pathlib import Path

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ledgertrace.app import tasks
from ledgertrace.app.archive import open_archive
from ledgertrace.app.home import Home
from ledgertrace.app.visit import PAGE_ROWS, Pager, address_of, render

DEMO = "Demo company"


class NewClientForm(BaseModel):
    """The name of a new client."""

    client: str


def engagements(request: Request) -> Response:
    """List the engagements, or go straight to the only one that the app was started on."""
    home: Home = request.app.state.home
    if home.is_single:
        return RedirectResponse(f"{address_of(*home.folders())}/", 303)
    folders = home.by_last_change()
    pager = Pager(len(folders), PAGE_ROWS, "page", dict(request.query_params))
    return render(request, "start", lines=home.describe(folders[pager.start : pager.end]), pager=pager)


def new(home: Home, form: NewClientForm, _: str) -> dict[str, str]:
    """Begin an engagement."""
    return {"go": f"{address_of(home.create(form.client))}/files"}


def demo(home: Home, _form: BaseModel, _: str) -> dict[str, str]:
    """Simulate a company, and scan it."""
    if workspace := home.workspace(name := home.create(DEMO)):
        workspace.scan(tasks.scan_demo)
    return {"go": f"{address_of(name)}/progress"}


def from_archive(home: Home, name: str, received: Path) -> dict[str, str]:
    """Open an exported engagement as a new one."""
    folder = home.new_folder(name.removesuffix(".zip").removesuffix(" archive"))
    try:
        open_archive(received, folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return {"go": f"{address_of(folder.name)}/"}
