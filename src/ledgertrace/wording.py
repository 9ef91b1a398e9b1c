"""Dates, names and counts as they read in a sentence."""

from collections.abc import Sequence
from datetime import date

# The client itself, as a stop on the way that money takes.
COMPANY = "The company"

# Spelled out here, because `strftime` follows the locale and a workpaper must read alike on every machine.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def long_date(day: date) -> str:
    """Write a date so that no reader can swap its day and month."""
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def short_date(day: date) -> str:
    """Write the same for a table, as in `5 Jul 2024`."""
    return f"{day.day} {MONTHS[day.month - 1][:3]} {day.year}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join names as in `A, B and C`, counting those past `most`. Semicolons part names that hold commas."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else list(names)
    comma, last = ("; ", "; and ") if any(", " in name for name in shown) else (", ", " and ")
    return last.join(filter(None, [comma.join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    """Write `1 receipt` or `1,200 receipts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
