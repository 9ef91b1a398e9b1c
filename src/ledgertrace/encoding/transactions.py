"""The books as transactions: each entry once for each party, whichever files show it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import Kind
from ledgertrace.encoding.flows import SIDES
from ledgertrace.flows.codes import enum_codes, integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.ordinary import explained
from ledgertrace.models.arrays import Ints, Mask

_COLUMNS = ("id", "entry", "date", "amount", "party", "user", "account", "contra_account")


def flow_codes(lines: pl.DataFrame) -> NDArray[np.int32]:
    """Give the flow that each of some movements belongs to, as a position in `flows.FLOWS`."""
    own, other = (enum_codes(lines[name]) % len(SIDES) for name in ("account_class", "contra_class"))
    return np.where(lines["amount"].to_numpy() > 0, other * len(SIDES) + own, own * len(SIDES) + other)


@view
def is_activity(ledger: Ledger) -> Mask:
    """Mark, by id, the period's movements, without those that only repeat the journal."""
    moved = ledger.movements
    active = ~moved["opening"].to_numpy()
    if Kind.JOURNAL not in ledger.books or len(ledger.books) == 1:
        return active
    in_journal, party = (moved["book"] == "journal").to_numpy(), enum_codes(moved["party"])
    is_named = np.zeros(party.max(initial=0) + 2, dtype=np.bool_)
    is_named[party[in_journal]] = is_named[-1] = True
    # A subledger adds the parties that the journal only totals, and a statement what was never booked.
    adds = ~is_named[party] & (moved["book"] != "bank").to_numpy()
    adds[cash(ledger).filter(book="bank")["id"].to_numpy()] = True
    return np.asarray(active & (in_journal | adds))


@view
def transactions(ledger: Ledger) -> pl.DataFrame:
    """Give each entry's largest line, in date order. In a batch, each party has its own lines.

    | Column | Holds |
    |---|---|
    | `id`, `entry`, `date`, `party`, `user` | Those of the line |
    | `amount` | The line's size, which is positive |
    | `credit`, `debit` | The accounts that the money left and went to. One is null outside a journal |
    | `flow` | Their classes, as a position in `flows.FLOWS` |
    | `batch` | The entry names several parties |
    """
    moved = ledger.movements
    entry, party = integers(moved["entry"]), enum_codes(moved["party"])
    chosen = _is_largest(entry, moved["amount"].to_numpy())
    # An entry's number is the id of one of its lines, so `party.take(entry)` is that line's party.
    is_batch = np.zeros(len(entry), np.bool_)
    is_batch[entry[party != party.take(entry)]] = True
    if (in_batch := is_batch.take(entry)).any():
        named = moved.select("id", "entry", "party", "account", "amount").filter(in_batch & (party >= 0))
        chosen &= ~in_batch
        chosen[_batch_lines(named)] = True
    chosen &= is_activity(ledger)
    lines = moved.select(*_COLUMNS, "account_class", "contra_class").filter(chosen)
    is_debit = pl.col("amount") > 0
    return lines.select(
        *("id", "entry", "date", pl.col("amount").abs(), "party", "user"),
        credit=pl.when(is_debit).then("contra_account").otherwise("account"),
        debit=pl.when(is_debit).then("account").otherwise("contra_account"),
        flow=flow_codes(lines),
        batch=in_batch[chosen],
    ).rechunk()


def _is_largest(entry: Ints, amount: Ints) -> Mask:
    """Mark each entry's largest line. Of two equal lines it is the debit, or else the first."""
    size = 2 * np.abs(amount) + (amount > 0)
    largest, first = np.zeros(len(entry), np.int64), np.full(len(entry), len(entry), np.uint32)
    np.maximum.at(largest, entry, size)
    top = np.flatnonzero(size == largest.take(entry)).astype(np.uint32)
    np.minimum.at(first, entry[top], top)
    marks = np.zeros(len(entry), np.bool_)
    marks[first[first < len(entry)]] = True
    return marks


def _batch_lines(lines: pl.DataFrame) -> Ints:
    """Keep each party's lines on the account and side of its largest."""
    amount = pl.col("amount")
    side = 2 * pl.col("account").to_physical().cast(pl.Int64) + (amount > 0)
    key = pl.col("entry").cast(pl.Int64) * 2**31 + pl.col("party").to_physical()
    lines = lines.select("id", side=side, key=key, size=2 * amount.abs() + (amount > 0))
    main = pl.col("side").get(pl.col("size").arg_max()).over("key")
    return lines.filter(pl.col("side") == main)["id"].to_numpy()


@view
def is_ordinary(ledger: Ledger) -> Mask:
    """Mark the transactions that the catalogue of ordinary business claims, by any of their lines."""
    made, claimed = transactions(ledger), explained(ledger)
    entries = np.zeros(len(claimed), np.bool_)
    entries[ledger.movements["entry"].to_numpy()[claimed]] = True
    return np.asarray(
        np.where(made["batch"].to_numpy(), claimed[made["id"].to_numpy()], entries[made["entry"].to_numpy()])
    )


def entry_lines(ledger: Ledger, made: pl.DataFrame) -> dict[int, list[int]]:
    """Give, for each of some transactions by its id, the other lines of its entry that name its party."""
    lines = ledger.movements.select("id", "entry", "party")
    lines = lines.filter(
        pl.col("entry").is_in(made["entry"].implode()), ~pl.col("id").is_in(made["id"].implode())
    )
    joined = made.select("entry", "party", main="id").join(lines, on=["entry", "party"], nulls_equal=True)
    return dict(joined.group_by("main").agg(pl.col("id").sort()).iter_rows())
