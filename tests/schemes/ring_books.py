"""Small books for the kiting and round-tripping tests, independent of the simulator."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.money import CENT

BANKS = "ABCDE"
CLASSES = dict.fromkeys([*BANKS, "Deposit", "Transit"], "cash") | {
    "Debtors": "receivable",
    "Creditors": "payable",
    "Sales": "revenue",
    "Fees": "expense",
    "Tax": "tax",
    "Loans": "loan-asset",
    "Suspense": "other-asset",
}


def workday(number):
    """The date of a business day, counted from the start of 2025."""
    return np.busday_offset("2025-01-01", int(number)).item()


def trade(seed=0, accounts="ABCD", lines=1600, named=True):
    """A year of statement lines as (date, account, party, amount)."""
    rng = np.random.default_rng(seed)
    days = np.busday_offset("2025-01-01", rng.integers(260, size=lines)).tolist()
    amounts, parties = rng.lognormal(8.5, 0.9, lines), rng.integers(80, size=lines)
    return [
        (
            day,
            accounts[n % len(accounts)],
            f"Party {party}" if named else None,
            amount if party % 2 else -amount,
        )
        for n, (day, party, amount) in enumerate(zip(days, parties, amounts, strict=True))
    ]


def statements(lines):
    rows = [(day, account, party, round(amount * 100) * CENT) for day, account, party, amount in lines]
    schema = {"date": pl.Date, "account": pl.String, "party": pl.String, "amount": pl.Int64}
    return _book(pl.DataFrame(rows, schema=schema, orient="row"), Kind.BANK)


def as_entries(lines):
    """Post statement lines straight to revenue and expense."""
    return [
        (day, party, {account: amount, "Sales" if amount > 0 else "Fees": -amount})
        for day, account, party, amount in lines
    ]


def journal(entries):
    """Make a journal from entries as (date, party, {account: signed amount})."""
    rows = [
        (number, day, party, account, f"{account} account", CLASSES[account], round(amount * 100) * CENT)
        for number, (day, party, legs) in enumerate(entries)
        for account, amount in legs.items()
    ]
    columns = ["entry_id", "date", "party", "account", "account_name", "account_class", "amount"]
    return _book(pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None), Kind.JOURNAL)


def _book(frame, kind):
    return Book(kind, conform(frame.with_row_index("line", 2).with_columns(file=pl.lit("book.csv")), kind))


def shuffled(book):
    return Book(book.kind, book.records.sample(fraction=1, shuffle=True, seed=1))


def named(examination):
    """The tier and parties of each finding."""
    return sorted((finding.tier, *finding.parties) for finding in examination.findings)
