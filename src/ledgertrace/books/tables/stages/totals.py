"""Compare a table's own total rows with its records."""

import numpy as np
import numpy.typing as npt
import polars as pl

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.tables.refusals import quote
from ledgertrace.books.tables.rows import Rows

TOTAL_ROW = "total row"


def check_totals(rows: Rows, roles: list[str], *, from_any_row: bool = False) -> Rows:
    """Check that each total is the sum of the records since the top, a heading or an earlier total.

    Totals nest and restart in many ways, so any such starting point will do. With `from_any_row`, a
    total may also start at a record, as that of a customer with its jobs does.
    """
    if TOTAL_ROW not in rows.values("reason"):
        return rows
    is_record, line = pl.col("reason").is_null(), pl.col("line")
    # A stretch of records starts at a row that is none, or at the top of a sheet.
    is_start = ~is_record | (line <= line.shift(1)).fill_null(True) | from_any_row
    starts = rows.frame.select(is_start.arg_true()).to_series().to_numpy()
    stretches = rows.frame.select("line", "reason", *roles)[starts]
    totals = stretches["reason"].is_in([TOTAL_ROW]).arg_true().to_numpy()
    figures = []
    for role in roles:
        column = stretches[role].gather(totals)
        places, stated = totals[column.is_not_null().to_numpy()], column.drop_nulls().to_numpy()
        values = rows.frame.select(pl.when(is_record).then(role).fill_null(0)).to_series().to_numpy()
        # A total may be that of all the records, of the money in or the money out, or of one marked side.
        net, gains, *sides = (
            np.append(0, np.add.reduceat(part, starts).cumsum())
            for part in (values, values.clip(0), *(values * is_side for is_side in _sides(rows)))
        )
        agrees = np.any(
            [_is_a_sum(stated, places, sums) for sums in (net, gains, net - gains, *sides)], axis=0
        )
        previous = np.append(0, totals)[np.searchsorted(totals, places)]
        since = net[places] - net[previous]
        # A total with no records since the last is a grand total.
        found = np.where((since == 0) & (stated != 0), net[places], since)
        found = np.where(agrees | (stated == net[-1]), stated, found)
        what, lines = f"total of {quote(rows.layout.columns[role])}", stretches["line"].gather(places)
        figures += [
            Comparison(what, *row) for row in zip(stated.tolist(), found.tolist(), lines, strict=True)
        ]
    return rows.with_checks(*compare("Total rows", figures))


def _is_a_sum(
    stated: npt.NDArray[np.int64], places: npt.NDArray[np.uint32], running: npt.NDArray[np.int64]
) -> npt.NDArray[np.bool_]:
    """Tell which totals, with either sign, are the sum from some starting point to their place, or of all."""
    agrees = np.zeros(len(places), dtype=bool)
    for signed in (stated, -stated):
        agrees |= (np.isin(running[places] - signed, running) | (signed == running[-1])) & (signed != 0)
    return agrees


def _sides(rows: Rows) -> list[npt.NDArray[np.bool_]]:
    words = rows.values("side")[:2] if rows.has("side") else []
    return [rows.frame["side"].eq_missing(word).to_numpy() for word in words]
