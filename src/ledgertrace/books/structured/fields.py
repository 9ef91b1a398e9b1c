"""Text, amounts and dates as structured files write them, and the error for a file that is not whole."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path

from ledgertrace.books.money import UNIT
from ledgertrace.books.tables.grids.text import encoding_of

# A text statement is held in memory whole. This is some five million movements.
MAX_TEXT_BYTES = 2**30

# Fourteen digits keep an amount, in ten-thousandths, within 64 bits.
_AMOUNT = re.compile(r"[+-]?(?:0*\d{1,14}(?:\.\d*)?|\.\d+)", re.ASCII)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")


class DamageError(Exception):
    """Why a file cannot be read, and where. The caller adds the file's name."""

    def __init__(self, line: int | None, cause: str, remedy: str = "Get a fresh copy of the file.") -> None:
        super().__init__(cause)
        self.line, self.cause, self.remedy = line, cause, remedy


def read_text(path: Path) -> str:
    """Decode a file, with every kind of line ending as a line feed."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        cause = f"it is larger than the limit of {MAX_TEXT_BYTES // 2**30} GB for a statement"
        raise DamageError(None, cause, "Download it in shorter periods.")
    # Banks still write names in DOS code pages. A letter lost there changes no figure.
    return path.read_text(encoding_of(path), errors="replace").removeprefix("\ufeff")


def amount(text: str | None, line: int) -> int:
    """Read a decimal number as table money."""
    if not text:
        raise DamageError(line, "an amount is missing")
    if not _AMOUNT.fullmatch(text):
        raise DamageError(line, f"{text[:40]!r} is not an amount")
    return round(Decimal(text) * UNIT)


def day(text: str | None, line: int) -> date:
    """Read a date that starts with its year. A time and zone are ignored, as the bank's day counts."""
    if not text:
        raise DamageError(line, "a date is missing")
    found = _DATE.match(text)
    try:
        return date(*map(int, found.groups())) if found else date.fromisoformat(text)
    except ValueError:
        raise DamageError(line, f"{text[:40]!r} is not a date") from None


def words(*parts: str | None) -> str | None:
    """Join pieces of text with single spaces, each piece once. Nothing at all gives None."""
    return " ".join(" ".join(dict.fromkeys(filter(None, parts))).split()) or None
