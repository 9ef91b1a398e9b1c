"""Pages and statements that a PDF lacks, or that could not be read."""

from itertools import pairwise

from ledgertrace.books.completeness.report import examples
from ledgertrace.books.pdf.items import PrintedItem
from ledgertrace.books.pdf.labels import Stated
from ledgertrace.books.pdf.lines import TextLine
from ledgertrace.books.pdf.parts import PAGE_NUMBER
from ledgertrace.books.pdf.proof import Proof
from ledgertrace.books.source import Check
from ledgertrace.books.structured.fields import DamageError

OTHER_FORMAT = "Supply every page, or download the statement as CSV, OFX, CAMT or MT940."


def name_pages(numbers: list[int], before: str = "") -> str:
    """Name some pages after a few words, or give nothing if there are none."""
    return f"{before}page{'s' * (len(numbers) > 1)} {examples(numbers)}" if numbers else ""


def missing_pages(lines: list[TextLine], pictures: list[int], is_whole: bool) -> list[Check]:
    """Report pages that the printed numbers show to be missing, and pages that could not be read."""
    printed = {line.page: found for line in lines if (found := PAGE_NUMBER.search(line.text))}
    runs: list[list[tuple[int, int, int]]] = []
    for page, found in printed.items():
        if not runs or int(found[1]) <= runs[-1][-1][1]:
            runs.append([])
        runs[-1].append((page, int(found[1]), int(found[2])))
    missing: list[int] = []
    for run in runs:  # a page with no number, such as a cover, still counts
        ends = [(0, 0), *(one[:2] for one in run), (lines[-1].page + 1, run[-1][2] + 1)]
        for (page, number), (next_page, next_number) in pairwise(ends):
            missing += range(number + next_page - page, next_number)
    checks = []
    if missing and not is_whole:
        cause = (
            f"by the printed numbers it lacks {name_pages(missing)}, and no totals show that no row is lost"
        )
        raise DamageError(None, cause, OTHER_FORMAT)
    if missing:
        detail = (
            f"By the printed numbers the file lacks {name_pages(missing)}, but the rows add up as they are."
        )
        checks.append(Check(name="Pages", outcome="note", detail=detail))
    if not is_whole:
        detail = (
            "A statement lacks an opening or a closing balance, and has no totals. Its running balances "
            "agree, but cannot show that no row is missing before the first or after the last."
        )
        checks.append(Check(name="Printed figures", outcome="note", detail=detail))
    if pictures:
        detail = f"There is only a scanned image on {name_pages(pictures)}. Any rows there were not read."
        checks.append(Check(name="Pages", outcome="gap", detail=detail))
    return checks


def unread_statements(items: list[PrintedItem], proofs: list[Proof]) -> list[Check]:
    """Report an opening and a closing balance that differ, and that no rows account for."""
    known = {abs(end) for proof in proofs for end in (proof.opening, proof.closing) if end is not None}
    ends = [item for item in items if isinstance(item, Stated) and item.role in ("opening", "closing")]
    unread = [
        f"from {first.amount.text} to {second.amount.text} on page {first.line.page}"
        for first, second in pairwise(ends)
        if (first.role, second.role) == ("opening", "closing")
        and first.amount.value != second.amount.value
        and second.amount.value not in known
    ]
    detail = f"No rows explain why a balance moves, so some may be missing: {examples(unread, '; ')}."
    return [Check(name="Printed figures", outcome="gap", detail=detail)] if unread else []
