"""The currency of a book that states none. Most ledgers state none, and most bank files state theirs."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.matching.matcher import count

# A statement in another currency shares only the odd round sum with the journal. One in the same currency
# shares most of its lines, or still many if the journal sums up its takings.
_LEAST_TIED = 0.15
_POSTING_LAG = (-10, 10)  # days
_OTHER_SIDE = {Kind.JOURNAL: Kind.BANK, Kind.BANK: Kind.JOURNAL}


def with_currencies(books: Sequence[Book]) -> list[Book]:
    """Give each book that states no currency that of the books which it goes with.

    A journal and a statement go together if their cash agrees. Any other book follows the journal, or else
    the only currency that is stated.
    """
    placed = [book for book in books if book.currency]
    stating = {book.kind for book in placed}
    for book in sorted(
        (book for book in books if not book.currency), key=lambda book: book.kind is not Kind.JOURNAL
    ):
        # Where other records of its kind state their currencies, reading has already tried to place these.
        is_open = "currency" in book.records.columns and book.kind not in stating
        placed.append(replace(book, currency=_currency_of(book, placed)) if is_open else book)
    return sorted(placed, key=lambda book: list(Kind).index(book.kind))


def _currency_of(book: Book, others: Sequence[Book]) -> str | None:
    if others_cash := [one for one in others if one.currency and one.kind is _OTHER_SIDE.get(book.kind)]:
        share, currency = max((_share_tied(book, other), other.currency) for other in others_cash)
        return currency if share >= _LEAST_TIED else None
    journals = [other for other in others if other.kind is Kind.JOURNAL]
    currencies = {other.currency for other in journals or others if "currency" in other.records.columns}
    return currencies.pop() if len(currencies) == 1 else None


def _share_tied(first: Book, second: Book) -> float:
    """Give the share of the statement's lines in the journal's period that the journal's cash also shows."""
    journal, bank = (first, second) if first.kind is Kind.JOURNAL else (second, first)
    booked = _items(journal.records.lazy().filter(account_class="cash"))
    lines = _items(bank.records.lazy())
    if booked.height:
        lines = lines.filter(pl.col("date").is_between(booked["date"].min(), booked["date"].max()))
    return float((count(lines, booked, days=_POSTING_LAG) > 0).mean()) if lines.height else 0.0


def _items(records: pl.LazyFrame) -> pl.DataFrame:
    return records.select("date", pl.col("amount").abs()).drop_nulls().collect()
