"""The sheets that an auditor works through: the findings, the reconciliation and the focus list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ledgertrace.review import entries
from ledgertrace.review.entries import Review
from ledgertrace.workpaper import words
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.excel.review_cells import entry_cells, entry_headings
from ledgertrace.workpaper.excel.sheet import Sheet, SheetRow, share_of_a_sheet, sheet_of, stacked
from ledgertrace.workpaper.parts import cash, lists, story
from ledgertrace.workpaper.parts.case import Case
from ledgertrace.workpaper.parts.keys import focus_id
from ledgertrace.workpaper.tables.exhibit import Exhibit, Field
from ledgertrace.workpaper.tables.rows import HEADINGS, CellValue, cells

# The schedules of all schemes share these columns, so they come before each scheme's own.
_STEP = ("Step no.", "Group", "Date", "Role", "From", "To", "Amount", entries.VOUCHED, "Source", "Support")


def finding_sheets(content: Content) -> Iterator[Sheet]:
    """Give the findings, then their schedules, totals, evidence, requests and source rows."""
    cases = content.cases
    yield _findings(content)
    if cases:
        yield _schedules(cases)
        yield stacked("Schedule totals", [(_finding_labels(case), case.totals) for case in cases])
        if grouped := [case for case in cases if len(case.groups)]:
            yield stacked("Schedule groups", [(_finding_labels(case), case.groups) for case in grouped])
        yield stacked("Evidence", [(_finding_labels(case), _evidence(case)) for case in cases])
        asked = [
            (case.finding.id, case.number, kind, words.sentence(text))
            for case in cases
            for kind, texts in (("Confirm", [case.confirmation]), ("Request", case.finding.measures.requests))
            for text in filter(None, texts)
        ]
        yield Sheet("Requests", (entries.ID, "No.", "Action", "What, and from whom"), list[SheetRow](asked))
    yield _source_rows(cases)


def cash_sheets(content: Content) -> Iterator[Sheet]:
    """Give the reconciliation, the balances and the dealings between companies."""
    accounts, results = content.accounts, content.results
    listing = [
        Field("Account", [account.name for account in accounts]),
        Field("Statement", [account.reconciliation.statement for account in accounts]),
        Field("Currency", [account.reconciliation.currency for account in accounts]),
        Field("Bank lines", [account.reconciliation.bank_lines for account in accounts]),
        Field("Tied", [account.reconciliation.matched for account in accounts]),
        Field("Agrees", ["Yes" if account.agrees else "No" for account in accounts]),
        Field("Result", [account.verdict for account in accounts]),
    ]
    yield _with_entries(Exhibit("Reconciliations", listing), [a.id for a in accounts], content.review)
    yield stacked(
        "Unmatched",
        [
            ({entries.ID: a.id, "Account": a.name}, _with_ticks(a.unmatched, a.id, content.review))
            for a in accounts
        ],
    )
    yield stacked("Proof of cash", [({"Account": account.name}, account.proof) for account in accounts])
    yield stacked("Posting lags", [({"Account": account.name}, account.lags) for account in accounts])
    yield stacked("Payers", [({"Account": account.name}, account.payers) for account in accounts])
    yield sheet_of(cash.balances(results))
    yield sheet_of(cash.intercompany(results))


def focus_sheets(content: Content) -> Iterator[Sheet]:
    """Give the focus list, the related parties and the changes since the baseline, each with its rows."""
    results = content.results
    ids = [focus_id(item.kind, item.subject) for item in results.focus]
    yield _with_entries(lists.focus(results), ids, content.review)
    ranked = [(rank, item) for rank, item in enumerate(results.focus, 1) if not item.finding]
    yield stacked(
        "Focus rows", [({"Rank": rank, "Who": item.name}, lists.focus_rows(item)) for rank, item in ranked]
    )
    yield sheet_of(lists.related_totals(results))
    yield stacked(
        "Related dealings", [({"Party": party.name}, lists.related(party)) for party in results.related]
    )
    yield stacked("Baseline", [({"Book": each.book}, lists.changes(each)) for each in results.baselines])
    flows = [flow for each in results.baselines for flow in each.changes]
    yield stacked("Baseline rows", [({"Change": flow.statement}, lists.flow_rows(flow)) for flow in flows])


def _finding_labels(case: Case) -> dict[str, CellValue]:
    return {entries.ID: case.finding.id, "No.": case.number}


def _findings(content: Content) -> Sheet:
    entered = entry_headings(content.review, [*(case.finding.id for case in content.cases), *content.gone])
    about = ("No.", "Tier", "Scheme", "Parties", "Amount at risk", "Currency", "First date", "Last date")
    later = ("p-value", "Source rows", entries.SEEN, "Form", "Company", "Figures")
    headings = (entries.ID, *about, *entered, *later)
    rows: list[SheetRow] = []
    for case in content.cases:
        found = case.finding
        figures = "\n".join(f"{heading}: {text}" for heading, text in case.figures.items())
        rows.append(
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
                *(found.p_value, len(case.rows), case.story, case.form.title, found.company, figures),
            )
        )
    for finding_id, note in content.gone.items():
        known = {entries.ID: finding_id, "Tier": entries.GONE, **note.about, **note.entries}
        rows.append(tuple(entry_cells(known, headings)))
    return Sheet(entries.FINDINGS, headings, rows, excerpt=rows, added=entered[len(entries.ON_FINDINGS) :])


def _schedules(cases: Sequence[Case]) -> Sheet:
    parts = [
        (_finding_labels(case), _with_ticks(case.schedule, case.finding.id, case.review)) for case in cases
    ]
    whole = stacked("Schedule", parts)
    first = [heading for heading in (entries.ID, "No.", *_STEP) if heading in whole.headings]
    headings = [*first, *(h for h in whole.headings if h not in (*first, entries.ROW_KEY)), entries.ROW_KEY]
    order = [whole.headings.index(heading) for heading in headings]
    rows = [tuple(row[at] for at in order) for row in whole.rows]
    share = share_of_a_sheet([len(case.schedule) for case in cases])
    excerpt, start = [], 0
    for case in cases:
        excerpt += [rows[start + at] for at in case.steps_shown(share)]
        start += len(case.schedule)
    return Sheet("Schedule", headings, rows, excerpt)


def _source_rows(cases: Sequence[Case]) -> Sheet:
    present = {"file", "line"}.union(*(case.rows.columns for case in cases))
    columns = [name for name in HEADINGS if name in present]
    tables = [[(c.finding.id, c.number, *row) for row in cells(c.rows, columns)] for c in cases]
    share = share_of_a_sheet([len(table) for table in tables])
    return Sheet(
        "Rows",
        (entries.ID, "No.", *(HEADINGS[name] for name in columns)),
        [row for table in tables for row in table],
        excerpt=[
            table[at] for case, table in zip(cases, tables, strict=True) for at in case.rows_shown(share)
        ],
    )


def _evidence(case: Case) -> Exhibit:
    terms = case.reasons
    return Exhibit(
        "Evidence",
        [
            Field("Reason", [term.name for term in terms]),
            Field("Kind", [story.KINDS[term.kind] for term in terms]),
            Field("In words", [term.detail for term in terms]),
            Field("Effect on the odds", [words.factor(term.weight) for term in terms]),
        ],
    )


def _with_ticks(exhibit: Exhibit, subject: str, review: Review) -> Exhibit:
    """Add the columns by which a reviewer's tick marks are shown and read back."""
    keys, ticks = [] if exhibit.keys is None else list(exhibit.keys), review.vouched(subject)
    marks = Field(entries.VOUCHED, [ticks.get(key) for key in keys], keep_if_empty=True)
    return replace(exhibit, fields=[*exhibit.fields, marks, Field(entries.ROW_KEY, keys)])


def _with_entries(exhibit: Exhibit, ids: Sequence[str], review: Review) -> Sheet:
    """Add each row's id, and the columns for its disposition, notes and signatures."""
    entered = entry_headings(review, ids)
    rows: list[SheetRow] = [
        (name, *row, *entry_cells(review.entries(name), entered))
        for name, row in zip(ids, exhibit.cells(), strict=True)
    ]
    headings = (entries.ID, *exhibit.headings, *entered)
    return Sheet(exhibit.sheet, headings, rows, excerpt=rows, added=entered[len(entries.ON_FINDINGS) :])
