"""A part of a large book that is small enough to plant in and examine several times."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import name_codes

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
    sizes = np.bincount(party + 1)
    is_whole = sizes <= rows * _LARGEST_PARTY
    is_whole[0] = False
    whole = is_whole[party + 1]
    chosen = whole & (party % parts == 0)
    if book.kind in (Kind.SERIES, Kind.EVENTS):
        kept = records.filter(chosen) if chosen.any() else _first_steps(records, rows)
    elif book.kind is Kind.JOURNAL:
        kept = records.filter(_whole_entries(records, chosen, whole, parts, rows))
    else:
        kept = records.filter(chosen | (~whole & _by_amount(_sizes(records), parts)))
    return Book(book.kind, kept, book.currency)


def _sizes(records: pl.DataFrame) -> NDArray[np.int64]:
    return records["amount"].fill_null(0).abs().to_numpy()


def _by_amount(amounts: NDArray[np.int64], parts: int) -> NDArray[np.bool_]:
    return np.asarray(amounts // CENT % _SCRAMBLER * 7919 % _SCRAMBLER % parts == 0)


def _whole_entries(
    records: pl.DataFrame, chosen: NDArray[np.bool_], whole: NDArray[np.bool_], parts: int, rows: int
) -> NDArray[np.bool_]:
    entry = records["entry_id"].to_numpy()
    lines = np.bincount(entry)
    is_named, is_kept = np.zeros((2, len(lines)), dtype=np.bool_)
    is_named[entry[whole]] = True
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
