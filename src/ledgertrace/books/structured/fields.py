"""Text, amounts and dates as structured files write them, and the error for a file that is not whole."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from ledgertrace.books.money import UNIT
from ledgertrace.books.tables.grids.text import encoding_of

# A text statement is held in memory whole. This is some five million movements.
MAX_TEXT_BYTES = 2**30
# Of a line, or of a record with its continuations. No format allows a hundredth of this.
MAX_LINE = 100_000

# Fourteen digits keep an amount, in ten-thousandths, within 64 bits.
_AMOUNT = re.compile(r"[+-]?(?:0*\d{1,14}(?:\.\d*)?|\.\d+)", re.ASCII)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")


class DamageError(Exception):
    """Why a file cannot be read, and where. The caller adds the file's name."""

    def __init__(self, line: int | None, cause: str, remedy: str = "Get a fresh copy of the file.") -> None:
        super().__init__(cause)
        self.line, self.cause, self.remedy = line, cause, remedy


class DateOrderError(DamageError):
    """Dates that can be read in several orders."""

    def __init__(self, orders: Sequence[str]) -> None:
        super().__init__(None, f"its dates could be {' or '.join(orders)}, and nothing in it shows which")
        self.orders = orders


def _open(path: Path, encoding: str | None = None) -> TextIO:
    if path.stat().st_size > MAX_TEXT_BYTES:
        cause = f"it is larger than the limit of {MAX_TEXT_BYTES // 2**30} GB for this format"
        raise DamageError(None, cause, "Download it in shorter periods.")
    # Banks still write names in DOS code pages. A letter lost there changes no figure.
    return path.open(encoding=encoding or encoding_of(path), errors="replace")


def read_text(path: Path) -> str:
    """Decode a file, with every kind of line ending as a line feed."""
    with _open(path) as file:
        return file.read().removeprefix("\ufeff")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Give each line that is not blank, with its number."""
    with _open(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
            check_length(line, number)
            if (text := line.removeprefix("\ufeff").rstrip("\n\x1a\0")).strip():
                yield number, text


def check_length(text: str, line: int) -> None:
    """Refuse a line or a record that is too long to be of its format."""
    if len(text) > MAX_LINE:
        raise DamageError(line, f"it is longer than the limit of {MAX_LINE:,} characters")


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


def serial_number(text: str | None) -> int | None:
    """Read the number of a statement or a page. Zero, which some banks always write, is no number."""
    return int(text) or None if text and re.fullmatch(r"\d{1,18}", text, re.ASCII) else None


def join_text(*parts: str | None) -> str | None:
    """Join pieces of text with single spaces, each piece once. Nothing at all gives None."""
    return " ".join(" ".join(dict.fromkeys(filter(None, parts))).split()) or None
