"""The bills and invoices behind some names' payments and receipts."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import match, match_sums, unmatched
from ledgertrace.schemes.round_tripping.legs import Ints, Legs

_SETTLED_WITHIN = (-45, 180)  # days from a document to its cash, which may be paid ahead
_CONTROL = ["receivable", "payable", "cash", "debt", "loan-asset", "unknown"]


class Paperwork:
    """Ties purchases and sales to the cash that settled them, for some parties.

    `moves` holds all of those parties' movements, with `party` as its code.
    """

    def __init__(self, ledger: Ledger, legs: Legs, parties: Ints) -> None:
        chosen = pl.col("party").to_physical().is_in(pl.Series(parties).implode())
        self.moves = ledger.movements.filter(chosen, ~pl.col("opening")).with_columns(
            pl.col("party").to_physical().cast(pl.Int64)
        )
        self._tied: dict[int, list[int]] = defaultdict(list)
        own = legs.frame.filter(chosen)
        papers, money = own.filter(~pl.col("is_cash")), own.filter("is_cash")
        if papers.height and money.height:
            self._settle(self._with_tax(papers), money)

    def tied_to(self, legs: Iterable[int]) -> tuple[int, ...]:
        """Give the cash for some documents, or the documents for some cash. Empty unless all have one."""
        tied = [self._tied.get(leg, []) for leg in legs]
        return tuple(sorted({other for others in tied for other in others})) if all(tied) else ()

    def _with_tax(self, papers: pl.DataFrame) -> pl.DataFrame:
        owed = (
            self.moves.filter(pl.col("account_class").is_in(_CONTROL))
            .group_by("entry", "party", is_out=pl.col("amount") < 0)
            .agg(owed=pl.col("amount").sum().abs())
        )
        papers = papers.join(owed, on=["entry", "party", "is_out"], how="left", maintain_order="left")
        return papers.with_columns(amount=pl.coalesce("owed", "amount"))

    def _settle(self, papers: pl.DataFrame, money: pl.DataFrame) -> None:
        on = ["party", "is_out"]
        # Cash mostly follows its document, so that is tried first, and then instalments and deposits.
        for link, days in (
            (match, (0, _SETTLED_WITHIN[1])),
            (match, _SETTLED_WITHIN),
            (match_sums, _SETTLED_WITHIN),
        ):
            pairs = link(papers, money, days=days, on=on)
            left, right = papers["leg"].gather(pairs["left"]), money["leg"].gather(pairs["right"])
            for paper, paid in zip(left, right, strict=True):
                self._tied[paper].append(paid)
                self._tied[paid].append(paper)
            papers, money = unmatched(papers, np.unique(pairs["left"])), unmatched(money, pairs["right"])
