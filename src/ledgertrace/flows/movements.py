"""The table of movements: every record of every book, as an amount on an account with its other side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, SCHEMAS, AccountClass, Book, Kind
from ledgertrace.flows.codes import as_enums, day_numbers, name_hashes
from ledgertrace.flows.other_side import with_other_side
from ledgertrace.flows.parties import Parties
from ledgertrace.models.groups import first_rows, group_sums, sort_order

BOOK = pl.Enum([kind.value for kind in Kind])

# What a record holds beside its date, amount and accounts. A book that lacks one leaves it null.
_DETAILS = {
    "reference": pl.String(),  # the invoice or document number
    "cheque": pl.String(),  # the cheque or receipt number
    "matching": NAME,  # the code that ties a party's invoices to their payments
    "user": NAME,
    "entry_type": NAME,
    "memo": pl.String(),
    "due": pl.Date(),
    "value_date": pl.Date(),
    "balance": pl.Int64(),
}

# A subledger is one account of the general ledger: its name, its class, the class on the other side of
# anything but a payment, and the sign of an invoice.
_SUBLEDGERS = {
    "receivables": ("Receivables", AccountClass.RECEIVABLE, AccountClass.REVENUE, 1),
    "payables": ("Payables", AccountClass.PAYABLE, AccountClass.EXPENSE, -1),
}
_SET_OFF = r"(?i)^(contra|set.?off|offset|netting|verrechnung)\b"
MONEY_BOOKS = ("journal", "bank", *_SUBLEDGERS)

# What each sifting of the postings gives: the lines to set aside, where those of one `group` cancel out.
SET_ASIDE = {"source": pl.UInt32, "group": pl.UInt32, "reason": pl.String}

_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads a number over all 64 bits


@dataclass(frozen=True)
class Postings:
    """The books' lines while they are sifted, without the text that would be costly to carry along.

    The lines of an entry are together, entries are numbered from 0 in order of date, and `source` is a
    line's position in `details`.
    """

    lines: pl.DataFrame
    details: pl.DataFrame

    def described(self, lines: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Add some of the details to some of the lines."""
        return lines.with_columns(self.details.select(columns)[lines["source"]])


def postings_of(books: Mapping[Kind, Book], parties: Parties) -> Postings:
    """Stack the books of money, in an order that depends on the records alone."""
    chosen = [books[kind] for kind in Kind if kind in books and kind in MONEY_BOOKS]
    parts, entries = [], 0
    for book in chosen or [Book(Kind.BANK, pl.DataFrame(schema=SCHEMAS[Kind.BANK]))]:
        parts.append(_lines(book, parties, entries))
        entries = parts[-1].select(pl.max("entry").fill_null(entries)).item() + 1
    stacked = pl.concat(parts, rechunk=False)
    lines = stacked.drop(*_DETAILS).with_row_index("source")
    is_movement = (lines["date"].is_not_null() & (lines["amount"] != 0)).fill_null(False)
    lines = with_name_enums(lines if is_movement.all() else lines.filter(is_movement))
    wording = _wording_hashes(stacked, lines["source"])
    lines = with_other_side(_in_order(lines, wording)).with_columns(opening=False)
    return Postings(lines, stacked.select(*_DETAILS))


def movements_of(postings: Postings) -> pl.DataFrame:
    """Give the table that every test reads.

    | Column | Holds |
    |---|---|
    | `id` | The movement's position in the table. Ids rise with the date, and are safe to break ties with |
    | `book`, `row` | The kind of book, and the record's position in it |
    | `entry` | Shared by the lines of one journal entry. Any other record is an entry of its own |
    | `date`, `amount` | Debits, deposits and sales invoices are positive. Money is in `money.UNIT` |
    | `party`, `payer` | Enums in alphabetical order. An unnamed line takes the one party of its entry |
    | `account`, `account_class` | The account's code, or a statement's account |
    | `contra_account`, `contra_class` | The main line on the other side. A statement shows none |
    | `opening` | The line brings a balance forward, and is no activity of the period |

    The other columns are `reference`, `cheque`, `matching`, `user`, `entry_type`, `due`, `value_date` and
    `balance`. Few tests read a memo, so those stay in the books: see `Ledger.memos`.
    """
    lines, details = postings.lines, postings.details
    if not lines["date"].is_sorted():  # some entry has lines of several dates
        lines = lines.sort("date", maintain_order=True)
    entries = lines["entry"].to_numpy()
    first_ids = first_rows(entries, np.uint32)
    source = lines["source"]
    return (
        lines.with_row_index("id")
        .with_columns(
            # A column that no book fills takes no memory as a literal.
            *(
                details[name].gather(source) if details[name].count() else pl.lit(None, dtype).alias(name)
                for name, dtype in _DETAILS.items()
                if name != "memo"
            ),
            entry=first_ids[entries],
        )
        .drop("source")
    )


def with_name_enums(lines: pl.DataFrame) -> pl.DataFrame:
    """Make enums of just the names and accounts that some lines use."""
    accounts = [name for name in ("account", "contra_account") if name in lines.columns]
    return lines.with_columns(*as_enums(lines["party"], lines["payer"]), *as_enums(*lines.select(accounts)))


def posting_hashes(lines: pl.DataFrame) -> NDArray[np.uint64]:
    """Give each line an odd number that stands for its account and party."""
    mixed = name_hashes(lines["party"])
    mixed *= _SCRAMBLER
    mixed ^= name_hashes(lines["account"])
    mixed ^= mixed >> np.uint64(29)
    mixed |= np.uint64(1)
    return mixed


def _lines(book: Book, parties: Parties, first_entry: int) -> pl.DataFrame:
    """Give a book's records the columns that all books of money share, with its names merged."""
    records = book.records.with_row_index("row")
    records = records.with_columns(parties.of(records, c) for c in ("party", "payer") if c in records.columns)
    if book.kind in _SUBLEDGERS:
        account, own, other, sign = _SUBLEDGERS[book.kind]
        records = records.with_columns(
            account=pl.lit(account, NAME),
            account_class=pl.lit(own.value, ACCOUNT_CLASS),
            contra_class=_other_side_of_item(own, other),
            amount=pl.col("amount") * sign,
            entry_type=pl.col("type").cast(pl.String),
        ).rename({"receipt": "cheque"}, strict=False)
    elif book.kind is Kind.BANK:
        records = records.with_columns(
            pl.col("account").fill_null("Bank"), account_class=pl.lit("cash", ACCOUNT_CLASS)
        )
    columns = {
        "party": NAME,
        "payer": NAME,
        "account": NAME,
        "account_class": ACCOUNT_CLASS,
        "contra_class": ACCOUNT_CLASS,
        **_DETAILS,
    }
    return records.select(
        pl.lit(book.kind.value, BOOK).alias("book"),
        "row",
        (pl.col("entry_id" if book.kind is Kind.JOURNAL else "row") + first_entry).alias("entry"),
        "date",
        "amount",
        *(
            (pl.col(name) if name in records.columns else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in columns.items()
        ),
    )


def _other_side_of_item(own: AccountClass, billed: AccountClass) -> pl.Expr:
    """Give the class that a journal would post against each record of a customers' or suppliers' ledger."""
    is_payment, amount = pl.col("type") == "payment", pl.col("amount")
    is_set_off = pl.any_horizontal(pl.col("memo", "reference").cast(pl.String).str.contains(_SET_OFF))
    # A sum is moved between two parties by the day's only two such records of that size.
    may_move = ~is_payment & ((amount < 0) | pl.col("reference").is_null())
    is_pair = (pl.len() == 2) & (amount.sum() == 0) & (pl.first("party") != pl.last("party"))
    is_moved = may_move & is_pair.over("date", amount.abs() * may_move)
    (opposite,) = {AccountClass.RECEIVABLE, AccountClass.PAYABLE} - {own}
    return (
        pl.when(is_set_off & (amount < 0))
        .then(pl.lit(opposite.value, ACCOUNT_CLASS))
        .when(is_payment)
        .then(pl.lit("cash", ACCOUNT_CLASS))
        .when(is_moved)
        .then(pl.lit(own.value, ACCOUNT_CLASS))
        .otherwise(pl.lit(billed.value, ACCOUNT_CLASS))
    )


def _wording_hashes(records: pl.DataFrame, sources: pl.Series) -> NDArray[np.uint64]:
    """Hash all that a record says beside its figures. Polars hashes a category by its text, not its code."""
    text = records.select(name for name in (*_DETAILS, "payer") if records[name].count())
    return text.hash_rows().gather(sources).to_numpy() if text.width else np.zeros(len(sources), np.uint64)


def _in_order(lines: pl.DataFrame, wording: NDArray[np.uint64]) -> pl.DataFrame:
    """Sort and number the entries by date, book and a hash of their content, as a day's rows have no order.

    Wording only breaks ties, so that rewording a memo moves next to nothing.
    """
    if lines.is_empty():
        return lines
    figures = (posting_hashes(lines) ^ lines["amount"].to_numpy().view(np.uint64)) * _SCRAMBLER
    figures ^= figures >> np.uint64(32)
    figures *= _SCRAMBLER
    entries = lines["entry"].to_numpy()
    by_date = _first_day_and_book(lines, entries)
    by_figures = _entry_hashes(entries, figures)
    worded = (wording ^ figures) * _SCRAMBLER
    by_wording = _entry_hashes(entries, worded)
    within_entry = _top_bits(figures, 16) << 15 | _top_bits(worded, 15)
    del figures, worded
    ranks = np.empty(len(by_date), np.uint32)
    ranks[sort_order(by_date, by_figures, by_wording)] = np.arange(len(ranks), dtype=np.uint32)
    entries = ranks[entries]
    order = sort_order(entries.view(np.int32), within_entry).astype(np.uint32)
    return lines.with_columns(entry=entries)[order]


def _first_day_and_book(lines: pl.DataFrame, entries: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Give each entry one number that sorts by its first date, and then by its kind of book."""
    days = day_numbers(lines["date"])
    of_lines = (days - days.min()) << 4 | lines["book"].to_physical().to_numpy()
    of_entries = np.full(int(entries.max()) + 1, of_lines.max() + 1, of_lines.dtype)
    np.minimum.at(of_entries, entries, of_lines)
    return of_entries


def _entry_hashes(entries: NDArray[np.uint32], line_hashes: NDArray[np.uint64]) -> NDArray[np.int32]:
    """Add up the hashes of each entry's lines. A short key sorts sooner, and only one day's can collide."""
    return _top_bits(group_sums(entries.view(np.int32), line_hashes.view(np.int64)).view(np.uint64), 19)


def _top_bits(hashes: NDArray[np.uint64], bits: int) -> NDArray[np.int32]:
    # Written straight into the smaller type, with no full-size array between.
    return np.right_shift(hashes, 64 - bits, out=np.empty(len(hashes), np.int32), casting="unsafe")
