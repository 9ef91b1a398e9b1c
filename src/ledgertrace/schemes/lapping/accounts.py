"""The customers' accounts of a receivables ledger or a journal, as invoices, payments and credits."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.schemes.codes import name_codes
from ledgertrace.schemes.lapping.arrays import NEVER, Ints, spans
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError

INVOICE, PAYMENT, CREDIT = range(3)

# An entry that reduces a customer's balance against one of these, with no cash, is a credit note.
WRITE_DOWNS = [AccountClass.REVENUE.value, AccountClass.EXPENSE.value, AccountClass.ACCRUAL.value]


@dataclass(frozen=True)
class Items:
    """Postings of one type, sorted by customer, day and amount. Amounts are positive."""

    party: Ints
    day: Ints
    amount: Ints
    key: Ints
    reference: Ints  # a hash of the invoice number or the matching code; 0 where there is none
    receipt: Ints  # shared by the pieces of one receipt or entry; -1 where there is none
    user: Ints

    def __len__(self) -> int:
        return len(self.party)

    def of(self, parties: Ints) -> Ints:
        """Find the postings of some customers, given in rising order."""
        return spans(np.searchsorted(self.party, parties), np.searchsorted(self.party, parties + 1))[1]


@dataclass(frozen=True)
class Accounts:
    """Every customer's postings. A customer is a position in `names`."""

    names: list[str]
    invoices: Items
    payments: Items
    credits: Items


def read_accounts(ledger: Ledger) -> Accounts:
    """Take the customers' accounts out of a book, or say why it has none to test."""
    lines = _journal_lines(ledger) if ledger.book.kind is Kind.JOURNAL else _ledger_lines(ledger)
    day = pl.col("date").to_physical()
    lines = lines.filter(pl.col("party").is_not_null(), pl.col("amount") != 0, day.is_between(1, NEVER - 1))
    frame = lines.with_columns(day=day).collect()
    if frame.is_empty():
        raise CannotTestError("the book has no dated postings to customers' accounts")
    party, names = name_codes(frame["party"])
    frame = frame.select(
        "day",
        "key",
        "type",
        party=pl.Series(party),
        user=pl.Series(name_codes(frame["user"])[0] + 1),
        amount=pl.col("amount").abs(),
        reference=pl.when(pl.col("reference").is_not_null()).then(_hashed("reference")).otherwise(0),
        receipt=pl.col("receipt").fill_null(-1),
    )
    invoices, payments, credit_notes = (_items(frame, kind) for kind in (INVOICE, PAYMENT, CREDIT))
    if not len(payments):
        raise CannotTestError("the book records no payments from customers")
    if payments.party[0] == payments.party[-1]:
        raise CannotTestError("all payments are posted to one account, so customers cannot be told apart")
    if not len(invoices):
        raise CannotTestError("the book records no invoices to compare the customers' payments with")
    return Accounts(names, invoices, payments, credit_notes)


def _hashed(column: str) -> pl.Expr:
    return (pl.col(column).cast(pl.String).hash() // 2).cast(pl.Int64)


def _ledger_lines(ledger: Ledger) -> pl.LazyFrame:
    reduction = pl.when(pl.col("type") == "payment").then(PAYMENT).otherwise(CREDIT)
    return ledger.records.lazy().select(
        "key",
        "date",
        "party",
        "amount",
        "reference",
        "user",
        # A bounced or reversed payment puts the debt back, as an invoice does.
        type=pl.when(pl.col("amount") > 0).then(INVOICE).otherwise(reduction),
        receipt=pl.when(pl.col("receipt").is_not_null()).then(_hashed("receipt")),
    )


def _journal_lines(ledger: Ledger) -> pl.LazyFrame:
    records = ledger.records
    entry, account_class = records["key"].to_numpy(), records["account_class"]
    is_write_down = np.zeros(int(entry.max(initial=0)) + 1, dtype=np.bool_)
    is_write_down[entry[account_class.is_in(WRITE_DOWNS).fill_null(False).to_numpy()]] = True
    is_write_down[entry[(account_class == AccountClass.CASH.value).fill_null(False).to_numpy()]] = False
    reduction = (
        pl.when(pl.lit(pl.Series(is_write_down)).gather(pl.col("key"))).then(CREDIT).otherwise(PAYMENT)
    )
    return (
        records.lazy()
        .filter(pl.col("account_class") == AccountClass.RECEIVABLE.value)
        .select(
            "key",
            "date",
            "amount",
            "user",
            # Some charts give each customer an account of its own instead of a name.
            party=pl.coalesce("party", "account"),
            reference=pl.coalesce(pl.col("matching").cast(pl.String), "reference"),
            type=pl.when(pl.col("amount") > 0).then(INVOICE).otherwise(reduction),
            receipt=pl.col("key").cast(pl.Int64),
        )
    )


def _items(frame: pl.DataFrame, kind: int) -> Items:
    rows = frame.filter(pl.col("type") == kind).drop("type").cast(pl.Int64)
    rows = rows.sort(pl.col("party") * NEVER + pl.col("day"), "amount", "reference", "user")
    return Items(**{column.name: column.to_numpy() for column in rows})
