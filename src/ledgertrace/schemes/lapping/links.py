"""A link says that one customer's money was credited to others."""

import polars as pl

# `pieces` are positions among the payments: the credits to other customers. `trial` is the payment that was
# tested. `invoice` is the payer's invoice that the money was meant for, where that is known, and `split` says
# that the payer was credited with part of it. `odds` is the likelihood ratio against an honest posting.
# It allows for `rivals`, the other customers' invoices or credits that could have been chosen instead.
LINK = pl.Schema(
    {
        "date": pl.Date(),
        "payer": pl.UInt32(),
        "pieces": pl.List(pl.UInt32),
        "trial": pl.UInt32(),
        "invoice": pl.UInt32(),
        "split": pl.Boolean(),
        "odds": pl.Float64(),
        "rivals": pl.Float64(),
        "basis": pl.String(),
    }
)


def as_links(frame: pl.DataFrame, basis: str) -> pl.DataFrame:
    """Keep the columns of a link. `basis` names what shows whose money it was."""
    return frame.with_columns(basis=pl.lit(basis)).select(*LINK).cast(LINK)
