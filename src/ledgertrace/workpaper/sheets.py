"""What each sheet of the workbook holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ledgertrace.books.money import to_decimal
from ledgertrace.books.source import Source, Totals
from ledgertrace.review import entries
from ledgertrace.workpaper import words
from ledgertrace.workpaper.content import CAUTION, OBJECTIVE, Content
from ledgertrace.workpaper.review_cells import (
    HISTORY_HEADINGS,
    entry_cells,
    entry_headings,
    history_rows,
    sign_off_rows,
)
from ledgertrace.workpaper.rows import HEADINGS, Cell, cells, fair_share

Row = tuple[Cell, ...]

# A workbook takes a second to write for every few thousand rows. A longer table goes whole into a CSV file.
SHEET_ROWS = 5_000
# Excel shows about this many runs of line numbers in one wrapped cell.
_RANGES_IN_A_CELL = 100


@dataclass(frozen=True)
class Sheet:
    """A table. `excerpt` is what the workbook shows of it, where that is not simply its first rows."""

    name: str
    headings: Sequence[str]
    rows: list[Row]
    excerpt: list[Row] | None = None
    added: Sequence[str] = ()  # columns of entries beyond the usual ones

    @property
    def shown(self) -> list[Row]:
        """The rows that go into the workbook."""
        return self.rows[:SHEET_ROWS] if self.excerpt is None else self.excerpt

    @property
    def is_cut(self) -> bool:
        """Whether the workbook lacks some of the rows."""
        return len(self.shown) < len(self.rows)


def build_sheets(content: Content) -> list[Sheet]:
    """Lay out the workbook. The summary comes first, and names each table that is cut short."""
    results = content.results
    sheets = [
        _findings(content),
        _source_rows(content),
        _movements(content),
        _population(content),
        Sheet("Checks", ("File", "Check", "Outcome", "Detail", "Lines"), list(_checks(content))),
        Sheet("Left out", ("File", "Sheet", "Reason", "Rows", "Lines"), list(_left_out(content))),
        _tests(content),
        Sheet(
            "Routines",
            ("Routine", "Party", "Occurrences of the routine", "Why it was not flagged"),
            [
                (r.name, party, r.occurrences, r.reason)
                for r in content.results.routines
                for party in r.parties or [""]
            ],
        ),
        Sheet(
            "Accounts",
            ("Account", "Name", "Class", "Basis"),
            [(a.account, a.name, a.account_class.value, a.basis) for a in results.population.accounts],
        ),
        _contexts(content),
        _triage(content),
        _settings(content),
        Sheet("History", HISTORY_HEADINGS, history_rows(content.review)),
    ]
    return [_summary(content, sheets), *sheets]


def overflow_name(sheet: str) -> str:
    """Name the file that holds the whole of a table too long for its sheet."""
    return f"workpaper-{sheet.lower().replace(' ', '-')}.csv"


def _summary(content: Content, sheets: list[Sheet]) -> Sheet:
    first, last = content.dates
    client = content.results.population.engagement.client
    rows: list[Row] = [
        *([("Client", client)] if client else []),
        ("Objective", OBJECTIVE),
        ("Result", f"{content.headline} {CAUTION if content.cases else ''}".strip()),
        ("Primary findings", len(content.primary)),
        ("Secondary findings", len(content.cases) - len(content.primary)),
        *((f"Amount at risk {unit or ''}".strip(), amount) for unit, amount in content.at_risk.items()),
        ("Records tested", content.records),
        *((label, day) for label, day in (("First date", first), ("Last date", last)) if day),
        ("Tests run", len(content.run)),
        ("Tests not run", len(content.results.tests) - len(content.run)),
        ("Tests not shown to catch a planted scheme", len(content.weak)),
        ("Gaps in the population", len(content.gaps)),
        *(
            (
                f"Sheet {sheet.name}",
                f"Shows {len(sheet.shown):,} of {len(sheet.rows):,} rows. "
                f"All are in {overflow_name(sheet.name)}, beside this workbook.",
            )
            for sheet in sheets
            if sheet.is_cut
        ),
        *sign_off_rows(content.review),
    ]
    return Sheet(entries.SUMMARY, (entries.ITEM, entries.DETAIL), rows)


def _findings(content: Content) -> Sheet:
    entered = entry_headings(content.review, [*(case.finding.id for case in content.cases), *content.gone])
    headings = (
        *(
            entries.ID,
            "No.",
            "Tier",
            "Scheme",
            "Parties",
            "Amount at risk",
            "Currency",
            "First date",
            "Last date",
        ),
        *entered,
        *("p-value", "Source rows", entries.SEEN),
    )
    rows: list[Row] = [
        (
            *(
                found.id,
                case.number,
                found.tier.capitalize(),
                case.scheme.title,
                "; ".join(found.parties),
            ),
            *(found.amount or None, found.currency, found.first_date, found.last_date),
            *entry_cells(case.entries, entered),
            *(found.p_value, len(case.rows), found.summary),
        )
        for case, found in zip(content.cases, content.report.findings, strict=True)
    ]
    for finding_id, note in content.gone.items():
        known = {entries.ID: finding_id, "Tier": entries.GONE, **note.about, **note.entries}
        rows.append(tuple(entry_cells(known, headings)))
    return Sheet(entries.FINDINGS, headings, rows, excerpt=rows, added=entered[len(entries.ON_FINDINGS) :])


def _source_rows(content: Content) -> Sheet:
    present = {"file", "line"}.union(*(case.rows.columns for case in content.cases))
    columns = [name for name in HEADINGS if name in present]
    tables = [[(c.finding.id, c.number, *row) for row in cells(c.rows, columns)] for c in content.cases]
    share = fair_share([len(table) for table in tables], SHEET_ROWS)
    return Sheet(
        "Rows",
        (entries.ID, "No.", *(HEADINGS[name] for name in columns)),
        [row for table in tables for row in table],
        excerpt=[row for table in tables for row in table[:share]],
    )


def _movements(content: Content) -> Sheet:
    rows: list[Row] = [
        (case.finding.id, case.number, step.date, step.source, step.target, to_decimal(step.amount))
        for case in content.cases
        for step in case.finding.schedule
    ]
    return Sheet("Movements", (entries.ID, "No.", "Date", "From", "To", "Amount"), rows)


def _contexts(content: Content) -> Sheet:
    models = [(c.finding.id, c.finding.pattern.contexts) for c in content.cases if c.finding.pattern]
    for method in content.results.methods:
        models.append((f"{method.book}: context-tree weighting", method.weighted_contexts))
        models.append((f"{method.book}: suffix tree", method.contexts))
    rows: list[Row] = [
        (name, " then ".join(row.context[::-1]), row.follows, row.count, row.total, round(row.usual_share, 4))
        for name, contexts in models
        for row in contexts
    ]
    return Sheet("Contexts", ("Model of", "After", "Came next", "Times", "Out of", "Usual share"), rows)


def _triage(content: Content) -> Sheet:
    rows: list[Row] = [
        (method.book, row.party, row.component, round(row.posterior, 4), "Yes" if row.queued else "No")
        for method in content.results.methods
        for row in method.triage
    ]
    return Sheet("Triage", ("Book", "Party", "Group", "Fit (posterior)", "Queued"), rows)


def _population(content: Content) -> Sheet:
    headings = ("File", "Format", "Kind of book", "Currency", "Records", "Debits", "Credits")
    rows: list[Row] = [
        (
            *(source.file, source.format, source.kind.value, getattr(part, "currency", None)),
            *(part.records, part.debits, part.credits, source.first_date, source.last_date, source.sha256),
        )
        for source in content.report.inputs
        for part in list[Totals | Source](source.totals) or [source]
    ]
    return Sheet("Population", (*headings, "First date", "Last date", "SHA-256"), rows)


def _in_cells(lines: list[int]) -> list[str]:
    ranges = words.line_ranges(lines)
    starts = range(0, len(ranges), _RANGES_IN_A_CELL)
    return [", ".join(ranges[start : start + _RANGES_IN_A_CELL]) for start in starts] or [""]


def _checks(content: Content) -> Iterator[Row]:
    for source in content.report.inputs:
        for check in source.checks:
            for lines in _in_cells(check.lines):
                yield source.file, check.name, check.outcome.capitalize(), check.detail, lines


def _left_out(content: Content) -> Iterator[Row]:
    for source in content.report.inputs:
        for left in source.left_out:
            for part, lines in enumerate(_in_cells(left.lines)):
                yield source.file, left.sheet, left.reason, None if part else len(left.lines), lines


def _tests(content: Content) -> Sheet:
    rows: list[Row] = [
        (
            content.schemes[test.scheme].title,
            "Run" if test.status == "run" else "Not run",
            "\n".join(test.searched),
            test.reason and words.sentence(test.reason),
            "\n".join(size.statement for size in content.results.sensitivity if size.scheme == test.scheme),
            content.schemes[test.scheme].criterion,
        )
        for test in content.results.tests
    ]
    return Sheet(
        "Tests", ("Test", "Status", "Searched", "Why not run", "What would be missed", "Criterion"), rows
    )


def _settings(content: Content) -> Sheet:
    settings = content.results.population.engagement.model_dump(exclude={"accounts"})
    return Sheet("Settings", ("Setting", "Value"), [("version", content.report.version), *_flatten(settings)])


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[Row]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield from ((prefix + key, str(item)) for item in value)
        elif value is not None:
            yield prefix + key, value
