"""What each bank account held at the end of each day, where the books show what it opened with."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.models.arrays import Ints, run_starts
from ledgertrace.models.groups import first_rows, group_numbers, group_sums


def balances(ledger: Ledger, accounts: list[str], days: Ints) -> Ints | None:
    """Give the combined balance of some accounts on some day numbers, or None if it cannot be known.

    A line counts from its date at the bank, or from its date in the books where no statement shows it.
    """
    if not set(accounts) <= opening_balances(ledger).keys():
        return None
    return sum((least_balances(ledger, account, days) for account in accounts), np.zeros_like(days))


def least_balances(ledger: Ledger, account: str, days: Ints) -> Ints:
    """Give an account's balances. If it has no opening one, take the least that never overdraws it."""
    dates, moved = _running_totals(ledger).get(account, (np.zeros(0, np.int64), np.zeros(1, np.int64)))
    opening = opening_balances(ledger).get(account, -moved.min())
    return np.asarray(opening + moved[np.searchsorted(dates, days, side="right")])


@view
def _running_totals(ledger: Ledger) -> dict[str, tuple[Ints, Ints]]:
    lines = cash(ledger)
    days, codes = day_numbers(lines["cleared"].fill_null(lines["date"])), enum_codes(lines["account"])
    cells = group_numbers(codes, days)
    first, sums = first_rows(cells), group_sums(cells, lines["amount"].to_numpy())
    accounts = (own for own in np.split(np.arange(len(first)), run_starts(codes[first])) if len(own))
    return {
        lines["account"][int(first[own[0]])]: (days[first[own]], np.append(0, np.cumsum(sums[own])))
        for own in accounts
    }


@view
def opening_balances(ledger: Ledger) -> dict[str, int]:
    """Give the opening balance of each account in `cash`: its statement's, or else the journal's."""
    moved = ledger.movements[["book", "date", "amount", "account", "account_class", "balance", "opening"]]
    brought = moved.filter("opening", account_class="cash")
    brought = brought.filter(pl.col("date") == pl.min("date").over("account"))
    opening: dict[str, int] = {}
    for book in ("journal", "bank"):  # a statement may go by the name of its account in the journal
        opening |= dict(brought.filter(book=book).group_by("account").agg(pl.sum("amount")).iter_rows())
    if (brought["book"] == "journal").any():
        # A journal that brings any cash forward has brought all of it.
        booked = cash(ledger)["account"].filter(cash(ledger)["book"] == "journal")
        opening = dict.fromkeys(booked.unique().to_list(), 0) | opening
    if not moved["balance"].count():
        return opening
    stated = _stated(moved.filter(~pl.col("opening"), book="bank"))
    own_line = pl.when(pl.col("book") == "bank").then("id").otherwise(pl.col("bank_ids").list.first())
    tied = cash(ledger).select("account", line=own_line).drop_nulls().group_by("account").agg(pl.min("line"))
    statements = zip(tied["account"], moved["account"].gather(tied["line"]), strict=True)
    return opening | {account: stated[statement] for account, statement in statements if statement in stated}


def _stated(lines: pl.DataFrame) -> dict[str, int]:
    """Work back from the running balances. A day's lines have no order, but its last one closes the day."""
    by_day = lines.with_columns(so_far=pl.col("amount").cum_sum().over("account"))
    by_day = by_day.with_columns(pl.col("so_far").last().over("account", "date")).drop_nulls("balance")
    votes = by_day.group_by("account", opening=pl.col("balance") - pl.col("so_far")).len()
    best = votes.sort("len", "opening").unique("account", keep="last")
    return dict(best.select("account", "opening").iter_rows())
