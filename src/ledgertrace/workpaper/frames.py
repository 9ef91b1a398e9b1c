"""Findings and their source records as data frames, with money as exact decimals."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.money import DECIMAL, as_decimals
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.workpaper.parts.story import story
from ledgertrace.workpaper.tables.rows import MONEY, readable

_FIELDS = pl.Schema(
    {
        "id": pl.String(),
        "scheme": pl.String(),
        "tier": pl.String(),
        "p_value": pl.Float64(),
        "parties": pl.List(pl.String),
        "amount": DECIMAL,
        "currency": pl.String(),
        "first_date": pl.Date(),
        "last_date": pl.Date(),
    }
)


def findings_frame(results: Results) -> pl.DataFrame:
    """Give a row for each finding. The columns are the same when there is none."""
    findings, schemes = results.findings, {scheme.name: scheme for scheme in results.schemes}
    frame = pl.DataFrame({name: [getattr(found, name) for found in findings] for name in _FIELDS}, _FIELDS)
    stories = [story(found, schemes[found.scheme]) for found in findings]
    return frame.with_columns(summary=pl.Series(stories, dtype=pl.String))


def rows_frame(findings: Sequence[Finding]) -> pl.DataFrame:
    """Give the source records as the workpaper shows them, each beside the id of its finding."""
    head = pl.DataFrame(schema={"finding": pl.String, "file": pl.String, "line": pl.UInt32})
    parts = (readable(found.rows).with_columns(finding=pl.lit(found.id)) for found in findings)
    rows = pl.concat([head, *parts], how="diagonal_relaxed")
    money = [name for name in MONEY if name in rows.columns]
    return rows.with_columns(as_decimals(pl.col(money)), pl.col(pl.Categorical).cast(pl.String))
