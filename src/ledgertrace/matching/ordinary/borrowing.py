"""Borrowing that the books show for what it is: loans, credit lines, floor plans, advances and factoring."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim

BORROWING = "Borrowing booked as debt"

# Where a loan's account may be classed when its name does not say what it is.
_UNSURE_CLASSES = ["payable", "other-liability", "other-asset", "accrual", "unknown"]
_FEWEST_INSTALMENTS = 3  # for each sum borrowed
_FEWEST_FACTORED = 5


def claims(ledger: Ledger) -> list[Claim]:
    """Claim what was drawn and repaid through a liability, and what a factor paid for invoices."""
    if Kind.JOURNAL not in ledger.books:
        return []
    lines = cash(ledger).select("id", "entry", "amount", "party", "contra_account", "contra_class")
    lender, money_in = ["party", "contra_account"], pl.col("amount") > 0
    # Sums that are repaid in instalments through the account that they were credited to are on the books.
    unsure = lines.filter(pl.col("contra_class").is_in(_UNSURE_CLASSES), pl.col("party").is_not_null())
    lenders = unsure.group_by(lender).agg(
        sums=money_in.sum(), rest=(~money_in).sum(), lent=pl.col("amount").clip(0).sum(), net=pl.sum("amount")
    )
    lenders = lenders.filter(
        pl.col("sums") > 0,
        pl.col("rest") >= _FEWEST_INSTALMENTS * pl.col("sums"),
        pl.col("net") > -pl.col("lent"),
    )
    debt = pl.concat([lines.filter(contra_class="debt"), unsure.join(lenders, on=lender, how="semi")])
    return [
        Claim(
            BORROWING,
            "The money is credited to a liability when it comes, and charged to it when it is repaid.",
            with_other_sides(ledger, debt["id"]),
        ),
        Claim(
            "Factoring",
            "The payer is never invoiced, pays for others' invoices, and owes what it holds back.",
            with_other_sides(ledger, _factored(ledger, lines)),
        ),
    ]


def _factored(ledger: Ledger, lines: pl.DataFrame) -> pl.Series:
    receipts = lines.filter(pl.col("amount") > 0).drop_nulls("party")
    for_others = receipts.filter(contra_class="receivable")
    moved = ledger.movements[["book", "entry", "party", "amount", "account_class", "contra_class"]]
    invoiced = moved[["book", "party", "contra_class"]].filter(book="journal", contra_class="revenue")[
        "party"
    ]
    for_others = for_others.filter(~pl.col("party").is_in(invoiced.unique().drop_nulls().implode()))
    if for_others.height < _FEWEST_FACTORED:
        return receipts["id"].clear()
    # The reserve is debited, in the payer's own name, in the entry that sells the invoice.
    held_back = moved.filter(
        pl.col("amount") > 0,
        pl.col("account_class").is_in(["receivable", "loan-asset", "other-asset", "unknown"]),
        book="journal",
    )
    sold = for_others.join(held_back, on=["entry", "party"], how="semi")
    factors = sold.filter(pl.len().over("party") >= _FEWEST_FACTORED)
    return receipts.join(factors, on="party", how="semi")["id"]
