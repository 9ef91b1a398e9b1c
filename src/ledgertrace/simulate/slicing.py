"""A part of a large book that is small enough to plant in and examine several times."""

import math

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import name_codes
from ledgertrace.models.arrays import Ints, Mask

_LARGEST_PARTY = 0.25  # of the slice; a party with more rows is thinned out like rows that name nobody
_SCRAMBLER = 1_000_003  # a prime, so that round amounts do not all fall in the same part


def slice_of(book: Book, rows: int) -> Book:
    """Keep about so many rows: all the records of every n-th party in the alphabet, in whole entries.

    Records that name nobody are chosen by amount, which keeps both legs of a transfer together.
    """
    records = book.records
    parts = math.ceil(len(records) / rows)
    if parts <= 1:
        return book
    party, _ = name_codes(records["party"])
    is_modest = np.bincount(party + 1) <= rows * _LARGEST_PARTY
    is_modest[0] = False  # the rows that name nobody
    by_party = is_modest[party + 1]  # these rows are kept or dropped along with their party
    chosen = by_party & (party % parts == 0)
    if book.kind in (Kind.SERIES, Kind.EVENTS):
        kept = records.filter(chosen) if chosen.any() else _first_steps(records, rows)
    elif book.kind is Kind.JOURNAL:
        kept = records.filter(_whole_entries(records, chosen, by_party, parts, rows))
        kept = kept.with_columns(pl.col("entry_id").rank("dense") - 1)
    else:
        kept = records.filter(chosen | (~by_party & _by_amount(_sizes(records), parts)))
    return Book(book.kind, kept, book.currency)


def _sizes(records: pl.DataFrame) -> Ints:
    return records["amount"].fill_null(0).abs().to_numpy()


def _by_amount(amounts: Ints, parts: int) -> Mask:
    return np.asarray(amounts // CENT % _SCRAMBLER * 7919 % _SCRAMBLER % parts == 0)


def _whole_entries(records: pl.DataFrame, chosen: Mask, by_party: Mask, parts: int, rows: int) -> Mask:
    """Mark the lines of the entries that hold a chosen line. An entry with no party goes by its amount."""
    entry = records["entry_id"].to_numpy()
    lines = np.bincount(entry)
    is_named, is_kept = np.zeros((2, len(lines)), dtype=np.bool_)
    is_named[entry[by_party]] = True
    is_kept[entry[chosen]] = True
    nameless = ~is_named[entry]
    largest = np.zeros(len(lines), dtype=np.int64)
    np.maximum.at(largest, entry[nameless], _sizes(records.select("amount").filter(nameless)))
    is_kept[~is_named] = _by_amount(largest[~is_named], parts)
    # A batch comes along with any one of its parties, so large batches would bring in most of the book.
    limit = lines.max()
    while limit > 2 and lines[is_kept & (lines <= limit)].sum() > 2 * rows:
        limit //= 2
    return np.asarray((is_kept & (lines <= limit))[entry])


def _first_steps(records: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Take the start of a book that holds only a few long sequences."""
    content = [name for name in ("step", "date", "party", "state", "value") if name in records.columns]
    return records.bottom_k(rows, by=content)
