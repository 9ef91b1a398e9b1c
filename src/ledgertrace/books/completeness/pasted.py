"""Overlapping exports that were pasted into one file.

Two equal rents on one day are two records. A stretch of days, or of entry numbers, in which every record
comes twice is one export on top of another. A row's factor is the number of exports that hold it.
"""

from math import gcd

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.completeness.overlap import leave_out_repeats
from ledgertrace.books.source import Reading

# A repeated stretch is no coincidence if it has this many different amounts, or more than this many among
# records with a document number, or this many entries.
_LEAST_AMOUNTS, _LEAST_NUMBERED, _LEAST_ENTRIES = 5, 2, 5
_KINDS = (Kind.JOURNAL, Kind.BANK, Kind.RECEIVABLES, Kind.PAYABLES)
_NOT_CONTENT = ("file", "sheet", "line", "entry_id", "account_name", "account_class")


def drop_pasted(reading: Reading) -> Reading:
    """Keep once the records that a file holds twice because two exports overlap."""
    kind, records = reading.source.kind, reading.records
    if kind not in _KINDS or not _may_repeat(records, kind):
        return reading
    filled = [name for name in records.columns if name not in _NOT_CONTENT and records[name].count()]
    numbers = [name for name in ("entry", "reference", "cheque", "receipt") if name in filled]
    owner = ["company", "account"] if kind is Kind.BANK else ["company"]
    rows = records.select(
        "date",
        size=pl.col("amount").abs(),
        content=records.select(pl.col(filled).to_physical()).hash_rows(),
        owner=records.select(pl.col(owner).to_physical()).hash_rows(),
        is_numbered=pl.any_horizontal(pl.col(numbers).is_not_null()) if numbers else False,
    )
    if kind in (Kind.RECEIVABLES, Kind.PAYABLES):  # a listing's payment goes with the invoice on its row
        rows = rows.with_columns(pl.min("date").over(records["line"], records["sheet"].to_physical()))
    rows = rows.with_columns(copies=pl.len().over("content"))
    if rows["copies"].max() == 1:
        return reading
    factor = _factor_by_days(rows)
    if "entry" in filled:
        factor = pl.select(
            pl.max_horizontal(factor, _factor_by_entry_numbers(rows, records["entry"]))
        ).to_series()
    kept = (
        pl.when(_has_own_balance(records, kind)).then(1).otherwise((pl.col("copies") + factor - 1) // factor)
    )
    is_copy = rows.select(pl.int_range(pl.len()).over("content") >= kept).to_series()
    if not is_copy.any():
        return reading
    detail = (
        f"Records that repeat others, as where overlapping exports were pasted together: {is_copy.sum():,}."
    )
    return leave_out_repeats(reading, is_copy.arg_true(), "repeats an earlier row, and counted there", detail)


def _may_repeat(records: pl.DataFrame, kind: Kind) -> bool:
    """Tell cheaply whether any record could be another's copy."""
    columns = ["date", "amount", "party", *(["account", "entry"] if kind is Kind.JOURNAL else [])]
    hashes = records.select(pl.col(columns).to_physical()).hash_rows()
    ordered = np.sort(hashes.to_numpy())
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if kind is not Kind.JOURNAL or not len(repeated):
        return bool(len(repeated))
    # In a journal only whole entries are copies.
    entries, is_repeated = records["entry_id"], hashes.is_in(pl.Series(repeated).implode())
    has_single = np.zeros(int(entries.to_numpy().max()) + 1, np.bool_)
    has_single[entries.filter(~is_repeated).to_numpy()] = True
    return not has_single[entries.filter(is_repeated).to_numpy()].all()


def _count_copies(rows: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Give each day or entry the number of `times` that all of it is there, and number the runs of those."""
    units = (
        rows.group_by("owner", unit)
        .agg(counts=pl.col("copies").unique(), least=pl.min("copies"), sizes=pl.n_unique("size"))
        .sort("owner", unit)
    )
    times = np.ones(len(units), np.int64)
    repeated = units.with_row_index().filter(pl.col("least") > 1)
    times[repeated["index"].to_numpy()] = [gcd(*counts) for counts in repeated["counts"].to_list()]
    return units.select("owner", unit, "sizes", times=times).with_columns(
        run=pl.struct("owner", pl.col("times") > 1).rle_id()
    )


def _overlap_factors(rows: pl.DataFrame, unit: str, is_overlap: pl.Expr) -> pl.DataFrame:
    """Give each day or entry its `factor`, which is 1 outside the runs that pass `is_overlap`."""
    units = _count_copies(rows, unit)
    inside = rows.join(units.filter(pl.col("times") > 1), ["owner", unit], nulls_equal=True)
    runs = inside.group_by("run").agg(is_overlap=is_overlap).filter("is_overlap")["run"]
    # A day that holds only a true pair seems to be there twice as often as its neighbours.
    times = pl.when(pl.col("sizes") > 2).then("times").otherwise(pl.min("times").over("run"))
    return units.with_columns(factor=pl.when(pl.col("run").is_in(runs.implode())).then(times).otherwise(1))


def _factor_by_days(rows: pl.DataFrame) -> pl.Series:
    size, factor = pl.col("size"), pl.col("factor")
    numbered = size.filter("is_numbered").n_unique()
    days = _overlap_factors(rows, "date", (size.n_unique() >= _LEAST_AMOUNTS) | (numbered > _LEAST_NUMBERED))
    beside = pl.max_horizontal(factor.shift(1), factor.shift(-1), 1).over("owner")
    rows = rows.join(
        days.with_columns(beside=beside), ["owner", "date"], "left", nulls_equal=True, maintain_order="left"
    )
    # An export may start or end within a day. That day's repeats are copies too, unless they have no number
    # and the file has true repeats like them on other days.
    is_apart = (factor == 1) & (pl.col("beside") == 1)
    is_usual = size.is_in(size.filter(is_apart & (pl.col("copies") > 1)).implode())
    at_the_edge = (factor == 1) & (pl.col("is_numbered") | ~is_usual)
    return rows.select(pl.when(at_the_edge).then("beside").otherwise(factor)).to_series()


def _factor_by_entry_numbers(rows: pl.DataFrame, entries: pl.Series) -> pl.Series:
    """Find the overlap of exports that were cut by entry number, and so not by date."""
    rows = rows.with_columns(number=entries.str.pad_start(20, "0"))
    enough = pl.min_horizontal(pl.n_unique("number"), pl.n_unique("size")) >= _LEAST_ENTRIES
    found = _overlap_factors(rows, "number", enough)
    return rows.join(found, ["owner", "number"], "left", nulls_equal=True, maintain_order="left")["factor"]


def _has_own_balance(records: pl.DataFrame, kind: Kind) -> pl.Expr:
    """Mark the statement lines whose balance is theirs alone, so that a true repeat would show another."""
    if kind is not Kind.BANK or not records["balance"].count():
        return pl.lit(False)
    lines = records.select("account", "date", "amount", "balance")
    distinct = lines.drop_nulls("balance").unique()
    shared_days = distinct.filter(pl.len().over("account", "date") > 1)
    # Some banks print the day's closing balance on every line.
    balances = shared_days.n_unique(["account", "date", "balance"])
    if shared_days.is_empty() or balances < 0.9 * len(shared_days):
        return pl.lit(False)
    # A line can recur with its balance if some line of the day takes the balance back to where it started.
    start, day = pl.col("balance") - pl.col("amount"), ("account", "date")
    returns = pl.struct(*day, balance=start).is_in(pl.struct(*day, "balance").implode())
    leaves = pl.struct(*day, "balance").is_in(pl.struct(*day, balance=start).implode())
    return pl.lit(lines.select(pl.col("balance").is_not_null() & ~(returns & leaves)).to_series())
