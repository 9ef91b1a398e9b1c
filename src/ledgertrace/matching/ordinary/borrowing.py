"""Borrowing that the books show for what it is: loans, credit lines, floor plans, advances and factoring."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash, named_cash
from ledgertrace.matching.lines import Lines, Posting, journal_lines
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.models.arrays import Ints

BORROWING = "Borrowing booked as debt"

# Where a loan's account may be classed when its name does not say what it is.
_UNSURE_CLASSES = ["payable", "other-liability", "other-asset", "accrual", "unknown"]
_FEWEST_INSTALMENTS = 3  # for each sum borrowed
_FEWEST_FACTORED = 5


def claims(ledger: Ledger) -> list[Claim]:
    """Claim what was drawn and repaid through a liability, and what a factor paid for invoices."""
    if Kind.JOURNAL not in ledger.books:
        return []
    moved, named = cash(ledger), named_cash(ledger)
    debt = np.append(moved["id"].filter(moved["contra_class"] == "debt"), _repaid_in_instalments(named))
    return [
        Claim(
            BORROWING,
            "The money is credited to a liability when it comes, and charged to it when it is repaid.",
            with_other_sides(ledger, pl.Series(debt)),
        ),
        Claim(
            "Factoring",
            "The payer is never invoiced, pays for others' invoices, and owes what it holds back.",
            with_other_sides(ledger, pl.Series(_factored(named))),
        ),
    ]


def _repaid_in_instalments(lines: Lines) -> Ints:
    """Sums that are repaid in instalments through the account that they were credited to are on the books."""
    unsure = lines[lines.are(Posting(contras=_UNSURE_CLASSES))]
    unsure = unsure.of_parties(unsure[unsure.are(Posting(sign=1))])
    if not len(unsure):
        return unsure.ids
    keys, amount = (unsure.party.astype(np.int64) << 32) + unsure.contra_account, unsure.amount
    lender = np.unique(keys, return_inverse=True)[1]
    sums, rest, lent, net = (
        np.bincount(lender, each) for each in (amount > 0, amount < 0, amount.clip(0), amount)
    )
    return unsure[((sums > 0) & (rest >= _FEWEST_INSTALMENTS * sums) & (net > -lent))[lender]].ids


def _factored(lines: Lines) -> Ints:
    for_others = lines[lines.are(Posting(contras=["receivable"], sign=1))]
    invoiced = journal_lines(lines.ledger, Posting(contras=["revenue"]))
    for_others = _frequent(for_others[np.isin(for_others.party, invoiced.party, invert=True, kind="table")])
    if not len(for_others):
        return for_others.ids
    # The reserve is debited, in the payer's own name, in the entry that sells the invoice.
    own = for_others.with_own_lines()
    held_back = own[own.are(Posting(["receivable", "loan-asset", "other-asset", "unknown"], sign=1))]
    sold = for_others[np.isin(for_others.ids, held_back.with_own_lines().ids)]
    return lines[lines.are(Posting(sign=1))].of_parties(_frequent(sold)).ids


def _frequent(receipts: Lines) -> Lines:
    return receipts[np.bincount(receipts.party)[receipts.party] >= _FEWEST_FACTORED]
