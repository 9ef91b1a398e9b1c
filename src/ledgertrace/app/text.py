"""Cells as the app's tables write them."""

from datetime import date
from decimal import Decimal

from ledgertrace.books.money import PLACES, spell
from ledgertrace.wording import short_date


def text(cell: object) -> str:
    """Write money with its separators, a date with its month's name, and a blank as nothing."""
    if isinstance(cell, Decimal):
        return spell(int(cell.scaleb(PLACES)))
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return "" if cell is None else short_date(cell) if isinstance(cell, date) else str(cell)
