"""The legs that a trip could be made of: money and purchases going out, and money and sales coming in."""

from itertools import chain

import numpy as np
import polars as pl

from ledgertrace.flows.codes import enum_codes, enum_names, integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash
from ledgertrace.matching.lines import AllLines, Posting, all_but
from ledgertrace.matching.matcher import Days, Ratio
from ledgertrace.matching.ordinary import explained
from ledgertrace.models.arrays import Ints, Mask, ranges, runs
from ledgertrace.schemes.round_tripping.priors import PRIORS

# A trip's legs that went out, and those that came back, by their numbers.
Trip = tuple[tuple[int, ...], tuple[int, ...]]

_PARTY_BITS = 29  # a line's kind, party and id are sorted as one 64-bit number
_RECEIPT = Posting(contras=["receivable", "revenue", "unknown", None], sign=1)
# Paying out what was held for others is no cost of the firm's.
_PAYMENT = Posting(contras=all_but("cash", "payroll", "tax", "other-liability"), sign=-1)
_PURCHASE = Posting(
    ["expense", "inventory", "other-asset", "loan-asset", "unknown"],
    all_but("receivable", "revenue", "inventory", "expense", "other-asset", "equity", None),
    1,
)
_SALES = (
    Posting(["revenue"], all_but("revenue", None), -1),
    # Between two unknown accounts, one entry would be both a purchase and its own return.
    Posting(["unknown"], ["receivable", "cash"], -1),
)


def reverse(ratio: Ratio, days: Days) -> tuple[Ratio, Days]:
    """Give a trip's terms as seen from the leg that came back."""
    return (1 / ratio[1], 1 / ratio[0]), (-days[1], -days[0])


def flat(trips: list[Trip]) -> tuple[Ints, Ints]:
    """Give all the legs of some trips that went out, and all that came back."""
    outs, backs = (np.fromiter(chain.from_iterable(trip[n] for trip in trips), np.int64) for n in (0, 1))
    return outs, backs


def _codes_for(parties: pl.Series, chosen: frozenset[str]) -> Ints:
    return np.flatnonzero(parties.is_in(sorted(chosen))) if chosen else np.empty(0, np.int64)


class TripLegs:
    """A ledger's legs: each party's lines in one entry, sorted by kind, party and date, and numbered.

    `is_cash` tells a payment or receipt from a purchase or sale, which is net of tax. `is_out` marks payments
    and purchases. A party's legs of one kind are a `name`, whose legs are `size` from its `start`. Trips are
    sought on two `bases`, in cash and on paper: each is a value of `is_cash` that has payees and payers.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.lines = ledger, AllLines(ledger)
        self.party_names = enum_names(ledger.movements["party"])
        self.related = _codes_for(self.party_names, ledger.related)
        self._ids, owner = _sorted_lines(ledger, self.lines, self.party_names)
        entry, is_new = self.lines.entry[self._ids], np.ones(len(owner), np.bool_)
        is_new[1:] = (owner[1:] != owner[:-1]) | (entry[1:] != entry[:-1])
        opens = np.flatnonzero(is_new)
        self._opens = np.append(opens, len(owner)).astype(np.int32)
        self.amount = np.abs(self.lines.amount[self._ids])
        if len(opens) < len(owner):
            self.amount, owner = np.add.reduceat(self.amount, opens), owner[opens]
        self.line = self._ids[opens]  # each leg's first
        self.day = self.lines.date[self.line]
        self.start, self.size = runs(owner)
        self.name = np.repeat(np.arange(len(self.start), dtype=np.int32), self.size)
        self.party, kind = (
            (owner & 2**_PARTY_BITS - 1).astype(np.int32),
            (owner >> _PARTY_BITS).astype(np.int8),
        )
        self.is_cash, self.is_out = kind >> 1, kind & 1
        self._first_names = np.searchsorted(kind[self.start], np.arange(5)).tolist()
        self.bases = [is_cash for is_cash in (True, False) if all(map(len, self.sides(is_cash)))]
        self.period = (int(self.day.min()), int(self.day.max())) if len(opens) else (0, 0)
        self.span = self.period[1] - self.period[0] + 1

    def rows(self, leg: int) -> tuple[int, ...]:
        """Give the ids of a leg's movements."""
        return tuple(self._ids[self._opens[leg] : self._opens[leg + 1]].tolist())

    def items(self, legs: Ints) -> dict[str, Ints]:
        """Give some legs as items for the matcher."""
        return {"date": self.day[legs], "amount": self.amount[legs], "name": self.name[legs]}

    def lags(self, trips: list[Trip]) -> Ints:
        """Give the days from each trip's first leg out to its first leg back."""
        return np.array([self.day[back[0]] - self.day[out[0]] for out, back in trips])

    def ends(self, trip: Trip) -> tuple[int, int]:
        """Give the party that a trip went out to, and the one that it came back from."""
        return self.party[trip[0][0]], self.party[trip[1][0]]

    def parties(self, trips: list[Trip]) -> Ints:
        """Give the parties to some trips."""
        return np.unique(self.party[np.concatenate(flat(trips))])

    def of_names(self, names: Ints) -> Ints:
        """Give the legs of some names."""
        return ranges(self.start[names], self.size[names])

    def of_same_names(self, legs: Ints) -> Ints:
        """Give every leg of the same kind and party as any of some."""
        return self.of_names(np.unique(self.name[legs]))

    def names_of_kind(self, is_cash: int, is_out: int) -> Ints:
        """Give the names that have payments, receipts, purchases or sales."""
        kind = 2 * int(is_cash) + int(is_out)
        return np.arange(self._first_names[kind], self._first_names[kind + 1])

    def sides(self, is_cash: int) -> tuple[Ints, Ints]:
        """Give the payees and the payers of one basis."""
        return self.names_of_kind(is_cash, is_out=True), self.names_of_kind(is_cash, is_out=False)

    def span_of(self, names: Ints) -> slice:
        """Give the legs of consecutive names."""
        return slice(self.start[names[0]], self.start[names[-1]] + self.size[names[-1]])

    def never_in_cash(self, legs: Ints) -> bool:
        """Tell whether cash seldom or never went the way of some bills or invoices, for their names."""
        names = self.names_of_kind(True, self.is_out[legs[0]])
        theirs = names[np.isin(self.party[self.start[names]], self.party[legs])]
        return bool(2 * self.size[theirs].sum() < len(legs))

    def booked_as(self, legs: Ints, *classes: str) -> Mask:
        """Mark the legs that were booked to one of some classes."""
        at = self.line[legs]
        contra, own = (self.lines.are(sort, at=at) for sort in (Posting(contras=classes), Posting(classes)))
        return np.where(self._by_contra(legs), contra, own)

    def account(self, legs: Ints) -> Ints:
        """Give the account that each of some legs was booked to, or -1 on a statement."""
        at = self.line[legs]
        return np.where(self._by_contra(legs), self.lines.contra_account[at], self.lines.account[at])

    def _by_contra(self, legs: Ints) -> Mask:
        """Mark the legs that are on cash or a subledger, where what comes in is a debit, and not a credit."""
        return np.asarray((self.lines.amount[self.line[legs]] > 0) != self.is_out[legs])


def _sorted_lines(ledger: Ledger, lines: AllLines, parties: pl.Series) -> tuple[Ints, Ints]:
    """Sort the named lines that no routine explains. Give their ids, and each one's kind and party."""
    is_free, packed = ~explained(ledger), []
    own_accounts = _codes_for(parties, ledger.own_accounts)
    for is_cash, (ids, party, is_out) in enumerate([_documents(ledger, lines), _money(ledger, lines)]):
        owner = (2 * is_cash + is_out.astype(np.int64)) << _PARTY_BITS | party
        packed.append((owner << 32 | ids)[is_free[ids] & ~np.isin(party, own_accounts)])
    ordered = np.sort(np.concatenate(packed))  # ids rise with the date, entry by entry
    return ordered.astype(np.int32), ordered >> 32


def _money(ledger: Ledger, lines: AllLines) -> tuple[Ints, Ints, Mask]:
    """Give the ids and parties of payments and receipts, and mark the payments."""
    is_debit, moved = lines.amount > 0, cash(ledger)
    ids = integers(moved["id"])
    party = np.where(lines.party[ids] >= 0, lines.party[ids], enum_codes(moved["bank_party"]))
    named = np.flatnonzero((party >= 0) & lines.are(_RECEIPT, _PAYMENT, at=ids))
    # A batch has one unnamed line of cash, and names each party on the other side.
    settles = lines.are(Posting(["receivable"], ["cash"], -1), Posting(["payable"], ["cash"], 1))
    batched = np.flatnonzero(settles & (lines.party >= 0) & lines.is_active)
    if len(ids):
        batched = lines.sharing_entries(batched, ids[party < 0])
        batched = np.setdiff1d(batched, lines.sharing_entries(batched, ids[named]), assume_unique=True)
    ids = ids[named]
    return (
        np.concatenate([ids, batched]),
        np.concatenate([party[named], lines.party[batched]]),
        np.concatenate([~is_debit[ids], is_debit[batched]]),
    )


def _documents(ledger: Ledger, lines: AllLines) -> tuple[Ints, Ints, Mask]:
    """Give the ids and parties of purchases and sales, and mark the purchases."""
    is_debit = lines.amount > 0
    if "journal" not in ledger.books:
        billed = lines.are(Posting(contras=["revenue"], sign=1), Posting(contras=["expense"], sign=-1))
        ids = np.flatnonzero(billed & lines.is_active & (lines.party >= 0))
        return ids, lines.party[ids], ~is_debit[ids]
    posted = lines.is_active & (lines.column("book") == "journal").to_numpy()
    traded = posted & lines.are(_PURCHASE, *_SALES)
    traded[_swapped(lines, np.flatnonzero(posted & is_debit))] = True
    ids = np.flatnonzero(traded & (lines.party >= 0))
    return ids, lines.party[ids], is_debit[ids]


def _swapped(lines: AllLines, debits: Ints) -> Ints:
    """Give the named costs, among some debits, that were set straight against a sale."""
    costs = np.compress(lines.are(Posting(["expense"]), at=debits), debits)
    ids = costs[lines.are(Posting(contras=["receivable", "revenue"]), at=costs) & (lines.party[costs] >= 0)]
    # Such a cost's account also takes bills. Bad debts take none.
    bills = costs[lines.are(Posting(contras=["payable", "cash"]), at=costs)]
    ids = ids[np.isin(lines.account[ids], lines.account[bills])]
    if not len(ids):
        return ids
    # The cost of a sale, in the invoice's own entry, is no purchase.
    invoices = np.compress(lines.are(Posting(["receivable", "cash"], ["revenue"]), at=debits), debits)
    ids = np.setdiff1d(ids, lines.sharing_entries(ids, invoices), assume_unique=True)
    # The two lines of one entry always match. Where many names have such entries, it is the way of posting.
    in_one = lines.are(Posting(contras=["revenue"]), at=ids)
    return ids[~in_one] if len(np.unique(lines.party[ids[in_one]])) > PRIORS.swapping_names else ids
