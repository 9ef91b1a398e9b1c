"""The record itself: one SQLite file in the folder, from which nothing that was entered is ever removed."""

import getpass
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.entries import OVERALL, HistoryLine, Note, Review, ReviewEntries, SignOff

RECORD = "review.sqlite"
FORMAT = 1
# The key of the workpaper as a whole, whose id is `entries.OVERALL`.
OVERALL_KEY = 0

# Long enough for another scan to write a large workpaper.
_WAIT_SECONDS = 120
# The app saves a note as it is typed. Words that are only added within a sitting make one change.
_TEXTS = (entries.NOTES, entries.CONCLUSION)
_ONE_SITTING = timedelta(minutes=10)

_TABLES = (
    # What can be reviewed. `key` lasts, while `id` follows the scans.
    """subjects (key INTEGER PRIMARY KEY, id TEXT, kind TEXT, scheme TEXT, about TEXT, rows TEXT,
                 figures TEXT, is_gone INTEGER, merged_into INTEGER)""",
    # Every entry ever made. The last one for a subject and field stands.
    """changes (number INTEGER PRIMARY KEY, subject INTEGER, field TEXT, value TEXT, who TEXT, at TEXT,
                via TEXT)""",
    "sign_offs (entries TEXT, covered TEXT, until TEXT)",
    # What each workbook showed when it was written, so that only the cells changed in it are taken in.
    "editions (name TEXT PRIMARY KEY, review TEXT, keys TEXT, layout TEXT, covered TEXT)",
    # JSON values by name: the results, the settings chosen, the files written.
    "facts (name TEXT PRIMARY KEY, value TEXT)",
)


class Record:
    """One transaction on a folder's record. Get it from `writing` or `reading`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    @contextmanager
    def copy(self) -> Iterator["Record"]:
        """Give a copy in memory, on which changes can be tried."""
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(self.database.serialize())
            yield Record(database)

    def fact(self, name: str, default: Any = None) -> Any:
        """Give a stored value."""
        found = self.database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else default

    def set_fact(self, name: str, value: object) -> None:
        """Store a value that JSON can hold."""
        self.database.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def keys(self) -> dict[str, int]:
        """Give the lasting key behind each id."""
        found = self.database.execute("SELECT id, key FROM subjects WHERE merged_into IS NULL")
        return {OVERALL: OVERALL_KEY, **dict(found.fetchall())}

    def surviving(self, key: int) -> int:
        """Follow a subject into any that it has been merged with."""
        found = self.database.execute("SELECT merged_into FROM subjects WHERE key = ?", (key,)).fetchone()
        return self.surviving(found[0]) if found and found[0] else key

    def fields(self, key: int) -> ReviewEntries:
        """Give the entries that stand against a subject."""
        query = "SELECT field, value FROM changes WHERE subject = ? ORDER BY number"
        return {field: value for field, value in dict(self.database.execute(query, (key,))).items() if value}

    def put(self, key: int, field: str, value: str, who: str, via: str) -> None:
        """Add one change to the history."""
        query = "SELECT number, value, at, subject, field, who, via FROM changes ORDER BY number DESC LIMIT 1"
        last = self.database.execute(query).fetchone()
        if last and field in _TEXTS and last[3:] == (key, field, who, "app") and via == "app":
            is_recent = datetime.now(UTC) - datetime.fromisoformat(last[2]) < _ONE_SITTING
            if is_recent and last[1] and _only_adds(last[1], value):
                self.database.execute("DELETE FROM changes WHERE number = ?", (last[0],))
        self.database.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)", (key, field, value, who, _now(), via)
        )

    def enter(self, key: int, field: str, value: str, *, seen: str, who: str, via: str) -> None:
        """Change a field from what its editor had `seen` to `value`, and lose nobody else's change.

        If the field has changed meanwhile, the text that this displaces is kept as its other version.
        """
        standing = self.fields(key)
        current = standing.get(field, "")
        if _same_words(value, seen) or value == current:
            return
        is_kept = _same_words(current, value) or (field in _TEXTS and _only_adds(current, value))
        if current and not _same_words(current, seen) and not is_kept:
            if not value.strip() or field.startswith(entries.tick("")):
                return
            other = entries.other_version(field)
            self.put(key, other, "\n".join(filter(None, (standing.get(other), current))), who, via)
        self.put(key, field, value if value.strip() else "", who, via)
        if field == entries.DISPOSITION and via == "app" and entries.CHANGED in standing:
            self.put(key, entries.CHANGED, "", who, via)

    def keep_sign_off(self, given: ReviewEntries, covered: str) -> None:
        """Add to the history a conclusion or signatures that do not cover today's results."""
        self.database.execute("INSERT INTO sign_offs VALUES (?, ?, ?)", (json.dumps(given), covered, _now()))

    def review(self) -> Review:
        """Give all that stands now, with the history."""
        ids = {key: name for name, key in self.keys().items()}
        standing: dict[int, ReviewEntries] = {}
        history: list[HistoryLine] = []
        query = "SELECT subject, field, value, who, at, via FROM changes ORDER BY number"
        for key, field, value, who, at, via in self.database.execute(query).fetchall():
            standing.setdefault(key, {})[field] = value
            subject = ids[key if key in ids else self.surviving(key)]
            history.append(HistoryLine(subject=subject, field=field, value=value, who=who, when=at, via=via))
        notes = {}
        query = "SELECT key, id, about, is_gone FROM subjects WHERE merged_into IS NULL ORDER BY id"
        for key, name, about, is_gone in self.database.execute(query):
            if any(standing.get(key, {}).values()):
                notes[name] = _note(standing[key], json.loads(about), bool(is_gone))
        return Review(
            results=self.fact("results", ""),
            overall={field: value for field, value in standing.get(OVERALL_KEY, {}).items() if value},
            notes=notes,
            earlier_sign_offs=[
                SignOff(entries=json.loads(given), covered=covered, until=until)
                for given, covered, until in self.database.execute("SELECT * FROM sign_offs ORDER BY rowid")
            ],
            history=history,
        )


@contextmanager
def writing(folder: Path) -> Iterator[Record]:
    """Hold the folder's one write lock. All that is entered under it is saved, or on an error none of it."""
    with _refusing_unusable(folder), closing(_connect(folder / RECORD, "rwc")) as database:
        database.execute("BEGIN IMMEDIATE")
        if not _has_tables(database, folder):
            _create_tables(database)
        yield Record(database)
        database.execute("COMMIT")


@contextmanager
def reading(folder: Path) -> Iterator[Record]:
    """Read the record as it stands at one moment. A folder without one gives an empty record."""
    with _refusing_unusable(folder):
        if (folder / RECORD).is_file():
            # Opened for writing where that is allowed, so that SQLite can undo a killed transaction.
            with closing(_connect(folder / RECORD, "rw")) as database:
                database.execute("BEGIN")
                if _has_tables(database, folder):
                    yield Record(database)
                    return
        with closing(sqlite3.connect(":memory:")) as database:
            _create_tables(database)
            yield Record(database)


def read_review(folder: Path) -> Review:
    """Give the dispositions, notes, sign-offs and history that a folder's record holds.

    >>> read_review(Path("not-yet-scanned")).is_signed
    False
    """
    with reading(folder) as record:
        return record.review()


def user_name() -> str:
    """Name whoever is logged in, for an entry whose maker gave no name."""
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    # SQLite takes a Windows share only as a plain path.
    is_share = path.absolute().drive.startswith("\\\\")
    return sqlite3.connect(path if is_share else address, _WAIT_SECONDS, isolation_level=None, uri=True)


@contextmanager
def _refusing_unusable(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{folder / RECORD} cannot be used: {error}. Check that the disk has room, that you may write "
            "there, and that no other scan is stuck in this folder. Earlier entries are unchanged."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{folder / RECORD} may hold review notes and cannot be read: {error}. Restore it from a backup, "
            "or move it out of the folder, and the notes will be taken from the workbook."
        ) from error


def _has_tables(database: sqlite3.Connection, folder: Path) -> bool:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(f"{folder / RECORD} was written by a later ledgertrace. Upgrade to open it.")
    if not found and database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InputError(f"{folder / RECORD} is not a ledgertrace record. Move it, or choose another folder.")
    return bool(found)


def _create_tables(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        database.execute(f"CREATE TABLE {table}")
    database.execute("CREATE INDEX changes_by_subject ON changes (subject)")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def _note(fields: ReviewEntries, about: ReviewEntries, is_gone: bool) -> Note:
    prefix = entries.tick("")
    filled = {field: value for field, value in fields.items() if value}
    return Note(
        entries={field: value for field, value in filled.items() if not field.startswith(prefix)},
        vouched={
            field.removeprefix(prefix): mark for field, mark in filled.items() if field.startswith(prefix)
        },
        about=about,
        is_gone=is_gone,
    )


def _only_adds(old: str, new: str) -> bool:
    """Tell whether a text is an earlier one with something typed into it, so that it loses nothing."""
    start = next((at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
    return len(new) >= len(old) and new.endswith(old[start:])


def _same_words(one: str, other: str) -> bool:
    # Spreadsheets and browsers each have their own idea of a line break.
    return one.split() == other.split()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
