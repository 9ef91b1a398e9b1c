"""The names of parties that some rows give only by code."""

import polars as pl

from ledgertrace.books.tables.rows import Rows


def name_by_code(rows: Rows, name: str, code: str) -> Rows:
    """Give a row with no name the one that its code has elsewhere. A code for sundry parties has several."""
    if not rows.has(name, code) or not rows.count(pl.col(name).is_null() & pl.col(code).is_not_null()):
        return rows
    keys = [code, *rows.present("company")]
    names = rows.frame.select(*keys, name).drop_nulls([code, name]).unique().unique(keys, keep="none")
    found = rows.frame.select(keys).join(names, keys, "left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(**{name: pl.coalesce(name, found[name])})
