"""Find the header among a sheet's first rows."""

import re
from collections import Counter
from itertools import zip_longest

from ledgertrace.books.tables.cells import CellType, content_of
from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid, Row
from ledgertrace.books.tables.headless import first_record, name_columns
from ledgertrace.books.tables.words import concepts

# A cell with an accounting word counts this much more than other text.
KNOWN_BONUS = 0.5
# Fewer periods than this could be a few dates that are not a series at all.
LEAST_PERIODS = 6


def supply_header(grid: Grid) -> None:
    """Put a header above the records of a sheet that has none."""
    if (index := first_record(grid.top)) is not None:
        grid.top.insert(index, Row(0, name_columns(grid.top[index:])))


def best_header(grid: Grid) -> int | None:
    """Give the index of the row most like a header, if any is."""
    if isinstance(grid, HeldGrid) and grid.names is not None:
        return 0
    if 0 in (lines := [row.line for row in grid.top]):
        return lines.index(0)
    scores = header_scores(grid.top)
    if not any(scores):
        return None
    # Of a header's repeats, a later one may score more for the row below it.
    cells = [row.cells for row in grid.top]
    return cells.index(cells[scores.index(max(scores))])


def header_scores(top: list[Row]) -> list[float]:
    """Score each row as a header: wide, wordy, and with figures below it."""
    scores = [_score(row.cells) for row in top]
    for index, below in enumerate(top[1:]):
        if scores[index] and any(content_of(cell) or possible_dates(cell, True) for cell in below.cells):
            scores[index] += 1
    return scores


def has_periods_across(cells: list[str]) -> bool:
    """Tell whether a row is a label followed by periods."""
    filled = [cell for cell in cells[1:] if cell]
    if len(filled) < LEAST_PERIODS or content_of(cells[0]):
        return False
    periods = sum(_is_period(cell) for cell in filled)
    return periods >= max(LEAST_PERIODS, len(filled) - 2)


def _is_period(cell: str) -> bool:
    # An amount such as 45000 or 2010.5 could pass for a serial day or a month.
    is_amount = content_of(cell) is CellType.NUMBER and not (cell.isdecimal() and len(cell) in (4, 6, 8))
    return not is_amount and bool(possible_dates(cell, True))


def _score(cells: list[str]) -> float:
    if cells[:1] in (["EXTF"], ["DTVF"]):  # DATEV's line about the file, which is wider than some headers
        return 0.0
    if has_periods_across(cells):
        return 2.0 * len(cells)
    contents = {cell: content_of(cell) for cell in cells if cell}
    if CellType.DATE in contents.values() and (
        CellType.NUMBER in contents.values() or not _is_report_header(cells)
    ):
        return 0.0
    # A cell that holds another separator has been split by the wrong one.
    words = [cell for cell, content in contents.items() if not content and not re.search(r"[;\t|]", cell)]
    has_sides = {"debit", "credit"} <= set().union(*map(concepts, words))
    dates = sum(content is CellType.DATE for content in contents.values())
    return has_sides + dates + len(words) + KNOWN_BONUS * sum(bool(concepts(cell)) for cell in words)


def _is_report_header(cells: list[str]) -> bool:
    """A trial balance may head a column with its date, and a spreadsheet may turn "1-30" into one."""
    if "account" in concepts(cells[0]) and sum(content_of(cell) is CellType.DATE for cell in cells) > 1:
        return True
    has_sides = {"debit", "credit"} <= set().union(*map(concepts, cells))
    return has_sides or "31-60" in "".join(cells).replace(" ", "")


def column_names(top: list[Row], index: int) -> tuple[int, list[str]]:
    """Give the header's last row, and a distinct name for each column. A header may take two rows."""
    cells = top[index].cells
    if index + 1 < len(top) and repeats_sides(top[index + 1].cells):
        index, cells = index + 1, _with_spanning_headers(cells, top[index + 1].cells)
    elif index and repeats_sides(cells):
        cells = _with_spanning_headers(top[index - 1].cells, cells)
    elif index + 1 < len(top) and _completes_header(top[index + 1].cells, cells):
        index, cells = index + 1, _merge_header_rows(cells, top[index + 1].cells)
    elif index and _completes_header(top[index - 1].cells, cells):
        cells = _merge_header_rows(top[index - 1].cells, cells)
    # Some programs end each row but the header with a separator.
    widths = Counter(len(row.cells) for row in top[index + 1 :] if len(row.cells) > 1)
    usual = widths.most_common(1)[0][0] if widths else 0
    if all(not any(row.cells[len(cells) :]) for row in top[index + 1 :] if len(row.cells) == usual):
        cells = cells + [""] * (usual - len(cells))
    names: list[str] = []
    for position, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column {position}"
        names.append(f"{name} ({position})" if name in names else name)
    return index, names


def repeats_sides(cells: list[str]) -> bool:
    """Tell a row that heads several pairs of columns "Debit" and "Credit"."""
    return all(sum(concepts(cell) == {side} for cell in cells) > 1 for side in ("debit", "credit"))


def _with_spanning_headers(upper: list[str], lower: list[str]) -> list[str]:
    """Put before each side the period or the part that spans its pair of columns."""
    columns = list(zip_longest(upper, lower, fillvalue=""))
    names = [below or above for above, below in columns]
    sides = [index for index, cell in enumerate(lower) if concepts(cell) in ({"debit"}, {"credit"})]
    for first, second in zip(sides[::2], sides[1::2], strict=False):
        span = next((above for above, _ in columns[first : second + 1] if above), "")
        names[first], names[second] = (f"{span} {lower[index]}".strip() for index in (first, second))
    return names


def _completes_header(other: list[str], header: list[str]) -> bool:
    """Tell whether a neighbouring row names a column that the header leaves blank."""
    filled = [cell for cell in other if cell]
    is_wordy = len(filled) > 1 and all(concepts(cell) and not content_of(cell) for cell in filled)
    return is_wordy and any(cell and not name for cell, name in zip(other, header, strict=False))


def _merge_header_rows(upper: list[str], lower: list[str]) -> list[str]:
    width = max(len(upper), len(lower))
    upper, lower = (cells + [""] * (width - len(cells)) for cells in (upper, lower))
    sides = {"debit", "credit"}  # a unit below a side, such as "Inwards Qty", does not replace it
    return [
        above if len(concepts(above) & sides) == 1 else below or above
        for above, below in zip(upper, lower, strict=True)
    ]
