"""A book of series as one table of arrays, so that thousands of series are measured at once."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import Kind
from ledgertrace.books.classes.names import match_names
from ledgertrace.flows.codes import day_numbers, name_codes, to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Floats, Ints

# Returns are typically smaller than these, as fractions and as percentages written without a sign.
LARGEST_FRACTION, LARGEST_PERCENTAGE = 0.15, 15
# A price stays near where it was. Returns this persistent that never lose are cash-like anyway.
_PRICE_PERSISTENCE = 0.85


@dataclass(frozen=True)
class SeriesTable:
    """A row for each series, in order of name, with its figures oldest first.

    Row `i` holds `lengths[i]` figures. Past those, `values` is NaN, and `days` and `ids` are -1.
    `days` counts from 1970, and `ids` are for `Ledger.rows`.
    """

    names: list[str]
    lengths: Ints
    days: Ints
    values: Floats
    ids: Ints

    def dates(self, row: int) -> list[date]:
        """Give the dates of one series."""
        return [to_date(day) for day in self.days[row, : self.lengths[row]]]

    @cached_property
    def periods_a_year(self) -> Floats:
        """About 12 for monthly figures and 4 for quarterly ones."""
        last = self.days[np.arange(len(self.names)), self.lengths - 1]
        return np.asarray(365.25 * np.maximum(self.lengths - 1, 1) / np.maximum(last - self.days[:, 0], 1))

    @cached_property
    def returns(self) -> Floats:
        """The figures as fractions where a series holds returns. Balances, prices and earnings are NaN."""
        typical = quantiles(np.abs(self.values), 0.5)
        is_price = ~(self.values <= 0).any(axis=1) & (persistence(self.values) >= _PRICE_PERSISTENCE)
        in_percent = (typical <= LARGEST_PERCENTAGE) & ~is_price
        scale = np.select([typical <= LARGEST_FRACTION, in_percent], [1.0, 0.01], np.nan)
        # A balance that is mostly nil has a small median too, but no return is this large.
        scale[(typical == 0) & (np.abs(self.values) > 100).any(axis=1)] = np.nan
        return np.asarray(self.values * scale[:, None])

    @cached_property
    def holds_returns(self) -> NDArray[np.bool_]:
        """Mark the series that hold returns."""
        return ~np.isnan(self.returns[:, 0])


@view
def series_table(ledger: Ledger) -> SeriesTable:
    """Give a ledger's series. Figures that share a series and a date count once."""
    records = (
        ledger.records(Kind.SERIES).drop_nulls(["party", "date", "value"]).filter(pl.col("value").is_finite())
    )
    codes, names = name_codes(records["party"])
    days, values = day_numbers(records["date"]), records["value"].to_numpy()
    order = np.lexsort((values, days, codes))
    is_new = np.ones(len(order), dtype=np.bool_)
    is_new[1:] = (np.diff(codes[order]) != 0) | (np.diff(days[order]) != 0)
    order = order[is_new]
    lengths = np.bincount(codes[order], minlength=len(names))
    filled = np.arange(lengths.max(initial=1)) < lengths[:, None]
    table = SeriesTable(
        names, lengths, np.full(filled.shape, -1), np.full(filled.shape, np.nan), np.full(filled.shape, -1)
    )
    table.days[filled], table.values[filled] = days[order], values[order]
    table.ids[filled] = records["id"].to_numpy()[order]
    return table


@view
def series_classes(ledger: Ledger) -> pl.Series:
    """Give the class of account that each series' name plainly states, or `unknown`."""
    rules = match_names(pl.Series(series_table(ledger).names, dtype=pl.String))
    named = [rule.account_class.value if rule and rule.is_decisive else "unknown" for rule in rules]
    return pl.Series(named, dtype=pl.String)


@view
def series_owners(ledger: Ledger) -> dict[str, str]:
    """Name the fund or company of each series that is one of its several measures.

    A file with a row for each company and a column for each measure gives series such as `Alder Net income`,
    whose owner is `Alder`.
    """
    firsts = ledger.records(Kind.SERIES).filter(pl.col("date") == pl.min("date").over("party"))
    rows = firsts.group_by("file", "sheet", "date", "line").agg(pl.col("party").cast(pl.String))
    # Where a date has only one row, its columns are separate series whatever their names share.
    dated = ledger.records(Kind.SERIES).group_by("file", "sheet").agg(pl.col("line", "date").n_unique())
    shared = dated.filter(pl.col("line") > 1.5 * pl.col("date"))
    rows = rows.filter(pl.col("party").list.len() > 1).join(
        shared, on=["file", "sheet"], how="semi", nulls_equal=True
    )
    owners: dict[str, str] = {}
    for names in rows["party"].to_list():
        words = takewhile(lambda same: len(set(same)) == 1, zip(*map(str.split, names), strict=False))
        if owner := " ".join(same[0] for same in words):
            owners |= dict.fromkeys(names, owner)
    return owners


def means(values: Floats) -> Floats:
    """Average each row, leaving out NaN. An empty row gives 0."""
    return np.asarray(np.nansum(values, axis=-1) / np.maximum((~np.isnan(values)).sum(axis=-1), 1))


def quantiles(values: Floats, share: float) -> Floats:
    """Give a quantile of each row, leaving out NaN. NumPy's own does this one row at a time."""
    at = share * np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0)
    ranked = np.sort(values, axis=-1)
    low, high = (np.take_along_axis(ranked, edge(at).astype(np.int64), -1) for edge in (np.floor, np.ceil))
    return np.asarray((low + (high - low) * (at % 1))[..., 0])


def persistence(values: Floats, lag: int = 1) -> Floats:
    """Correlate each row with itself `lag` periods before, correcting the bias of short series.

    >>> persistence(np.array([[1.0, -1.0] * 50, [1.0] * 100])).round(1).tolist()
    [-1.0, 0.0]
    """
    centred = np.nan_to_num(values - means(values)[..., None])
    spread = np.maximum((centred**2).sum(axis=-1), 1e-24)
    correlation = (centred[..., lag:] * centred[..., :-lag]).sum(axis=-1) / spread
    return np.asarray(correlation + (1 + 4 * correlation) / np.maximum((~np.isnan(values)).sum(axis=-1), 1))
