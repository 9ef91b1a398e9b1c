"""How the books use each spelling of a name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from ledgertrace.books.book import NAME, Book, Kind, distinct
from ledgertrace.books.engagement import Engagement

# Codes tell parties apart only within one list: a firm may be both customer 17 and supplier 204.
_LISTS = ["receivable", "payable"]
# A column with more codes than this for the typical name numbers something other than parties.
_MOST_CODES = 3


class Census:
    """Where each spelling is used, how often, and with which codes."""

    def __init__(self, books: Sequence[Book], engagement: Engagement) -> None:
        self.books = books
        self.files: dict[str, set[str]] = defaultdict(set)
        self.lines = Counter[str]()
        self.in_ledger = Counter[str]()  # those of the lines that are a party's, in any book but a statement
        self.codes: dict[str, Counter[tuple[object, str]]] = defaultdict(Counter)  # lines by list and code
        self.accounts: set[str] = set()  # the names of the statements' own accounts
        self.labels: set[str] = set()  # names of series, entities and accounts, which nobody cuts short
        for book in books:
            for column in {"party", "payer"}.intersection(book.records.columns):
                self._count(book, column)
            if book.kind is Kind.BANK:
                self.accounts.update(distinct(book.records["account"]))
            if "party_code" in book.records.columns and book.records["party_code"].count():
                self._count_codes(book)
        listed = [name for names in engagement.same_party for name in names]
        for name in (*listed, *engagement.related_parties, *engagement.own_accounts, *self.accounts):
            self.files.setdefault(name, set())

    def _count(self, book: Book, column: str) -> None:
        if not book.records[column].count():
            return
        counts = book.records.lazy().group_by(column, "file").len().drop_nulls(column).collect()
        for (file,), own in counts.partition_by("file", as_dict=True).items():
            lines = dict(zip(own[column].to_list(), own["len"].to_list(), strict=True))
            for name in lines:
                self.files[name].add(file or "")
            self.lines.update(lines)
            if book.kind is not Kind.BANK and column == "party":
                self.in_ledger.update(lines)
            if book.kind in (Kind.SERIES, Kind.EVENTS):
                self.labels.update(lines)

    def _count_codes(self, book: Book) -> None:
        role = pl.col("account_class") if book.kind is Kind.JOURNAL else pl.lit("")
        counts = book.records.group_by("party", "party_code", "company", role.alias("role")).len()
        counts = counts.drop_nulls(["party", "party_code"])
        typical = counts.group_by("party").agg(pl.n_unique("party_code"))["party_code"].median()
        if not isinstance(typical, float) or typical > _MOST_CODES:
            return
        for name, code, company, kept_in, lines in counts.iter_rows():
            if book.kind is not Kind.JOURNAL or kept_in in _LISTS:
                self.codes[name][(book.kind, company, kept_in), code] += lines

    def items(self, spellings: Iterable[str]) -> tuple[Counter[object], Counter[object]]:
        """Count the bills and the payments under some spellings, by each amount and invoice number."""
        lines, places = self._account_lines
        bills, payments = Counter[object](), Counter[object]()
        for name in spellings:
            if name in places:
                for amount, number in lines.slice(*places[name]).iter_rows():
                    (bills if amount > 0 else payments).update({abs(amount), number} - {None})
        return bills, payments

    def classes(self, spellings: Iterable[str]) -> Counter[str]:
        """Count the journal lines under some spellings, by their class of account."""
        return sum((self._classes[name] for name in spellings), Counter[str]())

    @cached_property
    def _classes(self) -> dict[str, Counter[str]]:
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for book in (book for book in self.books if book.kind is Kind.JOURNAL):
            counts = book.records.lazy().group_by("party", "account_class").len().collect()
            for name, kind, lines in counts.iter_rows():
                found[name][kind] += lines
        return found

    @cached_property
    def _account_lines(self) -> tuple[pl.DataFrame, dict[str, tuple[int, int]]]:
        """The lines of the customers' and suppliers' accounts by spelling, and where each one's lie."""
        parts = [pl.DataFrame(schema={"party": NAME, "amount": pl.Int64, "number": pl.String})]
        for book in self.books:
            lines = book.records.lazy()
            number = pl.col("reference")
            if book.kind is Kind.JOURNAL:
                lines = lines.filter(pl.col("account_class").is_in(_LISTS))
                number = pl.coalesce(pl.col("matching").cast(pl.String), number)
            if book.kind in (Kind.JOURNAL, Kind.RECEIVABLES, Kind.PAYABLES):
                parts.append(
                    lines.select("party", "amount", number=number).drop_nulls(["party", "amount"]).collect()
                )
        found = pl.concat(parts).sort(pl.col("party").to_physical())
        runs = found.with_row_index().group_by("party").agg(pl.min("index"), pl.len())
        return found.drop("party"), {name: (start, size) for name, start, size in runs.iter_rows()}
