"""Dates, names and counts as they read in a sentence."""

from collections.abc import Sequence
from datetime import date

# The client itself, as a stop on the way that money takes.
COMPANY = "The company"


def long_date(day: date) -> str:
    """Write a date so that no reader can swap its day and month."""
    return f"{day.day} {day:%B %Y}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join names as in `A, B and C`, counting those past `most`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    """Write `1 receipt` or `1,200 receipts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
