"""The rules for entries made on a page, which may have been open since before the last scan."""

from datetime import date
from typing import Literal

from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.editions import edition_of
from ledgertrace.review.record import Record

_DATE_OF = {"Preparer": "Prepared on", "Reviewer": "Reviewed on"}
_CHANGED = "A new scan has changed the results since this page was shown. Copy any text, and reload the page."


def key_to_edit(record: Record, subject: str, field: str, results: str) -> int:
    """Find the subject of an entry made on a page that showed some `results`, or raise `InputError`.

    A note follows its finding into later results. A judgement does not, since its maker has not seen them.
    """
    if field in entries.SIGNATURES:
        raise InputError("A signature is given by signing, and is not typed.")
    if field == entries.NOTES and results != record.fact("results"):
        shown = edition_of(record, results)
        if shown and subject in shown.keys:
            return record.surviving(shown.keys[subject])
    key = _current_key(record, subject, results)
    if field == entries.CONCLUSION and record.fields(key).keys() & _DATE_OF.keys():
        raise InputError("The conclusion has been signed. Withdraw the signatures before you change it.")
    return key


def sign(
    record: Record,
    subject: str,
    results: str,
    role: Literal["Preparer", "Reviewer"],
    name: str,
    conclusion: str,
    day: date,
) -> None:
    """Put a name and a date to a subject. The whole workpaper is signed on the `conclusion` shown."""
    standing = record.fields(key := _current_key(record, subject, results))
    if not (name := " ".join(name.split())):
        raise InputError("Give your name.")
    if role in standing:
        raise InputError(f"{standing[role]} has signed as {role.lower()} meanwhile. Reload the page.")
    if subject == entries.OVERALL:
        if standing.get(entries.CONCLUSION, "").split() != conclusion.split():
            raise InputError("The conclusion was changed elsewhere. Reload the page, and read it first.")
        if not conclusion.strip():
            raise InputError("Write the conclusion before you sign.")
    record.put(key, role, name, name, "app")
    record.put(key, _DATE_OF[role], day.isoformat(), name, "app")


def withdraw(record: Record, subject: str, results: str, who: str) -> None:
    """Take the signatures off a subject. They stay in the history."""
    for field in record.fields(key := _current_key(record, subject, results)):
        if field in entries.SIGNATURES:
            record.put(key, field, "", who, "app")


def _current_key(record: Record, subject: str, results: str) -> int:
    keys = record.keys()
    if results != record.fact("results") or subject not in keys:
        raise InputError(_CHANGED)
    return keys[subject]
