"""One client of a portfolio: its files, its scan, and what the index keeps of the result."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.books.hashing import file_hash
from ledgertrace.errors import InputError
from ledgertrace.pipeline import scan
from ledgertrace.review.record import reading
from ledgertrace.workpaper.folder.ownership import (
    ENGAGEMENT,
    PAGE,
    REPORT,
    WORKBOOK,
    earlier_report,
    is_output,
)
from ledgertrace.workpaper.folder.replace import existing
from ledgertrace.workpaper.folder.settings import instructions, settings_changed
from ledgertrace.workpaper.folder.writing import check_folder, is_behind, write_workpaper
from ledgertrace.workpaper.parts.limits import weak_tests

INDEX_PAGE, INDEX_DATA = "index.html", "index.json"

# Files that operating systems, spreadsheets and the simulator leave beside the books.
_NOT_BOOKS = (".*", "~$*", "Thumbs.db", "desktop.ini", "truth.json", ENGAGEMENT)


class Outcome(BaseModel):
    """How one client's scan ended. `error` is set if it gave no workpaper."""

    client: str
    error: str | None = None
    fingerprint: str | None = None
    records: int = 0
    tests_run: int = 0
    primary: int = 0
    secondary: int = 0
    schemes: list[str] = []
    at_risk: dict[str, Decimal] = {}  # in primary findings, by currency; "" where the books state none
    smallest_p_value: float = 1.0
    weak: list[str] = []  # tests that would have missed a material form of their scheme
    gaps: int = 0  # completeness checks to clear with the client

    @property
    def verdict(self) -> str:
        """The outcome in a few words. It never counts findings where nothing was tested."""
        if self.error:
            return f"not scanned. {self.error}"
        if not self.tests_run:
            return "no test could run, so the scan gives no assurance"
        weak = f"; weak tests: {', '.join(self.weak)}" if self.weak else ""
        return f"{self.primary} primary, {self.secondary} secondary{weak}"


@dataclass(frozen=True)
class Client:
    """A file, or a folder of files to scan together. Paths are absolute, so that any worker can use them."""

    name: str
    source: Path
    out: Path

    def files(self) -> list[Path]:
        """The client's books."""
        if not self.source.is_dir():
            return [self.source]
        found = (path for path in self.source.iterdir() if path.is_file())
        books = sorted(path for path in found if not (any(map(path.match, _NOT_BOOKS)) or is_output(path)))
        if not books:
            raise InputError(
                f"{self.source} holds no file to scan. If its subfolders are the clients, "
                f"name them all with {self.source / '*'}"
            )
        return books

    def engagement(self) -> Path | None:
        """The engagement file in the client's folder, if there is one."""
        return path if (path := self.source / ENGAGEMENT).is_file() else None

    def refuse_conflicting_settings(self) -> None:
        """Stop where the workpaper's engagement file was edited, and the client's own would replace it."""
        edited, own, report = self.out / ENGAGEMENT, self.engagement(), earlier_report(self.out)
        if not (own and report and edited.is_file()) or existing(own) == existing(edited):
            return
        if read_engagement(edited).model_dump() != Engagement.model_validate(report["settings"]).model_dump():
            raise InputError(
                f"{edited} was edited, but this client follows {own}. "
                "Move the edited file over that one, or delete either, and run the portfolio again."
            )

    def is_current(self) -> bool:
        """Tell whether the workpaper is there, and shows the latest notes and settings."""
        if not all((self.out / name).is_file() for name in (PAGE, WORKBOOK, REPORT)) or is_behind(self.out):
            return False
        with reading(self.out) as record:
            return not settings_changed(record, self.out)

    def fingerprint(self) -> str:
        """A hash of all that decides the result."""
        inputs = [(path.name, file_hash(path)) for path in (*self.files(), self.engagement()) if path]
        return hashlib.sha256(repr((version("ledgertrace"), inputs)).encode()).hexdigest()


def name_clients(sources: Sequence[Path], out: Path) -> list[Client]:
    """Name each client after its folder or file."""
    if not sources:
        raise InputError("No client was given. Name a folder, or a file, for each client.")
    # A wildcard may take in the output folder of an earlier run.
    paths = sorted({source.resolve() for source in sources} - {out.resolve()})
    names = [path.name if path.is_dir() else path.stem for path in paths]
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise InputError(
                f"Two clients are both called {name}. Put each in a folder with a name of its own."
            )
    return [Client(name, path, out.resolve() / name) for name, path in zip(names, paths, strict=True)]


def not_shared(folder: Path) -> str:
    """Say that a worker has a folder of its own, or none, where the output folder should be."""
    return (
        f"The worker does not share the output folder {folder} with this machine. "
        "Choose an --out on a drive that every machine has at the same path."
    )


def scan_client(client: Client, earlier: Outcome | None, marker: Path) -> Outcome:
    """Scan one client, on whichever worker, unless an earlier run's workpaper is still current.

    `marker` is a file that this run has put in the output folder, which a worker on the same drive can see.
    """
    if not marker.exists():
        raise InputError(not_shared(marker.parent))
    client.refuse_conflicting_settings()
    fingerprint = client.fingerprint()
    if earlier and earlier.fingerprint == fingerprint and client.is_current():
        return earlier
    check_folder(client.out)
    requested = instructions(client.engagement(), client.out)
    results = scan(*client.files(), engagement=client.engagement(), folder=client.out).results
    if not requested.settings.client:
        given, settings, used = (
            unnamed.model_copy(update={"client": client.name})
            for unnamed in (requested.given, requested.settings, results.population.engagement)
        )
        requested = replace(requested, given=given, settings=settings)
        results = replace(results, population=replace(results.population, engagement=used))
    write_workpaper(results, client.out, requested, back_link=f"../{INDEX_PAGE}")
    sources = results.population.sources
    primary = [finding for finding in results.findings if finding.tier == "primary"]
    at_risk: dict[str, Decimal] = defaultdict(Decimal)
    for finding in primary:
        at_risk[finding.currency or ""] += finding.amount
    return Outcome(
        client=client.name,
        fingerprint=fingerprint,
        records=sum(source.records for source in sources),
        tests_run=sum(test.status == "run" for test in results.tests),
        primary=len(primary),
        secondary=len(results.findings) - len(primary),
        schemes=sorted({finding.scheme for finding in primary}),
        at_risk={currency: amount for currency, amount in at_risk.items() if amount},
        smallest_p_value=min((finding.p_value for finding in results.findings), default=1.0),
        weak=weak_tests(results),
        gaps=sum(check.outcome == "gap" for source in sources for check in source.checks),
    )
