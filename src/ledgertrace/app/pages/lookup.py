"""Search, and the page of a party, an account, a user or an entry."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ledgertrace.app.charts import balance_chart
from ledgertrace.app.visit import Visit
from ledgertrace.errors import InputError
from ledgertrace.evidence.focus.items import SubjectKind
from ledgertrace.lookup import profile
from ledgertrace.lookup.search import find_names, find_records, whole_entry

KINDS: tuple[SubjectKind, ...] = ("party", "account", "user")


def search(visit: Visit) -> Response:
    """Show the names and the records that match what was typed."""
    results, text = visit.paper.results, visit.query.get("q", "")[:200]
    listings = find_records(results, text)
    return visit.render(
        "search",
        text=text,
        names=find_names(results, text),
        listings=listings,
        listing=visit.chosen(listings),
    )


def profile_of(kind: SubjectKind) -> Callable[[Visit], Response]:
    """Make the page for one kind of name."""

    def show(visit: Visit) -> Response:
        name = visit.query.get("name", "")
        # A schedule names accounts and parties alike.
        for guess in dict.fromkeys((kind, *KINDS)):
            try:
                found = profile(visit.paper.results, guess, name)
            except InputError:
                continue
            listing = visit.chosen(found.listings)
            chart = balance_chart(listing) if listing else None
            return visit.render(
                "profile", profile=found, listings=found.listings, listing=listing, chart=chart
            )
        return RedirectResponse(visit.link("search", q=name), 303)

    return show


def entry(visit: Visit) -> Response:
    """Show all the lines of an entry."""
    try:
        ledger = visit.paper.results.ledgers[int(visit.query["ledger"])]
        (listing,) = whole_entry(ledger, movement := int(visit.query["id"]))
    except (LookupError, ValueError, OverflowError):
        raise HTTPException(404) from None
    if visit.query.get("of") != visit.review.results:  # Another scan numbers the movements afresh.
        raise HTTPException(404)
    ids = set(listing.picked["id"])
    cited = [
        found
        for found in visit.paper.results.findings
        if found.ledger is ledger
        and any(not ids.isdisjoint((*step.rows, *step.support)) for step in found.schedule)
    ]
    return visit.render("entry", listing=listing, movement=movement, cited=cited)
