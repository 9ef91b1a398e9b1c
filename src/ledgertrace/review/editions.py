"""What the page and the workbook showed each time that they were written."""

import json
from dataclasses import dataclass

from ledgertrace.review.entries import Review
from ledgertrace.review.record import Record

# The headings that a scan wrote on each sheet. Whatever else a workbook holds is the reviewer's.
WorkbookLayout = dict[str, list[str]]


@dataclass(frozen=True)
class Edition:
    """One writing of the files: the entries in them, the key behind each id, and what the results were."""

    review: Review
    keys: dict[str, int]
    layout: WorkbookLayout
    covered: str


def publish(record: Record, review: Review, layout: WorkbookLayout) -> None:
    """Note that the files now show this state of the record."""
    texts = review.model_dump_json(), json.dumps(record.keys()), json.dumps(layout), record.fact("covered")
    record.database.execute("REPLACE INTO editions VALUES (?, ?, ?, ?, ?)", (review.edition, *texts))
    record.set_fact("edition", review.edition)


def edition(record: Record, name: str | None = None) -> Edition | None:
    """Give the edition of a name, or else the latest, if the record knows it."""
    query = "SELECT review, keys, layout, covered FROM editions WHERE name = ?"
    found = record.database.execute(query, (name or record.fact("edition"),)).fetchone()
    if found is None:
        return None
    return Edition(Review.model_validate_json(found[0]), json.loads(found[1]), json.loads(found[2]), found[3])


def edition_of(record: Record, results: str) -> Edition | None:
    """Give the last edition that showed some results."""
    query = "SELECT name FROM editions WHERE json_extract(review, '$.results') = ? ORDER BY rowid DESC"
    found = record.database.execute(query, (results,)).fetchone()
    return edition(record, found[0]) if found else None
