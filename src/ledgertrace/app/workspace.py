"""One engagement's folder while the app has it open: its results in memory, and the job that is running."""

import hashlib
import threading
from contextlib import suppress
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from ledgertrace.app import tasks
from ledgertrace.app.inputs import listed_inputs
from ledgertrace.app.jobs import Job, Jobs, Task
from ledgertrace.app.preview import Preview, describe
from ledgertrace.errors import InputError
from ledgertrace.lookup import prepare
from ledgertrace.review.choices import flattened
from ledgertrace.review.record import Record, reading, writing
from ledgertrace.schemes.results import Results
from ledgertrace.workpaper.folder.ownership import STORE, WORKBOOK, workbook_lock
from ledgertrace.workpaper.folder.saved_workbook import was_saved
from ledgertrace.workpaper.folder.settings import chosen_settings, settings_changed
from ledgertrace.workpaper.folder.store import read_results
from ledgertrace.workpaper.folder.writing import is_behind, refresh_workpaper

READ, SCAN, VERIFY = "read", "scan", "verify"

_SETTINGS_THAT_DO_NOT_AFFECT_READING = (
    "client",
    "alpha",
    "seed",
    "materiality",
    "fiscal_year_end",
    "baseline",
    "statements",
)


class Workspace:
    """All that lasts is in the folder. What is held here is only a copy, checked against the record."""

    def __init__(self, folder: Path, jobs: Jobs) -> None:
        self.folder, self._jobs = folder, jobs
        self.job: Job | None = None
        self.notices: list[str] = []  # for the next page to show
        self.has_entries = False  # whether anything was entered since the app started
        self.verified: tuple[str, datetime, list[str]] | None = None  # which results, when, what differed
        self._results: tuple[object, Results] | None = None
        self._preview: tuple[str, Preview] | None = None
        self._workbook_seen: object = None
        self._loading, self._starting = threading.Lock(), threading.RLock()

    def results(self, record: Record) -> Results | None:
        """Give the last scan's results, if this version stored them."""
        scan = record.fact("scans"), record.fact("results", "")
        with self._loading:
            if self._results is None or self._results[0] != scan:
                self._results = None
                if (results := read_results(self.folder / STORE, scan[1])) is None:
                    return None
                self._results = scan, results
                threading.Thread(target=prepare, args=(results,), daemon=True).start()
            return self._results[1]

    def forget_results(self) -> None:
        """Free the memory that the results hold."""
        self._results = None

    def is_out_of_date(self, record: Record) -> bool:
        """Tell whether the list of files or the settings have changed since the last scan."""
        files_changed = set(record.fact("inputs", [])) != set(record.fact("scanned inputs", []))
        return files_changed or settings_changed(record, self.folder)

    def preview(self, record: Record) -> Preview | None:
        """Say how the files are read as things now stand, or give None if that is not known yet."""
        digest = self._reading_digest(record)
        if self._preview and self._preview[0] == digest:
            return self._preview[1]
        found = None
        if record.fact("preview of") == digest:
            with suppress(ValidationError):
                found = Preview.model_validate(record.fact("preview"))
        elif not self.is_out_of_date(record) and (results := self.results(record)):
            found = describe(results.population, results.ledgers)
        elif not listed_inputs(record, self.folder):
            found = Preview()
        self._preview = (digest, found) if found else None
        return found

    def read_files(self, record: Record) -> Preview | None:
        """Begin to read the files, unless other work is going on. If that has just failed, say why."""
        digest = self._reading_digest(record)
        with self._starting:
            if self.job and self.job.name == READ and self.job.state == "failed":
                failed, self.job = self.job, None
                return Preview(error=failed.error)
            if not self.is_busy:
                self.job = self._jobs.start(
                    READ, tasks.inspect_files, self.folder, partial(self._store_preview, digest)
                )
        return None

    def scan(self, task: Task = tasks.scan_files) -> None:
        """Begin a scan."""
        with self._starting:
            self._require_idle()
            self.job = self._jobs.start(SCAN, task, self.folder, self._after_scan)

    def verify(self) -> None:
        """Begin to re-perform the scan, on files that show the latest entries."""
        with self._starting:
            self._require_idle()
            self.bring_up_to_date()
            self.job = self._jobs.start(VERIFY, tasks.re_perform, self.folder, self._after_verify)

    @property
    def is_busy(self) -> bool:
        """Whether a job is running."""
        return self.job is not None and self.job.state == "running"

    def bring_up_to_date(self) -> None:
        """Write the page and the workbook again, if the record or the workbook has entries that they lack."""
        if is_behind(self.folder) or not (self.folder / WORKBOOK).exists():
            self.notices += refresh_workpaper(self.folder, self._require_results)

    def take_in_saved_workbook(self) -> str:
        """Take in the workbook if it has been saved since the last look. Say what stands in the way."""
        try:
            status = (self.folder / WORKBOOK).stat()
            if (seen := (status.st_mtime_ns, status.st_size)) != self._workbook_seen and not self.is_busy:
                with reading(self.folder) as record:
                    is_new = was_saved(record, self.folder) and self.results(record) is not None
                if is_new and workbook_lock(self.folder):
                    return f"{WORKBOOK} is open in another program. Close it, and its entries will show here."
                if is_new:
                    self.bring_up_to_date()
                self._workbook_seen = seen
        except FileNotFoundError:
            return ""
        except InputError as error:
            return str(error)
        return ""

    def _require_results(self, record: Record) -> Results:
        if (results := self.results(record)) is None:
            raise InputError("This version of ledgertrace has not scanned these files yet. Scan them first.")
        return results

    def _require_idle(self) -> None:
        if self.job and self.job.name == READ:
            self.job.stop()
        if self.is_busy:
            raise InputError("Other work is running for this engagement. Wait for it, or stop it.")

    def _reading_digest(self, record: Record) -> str:
        """Identify all that a reading depends on."""
        paths = listed_inputs(record, self.folder).values()
        files = [
            (path.name, s.st_size, s.st_mtime_ns) for path in paths if path.is_file() and (s := path.stat())
        ]
        chosen = flattened(chosen_settings(record, self.folder))
        settings = sorted(
            item for item in chosen.items() if item[0][0] not in _SETTINGS_THAT_DO_NOT_AFFECT_READING
        )
        return hashlib.sha256(
            repr((version("ledgertrace"), len(paths), files, settings)).encode()
        ).hexdigest()

    def _store_preview(self, digest: str, job: Job) -> None:
        with writing(self.folder) as record:
            record.set_fact("preview", job.result.model_dump(mode="json"))
            record.set_fact("preview of", digest)

    def _after_scan(self, job: Job) -> None:
        self.notices += job.warnings
        with reading(self.folder) as record:
            self.results(record)
            digest = None if self.is_out_of_date(record) else self._reading_digest(record)
        if digest:
            self._store_preview(digest, job)

    def _after_verify(self, job: Job) -> None:
        with reading(self.folder) as record:
            self.verified = record.fact("results", ""), datetime.now().astimezone(), job.result
