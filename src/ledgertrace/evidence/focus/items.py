"""An entry of the focus list. It is a suggestion of where to look, with no p-value, and never a finding."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Literal

import polars as pl

from ledgertrace.flows.ledger import Ledger

SubjectKind = Literal["party", "user", "account"]
Basis = Literal["finding", "near-miss", "peers", "past", "baseline"]


@dataclass(frozen=True)
class UnusualTransition:
    """From `before`, the subject went to `after` `count` times. `before` is None for its very first step.

    `share` is that count's part of the subject's steps from `before`, and `usual_share` is the same for
    its peers, or for its own baseline or other times.
    """

    before: str | None
    after: str
    count: int
    share: float
    usual_share: float

    def __str__(self) -> str:
        shares = f"{self.share:.0%} of the time, against {self.usual_share:.1%}"
        return f"{self.before or 'the start'} > {self.after}: {shares}"


@dataclass(frozen=True)
class FocusItem:
    """One party, user or account to look at.

    Attributes:
        subject: A party or user as the ledger spells it, or an account's code.
        amount: The money in the unusual transactions. It is zero where the book holds none.
        reason: Why it is listed, in one sentence.
        basis: What put it on the list. Where that is a finding, `finding` holds the finding's id.
        ids: The unusual rows, for `Ledger.rows`.
    """

    subject: str
    kind: SubjectKind
    amount: Decimal
    reason: str
    basis: Basis
    transitions: tuple[UnusualTransition, ...] = field(repr=False)
    ids: pl.Series = field(repr=False, compare=False)
    ledger: Ledger = field(repr=False, compare=False)
    finding: str | None = None

    @property
    def name(self) -> str:
        """The subject as a reader knows it, which for an account is its name."""
        return self.ledger.account_names[self.subject] if self.kind == "account" else self.subject

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The source records, in file order."""
        return self.ledger.rows(self.ids.to_numpy()).sort("file", "sheet", "line", "id")
