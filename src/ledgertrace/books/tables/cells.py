"""What a cell or a column holds, judged from its text alone."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.numbers import is_number

# A column keeps its content despite a few titles, totals and damaged cells.
LEAST_MAIN_SHARE = 0.7


class CellType(IntEnum):
    """Plain digits count as a number, though they may be a date as well. Only text is false."""

    TEXT = 0
    NUMBER = 1
    DATE = 2


@lru_cache(maxsize=4096)
def content_of(cell: str) -> CellType:
    """Classify one filled cell."""
    if not re.search(r"\d", cell):
        return CellType.TEXT
    return CellType.NUMBER if is_number(cell) else CellType.DATE if possible_dates(cell) else CellType.TEXT


def main_content(cells: Sequence[str]) -> CellType | None:
    """Classify a column by its filled cells. One that has none gives None."""
    if not cells:
        return None
    content, count = Counter(map(content_of, cells)).most_common(1)[0]
    return content if count >= LEAST_MAIN_SHARE * len(cells) else CellType.TEXT
