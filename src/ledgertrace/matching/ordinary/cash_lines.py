"""What goes with a claim on lines of cash: the rest of their entries, and their lines on the statements."""

import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash

# A longer entry is a batch, whose other lines may be other business.
_LONGEST_ENTRY = 4


def with_other_sides(ledger: Ledger, ids: pl.Series) -> pl.Series:
    """Add to the ids of some rows of `cash` every other record of the same payments."""
    if ids.is_empty():
        return ids
    lines = cash(ledger).select("id", "entry", "bank_ids").filter(pl.col("id").is_in(ids.implode()))
    entries = ledger.movements.select("id", "entry").filter(pl.col("entry").is_in(lines["entry"].implode()))
    short = entries.filter(pl.len().over("entry") <= _LONGEST_ENTRY)
    return pl.concat([ids, short["id"], lines["bank_ids"].explode().drop_nulls()])
