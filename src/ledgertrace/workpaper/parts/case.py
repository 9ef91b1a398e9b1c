"""One finding as the page, the app and the workbook show it. Nothing is worked out until it is asked for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest

import polars as pl

from ledgertrace.evidence.terms import Term
from ledgertrace.review.entries import Review, ReviewEntries
from ledgertrace.schemes.results import Finding
from ledgertrace.schemes.schedule import Figure, Step
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.schemes.wording import Form
from ledgertrace.wording import COMPANY
from ledgertrace.workpaper import words
from ledgertrace.workpaper.parts import story
from ledgertrace.workpaper.parts.curves import Graph, graphs
from ledgertrace.workpaper.parts.keys import step_keys
from ledgertrace.workpaper.tables.exhibit import Exhibit, Field, field_of
from ledgertrace.workpaper.tables.records import records_exhibit
from ledgertrace.workpaper.tables.rows import readable

RowLocation = tuple[str, str | None, int]  # file, sheet and line


def in_file_order(places: Iterable[RowLocation]) -> list[RowLocation]:
    """Sort the places of some rows. Figures that share a line cite it once."""
    return sorted(set(places), key=lambda at: (at[0], at[1] or "", at[2]))


@dataclass(frozen=True)
class Case:
    """A finding with its place in the queue, the words of its scheme and its review."""

    number: int
    finding: Finding
    scheme: Scheme
    review: Review

    @property
    def form(self) -> Form:
        """The way in which the scheme was run."""
        return self.scheme.forms[self.finding.form]

    @property
    def entries(self) -> ReviewEntries:
        """What reviewers have entered against it."""
        return self.review.entries(self.finding.id)

    @property
    def disposition(self) -> str:
        """The disposition that stands."""
        return self.review.disposition(self.finding.id)

    @property
    def story(self) -> str:
        """What was seen, in a paragraph."""
        return story.story(self.finding, self.scheme)

    @property
    def confirmation(self) -> str:
        """Whom to send confirmations to."""
        return story.confirmation(self.finding, self.scheme)

    @property
    def figures(self) -> dict[str, str]:
        """What the schedule adds up to, by heading."""
        figures, currency = self.finding.measures.figures, self.finding.currency
        return {name: story.written(value, currency) for name, value in figures.items() if value is not None}

    @property
    def reasons(self) -> list[Term]:
        """The named terms of evidence that are worth reading."""
        return story.reasons(self.finding)

    @property
    def decided_by(self) -> str:
        """The kind of evidence that weighs most."""
        return story.decided_by(self.finding)

    @property
    def graphs(self) -> list[Graph]:
        """The money over time."""
        return graphs(self.finding)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The source records that the schedule cites, in date order."""
        return readable(self.finding.rows)

    @cached_property
    def records(self) -> Exhibit:
        """The same records as a table."""
        return records_exhibit(self.rows, "Rows")

    def locate(self, ids: Iterable[int]) -> list[RowLocation]:
        """Give the places of some cited rows."""
        return in_file_order(self._locations[row] for row in ids)

    @cached_property
    def schedule(self) -> Exhibit:
        """Every step, with all of its columns."""
        return self._schedule(self._columns)

    @cached_property
    def steps(self) -> Exhibit:
        """The schedule for a page, without the figures that `groups` shows, or the client's own name."""
        whole = self._schedule([c for c in self._columns if c.heading not in self._group_figures])
        fields = [
            replace(column, values=[None if name == COMPANY else name for name in column.values])
            if column.joined_by
            else column
            for column in whole.fields
            if column.heading != "Group" or len(self._groups) > 1
        ]
        return replace(whole, fields=fields)

    @cached_property
    def totals(self) -> Exhibit:
        """Each role with its meaning, and the number and sum of its steps."""
        by_role = self._by_role(self.finding.schedule)
        return Exhibit(
            "Schedule totals",
            [
                Field("Role", [role.capitalize() for role in by_role], "code"),
                Field("Meaning", [words.sentence(self.scheme.wording.roles[role]) for role in by_role]),
                Field("Steps", [len(amounts) for amounts in by_role.values()], "number"),
                Field("Total", [sum(amounts) or None for amounts in by_role.values()], "money"),
            ],
        )

    @cached_property
    def groups(self) -> Exhibit:
        """Each numbered trip, advance, lap or reporting date, with its total in each role."""
        groups = [[self.finding.schedule[at] for at in positions] for positions in self._groups.values()]
        sums = [self._by_role(steps) for steps in groups]
        figures = [field_of(heading, values) for heading, values in self._group_figures.items()]
        return Exhibit(
            "Schedule groups",
            [
                Field("Group", list(self._groups), "code", title="No."),
                *(column for column in figures if column.kind == "date"),
                Field("First step", [steps[0].date for steps in groups], "date"),
                Field("Last step", [steps[-1].date for steps in groups], "date"),
                Field("Steps", [len(steps) for steps in groups], "number"),
                *(
                    Field(
                        role.capitalize(),
                        [sum(own.get(role, ())) or None for own in sums],
                        "money",
                        adds_up=True,
                    )
                    for role in self._by_role(self.finding.schedule)
                ),
                *(column for column in figures if column.kind != "date"),
            ],
        )

    @property
    def shares_days(self) -> bool:
        """Whether some steps fall on one day, and so have no order among themselves."""
        days = [step.date for step in self.finding.schedule if step.date]
        return len(set(days)) < len(days)

    def steps_shown(self, limit: int) -> Sequence[int]:
        """Choose the steps of a schedule that is too long for the page, sharing the room among its names."""
        return _shared_among_owners([(step.source, step.target) for step in self.finding.schedule], limit)

    def rows_shown(self, limit: int) -> Sequence[int]:
        """Do the same for the source rows."""
        if len(self.rows) <= limit:
            return range(len(self.rows))
        names = [self.rows[name].to_list() for name in ("party", "account") if name in self.rows.columns]
        return _shared_among_owners(list(zip(*names, self.rows["file"], strict=True)), limit)

    @cached_property
    def _locations(self) -> dict[int, RowLocation]:
        places = self.finding.rows.select("id", "file", "sheet", "line").iter_rows()
        return {row: (file, sheet, line) for row, file, sheet, line in places}

    @cached_property
    def _groups(self) -> dict[int, list[int]]:
        positions = defaultdict(list)
        for at, step in enumerate(self.finding.schedule):
            if step.group is not None:
                positions[step.group].append(at)
        return dict(sorted(positions.items()))

    @cached_property
    def _columns(self) -> list[Field]:
        schedule = self.finding.schedule
        headings = dict.fromkeys(heading for step in schedule for heading in step.details)
        details = {heading: [step.details.get(heading) for step in schedule] for heading in headings}
        columns = (field_of(*pair) for pair in (*details.items(), *self.finding.measures.running.items()))
        return [column for column in columns if not column.is_empty]

    @cached_property
    def _group_figures(self) -> dict[str, list[Figure]]:
        """Find the columns that hold one figure for each group, such as a reporting date's balance."""
        if not 1 < len(self._groups) < sum(map(len, self._groups.values())) == len(self.finding.schedule):
            return {}
        found = {}
        for column in self._columns:
            blanks = {None} if column.heading in self.finding.measures.running else set()
            held = [{column.values[at] for at in own} - blanks for own in self._groups.values()]
            is_cumulative = column.heading.endswith(" so far")
            if not (column.is_note or is_cumulative) and all(len(values) <= 1 for values in held):
                found[column.heading] = [next(iter(values), None) for values in held]
        return found  # type: ignore[return-value]

    def _by_role(self, steps: Sequence[Step]) -> dict[str, list[int]]:
        amounts = {
            role: [step.amount for step in steps if step.role == role] for role in self.scheme.wording.roles
        }
        return {role: own for role, own in amounts.items() if own}

    def _schedule(self, columns: Sequence[Field]) -> Exhibit:
        steps = self.finding.schedule
        roles = [step.role.capitalize() for step in steps]
        return Exhibit(
            "Schedule",
            [
                Field("Step no.", range(1, len(steps) + 1), "code", title="No."),
                Field("Group", [step.group for step in steps], "code", title=self.scheme.wording.group),
                Field("Date", [step.date for step in steps], "date"),
                Field("Role", roles, title="Step"),
                Field("From", [step.source for step in steps], joined_by=" from "),
                Field("To", [step.target for step in steps], joined_by=" to "),
                *(column for column in columns if column.is_note),
                Field("Amount", [step.amount or None for step in steps], "money", adds_up=True),
                *(column for column in columns if not column.is_note),
                Field("Source", [self._places_of(step.rows) for step in steps], "place"),
                Field("Support", [self._places_of(step.support) for step in steps], "place", is_note=True),
            ],
            keys=step_keys(steps),
            total_by=roles,
        )

    def _places_of(self, ids: Iterable[int]) -> str | None:
        return words.places(self._locations[row] for row in ids) or None


def _shared_among_owners(owners: Sequence[object], limit: int) -> Sequence[int]:
    """Take each owner's first row, then each one's second, and so on, so that none is crowded out."""
    if len(owners) <= limit:
        return range(len(owners))
    positions = defaultdict(list)
    for at, owner in enumerate(owners):
        positions[owner].append(at)
    taken = [
        at
        for at in chain.from_iterable(zip_longest(*(p[:limit] for p in positions.values())))
        if at is not None
    ]
    return sorted(taken[: max(limit, len(positions))])
