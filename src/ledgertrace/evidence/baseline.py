"""What changed since the baseline: flows that are new, gone or of another size."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

import polars as pl

from ledgertrace.books.engagement import Period
from ledgertrace.flows.ledger import Ledger


@dataclass(frozen=True)
class FlowChange:
    """One flow that differs from the baseline's.

    Attributes:
        kind: Whether the flow is all that moved between two accounts, or one party's or user's part of it.
        subject: The party or user. It is None for a flow between accounts.
        source: The name of the account credited. `target` is that of the account debited.
        expected: The baseline's amount, scaled to the length of the period under audit.
        statement: The change, in one sentence.
        ids: The rows of the period under audit, or the baseline's if the flow is gone.
    """

    kind: Literal["accounts", "party", "user"]
    subject: str | None
    source: str
    target: str
    status: Literal["new", "gone", "larger", "smaller"]
    baseline_count: int
    baseline_amount: Decimal
    expected: Decimal
    count: int
    amount: Decimal
    statement: str
    ids: pl.Series = field(repr=False, compare=False)
    ledger: Ledger = field(repr=False, compare=False)

    @property
    def difference(self) -> Decimal:
        """How much more moved than the baseline would lead one to expect."""
        return self.amount - self.expected

    @property
    def rows(self) -> pl.DataFrame:
        """The source records, in file order."""
        return self.ledger.rows(self.ids.to_numpy()).sort("file", "sheet", "line", "id")


@dataclass(frozen=True)
class BaselineChanges:
    """One ledger against its baseline. `changes` holds the largest, by money, of the `found` in all."""

    book: str
    baseline: Period
    statement: str  # which periods were compared and what changed, or why they could not be compared
    found: int
    changes: list[FlowChange]
