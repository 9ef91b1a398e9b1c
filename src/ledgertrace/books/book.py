"""The typed tables that every format is read into and every scheme reads from."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl


class Kind(StrEnum):
    """What one row of a book is."""

    JOURNAL = "journal"
    RECEIVABLES = "receivables"
    BANK = "bank"
    SERIES = "series"
    EVENTS = "events"
    PAYABLES = "payables"
    AGEING = "ageing"
    TRIAL_BALANCE = "trial-balance"
    CHART = "chart-of-accounts"


class AccountClass(StrEnum):
    """The part that a ledger account plays."""

    CASH = "cash"
    RECEIVABLE = "receivable"
    PAYABLE = "payable"
    REVENUE = "revenue"
    EXPENSE = "expense"
    PAYROLL = "payroll"
    INVENTORY = "inventory"
    LOAN_ASSET = "loan-asset"  # loans made, and amounts due from related parties
    DEBT = "debt"  # loans taken, credit lines and cards, and amounts due to related parties
    ACCRUAL = "accrual"  # accrued, prepaid and deferred items, reserves and allowances
    TAX = "tax"
    EQUITY = "equity"
    OTHER_ASSET = "other-asset"
    OTHER_LIABILITY = "other-liability"
    UNKNOWN = "unknown"


ACCOUNT_CLASS = pl.Enum([member.value for member in AccountClass])
INCOME_CLASSES = [AccountClass.REVENUE.value, AccountClass.EXPENSE.value, AccountClass.PAYROLL.value]
RECEIVABLE_TYPE = pl.Enum(["invoice", "payment", "credit"])

# Text that repeats. Its physical codes follow the order of reading, so no result may depend on them.
NAME = pl.Categorical()

Schema = dict[str, pl.DataType]

# Where a record came from. `sheet` is null outside workbooks; `line` is the number that an editor shows.
PLACE: Schema = {"file": NAME, "sheet": NAME, "line": pl.UInt32()}

_MOVEMENT: Schema = {
    **PLACE,
    "date": pl.Date(),
    "company": NAME,  # which of the client's entities the record belongs to
    "party": NAME,  # the name, or the code where the file gives no name
    "party_code": NAME,  # the customer's or supplier's number
    "amount": pl.Int64(),  # in money.UNIT; debits, invoices and deposits are positive
    "currency": NAME,
    "reference": pl.String(),  # the invoice or document number
    "memo": pl.String(),
}

_BALANCE: Schema = {**PLACE, "date": pl.Date(), "company": NAME, "amount": pl.Int64(), "currency": NAME}

# A column that a file lacks is all null. A blank cell is null, never "".
SCHEMAS: dict[Kind, Schema] = {
    Kind.JOURNAL: {
        **_MOVEMENT,
        "entry": pl.String(),  # the entry's number, as the file spells it
        "entry_id": pl.UInt32(),  # shared by the lines of one entry; small, and otherwise meaningless
        "account": NAME,
        "account_name": NAME,
        "account_class": ACCOUNT_CLASS,
        "entry_type": NAME,  # the type or source of the transaction, as the file words it
        "cheque": pl.String(),  # the cheque or receipt number
        "matching": NAME,  # the code that ties a party's invoices to their payments
        "user": NAME,
    },
    # An invoice listed with its settlement date becomes an invoice and a payment on the same line.
    Kind.RECEIVABLES: {
        **_MOVEMENT,
        "type": RECEIVABLE_TYPE,
        "due": pl.Date(),
        "receipt": pl.String(),
        "payer": NAME,
        "user": NAME,
    },
    Kind.BANK: {
        **_MOVEMENT,
        "account": NAME,
        "cheque": pl.String(),
        "value_date": pl.Date(),
        "balance": pl.Int64(),
    },
    # One row for each period of each series. Percentages are held as fractions.
    Kind.SERIES: {**PLACE, "date": pl.Date(), "party": NAME, "value": pl.Float64()},
    # `party` is the entity, or null for a single sequence. `step` or `date` gives the order.
    Kind.EVENTS: {**PLACE, "date": pl.Date(), "party": NAME, "step": pl.Int64(), "state": NAME},
    # Bills and card charges are positive; payments and credits are negative. `account` is the category.
    Kind.PAYABLES: {**_MOVEMENT, "type": RECEIVABLE_TYPE, "due": pl.Date(), "account": NAME, "user": NAME},
    # One row for each customer, date and bucket. `days` is the least time overdue, and 0 if current.
    Kind.AGEING: {
        **_BALANCE,
        "party": NAME,
        "party_code": NAME,
        "bucket": NAME,
        "days": pl.Int32(),
    },
    # Debit balances are positive. `date` is null where the file does not say when they were struck.
    Kind.TRIAL_BALANCE: {
        **_BALANCE,
        "account": NAME,
        "account_name": NAME,
        "account_class": ACCOUNT_CLASS,
        "opening": pl.Int64(),
    },
    # A chart names and classes the accounts of the other books, and is not a book itself.
    Kind.CHART: {
        **PLACE,
        "date": pl.Date(),
        "account": NAME,
        "account_name": NAME,
        "account_class": ACCOUNT_CLASS,
    },
}


@dataclass(frozen=True)
class Book:
    """All the records of one kind and one currency, from however many files, in no promised order."""

    kind: Kind
    records: pl.DataFrame
    currency: str | None = None

    @property
    def label(self) -> str:
        """Name the book for a reader, as in `journal (EUR)`."""
        return f"{self.kind} ({self.currency})" if self.currency else str(self.kind)


def distinct(column: pl.Series) -> pl.Series:
    """Give the values that a column holds, without null. Their order means nothing."""
    # On names, keeping the order is three times as fast as Polars's default.
    return column.unique(maintain_order=True).drop_nulls() if column.count() else column.clear()


def conform(frame: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """Give a frame exactly the columns and types of its kind, with nulls for those that it lacks."""
    held, wanted = frame.schema, SCHEMAS[kind]
    changes = [
        (pl.col(name) if name in held else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in wanted.items()
        if held.get(name) != dtype
    ]
    return (frame.with_columns(changes) if changes else frame)[list(wanted)]
