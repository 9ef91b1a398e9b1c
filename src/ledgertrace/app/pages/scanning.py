"""Start, watch and stop a scan or a re-performance."""

import time
from typing import Any

from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response

from ledgertrace.app.visit import Visit
from ledgertrace.app.workspace import READ, SCAN, VERIFY, Workspace

_AFTERWARDS = {SCAN: "", VERIFY: "conclude#re-perform", READ: "files"}


class EmptyForm(BaseModel):
    """The form of an action that is only a button."""


def scan(workspace: Workspace, _form: EmptyForm, _: str) -> dict[str, str]:
    """Scan the engagement's files."""
    workspace.scan()
    return {"go": "progress"}


def verify(workspace: Workspace, _form: EmptyForm, _: str) -> dict[str, str]:
    """Re-perform the last scan."""
    workspace.verify()
    return {"go": "progress"}


def stop(workspace: Workspace, _form: EmptyForm, _: str) -> dict[str, str]:
    """Stop the work that is running."""
    if workspace.job:
        workspace.job.stop()
    return {"go": "progress"}


def progress(visit: Visit) -> Response:
    """Show the stages so far, or why the work ended early. When it is done, go on to what it gave."""
    job = visit.workspace.job
    if job is None or job.state == "done" or job.name == READ:
        return RedirectResponse(visit.link(_AFTERWARDS[job.name] if job else ""), 303)
    return visit.render("progress", job=job)


def status(workspace: Workspace) -> dict[str, Any]:
    """Say how far the work has come."""
    if (job := workspace.job) is None:
        return {"state": "done"}
    seconds = int(time.monotonic() - job.started)
    return {"state": job.state, "stages": job.stages, "can_stop": job.can_stop, "seconds": seconds}
