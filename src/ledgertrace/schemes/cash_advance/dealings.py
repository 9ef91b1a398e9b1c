"""The cash that came from others or went to them."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import enum_codes, enum_names, integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.lines import Lines, Posting, all_but
from ledgertrace.matching.ordinary import explained
from ledgertrace.matching.transfers import bank_lines, transfers, without
from ledgertrace.models.arrays import Ints

# A bounced debit looks like a refund, and a lump from the payee like a rebate.
_NO_EXCUSE = ("Refunds", "Suppliers' rebates")


class Dealings(Lines):
    """The lines of `cash`, named as the bank names them if the books do not.

    `receipts` and `payments` give the positions of those that are no transfer between own accounts.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.frame = cash(ledger)
        super().__init__(ledger, integers(self.frame["id"]))
        self.names = enum_names(self.frame["party"])
        if "bank" in ledger.books:
            self.party = np.where(self.party >= 0, self.party, enum_codes(self.frame["bank_party"]))
        self.is_claimed = explained(ledger, _NO_EXCUSE)[self.ids]
        outside = self.are(Posting(contras=all_but("cash")))
        outside &= np.isin(self.ids, self._ids_of(self.frame), kind="table")
        self.receipts, self.payments = (
            np.flatnonzero(outside & side) for side in (self.amount > 0, self.amount < 0)
        )

    def column(self, name: str) -> pl.Series:
        """Give one column of `cash`, without a copy."""
        return self.frame[name]

    def name(self, party: int) -> str | None:
        """Spell a party's code."""
        return self.names[int(party)] if party >= 0 else None

    def banked(self) -> Ints:
        """Give the deposits that came out of a clearing account, and not from another bank."""
        lines = bank_lines(self.ledger)[["id", "amount", "contra_class"]]
        deposits = lines.filter((lines["amount"] > 0) & (lines["contra_class"] == "cash"))
        return np.searchsorted(self.ids, self._ids_of(deposits))

    def _ids_of(self, lines: pl.DataFrame) -> Ints:
        return integers(without(lines[["id"]], transfers(self.ledger))["id"])
