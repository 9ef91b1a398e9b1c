"""Settlement: which of a customer's invoices each credit to its account paid."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import enum_names, integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, journal_lines, lines_of
from ledgertrace.matching.matcher import match, unmatched
from ledgertrace.matching.settlement.applying import by_amount, by_number
from ledgertrace.matching.settlement.invoices import COLLECTION_DAYS, NONE, invoices_of
from ledgertrace.models.arrays import Mask

__all__ = ["COLLECTION_DAYS", "NONE", "Settlement", "applications", "debits_of", "settlement"]

# A bounced cheque or a misposting is put right within this many days.
_CORRECTION_DAYS = 60
# An agent credits its bills to its principal, and not to revenue.
_BILLED_FOR_OTHERS = ["payable", "other-liability"]
# Receipts may wait in such an account until they are applied. It then has this share of them on each side.
_HOLDING, _HOLDS_RECEIPTS = ["other-liability", "other-asset", "unknown"], 0.75
_KINDS = ["payment", "write-off", "transfer"]
_PAYMENT, _WRITE_OFF, _TRANSFER = range(len(_KINDS))


@dataclass(frozen=True)
class Settlement:
    """The customers' accounts. `customer` indexes `names`, and `invoice` is a position in `invoices`.

    `invoices` has `customer`, `date`, `amount`, `id`, `reference`, and `settled`, the day on which one credit
    paid it whole, if one did. `credits` has these columns beside those of its movement:

    | Column | Holds |
    |---|---|
    | `amount`, `cash` | The positive credit, and the part of it that was money and not a discount |
    | `kind` | `payment`, `write-off` (any credit note) or `transfer` from another account |
    | `invoice`, `open` | The invoice that it names or equals, and what then stayed open on it |
    | `whole` | It pays one or more invoices in full, at one go |
    """

    names: list[str]
    invoices: pl.DataFrame
    credits: pl.DataFrame

    @property
    def payments(self) -> pl.DataFrame:
        """The credits that brought money."""
        return self.credits.filter(kind="payment")


@view
def settlement(ledger: Ledger) -> Settlement:
    """Apply credits to invoices: by the invoice's number where they give it, and otherwise by amount."""
    lines, names = _customer_lines(ledger)
    signed, posted = lines["amount"].to_numpy(), Lines(ledger, integers(lines["id"]))
    banked = np.zeros(len(ledger.movements), np.bool_)
    banked[debits_of(ledger, "cash", columns=("entry",))["entry"].to_numpy()] = True
    banked[applications(ledger).column("entry").to_numpy()] = True
    is_money = banked[lines["entry"].to_numpy()] | posted.are(Posting(contras=["cash"]))
    is_sale = posted.are(Posting(contras=[*INCOME_CLASSES, "tax"]))
    is_write_off = is_sale | posted.are(Posting(contras=["accrual"]))
    kind = np.select([is_money, is_write_off], [_PAYMENT, _WRITE_OFF], _TRANSFER)
    lines = lines.with_columns(pl.Series("kind", _KINDS, pl.Enum(_KINDS)).gather(kind), amount=np.abs(signed))

    is_bill = is_write_off | posted.are(Posting(contras=_BILLED_FOR_OTHERS))
    stands = ~_taken_back(lines, (signed > 0) & ~is_bill, (signed < 0) & is_money)
    is_debit, is_credit = stands & (signed > 0), stands & (signed < 0)
    invoices, cited = invoices_of(lines, is_debit)
    credits = _less_discounts(ledger, lines.filter(is_credit), banked)
    credits = by_number(ledger, invoices, credits, cited[is_credit])
    return Settlement(names, *by_amount(invoices.drop("account", "matching"), credits))


@view
def applications(ledger: Ledger) -> Lines:
    """Give the debits that pass receipts on to the customers' accounts, from one such as Unapplied Cash."""
    lines = journal_lines(ledger, Posting(_HOLDING))
    sides = (Posting(contras=["cash"], sign=-1), Posting(contras=["receivable"], sign=1))
    came, applied = (lines.are(side) for side in sides)
    received, passed, turnover = (
        np.bincount(lines.account, np.abs(lines.amount) * marks) for marks in (came, applied, True)
    )
    return lines[applied & (np.minimum(received, passed) > _HOLDS_RECEIPTS * turnover / 2)[lines.account]]


def debits_of(ledger: Ledger, *classes: str, columns: tuple[str, ...]) -> pl.DataFrame:
    """Give some columns of the debits to accounts of some classes."""
    return ledger.movements[columns][lines_of(ledger, Posting(classes, sign=1)).ids]


def _customer_lines(ledger: Ledger) -> tuple[pl.DataFrame, list[str]]:
    """Take each customer from the receivables ledger if it is there, and from the journal if not.

    Where a line names nobody, its account is the customer.
    """
    columns = ("id", "book", "entry", "date", "amount", "party", "payer", "account", "contra_class")
    details = ("reference", "matching", "cheque", "user")
    lines = ledger.movements[*columns, *details].filter(ledger.movements["account_class"] == "receivable")
    if Kind.RECEIVABLES in ledger.books and Kind.JOURNAL in ledger.books:
        listed = lines.filter(book="receivables")["party"].drop_nulls().unique().implode()
        lines = lines.filter((pl.col("book") == "receivables") | ~pl.col("party").is_in(listed))
    names, customer = enum_names(lines["party"]).to_list(), integers(lines["party"], NONE)
    if (is_nameless := customer == NONE).any():
        account = integers(lines["account"], NONE)
        if Kind.JOURNAL in ledger.books:
            # A line takes the name of its entry, but on a customer's own account that is another's name.
            place = np.maximum(account + 1, 0)
            is_mostly_nameless = 2 * np.bincount(place, is_nameless) > np.bincount(place)
            is_nameless |= is_mostly_nameless[place] & _is_blank_in_the_journal(ledger, lines)
        accounts = enum_names(lines["account"])
        titles = pl.Series([ledger.account_names.get(each, each) for each in accounts], dtype=pl.String)
        customer = np.where(is_nameless, account + len(names), customer)
        names += titles.zip_with(titles.is_unique(), accounts).to_list()
        lines = lines.with_columns(lines["party"].scatter(np.flatnonzero(is_nameless), None))
    lines = lines.hstack([pl.Series("customer", customer.astype(np.uint32))])
    return unmatched(lines, np.flatnonzero(customer < 0)), names


def _is_blank_in_the_journal(ledger: Ledger, lines: pl.DataFrame) -> Mask:
    """Mark the journal's lines whose own record names no party."""
    parties = ledger.books[Kind.JOURNAL].records["party"]
    row = ledger.movements["row"].gather(lines["id"]).clip(0, len(parties) - 1)
    return (parties.gather(row).is_null() & (lines["book"] == "journal")).to_numpy()


def _taken_back(lines: pl.DataFrame, is_reversal: Mask, is_payment: Mask) -> Mask:
    """Mark the debits that are no bill and equal a recent payment, and the payments that they take back."""
    amount, gone = lines["amount"].to_numpy(), np.zeros(len(lines), np.bool_)
    reversals = np.flatnonzero(is_reversal)
    paid = np.flatnonzero(is_payment & np.isin(amount, amount[reversals]))
    if len(paid):
        items = lines["customer", "date", "amount"]
        undone = match(items[reversals], items[paid], days=(-_CORRECTION_DAYS, 0), on=["customer"])
        gone[reversals[undone["left"].to_numpy()]] = gone[paid[undone["right"].to_numpy()]] = True
    return gone


def _less_discounts(ledger: Ledger, credits: pl.DataFrame, banked: Mask) -> pl.DataFrame:
    """Give each credit its `cash`, less the discounts that were posted with it. `banked` marks entries."""
    allowed = debits_of(ledger, *INCOME_CLASSES, columns=("entry", "party", "amount"))
    allowed = allowed.filter(banked[allowed["entry"].to_numpy()])
    if allowed.is_empty():
        return credits.hstack([credits["amount"].alias("cash")])
    allowed = allowed.group_by("entry", "party").agg(allowed=pl.sum("amount"))
    share = 1 - pl.col("allowed") / pl.sum("amount").over("entry", "party")
    cash = ((pl.col("amount") * share / CENT).round() * CENT).cast(pl.Int64)
    return (
        credits.join(allowed, on=["entry", "party"], how="left", maintain_order="left")
        .with_columns(cash=pl.when(cash > 0).then(cash).otherwise("amount"))
        .drop("allowed")
    )
