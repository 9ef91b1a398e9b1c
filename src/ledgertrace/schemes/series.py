"""A series book as separate series, each known to hold returns or levels."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.schemes.ledger import Ledger

# Returns are typically smaller than these, as fractions and as percentages written without a sign.
_LARGEST_FRACTION, _LARGEST_PERCENTAGE = 0.15, 15
# A price stays near where it was. Returns this persistent that never lose are cash-like anyway.
_LEVEL_PERSISTENCE = 0.85


@dataclass(frozen=True)
class Series:
    """One column of figures, oldest first."""

    name: str
    days: list[date]
    values: NDArray[np.float64]
    keys: NDArray[np.uint32]

    @property
    def periods_a_year(self) -> float:
        """About 12 for monthly figures and 4 for quarterly ones."""
        return 365.25 * (len(self.days) - 1) / max((self.days[-1] - self.days[0]).days, 1)

    @property
    def returns(self) -> NDArray[np.float64] | None:
        """The figures as fractions if they are returns, and None if they are balances, prices or earnings."""
        typical = np.median(np.abs(self.values))
        if typical <= _LARGEST_FRACTION:
            return self.values
        is_price = (self.values > 0).all() and persistence(self.values) >= _LEVEL_PERSISTENCE
        return self.values / 100 if typical <= _LARGEST_PERCENTAGE and not is_price else None


def persistence(values: NDArray[np.float64]) -> float:
    """The correlation of each figure with the one before, corrected for its bias in short series."""
    centred = values - values.mean()
    spread = float(np.sum(centred**2))
    if spread == 0:
        return 0.0
    correlation = float(np.sum(centred[1:] * centred[:-1])) / spread
    return correlation + (1 + 4 * correlation) / len(values)


def split_series(ledger: Ledger, fewest: int) -> list[Series]:
    """Give the series that have at least `fewest` dated figures, in order of name."""
    table = (
        ledger.records.filter(pl.col("value").is_finite()).drop_nulls("date").sort("party", "date", "value")
    )
    return [
        Series(str(name), part["date"].to_list(), part["value"].to_numpy(), part["key"].to_numpy())
        for (name,), part in table.group_by("party", maintain_order=True)
        if part["date"].n_unique() >= fewest
    ]
