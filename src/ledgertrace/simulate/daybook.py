"""Transactions as debit-and-credit pairs, and how they look in a journal and on bank statements."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ledgertrace.books.book import AccountClass, Kind, conform
from ledgertrace.books.money import CENT
from ledgertrace.models.arrays import Ints
from ledgertrace.simulate.charts import ChartAccount
from ledgertrace.simulate.days import Span

Text = str | pl.Series | None  # one value for all transactions, or one for each
Channel = Literal["cheque", "ach", "wire", "transfer"]

# What a statement prints for money coming in, and going out.
_WORDING = {
    "cheque": ("DEPOSIT", "CHECK"),
    "ach": ("ACH CREDIT", "ACH DEBIT"),
    "wire": ("INCOMING WIRE", "OUTGOING WIRE"),
    "transfer": ("TRANSFER IN", "TRANSFER OUT"),
}


def to_units(amounts: ArrayLike) -> Ints:
    """Round currency amounts to the cent, and give them in `money.UNIT`."""
    return np.asarray(np.rint(np.asarray(amounts) * 100).astype(np.int64) * CENT)


class Daybook:
    """Collects transactions. Amounts are in whole currency units, and accounts are given by code."""

    def __init__(self) -> None:
        self._batches: list[pl.DataFrame] = []
        self._entries = 0

    def __bool__(self) -> bool:
        return bool(self._batches)

    def open_entries(self, count: int) -> Ints:
        """Reserve entry numbers, for transactions that share an entry."""
        self._entries += count
        return np.arange(self._entries - count, self._entries)

    def post(
        self,
        days: ArrayLike,
        debit: Text,
        credit: Text,
        amounts: ArrayLike,
        memo: str,
        party: Text = None,
        *,
        via: Channel | pl.Series = "ach",
        payer: Text = None,
        reference: Text = None,
        entries: Ints | None = None,
        clears: ArrayLike | None = None,
    ) -> Ints:
        """Record one transaction for each day, and give their entries.

        `payer` is the name on the debit, where it is not the party. `clears` is the day of the credit,
        for a cheque between own accounts that is deposited before it is paid.
        """
        day = np.atleast_1d(days).astype(np.int32)
        entries = self.open_entries(len(day)) if entries is None else entries
        numbers = {
            "entry_id": entries.astype(np.uint32),
            "date": day,
            "clears": day if clears is None else np.atleast_1d(clears).astype(np.int32),
            "amount": np.broadcast_to(to_units(amounts), day.shape).copy(),
        }
        texts = {"debit": debit, "credit": credit, "memo": memo, "party": party, "via": via}
        texts |= {"payer": payer, "reference": reference}
        columns = [pl.Series(name, values) for name, values in numbers.items()]
        for name, text in texts.items():
            column = pl.Series(name, text if isinstance(text, pl.Series) else [text], pl.String)
            columns.append(column if len(column) == len(day) else column.new_from_index(0, len(day)))
        self._batches.append(pl.DataFrame(columns))
        return entries

    def turnover(self, account: str, span: Span) -> tuple[Ints, Ints]:
        """Give the days on which an account has moved so far, and its net debit on each, in `money.UNIT`."""
        sign = (pl.col("debit") == account).cast(pl.Int64) - (pl.col("credit") == account).cast(pl.Int64)
        moves = pl.concat(self._batches).filter(sign != 0, pl.col("date").is_between(span.first, span.last))
        net = moves.group_by("date").agg((pl.col("amount") * sign).sum()).sort("date")
        return net["date"].to_numpy().astype(np.int64), net["amount"].to_numpy()

    def journal(self, span: Span, accounts: Iterable[ChartAccount], transit: str) -> pl.DataFrame:
        """Write journal lines. A cheque that clears later passes through the account `transit`."""
        pairs = pl.concat(self._batches).lazy()
        floats = pl.col("clears") != pl.col("date")
        cleared = pairs.filter(floats).with_columns(
            entry_id=pl.col("entry_id") + self._entries, date="clears", debit=pl.lit(transit)
        )
        deposited = pairs.with_columns(
            credit=pl.when(floats).then(pl.lit(transit)).otherwise("credit"), clears="date"
        )
        table = pl.LazyFrame(
            sorted(set(accounts)),
            schema=dict.fromkeys(("account", "account_name", "account_class"), pl.String),
            orient="row",
        ).unique("account", keep="first", maintain_order=True)
        lines = _sides(pl.concat([deposited, cleared]), span).join(table, on="account", maintain_order="left")
        # A bank line shows the whole receipt or payment, whichever invoices it settles.
        reference = pl.when(pl.col("account_class") != AccountClass.CASH.value).then("reference")
        netted = _net(
            lines.with_columns(reference=reference), "reference", keep=("account_name", "account_class")
        )
        return conform(netted.collect(engine="in-memory"), Kind.JOURNAL)

    def statements(self, span: Span, banks: list[str], name_cheques: bool) -> pl.DataFrame:
        """Write the statement lines of some bank accounts."""
        lines = _sides(pl.concat(self._batches).lazy(), span).filter(pl.col("account").is_in(banks))
        party = pl.when(pl.col("contra").is_in(banks)).then("contra").otherwise("party")
        wording = [
            pl.col("via").replace_strict({via: words[side] for via, words in _WORDING.items()})
            for side in (0, 1)
        ]
        netted = _net(lines.with_columns(party=party), keep=("via",)).with_columns(
            memo=pl.when(pl.col("amount") > 0).then(wording[0]).otherwise(wording[1]),
            party=pl.when((pl.col("via") != "cheque") | name_cheques).then("party"),
        )
        return conform(netted.collect(engine="in-memory"), Kind.BANK)


def _sides(pairs: pl.LazyFrame, span: Span) -> pl.LazyFrame:
    """Split each transaction into its debit and its credit, and keep those that fall in the span."""
    shared = ("entry_id", "memo", "via", "reference")
    debits = pairs.select(
        *shared, "date", "amount", account="debit", contra="credit", party=pl.coalesce("payer", "party")
    )
    credits = pairs.select(
        *shared, date="clears", amount=-pl.col("amount"), account="credit", contra="debit", party="party"
    )
    return pl.concat([debits, credits]).filter(pl.col("date").is_between(span.first, span.last))


def _net(lines: pl.LazyFrame, *apart: str, keep: tuple[str, ...]) -> pl.LazyFrame:
    """Add up an entry's lines for one account and party."""
    return (
        lines.group_by("entry_id", "account", "party", *apart, maintain_order=True)
        .agg(pl.col("amount").sum(), pl.col("date", "memo", *keep).first())
        .filter(pl.col("amount") != 0)
    )
