"""Costs passed on to a customer without touching revenue, and loans that are made and repaid."""

import numpy as np
import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Lines, Posting, journal_lines
from ledgertrace.matching.matcher import match, paired
from ledgertrace.matching.ordinary.claim import Claim

_SETTLED_WITHIN = (0, 366)  # days
_OWED = ["receivable", "loan-asset"]


def claims(ledger: Ledger) -> list[Claim]:
    """Claim recharges and loans, each with the receipt that repaid it."""
    return [
        Claim(
            "Recharges",
            "The charge was credited to the cost that it recovers, and not to revenue, and was then paid.",
            _repaid(journal_lines(ledger, Posting(_OWED, ["expense", "payroll"], 1)).named()),
        ),
        Claim(
            "Loans made",
            "The money was booked as a loan, and the same borrower repaid it to the same account.",
            _repaid(journal_lines(ledger, Posting(["loan-asset"], ["cash"], 1)).named()),
        ),
    ]


def _repaid(charges: Lines) -> pl.Series:
    if not len(charges):
        return pl.Series(charges.ids)
    receipts = journal_lines(charges.ledger, Posting(_OWED, ["cash"], -1)).of_parties(charges).named()
    left, right = (side.items() | {"account": side.account} for side in (charges, receipts))
    pairs = match(left, right, days=_SETTLED_WITHIN, on=["party", "account"])
    return pl.Series(
        Lines(charges.ledger, np.append(*paired(pairs, charges.ids, receipts.ids))).with_own_lines().ids
    )
