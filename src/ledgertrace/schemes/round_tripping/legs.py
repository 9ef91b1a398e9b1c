"""The legs that a trip could be made of: money and purchases going out, and money and sales coming in."""

from itertools import chain
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import Days, Ratio, sort_order
from ledgertrace.matching.ordinary import explained

_CLASS, _CONTRA, _DEBIT = pl.col("account_class"), pl.col("contra_class"), pl.col("amount") > 0
_FEW_NAMES = 3
_COLUMNS = ("id", "entry", "date", "amount", "party")

Ints = NDArray[np.int64]

# A trip's legs that went out, and those that came back, by their numbers.
Trip = tuple[tuple[int, ...], tuple[int, ...]]


def column(frame: pl.DataFrame, name: str) -> Ints:
    """Give a column of numbers or dates as integers."""
    return frame[name].to_numpy().astype(np.int64, copy=False)


def narrow(values: Ints) -> Ints:
    """Hold positions or days in half the memory, since a large book has one for each of its legs."""
    return cast(Ints, values.astype(np.int32))


def reverse(ratio: Ratio, days: Days) -> tuple[Ratio, Days]:
    """Give a trip's terms as seen from the leg that came back."""
    return (1 / ratio[1], 1 / ratio[0]), (-days[1], -days[0])


class Legs:
    """A ledger's legs: each party's lines in one entry, sorted by kind, party and date, and numbered."""

    def __init__(self, ledger: Ledger) -> None:
        lines = _lines(ledger)
        kind, party, entry = (
            2 * column(lines, "is_cash") + column(lines, "is_out"),
            column(lines, "party"),
            column(lines, "entry"),
        )
        order = sort_order(kind, party, column(lines, "id"))  # ids rise with the date, entry by entry
        new_name = np.diff((4 * party + kind)[order], prepend=-1) != 0
        opens = np.flatnonzero(new_name | (np.diff(entry[order], prepend=-1) != 0))
        self._ids, self._opens = lines["id"].to_numpy()[order], narrow(np.r_[opens, len(order)])
        self.amount = np.add.reduceat(column(lines, "amount")[order], opens)
        self.frame = lines[order[opens]].with_columns(amount=self.amount).with_row_index("leg")
        self.party, self.day = column(self.frame, "party"), narrow(column(self.frame, "date"))
        self._kind = kind[order[opens]].astype(np.int8)
        del lines, kind, party, entry, order
        self.is_cash, self.is_out = self._kind >> 1, self._kind & 1
        self.period = (int(self.day.min()), int(self.day.max())) if len(opens) else (0, 0)
        self.span = self.period[1] - self.period[0] + 1
        name, starts = np.cumsum(new_name[opens]) - 1, np.flatnonzero(new_name[opens])
        self._start = narrow(starts)[name]
        self.siblings = narrow(np.diff(starts, append=len(name)))[name]  # the party's legs of this kind

    def rows(self, leg: int) -> tuple[int, ...]:
        """Give the ids of a leg's movements."""
        return tuple(self._ids[self._opens[leg] : self._opens[leg + 1]].tolist())

    @staticmethod
    def flat(trips: list[Trip]) -> tuple[Ints, Ints]:
        """Give all the legs of some trips that went out, and all that came back."""
        outs, backs = (np.fromiter(chain.from_iterable(trip[n] for trip in trips), np.int64) for n in (0, 1))
        return outs, backs

    def lags(self, trips: list[Trip]) -> Ints:
        """Give the days from each trip's first leg out to its first leg back."""
        return np.array([self.day[back[0]] - self.day[out[0]] for out, back in trips])

    def of_same_names(self, legs: Ints) -> Ints:
        """Give every leg of the same kind and party as any of some."""
        return np.concatenate(
            [start + np.arange(self.siblings[start]) for start in np.unique(self._start[legs])]
        )

    def never_in_cash(self, legs: Ints) -> bool:
        """Tell whether cash seldom or never went the way of some bills or invoices, for their names."""
        parties = self.party[self.of_same_kind(legs[0], is_cash=True)]
        first, after = (np.searchsorted(parties, np.unique(self.party[legs]) + n) for n in (0, 1))
        return bool(2 * (after - first).sum() < len(legs))

    def of_same_kind(self, leg: int, *, is_cash: bool | None = None) -> slice:
        """Give the legs of one leg's kind: payments, receipts, purchases or sales. `is_cash` overrides."""
        kind = self._kind[leg] if is_cash is None else 2 * is_cash + self.is_out[leg]
        return slice(*np.searchsorted(self._kind, [kind, kind + 1]).tolist())


def _lines(ledger: Ledger) -> pl.DataFrame:
    """Give the named lines that no routine explains, each with a positive `amount`.

    `is_cash` tells a payment or receipt from a purchase or sale, which is net of tax. `is_out` marks payments
    and purchases. `account` and `booked_as` say where a line was booked, and are null on a statement.
    """
    lines = pl.concat([_cash_lines(ledger), _document_lines(ledger)])
    own = ledger.own_accounts
    lines = lines.filter(~explained(ledger)[lines["id"].to_numpy()])
    if own:
        lines = lines.filter(~pl.col("party").cast(pl.String).is_in(sorted(own)))
    return lines.with_columns(pl.col("amount").abs(), pl.col("party", "account").to_physical().cast(pl.Int64))


def _cash_lines(ledger: Ledger) -> pl.DataFrame:
    moved = cash(ledger).select(*_COLUMNS, "contra_account", "contra_class", "bank_party")
    moved = moved.with_columns(party=pl.coalesce("party", "bank_party"))
    for_sales = _CONTRA.is_in(["receivable", "revenue", "unknown"])
    # Paying out what was held for others is no cost of the firm's.
    for_costs = ~_CONTRA.is_in(["cash", "payroll", "tax", "other-liability"])
    trade = pl.when(_DEBIT).then(for_sales).otherwise(for_costs)
    named = moved.filter(pl.col("party").is_not_null(), trade.fill_null(True)).select(
        *_COLUMNS, is_out=~_DEBIT, account="contra_account", booked_as=_CONTRA
    )
    # A batch has one unnamed line of cash, and names each party on the other side.
    batch = pl.col("entry").is_in(moved.filter(pl.col("party").is_null())["entry"].implode())
    batch &= ~pl.col("entry").is_in(named["entry"].implode())
    if moved.is_empty():
        batch = pl.lit(True)
    settles = ((_CLASS == "receivable") & ~_DEBIT) | ((_CLASS == "payable") & _DEBIT)
    batched = (
        ledger.movements.lazy()
        .filter(_CONTRA == "cash", settles, batch, pl.col("party").is_not_null(), ~pl.col("opening"))
        .select(*_COLUMNS, is_out=_DEBIT, account="account", booked_as=_CLASS)
    )
    return pl.concat([named, batched.collect()]).with_columns(is_cash=True)


def _document_lines(ledger: Ledger) -> pl.DataFrame:
    lines = ledger.movements.lazy().filter(~pl.col("opening"))
    lines = lines.select(*_COLUMNS, "book", "account", "account_class", "contra_class")
    if "journal" not in ledger.books:
        billed = (_DEBIT & (_CONTRA == "revenue")) | (~_DEBIT & (_CONTRA == "expense"))
        found = lines.filter(billed, pl.col("party").is_not_null()).select(
            *_COLUMNS, is_out=~_DEBIT, account="account", booked_as=_CONTRA
        )
        return found.with_columns(is_cash=False).collect()
    lines = lines.filter(book="journal")
    cost = _DEBIT & (_CLASS == "expense")
    bills = lines.filter(cost, _CONTRA.is_in(["payable", "cash"])).select("account").unique().collect()
    # A cost set straight against a sale is a swap if its account also takes bills. Bad debts take none.
    swapped = (
        cost & _CONTRA.is_in(["receivable", "revenue"]) & pl.col("account").is_in(bills["account"].implode())
    )
    bought = _DEBIT & _CLASS.is_in(["expense", "inventory", "other-asset", "loan-asset", "unknown"])
    bought &= ~_CONTRA.is_in(["receivable", "revenue", "inventory", "expense", "other-asset", "equity"])
    sold = ~_DEBIT & (_CLASS == "revenue") & (_CONTRA != "revenue")
    sold |= ~_DEBIT & (_CLASS == "unknown") & _CONTRA.is_in(["receivable", "cash", "unknown"])
    # The cost of a sale, in the invoice's own entry, is no purchase.
    invoices = lines.filter(_DEBIT, _CLASS.is_in(["receivable", "cash"]), _CONTRA == "revenue").select(
        "entry"
    )
    swapped &= ~pl.col("entry").is_in(invoices.collect()["entry"].implode())
    # The two lines of one entry always match. Where many names have such entries, it is the way of posting.
    in_one = lines.filter(swapped, _CONTRA == "revenue").select(pl.col("party").drop_nulls().n_unique())
    if in_one.collect().item() > _FEW_NAMES:
        swapped &= _CONTRA != "revenue"
    return (
        lines.filter(bought | swapped | sold, pl.col("party").is_not_null())
        .select(*_COLUMNS, is_out=_DEBIT, account="account", booked_as=_CLASS, is_cash=False)
        .collect()
    )
