"""The engagements in the folder that the app was started on. Nothing outside it is served."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ledgertrace.app.file_names import free_name, safe_name
from ledgertrace.app.jobs import Jobs
from ledgertrace.app.workspace import Workspace
from ledgertrace.books.engagement import Engagement
from ledgertrace.errors import InputError
from ledgertrace.review.record import OVERALL_KEY, RECORD, reading, writing
from ledgertrace.workpaper.folder.ownership import PAGE, REPORT, WORKBOOK
from ledgertrace.workpaper.folder.settings import chosen_settings, save_settings

# Each open engagement holds its books in memory.
_MOST_IN_MEMORY = 2


@dataclass(frozen=True)
class EngagementLine:
    """One line of the list of engagements."""

    name: str
    client: str
    scanned: str
    signed: str
    changed: date


def is_engagement(folder: Path) -> bool:
    """Tell whether the app or a scan, of any release, has worked in a folder."""
    try:
        outputs = sum((folder / name).is_file() for name in (PAGE, WORKBOOK, REPORT))
        return (folder / RECORD).is_file() or outputs > 1
    except OSError:
        return False


class Home:
    """Either one engagement, or a folder with one in each subfolder, as a portfolio has."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.is_single = folder, is_engagement(folder)
        self._jobs, self._lock = Jobs(), threading.Lock()
        self._open: dict[str, Workspace] = {}

    def folders(self) -> dict[str, Path]:
        """Give the engagements by name."""
        if self.is_single:
            return {self.folder.name or "engagement": self.folder}
        inside = (path for path in self.folder.iterdir() if not path.is_symlink())
        return {path.name: path for path in inside if is_engagement(path)}

    def workspace(self, name: str) -> Workspace | None:
        """Open an engagement. The name is looked up, and never made into a path."""
        with self._lock:
            if name not in self._open and (folder := self.folders().get(name)):
                self._open[name] = Workspace(folder, self._jobs)
            if name not in self._open or not self._open[name].folder.is_dir():
                return None
            self._open[name] = found = self._open.pop(name)  # the last one used stands last
            for earlier in list(self._open.values())[:-_MOST_IN_MEMORY]:
                earlier.forget_results()
            return found

    def load_ahead(self) -> None:
        """Load the results that are likeliest to be wanted, while the browser is still opening."""
        with suppress(InputError, OSError):
            for folder in self.by_last_change()[:1]:
                if workspace := self.workspace(folder.name):
                    with reading(folder) as record:
                        workspace.results(record)

    def by_last_change(self) -> list[Path]:
        """List the engagements, the last to change first."""
        return sorted(self.folders().values(), key=_last_change, reverse=True)

    @staticmethod
    def describe(folders: list[Path]) -> list[EngagementLine]:
        """Say how far each of some engagements has come."""
        return [_engagement_line(folder) for folder in folders]

    def new_folder(self, client: str) -> Path:
        """Make an empty folder for an engagement, which only its owner can open."""
        if self.is_single:
            raise InputError(
                "The app was started on one engagement. Start it on a folder that holds several."
            )
        with self._lock:
            name = safe_name(client.translate(str.maketrans("/\\.", "-- ")).replace("  ", " "))
            (folder := free_name(self.folder, name)).mkdir(0o700)
        return folder

    def create(self, client: str) -> str:
        """Begin an engagement, and give its name."""
        if not (client := " ".join(client.split())):
            raise InputError("Give the client's name.")
        with writing(folder := self.new_folder(client)) as record:
            save_settings(record, folder, Engagement(client=client))
        self._jobs.warm_up()
        return folder.name

    def close(self) -> None:
        """End the jobs, and leave each page and workbook showing the latest entries."""
        self._jobs.close()
        for workspace in self._open.values():
            with suppress(InputError):  # The record has them in any case.
                if workspace.has_entries:
                    workspace.bring_up_to_date()


def _last_change(folder: Path) -> float:
    return max(
        path.stat().st_mtime for name in (RECORD, WORKBOOK, REPORT) if (path := folder / name).is_file()
    )


def _engagement_line(folder: Path) -> EngagementLine:
    client, scanned, signed = "", "", ""
    try:
        with reading(folder) as record:
            never = "Scanned by an earlier version" if (folder / REPORT).is_file() else "Not scanned yet"
            scanned, overall = record.fact("covered", never), record.fields(OVERALL_KEY)
            signed = "Reviewed" if "Reviewer" in overall else "Prepared" if "Preparer" in overall else ""
            client = chosen_settings(record, folder).client
    except InputError as error:
        scanned = str(error)
    return EngagementLine(
        folder.name, client or folder.name, scanned, signed, date.fromtimestamp(_last_change(folder))
    )
