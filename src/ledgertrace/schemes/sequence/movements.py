"""Journals, receivables and bank books in one shape: an amount moves from one account to another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass, Kind
from ledgertrace.schemes.codes import day_numbers, name_codes
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Indices, Integers, Mask
from ledgertrace.schemes.sequence.flows import CLASSES, ORDINARY, OWN_TRANSFER, Flow

# Amounts are compared by their logarithm in millionths, so 10,000 apart means about 1% apart.
LEVEL_SCALE = 1_000_000
_LEVEL_BITS = 26
_SALES, _CUSTOMER, _BANK, _OUTSIDE = "Sales", "Receivables", "Bank", "Outside"
# Sales and costs are spread over many accounts that play one part, so their class stands for them.
_POOLED = [CLASSES.index(AccountClass.REVENUE), CLASSES.index(AccountClass.EXPENSE)]


@dataclass(frozen=True)
class Movements:
    """Parallel arrays, sorted by stream and then by amount.

    A stream is all of one party's movements from one place to another. `party` is -1 where none is named.
    `flow` numbers the pair of account classes, as `flows.ORDINARY` does.
    """

    key: NDArray[np.uint32]
    day: Integers
    amount: Indices
    level: Integers
    party: Integers
    source: Integers
    target: Integers
    flow: Integers
    stream: Integers
    bounds: Indices  # where each stream begins, and where the last one ends
    parties: list[str]
    places: list[str]

    @classmethod
    def of(cls, ledger: Ledger) -> "Movements":
        """Read the postings of a book."""
        postings = _postings(ledger)
        party, parties = name_codes(postings["party"])
        both, accounts = name_codes(pl.concat([postings["credit_account"], postings["debit_account"]]))
        classes = [postings[f"{side}_class"].to_physical().to_numpy() for side in ("credit", "debit")]
        source, target = (
            np.where(np.isin(own, _POOLED) & (classes[0] != classes[1]), own, account + len(CLASSES))
            for own, account in zip(classes, np.split(both, 2), strict=True)
        )
        named = ledger.account_names if ledger.book.kind is Kind.JOURNAL else {}
        places = [*(member.value.capitalize() for member in CLASSES), *(named.get(a, a) for a in accounts)]
        amount = postings["amount"].to_numpy()
        level = np.rint(np.log(amount) * LEVEL_SCALE).astype(np.int32)
        route = source.astype(np.int64) * len(places) + target
        routes = np.unique(route)
        label = (party + 1).astype(np.int64) * len(routes) + np.searchsorted(routes, route)
        order = np.argsort((label << _LEVEL_BITS) + level)
        starts = np.diff(label[order], prepend=-1) != 0
        flow = classes[0].astype(np.int16) * len(CLASSES) + classes[1]
        return cls(
            key=postings["key"].to_numpy()[order],
            day=day_numbers(postings["date"])[order],
            amount=amount[order],
            level=level[order],
            party=party[order],
            source=source[order],
            target=target[order],
            flow=flow[order],
            stream=np.cumsum(starts, dtype=np.int32) - 1,
            bounds=np.append(np.flatnonzero(starts), len(order)),
            parties=parties,
            places=places,
        )

    @cached_property
    def ordinary(self) -> Mask:
        """Mark the movements that ordinary business makes all the time."""
        return ORDINARY[self.flow]

    @property
    def own_transfer(self) -> Mask:
        """Mark the transfers between own accounts, which are left to the test for kiting."""
        return np.equal(self.flow, OWN_TRANSFER)

    @cached_property
    def sizes(self) -> Indices:
        """The number of movements in each stream."""
        return np.diff(self.bounds)

    @cached_property
    def by_amount(self) -> Indices:
        """All movements in order of amount, then of date and stream."""
        days = (self.day - self.day.min()).clip(max=2**15 - 1).astype(np.int64)
        return np.argsort((self.level.astype(np.int64) << 37) + (days << 22) + self.stream % 2**22)

    def members(self, stream: int) -> Indices:
        """List the movements of a stream, from the smallest amount up."""
        return np.arange(self.bounds[stream], self.bounds[stream + 1])

    def flow_of(self, stream: int) -> Flow:
        """Say between which places, and for whom, a stream moves money."""
        at = self.bounds[stream]
        source_class, target_class = (CLASSES[code] for code in divmod(int(self.flow[at]), len(CLASSES)))
        party = self.parties[self.party[at]] if self.party[at] >= 0 else None
        places = self.places[self.source[at]], self.places[self.target[at]]
        return Flow(*places, source_class, target_class, party, bool(self.ordinary[at]))


def _postings(ledger: Ledger) -> pl.DataFrame:
    """Give any book the columns of `Ledger.postings`, with one positive `amount`."""
    if ledger.book.kind is Kind.JOURNAL:
        postings = ledger.postings.lazy().with_columns(
            pl.col("debit_class", "credit_class").fill_null(AccountClass.UNKNOWN.value),
            amount=pl.max_horizontal("debit", "credit"),
        )
    elif ledger.book.kind is Kind.RECEIVABLES:
        paid = pl.col("type") == "payment"
        other = pl.when(paid).then(pl.lit(_BANK)).otherwise(pl.lit(_SALES))
        other_class = pl.when(paid).then(_class(AccountClass.CASH)).otherwise(_class(AccountClass.REVENUE))
        postings = _two_sided(ledger, pl.lit(_CUSTOMER), AccountClass.RECEIVABLE, other, other_class)
    else:
        own = [*ledger.account_names, *ledger.engagement.own_accounts]
        other_class = (
            pl.when(pl.col("party").is_in(own))
            .then(_class(AccountClass.CASH))
            .when(pl.col("amount") > 0)
            .then(_class(AccountClass.RECEIVABLE))
            .otherwise(_class(AccountClass.PAYABLE))
        )
        account = pl.col("account").fill_null(_BANK)
        postings = _two_sided(ledger, account, AccountClass.CASH, pl.lit(_OUTSIDE), other_class)
    columns = (
        "key",
        "date",
        "party",
        "amount",
        "debit_account",
        "credit_account",
        "debit_class",
        "credit_class",
    )
    complete = pl.all_horizontal(pl.col("date", "debit_account", "credit_account").is_not_null())
    return postings.select(columns).filter(complete, pl.col("amount") > 0).collect()


def _class(member: AccountClass) -> pl.Expr:
    return pl.lit(member.value, ACCOUNT_CLASS)


def _two_sided(
    ledger: Ledger, own: pl.Expr, own_class: AccountClass, other: pl.Expr, other_class: pl.Expr
) -> pl.LazyFrame:
    """Spell out both sides of a book in which a positive amount is a debit to the book's own account."""
    debit, own, other = pl.col("amount") > 0, own.cast(NAME), other.cast(NAME)
    return ledger.records.lazy().with_columns(
        debit_account=pl.when(debit).then(own).otherwise(other),
        credit_account=pl.when(debit).then(other).otherwise(own),
        debit_class=pl.when(debit).then(_class(own_class)).otherwise(other_class),
        credit_class=pl.when(debit).then(other_class).otherwise(_class(own_class)),
        amount=pl.col("amount").abs(),
    )
