"""Money, periods, odds and line numbers as the page and the workbook spell them."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

import numpy as np

from ledgertrace.wording import short_date

# The models are approximations, so longer odds than these would be false precision.
_LONGEST_ODDS = 1_000_000


def money(amount: Decimal, currency: str | None = None) -> str:
    """Write `EUR 18,250.00`, or the bare figure where the files name no currency."""
    return f"{currency}\N{NO-BREAK SPACE}{amount:,}" if currency else f"{amount:,}"


def period(first: date | None, last: date | None) -> str:
    """Write a stretch of days, or say that there are none."""
    if first is None or last is None:
        return "Not dated"
    return short_date(first) if first == last else f"{short_date(first)} to {short_date(last)}"


def label(text: str) -> str:
    """Give a phrase its capital. A first word that is a file's name keeps its case."""
    return text if "." in text.partition(" ")[0].rstrip(".") else text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """Give a clause its capital and its full stop."""
    return label(text) + ("" if text.endswith((".", "?")) else ".")


def odds(p_value: float) -> str:
    """Say how often chance alone would give evidence this strong."""
    if p_value * _LONGEST_ODDS <= 1:
        return "fewer than 1 scan in a million"
    if p_value > 0.5:
        return "most scans"
    return f"about 1 scan in {float(f'{1 / p_value:.2g}'):,.0f}"


def line_ranges(lines: Iterable[int]) -> list[str]:
    """Shorten line numbers to runs, as in `["1-4", "9"]`."""
    ordered = np.unique(np.fromiter(lines, dtype=np.int64))
    if not len(ordered):
        return []
    breaks = np.diff(ordered) > 1
    firsts, lasts = ordered[np.r_[True, breaks]].tolist(), ordered[np.r_[breaks, True]].tolist()
    return [str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]
