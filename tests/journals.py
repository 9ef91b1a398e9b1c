"""Small hand-built journals, independent of the simulator."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.schemes.cases import examine

CLASSES = {
    "Bank": "cash",
    "Debtors": "receivable",
    "Creditors": "payable",
    "Sales": "revenue",
    "Fees": "expense",
    "Loans": "debt",
    "Affiliates": "loan-asset",
    "Notes": "loan-asset",
    "Unbilled": "accrual",
    "Accrued": "accrual",
    "Wages": "payroll",
}
START = date(2025, 1, 1)


def trading(seed=0):
    """A year of entries as (date, party, debit account, credit account, amount)."""
    random = np.random.default_rng(seed)
    entries = []
    for number in range(700):
        day = START + timedelta(days=number * 365 // 700)
        paid = day + timedelta(days=int(random.integers(10, 50)))
        party, amount = int(random.integers(40)), round(float(random.lognormal(8, 1)), 2)
        sale = (f"Customer {party}", [(day, "Debtors", "Sales"), (paid, "Bank", "Debtors")])
        purchase = (f"Supplier {party}", [(day, "Fees", "Creditors"), (paid, "Creditors", "Bank")])
        name, legs = sale if number % 2 else purchase
        entries += [(when, name, debit, credit, amount) for when, debit, credit in legs if when.year == 2025]
    return entries


def journal(entries):
    lines = [
        (number, day, party, account, account, CLASSES[account], round(amount * UNIT) * sign)
        for number, (day, party, debit, credit, amount) in enumerate(entries)
        for account, sign in ((debit, 1), (credit, -1))
    ]
    columns = ["entry_id", "date", "party", "account", "account_name", "account_class", "amount"]
    frame = pl.DataFrame(lines, schema=columns, orient="row", infer_schema_length=None).with_row_index(
        "line", 2
    )
    return Book(Kind.JOURNAL, conform(frame.with_columns(file=pl.lit("journal.csv")), Kind.JOURNAL))


def series(columns, months):
    days = pl.date_range(date(2015, 1, 1), date(2040, 1, 1), "1mo", eager=True).dt.month_end().head(months)
    frame = pl.DataFrame({"date": days, **columns}).with_row_index("line", 2)
    return Book(
        Kind.SERIES, conform(frame.unpivot(index=["date", "line"], variable_name="party"), Kind.SERIES)
    )


def examined(scheme, *books, **settings):
    """Run one scheme at the share of alpha that it has in a whole scan."""
    return examine(books, Engagement(**settings), [scheme], screenings=6)


def primary(examination):
    return sorted(finding.parties for finding in examination.findings if finding.tier == "primary")
