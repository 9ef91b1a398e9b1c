"""The table of movements: every record of every book, as an amount on an account with its other side."""

from collections.abc import Mapping

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, SCHEMAS, AccountClass, Book, Kind

BOOK = pl.Enum([kind.value for kind in Kind])

# What a record holds beside its date, amount and accounts. A book that lacks one leaves it null.
_DETAILS = {
    "reference": pl.String(),  # the invoice or document number
    "cheque": pl.String(),  # the cheque or receipt number
    "matching": pl.String(),  # the code that ties a party's invoices to their payments
    "user": pl.String(),
    "entry_type": pl.String(),
    "memo": pl.String(),
    "due": pl.Date(),
    "value_date": pl.Date(),
    "balance": pl.Int64(),
}

# A subledger is one account of the general ledger, and its `type` column gives the other side.
_SUBLEDGERS = {
    "receivables": ("Receivables", AccountClass.RECEIVABLE, AccountClass.REVENUE, 1),
    "payables": ("Payables", AccountClass.PAYABLE, AccountClass.EXPENSE, -1),
}
MONEY_BOOKS = ("journal", "bank", *_SUBLEDGERS)


def movements_of(books: Mapping[Kind, Book]) -> pl.DataFrame:
    """Stack the books of money into one table, in an order that depends on the records alone.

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

    The other columns are `reference`, `cheque`, `matching`, `user`, `entry_type`, `memo`, `due`,
    `value_date` and `balance`.
    """
    parts = [_lines(book) for kind, book in books.items() if kind in MONEY_BOOKS]
    lines = pl.concat(parts or [_lines(Book(Kind.BANK, pl.DataFrame(schema=SCHEMAS[Kind.BANK])))])
    names = pl.Enum(pl.concat([lines["party"], lines["payer"]]).drop_nulls().unique().sort())
    accounts = pl.Enum(lines["account"].drop_nulls().unique().sort())
    lines = lines.cast({"party": names, "payer": names, "account": accounts})
    return _with_contra(_in_order(lines)).with_columns(opening=False)


def _lines(book: Book) -> pl.DataFrame:
    records = book.records.with_row_index("row").drop_nulls(["date", "amount"]).filter(pl.col("amount") != 0)
    if book.kind in _SUBLEDGERS:
        account, own, other, sign = _SUBLEDGERS[book.kind]
        is_payment = pl.col("type") == "payment"
        records = records.with_columns(
            account=pl.lit(account),
            account_class=pl.lit(own.value),
            contra_class=pl.when(is_payment).then(pl.lit("cash")).otherwise(pl.lit(other.value)),
            amount=pl.col("amount") * sign,
            entry_type="type",
        ).rename({"receipt": "cheque"}, strict=False)
    elif book.kind is Kind.BANK:
        records = records.with_columns(
            pl.col("account").cast(pl.String).fill_null("Bank"), account_class=pl.lit("cash")
        )
    columns = {
        "party": pl.String(),
        "payer": pl.String(),
        "account": pl.String(),
        "account_class": ACCOUNT_CLASS,
        "contra_class": ACCOUNT_CLASS,
        **_DETAILS,
    }
    return records.select(
        pl.lit(book.kind.value, BOOK).alias("book"),
        "row",
        pl.col("entry_id" if book.kind is Kind.JOURNAL else "row").alias("entry"),
        "date",
        "amount",
        *(
            (pl.col(name) if name in records.columns else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in columns.items()
        ),
    )


def _in_order(lines: pl.DataFrame) -> pl.DataFrame:
    """Sort by date and then by a hash of the content, since rows of one day have no order of their own."""
    content = pl.struct(pl.col("party", "account").to_physical(), "amount", "reference", "cheque", "memo")
    whole = (pl.col("mark") // 2**24).sum().over("book", "entry")
    return (
        lines.with_columns(mark=content.hash(0))
        .sort("date", "book", whole, "entry", "mark")
        .drop("mark")
        .with_row_index("id")
        .with_columns(entry=pl.col("id").min().over("book", "entry"))
    )


def _with_contra(lines: pl.DataFrame) -> pl.DataFrame:
    """Give each line its party and its other side: the party's own largest line, or else the entry's."""
    party, size = pl.col("party").to_physical(), pl.col("amount").abs()
    sole = pl.when(party.min() == party.max()).then(pl.col("party").drop_nulls().first()).over("entry")
    lines = lines.with_columns(party=pl.coalesce("party", sole), debit=pl.col("amount") > 0)

    def largest(*by: str) -> pl.DataFrame:
        sides = lines.group_by(*by, "debit").agg(other=pl.col("id").get(size.arg_max()), size=size.max())
        wanted = lines.select(*by, ~pl.col("debit"))
        return wanted.join(sides, on=[*by, "debit"], how="left", maintain_order="left")

    own, main = largest("entry", "party"), largest("entry")
    # In a batch of receipts, a customer's small discount is not the other side of its payment.
    other = own["other"].zip_with((2 * own["size"] >= lines["amount"].abs()).fill_null(False), main["other"])
    return lines.with_columns(
        contra_account=lines["account"].gather(other),
        contra_class=pl.coalesce("contra_class", lines["account_class"].gather(other)),
    ).drop("debit")
