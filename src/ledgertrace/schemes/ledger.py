"""A book as the schemes see it: its records, the settings, and the views that several schemes share."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass, Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.schemes.postings import summarise_entries


@dataclass(frozen=True)
class Ledger:
    """Views are built on first use, once for all schemes. Their `key` column leads back to the records."""

    book: Book
    engagement: Engagement

    @cached_property
    def records(self) -> pl.DataFrame:
        """The book's records with a `key`: the entry in a journal, and the row in any other book."""
        records = self.book.records
        if self.book.kind is Kind.JOURNAL:
            return records.with_columns(key="entry_id")
        return records.with_row_index("key")

    def rows(self, keys: Iterable[int]) -> pl.DataFrame:
        """Fetch the source records behind some keys. In a journal, that is every line of those entries."""
        wanted = np.unique(np.fromiter(keys, dtype=np.uint32))
        if self.book.kind is not Kind.JOURNAL:
            return self.book.records[wanted]
        return self.book.records.filter(pl.col("entry_id").is_in(pl.Series(wanted).implode()))

    @cached_property
    def period(self) -> tuple[date, date]:
        """The first and last dates of the book."""
        first, last = self.book.records.select(first=pl.min("date"), last=pl.max("date")).row(0)
        return first, last

    @cached_property
    def postings(self) -> pl.DataFrame:
        """A journal with one row for each party in each entry; see `postings.summarise_entries`."""
        return summarise_entries(self.book.records)

    @cached_property
    def cash(self) -> pl.DataFrame:
        """Money into (positive) and out of the own bank accounts of a journal or a bank book.

        The columns are `key`, `date`, `account`, `party`, `amount`, and the other side of the entry in
        `contra_account` and `contra_class`, which are null in a bank book.
        """
        if self.book.kind is Kind.BANK:
            return self.records.select(
                "key",
                "date",
                "account",
                "party",
                "amount",
                contra_account=pl.lit(None, NAME),
                contra_class=pl.lit(None, ACCOUNT_CLASS),
            ).filter(pl.col("amount") != 0)
        sides = [
            self.postings.lazy()
            .filter(pl.col(f"{side}_class") == AccountClass.CASH.value)
            .select(
                "key",
                "date",
                account=f"{side}_account",
                party="party",
                amount=pl.col(side) * sign,
                contra_account=f"{other}_account",
                contra_class=f"{other}_class",
            )
            for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1))
        ]
        return pl.concat(sides).collect()

    @cached_property
    def account_names(self) -> dict[str, str]:
        """Each account as a reader knows it: by its name in a journal, where it has one."""
        if self.book.kind is not Kind.JOURNAL:
            return {account: account for account in self.book.records["account"].drop_nulls().unique()}
        pairs = self.book.records.select("account", "account_name").unique().drop_nulls("account")
        return {account: name or account for account, name in pairs.sort(pl.all()).iter_rows()}

    def account_name(self, column: str) -> pl.Expr:
        """Spell a column of accounts as `account_names` does."""
        return pl.col(column).cast(pl.String).replace(self.account_names)
