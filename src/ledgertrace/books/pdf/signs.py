"""The ways in which a statement's rows might be read: which of them are movements, and in which direction.

Each way has a `doubt`, which grows as it departs from what the statement's words and marks say. Doubt only
ranks the readings that the balances prove: up to 1 is common practice, and 3 goes against a printed word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.items import PrintedRow, Section
from ledgertrace.books.pdf.vocabulary import IN, OUT

# The more readings are tried, the likelier that a wrong one fits by chance. This allows a few thousand.
MAX_CHANGES = 24
REPEATED, UNPROVED = "listed a second time", "not a movement, as the balances show"

_MARKED = {"CR": IN, "DR": OUT}
_COLUMNS = {"in": IN, "out": OUT}


class Departure(NamedTuple):
    """Some rows, and what to do with them: `turn` them, `keep` them, or leave them out for this reason."""

    doubt: float
    action: str
    places: list[int]


class Signs(NamedTuple):
    """Each row's direction, and the rows that are left out with the reason."""

    doubt: float
    directions: list[int]
    left_out: dict[int, str]


def set_aside(row: PrintedRow) -> str | None:
    """Say why a row is taken to be no movement, unless the balances need it."""
    if words.DAILY_BALANCES.search(row.section.title):
        return "a daily balance"
    if words.PENDING.search(row.section.title):
        return "pending, not posted"
    return UNPROVED if row.loose else None


def sign_options(rows: Sequence[PrintedRow], is_card: bool, changed: int) -> Iterator[Signs]:
    """Give each reading that makes some number of changes to a plain one."""
    aside = {place: reason for place, row in enumerate(rows) if (reason := set_aside(row))}
    conventions = _conventions(rows, is_card)
    for changes in combinations(_departures(rows, aside) if changed else [], changed):
        left_out = dict(aside)
        turned: set[int] = set()
        for change in changes:
            if change.action == "turn":
                turned ^= set(change.places)
            elif change.action == "keep":
                left_out = {place: why for place, why in left_out.items() if place not in change.places}
            else:
                left_out |= dict.fromkeys(change.places, change.action)
        for directions, doubt in conventions.items():
            signs = [-way if place in turned else way for place, way in enumerate(directions)]
            yield Signs(doubt + sum(change.doubt for change in changes), signs, left_out)


def _conventions(rows: Sequence[PrintedRow], is_card: bool) -> dict[tuple[int, ...], float]:
    """Give the directions, and the doubt, for each meaning of an unmarked amount, with and without titles."""
    found: dict[tuple[int, ...], float] = {}
    for unmarked, by_title in product((IN, OUT), (True, False)):
        directions = tuple(_directions(rows, is_card, unmarked, by_title))
        doubt = _doubt(list(zip(rows, directions, strict=True)), is_card, by_title)
        found[directions] = min(doubt, found.get(directions, doubt))
    return found


def _directions(rows: Sequence[PrintedRow], is_card: bool, unmarked: int, by_title: bool) -> Iterator[int]:
    """Give each row's direction: by its CR or DR, then by its column or title, and then by its sign."""
    marks = {row.amount.mark for row in rows if row.column not in _COLUMNS and not row.loose}
    only_plus_is_marked = "-" not in marks and "" in marks
    minus_majority: Counter[object] = Counter()
    for row in rows:
        minus_majority[_group(row)] += 1 if row.amount.mark == "-" else -1
    for row in rows:
        mark = row.amount.mark
        titled = _COLUMNS.get(row.column) or by_title * words.direction(row.section.title, is_card)
        if mark in _MARKED:
            yield _MARKED[mark]
        elif titled:  # an amount that is marked unlike its neighbours is a reversal
            minus_wins_a_tie = titled == OUT and row.column not in _COLUMNS and not is_card
            is_usual = (mark == "-") == (minus_majority[_group(row)] + minus_wins_a_tie > 0)
            yield titled if is_usual else -titled
        else:
            yield -unmarked if mark == "-" or (mark == "+" and only_plus_is_marked) else unmarked


def _doubt(directed: list[tuple[PrintedRow, int]], is_card: bool, by_title: bool) -> float:
    """Say how far some rows' directions go against their titles and their signs."""
    doubt = 0.0
    if not by_title and any(way == -words.direction(row.section.title, is_card) for row, way in directed):
        doubt += 1.5
    # A bank's minus sign means money out. Cards differ, but on most it means money in.
    as_a_bank_signs = [
        way == (OUT if row.amount.mark == "-" else IN)
        for row, way in directed
        if row.amount.mark in ("-", "+") and row.column not in _COLUMNS
    ]
    if as_a_bank_signs and (2 * sum(as_a_bank_signs) < len(as_a_bank_signs)) != is_card:
        doubt += 0.25 if is_card else 3
    return doubt


def _group(row: PrintedRow) -> object:
    return row.column if row.column in _COLUMNS else row.section


def _departures(rows: Sequence[PrintedRow], aside: dict[int, str]) -> list[Departure]:
    sections: dict[Section, list[int]] = defaultdict(list)
    columns: dict[str, list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        if place not in aside:
            sections[row.section].append(place)
            columns[row.column].append(place)
    changes = [*_repeated_rows(rows, sections), *_reversible_groups(rows, sections, columns)]
    loose = [place for place, reason in aside.items() if reason == UNPROVED]
    if len(loose) > 1:
        changes.append(Departure(1.5, "keep", loose))
    undated = [place for places in sections.values() for place in places if not rows[place].date]
    second = [place for place in range(1, len(rows)) if rows[place].text is rows[place - 1].text]  # fees
    changes += [Departure(2, UNPROVED, places) for places in (undated, second) if places]
    changes += [
        Departure(2.5, UNPROVED, places)
        for places in sections.values()
        if 2 * len(places) < len(rows) - len(aside)
    ]
    # Interest and fees are often listed with no date.
    loose.sort(
        key=lambda place: (
            not any(word in words.squash("".join(rows[place].text)) for word in ("interest", "fee", "charge"))
        )
    )
    changes += [Departure(2, "keep", [place]) for place in loose[: MAX_CHANGES // 3]]
    changes += [Departure(2.25, UNPROVED, [place]) for place in undated[-MAX_CHANGES // 3 :]]
    return sorted(changes, key=lambda change: change.doubt)[:MAX_CHANGES]


def _repeated_rows(rows: Sequence[PrintedRow], sections: dict[Section, list[int]]) -> Iterator[Departure]:
    """Find cheques that are listed again by number, and sections that only repeat rows of others."""
    keys = [(row.date and row.date[:2], row.amount.value) for row in rows]
    everywhere = Counter(keys[place] for places in sections.values() for place in places)
    for number, (section, places) in enumerate(sections.items()):
        elsewhere = everywhere - Counter(keys[place] for place in places)
        repeated = []
        for place in places:
            if elsewhere[keys[place]] > 0:
                elsewhere[keys[place]] -= 1
                repeated.append(place)
        if repeated and words.CHEQUES.search(section.title) and len(repeated) * 2 > len(places):
            yield Departure(0.5, REPEATED, repeated)
        elif number and repeated == places:
            yield Departure(1, REPEATED, repeated)


def _reversible_groups(
    rows: Sequence[PrintedRow], sections: dict[Section, list[int]], columns: dict[str, list[int]]
) -> Iterator[Departure]:
    """Find the sections and columns whose direction no heading or mark settles."""
    for section, places in sections.items():
        if free := [p for p in places if rows[p].column not in _COLUMNS and not rows[p].amount.mark]:
            yield Departure(3 if words.direction(section.title) else 1, "turn", free)
    edges = sorted(int(column) for column in columns if column.lstrip("-").isdigit())
    if edges and edges[-1] - edges[0] > 20:  # money in and money out, under headings that were not understood
        middle = (edges[0] + edges[-1]) / 2
        yield Departure(1, "turn", [p for edge in edges if edge < middle for p in columns[str(edge)]])
    for column in _COLUMNS:
        if len({rows[place].amount.mark == "-" for place in columns.get(column, [])}) == 2:
            yield Departure(2, "turn", columns[column])
