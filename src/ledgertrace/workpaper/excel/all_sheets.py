"""The workbook's sheets in order, and those that record the scope of the work."""

from collections.abc import Iterator
from typing import Any

from ledgertrace.books.source import Source, Totals
from ledgertrace.review import entries
from ledgertrace.workpaper import words
from ledgertrace.workpaper.content import CAUTION, OBJECTIVE, Content
from ledgertrace.workpaper.excel.review_cells import HISTORY_HEADINGS, history_rows, sign_off_rows
from ledgertrace.workpaper.excel.sheet import Sheet, SheetRow, overflow_name, sheet_of
from ledgertrace.workpaper.excel.work_sheets import cash_sheets, finding_sheets, focus_sheets
from ledgertrace.workpaper.parts import limits, lists
from ledgertrace.workpaper.parts.cash import without_statement

# Excel shows about this many runs of line numbers in one wrapped cell.
_RANGES_IN_A_CELL = 100
_MOST_ACCOUNTS = 10


def build_sheets(content: Content) -> list[Sheet]:
    """Lay out the workbook. The summary comes first, and names each table that is cut short."""
    results = content.results
    sheets = [
        *finding_sheets(content),
        *(sheet for sheet in (*cash_sheets(content), *focus_sheets(content)) if sheet.rows),
        _population(content),
        Sheet("Checks", ("File", "Check", "Outcome", "Detail", "Lines"), list(_checks(content))),
        Sheet("Left out", ("File", "Sheet", "Reason", "Rows", "Lines"), list(_left_out(content))),
        *(sheet for sheet in map(sheet_of, (lists.merges(results), lists.cancelled(results))) if sheet.rows),
        _tests(content),
        *([sheet_of(limits.plantings(results))] if results.sensitivity else []),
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


def _summary(content: Content, sheets: list[Sheet]) -> Sheet:
    results, (first, last) = content.results, content.dates
    client = results.population.engagement.client
    rows: list[SheetRow] = [
        *([("Client", client)] if client else []),
        ("Objective", OBJECTIVE),
        ("Result", f"{content.headline} {CAUTION if content.cases else ''}".strip()),
        ("Primary findings", len(content.primary)),
        ("Secondary findings", len(content.cases) - len(content.primary)),
        *((f"Amount at risk {unit or ''}".strip(), amount) for unit, amount in content.at_risk.items()),
        ("Records tested", content.records),
        *([("Records repeated in overlapping exports", content.repeated)] if content.repeated else []),
        *((label, day) for label, day in (("First date", first), ("Last date", last)) if day),
        ("Tests run", len(content.run)),
        ("Tests not run", len(content.results.tests) - len(content.run)),
        ("Weak tests", len(content.weak)),
        *(
            (f"Would be unseen: {title.lower()}", words.sentence(forms))
            for title, forms in limits.blind_spots(results)
        ),
        *((f"Bank account {account.name}", account.verdict) for account in content.accounts[:_MOST_ACCOUNTS]),
        *([("No statement supplied", "; ".join(lacking))] if (lacking := without_statement(results)) else []),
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


def _contexts(content: Content) -> Sheet:
    models = [(c.finding.id, c.finding.pattern.contexts) for c in content.cases if c.finding.pattern]
    for method in content.results.methods:
        models.append((f"{method.book}: context-tree weighting", method.weighted_contexts))
        models.append((f"{method.book}: suffix tree", method.contexts))
    rows: list[SheetRow] = [
        (name, " then ".join(row.context[::-1]), row.follows, row.count, row.total, round(row.usual_share, 4))
        for name, contexts in models
        for row in contexts
    ]
    return Sheet("Contexts", ("Model of", "After", "Came next", "Times", "Out of", "Usual share"), rows)


def _triage(content: Content) -> Sheet:
    rows: list[SheetRow] = [
        (method.book, row.party, row.component, round(row.posterior, 4), "Yes" if row.queued else "No")
        for method in content.results.methods
        for row in method.triage
    ]
    return Sheet("Triage", ("Book", "Party", "Group", "Fit (posterior)", "Queued"), rows)


def _population(content: Content) -> Sheet:
    headings = ("File", "Format", "Kind of book", "Currency", "Records", "Debits", "Credits")
    rows: list[SheetRow] = [
        (
            *(source.file, source.format, source.kind.value, getattr(part, "currency", None)),
            *(part.records, part.debits, part.credits, source.first_date, source.last_date, source.sha256),
        )
        for source in content.report.inputs
        for part in list[Totals | Source](source.totals) or [source]
    ]
    return Sheet("Population", (*headings, "First date", "Last date", "SHA-256"), rows)


def _line_ranges_by_cell(lines: list[int]) -> list[str]:
    ranges = words.line_ranges(lines)
    starts = range(0, len(ranges), _RANGES_IN_A_CELL)
    return [", ".join(ranges[start : start + _RANGES_IN_A_CELL]) for start in starts] or [""]


def _checks(content: Content) -> Iterator[SheetRow]:
    for source in content.report.inputs:
        for check in source.checks:
            for lines in _line_ranges_by_cell(check.lines):
                yield source.file, check.name, check.outcome.capitalize(), check.detail, lines


def _left_out(content: Content) -> Iterator[SheetRow]:
    for source in content.report.inputs:
        for left in source.left_out:
            for part, lines in enumerate(_line_ranges_by_cell(left.lines)):
                yield source.file, left.sheet, left.reason, None if part else len(left.lines), lines


def _tests(content: Content) -> Sheet:
    results = content.results
    rows: list[SheetRow] = [
        (
            content.schemes[test.scheme].title,
            "Run" if test.status == "run" else "Not run",
            "\n".join(test.searched),
            test.reason and words.sentence(test.reason),
            "\n".join(
                f"{limits.form_title(results, planting)}: {planting.statement}"
                for planting in results.sensitivity
                if planting.scheme == test.scheme
            ),
            content.schemes[test.scheme].wording.criterion,
        )
        for test in content.results.tests
    ]
    return Sheet(
        "Tests", ("Test", "Status", "Searched", "Why not run", "What would be missed", "Criterion"), rows
    )


def _settings(content: Content) -> Sheet:
    settings = content.results.population.engagement.model_dump(exclude={"accounts"})
    return Sheet("Settings", ("Setting", "Value"), [("version", content.report.version), *_flatten(settings)])


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[SheetRow]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield from ((prefix + key, str(item)) for item in value)
        elif value is not None:
            yield prefix + key, value
