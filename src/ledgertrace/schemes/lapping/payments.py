"""The customers' payments as arrays, each with the manner in which it met its invoice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import integers, name_codes
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.reconciliation.payers import payers
from ledgertrace.matching.settlement import NONE, Settlement, applications, debits_of
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers
from ledgertrace.schemes.lapping.priors import PRIORS

# A payment settles invoices whole, is an equal instalment, closes an invoice, opens one, or does neither.
WHOLE, INSTALMENT, CLOSING, OPENING, FURTHER = MANNERS = range(5)


@dataclass(frozen=True)
class Payments:
    """The payments of a `Settlement`, in its order, which is by date. What is unknown is `NONE`."""

    id: Ints  # of its movement
    day: Ints
    customer: Ints
    amount: Ints  # the money, less any discount
    invoice: Ints
    open: Ints  # what it left open on that invoice
    manner: Ints
    parts: Ints  # the number of equal instalments that it is one of, or 0
    receipt: Ints  # the position of the first payment of its cheque or journal entry
    paid_by: Ints  # the payer, where the ledger or the bank names one
    bank_id: Ints  # the statement's line that names the payer
    user: Ints  # who posted it
    names: list[str]  # by number, of which some are not customers

    @property
    def size(self) -> int:
        """The length of an array that has a place for each customer."""
        return len(self.names)

    @cached_property
    def short(self) -> Mask:
        """Which payments leave an invoice open, or fit none. These are the ones that are tested."""
        return self.manner >= OPENING

    @cached_property
    def may_be_older(self) -> Mask:
        """Which payments fit no invoice, and come so early that they may be for one from before the book."""
        return np.asarray((self.invoice == NONE) & (self.day < self.day[0] + PRIORS.days_to_pay))

    @cached_property
    def is_customer(self) -> Mask:
        """Which numbers belong to someone who has payments."""
        return self.marked(self.customer)

    @cached_property
    def regular(self) -> Mask:
        """Which payments are whole, or instalments of an invoice that is never paid short."""
        invoice = np.maximum(self.invoice, -1)  # close numbers are looked up in a table, and not sorted
        is_troubled = np.isin(invoice, invoice[self.short])
        return np.asarray((self.manner == WHOLE) | ((self.manner == INSTALMENT) & ~is_troubled))

    @cached_property
    def usual(self) -> float:
        """The median payment."""
        return float(np.median(self.amount))

    @cached_property
    def short_count(self) -> Ints:
        """How many short payments each customer has."""
        return np.bincount(self.customer[self.short], minlength=self.size)

    @cached_property
    def appeal(self) -> Floats:
        """Each customer's chance of being a given victim. Victims pay often, and are often left short."""
        days = np.bincount(self.pay_days >> 32, minlength=self.size) ** PRIORS.appeal_of_frequency
        short = self.short_count + np.where(self.is_customer, 1, 1 / self.size)
        return np.asarray((days / days.sum() + short / short.sum()) / 2)

    @cached_property
    def desks(self) -> Ints:
        """Each customer's desk: the user who posted most of its payments, numbered from 0.

        It is `NONE` if the user is unknown, or has so many of the payments as to be much like the whole book.
        """
        users, pairs = np.full(self.size, -1), group_numbers(self.customer, self.user)
        firsts = first_rows(pairs)[np.argsort(np.bincount(pairs), kind="stable")]
        users[self.customer[firsts]] = self.user[firsts]  # the commonest is written last
        is_small = np.bincount(users[self.customer] + 1) <= PRIORS.largest_desk * len(self.day)
        desks, at = np.full(self.size, NONE), np.flatnonzero((users >= 0) & is_small[users + 1])
        desks[at] = group_numbers(users[at])
        return desks

    def marked(self, customers: Ints) -> Mask:
        """Turn customers' numbers into a mask."""
        return np.bincount(customers, minlength=self.size) > 0

    @cached_property
    def invoices_paid(self) -> Ints:
        """The invoices that some payment names or equals, in order."""
        return np.flatnonzero(np.bincount(self.invoice[self.invoice != NONE]))

    @cached_property
    def pay_day(self) -> Ints:
        """Each payment's position in `pay_days`."""
        return group_numbers(self.customer, self.day)

    @cached_property
    def pay_days(self) -> Ints:
        """The `day_key` of each day on which a customer was credited, in order."""
        keys = np.zeros(self.pay_day.max() + 1, np.int64)
        keys[self.pay_day] = day_key(self.customer, self.day)
        return keys


def day_key(customer: Ints, day: Ints) -> Ints:
    """Give one integer for a customer and a day. The customer is its bits from the 32nd up."""
    return (customer << 32) + day + 2**31


def payments_of(ledger: Ledger, accounts: Settlement) -> Payments:
    """Read the payments off the settled accounts, with whatever the books say of who sent them."""
    paid = accounts.credits.drop("reference", "matching").filter(accounts.credits["kind"] == "payment")
    day, amount, entry = (integers(paid[name]) for name in ("date", "amount", "entry"))
    invoice, left = integers(paid["invoice"], NONE), integers(paid["open"], NONE)
    is_named = invoice != NONE
    billed = np.append(accounts.invoices["amount"].to_numpy(), 0)[np.where(is_named, invoice, -1)]
    parts = np.rint(billed / amount).astype(np.int64)
    parts *= np.isin(parts, PRIORS.instalments) & (np.abs(amount * parts - billed) < parts * CENT)
    is_closing, is_opening = is_named & (left <= 0), ~is_named | (left + amount == billed)
    manner = np.select([paid["whole"].to_numpy(), parts > 0, is_closing, is_opening], MANNERS[:-1], FURTHER)

    # A journal entry stands for a receipt that has no number, and is numbered past all the cheques.
    cheque = integers(paid["cheque"].rank("dense") if paid["cheque"].count() else paid["cheque"], NONE)
    number = np.where((cheque == NONE) & (paid["book"] == "journal").to_numpy(), entry + len(day) + 1, cheque)
    receipt = group_numbers(day, number)

    paid_by, bank_id = _named_payers(ledger, paid, entry)
    return Payments(
        id=paid["id"].to_numpy().astype(np.int64),
        day=day,
        customer=integers(paid["customer"]),
        amount=integers(paid["cash"]),
        invoice=invoice,
        open=left,
        manner=manner,
        parts=parts,
        receipt=np.where(number == NONE, NONE, first_rows(receipt)[receipt]),
        paid_by=paid_by,
        bank_id=bank_id,
        user=name_codes(paid["user"])[0],
        names=accounts.names,
    )


def _named_payers(ledger: Ledger, paid: pl.DataFrame, entry: Ints) -> tuple[Ints, Ints]:
    """Take a payer from its own column, or else the statement, or else the entry's one line of money."""
    banked = debits_of(ledger, "cash", columns=("entry", "party"))
    banked = banked.vstack(ledger.movements[banked.columns][applications(ledger).ids])
    entries, by_entry = integers(banked["entry"]), np.full(len(ledger.movements), NONE, np.int32)
    by_entry[entries] = np.where(np.bincount(entries)[entries] == 1, integers(banked["party"], NONE), NONE)
    paid_by, bank_id = by_entry[entry].astype(np.int64), np.full(len(entry), NONE)
    if Kind.BANK in ledger.books:
        _, ours, theirs = np.intersect1d(paid["id"], payers(ledger)["id"], return_indices=True)
        paid_by[ours], bank_id[ours] = (
            integers(payers(ledger)[name], NONE)[theirs] for name in ("payer", "bank_id")
        )
    written = integers(paid["payer"], NONE)
    return np.where(written == NONE, paid_by, written), bank_id
