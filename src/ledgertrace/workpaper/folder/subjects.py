"""A scan's results as the review record knows them."""

from collections.abc import Iterator

import polars as pl

from ledgertrace.books.money import to_decimal
from ledgertrace.review import entries
from ledgertrace.review.subjects import Subject, finding_digest, row_mark
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.parts.keys import focus_id, reconciliation_id

_MARKED_BY = ("date", "amount", "party", "step", "state", "value")
# The earliest rows of a long list are enough to know it again.
_MOST_ROWS = 500


def subjects(content: Content) -> list[Subject]:
    """List all that can be given a disposition or a note. Of two with one id, the first stands for both."""
    found: dict[str, Subject] = {}
    for subject in (*_findings(content), *_focus(content), *_reconciliations(content)):
        found.setdefault(subject.id, subject)
    return list(found.values())


def _findings(content: Content) -> Iterator[Subject]:
    for found, reported in zip(content.results.findings, content.report.findings, strict=True):
        about = _about(content.schemes[found.scheme].title, "; ".join(found.parties), reported.summary)
        seen = finding_digest(reported.model_dump(mode="json", exclude={"rows", "schedule"}))
        yield Subject(found.id, "finding", found.scheme, about, _row_marks(found.rows), seen)


def _focus(content: Content) -> Iterator[Subject]:
    for item in content.results.focus:
        name, rows = focus_id(item.kind, item.subject), item.ledger.rows(item.ids.sort().head(_MOST_ROWS))
        # With a kind of its own, an item's notes can pass to no other party.
        yield Subject(
            name, name, "", _about("Focus list", item.name, item.reason), _row_marks(rows), f"{item.amount}"
        )


def _reconciliations(content: Content) -> Iterator[Subject]:
    for reconciled in content.results.reconciliations:
        name, items = (
            reconciliation_id(reconciled.account, reconciled.statement_account),
            reconciled.unmatched,
        )
        tied = f"{reconciled.matched:,} of {reconciled.bank_lines:,}"
        seen = f"{tied} lines were tied, and {len(items):,} items left."
        months = reconciled.months.select(
            date="month", amount=pl.col("bank_receipts") - pl.col("bank_payments")
        )
        about = _about("Reconciliation", reconciled.account_name or reconciled.statement_account, seen)
        yield Subject(
            name,
            name,
            "",
            about,
            _row_marks(months.filter(pl.col("amount") != 0)),
            f"{seen} {items['amount'].sum()}",
        )


def _about(*texts: str) -> entries.ReviewEntries:
    return dict(zip(entries.REMEMBERED, texts, strict=True))


def _row_marks(rows: pl.DataFrame) -> frozenset[str]:
    cells = rows.select(
        pl.col(name) if name in rows.columns else pl.lit(None).alias(name) for name in _MARKED_BY
    )
    return frozenset(
        row_mark(day, None if units is None else to_decimal(units), *others)
        for day, units, *others in cells.unique().iter_rows()
    )
