"""Series: a period in each row, with one column for each series or with the series named beside its value."""

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.rows import Rows


def build(rows: Rows) -> None:
    """Make a record of each figure."""
    parts = []
    roles = rows.roles("number")
    for role in roles:
        header = rows.layout.columns[role]
        party = pl.lit(header, NAME)
        if rows.has("party"):
            party = (
                pl.col("party")
                if len(roles) == 1
                else (pl.col("party").cast(pl.String) + f" {header}").cast(NAME)
            )
        parts.append(rows.frame.select("sheet", "line", "date", party=party, value=role).drop_nulls("value"))
    rows.frame = pl.concat(parts)
