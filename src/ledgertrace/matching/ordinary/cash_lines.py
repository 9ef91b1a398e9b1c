"""What goes with a claim on lines of cash: the rest of their entries, and their lines on the statements."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.lines import entries_of
from ledgertrace.models.arrays import look_up
from ledgertrace.models.groups import sums_by

# A longer entry is a batch, whose other lines may be other business.
_LONGEST_ENTRY = 4


def with_other_sides(ledger: Ledger, ids: pl.Series) -> pl.Series:
    """Add to the ids of some rows of `cash` every other record of the same payments."""
    if ids.is_empty():
        return ids
    lines, entries = cash(ledger), ledger.movements["entry"].to_numpy()
    wanted = integers(ids)
    at, is_cash = look_up(integers(lines["id"]), wanted)
    others = np.flatnonzero(entries_of(entries, wanted[is_cash]).take(entries))
    short = others[
        sums_by(np.ones(len(others), np.bool_), entries[others].astype(np.int64)) <= _LONGEST_ENTRY
    ]
    shown = lines["bank_ids"].gather(at[is_cash]).explode().drop_nulls()
    return pl.Series(np.concatenate([wanted, short, shown.to_numpy()]), dtype=pl.UInt32)
