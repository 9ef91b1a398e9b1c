"""Lists of entries as journals that `ledgertrace.read` takes, and the published populations as books."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import ledgertrace as lt
from ledgertrace.books.book import Book, Kind, conform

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
SALE, CREDIT_NOTE, RECEIPT = ("Debtors", "Sales"), ("Sales", "Debtors"), ("Bank", "Debtors")
BILL, PAYMENT, SPEND = ("Fees", "Creditors"), ("Creditors", "Bank"), ("Fees", "Bank")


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


def series(columns, months):
    days = pl.date_range(date(2015, 1, 1), date(2040, 1, 1), "1mo", eager=True).dt.month_end().head(months)
    table = pl.DataFrame({"date": days, **columns}).with_row_index("line", 2)
    return Book(
        Kind.SERIES, conform(table.unpivot(index=["date", "line"], variable_name="party"), Kind.SERIES)
    )


def frame(entries):
    """Lay out entries of (date, party, debit account, credit account, amount), and perhaps a user."""
    lines = [
        (number, day, account, party, (*user, "clerk")[0], sign * amount)
        for number, (day, party, debit, credit, amount, *user) in enumerate(entries)
        for account, sign in ((debit, 1), (credit, -1))
    ]
    types = (pl.Int64, pl.Date, pl.String, pl.String, pl.String, pl.Float64)
    schema = dict(zip(("Entry", "Date", "Account", "Name", "User", "Amount"), types, strict=True))
    return pl.DataFrame(lines, schema=schema, orient="row")


def settings(table, **chosen):
    classes = CLASSES | {"Stock": "inventory"}
    return lt.Engagement(accounts={name: classes[name] for name in table["Account"].unique()}, **chosen)


def books(entries, **chosen):
    table = frame(entries)
    return lt.read(table, engagement=settings(table, **chosen))


def monthly(steps, jitter=0):
    """Repeat steps of (day of the month, party, debit, credit, amount) for a year."""
    random = np.random.default_rng(0)
    return [
        (START.replace(month=month, day=day) + timedelta(round(random.normal(0, jitter))), *step)
        for month in range(1, 13)
        for day, *step in steps
    ]


def as_journal(data):
    """Post each step of the revenue population as an entry between its account and the last one's."""
    accounts = {"Cash": "Bank", "AR": "Debtors", "Revenue": "Sales", "COGS": "Fees", "Inventory": "Stock"}
    random = np.random.default_rng(0)
    return [
        (START + timedelta(3 * step), f"E{entity:03}", accounts[states[step]], accounts[state], amount)
        for entity, states in enumerate(data)
        for step, (state, amount) in enumerate(
            zip(states[1:], random.lognormal(7, 1, 99).round(2), strict=True)
        )
    ]


def as_ageing_report(data):
    """List each customer of the ageing population in the months in which it owes money."""
    ends = pl.date_range(date(2020, 1, 1), date(2024, 12, 1), "1mo", eager=True).dt.month_end()
    random = np.random.default_rng(0)
    rows = [
        (day, f"E{entity:03}", *(amount * (state == name) for name in ("current", "aged_30", "aged_60")), 0.0)
        for entity, states in enumerate(data)
        for day, state, amount in zip(ends, states, random.lognormal(7, 1, 60).round(2), strict=True)
        if state != "cleared"
    ]
    return pl.DataFrame(
        rows, schema=["As of", "Customer", "Current", "31-60", "61-90", "Over 90"], orient="row"
    )
