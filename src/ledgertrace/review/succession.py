"""Bring the record up to a new scan: notes follow their findings, and a sign-off stays with its results."""

import json
from collections.abc import Sequence
from itertools import count

from ledgertrace.review import entries
from ledgertrace.review.record import OVERALL_KEY, Record, user_name
from ledgertrace.review.subjects import Subject, successor


def put_under_review(record: Record, subjects: Sequence[Subject], results: str, covered: str) -> bool:
    """Make these the results under review, and tell whether a sign-off has lapsed for it.

    `results` is their digest, and `covered` says in a line what they are.
    """
    _follow_subjects(record, subjects)
    given = record.fields(OVERALL_KEY)
    has_lapsed = bool(given) and record.fact("results") != results
    if has_lapsed:
        record.keep_sign_off(given, record.fact("covered", "results that are no longer in this folder"))
        for field in given:
            record.put(OVERALL_KEY, field, "", user_name(), "scan")
    record.set_fact("results", results)
    record.set_fact("covered", covered)
    return has_lapsed


def store_subject(record: Record, subject: Subject, key: int | None = None, *, is_gone: bool = False) -> int:
    """Add a subject, or put it in the place of the one with `key`, and give its key."""
    texts = json.dumps(subject.about), json.dumps(sorted(subject.rows)), subject.figures
    query = "REPLACE INTO subjects VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)"
    cursor = record.database.execute(query, (key, subject.id, subject.kind, subject.scheme, *texts, is_gone))
    return cursor.lastrowid or 0


def _stored_subjects(record: Record) -> list[tuple[int, Subject, bool]]:
    query = "SELECT * FROM subjects WHERE merged_into IS NULL ORDER BY is_gone, key"
    return [
        (key, Subject(name, kind, scheme, json.loads(about), frozenset(json.loads(rows)), figures), is_gone)
        for key, name, kind, scheme, about, rows, figures, is_gone, _ in record.database.execute(query)
    ]


def _follow_subjects(record: Record, subjects: Sequence[Subject]) -> None:
    stored, by_id = _stored_subjects(record), {subject.id: subject for subject in subjects}
    # Only a finding that is new or has changed can be the successor of one that has gone.
    standing = {(old.id, old.figures, old.rows) for _, old, is_gone in stored if not is_gone}
    changed = [new for new in subjects if (new.id, new.figures, new.rows) not in standing]
    successors = [(key, old, successor(old, by_id.get(old.id), changed)) for key, old, _ in stored]

    keys: dict[str, int] = {}
    taken = by_id.keys() | {old.id for _, old, _ in stored}
    # Subjects that keep their id come first, so that they keep their key and others are merged into them.
    for key, old, new in sorted(successors, key=lambda match: match[2] is None or match[1].id != match[2].id):
        if new is None:
            names = (f"{old.id}-earlier-{number}" for number in count(1))
            name = next(name for name in names if name not in taken) if old.id in by_id else old.id
            record.database.execute("UPDATE subjects SET id = ?, is_gone = 1 WHERE key = ?", (name, key))
            continue
        if old.figures != new.figures or (old.rows and old.rows != new.rows):
            _flag_as_changed(record, key, old)
        if new.id in keys:
            _merge(record, key, keys[new.id])
        else:
            keys[new.id] = store_subject(record, new, key)
    for subject in subjects:
        if subject.id not in keys:
            store_subject(record, subject)


def _flag_as_changed(record: Record, key: int, old: Subject) -> None:
    """Put a disposition in doubt, and withdraw the reviewer's signature, since the finding has changed."""
    given = record.fields(key)
    signature = {field: given[field] for field in ("Reviewer", "Reviewed on") if field in given}
    if not signature and (entries.DISPOSITION not in given or entries.CHANGED in given):
        return
    for field in signature:
        record.put(key, field, "", user_name(), "scan")
    reviewed = f" It had been reviewed ({', '.join(signature.values())})." if signature else ""
    flag = (
        f"Check the disposition, then clear this.{reviewed} "
        f"When it was entered, the finding read: {old.about.get(entries.SEEN, '')}"
    )
    record.put(key, entries.CHANGED, flag, user_name(), "scan")


def _merge(record: Record, key: int, into: int) -> None:
    """Give one subject the entries of another. Notes are joined, and other fields keep both versions."""
    standing = record.fields(into)
    for field, value in record.fields(key).items():
        seen = standing.get(field, "") if field in (entries.NOTES, entries.CHANGED) else ""
        joined = f"{seen}\n\n{value}" if seen and seen != value else value
        record.enter(into, field, joined, seen=seen, who=user_name(), via="scan")
    record.database.execute("UPDATE subjects SET merged_into = ? WHERE key = ?", (into, key))
