"""Small books written out by hand, and the ledgers that they unify to."""

from datetime import date, timedelta

import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.flows.unify import unify

CLASSES = {
    "Bank": "cash",
    "Savings": "cash",
    "Undeposited": "cash",
    "Debtors": "receivable",
    "Creditors": "payable",
    "Sales": "revenue",
    "Fees": "expense",
    "Rent": "expense",
    "Plant": "other-asset",
    "Loans": "debt",
    "Affiliates": "loan-asset",
    "Accrued": "accrual",
    "Capital": "equity",
    "Retained": "equity",
}


def day(number):
    """Day 1 is 1 January 2025."""
    return date(2024, 12, 31) + timedelta(number)


def entry(when, debit, credit, amount, party=None, **details):
    return lines(when, {debit: amount, credit: -amount}, party, **details)


def lines(when, amounts, party=None, **details):
    return [
        {"date": day(when), "account": account, "amount": amount, "party": party, **details}
        for account, amount in amounts.items()
    ]


def paid(when, amount, party=None, account="Checking", **details):
    """A statement line."""
    return {"date": day(when), "account": account, "amount": amount, "party": party, **details}


def book(kind, rows, file=None):
    money = ("amount", "balance", "opening")
    rows = [row | {name: round(row[name] * UNIT) for name in money if name in row} for row in rows]
    frame = pl.DataFrame(rows, infer_schema_length=None).with_row_index("line", 2)
    if "file" not in frame.columns:
        frame = frame.with_columns(file=pl.lit(file or f"{kind}.csv"))
    return Book(kind, conform(frame, kind))


def journal(entries):
    rows = [
        {"entry_id": number, "account_class": CLASSES[line["account"]], **line}
        for number, own in enumerate(entries)
        for line in own
    ]
    return book(Kind.JOURNAL, rows)


def statement(rows):
    return book(Kind.BANK, rows)


def ledger(*books, **settings):
    (only,) = unify(books, Engagement(**settings))
    return only


def content(movements):
    """What the tests of schemes see, without the places in the files."""
    names = pl.col("party", "account", "contra_account").cast(pl.String)
    return movements.select("entry", "date", "amount", names, "opening").rows()
