"""The results: the overview, the findings, the reconciliation, the focus list, and the scope of the work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ledgertrace.app.to_do import to_do
from ledgertrace.app.visit import Visit
from ledgertrace.evidence.focus.items import FocusItem
from ledgertrace.evidence.focus.sample import draw_sample
from ledgertrace.lookup.listings import listings_of, presentable
from ledgertrace.schemes.results import Finding
from ledgertrace.workpaper.folder.ownership import earlier_report
from ledgertrace.workpaper.folder.saved_workbook import earlier_review
from ledgertrace.workpaper.parts.keys import focus_id

Item = TypeVar("Item")

PARTS = {
    "population": "Population",
    "criteria": "Criteria",
    "limits": "Limits of the work",
    "method": "Method",
}
_LARGEST_SAMPLE = 500


@dataclass(frozen=True)
class QueuePosition(Generic[Item]):
    """One item of a list that is worked through in order, with the ids on either side of it."""

    id: str
    item: Item
    number: int
    total: int
    previous: str | None
    next: str | None


def overview(visit: Visit) -> Response:
    """Show the result and what is left to do, or before a scan, the step to take first."""
    if visit.stored:
        return visit.render("overview", to_do=list(to_do(visit.paper)))
    if visit.workspace.is_busy and visit.workspace.job and visit.workspace.job.name == "scan":
        return RedirectResponse(visit.link("progress"), 303)
    if report := earlier_report(visit.workspace.folder):
        return visit.render(
            "earlier", report=report, review=earlier_review(visit.record, visit.workspace.folder)
        )
    return RedirectResponse(visit.link("files"), 303)


def findings(visit: Visit) -> Response:
    """List the findings, or those that match a filter."""
    paper, wanted = visit.paper, visit.query.get("q", "").casefold().split()

    def matches(found: Finding) -> bool:
        words = (
            paper.schemes[found.scheme].title,
            found.tier,
            visit.review.disposition(found.id),
            *found.parties,
        )
        return all(word in " ".join(words).casefold() for word in wanted)

    numbered = [pair for pair in enumerate(paper.results.findings, 1) if matches(pair[1])]
    return visit.render("findings", numbered=numbered)


def finding(visit: Visit) -> Response:
    """Show one finding, with its review beside it."""
    return visit.render(
        "finding", place=_position(visit, {found.id: found for found in visit.paper.results.findings})
    )


def reconciliations(visit: Visit) -> Response:
    """List the bank accounts that were reconciled."""
    return visit.render("reconciliations")


def reconciliation(visit: Visit) -> Response:
    """Show one account's proof of cash and unmatched items, with its review beside them."""
    return visit.render(
        "reconciliation", place=_position(visit, {one.id: one for one in visit.paper.accounts})
    )


def focus(visit: Visit) -> Response:
    """List whom to look at first."""
    return visit.render("focus")


def focus_item(visit: Visit) -> Response:
    """Show why one is on the focus list, with its unusual rows and its review."""
    items: dict[str, FocusItem] = {}
    for item in visit.paper.results.focus:
        items.setdefault(focus_id(item.kind, item.subject), item)
    place = _position(visit, items)
    listings = listings_of(place.item.ledger, place.item.ids)
    return visit.render("focus_item", place=place, listings=listings, listing=visit.chosen(listings))


def sample(visit: Visit) -> Response:
    """Draw a sample of the focus list's rows. Its address holds all that decides it."""
    items = [item for item in visit.paper.results.focus if not item.finding]
    size, seed = (visit.query.get(key, "")[:9] for key in ("size", "seed"))
    drawn = draw_sample(
        items,
        min(max(int(size), 1), _LARGEST_SAMPLE) if size.isdecimal() else 25,
        int(seed) if seed.isdecimal() else 0,
        "random" if visit.query.get("method") == "random" else "monetary-unit",
    )
    return visit.render("sample", drawn=drawn, sampled=presentable(drawn.rows), largest=_LARGEST_SAMPLE)


def part(visit: Visit) -> Response:
    """Show one of the workpaper's parts that is read and not worked on."""
    if (name := visit.request.path_params["part"]) not in PARTS:
        raise HTTPException(404)
    return visit.render("part", part=name, parts=PARTS, results=visit.paper.results)


def _position(visit: Visit, items: Mapping[str, Item]) -> QueuePosition[Item]:
    if (wanted := visit.request.path_params["id"]) not in items:
        raise HTTPException(404)
    ids: list[str | None] = [None, *items, None]
    number = ids.index(wanted)
    return QueuePosition(wanted, items[wanted], number, len(items), ids[number - 1], ids[number + 1])
