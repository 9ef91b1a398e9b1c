"""Parts of books, which are sorted into currencies or companies and then joined into books again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from ledgertrace.books.book import Book, Kind


@dataclass(eq=False)
class Part:
    """Some `records` of a `book` that must stay together, such as one file's or one bank account's."""

    book: Book
    records: pl.DataFrame
    currency: str | None


def books_of(parts: Iterable[Part]) -> list[Book]:
    """Join some parts into a book for each kind and currency."""
    by_book: dict[tuple[Kind, str | None], list[Part]] = defaultdict(list)
    for part in parts:
        by_book[part.book.kind, part.currency].append(part)
    return [Book(kind, _joined(own), currency) for (kind, currency), own in by_book.items()]


def _joined(parts: list[Part]) -> pl.DataFrame:
    """Where the parts make up one whole book, give its own records, so that no copy is kept."""
    book, rows = parts[0].book, sum(len(part.records) for part in parts)
    if rows == len(book.records) and all(part.book is book for part in parts):
        return book.records
    return pl.concat(part.records for part in parts)
