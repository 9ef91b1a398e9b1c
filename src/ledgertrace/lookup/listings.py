"""Records picked out of a ledger. They are described a page at a time, since there may be millions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import as_decimals
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.movements import MONEY_BOOKS

MONEY = ("amount", "balance", "received", "paid")
_FROM_MOVEMENTS = (
    "date",
    "party",
    "account",
    "contra_account",
    "reference",
    "cheque",
    "user",
    "amount",
)


@dataclass(frozen=True)
class Listing:
    """Some records of one book, in order of date.

    For a book of money, `picked` holds the movements' `id`, and perhaps a running `balance`, which
    `balance_means` explains. For any other book it holds the records themselves.
    """

    ledger: Ledger
    book: Kind
    picked: pl.DataFrame
    balance_means: str = ""

    def __len__(self) -> int:
        return len(self.picked)

    @property
    def title(self) -> str:
        """Name the book, as in `Journal, Alder Ltd, EUR`."""
        return ", ".join(filter(None, [self.book.capitalize(), self.ledger.company, self.ledger.currency]))

    def main_lines(self) -> "Listing":
        """Leave out the other sides of a party's entries, as a statement of its account would."""
        return (
            replace(self, picked=self.picked.filter("is_main")) if "is_main" in self.picked.columns else self
        )

    def frame(self, start: int = 0, length: int | None = None) -> pl.DataFrame:
        """Describe some of the records, each with its file and line. Money is an exact decimal."""
        picked = self.picked.slice(start, length)
        if self.book in MONEY_BOOKS:
            picked = self._describe(picked)
        whose = {"book": self.book.value, "company": self.ledger.company, "currency": self.ledger.currency}
        return presentable(
            picked.with_columns(pl.lit(text, pl.String).alias(key) for key, text in whose.items())
        )

    def _describe(self, picked: pl.DataFrame) -> pl.DataFrame:
        moved = self.ledger.movements.select("row", *_FROM_MOVEMENTS)[picked["id"]]
        records = self.ledger.books[self.book].records
        source = records.select(pl.selectors.by_name("file", "sheet", "line", "entry", require_all=False))
        names = self.ledger.account_names
        return (
            moved.hstack([*source[moved["row"]], self.ledger.memos(picked["id"])])
            .hstack(picked)
            .drop("row")
            .with_columns(
                pl.col("account").cast(pl.String).replace(names).alias("account_name"),
                pl.col("contra_account").cast(pl.String).replace(names).alias("contra_name"),
            )
        )


def by_book(ledger: Ledger, picked: pl.DataFrame) -> list[tuple[Kind, pl.DataFrame]]:
    """Part some movements by their book, the journal first."""
    parts = ((kind, picked.filter(book=kind.value)) for kind in Kind if kind in ledger.books)
    return [(kind, part) for kind, part in parts if part.height]


def listings_of(ledger: Ledger, ids: pl.Series) -> list[Listing]:
    """List the records with some ids, book by book."""
    ids = ids.unique().sort()
    moved = ledger.movements.select("id", "book")[ids.filter(ids < len(ledger.movements))]
    listings = [Listing(ledger, kind, part.select("id")) for kind, part in by_book(ledger, moved)]
    for kind in (kind for kind in ledger.books if kind not in MONEY_BOOKS):
        records = ledger.records(kind).filter(pl.col("id").is_in(ids.implode()))
        listings += [Listing(ledger, kind, records)] if records.height else []
    return listings


def stacked(listings: Iterable[Listing]) -> pl.DataFrame:
    """Give all the records of some listings as one frame."""
    head = pl.DataFrame(schema={"book": pl.String, "date": pl.Date, "file": pl.String, "line": pl.UInt32})
    return pl.concat([head, *(listing.frame() for listing in listings)], how="diagonal_relaxed")


def presentable(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn a table's money into exact decimals, and its coded names into text."""
    money = pl.selectors.by_name(*MONEY, require_all=False) & pl.selectors.integer()
    names = pl.selectors.categorical() | pl.selectors.enum()
    return frame.with_columns(as_decimals(money), names.cast(pl.String))


def is_named(frame: pl.DataFrame, column: str, name: str) -> pl.Expr:
    """Pick the rows with a name in a column, which may be an enum that lacks it."""
    kind = frame[column].dtype
    is_known = not isinstance(kind, pl.Enum) or pl.Series([name]).cast(kind, strict=False)[0] is not None
    return pl.col(column) == name if is_known else pl.lit(False)
