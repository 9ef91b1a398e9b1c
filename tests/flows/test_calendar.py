from datetime import date

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import INCOME_CLASSES, Book, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.flows.calendar import calendars, fiscal_year_end
from ledgertrace.flows.series import quantiles, series_table
from ledgertrace.flows.unify import unify
from tests.schemes.closing_books import QUARTERS, journal, series, trading


def ledger(book, **settings):
    return unify([book], Engagement(**settings))[0]


def test_the_year_starts_with_the_books_unless_it_is_stated():
    book = journal([(date(1999, 5, 5), None, "Fees", "Bank", 10)])
    assert calendars(ledger(book))[0].dates == tuple(QUARTERS)
    assert sum(each.weight for each in calendars(ledger(book))) == pytest.approx(1)
    assert calendars(ledger(book, fiscal_year_end="04-05"))[0].dates[:2] == (
        date(2024, 4, 5),
        date(2024, 7, 5),
    )
    assert calendars(ledger(book, fiscal_year_end="02-28"))[0].dates[:2] == (
        date(2024, 2, 29),
        date(2024, 5, 31),
    )


def test_closing_entries_show_the_year_end():
    close = date(2024, 8, 31)
    earned = journal([]).records.filter(
        pl.col("date") <= close, pl.col("account_class").is_in(INCOME_CLASSES)
    )
    totals = earned.group_by("account").agg(pl.sum("amount"))
    book = journal([(close, None, "Capital", account, total / UNIT) for account, total in totals.rows()])
    is_close = pl.col("entry_id") >= len(trading())
    records = book.records.with_columns(entry_id=pl.when(is_close).then(len(trading())).otherwise("entry_id"))
    assert fiscal_year_end(ledger(Book(book.kind, conform(records, book.kind)))) == (8, 31)


def test_series_of_different_lengths_share_one_table():
    table = series_table(
        ledger(series({"Late": [None, None, 0.02, -0.01], "Balance": [500.0, 510, 490, 505]}))
    )
    assert (table.names, table.lengths.tolist()) == (["Balance", "Late"], [4, 2])
    assert table.holds_returns.tolist() == [False, True]
    assert table.dates(1) == [date(2005, 3, 31), date(2005, 4, 30)]
    assert quantiles(table.values, 0.3) == pytest.approx(np.nanquantile(table.values, 0.3, axis=1))
