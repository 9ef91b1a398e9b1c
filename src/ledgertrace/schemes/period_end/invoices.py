"""Sales invoices, and the credit notes and payments that belong to each."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting
from ledgertrace.matching.matcher import candidates, column, match_sums
from ledgertrace.matching.settlement import NONE, settlement
from ledgertrace.models.arrays import Ints
from ledgertrace.models.groups import (
    Columns,
    first_rows,
    group_numbers,
    group_sums,
    rows,
    sort_order,
    stacked,
)
from ledgertrace.schemes.open_lines import is_open_to_test
from ledgertrace.schemes.period_end.priors import PRIORS

# In place of a sale's position: the credit names no invoice, or one that is no sale.
UNTIED, ELSEWHERE = -1, -2


@view
def sales_invoices(ledger: Ledger) -> Columns:
    """Give the invoices for sales, on the accounts where customers pay, with columns of `Settlement`."""
    books = settlement(ledger)
    lines = Lines(ledger, integers(books.invoices["id"]))
    # Nobody pays into an account of accrued revenue, whatever its class.
    paid = Lines(ledger, integers(books.credits["id"].filter(books.credits["kind"] == "payment")))
    collects = np.bincount(paid.account + 1, minlength=lines.account.max(initial=0) + 2) > 0
    is_sale = (
        is_open_to_test(ledger)[lines.ids]
        & collects[lines.account + 1]
        & lines.are(Posting(contras=["revenue"]))
    )
    sales = books.invoices[["invoice", "id", "customer", "date", "amount", "settled"]].filter(
        pl.Series(is_sale)
    )
    table = {each.name: integers(each, NONE).astype(np.int32) for each in sales.drop("amount")}
    return table | {"amount": sales["amount"].to_numpy(), "party": lines.party[is_sale]}


def tied_credits(ledger: Ledger, kind: str) -> Columns:
    """Give the credits of one kind, each with the position of the `sale` that it names or equals."""
    books, sales = settlement(ledger), sales_invoices(ledger)
    credits = books.credits[["id", "customer", "date", "amount", "invoice"]].filter(
        books.credits["kind"] == kind
    )
    table = {each.name: integers(each, NONE) for each in credits}
    sale_of = np.append(np.full(len(books.invoices), ELSEWHERE), UNTIED)
    sale_of[sales["invoice"]] = np.arange(len(sales["id"]))
    invoices = table.pop("invoice")
    return table | {"sale": sale_of[invoices.clip(-1)]}


@view
def credit_notes(ledger: Ledger) -> Columns:
    """Give each credit note that belongs to a `sale`, and whether the tie is only `loose`.

    Notes that name no invoice are tied by amounts alone, so that the tie knows nothing of reporting dates.
    """
    notes, sales = tied_credits(ledger, "write-off"), sales_invoices(ledger)
    sale = notes["sale"]
    if not (is_untied := sale == UNTIED).any():
        return rows(notes | {"loose": is_untied}, sale >= 0)
    theirs = np.flatnonzero(np.isin(sales["customer"], notes["customer"][is_untied], kind="table"))
    unpaid = theirs[sales["settled"][theirs] == NONE]
    # The last place of each list of sales is what a note that fits none of them gets.
    sale[is_untied] = np.append(unpaid, UNTIED)[
        _adding_up(ledger, rows(notes, is_untied), rows(sales, unpaid))
    ]
    is_loose = sale == UNTIED
    for together, among in ((True, unpaid), (False, unpaid), (False, theirs)):
        if (is_untied := sale == UNTIED).any() and len(among):
            holding = _smallest_holding(rows(notes, is_untied), rows(sales, among), together)
            sale[is_untied] = np.append(among, UNTIED)[holding]
    return rows(notes | {"loose": is_loose}, sale >= 0)


def _adding_up(ledger: Ledger, notes: Columns, sales: Columns) -> Ints:
    """Put notes to the sale that they add up to, with any payment of the remainder. The others get -1."""
    payments = tied_credits(ledger, "payment")
    is_free = (payments["sale"] == UNTIED) & np.isin(payments["customer"], notes["customer"])
    pieces = stacked(notes, rows(payments, is_free))
    order, found = np.argsort(pieces["id"]), np.full(len(pieces["id"]), -1)
    sums = match_sums(sales, rows(pieces, order), days=(1, PRIORS.longest_return), on=["customer"])
    found[order[column(sums, "right")]] = column(sums, "left")
    return found[: len(notes["id"])]


def _smallest_holding(notes: Columns, sales: Columns, together: bool) -> Ints:
    """Put each note to the customer's smallest sale that could hold it, and the oldest of equal ones.

    Notes that come `together` are taken as the parts of one return. One that fits no sale gets -1.
    """
    own = np.arange(len(notes["id"]))
    if together:
        order = sort_order(notes["customer"], notes["date"])
        is_new = np.diff(notes["date"][order], prepend=0) > PRIORS.same_return
        own[order] = group_numbers(notes["customer"][order], np.cumsum(is_new))
    returns = rows(notes, first_rows(own)) | {"amount": group_sums(own, notes["amount"])}
    days, ratio = (-PRIORS.longest_return, -1), (1.0, 1 / PRIORS.least_returned)
    pairs = candidates(returns, sales, days=days, ratio=ratio, on=["customer"], nearest=PRIORS.most_choices)
    left, right, lag = (column(pairs, name) for name in ("left", "right", "lag"))
    order = np.lexsort((right, lag, sales["amount"][right]))
    order = order[np.bincount(left)[left[order]] < PRIORS.most_choices]
    found, best = np.full(len(returns["id"]), -1), order[first_rows(group_numbers(left[order]))]
    found[left[best]] = right[best]
    return np.asarray(found[own])
