"""Money, periods, odds and line numbers as the page and the workbook spell them."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from ledgertrace.books.money import spell
from ledgertrace.schemes.schedule import Figure, Money, Share
from ledgertrace.wording import short_date

# The models are approximations, so longer odds than these would be false precision.
_LONGEST_ODDS = 1_000_000
_LONGEST_FILE_NAME = 24
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def money(amount: Decimal, currency: str | None = None) -> str:
    """Write `EUR 18,250.00`, or the bare figure where the files name no currency."""
    return f"{currency}\N{NO-BREAK SPACE}{amount:,}" if currency else f"{amount:,}"


def figure(value: Figure | Decimal) -> str:
    """Write a figure as its type asks.

    >>> [figure(value) for value in (Money(12_345_000), Share(0.925), 1200, date(2025, 7, 5), None)]
    ['1,234.50', '92.50%', '1,200', '5 Jul 2025', '']
    """
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Money):
        return spell(value)
    if isinstance(value, Share):
        return f"{value:,.2%}"
    if isinstance(value, date):
        return short_date(value)
    return f"{value:,.12g}" if isinstance(value, float) else f"{value:,}"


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


def factor(weight: float) -> str:
    """Write what a term of evidence does to the odds, given its natural logarithm.

    >>> factor(3.0), factor(-7.0), factor(46.0)
    ('× 20', '÷ 1,100', '× 10²⁰')
    """  # noqa: RUF002
    sign = "\N{MULTIPLICATION SIGN}" if weight >= 0 else "\N{DIVISION SIGN}"
    if abs(weight) > math.log(_LONGEST_ODDS):
        return f"{sign} 10{str(round(abs(weight) / math.log(10))).translate(_RAISED)}"
    return f"{sign} {float(f'{math.exp(abs(weight)):.2g}'):,.7g}"


def line_ranges(lines: Iterable[int]) -> list[str]:
    """Shorten line numbers to runs, as in `["1-4", "9"]`."""
    held = set(lines)
    firsts, lasts = (sorted(line for line in held if line + step not in held) for step in (-1, 1))
    return [str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]


def places(locations: Iterable[tuple[str, str | None, int]]) -> str:
    """Write where some rows stand, given the file, sheet and line of each.

    >>> places([("gl.csv", None, 5), ("gl.csv", None, 4), ("bank.xlsx", "May", 88)])
    'bank.xlsx, May:88; gl.csv:4-5'
    """
    lines: dict[str, list[int]] = {}
    for file, sheet, line in locations:
        lines.setdefault(f"{file}, {sheet}" if sheet else file, []).append(line)
    return "; ".join(f"{name}:{', '.join(line_ranges(own))}" for name, own in sorted(lines.items()))


def short_names(files: Sequence[str]) -> dict[str, str]:
    """Number the files whose names are too long to cite on every row.

    >>> short_names(["gl.csv", "General ledger export FY2025 final.csv"])
    {'General ledger export FY2025 final.csv': 'file 2'}
    """
    numbered = enumerate(dict.fromkeys(files), 1)
    return {name: f"file {number}" for number, name in numbered if len(name) > _LONGEST_FILE_NAME}
