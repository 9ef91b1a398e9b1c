"""When each receipt was banked: by the statement where there is one, and otherwise by the journal."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import match, totals, unmatched
from ledgertrace.matching.reconciliation.ties import links
from ledgertrace.matching.settlement import COLLECTION_DAYS

_TAKINGS = ("receivable", "revenue")


@view
def banked_receipts(ledger: Ledger) -> pl.DataFrame:
    """Give the receipts from customers that can be followed to a deposit.

    The columns are the receipt's `id`, `date`, `party` and positive `amount`, the day on which it was
    `banked`, and the `deposit_ids` that show it.
    """
    columns = ("id", "date", "party", "amount")
    lines = cash(ledger).filter(book="journal")
    receipts = lines.filter(pl.col("amount") > 0, pl.col("contra_class").is_in(_TAKINGS))
    shown = {"banked": "cleared", "deposit_ids": "bank_ids"}
    parts = [receipts.drop_nulls("cleared").select(*columns, **shown)]

    if Kind.BANK in ledger.books:
        listed = links(ledger).filter(account="Receivables").select(id="ids", **shown).explode("id")
        credits = ledger.movements.select(columns)[listed["id"]]
        parts.append(credits.with_columns(-pl.col("amount"), *listed.drop("id")))

    # Takings that wait in a till or clearing account leave it a day at a time, or one by one.
    bankings = lines.filter(pl.col("amount") < 0, contra_class="cash")
    waiting = receipts.filter(
        pl.col("cleared").is_null(), pl.col("account").is_in(bankings["account"].implode())
    )
    if waiting.height:
        bankings = bankings.select("account", "date", -pl.col("amount"), ids=pl.concat_list("id"))
        for by in ("date", "id"):
            days = totals(waiting, "account", by)
            pairs = match(days, bankings, days=(0, COLLECTION_DAYS), on=["account"])
            found = bankings.select(banked="date", deposit_ids="ids")[pairs["right"]]
            found = found.with_columns(id=days["ids"][pairs["left"]]).explode("id")
            parts.append(waiting.select(columns).join(found, on="id"))
            waiting = waiting.join(found, on="id", how="anti", maintain_order="left")
            bankings = unmatched(bankings, pairs["right"])
    return pl.concat(parts).sort("id")
