"""The wording and size of checks: figures that a file states against those that its records give."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.books.source import Check

# A check states its full count, and lists at most this many lines and examples.
MAX_LINES = 200
MAX_EXAMPLES = 5


class Comparison(NamedTuple):
    """A figure as stated at some line, and as worked out from the records."""

    what: str
    stated: int | str
    found: int
    line: int
    is_money: bool = True

    @classmethod
    def of_count(cls, what: str, stated: str, found: int, line: int) -> "Comparison":
        """Compare a whole number. Text that is no number agrees with nothing."""
        is_number = stated.lstrip("+-").isdecimal() and len(stated) < 30 and stated[1:2] not in ("+", "-")
        return cls(what, int(stated) if is_number else stated[:30], found, line, is_money=False)

    def __str__(self) -> str:
        stated, found = (spell(int(n)) if self.is_money else n for n in (self.stated, self.found))
        return f"the {self.what} is stated as {stated}, but is recomputed as {found}"


def compare(name: str, figures: Sequence[Comparison]) -> list[Check]:
    """Sum up some comparisons in one check, or in none if the file states no such figure."""
    if differing := [figure for figure in figures if figure.stated != figure.found]:
        detail = (
            f"Figures that do not agree: {len(differing):,} of {len(figures):,}; {examples(differing, '; ')}."
        )
        return [flag(name, "gap", detail, (figure.line for figure in differing))]
    detail = (
        f"Recomputed from the records, every such figure agrees with the file ({len(figures):,} checked)."
    )
    return [Check(name=name, outcome="agrees", detail=detail)] if figures else []


def flag(name: str, outcome: Literal["gap", "note"], detail: str, lines: Iterable[int]) -> Check:
    """Make a check that points at the first of some lines."""
    ordered = (lines if isinstance(lines, pl.Series) else pl.Series(list(lines))).unique().sort()
    if len(ordered) > MAX_LINES:
        detail += f" The first {MAX_LINES} of {len(ordered):,} lines are listed."
    return Check(name=name, outcome=outcome, detail=detail, lines=ordered.head(MAX_LINES).to_list())


def examples(items: Sequence[object], separator: str = ", ", total: int | None = None) -> str:
    """Spell out the first few items, and count the rest of `total`."""
    shown = [str(item) for item in items[:MAX_EXAMPLES]]
    rest = (total or len(items)) - len(shown)
    return separator.join([*shown, f"and {rest:,} more"] if rest else shown)
