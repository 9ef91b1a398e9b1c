"""Deposits whose payer, as the bank names it, is not the customer who was credited."""

import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.spelling import parse
from ledgertrace.matching.reconciliation.ties import links, receipt_links


@view
def payers(ledger: Ledger) -> pl.DataFrame:
    """Give each credit to a customer that was made with another party's deposit.

    The columns are the credit's `id`, `date`, `amount` (positive) and `cheque`, the deposit's `bank_id`, the
    `payer`, the customer `credited`, and `is_known`: whether the payer is itself a party in the ledger.
    """
    lines = ledger.movements.select(
        "id", "book", "entry", "date", "amount", "party", "cheque", "account_class"
    )
    named = (
        pl.concat([receipt_links(ledger), links(ledger)])
        .filter(pl.col("amount") > 0)
        .drop_nulls("bank_party")
    )
    named = named.select(id="ids", bank_id=pl.col("bank_ids").list.first(), payer="bank_party").explode("id")
    named = named.with_columns(lines.select("entry", taken="party")[named["id"]]).drop("id")
    credits = lines.filter(pl.col("amount") < 0, account_class="receivable").drop_nulls("party")
    # An entry may bank several cheques. Each then goes with the credits in its own name.
    named = named.unique(["entry", "bank_id", "taken"]).with_columns(
        is_sole=pl.col("bank_id").n_unique().over("entry") == 1
    )
    found = pl.concat(
        [
            credits.join(named.filter("is_sole").drop("taken").unique("entry"), "entry"),
            credits.join(
                named.filter(~pl.col("is_sole")).unique(["entry", "taken"], keep="none"),
                left_on=["entry", "party"],
                right_on=["entry", "taken"],
            ),
        ]
    ).filter(pl.col("party") != pl.col("payer"))
    known = lines.filter(pl.col("book") != "bank")["party"].unique() if found.height else found["party"]
    found = found.with_columns(is_known=pl.col("payer").is_in(known.implode()))
    pairs = found.select("payer", "party", "is_known").unique()
    differs = [is_known or _is_another_name(payer, party) for payer, party, is_known in pairs.iter_rows()]
    return (
        found.join(pairs.filter(pl.Series(differs, dtype=pl.Boolean)), ["payer", "party"], "semi")
        .select(
            "id",
            "date",
            -pl.col("amount"),
            "cheque",
            "bank_id",
            "payer",
            credited="party",
            is_known="is_known",
        )
        .sort("id")
    )


def _is_another_name(payer: str, credited: str) -> bool:
    """Tell an outsider's name from a scrap of the customer's own, such as a cut that fits two customers."""
    printed, own = parse(payer), parse(credited)
    return not (own.whole.startswith(printed.key) or own.key in printed.whole)
