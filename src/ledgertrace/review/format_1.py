"""Start a record for a folder that has none, as release 0.1.0 wrote it, from the files that are there."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from ledgertrace.review import entries
from ledgertrace.review.editions import WorkbookLayout
from ledgertrace.review.entries import FINDINGS, ID, ReviewEntries
from ledgertrace.review.record import Record
from ledgertrace.review.spreadsheet import SavedWorkbook, UnreadableError
from ledgertrace.review.subjects import Subject, coverage, finding_digest, results_digest, row_mark
from ledgertrace.review.succession import put_under_review

_SHEETS = {
    "Summary": "Item|Detail",
    FINDINGS: "Finding id|No.|Tier|Scheme|Parties|Amount at risk|Currency|First date|Last date|Disposition|"
    "Notes|Preparer|Prepared on|Reviewer|Reviewed on|p-value|Source rows|What was seen",
    "Rows": "Finding id|No.|File|Sheet|Line|Date|Value date|Step|Entry|Type|Account|Account name|Party|Payer|"
    "State|Value|Debit|Credit|Amount|Balance|Currency|Reference|Receipt|Matching|Due|User|Memo",
    "Movements": "Finding id|No.|Date|From|To|Amount",
    "Population": "File|Format|Kind of book|Currency|Records|Debits|Credits|First date|Last date|SHA-256",
    "Checks": "File|Check|Outcome|Detail|Lines",
    "Left out": "File|Sheet|Reason|Rows|Lines",
    "Tests": "Test|Status|Searched|Why not run|What would be missed|Criterion",
    "Routines": "Routine|Party|Occurrences of the routine|Why it was not flagged",
    "Accounts": "Account|Name|Class|Basis",
    "Contexts": "Model of|After|Came next|Times|Out of|Usual share",
    "Triage": "Book|Party|Group|Fit (posterior)|Queued",
    "Settings": "Setting|Value",
}
LAYOUT: WorkbookLayout = {sheet: headings.split("|") for sheet, headings in _SHEETS.items()}


def adopt(record: Record, report: Mapping[str, Any], workbook: SavedWorkbook | None) -> None:
    """Put under review the results in a `findings.json`, so that the workbook's entries can attach to them.

    The inputs may be gone, so each finding's rows are taken from the workbook.
    """
    marks: dict[str, set[str]] = defaultdict(set)
    with suppress(UnreadableError):
        for row in workbook.table("Rows", ID, LAYOUT["Rows"], exact=True) if workbook else []:
            with suppress(InvalidOperation, ValueError):
                marks[row.get(ID, "")].add(_mark(row))
    subjects = [
        Subject(
            found["id"],
            "finding",
            found["scheme"],
            {
                "Scheme": found["scheme"].capitalize(),
                "Parties": "; ".join(found["parties"]),
                entries.SEEN: found["summary"],
            },
            frozenset(marks[found["id"]]),
            finding_digest(found),
        )
        for found in report["findings"]
    ]
    put_under_review(record, subjects, results_digest(report), coverage(report))


def _mark(row: ReviewEntries) -> str:
    money = row.get("Amount") or row.get("Debit") or row.get("Credit")
    value = float(row["Value"]) if "Value" in row else None
    others = row.get("Party"), row.get("Step"), row.get("State"), value
    return row_mark(row.get("Date"), Decimal(money) if money else None, *others)
