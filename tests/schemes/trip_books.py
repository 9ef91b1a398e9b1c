"""Small books for the round-tripping tests, independent of the simulator.

A deal is (date, party, amount), negative for money going out. An entry is (date, party, {account: amount}).
"""

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import CENT
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.round_tripping import SCHEME

CLASSES = {
    "Bank": "cash",
    "Trust": "cash",
    "Debtors": "receivable",
    "Creditors": "payable",
    "Premiums": "payable",
    "Sales": "revenue",
    "Rebates": "revenue",
    "Purchases": "expense",
    "Fees": "expense",
    "Bad debts": "expense",
    "Stock": "inventory",
    "Tax": "tax",
    "Loans": "loan-asset",
    "Shares": "other-asset",
    "Held": "other-liability",
    "Unclassed": "unknown",
}


def workday(number):
    return np.busday_offset("2025-01-01", int(number)).item()


def later(deals, days, party=None, share=1.0):
    """The same sums going the other way, some working days on."""
    return [(np.busday_offset(d, days, "forward").item(), party or p, -x * share) for d, p, x in deals]


def trade(seed=0, lines=800, names=40):
    """A year with odd-numbered customers and even-numbered suppliers."""
    rng = np.random.default_rng(seed)
    days = np.busday_offset("2025-01-01", rng.integers(260, size=lines)).tolist()
    amounts, parties = rng.lognormal(8.5, 0.9, lines).round(2), rng.integers(names, size=lines)
    return [(d, f"Party {p}", x if p % 2 else -x) for d, p, x in zip(days, parties, amounts, strict=True)]


def trips(
    payee="Shell", payer="Outlet", count=10, lag=(3, 8), cut=(0.005, 0.03), spread=0.5, places=2, seed=0
):
    """All the payments, and then all the returns."""
    rng = np.random.default_rng(seed)
    days = 50 + np.sort(rng.choice(170, count, replace=False))
    sent = rng.lognormal(9.5, spread, count).round(places)
    back = (sent * (1 - rng.uniform(*cut, count))).round(2)
    returned = days + rng.integers(lag[0], lag[1] + 1, count)
    outs = [(workday(day), payee, -amount) for day, amount in zip(days, sent, strict=True)]
    return outs + [(workday(day), payer, amount) for day, amount in zip(returned, back, strict=True)]


def in_cash(deals, debit="Fees", credit="Sales"):
    return [(day, party, {"Bank": x, credit if x > 0 else debit: -x}) for day, party, x in deals]


def on_credit(deals, debit="Fees", credit="Sales", sales_tax=0.0, input_tax=0.0, settled=True):
    """A bill or an invoice for each deal, and its cash three working days later."""
    entries = []
    for day, party, net in deals:
        control, account, rate = (
            ("Debtors", credit, sales_tax) if net > 0 else ("Creditors", debit, input_tax)
        )
        gross = round(net * (1 + rate), 2)
        entries.append(
            (np.busday_offset(day, -3).item(), party, {control: gross, account: -net, "Tax": net - gross})
        )
        entries += [(day, party, {"Bank": gross, control: -gross})] * settled
    return entries


def journal(entries):
    """A journal of ordinary trade, with some more entries."""
    rows = [
        (number, day, party, account, account, CLASSES[account], round(amount * 100) * CENT, f"D{number}")
        for number, (day, party, lines) in enumerate(on_credit(trade(lines=400), "Purchases") + entries)
        for account, amount in lines.items()
    ]
    columns = ["entry_id", "date", "party", "account", "account_name", "account_class", "amount", "reference"]
    return _book(pl.DataFrame(rows, schema=columns, orient="row"), Kind.JOURNAL)


def statement(deals):
    rows = [(day, "Bank", party, round(amount * 100) * CENT) for day, party, amount in deals]
    schema = {"date": pl.Date, "account": pl.String, "party": pl.String, "amount": pl.Int64}
    return _book(pl.DataFrame(rows, schema=schema, orient="row"), Kind.BANK)


def subledger(kind, items):
    """Payables or receivables from (date, party, amount, type)."""
    rows = [(day, party, round(amount * 100) * CENT, what) for day, party, amount, what in items]
    return _book(pl.DataFrame(rows, schema=["date", "party", "amount", "type"], orient="row"), kind)


def _book(frame, kind):
    frame = frame.with_row_index("line", 2).with_columns(file=pl.lit(f"{kind}.csv"))
    return Book(kind, conform(frame, kind))


def examined(*books, **settings):
    """Run the scheme at the share of alpha that it has in a whole scan."""
    return examine(unify(books, Engagement(**settings)), [SCHEME], searches=6)


def named(examination):
    return sorted((finding.tier, *finding.parties) for finding in examination.findings)
