"""When each receipt was banked: by the statement where there is one, and otherwise by the journal."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.lines import Lines, Posting
from ledgertrace.matching.matcher import match
from ledgertrace.matching.reconciliation.ties import links
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, settlement
from ledgertrace.models.arrays import Ints, runs
from ledgertrace.models.groups import Columns, rows, sort_order

_TAKINGS = ("receivable", "revenue")
_PROMPT_DAYS = 7


@view
def banked_receipts(ledger: Ledger) -> pl.DataFrame:
    """Give the receipts from customers that can be followed to a deposit.

    The columns are the receipt's `id`, `date`, `party` and positive `amount`, the day on which it was
    `banked`, and the `deposit_ids` that show it.
    """
    columns = ("id", "date", "party", "amount")
    lines = cash(ledger)[*columns, "book", "account", "cleared", "bank_ids"]
    posted, in_journal = Lines(ledger, integers(lines["id"])), (lines["book"] == "journal").to_numpy()
    is_receipt = in_journal & posted.are(Posting(contras=_TAKINGS, sign=1))
    is_cleared = lines["cleared"].is_not_null().to_numpy()
    shown = {"cleared": "banked", "bank_ids": "deposit_ids"}
    parts = [lines[*columns, *shown][np.flatnonzero(is_receipt & is_cleared)].rename(shown)]

    if Kind.BANK in ledger.books:
        listed = links(ledger).filter(account="Receivables").select(*shown, id="ids")
        listed = listed.explode("id").rename(shown)
        credits = ledger.movements.select(columns)[listed["id"]]
        parts.append(credits.with_columns(-pl.col("amount"), *listed.drop("id")))

    is_banking = in_journal & posted.are(Posting(contras=["cash"], sign=-1))
    waiting = np.flatnonzero(is_receipt & ~is_cleared)
    receipt, banking = _out_of_tills(lines, waiting, np.flatnonzero(is_banking))
    if len(receipt):
        deposits = lines["date", "id"][banking].select(banked="date", deposit_ids=pl.concat_list("id"))
        parts.append(lines[columns][receipt].hstack(deposits))
    followed = parts[0] if len(parts) == 1 else pl.concat(parts).sort("id")
    others = _by_cheque_number(ledger, followed) if Kind.BANK in ledger.books else followed.clear()
    return pl.concat([followed, others]).sort("id") if len(others) else followed


def _by_cheque_number(ledger: Ledger, followed: pl.DataFrame) -> pl.DataFrame:
    """Follow customers' credits to the deposit items with their names and cheque numbers.

    A batch agrees with its deposit in total even when it posts cheques that were banked weeks before. So the
    items are given wherever they do not bear out what is `followed` already.
    """
    moved, number = ledger.movements, pl.col("cheque").str.strip_chars_start("0")
    is_item = (moved["book"] == "bank") & moved["cheque"].is_not_null() & moved["party"].is_not_null()
    items = moved["id", "date", "party", "cheque"].filter(is_item & (moved["amount"] > 0))
    if items.is_empty():
        return followed.clear()
    items = items.select("party", number, banked="date", deposit="id")
    credits = settlement(ledger).payments.select("id", "entry", "date", "party", number, amount="cash")
    apart = (pl.col("banked") - pl.col("date")).dt.total_days().abs()
    found = credits.join(items, ["party", "cheque"]).filter(apart <= COLLECTION_DAYS)
    found = found.sort(apart, "deposit").unique("id", keep="first")
    known = followed.select(entry=moved["entry"].gather(followed["id"]), date="banked")
    agreed = found["id", "entry", "banked"].join(known, "entry").filter(apart <= _PROMPT_DAYS)
    found = found.join(agreed, "id", "anti").with_columns(deposit_ids=pl.concat_list("deposit"))
    return found[followed.columns].cast(followed.schema)


def _out_of_tills(lines: pl.DataFrame, waiting: Ints, bankings: Ints) -> tuple[Ints, Ints]:
    """Pair the takings in a till or clearing account with their bankings: a day at a time, or one by one."""
    items = {name: integers(lines[name], NONE) for name in ("account", "date", "amount")}
    items["amount"] = np.abs(items["amount"])
    waiting = waiting[np.isin(items["account"][waiting], items["account"][bankings])]
    waiting = waiting[sort_order(items["account"][waiting])]
    banked_by = np.full(len(lines), NONE)
    for by_day in (True, False) if len(waiting) else ():
        takings = rows(items, waiting)
        starts, lengths = runs(np.array([takings["account"], takings["date"]]) if by_day else waiting)
        sums = rows(takings, starts) | {"amount": np.add.reduceat(takings["amount"], starts)}
        pairs = match(sums, rows(items, bankings), days=(0, COLLECTION_DAYS), on=["account"])
        if not by_day:
            pairs = _beyond_chance(pairs, sums, rows(items, bankings))
        found = np.full(len(starts), NONE)
        found[pairs["left"].to_numpy()] = bankings[pairs["right"].to_numpy()]
        banked_by[waiting] = np.repeat(found, lengths)
        waiting = waiting[banked_by[waiting] == NONE]
        bankings = np.delete(bankings, pairs["right"].to_numpy())
    return np.flatnonzero(banked_by != NONE), banked_by[banked_by != NONE]


def _beyond_chance(pairs: pl.DataFrame, takings: Columns, bankings: Columns) -> pl.DataFrame:
    """Drop the late pairs, unless they far outnumber those that would be banked before they were taken.

    Among many thousands of sums some are equal by chance, and as often in one order as in the other.
    """
    prompt = pairs.filter(pairs["lag"] <= _PROMPT_DAYS)
    if len(prompt) == len(pairs):
        return pairs
    others = (
        {name: np.delete(values, integers(prompt[side])) for name, values in table.items()}
        for side, table in (("left", takings), ("right", bankings))
    )
    early = match(*others, days=(-COLLECTION_DAYS, -_PROMPT_DAYS - 1), on=["account"])
    return pairs if len(pairs) - len(prompt) > 2 * len(early) else prompt
