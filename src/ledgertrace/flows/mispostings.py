"""Receipts that were credited to the wrong customer, and later moved whole to the right one."""

from collections.abc import Collection

import polars as pl

from ledgertrace.flows.movements import SET_ASIDE, Postings
from ledgertrace.matching.matcher import match, unmatched

MISPOSTED = "credited to the wrong customer, and corrected"

_LONGEST = 92  # days; a customer who is chased for a bill that it paid says so within a quarter


def mispostings(postings: Postings, related: Collection[str]) -> tuple[pl.DataFrame, Postings]:
    """Cancel the wrong credit against its correction, and make the right credit part of the receipt.

    The result lists the lines to `SET_ASIDE`, and gives the postings as they should have been.
    """
    lines, amount = postings.lines, pl.col("amount")
    is_customer = (pl.col("account_class") == "receivable") & (pl.col("book") == "journal")
    moved = lines.filter(is_customer, amount > 0, contra_class="receivable")
    nothing = pl.DataFrame(schema=SET_ASIDE)
    if moved.is_empty():
        return nothing, postings
    corrections = _corrections(postings, moved["entry"], related)
    theirs = lines.filter(is_customer, pl.col("party").is_in(corrections["party"].implode()))
    # The other side is cash, or an account that receipts pass through on their way to the bank.
    receipts = theirs.filter(amount < 0, pl.col("contra_class").is_in(["cash", "other-asset", "unknown"]))
    receipts = postings.described(receipts, "reference", "cheque").with_columns(-amount)
    billed = theirs.filter(amount > 0, pl.col("contra_class") != "receivable")
    found = []
    # A receipt for one of the customer's own bills was its own, unless the cheque number says otherwise.
    item = pl.struct("party", "amount")
    is_foreign = ~item.is_in(billed.select(item).to_series().implode())
    for fits, on in ((pl.lit(True), ["cheque"]), (pl.col("reference").is_null() | is_foreign, [])):
        offered = receipts.filter(fits)
        pairs = match(corrections, offered, days=(-_LONGEST, 0), on=["party", *on])
        wrong = offered[pairs["right"]].select(
            receipt="entry",
            wrong="source",
            received="date",
            other="contra_account",
            other_class="contra_class",
        )
        found.append(corrections[pairs["left"]].hstack(wrong))
        corrections = unmatched(corrections, pairs["left"])
        receipts = receipts.filter(~pl.col("source").is_in(wrong["wrong"].implode()))
    mistakes = pl.concat(found)
    if mistakes.is_empty():
        return nothing, postings
    cancelled = pl.concat(
        mistakes.select(source=side, group="entry", reason=pl.lit(MISPOSTED)) for side in ("source", "wrong")
    )
    return cancelled, Postings(_corrected(lines, mistakes), postings.details)


def _corrections(postings: Postings, entries: pl.Series, related: Collection[str]) -> pl.DataFrame:
    """Find the entries that take one credit from one customer and give it to one other, with no cash."""
    lines = postings.described(postings.lines.filter(pl.col("entry").is_in(entries.implode())), "cheque")
    is_customer = pl.col("account_class") == "receivable"
    taken, given = is_customer & (pl.col("amount") > 0), is_customer & (pl.col("amount") < 0)
    facts = lines.group_by("entry", maintain_order=True).agg(
        pl.col("source", "date", "party", "amount").filter(taken).first(),
        cheque=pl.col("cheque").first(ignore_nulls=True),
        right=pl.col("party").filter(given).first(),
        is_whole=(taken.sum() == 1) & (pl.col("party").filter(given).n_unique() == 1),
        has_cash=(pl.col("account_class") == "cash").any(),
        is_related=pl.col("party").cast(pl.String).is_in(list(related)).any(),
    )
    return facts.filter(
        "is_whole", ~pl.col("has_cash"), ~pl.col("is_related"), pl.col("party") != pl.col("right")
    )


def _corrected(lines: pl.DataFrame, mistakes: pl.DataFrame) -> pl.DataFrame:
    """Move each correction into its receipt's entry and date, and put the right name on the cash."""
    is_touched = pl.col("entry").is_in(pl.concat([mistakes["entry"], mistakes["receipt"]]).implode())
    touched = lines.with_row_index().filter(is_touched)
    moved = touched.join(mistakes.select("entry", "receipt", "received", "other", "other_class"), "entry")
    is_credit = pl.col("account_class") == "receivable"
    moved = moved.with_columns(
        entry="receipt",
        date="received",
        contra_account=pl.when(is_credit).then("other").otherwise("contra_account"),
        contra_class=pl.when(is_credit).then("other_class").otherwise("contra_class"),
    )
    # The receipt's cash line bore the wrong name too, and so did any discount.
    wrong = mistakes.select("party", "right", entry="receipt", misposted="amount")
    renamed = touched.with_columns(credits=is_credit.sum().over("entry", "party")).join(
        wrong, ["entry", "party"]
    )
    is_its_own = (pl.col("amount") == pl.col("misposted")) | ((pl.col("credits") == 1) & ~is_credit)
    renamed = renamed.filter(is_its_own).with_columns(party="right")
    changed = (
        pl.concat(part.select(touched.columns) for part in (moved, renamed))
        .unique("index", keep="first")
        .sort("index")
    )
    columns = ("entry", "date", "party", "contra_account", "contra_class")
    lines = lines.with_columns(
        lines[name].clone().scatter(changed["index"], changed[name]) for name in columns
    )
    return lines.sort("entry", maintain_order=True)
