"""One request, with what a page needs to answer it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from ledgertrace.app.text import text
from ledgertrace.app.workspace import Workspace
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.plain import plain
from ledgertrace.errors import InputError
from ledgertrace.lookup.listings import Listing
from ledgertrace.review import entries
from ledgertrace.review.entries import Review
from ledgertrace.review.record import Record, user_name
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.folder.settings import chosen_settings
from ledgertrace.workpaper.folder.writing import content_of
from ledgertrace.workpaper.page import environment
from ledgertrace.workpaper.parts import keys

PAGE_ROWS = 100
_LONGEST_NAME = 80


class NotScannedError(Exception):
    """A page needs results, and there are none yet."""


@dataclass(frozen=True)
class Pager:
    """Which rows of a long table a page shows. `key` is the table's part of the address."""

    total: int
    size: int
    key: str
    query: Mapping[str, str]

    @property
    def last(self) -> int:
        """The number of the last page."""
        return max(-(-self.total // self.size), 1)

    @property
    def number(self) -> int:
        """The page that was asked for, or the nearest that there is."""
        asked = self.query.get(self.key, "")
        return min(max(int(asked), 1), self.last) if asked.isdecimal() and len(asked) < 12 else 1

    @property
    def start(self) -> int:
        """The position of the first row shown."""
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        """The position after the last row shown."""
        return min(self.start + self.size, self.total)

    def link(self, number: int) -> str:
        """Give the address of another page of the table."""
        return f"?{urlencode({**self.query, self.key: number})}#{self.key}"


@dataclass
class Visit:
    """A request within an engagement. `record` is read as it stood when the request came."""

    request: Request
    workspace: Workspace
    record: Record
    obstacle: str = ""

    @property
    def base(self) -> str:
        """The address under which the engagement's pages lie."""
        return address_of(self.request.path_params["engagement"])

    @property
    def query(self) -> Mapping[str, str]:
        """The parameters in the address."""
        return self.request.query_params

    @cached_property
    def review(self) -> Review:
        """The entries that stand."""
        return self.record.review()

    @cached_property
    def stored(self) -> Results | None:
        """The last scan's results, if there are any."""
        return self.workspace.results(self.record)

    @cached_property
    def paper(self) -> Content:
        """The workpaper as it would be written now."""
        if self.stored is None:
            raise NotScannedError
        return content_of(self.stored, self.record, self.review)

    @cached_property
    def settings(self) -> Engagement:
        """What the auditor has chosen. A file that cannot be read must not keep the notes from showing."""
        try:
            return chosen_settings(self.record, self.workspace.folder)
        except InputError as error:
            self.obstacle = str(error)
            return Engagement()

    def pager(self, total: int, key: str = "page", size: int = PAGE_ROWS) -> Pager:
        """Page a table of some length."""
        return Pager(total, size, key, dict(self.query))

    def long_pager(self, total: int, key: str) -> Pager:
        """Page a schedule, which is best seen, filtered and added up whole where it can be."""
        return self.pager(total, key, 3 * PAGE_ROWS)

    def part_link(self, part: str) -> str:
        """Give the address of what the workpaper has as one of its parts."""
        return self.link(part if part in ("findings", "reconciliation", "focus") else f"workpaper/{part}")

    def ticked(self, finding: Finding) -> int:
        """Count a finding's vouched rows. A tick on a row that has left its schedule does not count."""
        ticks = self.review.vouched(finding.id)
        return len(ticks.keys() & keys.step_keys(finding.schedule)) if ticks else 0

    def chosen(self, listings: list[Listing]) -> Listing | None:
        """Pick the book that the address asks for, or else the first."""
        asked = (listing for listing in listings if listing.title == self.query.get("book"))
        return next(asked, listings[0] if listings else None)

    def link(self, page: str, **query: object) -> str:
        """Give the address of another page of the engagement."""
        return f"{self.base}/{page}?{urlencode(query)}".removesuffix("?")

    def render(self, template: str, **context: Any) -> HTMLResponse:
        """Show a page within the engagement's frame."""
        client = self.settings.client or self.workspace.folder.name
        is_out_of_date = (
            bool(self.stored) and not self.obstacle and self.workspace.is_out_of_date(self.record)
        )
        notices, self.workspace.notices = self.workspace.notices, []
        if self.stored:
            context = {
                "paper": self.paper,
                "results": self.stored,
                "settings": self.stored.population.engagement,
            } | context
        return render(
            self.request,
            template,
            visit=self,
            client=client,
            is_out_of_date=is_out_of_date,
            notices=notices,
            **context,
        )


def address_of(engagement: str) -> str:
    """Give the address of an engagement."""
    return f"/e/{quote(engagement, safe='')}"


def who(request: Request) -> str:
    """Name the person at the browser, as they have given it, or else as the system knows them."""
    return plain(unquote(request.cookies.get("ledgertrace-name", "")).strip())[:_LONGEST_NAME] or user_name()


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """Fill in one of the app's templates."""
    page = _templates().get_template(f"app/{template}.html")
    html = page.render(who=who(request), home=request.app.state.home, **context)
    return HTMLResponse(html.encode(errors="replace"), status)


@cache
def _templates() -> Environment:
    """The workpaper's templates, filters and macros, with the app's pages beside them under `app/`."""
    paper = environment()
    assert paper.loader
    both = paper.overlay(
        loader=ChoiceLoader([PrefixLoader({"app": PackageLoader("ledgertrace.app")}), paper.loader])
    )
    both.filters = {**paper.filters, "text": text, "as_tuple": tuple}
    both.globals = {**paper.globals, "fields": entries, "keys": keys, "address_of": address_of}
    return both
