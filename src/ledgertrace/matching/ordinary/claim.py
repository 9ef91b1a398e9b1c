"""What an entry in the catalogue of ordinary business returns."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Claim:
    """Movements, by their `ids`, that one routine explains. `reason` gives the fact that shows it."""

    name: str
    reason: str
    ids: pl.Series
