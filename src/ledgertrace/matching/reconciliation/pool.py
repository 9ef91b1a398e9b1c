"""The ledger's and the bank's lines for one account, and which of them have been tied so far."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import day_numbers
from ledgertrace.matching.matcher import Days, match
from ledgertrace.models.arrays import Ints

COLUMNS = ("id", "entry", "date", "amount", "party", "cheque", "entry_type", "memo", "opening", "part")
_FEW = 1_000
_NO_DAY = np.iinfo(np.int32).min
_FREE, _SET_ASIDE = -1, -2  # in place of a link's number


class Pool:
    """`book` and `bank` hold the lines that are still free.

    Each has a positive `amount`, its direction in `inward`, and the two together in `signed`. `id` is a
    position in `lines`, where `movement` is the id in the ledger. A line with a `part` is one receipt of a
    banking, whose id it shares with the others. `printed` is the name on a line, and at the bank `party`
    keeps it only if the ledger has it too.

    `links` has each line's link, `ways` what each link was tied by, and `usual_lag` the days that the bank
    takes over receipts (True) and payments (False).
    """

    def __init__(self, book: pl.DataFrame, bank: pl.DataFrame) -> None:
        sides = (book.select(*COLUMNS, at_bank=False), bank.select(*COLUMNS, at_bank=True))
        self.lines = pl.concat(sides, rechunk=True).rename({"id": "movement"}).with_columns(is_fee=False)
        items = self.lines.drop("movement", "is_fee", "part").with_row_index("id")
        items = items.with_columns(
            pl.col("amount").abs(),
            last_number("cheque"),
            signed="amount",
            inward=pl.col("amount") > 0,
            printed="party",
        )
        self.book, self.bank = items[: len(book)], items[len(book) :]
        # What is left of a description, such as "LOAN ADVANCE", names nobody that the ledger knows.
        is_known = pl.col("party").is_in(self.book["party"].unique().implode())
        self.bank = self.bank.with_columns(party=pl.when(is_known).then("party"))
        self.links = np.full(len(items), _FREE, np.int64)
        self.ways: list[str] = []
        self.usual_lag = {True: 0, False: 0}

    @property
    def is_spent(self) -> bool:
        """Whether one side has nothing left to tie."""
        return self.book.is_empty() or self.bank.is_empty()

    def expected(self, book: pl.DataFrame) -> pl.DataFrame:
        """Date some of the ledger's items on the day that they would usually reach the bank."""
        if not any(self.usual_lag.values()):
            return book
        lag = pl.when("inward").then(self.usual_lag[True]).otherwise(self.usual_lag[False])
        return book.with_columns((pl.col("date").to_physical() + lag).cast(pl.Date))

    def equal(self, book: pl.DataFrame, bank: pl.DataFrame, days: Days, *on: str) -> pl.DataFrame:
        """Pair items of one amount and direction, with the days counted from the usual lag."""
        if on:
            book, bank = book.drop_nulls(on), bank.drop_nulls(on)
        if book.is_empty() or bank.is_empty():
            return pl.DataFrame()
        # Most passes find no amount on both sides, which is much quicker to see than to match.
        is_small = len(book) + len(bank) < _FEW
        if is_small and set(book["signed"].to_list()).isdisjoint(bank["signed"].to_list()):
            return pl.DataFrame()
        return with_items(book, bank, match(self.expected(book), bank, days=days, on=["inward", *on]))

    def tie(self, pairs: pl.DataFrame, way: str) -> None:
        """Record the pairs of `with_items`. Those with the same `left` make one link."""
        if pairs.is_empty():
            return
        lefts = pairs["left"].to_numpy()
        is_used = np.bincount(lefts) > 0
        links = np.cumsum(is_used)[lefts] + len(self.ways) - 1
        self.ways += [way] * int(is_used.sum())
        self._take(pairs, links)

    def set_aside(self, pairs: pl.DataFrame) -> None:
        """Keep the items of some pairs from all later passes, and leave them untied."""
        if pairs.height:
            self._take(pairs, np.full(len(pairs), _SET_ASIDE))

    def _take(self, pairs: pl.DataFrame, links: Ints) -> None:
        for ids in (pairs["id"], pairs["id_right"]):
            if ids.dtype == pl.List:
                self.links[ids.explode().to_numpy()] = np.repeat(links, ids.list.len().to_numpy())
            else:
                self.links[ids.to_numpy()] = links
        self.book, self.bank = (
            side.filter(pl.Series(self.links[side["id"].to_numpy()] == _FREE))
            for side in (self.book, self.bank)
        )

    def add_fees(self, fees: pl.DataFrame) -> None:
        """Put what the bank kept back from some of its lines (`id`, `signed`) among its charges."""
        kept = self.lines[fees["id"]].with_columns(amount=fees["signed"], is_fee=True)
        items = kept.with_row_index("id", len(self.lines)).with_columns(
            pl.col("amount").abs(),
            party=None,
            cheque=None,
            signed="amount",
            inward=pl.col("amount") > 0,
            printed="party",
            memo=pl.lit("fee kept back"),
        )
        self.lines = pl.concat([self.lines, kept])
        self.links = np.append(self.links, np.full(len(kept), _FREE))
        self.bank = pl.concat([self.bank, items.select(self.bank.columns).cast(self.bank.schema)]).sort(
            "date", "id"
        )

    def tied(self) -> pl.DataFrame:
        """Give every line with its `link` and `way`, which are null if it was not tied.

        `booked` and `shown` are the link's last day numbers in the ledger and at the bank.
        """
        links = pl.Series(self.links).set(pl.Series(self.links < 0), None).cast(pl.UInt32)
        ways = pl.Series(self.ways, dtype=pl.Enum(sorted(set(self.ways))))
        # The two rows are the ledger's and the bank's, and the two extra places are for untied lines.
        last = np.full((2, len(ways) + 2), _NO_DAY, np.int32)
        places = self.lines["at_bank"].to_numpy() * last.shape[1] + self.links % last.shape[1]
        np.maximum.at(last.reshape(-1), places, day_numbers(self.lines["date"]))
        booked, shown = (pl.Series(days).replace(_NO_DAY, None).gather(links) for days in last)
        return self.lines.rename({"movement": "id"}).with_columns(
            link=links, way=ways.gather(links), booked=booked, shown=shown
        )


def last_number(column: str) -> pl.Expr:
    """Give the last number in some text, so that `CHQ 000104` and `104` agree."""
    return pl.col(column).str.extract(r"([0-9]{1,15})[^0-9]*$").cast(pl.Int64)


def with_items(left: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Put the matcher's pairs beside their items. The second item's columns end in `_right`."""
    wanted = ("id", "date", "signed", "inward", "party", "cheque")
    for items, side, suffix in ((left, "left", ""), (right, "right", "_right")):
        chosen = items[[name for name in wanted if name in items.columns]][pairs[side]]
        pairs = pairs.hstack([column.alias(column.name + suffix) for column in chosen])
    return pairs


def summed(items: pl.DataFrame, *by: str | pl.Expr, least: int = 2) -> pl.DataFrame:
    """Net groups of `least` or more items, each dated on its last day, with a list in `id`."""
    groups = items.group_by(
        [pl.col(k).alias(f"by_{k}") if isinstance(k, str) else k for k in by], maintain_order=True
    )
    sums = groups.agg("id", pl.max("date"), pl.sum("signed"), pl.first("party"), pl.len())
    signed = sums["signed"].to_numpy()
    sides = [pl.Series("amount", np.abs(signed)), pl.Series("inward", signed > 0)]
    is_kept = (sums["len"].to_numpy() >= least) & (signed != 0)
    return sums[["id", "date", "signed", "party"]].hstack(sides).filter(is_kept)
