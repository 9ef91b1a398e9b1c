"""The results: the overview, the findings, the reconciliation, the focus list, and the scope of the work."""

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ledgertrace.app.visit import Visit
from ledgertrace.workpaper.ownership import earlier_report
from ledgertrace.workpaper.saved import earlier_review


def overview(visit: Visit) -> Response:
    """Show the result and what is left to do, or before a scan, the step to take first."""
    if visit.stored:
        return visit.render("overview")
    if visit.workspace.is_busy and visit.workspace.job and visit.workspace.job.name == "scan":
        return RedirectResponse(visit.link("progress"), 303)
    if report := earlier_report(visit.workspace.folder):
        return visit.render(
            "earlier", report=report, review=earlier_review(visit.record, visit.workspace.folder)
        )
    return RedirectResponse(visit.link("files"), 303)


def findings(visit: Visit) -> Response:
    """List the findings."""
    raise HTTPException(404)


finding = reconciliation = focus = part = findings
