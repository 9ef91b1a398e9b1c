"""The customers' accounts of a receivables ledger or a journal, as invoices, payments and credits."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.schemes.codes import name_codes
from ledgertrace.schemes.lapping.arrays import NEVER, Index, Ints, dated, paired, spans
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError

INVOICE, PAYMENT, CREDIT, REVERSAL = range(4)

# A payment that is reversed within this many days was a slip or a bounced cheque, and is left out.
LONGEST_REVERSAL = 45

# What is left of a sort key after the day and up to eight million customers.
TIE_BITS = 24

# An entry with one of these accounts and no cash is an invoice or a credit note.
TRADE = [AccountClass.REVENUE.value, AccountClass.EXPENSE.value, AccountClass.ACCRUAL.value]


@dataclass(frozen=True)
class Items:
    """Postings of one type, sorted by customer and day. Amounts are positive."""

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
    if ledger.book.kind is Kind.JOURNAL and frame["is_account"].any():
        names = _by_title(names, set(frame.filter("is_account")["party"].unique()), ledger.account_names)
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
    frame = _without_reversed(frame)
    invoices, payments, credit_notes = (_items(frame, kind) for kind in (INVOICE, PAYMENT, CREDIT))
    if not len(payments):
        raise CannotTestError("the book records no payments from customers")
    if payments.party[0] == payments.party[-1]:
        raise CannotTestError("all payments are posted to one account, so customers cannot be told apart")
    if not len(invoices):
        raise CannotTestError("the book records no invoices to compare the customers' payments with")
    return Accounts(names, invoices, payments, credit_notes)


def _by_title(names: list[str], accounts: set[str], titles: dict[str, str]) -> list[str]:
    """Call accounts by their titles, except where that would give two customers one name."""
    titled = [titles[name] if name in accounts else name for name in names]
    uses = Counter(titled)
    return [title if uses[title] == 1 else name for name, title in zip(names, titled, strict=True)]


def _without_reversed(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop each reversal with the payment that it undoes. Any other puts a debt back, as an invoice does."""
    kind, day = frame["type"].to_numpy(), frame["day"].to_numpy()
    keys = dated(paired(frame["party"].to_numpy().astype(np.int64), frame["amount"].to_numpy()), day)
    reversals, payments = np.flatnonzero(kind == REVERSAL), np.flatnonzero(kind == PAYMENT)
    if not len(reversals):
        return frame
    # Equal payments of one day are undone in an order that their content fixes.
    payments = payments[np.argsort(frame["reference"].to_numpy()[payments], kind="stable")]
    undoing, undone = Index(keys[payments]).within(
        keys[reversals] - LONGEST_REVERSAL, keys[reversals], limit=1
    )
    kept = np.ones(len(frame), dtype=np.bool_)
    kept[reversals[undoing]] = kept[payments[undone]] = False
    return frame.filter(kept).with_columns(pl.col("type").replace(REVERSAL, INVOICE))


def _hashed(column: str) -> pl.Expr:
    return (pl.col(column).cast(pl.String).hash() // 2).cast(pl.Int64)


def _line_type(is_trade: pl.Expr) -> pl.Expr:
    """Type a line by its sign, and by whether it records a sale or moves cash."""
    rise, fall = (
        pl.when(is_trade).then(trade).otherwise(cash)
        for trade, cash in ((INVOICE, REVERSAL), (CREDIT, PAYMENT))
    )
    return pl.when(pl.col("amount") > 0).then(rise).otherwise(fall)


def _ledger_lines(ledger: Ledger) -> pl.LazyFrame:
    return ledger.records.lazy().select(
        "key",
        "date",
        "party",
        "amount",
        "reference",
        "user",
        type=_line_type(pl.col("type") != "payment"),
        receipt=pl.when(pl.col("receipt").is_not_null()).then(_hashed("receipt")),
    )


def _journal_lines(ledger: Ledger) -> pl.LazyFrame:
    records = ledger.records
    entry, account_class = records["key"].to_numpy(), records["account_class"]
    is_trade = np.zeros(int(entry.max(initial=0)) + 1, dtype=np.bool_)
    is_trade[entry[account_class.is_in(TRADE).fill_null(False).to_numpy()]] = True
    is_trade[entry[(account_class == AccountClass.CASH.value).fill_null(False).to_numpy()]] = False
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
            is_account=pl.col("party").is_null(),
            reference=pl.coalesce(pl.col("matching").cast(pl.String), "reference"),
            type=_line_type(pl.lit(pl.Series(is_trade)).gather(pl.col("key"))),
            receipt=pl.col("key").cast(pl.Int64),
        )
    )


def _items(frame: pl.DataFrame, kind: int) -> Items:
    rows = frame.filter(pl.col("type") == kind).drop("type").cast(pl.Int64)
    columns = {column.name: column.to_numpy() for column in rows}
    # A hash of the content orders a day's postings, so that one sort of integers is enough.
    content = paired(paired(columns["amount"], columns["reference"] + columns["user"]), columns["amount"])
    order = np.argsort((dated(columns["party"], columns["day"]) << TIE_BITS) + (content >> (65 - TIE_BITS)))
    return Items(**{name: column[order] for name, column in columns.items()})
