"""What reviewers have entered, as the page, the workbook and the app show it."""

import hashlib
from datetime import datetime

from pydantic import BaseModel

# The workbook's sheets and headings by which entries are found again.
SUMMARY, FINDINGS = "Summary", "Findings"
ITEM, DETAIL, EDITION = "Item", "Detail", "Edition"
ID, SEEN, ROW_KEY = "Finding id", "What was seen", "Row key"
GONE = "No longer found"
CUT_SHORT = " [cut short: too long for a cell]"

CONCLUSION, DISPOSITION, NOTES, VOUCHED = "Conclusion", "Disposition", "Notes", "Vouched"
CHANGED = "Changed since review"
SIGNATURES = ("Preparer", "Prepared on", "Reviewer", "Reviewed on")
ON_FINDINGS = (DISPOSITION, NOTES, *SIGNATURES)
ON_SUMMARY = (CONCLUSION, *SIGNATURES)
DISPOSITIONS = ("Open", "In progress", "Explained", "Misstatement", "Escalated")

# What a finding that has gone is remembered by.
REMEMBERED = ("Scheme", "Parties", SEEN)
# The id under which the conclusion and the sign-off of the whole workpaper are entered.
OVERALL = ""

ReviewEntries = dict[str, str]


def other_version(field: str) -> str:
    """Name the field that keeps a text when two people changed it without seeing each other's."""
    return f"{field} (other version)"


def tick(row_key: str) -> str:
    """Name the field that marks one row of a schedule or a reconciliation as vouched."""
    return f"{VOUCHED}: {row_key}"


class HistoryLine(BaseModel):
    """One line of the history. An empty `value` cleared the field."""

    subject: str
    field: str
    value: str
    who: str
    when: datetime
    via: str  # "app", "workbook" or "scan"


class Note(BaseModel):
    """The entries against one finding, focus item or reconciliation, with any fields of the reviewer's."""

    entries: ReviewEntries = {}
    vouched: ReviewEntries = {}  # the tick mark of each vouched row, by the row's key
    about: ReviewEntries = {}
    is_gone: bool = False


class SignOff(BaseModel):
    """A conclusion and signatures that were given on other results than today's."""

    entries: ReviewEntries
    covered: str
    until: datetime


class Review(BaseModel):
    """The state of the record at one moment. `results` identifies the results that it stands beside."""

    results: str = ""
    overall: ReviewEntries = {}
    notes: dict[str, Note] = {}
    earlier_sign_offs: list[SignOff] = []
    history: list[HistoryLine] = []

    def entries(self, subject: str) -> ReviewEntries:
        """Give what has been entered against an id."""
        return self.notes.get(subject, Note()).entries

    def vouched(self, subject: str) -> ReviewEntries:
        """Give the tick marks under an id, by row key."""
        return self.notes.get(subject, Note()).vouched

    def disposition(self, subject: str) -> str:
        """Give the disposition that stands. One that is in doubt counts as "Open" until it is confirmed.

        It is in doubt if the finding has changed since, or if two people gave different ones.
        """
        entries = self.entries(subject)
        if CHANGED in entries or other_version(DISPOSITION) in entries:
            return "Open"
        given = entries.get(DISPOSITION, "Open").strip()
        return next((known for known in DISPOSITIONS if known.casefold() == given.casefold()), given)

    def is_settled(self, subject: str) -> bool:
        """Tell whether a final disposition stands. A firm's own words count as final."""
        return self.disposition(subject) not in ("Open", "In progress")

    @property
    def gone(self) -> dict[str, Note]:
        """The notes on what an earlier scan reported and this one does not."""
        return {subject: note for subject, note in self.notes.items() if note.is_gone}

    @property
    def is_signed(self) -> bool:
        """Whether anyone has signed these results."""
        return "Preparer" in self.overall or "Reviewer" in self.overall

    @property
    def needs_new_sign_off(self) -> bool:
        """Whether a sign-off has lapsed, and none has taken its place."""
        return bool(self.earlier_sign_offs) and not self.is_signed

    @property
    def edition(self) -> str:
        """A name for this very state. A workbook carries it, to show what its reader was looking at."""
        return f"ed-{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]}"
