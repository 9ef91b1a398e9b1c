"""Take into the record what reviewers have typed in the workbook."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ledgertrace.review import entries
from ledgertrace.review.editions import Edition, WorkbookLayout, edition
from ledgertrace.review.entries import DETAIL, FINDINGS, ID, ITEM, SUMMARY, Review, ReviewEntries
from ledgertrace.review.format_1 import LAYOUT
from ledgertrace.review.record import OVERALL_KEY, Record, user_name
from ledgertrace.review.spreadsheet import SavedWorkbook, filled_cells
from ledgertrace.review.subjects import Subject
from ledgertrace.review.succession import store_subject

_OVERALL_FIELDS = (*entries.ON_SUMMARY, *map(entries.other_version, entries.ON_SUMMARY))


def is_entry(heading: str, written: Iterable[str]) -> bool:
    """Tell whether a column on a sheet of findings is the reviewer's, given those that the scan filled."""
    return heading in entries.ON_FINDINGS or heading not in written


def edition_name(workbook: SavedWorkbook) -> str:
    """Give the edition that a workbook says it is, or nothing."""
    summary = workbook.table(SUMMARY, ITEM, [DETAIL])
    return next((row.get(DETAIL, "") for row in summary if row.get(ITEM) == entries.EDITION), "").strip()


def edition_shown(
    record: Record, workbook: SavedWorkbook, current_layout: Callable[[], WorkbookLayout]
) -> Edition:
    """Find what a workbook showed when it was written. If the record does not know, all in it is new."""
    workbook.table(FINDINGS, ID)  # Without it, notes could be missed.
    name = edition_name(workbook)
    if name and (known := edition(record, name)):
        return known
    latest = edition(record)
    layout = latest.layout if latest else current_layout() if name else {}
    if not (name and layout):  # It comes from release 0.1.0, or has lost the row that names it.
        layout = layout | {sheet: [*layout.get(sheet, []), *LAYOUT[sheet]] for sheet in LAYOUT}
    # Only a folder's first workbook is sure to show the results that lie beside it.
    results = "unknown" if latest else record.fact("results", "")
    covered = "a workbook that this record does not know" if latest else record.fact("covered", "")
    return Edition(Review(results=results), record.keys(), layout, covered)


def take_in(record: Record, workbook: SavedWorkbook, shown: Edition) -> None:
    """Enter each cell that differs from the edition `shown`, or raise `UnreadableError`."""
    who = workbook.saved_by if workbook.saved_by not in ("", "ledgertrace") else user_name()
    overall = filled_cells(
        (row[ITEM], text)
        for row in workbook.table(SUMMARY, ITEM)
        if row.get(ITEM) in _OVERALL_FIELDS
        for heading, text in row.items()
        if heading != ITEM
    )
    if shown.review.results == record.fact("results", ""):
        _enter_changed(record, OVERALL_KEY, overall, shown.review.overall, who)
    elif overall and overall not in (
        *(earlier.entries for earlier in record.review().earlier_sign_offs),
        shown.review.overall,
        record.fields(OVERALL_KEY),
    ):
        record.keep_sign_off(overall, shown.covered)

    for sheet, written in shown.layout.items():
        if ID not in written or sheet not in workbook.sheets:
            continue
        if entries.DISPOSITION in written:
            _take_notes(record, workbook.table(sheet, ID, written), written, shown, who)
        elif entries.VOUCHED in written:
            _take_ticks(record, workbook.table(sheet, ID, written), shown, who)


def _take_notes(
    record: Record, rows: list[ReviewEntries], written: list[str], shown: Edition, who: str
) -> None:
    copies: dict[str, list[ReviewEntries]] = defaultdict(list)
    for row in rows:
        copies[row.get(ID, "").strip() or "without-id"].append(row)
    for name, same in copies.items():
        typed = filled_cells(pair for row in same for pair in row.items() if is_entry(pair[0], written))
        if name in shown.keys:
            _enter_changed(record, record.surviving(shown.keys[name]), typed, shown.review.entries(name), who)
        elif typed:
            about = {field: same[0][field] for field in entries.REMEMBERED if field in same[0]}
            unknown = Subject(name, "finding", "", about, frozenset(), "")
            key = record.keys().get(name) or store_subject(record, unknown, is_gone=True)
            _enter_changed(record, key, typed, {}, who)


def _take_ticks(record: Record, rows: list[ReviewEntries], shown: Edition, who: str) -> None:
    marks: dict[tuple[str, str], str] = {}
    for row in rows:
        place = row.get(ID, "").strip(), row.get(entries.ROW_KEY, "")
        marks[place] = marks.get(place) or row.get(entries.VOUCHED, "")
    for (name, row_key), mark in marks.items():
        seen = shown.review.vouched(name).get(row_key, "")
        if mark != seen and row_key and name in shown.keys:
            key = record.surviving(shown.keys[name])
            record.enter(key, entries.tick(row_key), mark, seen=seen, who=who, via="workbook")


def _enter_changed(record: Record, key: int, typed: ReviewEntries, seen: ReviewEntries, who: str) -> None:
    for field in seen | typed:
        now, before = typed.get(field, ""), seen.get(field, "")
        if not (now.endswith(entries.CUT_SHORT) and before.startswith(now.removesuffix(entries.CUT_SHORT))):
            record.enter(key, field, now, seen=before, who=who, via="workbook")
