"""Two years of a small trader's journal, and tables of series, independent of the simulator."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.flows.unify import unify
from ledgertrace.schemes import period_end, smoothing
from ledgertrace.schemes.cases import examine

CLASSES = {
    "cash": "Bank",
    "receivable": "Debtors, Retainage",
    "payable": "Creditors",
    "revenue": "Sales, Returns, Interest, Unrealised gains",
    "expense": "Purchases, Fees, Warranty costs, Bad debts",
    "payroll": "Wages",
    "inventory": "Stock",
    "loan-asset": "Affiliates, Notes",
    "debt": "Revolver, Term loan",
    "accrual": "Unbilled, Accrued fees, Reserve, Allowance, Deferred income",
    "other-asset": "Plant, Fittings, Depreciation, Investments",
    "other-liability": "Deposits held",
    "equity": "Capital",
}
CLASS_OF = {account: kind for kind, accounts in CLASSES.items() for account in accounts.split(", ")}
FIRST, LAST = date(2024, 1, 1), date(2025, 12, 31)
MONTHS = pl.date_range(FIRST, LAST, "1mo", eager=True).dt.month_end().to_list()
QUARTERS = MONTHS[2::3]


def on(day, days):
    return day + timedelta(int(days))


def sale(day, customer, amount, paid_after, cost_after=0):
    """An invoice, its cost of goods and its payment, as (date, party, debit, credit, amount, reference)."""
    number = f"{customer[-2:]}-{day}-{amount}"
    return [
        (day, customer, "Debtors", "Sales", amount, number),
        (on(day, cost_after), customer, "Purchases", "Stock", round(amount * 0.6, 2), number),
        (on(day, paid_after), customer, "Bank", "Debtors", amount, number),
    ]


@cache
def trading():
    """Sales to 20 customers, of which a few are credited in full, and purchases of stock."""
    rng, entries = np.random.default_rng(0), []
    for number in range(500):
        day, amount = on(FIRST, number * 730 // 499), round(float(rng.lognormal(8, 0.8)), 2)
        customer = f"Customer {rng.integers(10, 30)}"
        entries += sale(day, customer, amount, rng.integers(25, 50))
        if rng.random() < 0.04:
            entries[-1] = (
                on(day, rng.integers(5, 30)),
                customer,
                "Returns",
                "Debtors",
                amount,
                entries[-1][5],
            )
        if number % 3 == 0:
            supplier, cost = f"Supplier {rng.integers(10, 20)}", round(float(rng.lognormal(8.6, 0.8)), 2)
            entries += [
                (day, supplier, "Stock", "Creditors", cost),
                (on(day, 30), supplier, "Creditors", "Bank", cost),
            ]
    return tuple(entries)


def profit(ends):
    """The trading profit of the periods that end on some days."""
    signs = {"Sales": 1, "Returns": 1, "Purchases": 1}
    gains = [(entry[0], entry[4] * (signs.get(entry[3], 0) - signs.get(entry[2], 0))) for entry in trading()]
    periods = np.searchsorted(np.array(ends), [day for day, _ in gains])
    return np.bincount(periods, [gain for _, gain in gains])[: len(ends)]


def journal(entries, unknown=(), named=True):
    """The trader's journal with some more entries. The accounts in `unknown` have no class."""
    lines = [
        (
            number,
            day,
            party if named else None,
            account,
            round(amount * 100) * sign * UNIT // 100,
            *(more or [None]),
        )
        for number, (day, party, debit, credit, amount, *more) in enumerate([*trading(), *entries])
        for account, sign in ((debit, 1), (credit, -1))
        if day <= LAST
    ]
    schema = {
        "entry_id": pl.UInt32,
        "date": pl.Date,
        "party": str,
        "account": str,
        "amount": int,
        "reference": str,
    }
    frame = pl.DataFrame(lines, schema=schema, orient="row").with_row_index("line", 2)
    classes = pl.col("account").replace_strict(CLASS_OF | dict.fromkeys(unknown, "unknown"))
    frame = frame.with_columns(file=pl.lit("journal.csv"), account_name="account", account_class=classes)
    return Book(Kind.JOURNAL, conform(frame, Kind.JOURNAL))


def series(columns, every="1mo"):
    periods = len(next(iter(columns.values())))
    days = pl.date_range(date(2005, 3 if every == "1q" else 1, 1), date(2040, 1, 1), every, eager=True).head(
        periods
    )
    frame = pl.DataFrame({"date": days if every == "1d" else days.dt.month_end(), **columns}).with_row_index(
        "line", 2
    )
    frame = frame.unpivot(index=["date", "line"], variable_name="party").with_columns(
        file=pl.lit("series.csv")
    )
    return Book(Kind.SERIES, conform(frame, Kind.SERIES))


def examined(*books, **settings):
    """Run both schemes, at the share of alpha that they have in a whole scan."""
    return examine(unify(books, Engagement(**settings)), [period_end.SCHEME, smoothing.SCHEME], searches=6)


def primary(examination):
    return sorted((each.form, *each.parties) for each in examination.findings if each.tier == "primary")
