"""Hold a table's own total rows against its records."""

import numpy as np

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.tables.refusals import quote
from ledgertrace.books.tables.rows import Rows

TOTAL_ROW = "total row"


def check_totals(rows: Rows, roles: list[str]) -> None:
    """Check that each total is the sum of the records since the top, a heading or an earlier total.

    Totals nest and restart in many ways, so any such starting point will do.
    """
    frame = rows.frame
    if not frame["reason"].count():
        return
    is_record = frame["reason"].is_null()
    totals = frame["reason"].is_in([TOTAL_ROW]).arg_true().to_numpy()
    if not len(totals):
        return
    breaks = (~is_record | (frame["line"] < frame["line"].shift(1)).fill_null(False)).arg_true().to_numpy()
    figures = []
    for role in roles:
        column = frame[role].gather(totals)
        places, stated = totals[column.is_not_null().to_numpy()], column.drop_nulls().to_numpy()
        values = np.where(is_record.to_numpy(), frame[role].fill_null(0).to_numpy(), 0)
        # A total of signed amounts may be that of the money in, or of the money out.
        sums = [_running(values), _running(values.clip(min=0)), _running(values.clip(max=0))]
        agrees = np.zeros(len(places), dtype=bool)
        for running in sums:
            starts = np.append(running[breaks], 0)
            for signed in (stated, -stated):
                is_since = np.isin(running[places] - signed, starts)
                agrees |= (is_since & (signed != 0)) | (signed == running[-1])
        previous = np.append(0, totals)[np.searchsorted(totals, places)]
        since = sums[0][places] - sums[0][previous]
        is_grand = places == previous + 1
        found = np.where(agrees, stated, np.where(is_grand, sums[0][places], since))
        what = f"total of {quote(rows.layout.columns[role])}"
        lines = frame["line"].gather(places)
        figures += [
            Comparison(what, *row) for row in zip(stated.tolist(), found.tolist(), lines, strict=True)
        ]
    rows.checks += compare("Total rows", figures)


def _running(values: np.ndarray) -> np.ndarray:
    """Give the sum of the values before each position, and then of all."""
    return np.concatenate(([0], np.cumsum(values)))
