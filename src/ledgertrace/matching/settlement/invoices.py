"""A customer's invoices, made up from the debits to its account."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import sort_order

# Trade debts are collected or chased within this many days.
COLLECTION_DAYS = 180
# The position or the day of something that is not there.
NONE = -(2**30)
# A debit so many days after an invoice is no line of it.
_DAYS_BETWEEN_BILLS = 20
# An odd number that spreads an account's code over a hash.
_SPREAD = 0x4F1BBCDCBFA53E0B


def invoices_of(lines: pl.DataFrame, is_debit: Mask) -> tuple[pl.DataFrame, Ints]:
    """Add up a customer's debits under each number, or in each entry. Say which invoice each line cites.

    A part that is put to another account, such as retainage, falls due apart, and is an invoice of its own.
    """
    customer, has_number = integers(lines["customer"]), lines["reference"].is_not_null().to_numpy()
    # Hashes of 64 bits stand in for the numbers, as text is slow to group.
    number = np.where(
        has_number, lines["reference"].hash().to_numpy().view(np.int64), integers(lines["entry"])
    )
    number += (customer << 32) + integers(lines["account"]) * _SPREAD
    documents, document = np.unique(number, return_inverse=True)
    debits = np.flatnonzero(is_debit)
    first, amount = np.full(len(documents), len(lines)), np.zeros(len(documents), np.int64)
    np.minimum.at(first, document[debits], debits)
    np.add.at(amount, document[debits], lines["amount"].to_numpy()[debits])
    head = first[document[debits]]
    if (is_standing := _is_billed_again(lines, debits, head, document) & has_number).any():
        unnumbered = lines["reference"].scatter(np.flatnonzero(is_standing), None)
        return invoices_of(lines.with_columns(unnumbered), is_debit)

    heads = _in_order_of_issue(lines, customer, debits[head == debits])
    position = np.full(len(documents), NONE)
    position[document[heads]] = np.arange(len(heads))
    invoices = lines["customer", "account", "reference", "date", "id", "matching"][heads]
    invoices = invoices.with_row_index("invoice")
    cited = np.where(has_number, position[document], NONE)
    return invoices.hstack([pl.Series("amount", amount[document[heads]])]), cited


def _is_billed_again(lines: pl.DataFrame, debits: Ints, firsts: Ints, document: Ints) -> Mask:
    """Mark the lines whose number is a loan's, a lease's or a job's, as like sums are billed under it."""
    days, amount = integers(lines["date"]), lines["amount"].to_numpy()
    again = debits[
        (days[debits] > days[firsts] + _DAYS_BETWEEN_BILLS) & (2 * amount[debits] > amount[firsts])
    ]
    return np.asarray((np.bincount(document[again], minlength=len(document)) >= 2)[document])


def _in_order_of_issue(lines: pl.DataFrame, customer: Ints, heads: Ints) -> Ints:
    """Sort the invoices' first lines by customer and date, and those of one day by their numbers."""
    days = integers(lines["date"])
    heads = heads[sort_order(customer[heads], days[heads])]
    customer_day = (customer[heads] << 32) + days[heads]
    is_as_before = np.diff(customer_day, prepend=-1, append=-1) == 0
    tied = np.flatnonzero(is_as_before[1:] | is_as_before[:-1])
    ranks = lines["reference"].gather(heads[tied]).rank("dense").fill_null(0).to_numpy()
    heads[tied] = heads[tied][np.lexsort((ranks, customer_day[tied]))]
    return heads
