"""The parts of the workbook that show the review record, laid out so that they can be read back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date

from ledgertrace.review import entries
from ledgertrace.review.entries import HistoryLine, Review, ReviewEntries
from ledgertrace.workpaper.tables.rows import CellValue

HISTORY_HEADINGS = ("When (UTC)", "Who", "Through", "Subject", "Field", "Entry")
NEW_SIGN_OFF = "The results have changed since they were signed. Conclude and sign again."


def entry_headings(review: Review, ids: Iterable[str]) -> tuple[str, ...]:
    """Give the columns for the entries against some ids: the usual ones, then any others in use."""
    others = {field for name in ids for field in review.entries(name)} - set(entries.ON_FINDINGS)
    return (*entries.ON_FINDINGS, *sorted(others))


def entry_cells(given: ReviewEntries, headings: Sequence[str]) -> Iterator[CellValue]:
    """Give entries back as they were made, so that a date stays a date."""
    return (date_or_text(given.get(heading, "")) for heading in headings)


def date_or_text(text: str) -> CellValue:
    """Give a date if the text is one in ISO form, and otherwise the text, or None for a blank."""
    with suppress(ValueError):
        if (day := date.fromisoformat(text)).isoformat() == text:
            return day
    return text or None


def sign_off_rows(review: Review) -> list[tuple[CellValue, ...]]:
    """Give the last rows of the Summary sheet."""
    fields = list(dict.fromkeys((*entries.ON_SUMMARY, *review.overall)))
    return [
        (
            "How to review",
            "Fill in the shaded cells, then save and close this workbook. The next scan into this folder, or "
            "`ledgertrace open`, takes your entries into the review record and shows them in workpaper.html.",
        ),
        *(
            [("Sign-off", f"{NEW_SIGN_OFF} The History sheet has the earlier one.")]
            * review.needs_new_sign_off
        ),
        *zip(fields, entry_cells(review.overall, fields), strict=True),
        (entries.EDITION, review.edition),
    ]


def history_rows(review: Review) -> list[tuple[CellValue, ...]]:
    """Give the rows of the History sheet: the sign-offs that have lapsed, then every change in order."""
    rows: list[tuple[CellValue, ...]] = [
        (
            f"{old.until:%Y-%m-%d %H:%M}",
            None,
            "scan",
            f"Earlier results: {old.covered}",
            f"Lapsed: {field}",
            text,
        )
        for old in review.earlier_sign_offs
        for field, text in old.entries.items()
    ]
    return rows + [_history_row(change) for change in review.history]


def _history_row(change: HistoryLine) -> tuple[CellValue, ...]:
    subject, value = change.subject or "Whole workpaper", change.value or "(cleared)"
    return f"{change.when:%Y-%m-%d %H:%M}", change.who, change.via, subject, change.field, value
