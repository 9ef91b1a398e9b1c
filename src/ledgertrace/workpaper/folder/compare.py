"""How the files in an output folder differ from those that a repeat of the scan would write."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.errors import InputError
from ledgertrace.review import entries
from ledgertrace.review.spreadsheet import SavedWorkbook, UnreadableError
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.excel.all_sheets import build_sheets
from ledgertrace.workpaper.excel.sheet import Sheet
from ledgertrace.workpaper.excel.workbook import entry_columns, workbook_bytes
from ledgertrace.workpaper.folder.ownership import ENGAGEMENT, PAGE, REPORT, WORKBOOK
from ledgertrace.workpaper.folder.replace import existing
from ledgertrace.workpaper.folder.writing import overflow_files
from ledgertrace.workpaper.page import page_text
from ledgertrace.workpaper.report.schema import Report

# One cause can change thousands of values, and the first few point to it.
_MOST_LISTED = 10
_QUOTED = 60


def compare_folder(folder: Path, recorded: Report, content: Content) -> Iterator[str]:
    """Compare every file. Once the results themselves differ, the files that show them add nothing."""
    yield from _compare_settings(folder / ENGAGEMENT, content)
    if differences := list(compare_reports(recorded, content.report)):
        yield from differences
        return
    sheets = build_sheets(content)
    texts = {
        REPORT: content.report.text().encode(),
        PAGE: page_text(content, sheets).encode(),
        **overflow_files(sheets),
    }
    for name, expected in texts.items():
        if expected is not None:
            yield from _compare_text(name, existing(folder / name), expected)
    yield from _compare_workbook(existing(folder / WORKBOOK), sheets)


def compare_reports(recorded: Report, repeated: Report) -> Iterator[str]:
    """Say which results differ, naming findings by their ids."""
    old, new = (report.model_dump(mode="json", exclude={"version"}) for report in (recorded, repeated))
    old_findings, new_findings = (
        {found["id"]: found for found in dump.pop("findings")} for dump in (old, new)
    )
    for key in sorted(old_findings.keys() - new_findings.keys()):
        yield f"Finding {key} is in {REPORT}, and repeating the scan does not find it."
    for key in sorted(new_findings.keys() - old_findings.keys()):
        yield f"Repeating the scan finds {key}, which is not in {REPORT}."
    for key in old_findings:
        if key in new_findings:
            old[f"finding {key}"], new[f"finding {key}"] = old_findings[key], new_findings[key]
    yield from _first_few(
        f"In {REPORT}, {place} is {_quote(was)}, and repeating the scan gives {_quote(now)}."
        for place, was, now in _nested_differences(old, new)
    )


def _compare_settings(path: Path, content: Content) -> Iterator[str]:
    used = content.results.population.engagement
    if not path.exists():
        yield f"{ENGAGEMENT} is missing."
        return
    try:
        on_file = read_engagement(path)
    except InputError as error:
        yield str(error)
        return
    yield from _first_few(
        f"In {ENGAGEMENT}, {place} is {_quote(was)}, and {REPORT} says that the scan used {_quote(now)}."
        for place, was, now in _nested_differences(on_file.model_dump(), used.model_dump())
    )


def _compare_text(name: str, actual: bytes | None, expected: bytes) -> Iterator[str]:
    if actual is None:
        yield f"{name} is missing."
        return
    # Version control and mail change line endings, and nothing that a reader sees.
    lines = (text.replace(b"\r\n", b"\n").decode(errors="replace").split("\n") for text in (actual, expected))
    for number, (was, now) in enumerate(zip_longest(*lines), 1):
        if was != now:
            letters = enumerate(zip_longest(was or "", now or ""))
            start = max(next((place for place, (a, b) in letters if a != b), 0) - _QUOTED // 2, 0)
            was, now = (_quote(line and line[start:]) for line in (was, now))
            yield f"{name} has changed at line {number}: it has {was} where the scan gives {now}."
            return


def _compare_workbook(actual: bytes | None, sheets: list[Sheet]) -> Iterator[str]:
    if actual is None:
        yield f"{WORKBOOK} is missing."
        return
    # Both workbooks pass through the same reader, so only what their cells hold can differ.
    expected = SavedWorkbook(workbook_bytes(sheets))
    try:
        saved = SavedWorkbook(actual)
        for sheet in sheets:
            was, now = _scan_written_rows(saved, sheet), _scan_written_rows(expected, sheet)
            yield from _first_few(_changed_rows(sheet, list(was - now), list(now - was)))
    except UnreadableError as error:
        yield f"{WORKBOOK} has changed: {error}."


def _scan_written_rows(workbook: SavedWorkbook, sheet: Sheet) -> Counter[tuple[str, ...]]:
    """Collect a sheet's rows in any order, without the reviewer's cells or the findings that have gone."""
    own = _scan_written_headings(sheet)
    rows = Counter(
        tuple(row.get(heading, "") for heading in own)
        for row in workbook.table(sheet.name, own[0], own, exact=True)
        if row.get("Tier") != entries.GONE and not row.get(entries.ITEM, "").startswith(entries.ON_SUMMARY)
    )
    del rows[("",) * len(own)]
    # A reviewer may copy a finding's row to make room for a second note.
    return Counter(rows.keys()) if entries.DISPOSITION in sheet.headings else rows


def _scan_written_headings(sheet: Sheet) -> list[str]:
    return [name for name in sheet.headings if name not in entry_columns(sheet)]


def _changed_rows(
    sheet: Sheet, extra: list[tuple[str, ...]], lacking: list[tuple[str, ...]]
) -> Iterator[str]:
    where = f"In {WORKBOOK}, sheet {sheet.name}"
    for row in extra:
        likeness = {other: sum(map(str.__eq__, row, other)) for other in lacking}
        nearest = max(likeness, key=likeness.__getitem__, default=None)
        if nearest is None:
            yield f"{where}, the scan gives no row {_quote(', '.join(filter(None, row)))}."
            continue
        lacking.remove(nearest)
        for heading, was, now in zip(_scan_written_headings(sheet), row, nearest, strict=True):
            if was != now:
                yield f"{where}, {heading} of {nearest[0]} is {_quote(was)} in place of {_quote(now)}."
    for row in lacking:
        yield f"{where}, the row {_quote(', '.join(filter(None, row)))} is missing."


def _nested_differences(old: Any, new: Any, place: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Find the values that differ between two nested structures."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _nested_differences(old.get(key), new.get(key), f"{place} > {key}" if place else key)
    elif isinstance(old, list) and isinstance(new, list):
        for number, pair in enumerate(zip_longest(old, new), 1):
            yield from _nested_differences(*pair, f"{place} > item {number}")
    else:
        yield place, old, new


def _first_few(differences: Iterator[str]) -> Iterator[str]:
    yield from islice(differences, _MOST_LISTED)
    if next(differences, None):
        yield "More differences of this kind are not listed."


def _quote(value: object) -> str:
    if value is None or value == "":
        return "nothing"
    text = str(value)
    return f'"{text}"' if len(text) <= 2 * _QUOTED else f'"{text[: 2 * _QUOTED]}..."'
