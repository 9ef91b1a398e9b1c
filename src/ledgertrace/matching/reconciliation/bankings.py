"""The customers' receipts that each of the ledger's bankings is made of.

The ledger may bank a day's takings in one line, while the bank lists each cheque and names its payer. Tying
the receipts themselves then shows who paid for which credit.
"""

import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import count
from ledgertrace.matching.reconciliation.passes import NEAR, tie
from ledgertrace.matching.reconciliation.pool import COLUMNS

_PARTS = ("id", "amount", "party", "cheque", "receipts")


def parts_of_bankings(ledger: Ledger, book: pl.DataFrame, accounts: list[str]) -> pl.DataFrame:
    """Give a row for each `part` of a banking (`id`) among some lines, with the `receipts` that record it."""
    bankings = book.filter(pl.col("amount") > 0, ~pl.col("opening"), pl.col("party").is_null())
    parts = [bankings.clear().select(*_PARTS[:-1], receipts=pl.lit([], pl.List(pl.UInt32)))]
    if (batches := bankings.filter(contra_class="receivable")).height:
        parts.append(_in_one_entry(ledger, batches))
    is_clearing = pl.col("contra_class").is_in(["cash", "other-asset", "unknown"])
    cleared = bankings.filter(is_clearing, ~pl.col("contra_account").is_in(accounts))
    for (account,), own in sorted(cleared.partition_by("contra_account", as_dict=True).items()):
        receipts = ledger.movements.filter(pl.col("amount") > 0, book="journal", account=account)
        if (receipts["contra_class"] == "receivable").any():
            parts.append(_through_an_account(pool_lines(ledger, receipts), own))
    return pl.concat(parts).sort("id", maintain_order=True).with_row_index("part")


def pool_lines(ledger: Ledger, movements: pl.DataFrame) -> pl.DataFrame:
    """Keep what tying needs of some movements. Many ledgers give a cheque's number as the reference."""
    is_number = (pl.col("book") != "bank") & pl.col("reference").str.contains(r"^\d+$")
    lines = movements.with_columns(
        ledger.memos(movements["id"]),
        cheque=pl.coalesce("cheque", pl.when(is_number).then("reference")),
        part=pl.lit(None, pl.UInt32),
    )
    return lines.select(*COLUMNS, "account", "contra_account", "contra_class")


def _in_one_entry(ledger: Ledger, bankings: pl.DataFrame) -> pl.DataFrame:
    """Split an entry that debits the bank once and credits many: by cheque, or else by customer."""
    bankings = bankings.filter(pl.col("entry").is_unique()).select("entry", banking="id", whole="amount")
    lines = ledger.movements.select("id", "entry", "amount", "party", "cheque", "account_class")
    lines = lines.join(bankings, "entry", maintain_order="left").filter(pl.col("id") != pl.col("banking"))
    # A discount has no cheque number of its own, and goes with the customer's cheque.
    lines = lines.with_columns(cheque=pl.coalesce("cheque", pl.min("cheque").over("entry", "party")))
    has_many = pl.n_unique("cheque").over("entry") > 1
    lines = lines.with_columns(cheque=pl.when(has_many).then("cheque"))
    customer = pl.when(pl.col("cheque").is_null()).then("party").alias("customer")
    parts = lines.group_by("banking", "cheque", customer, maintain_order=True).agg(
        -pl.sum("amount"),
        pl.first("party", "whole"),
        receipts=pl.col("id").filter(pl.col("account_class") == "receivable"),
    )
    adds_up = (pl.sum("amount").over("banking") == pl.col("whole")) & (pl.min("amount").over("banking") > 0)
    return parts.filter(adds_up).rename({"banking": "id"}).select(_PARTS)


def _through_an_account(receipts: pl.DataFrame, bankings: pl.DataFrame) -> pl.DataFrame:
    """Tie the receipts in a clearing account to the bankings that empty it, as if those were a statement."""
    lines = tie(receipts, bankings).filter(pl.col("link").is_not_null(), ~pl.col("is_fee"))
    wholes = lines.filter("at_bank").unique("link", keep="none").select("link", banking="id", whole="amount")
    parts = lines.filter(~pl.col("at_bank")).join(wholes, "link", maintain_order="left")
    parts = parts.filter(pl.sum("amount").over("link") == pl.col("whole"))
    return parts.with_columns(id="banking", receipts=pl.concat_list("id")).select(_PARTS)


def split_bankings(book: pl.DataFrame, parts: pl.DataFrame, bank: pl.DataFrame) -> pl.DataFrame:
    """Put its parts in the place of each banking, unless it has several and the bank shows their sum."""
    bankings = book.filter(pl.col("id").is_in(parts["id"].implode()))
    if bankings.is_empty():
        return book
    is_shown = count(bankings, bank.filter(pl.col("amount") > 0), days=NEAR) > 0
    # On a price list some customer's cheque equals many a sum, which shows only that the bank lists cheques.
    if is_shown.mean() > 0.8:
        whole = bankings.filter(is_shown)["id"]
        parts = parts.filter(~pl.col("id").is_in(whole.implode()) | pl.col("id").is_unique())
    pieces = bankings.drop("amount", "party", "cheque", "part").join(parts, "id").select(book.columns)
    return pl.concat([book.filter(~pl.col("id").is_in(pieces["id"].implode())), pieces]).sort("id", "part")
