"""A scan's results as the review record knows them."""

import polars as pl

from ledgertrace.books.money import to_decimal
from ledgertrace.review import entries
from ledgertrace.review.subjects import Subject, figures, row_mark
from ledgertrace.workpaper.content import Content

_MARKED_BY = ("date", "amount", "party", "step", "state", "value")


def subjects(content: Content) -> list[Subject]:
    """List all that can be given a disposition or a note."""
    return [
        Subject(
            found.id,
            "finding",
            found.scheme,
            {
                "Scheme": content.schemes[found.scheme].title,
                "Parties": "; ".join(found.parties),
                entries.SEEN: reported.summary,
            },
            _marks(found.rows),
            figures(reported.model_dump(mode="json", exclude={"rows"})),
        )
        for found, reported in zip(content.results.findings, content.report.findings, strict=True)
    ]


def _marks(rows: pl.DataFrame) -> frozenset[str]:
    cells = rows.select(
        pl.col(name) if name in rows.columns else pl.lit(None).alias(name) for name in _MARKED_BY
    )
    return frozenset(
        row_mark(day, None if units is None else to_decimal(units), *others)
        for day, units, *others in cells.unique().iter_rows()
    )
