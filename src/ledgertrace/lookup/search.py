"""Find parties, accounts, users and records by a few typed characters."""

import re
from decimal import Decimal

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.movements import MONEY_BOOKS
from ledgertrace.lookup.listings import Listing, by_book, listings_of, stacked
from ledgertrace.schemes.results import Results

_NAMES = pl.Schema({"kind": pl.String(), "name": pl.String(), "label": pl.String(), "records": pl.UInt32()})
# A figure as any statement may show it: "1,250.00", "(1.250,00)", "€ 1 250".
_FIGURE = re.compile(r"[-+($€£\s]*(\d[\d,.'\s]{0,24})[-)$€£\s]*")
_WAYS_TO_WRITE = (
    re.compile(r"(?P<whole>\d{1,3}(?:[,'\s]\d{3})+|\d+)(?:\.(?P<part>\d{0,4}))?"),
    re.compile(r"(?P<whole>\d{1,3}(?:[.'\s]\d{3})+|\d+)(?:,(?P<part>\d{0,2}))?"),
)
_LONGEST_AMOUNT = 10**14


def search(results: Results, text: str) -> pl.DataFrame:
    """Give the records with this amount, on either side, or with this text in an entry number, party,
    reference, cheque number or memo. `Scan.party` has an example.
    """
    return stacked(find_records(results, text))


def find_names(results: Results, text: str) -> pl.DataFrame:
    """List the parties, accounts and users whose names hold every word of a text, the busiest first."""
    names = pl.concat([pl.DataFrame(schema=_NAMES), *map(directory, results.ledgers)])
    known_as = pl.concat_str("name", "label", separator=" ").str.to_lowercase()
    found = names.filter(
        bool(text.split()), *(known_as.str.contains(w, literal=True) for w in text.lower().split())
    )
    found = found.group_by("kind", "name").agg(pl.min("label"), pl.sum("records"))
    is_exact = pl.col("name").str.to_lowercase() == text.strip().lower()
    return found.sort(~is_exact, -pl.col("records").cast(pl.Int64), "kind", "name")


def find_records(results: Results, text: str) -> list[Listing]:
    """Do as `search`, with a listing for each book."""
    if not (text := text.strip()):
        return []
    return [
        one for ledger in results.ledgers for one in listings_of(ledger, _matches(ledger, text).arg_true())
    ]


def whole_entry(ledger: Ledger, movement: int) -> list[Listing]:
    """Give all the lines of the entry that a movement is part of, as the file lists them."""
    lines = ledger.movements.select("id", "book", "row", "entry")
    own = lines.filter(entry=lines["entry"][movement]).sort("row")
    return [Listing(ledger, kind, part.select("id")) for kind, part in by_book(ledger, own)]


def amounts(text: str) -> list[int]:
    """Read a typed figure in each way that it can be meant.

    >>> [units // UNIT for units in amounts("1,250.00") + amounts("(1.250,00)") + amounts("Alder")]
    [1250, 1250]
    """
    figure = _FIGURE.fullmatch(text)
    readings = (way.fullmatch(figure[1].strip()) for way in _WAYS_TO_WRITE) if figure else ()
    values = {
        Decimal(f"{''.join(filter(str.isdigit, way['whole']))}.{way['part'] or 0}") for way in readings if way
    }
    return sorted(int(value * UNIT) for value in values if value < _LONGEST_AMOUNT)


@view
def directory(ledger: Ledger) -> pl.DataFrame:
    """List a ledger's parties, accounts and users: `kind`, `name`, `label` and their number of `records`."""
    columns = [ledger.movements[kind] for kind in ("party", "account", "user")]
    others = (book.records for kind, book in ledger.books.items() if kind not in MONEY_BOOKS)
    columns += [records["party"] for records in others if "party" in records.columns]
    parts = []
    for column in columns:
        counts = column.drop_nulls().alias("name").value_counts(name="records").cast({"name": pl.String})
        label = pl.col("name").replace(ledger.account_names) if column.name == "account" else pl.col("name")
        parts.append(
            counts.select(pl.lit(column.name).alias("kind"), "name", label.alias("label"), "records")
        )
    return pl.concat(parts).cast(_NAMES)


def _matches(ledger: Ledger, text: str) -> pl.Series:
    movements, pattern = ledger.movements, f"(?i){pl.escape_regex(text)}"
    found = movements["amount"].abs().is_in(amounts(text))
    for column in (*movements["party", "reference", "cheque"], ledger.memos(movements["id"])):
        if isinstance(column.dtype, pl.Enum):
            names = column.dtype.categories
            found |= (
                column.to_physical().is_in(names.str.contains(pattern).arg_true().to_list()).fill_null(False)
            )
        elif column.null_count() < len(column):
            found |= column.cast(pl.String).str.contains(pattern).fill_null(False)
    if journal := ledger.books.get(Kind.JOURNAL):
        rows = journal.records["entry"].is_in([text, text.upper()]).arg_true()
        if len(rows):
            found |= (movements["book"] == Kind.JOURNAL.value) & movements["row"].is_in(rows.implode())
    return found
