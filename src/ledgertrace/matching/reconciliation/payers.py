"""Deposits whose payer, as the bank names it, is not the customer who was credited."""

import numpy as np
import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.spelling import is_code, parse
from ledgertrace.matching.reconciliation.ties import links, receipt_links
from ledgertrace.models.arrays import Mask

_NOBODY, _SEVERAL = -1, -2  # in place of a payer's code


@view
def payers(ledger: Ledger) -> pl.DataFrame:
    """Give each credit to a customer that was made with another party's deposit.

    The columns are the credit's `id`, `date`, `amount` (positive) and `cheque`, the deposit's `bank_id`, the
    `payer`, the customer `credited`, and `is_known`: whether the payer is itself a party in the ledger.
    """
    named = pl.concat(
        each[["ids", "bank_ids", "bank_party", "amount"]] for each in (receipt_links(ledger), links(ledger))
    )
    named = named.filter(pl.col("amount") > 0, pl.col("bank_party").is_not_null())
    lines = ledger.movements[["id", "entry", "date", "amount", "party", "cheque", "account_class"]]
    if named.is_empty():
        return lines.head(0).select(
            "id", "date", "amount", "cheque", bank_id="id", payer="party", credited="party", is_known=False
        )
    named = named.select(id="ids", bank_id=pl.col("bank_ids").list.first(), payer="bank_party").explode("id")
    named = named.with_columns(lines[["entry", "party", "amount"]][named["id"]])
    is_doubtful = _credits_another(lines, named)
    lines, named = (each.filter(pl.Series(is_doubtful[each["entry"].to_numpy()])) for each in (lines, named))
    credits = lines.filter(pl.col("amount") < 0, account_class="receivable").drop_nulls("party")
    through = named.filter(pl.col("amount") > 0)
    # An entry may have a cash line for each of several cheques. Each then goes with the credits in its name.
    one_cheque = (
        lines.filter(pl.col("amount") > 0, account_class="cash")["entry"].value_counts().filter(count=1)
    )
    by_entry = through.join(one_cheque, "entry", "semi").select("entry", "bank_id", "payer")
    by_name = through.unique(["entry", "party"], keep="none").select("entry", "party", "bank_id", "payer")
    ways = (
        credits.join(named.select("id", "bank_id", "payer"), "id"),
        credits.join(by_entry, "entry"),
        credits.join(by_name, ["entry", "party"]),
    )
    found = pl.concat(ways).unique("id", keep="first").filter(pl.col("party") != pl.col("payer"))
    in_ledger = ledger.movements[["party", "book"]].filter(pl.col("party").is_in(found["payer"].implode()))
    found = found.with_columns(
        is_known=pl.col("payer").is_in(in_ledger.filter(pl.col("book") != "bank")["party"].implode())
    )
    pairs = found.group_by("payer", "party", "is_known").len()
    pairs = pairs.select(pl.exclude("len"), is_usual=pl.col("len") == pl.max("len").over("party"))
    differs = [_is_another(*pair) for pair in pairs.iter_rows()]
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


def _credits_another(lines: pl.DataFrame, named: pl.DataFrame) -> Mask:
    """Mark, by entry, those that credit a customer who is not the one payer of all their `named` deposits."""
    entries, codes = named["entry"].to_numpy(), named["payer"].to_physical().to_numpy().astype(np.int32)
    payer = np.full(len(lines), _NOBODY, np.int32)
    payer[entries] = codes
    payer[entries[payer[entries] != codes]] = _SEVERAL
    credits = lines[["entry", "party", "amount", "account_class"]].filter(
        pl.col("amount") < 0, pl.col("party").is_not_null(), account_class="receivable"
    )
    entries, customers = credits["entry"].to_numpy(), credits["party"].to_physical().to_numpy()
    marks = np.zeros(len(lines), np.bool_)
    marks[entries[(payer[entries] != _NOBODY) & (payer[entries] != customers)]] = True
    return marks


def _is_another(payer: str, credited: str, is_known: bool, is_usual: bool) -> bool:
    """Tell another party from a scrap of a description, or from a short form that fits several customers."""
    if is_code(credited) and is_usual and not is_known:  # the bank has the name that the ledger lacks
        return False
    printed, own = parse(payer), parse(credited)
    has_initial = min(len(printed.words[0]), len(own.words[0])) == 1
    if has_initial and printed.key[:1] == own.key[:1] and printed.words[1:] == own.words[1:]:
        return False
    return is_known or (
        len(printed.words) > 1 and not own.whole.startswith(printed.key) and own.key not in printed.whole
    )
