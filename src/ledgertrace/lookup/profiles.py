"""All that a scan knows of one party, account or user."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.completeness.bank_balances import balance_before
from ledgertrace.books.engagement_file import suggestion
from ledgertrace.books.plain import plain
from ledgertrace.errors import InputError
from ledgertrace.evidence.focus.items import FocusItem, SubjectKind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.movements import MONEY_BOOKS
from ledgertrace.lookup.conclusions import conclusions
from ledgertrace.lookup.links import links
from ledgertrace.lookup.listings import Listing, by_book, is_named, presentable, stacked
from ledgertrace.lookup.peers import sequence, sequences_of_peers, shares_beside_peers
from ledgertrace.lookup.search import directory
from ledgertrace.schemes.results import Results

_NEEDED = ("id", "book", "entry", "date", "amount", "balance", "account_class")
# The accounts that hold what a party owes or is owed.
_PERSONAL = [AccountClass.RECEIVABLE, AccountClass.PAYABLE, AccountClass.LOAN_ASSET, AccountClass.DEBT]
_OWED = "What the party owes the client. An opening balance counts only if it is under this name."
_NET_CASH = "Cash received from the party, less cash paid to it."
_AT_THE_BANK = "The balance at the bank, from the statement's opening balance."
_ON_ACCOUNT = "Debits or deposits less credits or payments, from the first record."


@dataclass(frozen=True, repr=False)
class Profile:
    """One party, account or user. Each table is a Polars frame, with money as exact decimals."""

    results: Results
    kind: SubjectKind
    name: str

    @cached_property
    def ledger(self) -> pl.DataFrame:
        """Every record in every book, with its `file` and `line`, and a running `balance` within each book.

        A party's balance moves only on the lines of its own account, and is null on the other side's.
        `is_main` marks those lines, and one line of each entry that has none.
        """
        return stacked(self.listings)

    @cached_property
    def sequence(self) -> pl.DataFrame:
        """Each transaction's `date`, `amount` and `state`: its kind, and how its amount compares."""
        return sequence(self._ledgers, self.kind, self.name)

    @cached_property
    def peers(self) -> pl.DataFrame:
        """How often each state `before` led to each `after`: its `share`, and its peers' `usual_share`."""
        return shares_beside_peers(self._ledgers, self.kind, self.name)

    def peer_sequences(self, since: date = date.min, most: int = 1_000) -> pl.DataFrame:
        """Give the first `most` transactions, `since` a day, of each of a few peers of about its size."""
        return sequences_of_peers(self._ledgers, self.kind, self.name, since, most)

    @cached_property
    def links(self) -> pl.DataFrame:
        """Whom its money links to: each `other`, `how` they are linked, the `count` and the `amount`."""
        return links(self.results, self._ledgers if self.kind == "party" else [], self._known_as)

    @cached_property
    def tests(self) -> pl.DataFrame:
        """What each `test` concluded: its `outcome`, the `reason`, and the id of any `finding`."""
        return conclusions(self.results, self._known_as, self._books)

    @cached_property
    def cancelled(self) -> pl.DataFrame:
        """Its records that were voided or reversed. They cancel out, and are not in `ledger`."""
        cancelled = self.results.cancelled
        is_own = (
            pl.col(self.kind).cast(pl.String).is_in([self.name, *self.spellings])
            if self.kind != "user"
            else False
        )
        return presentable(cancelled.filter(is_own))

    @property
    def spellings(self) -> list[str]:
        """The other spellings that were taken for this party."""
        merges = (merge for merge in self.results.merges if self.kind == "party" and merge.name == self.name)
        return [spelling for merge in merges for spelling in merge.spellings if spelling != self.name]

    @property
    def focus(self) -> list[FocusItem]:
        """Its entries on the focus list, if it has any."""
        return [item for item in self.results.focus if (item.kind, item.subject) == (self.kind, self.name)]

    @cached_property
    def listings(self) -> list[Listing]:
        """The rows of `ledger`, book by book, for reading a page at a time."""
        listings = []
        for ledger in self._ledgers:
            lines = ledger.movements.select(*_NEEDED, self.kind)
            own = lines.filter(
                pl.any_horizontal(is_named(lines, self.kind, name) for name in self._recorded_as)
            )
            listings += [self._with_balance(ledger, kind, part) for kind, part in by_book(ledger, own)]
            for kind, book in ledger.books.items():
                if kind not in MONEY_BOOKS and self.kind in book.records.columns:
                    records = book.records.filter(pl.col(self.kind) == self.name)
                    order = [name for name in ("date", "step", "line") if name in records.columns]
                    listings += [Listing(ledger, kind, records.sort(order))] if records.height else []
        return listings

    @cached_property
    def label(self) -> str:
        """The name, or for an account its name in the journal."""
        names = (ledger.account_names for ledger in self._ledgers if self.kind == "account")
        return next((known[self.name] for known in names if self.name in known), self.name)

    def __repr__(self) -> str:
        return f"Profile({self.kind}={self.name!r}, records={sum(map(len, self.listings))})"

    @cached_property
    def _ledgers(self) -> list[Ledger]:
        return [
            one
            for one in self.results.ledgers
            if directory(one).filter(kind=self.kind, name=self.name).height
        ]

    @property
    def _known_as(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._recorded_as, self.label)))

    @property
    def _recorded_as(self) -> list[str]:
        """The name, and for a ledger account that of the statement which was tied to it."""
        tied = (reconciled for reconciled in self.results.reconciliations if self.kind == "account")
        return [
            self.name,
            *(reconciled.statement_account for reconciled in tied if reconciled.account == self.name),
        ]

    @property
    def _books(self) -> set[Kind]:
        return {listing.book for listing in self.listings}

    def _with_balance(self, ledger: Ledger, book: Kind, lines: pl.DataFrame) -> Listing:
        if self.kind == "user":
            return Listing(ledger, book, lines.select("id"))
        if self.kind == "account":
            opening = balance_before(lines) if book is Kind.BANK else None
            running = lines.select("id", balance=pl.col("amount").cum_sum() + (opening or 0))
            return Listing(ledger, book, running, _ON_ACCOUNT if opening is None else _AT_THE_BANK)
        moves_balance, means = pl.col("account_class").is_in([kind.value for kind in _PERSONAL]), _OWED
        if not lines.select(moves_balance.any()).item():
            moves_balance, means = pl.col("account_class") == AccountClass.CASH.value, _NET_CASH
        balance = pl.when(moves_balance).then(pl.col("amount")).cum_sum()
        # An entry that leaves the party's account alone, such as a cash sale, shows by its largest debit.
        alone = ~pl.col("entry").is_in(pl.col("entry").filter(moves_balance).implode())
        picked = lines.select("id", "entry", "amount", balance=balance, is_main=moves_balance, alone=alone)
        largest = picked.filter("alone").sort("amount", "id").unique("entry", keep="last")["id"]
        is_main = pl.col("is_main") | pl.col("id").is_in(largest.implode())
        return Listing(ledger, book, picked.select("id", "balance", is_main), means)


def profile(results: Results, kind: SubjectKind, name: str) -> Profile:
    """Find a party, account or user by its name, or raise `InputError`. `Scan.party` has an example.

    An account may be given by its code or its name, and a party by any spelling that was merged.
    """
    known = pl.concat([directory(ledger).filter(kind=kind) for ledger in results.ledgers])
    merges = results.merges if kind == "party" else []
    name = next((merge.name for merge in merges if name in merge.spellings), name)
    tied = (
        reconciled.account for reconciled in results.reconciliations if reconciled.statement_account == name
    )
    name = next(filter(None, tied), name) if kind == "account" else name
    for matches in (pl.col("name") == name, pl.col("label").str.to_lowercase() == name.lower()):
        if len(found := known.filter(matches)["name"].unique().sort()):
            return Profile(results, kind, found[0])
    alike = known.filter(pl.col("label").str.to_lowercase().str.starts_with(name[:1].lower()))["label"]
    raise InputError(
        f'The books have no {kind} "{plain(name)}". {suggestion(name, alike.head(2000))}'.strip()
    )


def prepare(results: Results) -> None:
    """Build the tables that all profiles share, so that the first to be looked up is as quick as the rest."""
    for ledger in results.ledgers:
        if len(parties := directory(ledger).filter(kind="party")["name"]):
            links(results, [ledger], [parties[0]])
            sequence([ledger], "party", parties[0])
