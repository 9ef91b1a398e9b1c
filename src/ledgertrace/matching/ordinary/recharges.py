"""Costs passed on to a customer without touching revenue, and loans that are made and repaid."""

import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import match
from ledgertrace.matching.ordinary.claim import Claim

_SETTLED_WITHIN = (0, 366)  # days

_DEBIT = pl.col("amount") > 0


def claims(ledger: Ledger) -> list[Claim]:
    """Claim recharges and loans, each with the receipt that repaid it."""
    lines = (
        ledger.movements.lazy()
        .filter(
            pl.col("account_class").is_in(["receivable", "loan-asset"]), ~pl.col("opening"), book="journal"
        )
        .select("id", "entry", "date", "party", "amount", "account", "account_class", "contra_class")
        .drop_nulls("party")
        .collect()
    )
    receipts = lines.filter(~_DEBIT, contra_class="cash").with_columns(-pl.col("amount"))

    def repaid(charges: pl.DataFrame) -> pl.Series:
        if charges.is_empty():
            return charges["id"]
        theirs = receipts.filter(pl.col("party").is_in(charges["party"].implode()))
        pairs = match(charges, theirs, days=_SETTLED_WITHIN, on=["party", "account"])
        both = pl.concat([charges[pairs["left"]], theirs[pairs["right"]]])
        moves = ledger.movements.select("id", "entry", "party")
        return moves.join(both, on=["entry", "party"], how="semi")["id"]

    return [
        Claim(
            "Recharges",
            "The charge was credited to the cost that it recovers, and not to revenue, and was then paid.",
            repaid(lines.filter(_DEBIT, pl.col("contra_class").is_in(["expense", "payroll"]))),
        ),
        Claim(
            "Loans made",
            "The money was booked as a loan, and the same borrower repaid it to the same account.",
            repaid(lines.filter(_DEBIT, account_class="loan-asset", contra_class="cash")),
        ),
    ]
